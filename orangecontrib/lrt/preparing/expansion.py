"""Expands a table of counts to one row per case, as Orange's own scoring ignores counts."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, Domain, Table

from ..arrays import dense, with_columns
from ..engine.columns import Ints
from ..roles import EXPANDED_COUNT_LABEL, Role
from .sampling import find_role_variable, read_counts

MAX_EXPANDED_ROWS = 1_000_000
MAX_EXPANDED_CELLS = 20_000_000  # rows × columns, with a sparse table's zeros


class Expansion(NamedTuple):
    """The size of a table of counts before and after `expand_counts`."""

    count_name: str
    row_count: int
    case_count: float
    max_row_count: int  # the limit for a table with this many columns

    @property
    def exceeds_limit(self) -> bool:
        return self.case_count > max(self.max_row_count, self.row_count)


def plan_expansion(data: Table) -> Expansion | None:
    """Return the sizes without allocating rows, or None if `data` has no valid count."""
    try:
        variable = find_role_variable(data.domain, Role.COUNT)
        case_count = float(read_counts(data).sum())
    except ValueError:
        return None
    if variable is None or not case_count:
        return None
    column_count = len(data.domain.variables) + len(data.domain.metas)
    max_row_count = min(MAX_EXPANDED_ROWS, MAX_EXPANDED_CELLS // column_count)
    return Expansion(variable.name, len(data), case_count, max_row_count)


def expand_counts(data: Table) -> Table:
    """Return `data`, whose count must be a meta, with each row repeated by its count.

    The count column becomes an ignored column of ones, so that declaring it a count again, as a
    second Variable Roles or a refit script does, changes nothing.
    """
    counts = read_counts(data).astype(np.int64)
    if (counts == 1).all():
        expanded = data
    else:
        rows = np.repeat(np.arange(len(data)), counts)
        case_indices = np.arange(len(rows)) - np.repeat(counts.cumsum() - counts, counts)
        expanded = Table.from_table_rows(data, rows)
        expanded.ids = _derive_case_ids(expanded.ids, case_indices)

    variables = list(data.domain.metas)
    index = variables.index(find_role_variable(data.domain, Role.COUNT))
    variables[index] = ContinuousVariable(variables[index].name, number_of_decimals=0)
    variables[index].attributes = {"role": Role.IGNORE.value, EXPANDED_COUNT_LABEL: True}
    metas = dense(expanded.metas).astype(object)
    metas[:, index] = 1.0
    domain = Domain(data.domain.attributes, data.domain.class_vars, variables)
    return with_columns(expanded, domain, expanded.X, expanded.Y, metas)


def _derive_case_ids(row_ids: Ints, case_indices: Ints) -> Ints:
    """Return a hash of each case's row id and of its index within that row.

    Unlike ids from Orange's counter, these are equal in every recomputation and every subset,
    and the cases of copied rows remain copies. The range [2**62, 2**63) is beyond that counter.
    """
    cases = pd.DataFrame({"row_id": row_ids, "case_index": case_indices})
    hashes = pd.util.hash_pandas_object(cases, index=False)
    return (hashes.to_numpy() >> np.uint64(2)).astype(np.int64) + 2**62
