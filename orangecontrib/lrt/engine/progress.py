"""Progress reports and cancelling, across threads."""

from collections.abc import Callable
from threading import Lock
from time import monotonic

Callback = Callable[[float], object]

_INTERVAL = 0.02  # seconds between reports


class Progress:
    """Adds up the work done. The callback cancels by raising, and then every thread stops."""

    def __init__(self, callback: Callback) -> None:
        self._callback = callback
        self._lock = Lock()
        self._done = 0.0
        self._due = 0.0
        self._stop: BaseException | None = None

    def advance(self, share: float = 0.0) -> None:
        with self._lock:
            if self._stop is not None:
                raise self._stop
            self._done += share
            if monotonic() >= self._due:
                self._due = monotonic() + _INTERVAL
                try:
                    self._callback(min(self._done, 1.0))
                except BaseException as stop:
                    self._stop = stop
                    raise
