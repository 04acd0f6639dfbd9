"""Maximum likelihood for a design matrix with far values.

A far row either has no weight at the optimum, or acts as a constraint, with a probability that
can be 1e-300 from its outcome. The deviance cannot resolve that. So each Newton step runs in a
basis that is built for the current weights, and convergence is judged by the logits.
"""

from typing import NamedTuple

import numpy as np

from ..engine.columns import Floats, Mask
from .far_basis import (
    FarBasis,
    build_far_basis,
    compute_whitening,
    eliminate_far_values,
    multiply_exactly,
)
from .likelihood import Likelihood, basis_of

_SAFE_MARGIN = 30.0  # a logit this far on the side of its outcome adds nothing to the deviance
_MIN_WEIGHT = 1e-8  # of a typical row in a basis, so that separation does not lower the rank


class FarOptimum(NamedTuple):
    coefficients: Floats
    logits: Floats
    basis: FarBasis
    converged: bool


def maximize_with_far_values(
    matrix: Floats, likelihood: Likelihood, max_iterations: int
) -> FarOptimum:
    """Fit the standardized `matrix` (row_count, column_count), which may lack full rank."""
    coefficients = np.zeros(matrix.shape[1])
    logits = np.zeros(len(matrix))
    min_weights = _MIN_WEIGHT / np.abs(matrix).max(axis=1) / np.abs(matrix).max(axis=1)
    case_weight = likelihood.weights.mean()
    converged = False
    for _ in range(max_iterations):
        residuals, variances = likelihood.derivatives(logits)
        weights = np.maximum(variances / case_weight, min_weights)
        basis = build_far_basis(matrix, weights, likelihood.check)
        if converged:
            break
        whitening = compute_whitening(basis.columns, variances + 1e-6 * case_weight * min_weights)
        scores = (residuals @ basis.columns) @ whitening
        step = whitening @ scores
        # The step is shortened until it changes no logit by over 1e305, which could overflow.
        step /= max((np.abs(basis.columns) @ (np.abs(step) * 1e-305)).max(), 1)
        pivot_step = step * (np.arange(len(step)) < len(basis.pivot_columns))
        converged = scores @ scores < likelihood.tolerance and np.abs(pivot_step).max() < 1e-6
        moved = _take_step(matrix, likelihood, basis, (coefficients, logits), step, pivot_step)
        if not np.isfinite(moved[1]).all():  # separation has driven a far row out of range
            break
        coefficients, logits = moved
    return FarOptimum(coefficients, logits, basis, bool(converged))


def find_separation(matrix: Floats, likelihood: Likelihood, logits: Floats) -> tuple[Mask, Floats]:
    """Return the separated rows, and a direction of the coefficients that moves only those.

    A row is not separated merely because `logits` predict it perfectly. It must also be free to
    move toward its outcome while the rows that are not predicted perfectly stay fixed.
    """
    is_uncertain = likelihood.misses(logits) > 1e-5
    null_space = build_far_basis(matrix, is_uncertain.astype(float), likelihood.check).null_space
    projected = multiply_exactly(matrix, null_space)
    sizes = np.abs(projected).max(axis=1, initial=0)
    rows = np.flatnonzero(~is_uncertain & (sizes > 0))
    is_separated = np.zeros(len(matrix), bool)
    if not len(rows):
        return is_separated, np.zeros(matrix.shape[1])
    # The length of a row does not affect separation, and at length 1 no row is far.
    basis = basis_of(projected[rows] / sizes[rows, None], likelihood.check)
    unweighted = Likelihood(
        (likelihood.signs[rows] > 0).astype(float), np.ones(len(rows)), likelihood.check
    )
    optimum = unweighted.maximise(basis.vectors)
    is_separated[rows] = unweighted.find_separated(basis.vectors, optimum)
    free = unweighted.split_directions(basis.vectors, is_separated[rows])[0]
    coordinates = free @ (free.T @ optimum.coordinates)
    direction = np.linalg.solve(basis.coordinates[:, basis.kept], coordinates)
    return is_separated, null_space[:, basis.kept] @ direction


def _take_step(
    matrix: Floats,
    likelihood: Likelihood,
    basis: FarBasis,
    start: tuple[Floats, Floats],
    step: Floats,
    pivot_step: Floats,
) -> tuple[Floats, Floats]:
    """Return the coefficients and logits after a line search from `start` along `step`.

    `pivot_step` is the part of `step` in the pivot columns of `basis`.
    """
    coefficients, logits = start
    drift = basis.columns @ step
    share, is_blocking = _search_line(likelihood, logits, drift)
    coefficients = coefficients + basis.transform @ (share * step)
    logits = logits + share * drift
    if is_blocking.any():
        logits = _set_blocking_margin(matrix, coefficients, logits, likelihood.signs * is_blocking)
    elif share == 1:
        slow_step = pivot_step * (np.abs(pivot_step) > 0.5)
        drift = basis.columns @ slow_step
        length = _extend_step(likelihood, logits, drift)
        coefficients += basis.transform @ (length * slow_step)
        logits += length * drift
    return _reconcile(matrix, coefficients, logits)


def _reconcile(matrix: Floats, coefficients: Floats, logits: Floats) -> tuple[Floats, Floats]:
    """Return `coefficients` and `logits` without the rounding errors that steps accumulate.

    The logit of a far row gives a coefficient more precisely than the sum of its steps does.
    """
    elimination = eliminate_far_values(matrix, 1 / np.maximum(np.abs(logits), 1))
    coordinates = coefficients.copy()
    coordinates[elimination.pivot_columns] = logits[elimination.pivot_rows]
    return elimination.transform @ coordinates, elimination.columns @ coordinates


def _search_line(likelihood: Likelihood, logits: Floats, drift: Floats) -> tuple[float, Mask]:
    """Return the share of `drift` to take, and the rows whose huge margins it uses up."""
    margins = likelihood.signs * logits
    changes = likelihood.signs * drift
    is_huge = margins > 1000 * _SAFE_MARGIN
    is_returning = is_huge & (margins + changes < _SAFE_MARGIN)
    share = float(((_SAFE_MARGIN - margins[is_returning]) / changes[is_returning]).min(initial=1))
    deviance = likelihood.deviance(logits)
    while share > 0:
        trial = margins + share * changes
        is_blocking = is_huge & (trial < _SAFE_MARGIN + 1e-12 * margins)
        trial[is_blocking] = _SAFE_MARGIN
        if likelihood.deviance(likelihood.signs * trial) <= deviance * (1 + 1e-12) + 1e-11:
            return share, is_blocking
        share /= 2
    return 0.0, np.zeros(len(logits), bool)


def _set_blocking_margin(
    matrix: Floats, coefficients: Floats, logits: Floats, blocking_signs: Floats
) -> Floats:
    """Return `logits` with the row that blocks first at `_SAFE_MARGIN`, which rounding misses.

    `blocking_signs` is the outcome's sign for the rows that block within rounding, and else 0.
    Their logits are infinite in the result, which leaves them to `_reconcile`.
    """
    rows = np.flatnonzero(blocking_signs)
    first_row = rows[0]
    for _ in rows:
        trial = np.where(blocking_signs, np.inf, logits)
        trial[first_row] = blocking_signs[first_row] * _SAFE_MARGIN
        margins = blocking_signs[rows] * _reconcile(matrix, coefficients, trial)[1][rows]
        if margins.min() > _SAFE_MARGIN / 2:
            break
        first_row = rows[margins.argmin()]
    return trial


def _extend_step(likelihood: Likelihood, logits: Floats, drift: Floats) -> float:
    """Return the largest power of 2 times `drift` along which the likelihood still rises, or 0.

    In the tail of the logistic curve Newton's method gains 1 per step, and a far row needs 700.
    """
    length = 0.0
    for trial in 2.0 ** np.arange(11):
        if not likelihood.derivatives(logits + trial * drift)[0] @ drift > 0:
            break
        length = trial
    return length
