import re
import threading

import numpy as np
import pytest
from AnyQt.QtCore import QPoint, Qt
from Orange.data import Domain, StringVariable, Table
from Orange.preprocess import Discretize
from Orange.widgets.evaluate.owpredictions import OWPredictions
from orangewidget.utils.messagewidget import summarize

from benchmarks.datasets import to_table
from orangecontrib.lrt import learner
from orangecontrib.lrt.widgets.owlogistictree import OWLogisticTree
from tests.orange.test_learner import bad_tables, changed
from tests.tables import fit, mixed, mixed_frame, table


@pytest.fixture
def bench(open_widget):
    return open_widget(OWLogisticTree)


@pytest.fixture
def held_fit(monkeypatch):
    """Keeps fits in the stage that compiles, until the event is set."""
    release, load = threading.Event(), learner.load_kernels

    def load_slowly(waiting, settings):
        while not release.wait(0.005):
            waiting()
        load(waiting, settings)

    monkeypatch.setattr(learner, "load_kernels", load_slowly)
    yield release
    release.set()


def click(bench, button):
    bench.qtbot.mouseClick(button, Qt.LeftButton, pos=QPoint(8, button.height() // 2))


def test_outputs_follow_the_data(bench):
    assert bench.output("learner").params == learner.LogisticTreeLearner().params
    data = mixed()
    bench.send("data", data)
    model = bench.output("model")
    assert str(model) == str(fit(data))
    assert (model.name, model.instances) == ("Logistic Tree", data)
    assert len(bench.output("leaves")) == len(model.tree.leaves)
    bench.send("data", None)
    assert bench.output("model") is bench.output("leaves") is None
    assert not bench.messages("Information")


def test_each_control_reaches_the_learner_and_is_saved(bench, open_widget):
    widget, controls = bench.widget, bench.widget.controls
    bench.send("data", mixed(n=200))
    bench.qtbot.keyClick(widget.event_combo, Qt.Key_Down)
    click(bench, widget.node_model_buttons.buttons[1])
    for spin in controls.folds, controls.se_rule:
        bench.qtbot.keyClick(spin, Qt.Key_Up)
        bench.qtbot.keyClick(spin, Qt.Key_Return)
    for box in controls.prune, controls.limit_depth, controls.limit_leaf, controls.textbook:
        click(bench, box)
    expected = {
        "target_class": "no", "node_model": "multiple", "folds": 11, "se_rule": 0.75,
        "prune": False, "max_depth": 4, "min_leaf": 50, "textbook": True,
    }  # fmt: skip
    assert expected.items() <= bench.output("learner").params.items()
    assert "P(y = no)" in str(bench.output("model"))
    assert not controls.folds.isEnabled()

    reopened = open_widget(OWLogisticTree, bench.settings())
    reopened.send("data", mixed(n=200))
    assert expected.items() <= reopened.output("learner").params.items()
    reopened.send("data", Table("iris"))
    assert len(reopened.output("model").trees) == 3


def test_name_preprocessor_and_manual_apply(bench):
    widget = bench.widget
    bench.send("data", mixed(n=200))
    bench.qtbot.keyClicks(widget.name_line_edit, "Mine\r")
    assert bench.output("model").name == bench.output("learner").name == "Mine"
    bench.send("preprocessor", Discretize())
    assert all(variable.is_discrete for variable in bench.output("model").domain.attributes)
    click(bench, widget.controls.auto_apply)
    bench.qtbot.keyClicks(widget.name_line_edit, " too\r")
    click(bench, widget.node_model_buttons.buttons[3])
    assert bench.output("model").node_model == "simple"
    click(bench, widget.apply_button.button)
    assert bench.output("model").node_model == "constant"


@pytest.mark.parametrize("message", bad_tables())
def test_bad_input_gives_a_message_and_no_stale_model(bench, message):
    bench.send("data", mixed(n=60))
    bench.send("data", bad_tables()[message])
    assert re.search(message, bench.messages("Error"), re.S)
    assert bench.output("model") is bench.output("leaves") is None
    bench.send("data", mixed(n=60))
    assert not bench.messages("Error")


def test_it_says_what_it_did_with_the_data(bench):
    frame = mixed_frame(n=90)
    frame.insert(0, "same", 1)
    data = changed(to_table(frame, {"angle": {"period": 360}}), "Y", slice(0, 4), np.nan)
    domain = Domain(data.domain.attributes, data.domain.class_var, [StringVariable("kind")])
    texts = np.array([["a"], ["b"]] * 45, object)
    bench.send("data", Table.from_numpy(domain, data.X, data.Y, texts))
    for words in "4 rows without a target", "same: only one value", "angle: cyclic", "group: categ":
        assert words in bench.messages("Information")
    assert bench.widget.remarks.text() == "Splitting only: 2 variables\nLeft out: 1 variable"
    assert "looks like categories is not used: kind" in bench.messages("Warning")


def test_stopping_and_fitting_again(bench, held_fit):
    widget = bench.widget
    bench.send("data", mixed(), wait=False)
    bench.qtbot.waitUntil(lambda: widget.statusMessage() == learner.PREPARING)
    running = widget.task.future
    click(bench, widget.stop_button)
    bench.qtbot.waitUntil(running.done)
    assert bench.output("model") is None
    assert "stopped" in bench.messages("Warning")
    held_fit.set()
    click(bench, widget.stop_button)
    assert bench.output("model") is not None
    assert not bench.messages("Warning")


def test_new_data_replaces_a_running_fit(bench, held_fit):
    bench.send("data", mixed(n=300), wait=False)
    bench.send("data", mixed(n=100), wait=False)
    held_fit.set()
    assert bench.output("model").tree.nodes[1].n == 100


def test_deleting_the_widget_ends_its_fit(bench, held_fit):
    bench.send("data", mixed(), wait=False)
    running = bench.widget.task.future
    bench.widget.onDeleteWidget()
    assert running.done()


def test_names_stay_text(bench):
    y = np.where(np.arange(80) % 40 > 15, "<b>15", "14")
    bench.send("data", table(y, **{"<i>x": np.arange(80) % 40, "<u>g": list("ab") * 40}))
    bench.widget.learner_name = "<s>"
    bench.widget.create_report_html()
    report = bench.widget.report_html
    assert "P(y = &lt;b&gt;15)" in report
    assert not re.search("<b>15|<i>x|<u>g|<s>", report)
    shown = summarize(list(bench.widget.message_bar.messages())).asHtml()
    assert "&lt;u&gt;g" in shown


def test_predictions_names_an_absent_column(open_widget):
    predictions = open_widget(OWPredictions)
    predictions.widget.insert_predictor(0, fit(mixed(), node_model="multiple"))
    predictions.send("data", to_table(mixed_frame().drop(columns="x")))
    assert "'x' is not in the data" in predictions.messages("Error")
