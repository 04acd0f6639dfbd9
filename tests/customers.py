"""A generated customer table, Edit Domain's steps on it, and one quick learner of each kind."""

import numpy as np
import pandas as pd
import pytest
from Orange.data import Domain, StringVariable
from Orange.widgets.data.oweditdomain import apply_transform

from benchmarks.datasets import to_table
from orangecontrib.lrt import GuideForestLearner, LogisticTreeLearner
from orangecontrib.lrt.ordinary.learner import OrdinaryLogisticLearner
from tests.tables import draw

LEARNERS = {
    "tree": lambda **options: LogisticTreeLearner("multiple", max_depth=0, n_jobs=1, **options),
    "forest": lambda **options: GuideForestLearner(10, n_jobs=1, **options),
    "ordinary": lambda **options: OrdinaryLogisticLearner(["income", "city"], fill=True, **options),
}
for_each_learner = pytest.mark.parametrize("make_learner", LEARNERS.values(), ids=LEARNERS)


def make_frame(row_count=400, seed=0):
    """Return customers with unique numeric values. Every tenth `income` is missing."""
    rng = np.random.default_rng(seed)
    income = rng.normal(2000, 400, row_count)
    city = rng.choice(["Bern", "Chur", "Sion"], row_count)
    is_event = draw(rng, (income - 2000) / 300 + 1.5 * (city == "Bern") - (city == "Sion"))
    return pd.DataFrame(
        {
            "income": np.where(np.arange(row_count) % 10, income, np.nan),
            "spending": income / 2 + rng.normal(0, 100, row_count),
            "age": rng.uniform(20, 70, row_count),
            "city": city,
            "y": np.where(is_event, "yes", "no"),
        }
    )


def make_table(frame, text_columns=()):
    """Return `frame` as a table, with `text_columns` as text metas."""
    data = to_table(frame.drop(columns=list(text_columns)))
    for name in text_columns:
        data = data.add_column(StringVariable(name), frame[name].to_numpy(object), to_metas=True)
    return data


def edit_variable(data, name, *edits):
    """Apply Edit Domain's `edits` to the column `name`, and make the result a feature."""
    features = [variable for variable in data.domain.attributes if variable.name != name]
    edited = apply_transform(data.domain[name], data, list(edits))
    return data.transform(Domain([*features, edited], data.domain.class_var))


def drop_target(data):
    return data.transform(Domain(data.domain.attributes, None, data.domain.metas))
