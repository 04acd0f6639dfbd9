"""How Variable Roles computes a variable from another.

Saved models and tables pickle these classes by module and name, with their attributes: keep all
three. They hold no rows.
"""

from datetime import tzinfo
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Instance, Table, Variable
from Orange.preprocess.transformation import Transformation

from .arrays import dense
from .engine.columns import Floats, Ints

_DAY = 86_400
KNOWN = "known"  # in a column of missing-value codes, the level of a real value

Codes = tuple[float, ...]  # numbers that stand for a missing value


class Part(NamedTuple):
    title: str
    period: int


PARTS = {
    "hour": Part("hour", 24),
    "weekday": Part("weekday", 7),
    "day": Part("day of year", 365),
}


def number_label(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")  # adding 0.0 turns -0.0 into 0.0


def factorize(variable: Variable, values: np.ndarray) -> tuple[list[str], Ints]:
    """The sorted labels in a column of any type, and each row's index there, or -1 if missing."""
    if variable.is_string:
        texts = [None if pd.isna(text) else str(text) or None for text in values]
        codes, found = pd.factorize(np.array(texts, object), sort=True)
        return list(found), codes
    codes, found = pd.factorize(np.asarray(values, np.float64), sort=True)
    if variable.is_discrete:
        return [variable.values[int(code)] for code in found], codes
    return [number_label(number) for number in found], codes


class AsCategory(Transformation):
    """Numeric codes or text, as the categories `labels`. Any other value is missing.

    Orange guesses a column's type from each file's own values, so a test file may hold the same
    column as numbers, categories or text. All three are read. The missing-value `codes` are
    expected, so they are not reported as new.
    """

    def __init__(self, variable: Variable, labels: tuple[str, ...], codes: Codes = ()) -> None:
        super().__init__(variable)
        self.labels, self.codes = labels, codes

    def __call__(self, data: Table | Instance) -> Floats:
        if isinstance(data, Instance):
            return self(Table.from_list(data.domain, [data]))[0]
        found = self.source_in(data.domain)
        if found is None:
            return super().__call__(data)
        return self.encode(found, data.get_column(found))[0]

    def source_in(self, domain: Domain) -> Variable | None:
        """The column to read as it stands, if there is one."""
        name = self.variable.name
        return domain[name] if self.variable.compute_value is None and name in domain else None

    def transform(self, column: np.ndarray) -> Floats:
        return self.encode(self.variable, dense(column).ravel())[0]

    def encode(self, found: Variable, values: np.ndarray) -> tuple[Floats, list[str]]:
        """The rows' codes, and the values that are none of the categories."""
        codes = {label: code for code, label in enumerate(self.labels)}
        labels, rows = factorize(found, values)
        # "05" in one file is 5 in another, but two texts are the same only if they are spelt so.
        if found.is_continuous or self.variable.is_continuous:
            codes = {as_number(label): code for label, code in codes.items()} | codes
            labels = [as_number(label) for label in labels]
        lookup = np.array([*(codes.get(label, np.nan) for label in labels), np.nan])
        unseen = [label for label in labels if label not in codes]
        return lookup[rows], [label for label in unseen if not is_code(label, self.codes)]

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) and self.labels == other.labels  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash((type(self), self.variable, self.labels))


class AsTarget(AsCategory):
    """Like AsCategory, but its variable equals a categorical one of that name read from a file.

    Test and Score and Predictions score only when the two targets are equal, and Orange compares
    variables by name, type and `compute_value`, which is None in a file's.
    """

    def __eq__(self, other: object) -> bool:
        return other is None or isinstance(other, AsTarget)

    def __hash__(self) -> int:
        return hash(None)


class WhichCode(AsCategory):
    """Which missing-value code a cell holds, KNOWN for any other value, and missing if empty."""

    InheritEq = True  # the labels hold the codes

    def __init__(self, variable: Variable, codes: Codes, name: str) -> None:
        super().__init__(variable, (KNOWN, *map(number_label, codes)), codes)
        self.name = name

    def source_in(self, domain: Domain) -> Variable | None:
        # A file saved after Variable Roles has the codes only under this column's own name.
        if self.name in domain:
            return domain[self.name]
        found = super().source_in(domain)
        return found if found is not None and found.compute_value is None else None

    def encode(self, found: Variable, values: np.ndarray) -> tuple[Floats, list[str]]:
        if found.is_continuous:
            values = np.asarray(values, np.float64)
            result = np.where(np.isnan(values), np.nan, 0.0)
            for level, code in enumerate(self.codes, 1):
                result[values == code] = level
            return result, []
        labels, rows = factorize(found, values)
        levels = {label: level for level, label in enumerate(self.labels)}
        return np.array([*(levels.get(as_number(own), 0) for own in labels), np.nan])[rows], []


class WithoutCodes(Transformation):
    """A numeric column whose missing-value codes are missing."""

    def __init__(self, variable: Variable, codes: Codes) -> None:
        super().__init__(variable)
        self.codes = codes

    def transform(self, column: np.ndarray) -> Floats:
        values = dense(column).ravel().astype(np.float64)
        return np.where(np.isin(values, self.codes), np.nan, values)

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) and self.codes == other.codes  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash((type(self), self.variable, self.codes))


class TimePart(Transformation):
    """The hour (with its fraction), the weekday (Monday is 1) or the day of the year (from 1)."""

    def __init__(self, variable: Variable, part: str, zone: tzinfo) -> None:
        super().__init__(variable)
        self.part, self.zone = part, zone

    def transform(self, column: np.ndarray) -> Floats:
        seconds = dense(column).ravel().astype(np.float64)
        known = np.isfinite(seconds)
        days, in_day = np.divmod(self._on_the_clock(seconds[known]), _DAY)
        result = np.full(len(seconds), np.nan)
        if self.part == "hour":
            result[known] = in_day / 3600
        elif self.part == "weekday":
            result[known] = (days + 3) % 7 + 1  # 1970 began on a Thursday
        else:
            dates = days.astype(np.int64).astype("datetime64[D]")
            result[known] = (dates - dates.astype("datetime64[Y]")).astype(np.int64) + 1
        return result

    def _on_the_clock(self, seconds: Floats) -> Floats:
        offset = self.zone.utcoffset(None)
        if offset is not None:
            return seconds + offset.total_seconds()
        # A zone with summer time has no one offset.
        moments = pd.to_datetime(seconds, unit="s", utc=True, errors="coerce")
        offsets = moments.tz_convert(self.zone).tz_localize(None) - moments.tz_localize(None)
        return seconds + np.nan_to_num(offsets.total_seconds().to_numpy())

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) and (self.part, self.zone) == (other.part, other.zone)  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash((type(self), self.variable, self.part))


def is_code(label: str, codes: Codes) -> bool:
    return bool(codes) and as_number(label) in map(number_label, codes)


def as_category(
    variable: Variable, values: np.ndarray, target: bool, codes: Codes = ()
) -> tuple[Variable, Floats]:
    found, rows = factorize(variable, values)
    kept = np.array([not is_code(label, codes) for label in found] + [False])
    labels = tuple(compress(found, kept))
    step = (AsTarget if target else AsCategory)(variable, labels, codes)
    category = DiscreteVariable(variable.name, labels, compute_value=step)
    category.attributes = dict(variable.attributes)
    return category, np.where(kept, kept.cumsum() - 1, np.nan)[rows]


def without_codes(variable: Variable, codes: Codes) -> Variable:
    """The numeric variable, under its own name, with these values missing."""
    return variable.copy(compute_value=WithoutCodes(variable, codes))


def which_code(variable: Variable, codes: Codes, name: str) -> Variable:
    step = WhichCode(variable, codes, name)
    derived = DiscreteVariable(name, step.labels, compute_value=step)
    derived.attributes["role"] = "split"
    return derived


def parts_of(variable: Variable) -> list[str]:
    """The keys of PARTS that the variable can yield."""
    if not variable.is_time:
        return []
    return [key for key in PARTS if (variable.have_time if key == "hour" else variable.have_date)]


def time_part(variable: Variable, part: str, name: str) -> Variable:
    step = TimePart(variable, part, variable.timezone)
    derived = ContinuousVariable(name, compute_value=step)
    derived.attributes["period"] = PARTS[part].period
    return derived


def as_number(label: str) -> str:
    try:
        return number_label(float(label))
    except ValueError:
        return label
