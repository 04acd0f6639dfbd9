"""A tree that was fitted to normalised columns, restated in the data's own units for reading."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from math import floor, log, log10

import numpy as np
from Orange.data import Domain

from ..engine.columns import Floats
from ..engine.equation import Equation
from ..engine.evidence import Tabulated
from ..engine.inference.estimates import Band, Estimates
from ..engine.splits import Cut
from ..engine.summary import VALUE, Profile, Summary
from ..engine.terms import Log, Term
from ..engine.tree import Node, Tree
from ..reading import in_original_units

Scales = dict[str, tuple[float, float]]  # by name: original = origin + unit × normalised


def in_data_units(tree: Tree, domain: Domain) -> Tree:
    """Cuts are rounded for the eye, so rows are still routed by the tree as it was fitted."""
    if not (scales := _find_scales(domain)):
        return tree
    return replace(tree, grown={k: _node(node, scales) for k, node in tree.grown.items()})


def convert_estimates(estimates: Mapping[int, Estimates], domain: Domain) -> dict[int, Estimates]:
    """Return the nodes' `estimates` in the units that `in_data_units` gives their tree."""
    scales = _find_scales(domain)
    return {number: _convert_node_estimates(node, scales) for number, node in estimates.items()}


def _find_scales(domain: Domain) -> Scales:
    scales: Scales = {}
    for variable in domain.attributes:
        if variable.is_continuous and variable.compute_value is not None:
            origin, one = in_original_units(variable, np.array([0.0, 1.0])).tolist()
            if (origin, one) != (0, 1) and one > origin:
                scales[variable.name] = origin, one - origin
    return scales


def _node(node: Node, scales: Scales) -> Node:
    split, evidence = node.split, node.evidence
    if isinstance(split, Cut) and split.variable in scales:
        split = replace(split, threshold=_rounded(split.threshold, *scales[split.variable]))
    if isinstance(evidence, Tabulated):
        bounds = evidence.bounds.copy()
        for column, (start, stop) in zip(evidence.columns, pairwise(evidence.offsets), strict=True):
            if column.name in scales and column.period is None:
                for at in range(start, stop - 2):
                    bounds[at] = _rounded(bounds[at], *scales[column.name])
        evidence = replace(evidence, bounds=bounds)
    old = node.equation
    terms, origins, units = _convert_terms(old.terms, scales)
    means, lows, highs = (origins + units * values for values in (old.means, old.lows, old.highs))
    equation = Equation(terms, old.level, old.slopes / units, means, lows, highs, old.penalised)
    profiles = tuple(_profile(profile, scales) for profile in node.summary.profiles)
    summary = Summary(node.summary.spreads * units, profiles)
    return replace(node, split=split, evidence=evidence, equation=equation, summary=summary)


def _convert_node_estimates(estimates: Estimates, scales: Scales) -> Estimates:
    terms, origins, units = _convert_terms(estimates.terms, scales)
    is_moved = origins != 0
    slopes = estimates.coefficients[1:] / units
    intercept = estimates.coefficients[0] - slopes[is_moved] @ origins[is_moved]
    # The error of a moved intercept needs the whole covariance, which is not kept.
    intercept_error = np.nan if is_moved.any() else estimates.errors[0]
    bands = []
    for band in estimates.bands:
        is_along = [term.column == band.column and not term.is_indicator for term in terms]
        divisors = np.append(1.0, units[is_along]) if band.column else np.ones(1)
        covariance = band.covariance / np.outer(divisors, divisors)
        bands.append(Band(band.column, band.coefficients / divisors, covariance, band.df))
    return replace(
        estimates,
        terms=terms,
        coefficients=np.append(intercept, slopes),
        errors=np.append(intercept_error, estimates.errors[1:] / units),
        bands=tuple(bands),
    )


def _convert_terms(
    terms: tuple[Term, ...], scales: Scales
) -> tuple[tuple[Term, ...], Floats, Floats]:
    """Return the results of `_term` for each of `terms`, as three sequences."""
    converted = [_term(term, scales) for term in terms]
    origins, units = np.array([numbers for _, *numbers in converted], float).reshape(-1, 2).T
    return tuple(term for term, _, _ in converted), origins, units


def _term(term: Term, scales: Scales) -> tuple[Term, float, float]:
    """The term on the original column, and the origin and unit that lead to its values."""
    if term.column.name not in scales or type(term) not in (Term, Log):
        return term, 0.0, 1.0
    origin, unit = scales[term.column.name]
    if isinstance(term, Log):
        return Log(term.column, origin + unit * term.lowest, unit * term.start), log(unit), 1.0
    return term, origin, unit


def _profile(profile: Profile, scales: Scales) -> Profile:
    column = profile.column
    if column is None or column.period is not None or column.name not in scales:
        return profile
    origin, unit = scales[column.name]
    bins = profile.bins.copy()
    bins[VALUE] = origin + unit * bins[VALUE]
    low, high = origin + unit * profile.low, origin + unit * profile.high
    return Profile(column, low, high, bins)


def _rounded(value: float, origin: float, unit: float) -> float:
    return round(float(origin + unit * value), 3 - floor(log10(unit)))
