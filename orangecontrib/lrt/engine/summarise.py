"""The terms' spreads and the binned proportions of the main tree's nodes."""

import numpy as np

from .columns import Column, Floats, Ints
from .design import Design
from .equation import Equation, probabilities
from .node_models.interface import MEAN, Fitted
from .parts import Settled
from .sample import Sample
from .summary import Profile, Summary

MOST_BINS, CASES_A_BIN = 8, 20
SMALLEST_BIN = 5  # cases; a saved model gives away no single row
_BLOCK_CELLS = 200_000
_SHARES = [np.arange(1, count) / count for count in range(1, MOST_BINS + 1)]


class Summariser:
    def __init__(self, design: Design, sample: Sample) -> None:
        self._design, self._sample = design, sample

    def __call__(self, node: Settled, equation: Equation) -> Summary:
        if not equation.terms:
            return Summary(np.empty(0), ())
        rows, sample = node.rows, self._sample
        w = sample.w.take(rows)
        amounts = np.array(
            [sample.counts.take(rows), w, w * sample.y.take(rows), w * probabilities(node.logits)]
        )
        columns = dict.fromkeys(term.column for term in equation.terms if not term.is_indicator)
        profiles = [
            _make_profile(column, column.reduced(self._design.sources[column].take(rows)), amounts)
            for column in columns
        ]
        if len(equation.terms) > min(len(columns), 1):  # no one column tells the whole equation
            profiles.append(_make_profile(None, node.logits, amounts))
        return Summary(self._compute_spreads(node.fitted, rows, w), tuple(profiles))

    def _compute_spreads(self, fitted: Fitted, rows: Ints, w: Floats) -> Floats:
        squares, block_size = np.zeros(len(fitted.terms)), _BLOCK_CELLS // len(fitted.terms)
        for start in range(0, len(rows), block_size):
            block = slice(start, start + block_size)
            x = self._design.values[fitted.terms[:, None], rows[block]]
            x -= fitted.table[:, MEAN, None]
            x[np.isnan(x)] = 0.0
            squares += np.square(x) @ w[block]
        return np.sqrt(squares / w.sum())


def _make_profile(column: Column | None, values: Floats, amounts: Floats) -> Profile:
    """`amounts` has each row's cases, weight, weighted outcome and weighted probability."""
    order = values.argsort()[: len(values) - np.count_nonzero(np.isnan(values))]
    values, amounts = values.take(order), amounts.take(order, axis=1)
    reached = amounts[0].cumsum()
    bins = np.empty((4, 0))
    if reached[-1] >= SMALLEST_BIN:
        starts = _bin_starts(values, reached)
        cases, weights, events, expected = np.add.reduceat(amounts, starts, axis=1)
        means = np.add.reduceat(values * amounts[1], starts) / weights
        bins = np.array([means, cases, events * (cases / weights), expected * (cases / weights)])
    return Profile(column, float(values[0]), float(values[-1]), bins)


def _bin_starts(values: Floats, reached: Floats) -> list[int]:
    """Groups of about equal size, in which equal values stay together."""
    total = float(reached[-1])
    count = min(int(total / CASES_A_BIN) + 1, MOST_BINS)
    smallest = max(SMALLEST_BIN, total / count / 2)
    outer = min(smallest, CASES_A_BIN)  # the few rows beside a crowd of zeros still get a group
    quantiles = values.take(reached.searchsorted(_SHARES[count - 1] * total))
    edges = (
        values.searchsorted(quantiles).tolist(),
        values.searchsorted(quantiles, "right").tolist(),
    )
    starts, last = [0], 0.0
    for start in sorted(edges[0] + edges[1]):
        below = reached.item(start - 1) if start else 0.0
        if below - last >= (smallest if last else outer) and total - below >= outer:
            starts.append(start)
            last = below
    return starts
