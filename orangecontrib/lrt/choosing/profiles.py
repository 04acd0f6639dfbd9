"""What each column of a table holds: enough to show it, and to know what it can become."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from math import isfinite
from typing import Literal, NamedTuple

import numpy as np
import scipy.sparse
from Orange.data import Table, Variable
from Orange.data.util import get_unique_names

from ..arrays import dense
from ..derived import (
    PARTS,
    Codes,
    WithoutCodes,
    as_category,
    factorize,
    number_label,
    parts_of,
    time_part,
    which_code,
)
from ..engine.columns import Floats, Ints
from ..reading import in_original_units
from ..roles import MIN_LEVEL_CASES, Facts

BARS = 16
MAX_LISTED_LEVELS = 1000
CODE_PART = "code"  # beside the keys of PARTS: the column that keeps which missing code it was
_ZERO_ONE = np.array([0.0, 1.0])
_INNER_EDGES = np.arange(1, BARS) / BARS

Place = Literal["feature", "target", "meta"]


class Profile(NamedTuple):
    variable: Variable
    place: Place
    facts: Facts  # of all the rows, unweighted
    bars: tuple[int, ...] = ()  # a histogram, or the commonest categories' counts
    labels: tuple[str, ...] = ()  # those categories
    low: float = np.nan  # the range, before any normalising
    high: float = np.nan
    whole: bool = False
    like_clock: bool = False  # whole numbers such as 1745, whose last two digits are below 60
    source: str = ""  # the variable that this would be a part of, and the part's key
    part: str = ""
    codes: Codes = ()  # counted as missing in all of the above
    code_counts: tuple[int, ...] = ()
    has_fractions: bool = False  # before any normalising, and beyond its rounding error
    distinct_values: Sequence[str] | Floats = ()  # empty past MAX_LISTED_LEVELS
    max_level_count: int = 0  # the rows with the most frequent value

    @property
    def levels(self) -> list[str]:
        """The levels that the variable has as a category."""
        if self.variable.is_continuous:
            return [number_label(float(value)) for value in self.distinct_values]
        return [str(value) for value in self.distinct_values]


class Columns:
    """Reads a table's columns one by one. `Table.get_column` scans a sparse table for each."""

    def __init__(self, data: Table) -> None:
        self._data = data
        self._features = data.X.tocsc() if scipy.sparse.issparse(data.X) else data.X
        self._indices = {var.name: index for index, var in enumerate(data.domain.attributes)}

    def __getitem__(self, variable: Variable) -> np.ndarray:
        index = self._indices.get(variable.name)
        if index is None:
            return self._data.get_column(variable)
        return dense(self._features[:, index]).reshape(-1)

    def numbers(self, profile: Profile) -> Floats:
        """The column without its missing codes, and with text as numbers."""
        variable = profile.variable
        if variable.is_primitive() and not profile.codes:
            return self[variable]
        return self.cleaned(variable, profile.codes)[1]

    def cleaned(self, variable: Variable, codes: Codes) -> tuple[Variable, Floats]:
        if variable.is_continuous:
            return variable, WithoutCodes(variable, codes).transform(self[variable])
        return as_category(variable, self[variable], target=False, codes=codes)


def profile_table(data: Table, report: Callable[[float], None] = lambda _: None) -> list[Profile]:
    """The target, features and metas, with each date-time followed by the parts it can yield."""
    domain, columns = data.domain, Columns(data)
    placed: list[tuple[Variable, Place]] = [
        *((variable, "target") for variable in domain.class_vars),
        *((variable, "feature") for variable in domain.attributes),
        *((variable, "meta") for variable in domain.metas),
    ]
    profiles = []
    for done, (variable, place) in enumerate(placed):
        report(done / len(placed))
        profiles.append(_profile(variable, place, columns[variable]))
        for part in parts_of(variable):
            name = get_unique_names(domain, f"{variable.name} ({PARTS[part].title})")
            derived = time_part(variable, part, name)
            own = _profile(derived, "feature", derived.compute_value.transform(columns[variable]))
            profiles.append(own._replace(source=variable.name, part=part))
    return profiles


def obstacle_to_codes(variable: Variable) -> str | None:
    if variable.is_time:
        return "a date or time cannot have missing codes"
    if variable.is_continuous and in_original_units(variable, _ZERO_ONE).tolist() != [0, 1]:
        return "missing codes must be declared before normalising"
    return None


def with_codes_applied(
    data: Table, profiles: list[Profile], codes: Mapping[str, Codes], check: Callable[[], None]
) -> list[Profile]:
    """Profile again each variable whose codes have changed, followed by its column of codes."""
    stale = {
        own.variable.name
        for own in profiles
        if codes.get(own.variable.name, ()) != own.codes
        and not (own.source or obstacle_to_codes(own.variable))
    }
    if not stale:
        return profiles
    columns, result = Columns(data), []
    for profile in profiles:
        name = profile.variable.name
        if name in stale:
            check()
            result += _coded(data, columns, profile, codes.get(name, ()))
        elif profile.source not in stale:
            result.append(profile)
    return result


def _coded(data: Table, columns: Columns, old: Profile, codes: Codes) -> list[Profile]:
    variable, values = old.variable, columns[old.variable]
    if not codes:
        return [_profile(variable, old.place, values)]
    name = get_unique_names(data.domain, f"{variable.name} (missing code)")
    derived = which_code(variable, codes, name)
    levels = derived.compute_value.transform(values)
    counts = tuple(int(np.count_nonzero(levels == at + 1)) for at in range(len(codes)))
    cleaned, known = columns.cleaned(variable, codes)
    own = _profile(cleaned, old.place, known)
    return [
        own._replace(variable=variable, codes=codes, code_counts=counts),
        _profile(derived, "feature", levels)._replace(source=variable.name, part=CODE_PART),
    ]


def _profile(variable: Variable, place: Place, values: np.ndarray) -> Profile:
    if not variable.is_continuous:
        labels, codes = factorize(variable, values)
        counts = np.bincount(codes[codes >= 0], minlength=len(labels))
        order = np.argsort(-counts, kind="stable")[:BARS]
        levels = variable.values if variable.is_discrete else labels
        return Profile(
            variable,
            place,
            _summarize_levels(counts, len(values)),
            bars=tuple(counts[order].tolist()),
            labels=tuple(labels[index] for index in order),
            distinct_values=levels if len(levels) <= MAX_LISTED_LEVELS else (),
            max_level_count=int(counts.max(initial=0)),
        )

    # One sort gives the missing values (last), the range, the distinct values and the histogram.
    ordered = np.sort(values)
    known = ordered[: ordered.searchsorted(np.nan)]
    if not len(known):
        return Profile(variable, place, _summarize_levels(np.empty(0, np.int64), len(values)))
    boundaries = np.flatnonzero(np.concatenate([[True], known[1:] != known[:-1], [True]]))
    level_counts = np.diff(boundaries)
    facts = _summarize_levels(level_counts, len(values))
    first, last = float(known[0]), float(known[-1])
    whole = first.is_integer() and last.is_integer() and bool((known == np.floor(known)).all())
    if whole and last - first < 2 * BARS:  # equal bins would hold unequal numbers of integers
        edges = np.arange(first + 1, last + 1)
    elif not isfinite(last - first):
        edges = np.empty(0)
    else:
        edges = first + (last - first) * _INNER_EDGES
    ends = [0, *known.searchsorted(edges).tolist(), len(known)]
    bars = tuple(end - start for start, end in pairwise(ends))
    like_clock = whole and first >= 0 and 1200 <= last <= 2400 and bool((known % 100 < 60).all())
    low, high = in_original_units(variable, known[[0, -1]]).tolist()
    distinct_values = known[boundaries[:-1]]
    return Profile(
        variable,
        place,
        facts,
        bars,
        low=low,
        high=high,
        whole=whole,
        like_clock=like_clock,
        has_fractions=_has_fractions(in_original_units(variable, distinct_values)),
        distinct_values=distinct_values if facts.distinct <= MAX_LISTED_LEVELS else (),
        max_level_count=int(level_counts.max()),
    )


def _has_fractions(values: Floats) -> bool:
    """Return whether a finite value is no whole number, with the tolerance of `read_counts`."""
    values = np.abs(values[np.isfinite(values)])
    return bool((np.abs(values - values.round()) > 1e-9 * np.maximum(values, 1)).any())


def _summarize_levels(level_counts: Ints, row_count: int) -> Facts:
    """Return the facts of a column with `level_counts` rows for each distinct value."""
    known_count = int(level_counts.sum())
    missing_share = (row_count - known_count) / row_count if row_count else 0.0
    rare_level_count = int(np.count_nonzero(level_counts < MIN_LEVEL_CASES))
    return Facts(len(level_counts), missing_share, known_count, rare_level_count)
