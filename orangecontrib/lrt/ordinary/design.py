"""The design matrix, which formulaic codes and builds.

It is given terms as objects, with made-up names and numbered categories. It parses no formula,
and sees none of the user's text.
"""

import re
from dataclasses import replace
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd

from ..engine.columns import Floats
from .far_values import MAX_MAGNITUDE, measure_typical_range
from .sample import Columns
from .terms import FORMS, MOST_COEFFICIENTS, Term, Terms, product, term_words

_MOST_CELLS = 40_000_000  # a fit holds the matrix about three times
_PART = re.compile(r"f(\d+)(?:\[(?:T\.)?(\d+)\])?")


def room_for(n_rows: int) -> int:
    """The most coefficients that a model of so many rows may have."""
    return min(MOST_COEFFICIENTS, _MOST_CELLS // n_rows)


def require_room(terms: Terms, columns: Columns) -> None:
    """Count the matrix's columns without building it."""
    room, counted, widths = room_for(columns.n_rows), {frozenset(): 1}, {}  # type: ignore[var-annotated]
    for term in terms:
        sizes = {
            f: len(columns.sources[f.variable].seen) for f in term if columns.is_categorical(f)
        }
        widths[term] = prod(sizes.values())
        if widths[term] > room:
            counted[frozenset(term)] = widths[term] - 1
            continue
        varying = [factor for factor, size in sizes.items() if size > 1]
        for count in range(len(varying) + 1):
            for part in combinations(varying, count):
                key = frozenset(term).difference(sizes).union(part)
                counted[key] = prod(sizes[factor] - 1 for factor in part)
    if (total := sum(counted.values())) <= room:
        return
    widest = max(widths, key=widths.__getitem__)
    way_out = "Remove some terms."
    if widths[widest] > room / 10:
        way_out = (
            f"The largest term is {term_words(widest)}: remove it, or merge rare categories "
            "with Edit Domain."
        )
    if total <= MOST_COEFFICIENTS:
        way_out += " Fewer rows, from Data Sampler, also make room."
    raise ValueError(
        f"The model would have about {total:,} coefficients, and there is room for {room}.\n"
        + way_out
    )


def design_matrix(terms: Terms, columns: Columns) -> tuple[Floats, Terms]:
    """The matrix, and each column as a product of numbers and indicators."""
    # Imported late, to keep Orange's start-up short.
    from formulaic import SimpleFormula
    from formulaic.parser import types

    require_room(terms, columns)
    columns = prepare_columns(terms, columns)
    factors = list(dict.fromkeys(factor for term in terms for factor in term))
    names = {factor: f"f{at}" for at, factor in enumerate(factors)}
    intercept = types.Term([types.Factor("1", eval_method="literal")])
    formula = SimpleFormula(
        [intercept]
        + [types.Term([types.Factor(names[f], eval_method="lookup") for f in own]) for own in terms]
    )
    frame, indicators = {}, {}
    for factor, name in names.items():
        if columns.is_categorical(factor):
            seen = columns.sources[factor.variable].seen
            frame[name] = pd.Categorical(columns.values[factor.variable].astype(int), seen)
            frame[name] = frame[name].rename_categories(range(len(seen)))
            indicators[factor] = columns.indicators(factor.variable)
        else:
            frame[name] = columns.factor(factor)
    table = pd.DataFrame(frame, pd.RangeIndex(columns.n_rows), copy=False)
    built = formula.get_model_matrix(table, context={}, output="numpy", na_action="ignore")

    def regressor(label: str) -> Term:
        parts = ((factors[int(at)], level) for at, level in _PART.findall(label))
        return product(*(indicators[own][int(level)] if level else own for own, level in parts))

    return np.asarray(built, float), tuple(map(regressor, built.model_spec.column_names))


def clip_overflow(terms: Terms, columns: Columns) -> Columns:
    """Return `columns` with values clipped in the rows where a term exceeds `MAX_MAGNITUDE`.

    A clipped value is still so far from the others that their probabilities are the same.
    """
    values = dict(columns.values)
    for term in terms:
        numeric = tuple(f for f in term if columns.sources[f.variable].levels is None)
        degree = sum(FORMS[factor.form].degree for factor in numeric)
        if not degree:
            continue
        limit = MAX_MAGNITUDE ** (1 / max(degree, 1))
        if all(np.abs(values[factor.variable]).max(initial=0) <= limit for factor in numeric):
            continue
        with np.errstate(over="ignore", invalid="ignore"):
            is_safe = np.abs(columns.product(numeric)) <= MAX_MAGNITUDE
        for name in {factor.variable for factor in numeric}:
            values[name] = np.where(is_safe, values[name], values[name].clip(-limit, limit))
    return replace(columns, values=values)


def prepare_columns(terms: Terms, columns: Columns) -> Columns:
    """Return `clip_overflow`'s result, or raise `ValueError` if it clips typical values."""
    clipped = clip_overflow(terms, columns)
    for name, values in columns.values.items():
        changed = clipped.values[name][clipped.values[name] != values]
        if len(changed) and np.abs(changed).min() < 1e20 * measure_typical_range(values).scale:
            raise ValueError(
                f"The terms with '{name}' are too large to compute with.\n"
                "Take a logarithm, or rescale the variable with Formula."
            )
    return clipped
