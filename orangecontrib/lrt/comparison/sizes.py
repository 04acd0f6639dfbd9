"""A model's size: how many coefficients, splits and leaf values it has."""

from typing import Any

import numpy as np
from Orange.classification import Model
from Orange.classification.majority import ConstantModel
from Orange.classification.naive_bayes import NaiveBayesModel
from Orange.tree import TreeModel

from ..forest_model import GuideForestModel
from ..model import LogisticTreeModel
from ..ordinary.model import OrdinaryLogisticModel


def model_size(model: Model) -> float:
    """NaN for a kind of model that has no such count, as nearest neighbours."""
    if isinstance(model, LogisticTreeModel):
        return sum(
            1 + (len(node.coefficients) if node.split is None else 0)
            for tree in model.trees.values()
            for node in tree.nodes.values()
        )
    if isinstance(model, OrdinaryLogisticModel):
        return model.estimates.n_coefficients
    if isinstance(model, GuideForestModel):
        return 2 * model.forest.n_leaves - model.forest.n_trees
    if isinstance(model, TreeModel):
        return model.node_count()
    if isinstance(model, ConstantModel):
        return len(model.dist) - 1
    if isinstance(model, NaiveBayesModel):
        return len(model.class_prob) + sum(np.size(own) for own in model.log_cont_prob)
    return _estimator_size(getattr(model, "skl_model", None))


def _estimator_size(estimator: Any) -> float:
    if hasattr(estimator, "tree_"):
        return estimator.tree_.node_count
    if hasattr(estimator, "estimators_"):
        parts = estimator.estimators_
        return sum(map(_estimator_size, parts.flat if isinstance(parts, np.ndarray) else parts))
    if hasattr(estimator, "coefs_"):
        return sum(map(np.size, estimator.coefs_ + estimator.intercepts_))
    if isinstance(getattr(estimator, "coef_", None), np.ndarray):
        return int(np.count_nonzero(estimator.coef_)) + np.size(estimator.intercept_)
    return np.nan
