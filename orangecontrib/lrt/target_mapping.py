"""A model's classes against the target of the data that it predicts for.

Orange returns probabilities in the order of the data's classes. Where the data lacks a class, it
also rescales the rest to sum to 1, which makes every row of a one-class file a correct prediction.
"""

from collections.abc import Sequence

import numpy as np
from Orange.data import DiscreteVariable, Domain

from .engine.columns import Floats
from .reading import ColumnError, require_same_spelling


def find_target(domain: Domain, name: str) -> DiscreteVariable | None:
    """Return the target of `domain` if it is called `name`, is categorical and has any classes."""
    target = domain.class_var
    is_match = target is not None and target.name == name and target.is_discrete
    return target if is_match and target.values else None


def validate_class_labels(classes: Sequence[str], target: DiscreteVariable) -> None:
    """Raise `ColumnError` if `target` spells one of `classes` differently, or has none of them."""
    extra_classes = [value for value in target.values if value not in classes]
    require_same_spelling(target.name, classes, extra_classes)
    if len(extra_classes) == len(target.values):
        raise ColumnError(
            f"The target '{target.name}' has none of the classes that it had in training. "
            "Rename them in Edit Domain, or make the column a meta."
        )


def format_absent_class(target: DiscreteVariable, absent_class: str) -> str:
    return (
        f"The target '{target.name}' lacks the class '{absent_class}', which the model predicts. "
        f"For scores, use data that has rows of '{absent_class}'. For predictions alone, make "
        f"'{target.name}' a meta in Select Columns."
    )


def map_class_codes(classes: Sequence[str], target: DiscreteVariable) -> Floats:
    """Return the code in `target` of each of `classes`.

    A class that `target` lacks gets a code after its last, so that it equals no row's class.
    """
    extended = [*target.values, *(value for value in classes if value not in target.values)]
    return np.array([extended.index(value) for value in classes], float)


def map_probabilities(probabilities: Floats, codes: Floats, class_count: int) -> Floats:
    """Move column i of `probabilities` to index `codes[i]` of `class_count`, without rescaling.

    A column whose code is NaN or not below `class_count` is dropped.
    """
    is_kept = codes < class_count
    mapped = np.zeros((len(probabilities), class_count))
    mapped[:, codes[is_kept].astype(int)] = probabilities[:, is_kept]
    return mapped
