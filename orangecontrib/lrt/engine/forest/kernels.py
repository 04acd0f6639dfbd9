"""The forest's compiled loops: drawing samples, growing trees, and sending rows down them.

`grove` describes how trees are laid out.
"""

import numpy as np
from numpy.typing import NDArray

from ..columns import Floats, Ints
from ..compiled import helper, kernel
from .grove import LEAF
from .splits import CASE, EVENTS, Sides, association, cut

Bins = NDArray[np.uint16]
Rows = NDArray[np.uint32]

_BLOCK = 16_384  # rows that go down the trees together, and stay in the processor's cache


@helper
def _random(seed: int, index: int) -> int:
    """The 32 bits at `index` in a SplitMix64 stream."""
    bits = np.uint64(seed + index * -0x61C8864680B583EB)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(32))  # type: ignore[return-value]


@helper
def _poisson(u: float, mean: float, none: float) -> int:
    """The quantile at u, given the chance of `none`. Only rare counts take a branch."""
    one = none * mean
    term = one * mean / 2
    below = none + one + term
    count = np.int64(u > none) + (u > none + one) + (u > below)
    if count == 3:
        if mean > 100:  # normal, by Tukey's approximation of its quantiles
            return int(mean + mean**0.5 * 4.91 * (u**0.14 - (1 - u) ** 0.14) + 0.5)
        while True:
            term *= mean / count
            below += term
            if u <= below:
                break
            count += 1
    return count  # type: ignore[return-value]


@helper
def _partition(rows: Rows, bins: Bins, left: Sides, spare: Rows) -> int:
    """Move the rows that go left to the front, keeping their order, and count them."""
    n_left = np.uint64(0)
    for at in range(len(rows)):
        row = rows[at]
        rows[n_left] = spare[np.uint64(at) - n_left] = row
        n_left += left[bins[row]]
    rest = rows[n_left:]
    for at in range(len(rest)):
        rest[at] = spare[at]
    return np.int64(n_left)  # type: ignore[return-value]


@kernel("u2[:, ::1], i8[::1], i8[::1], i8, u4[::1], i8[::1], i8[:, ::1]")
def _tabulate(
    bins: Bins, n_bins: Ints, drawn: Ints, tries: int, rows: Rows, tallies: Ints, tables: Ints
) -> None:
    """Tally two variables in one pass, as additions to a single table would wait for each other.

    An odd one out is counted again, in a table that nobody reads.
    """
    for place in range(tries):
        for at in range(n_bins[drawn[place]] + 1):
            tables[np.uint32(place), at] = 0
    for place in range(0, tries, 2):
        first, second = bins[drawn[place]], bins[drawn[min(place + 1, tries - 1)]]
        of_first, of_second = tables[place], tables[place + 1]
        for at in range(len(rows)):
            row = rows[at]
            tally = tallies[row]
            of_first[first[row]] += tally
            of_second[second[row]] += tally


@helper
def _divide_classes(rows: Rows, classes: Ints, seed: int, tallies: Ints) -> int:
    """Call a random half of the classes events: a random row's class is one, and another is not.

    Returns the rows' new tally.
    """
    event = other = classes[rows[_random(seed, -1) * len(rows) >> 32]]
    start = _random(seed, -2) * len(rows) >> 32
    for at in range(len(rows)):
        other = classes[rows[start - at]]
        if other != event:
            break
    total = 0
    for at in range(len(rows)):
        row = rows[at]
        own, tally = classes[row], tallies[row]
        is_event = (own == event) | (own != other) & _random(seed, own)
        tally = tallies[row] = tally & ~EVENTS | (tally >> 32) * is_event
        total += tally
    return total


@kernel(
    "u2[:, ::1], i8[::1], i8[::1], i8[::1], f8[::1], f8[::1], i8[::1], i8[::1], f8, i8[::1], "
    "i8, f8, i8, i8[::1], u1[::1], f8[:, ::1], f8[::1], i8[::1], u4[:, ::1], i8[:, ::1], "
    "i8[:, ::1], f8[::1]"
)
def grow_trees(
    bins: Bins, n_bins: Ints, kinds: Ints, classes: Ints, means: Floats, none: Floats,
    units: Ints, multipliers: Ints, resolution: float, seeds: Ints,
    tries: int, min_leaf: float, max_depth: int,
    variables: Ints, sides: Sides, shares: Floats, evidence: Floats,
    tallies: Ints, row_lists: Rows, tables: Ints, lists: Ints, scores: Floats,
) -> tuple[int, int, int]:  # fmt: skip
    """Grow a tree for each seed, and say how many nodes, sides and leaves were written.

    The arguments from `means` to `resolution` are a `Bootstrap`'s. `evidence` sums each variable's
    chi-squared times √cases.
    The arguments from `tallies` on are room to work in.
    """
    bag, spare_rows = row_lists[0], row_lists[1]
    drawn, ends, depths, totals = lists[0], lists[1], lists[2], lists[6]
    order, sums, spare = lists[3], lists[4], lists[5]
    n_nodes = n_sides = n_leaves = 0
    for tree in range(len(seeds)):
        seed, n_bag, total = seeds[tree], 0, 0
        for row in range(len(classes)):
            u = (_random(seed, units[row]) + 0.5) / CASE
            count = _poisson(u, means[row], none[row]) if len(none) else 1
            tally = tallies[row] = count * multipliers[row] * (CASE + (classes[row] == 1))
            bag[np.uint32(n_bag)] = row
            n_bag, total = n_bag + (count > 0), total + tally

        # Nodes are visited left to right, so each starts where the last leaf ended.
        ends[0], depths[0], totals[0] = n_bag, 0, total
        start = top = draws = 0
        while top >= 0:
            rows, total = bag[start : ends[top]], totals[top]
            if shares.shape[1] > 2 and len(rows):
                draws -= 1
                total = _divide_classes(rows, classes, _random(seed, draws), tallies)
            size = total >> 32

            chosen, on_left = LEAF, 0
            if size >= 2 * min_leaf and 0 < total & EVENTS < size and depths[top] < max_depth:
                for place in range(tries):
                    draws -= 1
                    other = place + (_random(seed, draws) * (len(bins) - place) >> 32)
                    drawn[place], drawn[other] = drawn[other], drawn[place]
                _tabulate(bins, n_bins, drawn, tries, rows, tallies, tables)
                for place in range(tries):
                    own = drawn[place]
                    table = tables[place]
                    score = association(table, n_bins[own], kinds[own], total, resolution, spare)
                    scores[place] = score
                    evidence[own] += score * size**0.5
                for _ in range(tries):
                    best = 0
                    for place in range(tries):
                        best = place if scores[place] > scores[best] else best
                    scores[best], own = -1.0, drawn[best]
                    on_left = cut(
                        tables[best], n_bins[own], kinds[own], total, min_leaf, order, sums, spare,
                        sides[n_sides:],
                    )  # fmt: skip
                    if on_left:
                        chosen = own
                        break

            variables[n_nodes] = chosen
            n_nodes += 1
            if chosen == LEAF:
                if shares.shape[1] == 2:
                    events = total & EVENTS
                    shares[n_leaves, 0], shares[n_leaves, 1] = size - events, events
                else:
                    for at in range(len(rows)):
                        shares[n_leaves, classes[rows[at]]] += tallies[rows[at]] >> 32
                n_leaves += 1
                start = ends[top]
                top -= 1
            else:
                depths[top + 1] = depths[top] = depths[top] + 1
                totals[top + 1], totals[top] = on_left, total - on_left
                top += 1
                ends[top] = start + _partition(rows, bins[chosen], sides[n_sides:], spare_rows)
                n_sides += n_bins[chosen] + 1
    return n_nodes, n_sides, n_leaves


@kernel("u2[:, ::1], i8[::1], i8[::1], u1[::1], f8[::1], f8[::1], u4[:, ::1], i8[::1]")
def add_leaf_values(
    bins: Bins, n_bins: Ints, variables: Ints, sides: Sides, values: Floats, sums: Floats,
    row_lists: Rows, ends: Ints,
) -> None:  # fmt: skip
    """Add to each row's sum the value of the leaf that it reaches, in each tree."""
    block, spare_rows = row_lists[0], row_lists[1]
    for first in range(0, len(sums), _BLOCK):
        start = side = leaf = 0
        top = -1
        for node in range(len(variables)):
            if top < 0:
                start = top = 0
                ends[0] = min(_BLOCK, len(sums) - first)
                for at in range(ends[0]):
                    block[at] = first + at
            rows, variable = block[start : ends[top]], variables[node]
            if variable == LEAF:
                value = values[leaf]
                for at in range(len(rows)):
                    sums[rows[at]] += value
                leaf += 1
                start = ends[top]
                top -= 1
            else:
                top += 1
                ends[top] = start + _partition(rows, bins[variable], sides[side:], spare_rows)
                side += n_bins[variable] + 1
