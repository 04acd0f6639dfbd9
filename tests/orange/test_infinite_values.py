"""Formula can leave an infinite value in a table, as the logarithm of 0."""

import numpy as np
import pytest
from Orange.preprocess import Normalize

from orangecontrib.lrt.comparison.trial import plan_trial
from orangecontrib.lrt.explaining.placement import place
from tests.tables import draw, fit, table


def rows(infinite=None, **more):
    rng = np.random.default_rng(0)
    x, unused = rng.normal(size=(2, 200))
    data = table(draw(rng, 2 * x), {"unused": {"role": "ignore"}}, x=x, unused=unused, **more)
    data = data.copy()
    if infinite:
        with data.unlocked():
            data.X[0, data.domain.index(infinite)] = -np.inf
    return data


@pytest.mark.parametrize("preprocessors", [None, Normalize()])
@pytest.mark.parametrize("more", [{}, {"other": np.ones(200)}])
def test_one_in_a_needed_column_is_named_however_the_columns_are_matched(preprocessors, more):
    model = fit(rows(), max_depth=0, preprocessors=preprocessors)
    with pytest.raises(ValueError, match="'x' has infinite values"):
        model(rows("x", **more))


@pytest.mark.parametrize("preprocessors", [None, Normalize()])
def test_one_in_an_unused_column_does_no_harm_and_stays_in_the_users_table(preprocessors):
    model, data = fit(rows(), max_depth=0, preprocessors=preprocessors), rows("unused")
    assert (model(data, model.Probs) == model(rows(), model.Probs)).all()
    annotated = place(model, "1", data).table(model.tree)
    tested = plan_trial(rows(), data).source
    assert [own.X[0, 1] for own in (data, annotated, tested)] == [-np.inf] * 3
