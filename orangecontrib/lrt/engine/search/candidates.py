"""The compiled bookkeeping of the split search, for any node model."""

from math import inf
from typing import NamedTuple

import numpy as np

from ..cases import Ranks
from ..columns import Floats, Ints, Mask
from ..compiled import helper, kernel

TIE = 1e-7  # deviances this close are equal, and the earlier candidate stands


class Values(NamedTuple):
    """The distinct values of a variable in a node. The missing one, if it occurs, is last."""

    variable: int
    ranks: Ints
    sizes: Floats
    of_row: Ints  # each row's place in `ranks`
    known: int


@helper
def _bits_set(word: int) -> int:
    """Of the lowest 32."""
    word -= word >> 1 & 0x55555555
    word = (word & 0x33333333) + (word >> 2 & 0x33333333)
    return (word + (word >> 4) & 0x0F0F0F0F) * 0x01010101 >> 24 & 0xFF


@kernel("u2[:, ::1], i8, i8, i8[::1], f8[::1]")
def tally(all_ranks: Ranks, variable: int, missing: int, rows: Ints, counts: Floats) -> Values:
    """A bit marks each rank that occurs, so that a small node need not look at them all."""
    words = (missing >> 5) + 1
    of_row, marks = np.empty(len(rows), np.int64), np.zeros(words, np.int64)
    for at in range(len(rows)):
        rank = of_row[at] = all_ranks[np.uint64(variable), np.uint64(rows[at])]
        marks[rank >> 5] |= 1 << (rank & 31)
    count = 0
    for at in range(words):  # a word's high half gets the number of ranks before it
        word = marks[at]
        marks[at] = word | count << 32
        count += _bits_set(word)
    ranks, sizes = np.empty(count, np.int64), np.zeros(count)
    for at in range(len(rows)):
        own = of_row[at]
        word = marks[np.uint64(own >> 5)]
        place = of_row[at] = np.uint64((word >> 32) + _bits_set(word & (1 << (own & 31)) - 1))
        ranks[place] = own
        sizes[place] += counts[np.uint64(rows[at])]
    return Values(variable, ranks, sizes, of_row, count - (ranks[count - 1] == missing))


@kernel("i8[::1], i8[::1]")
def look_up(table: Ints, places: Ints) -> Ints:
    found = np.empty(len(places), np.int64)
    for at in range(len(places)):
        found[at] = table[np.uint64(places[at])]
    return found


@kernel("f8[:, :, ::1], f8, b1[::1]")
def most_promising(bounds: Floats, to_beat: float, wanted: Mask) -> int:
    """Strike out the steps whose floor is too high, and pick the best of the rest, or else -1."""
    best, least = -1, inf
    for step in range(len(wanted)):
        floor = max(bounds[1, 0, step], 0.0) + max(bounds[1, 1, step], 0.0)
        estimate = max(bounds[0, 0, step], 0.0) + max(bounds[0, 1, step], 0.0)
        own = wanted[step] = wanted[step] & (floor < to_beat - TIE)
        if own and estimate < least - TIE:
            best, least = step, estimate
    return best


@kernel("i8[::1], i8, i8[::1], f8[::1], b1[::1]")
def sides_after(
    moves: Ints, step: int, groups: Ints, sizes: Floats, before: Mask
) -> tuple[Mask, bool, bool]:
    """Which values are on the left after a step, if that side is the larger, and if the split is
    another than `before`, which may be empty."""
    crossings, left = np.zeros(len(groups) + 1, np.int64), np.empty(len(groups), np.bool_)
    for at in range(step + 1):
        crossings[moves[at]] ^= 1
    lead, changes = 0.0, 0
    for at in range(len(groups)):
        own = left[at] = crossings[groups[at]] == 1
        lead += sizes[at] * (own - 0.5)
        changes += at < len(before) and own != before[at]
    return left, lead >= 0, len(before) == 0 or 0 < changes < len(groups)


@kernel("i8[::1], i8[::1], b1[::1]")
def partition(rows: Ints, value_of_row: Ints, left: Mask) -> tuple[Ints, Ints]:
    """The rows of each side, in their order."""
    count = 0
    for at in range(len(rows)):
        count += left[np.uint64(value_of_row[at])]
    # With a place to spare, both sides can take each row, and no branch is needed.
    lefts, rights = np.empty(count + 1, np.int64), np.empty(len(rows) - count + 1, np.int64)
    count = 0
    for at in range(len(rows)):
        lefts[np.uint64(count)] = rights[np.uint64(at - count)] = rows[at]
        count += left[np.uint64(value_of_row[at])]
    return lefts[:-1], rights[:-1]
