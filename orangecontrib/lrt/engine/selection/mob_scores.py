"""The scores of a node's rows, and MOB's tests of them that allow for the sampling design."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..columns import Floats, Ints
from ..design import Design
from ..equation import probabilities
from ..node_models.fixed import standardise
from ..robust_covariance import make_membership
from ..sample import Sample, get_design
from ..sampling import SamplingDesign


class NodeScores(NamedTuple):
    """Without sampling weights, `weights` and `variances` are the rows' counts.

    Attributes
    ----------
    pulls : (term_count, row_count) the weighted scores, made uncorrelated and of unit variance
    roots : (term_count, row_count) the information is `roots @ roots.T`, in the same coordinates
    weights : (row_count,) the rows' weights without the factor that their outcome gives them
    variances : (row_count,) the expected square of each row's pull on one coefficient
    """

    pulls: Floats
    roots: Floats
    weights: Floats
    variances: Floats
    design: SamplingDesign

    def compare_levels(self, levels: np.ndarray) -> tuple[float, int]:
        """Return the chi-squared statistic for a model of each level's own, and its df."""
        levels = pd.factorize(levels)[0]
        weights, variances = np.bincount(levels, self.weights), np.bincount(levels, self.variances)
        if not self.design.is_simple:  # a few heavy rows or groups can exceed the expected squares
            units = np.arange(len(levels)) if self.design.groups is None else self.design.groups
            cells = pd.factorize(units * len(weights) + levels)[0]
            squares = np.square(self._sum_units(self.pulls, cells)).mean(axis=0)
            cell_levels = levels[np.unique(cells, return_index=True)[1]]
            variances = np.maximum(variances, np.bincount(cell_levels, squares))
        means = np.array([np.bincount(levels, pull) for pull in self.pulls]) / weights
        precisions = weights * weights / variances
        deviations = means - np.average(means, axis=1, weights=precisions)[:, None]
        statistic = float(np.square(deviations).sum(axis=0) @ precisions)
        return statistic, len(self.pulls) * (len(weights) - 1)

    def test_cut(self, rows: Ints, left_count: int) -> float:
        """Return the robust score statistic for other coefficients in `rows[:left_count]`.

        It is chi-squared with a df for each term, whatever the scores' covariances are.
        """
        pulls, roots = self.pulls[:, rows], self.roots[:, rows]
        left_information = roots[:, :left_count] @ roots[:, :left_count].T
        # Each row's pull on the left side, less what refitting both sides together takes back.
        adjusted = -left_information @ np.linalg.pinv(roots @ roots.T, hermitian=True) @ pulls
        adjusted[:, :left_count] += pulls[:, :left_count]
        node = self._replace(design=self.design.take(rows))
        by_unit, total = node._sum_units(adjusted, node.design.groups), adjusted.sum(axis=1)
        return float(total @ np.linalg.pinv(by_unit @ by_unit.T, 1e-10, hermitian=True) @ total)

    def _sum_units(self, values: Floats, units: Ints | None) -> Floats:
        """Return columns whose squares sum as those of the groups' sums, or of the single cases."""
        if self.design.groups is None or units is None:
            return values / np.sqrt(self.design.counts)
        return values @ make_membership(units)


def compute_node_scores(design: Design, sample: Sample, rows: Ints, logits: Floats) -> NodeScores:
    """Return the scores of `rows`, whose fit has `logits`."""
    y, sampling, p = sample.y.take(rows), get_design(sample).take(rows), probabilities(logits)
    w = sampling.weights
    x = standardise(design, rows, w).independent(w).x
    scores = x * (y - p)
    scores -= (scores @ w / w.sum())[:, None]  # a penalised fit leaves a mean
    weights = sampling.factor_class_weights(y.astype(np.int64), 2)[1].weights
    variances = weights * weights / sampling.counts
    covariance = (scores * (w * w / sampling.counts)) @ scores.T / variances.sum()
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    kept = eigenvalues > max(1e-12 * eigenvalues[-1], 1e-20)
    whitening = (eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])).T
    roots = whitening @ x * np.sqrt(w * p * (1 - p))
    return NodeScores(whitening @ scores * w, roots, weights, variances, sampling)
