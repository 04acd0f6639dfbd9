"""The Logistic Models widget, driven by its lists, buttons and menus."""

import ast

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QLineEdit
from Orange.data import Domain

from benchmarks.datasets import to_table
from orangecontrib.lrt.widgets.owlogisticmodels import OWLogisticModels

from ..orange.test_ordinary import frame_of, glm
from ..tables import table


@pytest.fixture
def bench(open_widget):
    bench = open_widget(OWLogisticModels)
    bench.send("data", to_table(frame_of()))
    return bench


def settle(bench):
    widget = bench.widget
    bench.qtbot.waitUntil(
        lambda: not (widget.fitting.is_running or widget.selecting.is_running), timeout=30_000
    )


def choose(box, *texts):
    box.list.clearSelection()
    for text in texts:
        box.list.findItems(text, Qt.MatchExactly)[0].setSelected(True)


def pick(button, *texts):
    menu = button.menu()
    for text in texts:
        menu.aboutToShow.emit()
        action = next(own for own in menu.actions() if own.text().startswith(text))
        menu = action.menu()
    action.trigger()


def add(bench, *names):
    choose(bench.widget.variables_box, *names)
    bench.widget.variables_box.add_button.click()
    settle(bench)


def listed(bench):
    settle(bench)
    own = bench.widget.page.table
    return [[own.item(r, c).text() for c in range(7)] for r in range(own.rowCount())]


def test_models_are_built_with_the_mouse_and_survive_saving(bench, open_widget):
    widget = bench.widget
    variables, terms, page = widget.variables_box, widget.terms_box, widget.page
    add(bench, "x", "h")
    choose(variables, "z")
    pick(variables.form_button, "Logarithm")
    page.copy_button.click()
    choose(terms, "x", "log(z)")
    pick(terms.interact_button, "x × log(z)")
    choose(terms, "x")
    pick(terms.slope_button, "g", "b")
    choose(terms, "h")
    terms.remove_button.click()
    page.rename_button.click()
    editor = page.table.findChild(QLineEdit)
    editor.setText("Larger")
    QTest.keyClick(editor, Qt.Key_Return)
    bench.qtbot.wait(1)

    theirs = glm("x * np.log(z) + g + I(x * (g == 'b'))", frame_of())
    rows = listed(bench)
    assert rows[0][:2] == ["Model 1", "x + h + log(z)"]
    assert rows[1] == [
        "Larger", "x + log(z) + g + x × log(z) + x × [g = b]", "400", "7",
        f"{theirs.deviance:.2f}", "393", f"{theirs.aic:.2f}",
    ]  # fmt: skip
    assert f"{theirs.bse['x']:.3f}" in page.coefficients.toPlainText()
    assert "neither model contains the other" in page.tests.toPlainText()
    refitted = bench.output("learner")(to_table(frame_of()))
    assert (refitted.name, str(refitted)) == ("Larger", str(bench.output("model")))
    assert len(bench.output("coefficients")) == 7

    saved = {name: own for name, own in bench.settings().items() if name != "savedWidgetGeometry"}
    reopened = open_widget(OWLogisticModels, ast.literal_eval(repr(saved)))
    assert reopened.output("learner").terms == refitted.estimates.terms
    reopened.send("data", to_table(frame_of()))
    assert listed(reopened) == rows
    assert listed(open_widget(OWLogisticModels))[0][:2] == ["Model 1", "Intercept only"]

    page.table.setCurrentCell(0, 1)
    assert bench.output("model").name == "Model 1"
    page.delete_button.click()
    assert [row[0] for row in listed(bench)] == ["Larger"]


def test_stepwise_adds_its_model_to_the_list_and_can_be_stopped(bench):
    page = bench.widget.page
    page.stepwise_button.click()
    settle(bench)
    assert "no terms to choose from" in page.steps.toPlainText()
    page.all_variables.setChecked(True)
    page.stepwise_button.click()
    page.stepwise_button.click()
    assert (len(listed(bench)), page.steps.toPlainText()) == (1, "Stopped.")
    page.stepwise_button.click()
    name, terms, *_, aic = listed(bench)[1]
    assert (name, bench.output("model").name) == ("Stepwise", "Stepwise")
    assert "x × z" in terms
    assert aic in page.steps.toPlainText()


def test_turning_the_plot_sends_nothing(bench):
    add(bench, "x", "z", "g")
    page, sent = bench.widget.page, (bench.output("learner"), bench.output("model"))
    assert (page.against.currentText(), len(page.plot.key.items)) == ("Linear score", 3)
    for combo, at in (page.against, 2), (page.groups, 0):
        combo.setCurrentIndex(at)
        combo.activated.emit(at)
        settle(bench)
    assert (page.plot.getAxis("bottom").labelText, page.plot.key.items) == ("z", [])
    assert (bench.output("learner"), bench.output("model")) == sent


def test_other_data_keeps_the_list_and_leaves_no_stale_output(bench):
    add(bench, "x", "z")
    data = to_table(frame_of())
    for other, message in (
        (to_table(frame_of().drop(columns="z")), "'z' is not among"),
        (data.transform(Domain(data.domain.attributes)), "no target"),
        (data[:0], "no rows"),
        (None, ""),
    ):
        bench.send("data", other)
        assert message in bench.messages("Error")
        assert (bench.output("model"), bench.output("coefficients")) == (None, None)
        assert listed(bench)[0][2:] == [""] * 5
    bench.send("data", data)
    assert (bench.messages("Error"), bench.output("model").estimates.n_coefficients) == ("", 3)


def test_tests_wait_for_the_same_rows(bench):
    frame = frame_of()
    frame.loc[:9, "z"] = np.nan
    bench.send("data", to_table(frame))
    add(bench, "x")
    bench.widget.page.copy_button.click()
    add(bench, "z")
    assert "Left out: 10 rows with missing values in z" in bench.messages("Information")
    assert "No test: fitted to other rows" in bench.widget.page.tests.toPlainText()
    bench.widget.missing_combo.activated.emit(1)
    assert [row[2] for row in listed(bench)] == ["390", "390"]
    assert "Contained in Model 2" in bench.widget.page.tests.toPlainText()


def test_names_stay_text_and_separation_is_reported(bench):
    frame, name = frame_of(), "<b>a&b"
    bench.send("data", table(frame["y"], x=frame["x"], **{name: np.where(frame["y"], "<1", "<i>")}))
    add(bench, "x", name)
    assert "Complete separation" in bench.messages("Warning")
    assert "[<b>a&b = <i>]" in bench.widget.page.coefficients.toPlainText()
    bench.widget.report_html = ""
    bench.widget.send_report()
    assert "&lt;b&gt;a&amp;b" in bench.widget.report_html
    assert name not in bench.widget.report_html
    assert "<img" in bench.widget.report_html


def test_too_many_interactions_are_refused(bench):
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.normal(size=200) for at in range(20)}
    bench.send("data", table(rng.integers(0, 2, 200), **columns))
    add(bench, *columns)
    pick(bench.widget.terms_box.interact_button, "Every pair and triple")
    assert "1,330 interactions" in bench.messages("Warning")
    assert bench.output("model").estimates.n_coefficients == 21


def test_numbers_that_were_read_as_categories_are_pointed_out(bench):
    bench.send("data", table([0, 1] * 10, dose=["1,5", "2,5", "3,5", "4,5", "5,5"] * 4))
    assert "Numbers were read as text: 'dose'" in bench.messages("Warning")
    bench.send("data", table([0, 1] * 10, dose=[1.5, 2.5, 3.5, 4.5, 5.5] * 4))
    assert not bench.messages("Warning")


def test_set_data_weights_and_groups(bench):
    frame = frame_of()
    labels = {"w": {"role": "weight"}, "patient": {"role": "group"}}
    patients = np.arange(400.0) // 4
    bench.send("data", table(frame["y"], labels, x=frame["x"], w=frame["z"], patient=patients))
    add(bench, "x")
    assert bench.widget.variables_box.list.count() == 1
    assert "Sampling weights" in bench.messages("Information")
    assert "100 independent groups" in bench.messages("Information")
    assert "Rao and Scott" in bench.widget.page.tests.toPlainText()
    assert listed(bench)[0][2] == "400"


def test_add_all_variables_skips_identifier(bench):
    frame = frame_of(n=60)
    patients = [f"p{index // 2}" for index in range(60)]
    bench.send("data", table(frame["y"], patient=patients, x=frame["x"], z=frame["z"]))
    settle(bench)
    assert bench.widget.variables_box.list.chosen == [1]
    add(bench, "patient", "x", "z")
    assert listed(bench)[0][1] == "x + z"
    assert "Left out as identifiers: patient" in bench.messages("Warning")
    add(bench, "patient")
    assert listed(bench)[0][1] == "x + z + patient"
