"""Fits a node's terms to its own rows, with none of the shrinkage that its equation has."""

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
from scipy.special import expit

from ..columns import Column, Floats
from ..equation import Equation
from ..robust_covariance import compute_robust_covariance, compute_working_covariance, get_df_factor
from ..sampling import SamplingDesign
from ..terms import Term
from ..tree import Values
from .estimates import FIRTH, MAXIMUM_LIKELIHOOD, TOO_FEW_ROWS, Band, Estimates, make_untested
from .firth import LogisticFit, fit_logistic
from .regressors import Regressors, evaluate_terms, list_terms, scale_regressors

MIN_CASES_PER_SLOPE = 10  # of the rarer outcome, for maximum likelihood
MIN_GROUPS = 5


def estimate_node(
    equation: Equation,
    values: Values,
    y: Floats,
    design: SamplingDesign,
    check_cancelled: Callable[[], object],
) -> Estimates:
    """Return estimates of the terms of `equation` from one node's `values`, `y` and `design`."""
    terms = list_terms(equation, values)
    withheld = make_untested(TOO_FEW_ROWS, terms, np.full(len(terms) + 1, np.nan))
    if not len(y) or (design.groups is not None and len(np.unique(design.groups)) < MIN_GROUPS):
        return withheld
    design = design.normalize()
    design = design._replace(weights=design.weights / design.compute_weight_effect(y))
    matrix = evaluate_terms(terms, equation, values, len(y))
    band_contrasts = _make_band_contrasts(terms, equation, matrix, values, design.weights)
    regressors = scale_regressors(matrix, terms)
    fit = _fit_regressors(regressors, terms, y, design, check_cancelled)
    if fit is None:
        return withheld

    blocks = [np.eye(len(terms) + 1), *band_contrasts.values()]
    contrasts = regressors.convert_contrasts(np.vstack(blocks))
    coefficients = contrasts @ fit.coefficients
    if design.is_simple:
        covariance, df = contrasts @ fit.covariance @ contrasts.T, np.full(len(contrasts), np.inf)
    else:
        covariance, df = _compute_design_covariance(regressors.x, y, fit, design, contrasts)
    own_span, *band_spans = (slice(*ends) for ends in pairwise([0, *accumulate(map(len, blocks))]))
    bands = tuple(
        Band(column, coefficients[span], covariance[span, span].copy(), float(df[span].min()))
        for column, span in zip(band_contrasts, band_spans, strict=True)
        if not np.isnan(covariance.diagonal()[span]).any()
    )
    return Estimates(
        method=FIRTH if fit.is_penalized else MAXIMUM_LIKELIHOOD,
        terms=terms,
        coefficients=coefficients[own_span],
        errors=np.sqrt(np.abs(covariance.diagonal()[own_span])),
        df=df[own_span],
        bands=tuple(_widen_score_band(band, len(regressors.x) - 1) for band in bands),
    )


def _compute_design_covariance(
    x: Floats, y: Floats, fit: LogisticFit, design: SamplingDesign, contrasts: Floats
) -> tuple[Floats, Floats]:
    """Return the sandwich, with no variance under the working model's, and the contrasts' df."""
    logits = fit.coefficients @ x
    covariance, df = compute_robust_covariance(
        x, y, expit(logits), design, contrasts, fit.is_penalized
    )
    working = compute_working_covariance(contrasts @ fit.covariance @ x, y, logits, design)
    shortfalls = working.diagonal() / np.maximum(covariance.diagonal(), 1e-300)
    factors = np.where(df > 0, np.sqrt(np.maximum(shortfalls, 1)), np.nan)
    return covariance * np.outer(factors, factors), df * get_df_factor(design)


def _widen_score_band(band: Band, slope_count: int) -> Band:
    """Allow for the equation's logit having been fitted to the same rows as the slope along it.

    That raises the slope's z by about (slope_count − 1) / z, which the margin must cover.
    """
    if band.column is not None or slope_count < 2 or not band.covariance[1, 1] > 0:
        return band
    z = abs(band.coefficients[1]) / np.sqrt(band.covariance[1, 1])
    bias = (slope_count - 1) / max(z, np.sqrt(slope_count))
    factors = np.array([1, 1 + bias / 1.96])
    return replace(band, covariance=band.covariance * np.outer(factors, factors))


def _fit_regressors(
    regressors: Regressors,
    terms: tuple[Term, ...],
    y: Floats,
    design: SamplingDesign,
    check_cancelled: Callable[[], object],
) -> LogisticFit | None:
    """Return the fit by maximum likelihood where that is reliable, or else Firth's, or None."""
    x, slope_count = regressors.x, len(regressors.x) - 1
    rarer_count = min(design.counts @ y, design.counts @ (1 - y))
    if slope_count > 1 and rarer_count < slope_count:
        return None
    # An indicator whose rows all have one outcome separates them, as the fit would find slowly.
    indicators = x[np.array([False, *(term.is_indicator for term in terms)])[regressors.kept]] != 0
    has_both_outcomes = (indicators @ (y > 0) & indicators @ (y == 0)).all()
    # In standard errors, the bias of maximum likelihood grows as slope_count / √rarer_count.
    min_count = max(slope_count, 1) * max(slope_count, MIN_CASES_PER_SLOPE)
    if has_both_outcomes and rarer_count >= min_count:
        fit = fit_logistic(x, y, design.weights, None, check_cancelled)
        if fit is not None:
            return fit
    # The penalty would keep a far row's probability moderate, and so force its slope to 0.
    return fit_logistic(x, y, design.weights, design.weights * ~regressors.is_far, check_cancelled)


def _make_band_contrasts(
    terms: tuple[Term, ...], equation: Equation, matrix: Floats, values: Values, weights: Floats
) -> dict[Column | None, Floats]:
    """Return, for each `Band`, the contrasts that give its coefficients."""
    # As the equation has the terms, in which a far value is held within the range of the others.
    matrix = matrix.copy()
    ranges = dict(zip(equation.terms, zip(equation.lows, equation.highs, strict=True), strict=True))
    for term, row in zip(terms, matrix[1:], strict=True):
        if not term.is_indicator:
            row.clip(*ranges[term], out=row)
    means = matrix @ weights / weights.sum()
    indices: dict[Column | None, list[int]] = {}
    for index, term in enumerate(terms, 1):
        if not term.is_indicator:
            indices.setdefault(term.column, []).append(index)
    identity = np.eye(len(matrix))
    contrasts = {column: np.vstack([means, identity[own]]) for column, own in indices.items()}
    if not terms:
        contrasts[None] = identity
    elif len(equation.terms) > min(len(contrasts), 1):  # no one column tells the whole equation
        scores = equation.logits_at(values, np.arange(len(weights))) - equation.level
        products = matrix @ (weights * scores) - means * (weights @ scores)
        contrasts[None] = np.array([means, products / max(weights @ np.square(scores), 1e-300)])
    return contrasts
