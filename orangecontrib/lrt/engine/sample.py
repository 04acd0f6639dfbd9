"""What one tree learns from: an event against the other classes, with the rows' weights."""

from typing import NamedTuple

import numpy as np

from .columns import Floats, Ints, Mask
from .sampling import SamplingDesign

NO_GROUPS = np.empty(0, np.int64)


class Sample(NamedTuple):
    """Arrays of shape (row_count,), in the form that kernels read.

    A row that is held out has weight and count 0. `groups` is ascending, or empty if all cases are
    independent.
    """

    y: Floats
    w: Floats
    counts: Floats
    groups: Ints


def make_sample(is_event: Mask, design: SamplingDesign) -> Sample:
    """Return the sample, with sampling weights scaled to the information that the rows hold.

    They are divided by the design effect of the proportion of events. A difference in deviance is
    then about chi-squared, as the penalties and the pruning rule assume.
    """
    y = is_event.astype(np.float64)
    weights = design.weights / design.compute_weight_effect(y)
    return Sample(y, weights, design.counts, NO_GROUPS if design.groups is None else design.groups)


def get_design(sample: Sample) -> SamplingDesign:
    """Return the weights, counts and groups of `sample`."""
    return SamplingDesign(sample.w, sample.counts, sample.groups if len(sample.groups) else None)


def thin_sample(sample: Sample, fraction: float, rng: np.random.Generator) -> Sample:
    """Return `sample` with each row kept with the probability `fraction`, and else held out."""
    is_kept = rng.random(len(sample.y)) < fraction
    return sample._replace(w=sample.w * is_kept, counts=sample.counts * is_kept)
