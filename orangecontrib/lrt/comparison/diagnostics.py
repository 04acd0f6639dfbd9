"""What the plots show: ROC and calibration curves, and each row's probability by each model."""

from math import comb
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_curve

from ..engine.columns import Floats, Ints, Mask
from .standings import Standings
from .trial import Trial

_MOST_CURVE_POINTS = 1000
_MOST_DOTS = 30_000  # in all panels together
_BINS, _FEWEST_IN_BIN = 10, 15


class Curves(NamedTuple):
    """From the held-out probabilities of all folds together."""

    roc: tuple[Floats, Floats]
    at_cut_off: tuple[float, float]
    calibration: tuple[Floats, Floats]


class Agreement(NamedTuple):
    """The event's probability in each tested row, as a mean over repeats and counted cases."""

    rows: Ints  # of the trial's source
    probabilities: Floats  # a column for each model
    is_event: Mask
    correlations: Floats
    drawn: Ints  # as many as a plot can show

    def brushed(self, across: int, up: int, corners: tuple[float, float, float, float]) -> Mask:
        left, bottom, right, top = corners
        x, y = self.probabilities[:, across], self.probabilities[:, up]
        return (left <= x) & (x <= right) & (bottom <= y) & (y <= top)

    def disputed(self, cut_off: float) -> Mask:
        reaches = self.probabilities >= cut_off
        return np.asarray(reaches.any(axis=1) & ~reaches.all(axis=1))


def curves(standings: Standings) -> dict[str, Curves]:
    """Empty unless the tested rows hold both the event and something else."""
    trial, (_, event, cut_off) = standings.trial, standings.question
    is_event = trial.classes[trial.order] == event
    if is_event.all() or not is_event.any():
        return {}
    case_weights = trial.held_out.design.weights
    effective_case_count = round(case_weights.sum() ** 2 / (case_weights @ case_weights))
    bins = int(np.clip(effective_case_count // _FEWEST_IN_BIN, 2, _BINS))
    weights = case_weights[trial.order]
    found = {}
    for model in standings.models:
        probability = model.probabilities[:, event]
        x, y, _ = roc_curve(is_event, probability, sample_weight=weights)
        kept = np.linspace(0, len(x) - 1, min(len(x), _MOST_CURVE_POINTS)).round().astype(int)
        reaches = probability >= cut_off
        false_alarm_rate, sensitivity = (
            float(np.average(reaches[rows], weights=weights[rows]))
            for rows in (~is_event, is_event)
        )
        calibration = _compute_calibration(is_event, probability, weights, bins)
        found[model.name] = Curves((x[kept], y[kept]), (false_alarm_rate, sensitivity), calibration)
    return found


def _compute_calibration(
    is_event: Mask, probability: Floats, weights: Floats, bin_count: int
) -> tuple[Floats, Floats]:
    """Return the weighted means of `probability` and `is_event` in bins of about equal weight."""
    order = np.argsort(probability)
    weights_below = weights[order].cumsum() - weights[order]
    levels = weights_below[-1] * np.arange(1, bin_count) / bin_count
    edges = np.interp(levels, weights_below, probability[order])
    bins = np.unique(np.searchsorted(edges, probability), return_inverse=True)[1]
    totals = np.bincount(bins, weights)
    predicted = np.bincount(bins, weights * probability) / totals
    return predicted, np.bincount(bins, weights * is_event) / totals


def row_means(trial: Trial, values: Floats) -> Floats:
    """From values in the folds' order, the mean of each tested row, in the source's order."""
    rows = trial.origins[trial.order]
    counts = np.bincount(rows)
    return np.bincount(rows, values)[counts > 0] / counts[counts > 0]


def agreement(standings: Standings) -> Agreement:
    trial, event = standings.trial, standings.question.event
    rows, first_cases = np.unique(trial.origins, return_index=True)
    probabilities = np.column_stack(
        [row_means(trial, model.probabilities[:, event]) for model in standings.models]
    )
    weights = np.bincount(trial.origins, trial.held_out.design.weights)[rows]
    centred = probabilities - np.average(probabilities, axis=0, weights=weights)
    products = (centred.T * weights) @ centred
    spreads = np.where(np.ptp(probabilities, axis=0) > 1e-12, np.sqrt(products.diagonal()), np.nan)
    panels = max(comb(len(standings.models), 2), 6)
    return Agreement(
        rows, probabilities, trial.classes[first_cases] == event,
        products / np.outer(spreads, spreads),
        np.random.default_rng(0).permutation(len(rows))[: _MOST_DOTS // panels],
    )  # fmt: skip
