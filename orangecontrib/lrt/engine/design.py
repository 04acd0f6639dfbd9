"""The terms that the node models may use, with their values. No outcome is looked at."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cases import Cases
from .columns import Column, Floats, Kind
from .far_values import hold_far_values
from .sampling import SamplingDesign
from .settings import Settings
from .terms import Level, Log, Missing, Term, Wave
from .threads import run_all, threads_for

SKEWED = 1.0  # the skewness above which a column is also offered as its logarithm
FEWEST_MISSING = 5  # cases, for an indicator of their own
HARMONICS = 2
SCORE_UNITS, SCORE_LIMIT = 31, 4  # in a standard deviation; in standard deviations


class Design(NamedTuple):
    terms: tuple[Term, ...]
    values: Floats  # one row a term; NaN is missing
    units: Floats  # in which a multiple model penalises each slope
    scores: NDArray[np.int8]  # for screening a simple model's regressors: one row a case
    sources: dict[Column, Floats]  # the values that the terms are computed from


def build_design(cases: Cases, settings: Settings, check: Callable[[], None]) -> Design:
    """For a simple model, the columns themselves come first, and then their logarithms."""
    weights, multiple = cases.sampling.weights, settings.many_terms
    n_jobs = threads_for(settings.n_jobs, len(weights), compiled=False)
    raw_sources = {
        own: values for own, values in zip(cases.columns, cases.values, strict=True) if own.fits
    }
    sources = raw_sources | {
        column: hold_far_values(values, cases.sampling.counts)
        for column, values in raw_sources.items()
        if column.kind is Kind.ORDINAL
    }
    is_raw = all(sources[column] is values for column, values in raw_sources.items())

    def terms_of(column: Column) -> list[Term]:
        check()
        return list(_terms(column, sources[column], cases.sampling, settings))

    terms = [
        term for own in run_all([partial(terms_of, c) for c in sources], n_jobs) for term in own
    ]
    if not multiple:
        terms.sort(key=lambda term: isinstance(term, Log))
    shared = is_raw and not multiple and terms == list(map(Term, cases.columns))
    # Simple fits read one term at a time, and multiple fits one case at a time.
    values = np.empty((len(terms) * (not shared), len(weights)), order="F" if multiple else "C")
    screened = 0 if multiple or settings.is_plain else sum(type(term) is Term for term in terms)
    scores = np.zeros((len(weights), -(-screened // 8) * 8), np.int8)  # in whole vector registers

    def fill(at: int, term: Term) -> float:
        check()
        own = term.of(sources[term.column])
        if not shared:
            values[at] = own
        # An indicator or a wave takes the unit of an even spread, so that a rare level gets no
        # freer rein and the angles' origin does not matter.
        if term.is_indicator or isinstance(term, Wave):
            return 0.5 if term.is_indicator else 0.5**0.5
        standardised, unit = _standardised(own, weights)
        if at < screened:  # clipped, as a logistic curve flattens too
            scores[:, at] = np.rint(standardised.clip(-SCORE_LIMIT, SCORE_LIMIT) * SCORE_UNITS)
        return unit

    units = np.array(run_all([partial(fill, *own) for own in enumerate(terms)], n_jobs))
    return Design(tuple(terms), cases.values if shared else values, units, scores, sources)


def _standardised(values: Floats, weights: Floats) -> tuple[Floats, float]:
    """With mean 0 and variance 1 over the known values and 0 for a missing one, and the unit."""
    missing = np.isnan(values)
    shares = weights / (weights.sum() - weights @ missing or 1.0)
    centred = values - np.fmin.reduce(values)
    centred[missing] = 0.0
    span = centred.max() or 1.0
    centred /= span  # so that no square overflows
    centred -= centred @ shares
    centred[missing] = 0.0
    deviation = np.sqrt((centred * centred) @ shares) or 1.0
    centred /= deviation
    return centred, float(span * deviation)


def _terms(
    column: Column, values: Floats, sampling: SamplingDesign, settings: Settings
) -> Iterator[Term]:
    known = ~np.isnan(values)
    if column.kind is Kind.CATEGORICAL:
        for level in pd.unique(values):
            yield Missing(column) if np.isnan(level) else Level(column, int(level))
        return
    if column.kind is Kind.CYCLIC:
        for turns in range(1, HARMONICS + 1):
            yield from (Wave(column, turns, sine) for sine in (True, False))
    else:
        yield Term(column)
    if settings.is_plain:
        return
    if column.kind is Kind.ORDINAL and not column.is_time:
        yield from _logarithm(column, values[known], sampling.weights[known])
    if settings.many_terms and sampling.counts[~known].sum() >= FEWEST_MISSING:
        yield Missing(column)


def _logarithm(column: Column, values: Floats, weights: Floats) -> Iterator[Term]:
    """The logarithm, if the column has a long upper tail.

    It is measured from the lowest value, plus the lower quartile of the distances from there. So
    zeros and negative values are no obstacle, and neither the unit nor the origin matters.
    """
    scores, _ = _standardised(values, weights)
    if (scores * scores * scores) @ weights <= SKEWED * weights.sum():
        return
    places, distinct = pd.factorize(values, sort=True)
    if len(distinct) >= 5:
        above = np.bincount(places, weights)[1:].cumsum()
        quartile = 1 + np.searchsorted(above, above[-1] / 4)
        yield Log(column, float(distinct[0]), float(distinct[quartile] - distinct[0]))
