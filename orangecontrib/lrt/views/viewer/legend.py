"""The title and key above a page."""

from collections.abc import Sequence

from AnyQt.QtCore import QLineF, QPointF, QRectF, Qt
from AnyQt.QtGui import QColor, QPainter
from AnyQt.QtWidgets import QGraphicsItem

from orangecontrib.lrt.describing.phrases import shortened
from orangecontrib.lrt.views.theme import Theme, font, pen, width_of

from .panel import paint_marker, write

# A colour, the name of one of the plots' marks, or None for a caption; and its words.
Entry = tuple[QColor | str | None, str]
FITTED, OBSERVED, PROPORTION, BAND, BAR, ROW = "fitted", "observed", "share", "band", "bar", "row"
_LINE, _MARK, _SPACE = 18, 24, 14


class Legend(QGraphicsItem):
    def __init__(
        self, title: str, groups: Sequence[Sequence[Entry]], width: float, theme: Theme
    ) -> None:
        """Each group starts a line, and wraps at `width`."""
        super().__init__()
        self.title, self._theme = shortened(title, 90), theme
        self.entries: list[tuple[QPointF, Entry]] = []
        y, widest = 6.0, width_of(self.title, font(15, True))
        for group in filter(None, groups):
            x, y = 0.0, y + _LINE
            for mark, text in group:
                own = _MARK * (mark is not None) + width_of(text, font(11))
                if x and x + own > width:
                    x, y = 0.0, y + _LINE
                self.entries.append((QPointF(x, y), (mark, text)))
                widest, x = max(widest, x + own), x + own + _SPACE
        self._rect = QRectF(0, 0, widest + 2, y + _LINE)

    def boundingRect(self) -> QRectF:
        return self._rect

    def paint(self, painter: QPainter, *_: object) -> None:
        theme, width = self._theme, self._rect.width()
        write(painter, QRectF(0, 0, width, 20), self.title, font(15, True), theme.ink, Qt.AlignLeft)
        for corner, (mark, text) in self.entries:
            x, y = corner.x(), corner.y() + _LINE / 2
            if isinstance(mark, QColor):
                painter.fillRect(QRectF(x + 4, y - 5, 15, 10), mark)
            elif mark in (BAND, BAR):
                painter.fillRect(
                    QRectF(x, y - 5, 19, 10), theme.grid if mark == BAND else theme.muted
                )
            elif mark == ROW:
                paint_marker(painter, QPointF(x + 12, y), theme)
            elif mark == OBSERVED:
                painter.setPen(Qt.NoPen)
                painter.setBrush(theme.tint(theme.ink, 0.8))
                painter.drawEllipse(QPointF(x + 14, y), 2.6, 2.6)
            elif mark is not None:
                dotted = pen(theme.muted, 1.1, Qt.DotLine)
                painter.setPen(pen(theme.muted, 2.2) if mark == FITTED else dotted)
                painter.drawLine(QLineF(x + 1, y, x + 18, y))
            words = QRectF(x + _MARK * (mark is not None), corner.y(), width, _LINE)
            write(painter, words, text, font(11), theme.ink, Qt.AlignLeft)
