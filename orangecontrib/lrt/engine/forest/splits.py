"""How a forest's node tests a variable and cuts it, from its tallies by bin.

A tally holds a number of cases in its high half and the events among them in its low half, so one
addition counts both, and tallies compare as their numbers of cases do.
"""

import numpy as np
from numpy.typing import NDArray

from ..columns import Ints, Kind
from ..compiled import helper
from ..selection.chi_squared import wilson_hilferty

Sides = NDArray[np.uint8]  # 1 for each bin that goes left; the missing values' bin is last

CASE = 1 << 32
EVENTS = CASE - 1
GRADES = 64  # levels whose odds are within about 6% of each other stay together
_CYCLIC, _CATEGORICAL = int(Kind.CYCLIC), int(Kind.CATEGORICAL)


@helper
def association(
    table: Ints, n_bins: int, kind: int, total: int, resolution: float, spare: Ints
) -> float:
    """The one-df chi-squared of the outcome against a variable's levels or quartile groups.

    Around a node's mean, the outcomes are the signs of the residuals. An effective case adds
    `resolution` to a tally's cases.
    """
    n_groups = n_bins + 1
    if kind != _CATEGORICAL and n_bins > 4:
        _quartile_groups(table, n_bins, spare)
        table, n_groups = spare, 5
    squares, df = 0.0, -1
    for group in range(n_groups):
        cases, events = np.int32(table[group] >> 32), float(np.int32(table[group]))
        squares += events * events / (cases + 1e-30)
        df += int(cases > 0)
    size, events = float(total >> 32), float(total & EVENTS)
    chi2 = (squares * size - events * events) * size / (events * (size - events) * resolution)
    return wilson_hilferty(chi2 if chi2 > 0 else 0.0, df)


@helper
def _quartile_groups(table: Ints, n_bins: int, groups: Ints) -> None:
    """Put the tallies of the four groups, and then of the missing, at the start of `groups`."""
    known = groups[0] = 0
    for at in range(n_bins):
        known += table[at]
        groups[np.uint32(at + 1)] = known
    size = known >> 32
    quarter, half, most = (size + 3) >> 2 << 32, (size + 1) >> 1 << 32, (3 * size + 3) >> 2 << 32
    first = second = third = 0
    for at in range(n_bins):
        first += groups[at] < quarter
        second += groups[at] < half
        third += groups[at] < most
    # A quartile at the maximum is lowered, or a common highest value would hide the others.
    third -= (groups[third] == known) & (third > 0)
    high = groups[third]
    low, middle = min(groups[first], high), min(groups[second], high)
    groups[0], groups[1], groups[2] = low, middle - low, high - middle
    groups[3], groups[4] = known - high, table[n_bins]


@helper
def cut(
    table: Ints, n_bins: int, kind: int, total: int, min_leaf: float, order: Ints, sums: Ints,
    spare: Ints, left: Sides,
) -> int:  # fmt: skip
    """Mark in `left` the run of bins, with or without the missing, of least squared error.

    Returns its tally, or 0 if no cut leaves enough cases on each side.
    """
    runs, n_runs = table, n_bins
    if kind == _CATEGORICAL:
        runs, n_runs = spare, GRADES
        for at in range(GRADES):
            runs[at] = 0
        for at in range(n_bins + 1):
            left[at] = _grade(table[at], total)
            runs[left[at]] += table[at]
    found = known = sums[0] = 0
    for at in range(n_runs):
        known += runs[at]
        order[np.uint32(found)], sums[np.uint32(found + 1)] = at, known
        found += runs[at] > 0
    missing = total - known

    best, first, last, taken = -1.0, 0, 0, 0
    for with_missing in range(1 + (missing > 0)):
        fixed, extra = 0, missing * with_missing
        # A sector's ends are moved in turn, which is linear in the bins where all pairs are not.
        # It starts afresh from each quarter of the circle, as it can settle on a lesser sector.
        for turn in range(12 if kind == _CYCLIC else 1):
            if turn % 3 == 0:
                fixed = found * turn // 12
            gain, end = _best_end(sums, found, fixed, extra, total, min_leaf)
            if gain > best:
                best, taken = gain, extra
                first, last = (fixed, end) if fixed < end else (end, fixed)
            fixed = end
    if best < 0:
        return 0

    tally = sums[last] - sums[first] + taken
    larger_is_left = 2 * (tally >> 32) >= total >> 32
    low, high = _boundary(order, found, n_runs, first), _boundary(order, found, n_runs, last)
    if kind == _CATEGORICAL:
        for at in range(n_bins + 1):
            left[at] = left[at] < high if table[at] else larger_is_left
    else:
        for at in range(n_bins):
            left[at] = (low <= at) & (at < high)
        left[n_bins] = taken > 0 if missing else larger_is_left
    return tally


@helper
def _grade(tally: int, total: int) -> int:
    """A level's place by its odds against the node's. Grading takes the place of a sort."""
    events, all_events = tally & EVENTS, total & EVENTS
    above = events * ((total >> 32) - all_events)
    below = ((tally >> 32) - events) * all_events
    return int(above / (above + below + 1e-30) * (GRADES - 1) + 0.5)


@helper
def _boundary(order: Ints, found: int, n_bins: int, place: int) -> int:
    """The first bin after so many occupied ones. Neighbours share the empty bins between them."""
    if 0 < place < found:
        return ((order[place - 1] + order[place]) >> 1) + 1
    return n_bins if place else 0


@helper
def _best_end(
    sums: Ints, found: int, fixed: int, extra: int, total: int, min_leaf: float
) -> tuple[float, int]:
    """The gain and the other end of the best run from `fixed`. The gain is -1 if none will do."""
    size, events = float(total >> 32), float(total & EVENTS)
    origin, best, best_end = sums[fixed], -1.0, fixed
    for end in range(found + 1):
        tally = abs(sums[end] - origin) + extra
        left_size = float(tally >> 32)
        excess = (tally & EVENTS) * size - left_size * events
        gain = excess * excess / (left_size * (size - left_size))
        if (left_size >= min_leaf) & (size - left_size >= min_leaf) & (gain > best):
            best, best_end = gain, end
    return best, best_end
