"""Compiled logistic fits on many regressors, with a ridge that pulls each slope toward a prior.

A fit's x is a 1 for the level, then each term less its mean and times its unit's reciprocal, with 0
for a missing value. It is made from the design a block of rows at a time, and never stored.
"""

from math import inf, isnan

import numpy as np

from ..arithmetic import after_newton_step, logistic
from ..columns import Floats, Ints, Mask
from ..compiled import helper, kernel
from .interface import HIGH, LOW, MEAN

_BLOCK = 128  # rows at a time, so that they stay in the cache
# The Hessian only steers, so it is multiplied out in single precision. So much more on its diagonal
# outweighs the rounding.
_DAMPING = 1 + 2e-6


@kernel("f8[:, ::1], i8[::1], f8[::1], f8[:, ::1]")
def summarise(values: Floats, rows: Ints, w: Floats, summary: Floats) -> None:
    """Each term's mean and range in the rows. A term that is all missing keeps the mean it had.

    Differences from that mean are summed, so that a large offset costs no precision.
    """
    n_terms = values.shape[1]
    means, lows, highs = summary[MEAN], summary[LOW], summary[HIGH]
    total, known = np.empty(n_terms), np.empty(n_terms)
    for term in range(n_terms):
        lows[term], highs[term], total[term], known[term] = inf, -inf, 0.0, 0.0
    for at in range(len(rows)):
        own, weight = values[rows[at]], w[at]
        for term in range(n_terms):
            lows[term] = own[term] if own[term] < lows[term] else lows[term]
            highs[term] = own[term] if own[term] > highs[term] else highs[term]
        for term in range(n_terms):
            total[term] += 0.0 if isnan(own[term]) else weight * (own[term] - means[term])
            known[term] += 0.0 if isnan(own[term]) else weight
    for term in range(n_terms):
        if known[term] > 0:
            means[term] = min(max(means[term] + total[term] / known[term], lows[term]), highs[term])
        else:
            lows[term] = highs[term] = means[term]


@helper
def _dot(first: Floats, second: Floats, count: int) -> float:
    total = 0.0
    for at in range(count):
        total += first[at] * second[at]
    return total


@kernel("f8[:, ::1], f8[:, ::1], i8[::1], f8[::1], f8[::1], f8[::1], b1, f8[:, ::1]")
def accumulate(
    values: Floats, frame: Floats, rows: Ints, y: Floats, w: Floats, beta: Floats, curvature: bool,
    sums: Floats,
) -> float:  # fmt: skip
    """The deviance at `beta`. `frame` holds the terms' means and the reciprocals of their units.

    Fills the last row of `sums` with the gradient, and on request the others with the Hessian.
    """
    width, size = len(beta), min(len(rows), _BLOCK)
    means, factors, gradient = frame[0], frame[1], sums[width]
    for row in range(0 if curvature else width, width + 1):
        for column in range(width):
            sums[row, column] = 0.0
    x, logits, p = np.empty((size, width)), np.empty(size), np.empty(size)
    weighted, product = np.empty((size, width), np.float32), np.empty((width, width), np.float32)
    loss = 0.0
    for start in range(0, len(rows), _BLOCK):
        count, own_y, own_w = min(len(rows) - start, _BLOCK), y[start:], w[start:]
        for at in range(count):
            own, x[at, 0] = values[rows[start + at]], 1.0
            for term in range(width - 1):
                x[at, term + 1] = (
                    0.0 if isnan(own[term]) else (own[term] - means[term]) * factors[term]
                )
            logits[at] = _dot(x[at], beta, width)
        for at in range(count):
            p[at], softplus = logistic(logits[at])
            loss += own_w[at] * (softplus - own_y[at] * logits[at])
        for at in range(count):
            residual = own_w[at] * (own_y[at] - p[at])
            for column in range(width):
                gradient[column] += residual * x[at, column]
        if curvature:
            for at in range(count):
                deviation = (own_w[at] * p[at] * (1 - p[at])) ** 0.5
                for column in range(width):
                    weighted[at, column] = deviation * x[at, column]
            np.dot(weighted[:count].T, weighted[:count], product)
            for row in range(width):
                for column in range(width):
                    sums[row, column] += product[row, column]
    return 2 * loss


@kernel("f8[:, ::1], f8[::1], f8[:, ::1]")
def factorise(hessian: Floats, ridge: Floats, factor: Floats) -> None:
    """The Cholesky factor of the Hessian with the ridge on its diagonal."""
    for row in range(len(ridge)):
        own = factor[row]
        for column in range(row):
            other = factor[column]
            own[column] = (hessian[row, column] - _dot(own, other, column)) / other[column]
        diagonal = hessian[row, row] * _DAMPING + ridge[row]
        own[row] = max(diagonal - _dot(own, own, row), 1e-12) ** 0.5


@helper
def _penalise(
    gradient: Floats, beta: Floats, prior: Floats, ridge: Floats, factor: Floats, half_step: Floats
) -> tuple[float, float]:
    """The penalty at `beta`, and the gain that a Newton step promises. Solves half of that step."""
    penalty = 0.0
    for at in range(len(beta)):
        pull = ridge[at] * (beta[at] - prior[at])
        penalty += pull * (beta[at] - prior[at])
        half_step[at] = (gradient[at] - pull - _dot(factor[at], half_step, at)) / factor[at, at]
    return penalty, _dot(half_step, half_step, len(beta))


@kernel("f8[:, ::1], f8[:, ::1], i8[::1], f8[::1], f8[::1], f8[::1], f8[::1], f8, f8[::1]")
def fit_plane(
    values: Floats, frame: Floats, rows: Ints, y: Floats, w: Floats, prior: Floats, ridge: Floats,
    tolerance: float, beta: Floats,
) -> float:  # fmt: skip
    """Step 2(b): improve `beta` in place by Newton steps, and return the penalised deviance."""
    width = len(beta)
    sums, factor, step = np.empty((width + 1, width)), np.empty((width, width)), np.empty(width)
    fresh_step = np.empty(width)
    last = last_gain = inf
    curvature = True
    for _ in range(200):
        deviance = accumulate(values, frame, rows, y, w, beta, curvature, sums)
        if curvature:
            factorise(sums, ridge, factor)
        penalty, gain = _penalise(sums[width], beta, prior, ridge, factor, fresh_step)
        deviance += penalty
        if not deviance <= last + 1e-10 * (1 + last):  # the step went too far
            for at in range(width):
                step[at] /= 2
                beta[at] -= step[at]
            curvature = True
            continue
        for row in range(width - 1, -1, -1):
            step[row] = fresh_step[row] / factor[row, row]
            beta[row] += step[row]
            for column in range(row):
                fresh_step[column] -= step[row] * factor[row, column]
        if gain < tolerance:
            return deviance - gain
        # The Hessian is the costly part, and an old one serves as long as the gains shrink fast.
        curvature = gain > 0.2 * last_gain or (curvature and gain > 0.1 * deviance)
        last, last_gain = deviance, gain
    return last


@kernel(
    "f8[:, ::1], f8[:, ::1], i8[::1], f8[::1], f8[::1], i8[::1], f8[::1], f8[::1], f8[::1],"
    "i8[::1], f8[::1], b1[::1], i8, i8, f8[:, :, ::1]"
)
def sweep_plane(
    values: Floats, frame: Floats, rows: Ints, y: Floats, w: Floats, ends: Ints, beta: Floats,
    prior: Floats, ridge: Floats, moves: Ints, signs: Floats, wanted: Mask, first_side: int,
    last_side: int, bounds: Floats,
) -> None:  # fmt: skip
    """Fill `bounds` with each child's estimate and floor. Rows are sorted by group."""
    width, n_groups = len(beta), len(ends)
    sums, deviances = np.empty((n_groups, width + 1, width)), np.empty(n_groups)
    for group in range(n_groups):
        run = slice(ends[group - 1] if group else 0, ends[group])
        deviances[group] = accumulate(
            values, frame, rows[run], y[run], w[run], beta, True, sums[group]
        )
    child, factor, spare = np.empty((width + 1, width)), np.empty((width, width)), np.empty(width)
    for side in range(first_side, last_side):
        deviance = 0.0
        for row in range(width + 1):
            for column in range(width):
                child[row, column] = 0.0
        # The right child first takes in every group; the negative steps do that.
        for step in range(-n_groups * side, len(moves)):
            group = -step - 1 if step < 0 else moves[step]
            sign = 1.0 if step < 0 else signs[step] * (1 - 2 * side)
            deviance += sign * deviances[group]
            for row in range(width + 1):
                own, out = sums[group, row], child[row]
                for column in range(width):
                    out[column] += sign * own[column]
            if step >= 0 and wanted[step]:
                factorise(child, ridge, factor)
                penalty, gain = _penalise(child[width], beta, prior, ridge, factor, spare)
                bounds[0, side, step], bounds[1, side, step] = after_newton_step(
                    deviance + penalty, gain, child[0, 0]
                )
