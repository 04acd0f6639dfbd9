"""Features, targets and groups that widgets computed from a column no longer in the table."""

import pickle

import numpy as np
import pytest
from Orange.data import Domain, Table
from Orange.preprocess import Continuize, Discretize, Impute, ProjectPCA
from Orange.widgets.data.oweditdomain import (
    Annotate,
    AsCategorical,
    CategoriesMapping,
    Rename,
    Unlink,
)
from Orange.widgets.data.owfeatureconstructor import ContinuousDescriptor, DiscreteDescriptor
from Orange.widgets.data.owimpute import Method

from orangecontrib.lrt.export.recipes import refit_script
from orangecontrib.lrt.ordinary.learner import OrdinaryLogisticLearner
from orangecontrib.lrt.preparing.row_keepers import TrainingRowsWarning
from orangecontrib.lrt.stripping import UnsavableModelError
from tests.customers import LEARNERS, make_frame, make_table
from tests.scripts import import_script
from tests.tables import event_probability
from tests.widgets.preprocessing import (
    add_formulas,
    create_class,
    edit_domain,
    impute,
    preprocess,
    run_steps,
    select_columns,
)

ROW_COUNT = 400
make_tree = LEARNERS["tree"]


def make_patient_table(codes, is_numeric=False):
    frame = make_frame(ROW_COUNT)
    frame.insert(4, "patient", codes if is_numeric else [f"Secret{code:03}" for code in codes])
    return make_table(frame)


def merge_patients(get_ward, *edits):
    def run_step(open_widget, data):
        mapping = [(level, get_ward(int(level[-3:]))) for level in data.domain["patient"].values]
        return edit_domain(patient=[CategoriesMapping(mapping), *edits])(open_widget, data)

    return run_step


def merge_by_parity(*edits):
    return merge_patients(lambda code: "odd" if code % 2 else "even", *edits)


def create_ward_class(open_widget, data):
    # Create Class caches its variable by the rules, so they differ between tables.
    rules = [("first", "t0"), (f"rest of {len(data.domain['patient'].values)}", "")]
    return create_class("patient", rules)(open_widget, data)


def apply_preprocessor(preprocessor):
    return lambda _open_widget, data: preprocessor(data)


def fit_models(data):
    names = [variable.name for variable in data.domain.attributes[-1:]]
    learners = make_tree(), LEARNERS["forest"](), OrdinaryLogisticLearner(names, fill=True)
    return [learner(data) for learner in learners]


def format_exports(model):
    return model.to_python() + refit_script(model).code


MERGES = {
    "same name": [merge_by_parity()],
    "new name": [merge_by_parity(Rename("ward"))],
    "imputed": [merge_by_parity(), apply_preprocessor(Impute())],
    "one-hot": [merge_by_parity(), apply_preprocessor(Continuize())],
    "pca": [merge_by_parity(), apply_preprocessor(ProjectPCA(3))],
    "ordinal, discretize": [
        apply_preprocessor(Continuize(multinomial_treatment=Continuize.AsOrdinal)),
        apply_preprocessor(Discretize()),
    ],
    "create class": [
        create_ward_class,
        select_columns("income", "class"),
    ],
    "formula": [
        add_formulas(DiscreteDescriptor("ward", "patient[-1]", (), False)),
        select_columns("income", "ward"),
    ],
}


@pytest.mark.parametrize("case", MERGES)
def test_pickle_with_merged_identifier(open_widget, case):
    data = run_steps(open_widget, make_patient_table(np.arange(ROW_COUNT) // 2), MERGES[case])
    with pytest.warns(TrainingRowsWarning, match="computed from the identifier 'patient'"):
        models = fit_models(data)
    assert "Secret" not in format_exports(models[0])
    for model in models:
        with pytest.raises(UnsavableModelError, match="computed from the identifier 'patient'"):
            pickle.dumps(model)


@pytest.mark.filterwarnings("error:This model cannot be saved")
@pytest.mark.parametrize("case", MERGES)
def test_pickle_with_merged_frequent_levels(open_widget, case):
    raw = make_patient_table(np.arange(ROW_COUNT) // 20 * 7)
    for model in fit_models(run_steps(open_widget, raw, MERGES[case])):
        actual = event_probability(pickle.loads(pickle.dumps(model)), raw)
        assert actual == pytest.approx(event_probability(model, raw))


def test_pickle_with_rare_levels_merged_beside_frequent_ones(open_widget):
    """The mean is over 5 rows a level, though 40 of the 42 levels have 2."""
    raw = make_patient_table(np.r_[np.arange(80) // 2, np.arange(320) % 2 + 100])
    data = merge_patients(lambda code: str(code) if code >= 100 else "other")(open_widget, raw)
    with pytest.warns(TrainingRowsWarning):
        model = make_tree()(data)
    assert "Secret" not in format_exports(model)
    with pytest.raises(UnsavableModelError):
        pickle.dumps(model)


@pytest.mark.parametrize("steps", [[Continuize()], [Continuize(), Discretize()]])
@pytest.mark.parametrize("copy_count", [1, 3])
def test_pickle_with_one_hot_identifier(steps, copy_count):
    data = make_patient_table(np.arange(ROW_COUNT) // 2)[np.tile(np.arange(120), copy_count)]
    model = make_tree(preprocessors=steps)(data)
    assert "identifier" in model.notes.left_out["patient"]
    assert b"Secret" not in pickle.dumps(model)
    assert "Secret" not in format_exports(model)


def test_pickle_with_merged_identifier_in_copied_rows(open_widget):
    data = merge_by_parity()(open_widget, make_patient_table(np.arange(ROW_COUNT) // 2))
    with pytest.warns(TrainingRowsWarning), pytest.raises(UnsavableModelError):
        pickle.dumps(make_tree()(data[np.tile(np.arange(ROW_COUNT), 3)]))


def test_pickle_with_unlinked_merge(open_widget):
    data = merge_by_parity(Unlink())(open_widget, make_patient_table(np.arange(ROW_COUNT) // 2))
    assert b"Secret" not in pickle.dumps(make_tree()(data))


@pytest.mark.parametrize("name", ["patient", "ward"])
def test_pickle_with_target_merged_from_identifier(open_widget, name):
    raw = make_patient_table(np.arange(ROW_COUNT) // 2)
    data = merge_by_parity(Rename(name))(open_widget, raw)
    data = data.transform(Domain([data.domain["age"]], data.domain[name]))
    for model in fit_models(data):
        saved = pickle.dumps(model)
        assert b"Secret" not in saved
        assert pickle.loads(saved).domain.class_var.values == ("even", "odd")


def replace_age(expression):
    return add_formulas(ContinuousDescriptor("age", expression, 3))


AS_GROUP = Annotate([("role", "group")])
REFITS = {
    "formula": [replace_age("sqrt(age)")],
    "formula that shifts": [replace_age("age + 10")],
    "formula that negates": [replace_age("-age")],
    "formula, normalize": [replace_age("sqrt(age)"), preprocess("scale")],
    "normalize, impute": [preprocess("scale"), impute(Method.Leave)],
    "random imputation": [impute(Method.Random)],
    "merged group": [merge_patients(lambda code: str(code // 2), AS_GROUP)],
    "group by formula": [
        add_formulas(ContinuousDescriptor("spending", "spending // 10", 0)),
        edit_domain(spending=[AS_GROUP]),
    ],
}


@pytest.mark.parametrize("case", REFITS)
def test_refit_script_with_column_replaced_in_place(open_widget, tmp_path, case):
    raw = make_patient_table(np.arange(ROW_COUNT) // 20)
    data = run_steps(open_widget, raw, REFITS[case])
    path = str(tmp_path / "saved.tab")
    data.save(path)
    model = make_tree()(data)
    for version in model, pickle.loads(pickle.dumps(model)):
        refit = import_script(refit_script(version).code)["refit"]
        assert str(refit(data)) == str(model)
        actual = refit(Table(path)).tree.nodes[1].intercept
        assert actual == pytest.approx(model.tree.nodes[1].intercept, abs=1e-2)
        assert refit(Table(path)[:300], is_raw=False).tree.nodes[1].n == 300
        assert refit(data[:300]).tree.nodes[1].n == 300
        with pytest.raises(ValueError, match="Save the data as it enters the learner"):
            refit(raw)


def test_refit_script_with_loaded_constant_one_hot_column():
    data = Continuize()(make_table(make_frame(ROW_COUNT)))
    data = data[data.get_column("city=Sion") == 0]
    model = make_tree()(data)
    refit = import_script(refit_script(pickle.loads(pickle.dumps(model))).code)["refit"]
    assert refit(data).tree.nodes[1].coefficients == model.tree.nodes[1].coefficients


def test_refit_script_with_loaded_retyped_group(open_widget):
    raw = make_patient_table(np.arange(ROW_COUNT) // 4 * 1.0, is_numeric=True)
    model = make_tree()(edit_domain(patient=[AsCategorical(), AS_GROUP])(open_widget, raw))
    refit = import_script(refit_script(pickle.loads(pickle.dumps(model))).code)["refit"]
    assert str(refit(raw)) == str(model)
