"""Growing the least-squares trees of a GUIDE forest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..columns import Floats, Ints
from .bootstrap import MAX_CASES, Bootstrap
from .kernels import Bins, add_leaf_values, grow_trees
from .settings import default_min_leaf, default_tries
from .splits import GRADES, Sides

_BATCH_CELLS = 2_000_000  # what the roots of one call's trees read: some 20 ms of work


def tree_seeds(seed: np.random.SeedSequence, trees: int) -> Ints:
    return seed.generate_state(trees, np.uint64).view(np.int64)


class Batch(NamedTuple):
    """Some trees, laid out as `grove` describes."""

    seeds: Ints
    variables: Ints
    sides: Sides
    shares: Floats  # of each class, in each leaf
    evidence: Floats


class Grower:
    """Grows a forest's trees a few at a time, for one thread. `min_leaf` is in effective cases."""

    def __init__(
        self,
        bins: Bins,
        n_bins: Ints,
        kinds: Ints,
        bootstrap: Bootstrap,
        n_classes: int,
        *,
        tries: int | None = None,
        min_leaf: float | None = None,
        max_depth: int = MAX_CASES,
    ) -> None:
        n_variables, n_rows = bins.shape
        self._bins, self._n_bins, self._kinds, self._n_classes = bins, n_bins, kinds, n_classes
        self._bootstrap, size = bootstrap, bootstrap.means.sum()
        self._tries = min(tries or default_tries(n_variables), n_variables)
        if min_leaf is None:
            min_leaf = default_min_leaf(round(bootstrap.expected_total / bootstrap.resolution, 6))
        self._min_leaf = max(min_leaf * bootstrap.resolution, 1.0)
        self._max_depth = max_depth
        # The kernel checks no bounds.
        self._leaves = int(min(n_rows, bootstrap.max_total / self._min_leaf)) + 1
        self._width = int(n_bins.max(initial=GRADES)) + 2
        cells = min(n_rows, size) * self._tries + n_rows + self._leaves * self._width // 8
        self._batch = max(int(_BATCH_CELLS // cells), 1)
        self._tallies = np.empty(n_rows, np.int64)
        self._rows = np.empty((2, n_rows), np.uint32)
        self._tables = np.empty((self._tries + 1, self._width), np.int64)
        self._lists = np.empty((7, max(n_variables, self._width, self._leaves + 1)), np.int64)
        self._lists[0, :n_variables] = np.arange(n_variables)

    def batches(self, classes: Ints, trees: int, seed: np.random.SeedSequence) -> Iterator[Batch]:
        seeds = tree_seeds(seed, trees)
        for first in range(0, trees, self._batch):
            yield self.grow(classes, seeds[first : first + self._batch])

    def grow(self, classes: Ints, seeds: Ints) -> Batch:
        room = self._leaves * len(seeds)
        variables, sides = np.empty(2 * room, np.int64), np.empty(room * self._width, np.uint8)
        counts, evidence = np.zeros((room, self._n_classes)), np.zeros(len(self._bins))
        n_nodes, n_sides, n_leaves = grow_trees(
            self._bins, self._n_bins, self._kinds, classes, *self._bootstrap, seeds,
            self._tries, self._min_leaf, self._max_depth, variables, sides, counts, evidence,
            self._tallies, self._rows, self._tables, self._lists, np.empty(self._tries),
        )  # fmt: skip
        counts = counts[:n_leaves]
        sizes = counts @ np.ones(self._n_classes)
        if not sizes.all():  # a tree that drew no case knows only the classes' shares
            weights = self._bootstrap.means * self._bootstrap.multipliers
            counts[sizes == 0] = np.bincount(classes, weights, self._n_classes)
            sizes = counts.sum(axis=1)
        return Batch(seeds, variables[:n_nodes], sides[:n_sides], counts / sizes[:, None], evidence)

    def add(self, batch: Batch, values: Floats, sums: Floats) -> None:
        """Add each leaf's value to the sums of the rows that reach it."""
        add_leaf_values(
            self._bins, self._n_bins, batch.variables, batch.sides, values, sums, self._rows,
            self._lists[1],
        )  # fmt: skip

    def last_draws(self) -> Ints:
        """How often the latest tree drew each row."""
        return (self._tallies >> 32) // self._bootstrap.multipliers
