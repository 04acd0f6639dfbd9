"""A fitted ordinary logistic model, as Orange sees it."""

from typing import Any

import numpy as np
import scipy.sparse
from Orange.data import ContinuousVariable, Domain, StringVariable, Table
from scipy.special import expit

from ..arrays import dense, require_finite
from ..describing.phrases import event_words
from ..engine.columns import Floats
from ..portable import RAREST, PortableModel
from .fit import Fit
from .inference import coefficients
from .sample import Columns
from .words import cautions, equation_words, fit_words, remarks

_COLUMNS = "Estimate", "SE", "z", "p-value", "Odds ratio", "Odds ratio, low", "Odds ratio, high"


class OrdinaryLogisticModel(PortableModel):
    """One equation for the probability of `event`.

    `estimates` cannot be called `fit`, which the Explain add-on overwrites in any model.
    `predictor` is the fit with the default reference levels, if that predicts otherwise.
    """

    _CONTENT = ("estimates", "event", "class_counts", "predictor")

    def __init__(
        self,
        domain: Domain,
        fit: Fit,
        event: str,
        class_counts: list[float],
        predictor: Fit | None = None,
    ) -> None:
        super().__init__(domain, "logistic model", class_counts)
        self.estimates, self.event = fit, event
        self.predictor = predictor

    @property
    def probability(self) -> str:
        return event_words(self.domain.class_var.name, self.event)

    def predict(self, X: np.ndarray | scipy.sparse.spmatrix) -> Floats:
        self._require_width(X)
        values = {}
        for variable, own in zip(self.domain.attributes, dense(X).astype(float).T, strict=True):
            require_finite(variable.name, own)
            values[variable.name] = self.estimates.sources[variable.name].filled(own)
        fit = self.predictor or self.estimates
        logits = fit.logits(Columns(fit.sources, values, X.shape[0]))
        own = expit(logits).clip(RAREST, 1 - RAREST)  # under separation, it would round to 0
        return self._of_all_classes({self.event: own}, X.shape[0])

    def coefficients_table(self) -> Table:
        rows = coefficients(self.estimates)
        domain = Domain(list(map(ContinuousVariable, _COLUMNS)), metas=[StringVariable("Term")])
        numbers = np.array([row[1:] for row in rows], float)
        numbers[np.isinf(numbers)] = np.nan
        names = np.array([row[:1] for row in rows], object)
        table = Table.from_numpy(domain, numbers, metas=names)
        table.name = "coefficients"
        return table

    def __str__(self) -> str:
        equation = equation_words(self.estimates, self.probability)
        return "\n".join(
            [
                equation,
                fit_words(self.estimates),
                *cautions(self.estimates),
                *remarks(self.estimates.tally),
            ]
        )

    def _needed(self) -> set[str]:
        return set(self.estimates.sources)

    def _describe(self) -> dict[str, Any]:
        return {
            "fit": self.estimates.describe(),
            "event": self.event,
            "class_counts": self.class_counts,
            "predictor": self.predictor and self.predictor.describe(),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        predictor = Fit.restore(state["predictor"]) if state.get("predictor") else None
        OrdinaryLogisticModel.__init__(
            self,
            state["domain"],
            Fit.restore(state["fit"]),
            state["event"],
            state["class_counts"],
            predictor,
        )
