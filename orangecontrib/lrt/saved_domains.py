"""A model's variables as they are saved: with no training rows and no levels of an identifier."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
from Orange.data import DiscreteVariable, Domain, Variable
from Orange.preprocess.impute import ReplaceUnknownsRandom
from Orange.preprocess.transformation import Identity
from Orange.statistics import distribution

from .lineage import (
    find_encoded_category,
    get_direct_inputs,
    get_model_inputs,
    get_step,
    iterate_inputs,
    iterate_sources,
)
from .preparing.row_keepers import format_row_keepers_reason, row_keepers
from .roles import MIN_IDENTIFIER_LEVELS, Role, declared_role, label, metas_in_use
from .stripping import (
    TrainingRowsError,
    UnsavableModelError,
    copy_without_rows,
    get_anonymous_name,
    has_training_rows,
)

COMPUTED_LABEL = "computed"  # marks a saved group whose step was removed


def saved_domains(
    domain: Domain,
    original: Domain,
    used: Collection[str],
    identifiers: Collection[str],
    merged_identifiers: Mapping[str, str],
) -> dict[str, Domain]:
    """Return copies of `domain` and `original` to save, or raise `UnsavableModelError`.

    The features named in `used` keep their levels and steps, as do their inputs, except those named
    in `identifiers`. Any other variable keeps only its name, type and role. `merged_identifiers`
    is the result of `find_merged_identifiers`.
    """
    features = [variable for variable in domain.attributes if variable.name in used]
    if reason := find_identifier_refusal(features, identifiers, merged_identifiers):
        raise UnsavableModelError(f"This model cannot be saved. {reason}")
    private_names = {*identifiers, *merged_identifiers.values()}
    inputs = [variable for variable, _ in iterate_inputs(features)]
    kept_ids = {id(variable) for variable in (*features, *inputs)}

    def select_variables(variables: Iterable[Variable]) -> list[Variable]:
        return [
            variable
            if id(variable) in kept_ids and variable.name not in identifiers
            else _strip_unused_variable(variable, private_names)
            for variable in variables
        ]

    parts = [
        (
            select_variables(source.attributes),
            [_unlink_from_data(target, private_names) for target in source.class_vars],
            select_variables(metas),
        )
        for source, metas in ((domain, []), (original, metas_in_use(original)))
    ]
    try:
        domain_parts, original_parts = copy_without_rows(parts, identifiers)
    except TrainingRowsError as error:
        reason = format_row_keepers_reason(row_keepers(Domain(features)) or ["the data"])
        raise UnsavableModelError(f"This model cannot be saved. {reason} ({error})") from None
    return {"domain": Domain(*domain_parts), "original_domain": Domain(*original_parts)}


def restore_distributions(domain: Domain) -> None:
    """Restore the type of each random imputer's distribution, which format 1 saved as an array."""
    for variable in *domain.variables, *(source for source, _ in iterate_inputs(domain.variables)):
        step = variable.compute_value
        if isinstance(step, ReplaceUnknownsRandom) and type(step.distribution) is np.ndarray:
            kind = distribution.Discrete if variable.is_discrete else distribution.Continuous
            step.distribution = kind(step.distribution, step.variable)


def find_identifier_refusal(
    features: list[Variable], identifiers: Collection[str], merged_identifiers: Mapping[str, str]
) -> str | None:
    """Return why saving is refused if one of `features` cannot be computed without an identifier.

    An imputer or a projection can: the model gives it the identifier as missing.
    """

    def is_identifier(variable: Variable) -> bool:
        category = find_encoded_category(variable)
        return category is not None and category.name in identifiers

    for variable in *features, *(source for source, _ in iterate_inputs(features)):
        sources = get_direct_inputs(get_step(variable))
        names = [source.name for source in sources if is_identifier(source)]
        if sources and variable.name in merged_identifiers:
            names.append(merged_identifiers[variable.name])
        if names and not is_identifier(variable):
            return (
                f"'{variable.name}' is computed from the identifier '{names[0]}', whose values the "
                f"file would list. In Edit Domain, unlink '{variable.name}' from its source "
                "variable."
            )
    return None


def get_unused_name(variable: Variable) -> str:
    """Return the saved name of an unused `variable`, without a level that may be an id."""
    category = find_encoded_category(variable)
    if category is None or declared_role(category) in (Role.BOTH, Role.SPLIT, Role.FIT):
        return variable.name
    is_small = len(category.values) < MIN_IDENTIFIER_LEVELS
    is_public = is_small and declared_role(category) is not Role.GROUP
    return variable.name if is_public else get_anonymous_name(variable)


def _unlink_from_data(variable: Variable, identifiers: Collection[str]) -> Variable:
    """Return `variable`, without its step if that holds a fitted model, rows or an identifier.

    This suits a variable that predicting does not compute, such as the target.
    """
    reads_data = any(
        source.name in identifiers or get_model_inputs(step)
        for source, step in iterate_inputs([variable])
    )
    return variable.copy(None) if reads_data or has_training_rows(variable) else variable


def _is_computed_group(variable: Variable) -> bool:
    """Return whether the group `variable` has or had a step, other than copying or renaming."""
    steps = [source.compute_value for source in iterate_sources(variable)]
    is_copy = all(isinstance(step, Identity | None) for step in steps)
    return COMPUTED_LABEL in variable.attributes or not is_copy


def _strip_unused_variable(variable: Variable, identifiers: Collection[str]) -> Variable:
    if declared_role(variable) in (Role.COUNT, Role.WEIGHT, Role.PILOT):
        return _unlink_from_data(variable, identifiers)  # a refit needs its units
    name = get_unused_name(variable)
    copy = DiscreteVariable(name) if variable.is_discrete else variable.copy(None, name=name)
    # Other labels, such as `reference` and `colors`, name levels.
    copy.attributes = {key: text for key in ("role", "period") if (text := label(variable, key))}
    if declared_role(variable) is Role.GROUP and _is_computed_group(variable):
        copy.attributes[COMPUTED_LABEL] = "yes"
    return copy
