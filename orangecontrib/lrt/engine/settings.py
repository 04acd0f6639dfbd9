"""The choices that shape a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

NODE_MODELS = ("simple", "multiple", "stepwise", "constant")
METHODS = ("guide", "lotus", "mob", "cart")
MANY_TERMS = ("multiple", "stepwise", "fixed")
_CHOICES = {
    "node_model": NODE_MODELS,
    "method": METHODS,
    "stepwise_by": ("bic", "aic"),
    "criterion": ("gini", "entropy"),
    "prune_by": ("misclassification", "deviance"),
}
DEEPEST = 60  # node numbers double at each level, and must fit in 64 bits


@dataclass(frozen=True)
class Settings:
    node_model: str = "simple"
    method: str = "guide"
    max_depth: int | None = None
    min_leaf: float | None = None
    prune: bool = True
    folds: int = 10
    se_rule: float = 0.5
    textbook: bool = False
    random_state: int | None = 0
    n_jobs: int | None = -1
    stepwise_by: str = "bic"
    alpha: float = 0.05
    criterion: str = "gini"
    prune_by: str = "misclassification"

    @classmethod
    def in_effect(cls, params: Mapping[str, Any]) -> "Settings":
        """The settings that a learner's parameters come to, once its method has had its say."""
        given = cls(**{own.name: params[own.name] for own in fields(cls)})
        return replace(given, **given.fixed_by_method())

    def fixed_by_method(self) -> dict[str, Any]:
        """The settings that the method overrules, with the values that it takes."""
        if self.method == "guide":
            return {}
        if self.method == "mob":
            is_stepwise = self.node_model == "stepwise"
            return {"prune": False} | ({"node_model": "multiple"} if is_stepwise else {})
        # LOTUS and CART have only their textbook form.
        return {"textbook": True} | ({"node_model": "constant"} if self.method == "cart" else {})

    @property
    def is_plain(self) -> bool:
        """Whether the terms are columns and levels alone. MOB's are, whatever `textbook` says."""
        return self.textbook or self.method == "mob"

    @property
    def loss(self) -> str:
        """What the tree is pruned by."""
        return self.prune_by if self.method == "cart" else "deviance"

    @property
    def leaf_model(self) -> str:
        """The node model, or "fixed" for MOB's, which has the same regressors in every node."""
        is_fixed = self.method == "mob" and self.node_model != "constant"
        return "fixed" if is_fixed else self.node_model

    @property
    def many_terms(self) -> bool:
        """Whether a node's equation can have several terms."""
        return self.leaf_model in MANY_TERMS

    def __post_init__(self) -> None:
        depth, leaf, seed, jobs = self.max_depth, self.min_leaf, self.random_state, self.n_jobs
        for name, choices in _CHOICES.items():
            self._require(name, getattr(self, name) in choices, f"one of {choices}")
        self._require("alpha", _is_number(self.alpha) and 0 < self.alpha <= 1, "above 0, up to 1")
        self._require(
            "max_depth",
            depth is None or (_is_whole(depth) and 0 <= depth <= DEEPEST),
            f"None or a whole number from 0 to {DEEPEST}",
        )
        self._require(
            "min_leaf", leaf is None or (_is_number(leaf) and leaf > 0), "None or a positive number"
        )
        self._require(
            "folds", _is_whole(self.folds) and self.folds >= 2, "a whole number, 2 or more"
        )
        self._require("se_rule", _is_number(self.se_rule) and self.se_rule >= 0, "0 or more")
        self._require(
            "random_state",
            seed is None or (_is_whole(seed) and seed >= 0),
            "None or a whole number, 0 or more",
        )
        self._require(
            "n_jobs",
            jobs is None or (_is_whole(jobs) and jobs != 0),
            "a number of threads, or -1 for all",
        )

    def _require(self, name: str, holds: bool, expected: str) -> None:
        if not holds:
            raise ValueError(f"{name} must be {expected}, not {getattr(self, name)!r}.")


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral)


def _is_number(value: object) -> bool:
    return isinstance(value, Real)
