"""Node equations by maximum likelihood on several terms, and MOB's node model, which has all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from ..columns import Floats, Ints
from ..design import Design
from ..sample import Sample
from .interface import Effort, Fit, Fitted, Parent, Walk
from .likelihood import fill_standardised, fit_terms, walk_child

RIDGE = 0.1  # on the standardised slopes, where maximum likelihood does not exist
ALIASED = 1e-7  # the share of a term's variance, below which the others explain it
_ROUNDING = 1e-13  # of a sum of squares
_SEPARATED = 1e-8  # the mean p(1 − p) along some direction, below which the fit has run away
_LONGEST_STEP = 0.5  # the promise of a Newton step that is still trusted to within twice itself
_QUADRATIC_FROM = 10_000  # rows


class Standardised(NamedTuple):
    """The terms that vary in a node. `x` has a row of ones first, and 0 for a missing value."""

    x: Floats
    terms: Ints
    summary: Floats  # each term's mean, standard deviation, lowest and highest value

    def only(self, places: Ints) -> "Standardised":
        """`places` are rows of `x`, and start with 0."""
        return Standardised(
            self.x[places], self.terms[places[1:] - 1], self.summary[:, places[1:] - 1]
        )

    def independent(self, w: Floats, order: Ints | None = None) -> "Standardised":
        """Without each term that the ones before it in `order` explain."""
        rest, kept = (self.x * w) @ self.x.T / w.sum(), [0]
        blends = np.eye(len(rest))  # what is left of each term, as a sum of multiples of them all
        for at in range(1, len(rest)) if order is None else (order + 1).tolist():
            # Large multiples of nearly equal terms leave rounding, which would pass for variance.
            if rest[at, at] > max(ALIASED, _ROUNDING * blends[at] @ blends[at]):
                kept.append(at)
                multiples = rest[at] / rest[at, at]
                rest -= np.outer(rest[at], multiples)
                blends -= np.outer(multiples, blends[at])
        return self.only(np.sort(kept))


def standardise(design: Design, rows: Ints, w: Floats) -> Standardised:
    width = len(design.terms)
    x, terms = np.empty((width + 1, len(rows))), np.empty(width, np.int64)
    x[0], summary = 1.0, np.empty((4, width))
    count = fill_standardised(design.values[:width], rows, w, x[1:], terms, summary)
    return Standardised(x[: count + 1], terms[:count], summary[:, :count])


class LikelihoodModel:
    """The part of a node model that reports and predicts."""

    def __init__(self, design: Design, sample: Sample, check: Callable[[], None]) -> None:
        self._design, self._check = design, check
        self._y, self._w = sample.y, sample.w

    def _fitted(self, own: Standardised, y: Floats, w: Floats) -> Fitted:
        """The equation on all these terms, which are independent."""
        events, others = float(w @ y), float(w @ (1 - y))
        if not (events and others):
            own, beta = own.only(np.array([0])), np.log([(events + 0.5) / (others + 0.5)])
            penalised = True
        else:
            places = np.arange(len(own.x))
            plane = fit_terms(own.x, places, y, w, self._check)
            variances = eigh(plane.hessian, (own.x * w) @ own.x.T, eigvals_only=True)
            penalised = bool(variances[0] < _SEPARATED)
            if penalised:
                plane = fit_terms(own.x, places, y, w, self._check, ridge=RIDGE)
            beta = plane.beta
        means, spreads, lows, highs = own.summary
        table = np.column_stack([means, lows, highs, beta[1:] / spreads])
        return Fitted(own.terms, float(beta[0]), table, penalised)


class FixedModel(LikelihoodModel):
    """Every regressor in every node, with no ridge, so that the search is by likelihood alone."""

    def __init__(self, design: Design, sample: Sample, check: Callable[[], None]) -> None:
        super().__init__(design, sample, check)
        # A wide model goes from coarse to fine, as each candidate costs a factorisation.
        affordable = max(10**8 // (len(design.terms) + 1) ** 3, 64)
        self.effort = Effort(affordable, min(affordable, 2**16), refits=1, thorough=True)
        self._is_indicator = np.array([term.is_indicator for term in design.terms], bool)

    def fit(self, rows: Ints, parent: Fit | None = None) -> Fit:
        y, w = self._y.take(rows), self._w.take(rows)
        x = standardise(self._design, rows, w).x
        plane = fit_terms(x, np.arange(len(x)), y, w, self._check)
        return Fit(plane.deviance, plane.beta)

    fit_root = fit

    def sweep(
        self, rows: Ints, groups: Ints, walk: Walk, parent: Fit, anchor: Fit, sides: tuple[int, int]
    ) -> Floats:
        """Exact at every step that could be the best. Missing values keep the parent's mean."""
        rows = rows.take(np.argsort(groups, kind="stable"))
        starts = np.concatenate([[0], np.bincount(groups).cumsum()])
        y, w = self._y.take(rows), self._w.take(rows)
        x = standardise(self._design, rows, w).independent(w).x
        wanted = walk.wanted
        deviances, gains = np.full((2, len(wanted)), 1e100), np.zeros((2, len(wanted)))
        # Each pass refits more readily than the last, at the steps that are still in doubt.
        for refit_from in _passes(len(rows)):
            for side in 0, 1:
                walk_child(
                    x, y, w, starts, walk, wanted, side, refit_from, self._check,
                    deviances[side], gains[side],
                )  # fmt: skip
            totals, doubts = deviances.sum(axis=0), gains.sum(axis=0)
            wanted = wanted & (totals - 2 * doubts <= (totals + doubts).min() + 1e-6)
            if np.count_nonzero(wanted) == 1:
                break
        return np.array([deviances, deviances])

    def finish(self, rows: Ints, fit: Fit, parent: Parent) -> Fitted:
        y, w = self._y.take(rows), self._w.take(rows)
        own = standardise(self._design, rows, w)
        # A category's commonest level comes last, and so is the one that gets no term.
        shares = np.where(self._is_indicator[own.terms], own.summary[0].round(9), 0.0)
        return self._fitted(own.independent(w, shares.argsort(kind="stable")), y, w)


def _passes(n_rows: int) -> list[float]:
    """The promises from which a child is refitted. With many rows the deviance is nearly quadratic,
    so a long Newton step is safe, and a short one as good as exact."""
    promises = [max(n_rows / 200, _LONGEST_STEP)]
    while promises[-1] > _LONGEST_STEP:
        promises.append(max(promises[-1] / 30, _LONGEST_STEP))
    return promises if n_rows > _QUADRATIC_FROM else [*promises, 1e-8]
