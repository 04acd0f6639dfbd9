"""Maximum-likelihood fits, and every split with its deviance, written apart from the engine."""

from itertools import combinations

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit, xlogy


def _line_deviances(masks, x, y):
    """The deviance of a line on x in each set of rows, with x imputed by that set's mean."""
    w, known = masks.astype(float), ~np.isnan(x)
    means = w[:, known] @ x[known] / np.maximum(w[:, known].sum(axis=1), 1)
    x = np.where(known, x - means[:, None], 0.0) / (np.nanstd(x) or 1)

    def deviance(a, b, at):
        logits = a[:, None] + b[:, None] * x[at]
        return 2 * (w[at] * (np.logaddexp(0, logits) - y * logits)).sum(axis=1)

    a, b, scale = np.zeros(len(w)), np.zeros(len(w)), np.ones(len(w))
    at = np.arange(len(w))
    least = deviance(a, b, at)
    for _ in range(200):
        p = expit(a[at, None] + b[at, None] * x[at])
        r, v = w[at] * (y - p), w[at] * p * (1 - p)
        g0, g1, h01 = r.sum(1), (r * x[at]).sum(1), (v * x[at]).sum(1)
        h00, h11 = v.sum(1) + 1e-12, (v * x[at] ** 2).sum(1) + 1e-12
        factor = scale[at] / np.maximum(h00 * h11 - h01**2, 1e-300)
        new_a, new_b = (
            a[at] + factor * (h11 * g0 - h01 * g1),
            b[at] + factor * (h00 * g1 - h01 * g0),
        )
        fall = least[at] - deviance(new_a, new_b, at)
        better = fall >= 0
        a[at[better]], b[at[better]] = new_a[better], new_b[better]
        least[at[better]] -= fall[better]
        scale[at] = np.where(better, 1, scale[at] / 2)
        at = at[np.abs(fall) > 1e-7]
        if not len(at):
            break
    return least


def node_deviances(masks, regressors, y):
    """The least deviance over single regressors; with none, that of a constant."""
    if len(regressors):
        return np.min([_line_deviances(masks, np.asarray(x, float), y) for x in regressors], axis=0)
    n, k = masks.sum(axis=1), masks @ y
    return -2 * (xlogy(k, k / n) + xlogy(n - k, 1 - k / n))


def split_deviances(masks, regressors, y):
    return node_deviances(masks, regressors, y) + node_deviances(~masks, regressors, y)


def _with_missing_forms(conditions, missing):
    return [missing, *conditions, *(condition | missing for condition in conditions)]


def cuts(x):
    return _with_missing_forms([x <= cut for cut in np.unique(x[~np.isnan(x)])], np.isnan(x))


def sectors(x):
    x = x % 360
    angles = np.unique(x[~np.isnan(x)])
    arcs = [(x >= low) & (x <= high) for low in angles for high in angles if low <= high]
    return _with_missing_forms(arcs, np.isnan(x))


def subsets(x):
    codes = pd.factorize(x, use_na_sentinel=False)[0]
    others = range(1, codes.max() + 1)
    return [np.isin(codes, chosen) for size in others for chosen in combinations(others, size)]


def admissible(candidates, min_leaf):
    masks = np.unique([mask ^ mask[0] for mask in candidates], axis=0)
    return masks[np.minimum(masks.sum(axis=1), (~masks).sum(axis=1)) >= min_leaf]


def glm(y, design, **options):
    return sm.GLM(y, sm.add_constant(design), sm.families.Binomial(), **options).fit(tol=1e-12)
