"""A tree as a Python function of its variables."""

import keyword
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from math import exp
from textwrap import fill

from ..engine.columns import angle_decimals
from ..engine.equation import Equation
from ..engine.splits import Cut, Sector, Split, Subset, value_words
from ..engine.terms import Level, Log, Missing, Term, Wave
from ..engine.tree import Tree

Arguments = Mapping[str, str]  # by the column's name

_OWN_NAMES = (
    "angle",
    "cos",
    "held",
    "isnan",
    "log",
    "logit",
    "radians",
    "round",
    "sin",
    "tau",
    "term",
)
_LONGEST_CHAIN = 60  # of "if … else", which Python compiles by recursion


def argument_names(names: Sequence[str]) -> dict[str, str]:
    """A different identifier for each column, of its name's letters and digits alone."""
    arguments, taken = {}, {*keyword.kwlist, *_OWN_NAMES}
    for name in names:
        # Python takes two names for one if they are alike in this normal form.
        stem = "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name)))
        stem = next(own for own in (stem, f"x{stem}", "x") if own.isidentifier())
        argument, copies = stem, 0
        while argument in taken:
            copies += 1
            argument = f"{stem}_{copies}"
        taken.add(argument)
        arguments[name] = argument
    return arguments


def set_code(values: Sequence[str]) -> str:
    return f"{{{', '.join(map(repr, values))}}}" if values else "set()"


def tree_function(name: str, arguments: Arguments, tree: Tree, event: str) -> str:
    opening = f"def {name}({', '.join(arguments.values())}):"
    lines = [
        fill(opening, 100, subsequent_indent=" " * len(f"def {name}("), break_long_words=False),
        f"    # The leaf's number, and its logit for {event}",
        "    # A term is held within the range that its leaf saw. A missing one takes the mean.",
        *(f"    # {own} is {column!r}" for column, own in arguments.items() if own != column),
        *_node_lines(tree, 1, "    ", arguments),
    ]
    return "\n".join(lines)


def _node_lines(tree: Tree, number: int, indent: str, arguments: Arguments) -> Iterator[str]:
    node = tree.nodes[number]
    yield f"{indent}# Node {number}: {node.n:.10g} rows, {node.proportion:.1%} events"
    if node.split is None:
        yield from (indent + line for line in _leaf_lines(number, node.equation, arguments))
        return
    split = node.split
    dated = isinstance(split, Cut) and split.column.is_time
    remark = f"  # {value_words(split.column, split.threshold)}" if dated else ""  # type: ignore[attr-defined]
    yield f"{indent}if {_condition(split, arguments[split.variable])}:{remark}"
    yield from _node_lines(tree, 2 * number, indent + "    ", arguments)
    yield f"{indent}else:"
    yield from _node_lines(tree, 2 * number + 1, indent + "    ", arguments)


def _condition(split: Split, x: str) -> str:
    if isinstance(split, Subset):
        if split.missing_left:
            return f"{x} not in {set_code(split.levels(left=False))}"
        return f"{x} in {set_code(split.levels())}"
    if isinstance(split, Cut):
        holds = f"{x} <= {split.threshold!r}"
    elif isinstance(split, Sector):
        period = split.column.period
        assert period is not None
        angle = f"angle({x}, {period!r}, {10.0 ** angle_decimals(period)!r})"
        if split.start <= split.end:
            holds = f"{split.start!r} <= {angle} <= {split.end!r}"
        else:
            holds = f"not {split.end!r} < {angle} < {split.start!r}"
            return holds if split.missing_left else f"{holds} and not isnan({x})"
    else:
        return f"isnan({x})"
    return f"{holds} or isnan({x})" if split.missing_left else holds


def _leaf_lines(number: int, equation: Equation, arguments: Arguments) -> Iterator[str]:
    intercept, lines = equation.level, []
    effects: dict[str, list[str]] = {}  # of each category's levels, of which at most one holds
    numbers = (equation.slopes, equation.means, equation.lows, equation.highs)
    is_short = len(equation.terms) < 2 and all(type(own) in (Term, Log) for own in equation.terms)
    turned = None  # the cyclic variable that `radians` stands for
    for term, slope, mean, low, high in zip(
        equation.terms, *(n.tolist() for n in numbers), strict=True
    ):
        x = arguments[term.column.name]
        is_centred = abs(slope * mean) > 1e4 and not term.is_indicator  # or it would cost precision
        intercept -= 0 if is_centred else slope * mean
        addition = f"logit {'-' if slope < 0 else '+'}= {abs(slope)!r}"
        if isinstance(term, Level | Missing) and term.column.levels is not None:
            holds = f"== {term.column.levels[term.level]!r}" if type(term) is Level else "is None"
            effects.setdefault(x, []).append(f"    {slope!r} if {x} {holds} else")
            continue
        if isinstance(term, Missing):
            lines += [f"if isnan({x}):", f"    {addition}"]
            continue
        if isinstance(term, Wave) and x != turned:
            turned, period = x, term.column.period
            lines.append(f"radians = {x} % {period!r} / {period!r} * tau")
        steps, value = _held_term(term, x, (low, high, mean), is_short)
        lines += [*steps, f"{addition} * {f'({value} - {mean!r})' if is_centred else value}"]
    for cases in effects.values():
        for start in range(0, len(cases), _LONGEST_CHAIN):
            lines += ["logit += (", *cases[start : start + _LONGEST_CHAIN], "    0.0", ")"]
    if is_short:
        added = "".join(line.removeprefix("logit").replace("=", "", 1) for line in lines)
        yield f"return {number}, {intercept!r}{added}"
    else:
        yield from [f"logit = {intercept!r}", *lines, f"return {number}, logit"]


def _held_term(
    term: Term, x: str, bounds: tuple[float, ...], is_short: bool
) -> tuple[list[str], str]:
    """Any line that must come first, and the term within its bounds: low, high and mean."""
    function = ""
    if isinstance(term, Log):
        # Held before the logarithm is taken, which keeps its argument positive too.
        x += f" {'+' if term.lowest < 0 else '-'} {abs(term.lowest)!r}" if term.lowest else ""
        function, x = "log", f"{x} + {term.start!r}"
        bounds = tuple(float(f"{exp(own):.15g}") for own in bounds)
    elif isinstance(term, Wave):
        x = f"{'sin' if term.sine else 'cos'}({f'{term.turns}.0 * ' * (term.turns > 1)}radians)"
        if bounds[1] - bounds[0] < 1e-4:  # where the model's rounding to 12 decimals shows
            x = f"round({x}, 12)"
    low, high, mean = map(repr, bounds)
    if is_short:
        value = f"held({x}, {low}, {high}, {mean})"
        return [], f"{function}({value})" if function else value
    # `held` written out, as a call for every term would take a fifth of the script's time.
    steps, x = ([], x) if type(term) is Term else ([f"term = {x}"], "term")
    known = f"{high} if {x} > {high} else {x} if {x} >= {low} else {low} if {x} < {low}"
    return steps, f"{function}({known} else {mean})"
