"""Floors under the AIC of a model with one term more or fewer, found without fitting it.

Any probabilities that satisfy a model's score equations put a floor under its deviance: twice
their entropy, which is the dual of maximum likelihood. One linearised Newton step from the
current fit gives such probabilities, as long as they stay between 0 and 1. The rough floors bound
that step by the largest leverage, and so need few passes over the rows.
"""

from itertools import accumulate, pairwise
from math import inf, sqrt

import numpy as np
from scipy.linalg import pinvh
from scipy.special import entr, expit

from ..engine.columns import Floats
from .likelihood import ALIASED, Likelihood, Optimum, information

_SURE = 1e-7  # a row this close to its outcome adds nothing to the deviance


class Floors:
    """A block is a term's columns, one a row. A span mixes `vectors` into a smaller model's."""

    def __init__(self, likelihood: Likelihood, vectors: Floats, optimum: Optimum) -> None:
        self.vectors, self.coordinates, logits = vectors, optimum.coordinates, optimum.logits
        # Leaving rows out can only lower a deviance, and these would spoil every floor.
        live = likelihood.misses(logits) > _SURE
        self.weights = likelihood.weights * live
        self.residuals, self.variances = (own * live for own in likelihood.derivatives(logits))
        self.p, self.q = expit(logits) * live, expit(-logits) * live
        self.information = information(vectors, self.variances)
        self.inverse = pinvh(self.information, rtol=1e-12)
        self.weighted = vectors * self.variances
        self.leftover = self.inverse @ (vectors @ self.residuals)
        self.leverage = np.einsum("ij,ij->j", self.inverse @ vectors, vectors)[live].max(initial=0)
        self.deviance = self._dual(np.zeros(len(logits)))

    def roughly_without(self, span: Floats) -> float:
        step = self._step_into(span)
        wald = max(float(step @ self.information @ step), 0.0)
        reach = sqrt(wald * self.leverage)
        share = 1 / (1 + reach)
        return self.deviance + 2 * wald * share * (1 - share / (2 - share * reach)) + 2 * len(span)

    def without(self, span: Floats) -> float:
        drift = self._step_into(span) @ self.vectors
        # Part of the step satisfies the smaller model's equations as well as all of it does.
        share = 1 / max(self._overshoot(drift).max(), 1)
        return self._dual(share * drift) + 2 * len(span)

    def roughly_with(self, blocks: Floats, widths: list[int]) -> list[float]:
        overlaps, floors = blocks @ self.weighted.T, []
        for start, end in pairwise(accumulate(widths, initial=0)):
            block, overlap = blocks[start:end], overlaps[start:end]
            whole, known = (block * self.variances) @ block.T, overlap @ self.inverse @ overlap.T
            if np.linalg.eigvalsh(whole - known)[0] <= 1e-6 * whole.trace():
                floors.append(-inf)  # too few digits are left
                continue
            scores = block @ self.residuals - overlap @ self.leftover
            step = np.linalg.solve(whole - known, scores)
            reach = np.abs(step @ block).max() + sqrt(max(step @ known @ step, 0) * self.leverage)
            floor = self._floor(2 * (scores @ step) / (2 - min(reach, 1)), len(step))
            floors.append(floor if reach <= 1 else -inf)
        return floors

    def with_(self, block: Floats) -> float:
        sizes = np.square(block) @ self.variances
        block = block - (block @ self.weighted.T @ self.inverse) @ self.vectors
        own = (block * self.variances) @ block.T
        new = own.diagonal() > ALIASED**2 * sizes
        scales = new / np.sqrt(np.where(new, own.diagonal(), 1))
        strengths, directions = np.linalg.eigh(own * np.outer(scales, scales))
        mixtures = scales[:, None] * directions[:, strengths > 1e-10]
        scores = (block @ self.residuals) @ mixtures
        drift = (mixtures @ (scores / strengths[strengths > 1e-10])) @ block
        if self._overshoot(drift).max() > 1:
            return -inf
        return self._floor(self.deviance - self._dual(drift), len(scores))

    def _floor(self, fall: float, added: int) -> float:
        return self.deviance - fall + 2 * (len(self.vectors) + added)

    def _step_into(self, span: Floats) -> Floats:
        reduced = span @ self.information
        nearest = np.linalg.lstsq(reduced @ span.T, reduced @ self.coordinates, rcond=1e-12)[0]
        return nearest @ span - self.coordinates

    def _overshoot(self, drift: Floats) -> Floats:
        """The share of the way to 0 or 1 that a linearised step takes each probability."""
        return np.maximum(self.p * drift, -self.q * drift)

    def _dual(self, drift: Floats) -> float:
        shift = self.p * self.q * drift
        entropy = entr(np.maximum(self.p + shift, 0)) + entr(np.maximum(self.q - shift, 0))
        return 2 * float(self.weights @ entropy)
