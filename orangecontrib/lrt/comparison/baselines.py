"""The two built-in rivals of the trees. Orange's own, as they come, would lose unfairly."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from Orange.classification import Learner, Model
from Orange.data import Domain, Table
from Orange.util import dummy_callback
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from ..arrays import dense
from ..engine.columns import Floats
from ..engine.sampling import SamplingDesign
from ..preparing.sampling import read_sampling_design
from ..roles import predictors
from .grouped_fits import GroupBootstrapForest, compute_design_effect

MOST_INDICATORS = 100  # for one variable; its rarer categories share the remaining code
MIN_LEAF_ROWS = 10
_BATCH_SECONDS = 0.2
_MOST_ITERATIONS = 20_000
_MOST_NEWTON_COLUMNS = 500


class Encoder:
    """Standardised numbers and an indicator for each category. A missing value takes the mean."""

    def __init__(self, domain: Domain, X: Floats, weights: Floats | None = None) -> None:
        weights = np.ones(len(X)) if weights is None else weights
        self.levels = [
            _common_levels(values) if variable.is_discrete else None
            for variable, values in zip(domain.attributes, X.T, strict=True)
        ]
        columns = self._expand(X)
        known = ~np.isnan(columns)
        totals = np.where(known.any(axis=0), weights @ known, 1)
        self.means = weights @ np.nan_to_num(columns) / totals
        self.varies = np.fmax.reduce(columns) > np.fmin.reduce(columns)
        if not self.varies.any():
            raise ValueError("No predictor varies.")
        spreads = np.sqrt(weights @ np.nan_to_num((columns - self.means) ** 2) / totals)
        # Scaling a rare category's indicator would free it from the penalty.
        numeric = np.concatenate([[1] if own is None else 0 * own for own in self.levels]) == 1
        self.scales = np.where(numeric & self.varies, spreads, 1)

    def __call__(self, X: Floats) -> Floats:
        return np.nan_to_num(((self._expand(X) - self.means) / self.scales)[:, self.varies])

    def _expand(self, X: Floats) -> Floats:
        return np.hstack(
            [
                values if levels is None else np.where(np.isnan(values), np.nan, values == levels)
                for levels, values in zip(self.levels, X.T[:, :, None], strict=True)
            ]
        )


def _common_levels(codes: Floats) -> Floats:
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    if len(levels) == 2:
        return levels[1:]
    commonest = np.argsort(-counts, kind="stable")[:MOST_INDICATORS]
    return levels[commonest[counts[commonest] > 1]]


class BaselineModel(Model):
    def __init__(self, domain: Domain, encode: Encoder, skl_model: Any) -> None:
        super().__init__(domain)
        self.encode, self.skl_model = encode, skl_model

    def predict(self, X: Any) -> Floats:
        probabilities = np.zeros((X.shape[0], len(self.domain.class_var.values)))
        seen = self.skl_model.classes_
        probabilities[:, seen] = self.skl_model.predict_proba(self.encode(dense(X)))
        return probabilities


class _Baseline(Learner):
    __returns__ = BaselineModel
    supports_weights = True

    def __call__(
        self, data: Table, progress_callback: Callable[..., object] | None = None
    ) -> BaselineModel:
        """Fit. `progress_callback(share)` may cancel by raising."""
        classes = dense(data.Y).ravel()
        rows, design = read_sampling_design(data, np.flatnonzero(~np.isnan(classes)))
        domain = Domain(predictors(data.domain), data.domain.class_var)
        X = dense(data.X)[np.ix_(rows, [data.domain.index(var) for var in domain.attributes])]
        encode = Encoder(domain, X, design.weights)
        report = progress_callback or dummy_callback
        fitted = self._fit(encode(X), classes[rows].astype(int), design, report)
        model = BaselineModel(domain, encode, fitted)
        model.name, model.used_vals = self.name, [fitted.classes_]
        return model

    def _fit(
        self, X: Floats, classes: np.ndarray, design: SamplingDesign, report: Callable[..., object]
    ) -> Any:
        raise NotImplementedError


class PlainLogisticLearner(_Baseline):
    """Its light ridge penalty keeps the fit finite where the classes are separable."""

    def _fit(
        self, X: Floats, classes: np.ndarray, design: SamplingDesign, report: Callable[..., object]
    ) -> Any:
        # Newton's method is many times faster on long tables, but its Hessian must fit in memory.
        by_newton = len(np.unique(classes)) == 2 and X.shape[1] <= _MOST_NEWTON_COLUMNS
        solver = "newton-cholesky" if by_newton else "lbfgs"
        # Dependent rows would outweigh the penalty as if they were so many independent ones.
        weights = design.weights / compute_design_effect(X, classes, design)
        fitted = LogisticRegression(C=1, tol=1e-6, max_iter=_MOST_ITERATIONS, solver=solver)
        fitted.fit(X, classes, sample_weight=weights)
        if fitted.n_iter_.max() >= _MOST_ITERATIONS:
            raise ValueError("The fit did not converge.")
        return fitted


class SoundForestLearner(_Baseline):
    """Leaves of ten rows or more, as smaller ones give probabilities that are too extreme."""

    def __init__(self, trees: int = 500) -> None:
        super().__init__()
        self.trees = trees

    def _fit(
        self, X: Floats, classes: np.ndarray, design: SamplingDesign, report: Callable[..., object]
    ) -> Any:
        if design.groups is not None or (design.weights != 1).any():
            min_leaf_rows = round(MIN_LEAF_ROWS * compute_design_effect(X, classes, design))
            return GroupBootstrapForest(self.trees, min_leaf_rows).fit(X, classes, design, report)
        # The forest is the same however it is cut into batches.
        forest = RandomForestClassifier(
            min_samples_leaf=MIN_LEAF_ROWS, random_state=0, warm_start=True
        )
        X, grown, batch = np.asarray(X, np.float32), 0, 1
        while grown < self.trees:
            report(grown / self.trees)
            grown, start = min(grown + batch, self.trees), time.perf_counter()
            forest.set_params(n_estimators=grown).fit(X, classes)
            seconds = max(time.perf_counter() - start, 1e-3)
            batch = max(1, int(batch * _BATCH_SECONDS / seconds))
        return forest
