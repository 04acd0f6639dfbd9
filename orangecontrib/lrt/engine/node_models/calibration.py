"""Keeps a penalized equation consistent with the outcomes of its node's own rows."""

from math import log, sqrt

import numpy as np

from ..arithmetic import logistic
from ..columns import Floats, Ints
from ..compiled import kernel

Z = 1.9599  # just under the 97.5% normal quantile, so that rounding stays inside the interval


@kernel("i8[::1], f8[::1], f8[::1], f8[::1], f8[::1], f8")
def constrain_level(
    rows: Ints, logits: Floats, y: Floats, w: Floats, counts: Floats, level: float
) -> tuple[float, bool]:
    """Return the level that the node's equation needs, and whether the node is pure.

    The mean prediction on `rows` must lie in the 95% Wilson interval of their proportion of
    events. `level` is moved as little as that takes. In a pure node the result is the level of an
    equation without terms. `logits` are those of `rows`, and the other arrays are a `Sample`'s.
    """
    weights = np.empty(len(rows))
    events = others = case_count = 0.0
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        weights[i] = w[row]
        events += w[row] * y[row]
        others += w[row] * (1 - y[row])
        case_count += counts[row]
    total = events + others
    proportion, prior = events / total, Z * Z / case_count
    center = (proportion + prior / 2) / (1 + prior)
    margin = sqrt(prior * (proportion * (1 - proportion) + prior / 4)) / (1 + prior)
    is_pure = events == 0 or others == 0

    shift = target = 0.0
    lowest_shift, highest_shift = -64.0, 64.0
    for iteration in range(100):
        mean = derivative = 0.0
        for i in range(len(rows)):
            p = logistic(logits[i] + shift)[0]
            mean += weights[i] * p
            derivative += weights[i] * p * (1 - p)
        mean /= total
        if iteration == 0:
            target = min(max(mean, center - margin), center + margin)
            if is_pure:
                # A weak ridge can predict beyond what the rows show, so half a case bounds it.
                least = 0.5 / (max(case_count, total) + 1)
                target = min(max(target, least), 1 - least)
                return log(target / (1 - target)), True
        if abs(mean - target) <= 1e-6 * margin:
            break
        if mean < target:
            lowest_shift = shift
        else:
            highest_shift = shift
        shift += (target - mean) * total / derivative
        if not lowest_shift < shift < highest_shift:  # bisect where Newton's step overshoots
            shift = (lowest_shift + highest_shift) / 2
    return level + shift, False
