"""Absent columns and unseen categories are reported through every step around a model."""

import pickle

import numpy as np
import pytest
from Orange.classification import CalibratedLearner, SimpleTreeLearner
from Orange.clustering import KMeans
from Orange.data import DiscreteVariable, Domain
from Orange.ensembles.stack import StackedFitter
from Orange.evaluation import CrossValidation, LeaveOneOut
from Orange.preprocess import Continuize, Impute, Normalize, ProjectPCA, Remove, impute
from Orange.widgets.data.oweditdomain import AsCategorical, AsContinuous, CategoriesMapping, Rename

from orangecontrib.lrt.notices import UnseenValuesWarning
from orangecontrib.lrt.reading import ColumnError
from tests.customers import (
    LEARNERS,
    drop_target,
    edit_variable,
    for_each_learner,
    make_frame,
    make_table,
)
from tests.tables import event_probability

pytestmark = pytest.mark.filterwarnings("error::orangecontrib.lrt.notices.DataWarning")

TRAIN_FRAME, FRAME = make_frame(), make_frame(60, seed=1)
TRAIN = make_table(TRAIN_FRAME)
CODES = {"Bern": "BE", "Chur": "GR", "Sion": "VS"}
make_tree = LEARNERS["tree"]


def fit_edited(*edits, text_columns=()):
    return make_tree()(edit_variable(make_table(TRAIN_FRAME, text_columns), "city", *edits))


FITS = {
    "plain": lambda: make_tree()(TRAIN),
    "renamed": lambda: fit_edited(Rename("town")),
    "levels renamed": lambda: fit_edited(CategoriesMapping([(a, f"{a}!") for a in CODES])),
    "merged": lambda: fit_edited(CategoriesMapping([*zip(CODES, "aab", strict=True)])),
    "from text": lambda: fit_edited(AsCategorical(), text_columns=["city"]),
    "from text, renamed": lambda: fit_edited(AsCategorical(), Rename("c"), text_columns=["city"]),
    "one-hot": lambda: make_tree(preprocessors=[Continuize(), Normalize()])(TRAIN),
    "random": lambda: make_tree(preprocessors=Impute(impute.Random()))(TRAIN),
    "imputer": lambda: make_tree(preprocessors=Impute(impute.Model(SimpleTreeLearner())))(TRAIN),
    "pca": lambda: make_tree(preprocessors=ProjectPCA(4))(TRAIN),
    "calibrated": lambda: CalibratedLearner(make_tree())(TRAIN),
    "stacked": lambda: StackedFitter([make_learner() for make_learner in LEARNERS.values()])(TRAIN),
    "stacked, imputed": lambda: StackedFitter([make_tree()], preprocessors=[Impute()])(TRAIN),
    "stacked twice": lambda: StackedFitter([StackedFitter([make_tree()], k=2)], k=2)(TRAIN),
    "stacked, loaded": lambda: pickle.loads(pickle.dumps(StackedFitter([make_tree()])(TRAIN))),
}
for_each_city_type = pytest.mark.parametrize("text_columns", [(), ["city"]], ids=["levels", "text"])


@pytest.fixture(scope="module", params=FITS)
def model(request):
    return FITS[request.param]()


@pytest.mark.parametrize("name", ["income", "city"])
def test_call_with_absent_column(model, name):
    test = make_table(FRAME.drop(columns=name))
    with pytest.raises(ColumnError, match=f"'{name}' is not in the data"):
        model(test)


@for_each_city_type
def test_call_with_no_matching_value(model, text_columns):
    test = make_table(FRAME.replace({"city": CODES}), text_columns)
    with pytest.raises(ColumnError, match=r"no value of 'city' matches .* 'BE', 'GR', 'VS'"):
        model(test)


@for_each_city_type
def test_call_with_misspelt_category(model, text_columns):
    test = make_table(FRAME.replace({"city": {"Bern": "BERN"}}), text_columns)
    with pytest.raises(ColumnError, match="'BERN', which was 'Bern'"):
        model(test)


@for_each_city_type
def test_call_with_unseen_category(model, text_columns):
    test = make_table(FRAME.replace({"city": {"Bern": "Zug"}}), text_columns)
    with pytest.warns(UnseenValuesWarning, match="'city' has values .* 'Zug'"):
        actual = event_probability(model, test)
    missing = make_table(FRAME.assign(city=FRAME.city.mask(FRAME.city == "Bern")))
    assert actual == pytest.approx(event_probability(model, missing))


def test_call_with_empty_column(model):
    test = make_table(FRAME.assign(city=np.nan, income=np.nan))
    assert np.isfinite(event_probability(model, test)).all()


def test_call_with_only_new_category_in_one_row_or_a_subset(model):
    frame = FRAME.replace({"city": {"Bern": "Zug"}})
    is_new = (frame.city == "Zug").to_numpy()
    one_row = make_table(frame.assign(y=frame.y.astype("category"))[is_new][:1])
    for test in one_row, make_table(frame)[is_new]:
        with pytest.warns(UnseenValuesWarning, match="'Zug'"):
            model(test)


@for_each_learner
def test_call_with_no_matching_value_for_each_learner(make_learner):
    with pytest.raises(ColumnError, match="no value of 'city' matches"):
        make_learner()(TRAIN)(make_table(FRAME.replace({"city": CODES})))


def test_stacking_with_argument_in_no_variable():
    model = FITS["stacked"]()
    with pytest.raises(ColumnError, match="'income' is not in the data, or no value"):
        model(make_table(FRAME.drop(columns="income")))
    with pytest.warns(UnseenValuesWarning, match="'city' has missing values"):
        model(drop_target(make_table(FRAME.replace({"city": {"Bern": "Zug"}}))))


def test_stacking_with_retyped_column():
    model = FITS["stacked"]()
    test = make_table(FRAME, text_columns=["city"])
    expected = event_probability(model, make_table(FRAME))
    assert event_probability(model, test) == pytest.approx(expected)


def test_cross_validation_with_rare_and_missing_values():
    frame = make_frame(30)
    frame.loc[1, "city"], frame.loc[2, "city"] = "Zug", np.nan
    data, stack = make_table(frame), StackedFitter([make_tree()], k=2)
    assert LeaveOneOut()(data, [make_tree(), stack]).failed == [False, False]
    purged = make_tree(preprocessors=Remove(Remove.RemoveUnusedValues))
    with pytest.warns(UnseenValuesWarning, match="'Zug'"):
        assert CrossValidation(k=10)(data, [purged]).failed == [False]


def test_call_with_renamed_levels_as_text():
    model = fit_edited(CategoriesMapping(list(CODES.items())))
    test = make_table(FRAME.replace({"city": CODES}), text_columns=["city"])
    expected = event_probability(model, make_table(FRAME))
    assert event_probability(model, test) == pytest.approx(expected)


def test_call_with_numbers_retyped_as_categories():
    numbers = {"Bern": 1.0, "Chur": 2.0, "Sion": 3.0}
    train = make_table(TRAIN_FRAME.assign(city=TRAIN_FRAME.city.map(numbers)))
    model = make_tree()(edit_variable(train, "city", AsCategorical()))
    with pytest.warns(UnseenValuesWarning, match="'city' has values .* '4'"):
        model(make_table(FRAME.assign(city=FRAME.city.map(numbers) + 1)))
    with pytest.raises(ColumnError, match="no value of 'city' matches"):
        model(make_table(FRAME.assign(city=FRAME.city.map(numbers) + 10)))


def test_call_with_text_that_is_no_number():
    train = make_table(TRAIN_FRAME.astype({"age": str}), text_columns=["age"])
    model = make_tree()(edit_variable(train, "age", AsContinuous()))
    test = make_table(FRAME.assign(age=FRAME.age.astype(str).str.replace(".", ",")), ["age"])
    with pytest.raises(ColumnError, match="no value of 'age' matches"):
        model(test)


def test_call_with_edited_test_data():
    model = make_tree()(TRAIN)
    renamed = edit_variable(make_table(FRAME), "city", Rename("town"))
    with pytest.raises(ColumnError, match="'city' is not in the data"):
        model(renamed)
    recoded = edit_variable(make_table(FRAME), "city", CategoriesMapping(list(CODES.items())))
    with pytest.raises(ColumnError, match="no value of 'city' matches"):
        model(recoded)


def test_call_with_separately_continuized_test_data():
    with pytest.warns(UnseenValuesWarning, match="'city' was continuized .* 'Zug'"):
        make_tree()(Continuize()(TRAIN))(
            Continuize()(make_table(FRAME.assign(city=np.where(FRAME.age > 60, "Zug", FRAME.city))))
        )
    number = Continuize(multinomial_treatment=Continuize.AsNormalizedOrdinal)
    with pytest.raises(ColumnError, match="'city' was normalised or computed differently"):
        make_tree()(number(TRAIN))(number(make_table(FRAME.replace({"city": {"Bern": "Zug"}}))))


def test_call_with_absent_input_of_clustering():
    clusters = DiscreteVariable(
        "cluster", "ab", compute_value=KMeans(2, random_state=0).get_model(TRAIN)
    )
    model = make_tree()(TRAIN.transform(Domain([clusters], TRAIN.domain.class_var)))
    with pytest.raises(ColumnError, match="'age' is not in the data"):
        model(make_table(FRAME.drop(columns="age")))


def test_call_with_no_rows_after_pca():
    model = FITS["pca"]()
    assert model(TRAIN[:0], model.Probs).shape == (0, 2)
