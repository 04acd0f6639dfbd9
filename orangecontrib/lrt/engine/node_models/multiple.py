"""The multiple node model: every regressor at once, with a ridge."""

import numpy as np

from ..columns import Floats, Ints, Kind
from ..design import Design
from ..sample import Sample
from .interface import HIGH, LOW, MEAN, SLOPE, Effort, Fit, Fitted, Parent, Walk
from .planes import accumulate, fit_plane, summarise, sweep_plane

WEAK_RIDGE = 0.01  # on the level, and on every slope of a textbook model
ROOT_RIDGES = 10 ** np.linspace(-1, 3.5, 46)
# A child's pull toward its parent grows with the terms, as fewer of them then really differ.
CHILD_RIDGE, CHILD_RIDGE_A_TERM = 4.0, 0.4
# The last Newton step's promise, in deviance. The error left after it is far smaller.
CONVERGED, QUICKLY_CONVERGED = 1e-3, 0.5
# A fit's state is each term's summary, then its slope, then the level in every column.
LEVEL = SLOPE + 1


class MultipleModel:
    """The root's slopes are drawn toward 0, as hard as the data suggests, and a child's toward its
    parent's. In a textbook model the ridge is only strong enough to keep them finite."""

    def __init__(self, design: Design, sample: Sample, thorough: bool, textbook: bool) -> None:
        self.effort = _effort(len(design.terms) + 1, thorough)
        self._terms, self._values = design.terms, np.ascontiguousarray(design.values.T)
        self._y, self._w = sample.y, sample.w
        self._textbook = textbook
        columns = [term.column for term in self._terms]
        self._is_level = np.array([column.kind is Kind.CATEGORICAL for column in columns])
        self._variables = np.unique([column.name for column in columns], return_inverse=True)[1]
        self._scales = design.units
        self._tolerance = CONVERGED if thorough else QUICKLY_CONVERGED
        self._child_ridge = (
            WEAK_RIDGE if textbook else CHILD_RIDGE + CHILD_RIDGE_A_TERM * len(self._terms)
        )

    def fit(self, rows: Ints, parent: Fit | None = None) -> Fit:
        y, w = self._y.take(rows), self._w.take(rows)
        state = np.zeros((LEVEL + 1, len(self._terms))) if parent is None else parent.state.copy()
        for _ in range(2 if parent is None else 1):  # the first pass finds means to start from
            summarise(self._values, rows, w, state)
        node = self._values, self._frame(state), rows, y, w
        prior, ridge = self._prior(y, w, parent)
        beta = prior.copy() if parent is None else self._coefficients(parent, state)
        if parent is None and not self._textbook:
            ridge[1:] = 10.0
            sums = np.empty((len(beta) + 1, len(beta)))
            for _ in range(2):
                fit_plane(*node, prior, ridge, 1.0, beta)
                accumulate(*node, beta, True, sums)
                ridge[1:] = _likeliest_ridge(sums[:-1], sums[-1], beta)
        deviance = fit_plane(*node, prior, ridge, self._tolerance, beta)
        state[LEVEL], state[SLOPE] = beta[0], beta[1:] / self._scales
        return Fit(deviance, state)

    fit_root = fit

    def sweep(
        self, rows: Ints, groups: Ints, walk: Walk, parent: Fit, anchor: Fit, sides: tuple[int, int]
    ) -> Floats:
        # Missing values keep the parent's mean here; the exact fits give each child its own.
        rows = rows.take(groups.astype(np.uint16).argsort(kind="stable"))  # by radix
        y, w = self._y.take(rows), self._w.take(rows)
        bounds = np.zeros((2, 2, len(walk.wanted)))
        sweep_plane(
            self._values, self._frame(parent.state), rows, y, w, np.bincount(groups).cumsum(),
            self._coefficients(anchor, parent.state), *self._prior(y, w, parent),
            walk.groups, walk.signs, walk.wanted, *sides, bounds,
        )  # fmt: skip
        return bounds

    def finish(self, rows: Ints, fit: Fit, parent: Parent) -> Fitted:
        terms = (fit.state[LOW] < fit.state[HIGH]).nonzero()[0]
        table = fit.state.take(terms, axis=1)
        means, slopes = table[MEAN], table[SLOPE]
        # A level's slope becomes its difference from the node's average. That changes no fitted
        # value, and a level that the node never saw gets the average.
        variables = self._variables[terms]
        slopes -= np.bincount(variables, slopes * means * self._is_level[terms])[variables]
        return Fitted(terms, float(fit.state[LEVEL, 0]), table.T, penalised=True)

    def _prior(self, y: Floats, w: Floats, parent: Fit | None) -> tuple[Floats, Floats]:
        """What the ridge pulls the level and the scaled slopes toward, and how hard."""
        prior, ridge = np.zeros(len(self._terms) + 1), np.full(len(self._terms) + 1, WEAK_RIDGE)
        events = w @ y
        prior[0] = np.log((events + 0.5) / (w.sum() - events + 0.5))
        if parent is not None and not self._textbook:
            prior[1:] = parent.state[SLOPE] * self._scales
            ridge[1:] = self._child_ridge
        return prior, ridge

    def _frame(self, state: Floats) -> Floats:
        return np.array([state[MEAN], 1 / self._scales])

    def _coefficients(self, fit: Fit, state: Floats) -> Floats:
        """The fit as a level and scaled slopes, around the means in `state`."""
        beta = np.empty(len(self._terms) + 1)
        beta[0] = fit.state[LEVEL, 0] + fit.state[SLOPE] @ (state[MEAN] - fit.state[MEAN])
        beta[1:] = fit.state[SLOPE] * self._scales
        return beta


def _effort(width: int, thorough: bool) -> Effort:
    """Each candidate costs a Cholesky factorisation, so wide models go from coarse to fine."""
    affordable = 2_000_000 // (width**3 // 15 + 3 * width**2 + 50)
    if thorough:
        return Effort(max(affordable, 12), max(affordable, 12), 12 if width < 8 else 2, True)
    return Effort(min(max(affordable // 20, 8), 32), min(affordable // 10, 512), 1, False)


def _likeliest_ridge(hessian: Floats, gradient: Floats, beta: Floats) -> float:
    """The ridge with the greatest marginal likelihood, by a quadratic approximation at `beta`."""
    # The level is free, so it is taken out first.
    centre = hessian[0, 1:] / hessian[0, 0]
    hessian = hessian[1:, 1:] - np.outer(centre, hessian[0, 1:])
    sizes, directions = np.linalg.eigh(hessian)
    pulls = (gradient[1:] - centre * gradient[0] + hessian @ beta[1:]) @ directions
    sizes, ridges = np.maximum(sizes, 0), ROOT_RIDGES[:, None]
    evidence = (pulls**2 / (sizes + ridges) - np.log1p(sizes / ridges)).sum(axis=1)
    return float(ROOT_RIDGES[evidence.argmax()])
