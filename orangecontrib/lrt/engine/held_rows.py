"""Sending a fold's held-out rows down its tree, by their ranks, as the worded split would."""

from math import inf
from typing import NamedTuple

import numpy as np

from .cases import Cases, Ranks
from .columns import Floats, Ints, Kind, Mask
from .compiled import kernel


class Scales(NamedTuple):
    """The value at each rank of each split variable, end to end."""

    values: Floats
    starts: Ints
    periods: Floats  # infinite for an ordinal variable, and 0 for a category


def scales_of(cases: Cases) -> Scales:
    columns = cases.split_columns
    periods = [0 if own.kind is Kind.CATEGORICAL else own.period or inf for own in columns]
    return Scales(
        np.concatenate([*cases.distinct, []]),
        np.append(0, cases.n_ranks.cumsum()),
        np.array(periods, float),
    )


@kernel("u2[:, ::1], f8[::1], i8[::1], f8[::1], i8, i8[::1], b1[::1], b1, i8[::1]")
def send_down(
    ranks: Ranks, values: Floats, starts: Ints, periods: Floats, variable: int, seen: Ints,
    left: Mask, otherwise: bool, rows: Ints,
) -> int:  # fmt: skip
    """Move the rows that go left to the front, and count them.

    `seen` has the node's ranks, rising, and `left` their sides. Another number goes with the
    nearest of those. Another level or a missing value goes with the node's missing values, and
    where there were none, as `otherwise` says.
    """
    start, period, known = starts[variable], periods[variable], len(seen)
    missing = starts[variable + 1] - start
    if seen[known - 1] == missing:
        otherwise, known = left[known - 1], known - 1
    count = 0
    for at in range(len(rows)):
        row = rows[at]
        rank, low, span = ranks[variable, row], 0, known
        while span > 1:
            low += (span >> 1) * (seen[np.uint64(low + (span >> 1))] <= rank)
            span -= span >> 1
        goes_left = left[low]
        if seen[low] != rank:
            goes_left = otherwise
            if period > 0 and rank != missing:
                below = low if seen[low] < rank else known - 1
                above, value = below + 1 if below + 1 < known else 0, values[start + rank]
                down, up = value - values[start + seen[below]], values[start + seen[above]] - value
                down, up = down + period if down < 0 else down, up + period if up < 0 else up
                goes_left = left[below if down <= up * (1 + 1e-9) else above]
        rows[at], rows[count] = rows[count], row
        count += goes_left
    return count
