"""A node's numbers as HTML, for the side panel and the report."""

from math import isnan

from orangecontrib.lrt.describing.coefficients import Coefficient, choose_step, list_coefficients
from orangecontrib.lrt.describing.phrases import p_value_words, shortened, with_minus
from orangecontrib.lrt.describing.text import counts_words, marked_parts
from orangecontrib.lrt.engine.equation import Equation
from orangecontrib.lrt.engine.inference.estimates import TOO_FEW_ROWS
from orangecontrib.lrt.explaining.node_words import fit_remarks, rule_sentence
from orangecontrib.lrt.explaining.reasons import Detail
from orangecontrib.lrt.views.rich_text import paragraph, remark, table
from orangecontrib.lrt.views.theme import Theme

from .drawing import Drawing


def _number(value: float) -> str:
    if isnan(value):
        return "–"
    is_whole = 1000 <= abs(value) < 1e7
    return with_minus(f"{value:,.0f}" if is_whole else f"{value:#.3g}".rstrip("."))


def node_heading(drawing: Drawing, at: int) -> str:
    node = drawing.tree.nodes[at]
    title = f"<b>Node {at}</b>: {counts_words(node)} ({node.proportion:.1%})"
    return f'<p style="margin: 0">{title}</p>' + paragraph(rule_sentence(drawing.tree, at))


def node_numbers(drawing: Drawing, at: int) -> str:
    """The equation, the coefficients, and how far to trust them."""
    node, theme = drawing.tree.nodes[at], drawing.theme
    parts = marked_parts(node, drawing.settings)
    equation = paragraph(f"logit {drawing.probability} = {' '.join(parts)}")
    if (estimates := drawing.estimates.get(at)) is None:
        return equation + remark("Estimating the coefficients…", theme)
    rows = [_format_coefficient(row, node.equation) for row in list_coefficients(estimates)]
    numbers = table(("Term", "Estimate", "SE", "Odds ratio\n95% interval", "p-value"), rows, theme)
    if estimates.method == TOO_FEW_ROWS:
        numbers = ""
    remarks = remark(" ".join(fit_remarks(node, estimates, drawing.settings)), theme)
    # A long table would push the warnings out of sight.
    return equation + numbers + remarks if len(rows) <= 4 else remarks + numbers + equation


def _format_coefficient(coefficient: Coefficient, equation: Equation) -> tuple[str, ...]:
    step, comparison = choose_step(coefficient, equation)
    ratio, low, high = coefficient.compute_odds_ratio(step)
    interval = "" if isnan(low) else f"\n{_number(low)} to {_number(high)}"
    return (
        f"{shortened(coefficient.name, 40)}\n{shortened(comparison, 30)}",
        _number(coefficient.estimate),
        _number(coefficient.error),
        "" if coefficient.term is None else _number(ratio) + interval,
        p_value_words(coefficient.p_value),
    )


def detail(own: Detail, theme: Theme) -> str:
    """One variable's test."""
    numbers = table(own.header, own.rows, theme) if own.rows else ""
    return paragraph(own.finding) + numbers + remark(own.remark, theme)
