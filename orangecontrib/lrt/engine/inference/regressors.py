"""The regressors of a node's estimates: reference coding, robust scaling and aliasing."""

from typing import NamedTuple

import numpy as np

from ..columns import Floats, Ints, Mask
from ..equation import Equation
from ..terms import Level, Missing, Term
from ..tree import Values
from .estimates import group_terms

_ALIASED = 1e-10  # the fraction of a term's square sum, below which the others explain it
_MAX_SCALED = 1e15  # a further value changes no estimate, and its square can overflow
_FAR = 100  # typical deviations from the median


class Regressors(NamedTuple):
    """The intercept and the terms, each less its center and divided by its scale.

    Attributes
    ----------
    x : (kept_count, row_count) the rows `kept` of that matrix, which are independent
    centers, scales : (term_count + 1,) 0 and 1 for the intercept
    null_space : (term_count + 1, aliased_count) combinations of the indicators that are constant
    is_far : (row_count,) the rows with a value far from all the others
    """

    x: Floats
    kept: Ints
    centers: Floats
    scales: Floats
    null_space: Floats
    is_far: Mask

    def convert_contrasts(self, contrasts: Floats) -> Floats:
        """Restate `contrasts` of the unscaled terms' coefficients for the fit to `x`.

        Each row of `contrasts` is one. A row that the data cannot determine becomes NaN.
        """
        scaled = (contrasts - contrasts[:, :1] * self.centers) / self.scales
        undetermined = np.abs(scaled @ self.null_space).max(axis=1, initial=0)
        scaled = scaled[:, self.kept]
        largest = np.abs(scaled).max(axis=1)
        scaled[(undetermined > 1e-4 * largest) | (largest == 0)] = np.nan
        return scaled


def list_terms(equation: Equation, values: Values) -> tuple[Term, ...]:
    """Return the terms of `equation`, with every level in `values` but the reference of each
    category that it uses."""
    terms: list[Term] = []
    for column, column_terms in group_terms(equation).items():
        if column.levels is None:
            terms += column_terms
            continue
        for level in np.unique(values[column.name]).tolist():
            if level != column.reference:
                terms.append(Missing(column) if np.isnan(level) else Level(column, int(level)))
    return tuple(terms)


def evaluate_terms(
    terms: tuple[Term, ...], equation: Equation, values: Values, row_count: int
) -> Floats:
    """Return a row of ones and a row for each term. A missing value takes the equation's mean."""
    means = dict(zip(equation.terms, equation.means.tolist(), strict=True))
    matrix = np.ones((len(terms) + 1, row_count))
    for term, row in zip(terms, matrix[1:], strict=True):
        row[:] = term.of(values[term.column.name])
        row[np.isnan(row)] = means.get(term, 0.0)
    return matrix


def scale_regressors(matrix: Floats, terms: tuple[Term, ...]) -> Regressors:
    """Scale `matrix`, from `evaluate_terms`, in place, and drop its aliased rows.

    Medians stand for means, as a single far value would otherwise cost the others their digits.
    """
    centers, scales = np.zeros(len(matrix)), np.ones(len(matrix))
    for index, row in enumerate(matrix[1:], 1):
        centers[index] = _find_middle(row)
        row -= centers[index]
        deviations = np.abs(row[row != 0])
        scales[index] = _find_middle(deviations) if len(deviations) else 1.0
        np.clip(row, -_MAX_SCALED * scales[index], _MAX_SCALED * scales[index], out=row)
        row /= scales[index]
    largest = np.maximum(matrix.max(axis=0), -matrix.min(axis=0))
    balanced = matrix / largest
    products = balanced @ balanced.T
    lengths = np.sqrt(np.where(products.diagonal() > 0, products.diagonal(), 1.0))
    products /= np.outer(lengths, lengths)
    kept, null_space = _find_independent(products, [True, *(term.is_indicator for term in terms)])
    null_space /= lengths[:, None]
    null_space /= np.abs(null_space).max(axis=0)
    matrix = matrix if len(kept) == len(matrix) else matrix[kept]
    return Regressors(matrix, kept, centers, scales, null_space, largest > _FAR)


def _find_independent(products: Floats, is_indicator: list[bool]) -> tuple[Ints, Floats]:
    """Return the terms that those before them do not explain, and the indicators' dependences.

    Indicators go first. A numeric term that is explained is left out, as in R. That would not do
    for a level, as the other levels' odds ratios would silently get another reference.
    `products` has a unit diagonal, or 0 for a term that is 0 throughout.
    """
    remainders, combinations = products.copy(), np.eye(len(products))
    kept, dependent = [], []
    for index in np.argsort(np.logical_not(is_indicator), kind="stable").tolist():
        if remainders[index, index] > _ALIASED * combinations[index] @ combinations[index]:
            kept.append(index)
            multiples = remainders[index] / remainders[index, index]
            remainders -= np.outer(multiples, remainders[index])
            combinations -= np.outer(multiples, combinations[index])
        elif is_indicator[index]:
            dependent.append(index)
    return np.sort(kept), combinations[dependent].T


def _find_middle(values: Floats) -> float:
    """Return the lower median, which is one of `values`."""
    index = (len(values) - 1) // 2
    return float(np.partition(values, index)[index])
