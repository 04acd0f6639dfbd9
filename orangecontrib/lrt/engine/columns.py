"""What the engine knows about a predictor."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


class Kind(IntEnum):
    ORDINAL = 0
    CYCLIC = 1
    CATEGORICAL = 2


@dataclass(frozen=True)
class Column:
    """A predictor. Its values are floats: NaN is missing, a category an index in `levels`."""

    name: str
    levels: tuple[str, ...] | None = None
    period: float | None = None
    splits: bool = True
    fits: bool = True
    is_time: bool = False  # seconds since 1970, put into words as dates
    has_date: bool = True  # false for a time of day, which is seconds since midnight
    reference: int = 0  # the index in `levels` that odds ratios are against

    @property
    def kind(self) -> Kind:
        if self.levels is not None:
            return Kind.CATEGORICAL
        return Kind.ORDINAL if self.period is None else Kind.CYCLIC

    def reduced(self, values: Floats) -> Floats:
        """The values, brought into one period if the column is cyclic."""
        return values if self.period is None else reduce_angles(values, self.period)


def angle_decimals(period: float) -> int:
    return 9 - int(np.floor(np.log10(period)))


def reduce_angles(values: Floats, period: float) -> Floats:
    """Bring angles into [0, period), so that 10.1 and 370.1 degrees are one value."""
    decimals = angle_decimals(period)
    angles = np.round(np.mod(values, period), decimals)
    return np.where(angles >= round(period, decimals), 0.0, angles)
