"""GUIDE's ranking with exact quartiles and p-values, and with the tests behind it."""

import numpy as np

from ..cases import Cases
from ..columns import Floats, Ints, Kind
from ..evidence import Evidence
from ..node_models.interface import Parent
from ..parts import Choices
from .chi_squared import to_one_df
from .guide import Selector
from .guide_tests import ABOVE, BELOW


class ExactSelector(Selector):
    def to_one_df(self, statistics: Floats, df: Floats) -> Floats:
        return to_one_df(statistics, df)


class ExplainingSelector:
    def __init__(self, selector: ExactSelector, cases: Cases) -> None:
        self._selector, self._cases = selector, cases
        nominal, offsets = cases.kinds == int(Kind.CATEGORICAL), selector.offsets
        self._level_bounds = np.zeros(offsets[-1])
        for at in np.flatnonzero(nominal):
            self._level_bounds[offsets[at] : offsets[at + 1] - 1] = cases.distinct[at]
        self._ordered = np.flatnonzero(~nominal & (cases.n_ranks > 0))
        self._quartile_places = offsets[self._ordered, None] + np.arange(3)

    def rank(self, rows: Ints, logits: Floats, parent: Parent) -> tuple[Choices, Evidence]:
        verdict = self._selector.judge(rows, logits, parent)
        tests, pair, columns = verdict.tests, verdict.pair, self._cases.split_columns
        bounds, last = self._level_bounds.copy(), self._cases.last
        if len(self._ordered):
            quartiles = [last[at].take(tests.quartiles[at]) for at in self._ordered.tolist()]
            bounds[self._quartile_places] = quartiles
        return verdict.choices, Evidence(
            columns=columns,
            ranking=np.concatenate([verdict.ranking, (~tests.varies).nonzero()[0]]),
            statistics=np.hstack([tests.statistics, tests.df, verdict.one_df]).reshape(6, -1),
            counts=tests.sums[:, ABOVE : BELOW + 1].copy(),
            offsets=self._selector.offsets,
            bounds=bounds,
            ends_branch=bool(verdict.ends_branch),
            interaction=(columns[pair.first].name, columns[pair.second].name, pair.chi2_1df)
            if verdict.pair_leads
            else None,
        )
