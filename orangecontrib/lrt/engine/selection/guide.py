"""Steps 2(d) to 2(g): rank the variables that could split a node."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..cases import Cases, Ranks
from ..columns import Floats, Ints, Kind, Mask
from ..compiled import either_way, kernel
from ..node_models.interface import Parent
from ..parts import Choices
from ..sample import Sample
from ..settings import Settings
from .chi_squared import approximate_one_df
from .design_effects import compute_design_effects
from .guide_tests import Tests, find_quartiles, run_tests
from .interactions import Contrasts, Pair, contrasts_of, opening, strongest_pair

SIGNIFICANCE = 0.05
SCORE_LEAD = 4
PAIRS_DOWN_TO_DEPTH = 2
PAIR_LEAD = 3  # a pair goes first only if it tests this many times as high as any one variable
_TIE = 1e-6  # so that equal columns tie and the first one wins, whatever their units
QUARTILE_ROWS = 100  # at least so many place a fold's quartiles; any grouping gives a valid test


class Verdict(NamedTuple):
    choices: Choices
    tests: Tests
    one_df: Floats
    ranking: Ints
    pair: Pair
    pair_leads: bool
    ends_branch: bool


@either_way
class Selector(NamedTuple):
    """Ranks the split variables in any node of one tree.

    The chapter ranks by the pseudo-residual tests alone. Those favour many-level variables, which
    the forest overfits. So by default that ranking holds among the variables that also pass a score
    test on the true residuals, and the others follow in the order of that test.

    Where the size of the tree is left open, a branch ends at its second node in a row in which no
    variable passes that could be cut. Pruning would take the rest away.
    """

    ranks: Ranks
    n_ranks: Ints
    kinds: Ints
    sample: Sample
    pilot: Floats
    regressors: Mask  # the split variables that the node model can fit
    fitted: Mask  # those whose own effect is in it already, beside the others'
    offsets: Ints  # where each variable's groups start
    passes: Floats  # the one-df value that passes among K variables, at index K − 1
    contrasts: Contrasts
    group_correlations: Floats
    is_simple: bool  # whether the cases are independent and of equal weight
    min_leaf: float
    stops: bool
    textbook: bool
    exact: bool

    def rank(self, rows: Ints, logits: Floats, parent: Parent) -> tuple[Choices, None]:
        return self.judge(rows, logits, parent).choices, None

    def judge(self, rows: Ints, logits: Floats, parent: Parent) -> Verdict:
        ranks, n_ranks, kinds = self.ranks, self.n_ranks, self.kinds
        y, w, counts, groups = self.sample
        measured_rows = rows[: 0 if self.is_simple else len(rows)]
        effects = compute_design_effects(
            measured_rows, logits, y, w, counts, groups, self.group_correlations
        )
        spacing = 1 if self.exact else len(rows) // QUARTILE_ROWS or 1
        quartiles = find_quartiles(ranks, n_ranks, kinds, rows, w, spacing, self.textbook)
        tests = run_tests(
            ranks, n_ranks, kinds, self.fitted, self.offsets, quartiles, rows, logits, y, w,
            counts, self.pilot, effects,
        )  # fmt: skip
        one_df = self.to_one_df(tests.statistics, tests.df)
        listed, highest, passed = _rank(
            one_df, tests.varies, tests.minorities, self.min_leaf * (1 - 1e-9), self.passes,
            self.exact, self.textbook,
        )  # fmt: skip
        variables, levels, needed = self.contrasts
        pair, ranking = Pair(0.0, 0, 0, 0, 0), listed[1:]
        if parent.depth < PAIRS_DOWN_TO_DEPTH and not self.textbook:
            pair = strongest_pair(ranks, variables, levels, quartiles, rows, y, w, logits, effects)
        leads = pair.chi2_1df > needed and pair.chi2_1df > PAIR_LEAD * highest
        ends = self.stops and not (passed or leads or parent.significant)
        choices = Choices(listed[:0] if ends else ranking, passed, -1, -1)
        if leads:
            listed[0], low, high = opening(pair, kinds, self.regressors)
            choices = Choices(listed, True, low, high)
        return Verdict(choices, tests, one_df, ranking, pair, leads, ends)

    def to_one_df(self, statistics: Floats, df: Floats) -> Floats:
        return approximate_one_df(statistics, df)


def quick_selector(
    cases: Cases, sample: Sample, pilot: Floats, regressors: Mask, min_leaf: float,
    settings: Settings,
) -> Selector:  # fmt: skip
    groups = np.where(cases.kinds == int(Kind.CATEGORICAL), cases.n_ranks + 1, 5)
    return Selector(
        cases.ranks, cases.n_ranks, cases.kinds, sample, pilot, regressors,
        fitted=regressors & settings.many_terms,
        offsets=np.concatenate([[0], groups.cumsum()]),
        passes=ndtri(SIGNIFICANCE / 2 / np.arange(1, len(groups) + 2)) ** 2,
        contrasts=contrasts_of(cases),
        group_correlations=cases.group_correlations,
        is_simple=cases.sampling.is_simple,
        min_leaf=min_leaf,
        stops=not settings.textbook and settings.max_depth is settings.min_leaf is None,
        textbook=bool(settings.textbook),
        exact=False,
    )  # fmt: skip


@kernel("f8[:, ::1], b1[::1], f8[::1], f8, f8[::1], b1, b1")
def _rank(
    one_df: Floats, varies: Mask, minorities: Floats, least_minority: float, passes: Floats,
    every: bool, textbook: bool,
) -> tuple[Ints, float, bool]:  # fmt: skip
    """List `every` variable that varies, or only those that could be cut, best first.

    The list has a free place at its start. With it come the highest score test, and whether one
    passed that could be cut.
    """
    highest, varying = 0.0, 0
    for variable in range(len(varies)):
        highest, varying = max(highest, one_df[1, variable]), varying + varies[variable]
    # The signs are blind to a slope that reverses, so a far higher score overrules them.
    passing = passes[varying - 1]
    needed = 0.0 if textbook else max(passing, highest / SCORE_LEAD)
    keys, ranking = np.empty(len(varies)), np.empty(len(varies) + 1, np.int64)
    count, passed = 1, False
    for variable in range(len(varies)):
        cuttable, score = minorities[variable] >= least_minority, one_df[1, variable]
        passed |= cuttable & (score >= passing)
        key = keys[variable] = one_df[0, variable] if score >= needed else -1.0
        if varies[variable] if every else cuttable:
            place, count = count, count + 1
            while place > 1:
                before = ranking[place - 1]
                lead = key - keys[before]
                if abs(lead) <= _TIE and not textbook:
                    lead = score - one_df[1, before]
                if lead <= _TIE:
                    break
                ranking[place], place = before, place - 1
            ranking[place] = variable
    return ranking[:count], highest, passed
