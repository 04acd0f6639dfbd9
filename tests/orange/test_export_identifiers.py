"""Refit scripts with weights, groups and references, and exports that must not name patients."""

import pickle

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.preprocess import Continuize, Impute, Normalize, ProjectPCA
from Orange.preprocess.transformation import Lookup

from orangecontrib.lrt.export import recipes
from orangecontrib.lrt.preparing.sampling import read_groups, read_sampling_weights
from tests.scripts import import_script
from tests.tables import draw, fit

ROW_COUNT = 600


def make_patient_table(role=None, patient_type="feature", rows_per_patient=2):
    """Return rows with a weight, a reference level, and a patient whose id starts with Secret."""
    rng = np.random.default_rng(0)
    codes = np.arange(ROW_COUNT) // rows_per_patient
    labels = [f"Secret-{code:03}" for code in range(codes[-1] + 1)]
    is_text = patient_type == "text"
    patient = StringVariable("patient") if is_text else DiscreteVariable("patient", labels)
    if role:
        patient.attributes["role"] = role
    weight = ContinuousVariable("weight")
    weight.attributes["role"] = "weight"
    plan = DiscreteVariable("plan", ["Basic", "Gold", "Plus"])
    plan.attributes["reference"] = "Gold"
    x = rng.normal(size=ROW_COUNT).round(3)
    plans = rng.integers(3, size=ROW_COUNT)
    target = draw(rng, np.where(plans == 1, 2 * x, -x) + 2 * (codes % 2) - 1)
    X = np.column_stack([x, plans, rng.integers(5, size=ROW_COUNT) * 70.0])
    features = [ContinuousVariable("x"), plan, weight]
    data = Table.from_numpy(Domain(features, DiscreteVariable("y", "ab")), X, target)
    values = np.array(labels, object)[codes] if is_text else codes.astype(float)
    return data.add_column(patient, values, to_metas=patient_type != "feature")


def assert_no_patient_is_named(model, is_savable=True):
    for version in [model, pickle.loads(pickle.dumps(model))] if is_savable else [model]:
        for text in version.to_python(), recipes.refit_script(version).code, recipes.rules(version):
            assert "Secret" not in text


@pytest.mark.parametrize("patient_type", ["feature", "meta", "text"])
def test_refit_script_with_weight_group_and_reference(patient_type, tmp_path):
    data = make_patient_table("group", patient_type)
    model = fit(data, node_model="multiple")
    assert_no_patient_is_named(model)
    path = str(tmp_path / "plain.csv")
    data.save(path)
    script = import_script(recipes.refit_script(pickle.loads(pickle.dumps(model))).code)
    refitted = script["refit"](Table(path))
    assert str(refitted) == str(model)
    assert refitted.domain["plan"].attributes["reference"] == "Gold"
    training = refitted.original_data
    np.testing.assert_array_equal(read_groups(training), read_groups(data))
    np.testing.assert_array_equal(read_sampling_weights(training), read_sampling_weights(data))


def test_refit_script_with_normalized_weight_and_copied_rows():
    data = make_patient_table("group", "text")
    prepared = Normalize()(data[np.r_[:ROW_COUNT, :200]])
    model = fit(prepared)
    assert str(import_script(recipes.refit_script(model).code)["refit"](prepared)) == str(model)


def test_refit_script_with_merged_group():
    data = make_patient_table(patient_type="meta")
    patient = data.domain["patient"]
    lookup = Lookup(patient, np.arange(len(patient.values)) // 3)
    household = DiscreteVariable("patient", patient.values[::3], compute_value=lookup)
    household.attributes["role"] = "group"
    merged = data.transform(Domain(data.domain.attributes, data.domain.class_var, [household]))
    model = fit(merged)
    assert_no_patient_is_named(model)
    refit = import_script(recipes.refit_script(model).code)["refit"]
    assert str(refit(merged)) == str(model)
    with pytest.raises(ValueError, match="another tree than the exported one"):
        refit(data)


@pytest.mark.parametrize(
    ("role", "patient_type", "rows_per_patient"),
    [(None, "feature", 2), (None, "meta", 2), ("ignore", "feature", 10), ("group", "meta", 10)],
)
def test_exports_with_predictor_derived_from_identifier(role, patient_type, rows_per_patient):
    data = make_patient_table(role, patient_type, rows_per_patient)
    unlabelled = DiscreteVariable("patient", data.domain["patient"].values)
    lookup = Lookup(unlabelled, np.arange(len(unlabelled.values)) % 2)
    ward = DiscreteVariable("ward", ["east", "west"], compute_value=lookup)
    features = [*data.domain.attributes, ward]
    data = data.transform(Domain(features, data.domain.class_var, data.domain.metas))
    model = fit(data, node_model="multiple", max_depth=0)
    assert model.script().computed == ["ward"]
    assert_no_patient_is_named(model, is_savable=False)


@pytest.mark.parametrize(
    ("role", "preprocessor"),
    [(None, Impute()), ("group", Impute()), ("ignore", Continuize()), (None, ProjectPCA(3))],
)
def test_exports_with_preprocessed_identifier(role, preprocessor):
    assert_no_patient_is_named(fit(preprocessor(make_patient_table(role)), node_model="multiple"))
