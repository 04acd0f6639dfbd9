"""The compiled tests of a node's variables: the signs of p̃ − p̂, and the score of y − p̂."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import void
from numba.extending import intrinsic

from ..arithmetic import line_gain, logistic
from ..cases import Ranks
from ..columns import Floats, Ints, Kind, Mask
from ..compiled import helper, kernel
from .chi_squared import pearson

_CATEGORICAL = int(Kind.CATEGORICAL)
# What is summed over a group: the two rows of the sign table, then the gradient and Hessian of an
# intercept and a slope on the node's logit, and the number of cases.
ABOVE, BELOW, G0, G1, H00, H01, H11, CASES = range(8)
SUMS = 8  # whole vector registers
_BLOCK = 256  # rows at a time, so that their sums stay in the cache


class Tests(NamedTuple):
    """Of each split variable in a node."""

    statistics: Floats  # [the signs or the score, variable]
    df: Floats
    varies: Mask
    minorities: Floats  # the cases outside the variable's largest group
    quartiles: Ints
    sums: Floats  # [group, ABOVE to CASES]


@intrinsic
def _add_sums(_: Any, totals: Any, group: Any, each: Any, at: Any) -> tuple:
    """totals[group] += each[at], in vector instructions. numba would add them one by one."""
    vector = ir.VectorType(ir.DoubleType(), SUMS)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def address(place: int) -> Any:
            array = context.make_array(signature.args[place])(context, builder, arguments[place])
            start = builder.bitcast(array.data, vector.as_pointer())
            return builder.gep(start, [arguments[place + 1]])

        target, source = address(0), address(2)
        total = builder.fadd(builder.load(target, align=8), builder.load(source, align=8))
        builder.store(total, target, align=8)

    return void(totals, group, each, at), generate


@helper
def _fill_row_sums(
    rows: Ints, logits: Floats, pivot: float, y: Floats, w: Floats, counts: Floats, pilot: Floats,
    p: Floats, each: Floats,
) -> None:  # fmt: skip
    for at in range(len(rows)):
        p[at] = logistic(logits[at])[0]
    for at in range(len(rows)):
        row, x = np.uint64(rows[at]), logits[at] - pivot
        residual, variance = w[row] * (y[row] - p[at]), w[row] * p[at] * (1 - p[at])
        # The margin keeps rounding from deciding the sign where p̃ and p̂ are the same proportion.
        above = w[row] * (pilot[row] > p[at] * (1 + 1e-7))
        each[at, ABOVE], each[at, BELOW] = above, w[row] - above
        each[at, G0], each[at, G1] = residual, residual * x
        each[at, H00], each[at, H01], each[at, H11] = variance, variance * x, variance * x * x
        each[at, CASES] = counts[row]


@helper
def _find_quartiles(ranks: Ranks, w: Floats, n_ranks: int, counts: Floats, quartiles: Ints) -> None:
    """The lowest ranks that have a quarter, a half and three quarters of the known cases.

    Many ranks are counted in buckets first, then one by one in the three buckets that matter.
    """
    shift = 0
    while n_ranks > 256 and 1 << 2 * shift < n_ranks:
        shift += 1
    n_buckets, width = (n_ranks >> shift) + 1, 1 << shift
    for at in range(n_buckets + 3 * width):
        counts[at] = 0.0
    known = 0.0
    for at in range(len(ranks)):
        weight = w[at] * (ranks[at] < n_ranks)
        counts[ranks[at] >> shift] += weight
        known += weight
    bucket, below = 0, 0.0
    for quarter in range(3):
        wanted = known * (quarter + 1) / 4 * (1 - 1e-12)
        while bucket < n_buckets - 1 and below + counts[bucket] < wanted:
            below += counts[bucket]
            bucket += 1
        rank = bucket << shift
        if shift:
            fine = counts[n_buckets + quarter * width :]
            for at in range(len(ranks)):
                if ranks[at] >> shift == bucket:
                    fine[ranks[at] - rank] += w[at]
            reached = below + fine[0]
            while reached < wanted and (rank + 1) >> shift == bucket:
                rank += 1
                reached += fine[rank & (width - 1)]
        quartiles[quarter] = min(rank, n_ranks - 1)


@helper
def _score_test(
    sums: Floats, start: int, stop: int, fitted: bool, nominal: bool
) -> tuple[float, int]:
    """Does each group need its own intercept and slope? The statistic and its df."""
    g0 = g1 = h00 = h01 = h11 = 0.0
    for group in range(start, stop):
        g0, g1 = g0 + sums[group, G0], g1 + sums[group, G1]
        h00, h01, h11 = h00 + sums[group, H00], h01 + sums[group, H01], h11 + sums[group, H11]
    noise = 1e-9 * h11 + 1e-14 * h00
    own_lines = own_levels = pull = spread = 0.0
    trend_g1 = trend_h01 = trend_h11 = 0.0  # of a line through the groups' intercepts
    groups = slopes = 0
    for group in range(start, stop):
        own, place = sums[group], group - start
        if own[H00] > 1e-12:
            own_lines += line_gain(own[G0], own[G1], own[H00], own[H01], own[H11], noise)
            own_levels += own[G0] ** 2 / own[H00]
            groups += 1
            centre = own[H01] / own[H00]
            if own[H11] - centre * own[H01] > noise:
                pull += own[G1] - centre * own[G0]
                spread += own[H11] - centre * own[H01]
                slopes += 1
            trend_g1 += place * own[G0]
            trend_h01, trend_h11 = trend_h01 + place * own[H00], trend_h11 + place**2 * own[H00]
    if groups < 2:
        return 0.0, 0
    if not fitted:
        explained = line_gain(g0, g1, h00, h01, h11, noise)
        terms = 1 + (h11 - h01 * h01 / h00 > noise)
    else:
        # What the variable's own terms could explain is no reason to split: a level for each
        # category, or a trend. That holds however far the ridge has held those terms back.
        trend = line_gain(g0, trend_g1, h00, trend_h01, trend_h11, 1e-9 * h00)
        explained = (own_levels if nominal else trend) + (pull * pull / spread if slopes else 0.0)
        terms = (groups if nominal else 2) + (slopes > 0)
    return max(own_lines - explained, 0.0), max(groups + slopes - terms, 0)


@kernel("u2[:, ::1], i8[::1], i8[::1], i8[::1], f8[::1], i8, b1")
def find_quartiles(
    ranks: Ranks, n_ranks: Ints, kinds: Ints, rows: Ints, w: Floats, spacing: int, textbook: bool
) -> Ints:
    """Step 2(d): each ordered variable's quartiles, as ranks, among every `spacing`th row."""
    count, quartiles = (len(rows) - 1) // spacing + 1, np.empty((len(kinds), 3), np.int64)
    own_ranks, own_w, counts = np.empty(count, np.uint16), np.empty(count), np.empty(1100)
    for at in range(count):
        own_w[at] = w[rows[at * spacing]]
    for variable in range(len(kinds)):
        cuts = quartiles[variable]
        cuts[0] = cuts[1] = cuts[2] = 0
        if kinds[variable] == _CATEGORICAL or (n_ranks[variable] <= 2 and not textbook):
            continue
        column, highest = ranks[variable], -1
        for at in range(count):
            rank = own_ranks[at] = column[np.uint64(rows[at * spacing])]
            highest = max(highest, rank if rank < n_ranks[variable] else -1)
        _find_quartiles(own_ranks, own_w, n_ranks[variable], counts, cuts)
        for quarter in range(0 if textbook else 3):
            # A variable that is mostly at its maximum would otherwise fall into one group.
            cuts[quarter] = max(min(cuts[quarter], highest - 1), 0)
    return quartiles


@kernel(
    "u2[:, ::1], i8[::1], i8[::1], b1[::1], i8[::1], i8[:, ::1], i8[::1], f8[::1], f8[::1],"
    "f8[::1], f8[::1], f8[::1], f8[::1]"
)
def run_tests(
    ranks: Ranks, n_ranks: Ints, kinds: Ints, fitted: Mask, offsets: Ints, quartiles: Ints,
    rows: Ints, logits: Floats, y: Floats, w: Floats, counts: Floats, pilot: Floats,
    design_effects: Floats,
) -> Tests:  # fmt: skip
    """Sum the node's rows by each variable's groups, and test it both ways."""
    statistics, df = np.empty((2, len(kinds))), np.empty((2, len(kinds)))
    varies, minorities = np.empty(len(kinds), np.bool_), np.empty(len(kinds))
    sums = np.zeros((offsets[-1], SUMS))
    each, p, groups = np.empty((_BLOCK, SUMS)), np.empty(_BLOCK), np.empty(_BLOCK, np.uint16)
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        _fill_row_sums(block, logits[start:], logits[0], y, w, counts, pilot, p, each)
        for variable in range(len(kinds)):
            column, missing = ranks[variable], np.uint16(n_ranks[variable])
            for at in range(len(block)):
                groups[at] = column[np.uint64(block[at])]
            first, differences = column[rows[0]], np.uint16(0)
            for at in range(0 if start and varies[variable] else len(block)):
                differences |= groups[at] ^ first
            varies[variable] = differences != 0 or (start > 0 and varies[variable])
            q1, q2 = np.uint16(quartiles[variable, 0]), np.uint16(quartiles[variable, 1])
            q3 = np.uint16(quartiles[variable, 2])
            for at in range(0 if kinds[variable] == _CATEGORICAL else len(block)):
                rank = groups[at]
                groups[at] = 4 if rank == missing else (rank > q1) + (rank > q2) + (rank > q3)
            offset = offsets[variable]
            for at in range(len(block)):
                _add_sums(sums, offset + groups[at], each, at)
    for variable in range(len(kinds)):
        start, stop = offsets[variable], offsets[variable + 1]
        total = largest = 0.0
        for group in range(start, stop):
            size = sums[group, CASES]
            total, largest = total + size, max(largest, size)
        minorities[variable] = total - largest
        statistics[0, variable], df[0, variable] = pearson(sums, start, stop)
        statistics[1, variable], df[1, variable] = _score_test(
            sums, start, stop, fitted[variable], kinds[variable] == _CATEGORICAL
        )
        statistics[0, variable] /= design_effects[variable]
        statistics[1, variable] /= design_effects[variable]
    return Tests(statistics, df, varies, minorities, quartiles, sums)
