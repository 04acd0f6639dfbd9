"""CART's parts: a proportion in each node, and the best split of any variable."""

from math import log
from typing import NamedTuple

import numpy as np

from ..cases import Cases, Ranks
from ..columns import Floats, Ints, Mask
from ..compiled import either_way, kernel
from ..evidence import CartEvidence
from ..node_models.interface import SLOPE, Fit, Fitted, Parent
from ..parts import Child, Choices, Found, Watcher, nothing_found
from ..sample import Sample
from ..search.candidates import partition
from .impurity import GAIN, LEFT_SIZE, VALUES, search_node, workspace


class Winner(NamedTuple):
    """Where the ranking leaves its best split for the search. So the two serve one thread."""

    found: Floats  # of each variable, and last the node's own size
    ranks: Ints  # those that the best one has in the node
    left: Mask  # by rank


@either_way
class Proportion(NamedTuple):
    """The node model. Splits are searched by impurity, so its fits hold nothing."""

    sample: Sample

    def fit_root(self, rows: Ints) -> Fit:
        return Fit(0.0, None)

    def finish(self, rows: Ints, fit: Fit, parent: Parent) -> Fitted:
        return _constant(rows, self.sample.y, self.sample.w)


@either_way
class ImpurityRanker(NamedTuple):
    ranks: Ranks
    n_ranks: Ints
    kinds: Ints
    sample: Sample
    min_leaf: float
    entropy: bool
    room: tuple[Floats, Ints]
    winner: Winner

    def rank(self, rows: Ints, logits: Floats, parent: Parent) -> tuple[Choices, None]:
        (floats, ints), (found, ranks, left) = self.room, self.winner
        y, w, counts, _ = self.sample
        best = search_node(
            self.ranks, self.n_ranks, self.kinds, rows, y, w, counts, self.min_leaf, self.entropy,
            floats, ints, found, ranks, left,
        )  # fmt: skip
        return Choices(best, True, -1, -1), None


class ExplainingRanker:
    def __init__(self, ranker: ImpurityRanker, cases: Cases, criterion: str) -> None:
        self._ranker, self._criterion = ranker, criterion
        self._columns = cases.split_columns

    def rank(self, rows: Ints, logits: Floats, parent: Parent) -> tuple[Choices, CartEvidence]:
        choices, _ = self._ranker.rank(rows, logits, parent)
        found = self._ranker.winner.found[:-1]
        losses = -found[:, GAIN]
        losses[choices.variables] = -np.inf  # first among equals
        ranking = losses.argsort(kind="stable")
        return choices, CartEvidence(self._columns, ranking, found.T.copy(), self._criterion)


@either_way
class GreedySearch(NamedTuple):
    ranks: Ranks
    sample: Sample
    model: Proportion
    min_leaf: float
    watcher: Watcher
    winner: Winner

    def best_split(self, node: Child, logits: Floats, choices: Choices) -> Found:
        """The split that the ranking has just found."""
        if not len(choices.variables):
            return nothing_found(node)
        variable, (found, listed, left) = choices.variables[0], self.winner
        ranks = listed[: int(found[variable, VALUES])]
        sides, ranks_of_rows = _read_winner(self.ranks[variable], node.rows, ranks, left)
        lefts, rights = partition(node.rows, ranks_of_rows, left)
        children = [Child(lefts, node.fit), Child(rights, node.fit)]
        is_larger = 2 * found[variable, LEFT_SIZE] >= found[-1, LEFT_SIZE]
        return Found(0.0, variable, ranks, sides, is_larger, children)


def cart_parts(
    cases: Cases, sample: Sample, min_leaf: float, criterion: str, watcher: Watcher
) -> tuple[GreedySearch, ImpurityRanker]:
    floats, ints, found, ranks, left = workspace(cases.n_ranks)
    winner = Winner(found, ranks, left)
    ranker = ImpurityRanker(
        cases.ranks, cases.n_ranks, cases.kinds, sample, min_leaf, criterion == "entropy",
        (floats, ints), winner,
    )  # fmt: skip
    return GreedySearch(cases.ranks, sample, Proportion(sample), min_leaf, watcher, winner), ranker


@kernel("i8[::1], f8[::1], f8[::1]")
def _constant(rows: Ints, y: Floats, w: Floats) -> Fitted:
    others = events = 0.0
    for row in rows:
        outcome, weight = y[np.uint64(row)], w[np.uint64(row)]
        others, events = others + weight * (1 - outcome), events + weight * outcome
    pure = others == 0 or events == 0
    level = log((events + 0.5 * pure) / (others + 0.5 * pure))
    return Fitted(rows[:0], level, np.empty((0, SLOPE + 1)), pure)


@kernel("u2[::1], i8[::1], i8[::1], b1[::1]")
def _read_winner(column: Ranks, rows: Ints, ranks: Ints, left: Mask) -> tuple[Mask, Ints]:
    """The side of each of the node's ranks, and the rank of each of its rows."""
    sides, of_row = np.empty(len(ranks), np.bool_), np.empty(len(rows), np.int64)
    for at in range(len(ranks)):
        sides[at] = left[ranks[at]]
    for at in range(len(rows)):
        of_row[at] = column[np.uint64(rows[at])]
    return sides, of_row
