"""Logistic regression in decimal arithmetic of any precision, as a reference for far values."""

from decimal import Context, Decimal, localcontext

import numpy as np

_SHORT = Context(prec=40, Emin=-(10**9), Emax=10**9)  # for exp and ln, which are slow


def solve_linear(matrix, right):
    rows = np.column_stack([matrix, right])
    for index in range(len(rows)):
        rows[index] /= rows[index, index]
        for other in set(range(len(rows))) - {index}:
            rows[other] -= rows[other, index] * rows[index]
    return rows[:, len(rows) :]


def compute_misses(margins):
    """Return 1 / (1 + exp(margin)) of each margin."""
    clipped = (max(min(margin, Decimal(10**5)), Decimal(-(10**5))) for margin in margins)
    return np.array([_SHORT.divide(1, _SHORT.add(1, _SHORT.exp(value))) for value in clipped])


def fit_decimal(matrix, y):
    """Return the estimates, standard errors and logits, by damped Newton steps from 0.

    `matrix` (row_count, column_count) has floats or `Decimal`s, full rank and no separation.
    """
    signs = 2 * np.asarray(y, int) - 1
    signed = np.vectorize(Decimal)(matrix)
    digit_count = max(value.adjusted() for value in signed.flat)
    with localcontext(prec=60 + 3 * digit_count):
        signed = signed * signs[:, None].astype(object)
        identity = np.vectorize(Decimal)(np.eye(signed.shape[1]))
        estimates = 0 * identity[0]
        for _ in range(20_000):
            margins = signed @ estimates
            misses = compute_misses(margins)
            covariance = solve_linear((signed.T * (misses * (1 - misses))) @ signed, identity)
            step = covariance @ (misses @ signed)
            changes = signed @ step
            if max(abs(changes) / (1 + abs(margins))) < Decimal("1e-10"):
                errors = [float(variance.sqrt()) for variance in covariance.diagonal()]
                return estimates.astype(float), np.array(errors), margins.astype(float) * signs
            # No margin falls by more than 1 within the region where its row has weight.
            limits = np.maximum(margins - 10, 1)[changes < 0] / -changes[changes < 0]
            estimates = estimates + min([1, *limits]) * step
    raise AssertionError("fit_decimal did not converge in 20,000 steps")
