"""Load Model can send any model to the widgets that take a logistic tree."""

import pytest
from Orange.base import Model
from Orange.classification import TreeLearner

from orangecontrib.lrt import GuideForestLearner
from orangecontrib.lrt.ordinary.learner import OrdinaryLogisticLearner
from orangecontrib.lrt.widgets.owexportmodel import OWExportModel
from orangecontrib.lrt.widgets.owlogistictreeviewer import OWLogisticTreeViewer
from tests.tables import fit, mixed


@pytest.mark.parametrize("widget_class", [OWLogisticTreeViewer, OWExportModel])
def test_another_kind_of_model_is_named_and_refused(open_widget, widget_class):
    data, bench = mixed(n=100), open_widget(widget_class)
    widget, tree = bench.widget, fit(data)
    assert widget.Inputs.model.type is Model  # or the canvas would never deliver it
    for learner in GuideForestLearner(n_trees=2), OrdinaryLogisticLearner([]), TreeLearner():
        bench.send("model", tree)
        assert not bench.messages("Error")
        bench.send("model", other := learner(data))
        assert f"'{other.name}' is not a logistic tree" in bench.messages("Error")
        assert not (widget.text if widget_class is OWExportModel else widget.drawing)
