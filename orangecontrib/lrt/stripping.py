"""Copying preprocessing steps without training rows, through the object graph that pickle writes.

Rows that a step does not need to predict are left out. Any others are an error, so that a step of
an unknown type cannot bring them into a saved model.
"""

import io
import pickle
from collections.abc import Collection, Sized
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from Orange.base import Model
from Orange.classification.rules import Rule
from Orange.data import DiscreteVariable, Domain, Instance, Table, Variable
from Orange.preprocess.impute import ReplaceUnknowns
from Orange.preprocess.transformation import Identity, Lookup
from Orange.regression.mean import MeanModel
from Orange.statistics import distribution
from Orange.tree import Node
from sklearn.cluster import KMeans
from sklearn.cross_decomposition import PLSRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR, NuSVC, NuSVR

from .lineage import find_indicator, simplify_step

_TABLE_TYPES = Table, Instance, pd.DataFrame, pd.Series, distribution.Continuous
_INSTANCE_BASED_MODELS = KNeighborsClassifier, KNeighborsRegressor, SVC, SVR, NuSVC, NuSVR
# Attributes that hold training rows, values or level names, and that predicting does not read.
_UNNEEDED_ATTRIBUTES: dict[type, tuple[str, ...]] = {
    Model: ("original_data", "instances"),
    Node: ("subset", "value", "description"),
    Rule: ("covered_examples", "parent_rule"),
    MeanModel: ("dist",),
    KMeans: ("labels_",),
    PLSRegression: ("_x_scores", "_y_scores", "x_scores_", "y_scores_"),
}
# Modules whose objects hold only parameters once those attributes are cleared.
_PARAMETER_MODULES = (
    "Orange.base",
    "Orange.classification.",
    "Orange.clustering.kmeans",
    "Orange.data.",
    "Orange.ensembles.",
    "Orange.preprocess.",
    "Orange.projection.base",
    "Orange.projection.pca",
    "Orange.projection.som",
    "Orange.regression.",
    "Orange.tree",
    "Orange.widgets.data.",
    "Orange.widgets.unsupervised.owsom",
    "catboost.",
    "dateutil.",
    "numpy.random.",
    "orangecontrib.lrt.",
    "sklearn.cluster._kmeans",
    "sklearn.cross_decomposition.",
    "sklearn.decomposition._incremental_pca",
    "sklearn.decomposition._pca",
    "sklearn.decomposition._sparse_pca",
    "sklearn.decomposition._truncated_svd",
    "sklearn.ensemble.",
    "sklearn.linear_model.",
    "sklearn.neural_network.",
    "sklearn.preprocessing._label",
    "sklearn.tree.",
    "xgboost.",
)
# In an object from another module, an attribute with more values is taken for training rows.
_MAX_PARAMETER_COUNT = 32
_PROTOCOL = 4


class UnsavableModelError(pickle.PicklingError, ValueError, OSError):
    """A model cannot be saved without training data.

    It is an `OSError` because Save Model shows only those as a message.
    """


class TrainingRowsError(Exception):
    """An object that pickle would write holds training rows. The argument names its type."""


def copy_without_rows(value: Any, identifiers: Collection[str] = ()) -> Any:
    """Return a deep copy of `value` without training rows, or raise `TrainingRowsError`.

    In the copy, the categories named in `identifiers` have numbers for levels.
    """
    buffer = io.BytesIO()
    _StrippingPickler(buffer, identifiers).dump(value)
    return pickle.loads(buffer.getvalue())


def has_training_rows(value: Any) -> bool:
    """Return whether `copy_without_rows` would refuse `value`."""
    try:
        _StrippingPickler(io.BytesIO(), ()).dump(value)
    except TrainingRowsError:
        return True
    except (pickle.PicklingError, AttributeError, TypeError):
        pass  # such as a lambda, which stops pickle itself
    return False


def get_anonymous_name(variable: Variable) -> str:
    """Return the name of `variable`, with the level's number for the level in a one-hot name."""
    indicator = find_indicator(variable)
    if indicator is None:
        return variable.name
    level = indicator.variable.values[int(indicator.value)]
    return variable.name.replace(f"={level}", f"=#{int(indicator.value)}")


class _ListArray(np.ndarray):
    """Pickled as a list: NumPy's own pickles name private modules, which move between versions."""

    def __reduce_ex__(self, protocol: Any) -> tuple:
        return np.array, (self.tolist(), self.dtype.str)


def _build_list_array(values: list, dtype: str) -> _ListArray:
    return np.array(values, dtype).view(_ListArray)


class _StrippingPickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, identifiers: Collection[str]) -> None:
        super().__init__(file, _PROTOCOL)
        self.identifiers = identifiers

    def reducer_override(self, value: Any) -> Any:
        """Return how to rebuild `value`. Pickle calls this for all but built-in types."""
        if isinstance(value, type | FunctionType):
            return NotImplemented
        if isinstance(value, _TABLE_TYPES + _INSTANCE_BASED_MODELS):
            raise TrainingRowsError(type(value).__name__)
        if isinstance(value, np.floating | np.integer | np.bool_ | np.str_):
            return type(value.item()), (value.item(),)
        if isinstance(value, np.ndarray):
            is_plain = type(value) in (np.ndarray, _ListArray) and value.dtype.kind in "biufOU"
            if is_plain and (value.size or value.ndim == 1):
                return _build_list_array, (value.tolist(), value.dtype.str)
            return NotImplemented
        if isinstance(value, Domain):  # no step reads the metas of its domains
            return Domain, (value.attributes, value.class_vars)
        if isinstance(value, Variable):
            constructor, arguments, state = self._anonymize(value).__reduce__()
            return constructor, arguments, {key: state[key] for key in state if key != "to_sql"}
        if (simplified := simplify_step(value)) is not value:
            if isinstance(simplified, ReplaceUnknowns):
                arguments = simplified.variable, simplified.value
                return ReplaceUnknowns, arguments, {"was_random": True}
            return type(simplified), (simplified.variable,)
        return self._reduce_object(value)

    def _anonymize(self, variable: Variable) -> Variable:
        """Return `variable`, or a copy that names no level if it encodes an identifier."""
        if not self.identifiers:
            return variable
        step = variable.compute_value
        if variable.is_discrete and variable.name in self.identifiers:
            levels = [f"#{code}" for code in range(len(variable.values))]
            # Any other step, such as a conversion from text, holds the levels itself.
            is_kept = isinstance(step, Identity | Lookup | ReplaceUnknowns)
            is_kept = is_kept and step.variable.is_discrete and step.variable.name == variable.name
            return DiscreteVariable(variable.name, levels, step if is_kept else None)
        indicator = find_indicator(variable)
        if indicator is not None and indicator.variable.name in self.identifiers:
            anonymous = variable.copy(name=get_anonymous_name(variable))
            anonymous.attributes = {}
            return anonymous
        return variable

    def _reduce_object(self, value: Any) -> Any:
        try:
            reduced = value.__reduce_ex__(_PROTOCOL)
        except TypeError:  # a type that `copyreg` reduces, such as a ufunc, or that nothing does
            return NotImplemented
        if isinstance(reduced, str):  # a global name
            return reduced
        constructor, arguments, state, list_items, dict_items = (*reduced, None, None, None)[:5]
        state = _clear_attributes(state, _get_unneeded_attributes(value))
        if not type(value).__module__.startswith(_PARAMETER_MODULES):
            attributes = state.values() if isinstance(state, dict) else [state]
            items = value if list_items or dict_items else None
            if max(map(_count_values, [arguments, items, *attributes])) > _MAX_PARAMETER_COUNT:
                raise TrainingRowsError(type(value).__name__)
        return constructor, arguments, state, list_items, dict_items


def _get_unneeded_attributes(value: Any) -> list[str]:
    names = [
        name
        for owner_type, names in _UNNEEDED_ATTRIBUTES.items()
        if isinstance(value, owner_type)
        for name in names
    ]
    domain = getattr(value, "domain", None) if isinstance(value, Model) else None
    if domain is not None and not domain.has_discrete_class:
        names.append("used_vals")  # every value of a numeric target
    return names


def _clear_attributes(state: Any, names: list[str]) -> Any:
    """Return a copy of the pickle `state` in which the attributes `names` are None."""
    if names and isinstance(state, tuple):
        return tuple(_clear_attributes(part, names) for part in state)
    if names and isinstance(state, dict):
        return {key: None if key in names else value for key, value in state.items()}
    return state


def _count_values(value: Any) -> int:
    """Return the number of values in `value`, through arrays and containers but no other object."""
    if isinstance(value, np.ndarray) or scipy.sparse.issparse(value):
        return value.size
    if isinstance(value, dict):
        return sum(max(_count_values(item), 1) for item in value.values())
    if isinstance(value, list | tuple | set | frozenset):
        return sum(max(_count_values(item), 1) for item in value)
    if isinstance(value, str | bytes | bytearray):
        return len(value) // 8  # the size of a float64
    if isinstance(value, Variable | Domain | type):
        return 0
    return len(value) if isinstance(value, Sized) else 1
