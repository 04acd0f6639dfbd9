import gc
import weakref

import pytest

from orangecontrib.lrt.widgets.owexportmodel import OWExportModel
from orangecontrib.lrt.widgets.owguideforest import OWGuideForest
from orangecontrib.lrt.widgets.owlogistictree import OWLogisticTree
from orangecontrib.lrt.widgets.owlogistictreeviewer import OWLogisticTreeViewer
from orangecontrib.lrt.widgets.owvariableroles import OWVariableRoles


class Result:
    pass


@pytest.mark.parametrize(
    "kind", [OWExportModel, OWGuideForest, OWLogisticTree, OWLogisticTreeViewer, OWVariableRoles]
)
def test_a_widget_lets_go_of_its_former_tasks_results(open_widget, kind):
    bench, results = open_widget(kind), []
    bench.widget.on_done = lambda result: results.append(weakref.ref(result))
    for _ in range(3):
        bench.widget.start(lambda state: Result())
        bench.wait()
    gc.collect()
    assert [result() for result in results[:-1]] == [None, None]
