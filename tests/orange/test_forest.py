import pickle
import pickletools
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from Orange.data import Table
from Orange.evaluation import CA, CrossValidation
from Orange.preprocess import Normalize
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier

from benchmarks.datasets import to_table
from benchmarks.forest import NOISE_LABELS, noise, noise_scores
from orangecontrib.lrt import GuideForestLearner, GuideForestModel, storage
from orangecontrib.lrt.engine import threads
from orangecontrib.lrt.engine.cases import encode
from orangecontrib.lrt.engine.forest.bins import bin_cases
from orangecontrib.lrt.engine.forest.grove import LEAF
from orangecontrib.lrt.engine.settings import Settings
from orangecontrib.lrt.preparing.training import prepare
from orangecontrib.lrt.reading import ColumnError, UnseenValuesWarning
from tests.orange.test_learner import bad_tables
from tests.tables import MIXED_LABELS, draw, mixed, mixed_frame, table


def fit(data, n_trees=25, **settings):
    return GuideForestLearner(n_trees, **settings)(data)


def probabilities(data, **settings):
    model = fit(data, **settings)
    return model(data, model.Probs)


def walk(forest, grove, bins):
    """Each tree's shares for one row, read off the preorder layout by recursion."""
    nodes, sides = iter(grove.variables), iter(np.unpackbits(grove.sides))
    leaves = iter(grove.shares)

    def visit():
        variable = next(nodes)
        if variable == LEAF:
            return next(leaves)
        goes_left = [next(sides) for _ in range(forest.binnings[variable].n_bins + 1)]
        left, right = visit(), visit()
        return left if goes_left[bins[variable]] else right

    return [visit() for _ in range(grove.n_trees)]


def test_predictions_are_the_mean_of_the_leaves_that_training_reached():
    data = mixed(n=400)
    model = fit(data, 12)
    training = prepare(data, Settings("constant"), None, lambda: None)
    cases = encode(training.columns, training.values, training.classes, training.sampling)
    forest = model.forest
    assert (forest.n_trees, bin_cases(cases).bins.shape[1]) == (12, 400)
    for binning, values, bins in zip(
        forest.binnings, cases.values, bin_cases(cases).bins, strict=True
    ):
        assert (binning.apply(values) == bins).all()
    expected = [
        np.mean([own for grove in forest.groves for own in walk(forest, grove, bins)], axis=0)
        for bins in bin_cases(cases).bins.T[::40]
    ]
    found = model(data, model.Probs)[::40, forest.classes]
    assert found == pytest.approx(np.array(expected), abs=1e-3)
    assert model(data[3], model.Probs) == pytest.approx(model(data, model.Probs)[3])
    assert model(data[:0], model.Probs).shape == (0, 2)


def test_five_classes_are_predicted_as_well_as_by_scikit_learn():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 6))
    y = (softmax(2 * x[:, :5], axis=1).cumsum(axis=1) < rng.random((3000, 1))).sum(axis=1)
    data = to_table(pd.DataFrame(x).add_prefix("x").assign(y=y))
    model = fit(data[:1000], 100)
    theirs = RandomForestClassifier(40, min_samples_leaf=5, random_state=0).fit(x[:1000], y[:1000])
    error = np.mean(model(data[1000:]) != y[1000:])
    assert error < 1 - theirs.score(x[1000:], y[1000:]) + 0.015
    assert model.out_of_bag.error == pytest.approx(error, abs=0.04)
    assert np.mean(model(data[:1000]) != y[:1000]) < error - 0.08


def test_the_out_of_bag_error_of_counts_is_that_of_their_cases():
    counts = np.array([900, 100, 300, 700])
    data = table([0, 1, 0, 1], {"n": {"role": "count"}}, x=list("aabb"), n=counts)
    found = fit(data).out_of_bag
    assert (found.error, found.cases) == (0.2, 2000)
    assert found.log_loss == pytest.approx(-counts @ np.log([0.9, 0.1, 0.3, 0.7]) / 2000, abs=1e-3)


def test_what_must_not_change_the_forest_or_the_importance(monkeypatch):
    monkeypatch.setattr(threads, "THREADS_FROM", 0)
    frame = mixed_frame(n=300)
    counts = np.random.default_rng(0).integers(1, 4, 300)
    frame["y"] = frame.y.where(frame.z < 1, "third")
    written_out = frame.loc[frame.index.repeat(counts)]
    frame.insert(0, "n", counts)
    changed = frame.assign(
        x=frame.x * 1e-9, z=frame.z + 1000, angle=frame.angle + 475,
        group=pd.Categorical(frame.group, list("dbeca")),
        y=pd.Categorical(frame.y, ["yes", "third", "no"]),
    )  # fmt: skip
    data = to_table(written_out, MIXED_LABELS)
    other = to_table(changed, MIXED_LABELS | {"n": {"role": "count"}})
    expected = probabilities(data, n_jobs=1)
    assert (probabilities(data, n_jobs=3) == expected).all()
    assert probabilities(other).repeat(counts, axis=0)[:, ::-1] == pytest.approx(expected)
    assert not (probabilities(data, random_state=1) == expected).all()
    one, two = GuideForestLearner(n_jobs=1).importance(data), GuideForestLearner().importance(other)
    assert (one.names, one.scores.tolist()) == (two.names, two.scores.tolist())


def test_roles_and_periods_are_honoured():
    labels = MIXED_LABELS | {"x": {"role": "ignore"}, "z": {"role": "fit"}}
    frame = mixed_frame()
    data, turned = (to_table(own, labels) for own in (frame, frame.assign(angle=frame.angle - 720)))
    model = fit(data, preprocessors=Normalize())
    assert {column.name for column in model.forest.columns} == {"skewed", "angle", "group"}
    assert model.notes.left_out["z"] == "the role is 'fit', and a forest only splits"
    assert model(turned, model.Probs) == pytest.approx(model(data, model.Probs))


def test_new_data_is_read_by_name():
    frame = mixed_frame()
    model = fit(mixed())

    def predicted(frame):
        return model(to_table(frame, MIXED_LABELS), model.Probs)

    some = frame.group.isin(["c", "e"])
    assert predicted(frame[some][["group", "angle", "z", "x", "skewed", "y"]]) == pytest.approx(
        predicted(frame)[some]
    )
    with pytest.warns(UnseenValuesWarning, match="'new'"):
        unseen = predicted(frame.assign(group=frame.group.where(some, "new")))
    assert (unseen == predicted(frame.assign(group=frame.group.where(some)))).all()
    with pytest.raises(ColumnError, match="'x' is not in the data; 'z' is categorical here"):
        predicted(frame.drop(columns="x").assign(z="a"))


@pytest.mark.parametrize("message", [own for own in bad_tables() if "probability" not in own])
def test_bad_data_names_the_cause(message):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        fit(bad_tables()[message])


@pytest.mark.parametrize("name", ["n_trees", "max_features", "min_leaf", "random_state"])
def test_a_bad_setting_is_named(name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        GuideForestLearner(**{name: -1})


@pytest.mark.parametrize("weight", [1e-9, 1, 1e12])
@pytest.mark.parametrize("settings", [{}, {"min_leaf": 1, "max_features": 99}, {"n_trees": 1}])
def test_extremes_give_probabilities(weight, settings):
    for data in Table("iris")[:100], Table("zoo").to_sparse(), table([0, 1], x=[1.0, np.nan]):
        data = data.copy()
        with data.unlocked():
            data.set_weights(weight)
        found = probabilities(data, **settings)
        assert ((found > 0) & (found < 1)).all()
        assert found.sum(axis=1) == pytest.approx(1)


def test_a_saved_forest_is_plain_and_predicts_without_numba(tmp_path):
    data = mixed()
    model = fit(data)
    model.instances = data
    saved = pickle.dumps(model)
    texts = {text for _, text, _ in pickletools.genops(saved) if isinstance(text, str)}
    assert {text for text in texts if "lrt" in text} == {"orangecontrib.lrt.forest_model"}
    assert not any("numpy" in text or "table" in text for text in texts)
    loaded = pickle.loads(saved)
    assert (str(loaded), loaded.out_of_bag) == (str(model), model.out_of_bag)
    (tmp_path / "model").write_bytes(pickle.dumps((model, data)))
    script = (
        "import pickle, sys; sys.modules['numba'] = None\n"
        "model, data = pickle.load(open('model', 'rb')); print(model(data, 1)[:, 0].sum())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert float(printed) == pytest.approx(model(data, model.Probs)[:, 0].sum(), abs=1e-9)

    newer = GuideForestModel.__new__(GuideForestModel)
    newer.__setstate__(model.__getstate__() | {"format": storage.FORMAT + 1})
    with pytest.raises(ValueError, match="newer Orange3-LRT"):
        newer(data)


def test_orange_cross_validates_it():
    results = CrossValidation(k=3)(Table("iris"), [GuideForestLearner(20)], suppresses_exceptions=0)
    assert CA(results)[0] > 0.9


def test_a_fit_can_be_cancelled():
    def cancel(share, _):
        if share > 0:
            raise InterruptedError

    for work in GuideForestLearner(10**5), GuideForestLearner().importance:
        with pytest.raises(InterruptedError):
            work(mixed(n=3000), cancel)


@pytest.mark.parametrize("signal", [0, 2])
def test_about_one_noise_variable_in_twenty_passes(signal):
    passes = noise_scores(40, 200, signal) > 1
    assert 0.015 < passes.to_numpy().mean() < 0.09
    assert passes.mean().max() <= 0.2


def test_a_weak_effect_of_two_levels_outranks_noise_of_many():
    rng = np.random.default_rng(0)
    frame = noise(rng, 1000)
    data = to_table(frame.assign(y=draw(rng, 0.7 * (frame["2 levels"] == "1"))), NOISE_LABELS)
    found = GuideForestLearner().importance(data)
    assert (found.names[0], found.p_values[0]) == ("2 levels", 1 / 400)
    assert (found.passes == (found.p_values <= 0.05)).all()


def test_a_variable_that_tells_only_two_small_classes_apart_passes():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 500))
    data = table(np.where(a < 1, 0, 1 + (b > 0)), a=a, b=b, constant=np.ones(500))
    scores = GuideForestLearner().score_data(data)[0]
    assert scores[0] > scores[1] > 2
    assert scores[2] == 0
