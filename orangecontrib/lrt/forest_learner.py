"""The learner of a GUIDE forest, which also scores variables for Orange's Rank widget."""

from collections.abc import Callable, Iterable
from dataclasses import fields, replace

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.preprocess.preprocess import Preprocess
from Orange.preprocess.score import LearnerScorer
from Orange.util import dummy_callback

from .base_learner import FITTING, PREPARING, BaseLearner
from .engine.cases import Cases, encode
from .engine.columns import Floats
from .engine.forest.settings import ForestSettings
from .engine.loader import load_modules
from .engine.progress import Progress
from .forest_model import GuideForestModel, OutOfBag
from .importance import Importance
from .preparing.row_keepers import warn_of_row_keepers
from .preparing.training import Notes, prepare
from .roles import Role, declared_role

SHUFFLING = "Measuring importance"


class GuideForestLearner(BaseLearner, LearnerScorer):
    """Many unpruned GUIDE trees on bootstrap samples, whose leaves' class shares are averaged.

    Parameters
    ----------
    n_trees : the number of trees
    max_features : the variables that a node draws and tests. None is a third of them, plus one.
    min_leaf : the fewest cases in a leaf. None is a two-hundredth of the cases, and at least 5.
    random_state : the seed of the samples, and of the shuffles for importance
    n_jobs : the number of threads, or -1 for all. The forest does not depend on it.
    preprocessors : Orange preprocessors to apply first. None are needed.
    """

    __returns__ = GuideForestModel
    _PARAMETERS = tuple(own.name for own in fields(ForestSettings))
    feature_type, class_type, supports_sparse_data = Variable, DiscreteVariable, True

    def __init__(
        self,
        n_trees: int = 500,
        max_features: int | None = None,
        min_leaf: float | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        preprocessors: Preprocess | Iterable[Preprocess] | None = None,
    ) -> None:
        arguments = dict(locals())
        super().__init__(preprocessors=preprocessors)
        self._store(arguments)
        self.settings()

    @property
    def fitted_parameters(self) -> list:
        """For Parameter Fitter, which takes whole numbers, and needs both ends for a None."""
        return [
            self.FittedParameter("n_trees", "Number of trees", int, 1, None),
            self.FittedParameter("min_leaf", "Fewest rows in a leaf", int, 1, 1000),
        ]

    def settings(self) -> ForestSettings:
        return ForestSettings(**self._own_params())

    def importance(
        self, data: Table, progress_callback: Callable[..., object] | None = None
    ) -> Importance:
        """Score the variables. This needs no forest, and of the settings reads only the seed."""
        report = progress_callback or dummy_callback
        return self._importance(self._preprocessed(data, report), report)

    def score(self, data: Table) -> tuple[Floats, tuple[Variable, ...]]:
        """For Rank. A variable that is left out scores 0."""
        data = self._preprocessed(data, dummy_callback)
        found = self._importance(data, dummy_callback)
        scores = dict(zip(found.names, found.scores, strict=True))
        variables = data.domain.attributes
        return np.array([scores.get(variable.name, 0.0) for variable in variables]), variables

    def _importance(self, data: Table, report: Callable[..., object]) -> Importance:
        progress = Progress(lambda share: report(share, SHUFFLING))
        cases, _ = self._encode(data, progress, report)
        from .engine.forest.importance import importance

        names = [column.name for column in cases.split_columns]
        return Importance.ranked(names, *importance(cases, self.settings(), progress))

    def _fit(self, data: Table, report: Callable[..., object]) -> GuideForestModel:
        progress = Progress(lambda share: report(share, FITTING))
        cases, notes = self._encode(data, progress, report)
        warn_of_row_keepers(notes.row_keepers)
        from .engine.forest.fit import fit_forest

        target = data.domain.class_var
        # A tree's leaves are too small to hold a class of heavy rows in its true proportion.
        class_weights, design = cases.sampling.factor_class_weights(
            cases.classes, len(target.values)
        )
        forest, unseen = fit_forest(replace(cases, sampling=design), self.settings(), progress)
        model = GuideForestModel(
            Domain(data.domain.attributes, target), forest,
            np.bincount(cases.classes, cases.sampling.weights, len(target.values)).tolist(),
            class_weights.tolist(), self._own_params(), notes,
        )  # fmt: skip
        probabilities = model.probabilities(unseen)
        model.out_of_bag = OutOfBag.measure(probabilities, cases.classes, cases.sampling)
        return model

    def _encode(
        self, data: Table, progress: Progress, report: Callable[..., object]
    ) -> tuple[Cases, Notes]:
        settings = self.settings().of_a_tree()
        training = prepare(data, settings, None, progress.advance, with_pilot=False)
        cases = encode(
            training.columns, training.values, training.classes, training.sampling,
            n_jobs=settings.n_jobs, check=progress.advance,
        )  # fmt: skip
        load_forest_kernels(lambda: report(0, PREPARING))
        unused = {
            variable.name: f"the role is '{role.value}', and a forest only splits"
            for variable in data.domain.attributes
            if (role := declared_role(variable)) in (Role.FIT, Role.PILOT)
        }
        return cases, replace(training.notes, left_out=training.notes.left_out | unused)


def load_forest_kernels(waiting: Callable[[], object]) -> None:
    load_modules(("forest.fit", "forest.importance"), waiting)
