"""A node's fitted curve, its confidence band and its observed proportions, ready to draw."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ..describing.coefficients import compute_critical_value
from ..engine.columns import Column, Floats
from ..engine.inference.estimates import Estimates
from ..engine.terms import Log
from ..engine.tree import Node, Tree
from .axis import Axis

Z95 = 1.959963984540054
_STEPS = np.linspace(0, 1, 61)


@dataclass(frozen=True, eq=False)
class Curve:
    """Horizontal places are positions on `axis`. A flat curve has no axis, and runs from 0 to 1."""

    axis: Axis | None
    x: Floats
    p: Floats
    lower: Floats  # the pointwise 95% band of the node's own rows, or `p` where there is none
    upper: Floats
    observed_x: Floats
    observed_p: Floats
    observed_n: Floats
    proportion: float
    adjusted: bool = False  # the other regressors are at their means, in the curve and the dots

    @property
    def has_band(self) -> bool:
        return bool((self.lower < self.upper).any())

    @property
    def span(self) -> tuple[float, float]:
        return self.axis.span if self.axis else (0.0, 1.0)


def regressors(tree: Tree) -> list[str]:
    """The columns that some node's curve can be drawn against."""
    profiles = (own for node in tree.nodes.values() for own in node.summary.profiles)
    return list(dict.fromkeys(own.column.name for own in profiles if own.column))


def curve_of(node: Node, against: str | None = None, estimates: Estimates | None = None) -> Curve:
    """Against the named column if the equation has it, or else against what tells all of it."""
    profiles, equation = node.summary.profiles, node.equation
    if not profiles:
        return _flat(node, estimates)
    profile = next((p for p in profiles if p.column and p.column.name == against), profiles[-1])
    column = profile.column
    places = equation.places(column) if column else []
    terms = [equation.terms[at] for at in places]
    log = next((term for term in terms if isinstance(term, Log)), None)
    axis = Axis(column, profile.low, profile.high, log)

    def design(values: Floats) -> Floats:
        if column is None:
            return np.array([np.ones(len(values)), values - equation.level])
        centred = (t.of(values) - equation.means[at] for t, at in zip(terms, places, strict=True))
        return np.array([np.ones(len(values)), *centred])

    coefficients = np.append(equation.level, equation.slopes[places] if column else 1.0)
    start, end = axis.span
    x = start + (end - start) * _STEPS
    grid = design(axis.values(x))
    logits = coefficients @ grid
    values, cases, events, expected = profile.bins
    observed = events / cases
    adjusted = column is not None and len(places) < len(equation.terms)
    if adjusted:
        observed = adjusted_proportions(coefficients @ design(values), cases, events, expected)
    return Curve(
        axis, x, expit(logits), *_compute_band(estimates, column, grid, logits),
        axis.positions(values), observed, cases, node.proportion, adjusted,
    )  # fmt: skip


def adjusted_proportions(curve: Floats, cases: Floats, events: Floats, expected: Floats) -> Floats:
    """Each group lies as far from the curve, in log odds, as it does from its own prediction."""
    seen, predicted = (logit((count + 0.5) / (cases + 1)) for count in (events, expected))
    return expit(curve + seen - predicted)


def highest_probability(curves: list[Curve]) -> float:
    """A round top for a shared vertical axis, so that rare events do not hug the floor."""
    highest = max(max(c.p.max(), c.observed_p.max(initial=0), c.proportion) for c in curves)
    return next((top for top in (0.02, 0.1, 0.2, 0.5) if highest <= 0.9 * top), 1.0)


def _flat(node: Node, estimates: Estimates | None) -> Curve:
    logits = np.full(2, node.equation.level)
    lower, upper = _compute_band(estimates, None, np.ones((1, 2)), logits)
    return Curve(
        axis=None,
        x=np.array([0.0, 1.0]),
        p=expit(logits),
        lower=lower,
        upper=upper,
        observed_x=np.array([0.5]),
        observed_p=np.array([node.proportion]),
        observed_n=np.array([node.n]),
        proportion=node.proportion,
    )


def _compute_band(
    estimates: Estimates | None, column: Column | None, grid: Floats, logits: Floats
) -> tuple[Floats, Floats]:
    """Return the band's edges at the centered terms in `grid`, or the curve `logits` if none."""
    bands = estimates.bands if estimates else ()
    band = next((band for band in bands if band.column == column), None)
    if band is None:
        return expit(logits), expit(logits)
    errors = np.sqrt(np.maximum((grid * (band.covariance @ grid)).sum(axis=0), 0))
    centers, margins = band.coefficients @ grid, compute_critical_value(band.df) * errors
    return expit(centers - margins), expit(centers + margins)
