"""Reads the training table for a refit script. Exported scripts import this module by name."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from Orange.data import Domain, Table, Variable

from ..derived import WhichCode, as_number, factorize
from ..describing.phrases import names_words
from ..engine.columns import Floats
from ..model import LogisticTreeModel
from ..reading import ColumnError, read_as


class Source(NamedTuple):
    """How a variable is read from the column `name`.

    `mapping` gives the result for a label, and under None for a missing cell. With the `kind`
    "levels" any other label is an error, with "numbers" it must be a number, and with "text" it
    is missing unless it is one. "groups" numbers the labels. `is_complete` says that training had
    no missing value after preprocessing.
    """

    name: str
    kind: Literal["levels", "numbers", "text", "groups"] = "numbers"
    mapping: Mapping[str | None, str | float | None] = {}
    is_complete: bool = False


def read_training_table(
    data: Table,
    variables: Sequence[Variable],
    sources: Mapping[str, Source],
    units: Mapping[str, tuple[float, float]],
    is_raw: bool | None,
) -> Table:
    """Return `data` with `variables`, of which the last is the target.

    `sources` holds, by name, the variables that are not plain columns, and `units` the offset and
    scale that undo a normalization. `is_raw` tells whether `data` is from before those steps.
    With None, the one reading that fits `data` is used, and two that differ are an error.
    """
    matrices, messages = [], []
    for use_sources in (True, False) if is_raw is None else (is_raw,):
        try:
            columns = [
                _read_variable(data, variable, sources.get(variable.name), use_sources)
                for variable in variables
            ]
        except ColumnError as error:
            messages.append(str(error))
        else:
            matrices.append(np.column_stack(columns))
    if not matrices:
        raise ColumnError(
            f"{'; and read as preprocessed data, '.join(dict.fromkeys(messages))}. "
            "Save the data as it enters the learner, and run this script on that file."
        )
    _validate_same_readings(data, variables, matrices[0], matrices[-1])
    matrix = matrices[-1]
    for index, variable in enumerate(variables):
        if variable.name in units:
            offset, scale = units[variable.name]
            restored = offset + scale * matrix[:, index]
            # A rounding error would turn a count or a weight of 0 negative.
            matrix[:, index] = np.where(np.abs(restored) < 1e-12 * abs(offset), 0, restored)
    domain = Domain(variables[:-1], variables[-1])
    return Table.from_numpy(domain, matrix[:, :-1], matrix[:, -1], W=data.W, ids=data.ids)


def compute_fingerprint(model: LogisticTreeModel) -> list[float]:
    """Return numbers that change with the trees of `model`, and with the units of their columns."""
    numbers: list[float] = [model.notes.group_count]
    for tree in model.trees.values():
        for node in tree.nodes.values():
            numbers += node.n, node.events, getattr(node.split, "threshold", 0.0)
            if node.number in tree.leaves:
                spreads = node.summary.spreads
                numbers += node.intercept, *spreads, *(node.equation.slopes * spreads)
                profiles = [profile for profile in node.summary.profiles if profile.column]
                numbers += [(profile.low + profile.high) / 2 for profile in profiles]
    return [float(f"{number:.6g}") for number in numbers]


def validate_fingerprint(
    model: LogisticTreeModel, expected: Sequence[float], data: Table, names: Sequence[str]
) -> None:
    """Raise `ColumnError` if `model` is not the exported one, as the columns `names` may be raw."""
    if all(name in data.domain and data.domain[name].compute_value for name in names):
        return  # `data` comes from preprocessing, and not from a file
    actual = compute_fingerprint(model)
    # The tolerance allows for the rounding in a saved file.
    if len(actual) != len(expected) or not np.allclose(actual, expected, rtol=5e-3, atol=5e-3):
        raise ColumnError(
            f"This data gives another tree than the exported one, so {names_words(list(names), 5)} "
            "may be from before preprocessing. Save the data as it enters the learner. If this is "
            "such data, add --preprocessed to the command, or pass is_raw=False."
        )


def _validate_same_readings(
    data: Table, variables: Sequence[Variable], raw: Floats, preprocessed: Floats
) -> None:
    for variable, first, second in zip(variables, raw.T, preprocessed.T, strict=True):
        if np.array_equal(first, second, equal_nan=True):
            continue
        if data.domain[variable.name].compute_value is None:  # or else it is preprocessed
            raise ColumnError(
                f"'{variable.name}' could be from before or after preprocessing, which reused its "
                "name or values. Add --raw or --preprocessed to the command, or pass is_raw."
            )


def _read_variable(
    data: Table, variable: Variable, source: Source | None, use_source: bool
) -> Floats:
    if isinstance(variable.compute_value, WhichCode):
        return read_as(variable, data)
    source = source or Source(variable.name)
    if not use_source:
        source = source._replace(name=variable.name)
        if source.kind == "levels":
            source = Source(variable.name, is_complete=source.is_complete)
    if variable.is_discrete and source.kind != "levels":
        source = source._replace(kind="levels", mapping={level: level for level in variable.values})
    values = _read_source(data, variable, source)
    if source.is_complete and np.isnan(values).any():
        raise ColumnError(f"'{source.name}' has missing values, which were imputed in training")
    return values


def _read_source(data: Table, variable: Variable, source: Source) -> Floats:
    name = source.name
    if name not in data.domain:
        raise ColumnError(f"'{name}' is not in the data")
    column = data.domain[name]
    labels, label_indices = factorize(column, data.get_column(column))
    if source.kind == "groups":
        return np.where(label_indices < 0, np.nan, label_indices)
    is_dated = variable.is_time and (variable.have_date or variable.have_time)
    if labels and is_dated and not column.is_time:
        raise ColumnError(f"'{name}' is not a date or time, as it was in training")
    # Orange guesses types from each file, so the label "05" may arrive as the number 5.
    mapping = {as_number(key): value for key, value in source.mapping.items() if key is not None}
    mapping |= source.mapping  # type: ignore[arg-type]
    results = [_map_label(label, mapping, source) for label in labels]
    results.append(source.mapping.get(None))
    if variable.is_discrete:
        code_by_level = {level: code for code, level in enumerate(variable.values)}
        results = [code_by_level.get(result) for result in results]
    return np.array(results, float)[label_indices]


def _map_label(label: str, mapping: Mapping, source: Source) -> str | float | None:
    for key in label, as_number(label):
        if key in mapping:
            return mapping[key]
    if source.kind == "levels":
        raise ColumnError(
            f"'{source.name}' has the value '{label}', which is not among its categories in this "
            "script"
        )
    try:
        number = float(label)
    except ValueError:
        if source.kind == "numbers":
            raise ColumnError(f"'{source.name}' must be numeric, and has '{label}'") from None
        number = np.nan
    return source.mapping.get(None) if np.isnan(number) else number
