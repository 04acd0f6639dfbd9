"""The three forms of a split: which rows go left, and how each side is put into words."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import log10

import numpy as np

from .columns import Column, Floats, Ints, Mask, reduce_angles


@dataclass(frozen=True)
class Split:
    """A condition on one column; rows that meet it go left.

    Missing values, and levels that the node never saw, follow `missing_left`. Where the node had
    no missing values (`saw_missing` is false), that is the side of the larger child.
    """

    column: Column
    missing_left: bool
    saw_missing: bool

    @property
    def variable(self) -> str:
        return self.column.name

    def goes_left(self, values: Floats) -> Mask:
        return np.where(np.isnan(values), self.missing_left, self._holds(values))

    def words(self, left: bool = True, most: int | None = None) -> str:
        """The condition that leads to one child, naming at `most` so many levels."""
        return self._words(left) + (" or missing" if left == self.missing_left else "")

    def __str__(self) -> str:
        return self.words()

    def _holds(self, values: Floats) -> Mask:
        raise NotImplementedError

    def _words(self, left: bool) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class IsMissing(Split):
    def _holds(self, values: Floats) -> Mask:
        return np.zeros(len(values), bool)

    def words(self, left: bool = True, most: int | None = None) -> str:
        return f"{self.variable} is {'missing' if left else 'known'}"


@dataclass(frozen=True)
class Cut(Split):
    threshold: float

    def _holds(self, values: Floats) -> Mask:
        return values <= self.threshold

    def _words(self, left: bool) -> str:
        return f"{self.variable} {'≤' if left else '>'} {value_words(self.column, self.threshold)}"


@dataclass(frozen=True)
class Sector(Split):
    """The angles from `start` up to `end`, both included. It wraps past 0 if start > end."""

    start: float
    end: float

    def _holds(self, values: Floats) -> Mask:
        assert self.column.period is not None
        angles = reduce_angles(values, self.column.period)
        if self.start <= self.end:
            return (angles >= self.start) & (angles <= self.end)
        return (angles >= self.start) | (angles <= self.end)

    def _words(self, left: bool) -> str:
        arc = f"[{self.start:.15g}, {self.end:.15g}]" + " through 0" * (self.start > self.end)
        return f"{self.variable} {'in' if left else 'outside'} {arc}"


@dataclass(frozen=True)
class Subset(Split):
    """The levels that the node saw, as indices, by the side that they take."""

    left: tuple[int, ...]
    right: tuple[int, ...]

    def _holds(self, values: Floats) -> Mask:
        sides = np.full(len(self.column.levels or ()) + 1, self.missing_left)
        sides[list(self.left)], sides[list(self.right)] = True, False
        return sides[np.fmin(values, len(sides) - 1).astype(np.intp)]

    def levels(self, left: bool = True) -> list[str]:
        names = self.column.levels or ()
        return [names[level] for level in (self.left if left else self.right)]

    def words(self, left: bool = True, most: int | None = None) -> str:
        levels = self.levels(left)
        if not levels:
            return f"{self.variable} is missing or unseen"
        if most is not None and len(levels) > most + 1:
            levels = [*levels[:most], f"… {len(levels) - most} more"]
        named = f"= {levels[0]}" if len(levels) == 1 else f"in {{{', '.join(levels)}}}"
        return f"{self.variable} {named}" + " or missing/unseen" * (left == self.missing_left)


def value_words(column: Column, value: float) -> str:
    if column.is_time and -6e10 < value < 2.5e11:  # the years that a datetime can hold
        moment = datetime(1970, 1, 1) + timedelta(seconds=value)
        words = moment.isoformat(" ") if column.has_date else moment.time().isoformat()
        return words.rstrip("0") if moment.microsecond else words.removesuffix(" 00:00:00")
    return repr(float(value)).removesuffix(".0")


def split_between(
    column: Column, first: Floats, last: Floats, ranks: Ints, left: Mask, left_is_larger: bool
) -> tuple[Split, bool]:
    """The split that parts a node's distinct values as `left` says, and whether sides are swapped.

    `first` and `last` are the ends of each rank, and `ranks` those in the node; `left` has one more
    entry if some values are missing. The condition names the side that is shorter to say: the
    lower values, the smaller arc, the fewer levels.
    """
    saw_missing = len(left) > len(ranks)
    missing_left = bool(left[-1]) if saw_missing else left_is_larger
    left = left[: len(ranks)]
    if column.levels is not None:
        names = column.levels
        sides = [tuple(sorted(first[ranks[side]].astype(int).tolist())) for side in (left, ~left)]
        wordiness = [
            (len(side) + holds_missing, holds_missing, min((names[at] for at in side), default=""))
            for side, holds_missing in zip(
                sides, (saw_missing and missing_left, saw_missing and not missing_left), strict=True
            )
        ]
        swap = wordiness[1] < wordiness[0]
        return Subset(column, missing_left != swap, saw_missing, sides[swap], sides[not swap]), swap
    changes = (left[1:] != left[:-1]).nonzero()[0]
    if not len(changes):
        return IsMissing(column, True, True), not missing_left
    if column.period is None:
        swap = not left[0]
        threshold = _between(last[ranks[changes[0]]], first[ranks[changes[0] + 1]])
        return Cut(column, missing_left != swap, saw_missing, threshold), swap
    period = column.period
    before_start, before_end = [*changes, len(ranks) - 1][:2]
    start, end = (
        _between_angles(last[ranks[at]], first[ranks[(at + 1) % len(ranks)]], period)
        for at in (before_start, before_end)
    )
    swap = not left[before_end]
    if (end - start) % period > period / 2 * (1 + 1e-9):
        start, end, swap = end, start, not swap
    return Sector(column, missing_left != swap, saw_missing, start, end), swap


def _between(low: float, high: float) -> float:
    """The midpoint, rounded by at most 1% of the gap, so that it can be printed whole."""
    low, high = float(low), float(high)
    middle = low / 2 + high / 2
    # Fewer digits than reach the gap could only give the same number.
    fewest = int(log10(abs(middle) / (high - low))) if abs(middle) > high - low > 0 else 1
    for digits in range(max(fewest, 1), 18):
        rounded = float(f"{middle:.{digits}g}")
        if abs(rounded - middle) <= (high - low) / 100 and rounded < high:
            return rounded
    return low


def _between_angles(low: float, high: float, period: float) -> float:
    if low < high:
        return _between(low, high)
    if low + high >= period:
        return _between(low - period, high)
    return _between(low, high + period)
