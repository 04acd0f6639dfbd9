"""The covariance of a solution under its sampling design, and where Wald's method fails."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from ..engine.columns import Floats, Mask
from ..engine.robust_covariance import get_df_factor
from ..explaining.curves import Z95
from .design_effects import WhitenedFit, compute_design_effect_root
from .sample import Sample
from .solution import Solution

MIN_DF = 2.5  # the effective number of groups below which a sandwich is not trusted
_MAX_MISS_RATE = 0.075  # of a 95% interval
# A standard error grows with its estimate, which offsets this multiple of its own leverage.
_OFFSET_LEVERAGE = 2.5


class Uncertainty(NamedTuple):
    """Each coefficient's row of `Fit.spread`, its t distribution's df, and whether it is tested."""

    spread: Floats
    error_df: Floats
    withheld: Mask


def estimate_uncertainty(solution: Solution, sample: Sample) -> tuple[Uncertainty, float]:
    """Return the uncertainty of the estimates, and the mean design effect."""
    spread = solution.spread
    error_df = np.full(len(spread), np.inf)
    has_error = ~(solution.aliased | solution.unbounded)
    withheld = np.zeros(len(spread), bool)
    root = compute_effect_root(solution, sample)
    if has_error.any():
        fit = WhitenedFit(solution.vectors, sample.y, solution.logits, sample.design)
        contrasts = spread[has_error] / np.hypot.reduce(spread[has_error], axis=1)[:, None]
        spread = spread @ root
        if not sample.design.is_simple:
            error_df[has_error] = fit.compute_sandwich(contrasts).df
        error_df *= get_df_factor(sample.design)
        withheld = error_df < MIN_DF
        withheld[has_error] |= _predict_miss_rates(fit, contrasts, root) > _MAX_MISS_RATE
    return Uncertainty(spread, error_df, withheld), compute_mean_effect(root)


def compute_effect_root(solution: Solution, sample: Sample) -> Floats:
    """Return a square root of the covariance of the coordinates in `solution.vectors`."""
    identity = np.eye(len(solution.vectors))
    if sample.design.is_simple or not len(identity):
        return identity
    fit = WhitenedFit(solution.vectors, sample.y, solution.logits, sample.design)
    return compute_design_effect_root(fit, identity)


def compute_mean_effect(root: Floats) -> float:
    """Return the mean eigenvalue of `root @ root.T`, which is 1 for a simple design."""
    return float(np.square(root).sum() / len(root)) if len(root) else 1.0


def _predict_miss_rates(fit: WhitenedFit, contrasts: Floats, root: Floats) -> Floats:
    """Return how often the 95% interval of each unit-length contrast is expected to miss.

    With many coefficients for the cases, estimates are biased away from 0, and vary more than the
    information says. Both are computed to first order from the leverages.
    """
    weights, counts, _ = fit.design
    scaled = fit.vectors * np.sqrt(weights * fit.variances)
    leverages = np.square(scaled).sum(axis=0)
    effect_leverages = np.square(root.T @ scaled).sum(axis=0)
    biases = contrasts @ (fit.vectors @ (effect_leverages * (expit(fit.logits) - 0.5)))
    shares = np.square(contrasts @ scaled)
    mean_leverages = shares @ (leverages / counts)
    own_leverages = np.square(shares) @ (1 / counts)
    excess = np.maximum(1 - _OFFSET_LEVERAGE * own_leverages / mean_leverages, 0)
    shifts = excess * biases / np.linalg.norm(contrasts @ root, axis=1)
    limits = np.full(len(contrasts), Z95)
    if fit.design.is_simple:  # the sandwich has its own correction for leverage
        limits *= np.sqrt(1 - excess * mean_leverages)
    return ndtr(-limits - shifts) + ndtr(shifts - limits)
