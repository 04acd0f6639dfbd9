"""How a variable is computed: its step (`compute_value`) and the variables that the step reads."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Variable
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.impute import ReplaceUnknowns, ReplaceUnknownsModel, ReplaceUnknownsRandom
from Orange.preprocess.transformation import (
    Identity,
    Indicator,
    Indicator1,
    Normalizer,
    Transformation,
)
from Orange.projection import cur

# Steps that leave every observed value as it is.
VALUE_PRESERVING_STEPS = Identity, ReplaceUnknowns, ReplaceUnknownsModel, ReplaceUnknownsRandom
INDICATOR_STEPS = Indicator, Indicator1


def get_step(variable: Variable) -> Any:
    """Return the `compute_value` of `variable`, as our models apply it."""
    return simplify_step(variable.compute_value)


def simplify_step(step: Any) -> Any:
    """Return a deterministic equivalent of `step` that holds no training values.

    Random imputation becomes imputation by the mean or the mode of its distribution, so that a
    row's prediction depends on that row alone. A column that CUR selected becomes its source.
    """
    if isinstance(step, ReplaceUnknownsRandom):
        if step.variable.is_discrete:
            value: float = int(np.argmax(step.sample_prob))
        else:
            value = float(np.average(np.asarray(step.distribution)[0], weights=step.sample_prob))
        imputer = ReplaceUnknowns(step.variable, value)
        imputer.was_random = True  # so that no refit takes `value` for what training had
        return imputer
    if isinstance(step, cur.Projector):
        return Identity(step.projection.domain[step.feature])
    return step


def get_projection(step: Any) -> Any:
    """Return the fitted projection, such as a PCA, of which `step` is a component, or None."""
    return getattr(getattr(step, "compute_shared", None), "projection", None)


def get_model_inputs(step: Any) -> list[Variable]:
    """Return the features of the fitted model in `step`, or an empty list if it has no model.

    That is an imputer, a projection, PLS, k-Means, an outlier detector or a self-organizing map.
    """
    if projection := get_projection(step):
        return list(projection.pre_domain.attributes)
    shared = getattr(step, "compute_shared", step)
    for owner in getattr(shared, "model", None), getattr(shared, "pls_model", None), shared:
        for name in "original_domain", "domain":
            if (domain := getattr(owner, name, None)) is not None:
                return list(domain.attributes)
    return []


def get_direct_inputs(step: Any) -> list[Variable]:
    """Return the variables that `step` reads itself, as opposed to through a fitted model."""
    split_variable = getattr(getattr(step, "compute_shared", None), "attr", None)
    formula_variables = [variable for _, variable in getattr(step, "args", ())]
    candidates = getattr(step, "variable", None), split_variable, *formula_variables
    return [candidate for candidate in candidates if isinstance(candidate, Variable)]


def iterate_lineage(variable: Variable) -> Iterator[Variable]:
    """Yield `variable`, then the variable that it is a transformation of, back to a raw one."""
    yield variable
    while isinstance(step := get_step(variable), Transformation):
        variable = step.variable
        yield variable


def get_sources(variable: Variable) -> list[Variable]:
    """Return the variables that `variable` is computed from, without an imputer's features."""
    step = get_step(variable)
    return get_direct_inputs(step) or get_model_inputs(step)


def iterate_sources(*variables: Variable) -> Iterator[Variable]:
    """Yield `variables` and, once each, all that they are computed from."""
    pending = list(variables)
    visited_ids = set()
    while pending:
        variable = pending.pop()
        if id(variable) not in visited_ids:
            visited_ids.add(id(variable))
            yield variable
            pending += get_sources(variable)


def find_raw_names(variable: Variable) -> list[str]:
    """Return the names of the raw columns that `variable` is known to be computed from."""
    sources = iterate_sources(variable)
    return sorted({source.name for source in sources if source.compute_value is None})


def iterate_inputs(features: Iterable[Variable]) -> Iterator[tuple[Variable, Any]]:
    """Yield each input of each step behind `features`, at any depth, with that step."""
    pending = list(features)
    visited_ids = {id(variable) for variable in pending}
    while pending:
        step = get_step(pending.pop())
        for variable in *get_direct_inputs(step), *get_model_inputs(step):
            yield variable, step
            if id(variable) not in visited_ids:
                visited_ids.add(id(variable))
                pending.append(variable)


def find_encoded_category(variable: Variable) -> DiscreteVariable | None:
    """Return `variable` if it is categorical, or else the category that it encodes as numbers.

    The encodings are Continuize's, one-hot or ordinal, with any imputing or normalising after it.
    """
    steps = Normalizer, *INDICATOR_STEPS, *VALUE_PRESERVING_STEPS
    while not variable.is_discrete:
        step = get_step(variable)
        if not isinstance(step, steps):
            return None
        variable = step.variable
    return variable


def find_indicator(variable: Variable) -> Indicator | Indicator1 | None:
    """Return the one-hot step in the lineage of `variable`, if there is one."""
    steps = (source.compute_value for source in iterate_lineage(variable))
    return next((step for step in steps if isinstance(step, INDICATOR_STEPS)), None)


def get_scale_step(variable: Variable) -> Any:
    """Return the step that sets the unit of a numeric `variable`; None for numbers as written."""
    step = get_step(variable)
    while isinstance(step, VALUE_PRESERVING_STEPS):
        step = get_step(step.variable)
    is_retyped = isinstance(step, Transformation) and type(step.variable) is not type(variable)
    return None if is_retyped else step


def is_same_scale(first: Variable, second: Variable) -> bool:
    """Return whether two numeric variables have the same unit.

    Orange compares a fitted model inside a step by identity, which saving and loading breaks. So
    the steps' parameters are compared here.
    """
    step, other = get_scale_step(first), get_scale_step(second)
    if step == other:
        return True
    if type(step) is not type(other):
        return False
    if loadings := _get_loadings(step):
        return loadings == _get_loadings(other)
    parameters = _get_parameters(step)
    if parameters is None or parameters != _get_parameters(other):
        return False
    return all(map(is_same_scale, get_direct_inputs(step), get_direct_inputs(other)))


def _get_loadings(step: Any) -> list[float]:
    """Return the weights of a linear projection's component, or an empty list for another step."""
    if hasattr(projection := get_projection(step), "components_"):
        return projection.components_[step.feature].tolist()
    if pls_model := getattr(getattr(step, "compute_shared", None), "pls_model", None):
        return [step.feature, *pls_model.skl_model.x_rotations_.flat]
    return []


def _get_parameters(step: Any) -> tuple | None:
    """Return all that defines `step` besides its inputs, or None for a step of another type."""
    if isinstance(step, Normalizer):
        return step.offset, step.factor
    if isinstance(step, Discretizer):
        return tuple(step.points)
    if hasattr(step, "expression"):  # a Formula
        return step.expression, step.extra_env, [name for name, _ in step.args]
    return None
