"""What the grower asks of its parts, and what they hand each other."""

from collections.abc import Callable, Mapping
from math import inf
from typing import Any, NamedTuple, Protocol

import numpy as np

from .columns import Floats, Ints, Mask
from .compiled import either_way
from .node_models.interface import Fit, Fitted, NodeModel, Parent
from .sample import Sample


class Child(NamedTuple):
    rows: Ints
    fit: Fit


class Branch(NamedTuple):
    """A node that waits to be grown."""

    number: int
    node: Child
    parent: Parent


class Choices(NamedTuple):
    """What to split on, best first. No variable stops the growth."""

    variables: Ints
    significant: bool = True  # false if they are tried although no test passed
    # If these are set, the first variable is not searched: its ranks from low to high go left.
    low: int = -1
    high: int = -1


class Found(NamedTuple):
    """A split. The deviance is infinite if none leaves enough cases on each side."""

    deviance: float
    variable: int
    ranks: Ints  # those in the node, rising
    left: Mask  # for each of them
    left_is_larger: bool
    children: list[Child]  # which numba passes as one pointer, and a tuple as all its arrays


@either_way
def nothing_found(node: Child) -> Found:
    return Found(inf, -1, node.rows, np.empty(0, np.bool_), False, [node])


class Settled(NamedTuple):
    """A node with its final equation."""

    number: int
    depth: int
    rows: Ints
    fitted: Fitted
    logits: Floats
    case_count: float
    weight: float
    event_weight: float
    deviance: float


class Watcher(NamedTuple):
    advance: Callable[[float], None]  # hears of the cases that have reached a leaf, and may cancel


class Ranker(Protocol):
    def rank(
        self, rows: Ints, logits: Floats, parent: Parent
    ) -> tuple[Choices, Mapping[str, Any] | None]:
        """With the evidence, if the tree is shown."""


class SplitFinder(Protocol):
    @property
    def sample(self) -> Sample: ...

    @property
    def model(self) -> NodeModel: ...

    @property
    def min_leaf(self) -> float: ...

    @property
    def watcher(self) -> Watcher: ...

    def best_split(self, node: Child, logits: Floats, choices: Choices) -> Found:
        """Of the first choice that has one."""


class Keeper(Protocol):
    def keep(self, node: Settled, found: Found, evidence: Mapping[str, Any] | None) -> bool:
        """Keep what is needed of a node, and say if its children change sides."""
