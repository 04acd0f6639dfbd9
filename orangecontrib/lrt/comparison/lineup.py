"""Who takes part in a comparison, under which name, and how far each has come."""

from collections.abc import Collection, Mapping

from Orange.base import Learner
from Orange.classification import MajorityLearner, NaiveBayesLearner, SimpleTreeLearner
from Orange.data.util import get_unique_names
from Orange.modelling import Fitter

from ..describing.phrases import names_words
from .entrants import BUILT_IN, Entrant
from .trial import Trial

# These read `Table.W`, though their `supports_weights` is False.
_WEIGHTED_LEARNERS = MajorityLearner, NaiveBayesLearner, SimpleTreeLearner


class Lineup:
    """A built-in model keeps its fits while it is left out, for when it is chosen again."""

    def __init__(self) -> None:
        self.connected: list[Entrant] = []
        self.forget_fits()

    def forget_fits(self) -> None:
        # New entrants, as a cancelled thread may yet add a fit to the old ones.
        self.built_in = {key: Entrant(own.make(), True) for key, own in BUILT_IN.items()}
        self.connected = [Entrant(own.learner) for own in self.connected]

    def named(self, chosen: Collection[str]) -> dict[str, Entrant]:
        entrants = {BUILT_IN[key].name: own for key, own in self.built_in.items() if key in chosen}
        for own in self.connected:
            entrants[get_unique_names(list(entrants), own.name)] = own
        return entrants

    def finished(self, chosen: Collection[str], trial: Trial | None) -> dict[str, Entrant]:
        entrants = self.named(chosen).items()
        return {name: own for name, own in entrants if trial is not None and own.is_finished(trial)}


def describe_ignored_weights(entrants: Mapping[str, Entrant], trial: Trial) -> list[str]:
    """Return a caution that names those of `entrants` that cannot train with `trial`'s weights."""
    if not trial.training_cases.design.has_sampling_weights:
        return []
    names = [name for name, own in entrants.items() if not _supports_weights(own.learner)]
    if not names:
        return []
    return [
        f"Does not support weights, and may ignore them in training: {names_words(names, 5)}."
        "\nIt is scored in the same way as the other models, which can put it at a disadvantage."
    ]


def _supports_weights(learner: Learner) -> bool:
    if isinstance(learner, Fitter):
        learner = learner.get_learner(Fitter.CLASSIFICATION)
    return bool(learner.supports_weights) or isinstance(learner, _WEIGHTED_LEARNERS)


def states(
    entrants: Mapping[str, Entrant], trial: Trial | None, status: str | None, stopped: bool
) -> dict[str, str]:
    """What to say of each model in place of its scores. `status` is None unless fits run."""
    words, is_first = {}, True
    for name, own in entrants.items():
        if own.error:
            words[name] = f"Failed: {own.error}"
        elif trial is not None and own.is_finished(trial):
            words[name] = "Scoring…"
        elif status is None:
            words[name] = "Stopped" * stopped
        elif is_first and trial is not None:
            count = f" {len(own.fits)} of {len(trial.tests)} done" * trial.cross_validated
            words[name], is_first = status or f"Fitting…{count}", False
        else:
            words[name] = "Waiting"
    return words
