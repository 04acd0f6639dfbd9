"""The compiled sweep of the simple model: every candidate split, with every regressor."""

from math import isnan
from typing import NamedTuple

import numpy as np

from ..arithmetic import MOST_GAIN, after_newton_step, line_gain, logistic
from ..columns import Floats, Ints, Mask
from ..compiled import helper, kernel
from .interface import MEAN, SLOPE
from .lines import LEVEL, fit_lines

# Far values: about so many cases at most, the least kurtosis, and the least move of their logits.
FAR_CASES, FAR_KURTOSIS, FAR_MOVE = 5, 20.0, 0.6
HELD_BACK_GAIN = 25.0  # the fall in deviance that may then come, in promises of the step


class Sums(NamedTuple):
    """Of some cases: half the deviance, with its gradient and Hessian, over those with a known x,
    and what it takes to impute the others."""

    loss: float
    g0: float
    g1: float
    h00: float
    h01: float
    h11: float
    h1111: float  # like h11, with the fourth power of x
    known: float
    x_sum: float
    unknown: float
    unknown_events: float


_FIELDS = len(Sums._fields)


@helper
def _known(x: float, size: float, events: float, logit: float, p: float, softplus: float) -> Sums:
    residual, variance = events - size * p, size * p * (1 - p)
    return Sums(
        size * softplus - events * logit, residual, residual * x,
        variance, variance * x, variance * x * x, variance * (x * x) * (x * x),
        size, size * x, 0.0, 0.0,
    )  # fmt: skip


@helper
def _unknown(size: float, events: float) -> Sums:
    return Sums(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, size, events)


@helper
def _plus(a: Sums, sign: float, b: Sums) -> Sums:
    return Sums(
        a.loss + sign * b.loss, a.g0 + sign * b.g0, a.g1 + sign * b.g1,
        a.h00 + sign * b.h00, a.h01 + sign * b.h01, a.h11 + sign * b.h11, a.h1111 + sign * b.h1111,
        a.known + sign * b.known, a.x_sum + sign * b.x_sum,
        a.unknown + sign * b.unknown, a.unknown_events + sign * b.unknown_events,
    )  # fmt: skip


@helper
def _load(sums: Floats, at: int) -> Sums:
    return Sums(
        sums[at, 0], sums[at, 1], sums[at, 2], sums[at, 3], sums[at, 4],
        sums[at, 5], sums[at, 6], sums[at, 7], sums[at, 8], sums[at, 9], sums[at, 10],
    )  # fmt: skip


@helper
def _imputed(child: Sums, level: float, slope: float) -> Sums:
    """The sums with the missing values at the child's own mean."""
    x = child.x_sum / child.known if child.known > 1e-9 else 0.0
    p, softplus = logistic(level + slope * x)
    missing = _known(x, child.unknown, child.unknown_events, level + slope * x, p, softplus)
    return _plus(child, 1.0, missing)


@helper
def _is_held_back(child: Sums, noise: float) -> bool:
    """Whether a few far values carry the Hessian, and the Newton step moves their logits far.

    Once those are fitted well they let go of the slope, which then moves on, as no step shows.
    """
    pull = child.g1 * child.h00 - child.h01 * child.g0
    spread = child.h11 * child.h00 - child.h01 * child.h01
    return (
        child.h1111 * child.h00 > max(FAR_KURTOSIS, child.known / FAR_CASES) * child.h11 * child.h11
        and pull * pull * child.h1111 > FAR_MOVE**2 * spread * spread * child.h11
        and spread > noise * child.h00
    )


@helper
def _sort_by_group(groups: Ints, places: Ints) -> Ints:
    """Fill in each row's place in the order of the groups, and return where each group ends."""
    n_groups = 0
    for at in range(len(groups)):
        n_groups = max(n_groups, groups[at] + 1)
    ends = np.empty(n_groups + 1, np.int64)
    for group in range(n_groups + 1):
        ends[group] = 0
    for at in range(len(groups)):
        ends[np.uint64(groups[at] + 1)] += 1
    for group in range(n_groups):
        ends[group + 1] += ends[group]
    for at in range(len(groups)):
        places[at] = ends[np.uint64(groups[at])]
        ends[np.uint64(groups[at])] += 1
    return ends[:-1]


@kernel(
    "f8[:, ::1], i8[::1], i8[::1], i8[::1], f8[::1], f8[::1], f8[:, ::1], i8[::1], f8[::1],"
    "b1[::1], i8, i8"
)
def sweep_lines(
    values: Floats, terms: Ints, rows: Ints, groups: Ints, y: Floats, w: Floats, lines: Floats,
    moves: Ints, signs: Floats, wanted: Mask, first_side: int, last_side: int,
) -> Floats:  # fmt: skip
    """Each child's least estimate and floor over the regressors in `terms`."""
    bounds = np.empty((2, 2, len(moves)))
    for side in range(2):
        for step in range(len(moves)):
            bounds[0, side, step] = bounds[1, side, step] = 1e100
    places = np.empty(len(rows), np.int64)
    ends = _sort_by_group(groups, places)
    x, p, softplus = np.empty(len(rows)), np.empty(len(rows)), np.empty(len(rows))
    sizes, events, sums = np.empty(len(rows)), np.empty(len(rows)), np.empty((len(ends), _FIELDS))
    for at in range(len(rows)):
        sizes[np.uint64(places[at])], events[np.uint64(places[at])] = w[at], w[at] * y[at]
    for turn in range(len(terms)):
        column, line = values[terms[turn]], lines[terms[turn]]
        level, slope, mean = line[LEVEL], line[SLOPE], line[MEAN]
        for at in range(len(rows)):
            x[np.uint64(places[at])] = column[np.uint64(rows[at])] - mean
        for at in range(len(rows)):
            p[at], softplus[at] = logistic(level + slope * x[at])
        total = left = _unknown(0.0, 0.0)
        for group in range(len(ends)):
            own = _unknown(0.0, 0.0)
            for at in range(np.uint64(ends[group - 1] if group else 0), np.uint64(ends[group])):
                row = _known(
                    x[at], sizes[at], events[at], level + slope * x[at], p[at], softplus[at]
                )
                own = _plus(own, 1.0, _unknown(sizes[at], events[at]) if isnan(x[at]) else row)
            total = _plus(total, 1.0, own)
            for field in range(_FIELDS):
                sums[group, field] = own[field]

        for step in range(len(moves)):
            left = _plus(left, signs[step], _load(sums, moves[step]))
            for side in range(first_side, last_side if wanted[step] else 0):
                child = _plus(total, -1.0, left) if side else left
                if child.unknown > 1e-9:
                    child = _imputed(child, level, slope)
                gain = line_gain(
                    child.g0, child.g1, child.h00, child.h01, child.h11, 1e-12 * total.h11
                )
                if _is_held_back(child, 1e-9 * total.h11):
                    floor = 2 * child.loss - HELD_BACK_GAIN * gain
                    bounds[1, side, step] = min(bounds[1, side, step], floor)
                if 2 * child.loss - MOST_GAIN * gain < bounds[0, side, step]:
                    estimate, floor = after_newton_step(2 * child.loss, gain, child.h00)
                    bounds[0, side, step] = min(bounds[0, side, step], estimate)
                    bounds[1, side, step] = min(bounds[1, side, step], floor)
    return bounds


@kernel(
    "f8[:, ::1], i8[::1], i8[::1], i8[::1], f8[::1], f8[::1], f8[:, ::1], i8[::1], b1[::1],"
    "f8[:, :, ::1]"
)
def fit_steps(
    values: Floats, terms: Ints, rows: Ints, groups: Ints, y: Floats, w: Floats, lines: Floats,
    moves: Ints, chosen: Mask, bounds: Floats,
) -> None:  # fmt: skip
    """Make `bounds` exact at the chosen steps. Each fit starts from the last on its side."""
    on_left, starts = np.zeros(len(rows), np.int64), (lines, lines)
    own_rows, own_y, own_w = np.empty(len(rows), np.int64), np.empty(len(rows)), np.empty(len(rows))
    for step in range(len(moves)):
        on_left[moves[step]] ^= 1
        for side in range(2 if chosen[step] else 0):
            count = 0
            for at in range(len(rows)):
                own_rows[count], own_y[count], own_w[count] = rows[at], y[at], w[at]
                count += on_left[groups[at]] != side
            lines, _, deviance = fit_lines(
                values, terms, own_rows[:count], own_y[:count], own_w[:count], starts[side], 0.0
            )
            starts = (starts[0], lines) if side else (lines, starts[1])
            bounds[0, side, step] = bounds[1, side, step] = deviance
