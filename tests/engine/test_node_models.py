import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.brute_force import glm
from tests.tables import draw, event_probability, fit, table, with_missing


def root(data, **settings):
    return fit(data, max_depth=0, **settings).tree.nodes[1]


@pytest.mark.parametrize("seed", range(20))
def test_the_simple_model_is_the_best_mean_imputed_line(seed):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame({name: with_missing(rng, rng.standard_t(2, 150), 0.1) for name in "abcd"})
    y, w = draw(rng, x.fillna(0) @ rng.normal(0, 0.5, 4)), rng.integers(1, 5, 150)
    imputed = x.fillna(
        {name: np.ma.average(np.ma.masked_invalid(x[name]), weights=w) for name in x}
    )
    lines = {name: glm(y, imputed[[name]], freq_weights=w) for name in x}
    best = min(lines, key=lambda name: lines[name].deviance)
    node = root(table(y, {"w": {"role": "count"}}, **x, w=w), textbook=True)
    assert node.coefficients == pytest.approx({best: lines[best].params[best]}, rel=1e-5)
    assert node.intercept == pytest.approx(lines[best].params["const"], abs=1e-5)
    assert node.deviance == pytest.approx(lines[best].deviance)
    assert (node.n, node.penalised) == (w.sum(), False)


def test_the_textbook_multiple_model_is_close_to_maximum_likelihood():
    rng = np.random.default_rng(0)
    x, z = with_missing(rng, rng.normal(5, 3, 1000), 0.1), rng.normal(size=1000)
    g = with_missing(rng, rng.choice(list("abc"), 1000), 0.1)
    y = draw(rng, 0.3 * x.fillna(5) - z - 1.5 + (g == "b"))
    data = table(y, x=x, z=z, g=g)
    model = fit(data, node_model="multiple", max_depth=0, textbook=True)
    design = pd.get_dummies(g, dummy_na=True, drop_first=True, dtype=float)
    expected = glm(y, design.assign(x=x.fillna(x.mean()), z=z))
    slopes = model.tree.nodes[1].coefficients
    assert set(slopes) == {"x", "z", "g=a", "g=b", "g=c", "g is missing"}
    assert slopes["x"] == pytest.approx(expected.params["x"], rel=1e-3)
    assert slopes["g=b"] - slopes["g=a"] == pytest.approx(expected.params["b"], rel=1e-3)
    assert event_probability(model, data) == pytest.approx(expected.fittedvalues.values, abs=1e-3)


def test_the_constant_model_is_the_proportion():
    node = root(table(np.arange(40) < 10, x=np.arange(40)), node_model="constant")
    assert (expit(node.intercept), node.coefficients) == (pytest.approx(0.25), {})


@pytest.mark.parametrize("node_model", ["simple", "multiple", "constant"])
@pytest.mark.parametrize("textbook", [False, True])
@pytest.mark.parametrize("tied", [False, True])
def test_separation_gives_finite_penalised_fits(node_model, textbook, tied):
    x = np.arange(100.0) // (4 if tied else 1)
    y = np.arange(100) >= 50
    data = table(y, x=x)
    model = fit(data, node_model=node_model, textbook=textbook)
    p = event_probability(model, data)
    assert np.all((p > 0) & (p < 1))
    assert np.mean((p > 0.5) == y) >= 0.98
    assert node_model == "constant" or model.tree.nodes[1].penalised


@pytest.mark.parametrize("node_model", ["simple", "multiple"])
def test_a_regressor_is_held_within_its_range_and_a_missing_one_takes_the_mean(node_model):
    rng = np.random.default_rng(1)
    x = rng.normal(size=300)
    model = fit(table(draw(rng, 2 * x), x=x), node_model=node_model, max_depth=0)
    odd = event_probability(model, np.array([[1e6], [-1e6], [np.nan]]))
    assert odd == pytest.approx(
        event_probability(model, np.array([[x.max()], [x.min()], [x.mean()]]))
    )
