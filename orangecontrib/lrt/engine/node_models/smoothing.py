"""A deep node's line borrows from its parent and from the forest."""

from math import inf, log

import numpy as np

from ..arithmetic import line_gain, logistic
from ..columns import Floats, Ints
from ..compiled import helper, kernel
from .lines import DEVIANCE

# What a node's outcomes are drawn toward, and how hard. The first two count as so many cases at
# even odds. The last is a fall in deviance that noise can bring, and so is believed by half.
PARENT_CASES, FOREST_CASES, CHANCE_GAIN = 10, 60, 3
REFUTING_EXCESS = 25  # a fit whose deviance is so far above the node's own keeps half its pull
FINALISTS = 4  # regressors that compete again on the smoothed outcomes


@helper
def _discount(excess: float) -> float:
    """Return the fraction of its pull that a fit keeps, given its `excess` deviance in the node."""
    return 1 / (1 + (max(excess, 0.0) / REFUTING_EXCESS) ** 4)


@kernel("i8[::1], f8[::1], f8[::1], f8[::1], f8[::1], f8[::1], f8")
def smoothed_outcomes(
    rows: Ints,
    y: Floats,
    w: Floats,
    counts: Floats,
    parent_logits: Floats,
    forest: Floats,
    own_deviance: float,
) -> Floats:
    """The outcomes, drawn toward the forest's fit and then toward the parent's.

    Each pull fades as the node holds more information, and as its own fit beats the other.
    `y` and `w` are those of the rows, while `counts` and the two fits cover the table.
    """
    fits, forest_fits, case_weights = np.empty(len(y)), np.empty(len(y)), np.empty(len(y))
    forest_loss = 0.0
    for at in range(len(y)):
        row = np.uint64(rows[at])
        fits[at], forest_fits[at] = parent_logits[row], forest[row]
        case_weights[at] = w[at] / counts[row]
        forest_loss -= w[at] * log(max(1 - abs(y[at] - forest[row]), 0.01))
    nominal = actual = 1e-300  # the variance of the summed residuals, without and with the weights
    loss = g0 = g1 = h00 = h01 = h11 = 0.0
    for at in range(len(y)):
        logit, outcome, weight = fits[at], y[at], w[at]
        p, softplus = logistic(logit)
        residual, variance = weight * (outcome - p), weight * p * (1 - p)
        fits[at] = p
        nominal += residual * (outcome - p)
        actual += residual * (outcome - p) * case_weights[at]
        loss += weight * (softplus - outcome * logit)
        g0, g1 = g0 + residual, g1 + residual * logit
        h00, h01, h11 = h00 + variance, h01 + variance * logit, h11 + variance * logit * logit
    design_effect = actual / nominal
    # The parent's term may be a logarithm, which the node's own fit has not tried.
    gain = max(2 * loss - own_deviance, line_gain(g0, g1, h00, h01, h11, 1e-9 * h11))
    gain /= design_effect
    information = 4 * h00 / design_effect
    to_parent = 1 - information / (information + PARENT_CASES) * gain / (gain + CHANCE_GAIN)
    to_parent *= _discount(gain)
    to_forest = FOREST_CASES / (information + FOREST_CASES)
    to_forest *= _discount((2 * forest_loss - own_deviance) / design_effect)
    for at in range(len(y)):
        outcome, p = y[at], fits[at]
        drawn = outcome + to_forest * (forest_fits[at] - outcome)
        fits[at] = drawn + to_parent * (p - drawn)
    return fits


@kernel("f8[:, ::1], i8[::1], i8[::1], i8[::1]")
def finalists(lines: Floats, listed: Ints, parent_terms: Ints, twins: Ints) -> Ints:
    """The best of the listed regressors, the parent's, and then their logarithms."""
    terms, is_taken = np.empty(2 * FINALISTS + 2, np.int64), np.zeros(len(lines), np.int64)
    count = plain = 0
    for turn in range(2 * FINALISTS + 2):
        term, least = -1, inf
        if turn < FINALISTS:
            for at in range(len(listed)):
                own = listed[at]
                deviance = inf if is_taken[own] else lines[own, DEVIANCE]
                if deviance < least - (1e-6 if own > term else -1e-6):
                    term, least = own, deviance
        elif turn == FINALISTS and len(parent_terms):
            term = min(parent_terms[0], twins[parent_terms[0]])
        elif 0 < turn - FINALISTS <= plain:
            term = twins[terms[turn - FINALISTS - 1]]
        if term >= 0 and not is_taken[term]:
            terms[count], is_taken[term] = term, 1
            count, plain = count + 1, plain + (turn <= FINALISTS)
    return terms[:count]
