"""A node's logistic model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .columns import Column, Floats, Ints
from .terms import Term

LOGIT_LIMIT = 30.0  # keeps every probability strictly between 0 and 1


@dataclass(frozen=True, eq=False)
class Equation:
    """logit p = level + Σ slope × (term − mean), with each term held within its training range.

    It is kept around the node's means, so that a large offset costs no precision and a missing
    value adds nothing.
    """

    terms: tuple[Term, ...]
    level: float
    slopes: Floats
    means: Floats
    lows: Floats
    highs: Floats
    penalised: bool

    @property
    def intercept(self) -> float:
        return self.level - float(self.slopes @ self.means)

    def places(self, column: Column) -> list[int]:
        """Where the terms are that vary smoothly with a column."""
        own = (term.column == column and not term.is_indicator for term in self.terms)
        return [at for at, is_own in enumerate(own) if is_own]

    def logits(self, term_values: Floats) -> Floats:
        """`term_values` has one row a term and one column a case."""
        held = np.minimum(np.maximum(term_values.T, self.lows), self.highs)
        held -= self.means
        return self._logits(held)

    def logits_at(self, values: Mapping[str, Floats], rows: Ints) -> Floats:
        """The same for some rows of the columns by name. Term by term is quicker for many rows."""
        held = np.empty((len(self.terms), len(rows)))
        for term, own, low, high in zip(self.terms, held, self.lows, self.highs, strict=True):
            term.of(values[term.column.name][rows]).clip(low, high, out=own)
        held -= self.means[:, None]
        return self._logits(held.T)

    def _logits(self, centred: Floats) -> Floats:
        logits = centred @ self.slopes
        if np.isnan(logits).any():
            centred[np.isnan(centred)] = 0.0
            logits = centred @ self.slopes
        return np.minimum(np.maximum(logits + self.level, -LOGIT_LIMIT), LOGIT_LIMIT)


def probabilities(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits))


def deviances(logits: Floats, y: Floats) -> Floats:
    """Each case's deviance."""
    return 2 * np.log1p(np.exp(logits * (1 - 2 * y)))
