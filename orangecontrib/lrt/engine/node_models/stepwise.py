"""The stepwise node model: a few terms, added and dropped one at a time while AIC or BIC falls."""

from collections.abc import Callable
from math import log

import numpy as np

from ..columns import Floats, Ints
from ..design import Design
from ..equation import probabilities
from ..sample import Sample
from ..sampling import SamplingDesign
from .fixed import ALIASED, LikelihoodModel, standardise
from .interface import Fit, Fitted, NodeModel, Parent, Walk, fitted_logits
from .likelihood import JITTER, Plane, fit_terms

# Score and Wald tests say which steps are worth a fit: so many of each kind, if the test is within
# this factor of the price of a term.
THOROUGH_TRIES, QUICK_TRIES = 5, 1
REACH = 3
# With so many rows for each term, the deviance is nearly quadratic. The steps are first taken on
# that quadratic, where they do not touch the rows, and then go on exactly. The tree that is shown
# takes this leap only in large nodes.
ROWS_A_TERM, THOROUGH_ROWS = 10, 10_000
_BLOCK = 2048  # rows


class StepwiseModel(LikelihoodModel):
    """Splits are searched with every term, so that a child may need what its parent did not."""

    def __init__(
        self, design: Design, sample: Sample, searching: NodeModel, criterion: str, thorough: bool,
        check: Callable[[], None],
    ) -> None:  # fmt: skip
        super().__init__(design, sample, check)
        self._counts = sample.counts
        self._searching, self._criterion = searching, criterion
        self._tries = THOROUGH_TRIES if thorough else QUICK_TRIES
        self._exact_rows = THOROUGH_ROWS if thorough else 0
        self.effort = searching.effort

    def fit_root(self, rows: Ints) -> Fit:
        return self._searching.fit_root(rows)

    def fit(self, rows: Ints, parent: Fit) -> Fit:
        return self._searching.fit(rows, parent)

    def sweep(
        self, rows: Ints, groups: Ints, walk: Walk, parent: Fit, anchor: Fit, sides: tuple[int, int]
    ) -> Floats:
        return self._searching.sweep(rows, groups, walk, parent, anchor, sides)

    def finish(self, rows: Ints, fit: Fit, parent: Parent) -> Fitted:
        y, w = self._y.take(rows), self._w.take(rows)
        own = standardise(self._design, rows, w)
        design = SamplingDesign(w, self._counts.take(rows))
        price = 2.0 if self._criterion == "aic" else max(log(design.counts.sum()), 2.0)
        price *= design.compute_weight_effect(y)
        places, start = np.array([0]), None
        if len(rows) >= max(ROWS_A_TERM * len(own.x), self._exact_rows):
            terms, level, table, _ = self._searching.finish(rows, fit, parent)
            logits = fitted_logits(self._design.values, terms, level, table, rows)
            places, start = self._leap(own.x, y, w, logits, price)
        places = self._select(own.x, y, w, price, places, start)
        # Under separation or huge counts, the steps may take a term that the others explain.
        return self._fitted(own.only(np.sort(places)).independent(w), y, w)

    def _leap(
        self, x: Floats, y: Floats, w: Floats, logits: Floats, price: float
    ) -> tuple[Ints, Floats]:
        """The terms and coefficients that the steps end with, on the quadratic at `logits`."""
        p = probabilities(logits)
        deviations = np.sqrt(w * p * (1 - p))
        hessian = np.zeros((len(x), len(x)))
        for start in range(0, len(y), _BLOCK):
            self._check()
            block = x[:, start : start + _BLOCK] * deviations[start : start + _BLOCK]
            hessian += block @ block.T
        pulls = x @ (np.square(deviations) * logits + w * (y - p))
        hessian += JITTER * w.sum() * np.eye(len(x))
        places, seen = np.array([0]), set()
        while True:
            self._check()
            key = frozenset(places.tolist())
            inverse = np.linalg.inv(hessian[np.ix_(places, places)])
            beta, shared = inverse @ pulls[places], hessian[:, places]
            _, scores, walds = _tests(
                places, beta, inverse, shared, hessian.diagonal(), pulls - shared @ beta
            )
            add, drop = scores.argmax(), walds.argmin()
            # Only rounding could lead back to the same terms.
            if key in seen or max(scores[add] - price, price - walds[drop]) < 1e-3:
                return places, beta
            seen.add(key)
            adding = scores[add] - price > price - walds[drop]
            places = np.append(places, add) if adding else np.delete(places, drop)

    def _select(
        self, x: Floats, y: Floats, w: Floats, price: float, places: Ints, start: Floats | None
    ) -> Ints:
        """The rows of `x` that the steps from `places` end with."""
        squares, plane = np.square(x), fit_terms(x, places, y, w, self._check, start)
        while True:
            before = places
            least = plane.deviance + price * len(places)
            for step, start in self._steps(x, squares, y, w, places, plane, price):
                other = fit_terms(x, step, y, w, self._check, start)
                if other.deviance + price * len(step) < least - 1e-6:
                    places, plane, least = step, other, other.deviance + price * len(step)
            if places is before:
                return places

    def _steps(
        self, x: Floats, squares: Floats, y: Floats, w: Floats, places: Ints, plane: Plane,
        price: float,
    ) -> list[tuple[Ints, Floats]]:  # fmt: skip
        """The promising models with a term less or more, each with a start for its fit."""
        inside, beta = x[places], plane.beta
        p = (1 + np.tanh(beta @ inside / 2)) / 2
        variances = w * p * (1 - p)
        inverse = np.linalg.inv(plane.hessian + JITTER * w.sum() * np.eye(len(places)))
        shared, gradient = x @ (inside * variances).T, x @ (w * (y - p))
        slopes, scores, walds = _tests(places, beta, inverse, shared, squares @ variances, gradient)
        adds, drops = (own.argsort(kind="stable")[: self._tries] for own in (-scores, walds))
        return [
            *(
                (np.delete(places, at), np.delete(beta, at))
                for at in drops
                if walds[at] < price * REACH
            ),
            *(
                (
                    np.append(places, at),
                    np.append(beta - inverse @ shared[at] * slopes[at], slopes[at]),
                )
                for at in adds
                if scores[at] > price / REACH
            ),
        ]


def _tests(
    places: Ints, beta: Floats, inverse: Floats, shared: Floats, whole: Floats, gradient: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each term's slope and score test if it were added, and the Wald test of each one inside.

    `inverse` is that of the model's Hessian. `shared` holds every term's products with those
    inside, and `whole` its product with itself.
    """
    fresh = whole - ((shared @ inverse) * shared).sum(axis=1)
    fresh[places] = 0.0
    usable = fresh > 10 * ALIASED * whole + 1e-6
    slopes = np.divide(gradient, fresh, np.zeros(len(fresh)), where=usable)
    walds = beta**2 / inverse.diagonal()
    walds[0] = np.inf
    # Rounded, so that equal terms tie and the first one wins.
    return slopes, (slopes**2 * fresh).round(6), walds.round(6)
