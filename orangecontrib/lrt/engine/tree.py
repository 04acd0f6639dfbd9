"""A fitted tree: plain data that routes rows and predicts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .columns import Column, Floats, Ints
from .equation import Equation, probabilities
from .splits import Split
from .summary import Summary

Values = Mapping[str, Floats]  # columns by name


@dataclass(frozen=True, eq=False)
class Node:
    """`n` counts observed cases. With sampling weights, `events / n` is the weighted proportion."""

    number: int
    n: float
    events: float
    deviance: float
    equation: Equation
    split: Split | None
    evidence: Mapping[str, Any] = field(repr=False)
    summary: Summary = field(repr=False)
    mean_weight: float = field(default=1.0, repr=False)  # of a case, on the scale of `deviance`

    @property
    def proportion(self) -> float:
        return self.events / self.n

    def loss(self, kind: str) -> float:
        """The deviance, or the cases that calling them all by the commoner outcome gets wrong."""
        errors = self.mean_weight * min(self.events, self.n - self.events)
        return self.deviance if kind == "deviance" else errors

    @property
    def intercept(self) -> float:
        return self.equation.intercept

    @property
    def coefficients(self) -> dict[str, float]:
        """Each term's slope, in the data's units."""
        names = (term.name for term in self.equation.terms)
        return dict(zip(names, self.equation.slopes.tolist(), strict=True))

    @property
    def penalised(self) -> bool:
        return self.equation.penalised


class Subtree(NamedTuple):
    """A step of the pruning sequence. Without cross-validation its estimates are None."""

    leaves: int
    alpha: float  # the cost of a leaf at which this subtree becomes the best
    collapsed: tuple[int, ...]  # the nodes whose splits this step takes away
    cv_deviance: float | None = None  # or the misclassified cases, if that is the tree's loss
    cv_se: float | None = None
    cv_limit: float | None = None  # the pruning rule accepts the subtree up to this deviance


@dataclass(frozen=True, eq=False)
class Tree:
    """The grown tree, its pruning sequence from largest to smallest, and the step in use."""

    grown: Mapping[int, Node] = field(repr=False)
    sequence: tuple[Subtree, ...] = field(repr=False)
    step: int
    method: str = "guide"
    loss: str = "deviance"  # or "misclassification": what the sequence is pruned by

    @cached_property
    def nodes(self) -> dict[int, Node]:
        """The nodes of the subtree in use, depth first. Node k has children 2k and 2k + 1."""
        collapsed = {number for step in self.sequence[: self.step + 1] for number in step.collapsed}
        nodes = {}
        waiting = [1]
        while waiting:
            number = waiting.pop()
            node = self.grown[number]
            nodes[number] = replace(node, split=None) if number in collapsed else node
            if nodes[number].split is not None:
                waiting += [2 * number + 1, 2 * number]
        return nodes

    @property
    def leaves(self) -> list[int]:
        """The leaves' numbers, left to right."""
        return [number for number, node in self.nodes.items() if node.split is None]

    @cached_property
    def columns(self) -> frozenset[Column]:
        """The columns that predicting needs."""
        needed = {node.split.column for node in self.nodes.values() if node.split is not None}
        terms = (term for leaf in self.leaves for term in self.nodes[leaf].equation.terms)
        return frozenset(needed | {term.column for term in terms})

    def pruned(self, leaves: int) -> "Tree":
        """The largest subtree of the sequence that has at most so many leaves."""
        for step, subtree in enumerate(self.sequence):
            if subtree.leaves <= leaves:
                return replace(self, step=step)
        raise ValueError(f"A tree has at least one leaf, so leaves cannot be {leaves!r}.")

    def path(self, number: int) -> list[tuple[Split, bool]]:
        """The splits from the root to a node, each with whether the way leads left."""
        steps = []
        while number > 1:
            split = self.grown[number // 2].split
            assert split is not None
            steps.append((split, number % 2 == 0))
            number //= 2
        return steps[::-1]

    def apply(self, values: Values, n_rows: int) -> Ints:
        """Each row's leaf number."""
        leaves = np.empty(n_rows, np.int64)
        for node, rows in route(self.nodes, values, np.arange(n_rows)):
            if node.split is None:
                leaves[rows] = node.number
        return leaves

    def predict(self, values: Values, n_rows: int) -> Floats:
        """Each row's probability of the event."""
        logits = np.empty(n_rows)
        for node, rows in route(self.nodes, values, np.arange(n_rows)):
            if node.split is None:
                logits[rows] = node.equation.logits_at(values, rows)
        return probabilities(logits)


def split_gain(nodes: Mapping[int, Node], number: int, loss: str) -> float:
    """What a node's split takes off the loss on the training cases."""
    left, right = nodes[2 * number], nodes[2 * number + 1]
    return nodes[number].loss(loss) - left.loss(loss) - right.loss(loss)


def choose(sequence: Sequence[Subtree]) -> int:
    """Step 5: the step of the smallest subtree that is within its limit."""
    totals, limits = np.array([(tree.cv_deviance, tree.cv_limit) for tree in sequence]).T
    return int(np.flatnonzero(totals <= limits * (1 + 1e-9))[-1])


def route(nodes: Mapping[int, Node], values: Values, rows: Ints) -> Iterator[tuple[Node, Ints]]:
    """Every node that some of the rows reach, parents first, with those rows."""
    waiting = [(1, rows)]
    while waiting:
        number, rows = waiting.pop()
        if not len(rows):
            continue
        node = nodes[number]
        yield node, rows
        if node.split is not None:
            left = node.split.goes_left(values[node.split.variable][rows])
            waiting += [(2 * number + 1, rows.compress(~left)), (2 * number, rows.compress(left))]
