"""Step 4: cross-validate the pruning sequence, and set the limits that step 5 chooses by."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from math import inf, sqrt

import numpy as np

from .columns import Floats, Ints
from .compiled import kernel
from .equation import deviances
from .fold_tree import Fold
from .prune import collapse_costs
from .sample import Sample
from .settings import Settings
from .tree import Subtree

# The held-out deviance that a leaf must save to be worth reading; more for a long equation.
LEAF_PRICE, LONG_LEAF_PRICE = 2.0, 4.0


def cross_validate(
    sequence: Sequence[Subtree], folds: Sequence[Fold], sample: Sample, settings: Settings
) -> tuple[Subtree, ...]:
    """The sequence with each subtree's held-out deviance, its standard error and its limit."""
    alphas, n = _trial_costs(sequence), sample.w.sum()
    scorers = [_scorer(fold, fold.n / n, alphas, sample, settings.loss) for fold in folds]

    def held_out(less: int = -1) -> tuple[Floats, Floats]:
        """Each subtree's summed loss, or its excess over subtree `less`, and the standard error."""
        sums, squares, products, weight_squares = np.sum([score(less) for score in scorers], axis=0)
        means = sums / n
        variances = squares - 2 * means * products + means * means * weight_squares
        return sums, np.sqrt(np.maximum(variances, 0))

    totals, errors = held_out()
    if settings.textbook:
        limits = np.full(len(totals), totals.min() + settings.se_rule * errors[totals.argmin()])
    else:
        # The subtrees are tried on the same cases, so what matters is the error of a difference.
        price = LONG_LEAF_PRICE if settings.many_terms else LEAF_PRICE
        prices = price * np.array([subtree.leaves for subtree in sequence])
        best = int((totals + prices).argmin())
        limits = totals[best] + (prices[best] - prices) + settings.se_rule * held_out(best)[1]
    estimates = zip(sequence, totals.tolist(), errors.tolist(), limits.tolist(), strict=True)
    return tuple(
        subtree._replace(cv_deviance=total, cv_se=error, cv_limit=limit)
        for subtree, total, error, limit in estimates
    )


def _trial_costs(sequence: Sequence[Subtree]) -> Floats:
    """The cost of a leaf at which a fold's tree stands for each subtree."""
    # Each subtree is best over a range of costs, and the geometric middle stands for that range.
    alphas = [sqrt(low.alpha * high.alpha) for low, high in pairwise(sequence)] + [inf]
    if len(sequence) > 1 and sequence[1].alpha == 0:
        alphas[0] = -1.0  # the whole tree, with the splits that gain nothing
    return np.array(alphas)


def _scorer(
    fold: Fold, share: float, alphas: Floats, sample: Sample, loss: str
) -> Callable[[int], Floats]:
    """`_sum_losses` for a fold that was grown on that share of the cases, and so of the costs."""
    rows, w, unit_counts = fold.held_out
    own = sample.y.take(rows)
    losses = fold.logits  # which are large, and not needed again
    losses[:] = deviances(losses, own) if loss == "deviance" else (losses > 0) != own
    costs, parents = collapse_costs(fold.numbers, fold.losses)
    if len(sample.groups):
        unit_counts = (np.diff(sample.groups[rows], append=-1) != 0).astype(np.float64)
    return partial(_sum_losses, losses, w, unit_counts, fold.leaves, costs, parents, alphas * share)


@kernel("f8[:, ::1], f8[::1], f8[::1], i8[::1], f8[::1], i8[::1], f8[::1], i8")
def _sum_losses(
    by_depth: Floats,
    w: Floats,
    unit_counts: Floats,
    leaves: Ints,
    costs: Floats,
    parents: Ints,
    alphas: Floats,
    less: int,
) -> Floats:
    """Return sums over the held-out units, for the tree pruned at each of the ascending `alphas`.

    A unit is a case or a group, with a weighted loss L and a weight W. The result's four rows are
    the sums of L, L², LW and W². `unit_counts` has the number of equal units that end with each
    row, which is 0 inside a group. Unless `less` is -1, the loss at that index is subtracted first.
    """
    sums, losses = np.zeros((4, len(alphas))), np.empty(len(alphas))
    unit_losses, unit_weight = np.zeros(len(alphas)), 0.0
    depths = np.empty(len(parents), np.int64)
    for node in range(len(parents)):
        depths[node] = depths[parents[node]] + 1 if node else 0
    for row in range(len(leaves)):
        node = leaves[row]
        for at in range(len(alphas)):
            while node and costs[parents[node]] <= alphas[at]:
                node = parents[node]
            losses[at] = by_depth[depths[node], row]
        weight, origin = w[row], losses[less] if less >= 0 else 0.0
        unit_weight += weight
        for at in range(len(alphas)):
            unit_losses[at] += weight * (losses[at] - origin)
        if unit_counts[row] > 0:
            per_unit = 1 / unit_counts[row]
            for at in range(len(alphas)):
                loss = unit_losses[at]
                sums[0, at] += loss
                sums[1, at] += loss * loss * per_unit
                sums[2, at] += loss * unit_weight * per_unit
                sums[3, at] += unit_weight * unit_weight * per_unit
                unit_losses[at] = 0.0
            unit_weight = 0.0
    return sums
