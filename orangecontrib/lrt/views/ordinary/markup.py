"""Ordinary models' numbers as HTML, for the widget and its report."""

from collections.abc import Iterable, Sequence
from math import isnan

from orangecontrib.lrt.describing.phrases import p_value_words, shortened, with_minus
from orangecontrib.lrt.ordinary.fit import Fit
from orangecontrib.lrt.ordinary.inference import OTHER_ROWS, NestedTest, coefficients
from orangecontrib.lrt.ordinary.model import OrdinaryLogisticModel
from orangecontrib.lrt.ordinary.study import Selection, Study
from orangecontrib.lrt.ordinary.terms import term_words, terms_words
from orangecontrib.lrt.ordinary.words import (
    baselines_words,
    cautions,
    df_words,
    equation_words,
    estimate_words,
    fit_words,
    ratio_words,
    remarks,
)
from orangecontrib.lrt.views.rich_text import paragraph, remark, table
from orangecontrib.lrt.views.theme import Theme

LIST_HEADER = "Model", "Terms", "Rows", "Coefficients", "Deviance", "df", "AIC"
SAME_ROWS_ADVICE = (
    "Models on different rows cannot be compared. Under 'Rows with missing values', leave them "
    "out of all models or fill them in."
)
_LEVEL = 0.05


def list_numbers(fit: Fit) -> list[str]:
    return [
        f"{fit.tally.rows:,}", str(fit.n_coefficients), f"{fit.deviance:,.2f}", df_words(fit.df),
        f"{fit.aic:,.2f}",
    ]  # fmt: skip


def list_html(study: Study, theme: Theme) -> str:
    rows = [
        [f"{name}\n{terms_words(terms)}", *list_numbers(fit)]
        if isinstance(fit, Fit)
        else [f"{name}\nCannot be fitted: {fit}", *[""] * 5]
        for (name, terms), fit in zip(study.entries, study.fits, strict=True)
    ]
    advice = remark(SAME_ROWS_ADVICE, theme) if study.on_other_rows else ""
    return _table(LIST_HEADER[:1] + LIST_HEADER[2:], rows, theme) + advice


def coefficients_html(model: OrdinaryLogisticModel, theme: Theme) -> str:
    fit, rows = model.estimates, []
    for own, aliased, unbounded in zip(coefficients(fit), fit.aliased, fit.unbounded, strict=True):
        estimate = "aliased" if aliased else estimate_words(own.estimate)
        interval = "–" if isnan(own.low) else f"{ratio_words(own.low)} to {ratio_words(own.high)}"
        rows.append(
            [
                shortened(own.name, 70), estimate,
                "separation" if unbounded else estimate_words(own.error),
                "–" if isnan(own.z) else with_minus(f"{own.z:z.2f}"), p_value_words(own.p_value),
                ratio_words(own.odds_ratio), interval,
            ]
        )  # fmt: skip
    statistic = "t" if fit.tally.is_design_based else "z"
    header = "Term", "Estimate", "SE", statistic, "p-value", "Odds ratio", "95% interval"
    about = (
        "An odds ratio multiplies the odds for each 1 that its term rises, the others held fixed."
    )
    return "".join(
        [
            paragraph(
                equation_words(fit, model.probability, 7, "\N{NO-BREAK SPACE}"), "font-weight: bold"
            ),
            *(paragraph(line, f"color: {theme.hues[1].name()}") for line in cautions(fit)),
            remark(" ".join([fit_words(fit), *remarks(fit.tally)]), theme),
            _table(header, rows, theme),
            remark(f"{about} {baselines_words(fit)}", theme) if fit.terms else "",
        ]
    )


def tests_html(study: Study, theme: Theme) -> str:
    name = study.entries[study.at].name
    if not study.tests:
        return paragraph("Add terms, or another model, to have something to compare.")

    def row(other: str, test: NestedTest) -> list[str]:
        if test.obstacle:
            return [f"{other}\n{test.obstacle}", "–", "–", "–", "–"]
        larger, smaller = (name, other) if test.first_is_larger else (other, name)
        verdict = f"{shortened(larger, 24)} fits better"
        if test.p_value >= _LEVEL:
            verdict = f"{shortened(smaller, 24)} is enough"
        relation = f"Contained in {name}" if test.first_is_larger else f"Contains {name}"
        numbers = f"{test.chi2:,.2f}", str(test.df), p_value_words(test.p_value)
        return [f"{other}\n{relation}", *numbers, verdict]

    header = f"{name} against", "Fall in deviance (χ²)", "df", "p-value", "At the 5% level"
    about = (
        "Where one model contains the other, the fall in deviance tests whether the extra terms "
        "help. Otherwise prefer the lower AIC."
    )
    if study.model is not None and study.model.estimates.tally.is_design_based:
        about += " The p-values are Rao and Scott's, which allow for the weights and groups."
    else:
        about += " In a small sample, the p-value has Bartlett's correction."
    other_rows = any(test.obstacle == OTHER_ROWS for _, test in study.tests)
    return (
        (paragraph(SAME_ROWS_ADVICE) if other_rows else "")
        + _table(header, [row(*own) for own in study.tests], theme)
        + remark(about, theme)
    )


def selection_html(selection: Selection, theme: Theme) -> str:
    rows = [
        [
            f"{'Add' if step.added else 'Drop'} {shortened(term_words(step.term), 70)}"
            if step.term
            else f"Start from {selection.start}",
            str(step.n_coefficients), f"{step.deviance:,.2f}", f"{step.aic:,.2f}",
        ]
        for step in selection.steps
    ]  # fmt: skip
    notes = ["No step lowers the AIC." if len(rows) == 1 else "No further step lowers the AIC."]
    if len(rows) > 1:
        notes.append("As the same rows chose the terms, the new model's p-values are too small.")
    return _table(("Step", "Coefficients", "Deviance", "AIC"), rows, theme) + remark(
        " ".join(notes + selection.notes), theme
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], theme: Theme) -> str:
    return table(header, rows, theme, pixels=12)
