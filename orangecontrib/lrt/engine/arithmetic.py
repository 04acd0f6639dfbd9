"""The arithmetic that the kernels share."""

from math import factorial

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from .compiled import helper

MOST_GAIN = 4.0  # the fall in deviance that a refit may bring, in promises of a Newton step

_EXP_SERIES = tuple(1 / factorial(power) for power in range(8))
# 2 atanh(r) / r in r², for r up to a third. Fitted, it needs four terms fewer than Taylor's.
_ATANH_FIT = Chebyshev.interpolate(lambda r2: 2 * np.arctanh(r2**0.5) / r2**0.5, 7, [0, 1 / 9])
_ATANH_SERIES = tuple(map(float, _ATANH_FIT.convert(kind=Polynomial).coef))


@helper
def _series(c: tuple[float, ...], x: float) -> float:
    """A polynomial with eight coefficients, in Estrin's order: its products need not queue."""
    x2 = x * x
    low = (c[0] + c[1] * x) + (c[2] + c[3] * x) * x2
    high = (c[4] + c[5] * x) + (c[6] + c[7] * x) * x2
    return low + high * (x2 * x2)


@helper
def logistic(logit: float) -> tuple[float, float]:
    """The probability, and log(1 + exp(logit)), both to within 1e-12.

    Written as series because a loop that calls the C library's exp and log cannot be vectorised.
    """
    tail = _series(_EXP_SERIES, -min(abs(logit), 32.0) / 64)
    for _ in range(6):
        tail *= tail
    inverse = 1.0 / ((1.0 + tail) * (2.0 + tail))
    ratio = tail * (1.0 + tail) * inverse
    probability = (2.0 + tail) * inverse * (1.0 if logit >= 0 else tail)
    return probability, max(logit, 0.0) + ratio * _series(_ATANH_SERIES, ratio * ratio)


@helper
def line_gain(g0: float, g1: float, h00: float, h01: float, h11: float, noise: float) -> float:
    """The fall in deviance that one Newton step in intercept and slope promises.

    g is the gradient and h the Hessian. A spread of x under `noise` is rounding, and has no slope.
    """
    if h00 <= 1e-12:
        return 0.0
    centre = h01 / h00
    spread = h11 - centre * h01
    gain = g0 * g0 / h00
    if spread > noise:
        gain += (g1 - centre * g0) ** 2 / spread
    return gain


@helper
def after_newton_step(deviance: float, gain: float, information: float) -> tuple[float, float]:
    """An estimate of the deviance after a refit, and a floor under it, from one Newton step.

    The step is exact for a quadratic, and less reliable the further it moves the logits. On the
    way to separation the deviance falls by several times the promise. Both may be negative: cut off
    at 0, a wild pair would have no gap, and would pass for exact.
    """
    step = (max(gain, 0.0) / max(information, 1e-12)) ** 0.5
    estimate = deviance - gain / (1.0 + step * step / 16) ** 0.5
    floor = deviance - gain * min(1.0 + 2.0 * step * (1.0 + step), MOST_GAIN)
    return estimate, floor
