"""How the widgets work in the background, on Orange's tasks."""

from collections.abc import Callable
from typing import Any

from AnyQt.QtCore import QObject
from AnyQt.QtCore import pyqtSignal as Signal
from Orange.widgets.utils.concurrent import ConcurrentMixin, ConcurrentWidgetMixin, TaskState
from Orange.widgets.widget import OWWidget

from orangecontrib.lrt.base_learner import Cancelled


def stop_if_cancelled(state: TaskState) -> None:
    if state.is_interruption_requested():
        raise Cancelled


def reporter(state: TaskState, start: float = 0, stop: float = 100) -> Callable[..., None]:
    """A callback for the part of the progress bar from `start` to `stop`."""
    told = ""

    def report(share: float = 0, status: str = "") -> None:
        nonlocal told
        stop_if_cancelled(state)
        state.set_progress_value(start + (stop - start) * share)
        if status != told:
            state.set_status(told := status)

    return report


class _LatestTaskOnly(ConcurrentMixin):
    def start(self, task: Callable[..., Any], *args: Any) -> None:
        super().start(task, *args)
        # Orange makes each task our child, which would keep its result until the widget closes.
        self._latest_task = self.task
        self.task.setParent(None)


class BackgroundMixin(_LatestTaskOnly, ConcurrentWidgetMixin):
    """Orange's ConcurrentWidgetMixin, whose memory does not grow with each task."""


class BackgroundWidget(OWWidget, BackgroundMixin, openclass=True):  # type: ignore[call-arg]
    """A widget that runs one task at a time."""

    def __init__(self) -> None:
        OWWidget.__init__(self)
        BackgroundMixin.__init__(self)

    def onDeleteWidget(self) -> None:
        self.shutdown()
        super().onDeleteWidget()


class Job(QObject, _LatestTaskOnly):
    """One of the kinds of task that a widget runs at once.

    Starting a task cancels the one before it, which is then never heard of again.
    """

    advanced = Signal(object)
    done = Signal(object)
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        QObject.__init__(self, parent)
        ConcurrentMixin.__init__(self)

    @property
    def is_running(self) -> bool:
        return self.task is not None

    def on_partial_result(self, result: Any) -> None:
        self.advanced.emit(result)

    def on_done(self, result: Any) -> None:
        self.done.emit(result)

    def on_exception(self, error: Exception) -> None:
        self.failed.emit(error)
