"""The marks that tell a plot's curves apart, and the key that names them."""

from html import escape
from typing import NamedTuple

import pyqtgraph as pg
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QColor

from orangecontrib.lrt.describing.phrases import shortened

from .plots import Plot
from .theme import Theme

_SYMBOLS = "o", "s", "t1", "d", "t", "p"
_LINES = Qt.SolidLine, Qt.DashLine, Qt.DotLine


class Look(NamedTuple):
    """A model's marks, which depend on its place in the list and so stay while others finish."""

    colour: QColor
    symbol: str
    line: Qt.PenStyle

    @classmethod
    def at(cls, place: int, theme: Theme) -> "Look":
        turn, hue = divmod(place, len(theme.hues))
        return cls(theme.hues[hue], _SYMBOLS[place % len(_SYMBOLS)], _LINES[turn % len(_LINES)])


class Key(pg.LegendItem):
    """Beside a plot: each curve's look and name."""

    def __init__(self, plot: Plot) -> None:
        super().__init__(offset=None, verSpacing=-4, frame=False)
        plot.plotItem.layout.addItem(self, 2, 3, Qt.AlignVCenter)

    def start(self, entries: int, theme: Theme) -> None:
        self.clear()
        self.setLabelTextColor(theme.ink)
        self.setMaximumHeight(24 * entries + 12)

    def add(self, name: str, look: Look, theme: Theme) -> None:
        style = {"symbol": look.symbol, "symbolBrush": look.colour, "symbolPen": theme.paper}
        pen = pg.mkPen(look.colour, width=2, style=look.line)
        self.addItem(pg.PlotDataItem([0], [0], pen=pen, **style), escape(shortened(name, 28)))
        self.items[-1][0].mouseClickEvent = lambda event: None  # which would hide this mark alone
