"""Code that reads a model's variable from raw columns, through Orange's preprocessing steps."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from Orange.data import Variable
from sklearn.decomposition import PCA

from ..derived import as_number, number_label
from ..lineage import find_raw_names, get_projection, get_sources, get_step, iterate_sources
from ..reading import normalisers
from .formulas import format_lambda
from .identifiers import Identifiers
from .runtime.cells import is_same_number
from .transformations import Value, decode_value, get_step_name, tabulate_step
from .tree_code import set_code

# The formats that pandas detects as strptime reads them, in its order of preference.
_DETECTED_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%m/%d/%Y", "%d/%m/%Y", "%m.%d.%Y", "%d.%m.%Y"),
    *("%m-%d-%Y", "%d-%m-%Y"),
)
DETECTED_FORMATS = [date + time for date in _DETECTED_DATES for time in ("", " %H:%M", " %H:%M:%S")]


class Inputs:
    """Formats the expressions that give columns of values, and records the columns they read.

    An expression calls functions of `runtime` on the mapping `table`.
    """

    def __init__(self, identifiers: Identifiers) -> None:
        self.identifiers = identifiers
        self.raw_names: dict[str, None] = {}  # an ordered set, as are the next two
        self.computed_names: dict[str, None] = {}  # by a step that the script cannot repeat
        self.imputed_names: dict[str, None] = {}  # by a model
        self.levels: dict[str, tuple[str, ...]] = {}  # the script's LEVELS

    def format_variable(self, variable: Variable) -> str:
        name = variable.name
        if variable.compute_value is None:
            self.raw_names[name] = None
            return self._format_read(variable, repr(name))
        raw_names = find_raw_names(variable)
        code = self._format_step(variable)
        if code is None:
            self.computed_names[name] = None
            # A raw column of the same name must never pass for the computed one.
            source_names = [] if name in raw_names else raw_names
            column_name = f"find_computed_column(table, {name!r}, {source_names!r})"
            return self._format_read(variable, column_name)
        if self._can_be_precomputed(variable, raw_names):
            condition = f"is_precomputed(table, {name!r}, {raw_names!r})"
            return f"({self._format_read(variable, repr(name))} if {condition} else {code})"
        return code

    def format_in_original_units(self, variable: Variable) -> str:
        """The same steps as `reading.in_original_units`, so that both round alike."""
        code = self.format_variable(variable)
        for step in normalisers(variable):
            code = f"undo_rescale({code}, {float(step.offset)!r}, {float(step.factor)!r})"
        return code

    @staticmethod
    def _can_be_precomputed(variable: Variable, raw_names: list[str]) -> bool:
        """Return whether the step names a new column, which a file saved from Orange may hold."""
        step_name = get_step_name(get_step(variable))
        source_names = [source.name for source in get_sources(variable)]
        is_new = variable.name not in (*raw_names, *source_names)
        return is_new and step_name not in ("Indicator", "Indicator1", "WhichCode")

    def _format_read(self, variable: Variable, column_name: str) -> str:
        """`column_name` is an expression."""
        if variable.is_discrete:
            levels = self._format_levels(variable.name, variable.values)
            return f"read_categories(table, {column_name}, {levels})"
        if variable.is_time:
            flags = f"{bool(variable.have_date)}, {bool(variable.have_time)}"
            return f"read_times(table, {column_name}, {flags})"
        return f"read_{'texts' if variable.is_string else 'numbers'}(table, {column_name})"

    def _format_levels(self, name: str, levels: Sequence[str]) -> str:
        if self.levels.setdefault(name, tuple(levels)) == tuple(levels):
            return f"LEVELS[{name!r}]"
        return set_code(levels)

    def _format_step(self, variable: Variable) -> str | None:
        """Return the code for the step of `variable`, or None if the script cannot repeat it."""
        step = get_step(variable)
        step_name = get_step_name(step)
        if step_name in ("AsCategory", "AsTarget") and _is_raw_code_column(step.variable):
            return self._format_raw_category(variable)
        if step_name == "WhichCode" and step.variable.compute_value is None:
            self.raw_names[step.variable.name] = None
            return _format_which_code(variable, f"get_column(table, {step.variable.name!r})")
        # Even a step in between would name the levels, as a one-hot column's name does.
        if any(map(self.identifiers.has_private_levels, iterate_sources(*get_sources(variable)))):
            return None
        if step_name in ("Indicator", "Indicator1") and step.variable.is_discrete:
            level = decode_value(step.variable, step.value)
            otherwise = -1.0 if step_name == "Indicator1" else 0.0
            source = self.format_variable(step.variable)
            return f"encode_indicator({source}, {level!r}, {otherwise})"
        if (mapping := tabulate_step(variable)) is not None:
            return self._format_mapping(variable, mapping)
        if step_name == "FeatureFunc":
            return self._format_formula(variable)
        if step_name == "ComputeValueProjector":
            return self._format_component(step)
        if step_name == "ValueFromStringSubstring" and self.identifiers.is_related(step.variable):
            return None  # its patterns may be identifiers
        if step_name == "WhichCode":
            return _format_which_code(variable, self.format_variable(step.variable))
        if step_name == "ReplaceUnknownsModel":
            self.imputed_names[step.variable.name] = None
        if step_name == "Identity" and not variable.is_discrete:
            return self.format_variable(step.variable)
        if step_name == "ChainTransform":
            return self._format_category_as_time(step)
        if (call := _get_runtime_call(variable)) is None:
            return None
        return _format_call(call, self.format_variable(step.variable))

    def _format_raw_category(self, variable: Variable) -> str:
        """Variable Roles' category, which is read by its labels, whatever the source's type."""
        step = get_step(variable)
        name = step.variable.name
        self.raw_names[name] = None
        # The codes are read as levels first, or they would be reported as new values.
        levels = self._format_levels(name, [*variable.values, *map(number_label, step.codes)])
        code = f"read_categories(table, {name!r}, {levels})"
        if not step.codes:
            return code
        return f"lookup({code}, { {level: level for level in variable.values}!r}, None)"

    def _format_mapping(self, variable: Variable, mapping: dict[Value, Value]) -> str:
        source = get_step(variable).variable
        if _is_raw_category_as_number(variable, mapping):
            self.raw_names[source.name] = None
            levels = self._format_levels(source.name, source.values)
            return f"read_numeric_levels(table, {source.name!r}, {levels})"
        code = self.format_variable(source)
        if source.is_continuous:
            return f"lookup_numbers({code}, {source.name!r}, {mapping!r})"
        if source.is_string:
            levels = self._format_levels(source.name, [str(key) for key in mapping])
            code = f"match_levels({code}, {source.name!r}, {levels})"
        default = mapping.pop(None, None)
        if any(key != value for key, value in mapping.items()):
            code = f"lookup({code}, {mapping!r}, {default!r})"
        elif default is not None:
            code = f"impute({code}, {default!r})"
        return self._format_renamed_levels(variable, mapping, code)

    def _format_renamed_levels(
        self, variable: Variable, mapping: dict[Value, Value], code: str
    ) -> str:
        """Extend `code` to accept, as the model does, a column that already has the new names."""
        *derived, raw = iterate_sources(variable)
        is_recoding = all(
            member.is_discrete and member.name == raw.name and tabulate_step(member) is not None
            for member in derived
        )
        if not is_recoding or raw.is_time:
            return code
        older = [member for member in [*derived[1:], raw] if member.is_discrete]
        old_levels = {as_number(level) for member in older for level in member.values}
        new_levels = [
            level
            for level in dict.fromkeys(map(str, filter(None, mapping.values())))
            if as_number(level) not in old_levels
            and level not in mapping
            and not (raw.is_continuous and is_same_number(level, level))
        ]
        if not new_levels:
            return code
        unchanged_levels = [level for level in variable.values if mapping.get(level) == level]
        levels = f"{set_code(new_levels)}, {set_code(unchanged_levels)}"
        renamed = self._format_read(variable, repr(variable.name))
        return f"({renamed} if is_renamed(table, {variable.name!r}, {levels}) else {code})"

    def _format_category_as_time(self, step: Any) -> str | None:
        if list(map(get_step_name, step.transforms)) != ["Lookup", "ReparseTimeTransform"]:
            return None
        call = _get_reparse_call(step.transforms[1])
        return _format_call(call, self.format_variable(step.variable))

    def _format_formula(self, variable: Variable) -> str | None:
        step = get_step(variable)
        sources = get_sources(variable)
        function = format_lambda(step)
        if function is None or variable.is_time or variable.is_string:
            return None
        if any(source.is_string and self.identifiers.is_related(source) for source in sources):
            return None  # its constants may be identifiers
        code = f"apply_formula({function}, {', '.join(map(self.format_variable, sources))})"
        if step.cast is not None:  # the results are the categories' names
            return f"lookup({code}, { {level: level for level in variable.values}!r}, None)"
        code = f"parse_numbers({code}, {variable.name!r})"
        if variable.is_discrete:
            return f"lookup({code}, {dict(enumerate(variable.values))!r}, None)"
        return code

    def _format_component(self, step: Any) -> str | None:
        projection = get_projection(step)
        estimator: Any = getattr(projection, "proj", None)
        if type(estimator) is not PCA:
            return None
        weights = estimator.components_[step.feature]
        if estimator.whiten:
            weights = weights / np.sqrt(estimator.explained_variance_[step.feature])
        sources = projection.pre_domain.attributes
        if not all(source.is_continuous for source in sources):
            return None
        columns = ", ".join(map(self.format_variable, sources))
        return f"project([{columns}], {estimator.mean_.tolist()!r}, {weights.tolist()!r})"


def _is_raw_code_column(variable: Variable) -> bool:
    return variable.compute_value is None and not variable.is_time


def _is_raw_category_as_number(variable: Variable, mapping: dict[Value, Value]) -> bool:
    """Return whether Edit Domain made `variable` numeric by parsing a raw column's categories."""
    step = get_step(variable)
    if get_step_name(step) != "Lookup" or step.variable.compute_value is not None:
        return False
    if not variable.is_continuous or variable.name != step.variable.name:
        return False
    return all(value != value or is_same_number(key, value) for key, value in mapping.items())


def _format_which_code(variable: Variable, source: str) -> str:
    # A file saved after Variable Roles has the codes only under the variable's own name.
    cells = f"table[{variable.name!r}] if {variable.name!r} in table else {source}"
    return f"identify_codes({cells}, {variable.compute_value.labels!r})"


def _format_call(call: tuple, source: str) -> str:
    function_name, *arguments = call
    return f"{function_name}({', '.join([source, *map(repr, arguments)])})"


def _get_runtime_call(variable: Variable) -> tuple | None:
    """Return the `runtime` function for a step on one column, and its arguments after that."""
    step = get_step(variable)
    match get_step_name(step):
        case "ReplaceUnknowns" if variable.is_continuous:
            return "impute", float(step.value)
        case "ReplaceUnknownsModel":
            return "require_complete", step.variable.name
        case "IsDefined":
            return "label_missing", *variable.values
        case "Normalizer":
            return "rescale", float(step.offset), float(step.factor)
        case "Discretizer":
            # Orange can give a time fewer labels than intervals.
            labels = [decode_value(variable, index) for index in range(len(step.points) + 1)]
            return "discretize", [float(point) for point in step.points], labels
        case "WithoutCodes":
            return "remove_codes", tuple(map(float, step.codes))
        case "ToContinuousTransform":
            return "parse_numbers", step.variable.name
        case "ReinterpretTimeWithUnit":
            return "convert_time_unit", step.unit
        case "ReparseTimeTransform":
            return _get_reparse_call(step)
        case "TimePart" if (offset := step.zone.utcoffset(None)) is not None:
            return "extract_time_part", step.part, offset.total_seconds()
        case "ValueFromStringSubstring":
            return _get_pattern_call(variable)
    return None


def _get_reparse_call(step: Any) -> tuple:
    is_detected = not step.tr.formats
    formats = DETECTED_FORMATS if is_detected else list(step.tr.formats)
    return "parse_text_times", step.variable.name, formats, bool(step.tr.have_date), is_detected


def _get_pattern_call(variable: Variable) -> tuple:
    """Create Class, with each pattern as a regular expression."""
    step = get_step(variable)
    is_lowered = not step.case_sensitive and not step.regular_expressions
    indices = range(len(step.patterns)) if step.map_values is None else step.map_values
    rules = []
    for pattern, index in zip(step.patterns, indices, strict=True):
        if step.regular_expressions:
            prefix = "" if step.case_sensitive else "(?i)"
        else:
            prefix = "^" if step.match_beginning else ""
            pattern = re.escape(pattern.lower() if is_lowered else pattern)
        rules.append((prefix + pattern, decode_value(variable, index)))
    return "match_patterns", rules, is_lowered
