"""Odds ratios, intervals and the sampling design, as Logistic Tree and its viewer show them."""

import pickle
import threading

import numpy as np

from orangecontrib.lrt.engine.inference import tree_estimator
from orangecontrib.lrt.widgets.owlogistictree import OWLogisticTree
from tests.orange.test_coefficients import fit_two_leaves, make_two_leaf_data
from tests.orange.test_sampling import make_noise
from tests.stored.results import HOME
from tests.tables import mixed, read_coefficients


def read_node_text(viewer, number):
    viewer.click(number)
    return viewer.pages.details.widget(0).numbers.toPlainText()


def test_logistic_tree_sends_coefficients_of_its_model(open_widget):
    bench = open_widget(OWLogisticTree)
    bench.send("data", mixed())
    expected = bench.output("model").get_coefficients_table()
    np.testing.assert_array_equal(bench.output("coefficients").X, expected.X)
    bench.send("data", None)
    assert bench.output("coefficients") is None


def test_viewer_shows_interval_against_reference(open_viewer):
    model = fit_two_leaves(make_two_leaf_data(0, reference="b"))
    text = read_node_text(open_viewer(model), 2)
    low, high = read_coefficients(model).loc[(2, "g=c"), ["CI low", "CI high"]]
    assert text.count("against b") == 2
    assert f"{low:#.3g} to {high:#.3g}" in text


def test_viewer_estimates_outside_gui_thread(open_viewer, monkeypatch):
    threads, estimate_node = set(), tree_estimator.estimate_node

    def record_thread(*arguments):
        threads.add(threading.current_thread())
        return estimate_node(*arguments)

    monkeypatch.setattr(tree_estimator, "estimate_node", record_thread)
    viewer = open_viewer(fit_two_leaves(make_two_leaf_data(0)))
    assert all(curve.has_band for curve in viewer.widget.drawing.curves.values())
    assert threads
    assert threading.main_thread() not in threads


def test_viewer_shows_no_tests_of_format_1(open_viewer):
    model = pickle.loads((HOME / "format-1" / "guide-multiple.pkcls").read_bytes())
    text = read_node_text(open_viewer(model), 1)
    assert "Fit it again for p-values" in text
    assert "< 0.001" not in text
    assert "Band" not in text


def test_widgets_say_that_weights_and_groups_are_used(open_widget, open_viewer):
    bench = open_widget(OWLogisticTree)
    for design, expected in ("weights", "proportions are weighted"), ("groups", "100 groups"):
        bench.send("data", make_noise(design, 0))
        assert expected in bench.messages("Information")
        assert expected in open_viewer(bench.output("model")).messages("Information")
