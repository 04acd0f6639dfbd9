"""Compiled maximum-likelihood fits on several terms, which may be aliased or separate the classes.

`x` has one row a term, centred and scaled, and the first is all ones. A fit takes the rows that
`terms` lists. The loops over Newton steps and refits are Python's, so that a cancel is heard.
"""

from collections.abc import Callable
from math import inf, isnan, log
from typing import NamedTuple

import numpy as np

from ..arithmetic import logistic
from ..columns import Floats, Ints, Mask
from ..compiled import helper, kernel
from .interface import Walk

JITTER = 1e-12  # a ridge, for each case, that only keeps the arithmetic finite
_CONVERGED = 1e-9  # the fall in deviance that the next Newton step promises
_RUNAWAY_BELOW, _STRIDE = 0.5, 8.0  # a promise; the steps that are then taken at once
_BLOCK = 512  # rows at a time, so that they stay in the cache
_PRODUCTS = 10**8  # between two checks for a cancel


@kernel("f8[:, :], i8[::1], f8[::1], f8[:, ::1], i8[::1], f8[:, ::1]")
def fill_standardised(
    values: Floats, rows: Ints, w: Floats, x: Floats, terms: Ints, summary: Floats
) -> int:
    """Put the terms that vary in the first rows of `x`, with 0 for a missing value, and count them.

    `summary` gets each one's mean, standard deviation, lowest and highest value.
    """
    n, count = len(rows), 0
    for start in range(0, n, 32):  # `values` lies case by case, and `x` term by term
        for term in range(len(values)):
            for at in range(start, min(start + 32, n)):
                x[term, np.uint64(at)] = values[term, np.uint64(rows[np.uint64(at)])]
    for term in range(len(values)):
        raw, own, low, high = x[term], x[count], inf, -inf
        for at in range(n):
            low, high = raw[at] if raw[at] < low else low, raw[at] if raw[at] > high else high
        if not low < high:
            continue
        # First as shares of the range, so that no offset or unit costs precision.
        span, total, known, size, squares = high - low, 0.0, 0.0, 0.0, 0.0
        for at in range(n):
            own[at] = (raw[at] - low) / span
        for at in range(n):
            total += 0.0 if isnan(own[at]) else w[at] * own[at]
            known, size = known + (0.0 if isnan(own[at]) else w[at]), size + w[at]
        mean = total / known
        for at in range(n):
            own[at] = 0.0 if isnan(own[at]) else own[at] - mean
            squares += w[at] * own[at] * own[at]
        spread = (squares / size) ** 0.5
        for at in range(n):
            own[at] /= spread
        terms[count], summary[0, count], summary[1, count] = term, low + mean * span, spread * span
        summary[2, count], summary[3, count] = low, high
        count += 1
    return count


@helper
def _add_block(
    x: Floats, terms: Ints, y: Floats, w: Floats, start: int, stop: int, sign: float,
    beta: Floats, work: Floats, sums: Floats,
) -> float:  # fmt: skip
    count, width = stop - start, len(terms)
    logits, residuals, variances, weighted = work[0], work[1], work[2], work[3]
    own_y, own_w = y[start:stop], w[start:stop]
    for at in range(count):
        logits[at] = 0.0
    for place in range(width):
        values, slope = x[terms[place], start:stop], beta[place]
        for at in range(count):
            logits[at] += slope * values[at]
    loss = 0.0
    for at in range(count):
        p, softplus = logistic(logits[at])
        loss += own_w[at] * (softplus - own_y[at] * logits[at])
        residuals[at], variances[at] = own_w[at] * (own_y[at] - p), own_w[at] * p * (1 - p)
    for place in range(width):
        values, total = x[terms[place], start:stop], 0.0
        for at in range(count):
            weighted[at] = variances[at] * values[at]
            total += residuals[at] * values[at]
        sums[width, place] += sign * total
        fours = (place + 1) // 4 * 4  # four sums at a time do not wait for one another
        for other in range(0, fours, 4):
            a, b = x[terms[other], start:stop], x[terms[other + 1], start:stop]
            c, d = x[terms[other + 2], start:stop], x[terms[other + 3], start:stop]
            with_a = with_b = with_c = with_d = 0.0
            for at in range(count):
                with_a, with_b = with_a + weighted[at] * a[at], with_b + weighted[at] * b[at]
                with_c, with_d = with_c + weighted[at] * c[at], with_d + weighted[at] * d[at]
            sums[place, other] += sign * with_a
            sums[place, other + 1] += sign * with_b
            sums[place, other + 2] += sign * with_c
            sums[place, other + 3] += sign * with_d
        for other in range(fours, place + 1):
            values, total = x[terms[other], start:stop], 0.0
            for at in range(count):
                total += weighted[at] * values[at]
            sums[place, other] += sign * total
    return 2 * sign * loss


@kernel("f8[:, ::1], i8[::1], f8[::1], f8[::1], i8, i8, f8, f8[::1], f8[:, ::1], f8[:, ::1]")
def _add_cases(
    x: Floats, terms: Ints, y: Floats, w: Floats, start: int, stop: int, sign: float,
    beta: Floats, work: Floats, sums: Floats,
) -> float:  # fmt: skip
    """Add a run of cases to `sums`, the Hessian's lower half and then the gradient. Returns the
    deviance that they add."""
    deviance = 0.0
    for first in range(start, stop, _BLOCK):
        last = min(first + _BLOCK, stop)
        while first < last and w[first] == 0:  # the other child's cases
            first += 1
        while first < last and w[last - 1] == 0:
            last -= 1
        if first < last:
            deviance += _add_block(x, terms, y, w, first, last, sign, beta, work, sums)
    return deviance


@kernel("f8[:, ::1], f8[::1], f8, f8, f8[:, ::1], f8[::1]")
def _newton_step(
    sums: Floats, beta: Floats, jitter: float, ridge: float, factor: Floats, step: Floats
) -> float:
    """Fill `step` by Cholesky's method, and return the fall in deviance that it promises."""
    width, gain = len(beta), 0.0
    for row in range(width):
        own = jitter + ridge * (row > 0)
        for column in range(row + 1):
            rest = sums[row, column]
            for at in range(column):
                rest -= factor[row, at] * factor[column, at]
            last = column == row
            factor[row, column] = (
                max(rest + own, own) ** 0.5 if last else rest / factor[column, column]
            )
        rest = sums[width, row] - own * beta[row]
        for at in range(row):
            rest -= factor[row, at] * step[at]
        step[row] = rest / factor[row, row]
        gain += step[row] ** 2
    for row in range(width - 1, -1, -1):
        step[row] /= factor[row, row]
        for at in range(row):
            step[at] -= step[row] * factor[row, at]
    return gain


@kernel("f8[::1], f8[::1], f8[::1], f8[::1]")
def _leave_flat(y: Floats, w: Floats, beta: Floats, step: Floats) -> tuple[float, float]:
    """Count the start as a step from the flat fit, so that a poor one is taken back.

    Returns the deviance to beat, and the jitter.
    """
    size, events = 0.0, 0.0
    for at in range(len(y)):
        size, events = size + w[at], events + w[at] * y[at]
    share, jitter = min(max(events / size, 1e-12), 1 - 1e-12), JITTER * size
    for at in range(len(beta)):
        step[at] = beta[at] - (at == 0) * log(share / (1 - share))
    return -2 * (events * log(share) + (size - events) * log(1 - share)) + 1e3 * jitter, jitter


@kernel("f8[:, ::1], f8, f8, f8, f8, f8, f8, f8[::1], f8[::1]")
def _move(
    sums: Floats, deviance: float, least: float, last_gain: float, retreat: float, jitter: float,
    ridge: float, beta: Floats, step: Floats,
) -> tuple[float, float]:  # fmt: skip
    """Take a Newton step, or a share `retreat` of the last one back if that went too far.

    Returns the least penalised deviance so far, and what the step promised.
    """
    width = len(beta)
    for at in range(width):
        deviance += (jitter + ridge * (at > 0)) * beta[at] ** 2
    if not deviance <= least + 1e-10 * (1 + least):
        for at in range(width):
            beta[at], step[at] = beta[at] - retreat * step[at], (1 - retreat) * step[at]
        return least, inf
    gain = _newton_step(sums, beta, jitter, ridge, np.empty((width, width)), step)
    # On the way to separation each step gains 1/e of the last, so several are taken at once.
    runs_away = gain < _RUNAWAY_BELOW and 0.33 * last_gain < gain < 0.41 * last_gain
    for at in range(0 if gain < _CONVERGED else width):
        step[at] *= _STRIDE if runs_away else 1.0
        beta[at] += step[at]
    return deviance, gain


class Plane(NamedTuple):
    deviance: float
    beta: Floats
    sums: Floats

    @property
    def hessian(self) -> Floats:
        lower = self.sums[:-1]
        return lower + lower.T - np.diag(lower.diagonal())


def fit_terms(
    x: Floats, terms: Ints, y: Floats, w: Floats, check: Callable[[], None],
    start: Floats | None = None, ridge: float = 0.0,
) -> Plane:  # fmt: skip
    """Where the classes are separated and there is no ridge, the deviance is its limit."""
    width, n = len(terms), len(y)
    beta = np.zeros(width) if start is None else start.copy()
    sums, step, work = np.empty((width + 1, width)), np.empty(width), np.empty((4, _BLOCK))
    least, jitter = _leave_flat(y, w, beta, step)
    run, gain = max(_PRODUCTS // (width + 5) ** 2, 1), inf
    for iteration in range(200):
        sums.fill(0.0)
        deviance = 0.0
        for first in range(0, n, run):
            check()
            deviance += _add_cases(x, terms, y, w, first, min(first + run, n), 1, beta, work, sums)
        retreat = 0.5 if iteration else 1.0
        least, gain = _move(sums, deviance, least, gain, retreat, jitter, ridge, beta, step)
        if gain < _CONVERGED:
            break
    return Plane(deviance, beta, sums)


@kernel(
    "f8[:, ::1], f8[::1], f8[::1], i8[::1], i8[::1], f8[::1], b1[::1], i8, f8, f8,"
    "f8, f8[::1], f8[:, ::1], f8[::1], f8[::1], f8[::1]"
)
def _walk_on(
    x: Floats, y: Floats, w: Floats, starts: Ints, moves: Ints, signs: Floats, wanted: Mask,
    first: int, refit_from: float, jitter: float, deviance: float, beta: Floats, sums: Floats,
    child_w: Floats, deviances: Floats, gains: Floats,
) -> tuple[int, float, bool]:  # fmt: skip
    """Make moves from `first`, up to one that needs a refit or until a check for a cancel is due.

    Returns the last move made, the deviance there, and whether to refit. An infinite deviance
    means that there is no fit yet.
    """
    width, products = len(beta), 0
    terms, work = np.arange(width), np.empty((4, _BLOCK))
    factor, step = np.empty((width, width)), np.empty(width)
    for move in range(first, len(moves)):
        start, stop = starts[moves[move]], starts[moves[move] + 1]
        for at in range(start, stop):
            child_w[at] = w[at] * (signs[move] > 0)
        if deviance < inf:
            deviance += _add_cases(x, terms, y, w, start, stop, signs[move], beta, work, sums)
        if wanted[move]:
            gain = _newton_step(sums, beta, jitter, 0.0, factor, step) if deviance < inf else inf
            if not gain <= refit_from:
                for at in range(width if gain < inf else 0):  # the refit's first step
                    beta[at] += step[at]
                return move, deviance, True
            deviances[move], gains[move] = deviance - gain, gain
        products += (stop - start + width * wanted[move]) * (width + 5) ** 2
        if products > _PRODUCTS:
            return move, deviance, False
    return len(moves) - 1, deviance, False


def walk_child(
    x: Floats, y: Floats, w: Floats, starts: Ints, walk: Walk, wanted: Mask, side: int,
    refit_from: float, check: Callable[[], None], deviances: Floats, gains: Floats,
) -> None:  # fmt: skip
    """One child's deviance at each wanted step of a walk. The cases are sorted by group.

    It is read off a Newton step from the last fit, and `gains` gets what that step promised. Where
    the promise is over `refit_from`, the child is fitted again.
    """
    terms, beta, sums = np.arange(len(x)), np.zeros(len(x)), np.zeros((len(x) + 1, len(x)))
    child_w, signs, jitter = w * side, walk.signs * (1 - 2 * side), JITTER * w.sum()
    move, deviance = -1, inf
    while move + 1 < len(signs):
        check()
        move, deviance, refit = _walk_on(
            x, y, w, starts, walk.groups, signs, wanted, move + 1, refit_from, jitter,
            deviance, beta, sums, child_w, deviances, gains,
        )  # fmt: skip
        if refit:
            deviance, beta, sums = fit_terms(x, terms, y, child_w, check, beta)
            deviances[move], gains[move] = deviance, 0.0
