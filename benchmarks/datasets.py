"""Tables with explicit types: those beside the checkout, the tutorials' and generated ones."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def to_table(frame: pd.DataFrame, labels: Mapping[str, dict] | None = None) -> Table:
    """The last column is the target. Text is categorical, and `labels` holds roles and periods."""
    variables, columns = [], []
    for name, values in frame.items():
        if pd.api.types.is_numeric_dtype(values) and name != frame.columns[-1]:
            variable, codes = ContinuousVariable(name), values.to_numpy(float)
        else:
            levels = pd.Categorical(values)
            variable = DiscreteVariable(name, [str(level) for level in levels.categories])
            codes = np.where(levels.codes < 0, np.nan, levels.codes)
        variable.attributes.update((labels or {}).get(name, {}))
        variables.append(variable)
        columns.append(codes)
    matrix = np.column_stack(columns)
    return Table.from_numpy(Domain(variables[:-1], variables[-1]), matrix[:, :-1], matrix[:, -1])


def read(name: str | Path, **options: object) -> pd.DataFrame:
    """A file in DATA, or at an absolute path."""
    return pd.read_csv(DATA / name, keep_default_na=False, na_values=[""], **options)


def suite() -> dict[str, Table]:
    paths = sorted((DATA / "suite").glob("*.csv"))
    return {path.stem: to_table(read(f"suite/{path.name}")) for path in paths}


def crash(folder: Path = DATA / "chapter") -> tuple[pd.DataFrame, dict[str, dict]]:
    """The crash tests and the chapter's roles."""
    roles = read(folder / "crash-roles.csv", index_col="name")
    texts = dict.fromkeys(roles.index[roles["type"] != "numeric"], str)
    labels = {name: row[["role", "period"]].dropna().to_dict() for name, row in roles.iterrows()}
    return read(folder / "crash.csv", dtype=texts)[roles.index], labels


def tutorial(name: str) -> Table:
    return Table(str(files("orangecontrib.lrt.tutorials") / f"{name}.tab"))


def generated_frame(rows: int, columns: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, columns))
    logits = np.where(x[:, 0] > 0, x[:, 1], -x[:, 2]) + x[:, 3] * x[:, 4]
    frame = pd.DataFrame(x).add_prefix("x")
    return frame.assign(y=rng.logistic(size=rows) < logits)


def generated(rows: int, columns: int) -> Table:
    return to_table(generated_frame(rows, columns))
