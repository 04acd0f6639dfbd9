"""Sampling weights, copies and groups in the trees and the forest."""

import pickle

import numpy as np
import pandas as pd
import pytest
from Orange.data import StringVariable, Table
from Orange.preprocess import Discretize, Normalize
from scipy.special import expit

from benchmarks.datasets import to_table
from orangecontrib.lrt import GuideForestLearner
from orangecontrib.lrt.engine.folds import deal
from orangecontrib.lrt.engine.forest.bootstrap import make_bootstrap
from orangecontrib.lrt.engine.forest.grower import Grower
from orangecontrib.lrt.engine.sample import make_sample
from orangecontrib.lrt.engine.sampling import SamplingDesign
from orangecontrib.lrt.preparing.sampling import read_groups
from tests.tables import (
    MIXED_LABELS,
    draw,
    event_probability,
    fit,
    mixed,
    mixed_frame,
    outline,
    read_coefficients,
    stump,
    table,
)

WEIGHT, GROUP, COUNT = {"role": "weight"}, {"role": "group"}, {"role": "count"}
each_method = pytest.mark.parametrize(
    "settings",
    [{}, {"node_model": "multiple"}, {"node_model": "stepwise"}]
    + [{"method": method} for method in ("lotus", "mob", "cart")],
    ids=str,
)
each_design = pytest.mark.parametrize("design", ["weights", "case-control", "copies", "groups"])


def with_weights(data, weights):
    return Table.from_numpy(data.domain, data.X, data.Y, W=np.asarray(weights, float))


def make_noise(design, seed, row_count=600):
    """No column tells the outcome, though a fit that ignores the `design` would think so."""
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(3, row_count)), rng.random(row_count) < 0.3
    columns = {"a": x[0], "b": x[1], "c": (x[2] > 0).astype(str)}
    if design == "groups":
        patients = rng.permutation(row_count) // 6
        columns = {name: values[patients] for name, values in columns.items()}
        y = draw(rng, 3 * rng.normal(size=row_count)[patients])
        columns["visit"] = rng.normal(size=row_count)
        return table(y, {"patient": GROUP}, patient=patients, **columns)
    data = table(y, **columns)
    if design == "copies":
        return data[np.r_[np.arange(row_count), rng.choice(np.flatnonzero(y), 2 * row_count)]]
    weights = rng.lognormal(7, 1, row_count) if design == "weights" else np.where(y, 1, 40)
    return with_weights(data, weights)


@each_method
def test_fit_ignores_scale_of_weights(settings):
    frame = mixed_frame()
    weights = np.random.default_rng(0).lognormal(size=len(frame))
    expected = fit(with_weights(mixed(), weights), **settings)
    frame.insert(0, "w", weights * 1e-200)
    labelled = to_table(frame, MIXED_LABELS | {"w": WEIGHT})
    for data in with_weights(mixed(), 1000 * weights), labelled:
        actual = fit(data, **settings)
        assert event_probability(actual, data) == pytest.approx(
            event_probability(expected, data), abs=1e-4
        )
        assert actual.tree.nodes[1].n == len(data)


def test_forest_ignores_scale_of_weights():
    weights = np.random.default_rng(0).lognormal(size=800)
    first, second = (
        GuideForestLearner(30)(with_weights(mixed(), weights * s)) for s in (1e3, 1e-3)
    )
    assert event_probability(first, mixed()) == pytest.approx(event_probability(second, mixed()))
    assert first.out_of_bag.cases == 800


@each_method
def test_fit_with_equal_weights_or_copies_equals_plain_fit(settings):
    data = mixed()
    expected = fit(data, **settings).tree
    for variant in with_weights(data, np.full(len(data), 0.37)), data[np.tile(np.arange(800), 3)]:
        actual = fit(variant, **settings).tree
        assert (outline(actual), actual.sequence) == (outline(expected), expected.sequence)


@each_method
def test_min_leaf_counts_rows_not_weight(settings):
    data = with_weights(mixed(), np.random.default_rng(0).lognormal(0, 2, 800))
    model = fit(data, prune=False, min_leaf=40, alpha=1, **settings)
    sizes = pd.Series(model.apply(data)).value_counts().to_dict()
    assert sizes == {number: model.tree.nodes[number].n for number in model.tree.leaves}
    assert len(sizes) > 4
    assert 40 <= min(sizes.values()) < 80


@pytest.mark.parametrize("learn", [fit, GuideForestLearner(100)], ids=["tree", "forest"])
def test_fit_predicts_weighted_population(learn):
    rng = np.random.default_rng(0)
    x, is_heavy = rng.normal(size=4000), rng.random(4000) < 0.5
    y = draw(rng, np.where(is_heavy, 2, -2) * x)
    data = with_weights(table(y, x=x), np.where(is_heavy, 100, 1))
    assert np.abs(event_probability(learn(data), data) - expit(2 * x)).mean() < 0.06


@each_design
@pytest.mark.parametrize("node_model", ["simple", "multiple"])
def test_pruning_removes_noise(design, node_model):
    sizes = [
        len(fit(make_noise(design, seed), node_model=node_model).tree.leaves) for seed in range(15)
    ]
    assert sizes.count(1) >= 12


@each_design
@pytest.mark.parametrize("method", ["guide", "lotus", "mob"])
def test_split_tests_hold_level(design, method):
    rejections = []
    for seed in range(80):
        evidence = (
            stump(make_noise(design, seed), method=method, node_model="constant").nodes[1].evidence
        )
        if method == "mob":  # whose p-values are adjusted for all the variables
            rejections.append(min(test.p_value for test in evidence.values()) < 0.1)
        else:
            field = "score_1df" if method == "guide" else "chi2_1df"
            rejections += [getattr(test, field) > 2.706 for test in evidence.values()]
    assert 0.02 < np.mean(rejections) < 0.18


@each_design
def test_coefficient_tests_hold_level(design):
    models = (
        fit(make_noise(design, seed), node_model="multiple", max_depth=0) for seed in range(100)
    )
    p_values = [read_coefficients(model)["p-value"][1:] for model in models]
    assert 0.015 < np.mean(np.array(p_values) < 0.05) < 0.085


@each_design
def test_out_of_bag_loss_does_not_beat_base_rate_on_noise(design):
    forest = GuideForestLearner(100)(make_noise(design, 0))
    shares = np.array(forest.class_counts) / sum(forest.class_counts)
    assert forest.out_of_bag.log_loss > 0.97 * -(shares @ np.log(shares))


@each_design
def test_importance_holds_level(design):
    learner = GuideForestLearner()
    passes = [learner.importance(make_noise(design, seed, 300)).passes for seed in range(30)]
    assert np.mean(passes) < 0.12


@pytest.mark.parametrize("level", ["patient", "visit"])
def test_importance_finds_effect_in_unequal_groups(level):
    rng = np.random.default_rng(0)
    patients = rng.integers(0, 150, 900)
    columns = {"patient": rng.normal(size=150)[patients], "visit": rng.normal(size=900)}
    y = draw(rng, columns[level] + rng.normal(size=150)[patients])
    importance = GuideForestLearner().importance(table(y, {"id": GROUP}, id=patients, **columns))
    assert (importance.names[0], importance.p_values[0]) == (level, 1 / 400)


def test_deal_keeps_weighted_row_and_group_in_one_fold():
    rng, seed = np.random.default_rng(0), np.random.SeedSequence(0)
    y, weights, groups = rng.random(500) < 0.2, rng.lognormal(3, 1, 500), np.arange(500) // 5
    for design in (SamplingDesign(weights, np.ones(500), units) for units in (None, groups)):
        sample = make_sample(y, design)
        folds = deal(sample, 10, seed)
        assert sorted(np.concatenate([fold.rows for fold in folds])) == list(range(500))
        assert {len(fold.rows) for fold in folds} == {50}
        assert not any(fold.taken_from(sample).w[fold.rows].any() for fold in folds)
    assert sum(len(set(groups[fold.rows])) for fold in folds) == 100


def test_bootstrap_draws_group_as_one_unit():
    weights, groups = np.random.default_rng(0).lognormal(0, 2, 9000), np.arange(9000) // 3
    bootstrap = make_bootstrap(SamplingDesign(weights, np.ones(9000), groups))
    grower = Grower(np.zeros((1, 9000), np.uint16), np.ones(1, int), np.zeros(1, int), bootstrap, 2)
    grower.grow(np.zeros(9000, np.int64), np.ones(1, np.int64))
    draws = grower.last_draws().reshape(-1, 3)
    assert not np.ptp(draws, axis=1).any()
    assert np.mean(draws == 0) == pytest.approx(np.exp(-1), abs=0.03)


def test_cross_validated_error_equals_brute_force_over_groups():
    rng = np.random.default_rng(0)
    groups, weights = rng.integers(0, 8, 200), rng.lognormal(size=200)
    y = draw(rng, groups - 4.0)
    data = table(y, {"g": GROUP, "w": WEIGHT}, x=rng.normal(size=200), g=groups, w=weights)
    tree = fit(data, node_model="constant", folds=8).tree
    weights *= tree.nodes[1].mean_weight / weights.mean()
    p = np.array([np.average(y[groups != g], weights=weights[groups != g]) for g in groups])
    losses = -2 * np.log(np.where(y, p, 1 - p))
    deviations = np.bincount(groups, weights * (losses - np.average(losses, weights=weights)))
    root = tree.sequence[-1]
    assert root.cv_deviance == pytest.approx(weights @ losses)
    assert root.cv_se == pytest.approx(np.linalg.norm(deviations))


def test_read_groups_joins_ids_and_group_values():
    household = StringVariable("household")
    household.attributes["role"] = "group"
    data = table([0, 1, 0, 1, 0, 1], x=np.arange(6))
    data = data.add_column(household, np.array(["a", "", "b", "", "a", ""], object), to_metas=True)
    assert read_groups(data[[0, 1, 2, 3, 4, 5, 1]]).tolist() == [0, 1, 2, 3, 0, 4, 1]
    assert read_groups(data[1:]) is None


def test_weight_keeps_units_through_normalize():
    frame = mixed_frame()
    frame.insert(0, "w", np.arange(800) % 4 * 0.3)
    data = to_table(frame, MIXED_LABELS | {"w": WEIGHT})
    expected, actual = (
        fit(data, preprocessors=steps).tree.nodes[1] for steps in (None, Normalize())
    )
    assert (actual.n, actual.events) == (600, pytest.approx(expected.events))
    with pytest.raises(ValueError, match="removed or recoded the weights in 'w'"):
        fit(data, preprocessors=Discretize())


@pytest.mark.parametrize(
    ("label", "values", "message"),
    [
        (COUNT, [1, 2.5, 1, 1], r"(?s)row 2 has 2\.5.*role 'weight'"),
        (WEIGHT, [1, 1, -1, 1], "negative values, the first in row 3"),
        (WEIGHT, [1, np.nan, 1, 1], "missing values, the first in row 2"),
        (WEIGHT, [0, 0, 0, 0], "Every row has weight 0"),
        (GROUP, [7, 7, 7, 7], "All rows are in one group"),
    ],
)
@pytest.mark.parametrize("learn", [fit, GuideForestLearner(2)], ids=["tree", "forest"])
def test_fit_refuses_invalid_design(learn, label, values, message):
    with pytest.raises(ValueError, match=message):
        learn(table([0, 1, 0, 1], {"v": label}, x=[1, 2, 3, 4], v=values))


@pytest.mark.parametrize(("rows_per_level", "is_left_out"), [(1, True), (4, True), (5, False)])
def test_category_of_rare_levels_is_left_out(rows_per_level, is_left_out):
    rng = np.random.default_rng(0)
    levels = (np.arange(200) // rows_per_level).astype(str)
    columns = {"x": rng.normal(size=200), "patient": levels}
    y = rng.random(200) < 0.5
    assert ("patient" in fit(table(y, **columns)).notes.left_out) == is_left_out
    assert not fit(table(y, {"patient": {"role": "split"}}, **columns)).notes.left_out


def test_counted_rows_with_own_group_values_equal_written_out_groups():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=60), "g": np.arange(60), "n": 5})
    frame["y"] = draw(rng, frame.x)
    counted = to_table(frame, {"g": GROUP, "n": COUNT})
    written_out = to_table(frame.loc[frame.index.repeat(5)].drop(columns="n"), {"g": GROUP})
    actual, expected = (read_coefficients(fit(data)) for data in (counted, written_out))
    pd.testing.assert_frame_equal(actual, expected)


def make_case_control_sample(ratio, seed=0):
    """The population's logit is x − 0.5 − log(ratio). Rows with `exempt` have no event."""
    rng, y = np.random.default_rng(seed), np.arange(1000) < 500
    x, noise = rng.normal(size=1000) + y, rng.normal(size=1000)
    exempt = (~y & (rng.random(1000) < 0.4)).astype(str)
    return with_weights(table(y, x=x, noise=noise, exempt=exempt), np.where(y, 1, ratio))


@pytest.mark.parametrize("ratio", [20, 2000])
def test_forest_with_case_control_weights_predicts_population_rate(ratio):
    forest = GuideForestLearner(100)(make_case_control_sample(ratio))
    test_data = make_case_control_sample(ratio, seed=1)
    for model in forest, pickle.loads(pickle.dumps(forest)):
        rate = np.average(event_probability(model, test_data), weights=test_data.W)
        assert rate == pytest.approx(1 / (1 + ratio), rel=0.3)


@pytest.mark.parametrize("node_model", ["simple", "constant"])
def test_pure_leaf_stays_under_rare_weighted_rate(node_model):
    data = make_case_control_sample(1000)
    is_exempt = data.get_column("exempt") == 1
    probabilities = event_probability(fit(data, node_model=node_model), data)
    assert np.median(probabilities[is_exempt]) < 0.7 / 1000


def test_term_that_marks_a_group_gets_no_test():
    rng, sites = np.random.default_rng(0), np.arange(600) % 8
    x = rng.normal(size=600)
    y = draw(rng, x + rng.normal(size=8)[sites])
    data = table(y, {"id": GROUP}, id=sites, site=sites.astype(str), x=x)
    p_values = read_coefficients(fit(data, node_model="multiple", max_depth=0)).loc[1, "p-value"]
    assert p_values.dropna().to_dict() == {"x": pytest.approx(0, abs=0.01)}


@pytest.mark.parametrize("design", ["regressors", "weights by regressor", "random slopes"])
def test_mob_holds_level_where_score_covariance_varies(design):
    rng, split_count = np.random.default_rng(0), 0
    for _ in range(100):
        x, z, groups = *rng.normal(size=(2, 600)), np.arange(600) // 20
        if design == "random slopes":
            y = draw(rng, 2 * rng.normal(size=30)[groups] * x)
            data = table(y, {"g": GROUP}, x=x, z=z[groups], g=groups)
        else:
            weights = np.exp(x * (design != "regressors"))
            data = with_weights(table(draw(rng, x), x=x, z=z), weights)
        split_count += len(stump(data, method="mob").leaves) > 1
    assert split_count <= 9


@each_design
def test_mob_finds_real_change(design):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 1500))
    y = draw(rng, np.where(z > 0, 1.5, -1.5) * x)
    groups = np.arange(1500) // (5 if design == "groups" else 1)
    data = table(y, {"g": GROUP}, x=x, z=z, g=groups)
    if design == "copies":
        data = data[rng.integers(1500, size=1500)]
    elif design != "groups":
        data = with_weights(data, rng.lognormal(size=1500) if design == "weights" else 1 + 3 * y)
    assert stump(data, method="mob").nodes[1].split.variable == "z"
