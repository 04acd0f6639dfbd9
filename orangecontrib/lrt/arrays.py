"""A table's arrays, which may be dense or sparse, taken apart and put together."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse
from Orange.data import Domain, Table, Variable

from .engine.columns import Floats, Ints

_CACHED_CELLS = 50_000


def dense(matrix: np.ndarray | scipy.sparse.spmatrix) -> np.ndarray:
    return matrix.toarray() if scipy.sparse.issparse(matrix) else np.asarray(matrix)  # type: ignore[union-attr]


def by_column(X: Any, columns: list[int], rows: Ints | None = None) -> Floats:
    """A copy of some columns, with a row for each. All rows are taken, unless some are named."""
    if scipy.sparse.issparse(X):
        part = (X.tocsr() if rows is None else X.tocsr()[rows])[:, columns]
        return part.astype(np.float64).T.toarray(order="C")
    # In blocks that stay in the processor's cache: column by column takes several times longer.
    values = np.empty((len(columns), len(X) if rows is None else len(rows)))
    step, places = max(_CACHED_CELLS // max(X.shape[1], 1), 32), np.array(columns, np.intp)
    for start in range(0, values.shape[1], step):
        block = slice(start, start + step)
        values[:, block] = X[block if rows is None else rows[block]].T[places]
    return values


def require_finite(name: str, values: Floats) -> None:
    if np.isinf(values).any():
        raise ValueError(
            f"'{name}' has infinite values. Replace them with numbers or leave those cells empty."
        )


def with_columns(data: Table, domain: Domain, X: Any, Y: Any = None, metas: Any = None) -> Table:
    """The same rows, with their weights and ids, holding other columns.

    Table.from_numpy would overwrite any infinite value, also in an array that is the user's.
    """
    table, nothing = Table.from_table_rows(data, slice(None)), np.empty((len(data), 0))
    with table.unlocked_reference():
        table.domain, table.X = domain, X
        table.Y = nothing if Y is None else Y
        table.metas = nothing.astype(object) if metas is None else metas
    return table


def with_metas(data: Table, added: Mapping[Variable, np.ndarray]) -> Table:
    own = data.domain
    domain = Domain(own.attributes, own.class_vars, (*own.metas, *added))
    columns = np.column_stack(list(added.values())).astype(float).astype(object)
    return with_columns(data, domain, data.X, data.Y, np.hstack([dense(data.metas), columns]))
