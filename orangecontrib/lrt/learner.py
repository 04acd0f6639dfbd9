"""The learner: a table in, a logistic tree model out."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import fields

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.preprocess.preprocess import Preprocess
from Orange.preprocess.score import LearnerScorer
from Orange.util import dummy_callback

from .base_learner import FITTING, PREPARING, BaseLearner
from .engine.cases import encode
from .engine.columns import Floats
from .engine.inference.tree_estimator import EstimateCache, EstimationData
from .engine.loader import load_kernels
from .engine.progress import Progress
from .engine.reliance import reliance
from .engine.settings import Settings
from .model import LogisticTreeModel
from .preparing.row_keepers import warn_of_row_keepers
from .preparing.training import prepare


class LogisticTreeLearner(BaseLearner, LearnerScorer):
    """GUIDE's logistic regression tree: split the data, and fit a logistic model in each part.

    Parameters
    ----------
    node_model : "simple" (the best single regressor), "multiple", "stepwise" or "constant"
    method : "guide", "lotus", "mob" or "cart". CART's leaves are constant. MOB is not pruned, and
        fits the same regressors in every node: with "simple", the numeric ones.
    max_depth : the most splits on the way to a leaf. 0 is the root alone; None chooses.
    min_leaf : the fewest cases in a leaf. None chooses from the data's size.
    prune : whether cross-validation chooses a subtree
    folds : the number of folds for that
    se_rule : take the smallest subtree within so many standard errors of the best
    target_class : the event's name. None is the second of two classes, or else a tree a class.
    textbook : with GUIDE, follow Loh's chapter to the letter; with MOB, use partykit's statistic
    random_state : the seed of the forest and the folds
    n_jobs : the number of threads, or -1 for all. The tree does not depend on it.
    preprocessors : Orange preprocessors to apply first. None are needed.
    stepwise_by : "bic" or "aic", by which a stepwise model chooses its terms
    alpha : MOB splits while a test's adjusted p-value is at most this
    criterion : CART's impurity, "gini" or "entropy"
    prune_by : what CART's cross-validation counts, "misclassification" or "deviance"
    """

    __returns__ = LogisticTreeModel
    feature_type, class_type, supports_sparse_data = Variable, DiscreteVariable, True
    _PARAMETERS = (*(own.name for own in fields(Settings)), "target_class")

    def __init__(
        self,
        node_model: str = "simple",
        method: str = "guide",
        max_depth: int | None = None,
        min_leaf: float | None = None,
        prune: bool = True,
        folds: int = 10,
        se_rule: float = 0.5,
        target_class: str | None = None,
        textbook: bool = False,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        preprocessors: Preprocess | Iterable[Preprocess] | None = None,
        stepwise_by: str = "bic",
        alpha: float = 0.05,
        criterion: str = "gini",
        prune_by: str = "misclassification",
    ) -> None:
        arguments = dict(locals())
        super().__init__(preprocessors=preprocessors)
        self._store(arguments)
        self.settings()

    def _fit(self, data: Table, report: Callable[..., object]) -> LogisticTreeModel:
        settings = self.settings()
        progress = Progress(lambda share: report(share, FITTING))
        training = prepare(data, settings, self.target_class, progress.advance)
        warn_of_row_keepers(training.notes.row_keepers)
        cases = encode(
            training.columns, training.values, training.classes, training.sampling, training.pilot,
            textbook=settings.is_plain, n_jobs=settings.n_jobs, check=progress.advance,
            merge=not (settings.method == "mob" and settings.textbook),  # which tests the row order
        )  # fmt: skip
        training = training._replace(values=cases.values)  # frees ours, if rows were merged
        load_kernels(lambda: report(0, PREPARING), settings)
        from .engine.fit import fit_trees

        trees = fit_trees(cases, training.events, settings, progress)
        names = data.domain.class_var.values
        values = dict(zip((column.name for column in cases.columns), cases.values, strict=True))
        estimates = {
            names[event]: EstimateCache(
                tree.grown, {}, EstimationData(values, cases.classes == event, cases.sampling)
            )
            for event, tree in zip(training.events, trees, strict=True)
        }
        return LogisticTreeModel(
            Domain(data.domain.attributes, data.domain.class_var),
            {names[event]: tree for event, tree in zip(training.events, trees, strict=True)},
            estimates,
            np.bincount(training.classes, training.sampling.weights, len(names)).tolist(),
            self._own_params(),
            training.notes,
        )

    def score(self, data: Table) -> tuple[Floats, tuple[Variable, ...]]:
        """For Rank: the log loss that the fitted trees gain when a variable is shuffled."""
        data = self._preprocessed(data, dummy_callback)
        trees = self._fit(data, dummy_callback).trees.values()
        rows = prepare(data, self.settings(), self.target_class, lambda: None)
        values = {column.name: own for column, own in zip(rows.columns, rows.values, strict=True)}
        weights = rows.sampling.weights
        scores: Counter[str] = Counter()
        for event, tree in zip(rows.events, trees, strict=True):
            is_event = rows.classes == event
            scores.update(reliance(tree, values, is_event, weights, self.random_state))
        variables = data.domain.attributes
        return np.array([scores[variable.name] for variable in variables], float), variables

    @property
    def fitted_parameters(self) -> list:
        """For Parameter Fitter, which takes whole numbers, and needs both ends for a None."""
        return [
            self.FittedParameter("max_depth", "Greatest depth", int, 0, 12),
            self.FittedParameter("min_leaf", "Fewest rows in a leaf", int, 1, 1000),
        ]

    def settings(self) -> Settings:
        return Settings.in_effect(self.params)
