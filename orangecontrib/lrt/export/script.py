"""Writes the script around its trees. A user's text enters through repr(), so it stays text."""

from collections.abc import Mapping
from typing import NamedTuple

from Orange.data import Domain

from ..engine.columns import Column
from ..engine.equation import LOGIT_LIMIT
from ..engine.tree import Tree
from .identifiers import Identifiers
from .inputs import Inputs
from .linker import link_runtime
from .tree_code import argument_names, set_code, tree_function

_HEADER = '''"""A logistic regression tree, exported from Orange. It needs only Python 3.9 or later.

    python model.py data.csv     prints the rows with their predictions

From Python, a row is a mapping by column name; None, NaN or "" is missing:

    predict_proba(row)           {class: probability}
    predict(row, threshold=0.5)  a class
    leaf(row)                    the number of the row's leaf
"""
'''

_INTERFACE = '''
def predict_proba(row):
    return dict(zip(CLASSES, compute_probabilities(read_row(row, read_columns))))


def leaf(row, target_class=None):
    """The row's leaf. Where each class has a tree, name the class."""
    if target_class is None and len(TREES) == 1:
        (target_class,) = TREES
    if target_class not in TREES:
        raise ValueError(f"name the class whose tree you mean: one of {list(TREES)}")
    return TREES[target_class](*read_row(row, read_columns))[0]


def predict(row, threshold=0.5):
    """With one tree, its event if that is more probable than the threshold, and else the likeliest
    other class. Where each class has a tree, the likeliest class."""
    probabilities = predict_proba(row)
    if len(TREES) == 1:
        (event,) = TREES
        if probabilities.pop(event) > threshold:
            return event
    return max(probabilities, key=probabilities.get)
'''

_MAIN = """
if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"Usage: python {sys.argv[0]} data.csv")
    try:
        score_file(sys.argv[1], CLASSES, read_columns, compute_probabilities)
    except UnicodeDecodeError:
        sys.exit(f"{sys.argv[1]} is not UTF-8 text. Save it as 'CSV UTF-8'.")
    except ValueError as error:
        sys.exit(f"{sys.argv[1]}, {error}.")
    except OSError as error:
        sys.exit(str(error))
"""


class Script(NamedTuple):
    code: str
    computed: list[str]  # derived columns that the script cannot make from raw ones


def write_script(
    domain: Domain,
    trees: Mapping[str, Tree],
    class_counts: list[float],
    rarest: float,
    identifiers: Identifiers,
) -> Script:
    inputs = Inputs(identifiers)
    classes = list(domain.class_var.values)
    needed = {column.name: column for tree in trees.values() for column in tree.columns}
    columns = [needed[variable.name] for variable in domain.attributes if variable.name in needed]
    arguments = argument_names([column.name for column in columns])
    functions = {
        event: f"tree_{at}" if len(trees) > 1 else "tree" for at, event in enumerate(trees, 1)
    }
    blocks = [
        tree_function(functions[event], arguments, tree, f"{domain.class_var.name!r} = {event!r}")
        for event, tree in trees.items()
    ]
    reading = [
        "def read_columns(table):",
        '    """A column for each argument of the tree, from lists of cells by column name."""',
        "    return [",
        *(f"        {_format_reader(inputs, domain, column)}," for column in columns),
        "    ]",
    ]
    blocks += [
        "\n".join(reading),
        _format_probabilities(classes, functions, class_counts, rarest),
        _INTERFACE,
    ]
    levels = [f"    {name!r}: {set_code(values)}," for name, values in inputs.levels.items()]
    constants = [
        f"TREES = {{{', '.join(f'{event!r}: {name}' for event, name in functions.items())}}}",
        f"CLASSES = {classes!r}",
        *(["LEVELS = {", *levels, "}"] if levels else []),
    ]
    imports, definitions = link_runtime("\n".join([*blocks, *constants, _MAIN]))
    # The first comment follows the docstring, so no name can pass for a coding declaration.
    opening = "\n".join([_HEADER, *_format_requirements(inputs), "", *imports])
    parts = [opening, *blocks, *definitions, "\n".join(constants), _MAIN]
    code = "\n\n\n".join(part.strip("\n") for part in parts) + "\n"
    return Script(code, list(inputs.computed_names | inputs.imputed_names))


def _format_requirements(inputs: Inputs) -> list[str]:
    lines = [f"# Columns that it needs: {list(inputs.raw_names)!r}"]
    if names := list(inputs.computed_names):
        lines.append(f"# Orange computed these, so supply them ready-made: {names!r}")
        lines.append(f"# Name each such column like this: {names[0] + ' (computed)'!r}")
    if names := list(inputs.imputed_names):
        lines.append(f"# Orange imputed these, so they must have no missing values: {names!r}")
    return lines


def _format_reader(inputs: Inputs, domain: Domain, column: Column) -> str:
    variable = domain[column.name]
    if column.period is None:
        return inputs.format_variable(variable)
    return inputs.format_in_original_units(variable)


def _format_probabilities(
    classes: list[str], functions: dict[str, str], counts: list[float], rarest: float
) -> str:
    limit = LOGIT_LIMIT
    lines = [
        "def probability(logit):",
        f"    logit = {-limit} if logit < {-limit} else {limit} if logit > {limit} else logit",
        "    return 1 / (1 + exp(-logit))\n\n",
        "def compute_probabilities(values):",
        '    """The probability of each of CLASSES."""',
    ]
    if len(functions) == 1:
        rest = sum(n for name, n in zip(classes, counts, strict=True) if name not in functions)
        shares = [
            "p" if name in functions else "1 - p" if count == rest
            else f"(1 - p) * {count / rest!r}"
            for name, count in zip(classes, counts, strict=True)
        ]  # fmt: skip
        lines += ["    p = probability(tree(*values)[1])"]
        if len(classes) == 2:
            return "\n".join([*lines, f"    return {', '.join(shares)}"])
    else:
        shares = [
            f"probability({functions[name]}(*values)[1])" if name in functions else "0"
            for name in classes
        ]
    lines += [
        "    own = [",
        *(f"        {share}," for share in shares),
        "    ]",
        "    total = sum(own)",
        f"    return tuple([max(p / total, {rarest!r}) for p in own])",
    ]
    return "\n".join(lines)
