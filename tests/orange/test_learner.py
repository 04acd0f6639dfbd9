import pickle
from copy import deepcopy

import numpy as np
import pytest
import scipy.sparse
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.evaluation import AUC, CrossValidation
from Orange.preprocess import Continuize, Discretize, Normalize
from Orange.preprocess.transformation import Normalizer

from benchmarks.datasets import to_table
from orangecontrib.lrt import LogisticTreeLearner
from tests.tables import (
    MIXED_LABELS,
    event_probability,
    fit,
    mixed,
    mixed_frame,
    outline,
    stump,
    table,
    with_missing,
)

NODE_MODELS = pytest.mark.parametrize("node_model", ["simple", "multiple", "constant"])


def changed(data, part, index, value):
    data = data.copy()
    with data.unlocked():
        if part == "W":
            data.set_weights()
        getattr(data, part)[index] = value
    return data


def bad_tables():
    good = mixed(n=50)
    features, target = good.domain.attributes, good.domain.class_var
    x = np.arange(50.0)

    def labelled(**labels):
        return table(good.Y, {"bad": labels}, x=x, bad=x - 3)

    return {
        "no target variable.*File widget": good.transform(Domain(features)),
        "'x' is numeric.*File widget": good.transform(Domain(features[1:], features[0])),
        "several target": good.transform(Domain(features[:-1], [features[-1], target])),
        "only one class, 'no'": good[good.Y == 0],
        "no rows": good[:0],
        "No row has a value": changed(good, "Y", slice(None), np.nan),
        "no usable predictor": good.transform(Domain([], target)),
        "no usable predictor.*only one value": table(good.Y, x=np.ones(50)),
        "'z' has infinite": changed(good, "X", (3, 1), np.inf),
        "'group' holds codes": changed(good, "X", (3, 4), 9),
        "weights have negative values, the first in row 3": changed(good, "W", 2, -1),
        "weight 0": changed(good, "W", slice(None), 0),
        "'bad' have negative": labelled(role="count"),
        "probability from 0 to 1": labelled(role="pilot"),
        "unknown role 'spilt'": labelled(role="spilt"),
        "period 'day'": labelled(period="day"),
        "period '-1'": labelled(period=-1),
    }


@pytest.mark.parametrize("message", bad_tables())
def test_bad_input_names_the_cause(message):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        fit(bad_tables()[message])


@pytest.mark.parametrize(
    "settings",
    [
        {"node_model": "linear"}, {"method": "c4.5"}, {"max_depth": -1}, {"max_depth": 1.5},
        {"min_leaf": 0}, {"folds": 1}, {"se_rule": -1}, {"random_state": "a"}, {"n_jobs": 0},
    ],
)  # fmt: skip
def test_bad_settings(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be"):
        LogisticTreeLearner(**settings)


@NODE_MODELS
@pytest.mark.parametrize("n", [2, 10])
@pytest.mark.parametrize("min_leaf", [None, 1])
def test_tiny_tables_with_useless_columns(node_model, n, min_leaf):
    data = table(np.arange(n) % 2, x=np.arange(n), same=np.ones(n), empty=np.full(n, np.nan))
    model = fit(data, node_model=node_model, min_leaf=min_leaf)
    assert np.all((model(data, model.Probs) > 0) & (model(data, model.Probs) < 1))
    assert model.notes.left_out == {"same": "only one value", "empty": "all values are missing"}


@NODE_MODELS
def test_three_events_in_many_rows(node_model):
    data = table(np.arange(3000) < 3, x=np.random.default_rng(0).normal(size=3000))
    assert event_probability(fit(data, node_model=node_model), data).sum() == pytest.approx(
        3, abs=1
    )


def test_default_roles_and_their_reasons():
    rng = np.random.default_rng(0)
    frame = mixed_frame(n=400)
    frame.insert(0, "gappy", with_missing(rng, frame.z, 0.4))
    frame.insert(0, "id", [f"row {at}" for at in range(400)])
    data = to_table(frame, MIXED_LABELS)
    simple, multiple = (fit(data, node_model=kind, max_depth=0) for kind in ("simple", "multiple"))
    assert list(simple.notes.split_only) == ["gappy", "angle", "group"]
    assert multiple.notes.split_only == {"gappy": f"{frame.gappy.isna().mean():.0%} missing"}
    textbook = fit(data, node_model="multiple", max_depth=0, textbook=True)
    assert textbook.notes.split_only["angle"] == simple.notes.split_only["angle"] == "cyclic"
    assert "identifier" in multiple.notes.left_out["id"]
    root = multiple.tree.nodes[1]
    assert {term.column.name for term in root.equation.terms} == set(frame.columns[2:-1])
    assert set(root.evidence) == {"gappy", "x", "z", "skewed", "angle", "group"}


def test_declared_roles_override_the_defaults():
    frame = mixed_frame()
    frame["z"] = with_missing(np.random.default_rng(0), frame.z, 0.4)
    roles = {"x": " Split", "z": "both", "skewed": "fit", "group": "ignore"}
    labels = {name: {"role": role} for name, role in roles.items()}
    labels["angle"] = {"role": "split", "period": "360"}
    root = stump(to_table(frame, labels), node_model="multiple").nodes[1]
    assert {term.column.name for term in root.equation.terms} == {"z", "skewed"}
    assert set(root.evidence) == {"x", "z", "angle"}


def test_only_regressors_and_no_split_variable():
    data = mixed().transform(Domain(mixed().domain.attributes[:2], mixed().domain.class_var))
    for variable in data.domain.attributes:
        variable.attributes["role"] = "fit"
    assert fit(data).tree.leaves == [1]


def test_roles_from_a_tab_file(tmp_path):
    data = mixed()
    data.save(str(tmp_path / "data.tab"))
    assert Table(str(tmp_path / "data.tab")).domain["angle"].attributes == {"period": 360}
    assert "angle" in fit(Table(str(tmp_path / "data.tab"))).notes.split_only


def test_a_normalised_angle_keeps_its_units():
    data = mixed()
    raw, normalised = fit(data), fit(data, preprocessors=Normalize())
    sectors = [
        [str(n.split) for n in model.tree.grown.values() if n.split and n.split.variable == "angle"]
        for model in (raw, normalised)
    ]
    assert sectors[0]
    assert sectors[0] == sectors[1]
    assert event_probability(normalised, data) == pytest.approx(event_probability(raw, data))


def test_rows_without_a_target_are_left_out_and_counted():
    data = mixed()
    model = fit(changed(data, "Y", slice(0, 30), np.nan))
    assert model.notes.rows_without_target == 30
    assert "30 rows without a target" in str(model)
    assert outline(model.tree) == outline(fit(data[30:]).tree)


def test_text_metas_that_look_like_categories():
    data = mixed(n=60)
    texts = np.array([[f"name {at}", "ab"[at % 2]] for at in range(60)], object)
    metas = [StringVariable("name"), StringVariable("kind")]
    domain = Domain(data.domain.attributes, data.domain.class_var, metas)
    assert fit(Table.from_numpy(domain, data.X, data.Y, texts)).notes.text_categories == ["kind"]


@NODE_MODELS
def test_sparse_and_strided_tables(node_model):
    data = mixed(n=300)
    expected = event_probability(fit(data, node_model=node_model), data)
    for X in scipy.sparse.csr_matrix(data.X), np.asfortranarray(data.X):
        other = Table.from_numpy(data.domain, X, data.Y)
        assert event_probability(fit(other, node_model=node_model), other) == pytest.approx(
            expected
        )


def test_several_classes_get_a_tree_each():
    iris = Table("iris")
    model = fit(iris)
    probabilities, own = model(iris, model.Probs), model.tree_probabilities(iris)
    assert list(model.trees) == list(iris.domain.class_var.values)
    own = np.column_stack(list(own.values()))
    assert probabilities == pytest.approx(own / own.sum(axis=1, keepdims=True))
    assert np.mean(model(iris) == iris.Y) > 0.93
    assert set(model.apply(iris, "Iris-versicolor")) == set(model.trees["Iris-versicolor"].leaves)
    assert len(model.pruned(1, "Iris-versicolor").trees["Iris-versicolor"].leaves) == 1
    with pytest.raises(ValueError, match="Name the class"):
        model.apply(iris)


def test_a_named_event_gives_one_tree():
    iris = Table("iris")[20:]
    model = fit(iris, target_class="Iris-virginica")
    probabilities = model(iris, model.Probs)
    assert model.tree.nodes[1].events == 50
    assert probabilities[:, 2] == pytest.approx(model.tree_probabilities(iris)["Iris-virginica"])
    assert probabilities[:, 0] == pytest.approx((1 - probabilities[:, 2]) * 30 / 80)
    assert "P(y = no)" in str(fit(mixed(), target_class="no"))
    with pytest.raises(ValueError, match="Choose the event from: 'no', 'yes'"):
        fit(mixed(), target_class="maybe")


def test_a_class_without_rows_gets_no_tree():
    domain = Domain([ContinuousVariable("x")], DiscreteVariable("y", ["a", "b", "c"]))
    data = Table.from_numpy(domain, np.arange(40.0)[:, None], np.arange(40) % 2 * 2)
    model = fit(data)
    assert list(model.trees) == ["c"]
    assert 0 < model(data, model.Probs)[:, 1].min() < 1e-9


def test_cross_validation_in_orange(credit):
    results = CrossValidation(k=3)(credit, [LogisticTreeLearner()], suppresses_exceptions=False)
    assert AUC(results)[0] > 0.75


def test_params_rebuild_the_learner():
    learner = LogisticTreeLearner(node_model="multiple", max_depth=2)
    learner.folds = 4
    for other in (
        deepcopy(learner),
        pickle.loads(pickle.dumps(learner)),
        type(learner)(**learner.params),
    ):
        assert repr(other) == "LogisticTreeLearner(node_model='multiple', max_depth=2, folds=4)"


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_progress_rises_and_a_raising_callback_cancels(credit, n_jobs):
    shares = []
    LogisticTreeLearner(n_jobs=n_jobs)(credit, lambda share, *_: shares.append(share))
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)

    def stop(share, *_):
        if 0 < share < 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        LogisticTreeLearner(n_jobs=n_jobs)(credit, stop)


def test_roles_reach_the_columns_that_orange_derives():
    frame = mixed_frame(n=300)
    frame.insert(0, "n", np.arange(300) % 4)
    labels = MIXED_LABELS | {"n": {"role": "count"}, "group": {"role": "ignore"}}
    data = to_table(frame, labels)
    bare = [  # as the Continuize widget makes them
        ContinuousVariable(own.name, compute_value=Normalizer(own, 1, 0.5))
        for own in data.domain.attributes[:-1]
    ]
    scaled = data.transform(Domain([*bare, data.domain["group"]], data.domain.class_var))
    model = fit(scaled, preprocessors=Continuize())
    assert model.tree.nodes[1].n == frame.n.sum()
    assert model.notes.split_only == {"angle": "cyclic"}
    assert list(model.notes.left_out) == [f"group={level}" for level in "abcde"]
    with pytest.raises(ValueError, match="recoded the counts in 'n'"):
        fit(data, preprocessors=Discretize())
