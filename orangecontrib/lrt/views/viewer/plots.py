"""The two large plots: one node's curve, and the error of each size of tree."""

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QColor, QKeyEvent, QMouseEvent

from orangecontrib.lrt.describing.phrases import shortened
from orangecontrib.lrt.engine.columns import Floats, Mask
from orangecontrib.lrt.engine.tree import Tree
from orangecontrib.lrt.explaining.curves import Curve
from orangecontrib.lrt.explaining.pruning import chosen_size, training_losses
from orangecontrib.lrt.views.plots import QUARTERS, Plot
from orangecontrib.lrt.views.theme import Theme


class CurvePlot(Plot):
    def draw(
        self, curve: Curve, probability: str, colour: QColor, theme: Theme,
        outcomes: tuple[Floats, Mask] | None, row: tuple[float, float] | None,
    ) -> None:  # fmt: skip
        axis = curve.axis
        self.start(theme, shortened(axis.label, 44) if axis else "", shortened(probability, 26))
        self.plotItem.getAxis("bottom").setTicks([axis.ticks(5) if axis else []])
        self.plotItem.getAxis("left").setTicks(QUARTERS)
        self.band(curve.x, (curve.lower, curve.upper), colour, theme)
        level = np.full(2, curve.proportion)
        self.line(np.array(curve.span), level, theme.muted, width=1.2, style=Qt.DotLine)
        self.rug = self.row = None
        if outcomes is not None and axis is not None:
            x, is_event = outcomes
            # Staggered, so that rows with one value do not hide each other.
            outward = 0.02 + 0.04 * (np.arange(len(x)) * 0.618 % 1)
            y = np.where(is_event, 1 + outward, -outward)
            faint = QColor(theme.ink)
            faint.setAlpha(70)
            self.rug = self.dots(x, y, size=3, pen=None, brush=faint)
        self.fitted = self.line(curve.x, curve.p, colour, width=2.5)
        sizes = 9 * np.sqrt(curve.observed_n / curve.observed_n.max(initial=1e-9)).clip(0.6, 1)
        self.observed = self.dots(
            curve.observed_x, curve.observed_p, size=sizes.round(), pen=theme.paper,
            brush=theme.tint(theme.ink, 0.8),
        )  # fmt: skip
        if row is not None:
            self.row = self.dots(
                row[:1], row[1:], symbol="d", size=18, pen=theme.paper, brush=theme.marker
            )
        self.plotItem.setXRange(*curve.span, padding=0.05)
        self.plotItem.setYRange(-0.08, 1.08, padding=0)


class PruningPlot(Plot):
    """Sizes are spaced by their logarithm, as the small trees are the ones to tell apart."""

    size_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._sizes, self._shown = np.array([1]), 0
        self.key = self.plotItem.addLegend(offset=None, verSpacing=-6, colCount=2)
        self.key.setParentItem(None)
        self.plotItem.layout.addItem(self.key, 4, 0, 1, 3)
        self.viewport().setCursor(Qt.PointingHandCursor)

    @classmethod
    def for_print(cls, tree: Tree) -> "PruningPlot":
        plot = cls()
        with plot.printing(520, 340) as theme:
            plot.draw(tree, theme)
        return plot

    def draw(self, tree: Tree, theme: Theme) -> None:
        chosen, sequence = chosen_size(tree), tree.sequence
        self._sizes, self._shown = np.array([own.leaves for own in sequence]), tree.step
        rows = "training" if chosen is None else "held-out"
        error = f"Error on {rows} rows (deviance)"
        self.start(
            theme, "Leaves", error if tree.loss == "deviance" else f"Misclassified {rows} rows"
        )
        x, (blue, orange) = np.log(self._sizes), theme.hues[:2]
        ticks: list[tuple[float, str]] = []
        for at, size in zip(x[::-1].tolist(), self._sizes[::-1], strict=True):
            if not ticks or at - ticks[-1][0] > x[0] / 11:
                ticks.append((at, str(size)))
        self.plotItem.getAxis("bottom").setTicks([ticks])
        entries: list[tuple[object, str]] = []
        if chosen is None:
            y = np.array(training_losses(tree))
        else:
            y, errors, limits = np.array([(s.cv_deviance, s.cv_se, s.cv_limit) for s in sequence]).T
            self.errors = pg.ErrorBarItem(x=x, y=y, height=2 * errors, pen=theme.line)
            self.plotItem.addItem(self.errors)
            self.limit = self.line(x, limits, orange, width=1.5, style=Qt.DashLine)
        self.line(x, y, blue, width=1.5)
        self.points = self.dots(x, y, size=7, pen=theme.paper, brush=blue)
        if chosen is not None:
            at = self._sizes == chosen
            self.best = self.dots(x[at], y[at], symbol="star", size=17, pen=None, brush=orange)
            entries = [(self.points, "error ± 1 SE"), (self.limit, "limit"), (self.best, "chosen")]
        at = [tree.step]
        self.ring = self.dots(x[at], y[at], size=19, pen=pg.mkPen(theme.ink, width=1.6), brush=None)
        self.key.clear()
        self.key.setLabelTextColor(theme.ink)
        for item, words in [*entries, (self.ring, "shown")]:
            self.key.addItem(item, words)
        self.lay_out()
        self.plotItem.autoRange(padding=0.06)
        low, high = self.plotItem.viewRange()[1]
        self.mark_round_values("left", low, high, 7)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        box, place = self.plotItem.vb, self.mapToScene(event.pos())
        if event.button() == Qt.LeftButton and box.sceneBoundingRect().contains(place):
            nearest = np.abs(np.log(self._sizes) - box.mapSceneToView(place).x()).argmin()
            self.size_chosen.emit(int(self._sizes[nearest]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = self._shown + (event.key() == Qt.Key_Left) - (event.key() == Qt.Key_Right)
        if step != self._shown and 0 <= step < len(self._sizes):
            self.size_chosen.emit(int(self._sizes[step]))
        else:
            event.ignore()
