"""LOTUS's rule for the split variable: a chi-squared test of the outcome, less a linear trend."""

import numpy as np
from scipy.special import logit

from ..cases import Cases, Ranks
from ..columns import Floats, Ints, Kind, Mask
from ..compiled import helper, kernel
from ..evidence import LotusEvidence
from ..node_models.interface import Parent
from ..parts import Choices
from ..sample import Sample
from .chi_squared import pearson
from .design_effects import compute_design_effects
from .tails import log_chi2_tail, one_df_value

GROUPS = 5  # of a numeric variable, at its quintiles; the missing values are one more
EVENTS, OTHERS, VALUE_SUM, BOUND = range(4)


class TrendSelector:
    def __init__(self, cases: Cases, sample: Sample, regressors: Mask, explain: bool) -> None:
        """`regressors` says which of the split variables the node model can fit."""
        self._cases, self._sample, self._regressors = cases, sample, regressors
        self._nominal, self._explain = cases.kinds == Kind.CATEGORICAL, explain
        groups = np.where(self._nominal, cases.n_ranks, GROUPS) + 1
        self._offsets = np.concatenate([[0], np.cumsum(groups)])
        self._values = np.concatenate([*cases.distinct, []])

    def rank(
        self, rows: Ints, logits: Floats, parent: Parent
    ) -> tuple[Choices, LotusEvidence | None]:
        cases, sample = self._cases, self._sample
        table, tests = np.zeros((self._offsets[-1], 4)), np.zeros((3, len(cases.kinds)))
        _test_variables(
            cases.ranks, cases.n_ranks, self._values, self._nominal, self._regressors,
            self._offsets, rows, sample.y, sample.w, table, tests,
        )  # fmt: skip
        whole, whole_df, trend = tests
        if not cases.sampling.is_simple:
            # These tests compare the outcomes with the node's proportion, not with its model.
            flat = np.full(len(rows), logit(np.average(sample.y[rows], weights=sample.w[rows])))
            effects = compute_design_effects(rows, flat, *sample, cases.group_correlations)[:-1]
            whole, trend = whole / effects, trend / effects
        adjusted = ~np.isnan(trend)
        chi2, df = np.maximum(whole - np.nan_to_num(trend), 0), whole_df - adjusted
        log_p = log_chi2_tail(chi2, df)
        # Rounded, so that equal columns tie and the first one wins.
        ranking = np.lexsort((log_p.round(8), whole_df == 0))
        choices = Choices(ranking[: np.count_nonzero(whole_df)])
        if not self._explain:
            return choices, None
        return choices, LotusEvidence(
            columns=cases.split_columns,
            ranking=ranking,
            statistics=np.array([chi2, df, one_df_value(log_p), np.exp(log_p), whole, trend]),
            counts=table[:, [EVENTS, OTHERS]],
            offsets=self._offsets,
            bounds=table[:, BOUND].copy(),
        )


@helper
def _group(by_rank: Floats, values: Floats, nominal: bool, groups: Floats) -> None:
    """Sum the ranks into levels or quintile groups. The last of each is the missing values."""
    known, highest = 0.0, -1
    for rank in range(len(values)):
        size = by_rank[rank, EVENTS] + by_rank[rank, OTHERS]
        known, highest = known + size, (rank if size > 0 else highest)
    below, group = 0.0, 0
    for rank in range(len(values)):
        size = by_rank[rank, EVENTS] + by_rank[rank, OTHERS]
        if nominal:
            group = rank
        elif size == 0:
            continue
        # The highest value is always in the last group, or a crowd of them would leave just one.
        while not nominal and below > 0 and group < GROUPS - 1:
            if rank < highest and below < known * (group + 1) / GROUPS * (1 - 1e-12):
                break
            group += 1
            groups[group, BOUND] = groups[group - 1, BOUND]
        groups[group, EVENTS] += by_rank[rank, EVENTS]
        groups[group, OTHERS] += by_rank[rank, OTHERS]
        groups[group, VALUE_SUM] += size * (values[rank] - values[highest])
        groups[group, BOUND] = values[rank]
        below += size
    for outcome in range(2):
        groups[len(groups) - 1, outcome] = by_rank[len(values), outcome]


@helper
def _trend(groups: Floats) -> float:
    """Cochran and Armitage's statistic, with the groups' means as scores; NaN if those are equal.

    The missing values score the overall mean, as they do in the node's model.
    """
    events = total = known = value_sum = 0.0
    filled = 0
    for group in range(GROUPS + 1):
        size = groups[group, EVENTS] + groups[group, OTHERS]
        events, total = events + groups[group, EVENTS], total + size
        if group < GROUPS and size > 0:
            known, value_sum = known + size, value_sum + groups[group, VALUE_SUM]
            filled += 1
    if filled < 2 or not 0 < events < total:
        return np.nan
    pull = spread = 0.0
    for group in range(GROUPS):
        size = groups[group, EVENTS] + groups[group, OTHERS]
        if size > 0:
            score = groups[group, VALUE_SUM] / size - value_sum / known
            pull, spread = pull + groups[group, EVENTS] * score, spread + size * score * score
    return pull * pull / spread * total * total / (events * (total - events))


@kernel(
    "u2[:, ::1], i8[::1], f8[::1], b1[::1], b1[::1], i8[::1], i8[::1], f8[::1], f8[::1],"
    "f8[:, ::1], f8[:, ::1]"
)
def _test_variables(
    ranks: Ranks, n_ranks: Ints, values: Floats, nominal: Mask, regressors: Mask,
    offsets: Ints, rows: Ints, y: Floats, w: Floats, table: Floats, tests: Floats,
) -> None:  # fmt: skip
    """Fill each variable's part of `table`, and its Pearson's statistic, df and trend."""
    first_value = 0
    for variable in range(len(n_ranks)):
        by_rank = np.zeros((n_ranks[variable] + 1, 2))
        for row in rows:
            by_rank[ranks[variable, row], EVENTS if y[row] > 0 else OTHERS] += w[row]
        start, stop = offsets[variable], offsets[variable + 1]
        own_values = values[first_value : first_value + n_ranks[variable]]
        first_value += n_ranks[variable]
        _group(by_rank, own_values, nominal[variable], table[start:stop])
        tests[0, variable], tests[1, variable] = pearson(table, start, stop)
        tests[2, variable] = _trend(table[start:stop]) if regressors[variable] else np.nan
