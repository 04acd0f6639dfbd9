"""What a model must say of the data that it predicts for.

Orange's Predictions and Test and Score show a model's errors but not its warnings, so the
toolbox listens here and puts them on the canvas.
"""

import sys
import warnings
from collections.abc import Callable

listeners: list[Callable[[str], None]] = []  # called in the thread that predicts


class DataWarning(UserWarning):
    """The data can be used, but may not be what the user thinks it is."""


class UnseenValuesWarning(DataWarning):
    """The data has categories that the training data did not."""


def tell(message: str, kind: type[DataWarning] = DataWarning) -> None:
    warnings.warn(message, kind, stacklevel=3)
    for listener in listeners:
        listener(message)


def is_canvas_running() -> bool:
    """Return whether this process is Orange's canvas, and not a script."""
    canvas = sys.modules.get("Orange.canvas")
    return getattr(canvas, "notification_server_instance", None) is not None
