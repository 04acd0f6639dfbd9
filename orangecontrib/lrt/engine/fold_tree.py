"""What is kept of a fold's tree: each node's loss, and what it predicts for the held-out."""

from math import inf
from typing import NamedTuple

import numpy as np

from .cases import Ranks
from .columns import Floats, Ints
from .compiled import either_way, kernel
from .folds import HeldOut
from .held_rows import Scales, send_down
from .node_models.interface import fitted_logits
from .parts import Found, Settled


class Fold(NamedTuple):
    held_out: HeldOut
    n: float  # the weight of the cases that the tree was grown on
    numbers: Ints  # of its nodes, depth first
    losses: Floats  # of each, on those cases
    leaves: Ints  # each held-out row's, as a place in `numbers`
    logits: Floats  # [depth, held-out row], down to that leaf


@either_way
class FoldTree(NamedTuple):
    ranks: Ranks
    scales: Scales
    design_values: Floats
    counts_errors: bool  # as the loss, in place of the deviance
    places: Ints  # by row of the table: its place among the held-out
    held: Ints  # those rows, each node's side by side
    spans: Ints  # for each depth and side, where in `held` its latest node's rows start and stop
    leaves: Ints
    logits: Floats
    n_nodes: Ints  # a single count
    numbers: Ints
    losses: Floats

    def keep(self, node: Settled, found: Found, evidence: object) -> bool:
        (terms, level, table, _), (values, starts, periods) = node.fitted, self.scales
        depth, spans, at = node.depth, self.spans, self.n_nodes[0]
        errors = min(node.event_weight, node.weight - node.event_weight)
        loss = errors if self.counts_errors else node.deviance
        self.n_nodes[0], self.numbers[at], self.losses[at] = at + 1, node.number, loss
        own = 4 * depth + 2 * (node.number & 1)
        start, stop = spans[own], spans[own + 1]
        rows = self.held[start:stop]
        logits = fitted_logits(self.design_values, terms, level, table, rows)
        _enter(rows, logits, at, depth, self.places, self.leaves, self.logits)
        if found.deviance < inf:
            own = 4 * depth + 4
            spans[own], spans[own + 3] = start, stop
            spans[own + 1] = spans[own + 2] = start + send_down(
                self.ranks, values, starts, periods, found.variable, found.ranks, found.left,
                found.left_is_larger, rows,
            )  # fmt: skip
        return False

    def result(self, held_out: HeldOut, n: float) -> Fold:
        numbers, losses = self.numbers[: self.n_nodes[0]], self.losses[: self.n_nodes[0]]
        logits = self.logits[: int(numbers.max()).bit_length()].copy()
        return Fold(held_out, n, numbers, losses, self.leaves, logits)


def start_fold(
    ranks: Ranks, scales: Scales, design_values: Floats, held: Ints, counts_errors: bool,
    max_depth: int, most_leaves: int,
) -> FoldTree:  # fmt: skip
    places, spans = np.empty(ranks.shape[1], np.int64), np.zeros(4 * max_depth + 4, np.int64)
    places[held], spans[3] = np.arange(len(held)), len(held)
    return FoldTree(
        ranks, scales, design_values, counts_errors, places, held.copy(), spans,
        np.empty(len(held), np.int64), np.zeros((max_depth + 1, len(held))), np.zeros(1, np.int64),
        np.empty(2 * most_leaves, np.int64), np.empty(2 * most_leaves),
    )  # fmt: skip


@kernel("i8[::1], f8[::1], i8, i8, i8[::1], i8[::1], f8[:, ::1]")
def _enter(
    rows: Ints, logits: Floats, node: int, depth: int, places: Ints, leaves: Ints, table: Floats
) -> None:
    for at in range(len(rows)):
        place = np.uint64(places[np.uint64(rows[at])])
        leaves[place], table[np.uint64(depth), place] = node, logits[at]
