"""Dealing the cases out over the folds."""

from typing import Literal, NamedTuple

import numpy as np

from .columns import Floats, Ints
from .sample import Sample

_MOST_CASES = 10**9 - 1  # what NumPy's hypergeometric sampler takes


class HeldOut(NamedTuple):
    rows: Ints
    w: Floats
    counts: Floats

    def taken_from(self, sample: Sample) -> Sample:
        w, counts = sample.w.copy(), sample.counts.copy()
        w[self.rows] -= self.w
        counts[self.rows] -= self.counts
        return sample._replace(w=w, counts=counts)


NOTHING = HeldOut(np.empty(0, np.int64), np.empty(0), np.empty(0))


def deal(sample: Sample, folds: int, seed: np.random.SeedSequence) -> list[HeldOut]:
    """What each fold holds out: the cases of each class, dealt out evenly and at random.

    A row's cases fall as so many rows would. Equal shares would make every fold a copy of the
    whole table, and overfitting could not show. A case keeps its whole sampling weight, and a
    group stays in one fold.
    """
    rng = np.random.default_rng(seed)
    if len(sample.groups):
        return _deal_groups(sample, folds, rng)
    cases = np.clip(sample.counts, 1, _MOST_CASES // len(sample.w)).astype(np.int64)
    folds = min(folds, int(cases.sum()))
    classes = [np.flatnonzero(sample.y), np.flatnonzero(sample.y == 0)]
    totals = [int(cases[rows].sum()) for rows in classes]
    # Shuffling the cases themselves is quicker, as long as they are few to a row.
    method: Literal["count", "marginals"]
    method = "count" if sum(totals) <= 4 * len(cases) else "marginals"
    remaining, held_out = cases.copy(), []
    for fold in range(folds):
        drawn = np.zeros(len(cases), np.int64)
        for rows, total, turn in zip(classes, totals, (0, totals[0]), strict=True):
            share = total // folds + ((fold - turn) % folds < total % folds)
            drawn[rows] = rng.multivariate_hypergeometric(remaining[rows], share, method=method)
        remaining -= drawn
        held = drawn.nonzero()[0]
        w, counts = sample.w[held], sample.counts[held]
        held_counts = np.round(counts * drawn[held] / cases[held])
        # A whole row must leave a weight of exactly 0 behind.
        held_w = np.where(held_counts == counts, w, w / counts * held_counts)
        held_out.append(HeldOut(held, held_w, held_counts))
    return held_out


def _deal_groups(sample: Sample, fold_count: int, rng: np.random.Generator) -> list[HeldOut]:
    """Assign whole groups in turn, ordered by event rate and size, so that the folds are alike."""
    sizes = np.bincount(sample.groups, sample.counts)
    rates = np.bincount(sample.groups, sample.counts * sample.y) / sizes
    # Coarse keys leave ties, which the seed decides.
    order = np.lexsort((rng.random(len(sizes)), np.log2(sizes).round(), np.ceil(4 * rates)))
    fold_count = min(fold_count, len(sizes))
    fold_of_row = (order.argsort() % fold_count)[sample.groups]
    fold_rows = (np.flatnonzero(fold_of_row == fold) for fold in range(fold_count))
    return [HeldOut(rows, sample.w[rows], sample.counts[rows]) for rows in fold_rows]
