"""What the grower and the split search ask of a node model."""

from collections.abc import Sequence
from math import isnan
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..columns import Floats, Ints, Mask
from ..compiled import kernel
from ..equation import LOGIT_LIMIT, Equation
from ..terms import Term

LEFT, RIGHT, BOTH = (0, 1), (1, 2), (0, 2)  # ranges of sides
MEAN, LOW, HIGH, SLOPE = range(4)  # what an equation has for each term


class Walk(NamedTuple):
    """Candidate splits: each step moves one group of rows from one child to the other."""

    groups: Ints
    signs: Floats  # +1 moves the group to the left, -1 back to the right
    wanted: Mask  # the steps that are still candidates


class Fit(NamedTuple):
    """A fit as the search sees it. Only the node model that made it reads `state`."""

    deviance: float  # what the search minimises
    state: Any
    regressor: int = -1


class Fitted(NamedTuple):
    """A node's final equation, in the form that kernels read."""

    terms: Ints  # rows of the design
    level: float
    table: Floats  # [term, MEAN to SLOPE]
    penalised: bool

    def equation(self, design_terms: Sequence[Term]) -> Equation:
        terms, own = tuple(map(design_terms.__getitem__, self.terms.tolist())), self.table.T.copy()
        return Equation(
            terms, self.level, own[SLOPE], own[MEAN], own[LOW], own[HIGH], self.penalised
        )


class Parent(NamedTuple):
    """What a node may borrow from the node above it. The root's has no terms, and depth -1."""

    terms: Ints
    depth: int
    significant: bool  # as its `Choices` say
    logits: Floats  # by row of the table; the child's rows are filled in


class Effort(NamedTuple):
    """How much of the search is exhaustive."""

    cuts: int  # groups of an ordinal variable in one sweep
    candidates: int  # sectors or subsets in one sweep
    refits: int  # candidates fitted exactly after one sweep
    thorough: bool  # zoom in on any coarse cut, and move single levels
    rows_a_cut: int = 2**62  # where a cut costs as little as so many rows, large nodes get more


class NodeModel(Protocol):
    @property
    def effort(self) -> Effort: ...

    def fit_root(self, rows: Ints) -> Fit:
        """Steps 2(a) and 2(b)."""

    def fit(self, rows: Ints, parent: Fit) -> Fit:
        """The same for a child of `parent`."""

    def sweep(
        self, rows: Ints, groups: Ints, walk: Walk, parent: Fit, anchor: Fit, sides: tuple[int, int]
    ) -> Floats:
        """Read each wanted step's deviance off a Newton step from `anchor`.

        Returns [estimate or floor, left or right, step].
        """

    def finish(self, rows: Ints, fit: Fit, parent: Parent) -> Fitted:
        """The equation that the node reports and predicts with."""


@kernel("f8[:, :], i8[::1], f8, f8[:, :], i8[::1]")
def fitted_logits(values: Floats, terms: Ints, level: float, table: Floats, rows: Ints) -> Floats:
    """`Equation.logits` for rows of the design, compiled, as every node of every fold needs it."""
    logits = np.empty(len(rows))
    for at in range(len(rows)):
        logit = level
        for place in range(len(terms)):
            value = values[np.uint64(terms[place]), np.uint64(rows[at])]
            held = min(max(value, table[place, LOW]), table[place, HIGH])
            logit += 0.0 if isnan(value) else table[place, SLOPE] * (held - table[place, MEAN])
        logits[at] = min(max(logit, -LOGIT_LIMIT), LOGIT_LIMIT)
    return logits
