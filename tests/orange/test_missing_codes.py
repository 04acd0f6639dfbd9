import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import Domain, Table
from Orange.preprocess import Impute, Normalize
from Orange.preprocess.transformation import Identity

from orangecontrib.lrt.export import recipes
from orangecontrib.lrt.reading import ColumnError
from tests.orange.test_export import assert_equal_to_model
from tests.tables import draw, event_probability, fit
from tests.trips import labels, raw_table, sheet_of, with_roles

WHICH = "income (missing code)"
CHOICES = {
    "income": {"codes": [-99.0, -98.0]},
    "region": {"categories": True, "codes": [9.0]},
    "y": {"role": "target", "categories": True, "codes": [-99.0]},
}
QUICK = {"node_model": "multiple", "max_depth": 2, "prune": False}


def survey(seed=0, n=600):
    """Those who refuse (-99) are likely cases, and those who do not know (-98) unlikely ones."""
    rng = np.random.default_rng(seed)
    income, reply = rng.normal(50, 10, n).round(1), rng.choice([0, 0, 0, 0, -99, -98], n)
    y = draw(rng, np.select([reply == -99, reply == -98], [4, -4], (income - 50) / 5))
    frame = pd.DataFrame(
        {"income": np.where(reply, reply, income), "region": rng.choice([1, 2, 3, 9], n), "y": y}
    )
    frame.loc[:4, "income"], frame.loc[10:19, "y"] = np.nan, -99
    frame["age"] = rng.integers(18, 80, n)
    return frame


def raw(seed=0, **types):
    return raw_table(survey(seed), **{"text": (), "categorical": ()} | types)


@pytest.fixture(scope="module")
def data():
    return with_roles(raw(), CHOICES | {"income": CHOICES["income"] | {"role": "both"}})


@pytest.fixture(scope="module")
def model(data):
    return fit(data, **QUICK)


def test_codes_become_missing_and_a_split_only_column_keeps_them(data):
    frame = survey()
    np.testing.assert_array_equal(data.get_column("income"), frame.income.mask(frame.income < -90))
    assert (data.domain[WHICH].values, labels(data)[WHICH]) == (
        ("known", "-99", "-98"), {"role": "split"}
    )  # fmt: skip
    expected = np.select(
        [frame.income == -99, frame.income == -98, frame.income > 0], [1, 2, 0], np.nan
    )
    np.testing.assert_array_equal(data.get_column(WHICH), expected)
    assert data.domain["region"].values == ("1", "2", "3")
    np.testing.assert_array_equal(data.get_column("region"), frame.region.replace(9, np.nan) - 1)
    np.testing.assert_array_equal(data.Y, frame.y.replace(-99, np.nan))


def test_only_a_predictor_gets_a_column_of_codes():
    data = with_roles(raw(), CHOICES | {"income": {"role": "ignore", "codes": [-99.0]}})
    names = [variable.name for variable in data.domain.attributes]
    assert names == ["region", "region (missing code)", "age"]


def test_each_code_goes_its_own_way_and_none_is_fitted(model):
    rows = pd.DataFrame({"income": [-99, -98, 35, 65], "region": 1, "age": 40})
    refused, unsure, poor, rich = event_probability(model, raw_table(rows, (), ()))
    assert min(refused, rich) > 0.8
    assert max(unsure, poor) < 0.2
    equations = [node.equation for node in model.tree.nodes.values()]
    lows = [
        low
        for own in equations
        for term, low in zip(own.terms, own.lows, strict=True)
        if term.name == "income"
    ]
    assert min(lows) > 0


@pytest.mark.parametrize("types", [{}, {"categorical": ("region", "y")}, {"text": ("region",)}])
def test_a_saved_model_reads_raw_rows_however_they_are_typed(model, types):
    expected = event_probability(model, with_roles(raw(1), CHOICES))
    loaded = pickle.loads(pickle.dumps(model))
    with warnings.catch_warnings(action="error"):
        np.testing.assert_allclose(event_probability(loaded, raw(1, **types)), expected)
    converted = with_roles(raw(1, **types), CHOICES)
    np.testing.assert_allclose(
        event_probability(fit(converted, **QUICK), converted),
        event_probability(fit(with_roles(raw(1), CHOICES), **QUICK), raw(1)),
    )


def test_other_learners_and_sparse_tables(data):
    bayes = NaiveBayesLearner()(data)
    np.testing.assert_allclose(bayes(raw(1), 1), bayes(with_roles(raw(1), CHOICES), 1))
    np.testing.assert_array_equal(with_roles(raw().to_sparse(), CHOICES).X.toarray(), data.X)


def test_data_that_has_lost_its_codes_is_refused(model, data):
    kept = [variable for variable in data.domain.attributes if variable.name != WHICH]
    with pytest.raises(ColumnError, match=r"'income \(missing code\)' is not in the data"):
        model(data.transform(Domain(kept)))


@pytest.mark.parametrize("preprocessors", [None, [Impute(), Normalize()]])
def test_the_exported_script_reads_raw_rows(data, preprocessors):
    model = fit(data, preprocessors=preprocessors, **QUICK)
    assert not model.script().computed
    for frame in survey(1), survey(1).astype(str):
        assert_equal_to_model(model, raw(1), frame.to_dict("records"))
    exec(model.to_python(), own := {"__name__": "model"})
    with warnings.catch_warnings(action="error"):  # a code is no new category
        own["predict"]({"income": "-99", "region": "9", "age": "40"})


def test_the_exported_script_reads_codes_in_a_renamed_column():
    source = raw()
    old, *others = source.domain.attributes
    renamed = source.transform(Domain([old.copy(Identity(old), name="pay"), *others]))
    model = fit(with_roles(renamed, CHOICES | {"pay": CHOICES["income"]}), **QUICK)
    assert_equal_to_model(model, raw(1), survey(1).to_dict("records"))


def test_a_file_saved_after_the_codes_were_taken_out(model, data, tmp_path):
    data.save(str(tmp_path / "saved.tab"))
    saved = Table(str(tmp_path / "saved.tab"))
    np.testing.assert_allclose(model(saved, 1), model(data, 1))
    assert_equal_to_model(model, saved)
    exec(recipes.refit_script(model).code, own := {"__name__": "refit"})
    for source in saved, raw():
        assert str(own["refit"](source)) == str(model)


def test_codes_outlast_a_role_that_does_not_suit_and_cannot_follow_normalising():
    choices = {"income": {"role": "target", "codes": [-99.0]}}
    assert "income" in sheet_of(raw(), choices).unsuited
    assert -99 not in with_roles(raw(), choices).get_column("income")
    assert "before normalising" in sheet_of(Normalize()(raw()), CHOICES).unsuited["income"]


def test_a_target_that_is_categorical_already():
    choices = {"y": {"role": "target", "codes": [-99.0]}}
    train, test = (raw(seed, categorical=("y",), target="y") for seed in (0, 1))
    data = with_roles(train, choices)
    assert data.domain.class_var.values == ("0", "1")
    np.testing.assert_array_equal(data.Y, survey().y.replace(-99, np.nan))
    np.testing.assert_array_equal(test.transform(data.domain).Y, survey(1).y.replace(-99, np.nan))
