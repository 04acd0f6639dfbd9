"""Pairs of variables that matter only together, as in an exclusive or.

No test of one variable can see those. Each variable is reduced to yes-or-no contrasts, and the
product of two is given a score test on the node's residuals.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ..arithmetic import logistic
from ..cases import Cases, Ranks
from ..columns import Floats, Ints, Kind, Mask
from ..compiled import helper, kernel

SIGNIFICANCE = 0.01  # shared among all the pairs
MOST_LEVELS = 6  # of a category that takes part
MOST_CONTRASTS = 250
MOST_ROWS = 2500  # evenly spaced, as the cost grows with the square of the contrasts
_CATEGORICAL = int(Kind.CATEGORICAL)


class Contrasts(NamedTuple):
    variables: Ints
    levels: Ints  # for an ordered variable, -1 stands for the lower half
    passes: float  # the one-df value that a pair needs


class Pair(NamedTuple):
    chi2_1df: float
    first: int  # variables
    second: int
    low: int  # the first one's ranks that say yes
    high: int


def contrasts_of(cases: Cases) -> Contrasts:
    contrasts = []
    for variable, (kind, levels) in enumerate(
        zip(cases.kinds.tolist(), cases.n_ranks.tolist(), strict=True)
    ):
        if kind != _CATEGORICAL:
            contrasts.append((variable, -1))
        elif levels <= MOST_LEVELS:
            contrasts += [(variable, level) for level in range(levels if levels > 2 else 1)]
    variables, own = np.array(contrasts[:MOST_CONTRASTS], np.int64).reshape(-1, 2).T.copy()
    pairs = int(np.count_nonzero(variables[:, None] < variables))
    return Contrasts(variables, own, float(ndtri(SIGNIFICANCE / 2 / max(pairs, 1)) ** 2))


@helper
def _cells(products: NDArray, first: int, second: int) -> tuple[float, float, float, float]:
    """Sums over the rows that say yes to both, to neither, to the first alone, to the second."""
    both, total = np.float64(products[first, second]), np.float64(products[-1, -1])
    own, other = np.float64(products[first, first]), np.float64(products[second, second])
    return both, total - own - other + both, own - both, other - both


@kernel("u2[:, ::1], i8[::1], i8[::1], i8[:, ::1], i8[::1], f8[::1], f8[::1], f8[::1], f8[::1]")
def strongest_pair(
    ranks: Ranks, variables: Ints, levels: Ints, quartiles: Ints, rows: Ints, y: Floats, w: Floats,
    logits: Floats, design_effects: Floats,
) -> Pair:  # fmt: skip
    """The highest test that the shifts which a pair's four cells need are not additive."""
    spacing, count = (len(rows) - 1) // MOST_ROWS + 1, len(variables)
    n_rows = (len(rows) - 1) // spacing + 1
    # A last contrast that always says yes brings the totals into the products.
    yes = np.empty((count + 1, n_rows), np.float32)
    weighted = np.empty((2 * count + 2, n_rows), np.float32)  # by residuals, then by variances
    residuals, variances = weighted[count], weighted[-1]
    for at in range(n_rows):
        row, p = np.uint64(rows[at * spacing]), logistic(logits[np.uint64(at * spacing)])[0]
        yes[count, at], residuals[at] = 1.0, w[row] * (y[row] - p)
        variances[at] = w[row] * p * (1 - p)
    for contrast in range(count):
        variable, low = np.uint64(variables[contrast]), levels[contrast]
        high = quartiles[variable, 1] if low < 0 else low
        for at in range(n_rows):
            rank = ranks[variable, np.uint64(rows[np.uint64(at * spacing)])]
            yes[contrast, at] = (rank >= low) & (rank <= high)
        for at in range(n_rows):
            own = yes[contrast, at]
            weighted[contrast, at] = own * residuals[at]
            weighted[np.uint64(count + 1 + contrast), at] = own * variances[at]
    products = np.empty((2 * count + 2, count + 1), np.float32)
    np.dot(weighted, yes.T, products)

    pulls, information = products[: count + 1], products[count + 1 :]
    strongest = Pair(0.0, 0, 0, 0, 0)
    for first in range(count):
        own, low = variables[first], levels[first]
        for second in range(first + 1, count):
            g, h = _cells(pulls, first, second), _cells(information, first, second)
            # With less information in a cell, the test is not chi-squared.
            if own != variables[second] and min(min(h[0], h[1]), min(h[2], h[3])) >= 2:
                excess = g[0] / h[0] + g[1] / h[1] - g[2] / h[2] - g[3] / h[3]
                chi2 = excess * excess / (1 / h[0] + 1 / h[1] + 1 / h[2] + 1 / h[3])
                chi2 /= min(design_effects[own], design_effects[variables[second]])
                if chi2 > strongest.chi2_1df:
                    high = quartiles[own, 1] if low < 0 else low
                    strongest = Pair(chi2, own, variables[second], low, high)
    return strongest


@kernel((numba.typeof(Pair(0.0, 0, 0, 0, 0)), numba.int64[::1], numba.boolean[::1]))
def opening(pair: Pair, kinds: Ints, regressors: Mask) -> tuple[int, int, int]:
    """How to split so that the children can see the pair's other variable, as in `Choices`."""
    own, other = pair.first, pair.second
    # A category's levels may each have a slope, but no cut of a number can give them one.
    if kinds[own] != _CATEGORICAL and kinds[other] == _CATEGORICAL:
        own, other = other, own
    if regressors[other] or regressors[own]:  # its slope differs, so the search finds the cut
        return own if regressors[other] else other, -1, -1
    return pair.first, pair.low, pair.high
