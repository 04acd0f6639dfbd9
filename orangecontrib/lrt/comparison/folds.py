"""Assigns cases to folds, and describes the held-out cases for scoring."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.model_selection import StratifiedKFold

from ..engine.columns import Ints
from ..engine.sampling import SamplingDesign

SEED = 42  # Test and Score's, so that its folds are our first repeat


@dataclass(frozen=True, eq=False)
class HeldOutCases:
    """The tested cases. A unit is a group, or a single case where `design` has no groups."""

    classes: Ints
    design: SamplingDesign
    folds: list[Ints]  # the case indices of each fold of each repeat; test data is one fold
    repeat_count: int = 1

    @property
    def is_cross_validated(self) -> bool:
        return len(self.folds) > 1

    @cached_property
    def units(self) -> Ints:
        return np.arange(len(self.classes)) if self.design.groups is None else self.design.groups

    @cached_property
    def order(self) -> Ints:
        """The case indices of all `folds`, concatenated. Held-out predictions have this order."""
        return np.concatenate(self.folds)

    @cached_property
    def fold_indices(self) -> Ints:
        """The index in `folds` of each element of `order`."""
        return np.repeat(np.arange(len(self.folds)), [len(fold) for fold in self.folds])


def count_units_by_class(classes: Ints, groups: Ints | None) -> Ints:
    """Return, for each class index, the number of units that contain a case of that class."""
    if groups is None:
        return np.bincount(classes)
    class_count = classes.max() + 1
    return np.bincount(np.unique(groups * class_count + classes) % class_count)


def assign_folds(
    classes: Ints, groups: Ints | None, max_fold_count: int, repeat_count: int
) -> list[Ints]:
    """Return the case indices of stratified folds that split no group, repeat after repeat.

    The fold count is `max_fold_count`, or the unit count of the largest stratum if that is less.
    `groups` must be consecutive indices, with at least two distinct values.
    """
    units = np.arange(len(classes)) if groups is None else groups
    # A unit's stratum is its rarest class, which spreads that class over the most folds.
    strata = np.empty(units.max() + 1, np.int64)
    for class_index in np.argsort(-count_units_by_class(classes, groups), kind="stable"):
        strata[units[classes == class_index]] = class_index
    if np.bincount(strata).max() < 2:
        strata[:] = 0
    fold_count = min(max_fold_count, int(np.bincount(strata).max()))
    folds = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        for repeat in range(repeat_count):
            splitter = StratifiedKFold(fold_count, shuffle=True, random_state=SEED + repeat)
            for _, test_units in splitter.split(strata, strata):
                folds.append(np.flatnonzero(np.isin(units, test_units)))
    return folds
