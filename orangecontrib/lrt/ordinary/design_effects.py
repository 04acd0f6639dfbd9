"""By how much sampling weights and groups change the variance of a logistic fit."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.special import expit

from ..engine.columns import Floats
from ..engine.robust_covariance import (
    RobustCovariance,
    compute_robust_covariance,
    compute_working_covariance,
)
from ..engine.sampling import SamplingDesign
from .likelihood import steadied

_WORKING_DF = 8.0  # the weight of the working covariance against a smaller sandwich


class WhitenedFit(NamedTuple):
    """A fit whose `vectors` (rank, row_count) have an identity information at `logits`."""

    vectors: Floats
    y: Floats
    logits: Floats
    design: SamplingDesign

    @property
    def variances(self) -> Floats:
        return expit(self.logits) * expit(-self.logits)

    def compute_sandwich(self, contrasts: Floats) -> RobustCovariance:
        # As non-events with flipped signs, since a probability near 1 has lost its digits.
        signs = 1 - 2 * self.y
        return compute_robust_covariance(
            self.vectors * signs,
            np.zeros(len(signs)),
            expit(signs * self.logits),
            self.design,
            contrasts,
        )


def compute_design_effect_root(fit: WhitenedFit, contrasts: Floats) -> Floats:
    """Return a square root (k, k) of the covariance of the orthonormal `contrasts` (k, rank).

    The covariance is the sandwich. Where few events carry a direction, the sandwich is often far
    too small, so there it is raised toward the working covariance.
    """
    sandwich = fit.compute_sandwich(contrasts).covariance
    working = compute_working_covariance(contrasts @ fit.vectors, fit.y, fit.logits, fit.design)
    working = steadied(working, 1e-10)
    ratios, directions = eigh(sandwich, working)
    directed = directions.T @ contrasts
    shares = np.square((directed @ fit.vectors) * np.sqrt(fit.design.weights * fit.variances))
    mean_variances = (shares @ fit.variances) / np.maximum(shares.sum(axis=1), 1e-300)
    event_df = 4 * mean_variances * fit.compute_sandwich(directed).df
    ratios = ratios + np.maximum(1 - ratios, 0) * _WORKING_DF / (_WORKING_DF + event_df)
    return working @ directions * np.sqrt(ratios)
