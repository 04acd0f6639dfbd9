"""Where a table's rows fall in one tree of a model, and the tables that say so."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Table, Variable
from Orange.data.util import get_unique_names
from scipy.special import logit

from ..arrays import dense, with_metas
from ..describing.phrases import event_words
from ..describing.text import rule_words
from ..engine.columns import Floats, Ints, Mask
from ..engine.tree import Node, Tree
from ..model import LogisticTreeModel
from ..reading import ColumnError, in_original_units, read
from .curves import Curve
from .numbering import lineage


@dataclass(frozen=True, eq=False)
class Placement:
    data: Table
    features: Table  # the same rows, with the model's features
    probability: str  # as in "P(Status = bad)"
    events: Floats  # 1, 0, or NaN where the data does not tell
    leaves: list[int]
    leaf_places: Ints  # each row's leaf, as an index in `leaves`
    probabilities: Floats  # as Predictions gives them
    own_probabilities: Floats | None  # before rescaling, where there are several trees

    def within(self, numbers: Sequence[int]) -> Mask:
        """The rows that reach any of the nodes."""
        chosen = set(numbers)
        reached = [bool(chosen.intersection(lineage(leaf))) for leaf in self.leaves]
        return np.array(reached)[self.leaf_places]

    @property
    def single_leaf(self) -> int | None:
        """The leaf of the only row, if there is just one."""
        return self.leaves[self.leaf_places[0]] if len(self.data) == 1 else None

    def row_sentence(self) -> str:
        words = self.probability
        sentence = (
            f"This row reaches node {self.single_leaf}: {words} = {self.probabilities[0]:.3f}"
        )
        if self.own_probabilities is None:
            return sentence + "."
        own = self.own_probabilities[0]
        return f"{sentence} ({own:.3f} in this tree, before the classes are rescaled to sum to 1)."

    def row_point(self, node: Node, curve: Curve) -> tuple[float, float]:
        """Where the only row lies in its leaf's plot."""
        own = self.probabilities if self.own_probabilities is None else self.own_probabilities
        x = self._positions(node, curve, np.array([0]))[0]
        if np.isnan(x):  # a missing regressor counts as the mean, where the curve has its level
            logits = logit(curve.p)
            order = logits.argsort()
            x = np.interp(node.equation.level, logits[order], curve.x[order])
        return float(x), float(own[0])

    def outcomes(self, node: Node, curve: Curve, most: int) -> tuple[Floats, Mask]:
        """An even sample of the node's rows: their positions, and whether each is an event."""
        rows = np.flatnonzero(self.within([node.number]))
        rows = rows[:: len(rows) // most + 1]
        x, events = self._positions(node, curve, rows), self.events[rows]
        known = ~(np.isnan(x) | np.isnan(events))
        return x[known], events[known] == 1

    def table(self, tree: Tree, rows: Mask | None = None) -> Table:
        """The rows with their leaf, its rule as `tree` words it, and their probability."""
        names = ["Leaf", "Rule", self.probability, f"{self.probability} in its own tree"]
        names = [get_unique_names(self.data.domain, name) for name in names]
        rules = [rule_words(tree, leaf) for leaf in self.leaves]
        distinct = list(dict.fromkeys(rules))
        added: dict[Variable, np.ndarray] = {
            DiscreteVariable(names[0], [str(leaf) for leaf in self.leaves]): self.leaf_places,
            DiscreteVariable(names[1], distinct): np.take(
                [distinct.index(rule) for rule in rules], self.leaf_places
            ),
            ContinuousVariable(names[2], number_of_decimals=3): self.probabilities,
        }
        if self.own_probabilities is not None:
            added[ContinuousVariable(names[3], number_of_decimals=3)] = self.own_probabilities
        if rows is None:
            return with_metas(self.data, added)
        return with_metas(self.data[rows], {variable: own[rows] for variable, own in added.items()})

    def _positions(self, node: Node, curve: Curve, rows: Ints) -> Floats:
        if curve.axis is None:
            return np.full(len(rows), 0.5)
        domain, matrix = self.features.domain, self.features.X[rows]

        def values(name: str) -> Floats:
            return in_original_units(domain[name], dense(matrix[:, domain.index(name)]).ravel())

        if curve.axis.column is not None:
            return curve.axis.positions(values(curve.axis.column.name))
        terms = [term.of(values(term.column.name)) for term in node.equation.terms]
        return curve.axis.positions(node.equation.logits(np.array(terms)))


def place(model: LogisticTreeModel, event: str, data: Table) -> Placement:
    features, target = model.data_to_model_domain(data), model.domain.class_var
    leaves, code = model.trees[event].leaves, target.values.index(event)
    order = np.argsort(leaves)
    places = order[np.searchsorted(leaves, model.apply(features, event), sorter=order)]
    own = model.tree_probabilities(features)[event] if len(model.trees) > 1 else None
    try:
        classes = np.asarray(read(target, data, warn=False), float)
    except ColumnError:
        classes = np.full(len(data), np.nan)
    return Placement(
        data, features, event_words(target.name, event),
        np.where(np.isnan(classes), np.nan, classes == code), leaves, places,
        model.predict(features.X)[:, code], own,
    )  # fmt: skip
