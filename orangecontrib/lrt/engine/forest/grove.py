"""A fitted forest as plain data, which predicts with NumPy alone.

Trees lie end to end with their nodes in preorder, so they need no pointers: each node has a
variable, or LEAF; each split has a side for each of its variable's bins; each leaf has its shares.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..columns import Column, Floats, Ints

LEAF = -1
_WALKERS = 40_000  # pairs of a row and a tree that go down together, within the processor's cache
_STRIDE = 4  # levels between looks for the walkers that have arrived
_SHIFT = 24  # a walker's state is its node's place among the moves, and under that its variable


@dataclass(frozen=True)
class Binning:
    """A value up to `edges[k]`, and above the edge before, is in `bins[k]`."""

    column: Column
    edges: Floats
    bins: NDArray[np.uint16]
    n_bins: int  # also the bin of a missing value, and of a level that training did not have

    @classmethod
    def learn(cls, column: Column, values: Floats, bins: NDArray, n_bins: int) -> "Binning":
        """From the training values and their bins. Neighbouring bins meet halfway."""
        period, known = column.period, ~np.isnan(values)
        values, first = np.unique(column.reduced(values[known]), return_index=True)
        bins = bins[known][first]
        if column.levels is not None:
            of_level = np.full(len(column.levels), n_bins, np.uint16)
            of_level[values.astype(np.intp)] = bins
            values, bins = np.arange(len(of_level), dtype=float), of_level
        elif period is not None:
            values = np.r_[values[-1] - period, values, values[0] + period]
            bins = np.r_[bins[-1], bins, bins[0]]
        last = np.flatnonzero(bins[1:] != bins[:-1])
        low, high = values[last], values[last + 1]
        middles = low / 2 + high / 2
        return cls(column, np.where(middles < high, middles, low), bins[np.r_[last, -1]], n_bins)

    def apply(self, values: Floats) -> NDArray[np.uint16]:
        values = self.column.reduced(values)
        return np.where(np.isnan(values), self.n_bins, self.bins[self.edges.searchsorted(values)])


@dataclass(frozen=True)
class Grove:
    """A few trees."""

    variables: NDArray[np.int32]
    sides: NDArray[np.uint8]  # packed bits, 1 for left
    shares: NDArray[np.float32]  # a row a leaf, a column a class

    @property
    def n_trees(self) -> int:
        return 2 * len(self.shares) - len(self.variables)

    def add_shares(self, bins: NDArray[np.uint16], widths: Ints, sums: Floats) -> None:
        """`bins` has a row a case, and a first column of zeros for the leaves to read."""
        roots, moves = self._moves(widths)
        step = max(_WALKERS // len(roots), 1)
        for first in range(0, len(bins), step):
            leaves = self._walk(roots, moves, bins[first : first + step])
            sums[first : first + step] += self.shares.take(leaves, axis=0).sum(axis=0, dtype=float)

    def _moves(self, widths: Ints) -> tuple[Ints, Ints]:
        """The roots' states, and the next state from each node and bin.

        The leaves come first, and each has one move, to itself.
        """
        is_leaf = self.variables == LEAF
        splits = np.flatnonzero(~is_leaf)
        widths = widths[self.variables[splits]]
        states = np.empty(len(is_leaf), np.int64)
        states[is_leaf] = np.arange(len(self.shares)) << _SHIFT
        states[splits] = (len(self.shares) + widths.cumsum() - widths) << _SHIFT
        states += self.variables + 1

        # With splits counted up and leaves down, a right child is the next node at its parent's
        # count, and a root is the first at a count of 0 or less.
        steps = np.where(is_leaf, -1, 1)
        counts = steps.cumsum() - steps
        order = counts.argsort(kind="stable")
        following = np.empty_like(order)
        following[order[:-1]] = order[1:]
        roots = order[counts[order].searchsorted(-np.arange(self.n_trees))]

        left, right = (states[child].repeat(widths) for child in (splits + 1, following[splits]))
        goes_left = np.unpackbits(self.sides, count=len(left)).view(bool)
        return states[roots], np.concatenate([states[is_leaf], np.where(goes_left, left, right)])

    def _walk(self, roots: Ints, moves: Ints, bins: NDArray[np.uint16]) -> Ints:
        """The leaf of each tree and row."""
        states = roots.repeat(len(bins))
        origins = np.tile(np.arange(0, bins.size, bins.shape[1]), len(roots))
        leaves, walkers = np.empty_like(states), np.arange(len(states))
        while len(walkers):
            for _ in range(_STRIDE):
                cells = states & ((1 << _SHIFT) - 1)
                cells += origins
                states >>= _SHIFT
                states += bins.take(cells, mode="wrap")
                states = moves.take(states, mode="wrap")
            leaves[walkers] = states
            going = np.flatnonzero(states >= len(self.shares) << _SHIFT)
            states, origins, walkers = states.take(going), origins.take(going), walkers.take(going)
        return (leaves >> _SHIFT).reshape(len(roots), len(bins))


@dataclass(frozen=True)
class Forest:
    binnings: tuple[Binning, ...]
    groves: tuple[Grove, ...]
    classes: tuple[int, ...]  # the class of each column of shares

    @property
    def n_trees(self) -> int:
        return sum(grove.n_trees for grove in self.groves)

    @property
    def n_leaves(self) -> int:
        return sum(len(grove.shares) for grove in self.groves)

    @property
    def columns(self) -> list[Column]:
        """Those that some tree splits on."""
        used = np.zeros(len(self.binnings) + 1, bool)
        for grove in self.groves:
            used[grove.variables] = True
        return [self.binnings[at].column for at in np.flatnonzero(used[:-1])]

    def predict(self, values: Mapping[str, Floats], n_rows: int) -> Floats:
        """The mean over the trees of each class's share in a row's leaf."""
        bins = np.zeros((n_rows, len(self.binnings) + 1), np.uint16)
        for at, binning in enumerate(self.binnings, start=1):
            if binning.column.name in values:
                bins[:, at] = binning.apply(values[binning.column.name])
        widths = np.array([binning.n_bins + 1 for binning in self.binnings])
        sums = np.zeros((n_rows, len(self.classes)))
        for grove in self.groves:
            grove.add_shares(bins, widths, sums)
        return sums / sums.sum(axis=1, keepdims=True)
