"""Reads a table as cases: one row for each, with its weight, its group and its id."""

from copy import copy
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.data import Domain, Table, Variable

from ..arrays import dense, require_finite, with_columns
from ..describing.phrases import count_words
from ..engine.columns import Floats, Ints
from ..engine.sampling import SamplingDesign
from ..preparing.sampling import (
    SAMPLING_ROLES,
    find_role_variable,
    read_counts,
    read_groups,
    read_sampling_weights,
)
from ..roles import Role, declared_role

MAX_CASE_COUNT = 1_000_000  # that counts may be expanded to


class Cases(NamedTuple):
    table: Table  # the predictors, the target and any `group` meta; `take_cases` adds weights
    source_rows: Ints  # each case's row index in the table that was read
    design: SamplingDesign


def adopt_sampling_roles(data: Table, other: Domain) -> Table:
    """Return `data` with the count, weight and group roles that `other` gives the same names.

    Users often set roles on only one of the training and the test data. A role in `data` wins.
    """
    labelled: dict[str, Variable] = {}
    domain = data.domain
    by_name = {variable.name: variable for variable in domain.attributes + domain.metas}
    for role in SAMPLING_ROLES:
        source = find_role_variable(other, role)
        if source is None or source.name not in by_name or find_role_variable(domain, role):
            continue
        if declared_role(by_name[source.name]) is None:
            variable = labelled[source.name] = copy(by_name[source.name])
            variable.attributes = {**variable.attributes, "role": role.value}
    if not labelled:
        return data
    features, metas = (
        [labelled.get(variable.name, variable) for variable in variables]
        for variables in (domain.attributes, domain.metas)
    )
    return with_columns(
        data, Domain(features, domain.class_vars, metas), data.X, data.Y, data.metas
    )


def select_source_rows(data: Table, classes: Floats, name: str, remarks: list[str]) -> Ints:
    """Return the index of each row with a class and a positive weight, repeated by its count.

    `name` describes `data` in errors, and in what is appended to `remarks`.
    """
    if not len(data):
        raise ValueError(f"The {name} has no rows.\nCheck any widget that selects rows.")
    try:
        counts = read_counts(data)
        has_weight = read_sampling_weights(data) > 0
    except ValueError as error:
        raise ValueError(f"In the {name}: {error}") from None
    has_class = ~np.isnan(classes)
    counts = counts * has_class * has_weight
    if not counts.any():
        raise ValueError(f"No row of the {name} has a known class, and a count and weight above 0.")
    for mask, cause in (~has_class, "without a known class"), (~has_weight, "with weight 0"):
        if mask.any():
            row_count = count_words(int(mask.sum()), "row")
            remarks.append(f"Left out of the {name}: {row_count} {cause}.")
    if counts.max() > 1:
        if counts.sum() > max(MAX_CASE_COUNT, len(data)):
            raise ValueError(
                f"The counts in the {name} add up to over {MAX_CASE_COUNT:,} cases.\nA comparison "
                "needs a row for each case. Take a sample with Data Sampler."
            )
        remarks.append(f"By its counts, the {name} stands for {counts.sum():,.0f} rows.")
    return np.repeat(np.arange(len(data)), counts.astype(np.int64))


def build_cases(data: Table, rows: Ints, domain: Domain, X: np.ndarray, classes: Floats) -> Cases:
    """Return the cases of `rows`, from `select_source_rows`.

    `X` and `classes` hold the values of `domain` for all rows of `data`.
    """
    X = X[rows] if isinstance(X, np.ndarray) else X.tocsr()[rows]
    if isinstance(X, np.ndarray):
        for variable, values in zip(domain.attributes, X.T, strict=True):
            require_finite(variable.name, values)
    group_variable = find_role_variable(data.domain, Role.GROUP)
    metas = [] if group_variable is None else [group_variable]
    table = Table.from_numpy(
        Domain(domain.attributes, domain.class_var, metas),
        X,
        classes[rows],
        dense(data.transform(Domain([], None, metas)).metas)[rows],
    )
    table.ids = _assign_ids(data.ids, rows, table.ids)
    weights = read_sampling_weights(data)[rows]
    design = SamplingDesign(weights, np.ones(len(rows)), read_groups(table)).normalize()
    return Cases(table, rows, design)


def take_cases(cases: Cases, indices: Ints) -> Table:
    """Return a new table of the cases at `indices`, with any sampling weights at a mean of 1."""
    table = cases.table[indices]
    design = cases.design.take(indices).normalize()
    if design.has_sampling_weights:
        with table.unlocked_reference():
            table.W = design.weights
    return table


def _assign_ids(source_ids: Ints, rows: Ints, new_ids: Ints) -> Ints:
    """Keep the id of a row that is one case, and give each case of a larger count a new one.

    The n-th cases of copies of a row are copies too, and share their id.
    """
    is_expanded = np.bincount(rows)[rows] > 1
    if not is_expanded.any():
        return source_ids[rows]
    index_in_row = np.arange(len(rows)) - np.searchsorted(rows, rows)
    first_ids = pd.Series(new_ids).groupby([source_ids[rows], index_in_row]).transform("first")
    return np.where(is_expanded, first_ids, source_ids[rows])
