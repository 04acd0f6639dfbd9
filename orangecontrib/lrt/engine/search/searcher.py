"""Steps 2(g) to 2(i): the split of one variable with the least summed deviance.

Refitting both children at every candidate would be quadratic. Instead a sweep reads every
candidate's deviance off one Newton step from the node's fit, and the most promising candidate is
fitted exactly. That is the quick search, on which `thorough` builds.
"""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from ..cases import Ranks
from ..columns import Floats, Ints, Kind
from ..compiled import either_way, kernel
from ..node_models.interface import BOTH, NodeModel, Walk
from ..parts import Child, Choices, Found, Watcher, nothing_found
from ..sample import Sample
from .candidates import TIE, Values, look_up, most_promising, partition, sides_after, tally
from .grouping import join_by_quantiles, order_levels, zoom_in
from .walks import CUTS, SECTORS, SUBSETS, admit, plan

ALL_SUBSETS_UP_TO = 11  # levels
MOST_COARSE_CUTS = 2000
# A quick search zooms in on a split that gains this much for each group of its coarse walk. Left
# coarse, it would need more splits to mend it, and cross-validation would think those useful.
STRONG_GAIN = 2.0
_CYCLIC, _CATEGORICAL = int(Kind.CYCLIC), int(Kind.CATEGORICAL)


@either_way
class Searcher(NamedTuple):
    """What stays the same for every search in one tree."""

    ranks: Ranks
    n_ranks: Ints
    kinds: Ints
    sample: Sample
    model: NodeModel
    min_leaf: float
    watcher: Watcher

    def best_split(self, node: Child, logits: Floats, choices: Choices) -> Found:
        found, effort, (y, w, counts, _) = nothing_found(node), self.model.effort, self.sample
        for place in range(len(choices.variables)):
            variable = choices.variables[place]
            values = tally(self.ranks, variable, self.n_ranks[variable], node.rows, counts)
            size = len(values.ranks)
            form, known, limit, orderings = _approach(
                self.kinds[variable], size, values.known, len(node.rows), effort.cuts,
                effort.candidates, effort.rows_a_cut, effort.thorough,
            )  # fmt: skip
            for key in range(orderings or 1):
                order = np.arange(known)
                if orderings:
                    order = order_levels(key, node.rows, values.of_row, size, y, w, logits)
                groups, count = join_by_quantiles(order, values.sizes, limit)
                steps, zooms = plan(form, count, known < size), known > limit
                if place == 0 and choices.high >= 0:
                    groups = _outside(values.ranks, choices.low, choices.high)
                    steps, zooms = np.arange(1), False
                tried = np.zeros(known if zooms else 0, np.int64)
                while len(steps):
                    found = self.try_walk(node, values, groups, steps, found)
                    gain = node.fit.deviance - found.deviance
                    if not zooms or gain <= (-inf if effort.thorough else STRONG_GAIN * limit):
                        break
                    count = zoom_in(order, found.left, limit, form == SECTORS, tried, groups)
                    steps = plan(form, count, count > 0 and known < size)
            if orderings:
                found = self.polish(node, values, found)
            if found.deviance < inf:
                break
        return found

    def try_walk(
        self, node: Child, values: Values, groups: Ints, steps: Ints, found: Found
    ) -> Found:
        """The walk's best candidate, if it beats the one found. `groups` joins the values."""
        walk, any_wanted = admit(steps, groups, values.sizes, self.min_leaf)
        if not any_wanted:
            return found
        self.watcher.advance(0.0)
        groups_of_rows = look_up(groups, values.of_row)
        bounds = self.model.sweep(node.rows, groups_of_rows, walk, node.fit, node.fit, BOTH)
        return self.refit(node, values, groups, walk, bounds, found)

    def refit(
        self, node: Child, values: Values, groups: Ints, walk: Walk, bounds: Floats, found: Found
    ) -> Found:
        """Fit the candidate that the sweep's `bounds` make the most promising."""
        step = most_promising(bounds, found.deviance, walk.wanted)
        if step < 0:
            return found
        exact = self.fit_step(node, values, groups, walk, step, found)
        return exact if exact.deviance < found.deviance - TIE else found

    def fit_step(
        self, node: Child, values: Values, groups: Ints, walk: Walk, step: int, found: Found
    ) -> Found:
        """The split after a step, with its children fitted, or `found` if it is that one."""
        left, is_larger, is_new = sides_after(walk.groups, step, groups, values.sizes, found.left)
        if not is_new:
            return found
        self.watcher.advance(0.0)
        lefts, rights = partition(node.rows, values.of_row, left)
        first, second = self.model.fit(lefts, node.fit), self.model.fit(rights, node.fit)
        return Found(
            first.deviance + second.deviance, values.variable, values.ranks, left, is_larger,
            [Child(lefts, first), Child(rights, second)],
        )  # fmt: skip

    def polish(self, node: Child, values: Values, found: Found) -> Found:
        """Improve the best cut of a category's orderings."""
        return found


@kernel("i8, i8, i8, i8, i8, i8, i8, b1")
def _approach(
    kind: int, n_values: int, known: int, n_rows: int, cuts: int, candidates: int, rows_a_cut: int,
    thorough: bool,
) -> tuple[int, int, int, int]:  # fmt: skip
    """The form of a variable's walks, the values that they cover, the most groups in one, and
    how many orderings of the values are tried besides the listed one."""
    if kind == _CYCLIC:
        return SECTORS, known, max(int(sqrt(candidates)), 8), 0
    if kind != _CATEGORICAL:
        return CUTS, known, max(cuts, min(n_rows // rows_a_cut, MOST_COARSE_CUTS)), 0
    if n_values <= ALL_SUBSETS_UP_TO and 1 << n_values - 1 <= candidates:
        return SUBSETS, n_values, n_values, 0
    return CUTS, n_values, cuts, 2 + thorough


@kernel("i8[::1], i8, i8")
def _outside(ranks: Ints, low: int, high: int) -> Ints:
    groups = np.empty(len(ranks), np.int64)
    for at in range(len(ranks)):
        groups[at] = not low <= ranks[at] <= high
    return groups
