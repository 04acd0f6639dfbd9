"""Observed proportions and units of the nodes' curves, against plain counting."""

import numpy as np
import pytest
from Orange.preprocess import Normalize

from orangecontrib.lrt.describing.units import convert_estimates, in_data_units
from orangecontrib.lrt.engine.columns import Column
from orangecontrib.lrt.explaining.axis import Axis
from orangecontrib.lrt.explaining.curves import curve_of
from orangecontrib.lrt.explaining.pruning import training_losses
from tests.tables import draw, fit, mixed, stump, table


def test_observed_proportions_are_of_groups_of_rows():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(2000) < 0.95, 0, rng.random(2000))
    y = draw(rng, 4 * x - 1)
    curve = curve_of(fit(table(y, x=x), max_depth=0).tree.nodes[1])
    assert curve.observed_n.tolist() == [np.sum(x == 0), np.sum(x > 0)]
    assert curve.observed_p == pytest.approx([y[x == 0].mean(), y[x > 0].mean()])
    assert curve.observed_x == pytest.approx([0, x[x > 0].mean()])
    for node in fit(mixed(n=200), min_leaf=1, prune=False).tree.grown.values():
        assert all((profile.bins[1] >= 5).all() for profile in node.summary.profiles)


@pytest.mark.parametrize("node_model", ["simple", "multiple"])
def test_a_normalised_tree_reads_as_the_raw_one(node_model):
    data = mixed()
    raw_model = fit(data, node_model=node_model, max_depth=3, prune=False)
    model = fit(Normalize()(data), node_model=node_model, max_depth=3, prune=False)
    raw = raw_model.tree
    raw_estimates = raw_model.estimates["yes"].get(raw.nodes)
    estimates = convert_estimates(model.estimates["yes"].get(raw.nodes), model.domain)
    for ours, theirs in zip(
        in_data_units(model.tree, model.domain).nodes.values(), raw.nodes.values(), strict=True
    ):
        assert ours.coefficients == pytest.approx(theirs.coefficients, rel=1e-3, abs=1e-4)
        assert ours.intercept == pytest.approx(theirs.intercept, abs=1e-3)
        assert ours.summary.spreads == pytest.approx(theirs.summary.spreads, rel=1e-3)
        actual, expected = estimates[ours.number], raw_estimates[ours.number]
        assert actual.coefficients == pytest.approx(expected.coefficients, 1e-3, 1e-4, nan_ok=True)
        assert actual.errors[1:] == pytest.approx(expected.errors[1:], rel=1e-3, nan_ok=True)
        if hasattr(theirs.split, "threshold"):
            assert ours.split.threshold == pytest.approx(theirs.split.threshold, abs=0.01)
        for part in "x", "upper", "observed_x":
            curves = curve_of(ours, "skewed", actual), curve_of(theirs, "skewed", expected)
            assert getattr(curves[0], part) == pytest.approx(getattr(curves[1], part), abs=1e-3)


def test_training_deviances_are_the_sums_over_each_subtree():
    tree = stump(mixed())
    sums = [tree.nodes[2].deviance + tree.nodes[3].deviance, tree.nodes[1].deviance]
    assert training_losses(tree) == pytest.approx(sums)


@pytest.mark.parametrize(
    ("start", "end", "labels"),
    [
        ("1999-06-01", "2016-02-01", ["2000", "2005", "2010", "2015"]),
        ("2013-01-15", "2013-12-20", ["2013-04", "2013-07", "2013-10"]),
        ("2013-01-01T05:30", "2013-01-01T08:30", ["06:00", "07:00", "08:00"]),
    ],
)
def test_an_axis_of_times_has_round_dates(start, end, labels):
    low, high = np.array([start, end], "M8[s]").astype(float)
    assert [words for _, words in Axis(Column("t", is_time=True), low, high).ticks(4)] == labels
