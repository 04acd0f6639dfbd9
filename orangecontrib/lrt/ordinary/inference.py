"""Wald's tests of the coefficients, and the likelihood ratio test between nested models."""

from math import isnan, nan
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc
from scipy.stats import t as student_t

from .calibration import calibrate_deviance
from .fit import Fit
from .likelihood import Check
from .sample import Sample
from .terms import is_nested, term_words

OTHER_ROWS = "No test: fitted to other rows"
NOT_NESTED = "No test: neither model contains the other"
EQUIVALENT = "No test: the same model"
TOO_FEW_CASES = "No test: too few cases or groups for so many coefficients"


class Row(NamedTuple):
    """All numbers are NaN for an aliased coefficient, and all but the estimate if unbounded.

    `z`, `p_value`, `low` and `high` are NaN for a coefficient that is withheld.
    """

    name: str
    estimate: float
    error: float
    z: float
    p_value: float
    odds_ratio: float
    low: float  # the odds ratio's 95% interval
    high: float


class NestedTest(NamedTuple):
    obstacle: str = ""  # why there is no test
    first_is_larger: bool = False
    chi2: float = nan
    df: int = 0
    p_value: float = nan


def coefficients(fit: Fit) -> list[Row]:
    estimates = np.where(fit.aliased, nan, fit.estimates)
    errors = fit.errors
    tested_errors = np.where(fit.withheld, nan, errors)
    z = estimates / tested_errors
    p_values = 2 * student_t.sf(np.abs(z), fit.error_df)
    margins = student_t.ppf(0.975, fit.error_df) * tested_errors
    with np.errstate(over="ignore"):
        ratios = np.exp([estimates, estimates - margins, estimates + margins])
    ratios[0, np.isnan(errors)] = nan
    ratios[:, 0] = nan  # the intercept compares nothing
    numbers = np.array([estimates, errors, z, p_values, *ratios]).T.tolist()
    return [Row(term_words(own), *row) for own, row in zip(fit.regressors, numbers, strict=True)]


def nested_test(first: Fit, second: Fit) -> NestedTest:
    """Compare two fits to one table by the textbook test, which `calibrate_test` completes."""
    sources = first.sources | second.sources
    categorical = {name for name, source in sources.items() if source.levels is not None}
    first_is_larger = is_nested(second.terms, first.terms, categorical)
    if not (first_is_larger or is_nested(first.terms, second.terms, categorical)):
        return NestedTest(NOT_NESTED)
    if first.tally.digest != second.tally.digest:
        return NestedTest(OTHER_ROWS)
    large, small = (first, second) if first_is_larger else (second, first)
    df = large.n_coefficients - small.n_coefficients
    if df <= 0:
        return NestedTest(EQUIVALENT)
    fall = max(small.deviance - large.deviance, 0.0)
    p_value = nan if large.tally.is_design_based else float(chdtrc(df, fall))
    return NestedTest("", first_is_larger, fall, df, p_value)


def calibrate_test(
    test: NestedTest, large: Fit, small: Fit, sample: Sample, check: Check
) -> NestedTest:
    """Return `test` with a p-value that holds its level. `sample` is that of `large`."""
    p_value = calibrate_deviance(large, small, sample, check)
    return NestedTest(TOO_FEW_CASES) if isnan(p_value) else test._replace(p_value=p_value)
