"""The choices that shape a forest."""

from dataclasses import dataclass
from numbers import Integral

from ..settings import Settings


@dataclass(frozen=True)
class ForestSettings:
    n_trees: int = 500
    max_features: int | None = None
    min_leaf: float | None = None
    random_state: int | None = 0
    n_jobs: int | None = -1

    def __post_init__(self) -> None:
        for name, value in ("n_trees", self.n_trees), ("max_features", self.max_features):
            is_open = value is None and name == "max_features"
            if not is_open and not (isinstance(value, Integral) and value > 0):
                raise ValueError(f"{name} must be a whole number, 1 or more, not {value!r}.")
        self.of_a_tree()

    def of_a_tree(self) -> Settings:
        """A tree with constant leaves uses the variables as a forest does, and checks the rest."""
        return Settings(
            "constant", min_leaf=self.min_leaf, random_state=self.random_state, n_jobs=self.n_jobs
        )


def default_tries(n_variables: int) -> int:
    return n_variables // 3 + 1


def default_min_leaf(cases: float) -> float:
    return max(5.0, cases // 200)
