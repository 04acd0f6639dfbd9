"""How much sampling weights and groups inflate a node's chi-squared statistics.

Dividing a statistic by its design effect is Rao and Scott's first-order correction.
"""

import numpy as np

from ..arithmetic import logistic
from ..columns import Floats, Ints
from ..compiled import kernel


@kernel("i8[::1], f8[::1], f8[::1], f8[::1], f8[::1], i8[::1], f8[::1]")
def compute_design_effects(
    rows: Ints,
    logits: Floats,
    y: Floats,
    w: Floats,
    counts: Floats,
    groups: Ints,
    correlations: Floats,
) -> Floats:
    """Return each split variable's design effect, and last that of the weights alone.

    Groups inflate the test of a variable as far as its values agree within them, which
    `correlations` gives (Moulton's factor). `logits` are those of `rows`, and the other arrays are
    a `Sample`'s. With no `rows`, every effect is 1.
    """
    nominal = by_case = by_group = group_sum = 0.0
    group_count = 0
    for i in range(len(rows)):
        row = rows[i]
        residual = y[row] - logistic(logits[i])[0]
        score = w[row] * residual
        nominal += score * residual
        by_case += score * score / counts[row]
        group_sum += score
        if len(groups) and (i + 1 == len(rows) or groups[rows[i + 1]] != groups[row]):
            by_group += group_sum * group_sum
            group_sum = 0.0
            group_count += 1
    effects = np.empty(len(correlations) + 1)
    weight_effect = by_case / nominal if by_case > 0 else 1.0
    excess = 0.0
    if group_count > 1 and by_case > 0:
        excess = max(by_group / by_case * group_count / (group_count - 1) - 1, 0.0)
    for variable in range(len(correlations)):
        effects[variable] = weight_effect * (1 + excess * correlations[variable])
    effects[-1] = weight_effect
    return effects
