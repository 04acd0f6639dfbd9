"""The forest as a model of its own: its trees are kept, and tested on the cases they left out."""

from functools import partial

import numpy as np

from ..cases import Cases
from ..columns import Floats, Ints
from ..progress import Progress
from ..sampling import SamplingDesign
from ..threads import run_all, serial_blas, threads_for
from .bins import Binned, bin_cases
from .bootstrap import make_bootstrap
from .grove import Binning, Forest, Grove
from .grower import Grower, tree_seeds
from .settings import ForestSettings

_TASKS = 10  # not the number of threads, which must not change the result
_MOST_SUMS = 50_000_000  # each task has one for each row and class
_GROVE = 10  # trees


def fit_forest(cases: Cases, settings: ForestSettings, progress: Progress) -> tuple[Forest, Floats]:
    """The forest, and each row's out-of-bag shares of its classes: NaN if every tree drew it."""
    codes, classes = in_order_of_appearance(cases.classes)
    binned = bin_cases(cases, settings.n_jobs, progress.advance)
    seeds = tree_seeds(np.random.SeedSequence(settings.random_state), settings.n_trees)
    n_tasks = min(_TASKS, -(-len(seeds) // _GROVE), 2 + _MOST_SUMS // (len(classes) * len(codes)))
    tasks = [
        partial(_grow, binned, cases.sampling, classes, len(codes), settings, own, progress)
        for own in np.array_split(seeds, n_tasks)
    ]
    with serial_blas():
        groves, sums = zip(*run_all(tasks, threads_for(settings.n_jobs, len(classes))), strict=True)
    binnings = []
    for index, bins, n_bins in zip(
        cases.splitters, binned.bins, binned.n_bins.tolist(), strict=True
    ):
        progress.advance()
        binnings.append(Binning.learn(cases.columns[index], cases.values[index], bins, n_bins))
    forest = Forest(tuple(binnings), tuple(grove for own in groves for grove in own), codes)
    unseen = sum(sums[1:], sums[0])
    with np.errstate(invalid="ignore"):
        return forest, (unseen / unseen.sum(axis=0)).T


def in_order_of_appearance(classes: Ints) -> tuple[tuple[int, ...], Ints]:
    """The classes that occur, and each row's place among them, however they are listed."""
    codes, first, places = np.unique(classes, return_index=True, return_inverse=True)
    order = first.argsort()
    return tuple(codes[order].tolist()), order.argsort()[places]


def _grow(
    binned: Binned, design: SamplingDesign, classes: Ints, n_classes: int,
    settings: ForestSettings, seeds: Ints, progress: Progress,
) -> tuple[list[Grove], Floats]:  # fmt: skip
    bootstrap, min_leaf = make_bootstrap(design), settings.min_leaf
    if min_leaf is not None and design.groups is None:  # huge counts are drawn in part
        min_leaf *= bootstrap.means.sum() / design.counts.sum()
    grower = Grower(*binned, bootstrap, n_classes, tries=settings.max_features, min_leaf=min_leaf)
    # Of a row that stands for w cases, k draws leave out the share (1 − 1/w)^k on average.
    repeated = np.flatnonzero((design.counts > 1) & (design.groups is None))
    log_missed = np.log1p(-1 / design.counts[repeated])
    groves, sums = [], np.zeros((n_classes, len(classes)))
    for first in range(0, len(seeds), _GROVE):
        trees = []
        for seed in seeds[first : first + _GROVE, None]:
            tree, leaves = grower.grow(classes, seed), np.zeros(len(classes))
            grower.add(tree, np.arange(len(tree.shares), dtype=float), leaves)
            draws = grower.last_draws()
            left_out = (draws == 0).astype(float)
            left_out[repeated] = np.exp(draws[repeated] * log_missed)
            sums += tree.shares.T.take(leaves.astype(np.intp), axis=1) * left_out
            trees.append((tree.variables, tree.sides, tree.shares))
            progress.advance(1 / settings.n_trees)
        variables, sides, shares = map(np.concatenate, zip(*trees, strict=True))
        groves.append(
            Grove(variables.astype(np.int32), np.packbits(sides), shares.astype(np.float32))
        )
    return groves, sums
