"""Step 3: the cost-complexity sequence of subtrees."""

from collections.abc import Mapping
from itertools import groupby
from math import inf

import numpy as np

from .columns import Floats, Ints
from .compiled import kernel
from .tree import Node, Subtree


@kernel("i8[::1], f8[::1]")
def collapse_costs(numbers: Ints, losses: Floats) -> tuple[Floats, Ints]:
    """For nodes in depth-first order: the cost of a leaf from which on each one's split is pruned
    away, which for a leaf is -inf; and the place of each one's parent."""
    count = len(numbers)
    costs, gains = np.empty(count), np.empty(count)
    ends, parents = np.empty(count, np.int64), np.empty(count, np.int64)
    for at in range(count - 1, -1, -1):
        left = ends[at] = at + 1
        cost, parents[at] = -inf, 0
        if left < count and numbers[left] == 2 * numbers[at]:
            right = ends[left]
            ends[at], parents[left], parents[right] = ends[right], at, at
            mean = gains[at] = losses[at] - losses[left] - losses[right]
            # The splits below that outlast this one hold it up, and then fewer outlast it.
            while mean > cost:
                cost, total, splits, below = mean, gains[at], 1, left
                while below < ends[at]:
                    if costs[below] > cost:
                        total, splits, below = total + gains[below], splits + 1, below + 1
                    else:
                        below = ends[below]
                mean = total / splits
        costs[at] = cost
    for at in range(count):
        if costs[at] > -inf:  # rounded, so that equal gains fall together
            rounded = max(np.rint(costs[at] * 1e7) / 1e7, 0.0)
            costs[at] = min(rounded, costs[parents[at]]) if at else rounded
    return costs, parents


def pruning_sequence(nodes: Mapping[int, Node], loss: str) -> tuple[Subtree, ...]:
    """The nested subtrees, from the whole tree to the root alone. `nodes` are depth first."""
    losses = np.array([node.loss(loss) for node in nodes.values()])
    costs, _ = collapse_costs(np.array(list(nodes)), losses)
    splits = sorted(own for own in zip(costs.tolist(), nodes, strict=True) if own[0] > -inf)
    sequence = [Subtree(len(splits) + 1, 0.0, ())]
    for alpha, falling in groupby(splits, lambda split: split[0]):
        collapsed = tuple(number for _, number in falling)
        sequence.append(Subtree(sequence[-1].leaves - len(collapsed), alpha, collapsed))
    return tuple(sequence)
