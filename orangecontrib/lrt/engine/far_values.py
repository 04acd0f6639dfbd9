"""Keeps a few values that lie orders of magnitude from their column out of the equations."""

import numpy as np

from .columns import Floats

FAR_DISTANCE = 1e4  # in typical deviations from the median
MAX_FAR_FRACTION = 0.01  # more rows than that are a part of the distribution
_PROBE_SIZE = 64


def hold_far_values(values: Floats, counts: Floats) -> Floats:
    """Return `values` with the far ones held at the range of the others, or else `values` itself.

    One value of 1e12 would otherwise set its column's mean and unit, and so flatten the slope.
    An equation holds a term within the range that it was fitted on, so it predicts likewise.
    """
    probe = np.sort(values[:: len(values) // _PROBE_SIZE + 1])
    probe_spread = probe[2 * len(probe) // 3] - probe[len(probe) // 3]
    if np.fmax.reduce(values) / 100 - np.fmin.reduce(values) / 100 <= probe_spread:
        return values  # most columns end here, which saves two medians
    is_observed = ~np.isnan(values)
    deviations = np.abs(values - _compute_median(values[is_observed], counts[is_observed]))
    differs = deviations > 0
    if not differs.any():
        return values
    is_far = deviations / FAR_DISTANCE > _compute_median(deviations[differs], counts[differs])
    if not 0 < counts[is_far].sum() <= max(MAX_FAR_FRACTION * counts.sum(), 1):
        return values
    others = values[is_observed & ~is_far]
    return values.clip(others.min(), others.max())


def _compute_median(values: Floats, counts: Floats) -> float:
    """Return the lower median of `values`, each repeated `counts` times."""
    if (counts == 1).all():
        return float(np.quantile(values, 0.5, method="lower"))
    order = values.argsort()
    cumulative = counts[order].cumsum()
    return float(values[order[cumulative.searchsorted(cumulative[-1] / 2)]])
