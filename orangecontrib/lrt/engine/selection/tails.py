"""Logarithms of p-values, which still rank variables where the p-values themselves round to 0."""

import numpy as np
from scipy.special import chdtr, chdtrc, gammaln, logsumexp, ndtri_exp

from ..columns import Floats

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)
# The sup-LM statistic is a maximum over cases, and falls short of that of a continuous process.
# As in the published tables, its p-value is that for so many steps.
_STEPS = 1000
_OVERSHOOT = 0.5826  # of a random walk over a barrier, in standard deviations of a step


def _log_density(x: Floats, df: Floats) -> Floats:
    return (df / 2 - 1) * np.log(x / 2) - x / 2 - gammaln(df / 2) - np.log(2)


def log_chi2_tail(chi2: Floats, df: Floats) -> Floats:
    """Without a degree of freedom the p-value is 1."""
    tails = np.where(df > 0, chdtrc(np.maximum(df, 1), chi2), 1.0)
    logs, far = np.log(np.maximum(tails, 1e-300)), tails < 1e-280
    if far.any():
        chi2, df = chi2[far], df[far]
        logs[far] = _log_density(chi2, df) + np.log(2 * chi2 / (chi2 - df + 2))
    return logs


def one_df_value(log_p: Floats) -> Floats:
    """The chi-squared value on one degree of freedom that has this p-value."""
    return ndtri_exp(log_p - np.log(2)) ** 2


def log_sup_lm_tail(statistics: Floats, df: Floats, trim: Floats) -> Floats:
    """For the highest of the chi-squared statistics of all cuts that leave `trim` on each side.

    Along the log odds of the cut's place, that statistic is a stationary diffusion. It starts
    above a level with the chi-squared tail's chance, or else reaches it after a wait that is
    close to exponential, with a mean that is an integral.
    """
    span = np.maximum(2 * np.log((1 - trim) / trim), 1e-12)
    # A step at the share t has the standard deviation 1 / √(steps × t (1 − t)); this is its mean.
    step = 4 * (1 - 2 * trim) / np.sqrt(_STEPS * trim * (1 - trim)) / span
    level = (np.sqrt(statistics) + _OVERSHOOT * step) ** 2 + 1e-12
    width = np.minimum(level, 60 + 12 * np.sqrt(df))[:, None]
    x, own = level[:, None] - width * (_NODES + 1) / 2, df[:, None]
    terms = 2 * _log_below(x, own) - np.log(2 * x) - _log_density(x, own)
    log_wait = logsumexp(terms, b=_WEIGHTS * width / 2, axis=1) - _log_below(level, df)
    log_crossings = np.minimum(np.log(span) - log_wait, 5.0)
    crossings = np.exp(np.maximum(log_crossings, -30.0))
    log_reached = log_crossings + np.log(-np.expm1(-crossings) / crossings)
    at_start = log_chi2_tail(statistics, df)
    later = np.log(np.maximum(-np.expm1(at_start), 1e-300)) + log_reached
    return np.minimum(np.logaddexp(at_start, later), 0.0)


def log_any_of(log_p: Floats, tests: int) -> Floats:
    """The chance that one of so many independent tests does as well: nearly `tests` times p."""
    p = np.exp(np.clip(log_p, -30.0, -1e-15))
    return np.minimum(log_p + np.log(-np.expm1(tests * np.log1p(-p)) / p), 0.0)


def _log_below(x: Floats, df: Floats) -> Floats:
    return np.log(np.maximum(chdtr(df, x), 1e-300))
