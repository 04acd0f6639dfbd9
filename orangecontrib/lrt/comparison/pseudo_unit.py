"""Confidence bounds for weighted means, from the Bayesian bootstrap with one pseudo-unit.

The lower bound adds a unit with a low value to the sample, and the upper bound one with a high
value. It represents the rare cases that the sample may have missed. For values of 0 and 1 this
gives Clopper and Pearson's interval, and for their paired differences McNemar's exact test.

Nothing is resampled: a shifted gamma distribution with the same three moments approximates the
bootstrap distribution.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import gammainc, gammaincc, gammainccinv, gammaincinv

from ..engine.columns import Floats, Ints, Mask
from .scores import Stratum

TOLERANCE = 1e-12  # a smaller difference of scores is a rounding error
MIN_SKEWNESS = 0.01  # keeps the gamma shape finite; moves a 95% limit by under 0.3%


class Influences(NamedTuple):
    values: Floats  # of each unit; their squares sum to the unbiased variance of the mean
    unit_shares: Floats

    @property
    def effective_unit_count(self) -> float:
        """Kish's effective sample size."""
        return 1 / float(self.unit_shares @ self.unit_shares)


class BoundDistributions(NamedTuple):
    """The distributions of the true sum of the strata's means, minus the observed sum.

    Each array has shape (2,): for the lower bound, and for the upper bound.
    """

    skewnesses: Floats
    means: Floats
    standard_deviations: Floats

    @property
    def gamma_shapes(self) -> Floats:
        """The shapes of the gamma distributions, which are mirrored where the skewness is < 0."""
        return 4 / np.maximum(np.square(self.skewnesses), MIN_SKEWNESS**2)

    @property
    def gamma_scales(self) -> Floats:
        scales = np.maximum(self.standard_deviations, TOLERANCE) / np.sqrt(self.gamma_shapes)
        return np.copysign(scales, self.skewnesses)

    @property
    def is_lower_gamma_tail(self) -> Mask:
        """Whether each bound lies in the lower tail of its gamma distribution."""
        return self.gamma_scales * [1, -1] > 0

    def compute_limits(self, alpha: float) -> Floats:
        """Return the lower and upper limit at the confidence level `1 - alpha`."""
        shapes = self.gamma_shapes
        quantiles = np.where(
            self.is_lower_gamma_tail,
            gammaincinv(shapes, alpha / 2),
            gammainccinv(shapes, alpha / 2),
        )
        return self.means + self.gamma_scales * (quantiles - shapes)

    def compute_p_value(self, null_value: float) -> float:
        """Return the `alpha` at which a limit equals `null_value`, at most 1."""
        shapes = self.gamma_shapes
        quantiles = np.maximum(shapes + (null_value - self.means) / self.gamma_scales, 0)
        tails = np.where(
            self.is_lower_gamma_tail, gammainc(shapes, quantiles), gammaincc(shapes, quantiles)
        )
        return min(2 * float(tails.min()), 1.0)


def compute_influences(stratum: Stratum, units: Ints) -> Influences:
    """Return each unit's influence on `stratum.mean`. `units` maps `stratum.indices` to units."""
    unit_shares = _sum_by_unit(stratum.shares, stratum, units)
    residuals = _sum_by_unit(stratum.shares * (stratum.values - stratum.mean), stratum, units)
    # Residuals about the sample's own mean are too small, by the factor (n - 1) / n in variance.
    correction = sqrt(max(1 - float(unit_shares @ unit_shares), TOLERANCE))
    return Influences(residuals / correction, unit_shares)


def fit_bound_distributions(
    strata: list[Stratum], units: Ints, extremes: Floats
) -> BoundDistributions:
    """Add each bound's pseudo-unit to the one of `strata` whose mean it moves most.

    `extremes`, of shape (len(strata), 2), holds each stratum's low and high pseudo-value.
    """
    influences = [compute_influences(stratum, units) for stratum in strata]
    total = np.sum([influence.values for influence in influences], axis=0)
    pseudo_weights = np.array([_compute_pseudo_weight(stratum, units) for stratum in strata])
    pseudo_shares = pseudo_weights / (1 + pseudo_weights)
    deviations = extremes - np.array([[stratum.mean] for stratum in strata])
    moments = []
    for shifts in pseudo_shares * deviations.T:
        index = int(np.abs(shifts).argmax())
        own = influences[index]
        other_influences = total - own.values
        moments.append(_compute_moments(own, other_influences, pseudo_shares[index], shifts[index]))
    return BoundDistributions(*np.transpose(moments))


def _compute_moments(
    influences: Influences, other_influences: Floats, pseudo_share: float, shift: float
) -> tuple[float, float, float]:
    """Return the skewness, mean and standard deviation of the bootstrap distribution.

    The pseudo-unit takes `pseudo_share` of the stratum that has `influences`, and moves its mean
    by `shift`. `other_influences` is the sum over the remaining strata.
    """
    share_squares = 1 / influences.effective_unit_count
    residuals = influences.values * sqrt(max(1 - share_squares, 0))
    residuals = (1 - pseudo_share) * np.append(residuals - influences.unit_shares * shift, shift)
    # With n equal units this is 1 / n, and the moments are those of a Dirichlet-weighted mean.
    share_squares = (1 - pseudo_share) ** 2 * share_squares + pseudo_share**2
    terms = residuals / sqrt(1 + share_squares) + np.append(other_influences, 0)
    standard_deviation = sqrt(terms @ terms)
    if standard_deviation < TOLERANCE / 10:
        return 0.0, 0.0, 0.0
    terms /= standard_deviation
    skewness = 2 * (np.square(terms) @ terms) * sqrt(1 + share_squares) / (1 + 2 * share_squares)
    return skewness, shift, standard_deviation


def _compute_pseudo_weight(stratum: Stratum, units: Ints) -> float:
    """Return the pseudo-unit's weight, relative to a total of 1: 1 / n for n independent cases.

    It lies between a typical case's share and a typical unit's, by the correlation within units.
    """
    case_share = float(stratum.shares @ stratum.shares)
    unit_share = float(np.square(_sum_by_unit(stratum.shares, stratum, units)).sum())
    deviations = stratum.values - stratum.mean
    if unit_share <= case_share * (1 + TOLERANCE) or np.abs(deviations).max() < TOLERANCE:
        return unit_share
    residuals = stratum.shares * deviations
    variances = _sum_by_unit(np.square(residuals), stratum, units)
    covariance, max_covariance = (
        np.square(_sum_by_unit(values, stratum, units)).sum() - variances.sum()
        for values in (residuals, np.abs(residuals))
    )
    correlation = max(covariance / max_covariance, 0) if max_covariance > 0 else 1
    # Few units say little about the correlation, so a perfectly correlated one is added to them.
    varying_unit_count = variances.sum() ** 2 / (variances @ variances)
    correlation = (varying_unit_count * correlation + 1) / (varying_unit_count + 1)
    return case_share + correlation * (unit_share - case_share)


def _sum_by_unit(values: Floats, stratum: Stratum, units: Ints) -> Floats:
    sums = np.bincount(units[stratum.indices], values, minlength=units.max() + 1)
    return np.asarray(sums, float)
