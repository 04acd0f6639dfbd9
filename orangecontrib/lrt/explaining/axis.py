"""The horizontal axis of a curve: where a value lies on it, and which values to label."""

from dataclasses import dataclass
from math import ceil, floor, log10

import numpy as np

from ..describing.phrases import number_words
from ..engine.columns import Column, Floats
from ..engine.terms import Log

SCORE = "Linear score"
_DAY = 86_400
# Calendar units, each with its seconds and the multiples that make round steps.
_CALENDAR = (
    ("s", 1, (1, 5, 15, 30)),
    ("m", 60, (1, 5, 15, 30, 60, 180, 360, 720)),
    ("D", _DAY, (1, 2, 7, 14)),
    ("M", 30.44 * _DAY, (1, 2, 3, 6)),
    ("Y", 365.25 * _DAY, (1, 2, 5, 10, 20, 50, 100, 500, 2000)),
)


@dataclass(frozen=True)
class Axis:
    """A column from `low` to `high`, or the linear score if `column` is None."""

    column: Column | None
    low: float
    high: float
    log: Log | None = None  # spaces the values as the equation does

    @property
    def label(self) -> str:
        return SCORE if self.column is None else self.column.name + " (log scale)" * bool(self.log)

    @property
    def span(self) -> tuple[float, float]:
        start, end = self.positions(np.array([self.low, self.high])).tolist()
        return (start, end) if start < end else (start - 0.5, end + 0.5)

    @property
    def ends(self) -> tuple[str, str]:
        """`low` and `high` in few letters."""
        if self._shows_dates:
            unit = "D" if self.high - self.low > 2 * _DAY else "m"
            low, high = (str(np.datetime64(int(at), "s").astype(f"M8[{unit}]")) for at in self.span)
            return low.split("T")[-1], high.split("T")[-1]
        decimals = 1 - floor(log10(self.high - self.low or 1) - 0.3)
        low, high = (number_words(round(at, decimals)) for at in (self.low, self.high))
        return low, high

    @property
    def _shows_dates(self) -> bool:
        is_time = self.column is not None and self.column.is_time
        return is_time and -6e10 < self.low < self.high < 2e11

    def positions(self, values: Floats) -> Floats:
        """A value beyond the range lies at its end, as it does for the equation."""
        if self.column is not None:
            values = self.column.reduced(values)
        values = np.minimum(np.maximum(values, self.low), self.high)
        return self.log.of(values) if self.log else values

    def values(self, positions: Floats) -> Floats:
        return np.exp(positions) - self.log.start + self.log.lowest if self.log else positions

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """The positions and labels of about so many round values."""
        if self._shows_dates:
            return _dates(self.low, self.high, most)
        values = self._spaced_by_log(most) if self.log else []
        if len(values) < 2:
            values = round_values(self.low, self.high, most)
        places = self.positions(np.array(values)) if self.log else values
        return [(float(at), number_words(v)) for at, v in zip(places, values, strict=True)]

    def _spaced_by_log(self, most: int) -> list[float]:
        top = ceil(log10(max(abs(self.low), abs(self.high), 1e-300)))
        powers = 10.0 ** np.arange(top, top - 8, -1)
        start, end = self.span
        kept: dict[float, float] = {}
        for value in np.concatenate([[0.0], powers, 5 * powers, 2 * powers]).tolist():
            if self.low <= value <= self.high:
                at = self.positions(np.array([value])).item()
                if all(abs(at - other) > (end - start) / (most + 1) for other in kept.values()):
                    kept[value] = at
        return sorted(kept)


def round_values(low: float, high: float, most: int) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten: at least two, where there is a range."""
    if not high - low > 1e-12 * abs(high):
        return [low]
    power = floor(log10((high - low) / most))
    best: list[float] = []
    for step in (factor * 10.0**power for factor in (20, 10, 5, 2, 1)):
        turns = range(ceil(low / step - 1e-9), floor(high / step + 1e-9) + 1)
        if len(turns) > most and len(best) >= 2:
            break
        best = [round(turn * step, -power) for turn in turns]
    return best


def _dates(low: float, high: float, most: int) -> list[tuple[float, str]]:
    best: list[tuple[float, str]] = []
    seconds_range = np.array([int(low), int(high)], "M8[s]")
    for unit, seconds, counts in reversed(_CALENDAR):
        for count in reversed(counts):
            if (high - low) / (seconds * count) > most and len(best) >= 2:
                return best
            first, last = seconds_range.astype(f"M8[{unit}]").astype(int)
            moments = np.arange(first - first % count, last + 1, count).astype(f"M8[{unit}]")
            places = moments.astype("M8[s]").astype(float).tolist()
            words = [str(moment).replace("T", " ") for moment in moments]
            if high - low < _DAY:
                words = [text.split()[-1] for text in words]
            best = [tick for tick in zip(places, words, strict=True) if low <= tick[0] <= high]
    return best
