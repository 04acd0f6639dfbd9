"""The fitted GUIDE forest, as Orange sees it."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy.sparse
from Orange.data import Domain

from . import storage
from .describing.phrases import count_words
from .engine.columns import Floats, Ints
from .engine.forest.grove import Forest
from .engine.sampling import SamplingDesign
from .portable import RAREST, PortableModel
from .preparing.training import Notes

_PRIOR = 1e-3  # the weight of the classes' overall shares, which keeps a probability off 0 and 1
_WEIGHTED_PRIOR = 0.05  # the same where class weights would magnify the error of a share near 1


@dataclass(frozen=True)
class OutOfBag:
    """How each training case is predicted by the trees that did not see it."""

    error: float  # the share of cases whose likeliest class is not their own
    log_loss: float
    cases: float  # those that some tree left out

    @classmethod
    def measure(
        cls, probabilities: Floats, classes: Ints, design: SamplingDesign
    ) -> "OutOfBag | None":
        rows = np.flatnonzero(~np.isnan(probabilities).any(axis=1))
        if not len(rows):
            return None
        probabilities, classes, weights = probabilities[rows], classes[rows], design.weights[rows]
        wrong = probabilities.argmax(axis=1) != classes
        losses = -np.log(probabilities[np.arange(len(rows)), classes])
        error, log_loss = (float(np.average(own, weights=weights)) for own in (wrong, losses))
        return cls(error, log_loss, float(design.counts[rows].sum()))


class GuideForestModel(PortableModel):
    """`params` are the learner's, without its preprocessors, and `notes` says what the fit did with
    the data. `out_of_bag` is None if every tree saw every case. The trees are grown without
    `class_weights`, each class's mean sampling weight, which multiply their average."""

    _CONTENT = ("forest", "class_counts", "class_weights", "params", "notes", "out_of_bag")

    def __init__(
        self,
        domain: Domain,
        forest: Forest,
        class_counts: list[float],
        class_weights: list[float],
        params: dict[str, Any],
        notes: Notes,
        out_of_bag: OutOfBag | None = None,
    ) -> None:
        super().__init__(domain, "guide forest", class_counts)
        self.forest, self.class_weights, self.params = forest, class_weights, params
        self.notes, self.out_of_bag = notes, out_of_bag

    @property
    def majority_error(self) -> float:
        """The error of always naming the commonest class."""
        return 1 - max(self.class_counts) / sum(self.class_counts)

    def predict(self, X: np.ndarray | scipy.sparse.spmatrix) -> Floats:
        values = self._values(X, self.forest.columns)
        return self.probabilities(self.forest.predict(values, X.shape[0]))

    def probabilities(self, shares: Floats) -> Floats:
        """Every class's probability, from the forest's shares of those that it saw."""
        overall = np.divide(self.class_counts, self.class_weights)
        overall /= overall.sum()
        imbalance = 1 - min(self.class_weights) / max(self.class_weights)
        prior = max(_PRIOR, _WEIGHTED_PRIOR * imbalance**2)
        probabilities = np.tile(np.maximum(prior * overall, RAREST), (len(shares), 1))
        probabilities[:, self.forest.classes] += (1 - prior) * shares
        probabilities *= self.class_weights
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def size_words(self) -> str:
        trees = self.forest.n_trees
        leaves = count_words(round(self.forest.n_leaves / trees), "leaf", "leaves")
        return f"{count_words(trees, 'tree')} of {'about ' * (trees > 1)}{leaves}"

    def error_words(self) -> list[tuple[str, str]]:
        if self.out_of_bag is None:
            return [("Out-of-bag error", "needs more trees")]
        return [
            ("Out-of-bag error", f"{self.out_of_bag.error:.1%}"),
            ("Guessing the commonest class", f"{self.majority_error:.1%}"),
            ("Out-of-bag log loss", f"{self.out_of_bag.log_loss:.3f}"),
        ]

    def __str__(self) -> str:
        title = f"GUIDE forest for {self.domain.class_var.name}: {self.size_words()}"
        return "\n".join([title, *(f"{name}: {value}" for name, value in self.error_words())])

    def _needed(self) -> set[str]:
        return {column.name for column in self.forest.columns}

    def _offered(self) -> set[str]:
        return {own.name for own in self.domain.attributes} - set(self.notes.left_out)

    def _describe(self) -> dict[str, Any]:
        return {
            "forest": storage.describe_forest(self.forest),
            "class_counts": self.class_counts,
            "class_weights": self.class_weights,
            "params": storage.plain_params(self.params),
            "notes": asdict(self.notes),
            "out_of_bag": self.out_of_bag and asdict(self.out_of_bag),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        GuideForestModel.__init__(
            self,
            domain=state["domain"],
            forest=storage.restore_forest(state["forest"]),
            class_counts=state["class_counts"],
            class_weights=state.get("class_weights", [1.0] * len(state["class_counts"])),
            params=state["params"],
            notes=Notes(**state["notes"]),
            out_of_bag=state["out_of_bag"] and OutOfBag(**state["out_of_bag"]),
        )
