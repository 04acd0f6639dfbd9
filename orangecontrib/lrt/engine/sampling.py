"""The sampling design: how many cases each row holds, their weights, and their groups."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .columns import Floats, Ints, Mask


class SamplingDesign(NamedTuple):
    """Arrays of shape (row_count,).

    Attributes
    ----------
    weights : each row's count times its sampling weight. Estimates use these.
    counts : the number of observed cases in each row. Sample sizes use these.
    groups : an index that dependent rows share, or None if all cases are independent.
    """

    weights: Floats
    counts: Floats
    groups: Ints | None = None

    @property
    def has_sampling_weights(self) -> bool:
        return not np.array_equal(self.weights, self.counts)

    @property
    def is_simple(self) -> bool:
        """Whether the cases are independent and of equal weight, as the likelihood assumes."""
        return self.groups is None and not self.has_sampling_weights

    @property
    def typical_weight(self) -> float:
        """The sampling weight of one effective case: the weights' sum over Kish's sample size."""
        return float(
            self.weights @ (self.weights / np.maximum(self.counts, 1)) / self.weights.sum()
        )

    def compute_weight_effect(self, y: Floats) -> float:
        """Return how many times `weights`, read as counts, overstate the information on `y`."""
        if not self.has_sampling_weights:
            return 1.0
        squares = self.weights * np.square(y - np.average(y, weights=self.weights))
        if not squares.sum() > 0 or y.min() == y.max():
            return self.typical_weight
        return float(squares @ (self.weights / self.counts) / squares.sum())

    def compute_group_agreement(self, codes: Ints) -> float:
        """Return Fleiss's kappa of the rows' non-negative `codes` within the groups, or 0."""
        assert self.groups is not None

        def count_pairs(labels: Ints) -> float:
            sizes = np.bincount(pd.factorize(labels)[0], self.counts)
            return float(sizes @ (sizes - 1))

        within = count_pairs(self.groups * (codes.max() + 1) + codes)
        observed = within / max(count_pairs(self.groups), 1)
        expected = count_pairs(codes) / max(count_pairs(np.zeros_like(codes)), 1)
        return max((observed - expected) / (1 - expected), 0.0) if expected < 1 else 0.0

    def factor_class_weights(
        self, classes: Ints, class_count: int
    ) -> tuple[Floats, "SamplingDesign"]:
        """Return each class's mean sampling weight, and the design with those divided out.

        The first holds what a case-control sample or oversampling did. It is 1 for an empty class.
        """
        if not self.has_sampling_weights:
            return np.ones(class_count), self
        weights, counts = (np.bincount(classes, values, class_count) for values in self[:2])
        class_weights = np.divide(weights, counts, out=np.ones(class_count), where=counts > 0)
        within = self.weights / class_weights[classes]
        is_uniform = np.allclose(within, self.counts, rtol=1e-9, atol=0)
        return class_weights, self._replace(weights=self.counts if is_uniform else within)

    def take(self, rows: Ints | Mask | slice) -> "SamplingDesign":
        """Return the design of `rows`, with the weights on their present scale."""
        groups = None if self.groups is None else self.groups[rows]
        return SamplingDesign(self.weights[rows], self.counts[rows], groups)

    def normalize(self) -> "SamplingDesign":
        """Return the design with a mean sampling weight of 1 per case."""
        case_weights = self.weights / self.counts
        if np.ptp(case_weights) <= 1e-12 * case_weights.max():
            return self._replace(weights=self.counts)
        return self._replace(weights=self.weights * (self.counts.sum() / self.weights.sum()))
