"""Chi-squared tests of residual signs, and their conversion to one degree of freedom."""

import numpy as np
from scipy.special import chdtrc, ndtri

from ..columns import Floats
from ..compiled import helper, kernel

EPSILON = 2e-6


@helper
def pearson(table: Floats, start: int, stop: int) -> tuple[float, int]:
    """Step 2(e): the statistic and df of table[start:stop, :2]. Empty groups do not count."""
    first = second = squares = 0.0
    groups = 0
    for group in range(start, stop):
        size = table[group, 0] + table[group, 1]
        if size > 0:
            first += table[group, 0]
            second += table[group, 1]
            squares += table[group, 0] ** 2 / size
            groups += 1
    if groups < 2 or first <= 0 or second <= 0:
        return 0.0, 0
    total = first + second
    return max(squares - first * first / total, 0.0) * total * total / (first * second), groups - 1


@helper
def wilson_hilferty(chi2: float, df: float) -> float:
    """Step 2(f)ii: the approximate one-df value."""
    if df <= 1:
        return chi2 if df == 1 else 0.0
    w1 = ((2 * chi2) ** 0.5 - (2 * df - 1) ** 0.5 + 1) ** 2 / 2
    w2 = max(0.0, (7 / 9 + df**0.5 * ((chi2 / df) ** (1 / 3) - 1 + 2 / (9 * df))) ** 3)
    if chi2 < df + 10 * (2 * df) ** 0.5:
        return w2
    return (w1 + w2) / 2 if w2 < chi2 else w1


@kernel("f8[:, ::1], f8[:, ::1]")
def approximate_one_df(chi2: Floats, df: Floats) -> Floats:
    converted = np.empty(chi2.shape)
    for test in range(len(chi2)):
        for at in range(chi2.shape[1]):
            converted[test, at] = wilson_hilferty(chi2[test, at], df[test, at])
    return converted


def to_one_df(chi2: Floats, df: Floats) -> Floats:
    """Step 2(f): the one-df value with the same p-value, approximated in the far tails."""
    p_values = np.where(df > 0, chdtrc(np.maximum(df, 1), chi2), 1.0)
    central = (p_values > EPSILON) & (p_values < 1 - EPSILON)
    return np.where(central, ndtri(p_values / 2) ** 2, approximate_one_df(chi2, df))
