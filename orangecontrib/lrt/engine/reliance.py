"""How much a fitted tree relies on each variable, as a split or as a regressor."""

import numpy as np

from .columns import Floats, Mask
from .tree import Tree, Values

_FEWEST_ROWS = 10_000  # a smaller table is repeated, so that chance moves the result little


def reliance(
    tree: Tree, values: Values, is_event: Mask, weights: Floats, seed: int | None
) -> dict[str, float]:
    """The rise in log loss when each case takes the variable's value from a random other case."""
    rows = np.tile(np.arange(len(weights)), -(-_FEWEST_ROWS // len(weights)))
    donors = np.random.default_rng(seed).choice(len(weights), len(rows), p=weights / weights.sum())
    own = {column.name: values[column.name][rows] for column in tree.columns}

    def loss(columns: Values) -> float:
        p = tree.predict(columns, len(rows))
        return float(np.average(-np.log(np.where(is_event[rows], p, 1 - p)), weights=weights[rows]))

    fitted = loss(own)
    return {name: loss(own | {name: values[name][donors]}) - fitted for name in own}
