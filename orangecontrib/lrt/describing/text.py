"""A model in words."""

from collections.abc import Iterator, Mapping
from math import ceil, log10
from textwrap import fill

from ..engine.equation import Equation
from ..engine.settings import Settings
from ..engine.splits import value_words
from ..engine.tree import Node, Tree
from ..preparing.training import Notes
from .adjustments import ADJUSTMENTS, adjustment_of
from .phrases import count_words, event_words, reasons_words

_NODE_MODELS = {
    "simple": "one regressor in each",
    "multiple": "all regressors in each",
    "stepwise": "regressors chosen stepwise in each",
    "fixed": "the same regressors in each",
    "constant": "a constant in each",
}
DATES_IN_SECONDS = "In an equation, a date counts in seconds since 1970."


def counts_words(node: Node) -> str:
    events = count_words(round(node.events, 1), "event")
    if 0 < node.events < 1:  # of a rare weighted class
        events = f"{node.events:.2g} events"
    return f"{count_words(node.n, 'row')}, {events}"


def rule_words(tree: Tree, number: int) -> str:
    """The conditions on the way to a node."""
    conditions = [split.words(left) for split, left in tree.path(number)]
    if len(conditions) > 1:
        conditions = [f"({words})" if " or " in words else words for words in conditions]
    return " and ".join(conditions) or "all rows"


def equation_parts(equation: Equation) -> list[str]:
    """The intercept and each signed term, with the digits that give each within 0.0005."""
    parts = [f"{equation.intercept:.3f}"]
    for term, slope, low, high in zip(
        equation.terms, equation.slopes, equation.lows, equation.highs, strict=True
    ):
        largest = abs(slope) * max(abs(low), abs(high))
        digits = min(max(ceil(log10(max(largest, 1e-9))) + 4, 3), 17)
        name = f"[{term.name}]" if term.is_indicator else term.name
        parts.append(f"{'-' if slope < 0 else '+'} {abs(slope):.{digits}g} × {name}")
    return parts


def range_words(equation: Equation) -> Iterator[str]:
    """For each term but the indicators, the range that it is held within, and its mean."""
    for term, *numbers in zip(
        equation.terms, equation.lows, equation.highs, equation.means, strict=True
    ):
        if not term.is_indicator:
            low, high, mean = (
                value_words(term.column, round(value)) if term.is_time else f"{value:.6g}"
                for value in numbers
            )
            yield f"{term.name} from {low} to {high}, mean {mean}"


def marked_parts(node: Node, settings: Settings) -> list[str]:
    """A node's equation, and a mark where it is not the plain fit. `footnotes` explains those."""
    adjustment = adjustment_of(node, settings)
    return equation_parts(node.equation) + ([f"({adjustment.mark})"] if adjustment else [])


def footnotes(trees: Mapping[str, Tree], settings: Settings) -> list[str]:
    """How to read the leaves' equations. Only what occurs in them is explained."""
    leaves = [tree.nodes[number] for tree in trees.values() for number in tree.leaves]
    terms = {term for leaf in leaves for term in leaf.equation.terms}
    adjustments = {adjustment_of(leaf, settings) for leaf in leaves}
    remarks = ["The probability is 1 / (1 + exp(-logit))."]
    if not all(term.is_indicator for term in terms):
        remarks.append(
            "A regressor is held within the range that its leaf saw; a missing one takes the "
            "leaf's mean."
        )
    if any(term.is_time for term in terms):
        remarks.append(DATES_IN_SECONDS)
    if any(term.is_indicator for term in terms):
        remarks.append("A term in [brackets] is 1 where it holds, and otherwise 0.")
    remarks += [fill(own.sentence, 100) for own in ADJUSTMENTS if own in adjustments]
    if len(trees) > 1:
        remarks.append("The trees' probabilities are rescaled to sum to 1.")
    return remarks


def list_sampling_remarks(notes: Notes) -> list[str]:
    """Return a sentence each for the weights and the groups that the fit used."""
    remarks = []
    if notes.is_weighted:
        remarks.append("Events and proportions are weighted. Rows are real ones, without copies.")
    if notes.group_count:
        remarks.append(f"Each of the {notes.group_count:,} groups of rows counts as one unit.")
    return remarks


def describe(target: str, trees: Mapping[str, Tree], settings: Settings, notes: Notes) -> str:
    blocks = []
    for event, tree in trees.items():
        probability = event_words(target, event)
        size = count_words(len(tree.leaves), "leaf", "leaves")
        kind = "Logistic" if tree.method == "guide" else tree.method.upper()
        has_terms = any(tree.nodes[number].equation.terms for number in tree.leaves)
        leaf_model = _NODE_MODELS[settings.leaf_model if has_terms else "constant"]
        heading = f"{kind} tree for {probability}: {size}, {leaf_model}"
        lines = _node_lines(tree, 1, "all rows", "", probability, settings)
        blocks.append("\n".join([heading, "", *lines]))
    remarks = footnotes(trees, settings)
    remarks += list_sampling_remarks(notes)
    if notes.rows_without_target:
        remarks.append(
            f"Left out: {count_words(notes.rows_without_target, 'row')} without a target."
        )
    remarks += [f"Left out: {line}." for line in reasons_words(notes.left_out)]
    return "\n\n".join([*blocks, "\n".join(remarks)]).rstrip()


def _node_lines(
    tree: Tree, number: int, condition: str, indent: str, probability: str, settings: Settings
) -> Iterator[str]:
    node = tree.nodes[number]
    yield f"Node {number}: {condition}  ({counts_words(node)}, {node.proportion:.1%})"
    if node.split is None:
        yield from _equation_lines(node, indent + "  ", probability, settings)
        return
    for left, branch, below in (True, "├─ ", "│  "), (False, "└─ ", "   "):
        child = 2 * number + (not left)
        lines = _node_lines(
            tree, child, node.split.words(left), indent + below, probability, settings
        )
        yield indent + branch + next(lines)
        yield from lines


def _equation_lines(node: Node, indent: str, probability: str, settings: Settings) -> Iterator[str]:
    # Lines may break between terms only, so the spaces inside a term are hidden from `fill`.
    parts = [f"logit {probability} =", *marked_parts(node, settings)]
    yield fill(
        " ".join(part.replace(" ", "\0") for part in parts), 100 + len(indent) // 2,
        initial_indent=indent, subsequent_indent=indent + "    ",
        break_long_words=False, break_on_hyphens=False,
    ).replace("\0", " ")  # fmt: skip
    if len(node.equation.terms) == 1:
        yield from (indent + words for words in range_words(node.equation))
