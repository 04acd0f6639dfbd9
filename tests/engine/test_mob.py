"""MOB against partykit's glmtree, brute force and simulation."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from orangecontrib.lrt.engine.selection.tails import log_chi2_tail, log_sup_lm_tail
from tests import brute_force
from tests.r_answers import answers, complete, nodes_by_rows
from tests.tables import draw, fit, mixed, outline, stump, table, with_missing

SPLIT = {"role": "split"}


@pytest.mark.parametrize(("name", "regressors"), answers("mob_models").to_numpy().tolist())
def test_the_statistics_and_the_tree_are_partykits(request, name, regressors):
    data = complete(request, name, regressors.split())
    nodes = nodes_by_rows(fit(data, method="mob", textbook=True).tree, data)
    expected = answers("mob_nodes", set=name).fillna({"split": ""})
    assert {key: node.split.variable if node.split else "" for key, node in nodes.items()} == {
        (row.n, row.row_sum): row.split for row in expected.itertuples()
    }
    for row in expected.itertuples():
        node = nodes[row.n, row.row_sum]
        assert node.penalised or node.deviance == pytest.approx(row.deviance, abs=1e-3)
    for row in answers("mob_tests", set=name).itertuples():
        test = nodes[row.n, row.row_sum].evidence[row.variable]
        # partykit's scores use the weights of its last iteration but one.
        assert test.statistic == pytest.approx(row.statistic, rel=1e-3, abs=1e-3)
        if not row.p < 1e-3:
            assert test.p_value == pytest.approx(row.p, rel=0.2, nan_ok=True)


@pytest.mark.parametrize(("df", "trim"), [(1, 0.1), (3, 0.1), (8, 0.3)])
def test_sup_lm_p_values_against_simulated_bridges(df, trim):
    walks = np.random.default_rng(0).standard_normal((1500, df, 1000), np.float32).cumsum(axis=2)
    share = np.arange(1, 1001, dtype=np.float32) / 1000
    inside = slice(round(1000 * trim) - 1, round(1000 * (1 - trim)))
    bridges = walks[..., inside] - walks[..., -1:] * share[inside]
    highest = ((bridges**2).sum(axis=1) / (1000 * share * (1 - share))[inside]).max(axis=1)
    chances = np.array([0.5, 0.2, 0.05])
    found = log_sup_lm_tail(np.quantile(highest, 1 - chances), np.full(3, df), np.full(3, trim))
    assert (np.abs(np.exp(found) - chances) < 3 * np.sqrt(chances * (1 - chances) / 1500)).all()


def test_p_values_keep_their_order_far_into_the_tail():
    chi2 = np.geomspace(0.5, 1e6, 300)
    assert log_chi2_tail(chi2, np.full(300, 2)) == pytest.approx(-chi2 / 2)
    assert log_chi2_tail(chi2, np.ones(300)) == pytest.approx(
        np.log(2) + stats.norm.logsf(chi2**0.5)
    )
    for df in 1, 5, 60:
        logs = log_sup_lm_tail(chi2, np.full(300, df), np.full(300, 0.1))
        assert (np.diff(logs) <= 1e-12).all()
        assert (logs >= log_chi2_tail(chi2, np.full(300, df)) - 1e-12).all()


@pytest.mark.parametrize("seed", range(8))
def test_the_split_has_the_least_deviance(seed):
    rng = np.random.default_rng(seed)
    x, s = rng.normal(size=120), with_missing(rng, rng.normal(size=120), 0.1).to_numpy()
    y = draw(rng, np.where(s > 0, 1, -1) * x * (1 + seed))
    nodes = stump(
        table(y, {"s": SPLIT, "x": {"role": "fit"}}, x=x, s=s), method="mob", alpha=1, min_leaf=8
    ).nodes
    candidates = brute_force.admissible(brute_force.cuts(s), 8)
    found = brute_force.split_deviances(nodes[1].split.goes_left(s)[None], [x], y)[0]
    assert found == pytest.approx(brute_force.split_deviances(candidates, [x], y).min(), abs=1e-4)


def test_a_variable_of_51_levels():
    rng = np.random.default_rng(0)
    x, state = rng.normal(size=8000), rng.integers(0, 51, 8000)
    y = draw(rng, np.where(state % 3 == 0, 2 * x, -x))
    tree = fit(table(y, x=x, state=state.astype(str)), method="mob", alpha=0.001).tree
    assert sorted(map(int, tree.nodes[1].split.levels())) == list(range(0, 51, 3))
    assert (tree.nodes[1].evidence["state"].df, len(tree.leaves)) == (100, 2)


def test_noise_is_split_about_as_often_as_alpha_says():
    rng, split = np.random.default_rng(0), []
    for _ in range(200):
        x, gappy = rng.normal(size=400), with_missing(rng, rng.normal(size=400), 0.3)
        others = {"s": rng.random(400), "g": rng.integers(0, 4, 400).astype(str)}
        labels = {"x": {"role": "fit"}, "s": SPLIT, "gappy": SPLIT}
        data = table(draw(rng, x), labels, x=x, gappy=gappy, **others)
        split.append(len(stump(data, method="mob", alpha=0.2).leaves) > 1)
    assert np.mean(split) == pytest.approx(0.2, abs=0.07)  # 2.5 standard errors


def test_whether_a_value_is_missing_can_be_the_split():
    rng = np.random.default_rng(0)
    x, s = rng.normal(size=600), with_missing(rng, rng.normal(size=600), 0.3)
    root = stump(table(draw(rng, np.where(s.isna(), -2, 2) * x), x=x, s=s), method="mob").nodes[1]
    assert (str(root.split), root.evidence["s"].kind) == ("s is missing", "chi-squared")


@pytest.mark.parametrize("form", ["sorted", "counts", "appended"])
def test_rows_in_the_order_of_the_outcome_give_no_false_split(form):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.integers(0, 4, 2000), "s": rng.integers(0, 3, 2000)})
    frame = frame.assign(y=draw(rng, frame.x / 2 - 1)).sort_values("y")
    if form == "appended":
        frame = pd.concat(
            [
                frame.sample(1500, random_state=0),
                frame[frame.y == 1][:300]
                .sample(300, random_state=0)
                .assign(s=rng.integers(0, 3, 300)),
            ]
        )
    if form == "counts":
        frame = frame.value_counts().reset_index(name="n")
    data = table(frame.pop("y"), {"s": SPLIT, "n": {"role": "count"}}, **frame)
    assert fit(data, method="mob").tree.leaves == [1]


def test_default_tree_ignores_row_order():
    data = mixed()
    shuffled = data[np.random.default_rng(0).permutation(len(data))]
    expected, actual = (fit(rows, method="mob").tree for rows in (data, shuffled))
    assert outline(actual) == outline(expected)


def test_the_equation_is_that_of_maximum_likelihood_without_aliased_terms():
    rng = np.random.default_rng(0)
    x, z, g = *rng.normal(size=(2, 500)), rng.choice(list("abc"), 500, p=[0.2, 0.5, 0.3])
    y = draw(rng, x + (g == "a"))
    data = table(y, x=x, z=z, total=x + z, g=g)
    root = fit(data, method="mob", node_model="multiple", max_depth=0).tree.nodes[1]
    terms = pd.DataFrame({"Intercept": 1, "x": x, "z": z, "g=a": g == "a", "g=c": g == "c"})
    expected = sm.Logit(y, terms.astype(float)).fit(disp=False)
    actual = {"Intercept": root.intercept} | root.coefficients
    assert actual == pytest.approx(dict(expected.params), abs=1e-5)
    assert not root.penalised


def test_the_roles_give_the_regressors_and_nothing_is_pruned():
    def regressors(data, **settings):
        tree = fit(data, method="mob", **settings).tree
        assert (tree.step, tree.sequence[0].cv_deviance) == (0, None)
        (names,) = {
            frozenset(t.column.name for t in n.equation.terms)
            for n in tree.nodes.values()
            if n.number < 3
        }
        return names

    data = mixed()
    assert regressors(data) == {"x", "z", "skewed"}
    assert regressors(data, node_model="constant") == set()
    assert regressors(data, node_model="stepwise") == {"x", "z", "skewed", "group"}
    data.domain["group"].attributes["role"] = "fit"
    data.domain["z"].attributes["role"] = "split"
    assert regressors(data) == {"x", "skewed", "group"}
