"""Patterns that the default fit must find."""

import numpy as np
import pytest
from scipy.special import expit

from benchmarks.scoring import logistic
from tests.tables import draw, event_probability, fit, table, with_missing


def log_loss(p, data):
    return -np.log(np.where(data.Y == 1, p, 1 - p)).mean()


@pytest.mark.parametrize("node_model", ["simple", "multiple", "constant"])
@pytest.mark.parametrize("kinds", ["nn", "nc", "cc", "bb"])
def test_an_exclusive_or_among_noise_is_found(node_model, kinds):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(12, 3000))
    columns = {f"x{at}": own for at, own in enumerate(x)}
    for at, kind in zip((4, 9), kinds, strict=True):
        columns[f"x{at}"] = {"n": x[at], "c": (x[at] > 0).astype(str), "b": 1.0 * (x[at] > 0)}[kind]
    data = table((x[4] > 0) ^ (x[9] > 0), **columns)
    model = fit(data[:2000], node_model=node_model)
    root = model.tree.nodes[1]
    assert root.split.variable in ("x4", "x9")
    if node_model == "constant":  # the others may see it through a regressor that is one of the two
        assert root.evidence.interaction[:2] == ("x4", "x9")
    assert np.mean(model(data[2000:]) == data.Y[2000:]) > 0.95
    assert {column.name for column in model.tree.columns} >= {"x4", "x9"}


@pytest.mark.parametrize("node_model", ["simple", "multiple"])
@pytest.mark.parametrize("share", [0.1, 0.4])
def test_missingness_that_carries_the_signal(node_model, share):
    rng = np.random.default_rng(1)
    x, z = with_missing(rng, rng.normal(size=4000), share), rng.normal(size=4000)
    data = table(draw(rng, 2.5 * x.isna() - 1 + z), x=x, z=z, noise=rng.normal(size=4000))
    train, test = data[:2000], data[2000:]
    ours = event_probability(fit(train, node_model=node_model), test)
    assert log_loss(ours, test) < 0.97 * log_loss(logistic(train, test)[0], test)


def test_a_skewed_regressor_gets_its_logarithm():
    rng = np.random.default_rng(2)
    size = rng.lognormal(0, 1.5, 3000)
    data = table(draw(rng, np.log(size + 0.3)), size=size)
    model = fit(data, node_model="multiple", max_depth=0)
    assert any(name.startswith("log(size + 0.3") for name in model.tree.nodes[1].coefficients)
    assert event_probability(model, data) == pytest.approx(expit(np.log(size + 0.3)), abs=0.05)


def test_a_smooth_cycle_is_fitted_by_waves_wherever_it_starts():
    rng = np.random.default_rng(3)
    hours = rng.uniform(0, 24, 4000)
    logits = 1.5 * np.cos(2 * np.pi * (hours - 17) / 24)
    y = draw(rng, logits)
    fits = []
    for shift in 0, 7:
        data = table(y, {"hour": {"period": 24}}, hour=hours + shift)
        fits.append(event_probability(fit(data, node_model="multiple"), data))
    assert fits[0] == pytest.approx(expit(logits), abs=0.05)
    assert fits[1] == pytest.approx(fits[0], abs=1e-6)


def test_smoothing_brings_deep_leaves_closer_to_the_truth():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(4, 1500))
    truth = expit(x.sum(axis=0) / 2)
    data = table(rng.random(1500) < truth, **{f"x{at}": own for at, own in enumerate(x)})
    smoothed, plain = (
        np.abs(event_probability(fit(data, prune=False, min_leaf=30, textbook=t), data) - truth)
        for t in (False, True)
    )
    assert smoothed.mean() < 0.85 * plain.mean()


@pytest.mark.parametrize("node_model", ["simple", "multiple"])
@pytest.mark.parametrize("seed", range(4))
def test_a_slope_that_reverses_is_split_where_it_does(node_model, seed):
    rng = np.random.default_rng(seed)
    t, x = rng.random(2000), rng.normal(size=2000)
    data = table(draw(rng, np.where(t > 0.7, 2 * x, -2 * x)), t=t, x=x)
    split = fit(data, node_model=node_model, max_depth=1).tree.nodes[1].split
    assert (split.variable, split.threshold) == ("t", pytest.approx(0.7, abs=0.01))
