"""What a node keeps of its rows, so that it can be drawn without them."""

from dataclasses import dataclass

from .columns import Column, Floats

VALUE = 0


@dataclass(frozen=True, eq=False)
class Profile:
    """The node's rows along one numeric column, or along the linear score if that is None."""

    column: Column | None
    low: float
    high: float
    bins: (
        Floats  # one column a group of rows: mean VALUE, cases, events, expected events (weighted)
    )


@dataclass(frozen=True, eq=False)
class Summary:
    spreads: Floats  # the standard deviation of each term of the equation
    profiles: tuple[Profile, ...]
