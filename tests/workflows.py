"""`python workflows.py`: use the installed add-on as a student does, and print what it gave.

It looks up each widget's help, runs each example workflow to its end, and does its lab.
"""

import json
import sys
import time
import traceback
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import AnyQt.QtWebEngineWidgets  # noqa: F401  (must precede the QApplication)
from AnyQt.QtCore import QUrl
from AnyQt.QtGui import QIcon
from AnyQt.QtWidgets import QApplication
from labs import LABS
from Orange.canvas.config import Config
from orangecanvas.application import examples
from orangecanvas.help import HelpManager
from orangecanvas.registry import WidgetRegistry
from orangecanvas.scheme.readwrite import PickleFallback

GIVE_UP = 300  # seconds; only so that a workflow that hangs fails


class Canvas:
    """An open workflow. Its widgets go by their titles."""

    def __init__(self, path, config, registry):
        self.scheme = scheme = config.workflow_constructor()
        scheme.set_runtime_env("basedir", str(path.parent))
        self.complaints = set()
        scheme.load_from(
            str(path),
            registry=registry,
            pickle_fallback=PickleFallback.RESTRICTED,
            # The canvas answers such a warning with its security dialog.
            warning_handler=lambda warning: self.complaints.add(repr(warning)),
        )
        self.widgets = {node.title: scheme.widget_for_node(node) for node in scheme.nodes}

    def __getitem__(self, title):
        return self.widgets[title]

    def received(self, title):
        (link,) = (link for link in self.scheme.links if link.sink_node.title == title)
        (value,) = self.scheme.signal_manager.link_contents(link).values()
        return value.get_value() if hasattr(value, "get_value") else value

    def settle(self):
        deadline, quiet = time.monotonic() + GIVE_UP, 0
        while quiet < 5:
            if time.monotonic() > deadline:
                raise TimeoutError("the workflow did not come to an end")
            QApplication.processEvents()
            time.sleep(0.01)
            quiet = 0 if self._is_busy() else quiet + 1
        self.complaints |= {
            f"{title}: {message}"
            for title, widget in self.widgets.items()
            for message in (*widget.Error.active, *widget.Warning.active)
        }

    def _is_busy(self):
        return self.scheme.signal_manager.has_pending() or any(
            widget.isInvalidated() or widget.processingState or getattr(widget, "task", None)
            for widget in self.widgets.values()
        )


def run(path, config, registry):
    canvas, answers = Canvas(path, config, registry), []
    # Qt hands the exceptions of slots to this hook.
    sys.excepthook = lambda *error: canvas.complaints.update(traceback.format_exception(*error))
    try:
        canvas.settle()
        for figures in LABS[path.stem](canvas):
            answers.append([each if isinstance(each, str) else float(each) for each in figures])
    except Exception:
        canvas.complaints.add(traceback.format_exc())
    sys.excepthook = sys.__excepthook__
    return {"complaints": sorted(canvas.complaints), "answers": answers}


def describe(widget, manager):
    try:
        url = manager.search(QUrl(f"help://search?id={widget.qualified_name}"))  # as F1 asks
    except KeyError:
        url = QUrl()
    drawn = not QIcon(widget.icon).pixmap(32).isNull()
    icon = sha256(Path(widget.icon).read_bytes()).hexdigest() if drawn else None
    return {"help": url.toLocalFile(), "icon": icon}


def main():
    audited = set()
    sys.addaudithook(lambda event, _: audited.add(event))
    application = QApplication(sys.argv)
    config, registry, manager = Config(), WidgetRegistry(), HelpManager()
    config.widget_discovery(registry).run(config.widgets_entry_points())
    manager.set_registry(registry)
    folder = Path(str(files("orangecontrib.lrt.tutorials")))
    offered = [Path(example.abspath()) for example in examples.workflows(config)]
    result = {
        "loaded at start": list(sys.modules),
        "folder": str(folder),
        "widgets": {own.name: describe(own, manager) for own in registry.widgets("Logistic Trees")},
        "workflows": {
            path.stem: run(path, config, registry) for path in offered if path.parent == folder
        },
    }
    print(json.dumps(result | {"audited": list(audited)}))
    application.quit()


if __name__ == "__main__":
    main()
