"""Putting a variable's values in order, and joining neighbours into the groups of a walk."""

import numpy as np

from ..arithmetic import logistic
from ..columns import Floats, Ints, Mask
from ..compiled import kernel

BY_SHIFT, BY_SLOPE, BY_MEAN = range(3)


@kernel("f8[::1]")
def sorted_by(keys: Floats) -> Ints:
    """The order, with near ties by index. Shell's sort compiles far sooner than numba's."""
    order, gap = np.arange(len(keys)), len(keys)
    while gap > 1:
        gap = gap // 3 if gap > 2 else 1
        for first in range(gap, len(order)):
            at, own = first, order[first]
            while at >= gap:
                other = order[at - gap]
                lead = keys[other] - keys[own]
                if lead < -1e-10 or (lead < 1e-10 and other < own):
                    break
                order[at], at = other, at - gap
            order[at] = own
    return order


@kernel("i8, i8[::1], i8[::1], i8, f8[::1], f8[::1], f8[::1]")
def order_levels(
    key: int, rows: Ints, level_of_row: Ints, levels: int, y: Floats, w: Floats, logits: Floats
) -> Ints:
    """Like levels side by side: by the shift or the slope that each needs, or by its mean."""
    size = centre = 0.0
    for at in range(len(rows)):
        weight = w[np.uint64(rows[at])]
        size, centre = size + weight, centre + weight * logits[at]
    pulls, spreads = np.zeros(levels), np.zeros(levels)
    for at in range(len(rows)):
        row, level, logit = np.uint64(rows[at]), np.uint64(level_of_row[at]), logits[at]
        p = 0.0 if key == BY_MEAN else logistic(logit)[0]
        x = logit - centre / size if key == BY_SLOPE else 1.0
        weight = w[row]
        pulls[level] += weight * (y[row] - p) * x
        spreads[level] += weight if key == BY_MEAN else weight * p * (1 - p) * x * x
    for at in range(levels):
        pulls[at] /= spreads[at] + 1e-3 * (key != BY_MEAN)
    return sorted_by(pulls)


@kernel("i8[::1], f8[::1], i8")
def join_by_quantiles(order: Ints, sizes: Floats, limit: int) -> tuple[Ints, int]:
    """Join the values in `order` into at most `limit` groups of like size, and count those.

    A value that is not in `order` is the missing one, and gets a last group of its own.
    """
    total = below = 0.0
    for at in range(len(order)):
        total += sizes[order[at]]
    groups, count, last_quantile = np.empty(len(sizes), np.int64), 0, -1
    for at in range(len(order)):
        value = order[at]
        size = sizes[value]
        quantile = int((below + size / 2) * limit / total + 1e-9)
        count += (quantile != last_quantile) | (len(order) <= limit)
        groups[value], last_quantile, below = count - 1, quantile, below + size
    if len(order) < len(groups):
        groups[-1] = count
    return groups, count


@kernel("i8[::1], b1[::1], i8, b1, i8[::1], i8[::1]")
def zoom_in(order: Ints, left: Mask, limit: int, cyclic: bool, tried: Ints, groups: Ints) -> int:
    """Regroup finely around each end of the split, as far as the nearest edges that were tried.

    An edge lies before the value at its place in `order`. `tried` starts as zeros, and keeps those
    of earlier groupings. Returns the number of groups, or 0 if there is nothing new to try.
    """
    known, n_ends, last_group, last_side = len(order), 0, -1, left[order[0]]
    ends, edges = np.empty(known + 2, np.int64), np.zeros(known + 1, np.int64)
    for at in range(known):
        group, side = groups[order[at]], left[order[at]]
        tried[at] |= group != last_group
        ends[n_ends] = at
        n_ends, last_group, last_side = n_ends + (side != last_side), group, side
    if n_ends > 1 + cyclic:  # the split comes from another ordering
        return 0
    if cyclic and n_ends == 1:  # the other end is where the circle was opened
        ends[1], ends[2], n_ends = 0, known, 3
    for turn in range(n_ends):
        end = ends[turn]
        before, after = end - (end > 0), end + (end < known)
        while not tried[before]:
            before -= 1
        while after < known and not tried[after]:
            after += 1
        spacing = -((before - after) // max(limit // n_ends - 1, 4))
        while before < after:
            edges[before], before = 1, before + spacing
        edges[after] = edges[end] = 1
    count = new = 0
    for at in range(known):
        count, new = count + (edges[at] | (at == 0)), new + (edges[at] > tried[at])
        groups[order[at]] = count - 1
    if known < len(groups):
        groups[-1] = count
    return count if new else 0
