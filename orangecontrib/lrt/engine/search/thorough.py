"""The search for the tree that is shown, and for the textbook's folds.

A sweep also gives a floor under each candidate's deviance. The children of the candidate that was
fitted become the anchors of the next sweep, and so on until no floor is below the best exact fit.
"""

import numpy as np

from ..columns import Floats, Ints
from ..node_models.interface import LEFT, RIGHT, Walk
from ..parts import Child, Found
from .candidates import TIE, Values, look_up, most_promising
from .searcher import Searcher
from .walks import admit, condense, single_moves

SINGLE_MOVES = 30
# Sectors and subsets can far outnumber the rows. So many more sweeps of them are made, and after
# that only exact fits.
SWEEPS_OF_ALL_STEPS = 2
# A walk is condensed if it has so many steps, and at most this share of them is still wanted.
CONDENSED_FROM, CONDENSED_UP_TO = 40, 0.25


class ThoroughSearcher(Searcher):
    def refit(
        self, node: Child, values: Values, groups: Ints, walk: Walk, bounds: Floats, found: Found
    ) -> Found:
        refits = self.model.effort.refits
        affordable = SWEEPS_OF_ALL_STEPS * len(walk.wanted) + 2 * refits * len(node.rows)
        for refit in range(refits):
            step = most_promising(bounds, found.deviance, walk.wanted)
            if step < 0:
                break
            walk.wanted[step] = False
            exact = self.fit_step(node, values, groups, walk, step, found)
            if exact is found:
                continue
            if exact.deviance < found.deviance - TIE:
                found = exact
            if refit + 1 == refits or most_promising(bounds, found.deviance, walk.wanted) < 0:
                break
            if len(walk.wanted) >= CONDENSED_FROM and walk.wanted.mean() <= CONDENSED_UP_TO:
                steps, groups, places = condense(walk.groups, walk.wanted, groups)
                walk, _ = admit(steps, groups, values.sizes, self.min_leaf)
                bounds = bounds.take(places, axis=2)
            affordable -= len(walk.wanted)
            if affordable >= 0:
                self._tighten(node, look_up(groups, values.of_row), walk, exact.children, bounds)
        return found

    def _tighten(
        self, node: Child, groups_of_rows: Ints, walk: Walk, anchors: list[Child], bounds: Floats
    ) -> None:
        """Sweep each side from its anchor, and keep whichever bounds lie closer together."""
        for side, sides in enumerate((LEFT, RIGHT)):
            self.watcher.advance(0.0)
            anchor, old = anchors[side].fit, bounds[:, side]
            swept = self.model.sweep(node.rows, groups_of_rows, walk, node.fit, anchor, sides)
            new = swept[:, side]
            np.copyto(old, new, where=new[0] - new[1] < old[0] - old[1])

    def polish(self, node: Child, values: Values, found: Found) -> Found:
        """Move single levels, while that helps."""
        levels = len(values.ranks)
        for _ in range(SINGLE_MOVES if levels <= self.model.effort.candidates else 0):
            before, left = found, found.left if len(found.left) else np.zeros(levels, bool)
            found = self.try_walk(node, values, np.arange(levels), single_moves(left), found)
            if found is before:
                break
        return found
