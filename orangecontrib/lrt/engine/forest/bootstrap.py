"""How a forest's tree draws its sample, and what each drawn row adds to the integer tallies."""

from typing import NamedTuple

import numpy as np

from ..columns import Floats, Ints
from ..sampling import SamplingDesign

MAX_CASES = 2**30  # a tally has 31 bits for them
MAX_DRAWS = 16  # of a unit whose mean is at most 1, from a 32-bit uniform number
_RESOLUTION = 256  # sampling weights are rounded to this fraction of an effective case


class Bootstrap(NamedTuple):
    """A Poisson bootstrap, which draws a row that stands for 50 cases as it would draw 50 rows.

    Attributes
    ----------
    means : (row_count,) how often each row is drawn on average
    zero_chances : (row_count,) the probability of no draw. If empty, each row is drawn once.
    units : (row_count,) rows with the same index get the same random number, and so the same draws
    multipliers : (row_count,) what one draw of each row adds to a tally's cases
    resolution : what an effective case adds to a tally's cases
    """

    means: Floats
    zero_chances: Floats
    units: Ints
    multipliers: Ints
    resolution: float

    @property
    def expected_total(self) -> float:
        return float(self.means @ self.multipliers)

    @property
    def max_total(self) -> float:
        """An upper bound on the cases in a tree's tally."""
        is_simple = self.resolution == 1
        return 2 * self.expected_total + 100 if is_simple else MAX_DRAWS * self.expected_total


def make_identity(row_count: int) -> Bootstrap:
    """Return the bootstrap that takes each row once."""
    ones = np.ones(row_count)
    return Bootstrap(ones, np.empty(0), np.arange(row_count), ones.astype(np.int64), 1.0)


def make_bootstrap(design: SamplingDesign, max_cases: int = MAX_CASES) -> Bootstrap:
    """Return the bootstrap of the groups of `design`, or else of at most `max_cases` of its cases.

    A sampling weight changes what a draw counts for, and never the number of draws.
    """
    max_total = MAX_CASES if design.is_simple else MAX_CASES // (2 * MAX_DRAWS)
    if design.groups is None:
        case_count = design.counts.sum()
        means = design.counts * (min(case_count, max_cases, max_total) / case_count)
        units, weights = np.arange(len(means)), design.weights / np.maximum(design.counts, 1)
    else:
        means, units, weights = (design.counts > 0).astype(float), design.groups, design.weights
    if design.is_simple:
        return Bootstrap(means, np.exp(-means), units, np.ones(len(means), np.int64), 1.0)
    weights = weights / design.typical_weight
    resolution = min(_RESOLUTION, max_total / float(means @ weights))
    multipliers = np.maximum(np.rint(weights * resolution), 1).astype(np.int64)
    return Bootstrap(means, np.exp(-means), units, multipliers, resolution)
