"""The rows and columns that one model is fitted to, with every check on them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import NamedTuple

import numpy as np
from Orange.data import Domain, Table, Variable

from ..arrays import require_finite
from ..describing.phrases import names_words
from ..engine.columns import Floats
from ..engine.sampling import SamplingDesign
from ..preparing.training import choose_events, labelled_rows, require_codes
from ..roles import declared_role, get_reference_index, predictors
from .far_values import find_far_values
from .terms import FORMS, Factor, Term, Terms, variables_of


class Source(NamedTuple):
    """What training showed of a variable. A categorical one's numbers are indices in `levels`."""

    levels: list[str] | None
    seen: list[int]  # the categories that had rows; the first is the reference level
    usual: float  # the mean without far values, or the most common category
    lowest: float

    def filled(self, values: Floats) -> Floats:
        if self.levels is None:
            return np.where(np.isnan(values), self.usual, values)
        codes = np.round(values)  # a raw array may hold any number
        return np.where(np.isin(codes, self.seen), codes, self.usual)


@dataclass(frozen=True)
class Columns:
    """Variables' values with none missing, by name."""

    sources: Mapping[str, Source]
    values: Mapping[str, Floats]
    n_rows: int

    def is_categorical(self, factor: Factor) -> bool:
        """Whether the factor stands for several indicators."""
        return factor.level is None and self.sources[factor.variable].levels is not None

    def indicators(self, variable: str) -> list[Factor]:
        source = self.sources[variable]
        assert source.levels is not None
        return [Factor(variable, level=source.levels[code]) for code in source.seen]

    def factor(self, factor: Factor) -> Floats:
        source, values = self.sources[factor.variable], self.values[factor.variable]
        if factor.level is not None:
            levels = source.levels or []
            code = levels.index(factor.level) if factor.level in levels else -1
            return (values == code).astype(float)
        form = FORMS[factor.form]
        return form.of(
            np.where(values < form.lowest, source.lowest, values) if form.needs else values
        )

    def product(self, term: Term) -> Floats:
        values = np.ones(self.n_rows)
        for factor in term:
            values *= self.factor(factor)
        return values

    def drop_references(self) -> "Columns":
        """Return the columns with each category's first level that has rows as its reference."""
        sources = {
            name: source._replace(seen=sorted(source.seen)) for name, source in self.sources.items()
        }
        return replace(self, sources=sources)


class Tally(NamedTuple):
    """What became of the table's rows."""

    rows: int
    cases: float
    events: float
    weighted: bool  # whether some rows count as several cases
    without_target: int
    incomplete: int  # rows with a missing value, which were left out or filled in
    with_missing: list[str]  # the variables that made them so
    filled: bool
    digest: str  # equal for two fits to one table if they have the same rows
    has_sampling_weights: bool = False
    group_count: int = 0  # 0 if the cases are independent

    @property
    def is_design_based(self) -> bool:
        return self.has_sampling_weights or self.group_count > 0


class Sample(NamedTuple):
    columns: Columns
    y: Floats  # 1 for an event
    design: SamplingDesign
    event: str
    class_counts: list[float]
    tally: Tally


def draw_sample(
    data: Table, terms: Terms, target_class: str | None, fill: bool, complete: Iterable[str] = ()
) -> Sample:
    """Unless told to `fill`, take the rows that have the terms' variables and `complete`."""
    rows, classes, design, without_target = labelled_rows(data)
    target = data.domain.class_var
    event = choose_events(target, np.unique(classes).tolist(), target_class)[-1]
    usable = {variable.name: variable for variable in predictors(data.domain)}
    for factor in dict.fromkeys(factor for term in terms for factor in term):
        _require_variable(factor, usable, data.domain)
    names = variables_of(terms)
    values = {
        name: np.asarray(data.get_column(name), float)[rows]
        for name in dict.fromkeys([*names, *(name for name in complete if name in usable)])
    }
    gaps = {name: gap for name, own in values.items() if (gap := np.isnan(own)).any()}
    incomplete = np.logical_or.reduce([np.zeros(len(rows), bool), *gaps.values()])
    kept = slice(None) if fill or not gaps else ~incomplete
    rows = rows[kept]
    classes = classes[kept]
    y = (classes == event).astype(float)
    if not 0 < y.sum() < len(y):
        worst = sorted(gaps, key=lambda name: -gaps[name].sum())
        raise ValueError(
            f"{'Only rows of one class are' if len(y) else 'No row is'} left without the rows that "
            f"have missing values, in: {names_words(worst, 5)}.\n"
            "Have missing values filled in, or do without those variables."
        )
    design = design.take(kept).normalize()
    group_count = 0 if design.groups is None else len(np.unique(design.groups))
    if group_count == design.counts.sum():  # no two of the remaining cases share a group
        design = design._replace(groups=None)
        group_count = 0
    sources = {name: _source(usable[name], values[name][kept], design.weights) for name in names}
    filled = {name: source.filled(values[name][kept]) for name, source in sources.items()}
    for factor in dict.fromkeys(factor for term in terms for factor in term):
        _require_range(factor, sources[factor.variable])
    tally = Tally(
        rows=len(rows),
        cases=float(design.counts.sum()),
        events=float(design.counts @ y),
        weighted=bool((design.counts != 1).any()),
        without_target=without_target,
        incomplete=int(incomplete.sum()),
        with_missing=list(gaps),
        filled=fill,
        digest=sha256(rows.tobytes()).hexdigest(),
        has_sampling_weights=design.has_sampling_weights,
        group_count=group_count,
    )
    class_counts = np.bincount(classes, design.weights, len(target.values)).tolist()
    columns = Columns(sources, filled, len(rows))
    return Sample(columns, y, design, target.values[event], class_counts, tally)


def _require_variable(factor: Factor, usable: Mapping[str, Variable], domain: Domain) -> None:
    name, way_out = factor.variable, "Remove its terms from the model"
    if name not in usable:
        role = declared_role(domain[name]) if name in domain else None
        why = f"has the role '{role.value}'" if role else "is not among the data's features"
        raise ValueError(f"'{name}' {why}.\n{way_out}, or use data in which it is a predictor.")
    if usable[name].is_discrete and factor.form != "value":
        raise ValueError(f"{factor} needs numbers, and '{name}' is categorical.\n{way_out}.")
    if not usable[name].is_discrete and factor.level is not None:
        raise ValueError(f"{factor} needs categories, and '{name}' is numeric.\n{way_out}.")


def _source(variable: Variable, values: Floats, weights: Floats) -> Source:
    require_finite(variable.name, values)
    require_codes(variable, values)
    known = ~np.isnan(values)
    if not known.any():
        raise ValueError(f"'{variable.name}' has no values.\nRemove its terms from the model.")
    values, weights = values[known], weights[known]
    if not variable.is_discrete:
        is_typical = ~find_far_values(values)
        mean = values[is_typical] @ (weights[is_typical] / weights[is_typical].sum())
        return Source(None, [], float(mean), float(values.min()))
    counts = np.bincount(values.astype(int), weights)
    reference = get_reference_index(variable)
    seen = sorted(np.flatnonzero(counts).tolist(), key=lambda code: code != reference)
    return Source(list(variable.values), seen, int(counts.argmax()), 0)


def _require_range(factor: Factor, source: Source) -> None:
    form = FORMS[factor.form]
    if source.lowest < form.lowest:
        other = Factor(factor.variable, "log1p" if source.lowest == 0 else "value")
        raise ValueError(
            f"{factor} needs values {form.needs}, and '{factor.variable}' goes down to "
            f"{source.lowest:g}.\nUse {other} instead, or leave such rows out with Select Rows."
        )
