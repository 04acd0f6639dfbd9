"""From a table to the engine's arrays, with every check on the input."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable

from ..arrays import by_column, dense, require_finite
from ..engine.columns import Column, Floats, Ints
from ..engine.sampling import SamplingDesign
from ..engine.settings import Settings
from ..reading import in_original_units
from ..roles import (
    AUXILIARY_ROLES,
    Facts,
    Role,
    as_column,
    decide_use,
    declared_period,
    declared_role,
    measure,
    repeats_like_categories,
)
from .limits import require_few_classes, require_few_terms, require_size
from .pilot import read_pilot
from .row_keepers import row_keepers
from .sampling import read_sampling_design

_GLANCE = 500  # rows
_SET_TARGET = (
    "In the File widget, set a column's type to 'categorical' and its role to 'target', or choose "
    "the target in Variable Roles."
)


@dataclass(frozen=True)
class Notes:
    """What the fit did with the data, for the user to hear."""

    rows_without_target: int
    split_only: dict[str, str]  # the reason, by variable name
    left_out: dict[str, str]
    text_categories: list[str]  # text metas that look like categories
    row_keepers: list[str]  # variables whose preprocessor holds training rows
    is_weighted: bool = False  # by sampling weights, or by copies of rows
    group_count: int = 0  # 0 if the rows are independent


class Training(NamedTuple):
    columns: list[Column]
    values: Floats  # one row a column
    classes: Ints
    sampling: SamplingDesign
    pilot: Floats | None
    events: list[int]  # the classes that get a tree
    notes: Notes


def target_problem(domain: Domain) -> str | None:
    if not domain.class_vars:
        return f"The data has no target variable.\n{_SET_TARGET}"
    if len(domain.class_vars) > 1:
        return "The data has several target variables.\nKeep one of them with Select Columns."
    if not domain.class_var.is_discrete:
        return (
            f"The target '{domain.class_var.name}' is numeric, and must be categorical.\n"
            f"{_SET_TARGET} Discretize can cut a measurement into classes."
        )
    return None


def labelled_rows(data: Table) -> tuple[Ints, Ints, SamplingDesign, int]:
    """Return the rows that can be fitted, their classes and design, and how many lack a target."""
    if problem := target_problem(data.domain):
        raise ValueError(problem)
    if not len(data):
        raise ValueError("The data has no rows. Check the file, and any widget that selects rows.")
    require_size(data)
    target = data.domain.class_var
    classes = dense(data.Y).reshape(len(data))
    has_target = ~np.isnan(classes)
    if not has_target.any():
        raise ValueError(
            f"No row has a value of the target '{target.name}'. Choose another target."
        )
    rows, design = read_sampling_design(data, np.flatnonzero(has_target))
    if design.groups is not None and not design.groups.any() and len(rows) > 1:
        raise ValueError(
            "All rows are in one group, so no fit can be checked on another.\nRemove the role "
            "'group' in Variable Roles, or give it to a column that has several values."
        )
    return rows, classes[rows].astype(np.int64), design, int(np.count_nonzero(~has_target))


def find_identifier_features(data: Table, rows: Ints) -> list[str]:
    """Return the names of the categorical features without a role that identify `rows`."""
    rows, design = read_sampling_design(data, rows)
    return [
        variable.name
        for variable in data.domain.attributes
        if variable.is_discrete
        and declared_role(variable) is None
        and measure(data.get_column(variable)[rows], design.counts, count_levels=True).is_identifier
    ]


def prepare(
    data: Table, settings: Settings, target_class: str | None, check: Callable[[], None],
    *, with_pilot: bool = True,
) -> Training:  # fmt: skip
    rows, classes, design, without_target = labelled_rows(data)
    present = np.flatnonzero(np.bincount(classes)).tolist()
    events = choose_events(data.domain.class_var, present, target_class)

    if settings.many_terms and len(rows) > 10 * _GLANCE:
        _glance_at_terms(data, rows, settings)
    columns: list[Column] = []
    split_only, left_out = {}, {}
    terms = {}
    values = by_column(data.X, list(range(len(data.domain.attributes))), rows)
    for index, variable in enumerate(data.domain.attributes):
        check()
        if declared_role(variable) in AUXILIARY_ROLES:
            continue
        own = values[index]
        facts = measure(own, design.counts, count_levels=variable.is_discrete)
        use = decide_use(variable, facts, settings)
        if not (use.splits or use.fits):
            left_out[variable.name] = use.reason
            continue
        require_finite(variable.name, own)
        require_codes(variable, own)
        if declared_period(variable) is not None:
            own[:] = in_original_units(variable, own)
        if use.reason:
            split_only[variable.name] = use.reason
        if use.fits and settings.many_terms:
            terms[variable.name] = facts.distinct if variable.is_discrete else 1
            require_few_terms(terms, len(rows))
        if index > len(columns):  # close the gap of those left out
            values[len(columns)] = own
        columns.append(as_column(variable, use, own))
    if not columns:
        reasons = "".join(f"\n'{name}': {why}." for name, why in list(left_out.items())[:10])
        raise ValueError(
            "The data has no usable predictor.\nWith Select Columns, make at least one numeric or "
            f"categorical column that varies a feature.{reasons}"
        )
    notes = Notes(
        rows_without_target=without_target,
        split_only=split_only,
        left_out=left_out,
        text_categories=_text_categories(data),
        row_keepers=row_keepers(Domain([data.domain[column.name] for column in columns])),
        is_weighted=design.has_sampling_weights,
        group_count=0 if design.groups is None else int(design.groups.max()) + 1,
    )
    pilot = read_pilot(data, rows, classes, design.weights, events) if with_pilot else None
    return Training(columns, values[: len(columns)], classes, design, pilot, events, notes)


def _glance_at_terms(data: Table, rows: Ints, settings: Settings) -> None:
    """Refuse the terms that a few rows already show, as copying a large table takes a while."""
    few = np.sort(np.random.default_rng(0).choice(rows, _GLANCE, replace=False))
    variables, terms = data.domain.attributes, {}
    for variable, own in zip(variables, dense(data.X[few]).T, strict=True):
        seen = measure(own, np.ones(_GLANCE), count_levels=variable.is_discrete)
        # Only those count that would fit whatever the other rows hold.
        most = Facts(len(variable.values) if variable.is_discrete else 2, 0.0, len(rows))
        is_predictor = declared_role(variable) not in AUXILIARY_ROLES
        is_sure = is_predictor and seen.distinct > 1 and not seen.missing
        if is_sure and decide_use(variable, most, settings).fits:
            terms[variable.name] = seen.distinct if variable.is_discrete else 1
            require_few_terms(terms, len(rows))


def choose_events(
    target: DiscreteVariable, present: list[int], target_class: str | None
) -> list[int]:
    if len(present) < 2:
        raise ValueError(
            f"The target '{target.name}' has only one class, '{target.values[present[0]]}'. "
            "Use data that has rows of at least two."
        )
    if target_class is None:
        require_few_classes(target, len(present))
        return present[1:] if len(present) == 2 else present
    names = [target.values[code] for code in present]
    if target_class not in names:
        raise ValueError(
            f"No row has {target.name} = {target_class!r}. "
            f"Choose the event from: {', '.join(map(repr, names))}."
        )
    return [target.values.index(target_class)]


def require_codes(variable: Variable, values: Floats) -> None:
    if not variable.is_discrete:
        return
    if ((values < 0) | (values >= len(variable.values)) | (values > np.floor(values))).any():
        raise ValueError(
            f"'{variable.name}' holds codes that are none of its categories. "
            "Build the table with a variable that lists them all."
        )


def _text_categories(data: Table) -> list[str]:
    """Text metas whose values repeat, as Orange reads a category that has many or few values."""
    names = []
    for variable in data.domain.metas:
        if variable.is_string and declared_role(variable) not in (Role.IGNORE, Role.GROUP):
            texts = [text for text in data.get_column(variable) if isinstance(text, str) and text]
            if repeats_like_categories(len(set(texts)), len(texts)):
                names.append(variable.name)
    return names
