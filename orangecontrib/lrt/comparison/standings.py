"""How the finished models stand: their scores, and their differences from the best."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import comb, inf, isnan
from typing import NamedTuple

import numpy as np
from Orange.base import Learner

from ..engine.columns import Floats
from .entrants import Entrant, Fit
from .inference import ALPHA, Estimate, estimate_difference, estimate_score
from .scores import SCORES, ScoreTerm, compute_score_terms
from .trial import Trial


class Question(NamedTuple):
    """All that the user can change without a refit."""

    score: str
    event: int
    cut_off: float


@dataclass(frozen=True, eq=False)
class Standing:
    name: str
    learner: Learner
    fits: list[Fit]
    probabilities: Floats  # held out, fold after fold
    scores: dict[str, Estimate]
    terms: list[ScoreTerm]  # of the chosen score
    size: float
    seconds: float


@dataclass(frozen=True, eq=False)
class Standings:
    trial: Trial
    question: Question
    models: list[Standing]
    best: Standing | None
    differences: dict[str, Estimate]  # each other model's score minus the best one's

    @property
    def event_words(self) -> str:
        target = self.trial.target
        return f"{target.name} = {target.values[self.question.event]}"

    def is_worse(self, model: Standing) -> bool:
        return model.name in self.differences and self.differences[model.name].p_value < ALPHA


def rank(trial: Trial, finished: Mapping[str, Entrant], question: Question) -> Standings:
    models = [_standing(name, own, trial, question) for name, own in finished.items()]
    sign = 1 if SCORES[question.score].lower_is_better else -1

    def merit(model: Standing) -> tuple[float, float]:
        value = model.scores[question.score].value
        return round(sign * value, 12), inf if isnan(model.size) else model.size

    best = min((model for model in models if not isnan(merit(model)[0])), key=merit, default=None)
    # The best is picked after the fact, so any pair could have been among those tested.
    pairs = comb(len(models), 2)
    differences = {
        model.name: estimate_difference(
            question.score, model.terms, best.terms, trial.held_out, pairs
        )
        for model in models
        if best is not None and model is not best
    }
    return Standings(trial, question, models, best, differences)


def _standing(name: str, entrant: Entrant, trial: Trial, question: Question) -> Standing:
    fits = [entrant.fits[fold] for fold in range(len(trial.tests))]
    probabilities = np.vstack([fit.probabilities for fit in fits])
    cases = trial.held_out
    terms = {
        key: compute_score_terms(key, cases, probabilities, question.event, question.cut_off)
        for key in SCORES
    }
    return Standing(
        name,
        entrant.learner,
        fits,
        probabilities,
        {key: estimate_score(key, terms[key], cases) for key in SCORES},
        terms[question.score],
        size=float(np.mean([fit.size for fit in fits]).round()),
        seconds=float(np.mean([fit.seconds for fit in fits])),
    )
