"""Logistic fits by maximum likelihood, or with Firth's penalty, which is finite under separation.

`x` has shape (term_count, row_count), includes the intercept, and has independent rows.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.special import expit

from ..columns import Floats

MAX_ITERATIONS = 60  # a far value of 1e20 takes about 50, as each moves its logit by 1
_MAX_HALVINGS = 30
_TOLERANCE = 1e-6  # of the last change in any logit, relative to 1 + its size


class LogisticFit(NamedTuple):
    coefficients: Floats
    covariance: Floats  # the inverse of the information
    is_penalized: bool


def fit_logistic(
    x: Floats,
    y: Floats,
    weights: Floats,
    penalty_weights: Floats | None,
    check_cancelled: Callable[[], object],
) -> LogisticFit | None:
    """Return the fit, or None if it does not exist.

    Firth's penalty is half the log determinant of the information of rows with `penalty_weights`.
    If those are None, the fit is by maximum likelihood.
    """
    try:
        coefficients = _maximize(x, y, weights, penalty_weights, check_cancelled)
        if coefficients is None:
            return None
        logits = coefficients @ x
        factor = _factorize(x, weights * _compute_variances(logits))
    except np.linalg.LinAlgError:
        return None
    covariance = cho_solve((factor, True), np.eye(len(x)))
    return LogisticFit(coefficients, covariance, penalty_weights is not None)


def _maximize(
    x: Floats,
    y: Floats,
    weights: Floats,
    penalty_weights: Floats | None,
    check_cancelled: Callable[[], object],
) -> Floats | None:
    signs = 2 * y - 1

    def evaluate(logits: Floats) -> tuple[float, Floats | float]:
        """Return the loss, and the weight of the pseudo-cases that the penalty adds to each row."""
        loss = float(weights @ np.logaddexp(0, -signs * logits))
        if penalty_weights is None:
            return loss, 0.0
        information = penalty_weights * _compute_variances(logits)
        try:
            factor = _factorize(x, information)
        except np.linalg.LinAlgError:  # a step so long that the information underflows
            return np.inf, 0.0
        whitened = solve_triangular(factor, x, lower=True, check_finite=False)
        leverages = information * np.einsum("ij,ij->j", whitened, whitened)
        return loss - float(np.log(factor.diagonal()).sum()), leverages

    coefficients, logits = np.zeros(len(x)), np.zeros(len(y))
    loss, leverages = evaluate(logits)
    if loss == np.inf:
        return None
    for _ in range(MAX_ITERATIONS):
        check_cancelled()
        residuals = weights * signs * expit(-signs * logits) + leverages * (0.5 - expit(logits))
        factor = _factorize(x, (weights + leverages) * _compute_variances(logits))
        step = cho_solve((factor, True), x @ residuals, check_finite=False)
        change = step @ x
        if (np.abs(change) <= _TOLERANCE * (1 + np.abs(logits))).all():
            return coefficients + step
        for fraction in 0.5 ** np.arange(_MAX_HALVINGS):
            new_loss, new_leverages = evaluate(logits + fraction * change)
            if new_loss <= loss + 1e-12 * abs(loss):
                coefficients, logits = coefficients + fraction * step, logits + fraction * change
                loss, leverages = new_loss, new_leverages
                break
        else:
            break
    # Firth's steps converge linearly, so they are close by now. The others are diverging.
    return None if penalty_weights is None else coefficients


def _compute_variances(logits: Floats) -> Floats:
    """Return p(1 − p), which stays accurate where p rounds to 1."""
    tail = np.exp(-np.abs(logits))
    return tail / np.square(1 + tail)


def _factorize(x: Floats, weights: Floats) -> Floats:
    """Return the lower Cholesky factor of the weighted cross-products of `x`."""
    scaled = x * np.sqrt(weights)
    return cholesky(scaled @ scaled.T, lower=True, check_finite=False)
