"""Compiled logistic fits on one regressor, for all the regressors of a node.

A line is logit p = level + slope × (x − mean), and a missing x takes the mean.
"""

from math import inf, isnan, log, sqrt

import numpy as np

from ..arithmetic import logistic
from ..columns import Floats, Ints
from ..compiled import helper, kernel
from .interface import HIGH, LOW, MEAN, SLOPE, Fitted

LEVEL, PENALISED, DEVIANCE = range(SLOPE + 1, SLOPE + 4)  # after what any equation has of a term
LINE_FIELDS = DEVIANCE + 1
RIDGE = 0.1  # on the standardised slope, where maximum likelihood does not exist


@helper
def _constant_deviance(events: float, size: float) -> float:
    others = size - events
    if events <= 1e-12 * size or others <= 1e-12 * size:
        return 0.0
    return -2 * (events * log(events / size) + others * log(others / size))


@helper
def _centre(values: Floats, rows: Ints, w: Floats, x: Floats) -> tuple[float, float]:
    """Step 2(a): fill `x` with the values less their mean, and 0 where missing.

    Returns the mean, and a reach of at least the largest |x|: unlike a maximum, a sum of powers
    can be vectorised.
    """
    pivot = 0.0  # summing differences from one value keeps a large offset from costing precision
    for at in range(len(rows)):
        if not isnan(values[rows[at]]):
            pivot = values[rows[at]]
            break
    for at in range(len(rows)):
        x[at] = values[np.uint64(rows[at])] - pivot
    total = known = scale = 0.0
    for at in range(len(x)):
        total += 0.0 if isnan(x[at]) else w[at] * x[at]
        known += 0.0 if isnan(x[at]) else w[at]
        scale += 0.0 if isnan(x[at]) else abs(x[at])
    shift, powers = total / known if known > 0 else 0.0, 0.0
    for at in range(len(x)):
        x[at] = 0.0 if isnan(x[at]) else x[at] - shift
        square = (x[at] / scale) * (x[at] / scale)
        powers += (square * square) * (square * square)
    return pivot + shift, scale * sqrt(sqrt(sqrt(powers))) if scale > 0 else 0.0


@helper
def _separated_deviance(x: Floats, y: Floats, w: Floats) -> float:
    """If x separates the classes, the deviance that maximum likelihood approaches; otherwise NaN.

    That is the deviance of the cases on the border, as all others are fitted perfectly.
    """
    low_event = low_other = inf
    high_event = high_other = -inf
    for at in range(len(x)):
        if y[at] > 0:
            low_event, high_event = min(low_event, x[at]), max(high_event, x[at])
        if y[at] < 1:
            low_other, high_other = min(low_other, x[at]), max(high_other, x[at])
        if low_event < high_other and low_other < high_event:
            return np.nan
    border = low_event if high_other <= low_event else low_other
    tied = tied_events = 0.0
    for at in range(len(x)):
        tied += w[at] * (x[at] == border)
        tied_events += w[at] * y[at] * (x[at] == border)
    return _constant_deviance(tied_events, tied)


@helper
def _newton(
    x: Floats, y: Floats, w: Floats, line: Floats, flat: float, flat_deviance: float,
    reach: float, ridge: float, to_beat: float, slack: float,
) -> float:  # fmt: skip
    """Improve the line until it is best or cannot get below `to_beat`; return its deviance.

    With `slack`, it may stop about that much deviance short of the best.
    """
    level, slope = line[LEVEL], line[SLOPE]
    # A step that raises the deviance is halved; a poor start is one from the flat line.
    last_level, last_slope, last = flat, 0.0, flat_deviance
    for iteration in range(100):
        loss = g0 = g1 = h00 = h01 = h11 = 0.0
        for at in range(len(x)):
            logit = level + slope * x[at]
            p, softplus = logistic(logit)
            residual, variance = w[at] * (y[at] - p), w[at] * p * (1 - p)
            loss += w[at] * (softplus - y[at] * logit)
            g0, g1 = g0 + residual, g1 + residual * x[at]
            h00, h01, h11 = h00 + variance, h01 + variance * x[at], h11 + variance * x[at] * x[at]
        deviance = 2 * loss + ridge * slope * slope
        if not deviance <= last + 1e-10 * (1 + last):
            back = 0.5 if iteration else 0.0
            level = last_level + back * (level - last_level)
            slope = last_slope + back * (slope - last_slope)
            continue
        last_level, last_slope, last = level, slope, deviance
        g1, h11 = g1 - ridge * slope, h11 + ridge
        spread = h11 - h01 * h01 / h00
        if not (h00 > 1e-200 and spread > 1e-14 * h11):
            break
        slope_step = (g1 - h01 / h00 * g0) / spread
        level_step = (g0 - h01 * slope_step) / h00
        level, slope = level + level_step, slope + slope_step
        gain = g0 * level_step + g1 * slope_step
        # While no logit moves by log 2, the deviance falls by less than twice the promise.
        longest = abs(level_step) + abs(slope_step) * reach
        beaten = deviance - 2 * gain > to_beat and (longest < 0.69 or slack > 0)
        if longest < 1e-3 or beaten or (longest < 1 and gain * longest * longest < 20 * slack):
            last_level, last_slope, last = level, slope, deviance - gain
            break
    line[LEVEL], line[SLOPE] = last_level, last_slope
    return last


@kernel("f8[:, ::1], i8[::1], i8[::1], f8[::1], f8[::1], f8[:, ::1], f8")
def fit_lines(
    values: Floats, terms: Ints, rows: Ints, y: Floats, w: Floats, starts: Floats, slack: float
) -> tuple[Floats, int, float]:
    """Step 2(b): the lines of `terms`, refitted from `starts`, the best term and its deviance.

    The other lines become flat, with an infinite deviance. The likely winner should come first.
    `y` and `w` are those of the rows. The best is -1 if no term varies or the node is pure.
    Where a regressor separates the classes, its line is penalised and its deviance is the limit
    that maximum likelihood approaches. Lines that cannot win are left short of convergence.
    """
    size = events = 0.0
    for at in range(len(rows)):
        size, events = size + w[at], events + w[at] * y[at]
    flat_deviance = _constant_deviance(events, size)
    pure = flat_deviance == 0
    flat = log((events + 0.5 * pure) / (max(size - events, 0.0) + 0.5 * pure))
    x, lines = np.empty(len(rows)), np.empty((len(starts), LINE_FIELDS))
    best, least = -1, inf
    for regressor in range(len(lines)):
        lines[regressor, LEVEL], lines[regressor, SLOPE] = flat, 0.0
        lines[regressor, MEAN], lines[regressor, DEVIANCE] = starts[regressor, MEAN], inf
    for turn in range(len(terms)):
        regressor = terms[turn]
        line, start = lines[regressor], starts[regressor]
        mean, reach = _centre(values[regressor], rows, w, x)
        line[MEAN], line[PENALISED], line[DEVIANCE] = mean, pure, flat_deviance
        if pure or reach == 0:
            continue
        slope = line[SLOPE] = start[SLOPE]
        line[LEVEL] = start[LEVEL] + slope * (mean - start[MEAN])
        limit, ridge = _separated_deviance(x, y, w), 0.0
        separated = line[PENALISED] = not isnan(limit)
        for at in range(len(x) if separated else 0):
            ridge += RIDGE * w[at] * x[at] * x[at] / size
        to_beat = inf if separated and limit < least + 1e-7 else least
        deviance = _newton(x, y, w, line, flat, flat_deviance, reach, ridge, to_beat, slack)
        if separated:
            deviance = limit
        line[DEVIANCE] = deviance
        if deviance < least - 1e-7 or (deviance < least + 1e-7 and regressor < best):
            best, least = regressor, deviance
    return lines, best, (least if best >= 0 else flat_deviance)


@kernel("i8[::1], f8[::1], f8[::1]")
def outcomes_of(rows: Ints, y: Floats, w: Floats) -> tuple[Floats, Floats]:
    own_y, own_w = np.empty(len(rows)), np.empty(len(rows))
    for at in range(len(rows)):
        row = np.uint64(rows[at])
        own_y[at], own_w[at] = y[row], w[row]
    return own_y, own_w


@kernel("f8[:, ::1], i8[::1], f8[:, ::1], i8[::1], i8, b1")
def fitted_line(
    values: Floats, rows: Ints, lines: Floats, listed: Ints, best: int, smoothed: bool
) -> Fitted:
    """Where no regressor is best, every listed line is the flat one."""
    term, count = (best, 1) if best >= 0 else (listed[0], 0)
    low, high = inf, -inf
    for at in range(count * len(rows)):
        value = values[np.uint64(term), np.uint64(rows[at])]
        low, high = (value if value < low else low), (value if value > high else high)
    line, terms = lines[term], np.empty(1, np.int64)
    line[LOW], line[HIGH], terms[0] = low, high, term
    penalised = smoothed or line[PENALISED] > 0
    return Fitted(terms[:count], line[LEVEL], lines[term : term + count], penalised)
