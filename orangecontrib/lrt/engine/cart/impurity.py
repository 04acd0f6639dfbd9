"""CART's compiled search: each variable's split with the greatest fall in Gini index or entropy."""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..cases import Ranks
from ..columns import Floats, Ints, Kind, Mask
from ..compiled import helper, kernel
from ..search.grouping import sorted_by

Lanes = NDArray[np.uint8]

GAIN, VALUES, LEFT_SIZE, LEFT_EVENTS = range(4)  # what is kept of each variable's best split
TIE = 1e-9  # gains this close are equal, and the earlier split stands
MOST_ARC_ENDS = 400  # beyond so many angles, a sector starts at every few of them
_LANES, _FEW_RANKS = 8, 64
_CYCLIC, _CATEGORICAL = int(Kind.CYCLIC), int(Kind.CATEGORICAL)
# The 32 lowest powers of two leave different remainders by 37.
_BIT_OF_REMAINDER = np.zeros(37, np.int64)
_BIT_OF_REMAINDER[[2**bit % 37 for bit in range(32)]] = range(32)


class Run(NamedTuple):
    """A split: the listed values from `start` up to `stop` go left."""

    gain: float
    start: int
    stop: int
    missing_left: bool
    size: float
    events: float


@helper
def _impurity(size: float, events: float, entropy: bool) -> float:
    """Summed over the cases. Twice the entropy is the deviance."""
    others = size - events
    if not entropy:
        return 2 * events * others / size
    if min(events, others) <= 1e-12 * size:
        return 0.0
    return -events * log(events / size) - others * log(others / size)


@helper
def _tally_few(
    ranks: Ranks, n_ranks: int, rows: Ints, lanes: Lanes, w: Floats, by_rank: Floats, listed: Ints,
    sums: Floats,
) -> int:  # fmt: skip
    """List the ranks that the rows have, each with its cases and events, and return their number.

    Neighbouring rows add into different lanes, so that equal values need not wait for each other.
    An odd lane holds events. Leaves `by_rank` zero, as it found it.
    """
    for at in range(len(rows)):
        by_rank[np.uint64(_LANES * ranks[np.uint64(rows[at])] + lanes[at])] += w[at]
    count = 0
    for rank in range(n_ranks + 1):
        others = events = 0.0
        for slot in range(_LANES * rank, _LANES * (rank + 1), 2):
            others, events = others + by_rank[slot], events + by_rank[slot + 1]
            by_rank[slot] = by_rank[slot + 1] = 0.0
        listed[count], sums[count, 0], sums[count, 1] = rank, others + events, events
        count += others + events > 0
    return count


@helper
def _tally_many(
    ranks: Ranks, n_ranks: int, rows: Ints, lanes: Lanes, w: Floats, by_rank: Floats, marks: Ints,
    listed: Ints, sums: Floats,
) -> int:  # fmt: skip
    """The same, where a bit marks each rank, so that a small node need not look at them all."""
    for at in range(len(rows)):
        rank = ranks[np.uint64(rows[at])]
        by_rank[np.uint64(2 * rank + (lanes[at] & 1))] += w[at]
        marks[np.uint64(rank >> 5)] |= 1 << (rank & 31)
    count = 0
    for word in range((n_ranks >> 5) + 1):
        bits, marks[word] = marks[word], 0
        while bits:
            rank = 32 * word + _BIT_OF_REMAINDER[np.uint32(bits & -bits) % np.uint32(37)]
            bits &= bits - 1
            others, events = by_rank[2 * rank], by_rank[2 * rank + 1]
            listed[count], sums[count, 0], sums[count, 1] = rank, others + events, events
            by_rank[2 * rank] = by_rank[2 * rank + 1] = 0.0
            count += 1
    return count


@helper
def _sort_by_proportion(count: int, sums: Floats, case_sums: Floats) -> Ints:
    """With two classes, the best subset of levels is a cut of this order, which is returned."""
    sizes, events, proportions = np.empty(count), np.empty(count), np.empty(count)
    cases = np.empty(count)
    for at in range(count):
        sizes[at], events[at], cases[at] = sums[at, 0], sums[at, 1], case_sums[at, 0]
        proportions[at] = events[at] / sizes[at]
    order = sorted_by(proportions)
    for at in range(count):
        sums[at, 0], sums[at, 1] = sizes[order[at]], events[order[at]]
        case_sums[at, 0] = cases[order[at]]
    return order


@helper
def _best_run(
    sums: Floats, case_sums: Floats, known: int, count: int, cyclic: bool, size: float,
    events: float, case_count: float, min_leaf: float, entropy: bool,
) -> Run:  # fmt: skip
    """Of the `count` listed values, the first `known` are in order, and one may be the missing."""
    best, least = Run(0.0, 0, 0, False, 0.0, 0.0), min_leaf * (1 - 1e-9)
    whole = _impurity(size, events, entropy)
    for start in range(0, known if cyclic else 1, known // MOST_ARC_ENDS + 1):
        for with_missing in range(1 + (count > known)):
            left, left_events = with_missing * sums[known, 0], with_missing * sums[known, 1]
            left_cases = with_missing * case_sums[known, 0]
            for at in range(start, known):
                left_cases += case_sums[at, 0]
                left, left_events = left + sums[at, 0], left_events + sums[at, 1]
                if least <= left_cases <= case_count - least and left < size:
                    gain = whole - _impurity(left, left_events, entropy)
                    gain -= _impurity(size - left, events - left_events, entropy)
                    if gain > best.gain + TIE:
                        best = Run(gain, start, at + 1, with_missing > 0, left, left_events)
    return best


@kernel(
    "u2[:, ::1], i8[::1], i8[::1], i8[::1], f8[::1], f8[::1], f8[::1], f8, b1, f8[:, :, ::1],"
    "i8[:, ::1], f8[:, ::1], i8[::1], b1[::1]"
)
def search_node(
    ranks: Ranks, n_ranks: Ints, kinds: Ints, rows: Ints, y: Floats, w: Floats, counts: Floats,
    min_leaf: float, entropy: bool, floats: Floats, ints: Ints, found: Floats, chosen: Ints,
    left: Mask,
) -> Ints:  # fmt: skip
    """Fill `found` for each variable, and list the best one, or none.

    `chosen` gets the ranks that it has here, and `left` their sides, by rank. `floats` and `ints`
    are room to work in.
    """
    amounts, lanes = np.empty((2, len(rows))), np.empty(len(rows), np.uint8)
    size = events = case_count = 0.0
    is_weighted = False
    for at in range(len(rows)):
        row = np.uint64(rows[at])
        amounts[0, at], amounts[1, at] = w[row], counts[row]
        lanes[at] = 2 * at % _LANES + (y[row] > 0)
        case_count += counts[row]
        is_weighted |= w[row] != counts[row]
        size, events = size + w[row], events + w[row] * y[row]
    by_rank, sums, listed, marks = floats[0].ravel(), floats[1], ints[0], ints[1]
    # With sampling weights, `min_leaf` needs a second tally, of the cases.
    case_sums = floats[1 + is_weighted]
    best, most, order, found[-1, LEFT_SIZE] = np.empty(1, np.int64), 0.0, listed, size
    for variable in range(len(kinds)):
        own, missing = ranks[variable], n_ranks[variable]
        for tally in range(1 + is_weighted):
            amount, out = amounts[tally], floats[1 + tally]
            if missing < _FEW_RANKS:
                count = _tally_few(own, missing, rows, lanes, amount, by_rank, listed, out)
            else:
                count = _tally_many(own, missing, rows, lanes, amount, by_rank, marks, listed, out)
        known, nominal = count, kinds[variable] == _CATEGORICAL
        if nominal:
            order = _sort_by_proportion(count, sums, case_sums)
        else:
            known -= listed[count - 1] == missing
        cyclic = kinds[variable] == _CYCLIC
        run = _best_run(
            sums, case_sums, known, count, cyclic, size, events, case_count, min_leaf, entropy
        )
        found[variable, GAIN], found[variable, VALUES] = run.gain, count
        found[variable, LEFT_SIZE], found[variable, LEFT_EVENTS] = run.size, run.events
        if run.gain > most + TIE:
            best[0], most = variable, run.gain
            for at in range(count):
                chosen[at], rank = listed[at], listed[order[at] if nominal else at]
                left[rank] = run.start <= at < run.stop if at < known else run.missing_left
    return best[: int(most > 0)]


def workspace(n_ranks: Ints) -> tuple[Floats, Ints, Floats, Ints, Mask]:
    """The last five arguments of `search_node`."""
    room = max(int(n_ranks.max(initial=0)) + 2, _FEW_RANKS * _LANES // 2)
    floats, ints = np.zeros((3, room, 2)), np.zeros((2, room), np.int64)
    found = np.zeros((len(n_ranks) + 1, 4))
    return floats, ints, found, np.zeros(room, np.int64), np.zeros(room, bool)
