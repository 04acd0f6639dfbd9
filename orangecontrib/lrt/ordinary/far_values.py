"""Finds values that lie orders of magnitude from the rest of their column."""

from typing import NamedTuple

import numpy as np

from ..engine.columns import Floats, Mask

# In units of `TypicalRange.scale`. Beyond it, an orthonormal basis loses the other rows' digits.
FAR_DISTANCE = 1e5
MAX_MAGNITUDE = 1e300  # leaves headroom for the sums and products of a fit


class TypicalRange(NamedTuple):
    center: float
    scale: float


def measure_typical_range(values: Floats) -> TypicalRange:
    """Return a center and a positive scale that far values do not affect.

    Both are lower quartiles of the distinct values, so they also hold if most rows are 0 or carry
    a code such as 1e12.
    """
    distinct = np.unique(values)
    index = (len(distinct) - 1) // 4
    center = float(distinct[np.argpartition(np.abs(distinct), index)[index]])
    distances = np.abs(distinct / 2 - center / 2)  # halved against overflow
    distances = distances[distances > 1e-12 * abs(center)]  # smaller ones are rounding errors
    if not len(distances):
        return TypicalRange(center, abs(center) or 1.0)
    return TypicalRange(center, 2 * float(np.quantile(distances, 0.25, method="lower")))


def find_far_values(values: Floats, min_distance: float = FAR_DISTANCE) -> Mask:
    """Return which `values` lie over `min_distance` typical scales from the typical center."""
    center, scale = measure_typical_range(values)
    return np.abs(values / min_distance - center / min_distance) > scale


def find_far_rows(matrix: Floats) -> Mask:
    """Return which rows of `matrix` (row_count, column_count) have a far value."""
    is_far = np.zeros(len(matrix), bool)
    for column in matrix.T:
        is_far |= find_far_values(column)
    return is_far
