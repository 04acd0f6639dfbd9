"""What an export can learn from a variable's `compute_value`."""

from typing import Any

import numpy as np
from Orange.data import Variable

from ..lineage import get_step

Value = str | float | None  # a category or text, a number, or a missing category

# These give each row a fixed result from its own value, so a table of the results replaces them.
_ELEMENTWISE_STEPS = {
    *("AsCategory", "AsTarget", "Identity", "Indicator", "Indicator1", "IsDefined", "Lookup"),
    *("MappingTransform", "Normalizer", "ReplaceUnknowns", "ToContinuousTransform"),
    "ValueFromDiscreteSubstring",
}


def get_step_name(step: object) -> str:
    """Return the class name of a step from Orange or this add-on, and "" for any other.

    Names stand for the classes, as importing those of Orange's widgets would import Qt. A subclass
    may compute something else, so it does not inherit the name.
    """
    is_known = type(step).__module__.startswith(("Orange.", "orangecontrib.lrt."))
    return type(step).__name__ if is_known else ""


def tabulate_step(variable: Variable) -> dict[Value, Value] | None:
    """Return the value of `variable` for each value of its source, or None if they are unlimited.

    A categorical source has the key None for a missing value. For any other source, a value that
    is not a key gives a missing one.
    """
    step = get_step(variable)
    step_name = get_step_name(step)
    if step_name not in _ELEMENTWISE_STEPS:
        return None
    source = step.variable
    if source.is_discrete:
        keys = [*source.values, None]
        column = np.append(np.arange(len(source.values)), np.nan)
    elif step_name == "MappingTransform" and step.unknown != step.unknown:
        keys = list(map(str if source.is_string else float, step.mapping))
        column = np.array(keys, object if source.is_string else float)
    elif step_name in ("AsCategory", "AsTarget"):
        keys = [*step.labels] if source.is_string else [*map(float, step.labels), *step.codes]
        column = np.array(keys, object if source.is_string else float)
    else:
        return None
    with np.errstate(invalid="ignore"):  # Lookup casts NaN to an integer
        results = step.transform(column)
    return {key: decode_value(variable, result) for key, result in zip(keys, results, strict=True)}


def decode_value(variable: Variable, stored: Any) -> Value:
    """Return the category, text or number that a table stores as `stored`."""
    if variable.is_string:
        return str(stored)
    number = float(stored)
    if not variable.is_discrete:
        return number
    return variable.values[round(number)] if 0 <= number < len(variable.values) else None
