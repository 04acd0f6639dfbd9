"""Terms: the named functions of one column that an equation is made of."""

from dataclasses import dataclass
from math import floor, log10, pi
from typing import ClassVar

import numpy as np

from .columns import Column, Floats


@dataclass(frozen=True)
class Term:
    """A numeric column as it is."""

    column: Column
    is_indicator: ClassVar[bool] = False

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_time(self) -> bool:
        return self.column.is_time and type(self) is Term

    def of(self, values: Floats) -> Floats:
        return values


@dataclass(frozen=True)
class Log(Term):
    """The logarithm of a skewed column, moved so that its lowest training value is `start`."""

    lowest: float
    start: float

    @property
    def name(self) -> str:
        shift = round(self.start - self.lowest, 4 - floor(log10(self.start)))
        words = f" {'-' if shift < 0 else '+'} {abs(shift):.15g}" if shift else ""
        return f"log({self.column.name}{words})"

    def of(self, values: Floats) -> Floats:
        return np.log(np.maximum(values - self.lowest, 0.0) + self.start)


@dataclass(frozen=True)
class Wave(Term):
    """A sine or cosine of a cyclic column, which repeats `turns` times in its period."""

    turns: int
    sine: bool

    @property
    def name(self) -> str:
        function = "sin" if self.sine else "cos"
        return f"{function}({2 * self.turns}π {self.column.name}/{self.column.period:.7g})"

    def of(self, values: Floats) -> Floats:
        assert self.column.period is not None
        radians = 2 * pi * self.turns * (values % self.column.period) / self.column.period
        # Rounded, or sin(π) would pass for a value of its own.
        return (np.sin(radians) if self.sine else np.cos(radians)).round(12)


@dataclass(frozen=True)
class Level(Term):
    """1 for one level of a category, otherwise 0."""

    level: int
    is_indicator = True

    @property
    def name(self) -> str:
        assert self.column.levels is not None
        return f"{self.column.name}={self.column.levels[self.level]}"

    def of(self, values: Floats) -> Floats:
        return (values == self.level).astype(np.float64)


@dataclass(frozen=True)
class Missing(Term):
    """1 where the column is missing, otherwise 0."""

    is_indicator = True

    @property
    def name(self) -> str:
        return f"{self.column.name} is missing"

    def of(self, values: Floats) -> Floats:
        return np.isnan(values).astype(np.float64)
