"""Bases and null spaces of a design matrix with far values.

Orthogonalization would add a far value to every row, and round the other values away. Gaussian
elimination instead confines each far direction to one pivot column, and leaves the other columns
at their typical size. Matrices have shape (row_count, column_count).
"""

from typing import NamedTuple

import numpy as np

from ..engine.columns import Floats, Ints
from .far_values import measure_typical_range
from .likelihood import Check, basis_of, information, steadied

_MIN_PIVOT = 100.0  # in typical scales; a smaller entry does no harm
_CANCELLATION = 1e-11  # a sum below this share of its terms is a rounding error


class Elimination(NamedTuple):
    """`columns` is the matrix times `transform`. A pivot row is 1 in its column, and else 0."""

    columns: Floats
    transform: Floats
    pivot_rows: Ints
    pivot_columns: Ints


class FarBasis(NamedTuple):
    """`columns` is the matrix times `transform`: the pivot columns, then orthonormal ones."""

    columns: Floats
    transform: Floats
    pivot_columns: Ints  # indices in the matrix
    null_space: Floats  # (column_count, nullity): changes no row that has weight


def standardize_columns(matrix: Floats) -> tuple[Floats, Floats]:
    """Return `matrix @ transform` in typical scales, and `transform`. Column 0 is the intercept."""
    centers, scales = np.array([measure_typical_range(column) for column in matrix.T]).T
    # Only an offset is removed, so that the zeros of indicators and their products stay exact.
    centers[np.abs(centers) < _MIN_PIVOT * scales] = 0
    scales = np.maximum(scales, np.abs(matrix).max(axis=0) * 1e-302)
    transform = np.diag(1 / scales)
    transform[0] -= centers / scales
    return (matrix - centers) / scales, transform


def multiply_exactly(left: Floats, right: Floats) -> Floats:
    """Return `left @ right`, with 0 for the entries that are only rounding errors."""
    result = left @ right
    return np.where(np.abs(result) > _CANCELLATION * (np.abs(left) @ np.abs(right)), result, 0.0)


def build_far_basis(matrix: Floats, weights: Floats, check: Check) -> FarBasis:
    """Return a basis of the standardized `matrix` that is well conditioned under `weights`."""
    roots = np.sqrt(weights)
    columns, transform, _, pivot_columns = eliminate_far_values(matrix, roots)
    others = np.setdiff1d(np.arange(matrix.shape[1]), pivot_columns)
    weighted = columns[:, others] * roots[:, None]
    basis = basis_of(weighted, check)
    identity = np.eye(matrix.shape[1])
    inverse = np.linalg.inv(basis.coordinates[:, basis.kept])
    multipliers = inverse @ basis.coordinates
    lengths = np.linalg.norm(weighted, axis=0)
    multipliers[np.abs(multipliers) * lengths[basis.kept, None] < 1e-8 * lengths] = 0
    kept = identity[:, others[basis.kept]]
    dependencies = np.delete(identity[:, others] - kept @ multipliers, basis.kept, axis=1)
    mixture = np.hstack([identity[:, pivot_columns], kept @ inverse])
    null_space = multiply_exactly(transform, dependencies)
    return FarBasis(columns @ mixture, transform @ mixture, pivot_columns, null_space)


def compute_whitening(columns: Floats, variances: Floats) -> Floats:
    """Return the matrix by which `columns` get an identity information under `variances`."""
    weighted = columns * np.sqrt(variances)[:, None]
    scales = np.maximum(np.abs(weighted).max(axis=0), 1e-300)
    # Cholesky keeps the relative precision of tiny off-diagonal entries, which QR would lose.
    gram = information((weighted / scales).T, np.ones(len(columns)))
    return np.linalg.inv(np.linalg.cholesky(steadied(gram, 1e-12)).T) / scales[:, None]


def eliminate_far_values(matrix: Floats, row_scales: Floats) -> Elimination:
    """Run Gauss-Jordan on the columns, with complete pivoting on `matrix` times `row_scales`."""
    large_rows = np.flatnonzero(np.abs(matrix).max(axis=1) > _MIN_PIVOT)
    large_count = len(large_rows)
    stacked = np.vstack([matrix[large_rows], np.eye(matrix.shape[1])])
    pivot_rows: list[int] = []
    pivot_columns: list[int] = []
    while large_count:
        sizes = np.abs(stacked[:large_count]) * row_scales[large_rows, None]
        sizes[:, pivot_columns] = 0
        row, column = divmod(int(sizes.argmax()), matrix.shape[1])
        if not sizes[row, column] > _MIN_PIVOT:
            break
        unit_column = stacked[:, column] / stacked[row, column]
        subtracted = np.outer(unit_column, stacked[row])
        stacked -= subtracted
        stacked[np.abs(stacked) < _CANCELLATION * np.abs(subtracted)] = 0
        stacked[:, column] = unit_column
        pivot_rows.append(row)
        pivot_columns.append(column)
    transform = stacked[large_count:]
    columns = multiply_exactly(matrix, transform)
    columns[large_rows] = stacked[:large_count]
    return Elimination(columns, transform, large_rows[pivot_rows], np.array(pivot_columns, int))
