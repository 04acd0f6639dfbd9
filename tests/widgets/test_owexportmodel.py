import os

import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QApplication, QFileDialog
from Orange.data import ContinuousVariable, Domain

from orangecontrib.lrt.export import recipes
from orangecontrib.lrt.widgets.owexportmodel import OWExportModel
from tests.tables import fit, mixed
from tests.widgets.test_owlogistictree import click


@pytest.fixture(scope="module")
def model():
    return fit(mixed(n=200))


@pytest.fixture
def bench(open_widget, model):
    bench = open_widget(OWExportModel)
    bench.send("model", model)
    return bench


def test_each_form_is_shown_copied_and_remembered(bench, model, open_widget):
    widget = bench.widget
    texts = model.to_python(), recipes.refit_script(model).code, recipes.rules(model)
    for button, text in zip(widget.form_buttons.buttons, texts, strict=True):
        click(bench, button)
        bench.wait()
        bench.qtbot.mouseClick(widget.copy_button, Qt.LeftButton)
        assert widget.preview.toPlainText() == QApplication.clipboard().text() == text
    assert open_widget(OWExportModel, bench.settings()).widget.form == 2
    bench.send("model", None)
    assert not widget.preview.toPlainText()
    assert not widget.save_button.isEnabled()


def test_code_is_highlighted(bench):
    first_line = bench.widget.preview.document().firstBlock
    bench.qtbot.waitUntil(lambda: bool(first_line().layout().formats()))


def test_saving_is_whole_or_not_at_all(bench, model, tmp_path, monkeypatch):
    path = tmp_path / "model.py"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    bench.qtbot.mouseClick(bench.widget.save_button, Qt.LeftButton)
    assert path.read_text("utf-8") == model.to_python()

    def full(*_):
        raise OSError(28, "No space left on device")

    path.write_text("before")
    monkeypatch.setattr(os, "replace", full)
    bench.qtbot.mouseClick(bench.widget.save_button, Qt.LeftButton)
    assert "No space left" in bench.messages("Error")
    assert [(own, own.read_text()) for own in tmp_path.iterdir()] == [(path, "before")]


def test_columns_to_supply_are_named(bench):
    data = mixed(n=200)
    derived = ContinuousVariable("score", compute_value=lambda rows: rows.get_column("z") * 2)
    bench.send("model", fit(data.transform(Domain([derived], data.domain.class_var))))
    assert "score" in bench.messages("Warning")
