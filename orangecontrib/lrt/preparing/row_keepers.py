"""Preprocessors that predict from their training rows, so that a model cannot be saved."""

import warnings

from Orange.data import Domain

from ..describing.phrases import names_words
from ..roles import predictors
from ..stripping import has_training_rows


class TrainingRowsWarning(UserWarning):
    """The model cannot be saved, as one of its preprocessors needs training rows or ids."""


def row_keepers(domain: Domain) -> list[str]:
    """Return the names of the predictors in `domain` whose steps need training rows."""
    computed = [variable for variable in predictors(domain) if variable.compute_value is not None]
    if not has_training_rows(computed):  # one pass, as the variables often share their steps
        return []
    return [variable.name for variable in computed if has_training_rows(variable)]


def format_row_keepers_reason(names: list[str]) -> str:
    return (
        f"The preprocessing that computes {names_words(names, 5)} keeps training rows, which the "
        "file would disclose. Remove that step, or impute by the average or by a tree."
    )


def row_keepers_message(names: list[str]) -> str:
    return f"This model cannot be saved.\n{format_row_keepers_reason(names)}"


def warn_of_row_keepers(names: list[str]) -> None:
    if names:
        warnings.warn(row_keepers_message(names), TrainingRowsWarning, stacklevel=4)
