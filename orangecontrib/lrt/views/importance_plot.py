"""The bar chart of variable importance."""

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtGui import QResizeEvent

from orangecontrib.lrt.describing.phrases import shortened
from orangecontrib.lrt.importance import THRESHOLD, Importance

from .plots import Plot
from .theme import Theme, font, width_of

_BAR_PIXELS = 17  # the least that a name needs
_AXIS_PIXELS = 62
_FEWEST_PLACES = 8  # or two variables would have bars like slabs
_TO_THE_RIGHT = 0.0, 0.5  # a text's anchor


class ImportancePlot(Plot):
    """As many of the highest bars as there is room for."""

    def __init__(self) -> None:
        self._drawn: tuple[Importance | None, str, Theme] | None = None
        self.shown: tuple[str, ...] = ()
        super().__init__()
        self.setMinimumSize(380, 260)

    def sizeHint(self) -> QSize:
        return QSize(520, 400)

    @classmethod
    def for_print(cls, importance: Importance) -> "ImportancePlot":
        plot = cls()
        height = _AXIS_PIXELS + (_BAR_PIXELS + 3) * (min(len(importance.names), 40) + 2)
        with plot.printing(560, height) as theme:
            plot.draw(importance, "", theme)
        return plot

    def draw(self, importance: Importance | None, otherwise: str, theme: Theme) -> None:
        self._drawn, self.shown = (importance, otherwise, theme), ()
        self.start(theme, "Importance, as a multiple of the threshold", "")
        self.show_axes(importance is not None)
        if importance is None:
            self.notice(otherwise, theme)
        else:
            self._draw_bars(importance, theme)
        self.lay_out()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._drawn is not None:
            self.draw(*self._drawn)

    def _draw_bars(self, importance: Importance, theme: Theme) -> None:
        count = len(importance.names)
        room = (self.height() - _AXIS_PIXELS) // _BAR_PIXELS - 1
        self.shown = importance.names[: count if count <= room else room - 1]
        scores, passes = importance.scores[: len(self.shown)], importance.passes[: len(self.shown)]
        places = -np.arange(len(scores))
        self.bars = pg.BarGraphItem(
            x0=0, y=places, width=scores, height=0.7, pen=pg.mkPen(None),
            brushes=[theme.hues[0] if own else theme.line for own in passes],
        )  # fmt: skip
        self.plotItem.addItem(self.bars)
        for place, score, own in zip(places.tolist(), scores, passes, strict=True):
            colour = theme.ink if own else theme.muted
            text = f"{score:.{2 if score < 10 else 1}f}"
            self.words(text, max(score, THRESHOLD), place, colour, _TO_THE_RIGHT)
        if hidden := count - len(self.shown):
            self.words(
                f"… and {hidden:,} more", THRESHOLD, -len(scores), theme.muted, _TO_THE_RIGHT
            )

        lowest = 0.4 - max(len(scores) + bool(hidden), _FEWEST_PLACES)
        self.threshold = self.line(
            np.full(2, THRESHOLD), np.array([lowest, 1.3]), theme.hues[1], width=1.5,
            style=Qt.DashLine,
        )  # fmt: skip
        self.words("threshold", THRESHOLD, 1, theme.hues[1], _TO_THE_RIGHT)

        names = [shortened(name, 28) for name in self.shown]
        left = self.plotItem.getAxis("left")
        left.setTicks([list(zip(places.tolist(), names, strict=True))])
        left.setStyle(tickFont=font(12), tickLength=0, tickTextOffset=6)
        left.setTextPen(theme.ink)
        left.setWidth(max(width_of(name, font(12)) for name in names) + 14)
        highest = max(1.2 * scores[0], 1.6 * THRESHOLD)
        self.mark_round_values("bottom", 0, highest, 6)
        self.plotItem.getAxis("bottom").setStyle(hideOverlappingLabels=False)  # to keep the 0
        self.plotItem.setRange(xRange=(0, highest), yRange=(lowest, 1.6), padding=0)
