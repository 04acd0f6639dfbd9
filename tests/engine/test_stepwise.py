"""Stepwise node models against R's step and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from tests.r_answers import answers, complete
from tests.tables import draw, fit, read_coefficients, table

NODE_MODELS = "orangecontrib.lrt.engine.node_models"


@pytest.mark.parametrize("by", ["aic", "bic"])
@pytest.mark.parametrize("name", ["credit_data", "HMDA"])
def test_the_terms_are_those_of_rs_step(request, name, by):
    def named(terms):  # either level of a two-level category will do
        return {term.removesuffix("=no").removesuffix("=yes") for term in terms}

    (expected,) = answers("stepwise", set=name, by=by).itertuples()
    settings = {"node_model": "stepwise", "stepwise_by": by, "textbook": True, "max_depth": 0}
    root = fit(complete(request, name), **settings).tree.nodes[1]
    assert named(root.coefficients) == named(expected.terms.split())
    assert root.deviance == pytest.approx(expected.deviance, abs=1e-3)


def test_a_term_is_dropped_once_others_explain_it():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 2000))
    data = table(draw(rng, a + b), proxy=a + b + noise / 2, a=a, b=b)
    assert list(fit(data, max_depth=0).tree.nodes[1].coefficients) == ["proxy"]
    root = fit(data, node_model="stepwise", max_depth=0).tree.nodes[1]
    assert list(root.coefficients) == ["a", "b"]


def test_each_leaf_has_its_own_terms_by_maximum_likelihood():
    rng = np.random.default_rng(0)
    x, group = (
        pd.DataFrame(rng.normal(size=(3000, 6)), columns=list("abcdef")),
        rng.random(3000) < 0.5,
    )
    y = draw(rng, np.where(group, 2 * x.a + x.b, x.c - x.a).ravel())
    model = fit(
        data := table(y, {"group": {"role": "split"}}, **x, group=group.astype(str)),
        node_model="stepwise",
    )
    leaves = {leaf: model.tree.nodes[leaf] for leaf in model.tree.leaves}
    assert {tuple(node.coefficients) for node in leaves.values()} == {("a", "b"), ("a", "c")}
    for leaf, node in leaves.items():
        rows = model.apply(data) == leaf
        expected = sm.Logit(y[rows], sm.add_constant(x[rows][list(node.coefficients)])).fit(
            disp=False
        )
        actual = [node.intercept, *node.coefficients.values()]
        assert actual == pytest.approx(list(expected.params), abs=1e-5)
        errors = read_coefficients(model).loc[leaf, "SE"]
        assert list(errors) == pytest.approx(list(expected.bse), abs=1e-5)


@pytest.mark.parametrize("settings", [{"node_model": "stepwise"}, {"method": "mob"}])
@pytest.mark.parametrize("tied", [0, 20])
def test_separation_gives_a_finite_fit_that_is_marked(settings, tied):
    x = np.concatenate([np.arange(-30, 0), np.zeros(tied), np.arange(1, 31)])
    y = np.where(x == 0, np.arange(len(x)) % 2, x > 0)
    root = fit(table(y, x=x), max_depth=0, **settings).tree.nodes[1]
    assert root.penalised
    assert 0.2 < root.coefficients["x"] < 2


def test_the_leap_in_a_large_node_ends_where_the_exact_steps_do(monkeypatch):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(3000, 8)), columns=list("abcdefgh"))
    x["proxy"], x["twin"] = x.a + x.b + x.h / 2, 2 * x.c
    data = table(draw(rng, (x.a + x.b - x.c / 2).to_numpy()), **x.drop(columns="h"))
    exact = fit(data, node_model="stepwise", max_depth=0).tree.nodes[1].coefficients
    monkeypatch.setattr(f"{NODE_MODELS}.stepwise.THOROUGH_ROWS", 0)
    monkeypatch.setattr(f"{NODE_MODELS}.stepwise.StepwiseModel._steps", lambda *_: [])
    leapt = fit(data, node_model="stepwise", max_depth=0).tree.nodes[1].coefficients
    assert list(leapt) == ["a", "b", "c"]
    assert leapt == pytest.approx(exact, abs=1e-5)


def test_a_long_newton_fit_listens_for_a_cancel_within_each_pass(monkeypatch):
    from orangecontrib.lrt.engine.node_models import likelihood

    rng = np.random.default_rng(0)
    x = np.vstack([np.ones(2000), rng.normal(size=(2, 2000))])
    problem = x, np.arange(3), draw(rng, x[1]).astype(float), np.ones(2000)
    passes, pieces = [], []
    whole = likelihood.fit_terms(*problem, lambda: passes.append(None))
    monkeypatch.setattr(likelihood, "_PRODUCTS", 100 * 8**2)
    pieced = likelihood.fit_terms(*problem, lambda: pieces.append(None))
    assert len(pieces) == 20 * len(passes) > 20
    assert pieced.beta == pytest.approx(whole.beta, abs=1e-9)
