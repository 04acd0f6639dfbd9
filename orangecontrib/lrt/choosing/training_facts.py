"""What a learner will find in the output of Variable Roles: its errors and its facts."""

from collections.abc import Callable

import numpy as np
from Orange.data import Table

from ..preparing.limits import require_size
from ..preparing.sampling import (
    SAMPLING_ROLES,
    find_role_variable,
    read_counts,
    read_sampling_design,
    read_sampling_weights,
)
from ..roles import Facts, Role, measure
from .choices import Sheet
from .profiles import Columns


def get_facts_key(sheet: Sheet) -> list[list]:
    """Return the choices in `sheet` on which the results of this module depend."""
    codes = [(row.name, row.choice.codes) for row in sheet.rows if row.choice.codes]
    # The features decide which rows with one id are copies.
    features = [row.name for row in sheet.rows if row.place == "feature"]
    roles = "target", *(role.value for role in SAMPLING_ROLES)
    return [codes, features, *([row.name for row in sheet.with_role(role)] for role in roles)]


def get_sampling_error(output: Table) -> str:
    """Return why a learner refuses the counts, weights or groups in `output`, or ""."""
    try:
        find_role_variable(output.domain, Role.GROUP)
        weights = read_counts(output) * read_sampling_weights(output)
    except ValueError as error:
        return str(error)
    return "Every row has a count or weight of 0." if len(output) and not weights.any() else ""


def measure_training_facts(
    data: Table, sheet: Sheet, output: Table, check: Callable[[], None] = lambda: None
) -> dict[str, Facts]:
    """Return each variable's facts on the rows and counts that a learner takes from `output`.

    `output` is `labelled(data, sheet)`. The result is empty if the facts are those of all rows,
    or if a learner refuses `output`.
    """
    columns = Columns(data)
    has_target = np.ones(len(data), bool)
    for row in sheet.with_role("target"):
        has_target &= ~np.isnan(columns.numbers(row.profile))
    try:
        require_size(output)
        rows, design = read_sampling_design(output, np.flatnonzero(has_target))
    except ValueError:
        return {}
    if len(rows) == len(data) and (design.counts == 1).all():
        return {}
    facts = {}
    for profile in sheet.profiles:
        check()
        values = columns.numbers(profile)[rows]
        facts[profile.variable.name] = measure(values, design.counts, count_levels=True)
    return facts
