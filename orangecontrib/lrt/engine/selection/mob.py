"""MOB's rule for the split variable, and for stopping: tests of parameter instability.

Each case pulls on the node's coefficients with its score. Where one model fits the whole node, the
pulls cancel in any part of it; a variable along which they add up is a reason to split.
"""

from collections.abc import Callable
from math import ceil, log

import numpy as np
from scipy.special import chdtri

from ..cases import Cases
from ..columns import Floats, Ints, Kind
from ..design import Design
from ..evidence import MobEvidence
from ..node_models.interface import Parent
from ..parts import Choices
from ..sample import Sample
from ..settings import Settings
from .mob_scores import NodeScores, compute_node_scores
from .tails import log_any_of, log_chi2_tail, log_sup_lm_tail

CHECKED_FROM = 0.1  # a single cut's p-value; above it, the sup-LM test is far from significant
TRIM = 0.1  # the share of the cases at each end where no change is looked for


class InstabilitySelector:
    def __init__(
        self, cases: Cases, design: Design, sample: Sample, min_leaf: float, settings: Settings,
        check: Callable[[], None],
    ) -> None:  # fmt: skip
        self._cases, self._design, self._sample = cases, design, sample
        self._min_leaf, self._alpha, self._check = min_leaf, settings.alpha, check
        # partykit also looks for a change among equal values, in the order of the rows, and so
        # finds one in any variable if that order follows the outcome. Counted cases have no order.
        self._within_ties = settings.textbook and bool((sample.w == 1).all())
        # sup-LM assumes that the scores have one covariance along the variable. They do not along a
        # regressor, or with weights or groups, so there the best cut is tested again without that.
        is_regressor = np.array([column.fits for column in cases.split_columns], bool)
        self._needs_check = (is_regressor & (not settings.textbook)) | (
            not cases.sampling.is_simple
        )

    def rank(self, rows: Ints, logits: Floats, parent: Parent) -> tuple[Choices, MobEvidence]:
        """The least stable variable alone, or none if it does not pass."""
        cases = self._cases
        scores = compute_node_scores(self._design, self._sample, rows, logits)
        pulls = scores.pulls
        # For each variable, the test along its order and the test between its groups.
        statistics, df = np.zeros((2, 2, len(cases.kinds)))
        trims = np.full(len(cases.kinds), 0.5)
        for at in range(len(cases.kinds) if pulls.size else 0):
            self._check()
            groups = ranks = cases.ranks[at].take(rows)
            if cases.kinds[at] != Kind.CATEGORICAL:
                groups = ranks < cases.n_ranks[at]
                order = ranks.argsort(kind="stable")[: np.count_nonzero(groups)]
                if found := self._sup_lm(ranks.take(order), order, scores, self._needs_check[at]):
                    (statistics[0, at], trims[at]), df[0, at] = found, len(pulls)
            if groups.min() < groups.max():
                statistics[1, at], df[1, at] = scores.compare_levels(groups)
        logs = np.array([np.zeros(len(trims)), log_chi2_tail(statistics[1], df[1])])
        ordered = df[0] > 0
        logs[0, ordered] = log_sup_lm_tail(statistics[0, ordered], df[0, ordered], trims[ordered])
        by_groups = (logs[1] < logs[0]) | ~ordered
        log_p = logs.min(axis=0)
        log_p = np.where(df.all(axis=0), log_any_of(log_p, 2), log_p)
        tested = df.sum(axis=0) > 0
        ranking = np.lexsort((log_p.round(8), ~tested))
        log_p = log_any_of(log_p, max(int(np.count_nonzero(tested)), 1))
        first = ranking[:1]
        choices = Choices(first[tested[first] & (log_p[first] <= log(self._alpha))])
        reported = [np.where(by_groups, own[1], own[0]) for own in (statistics, df)]
        return choices, MobEvidence(
            columns=cases.split_columns,
            ranking=ranking,
            statistics=np.array([*reported, np.where(tested, np.exp(log_p), np.nan), by_groups]),
            alpha=self._alpha,
        )

    def _sup_lm(
        self, ranks: np.ndarray, order: Ints, scores: NodeScores, needs_check: bool
    ) -> tuple[float, float] | None:
        """The highest statistic of any cut, and the share trimmed from each end.

        `order` lists the node's rows that have a value, by their ascending `ranks`.
        """
        case_count = float(scores.design.counts.take(order).sum())
        least = max(ceil(TRIM * case_count), self._min_leaf)
        if case_count < 2 * least or ranks[0] == ranks[-1]:
            return None
        amounts = scores.variances, scores.weights, scores.pulls
        cumulative = np.vstack([part.take(order, axis=-1) for part in amounts]).cumsum(axis=1)
        totals = cumulative[:, -1:]
        variance, weight, trim = totals.item(0), totals.item(1), least / case_count
        ends = np.flatnonzero(np.append(ranks[1:] > ranks[:-1], True))
        at_ends = np.hstack([0 * totals, cumulative.take(ends, axis=1)])
        if self._within_ties:  # every case is a cut
            at_cuts = cumulative[:, ceil(least) - 1 : max(int(case_count - least), ceil(least))]
        else:  # between the ends of equal values, the sums are straight lines
            cuts = np.clip(at_ends[0], trim * variance, (1 - trim) * variance)
            at_cuts = np.array([np.interp(cuts, at_ends[0], sums) for sums in at_ends])
        left_variances, shares = at_cuts[0], at_cuts[1] / weight
        bridges = at_cuts[2:] - totals[2:] * shares  # less what the missing values took with them
        variances = left_variances * (1 - shares) ** 2 + (variance - left_variances) * shares**2
        statistics = np.square(bridges).sum(axis=0) / variances
        statistic = float(statistics.max())
        if needs_check and statistic > chdtri(len(bridges), CHECKED_FROM):
            distances = np.abs(at_ends[0, 1:-1] - left_variances[statistics.argmax()])
            statistic = min(statistic, scores.test_cut(order, ends[distances.argmin()] + 1))
        return statistic, trim
