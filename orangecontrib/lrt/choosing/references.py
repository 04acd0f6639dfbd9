"""Reads and writes the label `reference`, which names a category's reference level."""

import re

from Orange.data import DiscreteVariable

from ..roles import get_reference_index
from .profiles import Profile

_PARSED_UNCHANGED = re.compile(r"[A-Za-z_].*|0|-?[1-9][0-9]*")


def read_reference(profile: Profile) -> str | None:
    """Return the level that the input's label names, or None without a label.

    Raise `ValueError` if a categorical variable has no such level. On a numeric or text variable
    the label may mean something else, so a mismatch is no error.
    """
    variable = profile.variable
    if not variable.is_discrete:
        if "reference" not in variable.attributes:
            return None
        variable = DiscreteVariable(variable.name, profile.levels)
        variable.attributes = profile.variable.attributes
    try:
        index = get_reference_index(variable)
    except ValueError:
        if profile.variable.is_discrete:
            raise
        return None
    return None if index is None else variable.values[index]


def format_reference_label(level: str) -> str:
    """Return the label for `level`, in a form that survives a `.tab` file.

    Orange evaluates a label that starts with no ASCII letter, and cannot load a file with
    `reference=18-25`. A leading no-break space keeps it text; `get_reference_index` strips it.
    """
    return level if _PARSED_UNCHANGED.fullmatch(level) else f"\N{NO-BREAK SPACE}{level}"
