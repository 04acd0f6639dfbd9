"""Intervals and paired tests that keep their level with rare classes, weights and groups.

Two methods are combined, by the wider limits and the larger p-value. A t interval fails where the
cases that dominate a score are so rare that the sample may hold none. The bounds of
`pseudo_unit` allow for those, but not for the variation between the fits of different folds.
"""

from math import inf, nan, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from ..engine.columns import Floats
from .extremes import find_difference_extremes, find_score_extremes
from .folds import HeldOutCases
from .pseudo_unit import TOLERANCE, compute_influences, fit_bound_distributions
from .scores import SCORES, ScoreTerm, Stratum, average_terms, get_value_range

ALPHA = 0.05


class Estimate(NamedTuple):
    value: float
    low: float = nan
    high: float = nan
    p_value: float = nan  # against a true value of 0
    withheld_reason: str = ""  # a clause that says why `value` or the interval is NaN


def estimate_score(score_key: str, terms: list[ScoreTerm], cases: HeldOutCases) -> Estimate:
    """Return the score of `terms` with its 95% interval."""
    if withheld := _check_sample_size(terms, cases):
        return withheld
    extremes = [find_score_extremes(score_key, stratum) for stratum in _list_strata(terms)]
    bias = _estimate_negative_bias(score_key, terms, cases)
    estimate = _estimate_mean(score_key, terms, cases, np.array(extremes), ALPHA, (0, bias))
    if np.ptp(extremes) < TOLERANCE:
        reason = "a model gives every class the same probability"
        return Estimate(estimate.value, withheld_reason=reason)
    return _clip_estimate(estimate, *get_value_range(score_key))._replace(p_value=nan)


def estimate_difference(
    score_key: str,
    terms: list[ScoreTerm],
    reference_terms: list[ScoreTerm],
    cases: HeldOutCases,
    comparison_count: int = 1,
) -> Estimate:
    """Return the score of `terms` minus that of `reference_terms`, paired by case.

    The interval and the p-value allow for `comparison_count` tests, by Bonferroni's rule.
    """
    differences = [
        term.subtract(reference) for term, reference in zip(terms, reference_terms, strict=True)
    ]
    if withheld := _check_sample_size(differences, cases):
        return withheld
    pairs = zip(_list_strata(terms), _list_strata(reference_terms), strict=True)
    extremes = np.array([find_difference_extremes(score_key, *pair) for pair in pairs])
    biases = (
        _estimate_negative_bias(score_key, reference_terms, cases),
        _estimate_negative_bias(score_key, terms, cases),
    )
    alpha = ALPHA / comparison_count
    estimate = _estimate_mean(score_key, differences, cases, extremes, alpha, biases)
    if np.abs(extremes).max() < TOLERANCE:
        prediction = "ranking" if score_key == "auc" else "probabilities"
        reason = f"both models give the tested rows the same {prediction}"
        return Estimate(0.0, p_value=1.0, withheld_reason=reason)
    maximum = get_value_range(score_key)[1]
    p_value = min(comparison_count * estimate.p_value, 1.0)
    return _clip_estimate(estimate, -maximum, maximum)._replace(p_value=p_value)


def _check_sample_size(terms: list[ScoreTerm], cases: HeldOutCases) -> Estimate | None:
    """Return an estimate without an interval if `terms` have too few units, or else None."""
    if not terms:
        subject = "every fold lacks" if cases.is_cross_validated else "the tested rows lack"
        return Estimate(nan, withheld_reason=f"{subject} a class that it needs")
    for term in terms:
        if all(np.ptp(cases.units[stratum.indices]) > 0 for stratum in term.case_strata):
            return None
    unit = "row" if cases.design.groups is None else "group"
    reason = f"too few {unit}s were tested: a class that it needs has only one"
    return Estimate(average_terms(terms), withheld_reason=reason)


def _estimate_negative_bias(score_key: str, terms: list[ScoreTerm], cases: HeldOutCases) -> float:
    """Return how far a cross-validated AUC is below 0.5, and 0 for any other score.

    Holding a case out turns a weak fit against it. That happens in all folds alike, so their
    spread does not show it.
    """
    if score_key != "auc" or not cases.is_cross_validated:
        return 0.0
    return max(0.5 - average_terms(terms), 0.0)


def _estimate_mean(
    score_key: str,
    terms: list[ScoreTerm],
    cases: HeldOutCases,
    extremes: Floats,
    alpha: float,
    biases: tuple[float, float],
) -> Estimate:
    """`biases` holds how much further down and up than its limits the true mean may lie."""
    value = average_terms(terms)
    distributions = fit_bound_distributions(_list_strata(terms), cases.units, extremes)
    # The strata of a term share its mean, so each enters the score with the term's weight.
    low, high = distributions.compute_limits(alpha) / len(terms)
    distance = value - float(np.clip(value, -biases[1], biases[0]))
    p_value = distributions.compute_p_value(-distance * len(terms))

    # For a proportion of independent cases the bounds are Clopper and Pearson's, and suffice.
    is_binomial = SCORES[score_key].at_cut_off and cases.design.is_simple
    if cases.is_cross_validated or not is_binomial:
        standard_error, df = _compute_standard_error(terms, cases)
        margin = standard_error * float(stdtrit(df, 1 - alpha / 2))
        low = min(low, -margin)
        high = max(high, margin)
        if standard_error:
            p_value = max(p_value, 2 * float(stdtr(df, -abs(distance) / standard_error)))
    return Estimate(value, value + low - biases[0], value + high + biases[1], p_value)


def _clip_estimate(estimate: Estimate, minimum: float, maximum: float) -> Estimate:
    # Rounding lets a perfect score equal 1, and adding 0 turns -0 into 0.
    value, low, high = (np.clip(estimate[:3], minimum, maximum).round(12) + 0.0).tolist()
    return estimate._replace(value=value, low=min(low, value), high=max(high, value))


def _list_strata(terms: list[ScoreTerm]) -> list[Stratum]:
    return [stratum for term in terms for stratum in term.case_strata]


def _compute_standard_error(terms: list[ScoreTerm], cases: HeldOutCases) -> tuple[float, float]:
    """Return the standard error of the score and its degrees of freedom.

    With test data it is taken over the units, which for AUC is DeLong's. In cross-validation it
    is taken over the folds, with the correction of Nadeau and Bengio (2003) for their shared
    training cases.
    """
    if cases.is_cross_validated:
        strata = [term.fold_stratum for term in terms]
        units = np.arange(len(cases.folds))
        fold_count = len(cases.folds) // cases.repeat_count
        inflation = 1 + len(cases.folds) / (fold_count - 1)
    else:
        strata = _list_strata(terms)
        units = cases.units
        inflation = 1
    influences = [compute_influences(stratum, units) for stratum in strata]
    total = np.sum([influence.values for influence in influences], axis=0)
    standard_error = sqrt(inflation * (total @ total)) / len(terms)
    variances = np.array([influence.values @ influence.values for influence in influences])
    dfs = np.array([max(influence.effective_unit_count - 1, 1) for influence in influences])
    if standard_error <= TOLERANCE:
        return 0.0, inf
    satterthwaite_df = variances.sum() ** 2 / (np.square(variances) / dfs).sum()
    return standard_error, float(min(satterthwaite_df, dfs.max()))
