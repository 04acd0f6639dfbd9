"""Compare Classifiers, by mouse and keyboard."""

from ast import literal_eval
from threading import Event

import numpy as np
import pytest
from AnyQt.QtCore import QPoint, Qt
from AnyQt.QtGui import QImage
from AnyQt.QtTest import QTest
from Orange.classification import KNNLearner, MajorityLearner, NaiveBayesLearner
from Orange.data import Table
from Orange.regression import LinearRegressionLearner
from Orange.widgets.evaluate.owcalibrationplot import OWCalibrationPlot
from Orange.widgets.evaluate.owconfusionmatrix import OWConfusionMatrix
from Orange.widgets.evaluate.owliftcurve import OWLiftCurve
from Orange.widgets.evaluate.owrocanalysis import OWROCAnalysis
from orangewidget.io import PngFormat, SvgFormat

from orangecontrib.lrt.comparison.baselines import SoundForestLearner
from orangecontrib.lrt.comparison.entrants import BUILT_IN
from orangecontrib.lrt.widgets.owcompareclassifiers import OWCompareClassifiers
from tests.tables import mixed, table

DATA = mixed(n=120)


class Held(MajorityLearner):
    """Cannot be interrupted, and fits only once it is let go."""

    def __init__(self):
        super().__init__()
        self.began, self.go, self.fits = Event(), Event(), 0

    def __deepcopy__(self, memo):
        return self

    def fit_storage(self, data):
        self.began.set()
        self.go.wait(30)
        self.fits += 1
        return super().fit_storage(data)


@pytest.fixture
def bench(open_widget, monkeypatch):
    small = BUILT_IN["forest"]._replace(make=lambda: SoundForestLearner(4))
    monkeypatch.setitem(BUILT_IN, "forest", small)
    return open_widget(OWCompareClassifiers, {"folds": 3, "built_in": ["logistic", "forest"]})


def connect(bench, learner):
    bench.widget.insert_learner(len(bench.widget.lineup.connected), learner)
    bench.widget.handleNewSignals()


def tick(check):
    QTest.mouseClick(check, Qt.LeftButton, pos=QPoint(8, check.height() // 2))


def names(bench):
    return bench.output("results").learner_names


def cell(bench, row, column):
    return bench.widget.page.table.item(row, column).text()


def show_plot(bench, index):
    bar = bench.widget.page.tabs.tabBar()
    QTest.mouseClick(bar, Qt.LeftButton, pos=bar.tabRect(index).center())
    bench.qtbot.wait(50)  # for the layout to settle
    bench.widget.grab()
    return bench.widget.page.plot


def test_data_alone_compares_the_four_built_in_models(bench, open_widget):
    bench = open_widget(OWCompareClassifiers, {"folds": 2})
    bench.send("data", Table("iris"))
    assert names(bench) == [own.name for own in BUILT_IN.values()][:4]
    assert "best" in bench.widget.page.verdict.text()
    scores = bench.output("scores")
    assert cell(bench, 0, 1).startswith(f"{scores.get_column('Log loss')[0]:.3f}\n")
    assert len(bench.output("predictions")) == 150
    assert not bench.messages("Warning")


def test_the_guide_forest_can_be_switched_on(bench):
    bench.send("data", Table("iris"))
    tick(bench.widget.model_boxes["guide_forest"])
    assert names(bench)[-1] == "GUIDE forest"
    assert bench.output("scores").get_column("Log loss")[-1] < 0.25


@pytest.mark.parametrize("tested", [False, True])
def test_oranges_widgets_take_the_results(bench, open_widget, tested):
    if tested:
        bench.send("test_data", mixed(1, 60))
    bench.send("data", DATA)
    results = bench.output("results")
    assert len(results.actual) == (60 if tested else 120)
    for widget in OWROCAnalysis, OWConfusionMatrix, OWCalibrationPlot, OWLiftCurve:
        other = open_widget(widget)
        other.send("evaluation_results", results)
        other.widget.grab()
        assert not other.messages("Error")
        if widget is OWConfusionMatrix:
            other.widget.select_wrong()
            wrong = np.count_nonzero(results.predicted[0] != results.actual)
            assert len(other.output("selected_data")) == wrong


def test_the_cut_off_class_and_score_change_without_a_refit(bench):
    widget = bench.widget
    bench.send("data", DATA)
    fits, before = widget.findings.standings.models[0].fits, bench.output("scores")
    for _ in range(2):
        QTest.keyClick(widget.cut_off_control.slider, Qt.Key_PageDown)
    results = bench.output("results")
    assert widget.cut_off == 0.3
    np.testing.assert_array_equal(results.predicted, results.probabilities[:, :, 1] >= 0.3)
    assert bench.output("scores")[0, "Sensitivity"] > before[0, "Sensitivity"]
    header = widget.page.table.horizontalHeader()
    point = QPoint(header.sectionViewportPosition(5) + 20, 5)
    QTest.mouseClick(header.viewport(), Qt.LeftButton, pos=point)
    QTest.keyClick(widget.event_combo, Qt.Key_Up)
    bench.wait()
    assert "sensitivity for y = no at cut-off 0.3" in widget.page.verdict.text()
    assert widget.findings.standings.models[0].fits[0] is fits[0]
    settings = {key: value for key, value in bench.settings().items() if "Geometry" not in key}
    assert literal_eval(repr(settings))["target_class"] == "no"


def test_models_appear_as_they_finish_and_a_stopped_run_continues(bench, qtbot):
    widget, held = bench.widget, Held()
    connect(bench, held)
    bench.send("data", DATA, wait=False)
    qtbot.waitUntil(lambda: held.began.is_set() and "\n" in cell(bench, 1, 1))
    assert widget.page.verdict.text().startswith("So far")
    assert cell(bench, 2, 1) == "Fitting… 0 of 3 done"
    task = widget.fitting.task.future
    QTest.mouseClick(widget.stop_button, Qt.LeftButton)
    qtbot.waitUntil(task.done)
    assert (len(names(bench)), held.fits, cell(bench, 2, 1)) == (2, 0, "Stopped")
    held.go.set()
    QTest.mouseClick(widget.stop_button, Qt.LeftButton)
    assert len(names(bench)) == 3
    assert not bench.messages("Warning")


def test_adding_a_learner_fits_that_one_only(bench):
    held = Held()
    held.go.set()
    connect(bench, held)
    bench.send("data", DATA)
    connect(bench, NaiveBayesLearner())
    connect(bench, NaiveBayesLearner())
    tick(bench.widget.model_boxes["forest"])
    assert names(bench) == ["Logistic regression", "held", "naive bayes", "naive bayes (1)"]
    assert held.fits == 3
    bench.widget.remove_learner(0)
    bench.widget.handleNewSignals()
    assert "held" not in names(bench)


def test_a_failing_learner_leaves_the_others_standing(bench):
    connect(bench, LinearRegressionLearner())
    connect(bench, MajorityLearner())
    bench.send("data", DATA)
    assert names(bench) == ["Logistic regression", "Random forest", "majority"]
    assert cell(bench, 2, 1).startswith("Failed: Numeric target")
    assert "linear regression" in bench.messages("Warning")
    for index in range(4):
        show_plot(bench, index)


@pytest.mark.parametrize("bad", [None, Table("housing"), DATA[:0]])
def test_bad_input_leaves_nothing_stale(bench, bad):
    bench.send("data", DATA)
    show_plot(bench, 3)
    QTest.mouseClick(bench.widget.page.disputed_button, Qt.LeftButton)
    bench.send("data", bad)
    assert all(
        bench.output(own) is None for own in ("results", "predictions", "scores", "selected")
    )
    assert bool(bench.messages("Error")) == (bad is not None)
    assert not cell(bench, 0, 1)
    bench.send("data", DATA)
    assert len(names(bench)) == 2
    assert not bench.messages("Error")


def test_messages_with_weights_name_the_learner_that_ignores_them(bench):
    connect(bench, KNNLearner())
    connect(bench, NaiveBayesLearner())
    weights = np.linspace(100, 900, len(DATA))
    bench.send("data", Table.from_numpy(DATA.domain, DATA.X, DATA.Y, W=weights))
    assert "may ignore them in training: knn." in bench.messages("Warning")
    assert "ignore weights" in bench.messages("Information")
    assert "120 weighted rows" in bench.widget.page.method.text()
    np.testing.assert_array_equal(bench.output("predictions").W, weights)
    bench.send("data", DATA)
    assert not bench.messages("Warning")


def test_page_outputs_and_report_with_one_event_give_the_reason(bench):
    widget, test = bench.widget, mixed(1, 60)
    widget.score = "auc"
    bench.send("test_data", test[(test.Y == 0) | (np.arange(60) == test.Y.argmax())])
    bench.send("data", DATA)
    reason = "too few rows were tested"
    assert cell(bench, 0, 3).endswith("\nno interval")
    assert reason in widget.page.table.item(0, 3).toolTip()
    assert reason in widget.page.verdict.text()
    assert f"No interval for AUC or sensitivity, as {reason}" in widget.page.method.text()
    scores = bench.output("scores")
    assert np.isnan(scores.get_column("AUC low")).all()
    assert np.isnan(scores.get_column("p-value")).all()
    assert all(reason in note for note in scores.get_column("Note"))
    widget.create_report_html()
    assert widget.report_html.count(reason) == 2


def test_brushing_sends_the_rows(bench):
    bench.widget.resize(1400, 900)  # Qt 5's imaginary screen is too low for fine dragging
    bench.send("data", DATA)
    plot, predictions = show_plot(bench, 3), bench.output("predictions")
    x, y = (predictions.get_column(f"{name} (yes)") for name in names(bench))

    def drag(start, end, modifier=Qt.NoModifier):
        start, end = (
            plot.mapFromScene(plot.plotItem.vb.mapViewToScene(plot.place(0, 1, *own)))
            for own in (start, end)
        )
        QTest.mousePress(plot.viewport(), Qt.LeftButton, modifier, start)
        QTest.mouseMove(plot.viewport(), end)
        QTest.mouseRelease(plot.viewport(), Qt.LeftButton, modifier, end)
        return np.isin(predictions.ids, bench.output("selected").ids)

    clear = (abs(x - 0.5) > 0.01) & (abs(y - 0.5) > 0.01)  # of a pixel's rounding
    chosen = drag((-0.04, 1.04), (0.5, 0.5))
    np.testing.assert_array_equal(chosen[clear], ((x < 0.5) & (y > 0.5))[clear])
    disputed = (x >= 0.5) != (y >= 0.5)
    chosen = drag((0.5, 0.5), (1.04, -0.04), Qt.ShiftModifier)
    np.testing.assert_array_equal(chosen[clear], disputed[clear])
    QTest.keyClick(plot, Qt.Key_Escape)
    assert bench.output("selected") is None
    QTest.mouseClick(bench.widget.page.disputed_button, Qt.LeftButton)
    np.testing.assert_array_equal(bench.output("selected").ids, DATA.ids[disputed])


def test_the_selection_is_saved_for_its_own_rows(bench, open_widget):
    bench.send("data", DATA)
    show_plot(bench, 3)
    QTest.mouseClick(bench.widget.page.disputed_button, Qt.LeftButton)
    chosen = bench.output("selected").ids
    settings = {key: value for key, value in bench.settings().items() if "Geometry" not in key}
    again = open_widget(OWCompareClassifiers, literal_eval(repr(settings)))
    again.send("data", mixed(1, 120))
    assert again.output("selected") is None
    again.send("data", DATA)
    np.testing.assert_array_equal(again.output("selected").ids, chosen)
    assert len(again.widget.page.matrix.marked.getData()[0]) == len(chosen)
    QTest.keyClick(again.widget.page.matrix, Qt.Key_Escape)
    again.send("data", DATA)
    assert again.output("selected") is None


def test_report_and_images_keep_names_as_text(bench, tmp_path, monkeypatch):
    widget, learner = bench.widget, NaiveBayesLearner()
    learner.name = "<i>mine"
    connect(bench, learner)
    bench.send("data", table(np.where(DATA.Y, "<u>15", "<s>9"), z=DATA.get_column("z")))
    widget.create_report_html()
    report = widget.report_html
    assert report.count("<img") == 4
    assert "&lt;i&gt;mine" in report
    assert "&lt;u&gt;15" in report
    assert "<i>mine" not in report
    assert "<u>" not in report

    def save_both(picture, _):
        PngFormat.write_image(str(tmp_path / "plot.png"), picture)
        SvgFormat.write_image(str(tmp_path / "plot.svg"), picture)

    monkeypatch.setattr("orangecontrib.lrt.views.plots.save_plot", save_both)
    for index in range(4):
        show_plot(bench, index)
        widget.save_graph()
        assert QImage(str(tmp_path / "plot.png")).width() > 300
        assert "&lt;i&gt;mine" in (tmp_path / "plot.svg").read_text("utf-8")
