"""The splits to try, as walks: each step moves one group of rows from one child to the other.

Consecutive candidates differ by one group, so their sums are updated and never recomputed.
A walk starts with every group on the right. Where there is a group of missing values, it is last.
It is planned as a list of groups, in which ~group is a step that only leads on to another.
"""

import numpy as np

from ..columns import Floats, Ints, Mask
from ..compiled import kernel
from ..node_models.interface import Walk
from .candidates import look_up

CUTS, SECTORS, SUBSETS = range(3)


@kernel("i8, i8, b1")
def plan(form: int, known: int, has_missing: bool) -> Ints:
    """Step 2(g), for so many groups of known values.

    Cuts have the missing on the right, alone, and on the left. Sectors are the arcs that avoid the
    first group, as the others are their complements. Subsets avoid the last, in Gray-code order.
    """
    if form == SUBSETS:
        steps = np.empty((1 << known - 1) - 1, np.int64)
        for at in range(len(steps)):
            flipped = 0
            while at >> flipped & 1:
                flipped += 1
            steps[at] = flipped
        return steps
    length = known if form == CUTS else known * (known - 1)
    steps = np.empty(2 * length + (form == SECTORS) if has_missing else length, np.int64)
    start = end = 1
    for at in range(len(steps)):
        if at > length:
            steps[at] = 2 * length - at if form == CUTS else steps[at - length - 1]
        elif form == CUTS or at == length:
            steps[at] = at if form == CUTS else known
        else:  # from each start the arc grows to the last group, and is then taken back
            steps[at] = end if end < known else ~(end - known + start)
            end += 1
            if end == 2 * known - start:
                start = end = start + 1
    return steps


def single_moves(left: Mask) -> Ints:
    """Every subset that differs from `left` by one level."""
    levels = np.arange(len(left))
    return np.concatenate([~levels[left], np.column_stack([levels, ~levels]).ravel()])


@kernel("i8[::1], i8[::1], f8[::1], f8")
def admit(steps: Ints, groups: Ints, sizes: Floats, min_leaf: float) -> tuple[Walk, bool]:
    """The walk, wanting only the steps that leave enough cases on each side, and if any does.

    `groups` and `sizes` are those of the variable's values.
    """
    moves, signs = np.empty(len(steps), np.int64), np.empty(len(steps))
    wanted, to_move = np.empty(len(steps), np.bool_), np.zeros(len(sizes) + 1)
    total = left = 0.0
    for at in range(len(sizes)):
        to_move[groups[at]] += sizes[at]
        total += sizes[at]
    found = False
    for at in range(len(steps)):
        step = steps[at]
        group = moves[at] = step if step >= 0 else ~step
        change = to_move[group]
        to_move[group], signs[at] = -change, 1.0 if change > 0 else -1.0
        left += change
        own = wanted[at] = (step >= 0) & (min(left, total - left) >= min_leaf * (1 - 1e-9))
        found |= own
    return Walk(moves, signs, wanted), found


@kernel("i8[::1], b1[::1], i8[::1]")
def condense(moves: Ints, wanted: Mask, groups: Ints) -> tuple[Ints, Ints, Ints]:
    """A shorter plan through the wanted steps, on fewer groups, and the old place of each step.

    Neighbouring groups are joined if no wanted step parts them.
    """
    # For the border before each group: how many wanted steps have parted its two sides. While
    # they are apart, that is short by the number of wanted steps so far.
    parted, apart = np.zeros(len(groups) + 1, np.int64), np.zeros(len(groups) + 1, np.int64)
    seen = 0
    for at in range(len(moves)):
        for border in range(moves[at], moves[at] + 2):
            parted[border] += seen if apart[border] else -seen
            apart[border] ^= 1
        seen += wanted[at]
    joined, count = np.empty(len(groups), np.int64), -1
    for at in range(len(groups)):
        count += at == 0 or parted[at] + apart[at] * seen > 0
        joined[at], apart[at] = count, 0
    # A joined group moves with its first member, and only if that has not come back.
    steps, places = np.empty(len(moves), np.int64), np.empty(len(moves), np.int64)
    count = pending = 0
    for at in range(len(moves)):
        group = moves[at]
        own = joined[group]
        if group == 0 or own != joined[group - 1]:
            steps[pending], apart[own], pending = own, apart[own] ^ 1, pending + 1
        if wanted[at]:
            first = count
            for place in range(first, pending):
                own = steps[place]
                steps[count], places[count] = ~own, at
                count, apart[own] = count + apart[own], 0
            if count > first:
                steps[count - 1] = ~steps[count - 1]
            pending = count
    return steps[:count], look_up(joined, groups), places[:count]
