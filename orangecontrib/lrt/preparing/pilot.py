"""Reads the variable with the role `pilot` as the probability of the event."""

import warnings

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable

from ..derived import as_number
from ..engine.columns import Floats, Ints, Mask
from ..notices import DataWarning
from ..roles import Role
from .sampling import find_role_variable, read_numeric_column

MIN_DECISIVE_Z = 3.0  # the z statistic from which a correlation identifies the pilot's class


def read_pilot(
    data: Table, rows: Ints, classes: Ints, weights: Floats, events: list[int]
) -> Floats | None:
    """Return the pilot probability of the event in `rows`, or None if `data` has no pilot.

    `classes` and `weights` are those of `rows`. The column is the probability of the class that
    its label `event` names. Without that label it is the event's, unless the target has two
    classes and the outcomes show it to be the other's.
    """
    variable = find_role_variable(data.domain, Role.PILOT)
    if variable is None:
        return None
    values = read_numeric_column(data, variable, Role.PILOT)[rows].round(12)
    if len(events) > 1:
        raise ValueError(
            f"'{variable.name}' gives the pilot probability of one class, and the target has "
            "several. Choose the event that it belongs to."
        )
    if not ((values >= 0) & (values <= 1)).all():
        raise ValueError(
            f"'{variable.name}' has the role 'pilot', so every row needs a probability from 0 to 1 "
            "there. Correct it, or remove the role to have a forest estimate it."
        )
    target, (event,) = data.domain.class_var, events
    other_classes = np.unique(classes[classes != event]).tolist()
    pilot_class = _get_labelled_class(variable, target)
    if pilot_class is None:
        if len(other_classes) > 1 or not _is_reversed(values, classes == event, weights):
            return values
        pilot_class = other_classes[0]
        warnings.warn(
            f"The pilot '{variable.name}' estimates P({target.name} = "
            f"{target.values[pilot_class]}), so 1 minus its value is used for the event.",
            DataWarning,
            stacklevel=2,
        )
    if pilot_class == event:
        return values
    if other_classes == [pilot_class]:
        return (1 - values).round(12)
    raise ValueError(
        f"The pilot '{variable.name}' is the probability of {target.name} = "
        f"'{target.values[pilot_class]}', which does not give that of '{target.values[event]}'.\n"
        "Choose that class as the event, or remove the role to have a forest estimate it."
    )


def _get_labelled_class(pilot: Variable, target: DiscreteVariable) -> int | None:
    """Return the index of the class that the label `event` names.

    The result is None without the label, or if the class has since been renamed.
    """
    if "event" not in pilot.attributes:
        return None
    # Orange parses a label from a file, so `event=1` arrives as a number.
    index_by_name = {as_number(name): index for index, name in enumerate(target.values)}
    return index_by_name.get(as_number(str(pilot.attributes["event"]).strip()))


def _is_reversed(values: Floats, is_event: Mask, weights: Floats) -> bool:
    """Return whether `values` clearly fall as `is_event` gets likelier."""
    covariance = np.cov(values, is_event, aweights=weights, ddof=0)
    standard_error = np.sqrt(covariance[0, 0] * covariance[1, 1] / weights.sum())
    return bool(np.ptp(values) and covariance[0, 1] < -MIN_DECISIVE_Z * standard_error)
