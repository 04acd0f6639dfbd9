"""A model saved after preprocessing predicts the same, and holds no rows and no identifiers."""

import copy
import io
import pickle
import struct
from functools import partial

import numpy as np
import pytest
from Orange import classification, modelling, preprocess
from Orange.clustering import KMeans
from Orange.data import DiscreteVariable, Domain
from Orange.evaluation import CrossValidation
from Orange.preprocess import Continuize, Discretize, Impute, Normalize, ProjectPCA, impute
from Orange.preprocess.transformation import Lookup, Transformation
from Orange.regression import PLSRegressionLearner
from Orange.widgets.data.oweditdomain import AsCategorical, Rename

from orangecontrib.lrt.ordinary.learner import OrdinaryLogisticLearner
from orangecontrib.lrt.preparing.row_keepers import TrainingRowsWarning
from orangecontrib.lrt.stripping import UnsavableModelError
from tests.customers import LEARNERS, edit_variable, for_each_learner, make_frame, make_table
from tests.tables import event_probability

pytestmark = [
    pytest.mark.filterwarnings(
        "error::orangecontrib.lrt.preparing.row_keepers.TrainingRowsWarning"
    ),
    pytest.mark.filterwarnings("error::orangecontrib.lrt.notices.DataWarning"),
]

FRAME, TEST_FRAME = make_frame(), make_frame(80, seed=1)
TRAIN, TEST = make_table(FRAME), make_table(TEST_FRAME)
make_tree = LEARNERS["tree"]


def impute_with(learner):
    return Impute(impute.Model(learner))


def add_clusters(data):
    model = KMeans(3, random_state=0).get_model(data)
    cluster = DiscreteVariable("cluster", "abc", compute_value=model)
    return data.transform(Domain([*data.domain.attributes, cluster], data.domain.class_var))


def project_pls(data):
    income, spending, *others = data.domain.attributes
    model = PLSRegressionLearner(2)(data.transform(Domain([income, *others], spending)))
    return data.transform(Domain(model.project(data).domain.attributes[:2], data.domain.class_var))


def project_cur(data):
    np.random.seed(0)  # ProjectCUR samples from NumPy's global generator
    return preprocess.ProjectCUR(rank=3, max_error=0.001)(data)


TREE_IMPUTER = impute_with(classification.SimpleTreeLearner(min_instances=50))
STEPS = {
    "average": [Impute()],
    "fixed": [Impute(impute.Default(1))],
    "random": [Impute(impute.Random())],
    "random, normalize": [Impute(impute.Random()), Normalize()],
    "random, pca": [Impute(impute.Random()), ProjectPCA(3)],
    "simple tree": [TREE_IMPUTER],
    "simple tree, pca": [TREE_IMPUTER, ProjectPCA(3)],
    "simple tree, normalize": [TREE_IMPUTER, Continuize(), Normalize()],
    "simple tree, discretize": [TREE_IMPUTER, Discretize(), Continuize()],
    "tree": [impute_with(modelling.TreeLearner(max_depth=2))],
    "forest": [impute_with(modelling.RandomForestLearner(max_depth=2, random_state=0))],
    "sgd": [impute_with(modelling.SGDLearner(random_state=0))],
    "constant": [impute_with(modelling.ConstantLearner())],
    "continuize": [Continuize()],
    "ordinal": [Continuize(multinomial_treatment=Continuize.AsOrdinal)],
    "discretize": [Discretize()],
    "normalize": [Normalize()],
    "scale": [preprocess.Scale()],
    "select": [preprocess.SelectBestFeatures(k=2)],
    "randomize": [preprocess.Randomize(rand_seed=0)],
    "remove sparse": [preprocess.RemoveSparse(5, filter0=False)],
    "pca": [ProjectPCA(3)],
    "pca, normalize": [Normalize(), ProjectPCA(3), Normalize()],
    "cur": [Impute(), Continuize(), project_cur],
    "pls": [project_pls],
    "clusters": [add_clusters],
}


def apply_steps(steps, data):
    return preprocess.PreprocessorList(steps)(data)


def count_saved_values(saved, values):
    """Return how many of `values` are in the bytes `saved`, in either byte order."""
    return sum(
        any(struct.pack(order, value) in saved for order in ("<d", ">d")) for value in values
    )


def find_saved_modules(saved):
    modules = set()

    class RecordingUnpickler(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module)
            return super().find_class(module, name)

    RecordingUnpickler(io.BytesIO(saved)).load()
    return modules


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize("kind", ["tree", "forest", "ordinary", "as preprocessors"])
def test_pickle_after_preprocessing(kind, name):
    prepared = apply_steps(STEPS[name], TRAIN)
    if kind == "ordinary":
        model = OrdinaryLogisticLearner([prepared.domain[0].name], fill=True)(prepared)
    elif kind == "as preprocessors":
        model = make_tree(preprocessors=STEPS[name])(TRAIN)
    else:
        model = LEARNERS[kind]()(prepared)
    tables = [TEST, TRAIN] if kind == "as preprocessors" else [TEST, TRAIN, prepared]
    expected = [event_probability(model, data) for data in tables]
    saved = pickle.dumps(model)
    for other in model, pickle.loads(saved), pickle.loads(pickle.dumps(pickle.loads(saved))):
        for data, probabilities in zip(tables, expected, strict=True):
            assert event_probability(other, data) == pytest.approx(probabilities, abs=1e-12)
    for column in "income", "spending", "age":
        assert count_saved_values(saved, FRAME[column].dropna()) <= 15  # ranges and thresholds
    if name not in ("forest", "sgd"):  # whose scikit-learn objects bring their own
        assert not [module for module in find_saved_modules(saved) if "numpy." in module]


def test_count_saved_values_in_a_table():
    assert count_saved_values(pickle.dumps(TRAIN), FRAME.spending) == len(FRAME)


def test_call_after_random_imputation():
    model = make_tree(preprocessors=Impute(impute.Random()))(TRAIN)
    filled = make_table(TEST_FRAME.fillna({"income": FRAME.income.mean()}))
    assert event_probability(model, TEST) == pytest.approx(event_probability(model, filled))


def test_setstate_with_format_1_distribution():
    prepared = Impute(impute.Random())(TRAIN)
    model = make_tree()(prepared)
    domain = pickle.loads(pickle.dumps(prepared.domain))
    for variable in domain.attributes:
        variable.compute_value.distribution = np.array(variable.compute_value.distribution)
    loaded = object.__new__(type(model))
    loaded.__setstate__(model.__getstate__() | {"domain": domain, "original_domain": domain})
    assert event_probability(loaded, TEST) == pytest.approx(event_probability(model, TEST))


def test_pickle_leaves_live_steps_intact():
    prepared = apply_steps(STEPS["tree"], TRAIN)
    pickle.dumps(make_tree()(prepared))
    imputer = prepared.domain["income"].compute_value.model
    assert len(imputer.instances) == len(TRAIN)
    assert len(imputer.root.subset) == FRAME.income.count()


class Remember(Transformation):
    """A step of a type that the add-on does not know."""

    InheritEq = True

    def __init__(self, variable, content):
        super().__init__(variable)
        self.content = content

    def transform(self, column):
        return column


def remember(extract, data):
    age = data.domain["age"]
    features = [data.domain["income"], data.domain["city"], age.copy(Remember(age, extract(data)))]
    return data.transform(Domain(features, data.domain.class_var))


ROW_KEEPERS = {
    "knn": [impute_with(modelling.KNNLearner())],
    "knn, pca": [impute_with(modelling.KNNLearner()), ProjectPCA(2)],
    "svm": [impute_with(modelling.SVMLearner())],
    "table": [partial(remember, lambda data: {"nested": [data[:2]]})],
    "array": [partial(remember, lambda data: data.X * 2)],
    "list": [partial(remember, lambda data: data.X.tolist())],
    "text": [partial(remember, lambda data: str(data.X.tolist()))],
    "partial": [partial(remember, lambda data: partial(np.dot, data.X))],
}


@pytest.mark.parametrize("name", ROW_KEEPERS)
def test_pickle_with_step_that_needs_rows(name):
    with pytest.warns(TrainingRowsWarning, match="cannot be saved"):
        model = make_tree(preprocessors=ROW_KEEPERS[name])(TRAIN)
    with pytest.raises(UnsavableModelError, match=r"computes (income|age|PC1).* training rows"):
        pickle.dumps(model)


def test_pickle_with_unknown_step_that_has_few_parameters():
    model = make_tree(preprocessors=partial(remember, lambda data: data.X.max(axis=0)))(TRAIN)
    loaded = pickle.loads(pickle.dumps(model))
    assert event_probability(loaded, TEST) == pytest.approx(event_probability(model, TEST))


@for_each_learner
def test_deepcopy_and_cross_validation_with_unsavable_model(make_learner):
    learner = make_learner(preprocessors=ROW_KEEPERS["knn"])
    with pytest.warns(TrainingRowsWarning):
        model, results = learner(TRAIN), CrossValidation(k=2)(TRAIN, [learner])
    assert results.failed == [False]
    with pytest.raises(UnsavableModelError):
        pickle.dumps(model)
    copied = copy.deepcopy(model)
    assert copied.class_counts is not model.class_counts
    assert event_probability(copied, TEST) == pytest.approx(event_probability(model, TEST))


def make_patients(frame, rows_per_patient=2, prefix="Secret", **labels):
    """Return `frame` with a column `patient`, which Edit Domain made categorical from text."""
    names = [f"{prefix} {index // rows_per_patient}" for index in range(len(frame))]
    data = make_table(frame.assign(patient=names), text_columns=["patient"])
    data = edit_variable(data, "patient", AsCategorical())
    data.domain["patient"].attributes.update(labels, reference=names[0])
    return data


def move_patient_to_metas(data):
    *features, patient = data.domain.attributes
    return data.transform(Domain(features, data.domain.class_var, [patient]))


IDENTIFIER_STEPS = {
    "none": [],
    "renamed": [lambda data: edit_variable(data, "patient", Rename("id"))],
    "meta": [move_patient_to_metas],
    "meta, pca": [move_patient_to_metas, ProjectPCA(3)],
    "one-hot": [Continuize(), Normalize()],
    "first as base": [Continuize(multinomial_treatment=Continuize.FirstAsBase)],
    **{
        name: STEPS[name]
        for name in (
            "average",
            "random",
            "ordinal",
            "pca",
            "simple tree",
            "simple tree, pca",
            "sgd",
        )
    },
}
PATIENTS = {
    "identifier": lambda: make_patients(FRAME[:120]),
    "group": lambda: make_patients(FRAME[:120], 20, role="group"),
    "ignored": lambda: make_patients(FRAME[:120], 10, role="ignore"),
}


@pytest.mark.parametrize("patients", PATIENTS)
@pytest.mark.parametrize("name", IDENTIFIER_STEPS)
def test_pickle_with_identifier(name, patients):
    data = PATIENTS[patients]()
    prepared = apply_steps(IDENTIFIER_STEPS[name], data)
    new_patients = make_patients(TEST_FRAME, prefix="New")
    assert b"Secret" in pickle.dumps(prepared.domain)
    for model in make_tree()(prepared), LEARNERS["forest"]()(prepared):
        saved = pickle.dumps(model)
        assert b"Secret" not in saved
        for test in data, prepared, new_patients, TEST:
            actual = event_probability(pickle.loads(saved), test)
            assert actual == pytest.approx(event_probability(model, test), abs=1e-12)


@for_each_learner
def test_pickle_with_identifier_in_preprocessor(make_learner):
    model = make_learner(preprocessors=TREE_IMPUTER)(PATIENTS["identifier"]())
    assert b"Secret" not in pickle.dumps(model)


def test_fit_with_one_hot_identifier():
    model = make_tree(preprocessors=Continuize())(PATIENTS["identifier"]())
    assert "identifier" in model.notes.left_out["patient"]


def test_call_with_frequent_levels_in_pca():
    data = make_patients(FRAME, 20)
    prepared = ProjectPCA(8)(data)
    model = make_tree()(prepared)
    assert event_probability(model, data) == pytest.approx(event_probability(model, prepared))


@pytest.mark.parametrize("patients", PATIENTS)
def test_pickle_with_feature_computed_from_identifier(patients):
    data = PATIENTS[patients]()
    patient = data.domain["patient"].copy()
    patient.attributes = {}  # as when the role is set after the feature was computed
    ward = DiscreteVariable("ward", "ab", Lookup(patient, np.arange(len(patient.values)) % 2))
    data = data.transform(Domain([*data.domain.attributes, ward], data.domain.class_var))
    with pytest.warns(TrainingRowsWarning, match="'ward' is computed from the identifier"):
        model = make_tree()(data)
    with pytest.raises(UnsavableModelError, match="'ward' is computed from the identifier"):
        pickle.dumps(model)


def test_pickle_with_one_hot_ignored_category():
    data = make_patients(FRAME, 20, role="ignore")
    assert b"Secret" not in pickle.dumps(make_tree(preprocessors=Continuize())(data))


def test_pickle_with_imputed_target():
    data = PATIENTS["identifier"]()
    target = impute.Model(modelling.KNNLearner())(data, data.domain.class_var)
    model = make_tree()(data.transform(Domain(data.domain.attributes, target)))
    saved = pickle.dumps(model)
    assert b"Secret" not in saved
    actual = event_probability(pickle.loads(saved), TEST)
    assert actual == pytest.approx(event_probability(model, TEST))
