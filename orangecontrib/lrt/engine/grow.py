"""Step 2: grow one tree, node by node."""

from collections.abc import Callable
from math import inf

import numpy as np

from .arithmetic import logistic
from .columns import Floats, Ints
from .compiled import either_way, kernel
from .node_models.calibration import constrain_level
from .node_models.interface import Fitted, Parent, fitted_logits
from .parts import Branch, Child, Keeper, Ranker, Settled, SplitFinder, nothing_found


def root_of(searcher: SplitFinder) -> Branch:
    rows = searcher.sample.w.nonzero()[0]
    # Each row's logit is that of the deepest node that has been fitted to it.
    nobody = Parent(rows[:0], -1, True, np.empty(len(searcher.sample.y)))
    return Branch(1, Child(rows, searcher.model.fit_root(rows)), nobody)


@either_way
def grow(
    branch: Branch, design_values: Floats, searcher: SplitFinder, ranker: Ranker, keeper: Keeper,
    max_depth: int, hand_over: Callable[[Branch], None] | None,
) -> None:  # fmt: skip
    """Split until nodes are pure, small or deep, depth first; or `hand_over` the children."""
    (y, w, counts, _), waiting = searcher.sample, [branch]
    while len(waiting):
        number, node, parent = waiting.pop()
        depth = parent.depth + 1
        fitted = searcher.model.finish(node.rows, node.fit, parent)
        logits = fitted_logits(design_values, fitted.terms, fitted.level, fitted.table, node.rows)
        if fitted.penalised:  # maximum likelihood already predicts the node's proportion
            level, is_pure = constrain_level(node.rows, logits, y, w, counts, fitted.level)
            if is_pure or level != fitted.level:
                term_count = 0 if is_pure else len(fitted.terms)
                terms, table = fitted.terms[:term_count], fitted.table[:term_count]
                fitted = Fitted(terms, level, table, fitted.penalised)
                logits = fitted_logits(design_values, terms, level, table, node.rows)
        case_count, n, events, deviance = _record(node.rows, logits, y, w, counts, parent.logits)
        found, evidence, significant = nothing_found(node), None, True
        splittable = (
            depth < max_depth
            and case_count >= 2 * searcher.min_leaf * (1 - 1e-9)
            and 0 < events < n
        )
        if splittable or depth == 0:  # the root always has its evidence
            choices, evidence = ranker.rank(node.rows, logits, parent)
            if splittable:
                found, significant = searcher.best_split(node, logits, choices), choices.significant
        settled = Settled(number, depth, node.rows, fitted, logits, case_count, n, events, deviance)
        swap = keeper.keep(settled, found, evidence)
        is_leaf = found.deviance == inf
        searcher.watcher.advance(n if is_leaf else 0.0)
        if is_leaf:
            continue
        parent = Parent(fitted.terms, depth, significant, parent.logits)
        for side in range(1, -1, -1):
            child = Branch(2 * number + side, found.children[side ^ swap], parent)
            if hand_over is None:
                waiting.append(child)
            else:
                hand_over(child)


@kernel("i8[::1], f8[::1], f8[::1], f8[::1], f8[::1], f8[::1]")
def _record(
    rows: Ints, logits: Floats, y: Floats, w: Floats, counts: Floats, by_row: Floats
) -> tuple[float, float, float, float]:
    """Enter the logits in `by_row`. Return the cases, weight, event weight and deviance."""
    for at in range(len(rows)):
        by_row[np.uint64(rows[at])] = logits[at]
    case_count = others = events = loss = 0.0
    for at in range(len(rows)):
        row = np.uint64(rows[at])
        outcome, weight = y[row], w[row]
        others, events = others + weight * (1 - outcome), events + weight * outcome
        case_count += counts[row]
        loss += weight * logistic(logits[at] * (1 - 2 * outcome))[1]
    return case_count, others + events, events, 2 * loss
