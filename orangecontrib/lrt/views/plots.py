"""What the pyqtgraph plots share: their style, their marks, and being saved or printed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from html import escape

import pyqtgraph as pg
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtGui import QColor
from AnyQt.QtWidgets import QAction
from Orange.widgets.widget import OWWidget
from orangewidget.utils.saveplot import save_plot

from orangecontrib.lrt.describing.phrases import number_words
from orangecontrib.lrt.engine.columns import Floats
from orangecontrib.lrt.explaining.axis import round_values

from .theme import Theme, font

QUARTERS = [[(at / 4, f"{at / 4:g}") for at in range(5)]]


class Plot(pg.PlotWidget):
    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.setAntialiasing(True)
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.hideButtons()
        self.plotItem.layout.setContentsMargins(4, 8, 14, 4)
        self.setMinimumHeight(170)
        save = QAction("Save This Plot…", self)
        save.triggered.connect(self.save_image)
        self.addAction(save)
        self.setContextMenuPolicy(Qt.ActionsContextMenu)

    def sizeHint(self) -> QSize:
        return QSize(380, 250)

    def start(self, theme: Theme, x_label: str, y_label: str) -> None:
        self.plotItem.clear()
        self.setBackground(theme.paper)
        for side, label in ("bottom", x_label), ("left", y_label):
            axis = self.plotItem.getAxis(side)
            axis.setPen(theme.line)
            axis.setTextPen(theme.muted)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickFont=font(11), tickLength=4, maxTickLevel=0)
            axis.setLabel(escape(label), color=theme.ink.name(), **{"font-size": "12px"})

    def line(self, x: Floats, y: Floats, colour: QColor, **style: object) -> pg.PlotCurveItem:
        item = pg.PlotCurveItem(x, y, pen=pg.mkPen(colour, **style), antialias=True)
        self.plotItem.addItem(item)
        return item

    def dots(self, x: object, y: object, **style: object) -> pg.ScatterPlotItem:
        item = pg.ScatterPlotItem(x=x, y=y, antialias=True, **style)
        self.plotItem.addItem(item)
        return item

    def words(
        self, text: str, x: float, y: float, colour: QColor,
        anchor: tuple[float, float] = (0.5, 0.5), pixels: int = 12,
    ) -> pg.TextItem:  # fmt: skip
        item = pg.TextItem(text, colour, anchor=anchor)
        item.setFont(font(pixels))
        item.setPos(x, y)
        self.plotItem.addItem(item, ignoreBounds=True)
        return item

    def band(self, x: Floats, edges: Iterable[Floats], colour: QColor, theme: Theme) -> None:
        curves = [pg.PlotCurveItem(x, edge) for edge in edges]
        self.plotItem.addItem(pg.FillBetweenItem(*curves, brush=theme.tint(colour, 0.22)))

    def show_axes(self, shown: bool) -> None:
        for side in "left", "bottom":
            self.plotItem.showAxis(side, shown)

    def mark_round_values(self, side: str, low: float, high: float, most: int) -> None:
        marks = round_values(low, high, most)
        self.plotItem.getAxis(side).setTicks([[(mark, number_words(mark)) for mark in marks]])

    def notice(self, text: str, theme: Theme) -> None:
        """In place of a plot."""
        self.plotItem.setRange(xRange=(0, 1), yRange=(0, 1))
        self.words(text, 0.5, 0.5, theme.muted)

    def lay_out(self) -> None:
        """At once, or the next paint or a saved image may have no axes, and a key be misplaced."""
        self.plotItem.layout.invalidate()
        self.plotItem.layout.activate()

    @contextmanager
    def printing(self, width: int, height: int) -> Iterator[Theme]:
        """For drawing a plot that goes into a report, and never on the screen."""
        self.setAttribute(Qt.WA_DontShowOnScreen)
        self.resize(width, height)
        yield Theme.for_print()
        self.grab()  # lays it out

    def save_image(self) -> None:
        dots = [item for item in self.plotItem.items if isinstance(item, pg.ScatterPlotItem)]
        for item in dots:  # as shapes, not as the bitmaps that are quicker on screen
            item.setExportMode(True, {"antialias": True})
        # As a view, since pyqtgraph's own SVG exporter fails on what recent Qt writes.
        save_plot(self, OWWidget.graph_writers)
        for item in dots:
            item.setExportMode(False)
