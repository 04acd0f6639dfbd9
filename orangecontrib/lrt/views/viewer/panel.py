"""The small plots in leaves and on the page of curves.

They are painted directly, as a pyqtgraph plot for each of 60 leaves takes seconds to build.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from AnyQt.QtCore import QLineF, QPointF, QRectF, Qt
from AnyQt.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPolygonF

from orangecontrib.lrt.engine.columns import Floats
from orangecontrib.lrt.explaining.curves import Curve
from orangecontrib.lrt.explaining.effects import TermEffect
from orangecontrib.lrt.views.theme import Theme, font, pen, width_of


def write(
    painter: QPainter, rect: QRectF, text: str, style: QFont, colour: QColor,
    align: Qt.AlignmentFlag = Qt.AlignHCenter, smallest: int = 99,
) -> None:  # fmt: skip
    """One line of plain text, made as small as `smallest` and then shortened to fit."""
    while style.pixelSize() > smallest and width_of(text, style) > rect.width():
        style = font(style.pixelSize() - 1)
    painter.setFont(style)
    painter.setPen(colour)
    if width_of(text, style) > rect.width() + 1:
        text = QFontMetricsF(style).elidedText(text, Qt.ElideMiddle, rect.width() + 1)
    painter.drawText(rect, int(align | Qt.AlignVCenter) | int(Qt.TextDontClip), text)


@dataclass
class Panel:
    """A plotting area, with probabilities from 0 to `top`."""

    painter: QPainter
    rect: QRectF
    theme: Theme
    span: tuple[float, float]
    top: float

    def points(self, x: Floats, p: Floats) -> list[QPointF]:
        (start, end), rect = self.span, self.rect
        across = rect.left() + (x - start) / (end - start) * rect.width()
        down = rect.bottom() - np.minimum(p / self.top, 1) * rect.height()
        return list(map(QPointF, across.tolist(), down.tolist()))

    def axes(self, ticks: Sequence[tuple[float, str]], pixels: int, steps: int = 2) -> None:
        painter, rect, theme, style = self.painter, self.rect, self.theme, font(pixels)
        for step in range(steps + 1):
            y = rect.bottom() - step / steps * rect.height()
            painter.setPen(pen(theme.grid if step else theme.line, 0.8))
            painter.drawLine(QLineF(rect.left(), y, rect.right(), y))
            label = QRectF(rect.left() - 44, y - 6, 40, 12)
            write(painter, label, f"{self.top * step / steps:g}", style, theme.muted, Qt.AlignRight)
        free = -np.inf
        places = np.array([at for at, _ in ticks])
        for point, (_, text) in zip(self.points(places, 0 * places), ticks, strict=True):
            width = width_of(text, style)
            left = min(max(point.x() - width / 2, rect.left() - 20), rect.right() + 6 - width)
            if left >= free:
                painter.setPen(pen(theme.line, 0.8))
                painter.drawLine(point, point + QPointF(0, 3))
                write(
                    painter,
                    QRectF(left, point.y() + 3, width, pixels + 3),
                    text,
                    style,
                    theme.muted,
                )
                free = left + width + 4

    def band(self, curve: Curve, colour: QColor) -> None:
        outline = self.points(curve.x, curve.upper) + self.points(curve.x, curve.lower)[::-1]
        self.painter.setPen(Qt.NoPen)
        self.painter.setBrush(self.theme.tint(colour, 0.18))
        self.painter.drawPolygon(QPolygonF(outline))

    def line(self, x: Floats, p: Floats, colour: QColor, width: float = 2.2) -> None:
        self.painter.setPen(pen(colour, width))
        self.painter.drawPolyline(QPolygonF(self.points(x, p)))

    def curve(self, curve: Curve, colour: QColor, dot: float) -> None:
        """The fit, the observed proportions, and the node's proportion as a dotted line."""
        painter = self.painter
        painter.setPen(pen(self.theme.muted, 1.1, Qt.DotLine))
        painter.drawLine(*self.points(np.array(self.span), np.full(2, curve.proportion)))
        self.line(curve.x, curve.p, colour)
        painter.setPen(pen(self.theme.paper, 0.6))
        painter.setBrush(self.theme.tint(self.theme.ink, 0.8))
        sizes = dot * np.sqrt(curve.observed_n / curve.observed_n.max(initial=1e-9)).clip(0.6, 1)
        for point, size in zip(
            self.points(curve.observed_x, curve.observed_p), sizes.tolist(), strict=True
        ):
            painter.drawEllipse(point, size, size)

    def row(self, x: float, p: float) -> None:
        (point,) = self.points(np.array([x]), np.array([p]))
        paint_marker(self.painter, point, self.theme)


def paint_marker(painter: QPainter, centre: QPointF, theme: Theme) -> None:
    corners = (0, -6.5), (6.5, 0), (0, 6.5), (-6.5, 0)
    painter.setPen(pen(theme.paper, 1.2))
    painter.setBrush(theme.marker)
    painter.drawPolygon(QPolygonF([centre + QPointF(*corner) for corner in corners]))


def paint_bars(
    painter: QPainter, rect: QRectF, terms: Sequence[TermEffect], colour: QColor, theme: Theme
) -> None:
    """Each term's name, and a bar as long as its effect for one standard deviation."""
    longest = max((abs(term.effect) for term in terms), default=0) or 1
    middle, reach = rect.right() - 22, 22
    for at, term in enumerate(terms):
        row = QRectF(rect.left(), rect.top() + 15 * at, rect.width() - 2 * reach - 3, 15)
        write(painter, row, term.name, font(10), theme.ink, Qt.AlignLeft, smallest=8)
        bar = QRectF(middle, row.top() + 3, reach * term.effect / longest, 9).normalized()
        painter.fillRect(bar, colour)
    painter.setPen(pen(theme.line))
    painter.drawLine(QLineF(middle, rect.top(), middle, rect.top() + 15 * len(terms)))
