"""A node's predictions against its own outcomes."""

import numpy as np
import pytest
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

from tests.tables import event_probability, fit, table

SETTINGS = [
    {},
    {"node_model": "multiple"},
    {"node_model": "multiple", "textbook": True},
    {"node_model": "stepwise"},
    {"node_model": "constant"},
    {"method": "lotus"},
    {"method": "mob"},
    {"method": "cart"},
]


def make_data_with_certain_region(seed, row_count=3000):
    """A small region, which a forest largely misses among the noise, has only events."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(8, row_count))
    plan, has_debt = rng.random(row_count) < 0.1, rng.random(row_count) < 0.3
    y = (plan & has_debt) | (rng.random(row_count) < expit(1.2 * x[0] - 2.5 + plan))
    columns = {f"x{index}": column for index, column in enumerate(x)}
    return table(
        y, plan=plan.astype(str), has_debt=has_debt.astype(str), **columns
    ), plan & has_debt


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("weight_sigma", [0, 1.5])
def test_leaf_mean_prediction_lies_in_wilson_interval(settings, weight_sigma):
    data, _ = make_data_with_certain_region(0)
    weights = np.random.default_rng(0).lognormal(0, weight_sigma, len(data))
    with data.unlocked():
        data.set_weights(weights)
    model = fit(data, prune=False, max_depth=5, min_leaf=15, **settings)
    leaves, probabilities = model.apply(data), event_probability(model, data)
    for number in model.tree.leaves:
        rows = leaves == number
        proportion = np.average(data.Y[rows], weights=weights[rows])
        low, high = proportion_confint(proportion * rows.sum(), rows.sum(), method="wilson")
        assert low <= np.average(probabilities[rows], weights=weights[rows]) <= high
        assert model.tree.nodes[number].proportion == pytest.approx(proportion)
        assert np.ptp(data.Y[rows]) or not model.tree.nodes[number].coefficients


@pytest.mark.parametrize("seed", range(3))
def test_certain_region_is_predicted_as_nearly_certain(seed):
    data, is_certain = make_data_with_certain_region(seed)
    assert event_probability(fit(data), data)[is_certain].min() > 0.95


def test_smoothing_keeps_slope_that_refutes_forest():
    rng = np.random.default_rng(0)
    x, a, b = rng.normal(size=(12, 6000)), rng.random(6000) < 0.15, rng.random(6000) < 0.2
    y = rng.random(6000) < expit(np.where(a & b, 6 * x[0], x[1] - 2 + 2 * a))
    columns = {f"x{index}": column for index, column in enumerate(x)}
    model = fit(data := table(y, a=a.astype(str), b=b.astype(str), **columns))
    assert np.abs(event_probability(model, data) - expit(6 * x[0]))[a & b].mean() < 0.05
