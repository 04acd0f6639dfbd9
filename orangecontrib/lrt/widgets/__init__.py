"""The Logistic Trees category of Orange's toolbox."""

from importlib.resources import files

import orangecontrib.lrt.guide_files.reader  # noqa: F401  (the File widget then opens .dsc files)
from orangecontrib.lrt import notices


def icon_path(name: str) -> str:
    return str(files("orangecontrib.lrt.icons") / f"{name}.svg")


def _show_on_canvas(message: str) -> None:
    if notices.is_canvas_running():
        from orangecontrib.lrt.views.canvas_notices import show  # late, for Orange's start-up

        show(message)


# Here, as a loaded model may predict in a workflow that has none of our widgets.
notices.listeners.append(_show_on_canvas)

NAME = "Logistic Trees"
DESCRIPTION = "Trees with a logistic regression in each leaf"
ICON = icon_path("Category")
BACKGROUND = "#F6D3C0"
PRIORITY = 5
