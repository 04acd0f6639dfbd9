"""Why an equation is not the plain maximum-likelihood fit, in a student's words."""

from typing import NamedTuple

from ..engine.settings import Settings
from ..engine.tree import Node


class Adjustment(NamedTuple):
    mark: str  # beside an equation
    gist: str  # for a table's cell
    meaning: str

    @property
    def sentence(self) -> str:
        return f"{self.mark.capitalize()}: {self.meaning}."


SMOOTHED = Adjustment(
    "smoothed",
    "blended with the rest of the data",
    "to predict new rows better, the node's own fit is blended with what the rest of the data "
    "suggests. The more rows it has, the less that changes it. It is no sign of a problem",
)
SHRUNK = Adjustment(
    "shrunk",
    "slopes held back against chance",
    "the slopes are held back (a ridge penalty), so that many terms do not follow chance patterns",
)
ONE_OUTCOME = Adjustment(
    "one outcome",
    "kept short of 0% and 100%",
    "all the node's rows have the same outcome, so its probability is kept short of 0% and 100%",
)
SEPARATED = Adjustment(
    "separated",
    "slopes kept finite",
    "some of the node's rows can be told apart perfectly, so its slopes are kept from growing "
    "without end",
)
ADJUSTMENTS = SMOOTHED, SHRUNK, ONE_OUTCOME, SEPARATED


def adjustment_of(node: Node, settings: Settings) -> Adjustment | None:
    if not node.penalised:
        return None
    if not node.equation.terms and not 0 < node.events < node.n:
        return ONE_OUTCOME
    if settings.leaf_model == "multiple":
        return SHRUNK
    if settings.leaf_model == "simple" and not settings.textbook and node.number > 1:
        return SMOOTHED
    return SEPARATED
