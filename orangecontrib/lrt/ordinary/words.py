"""An ordinary model in words: its equation, and what the user should know of its fit."""

from math import floor, isinf, isnan, log10

import numpy as np

from ..describing.phrases import count_words, names_words, with_minus
from ..engine.columns import Mask
from .fit import Fit
from .sample import Tally
from .terms import term_words


def estimate_words(value: float) -> str:
    """Three decimals as in a textbook, and three digits where that would hide them."""
    if isnan(value):
        return "–"
    if isinf(value):
        return "∞"
    size = abs(value)
    style = ".3f" if 0.1 <= size < 1000 else ",.1f" if 1000 <= size < 1e7 else "#.3g"
    if 1e-7 <= size < 1e-4:
        style = f".{2 - floor(log10(size))}f"
    return with_minus(format(value, style)) if size else "0"


def ratio_words(value: float) -> str:
    """With the digits that tell it from 1, as a ratio per euro needs."""
    if not 0 < abs(value - 1) < 0.01:
        return estimate_words(value)
    return f"{value:.{min(1 - floor(log10(abs(value - 1))), 12)}f}"


def sum_words(fit: Fit, which: Mask, most: int | None = None, space: str = " ") -> str:
    """Some of the regressors, each times its estimate. `space` is for within a term."""
    places, parts = np.flatnonzero(which & ~fit.aliased), []  # type: ignore[var-annotated]
    for at in places[:most]:
        estimate, regressor = fit.estimates[at], fit.regressors[at]
        words = estimate_words(abs(estimate) if parts else estimate)
        words += f" × {term_words(regressor)}" * bool(regressor)
        parts.append((f"{'−' if estimate < 0 else '+'} " * bool(parts) + words).replace(" ", space))
    return " ".join(parts + ["+ …"] * (len(parts) < len(places)))


def equation_words(fit: Fit, probability: str, most: int | None = None, space: str = " ") -> str:
    return f"logit {probability} = {sum_words(fit, ~fit.aliased, most, space)}"


def df_words(df: float) -> str:
    return with_minus(f"{df:,.1f}".removesuffix(".0"))


def fit_words(fit: Fit) -> str:
    return (
        f"Deviance {fit.deviance:,.2f} on {df_words(fit.df)} df; AIC {fit.aic:,.2f}. "
        f"{count_words(fit.tally.cases, 'case')}, {count_words(fit.tally.events, 'event')}."
    )


def cautions(fit: Fit) -> list[str]:
    """What makes some of the numbers unfit to read."""

    def names(which: Mask) -> str:
        return names_words([term_words(fit.regressors[at]) for at in np.flatnonzero(which)], 6)

    lines = []
    if fit.separated_rows == fit.tally.rows:
        lines.append(
            "Complete separation: the model predicts every row perfectly, so its estimates grow "
            "without limit and have no standard errors. Use fewer terms, and check that none of "
            "them gives the outcome away."
        )
    elif fit.separated_rows:
        unbounded = f" These estimates grow without limit: {names(fit.unbounded)}."
        lines.append(
            f"Separation: the model predicts {count_words(fit.separated_rows, 'row')} perfectly."
            f"{unbounded * bool(fit.unbounded.any())} Remove the term, or merge rare categories "
            "with Edit Domain."
        )
    if fit.aliased.any():
        lines.append(
            f"Aliased, and left out: {names(fit.aliased)}. Such a term has no rows, or follows "
            "exactly from the terms before it."
        )
    if fit.constrained.any():
        lines.append(
            f"Far values decide these estimates: {names(fit.constrained)}. The rows that hold them "
            "outweigh all others. Check them for a typing error or a code for missing values."
        )
    if fit.withheld.any():
        units = "groups" if fit.tally.group_count else "cases"
        lines.append(
            f"No p-value or interval for: {names(fit.withheld)}. Too few {units} determine them, "
            "so these would be wrong too often. Use fewer terms, or more data."
        )
    if not fit.converged:
        lines.append("The fit did not converge, so its numbers are rough. Use fewer terms.")
    return lines


def remarks(tally: Tally) -> list[str]:
    """What the fit did with the rows."""
    lines = []
    if tally.incomplete:
        rows = f"{count_words(tally.incomplete, 'row')} with missing values"
        where = f"in {names_words(tally.with_missing, 5)}"
        lines.append(
            f"Filled in, with the mean or the most common category: {rows} {where}."
            if tally.filled
            else f"Left out: {rows} {where}."
        )
    if tally.without_target:
        lines.append(f"Left out: {count_words(tally.without_target, 'row')} without a target.")
    if tally.weighted:
        lines.append(
            f"Weights count as repeated rows: {count_words(tally.rows, 'row')} stand for "
            f"{count_words(tally.cases, 'case')}."
        )
    if tally.is_design_based:
        used = ["sampling weights (or copies of rows)"] * tally.has_sampling_weights
        used += ["groups"] * bool(tally.group_count)
        size = count_words(tally.cases, "case")
        if tally.group_count:
            size = count_words(tally.group_count, "independent group")
        lines.append(
            f"{' and '.join(used).capitalize()} are used: errors, tests and the AIC are "
            f"design-based, on {size}."
        )
    return lines


def describe_identifiers(names: list[str]) -> str:
    return (
        f"Left out as identifiers: {names_words(names, 5)}. Give such a variable the role 'group' "
        "in Variable Roles, or add it on its own to make it a term."
    )


def baselines_words(fit: Fit) -> str:
    """The categories that have no coefficient, and that the others are compared with."""
    baselines = [
        f"{name} = {source.levels[source.seen[0]]}"
        for name, source in fit.sources.items()
        if source.levels is not None and any(len(t) == 1 and t[0][0] == name for t in fit.terms)
    ]
    if not baselines:
        return ""
    return (
        "A term in [brackets] is 1 where it holds, and otherwise 0. The reference level is "
        f"{names_words(baselines, 12)}."
    )
