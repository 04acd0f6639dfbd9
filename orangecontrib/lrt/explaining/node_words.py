"""What the viewer says of one node. All is plain text."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from ..describing.adjustments import adjustment_of
from ..describing.phrases import shortened
from ..describing.text import DATES_IN_SECONDS, rule_words
from ..engine.inference.estimates import EQUATION_ONLY, FIRTH, TOO_FEW_ROWS, Estimates
from ..engine.settings import Settings
from ..engine.splits import Split, Subset
from ..engine.terms import Log
from ..engine.tree import Node, Tree
from .effects import select_top_effects

_LONGEST_NAME, _LONGEST_LEVEL, _LEVEL_LETTERS = 20, 20, 24


def short_condition(split: Split, left: bool) -> tuple[str, str]:
    """A condition that fits above a node, and apart from it what it says of missing values."""
    column, most = split.column, None
    levels = column.levels and tuple(shortened(own, _LONGEST_LEVEL) for own in column.levels)
    name = shortened(column.name, _LONGEST_NAME)
    split = replace(split, column=replace(column, name=name, levels=levels))
    if isinstance(split, Subset):
        lengths = list(accumulate(len(level) + 2 for level in split.levels(left)))
        if lengths and lengths[-1] > _LEVEL_LETTERS + 10:
            most = max(sum(length <= _LEVEL_LETTERS - 4 for length in lengths), 1)
    words = split.words(left, most)
    if left == split.missing_left:
        for ending in " or missing/unseen", " or missing":
            if words.endswith(ending):
                return words.removesuffix(ending), ending.strip()
    return words, ""


def rule_sentence(tree: Tree, number: int) -> str:
    return "All rows." if number == 1 else f"Rows where {rule_words(tree, number)}."


def regressor_words(node: Node) -> str:
    """The strongest term, signed as in the chapter: + where it raises the probability."""
    if not node.equation.terms:
        return "constant"
    (term,) = select_top_effects(node, 1)
    return f"{'−' if term.effect < 0 else '+'}{term.name}" + ", …" * (len(node.equation.terms) > 1)


def fit_remarks(node: Node, estimates: Estimates, settings: Settings) -> list[str]:
    """What a reader must know before trusting the coefficients' table."""
    adjustment = adjustment_of(node, settings)
    remarks = [adjustment.sentence] if adjustment else []
    remarks += _list_estimate_remarks(node, estimates)
    if any(isinstance(term, Log) for term in node.equation.terms):
        remarks.append("A doubling is of all that stands in the logarithm's brackets.")
    if any(term.is_time for term in node.equation.terms):
        remarks.append(DATES_IN_SECONDS)
    return remarks


def _list_estimate_remarks(node: Node, estimates: Estimates) -> list[str]:
    if estimates.method == EQUATION_ONLY:
        return [
            "This model was saved without valid tests. Fit it again for p-values and intervals."
        ]
    if estimates.method == TOO_FEW_ROWS:
        return [
            "The node has too few groups, or too few rows of the rarer outcome, to estimate its "
            "terms from its own rows. A smaller tree or fewer terms can give tests."
        ]
    remarks = []
    if node.penalised or estimates.method == FIRTH:
        method = ", by Firth's method for sparse data" * (estimates.method == FIRTH)
        remarks.append(
            f"The table and band come from this node's rows alone{method}, so they can differ "
            "from the equation."
        )
    if estimates.is_robust:
        remarks.append("The standard errors allow for the weights and groups.")
    if np.isnan(estimates.errors[1:]).any():
        remarks.append(
            "A dash: these rows lack the reference level, or cannot tell the term from others"
            + " or from the groups" * estimates.is_robust
            + "."
        )
    remarks.append(
        "The standard errors, p-values and band ignore the search that chose the splits and the "
        "regressors, so they overstate the certainty."
    )
    return remarks
