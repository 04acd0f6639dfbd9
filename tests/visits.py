"""Tables with counts, sampling weights and identifiers, for the tests of Variable Roles."""

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, Domain, Table

from tests.tables import draw
from tests.trips import raw_table

TEXT_NAMES = ("patient",)
CATEGORICAL_NAMES = ("clinic", "age", "y")


def make_titanic_counts():
    """Return Orange's Titanic data as 24 rows with an unlabelled count `n`."""
    titanic = Table("titanic")
    cells, counts = np.unique(np.column_stack([titanic.X, titanic.Y]), axis=0, return_counts=True)
    features = [*titanic.domain.attributes, ContinuousVariable("n")]
    X = np.column_stack([cells[:, :-1], counts])
    return Table.from_numpy(Domain(features, titanic.domain.class_var), X, cells[:, -1])


def make_visits_frame():
    """Return 240 rows: 3 for each `patient`, and 4 for each `clinic`."""
    rng = np.random.default_rng(0)
    indices = np.arange(240)
    x = rng.normal(size=len(indices)).round(2)
    return pd.DataFrame(
        {
            "patient": [f"P{index // 3:03}" for index in indices],
            "clinic": [f"C{index // 4:02}" for index in indices],
            "age": rng.choice(["18-25", "26-40", "Älter"], len(indices)),
            "x": x,
            "dose": np.where(indices % 10 == 0, np.nan, rng.gamma(3, size=len(indices))),
            "n": np.where(indices % 10 == 0, 9, rng.integers(0, 4, len(indices))),
            "w": np.where(indices % 10 == 0, 5000.5, rng.uniform(500, 1500, len(indices))),
            "y": draw(rng, 2 * x),
        }
    )


def make_visits(frame=None):
    frame = make_visits_frame() if frame is None else frame
    return raw_table(frame, TEXT_NAMES, CATEGORICAL_NAMES, target="y")
