"""Categories that name individuals, wherever they are among the inputs of a table's features."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.impute import ReplaceUnknownsModel
from Orange.preprocess.transformation import Lookup, Normalizer

from ..arrays import by_column, with_columns
from ..engine.columns import Floats
from ..lineage import (
    INDICATOR_STEPS,
    VALUE_PRESERVING_STEPS,
    find_encoded_category,
    find_indicator,
    get_direct_inputs,
    get_model_inputs,
    get_projection,
    get_step,
    iterate_inputs,
    iterate_sources,
)
from ..reading import ColumnError, in_original_units, read
from ..roles import MIN_IDENTIFIER_LEVELS, Role, declared_role, measure
from .sampling import read_counts

_EXCLUDED_ROLES = Role.GROUP, Role.IGNORE


def decode_identifiers(data: Table) -> Table:
    """Replace the columns into which Continuize coded an identifier by that category itself.

    The fit then leaves it out, or groups by it, as it does without Continuize. The one-hot columns
    would be fitted as numbers, and their names hold the levels.
    """
    features = data.domain.attributes
    encodings: dict[DiscreteVariable, list[int]] = defaultdict(list)
    for index, variable in enumerate(features):
        step = get_step(variable)
        is_binned = isinstance(step, Discretizer) and find_indicator(variable) is not None
        encoding = step.variable if is_binned and len(variable.values) == 2 else variable
        category = None if encoding.is_discrete else find_encoded_category(encoding)
        if category is None or declared_role(variable) not in (None, *_EXCLUDED_ROLES):
            continue
        if _may_be_identifier(category):
            encodings[category].append(index)
    decoded, removed_indices = {}, set()
    for category, indices in encodings.items():
        codes = _decode_category(category, data, indices)
        if _is_identifier(category, codes, _count_cases(data)):
            decoded[category] = codes
            removed_indices.update(indices)
    if not decoded:
        return data
    kept_indices = [index for index in range(len(features)) if index not in removed_indices]
    kept = [features[index] for index in kept_indices]
    names = {variable.name for variable in (*kept, *data.domain.class_vars, *data.domain.metas)}
    added = [category for category in decoded if category.name not in names]
    X = np.vstack([by_column(data.X, kept_indices), *(decoded[category] for category in added)]).T
    domain = Domain([*kept, *added], data.domain.class_vars, data.domain.metas)
    return with_columns(data, domain, X, data.Y, data.metas)


def find_identifiers(features: Iterable[Variable], data: Table) -> list[str]:
    """Return the names of the identifiers that `features` are computed from.

    `data` is the table that the learner was given. A category is judged by its rows there, or else
    by the rows of the imputer or the projection that reads it.
    """
    features = list(features)
    feature_names = {variable.name for variable in features}
    results: dict[tuple[str, bool], bool] = {}
    for variable, step in iterate_inputs(features):
        category = find_encoded_category(variable)
        if category is None or category.name in feature_names:
            continue
        key = category.name, isinstance(step, ReplaceUnknownsModel) or not get_direct_inputs(step)
        if key not in results:
            results[key] = _is_identifier_input(category, step, data, is_model_input=key[1])
    return sorted({name for (name, _), is_identifier in results.items() if is_identifier})


def find_merged_identifiers(features: Iterable[Variable], data: Table) -> dict[str, str]:
    """Return the identifiers that are no longer in `data`, by the variable computed from each.

    Such a variable is one of `features` or of their inputs. It may have the identifier's name, as
    after a merge in Edit Domain.
    """
    features = list(features)
    inputs = {id(variable): variable for variable, _ in iterate_inputs(features)}
    candidates = [
        (variable, category)
        for variable in (*features, *inputs.values())
        if not _keeps_levels(variable)
        for category in map(find_encoded_category, get_direct_inputs(get_step(variable)))
        if category is not None and _may_be_identifier(category)
        if not _has_category(data, category.name)
        or data.domain[category.name].values != category.values
    ]
    if not candidates:
        return {}
    columns_by_source_id = defaultdict(list)
    for column in data.domain.variables + data.domain.metas:
        for source in iterate_sources(column):
            columns_by_source_id[id(source)].append(column)
    categories = {id(category): category for _, category in candidates}
    is_identifier = {
        key: _is_identifier(
            category, *_estimate_merged_levels(category, columns_by_source_id[key], data)
        )
        for key, category in categories.items()
    }
    return {
        variable.name: category.name
        for variable, category in candidates
        if is_identifier[id(category)]
    }


def _keeps_levels(variable: Variable) -> bool:
    """Return whether `variable` only encodes, fills, renames or drops its source's levels."""
    step = get_step(variable)
    if isinstance(step, Lookup) and variable.is_discrete:
        return not pd.Series(step.lookup_table).dropna().duplicated().any()
    return isinstance(step, (Normalizer, *INDICATOR_STEPS, *VALUE_PRESERVING_STEPS))


def _estimate_merged_levels(
    category: DiscreteVariable, columns: list[Variable], data: Table
) -> tuple[Floats, Floats]:
    """Return the codes of `category` and their row counts, from the `columns` computed from it.

    The levels that have the same values in `columns` share those rows of `data` equally.
    """
    level_count = len(category.values)
    codes = np.arange(level_count, dtype=float)
    levels = Table.from_numpy(Domain([category]), codes[:, None])
    # A row for each level, then the rows of `data`.
    values = {"constant": np.zeros(level_count + len(data))}
    for index, column in enumerate(columns):
        with suppress(ColumnError):  # it needs other inputs too
            level_values = read(column, levels, warn=False)
            values[str(index)] = np.append(level_values, data.get_column(column))
    keys = pd.DataFrame(values).groupby(list(values), dropna=False).ngroup().to_numpy()
    level_keys, row_keys = keys[:level_count], keys[level_count:]
    row_counts = np.bincount(row_keys, _count_cases(data), keys.max() + 1)
    counts = row_counts[level_keys] / np.bincount(level_keys)[level_keys]
    return codes[counts > 0], counts[counts > 0]


def _is_identifier_input(
    category: DiscreteVariable, step: Any, data: Table, is_model_input: bool
) -> bool:
    """Return whether `category`, which `step` reads, is an identifier."""
    tables = data, step.model.original_data if isinstance(step, ReplaceUnknownsModel) else None
    table = next((table for table in tables if _has_category(table, category.name)), None)
    if table is not None:
        category = table.domain[category.name]  # which may have got its role after `step`
    if not _may_be_identifier(category):
        return False
    if table is not None:
        return _is_identifier(category, table.get_column(category.name), _count_cases(table))
    if is_model_input:
        return _is_identifier(category, *_estimate_levels(category, step, len(data)))
    return declared_role(category) in _EXCLUDED_ROLES


def _count_cases(data: Table) -> Floats:
    """Return the cases in each row of `data`, with 0 for a copy of an earlier row."""
    return np.where(pd.Index(data.ids).duplicated(), 0.0, read_counts(data))


def _has_category(table: Table | None, name: str) -> bool:
    return table is not None and name in table.domain and table.domain[name].is_discrete


def _may_be_identifier(category: DiscreteVariable) -> bool:
    return len(category.values) >= MIN_IDENTIFIER_LEVELS or declared_role(category) is Role.GROUP


def _is_identifier(category: DiscreteVariable, codes: Floats, counts: Floats) -> bool:
    """Return whether the role of `category` excludes it, or else its rows `codes` do."""
    if (role := declared_role(category)) is not None:
        return role in _EXCLUDED_ROLES
    return measure(codes, counts, count_levels=True).is_identifier


def _estimate_levels(
    category: DiscreteVariable, step: Any, row_count: int
) -> tuple[Floats, Floats]:
    """Return the codes of `category` and their row counts, where only the model in `step` saw them.

    A PCA's mean of a one-hot column is that level's proportion. Otherwise levels count as equal.
    """
    projection = get_projection(step)
    row_count = getattr(projection, "n_samples_", row_count)
    level_count = len(category.values)
    counts = np.full(level_count, row_count / level_count)
    for variable, mean in zip(
        get_model_inputs(step), getattr(projection, "mean_", ()), strict=False
    ):
        indicator = find_indicator(variable)
        if indicator is not None and indicator.variable == category:
            counts[int(indicator.value)] = np.round(row_count * in_original_units(variable, mean))
    return np.flatnonzero(counts > 0).astype(float), counts[counts > 0]


def _decode_category(category: DiscreteVariable, data: Table, indices: list[int]) -> Floats:
    """Return the codes of `category` from the features of `data` at `indices`, which encode it."""
    base_codes = set(range(len(category.values)))
    codes = np.full(len(data), np.nan)
    is_base = np.ones(len(data), bool)
    for index in indices:
        variable = data.domain.attributes[index]
        values = in_original_units(variable, data.get_column(index)).round(6)
        indicator = find_indicator(variable)
        if indicator is None:  # an ordinal coding, in which an imputed mean is no level
            return np.where(values == values.round(), values, np.nan)
        codes[values == 1] = indicator.value
        is_base &= values <= 0
        base_codes.discard(indicator.value)
    if len(base_codes) == 1:
        codes[is_base] = base_codes.pop()
    return codes
