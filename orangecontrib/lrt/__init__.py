"""Logistic regression trees for Orange."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .forest_learner import GuideForestLearner
    from .forest_model import GuideForestModel
    from .learner import LogisticTreeLearner
    from .model import LogisticTreeModel

__all__ = ["GuideForestLearner", "GuideForestModel", "LogisticTreeLearner", "LogisticTreeModel"]

_HOMES = {
    "GuideForestLearner": ".forest_learner",
    "GuideForestModel": ".forest_model",
    "LogisticTreeLearner": ".learner",
    "LogisticTreeModel": ".model",
}
_READER = ".guide_files.reader"  # importing it lets Orange open GUIDE's files

if "Orange" in sys.modules:
    import_module(_READER, __name__)


def __getattr__(name: str) -> Any:
    # On demand, so that the engine can be imported without Orange.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_module(_READER, __name__)
    return getattr(import_module(_HOMES[name], __name__), name)
