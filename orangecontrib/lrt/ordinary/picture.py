"""A model's fitted curves, ready to draw: against one variable, or against the linear score."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from Orange.data import Domain
from scipy.special import expit
from scipy.stats import t as student_t

from ..describing.phrases import count_words, names_words
from ..engine.columns import Column, Floats, Mask
from ..engine.sampling import SamplingDesign
from ..engine.terms import Log
from ..explaining.axis import Axis
from ..explaining.curves import adjusted_proportions
from .far_values import find_far_values
from .fit import Fit
from .sample import Columns, Sample
from .terms import Factor
from .words import estimate_words, sum_words

SCORE = NO_GROUPS = ""  # no variable has this name
_MOST_CURVES = 14
_OFF_AXIS_DISTANCE = 2e3  # in typical scales; a longer axis would squeeze the curve into a step
_STEPS = np.linspace(0, 1, 121)


class View(NamedTuple):
    """What to draw. None, or a name that the model does not have, leaves it to the model."""

    against: str | None = None
    groups: str | None = None


class Line(NamedTuple):
    """Horizontal places are positions on the picture's axis."""

    name: str
    x: Floats
    p: Floats
    observed_x: Floats
    observed_p: Floats
    height: float  # which orders the key as the curves lie
    band: tuple[Floats, Floats] | None = None


class Picture(NamedTuple):
    view: View  # as drawn
    numeric: list[str]  # the choices for it
    categorical: list[str]
    axis: Axis | None
    lines: list[Line]
    caption: str

    @property
    def about_dots(self) -> str:
        held = {*self.numeric, *self.categorical} - set(self.view) if self.view.against else ()
        adjusted = ", adjusted for what is held" * bool(held)
        return f"Dots are the observed shares in groups of rows{adjusted}." * bool(self.lines)


def picture_of(fit: Fit, sample: Sample, domain: Domain, view: View) -> Picture:
    numeric = [name for name, source in fit.sources.items() if source.levels is None]
    categorical = [name for name in fit.sources if name not in numeric]
    groups = view.groups
    if groups is None or groups not in (NO_GROUPS, *categorical):
        groups = next(iter(categorical), NO_GROUPS)
    members = _members(sample, groups)
    against = view.against
    if against is None or against not in (SCORE, *numeric):
        sharing = len(members) - len(_with_own_slopes(fit, groups))
        one_dimensional = len(numeric) == 1 or (numeric and groups and sharing < 2)
        against = numeric[0] if one_dimensional else SCORE
    if against == SCORE:
        axis, lines, notes = _against_score(fit, sample, groups, members)
    else:
        axis = _axis(fit, sample, against, domain)
        values = sample.columns.values[against]
        is_off_axis = find_far_values(axis.positions(values), _OFF_AXIS_DISTANCE)
        shown = values[~is_off_axis]
        axis = replace(axis, low=float(shown.min()), high=float(shown.max()))
        lines, notes = _against_variable(
            fit, sample, axis, groups, _drop_rows(members, is_off_axis)
        )
        notes += _describe_off_axis(is_off_axis)
    if groups and len(fit.sources[groups].seen) > len(members):
        notes.append(f"Only the {_MOST_CURVES} most common categories of {groups} are considered.")
    return Picture(View(against, groups), numeric, categorical, axis, lines, " ".join(notes))


def _members(sample: Sample, groups: str) -> dict[str, Mask]:
    """The rows of each curve."""
    if not groups:
        return {"": np.ones(len(sample.y), bool)}
    source, codes = sample.columns.sources[groups], sample.columns.values[groups].astype(int)
    assert source.levels is not None
    sizes = np.bincount(codes, sample.design.weights)
    common = sorted(source.seen, key=lambda code: (-sizes[code], code))[:_MOST_CURVES]
    return {source.levels[code]: codes == code for code in sorted(common)}


def _drop_rows(members: dict[str, Mask], is_dropped: Mask) -> dict[str, Mask]:
    """Return `members` without the rows `is_dropped`, and without curves that have no others."""
    return {name: kept for name, rows in members.items() if (kept := rows & ~is_dropped).any()}


def _describe_off_axis(is_off_axis: Mask) -> list[str]:
    row_count = int(is_off_axis.sum())
    return [f"Beyond the axis: {count_words(row_count, 'row')} with far values."] * bool(row_count)


def _with_own_slopes(fit: Fit, groups: str) -> set[str | None]:
    products = (own for own, out in zip(fit.regressors, fit.aliased, strict=True) if not out)
    return {f.level for own in products if len(own) > 1 for f in own if f.variable == groups}


def _against_score(
    fit: Fit, sample: Sample, groups: str, members: dict[str, Mask]
) -> tuple[Axis | None, list[Line], list[str]]:
    """The partial one-dimensional plot: groups that share the score differ in intercept alone."""
    shared = np.array([bool(t) and all(f.variable != groups for f in t) for t in fit.regressors])
    own_slopes = _with_own_slopes(fit, groups)
    drawn = {name: rows for name, rows in members.items() if name not in own_slopes}
    if not (shared & ~fit.aliased).any():
        return None, [], ["Add a numeric variable to the model to see its curve."]
    if not drawn:
        return None, [], [f"Each category of {groups} has its own slopes. Plot against a variable."]
    scores, offsets = (fit.logits(sample.columns, part) for part in (shared, ~shared))
    is_off_axis = np.any(list(drawn.values()), axis=0)
    is_off_axis[is_off_axis] = find_far_values(scores[is_off_axis], _OFF_AXIS_DISTANCE)
    drawn = _drop_rows(drawn, is_off_axis)
    lines = []
    for name, rows in drawn.items():
        own = scores[rows]
        x = own.min() + np.ptp(own) * _STEPS
        at, cases, events = _bins(own, sample.design.take(rows), len(drawn), sample.y[rows])
        offset = offsets[rows.argmax()]
        lines.append(Line(name, x, expit(x + offset), at, events / cases, offset))
    notes = [f"Linear score = {sum_words(fit, shared, 4)}.".replace("….", "…")]
    if left_out := [name for name in members if name in own_slopes]:
        notes.append(f"Not drawn, as they have slopes of their own: {names_words(left_out)}.")
    low, high = min(line.x[0] for line in lines), max(line.x[-1] for line in lines)
    return Axis(None, float(low), float(high)), lines, notes + _describe_off_axis(is_off_axis)


def _axis(fit: Fit, sample: Sample, name: str, domain: Domain) -> Axis:
    values, variable = sample.columns.values[name], domain[name]
    column = Column(name, is_time=variable.is_time and bool(variable.have_date))
    low, factors = float(values.min()), {factor for term in fit.terms for factor in term}
    starts = (low + shift for shift, f in enumerate(("log", "log1p")) if Factor(name, f) in factors)
    log = next((Log(column, low, start) for start in starts), None)
    return Axis(column, low, float(values.max()), log)


def _against_variable(
    fit: Fit, sample: Sample, axis: Axis, groups: str, members: dict[str, Mask]
) -> tuple[list[Line], list[str]]:
    assert axis.column is not None
    name, values = axis.column.name, sample.columns.values
    held = {other: own for other, own in fit.sources.items() if other not in (name, groups)}
    places, fitted = axis.positions(values[name]), expit(fit.logits(sample.columns))

    def grid(x: Floats, rows: Mask) -> Columns:
        own = {other: np.full(len(x), source.usual) for other, source in held.items()}
        if groups:
            own[groups] = np.full(len(x), values[groups][rows.argmax()])
        return Columns(fit.sources, own | {name: axis.values(x)}, len(x))

    lines = []
    for level, rows in members.items():
        x = places[rows].min() + np.ptp(places[rows]) * _STEPS
        columns = grid(x, rows)
        logits = fit.logits(columns)
        band = None if groups else _compute_band(fit, columns, logits)
        at, cases, events, expected = _bins(
            places[rows], sample.design.take(rows), len(members), sample.y[rows], fitted[rows]
        )
        observed = events / cases
        if held:
            observed = adjusted_proportions(fit.logits(grid(at, rows)), cases, events, expected)
        lines.append(Line(level, x, expit(logits), at, observed, logits.mean(), band))

    notes = ["The band is a 95% interval."] * (lines[0].band is not None)
    if lines[0].band is None and not groups and fit.withheld.any():
        notes.append("No band: too few cases determine the curve.")
    if held:
        usual = [
            f"{other} = {own.levels[int(own.usual)] if own.levels else estimate_words(own.usual)}"
            for other, own in held.items()
        ]
        notes.append(f"Held at the mean or the most common category: {names_words(usual, 4)}.")
    return lines, notes


def _compute_band(fit: Fit, columns: Columns, logits: Floats) -> tuple[Floats, Floats] | None:
    """Return the pointwise 95% band at `columns`, or None if it would not hold its level."""
    matrix = np.column_stack([columns.product(term) for term in fit.regressors])
    is_used = matrix.any(axis=0)
    if fit.separated_rows or fit.withheld[is_used].any():
        return None
    quantile = student_t.ppf(0.975, fit.error_df[is_used].min())
    margins = quantile * np.hypot.reduce(matrix @ fit.spread, axis=1)
    return expit(logits - margins), expit(logits + margins)


def _bins(x: Floats, design: SamplingDesign, n_curves: int, *summed: Floats) -> list[Floats]:
    """In groups of about equally many cases: the mean of x, the weight, and each weighted total."""
    weights, counts, _ = design
    case_count = counts.sum()
    count = int(np.clip(case_count // 25, 2, 12 if n_curves == 1 else 5))
    order = np.argsort(x)
    ranks = np.cumsum(counts[order])
    edges = x[order[np.searchsorted(ranks, case_count * np.arange(1, count) / count)]]
    # Both sides, so that a value which many rows share has a group to itself.
    bins = np.searchsorted(edges, x, "left") + np.searchsorted(edges, x, "right")
    tied = np.isin(x, edges) & (np.bincount(bins, counts)[bins] < case_count / count / 2)
    bins = np.where(tied, 2 * np.searchsorted(edges, x), bins)
    cases, total, *sums = (
        np.bincount(bins, weights * own).astype(float) for own in (np.ones(len(x)), x, *summed)
    )
    used = cases > 0
    return [total[used] / cases[used], cases[used], *(own[used] for own in sums)]
