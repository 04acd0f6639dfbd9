"""The sandwich covariance of a logistic fit to weighted or grouped cases."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csc_matrix
from scipy.special import expit

from .columns import Floats, Ints
from .sampling import SamplingDesign

MAX_LEVERAGE = 0.75  # bounds the correction of a case that alone determines a coefficient
_EXACT_FROM = 0.1  # a group's total leverage, below which one factor corrects all directions
_SATURATED = 1 - 1e-6  # the leverage of a direction in which a group leaves no residual
_MAX_UNSEEN = 0.05  # the fraction of a contrast's variance that may lie in such directions


class RobustCovariance(NamedTuple):
    """Of k contrasts: their covariance (k, k), and each one's degrees of freedom (k,) for t.

    Those are 0 where the groups cannot show the variance, as for a term that marks one of them.
    """

    covariance: Floats
    df: Floats


def compute_robust_covariance(
    x: Floats,
    y: Floats,
    probabilities: Floats,
    design: SamplingDesign,
    contrasts: Floats,
    is_penalized: bool = False,
) -> RobustCovariance:
    """Return the design-based covariance of `contrasts @ coefficients`.

    A unit is a group, or else a single case. The plain sandwich is too small where a few units
    carry the fit. So, following Bell and McCaffrey, each unit's squared influence is divided by
    one minus its leverage, and the degrees of freedom are the effective number of units.

    Parameters
    ----------
    x : (term_count, row_count) the regressors with the intercept, linearly independent
    y, probabilities : (row_count,) the outcomes, and the fit with `design.weights`
    contrasts : (k, term_count) the linear combinations of the coefficients to report
    is_penalized : whether the fit is Firth's, whose pseudo-cases then add their variance
    """
    variances = probabilities * (1 - probabilities)
    information = (x * (design.weights * variances)) @ x.T
    eigenvalues, eigenvectors = np.linalg.eigh(information)
    is_informed = eigenvalues > 1e-15 * eigenvalues[-1]
    whitening = eigenvectors[:, is_informed] / np.sqrt(eigenvalues[is_informed])
    x, contrasts = whitening.T @ x, contrasts @ whitening
    case_weights = design.weights / design.counts
    leverages = case_weights * variances * np.einsum("ij,ij->j", x, x)
    directions = contrasts @ x
    expected = np.square(directions * (case_weights * np.sqrt(variances)))

    if design.groups is None:
        unit_counts, max_df = design.counts, np.full(len(contrasts), np.inf)
        influences = directions * (case_weights * (y - probabilities))
        influences /= np.sqrt(1 - np.minimum(leverages, MAX_LEVERAGE))
    else:
        membership = make_membership(design.groups)
        scores = (x * (design.weights * (y - probabilities))) @ membership
        roots = x * np.sqrt(design.weights * variances)
        influences, max_df = _correct_group_scores(scores, roots, membership, contrasts)
        expected = (expected * design.counts) @ membership
        unit_counts = np.ones(membership.shape[1])

    covariance = (influences * unit_counts) @ influences.T
    if is_penalized:
        # Under separation the residuals vanish. Firth's penalty adds to each case half its
        # leverage in each outcome, which keeps the variance from vanishing with them.
        pseudo_variances = design.weights * leverages * (0.5 - variances)
        covariance += (directions * pseudo_variances) @ directions.T
    shares = expected / np.maximum(expected @ unit_counts, 1e-300)[:, None]
    effective_units = 1 / np.maximum(np.square(shares) @ unit_counts, 1e-300)
    return RobustCovariance(covariance, np.minimum(effective_units, max_df))


def compute_working_covariance(
    directions: Floats, y: Floats, logits: Floats, design: SamplingDesign
) -> Floats:
    """Return the covariance of the scores along `directions` (k, row_count) under a simple model.

    In it, the outcome scales a case's weight by one factor, and all pairs of cases in a group have
    one correlation. It needs no residual but for that correlation, so it still sees the rare
    cases that a sample has missed, which the sandwich does not.
    """
    weights, counts, groups = design
    classes = y.astype(np.int64)
    class_weights, _ = design.factor_class_weights(classes, 2)
    probabilities, complements = expit(logits), expit(-logits)
    expected_weights = complements * class_weights[1] + probabilities * class_weights[0]
    variances = probabilities * complements
    deviations = weights * np.sqrt(variances * expected_weights / class_weights[classes])
    scores = directions * deviations
    independent = (scores / counts) @ scores.T
    if groups is None:
        return independent

    membership = make_membership(groups)
    observed, perfect = (
        np.square(values @ membership).sum() - (np.square(values) / counts).sum()
        for values in (weights * (y - probabilities), deviations)
    )
    correlation = np.clip(observed / perfect, 0, 1) if perfect > 0 else 0.0
    group_scores = scores @ membership
    return (1 - correlation) * independent + correlation * group_scores @ group_scores.T


def get_df_factor(design: SamplingDesign) -> float:
    """Return the factor on the sandwich's df, for a variance that the working covariance supports.

    Satterthwaite's df is for normal scores. The squares of single binary residuals vary less, and
    where they do not, as with rare events, the working covariance steps in.
    """
    return 4.0 if design.groups is None else 1.0


def make_membership(groups: Ints) -> csc_matrix:
    """Return the (row_count, group_count) matrix that sums rows into the `groups` that occur."""
    return csc_matrix((np.ones(len(groups)), (np.arange(len(groups)), pd.factorize(groups)[0])))


def _correct_group_scores(
    scores: Floats, roots: Floats, membership: csc_matrix, contrasts: Floats
) -> tuple[Floats, Floats]:
    """Return the groups' corrected influences on `contrasts`, and the most df that each can have.

    The coordinates are those in which the information, `roots @ roots.T`, is the identity.
    `scores` has shape (term_count, group_count).
    """
    leverages = np.square(roots).sum(axis=0) @ membership
    is_exact = leverages > _EXACT_FROM
    scores = scores / np.sqrt(1 - np.where(is_exact, 0, leverages))
    unseen, df = np.zeros(len(contrasts)), float(len(leverages))
    for group in np.flatnonzero(is_exact):
        rows = membership.indices[membership.indptr[group] : membership.indptr[group + 1]]
        axes, singular_values, _ = np.linalg.svd(roots[:, rows], full_matrices=False)
        axis_leverages = np.square(singular_values)
        is_saturated = axis_leverages > _SATURATED
        factors = ~is_saturated / np.sqrt(1 - np.minimum(axis_leverages, _SATURATED))
        scores[:, group] = axes @ (factors * (scores[:, group] @ axes))
        unseen += np.square(contrasts @ axes[:, is_saturated]).sum(axis=1)
        df -= axis_leverages[0] * ~is_saturated[0]  # sums to the number of group-level terms
    is_unseen = unseen > _MAX_UNSEEN * np.square(contrasts).sum(axis=1)
    return contrasts @ scores, np.where(is_unseen, 0.0, max(df, 1.0))
