"""Counts, weights, groups and reference levels in Variable Roles."""

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from Orange.classification import NaiveBayesLearner
from Orange.data import Table
from Orange.evaluation import AUC, CrossValidation
from Orange.preprocess import Impute, Normalize
from orangecanvas.scheme.readwrite import literal_dumps, literal_loads

from orangecontrib.lrt import LogisticTreeLearner
from orangecontrib.lrt.roles import get_reference_index
from orangecontrib.lrt.views.roles.item_model import Column
from orangecontrib.lrt.widgets.owvariableroles import OWVariableRoles
from tests.tables import fit
from tests.trips import raw_table
from tests.visits import make_titanic_counts, make_visits, make_visits_frame
from tests.widgets.test_owvariableroles import User

COUNT = {"n": {"role": "count"}}


@pytest.fixture
def open_roles(open_widget):
    def open_with_data(data, choices=None):
        bench = open_widget(OWVariableRoles, {"choices": choices or {}})
        bench.send("data", data)
        return bench, User(bench)

    return open_with_data


def get_meta_names(data):
    return {variable.name for variable in data.domain.metas}


def get_reference(data, name):
    index = get_reference_index(data.domain[name])
    return None if index is None else data.domain[name].values[index]


def choose_reference(user, name, level):
    user.click_cell(name)
    combo = user.editor.reference
    assert combo.isVisible()
    combo.setCurrentIndex(combo.findData(level) if level else 0)
    combo.activated.emit(combo.currentIndex())


@pytest.mark.parametrize("is_labelled", [False, True])
def test_count_titanic_auc(open_roles, is_labelled):
    data = make_titanic_counts()
    if is_labelled:
        data.domain["n"].attributes["role"] = "count"
    bench, _ = open_roles(data, {} if is_labelled else COUNT)
    output = bench.output("data")
    assert "2,201 rows from 24" in bench.messages("Information")
    assert not bench.messages("Warning")
    results = CrossValidation(k=5)(output, [LogisticTreeLearner(n_jobs=1), NaiveBayesLearner()])
    np.testing.assert_allclose(AUC(results), [0.76, 0.71], atol=0.015)
    bench.widget.create_report_html()
    assert "2,201 rows" in bench.widget.report_html
    bench.send("data", Table("iris"))
    assert not bench.messages("Information")
    assert not bench.widget.expand_checkbox.isVisible()


def test_count_expansion_off(open_roles):
    bench, user = open_roles(make_titanic_counts(), COUNT)
    user.click(bench.widget.expand_checkbox)
    assert user.labels() == COUNT
    assert len(bench.output("data")) == 24
    assert "would mislead" in bench.messages("Warning")
    assert not bench.messages("Information")


@pytest.mark.parametrize(("choices", "expected"), [(COUNT, False), ({"n": {"role": "fit"}}, True)])
def test_migrate_settings_version_1(open_widget, choices, expected):
    bench = open_widget(OWVariableRoles, {"choices": choices, "__version__": 1})
    assert bench.widget.one_row_per_case is expected
    bench.widget.one_row_per_case = not expected
    assert open_widget(OWVariableRoles, bench.settings()).widget.one_row_per_case is not expected


def test_count_past_limit(open_roles):
    frame = make_visits_frame()
    bench, user = open_roles(make_visits(frame.assign(n=10**12)), COUNT)
    assert user.labels() == COUNT
    for text in "would mislead", "240,000,000,000,000 cases", "1,000,000 rows":
        assert text in bench.messages("Warning")
    bench.send("data", make_visits(frame.drop(columns="n")))
    assert len(bench.output("data")) == len(frame)
    assert not bench.messages("Warning")


@pytest.mark.parametrize("is_labelled", [False, True])
def test_count_fractional(open_roles, is_labelled):
    data = make_visits()
    if is_labelled:
        data.domain["w"].attributes["role"] = "count"
    bench, user = open_roles(data, {} if is_labelled else {"w": {"role": "count"}})
    assert "whole numbers" in bench.messages("Warning")
    assert "'weight'" in bench.messages("Warning")
    assert "w" in get_meta_names(bench.output("data"))
    with pytest.raises(ValueError, match="whole numbers"):
        fit(bench.output("data"))
    user.click_cell("w", Column.SUGGESTION)
    assert user.labels() == {"w": {"role": "weight"}}
    assert not bench.messages("Warning")


@pytest.mark.parametrize("role", ["count", "weight"])
@pytest.mark.parametrize(
    ("values", "expected"), [(np.nan, "missing"), (-1, "negative"), (0, "of 0"), ("a", "numeric")]
)
def test_stored_role_invalid_values(open_roles, role, values, expected):
    frame = make_visits_frame()[["x", "y"]].assign(n=values)
    data = raw_table(frame, categorical=("y", "n") if values == "a" else ("y",), target="y")
    bench, user = open_roles(data, {"n": {"role": role}})
    assert expected in bench.messages("Warning")
    assert user.labels() == {"n": {"role": role}}
    assert get_meta_names(bench.output("data")) == {"n"}


@pytest.mark.parametrize("normalize", [False, True])
def test_role_menu_fractional_column(open_roles, normalize):
    _, user = open_roles(Normalize()(make_visits()) if normalize else make_visits())
    assert {"count", "weight"} <= user.offered("n")
    assert "count" not in user.offered("w")
    texts = [action.text() for action in user.table.role_menu.actions()]
    assert any(text.startswith("Count") and "choose Weight" in text for text in texts)


def test_group_of_each_type_replaces_the_last(open_roles):
    bench, user = open_roles(make_visits())
    ignored = {}
    for name in "patient", "clinic", "n":
        user.choose(name, "Group")
        assert user.labels() == ignored | {name: {"role": "group"}}
        assert name in get_meta_names(bench.output("data"))
        ignored[name] = {"role": "ignore"}


@pytest.mark.parametrize("rows", [np.r_[0:240], np.r_[0:240, 0:240, np.tile(np.r_[0:240:10], 4)]])
@pytest.mark.parametrize(
    "choices",
    [{}, COUNT, {"w": {"role": "weight"}}, {"n": {"role": "weight"}, "patient": {"role": "group"}}],
)
def test_use_column_equals_learner_notes(open_roles, choices, rows):
    frame = make_visits_frame()
    frame.loc[:19, "y"] = np.nan
    data = raw_table(frame, ("patient",), ("clinic", "age"))[rows]
    bench, user = open_roles(data, choices | {"y": {"role": "target", "categories": True}})
    output = bench.output("data")
    notes = fit(output, node_model="multiple", max_depth=0).notes
    assert ("clinic" in notes.left_out) == ("dose" not in notes.split_only) == (choices != COUNT)
    for variable in output.domain.attributes:
        name, text = variable.name, user.cell(variable.name, Column.USE).data()
        if name in notes.left_out:
            assert text == f"not used: {notes.left_out[name]}"
        elif name in notes.split_only:
            assert text == f"{notes.split_only[name]}: split only"
        else:
            assert text in ("split and fit", "split; fit in multiple models only")
    expected = "Ignore" if "patient" in choices else "" if choices == COUNT else "Group"
    assert user.cell("clinic", Column.SUGGESTION).data() == expected


def test_apply_suggestions_several_group_candidates(open_roles):
    frame = make_visits_frame().assign(visit=np.arange(240), sample_id=np.arange(240) // 2)
    bench, user = open_roles(raw_table(frame, ("patient",), ("clinic", "visit", "age")))
    user.click(bench.widget.suggest_button)
    ignored = {name: {"role": "ignore"} for name in ("clinic", "visit", "sample_id")}
    assert user.labels() == ignored | {"patient": {"role": "group"}}
    assert not bench.widget.suggest_button.isEnabled()


def test_group_suggested_for_numbers_made_categories(open_roles):
    data = make_visits(make_visits_frame().assign(unit=np.arange(240) // 2))
    bench, user = open_roles(data, {"unit": {"categories": True}})
    assert "an identifier" in user.cell("unit", Column.USE).data()
    user.click_cell("unit", Column.SUGGESTION)
    assert user.labels() == {"unit": {"role": "group"}}
    assert bench.output("data").domain["unit"].is_continuous


@pytest.mark.parametrize(("name", "level"), [("age", "26-40"), ("age", "Älter"), ("n", "3")])
def test_reference_survives_workflow_and_tab_file(open_roles, tmp_path, name, level):
    bench, user = open_roles(make_visits(), {"n": {"categories": True}})
    choose_reference(user, name, level)
    assert user.cell(name, Column.ROLE).data() == f"Automatic, reference {level}"
    user.choose(name, "Fit only")
    reopened, _ = open_roles(make_visits(), literal_loads(literal_dumps(bench.widget.choices)))
    data = reopened.output("data")
    for index in range(2):
        path = str(tmp_path / f"{index}.tab")
        data.save(path)
        data = Table(path)
        assert get_reference(data, name) == level


def test_reference_control_only_for_one_category(open_roles):
    _, user = open_roles(make_visits())
    assert not user.editor.reference.isVisible()
    for name in "x", "y", "patient":
        user.click_cell(name)
        assert not user.editor.reference.isVisible()
    user.click_cell("age", keys=Qt.ControlModifier)
    assert not user.editor.reference.isVisible()


@pytest.mark.parametrize("impute", [False, True])
def test_reference_input_label(open_roles, impute):
    data = make_visits()
    data.domain["age"].attributes["reference"] = "26-40"
    data.domain["x"].attributes["reference"] = "Smith2010"
    data.domain["clinic"].attributes["reference"] = "absent"
    bench, user = open_roles(Impute()(data) if impute else data, {"age": {"role": "both"}})
    assert get_reference(bench.output("data"), "age") == "26-40"
    assert get_reference(bench.output("data"), "clinic") is None
    assert user.labels()["x"] == {"reference": "Smith2010"}
    assert "dropped: clinic." in bench.messages("Warning")
    choose_reference(user, "age", None)
    assert get_reference(bench.output("data"), "age") is None


def test_reference_absent_from_new_data(open_roles):
    bench, user = open_roles(make_visits(), {"age": {"role": "fit", "reference": "41-65"}})
    assert "no category '41-65'" in bench.messages("Warning")
    assert user.labels() == {"age": {"role": "fit"}}
