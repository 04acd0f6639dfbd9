"""Which regressors are worth fitting, by a test that costs a fraction of a logistic fit.

The score test of a slope needs only sums of x, x² and xy, and those are taken for all the
regressors at once.
"""

import numpy as np
from numpy.typing import NDArray

from ..columns import Floats, Ints
from ..compiled import helper, kernel

_PARTS = 4  # a split is imagined at the borders of so many runs of groups
_X, _XX, _XY = range(3)


@helper
def _gain(x: float, xx: float, xy: float, size: float, events: float) -> float:
    pull = xy * size - x * events
    spread = (xx * size - x * x) * events * (size - events)
    return pull * pull * size / spread if spread > 1e-9 * xx * size**3 else 0.0


@kernel("i1[:, ::1], i8[::1], f8[::1], f8[::1], i8[::1], i8, i8, i8")
def shortlist(
    scores: NDArray[np.int8], rows: Ints, y: Floats, w: Floats, groups: Ints,
    n_regressors: int, kept: int, length: int,
) -> Ints:  # fmt: skip
    """The regressor `kept`, unless that is -1, and the most promising others.

    With the rows' `groups`, those are the best for a child of some split; with none, for the node.
    """
    if n_regressors <= length + 1:  # fitting one more costs no more than the test
        listed = np.empty(n_regressors, np.int64)
        for place in range(n_regressors):
            listed[place] = (max(kept, 0) + place) % n_regressors
        return listed
    width, n_groups = scores.shape[1], 1
    for at in range(len(groups)):
        n_groups = max(n_groups, groups[at] + 1)
    parts = min(n_groups, _PARTS)
    sums, sizes, events = np.zeros((parts, 3, width)), np.zeros(parts), np.zeros(parts)
    for at in range(len(rows)):
        part = int((groups[at] + 0.5) * parts / n_groups) if len(groups) else 0
        row, weight, outcome = np.uint64(rows[at]), w[at], y[at]
        sizes[part], events[part] = sizes[part] + weight, events[part] + weight * outcome
        for term in range(width):
            x = weight * scores[row, term]
            sums[part, _X, term] += x
            sums[part, _XX, term] += x * scores[row, term]
            sums[part, _XY, term] += x * outcome
    for part in range(1, parts):
        sizes[part], events[part] = sizes[part] + sizes[part - 1], events[part] + events[part - 1]
        for item in range(3):
            for term in range(width):
                sums[part, item, term] += sums[part - 1, item, term]

    # A regressor's merit is what the best split gains that uses it on one side.
    merits, left, right = np.zeros(width), np.empty(width), np.empty(width)
    for part in range(max(parts - 1, 1)):
        best_left = best_right = 0.0
        for term in range(n_regressors):
            x, xx, xy = sums[part, _X, term], sums[part, _XX, term], sums[part, _XY, term]
            left[term] = _gain(x, xx, xy, sizes[part], events[part])
            right[term] = _gain(
                sums[-1, _X, term] - x, sums[-1, _XX, term] - xx, sums[-1, _XY, term] - xy,
                sizes[-1] - sizes[part], events[-1] - events[part],
            )  # fmt: skip
            best_left, best_right = max(best_left, left[term]), max(best_right, right[term])
        for term in range(n_regressors):
            merit = max(left[term] + best_right, right[term] + best_left)
            merits[term] = max(merits[term], merit) if parts > 1 else left[term]
    listed = np.empty(length, np.int64)
    for place in range(length):
        best = 0
        for term in range(n_regressors):
            best = term if merits[term] > merits[best] + 1e-7 else best
        listed[place] = kept if place == 0 and kept >= 0 else best
        merits[listed[place]] = -1.0
    return listed
