import threading

import numpy as np
import pytest
from Orange.data import Domain, Table
from Orange.preprocess import Discretize
from Orange.widgets.data.owrank import OWRank

from orangecontrib.lrt import GuideForestLearner, forest_learner
from orangecontrib.lrt.widgets.owguideforest import OWGuideForest
from orangecontrib.lrt.widgets.owlogistictree import OWLogisticTree
from tests.tables import draw, mixed, table


@pytest.fixture
def bench(open_widget):
    return open_widget(OWGuideForest, {"n_trees": 20})


def shown_errors(bench):
    form = bench.widget.errors
    return [form.itemAt(at).widget().text() for at in range(form.count())]


def test_the_defaults_are_the_learners(open_widget):
    assert open_widget(OWGuideForest).output("learner").params == GuideForestLearner().params


def test_outputs_and_the_chart_follow_the_data(bench):
    data = mixed(n=300)
    bench.send("data", data)
    model, importance = bench.output("model"), bench.output("importance")
    assert (model.name, model.forest.n_trees) == ("GUIDE Forest", 20)
    assert shown_errors(bench)[:2] == ["Out-of-bag error:", f"{model.out_of_bag.error:.1%}"]
    expected = GuideForestLearner().importance(data)
    assert tuple(importance.get_column("Feature")) == bench.widget.plot.shown == expected.names
    assert importance.get_column("Importance") == pytest.approx(expected.scores)
    assert bench.widget.plot.bars.opts["width"] == pytest.approx(expected.scores)

    bench.send("preprocessor", Discretize())
    assert bench.output("importance").X[0, 0] != importance.X[0, 0]
    for other in data.transform(Domain(data.domain.attributes)), data[:0], None:
        bench.send("data", other)
        assert (bench.output("model"), bench.output("importance")) == (None, None)
        assert (bench.widget.plot.shown, shown_errors(bench)) == ((), [])
        assert bool(bench.messages("Error")) == (other is not None)


def test_settings_reach_the_forest(bench):
    bench.send("data", mixed(n=300))
    controls = bench.widget.controls
    controls.min_leaf.setValue(200)
    controls.limit_leaf.click()
    assert bench.output("model").forest.n_leaves == 20


def test_stop_and_fit_again(bench, monkeypatch):
    release, load = threading.Event(), forest_learner.load_forest_kernels

    def load_slowly(waiting):
        while not release.wait(0.005):
            waiting()
        load(waiting)

    monkeypatch.setattr(forest_learner, "load_forest_kernels", load_slowly)
    bench.send("data", Table("iris"), wait=False)
    bench.widget.stop_button.click()
    assert (bench.output("model"), bench.output("importance")) == (None, None)
    assert "stopped" in bench.messages("Warning")
    release.set()
    bench.widget.stop_button.click()
    assert len(bench.output("importance")) == 4


def test_a_taller_window_shows_more_of_many_variables(bench):
    rng = np.random.default_rng(0)
    columns = {f"<b>x{at}": rng.normal(size=100) for at in range(60)}
    bench.send("data", table(draw(rng, 3 * columns["<b>x7"]), **columns))
    plot = bench.widget.plot
    before = len(plot.shown)
    bench.widget.resize(bench.widget.width(), bench.widget.height() + 200)
    bench.qtbot.waitUntil(lambda: len(plot.shown) > before)
    assert (plot.shown[0], len(bench.output("importance"))) == ("<b>x7", 60)

    bench.widget.create_report_html()
    report = bench.widget.report_html
    assert all(part in report for part in ("Out-of-bag error", "<img", "of 60 variables"))
    assert "<b>x" not in report


def test_rank_shows_the_importance(bench, open_widget):
    data, rank = Table("zoo"), open_widget(OWRank)
    rank.widget.insert_learner(0, bench.output("learner"))
    rank.send("data", data)
    bench.qtbot.waitUntil(lambda: rank.widget.task is None, timeout=90_000)
    scores, expected = rank.output("scores"), GuideForestLearner().importance(data)
    found = dict(zip(scores.get_column("Feature"), scores.get_column("GUIDE Forest"), strict=True))
    assert found == pytest.approx(dict(zip(expected.names, expected.scores, strict=True)))


@pytest.mark.parametrize("widget", [OWGuideForest, OWLogisticTree])
def test_the_status_bar_counts_the_input(open_widget, widget):
    bench = open_widget(widget)
    bench.send("data", Table("iris"))
    assert bench.widget.input_summaries["Data"][None].summary == 150
