"""Variable importance: the nodes' chi-squared values, against those of shuffled data."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..cases import Cases
from ..columns import Floats, Ints, Mask
from ..progress import Progress
from ..threads import run_all, serial_blas, threads_for
from .bins import bin_cases
from .bootstrap import make_identity
from .fit import in_order_of_appearance
from .grower import Grower
from .kernels import Bins
from .permutation import draw_cases, permute_cases
from .settings import ForestSettings

PERMUTATIONS = 399  # with the real data they make 400, so that 5% is a whole number of them
_LEVELS = 4
_CLEAR = 1.5  # thresholds, beyond which a variable is no noise
_TASKS = 7
_ONE_TREE = np.zeros(1, np.int64)


def importance(cases: Cases, settings: ForestSettings, progress: Progress) -> tuple[Floats, Floats]:
    """Each split variable's evidence as a multiple of its own threshold, and its p-value.

    The threshold is what the variable exceeds in 5% of shuffles. Whatever its levels or missing
    values add to its evidence, they add to its threshold too.
    """
    draw_seed, first, second = np.random.SeedSequence(settings.random_state).spawn(3)
    _, classes = in_order_of_appearance(cases.classes)
    rows, blocks = draw_cases(classes, cases.sampling, np.random.default_rng(draw_seed))
    if not len(rows):
        return np.zeros(len(cases.kinds)), np.ones(len(cases.kinds))
    binned = bin_cases(cases, settings.n_jobs, progress.advance)
    test = _Test(
        binned.n_bins,
        cases.kinds,
        binned.bins.take(rows, axis=1),
        classes[rows],
        blocks,
        settings.n_jobs,
        progress,
    )
    with serial_blas():
        scores, p_values = test.run(np.zeros(len(cases.kinds), bool), first)
        # Real effects give a fuller tree, in which noise is tested more often. So the doubtful
        # variables are measured again, against shuffles that leave the clear effects in place.
        clear = scores > _CLEAR
        if clear.any() and not clear.all():
            scores, p_values = np.where(clear, (scores, p_values), test.run(clear, second))
    return scores, p_values


@dataclass(frozen=True)
class _Test:
    n_bins: Ints
    kinds: Ints
    bins: Bins
    classes: Ints
    blocks: list[Ints]
    n_jobs: int | None
    progress: Progress

    def run(self, kept: Mask, seed: np.random.SeedSequence) -> tuple[Floats, Floats]:
        """Scores and p-values, where the `kept` variables stay with the outcome in a shuffle."""
        tasks = [partial(self._shuffled, kept, own) for own in seed.spawn(_TASKS)]
        n_jobs = threads_for(self.n_jobs, len(self.classes))
        real = self._evidence(self._grower(self.bins), self.classes)
        shuffled = np.sort(np.concatenate(run_all(tasks, n_jobs)), axis=0)
        thresholds = shuffled[-(PERMUTATIONS + 1) // 20]
        scores = np.divide(real, thresholds, out=0 * real, where=thresholds > 0)
        # Few cases give few values, and a tie must not pass by rounding.
        as_high = (shuffled >= real * (1 - 1e-9)).sum(axis=0)
        return scores.round(9), (1 + as_high) / (PERMUTATIONS + 1)

    def _shuffled(self, kept: Mask, seed: np.random.SeedSequence) -> list[Floats]:
        rng, bins, staying = np.random.default_rng(seed), self.bins.copy(), self.bins[kept]
        grower, found = self._grower(bins), []
        for _ in range(PERMUTATIONS // _TASKS):
            order = permute_cases(len(self.classes), self.blocks, rng)
            bins[kept] = staying.take(order, axis=1)
            found.append(self._evidence(grower, self.classes[order]))
        return found

    def _grower(self, bins: Bins) -> Grower:
        return Grower(
            bins, self.n_bins, self.kinds, make_identity(len(self.classes)), 2,
            tries=len(bins), min_leaf=max(5, len(self.classes) // 50), max_depth=_LEVELS,
        )  # fmt: skip

    def _evidence(self, grower: Grower, classes: Ints) -> Floats:
        """From one tree, or from one for each class against the rest."""
        events = np.flatnonzero(np.bincount(classes))
        events = events[1:] if len(events) == 2 else events
        evidence = np.zeros(len(self.bins))
        for event in events:
            evidence += grower.grow((classes == event).astype(np.int64), _ONE_TREE).evidence
            self.progress.advance(0.5 / (PERMUTATIONS + 1) / len(events))
        return evidence
