"""One tree with the choices of how to show it: all that a page needs in order to draw."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from AnyQt.QtGui import QColor

from orangecontrib.lrt.describing.phrases import shortened
from orangecontrib.lrt.engine.inference.estimates import Estimates
from orangecontrib.lrt.engine.settings import Settings
from orangecontrib.lrt.engine.tree import Node, Tree
from orangecontrib.lrt.explaining.curves import Curve, curve_of, highest_probability, regressors
from orangecontrib.lrt.explaining.numbering import depth_of, lineage
from orangecontrib.lrt.explaining.placement import Placement
from orangecontrib.lrt.views.theme import Theme

AUTOMATIC, TOP_DOWN, SIDEWAYS = "automatic", "top down", "left to right"
BY_SCORE, BARS, COLUMN = "score", "bars", "column:"  # a column's name follows COLUMN
MOST_TOP_DOWN = 7  # leaves; more make the print too small for a window or a page


@dataclass(frozen=True, eq=False)
class Drawing:
    tree: Tree  # in the data's units
    estimates: Mapping[int, Estimates]  # of its nodes, in those units; empty until computed
    probability: str  # as in "P(Status = bad)"
    settings: Settings  # that the tree was fitted with
    theme: Theme
    by_regressor: bool
    against: str | None  # the column that multiple models are drawn against
    bars: bool  # the strongest terms instead of a curve
    sideways: bool  # left to right instead of top down
    folded: frozenset[int]  # split nodes that are shown as if they were leaves

    @property
    def node_model(self) -> str:
        return self.settings.leaf_model

    @property
    def many_terms(self) -> bool:
        return self.settings.many_terms

    @cached_property
    def visible(self) -> list[int]:
        """Depth first."""
        return [k for k in self.tree.nodes if self.folded.isdisjoint(lineage(k)[1:])]

    @cached_property
    def curves(self) -> dict[int, Curve]:
        """For the nodes that end a visible branch, left to right."""
        nodes = self.tree.nodes
        ends = (k for k in self.visible if k in self.folded or nodes[k].split is None)
        return {k: curve_of(nodes[k], self.against, self.estimates.get(k)) for k in ends}

    @cached_property
    def top(self) -> float:
        return highest_probability(list(self.curves.values()))

    def row_point(self, placement: Placement | None, number: int) -> tuple[float, float] | None:
        if placement is None or placement.single_leaf != number:
            return None
        return placement.row_point(self.tree.nodes[number], self.curves[number])

    def colour(self, node: Node) -> QColor:
        if self.by_regressor:
            return self._hues.get(_regressor(node), self.theme.muted)
        if node.number == 1:
            return self.theme.muted
        return self.theme.hues[node.proportion > self.tree.nodes[1].proportion]

    def legend(self) -> tuple[str, list[tuple[QColor, str]]]:
        """A title, and what each colour means."""
        theme = self.theme
        if not self.by_regressor:
            overall = f"the overall {self.tree.nodes[1].proportion:.1%}"
            entries = [(theme.hues[1], f"above {overall}"), (theme.hues[0], "at or below it")]
            return "Share of events:", entries if len(self.curves) > 1 else []
        shown = {_regressor(self.tree.nodes[k]) for k in self.curves}
        entries = [(hue, shortened(name, 32)) for name, hue in self._hues.items() if name in shown]
        if rest := shown - set(self._hues):
            words = ["other"] * bool(rest - {""}) + ["none"] * ("" in rest)
            entries.append((theme.muted, " or ".join(words)))
        return "Regressor:", entries

    @cached_property
    def _hues(self) -> dict[str, QColor]:
        """The commonest regressors get a hue. Folding a branch changes none of the leaves'."""
        nodes = self.tree.nodes
        counts = Counter(_regressor(nodes[k]) for k in self.tree.leaves)
        names = [name for name, _ in counts.most_common()]
        names += [_regressor(nodes[k]) for k in self.curves]
        return dict(zip(filter(None, dict.fromkeys(names)), self.theme.hues, strict=False))


@dataclass(frozen=True)
class Style:
    """The user's wishes. Not all of them apply to every tree."""

    depth_limit: int  # 0 is none
    direction: str
    by_regressor: bool
    against: str  # what a multiple model's leaves show

    def drawing(
        self,
        tree: Tree,
        estimates: Mapping[int, Estimates],
        probability: str,
        settings: Settings,
        theme: Theme,
        collapsed: Collection[int],
    ) -> Drawing:
        limit, multiple = self.depth_limit or depth_of(max(tree.nodes)), settings.many_terms
        splits = [k for k, node in tree.nodes.items() if node.split is not None]
        # Collapsing is left out of this, so that the tree does not turn under the mouse.
        wide = sum(depth_of(k) < limit for k in splits) >= MOST_TOP_DOWN
        column = {COLUMN + name: name for name in regressors(tree) * multiple}.get(self.against)
        return Drawing(
            tree, estimates, probability, settings, theme,
            by_regressor=self.by_regressor and not multiple and bool(regressors(tree)),
            against=column,
            bars=multiple and self.against == BARS,
            sideways=wide if self.direction == AUTOMATIC else self.direction == SIDEWAYS,
            folded=frozenset(k for k in splits if k in collapsed or depth_of(k) >= limit),
        )  # fmt: skip


def _regressor(node: Node) -> str:
    terms = node.equation.terms
    return terms[0].column.name if terms else ""
