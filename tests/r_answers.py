"""R's stored answers, which `r/answers.R` writes, and the data as R saw it."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import to_table
from orangecontrib.lrt.engine.tree import route


def answers(file, **where):
    frame = pd.read_csv(Path(__file__).parent / "r" / f"{file}.csv")
    for column, value in where.items():
        frame = frame[frame[column] == value]
    assert len(frame)
    return frame


def complete(request, name, regressors=None):
    """A suite set without its incomplete rows. The credit data is part of the project."""
    if name == "credit_data":
        data = request.getfixturevalue("credit")
        data = data[~np.isnan(data.X).any(axis=1)]
        frame = pd.DataFrame(
            {
                var.name: np.array(var.values)[own.astype(int)] if var.is_discrete else own
                for var, own in zip(data.domain.variables, [*data.X.T, data.Y], strict=True)
            }
        )
    else:
        frame = request.getfixturevalue("shared").read(f"suite/{name}.csv").dropna()
    if regressors is None:
        return to_table(frame)
    roles = {own: {"role": "both" if own in regressors else "split"} for own in frame.columns[:-1]}
    return to_table(frame, roles)


def nodes_by_rows(tree, data):
    """Keyed as R's are: by size and the sum of the row numbers."""
    values = {var.name: data.get_column(var) for var in data.domain.attributes}
    reached = route(tree.nodes, values, np.arange(len(data)))
    return {(len(rows), int((rows + 1).sum())): node for node, rows in reached}
