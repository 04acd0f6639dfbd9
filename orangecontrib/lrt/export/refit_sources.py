"""Describes for a refit script how each variable comes from a raw column."""

import numpy as np
from Orange.data import Variable

from ..derived import number_label
from ..lineage import iterate_sources
from .identifiers import Identifiers
from .refit_data import Source
from .transformations import Value, decode_value, get_step_name, tabulate_step

# Steps that rename, recode, retype or fill. One that rescales is not repeated, as a file saved
# after it could not be told from a raw one.
_REPEATED_STEPS = {
    *("AsCategory", "AsTarget", "Identity", "Lookup", "MappingTransform", "ReplaceUnknowns"),
    *("ToContinuousTransform", "ValueFromDiscreteSubstring", "WithoutCodes"),
}
_IMPUTERS = "ReplaceUnknowns", "ReplaceUnknownsModel", "ReplaceUnknownsRandom"


def trace_source(variable: Variable, identifiers: Identifiers) -> Source | None:
    """Return how to compute `variable` from its raw column, or None if a script cannot."""
    chain = _get_chain(variable)
    if chain is None or any(map(identifiers.has_private_levels, chain)):
        return None
    raw = chain[0]
    mapping = _tabulate_chain(chain)
    is_complete = None not in mapping.values()
    if any(member.is_discrete for member in chain):
        return Source(raw.name, "levels", mapping, is_complete)
    if mapping == {None: None}:
        mapping = {}
    return Source(raw.name, "text" if raw.is_string else "numbers", mapping, is_complete)


def trace_group_source(variable: Variable) -> Source | None:
    """Return the raw column that has the same groups as `variable`, or None if there is none."""
    chain = _get_chain(variable)
    if chain is None:
        return None
    results = list(_tabulate_chain(chain).values())
    is_one_to_one = len(set(results)) == len(results) and results[-1] is None
    return Source(chain[0].name, "groups") if is_one_to_one else None


def describe_computed_column(variable: Variable, is_group: bool) -> Source:
    """Return the checks that tell `variable`, as it entered the learner, from a raw column."""
    step = variable.compute_value
    is_complete = get_step_name(step) in _IMPUTERS and not np.isnan(getattr(step, "value", 0))
    return Source(variable.name, "groups" if is_group else "numbers", is_complete=is_complete)


def _get_chain(variable: Variable) -> list[Variable] | None:
    """Return the variables from the raw one to `variable`, if every step can be repeated."""
    chain = list(iterate_sources(variable))[::-1]
    steps = [member.compute_value for member in chain if member.compute_value is not None]
    if any(getattr(step, "was_random", False) for step in steps):
        return None
    return chain if _REPEATED_STEPS.issuperset(map(get_step_name, steps)) else None


def _tabulate_chain(chain: list[Variable]) -> dict[str | None, Value]:
    """Return the result for each raw label that a step names, and last for a missing value."""
    raw, *derived = chain
    if raw.is_discrete:
        labels = list(raw.values)
        column = np.append(np.arange(len(labels)), np.nan)
    else:
        keys = [code for member in derived for code in getattr(member.compute_value, "codes", ())]
        category = next((member for member in derived if member.is_discrete), None)
        keys += [] if category is None else tabulate_step(category) or []
        labels = [key if isinstance(key, str) else number_label(key) for key in keys]
        column = np.array([*labels, ""], object) if raw.is_string else np.array([*keys, np.nan])
    with np.errstate(invalid="ignore"):  # Lookup casts NaN to an integer
        for member in derived:
            column = np.asarray(member.compute_value.transform(column))
            column = column.astype(object if member.is_string else float)
    results = [decode_value(chain[-1], stored) for stored in column]
    return {
        label: None if result != result or result == "" else result
        for label, result in zip([*labels, None], results, strict=True)
    }
