"""A node's coefficients with their tests and odds ratios, and the Coefficients table."""

from collections.abc import Mapping
from math import floor, log, log10, nan
from typing import NamedTuple

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from scipy.special import stdtr, stdtrit

from ..engine.equation import Equation
from ..engine.inference.estimates import Estimates
from ..engine.terms import Log, Term
from .phrases import event_words, number_words

_LARGEST_RISE = 3.0  # in log odds; an outlier would otherwise stretch the step beyond sense
_PERIODS = (("year", 31_557_600), ("week", 604_800), ("day", 86_400), ("hour", 3600))
_MAX_DF = 1e9  # stands for infinity, which older SciPy's t functions do not take


class Coefficient(NamedTuple):
    """The intercept, if `term` is None, or a term's slope. What is not known is NaN."""

    term: Term | None
    estimate: float
    error: float
    df: float

    @property
    def name(self) -> str:
        return "Intercept" if self.term is None else self.term.name

    @property
    def reference(self) -> str:
        """The level that a category's odds ratio is against, or else an empty string."""
        if self.term is None or self.term.column.levels is None:
            return ""
        return self.term.column.levels[self.term.column.reference]

    @property
    def p_value(self) -> float:
        """Wald's, two-sided."""
        statistic = abs(self.estimate) / self.error if self.error else nan
        return float(2 * stdtr(min(self.df, _MAX_DF), -statistic))

    def compute_odds_ratio(self, step: float = 1.0) -> tuple[float, float, float]:
        """Return the odds ratio for a rise of `step`, and the ends of its 95% interval.

        One that floating point cannot hold is NaN.
        """
        if self.term is None:  # the intercept compares nothing
            return nan, nan, nan
        margin = compute_critical_value(self.df) * self.error
        logs = step * (self.estimate + np.array([0, -margin, margin]))
        ratio, low, high = np.exp(np.where(np.abs(logs) < 700, logs, nan)).tolist()
        return ratio, low, high


def compute_critical_value(df: float) -> float:
    """Return the number of standard errors on each side of a 95% interval."""
    return float(stdtrit(min(df, _MAX_DF), 0.975))


def list_coefficients(estimates: Estimates) -> list[Coefficient]:
    """Return the intercept, then each term."""
    numbers = (array.tolist() for array in (estimates.coefficients, estimates.errors, estimates.df))
    return [Coefficient(*row) for row in zip((None, *estimates.terms), *numbers, strict=True)]


def choose_step(coefficient: Coefficient, equation: Equation) -> tuple[float, str]:
    """Return a round change that the node's rows could show, and a label for its odds ratio.

    Per euro, an odds ratio would read as 1.00.
    """
    term = coefficient.term
    if coefficient.reference:
        return 1.0, f"against {coefficient.reference}"
    if isinstance(term, Log):
        return log(2), "per doubling"
    if type(term) is not Term or np.isnan(coefficient.estimate):
        return 1.0, ""
    index = equation.terms.index(term)
    span = equation.highs[index] - equation.lows[index]
    if not span > 0:
        return 1.0, ""
    if term.is_time:
        name, seconds = next((period for period in _PERIODS if period[1] <= span), ("second", 1))
        return seconds, f"per {name}"
    largest_step = min(span / 2, _LARGEST_RISE / max(abs(coefficient.estimate), 1e-300))
    step = 1.0 if abs(span - 1) < 1e-9 else 10.0 ** floor(log10(largest_step))
    return step, f"per {number_words(step)}"


def make_coefficients_table(target: str, estimates: Mapping[str, Mapping[int, Estimates]]) -> Table:
    """Return a row for each coefficient in `estimates`, which is keyed by event, then by node."""
    numbers, metas = [], []
    for event_index, by_node in enumerate(estimates.values()):
        for number, node_estimates in by_node.items():
            for row in list_coefficients(node_estimates):
                numbers.append((row.estimate, row.error, *row.compute_odds_ratio(), row.p_value))
                method = node_estimates.method + ", robust SE" * node_estimates.is_robust
                metas.append((number, row.name, row.reference, event_index, method))
    names = "Estimate", "SE", "Odds ratio", "CI low", "CI high", "p-value"
    domain = Domain(
        [ContinuousVariable(name) for name in names],
        metas=[
            ContinuousVariable("Node", number_of_decimals=0),
            StringVariable("Term"),
            StringVariable("Reference"),
            DiscreteVariable("Model of", [event_words(target, event) for event in estimates]),
            StringVariable("Method"),
        ],
    )
    table = Table.from_numpy(domain, np.array(numbers), metas=np.array(metas, object))
    table.name = "Coefficients"
    return table
