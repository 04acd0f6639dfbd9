"""A model's warnings reach the canvas from Orange's widgets, which show none themselves."""

import numpy as np
import Orange.canvas
import pytest
from Orange.evaluation import CA
from Orange.modelling import KNNLearner
from Orange.preprocess import Impute, impute
from Orange.widgets.evaluate.owconfusionmatrix import OWConfusionMatrix
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.evaluate.owtestandscore import OWTestAndScore
from Orange.widgets.model.owsavemodel import OWSaveModel
from orangecanvas.utils.overlay import NotificationServer

from benchmarks.datasets import to_table
from orangecontrib.lrt.widgets.owlogistictree import OWLogisticTree
from tests.learners import LEARNERS
from tests.tables import mixed_frame

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.lrt.notices.DataWarning")

FRAME = mixed_frame(n=120)
NEW = to_table(FRAME.replace({"group": {"a": "<b>new"}}))
EVENTS = to_table(FRAME[FRAME.y == "yes"])


@pytest.fixture
def shown(qtbot, monkeypatch):
    server = NotificationServer()
    monkeypatch.setattr(Orange.canvas, "notification_server_instance", server)
    return lambda: [own.text for own in server.getNotificationQueue()]


def test_from_predictions_once_and_as_text(open_widget, shown):
    bench = open_widget(OWPredictions)
    bench.widget.insert_predictor(0, LEARNERS["multiple"]()(to_table(FRAME)))
    bench.send("data", to_table(FRAME))
    assert shown() == []
    for _ in range(2):
        bench.send("data", NEW)
    (text,) = shown()
    assert "&lt;b&gt;new" in text
    assert len(bench.output("selected_predictions")) == len(NEW)
    bench.send("data", to_table(FRAME.replace({"y": {"yes": "Yes"}})))
    assert "cannot be scored. &#x27;y&#x27; has the value &#x27;Yes" in shown()[1]


def test_from_the_thread_of_test_and_score(open_widget, shown, qtbot):
    bench = open_widget(OWTestAndScore, {"resampling": OWTestAndScore.TestOnTest, "__version__": 4})
    bench.widget.insert_learner(0, LEARNERS["multiple"]())
    bench.widget.set_test_data(NEW)
    bench.send("train_data", to_table(FRAME))
    qtbot.waitUntil(lambda: len(shown()) == 1, timeout=60_000)
    assert "not in the training data" in shown()[0]


def test_the_learners_widget_names_a_misread_column(open_widget):
    bench = open_widget(OWLogisticTree, {"prune": False})
    bench.send(
        "data", to_table(FRAME.assign(z=[f"{own:.1f}".replace(".", ",") for own in FRAME.z]))
    )
    assert "Numbers were read as text: 'z'" in bench.messages("Warning")
    bench.send("data", to_table(FRAME))
    assert not bench.messages("Warning")


def test_predictions_with_absent_class_on_canvas(open_widget, shown):
    bench, model = open_widget(OWPredictions), LEARNERS["multiple"]()(to_table(FRAME))
    bench.widget.insert_predictor(0, model)
    bench.send("data", EVENTS)
    expected = model(to_table(FRAME))[FRAME.y == "yes"]
    assert (bench.output("selected_predictions").get_column(model.name) == expected).all()
    assert "lacks the class &#x27;no" in shown()[0]
    results = bench.output("evaluation_results")
    assert (np.isnan(results.predicted[0]) == (expected == 0)).all()
    matrix = open_widget(OWConfusionMatrix)
    matrix.send("evaluation_results", results)
    assert matrix.widget.Error.invalid_values.is_shown()


def test_predictions_with_absent_class_without_canvas(open_widget):
    bench, model = open_widget(OWPredictions), LEARNERS["multiple"]()(to_table(FRAME))
    bench.widget.insert_predictor(0, model)
    bench.send("data", EVENTS)
    expected = model(to_table(FRAME))[FRAME.y == "yes"].mean()
    assert CA(bench.output("evaluation_results"))[0] == pytest.approx(expected)
    assert expected < 1


def test_test_and_score_with_absent_class_on_canvas(open_widget, shown, qtbot):
    bench = open_widget(OWTestAndScore, {"resampling": OWTestAndScore.TestOnTest, "__version__": 4})
    bench.widget.insert_learner(0, LEARNERS["multiple"]())
    bench.widget.set_test_data(EVENTS)
    bench.send("train_data", to_table(FRAME))
    qtbot.waitUntil(lambda: "lacks the class 'no'" in bench.messages("Error"), timeout=60_000)


@pytest.mark.filterwarnings("ignore:This model cannot be saved")
def test_save_model_with_unsavable_model(open_widget, tmp_path):
    imputer = Impute(impute.Model(KNNLearner()))
    bench = open_widget(OWSaveModel)
    bench.send("model", LEARNERS["multiple"](preprocessors=imputer)(to_table(FRAME)))
    bench.widget.filename = str(tmp_path / "model.pkcls")
    bench.widget.save_file()
    assert "keeps training rows" in bench.messages("Error")
    assert (tmp_path / "model.pkcls").read_bytes() == b""
