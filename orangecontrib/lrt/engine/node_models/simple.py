"""The simple node model, on the best single regressor, and the constant one, on none."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..columns import Floats, Ints
from ..compiled import either_way
from ..design import Design
from ..sample import Sample
from ..terms import Term
from .interface import BOTH, Effort, Fit, Fitted, Parent, Walk
from .line_sweep import fit_steps, sweep_lines
from .lines import LINE_FIELDS, PENALISED, fit_lines, fitted_line, outcomes_of
from .screening import shortlist
from .smoothing import finalists, smoothed_outcomes

THOROUGH = Effort(cuts=2**62, candidates=2**16, refits=40, thorough=True)
QUICK = Effort(cuts=48, candidates=512, refits=1, thorough=False, rows_a_cut=16)
SMOOTHED_FROM_DEPTH = 2
# In a small node a child may be separated, or nearly, without a Newton step showing it. So the most
# promising candidates there are all fitted, as far as a budget of values read goes.
SMALL_NODE, SMALL_NODE_BUDGET = 200, 100_000
# Of many regressors, a search tries only the most promising: so many in a quick one, and in a
# thorough one so many or as many as a budget of values allows. The top splits, with a third of the
# rows or more, shape the whole tree and get a larger budget.
QUICK_SHORTLIST, SHORTLIST = 3, 8
BUDGET, TOP_BUDGET = 10_000, 200_000
QUICK_SLACK = 0.05  # deviance


class _State(NamedTuple):
    lines: Floats  # one row for each term of the design
    listed: Ints  # those that have been fitted
    y: Floats  # of the node's rows
    w: Floats


@either_way
class SimpleModel(NamedTuple):
    """Splits are always searched by maximum likelihood on the columns as they are.

    With `smoothed`, the equation of a deep node is then fitted to outcomes that are drawn toward
    the parent's fit and the forest's, and it may take a logarithm.
    """

    effort: Effort
    slack: float
    listed: int  # the length of a shortlist
    smoothed: bool
    values: Floats
    scores: NDArray[np.int8]
    n_plain: int  # the terms that are columns as they are; their logarithms follow
    twins: Ints  # each term's logarithm, or the reverse; or else the term itself
    sample: Sample
    forest: Floats

    def fit_root(self, rows: Ints) -> Fit:
        y, w = outcomes_of(rows, self.sample.y, self.sample.w)
        return self.fit_all(rows, y, w, np.zeros((len(self.values), LINE_FIELDS)))

    def fit_all(self, rows: Ints, y: Floats, w: Floats, starts: Floats) -> Fit:
        """With every regressor. At the root, that gives each line its mean."""
        listed = np.arange(self.n_plain)
        lines, best, deviance = fit_lines(self.values, listed, rows, y, w, starts, self.slack)
        return Fit(deviance, _State(lines, listed, y, w), best)

    def fit(self, rows: Ints, parent: Fit) -> Fit:
        y, w = outcomes_of(rows, self.sample.y, self.sample.w)
        length, starts = self.shortlist_length(len(parent.state.y)), parent.state.lines
        listed = shortlist(
            self.scores, rows, y, w, rows[:0], self.n_plain, parent.regressor, length
        )
        lines, best, deviance = fit_lines(self.values, listed, rows, y, w, starts, self.slack)
        return Fit(deviance, _State(lines, listed, y, w), best)

    def sweep(
        self, rows: Ints, groups: Ints, walk: Walk, parent: Fit, anchor: Fit, sides: tuple[int, int]
    ) -> Floats:
        (_, _, y, w), (lines, listed, _, _), (first, last) = parent.state, anchor.state, sides
        if last - first == 2:  # the anchor is the parent
            length = self.shortlist_length(len(y))
            listed = shortlist(
                self.scores, rows, y, w, groups, self.n_plain, parent.regressor, length
            )
        bounds = sweep_lines(
            self.values, listed, rows, groups, y, w, lines, walk.groups, walk.signs, walk.wanted,
            first, last,
        )  # fmt: skip
        self.make_exact(rows, groups, walk, _State(lines, listed, y, w), sides, bounds)
        return bounds

    def finish(self, rows: Ints, fit: Fit, parent: Parent) -> Fitted:
        (lines, listed, y, w), best = fit.state, fit.regressor
        deep = parent.depth + 1 >= SMOOTHED_FROM_DEPTH
        smoothed = self.smoothed and (
            deep or lines[best if best >= 0 else listed[0], PENALISED] > 0
        )
        if smoothed and parent.depth >= 0:
            counts = self.sample.counts
            y = smoothed_outcomes(rows, y, w, counts, parent.logits, self.forest, fit.deviance)
            listed = finalists(lines, listed, parent.terms, self.twins)
            lines, best, _ = fit_lines(self.values, listed, rows, y, w, lines, self.slack)
        return fitted_line(self.values, rows, lines, listed, best, smoothed)

    def shortlist_length(self, parent_rows: int) -> int:
        return self.listed

    def make_exact(
        self, rows: Ints, groups: Ints, walk: Walk, state: _State, sides: tuple[int, int],
        bounds: Floats,
    ) -> None:  # fmt: skip
        """A quick search trusts the Newton steps."""


class ThoroughSimpleModel(SimpleModel):
    def finish(self, rows: Ints, fit: Fit, parent: Parent) -> Fitted:
        """An equation that is not smoothed has the best of all the regressors."""
        lines, listed, y, w = fit.state
        deep = self.smoothed and parent.depth + 1 >= SMOOTHED_FROM_DEPTH
        if not deep and len(listed) < self.n_plain:
            fit = self.fit_all(rows, y, w, lines)
        return super().finish(rows, fit, parent)

    def shortlist_length(self, parent_rows: int) -> int:
        is_top = 3 * parent_rows >= len(self.sample.y)
        return max(self.listed, (TOP_BUDGET if is_top else BUDGET) // parent_rows)

    def make_exact(
        self, rows: Ints, groups: Ints, walk: Walk, state: _State, sides: tuple[int, int],
        bounds: Floats,
    ) -> None:  # fmt: skip
        if sides == BOTH and len(rows) <= SMALL_NODE:
            lines, listed, y, w = state
            affordable = SMALL_NODE_BUDGET // (len(rows) * len(listed))
            chosen = np.zeros(len(walk.wanted), bool)
            hopes = np.maximum(bounds, 0).sum(axis=(0, 1)).round(6)
            chosen[hopes.argsort(kind="stable")[:affordable]] = True
            fit_steps(
                self.values, listed, rows, groups, y, w, lines, walk.groups, chosen & walk.wanted,
                bounds,
            )  # fmt: skip


def simple_model(
    design: Design, sample: Sample, thorough: bool, smoothed: bool, forest: Floats | None
) -> SimpleModel:
    terms = design.terms
    plain = {term.column.name: at for at, term in enumerate(terms) if type(term) is Term}
    twins = np.arange(len(terms) or 1)
    for at, term in enumerate(terms[len(plain) :], len(plain)):
        twins[at], twins[plain[term.column.name]] = plain[term.column.name], at
    n_plain, listed = len(plain) or 1, SHORTLIST if thorough else QUICK_SHORTLIST
    return (ThoroughSimpleModel if thorough else SimpleModel)(
        effort=THOROUGH if thorough else QUICK,
        slack=0.0 if thorough else QUICK_SLACK,
        listed=listed if design.scores.size else n_plain,
        smoothed=smoothed and bool(terms),
        # A constant model is a line on a regressor that never varies.
        values=design.values if terms else np.zeros((1, len(sample.y))),
        scores=design.scores,
        n_plain=n_plain,
        twins=twins,
        sample=sample,
        forest=sample.y if forest is None else forest,
    )
