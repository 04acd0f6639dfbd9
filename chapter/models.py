"""The chapter's models, fitted with its settings."""

from Orange.base import Learner
from Orange.data import Table

from orangecontrib.lrt import LogisticTreeLearner
from orangecontrib.lrt.comparison.entrants import Entrant, fit_entrants
from orangecontrib.lrt.comparison.findings import Findings, find
from orangecontrib.lrt.comparison.standings import Question
from orangecontrib.lrt.comparison.trial import plan_trial
from orangecontrib.lrt.forest_learner import GuideForestLearner
from orangecontrib.lrt.ordinary.learner import OrdinaryLogisticLearner
from orangecontrib.lrt.ordinary.model_list import Entry
from orangecontrib.lrt.ordinary.picture import View
from orangecontrib.lrt.ordinary.study import OWN_ROWS, Rules, Selection, Study, Workbench
from orangecontrib.lrt.ordinary.terms import Factor, as_terms, interactions, own_slopes

from .data import splitting_only

CRASH_LEAF = 65
_RULES = Rules(None, OWN_ROWS)
_SLOPES = as_terms([Factor("D", "log"), "L"])
_MAIN = as_terms([*_SLOPES, "S"])
EQUATIONS = {
    "1.1": _SLOPES[1:],
    "1.2": _SLOPES[:1],
    "1.3": _SLOPES,
    "1.4": _SLOPES + interactions(_SLOPES, 2),
    "1.5": _MAIN,
    "1.6": as_terms(_MAIN + own_slopes(_SLOPES, "S", None)),
    "1.7": _MAIN + interactions(_MAIN, 2),
    "1.8": _MAIN + interactions(_MAIN, 3),
    "1.9": as_terms(_MAIN + own_slopes(_SLOPES, "S", "BF") + own_slopes(_SLOPES, "S", "BS")),
}
_ENTRIES = [Entry(number, terms) for number, terms in EQUATIONS.items()]


def studies(blowdown: Table) -> dict[str, Study]:
    """What Logistic Models shows of each equation."""
    bench = Workbench(blowdown)
    return {own.name: bench.study(_ENTRIES, at, _RULES, View()) for at, own in enumerate(_ENTRIES)}


def chosen_by_aic(blowdown: Table) -> Selection:
    start = list(EQUATIONS).index("1.5")
    return Workbench(blowdown).select(_ENTRIES, start, _RULES, order=3, all_variables=False)


def tree_learners(node_model: str) -> dict[str, Learner]:
    """GUIDE, LOTUS and MOB. In MOB's simple tree every node has the regressor L."""
    roles = [lambda data: splitting_only(data, "D")] if node_model == "simple" else None
    return {
        "GUIDE": LogisticTreeLearner(node_model, textbook=True),
        "LOTUS": LogisticTreeLearner(node_model, method="lotus"),
        "MOB": LogisticTreeLearner(node_model, method="mob", textbook=True, preprocessors=roles),
    }


def fitted_values(blowdown: Table, node_model: str) -> Findings:
    """Compare Classifiers' findings where the test data is the training data."""
    learners = {
        "Model 1.9": OrdinaryLogisticLearner(EQUATIONS["1.9"]),
        "GUIDE forest": GuideForestLearner(),
        **tree_learners(node_model),
    }
    entrants = {name: Entrant(learner) for name, learner in learners.items()}
    trial = plan_trial(blowdown, blowdown)
    fit_entrants(trial, list(entrants.values()))
    for name, entrant in entrants.items():
        if entrant.error:
            raise ValueError(f"{name} could not be fitted: {entrant.error}")
    return find(trial, entrants, Question("log_loss", 1, 0.5))
