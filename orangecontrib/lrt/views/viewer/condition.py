"""The words on the way to a node, with a dial if they name a sector."""

import re

from AnyQt.QtCore import QPointF, QRectF
from AnyQt.QtGui import QColor, QPainter, QTextLayout, QTextOption

from orangecontrib.lrt.engine.splits import Sector
from orangecontrib.lrt.engine.tree import Tree
from orangecontrib.lrt.explaining.node_words import short_condition
from orangecontrib.lrt.views.theme import Theme, font, pen, width_of

from .panel import write

_LINE, _NOTE, _DIAL = 15, 12, 26


class Condition:
    def __init__(self, tree: Tree, number: int, widest: float, stretch: bool = False) -> None:
        """With `stretch`, it grows beyond `widest` rather than break a name."""
        self.lines: list[str] = []
        self.note = ""  # the side that missing values take
        self.arc: tuple[float, float] | None = None  # its start and length, in degrees
        if number > 1:
            split, left = tree.path(number)[-1]
            if isinstance(split, Sector) and (period := split.column.period):
                start, end = (split.start, split.end) if left else (split.end, split.start)
                self.arc = 360 * start / period, 360 * (end - start) / period % 360
            words, self.note = short_condition(split, left)
            longest = max(width_of(word, font(12)) for word in words.split()) + 1
            self.lines = _wrapped(words, max(widest - _DIAL * bool(self.arc), longest * stretch))
        self._dial = _DIAL * bool(self.arc)
        self._text_height = _LINE * len(self.lines) + _NOTE * bool(self.note)
        widths = [width_of(line, font(12)) for line in self.lines]
        self.width = self._dial + max([*widths, width_of(self.note, font(10))])
        self.height = float(max(self._text_height, self._dial))

    def paint(self, painter: QPainter, centre: QPointF, colour: QColor, theme: Theme) -> None:
        left, top = centre.x() - self.width / 2, centre.y() - self._text_height / 2
        row = QRectF(left + self._dial, top, self.width - self._dial, _LINE)
        for line in self.lines:
            write(painter, row, line, font(12), colour)
            row.translate(0, _LINE)
        row.setHeight(_NOTE)
        write(painter, row, self.note, font(10), theme.muted)
        if self.arc:  # a clock face or compass: 0 is at the top, and this side's values are filled
            face = QRectF(left + 1, centre.y() - 10, 20, 20)
            painter.setPen(pen(theme.muted))
            painter.setBrush(theme.paper)
            painter.drawEllipse(face)
            painter.setBrush(theme.muted)
            painter.drawPie(face, round(16 * (90 - self.arc[0])), -round(16 * self.arc[1]))
            painter.drawLine(face.center() - QPointF(0, 10), face.center() - QPointF(0, 13))


def _wrapped(text: str, width: float) -> list[str]:
    if width_of(text, font(12)) <= width:
        return [text]
    for sign in "≤>=":  # a sign stays with its value
        text = text.replace(f" {sign} ", f" {sign}\xa0")
    text = re.sub(r"… (\d+) more}", "…\xa0\\1\xa0more}", text)
    start, bracket, arc = text.rpartition(" [")
    text = start + bracket + (arc.replace(", ", ",\xa0", 1) if bracket else arc)
    layout, option, lines = QTextLayout(text, font(12)), QTextOption(), []
    option.setWrapMode(QTextOption.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    units = text.encode("utf-16-le")  # what Qt counts in
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        first = 2 * line.textStart()
        lines.append(units[first : first + 2 * line.textLength()].decode("utf-16-le").strip())
    layout.endLayout()
    return lines
