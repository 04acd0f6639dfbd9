"""The p-value of a fall in deviance, for a small sample or a weighted or grouped one."""

from math import nan

import numpy as np
from scipy.linalg import null_space
from scipy.special import chdtrc, chdtri, expit

from ..engine.columns import Floats
from .design import clip_overflow, design_matrix
from .design_effects import WhitenedFit, compute_design_effect_root
from .far_basis import build_far_basis, compute_whitening, standardize_columns
from .far_values import find_far_rows
from .fit import Fit
from .likelihood import Check
from .sample import Sample
from .uncertainty import MIN_DF

_MAX_PLAIN_LEVEL = 0.06  # the predicted level up to which the textbook test at 5% is kept
_MAX_EXCESS = 0.4  # of the mean deviance over its df; beyond it, a first-order correction fails
_MAX_LOGIT_VARIANCE = 2.0  # the expansion diverges for a row that the fit hardly determines


def calibrate_deviance(large: Fit, small: Fit, sample: Sample, check: Check) -> float:
    """Return the p-value of `small` against `large`, or NaN if the sample is too small for one.

    Bartlett's correction applies where the chi-squared test would be too liberal, and Rao and
    Scott's under weights or groups. `large` contains `small`, and `sample` is that of `large`.
    """
    fall = max(small.deviance - large.deviance, 0.0)
    df = large.n_coefficients - small.n_coefficients
    null_fit, added = _whiten_at_null(large, small, sample, check)
    excess = 0.0
    if len(added):
        nested = null_fit._replace(vectors=null_space(added).T @ null_fit.vectors)
        excess = (_compute_bartlett_term(null_fit) - _compute_bartlett_term(nested)) / df
    if excess > _MAX_EXCESS:
        return nan
    if chdtrc(df, chdtri(df, 0.05) * (1 - excess)) > _MAX_PLAIN_LEVEL:
        fall *= 1 - excess
    if sample.design.is_simple:
        return float(chdtrc(df, fall))
    if not len(added):
        return nan

    directions, singular_values, _ = np.linalg.svd(compute_design_effect_root(null_fit, added))
    effects = np.square(singular_values)
    unit_counts = null_fit.compute_sandwich(directions.T @ added).df
    shares = np.square(effects / effects.sum())
    if sample.design.groups is not None and MIN_DF * (shares / unit_counts).sum() > 1:
        return nan
    # Satterthwaite's approximation to a weighted sum of chi-squared variables. The residuals of
    # the smaller model grow with the statistic, so an F distribution would be too conservative.
    effective_df = 1 / shares.sum()
    return float(chdtrc(effective_df, effective_df * fall / effects.sum()))


def _whiten_at_null(
    large: Fit, small: Fit, sample: Sample, check: Check
) -> tuple[WhitenedFit, Floats]:
    """Return the columns of `large` at the fit `small`, and the orthonormal directions it adds."""
    matrix = design_matrix(large.terms, sample.columns)[0][:, ~large.aliased]
    logits = small.logits(sample.columns)
    # A row that `small` predicts perfectly has no information. Nor has a far row that `large`
    # predicts perfectly, though it would have all the leverage under `small`.
    signs = 2 * sample.y - 1
    is_certain = find_far_rows(matrix) & (signs * large.logits(sample.columns) > 10)
    rows = np.flatnonzero((np.abs(logits) < 14) & ~is_certain)
    design = sample.design.take(rows)
    fit = WhitenedFit(np.zeros((0, len(rows))), sample.y[rows], logits[rows], design)
    if len(np.unique(fit.y)) < 2:
        return fit, np.zeros((0, 0))
    weights = design.weights * fit.variances
    vectors = _whiten_matrix(matrix[rows], weights, check)
    regressors = [
        term for term, out in zip(small.regressors, small.aliased, strict=True) if not out
    ]
    columns = clip_overflow(small.terms, sample.columns)
    small_matrix = np.column_stack([columns.product(term) for term in regressors])
    overlaps = (_whiten_matrix(small_matrix[rows], weights, check) * weights) @ vectors.T
    return fit._replace(vectors=vectors), null_space(overlaps, rcond=1e-3).T


def _whiten_matrix(matrix: Floats, weights: Floats, check: Check) -> Floats:
    """Return vectors (rank, row_count) that span `matrix` and are orthonormal under `weights`."""
    columns = build_far_basis(
        standardize_columns(matrix)[0], weights / weights.mean(), check
    ).columns
    return (columns @ compute_whitening(columns, weights)).T


def _compute_bartlett_term(fit: WhitenedFit) -> float:
    """Return by how much the mean of the fit's likelihood ratio statistic exceeds its rank.

    This is the first-order term of a canonical link. Its sum over all pairs of rows is replaced by
    the value that it has for indicator columns, which takes one pass over the rows.
    """
    logit_variances = np.square(fit.vectors).sum(axis=0)
    shrinkage = _MAX_LOGIT_VARIANCE / np.maximum(logit_variances, _MAX_LOGIT_VARIANCE)
    logit_variances = logit_variances * shrinkage
    leverages = fit.design.weights * fit.variances * logit_variances
    kurtosis = (leverages * logit_variances) @ (1 - 6 * fit.variances)
    skewness = fit.vectors @ (np.sqrt(shrinkage) * leverages * (1 - 2 * expit(fit.logits)))
    return float(5 / 12 * skewness @ skewness - kurtosis / 4)
