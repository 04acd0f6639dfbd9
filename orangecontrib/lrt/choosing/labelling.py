"""From a table and the choices for its variables to a table with roles."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.sparse
from Orange.data import Domain, Table, Variable

from ..arrays import with_columns
from ..derived import as_category, is_code, without_codes
from ..roles import Role, inherited_label
from .choices import Sheet
from .profiles import Columns
from .references import format_reference_label
from .variable_choice import Row

_LABELS = {role.value for role in Role}


class _Output(NamedTuple):
    variable: Variable
    source: Variable
    values: np.ndarray | None  # None where they are the source's own


def labelled(data: Table, sheet: Sheet, check: Callable[[], None] = lambda: None) -> Table:
    """The features, target and metas each share the input's array, where they can."""
    columns = Columns(data)
    places: dict[str, list[_Output]] = {"feature": [], "target": [], "meta": []}
    # A variable that changes its place goes last there.
    for row in sorted(sheet.rows, key=lambda row: row.place != row.profile.place):
        check()
        places[row.place].append(_output(row, columns))
    features, targets, metas = places.values()

    domain = data.domain
    X = _matrix(features, domain.attributes, data.X, columns, float)
    Y = _matrix(targets, domain.class_vars, data.Y, columns, float)
    M = _matrix(metas, domain.metas, data.metas, columns, object)
    variables = ([own.variable for own in part] for part in places.values())
    return with_columns(data, Domain(*variables), X, Y, M)


def _output(row: Row, columns: Columns) -> _Output:
    source, choice = row.profile.variable, row.choice
    labels = {key: text for key, text in source.attributes.items() if key not in ("role", "period")}
    if choice.role in _LABELS:
        labels["role"] = choice.role
    if choice.period is not None:
        labels["period"] = int(choice.period) if choice.period % 1 == 0 else choice.period
    for key in "role", "period":
        if key not in labels and inherited_label(source, key):
            labels[key] = ""  # or the one from before preprocessing would hold
    if row.categorical:
        _set_reference_label(labels, row)
    if choice.categories or choice.codes:
        if row.categorical:
            target = choice.role == "target"
            variable, values = as_category(source, columns[source], target, choice.codes)
        else:
            variable = without_codes(source, choice.codes)
            values = variable.compute_value.transform(columns[source])
        variable.attributes = labels
        return _Output(variable, source, values)
    if labels == source.attributes:
        return _Output(source, source, None)
    variable = source.copy()
    variable.attributes = labels
    if source.is_time:  # which Orange's copy forgets
        variable.timezone = source.timezone
    return _Output(variable, source, None)


def _set_reference_label(labels: dict[str, object], row: Row) -> None:
    source, reference = row.profile.variable, row.choice.reference
    if reference is not None and not is_code(reference, row.choice.codes):
        labels["reference"] = format_reference_label(reference)
    elif source.compute_value is None:
        labels.pop("reference", None)
    elif "reference" in labels or row.given.reference is not None:
        labels["reference"] = ""  # overrides the label from before preprocessing


def _matrix(
    outputs: list[_Output], before: tuple[Variable, ...], matrix: np.ndarray, columns: Columns,
    dtype: type,
) -> np.ndarray:  # fmt: skip
    positions = {variable.name: index for index, variable in enumerate(before)}
    kept = [positions.get(own.source.name) if own.values is None else None for own in outputs]
    if kept == list(range(len(before))):
        return matrix
    first = kept[0] if kept else None
    if first is not None and kept == list(range(first, first + len(kept))):
        return matrix[:, first : first + len(kept)]  # as when the last column becomes the target

    def values_of(own: _Output) -> np.ndarray:
        return columns[own.source] if own.values is None else own.values

    if scipy.sparse.issparse(matrix) and dtype is float and len(outputs) > 1:
        blocks, order = [matrix], []
        for own, position in zip(outputs, kept, strict=True):
            if position is None:
                position = len(before) + len(blocks) - 1
                blocks.append(scipy.sparse.csc_matrix(values_of(own)[:, None]))
            order.append(position)
        return scipy.sparse.hstack(blocks, format="csc")[:, order].tocsr()
    result: np.ndarray = np.empty((matrix.shape[0], len(outputs)), dtype, order="F")
    for index, own in enumerate(outputs):
        result[:, index] = values_of(own)
    return result
