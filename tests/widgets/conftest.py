import pytest
from AnyQt.QtTest import QTest
from orangewidget.tests.base import DummySignalManager

from orangecontrib.lrt.widgets.owlogistictreeviewer import OWLogisticTreeViewer
from tests.widgets.viewing import Viewer


class Bench:
    """One widget, with its signals in the test's hands."""

    def __init__(self, qtbot, widget_class, settings):
        self.qtbot, self.signals = qtbot, DummySignalManager()
        self.widget = widget_class.__new__(
            widget_class, signal_manager=self.signals, stored_settings=settings
        )
        self.widget.__init__()
        self.widget.show()
        qtbot.wait(1)

    def send(self, name, value, wait=True):
        signal = getattr(self.widget.Inputs, name)
        getattr(self.widget, signal.handler)(value)
        self.widget.handleNewSignals()
        if wait:
            self.wait()

    def wait(self):
        self.qtbot.waitUntil(lambda: not self.widget.isInvalidated(), timeout=90_000)

    def output(self, name):
        self.wait()
        return self.signals.get_output(self.widget, getattr(self.widget.Outputs, name).name)

    def messages(self, level):
        return "\n".join(str(message) for message in getattr(self.widget, level).active)

    def settings(self):
        return self.widget.settingsHandler.pack_data(self.widget)


@pytest.fixture
def open_widget(qtbot):
    benches = []

    def open_one(widget_class, settings=None):
        benches.append(Bench(qtbot, widget_class, settings))
        return benches[-1]

    yield open_one
    for bench in benches:
        bench.widget.onDeleteWidget()
        bench.widget.hide()
        bench.widget.deleteLater()


@pytest.fixture
def open_viewer(open_widget):
    def open_one(model=None, data=None, settings=None):
        viewer = Viewer(open_widget(OWLogisticTreeViewer, settings))
        if data is not None:
            viewer.send("data", data)
        if model is not None:
            viewer.send("model", model)
        QTest.qWait(1)
        return viewer

    return open_one
