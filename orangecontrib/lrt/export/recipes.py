"""A model as rules in plain text, and as a script that fits it again."""

import numpy as np
from Orange.data import Variable

from ..derived import WhichCode
from ..describing.phrases import event_words
from ..describing.text import counts_words, footnotes, marked_parts, range_words, rule_words
from ..lineage import find_raw_names
from ..model import LogisticTreeModel
from ..reading import in_original_units
from ..roles import (
    AUXILIARY_ROLES,
    Role,
    declared_period,
    declared_role,
    get_reference_index,
    label,
    metas_in_use,
)
from ..saved_domains import COMPUTED_LABEL
from ..storage import plain_params
from .identifiers import collect_identifiers
from .refit_data import Source, compute_fingerprint
from .refit_sources import describe_computed_column, trace_group_source, trace_source
from .script import Script
from .transformations import get_step_name

_REFIT = '''"""Fits a logistic regression tree again. It needs Orange and the add-on Orange3-LRT.

    python refit.py data.tab [--raw | --preprocessed]

Given the same rows in the same order, it prints the same tree. The option is needed only where
the script cannot tell whether the file is from before or after preprocessing.
"""

import sys

from Orange.data import ContinuousVariable, DiscreteVariable, Table, TimeVariable

from orangecontrib.lrt import LogisticTreeLearner
{imports}from orangecontrib.lrt.export.refit_data import Source, read_training_table{validator}


def add_labels(variable, **labels):
    variable.attributes.update(labels)
    return variable

{computed}
FEATURES = [
{features}
]
TARGET = {target}
SOURCES = {{{sources}}}  # how each variable that is not a plain column is read
SETTINGS = {settings!r}
UNITS = {units!r}  # the offset and scale that undo a normalisation
LEAVES = {leaves!r}  # as the tree was pruned


def refit(data, is_raw=None):
{guard}    table = read_training_table(data, [*FEATURES, TARGET], SOURCES, UNITS, {is_raw})
    model = LogisticTreeLearner(**SETTINGS)(table)
    for event, leaves in LEAVES.items():
        model = model.pruned(leaves, event)
{validation}    return model


if __name__ == "__main__":
    OPTIONS = {{(): {{}}, ("--raw",): {{"is_raw": True}}, ("--preprocessed",): {{"is_raw": False}}}}
    if len(sys.argv) < 2 or tuple(sys.argv[2:]) not in OPTIONS:
        sys.exit(f"Usage: python {{sys.argv[0]}} data.tab [--raw | --preprocessed]")
    try:
        print(refit(Table(sys.argv[1]), **OPTIONS[tuple(sys.argv[2:])]))
    except (OSError, ValueError) as error:
        sys.exit(str(error))
'''

_RAW_DATA_GUARD = """    if is_raw:
        raise ValueError("This script needs the data as it enters the learner, not the raw data.")
"""

_VALIDATION = """    if is_raw is not False:  # a raw file has these columns too, with other values
        validate_fingerprint(model, {fingerprint!r}, data, {names!r})
"""


def rules(model: LogisticTreeModel) -> str:
    blocks = []
    for event, tree in model.dated_trees().items():
        probability = event_words(model.domain.class_var.name, event)
        for number in tree.leaves:
            node = tree.nodes[number]
            lines = [
                f"Node {number} ({counts_words(node)})",
                f"IF   {rule_words(tree, number)}",
                f"THEN logit {probability} = {' '.join(marked_parts(node, model.settings))}",
                *(f"     {words}" for words in range_words(node.equation)),
            ]
            blocks.append("\n".join(lines))
    blocks.append("\n".join(footnotes(model.trees, model.settings)))
    return "\n\n".join(blocks) + "\n"


def refit_script(model: LogisticTreeModel) -> Script:
    features = _get_features(model)
    target = model.domain.class_var
    sources, computed = _find_sources(model, [*features, target])
    imports = "from orangecontrib.lrt.derived import which_code\n"
    remark = (
        "\n# Save the data as it enters the learner, after any preprocessing, as Orange computed\n"
        f"# these columns: {computed!r}"
    )
    source_lines = [
        f"    {name!r}: {_format_source(source)},\n" for name, source in sources.items()
    ]
    validation = ""
    if names := _find_ambiguous_names([*features, target], computed):
        validation = _VALIDATION.format(fingerprint=compute_fingerprint(model), names=names)
    code = _REFIT.format(
        validator=", validate_fingerprint" if validation else "",
        validation=validation,
        imports=imports if any(map(_is_raw_which_code, features)) else "",
        computed=remark if computed else "",
        features="\n".join(f"    {_format_variable(variable)}," for variable in features),
        target=_format_variable(target),
        sources="\n" * bool(sources) + "".join(source_lines),
        settings=plain_params(model.params),
        units=dict(filter(None, map(_find_original_units, features))),
        leaves={event: len(tree.leaves) for event, tree in model.trees.items()},
        is_raw=False if computed else "is_raw",
        guard=_RAW_DATA_GUARD if computed else "",
    )
    return Script(code, computed)


def _get_features(model: LogisticTreeModel) -> list[Variable]:
    """Return the variables that the fit read. Those that it left out may name the rows."""
    left_out = model.notes.left_out
    features = [variable for variable in model.domain.attributes if variable.name not in left_out]
    return [*features, *metas_in_use(model.original_domain)]


def _find_sources(
    model: LogisticTreeModel, variables: list[Variable]
) -> tuple[dict[str, Source], list[str]]:
    """Return the script's SOURCES, and the names of the columns that it cannot compute."""
    identifiers = collect_identifiers(model, model.notes.left_out, model.trees)
    sources, computed = {}, []
    for variable in variables:
        is_group = _is_labelled_group(variable)
        if not is_group and (variable.compute_value is None or _is_raw_which_code(variable)):
            continue
        source = trace_group_source(variable) if is_group else trace_source(variable, identifiers)
        if source is None:
            computed.append(variable.name)
            source = describe_computed_column(variable, is_group)
        if source != Source(variable.name):
            sources[variable.name] = source
    return sources, computed


def _find_ambiguous_names(variables: list[Variable], computed: list[str]) -> list[str]:
    """Return the names of the columns that the script cannot tell from raw ones.

    A file that has a computed column under a new name, or as intervals, is not a raw one.
    """
    for variable in variables:
        if variable.name in computed:
            is_renamed = variable.name not in (find_raw_names(variable) or [variable.name])
            if is_renamed or get_step_name(variable.compute_value) == "Discretizer":
                return []
    return computed or [
        variable.name for variable in variables if COMPUTED_LABEL in variable.attributes
    ]


def _is_labelled_group(variable: Variable) -> bool:
    """Return whether `variable` is a group with labels, which the script replaces by numbers."""
    return not variable.is_continuous and label(variable, "role") == Role.GROUP.value


def _is_raw_which_code(variable: Variable) -> bool:
    step = variable.compute_value
    return isinstance(step, WhichCode) and step.variable.compute_value is None


def _find_original_units(variable: Variable) -> tuple[str, tuple[float, float]] | None:
    if declared_period(variable) or declared_role(variable) in AUXILIARY_ROLES:
        zero, one = in_original_units(variable, np.array([0.0, 1.0])).tolist()
        if (zero, one) != (0, 1):
            return variable.name, (zero, one - zero)
    return None


def _format_source(source: Source) -> str:
    defaults = Source(source.name)._asdict()
    options = [
        f"{key}={value!r}" for key, value in source._asdict().items() if value != defaults[key]
    ]
    return f"Source({', '.join([repr(source.name), *options])})"


def _format_variable(variable: Variable) -> str:
    labels = {key: text for key in ("role", "period") if (text := label(variable, key))}
    if _is_raw_which_code(variable):
        step = variable.compute_value
        source = f"ContinuousVariable({step.variable.name!r})"
        code = f"which_code({source}, {step.codes!r}, {step.name!r})"
    elif _is_labelled_group(variable):
        code = f"ContinuousVariable({variable.name!r})"
    elif variable.is_discrete:
        code = f"DiscreteVariable({variable.name!r}, {list(variable.values)!r})"
    elif variable.is_time:
        parts = f"have_date={int(variable.have_date)}, have_time={int(variable.have_time)}"
        code = f"TimeVariable({variable.name!r}, {parts})"
    else:
        code = f"ContinuousVariable({variable.name!r})"
    if not _is_labelled_group(variable) and (index := get_reference_index(variable)) is not None:
        labels["reference"] = variable.values[index]
    if "event" in variable.attributes and labels.get("role") == "pilot":
        labels["event"] = str(variable.attributes["event"])
    arguments = [f"{key}={text!r}" for key, text in labels.items()]
    return f"add_labels({code}, {', '.join(arguments)})" if labels else code
