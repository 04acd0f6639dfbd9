"""The fitted model, as Orange sees it."""

from collections.abc import Callable
from copy import copy
from dataclasses import asdict
from typing import Any

import numpy as np
import scipy.sparse
from Orange.base import Model
from Orange.data import Domain, Instance, Table

from . import storage
from .describing import text
from .describing.coefficients import make_coefficients_table
from .describing.leaves import leaves_table
from .describing.units import convert_estimates, in_data_units
from .engine.columns import Floats, Ints
from .engine.inference.tree_estimator import EstimateCache, EstimationData, estimate_nodes
from .engine.settings import Settings
from .engine.tree import Tree
from .export.identifiers import collect_identifiers
from .export.script import Script, write_script
from .migrations import migrate_tree
from .portable import RAREST, PortableModel
from .preparing.sampling import read_sampling_design
from .preparing.training import Notes
from .reading import read


class LogisticTreeModel(PortableModel):
    """One logistic tree, or one for each class against the rest.

    `trees` holds them by the event's name, and `estimates` their nodes' tests. `params` are the
    learner's, without its preprocessors, and `notes` says what the fit did with the data.
    """

    _CONTENT = ("trees", "estimates", "class_counts", "params", "settings", "node_model", "notes")

    def __init__(
        self,
        domain: Domain,
        trees: dict[str, Tree],
        estimates: dict[str, EstimateCache],
        class_counts: list[float],
        params: dict[str, Any],
        notes: Notes,
    ) -> None:
        super().__init__(domain, "logistic tree", class_counts)
        self.trees, self.estimates, self.params = trees, estimates, params
        self.settings = Settings.in_effect(params)
        self.node_model = self.settings.leaf_model
        self.notes = notes

    @property
    def tree(self) -> Tree:
        if len(self.trees) > 1:
            raise AttributeError(f"This model has a tree for each class: {self._choices()}")
        return next(iter(self.trees.values()))

    def apply(self, data: Table | Instance, target_class: str | None = None) -> Ints:
        """Each row's leaf number, in the tree of `target_class` where there are several."""
        tree = self.trees[self._event(target_class)]
        X = self._in_model_domain(data).X
        return self._in_blocks(lambda rows: tree.apply(*self._columns(rows, [tree])), X)

    def pruned(self, leaves: int, target_class: str | None = None) -> "LogisticTreeModel":
        """A model with the largest subtree of at most so many leaves. Nothing is refitted.

        Where there are several trees, `target_class` names one; without it all are pruned.
        """
        events = self.trees if target_class is None else [self._event(target_class)]
        model = copy(self)
        model.trees = self.trees | {event: self.trees[event].pruned(leaves) for event in events}
        return model

    def leaves_table(self, target_class: str | None = None) -> Table:
        """A row for each leaf, with its rule, counts and coefficients."""
        events = self.trees if target_class is None else [self._event(target_class)]
        trees = {event: tree for event, tree in self.dated_trees().items() if event in events}
        return leaves_table(self.domain.class_var.name, trees, self.settings)

    def get_coefficients_table(
        self, data: Table | None = None, target_class: str | None = None
    ) -> Table:
        """Return a row for each leaf and term, with its odds ratio, 95% interval and p-value.

        The estimates come from the leaf's own rows, without the shrinkage of its equation.

        Parameters
        ----------
        data : rows with the target, to estimate the terms anew. None is the training set.
        target_class : the class whose tree is meant. None is every tree.
        """
        events = self.trees if target_class is None else [self._event(target_class)]
        estimates = {}
        for event in events:
            tree = self.trees[event]
            if data is None:
                by_node = self.estimates[event].get(tree.leaves)
            else:
                estimation_data = self._read_estimation_data(data, event)
                by_node = dict(estimate_nodes(tree.nodes, tree.leaves, estimation_data))
            in_order = {number: by_node[number] for number in tree.leaves}
            estimates[event] = convert_estimates(in_order, self._get_dates())
        return make_coefficients_table(self.domain.class_var.name, estimates)

    def compute_estimates(self, check_cancelled: Callable[[], object] = lambda: None) -> None:
        """Estimate every grown node now, so that showing or saving the model takes no time."""
        for event, tree in self.trees.items():
            self.estimates[event].get(tree.grown, check_cancelled)

    def dated_trees(self) -> dict[str, Tree]:
        """The trees for putting into words: a normalised date is a date again."""
        dates = self._get_dates()
        return {event: in_data_units(tree, dates) for event, tree in self.trees.items()}

    def to_python(self) -> str:
        """A script that predicts as this model does, on Python's standard library alone."""
        return self.script().code

    def script(self) -> Script:
        identifiers = collect_identifiers(self, self.notes.left_out, self.trees)
        return write_script(self.domain, self.trees, self.class_counts, RAREST, identifiers)

    def tree_probabilities(self, data: Table | Instance) -> dict[str, Floats]:
        """Each tree's own probability of its event, before several are rescaled to sum to 1."""
        return self._tree_probabilities(self._in_model_domain(data).X)

    def predict(self, X: np.ndarray | scipy.sparse.spmatrix) -> Floats:
        return self._of_all_classes(self._tree_probabilities(X), X.shape[0])

    def __str__(self) -> str:
        return text.describe(
            self.domain.class_var.name, self.dated_trees(), self.settings, self.notes
        )

    def _needed(self) -> set[str]:
        return {column.name for tree in self.trees.values() for column in tree.columns}

    def _block_rows(self) -> int:
        # A leaf's rows then stay in the processor's cache, yet are worth the calls that it takes.
        return max(20_000, 4000 * max(len(tree.leaves) for tree in self.trees.values()))

    def _offered(self) -> set[str]:
        return {own.name for own in self.domain.attributes} - set(self.notes.left_out)

    def _describe(self) -> dict[str, Any]:
        trees = {
            event: storage.describe(tree, self.estimates[event].get(tree.grown))
            for event, tree in self.trees.items()
        }
        return {
            "trees": trees,
            "class_counts": self.class_counts,
            "params": storage.plain_params(self.params),
            "notes": asdict(self.notes),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        trees, estimates = {}, {}
        for event, description in state["trees"].items():
            trees[event], by_node = storage.restore(migrate_tree(description, state["format"]))
            estimates[event] = EstimateCache(trees[event].grown, by_node)
        notes = Notes(**state["notes"])
        LogisticTreeModel.__init__(
            self, state["domain"], trees, estimates, state["class_counts"], state["params"], notes
        )

    def _get_dates(self) -> Domain:
        return Domain([variable for variable in self.domain.attributes if variable.is_time])

    def _read_estimation_data(self, data: Table, event: str) -> EstimationData:
        target = self.domain.class_var
        classes = np.asarray(read(target, data), np.float64)
        if np.isnan(classes).all():
            raise ValueError(f"No row has a class of the target '{target.name}' to estimate from.")
        rows, design = read_sampling_design(data, np.flatnonzero(~np.isnan(classes)))
        values, _ = self._columns(self._in_model_domain(data).X[rows], [self.trees[event]])
        return EstimationData(values, classes[rows] == target.values.index(event), design)

    def _choices(self) -> str:
        return f"use model.trees, or target_class, with one of {list(self.trees)}."

    def _event(self, target_class: str | None) -> str:
        if target_class is None and len(self.trees) == 1:
            return next(iter(self.trees))
        if target_class not in self.trees:
            raise ValueError(f"Name the class whose tree you mean: {self._choices()}")
        return target_class

    def _in_model_domain(self, data: Table | Instance) -> Table:
        table = Table.from_list(data.domain, [data]) if isinstance(data, Instance) else data
        return self.data_to_model_domain(table)

    def _tree_probabilities(self, X: np.ndarray | scipy.sparse.spmatrix) -> dict[str, Floats]:
        values, n_rows = self._columns(X, list(self.trees.values()))
        return {event: tree.predict(values, n_rows) for event, tree in self.trees.items()}

    def _columns(self, X: Any, trees: list[Tree]) -> tuple[dict[str, Floats], int]:
        """What the trees read of a matrix in the model's domain, and its number of rows."""
        return self._values(X, {column for tree in trees for column in tree.columns}), X.shape[0]


def require_tree(model: Model) -> LogisticTreeModel:
    """For widgets that accept any model, as the canvas would drop another kind without a word."""
    if not isinstance(model, LogisticTreeModel):
        raise ValueError(
            f"'{model.name}' is not a logistic tree.\nConnect a model made by Logistic Tree. To "
            "use this one, connect it to Predictions."
        )
    return model
