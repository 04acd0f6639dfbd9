"""The maximum likelihood solution of a design matrix, with its aliasing and separation."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from ..engine.columns import Floats, Mask
from .far_basis import build_far_basis, compute_whitening, multiply_exactly, standardize_columns
from .far_solver import find_separation, maximize_with_far_values
from .far_values import find_far_rows
from .likelihood import Likelihood, basis_of, independent, information, steadied

_SEPARATED_MARGIN = 25.0
_SEARCH_ITERATIONS = 80  # of the fit that finds separation, under which it may never converge
_MAX_ITERATIONS = 1000


class Solution(NamedTuple):
    """Of `rank` directions that the rows determine, scaled to an identity information.

    Attributes
    ----------
    estimates : (column_count,) 0 where aliased
    spread : (column_count, rank) the directions, a square root of the inverse information
    vectors : (rank, row_count) the rows' coordinates in them, and 0 for a row without weight
    aliased, unbounded : (column_count,) as in `Fit`
    constrained : (column_count,) the estimates that far rows hold near 0
    logits, separated : (row_count,)
    """

    estimates: Floats
    spread: Floats
    vectors: Floats
    aliased: Mask
    unbounded: Mask
    constrained: Mask
    logits: Floats
    separated: Mask
    deviance: float
    converged: bool


def solve_matrix(matrix: Floats, likelihood: Likelihood) -> Solution:
    """Fit `matrix` (row_count, column_count), whose first column is the intercept."""
    if not find_far_rows(matrix).any():
        return _solve_typical(matrix, likelihood)
    # A logit that overflows is as good as any other huge one.
    with np.errstate(over="ignore", invalid="ignore"):
        return _solve_far(matrix, likelihood)


def _solve_typical(matrix: Floats, likelihood: Likelihood) -> Solution:
    # Powers of 2 change no digit, and keep the squares of any unit finite.
    scales = np.ldexp(1.0, np.frexp(np.maximum(matrix.max(axis=0), -matrix.min(axis=0)))[1])
    basis = basis_of(matrix / scales, likelihood.check)
    optimum = likelihood.maximise(basis.vectors)
    separated = likelihood.find_separated(basis.vectors, optimum)
    free, determined = likelihood.split_directions(basis.vectors, separated)

    transform = np.zeros((len(scales), len(basis.kept)))  # from the basis to the scaled columns
    triangle = basis.coordinates[:, basis.kept]
    transform[basis.kept] = solve_triangular(triangle, np.eye(len(basis.kept)))
    unbounded = np.linalg.norm(transform @ free, axis=1) > 1e-6 * np.linalg.norm(transform, axis=1)
    variances = likelihood.derivatives(optimum.logits)[1] * ~separated
    gram = determined.T @ information(basis.vectors, variances) @ determined
    strengths, directions = np.linalg.eigh(steadied(gram))
    whitening = determined @ directions / np.sqrt(np.abs(strengths))
    vectors = whitening.T @ basis.vectors
    vectors[:, separated] = 0
    return Solution(
        estimates=transform @ optimum.coordinates / scales,
        spread=transform @ whitening / scales[:, None],
        vectors=vectors,
        aliased=~np.isin(np.arange(len(scales)), basis.kept),
        unbounded=unbounded,
        constrained=np.zeros(len(scales), bool),
        logits=optimum.logits,
        separated=separated,
        deviance=optimum.deviance,
        converged=optimum.converged,
    )


def _solve_far(matrix: Floats, likelihood: Likelihood) -> Solution:
    matrix, transform = standardize_columns(matrix)
    aliased = _find_aliased(matrix, likelihood)
    matrix = matrix[:, ~aliased]
    transform = transform[:, ~aliased]
    optimum = maximize_with_far_values(matrix, likelihood, _SEARCH_ITERATIONS)
    separated, direction = find_separation(matrix, likelihood, optimum.logits)

    coefficients = optimum.coefficients
    logits = likelihood.signs * np.inf
    spread = np.zeros((len(aliased), 0))
    vectors = np.zeros((0, len(matrix)))
    unbounded = ~aliased
    constrained = np.zeros(len(aliased), bool)
    if not separated.all():
        rows = ~separated
        remaining = likelihood.take(rows)
        if separated.any() or not optimum.converged:
            # A separated far row may have constrained a slope, which it does not in the limit.
            optimum = maximize_with_far_values(matrix[rows], remaining, _MAX_ITERATIONS)
            coefficients = optimum.coefficients + direction * _compute_separating_length(
                matrix[separated] * likelihood.signs[separated, None],
                optimum.coefficients,
                direction,
            )
        logits[rows] = optimum.logits
        variances = remaining.derivatives(optimum.logits)[1]
        columns = optimum.basis.columns * (variances > 0)[:, None]
        whitening = compute_whitening(columns, variances)
        spread = transform @ optimum.basis.transform @ whitening
        vectors = np.zeros((len(whitening), len(matrix)))
        vectors[:, rows] = (columns @ whitening).T
        unbounded = np.count_nonzero(multiply_exactly(transform, optimum.basis.null_space), 1) > 0
        constrained[np.flatnonzero(~aliased)[optimum.basis.pivot_columns]] = True
    return Solution(
        estimates=transform @ coefficients,
        spread=spread,
        vectors=vectors,
        aliased=aliased,
        unbounded=unbounded,
        constrained=constrained & ~unbounded,
        logits=logits,
        separated=separated,
        deviance=likelihood.deviance(logits),
        converged=optimum.converged or bool(separated.all()),
    )


def _find_aliased(matrix: Floats, likelihood: Likelihood) -> Mask:
    """Return which columns of the standardized `matrix` depend linearly on earlier ones."""
    null_space = build_far_basis(matrix, np.ones(len(matrix)), likelihood.check).null_space
    aliased = np.zeros(matrix.shape[1], bool)
    if null_space.size:
        reversed_rows = (null_space / np.abs(null_space).max(axis=0))[::-1]
        aliased[::-1][independent(reversed_rows.T, np.full(len(aliased), 100.0))[1]] = True
    return aliased


def _compute_separating_length(signed_rows: Floats, start: Floats, direction: Floats) -> float:
    """Return the multiple of `direction` that, added to `start`, predicts all `signed_rows`."""
    lengths = (_SEPARATED_MARGIN - signed_rows @ start) / (signed_rows @ direction)
    # A longer step would round away the estimates that the other rows determine.
    return float(lengths[lengths * np.abs(direction).max() < 1e9].max(initial=1))
