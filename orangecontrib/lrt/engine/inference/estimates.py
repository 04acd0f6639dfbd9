"""A node's estimates as plain data. They are for reading: its equation is what predicts."""

from dataclasses import dataclass

import numpy as np

from ..columns import Column, Floats
from ..equation import Equation
from ..terms import Level, Missing, Term

# The values of `Estimates.method`, which saved models hold.
MAXIMUM_LIKELIHOOD = "maximum likelihood"
FIRTH = "Firth"
TOO_FEW_ROWS = "too few rows"
EQUATION_ONLY = "equation only"


@dataclass(frozen=True, eq=False)
class Band:
    """The fit along one numeric column, or along the equation's logit if `column` is None.

    `coefficients` has the logit at the equation's means, then the slope of each of the column's
    terms, or that of the average row on the equation's logit.
    """

    column: Column | None
    coefficients: Floats
    covariance: Floats
    df: float


@dataclass(frozen=True, eq=False)
class Estimates:
    """The arrays have the intercept first, then each of `terms`, and NaN where none is known.

    A level's coefficient is against its column's reference level. `df` holds the degrees of
    freedom of t, which are infinite unless the errors are robust ones.
    """

    method: str
    terms: tuple[Term, ...]
    coefficients: Floats
    errors: Floats
    df: Floats
    bands: tuple[Band, ...] = ()

    @property
    def is_robust(self) -> bool:
        return bool(np.isfinite(self.df).any())


def make_untested(method: str, terms: tuple[Term, ...], coefficients: Floats) -> Estimates:
    """Return estimates that have no standard errors."""
    unknown = np.full(len(terms) + 1, np.nan)
    return Estimates(method, terms, coefficients, unknown, unknown)


def read_equation(equation: Equation) -> Estimates:
    """Return the coefficients of `equation` itself, with each level against the reference."""
    slopes = dict(zip(equation.terms, equation.slopes.tolist(), strict=True))
    intercept = equation.intercept
    coefficients: dict[Term, float] = {}
    for column, terms in group_terms(equation).items():
        origin = 0.0
        if column.levels is not None:
            origin = slopes.get(Level(column, column.reference), 0.0)
            levels = (level for level in range(len(column.levels)) if level != column.reference)
            missing = [term for term in terms if isinstance(term, Missing)]
            terms = [*(Level(column, level) for level in levels), *missing]
        intercept += origin
        coefficients |= {term: slopes.get(term, 0.0) - origin for term in terms}
    values = np.array([intercept, *coefficients.values()])
    return make_untested(EQUATION_ONLY, tuple(coefficients), values)


def group_terms(equation: Equation) -> dict[Column, list[Term]]:
    """Return the terms of `equation` by column, in their order."""
    terms_by_column: dict[Column, list[Term]] = {}
    for term in equation.terms:
        terms_by_column.setdefault(term.column, []).append(term)
    return terms_by_column
