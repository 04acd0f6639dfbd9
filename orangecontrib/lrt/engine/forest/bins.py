"""The split variables as a forest reads them: levels, or at most a hundred quantile bins."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..cases import Cases, Ranks
from ..columns import Ints, Kind
from ..threads import run_all, threads_for

MOST_BINS = 100


class Binned(NamedTuple):
    bins: Ranks  # one row a variable; a missing value is one past the last bin
    n_bins: Ints
    kinds: Ints


def bin_cases(
    cases: Cases, n_jobs: int | None = 1, check: Callable[[], None] = lambda: None
) -> Binned:
    bins, n_bins = cases.ranks.copy(), cases.n_ranks.copy()

    def join_ranks(at: int) -> None:
        check()
        counts = np.bincount(bins[at], cases.sampling.counts, n_bins[at] + 1)[:-1]
        quantiles = ((counts.cumsum() - counts / 2) / counts.sum() * MOST_BINS).astype(np.int64)
        # A missing value comes last, with a quantile of its own.
        bin_of_rank = (np.diff(quantiles, prepend=quantiles[0], append=-1) != 0).cumsum()
        bins[at], n_bins[at] = bin_of_rank.astype(np.uint16)[bins[at]], bin_of_rank[-1]

    many = (cases.kinds != int(Kind.CATEGORICAL)) & (cases.n_ranks > MOST_BINS)
    tasks = [partial(join_ranks, at) for at in many.nonzero()[0]]
    run_all(tasks, threads_for(n_jobs, len(cases.classes), compiled=False))
    return Binned(bins, n_bins, cases.kinds)
