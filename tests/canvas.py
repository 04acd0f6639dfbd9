"""A real workflow of our widgets, which a test builds, saves and opens."""

import io
import pkgutil
import time
from importlib import import_module

from AnyQt.QtCore import QEvent
from AnyQt.QtWidgets import QApplication
from orangecanvas.registry import CategoryDescription, WidgetDescription, WidgetRegistry
from orangecanvas.scheme.readwrite import PickleFallback
from orangewidget.utils.signals import LazyValue
from orangewidget.workflow.widgetsscheme import WidgetsScheme

from orangecontrib.lrt import widgets

GIVE_UP = 300  # seconds; only so that a workflow that hangs fails

WIDGETS = {
    own.name: own
    for module in pkgutil.iter_modules(widgets.__path__, f"{widgets.__name__}.")
    for name, own in vars(import_module(module.name)).items()
    if name.startswith("OW") and getattr(own, "__module__", "") == module.name
}


class Canvas:
    """Its nodes go by their titles. `more` are widget classes beside ours."""

    def __init__(self, saved=None, more=()):
        self.scheme, self.registry = WidgetsScheme(), WidgetRegistry()
        self.signals = self.scheme.signal_manager
        self.signals.set_max_active(3)
        self.registry.register_category(CategoryDescription(name="All"))
        for own in *WIDGETS.values(), *more:
            description = own.get_widget_description() | {"category": "All"}
            description["qualified_name"] = f"{own.__module__}.{own.__name__}"
            self.registry.register_widget(WidgetDescription(**description))
        if saved is not None:
            self.scheme.load_from(
                io.BytesIO(saved), registry=self.registry, pickle_fallback=PickleFallback.NONE
            )

    def __getitem__(self, title):
        return self.scheme.widget_for_node(self.node(title))

    def node(self, title):
        (node,) = (node for node in self.scheme.nodes if node.title == title)
        return node

    def add(self, title, name, settings=None):
        (description,) = (own for own in self.registry.widgets() if own.name == name)
        self.scheme.new_node(description, title, properties=dict(settings or {}))

    def link(self, source, output, sink, into):
        source, sink = self.node(source), self.node(sink)
        self.scheme.new_link(source, source.output_channel(output), sink, sink.input_channel(into))

    def outputs(self, title):
        """What the widget last sent on each of its outputs."""
        node, sent = self.node(title), {}
        for channel in node.output_channels():
            states = self.signals._SignalManager__node_outputs[node]
            value = next(iter(states[channel].outputs.values()), None)
            sent[channel.name] = value.get_value() if LazyValue.is_lazy(value) else value
        return sent

    def save(self):
        self.scheme.save_to(stream := io.BytesIO())
        return stream.getvalue()

    def step(self):
        """A turn of the event loop, without the canvas's pause before it passes signals on."""
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.DeferredDelete)
        while self.signals.process_next():
            pass

    def at_work(self):
        widgets = map(self.scheme.widget_for_node, self.scheme.nodes)
        jobs = "fitting", "scoring", "selecting"
        return [
            widget
            for widget in widgets
            if any(getattr(getattr(widget, job, widget), "task", None) for job in jobs)
        ]

    def settle(self):
        deadline, quiet = time.monotonic() + GIVE_UP, 0
        while quiet < 3:
            assert time.monotonic() < deadline, "the workflow did not come to an end"
            self.step()
            quiet = 0 if self.at_work() or self.signals.has_pending() else quiet + 1
            time.sleep(0.003)

    def close(self):
        self.scheme.clear()
        self.signals.stop()
        self.scheme.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.DeferredDelete)
