"""The whole method, steps 1 to 5: forest, tree, pruning, cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from math import sqrt
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.random import SeedSequence

from .cases import Cases
from .columns import Floats, Kind
from .design import Design, build_design
from .fold_tree import Fold, start_fold
from .folds import HeldOut, deal
from .grow import grow, root_of
from .held_rows import Scales, scales_of
from .loader import compiled_grower
from .main_tree import MainTree
from .methods import Job, choose_parts, default_limits
from .parts import Branch, Ranker, SplitFinder, Watcher
from .progress import Progress
from .prune import pruning_sequence
from .sample import Sample, make_sample, thin_sample
from .settings import Settings
from .threads import Backlog, run_all, serial_blas, threads_for
from .tree import Node, Tree, choose
from .validate import cross_validate

# Of more rows, a fold's tree takes a random sample, as large as the geometric mean of this and all.
FOLD_ROWS = 100_000
# The compiled grower cannot be cancelled, so it gets only a fold of so much work: about 0.2 s.
# In a larger one the interpreter hardly counts.
COMPILED_UP_TO = 5_000_000


def fit_trees(
    cases: Cases, events: Sequence[int], settings: Settings, progress: Progress
) -> list[Tree]:
    """A tree for each class in `events`, against the other classes."""
    with serial_blas():
        design = build_design(cases, settings, progress.advance)
        return [
            _Fitting(
                cases, design, make_sample(cases.classes == event, cases.sampling),
                settings, lambda share=0.0: progress.advance(share / len(events)),
            ).run()
            for event in events
        ]  # fmt: skip


def _hand_over(backlog: Backlog, parts: tuple, branch: Branch) -> None:
    """Have a node grown by a task of its own, and so its children."""
    arguments: tuple = branch, *parts, partial(_hand_over, backlog, parts)
    backlog.add(partial(grow, *arguments), len(branch.node.rows))


@dataclass
class _Fitting:
    """One event's tree."""

    cases: Cases
    design: Design
    sample: Sample
    settings: Settings
    advance: Callable[..., None]

    def __post_init__(self) -> None:
        settings = self.settings
        self.case_count = self.sample.counts.sum()
        self.max_depth, self.min_leaf = default_limits(settings, self.case_count, self.design)
        self.n_jobs = threads_for(settings.n_jobs, len(self.sample.w))
        # In progress, the forests count 5, the main tree 5, and a fold's tree 2.
        self.unit = 1 / (5 + 5 + 2 * settings.folds * settings.prune)

    def run(self) -> Tree:
        settings, cases = self.settings, self.cases
        # Separate streams, so that the grown tree does not depend on how it is pruned.
        forest_seed, deal_seed = SeedSequence(settings.random_state).spawn(2)
        held_out = []
        if settings.prune and self.max_depth > 0 and self.case_count >= 2 * self.min_leaf:
            held_out = deal(self.sample, settings.folds, deal_seed)
        pilot, *pilots = self._pilots(held_out, forest_seed, deal_seed)
        grown: dict[int, Node] = {}
        main_tree = Backlog(lambda: self._grow_main(pilot(), main_tree, grown))
        fold_tasks = []
        if held_out:
            grow_fold = partial(self._grow_fold, scales_of(cases))
            fold_tasks = [partial(grow_fold, *own) for own in zip(held_out, pilots, strict=True)]
        # A thread that finds no fold left helps with the main tree, but CART's parts serve one.
        helpers = 0 if settings.method == "cart" else effective_n_jobs(self.n_jobs) - 1
        tasks: list[Callable[[], Any]] = [main_tree.work, *fold_tasks, *[main_tree.work] * helpers]
        folds = run_all(tasks, self.n_jobs)[1 : 1 + len(fold_tasks)]
        nodes = {number: grown[number] for number in sorted(grown, key=bin)}  # depth first
        sequence = pruning_sequence(nodes, settings.loss)
        tree = partial(Tree, nodes, method=settings.method, loss=settings.loss)
        if not held_out:
            return tree(sequence, step=0)
        sequence = cross_validate(sequence, folds, self.sample, settings)
        return tree(sequence, choose(sequence))

    def _pilots(
        self, held_out: list[HeldOut], forest_seed: SeedSequence, deal_seed: SeedSequence
    ) -> Sequence[Callable[[], Floats | None]]:
        """p̃ for the main tree, then for each fold."""
        if self.cases.pilot is not None or self.settings.method != "guide":
            self.advance(5 * self.unit)
            return [lambda: self.cases.pilot] * (1 + len(held_out))
        from .forest.pilot import pilot_estimates

        return pilot_estimates(
            self.cases, self.sample, held_out, self.settings.textbook, forest_seed, deal_seed,
            self.n_jobs, lambda share: self.advance(5 * self.unit * share),
        )  # fmt: skip

    def _grow_main(self, pilot: Floats | None, backlog: Backlog, nodes: dict[int, Node]) -> None:
        """Start the tasks that fill `nodes`."""
        searcher, ranker = self._parts(self.sample, pilot, True, self.min_leaf)
        keeper = MainTree(self.cases, self.design, self.sample, nodes)
        parts = self.design.values, searcher, ranker, keeper, self.max_depth
        _hand_over(backlog, parts, root_of(searcher))

    def _grow_fold(
        self, scales: Scales, held_out: HeldOut, pilot_of: Callable[[], Floats | None]
    ) -> Fold:
        pilot, sample, min_leaf = pilot_of(), held_out.taken_from(self.sample), self.min_leaf
        if len(sample.w) > FOLD_ROWS and not self.settings.textbook:
            share, rng = sqrt(FOLD_ROWS / len(sample.w)), np.random.default_rng(held_out.rows[:100])
            sample = thin_sample(sample, share, rng)
            min_leaf *= share
        searcher, ranker = self._parts(sample, pilot, False, min_leaf)
        root, depth = root_of(searcher), self.max_depth
        rows = len(root.node.rows)
        n, values, ranks = float(sample.w.sum()), self.design.values, self.cases.ranks
        leaves = int(min(rows, sample.counts.sum() / min_leaf + 2, 2**depth)) + 1
        counts_errors = self.settings.loss != "deviance"
        keeper = start_fold(ranks, scales, values, held_out.rows, counts_errors, depth, leaves)
        grower, module = grow, compiled_grower(self.settings)
        if module and self._work(rows, leaves) <= COMPILED_UP_TO:
            grower = import_module(f"{__package__}.{module}").grow_compiled
        grower(root, values, searcher, ranker, keeper, depth, None)
        return keeper.result(held_out, n)

    def _work(self, rows: int, leaves: int) -> int:
        """In values read at each level. A leaf costs 50 rows, and a row 10 columns more."""
        cases = self.cases
        work = (rows + 50 * leaves) * (len(cases.columns) + 10)
        if self.settings.method == "cart":  # which tries pairs of angles in every node
            for angles in cases.n_ranks[cases.kinds == int(Kind.CYCLIC)].tolist():
                work += 2 * angles * min(rows, leaves * angles)
        return work

    def _parts(
        self, sample: Sample, pilot: Floats | None, is_main: bool, min_leaf: float
    ) -> tuple[SplitFinder, Ranker]:
        work = self.unit * (5 if is_main else 2) / sample.w.sum()
        watcher = Watcher(lambda cases: self.advance(cases * work))
        return choose_parts(
            Job(self.cases, self.design, sample, self.settings, pilot, is_main, min_leaf, watcher)
        )
