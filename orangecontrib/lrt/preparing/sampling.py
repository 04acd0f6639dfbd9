"""Reads a table's sampling design: counts, sampling weights, groups and copies of rows."""

import numpy as np
import pandas as pd
from Orange.data import Domain, Table, Variable
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from ..arrays import dense
from ..derived import factorize
from ..engine.columns import Floats, Ints
from ..engine.sampling import SamplingDesign
from ..reading import in_original_units
from ..roles import Role, find_role_variables

MIN_WEIGHT = 1e-15  # of the largest; a smaller one changes no sum, and its square can underflow
SAMPLING_ROLES = Role.COUNT, Role.WEIGHT, Role.GROUP


def find_role_variable(domain: Domain, role: Role) -> Variable | None:
    """Return the feature or meta that has `role`. Raise `ValueError` if several have it."""
    variables = find_role_variables(domain, role)
    if len(variables) > 1:
        names = " and ".join(f"'{variable.name}'" for variable in variables)
        raise ValueError(f"{names} have the role '{role.value}'. Leave it to one of them.")
    return variables[0] if variables else None


def read_numeric_column(data: Table, variable: Variable, role: Role) -> Floats:
    """Return the values of `variable`, which has `role`, in their units before normalization."""
    if not variable.is_continuous:
        raise ValueError(
            f"'{variable.name}' has the role '{role.value}', but is not numeric. "
            "Change its type in the File widget or in Edit Domain."
        )
    values = np.array(data.get_column(variable), np.float64)
    restored = in_original_units(variable, values)
    if restored is values:
        return values
    # Undoing a normalization leaves rounding errors, which would turn a 0 negative.
    largest = np.fmax.reduce(np.abs(restored), initial=0)
    return np.where(np.abs(restored) < 1e-12 * largest, 0.0, restored)


def read_counts(data: Table) -> Floats:
    """Return the whole number of cases in each row: its `count`, or else 1."""
    variable = find_role_variable(data.domain, Role.COUNT)
    if variable is None:
        return np.ones(len(data))
    values = read_numeric_column(data, variable, Role.COUNT)
    _validate_non_negative(values, f"The counts in '{variable.name}'")
    counts = values.round()
    is_fractional = np.abs(values - counts) > 1e-9 * np.maximum(counts, 1)
    if is_fractional.any():
        row_index = int(is_fractional.argmax())
        raise ValueError(
            f"The counts in '{variable.name}' must be whole numbers, and row {row_index + 1} has "
            f"{values[row_index]:.10g}.\nIf they are sampling weights, give the column the role "
            "'weight' in Variable Roles."
        )
    return counts


def read_sampling_weights(data: Table) -> Floats:
    """Return the product of the table's own weights and its `weight`, scaled to at most 1."""
    sources = {"The table's weights": dense(data.W).ravel()} if data.has_weights() else {}
    if (variable := find_role_variable(data.domain, Role.WEIGHT)) is not None:
        values = read_numeric_column(data, variable, Role.WEIGHT)
        sources[f"The weights in '{variable.name}'"] = values
    weights = np.ones(len(data))
    for description, values in sources.items():
        _validate_non_negative(values, description)
        weights *= values / (values.max(initial=0) or 1.0)
    return np.where(weights > 0, np.maximum(weights, MIN_WEIGHT), 0.0)


def read_groups(data: Table) -> Ints | None:
    """Return an index that rows share if they have the same `Table.ids` or `group` value.

    Indices follow the order of first appearance. A missing `group` value joins no rows. The
    result is None if no two rows share an index.
    """
    return _join_rows(_read_group_keys(data))


def read_sampling_design(data: Table, rows: Ints) -> tuple[Ints, SamplingDesign]:
    """Return those of `rows` that have a positive weight, without copies, and their design.

    Copies of a row (equal `Table.ids`, features and target) become one row with their summed
    weight and the count of one, as they add no observation.
    """
    counts = read_counts(data)
    weights = counts * read_sampling_weights(data)
    rows = rows[weights[rows] > 0]
    if not len(rows):
        raise ValueError("Every row has weight 0. Give the rows positive counts or weights.")
    weights = weights[rows]
    if not pd.Index(data.ids[rows]).is_unique:
        first_indices, copy_indices = _find_copies(data, rows)
        rows, weights = rows[first_indices], np.bincount(copy_indices, weights).astype(float)
    ids, *group_codes = (keys[rows] for keys in _read_group_keys(data))
    groups = _join_rows([ids, *group_codes])
    if groups is None and any((counts[rows][codes >= 0] > 1).any() for codes in group_codes):
        groups = np.arange(len(rows))  # each row holds the cases of one group
    return rows, SamplingDesign(weights, counts[rows], groups).normalize()


def validate_sampling_roles_kept(before: Domain, after: Domain) -> None:
    """Raise `ValueError` if preprocessing `before` into `after` lost a count, weight or group."""
    for role in SAMPLING_ROLES:
        variables = find_role_variables(before, role)
        if variables and not find_role_variables(after, role):
            raise ValueError(
                f"Preprocessing removed or recoded the {role.value}s in '{variables[0].name}'.\n"
                "Make that column a meta with Select Columns, which keeps it out of preprocessing."
            )


def _validate_non_negative(values: Floats, description: str) -> None:
    faults = {"negative": values < 0, "missing": np.isnan(values), "infinite": np.isinf(values)}
    for fault, mask in faults.items():
        if mask.any():
            raise ValueError(
                f"{description} have {fault} values, the first in row {mask.argmax() + 1}. "
                "Correct those rows, or remove them with Select Rows."
            )


def _read_group_keys(data: Table) -> list[Ints]:
    """Return the ids, and the codes of any `group` variable, with -1 for a missing value."""
    keys = [np.asarray(data.ids)]
    if (variable := find_role_variable(data.domain, Role.GROUP)) is not None:
        keys.append(factorize(variable, data.get_column(variable))[1])
    return keys


def _join_rows(keys: list[Ints]) -> Ints | None:
    """Return the connected components of rows that share a non-negative value in any of `keys`."""
    if all(pd.Index(key[key >= 0]).is_unique for key in keys):
        return None
    row_count = len(keys[0])
    edges = []
    for key in keys:
        rows = np.flatnonzero(key >= 0)
        _, first_indices, inverse = np.unique(key[rows], return_index=True, return_inverse=True)
        edges.append(np.array([rows, rows[first_indices[inverse]]]))
    sources, targets = np.hstack(edges)
    graph = coo_matrix((np.ones(len(sources), bool), (sources, targets)), (row_count, row_count))
    return pd.factorize(connected_components(graph, directed=False)[1])[0]


def _find_copies(data: Table, rows: Ints) -> tuple[Ints, Ints]:
    """Return the index in `rows` of each distinct row, and each row's index among those."""
    # Rows with one id can differ, as after a one-to-many merge, and are then a group.
    frame = pd.DataFrame(np.column_stack([dense(data.X[rows]), dense(data.Y[rows])]))
    hashes = pd.util.hash_pandas_object(frame.set_axis(data.ids[rows]))
    copy_indices = pd.factorize(hashes.to_numpy())[0]
    return np.unique(copy_indices, return_index=True)[1], copy_indices
