"""Estimates, p-values, intervals and bands, against statsmodels, brute force and simulation."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from Orange.data import Domain
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from benchmarks.coverage import SCENARIOS, measure_rates
from orangecontrib.lrt.describing.coefficients import choose_step, list_coefficients
from orangecontrib.lrt.explaining.curves import curve_of
from tests.brute_force import glm
from tests.stored.results import HOME
from tests.tables import draw, event_probability, fit, mixed, read_coefficients, table

SPLIT, FIT = {"role": "split"}, {"role": "fit"}
TESTS = ["SE", "CI low", "CI high", "p-value"]


def make_two_leaf_data(seed, row_count=2000, reference=None):
    """`x` has a slope where `side` is "r" and none elsewhere. The commonest `g` differs too."""
    rng = np.random.default_rng(seed)
    side, x = rng.choice(["l", "r"], row_count), rng.normal(size=row_count)
    g = np.where(rng.random(row_count) < 0.4, rng.choice(list("abc"), row_count), side)
    g = pd.Series(g).replace({"l": "a", "r": "c"})
    y = draw(rng, 2 * x * (side == "r") + 0.7 * (g == "b"))
    labels = {"side": SPLIT, "x": FIT, "g": FIT | ({"reference": reference} if reference else {})}
    return table(y, labels, side=side, x=x, g=g)


def fit_two_leaves(data, **settings):
    return fit(data, **{"node_model": "multiple", "max_depth": 1, "prune": False} | settings)


@pytest.mark.parametrize("settings", [{}, {"method": "mob"}])
@pytest.mark.parametrize("reference", [None, "b"])
def test_get_coefficients_table_equals_statsmodels_on_leaf_rows(settings, reference):
    data = make_two_leaf_data(0, reference=reference)
    model = fit_two_leaves(data, **settings)
    frame = read_coefficients(pickle.loads(pickle.dumps(model)))
    levels = [level for level in "abc" if level != (reference or "a")]
    for number in 2, 3:
        rows, actual = data[model.apply(data) == number], frame.loc[number]
        indicators = [rows.get_column("g") == "abc".index(level) for level in levels]
        expected = glm(rows.Y, np.column_stack([rows.get_column("x"), *indicators]))
        assert list(actual.index) == ["Intercept", "x", *(f"g={level}" for level in levels)]
        assert list(actual["Reference"][2:]) == [reference or "a"] * 2
        assert list(actual["Estimate"]) == pytest.approx(expected.params, abs=1e-6)
        assert list(actual["SE"]) == pytest.approx(expected.bse, rel=1e-4)
        assert list(actual["p-value"]) == pytest.approx(expected.pvalues, rel=0.01)
        ratios = np.exp(np.column_stack([expected.params, expected.conf_int()]))[1:]
        assert actual[["Odds ratio", "CI low", "CI high"]][1:].to_numpy() == pytest.approx(
            ratios, 1e-4
        )
    plain = fit_two_leaves(make_two_leaf_data(0), **settings)
    assert (event_probability(model, data) == event_probability(plain, data)).all()


def test_get_coefficients_table_holds_level_in_shrunk_leaf():
    results = []
    for seed in range(150):
        data = make_two_leaf_data(seed, 300)
        model = fit_two_leaves(data)
        leaves, frame = model.apply(data), read_coefficients(model)
        left, right = (leaves[data.get_column("side") == side][0] for side in (0, 1))
        low, high = frame.loc[(right, "x"), ["CI low", "CI high"]]
        results.append((frame.loc[(left, "x"), "p-value"] < 0.05, not low < np.exp(2) < high))
    assert (np.mean(results, axis=0) < 0.1).all()  # 0.05 and 2.8 standard errors


@pytest.mark.parametrize(
    "name",
    [
        "30 rows, often separated",
        "100 rows, 10 terms",
        "60 rows, log-normal weights",
        "10 groups of 20",
    ],
)
def test_estimate_node_holds_level(name):
    rates = measure_rates(SCENARIOS[name], 250)
    assert rates.false_positives < 0.09
    assert min(rates.slope_coverage, rates.band_coverage) > 0.89
    assert rates.withheld < 0.01


def test_get_coefficients_table_under_separation_equals_firth_by_brute_force():
    x = np.linspace(-3, 5, 40)
    y, matrix = (x > 0.5).astype(int), sm.add_constant(x)

    def compute_information(beta):
        p = expit(matrix @ beta)
        return (matrix.T * p * (1 - p)) @ matrix

    def compute_loss(beta):
        penalty = np.linalg.slogdet(compute_information(beta))[1] / 2
        return -log_expit((2 * y - 1) * (matrix @ beta)).sum() - penalty

    expected = minimize(compute_loss, [0, 1], method="Nelder-Mead", tol=1e-10).x
    actual = read_coefficients(fit(table(y, x=x), max_depth=0))
    assert list(actual["Method"]) == ["Firth"] * 2
    assert list(actual["Estimate"]) == pytest.approx(expected, rel=1e-3)
    errors = np.sqrt(np.linalg.inv(compute_information(expected)).diagonal())
    assert list(actual["SE"]) == pytest.approx(errors, rel=1e-3)


@pytest.mark.parametrize("row_count", [15, 400])
@pytest.mark.parametrize("far_value", [1e4, 1e12])
def test_get_coefficients_table_ignores_far_value_that_agrees(row_count, far_value):
    rng = np.random.default_rng(1)
    x = rng.normal(size=row_count)
    y = draw(rng, 2 * x)
    model = fit(table(y, x=x), max_depth=0)
    actual = read_coefficients(model, table(np.append(y, 1), x=np.append(x, far_value)))
    numbers = ["Estimate", "SE"]
    assert actual[numbers].to_numpy() == pytest.approx(read_coefficients(model)[numbers], 1e-3)


def test_get_coefficients_table_with_data_estimates_anew():
    model, data = fit_two_leaves(make_two_leaf_data(0)), make_two_leaf_data(1)
    expected = read_coefficients(fit_two_leaves(data))
    pd.testing.assert_frame_equal(read_coefficients(model, data), expected)
    one_side = read_coefficients(model, data[model.apply(data) == 2])
    assert one_side.loc[3, "Estimate"].isna().all()
    with pytest.raises(ValueError, match="'y' is not in the data"):
        model.get_coefficients_table(data.transform(Domain(data.domain.attributes)))


def test_get_coefficients_table_without_reference_rows_gives_no_odds_ratio():
    data = make_two_leaf_data(0)
    data = data[(data.get_column("side") == 0) | (data.get_column("g") > 0)]
    model = fit_two_leaves(data)
    frame = read_coefficients(model).loc[model.apply(data[data.get_column("side") == 1])[0]]
    assert frame["Odds ratio"].notna().to_dict() == {
        "Intercept": False,
        "x": True,
        "g=b": False,
        "g=c": False,
    }


def test_get_coefficients_table_withholds_more_terms_than_events():
    x = np.random.default_rng(0).normal(size=(8, 200))
    data = table(np.arange(200) < 5, **{f"x{index}": column for index, column in enumerate(x)})
    frame = read_coefficients(fit(data, node_model="multiple", max_depth=0))
    assert set(frame["Method"]) == {"too few rows"}
    assert frame[TESTS].isna().all(axis=None)


def test_get_coefficients_table_counts_equal_written_out_rows():
    rng = np.random.default_rng(0)
    x, counts = rng.normal(size=30), rng.integers(1, 4, 30)
    y = draw(rng, x)
    counted = fit(table(y, {"n": {"role": "count"}}, x=x, n=counts), max_depth=0)
    repeated = fit(table(y.repeat(counts), x=x.repeat(counts)), max_depth=0)
    pd.testing.assert_frame_equal(read_coefficients(counted), read_coefficients(repeated))


@pytest.mark.parametrize("name", ["guide-multiple", "mob-multiple", "guide-simple", "classes"])
def test_get_coefficients_table_of_format_1_has_no_tests(name):
    model = pickle.loads((HOME / "format-1" / f"{name}.pkcls").read_bytes())
    event, tree = next(iter(model.trees.items()))
    frame = read_coefficients(pickle.loads(pickle.dumps(model)), target_class=event)
    assert frame[TESTS].isna().all(axis=None)
    for number in tree.leaves:
        slopes = tree.nodes[number].coefficients
        assert not curve_of(
            tree.nodes[number], None, model.estimates[event].get([number])[number]
        ).has_band
        if "group=b" in frame.loc[number].index:
            expected = slopes.get("group=b", 0) - slopes.get("group=a", 0)
            assert frame.loc[(number, "group=b"), "Estimate"] == pytest.approx(expected)


def test_unknown_reference_level_is_refused():
    with pytest.raises(ValueError, match="reference level 'z', which is none of its categories"):
        fit_two_leaves(make_two_leaf_data(0, reference="z"))


def test_curve_band_of_smoothed_node_equals_statsmodels():
    data = mixed(n=3000)
    model = fit(data, max_depth=2, prune=False)
    for number, estimates in model.estimates["yes"].get(model.tree.leaves).items():
        node, rows = model.tree.nodes[number], data[model.apply(data) == number]
        (term,) = node.equation.terms
        x = term.of(rows.get_column(term.column.name))
        expected = glm(rows.Y, np.where(np.isnan(x), np.nanmean(x), x))
        curve = curve_of(node, None, estimates)
        grid = sm.add_constant(term.of(curve.axis.values(curve.x)))
        band = np.column_stack([curve.lower, curve.upper])
        assert node.penalised
        assert band == pytest.approx(expected.get_prediction(grid).conf_int(), abs=1e-4)
        slope = list_coefficients(estimates)[1]
        step, _ = choose_step(slope, node.equation)
        assert slope.compute_odds_ratio(step)[0] == pytest.approx(np.exp(step * expected.params[1]))


def test_curve_bands_of_multiple_model_equal_statsmodels():
    rng = np.random.default_rng(0)
    x, z, group = rng.normal(5, 2, 3000), rng.normal(size=3000), rng.choice(list("abc"), 3000)
    y = draw(rng, 0.5 * x - z + (group == "a") - 3)
    data = table(y, x=x, z=z, group=group)
    model = fit(data, node_model="multiple", max_depth=0)
    node, estimates = model.tree.nodes[1], model.estimates["1"].get([1])[1]
    matrix = np.column_stack([x, z, group == "b", group == "c"])
    expected = glm(y, matrix)

    curve = curve_of(node, "x", estimates)
    grid = np.tile(sm.add_constant(matrix).mean(axis=0), (len(curve.x), 1))
    grid[:, 1] = curve.x
    assert curve.lower == pytest.approx(expected.get_prediction(grid).conf_int()[:, 0], abs=1e-4)
    fitted = np.interp(curve.observed_x, curve.x, curve.p)
    assert curve.observed_p == pytest.approx(fitted, abs=0.07)

    curve, p = curve_of(node, None, estimates), event_probability(model, data)
    typical = sm.OLS(sm.add_constant(matrix), sm.add_constant(logit(p))).fit()
    grid = typical.predict(sm.add_constant(curve.x))
    assert curve.upper == pytest.approx(expected.get_prediction(grid).conf_int()[:, 1], abs=2e-3)


@pytest.mark.parametrize("slope", [0, 0.5, 1.5])
def test_curve_band_along_linear_score_holds_level(slope):
    rng, hits = np.random.default_rng(0), []
    for _ in range(100):
        x = rng.normal(size=(15, 300))
        data = table(draw(rng, slope * x[0]), **{f"x{i}": column for i, column in enumerate(x)})
        model = fit(data, node_model="multiple", max_depth=0)
        curve = curve_of(model.tree.nodes[1], None, model.estimates["1"].get([1])[1])
        scores = logit(event_probability(model, data))
        expected = expit(np.polyval(np.polyfit(scores, slope * x[0], 1), curve.x))
        hits.append((curve.lower <= expected) & (expected <= curve.upper))
    assert np.mean(hits, axis=0).min() >= 0.89


@pytest.mark.parametrize("settings", [{}, {"node_model": "multiple"}, {"method": "mob"}], ids=str)
@pytest.mark.parametrize("far_value", [1e6, -1e12, 1e200])
def test_equation_and_estimates_ignore_one_far_value(settings, far_value):
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    y = draw(rng, x)
    data = table(np.append(y, far_value > 0), x=np.append(x, far_value))
    expected, actual = (fit(rows, max_depth=0, **settings) for rows in (data[:600], data))
    assert event_probability(actual, data) == pytest.approx(
        event_probability(expected, data), abs=0.01
    )
    slopes = [read_coefficients(model).loc[(1, "x"), "Estimate"] for model in (actual, expected)]
    assert slopes[0] == pytest.approx(slopes[1], rel=1e-4)
    (estimates,) = actual.estimates.values()
    curve = curve_of(actual.tree.nodes[1], "x", estimates.get([1])[1])
    assert ((curve.lower < curve.p) & (curve.p < curve.upper)).all()


def test_get_coefficients_table_leaves_out_later_of_dependent_numeric_terms():
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 500))
    y = draw(rng, x - z)
    model = fit(table(y, x=x, z=z, total=x + z), node_model="multiple", max_depth=0)
    expected = glm(y, np.column_stack([x, z]))
    actual = list(read_coefficients(model)["SE"])
    assert actual == pytest.approx([*expected.bse, np.nan], rel=1e-4, nan_ok=True)
