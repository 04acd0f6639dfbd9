import pickle

import numpy as np
import pandas as pd
import pytest
from Orange.classification import SimpleTreeLearner
from Orange.data import DiscreteVariable, Domain, Table
from Orange.preprocess import Continuize, Discretize, Impute, Normalize, impute
from Orange.preprocess.transformation import Lookup
from Orange.projection import PCA

from benchmarks.datasets import to_table
from orangecontrib.lrt.notices import UnseenValuesWarning
from tests.tables import MIXED_LABELS, event_probability, fit, mixed, mixed_frame, table


@pytest.fixture(scope="module")
def model():
    return fit(mixed(), node_model="multiple")


@pytest.mark.parametrize("preprocessor", [None, Impute(), Continuize(), Discretize(), Normalize()])
def test_categories_and_columns_are_matched_by_name(preprocessor):
    data, frame = mixed(), mixed_frame()
    model = fit(data, preprocessors=preprocessor)
    rows = (frame.group != "a").to_numpy()
    fewer_levels = frame[rows].assign(group=lambda own: pd.Categorical(own.group, list("ecdb")))
    expected = event_probability(model, data)[rows]
    for columns in frame.columns, ["group", "z", "angle", "skewed", "x", "y"]:
        test = to_table(fewer_levels[columns], MIXED_LABELS)
        assert event_probability(model, test) == pytest.approx(expected)


def test_an_unseen_category_counts_as_missing(model):
    frame = mixed_frame()
    with pytest.warns(UnseenValuesWarning, match="'group'.*'new'"):
        unseen = event_probability(model, to_table(frame.replace({"group": {"a": "new"}})))
    missing = to_table(frame.assign(group=frame.group.mask(frame.group == "a")))
    assert unseen == pytest.approx(event_probability(model, missing))


@pytest.mark.parametrize("larger", ["low", "high"])
def test_what_a_node_never_saw_goes_to_the_larger_child(larger):
    x = np.arange(100.0)
    y = x >= (70 if larger == "low" else 30)
    for column in x, pd.Categorical(np.where(y, "b", "a"), ["a", "b", "c"]):
        model = fit(table(y, x=column), node_model="constant")
        assert ("missing" in str(model.tree.nodes[1].split)) == (larger == "low")
        unseen = [[np.nan]] if column is x else [[np.nan], [2], [17]]
        assert (model(np.array(unseen)) == (larger == "high")).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.drop(columns=["x", "group"]), "'x' is not in the data; 'group' is not in"),
        (
            lambda f: f.assign(z="2,5"),
            "'z' is categorical here, but was numeric in training: '2,5'",
        ),
        (lambda f: f.replace({"group": {"a": " A"}}), "'group' has the value ' A', which was 'a'"),
        (lambda f: f.assign(group=1.0), "'group' is numeric here, but was categorical"),
    ],
)
def test_an_absent_or_retyped_column_is_named(model, change, message):
    with pytest.raises(ValueError, match=message):
        model(to_table(change(mixed_frame())))


def test_a_column_behind_a_preprocessor_is_needed_too():
    model = fit(mixed(), node_model="multiple", preprocessors=[Impute(), Normalize()])
    with pytest.raises(ValueError, match="'x' is not in the data"):
        model(to_table(mixed_frame().drop(columns="x")))


def test_separately_normalised_data_is_refused(model):
    test = Normalize()(mixed(seed=1))
    for own in model, fit(Normalize()(mixed())):
        with pytest.raises(ValueError, match="'x' was normalised or computed differently"):
            own(test)


def test_separately_imputed_data_is_read_as_it_is():
    model, test = fit(Impute()(mixed())), Impute()(mixed(seed=1))
    assert event_probability(model, test) == pytest.approx(event_probability(model, test.X))


def test_columns_that_the_tree_does_not_use_may_be_absent():
    data = mixed()
    model = fit(data, max_depth=0)
    (used,) = model.tree.columns
    test = data.transform(Domain([data.domain[used.name]]))
    assert event_probability(model, test) == pytest.approx(event_probability(model, data))


def test_one_row_no_rows_and_raw_arrays(model):
    data = mixed()
    expected = model(data, model.Probs)
    assert model(data[7], model.Probs) == pytest.approx(expected[7])
    assert model(data.X[7], model.Probs) == pytest.approx(expected[7])
    assert model.apply(data[7]) == model.apply(data)[7]
    assert model(data[:0], model.Probs).shape == (0, 2)
    assert model(data.X + np.array([0, 0, 0, 0, 0.2]), model.Probs) == pytest.approx(expected)
    with pytest.raises(ValueError, match="has 5 features"):
        model(data.X[:, :3])


def test_a_loaded_model_reads_data_that_a_model_has_imputed():
    data = Impute(impute.Model(SimpleTreeLearner()))(mixed())
    model = fit(data, node_model="multiple")
    loaded = pickle.loads(pickle.dumps(model))
    assert event_probability(loaded, data) == pytest.approx(event_probability(model, data))


def test_a_projection_needs_its_inputs():
    iris = Table("iris")
    model = fit(PCA(n_components=2)(iris)(iris))
    assert np.mean(model(iris) == iris.Y) > 0.9
    with pytest.raises(ValueError, match="'petal width' is not in the data"):
        model(iris.transform(Domain(iris.domain.attributes[:3])))


def test_levels_renamed_in_training_are_read_by_either_name():
    old = table(np.arange(40) % 2, g=["0", "1"] * 20)
    lookup = Lookup(old.domain["g"], np.arange(2.0))
    renamed = DiscreteVariable("g", ["female", "male"], compute_value=lookup)
    model = fit(old.transform(Domain([renamed], old.domain.class_var)))
    for test in old, table(old.Y.astype(int), g=["female", "male"] * 20):
        assert (model(test) == old.Y).all()


def test_separately_discretised_data_is_refused():
    iris = Table("iris")
    with pytest.raises(ValueError, match="cut into other intervals"):
        fit(Discretize()(iris[::2]))(Discretize()(iris[1::2]))
