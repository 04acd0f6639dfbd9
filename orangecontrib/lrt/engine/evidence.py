"""Why a node was split as it was: each variable's tests, by the method that grew the tree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import floor, log10
from typing import NamedTuple, TypeVar

import numpy as np

from .columns import Column, Floats, Ints
from .splits import value_words

Test = TypeVar("Test")


class VariableEvidence(NamedTuple):
    table: Floats  # rows: p̃ > p̂ and p̃ ≤ p̂; columns: the groups that hold cases
    groups: tuple[str, ...]
    chi2: float
    df: int
    chi2_1df: float
    score: float  # the score test on y − p̂
    score_df: int
    score_1df: float


class TrendTest(NamedTuple):
    table: Floats  # rows: events and other cases; columns: the groups that hold cases
    groups: tuple[str, ...]
    chi2: float  # Pearson's statistic, less the trend's where that was taken out
    df: int
    chi2_1df: float
    p_value: float
    pearson: float
    trend: float  # Cochran and Armitage's statistic; NaN unless the variable is a regressor


class InstabilityTest(NamedTuple):
    statistic: float
    df: int  # for sup-LM, the number of coefficients
    p_value: float  # adjusted for the number of variables; NaN if there was no test
    kind: str  # "sup-LM" or "chi-squared"


class BestSplit(NamedTuple):
    improvement: float  # the fall in impurity, summed over the cases; 0 if no split helps
    values: int  # the distinct ones in the node
    size: float  # the cases on one side
    events: float


@dataclass(frozen=True, eq=False)
class Ranked(Mapping[str, Test]):
    """The tests by variable name, best first. Arrays hold them, as most are never looked at."""

    columns: tuple[Column, ...]
    ranking: Ints
    statistics: Floats  # one row for each number of a test, one column a variable

    def __iter__(self) -> Iterator[str]:
        return (self.columns[at].name for at in self.ranking)

    def __len__(self) -> int:
        return len(self.ranking)

    def _numbers(self, name: str) -> list[float]:
        return self.statistics[:, self._places[name]].tolist()

    @cached_property
    def _places(self) -> dict[str, int]:
        return {column.name: at for at, column in enumerate(self.columns)}


@dataclass(frozen=True, eq=False)
class Tabulated(Ranked[Test]):
    """Tests that come from a table of counts."""

    counts: Floats  # the tables, end to end; a variable's last group is its missing values
    offsets: Ints
    bounds: Floats  # for each group, its level or its upper quantile

    def _table(self, name: str) -> tuple[Floats, tuple[str, ...]]:
        at = self._places[name]
        groups = slice(self.offsets[at], self.offsets[at + 1])
        counts, bounds, column = self.counts[groups], self.bounds[groups][:-1], self.columns[at]
        order = np.arange(len(counts))
        if column.levels is not None:
            labels = [column.levels[int(level)] for level in bounds]
            order[:-1] = np.argsort(bounds)
        else:
            edges = [value_words(column, bound) for bound in _rounded(bounds[:-1])]
            middle = [f"{low} to {high}" for low, high in pairwise(edges)]
            labels = [f"up to {edges[0]}", *middle, f"over {edges[-1]}"]
        order = order[counts[order].sum(axis=1) > 0]
        labels.append("missing")
        return counts[order].T, tuple(labels[group] for group in order)


@dataclass(frozen=True, eq=False)
class Evidence(Tabulated[VariableEvidence]):
    """GUIDE's."""

    interaction: tuple[str, str, float] | None  # a pair that went first, with its one-df value
    ends_branch: bool  # no variable passed the score test, here or in the parent

    def __getitem__(self, name: str) -> VariableEvidence:
        chi2, df, chi2_1df, score, score_df, score_1df = self._numbers(name)
        return VariableEvidence(
            *self._table(name), chi2, int(df), chi2_1df, score, int(score_df), score_1df
        )


@dataclass(frozen=True, eq=False)
class LotusEvidence(Tabulated[TrendTest]):
    def __getitem__(self, name: str) -> TrendTest:
        chi2, df, *others = self._numbers(name)
        return TrendTest(*self._table(name), chi2, int(df), *others)


@dataclass(frozen=True, eq=False)
class MobEvidence(Ranked[InstabilityTest]):
    alpha: float

    def __getitem__(self, name: str) -> InstabilityTest:
        statistic, df, p_value, by_groups = self._numbers(name)
        return InstabilityTest(
            statistic, int(df), p_value, "chi-squared" if by_groups else "sup-LM"
        )


@dataclass(frozen=True, eq=False)
class CartEvidence(Ranked[BestSplit]):
    criterion: str

    def __getitem__(self, name: str) -> BestSplit:
        improvement, values, size, events = self._numbers(name)
        return BestSplit(improvement, int(values), size, events)


def _rounded(quantiles: Floats) -> list[float]:
    """To the decimals that matter beside their spread. Whole numbers stay as they are."""
    spread = float(np.ptp(quantiles)) or abs(float(quantiles[0])) or 1.0
    return [round(bound, max(4 - floor(log10(spread)), 0)) for bound in quantiles.tolist()]
