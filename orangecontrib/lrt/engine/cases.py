"""The training rows, encoded once for the forest and for every tree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .columns import Column, Floats, Ints, Kind
from .sampling import SamplingDesign
from .threads import run_all, threads_for

Ranks = NDArray[np.uint16]

MOST_RANKS = 65_535  # beyond so many distinct values, neighbours share a rank


@dataclass(frozen=True)
class Cases:
    """Distinct rows with their sampling design.

    Equal rows of one group and sampling weight are merged, so a table of counts and the same table
    written out give the same tree. The rows of a group are adjacent.
    Arrays have one row a column; `ranks` covers the split variables only, and codes a missing value
    as one past the last.
    """

    columns: tuple[Column, ...]
    values: Floats
    classes: Ints
    sampling: SamplingDesign
    pilot: Floats | None
    splitters: tuple[int, ...]  # the index in `columns` of each split variable
    kinds: Ints
    distinct: tuple[Floats, ...]  # the first value of each rank
    last: tuple[Floats, ...]  # and the last, which differs only where values share a rank
    ranks: Ranks
    n_ranks: Ints

    @cached_property
    def split_columns(self) -> tuple[Column, ...]:
        return tuple(self.columns[index] for index in self.splitters)

    @cached_property
    def group_correlations(self) -> Floats:
        """For each split variable, how far its values agree within a group, from 0 to 1."""
        correlations = np.zeros(len(self.splitters))
        if self.sampling.groups is not None:
            for index, (ranks, rank_count) in enumerate(zip(self.ranks, self.n_ranks, strict=True)):
                bins = ranks.astype(np.int64)
                if self.kinds[index] != Kind.CATEGORICAL and rank_count > 4:
                    bins = 4 * bins // rank_count
                correlations[index] = self.sampling.compute_group_agreement(bins)
        return correlations


def encode(
    columns: Sequence[Column],
    values: Floats,
    classes: Ints,
    sampling: SamplingDesign,
    pilot: Floats | None = None,
    *,
    textbook: bool = False,
    merge: bool = True,
    n_jobs: int | None = 1,
    check: Callable[[], None] = lambda: None,
) -> Cases:
    """Encode `values`, which has one row a column. Weights must be positive."""
    kept = np.arange(len(classes))
    if merge:
        keys = [*map(Column.reduced, columns, values), classes, *([] if pilot is None else [pilot])]
        kept, sampling = _merge_equal_rows(keys, sampling)
    if sampling.groups is not None:
        order = sampling.groups.argsort(kind="stable")
        kept, sampling = kept[order], sampling.take(order)
    if len(kept) < len(classes) or sampling.groups is not None:
        values, classes = values.take(kept, axis=1), classes[kept]
        pilot = None if pilot is None else pilot[kept]

    splitters = tuple(index for index, column in enumerate(columns) if column.splits)
    ranks = np.empty((len(splitters), len(classes)), np.uint16)

    def encode_column(at: int) -> tuple[Floats, Floats]:
        check()
        column = columns[splitters[at]]
        return _rank(column, column.reduced(values[splitters[at]]), textbook, ranks[at])

    tasks = [partial(encode_column, at) for at in range(len(splitters))]
    encoded = run_all(tasks, threads_for(n_jobs, len(classes), compiled=False))
    return Cases(
        columns=tuple(columns),
        values=np.ascontiguousarray(values),
        classes=classes,
        sampling=sampling,
        pilot=pilot,
        splitters=splitters,
        kinds=np.array([columns[index].kind for index in splitters], np.int64),
        distinct=tuple(first for first, _ in encoded),
        last=tuple(last for _, last in encoded),
        ranks=ranks,
        n_ranks=np.array([len(first) for first, _ in encoded], np.int64),
    )


def _rank(column: Column, values: Floats, textbook: bool, ranks: Ranks) -> tuple[Floats, Floats]:
    """Fill in each row's rank, and return the first and last value of each, in search order."""
    if column.kind is Kind.CATEGORICAL:
        # In order of appearance, so that no tie depends on how the levels are listed.
        codes, levels = pd.factorize(values)
        ranks[:] = np.where(codes < 0, len(levels), codes)
        return levels, levels
    order = values.argsort()[: len(values) - np.count_nonzero(np.isnan(values))]
    if column.period is not None and len(order) and not textbook:
        # The circle is opened at its widest gap, so that rotating the angles changes nothing.
        gaps = np.diff(values[order], prepend=values[order[-1]] - column.period)
        starts = gaps.nonzero()[0]
        widest = gaps[starts] >= gaps.max() - 1e-7 * column.period
        first_rows = np.minimum.reduceat(order, starts)
        order = np.roll(order, -starts[widest][first_rows[widest].argmin()])
    ordered, starts_rank = values[order], np.ones(len(order), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts_rank[1:])
    if (count := np.count_nonzero(starts_rank)) > MOST_RANKS:
        kept = starts_rank.nonzero()[0][:: -(-count // MOST_RANKS)]
        starts_rank[:], starts_rank[kept] = False, True
    first = ordered[starts_rank]
    ranks[:] = len(first)
    ranks[order] = starts_rank.cumsum(dtype=np.uint16) - 1
    return first, first if count == len(first) else ordered[np.roll(starts_rank, -1)]


def _merge_equal_rows(keys: list[NDArray], sampling: SamplingDesign) -> tuple[Ints, SamplingDesign]:
    """Return the first row of each set of equal rows, in table order, and the sets' design."""
    weights, counts, groups = sampling
    if (
        sampling.has_sampling_weights
    ):  # in single precision, or their scale would decide by rounding
        keys = [*keys, (weights / counts).astype(np.float32).astype(np.float64)]
    if groups is not None:
        keys = [*keys, groups]
    fingerprints = np.zeros(len(weights), np.uint64)
    for key in keys:
        # Adding 0 turns -0.0 into 0.0, and NaN has many bit patterns too.
        fingerprints += np.fmin(key + 0.0, np.inf).view(np.uint64)
        fingerprints ^= fingerprints >> np.uint64(32)
        fingerprints *= np.uint64(0x9E3779B97F4A7C15)
        fingerprints ^= fingerprints >> np.uint64(29)
    if np.diff(np.sort(fingerprints)).all():  # far cheaper than the hash table below
        return np.arange(len(weights)), sampling
    sets = pd.factorize(fingerprints)[0]
    first = np.flatnonzero(np.diff(np.maximum.accumulate(sets), prepend=-1))
    groups = None if groups is None else groups[first]
    weights, counts = (np.bincount(sets, amounts).astype(float) for amounts in (weights, counts))
    return first, SamplingDesign(weights, counts, groups)
