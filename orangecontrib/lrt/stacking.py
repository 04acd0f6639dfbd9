"""Recovering the table that Orange's Stacking was asked to predict for.

A stacked model converts the table to its training domain before it calls its base models. That
turns an absent column, a retyped one and an unseen category into missing values. Orange gives a
base model no reference to the original table, so it is looked up in the calling frames.
"""

import inspect
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import Domain, Table, Variable
from Orange.preprocess.impute import ReplaceUnknownsRandom

from .lineage import iterate_lineage
from .notices import UnseenValuesWarning, tell
from .reading import ColumnError


class StackedCall(NamedTuple):
    domain: Domain  # the stacked model's
    source: Table | None  # its argument; None if no caller holds that in a variable


def find_stacked_call(data: Table) -> StackedCall | None:
    """Return the call of the model whose `predict_storage` is passing `data` on, if any is."""
    frames = list(_iterate_caller_frames())
    indices = [
        index
        for index, frame in enumerate(frames)
        if frame.f_code.co_name == "predict_storage" and frame.f_locals.get("data") is data
    ]
    # With nested stacks, the outermost one did the conversion.
    model = frames[indices[-1]].f_locals.get("self") if indices else None
    if not isinstance(model, Model):
        return None
    if data.domain is not model.domain:  # the domains compared equal, so nothing was converted
        return StackedCall(model.domain, data)
    tables = [
        value
        for frame in frames[indices[-1] :]
        if frame.f_locals.get("self") is not model
        for value in reversed(list(frame.f_locals.values()))  # the latest first
        if isinstance(value, Table)
    ]
    if any(table is data for table in tables):
        return StackedCall(model.domain, data)
    source = next((table for table in tables if _is_conversion_source(table, data)), None)
    return StackedCall(model.domain, source)


def check_converted_columns(data: Table, variables: Iterable[Variable]) -> None:
    """Check `variables` in a converted table whose source is unknown, by their missing values."""
    for variable in variables:
        sources = (source for source in iterate_lineage(variable) if source in data.domain)
        if (source := next(sources, None)) is None:
            continue
        is_missing = pd.isna(data.get_column(source))
        if len(data) > 1 and is_missing.all():
            raise ColumnError(
                f"'{source.name}' is not in the data, or no value of it matches the training data: "
                "Stacking passed it on without values."
            )
        if is_missing.any() and (source.is_discrete or len(data) == 1):
            tell(
                f"'{source.name}' has missing values after Stacking's conversion. They may be "
                "values that were not in the training data.",
                UnseenValuesWarning,
            )


def _iterate_caller_frames() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    # This frame and that of `find_stacked_call` are skipped, as holding them makes a cycle.
    frame = frame and frame.f_back
    while frame is not None and (frame := frame.f_back) is not None:
        yield frame


def _is_conversion_source(table: Table, converted: Table) -> bool:
    """Return whether `table` has the rows of `converted`, and converts to the same values."""
    if not np.array_equal(table.ids, converted.ids):
        return False
    actual = table.transform(converted.domain)
    return all(
        np.allclose(actual.get_column(index), converted.get_column(index), equal_nan=True)
        for index, variable in enumerate(converted.domain.variables)
        if not any(
            isinstance(source.compute_value, ReplaceUnknownsRandom)
            for source in iterate_lineage(variable)
        )
    )
