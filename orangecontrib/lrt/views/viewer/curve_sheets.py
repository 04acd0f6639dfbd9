"""All the leaves' curves: side by side, or overlaid where they share a regressor."""

from collections.abc import Collection, Sequence
from math import ceil, sqrt

import numpy as np
from AnyQt.QtCore import QPointF, QRectF, Qt
from AnyQt.QtGui import QPainter
from AnyQt.QtWidgets import QGraphicsItem

from orangecontrib.lrt.describing.text import counts_words
from orangecontrib.lrt.explaining.axis import Axis
from orangecontrib.lrt.explaining.node_words import rule_sentence, short_condition
from orangecontrib.lrt.explaining.placement import Placement
from orangecontrib.lrt.views.rich_text import tooltip
from orangecontrib.lrt.views.theme import font, pen, width_of

from .drawing import Drawing
from .legend import FITTED
from .node_item import NumberedItem
from .panel import Panel, write
from .sheets import Sheet, curve_marks


def _arrange(items: Sequence[QGraphicsItem]) -> None:
    """In a grid that is about as wide as a window."""
    cell = items[0].boundingRect()
    columns = ceil(sqrt(len(items) * 1.1 * cell.height() / cell.width()))
    for at, item in enumerate(items):
        item.setPos(at % columns * (cell.width() + 6), at // columns * (cell.height() + 6))


class CurveItem(NumberedItem):
    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, 260, 226)

    def describe(self) -> str:
        rule = rule_sentence(self.drawing.tree, self.number)
        return tooltip(f"Node {self.number}: {counts_words(self.node)}", rule)

    def paint(self, painter: QPainter, *_: object) -> None:
        drawing, node, frame = self.drawing, self.node, self.boundingRect().adjusted(2, 2, -2, -2)
        theme, colour, curve = drawing.theme, drawing.colour(node), drawing.curves[self.number]
        if self.selected:
            painter.setPen(pen(theme.ink, 2))
            painter.drawRoundedRect(frame, 5, 5)
        row, title = QRectF(10, 6, 240, 17), f"Node {self.number}"
        write(painter, row, title, font(12, True), theme.ink, Qt.AlignLeft)
        counts = row.adjusted(width_of(title, font(12, True)) + 6, 0, 0, 0)
        write(painter, counts, counts_words(node), font(10), theme.muted, Qt.AlignRight)
        steps = [short_condition(*step)[0] for step in drawing.tree.path(self.number)]
        while len(steps) > 1 + ("…" in steps) and width_of("; ".join(steps), font(10)) > 240:
            steps = ["…", *steps[1 + ("…" in steps) :]]
        write(painter, row.translated(0, 15), "; ".join(steps), font(10), theme.muted, Qt.AlignLeft)
        panel = Panel(painter, frame.adjusted(36, 46, -12, -38), theme, curve.span, drawing.top)
        panel.band(curve, colour)
        panel.axes(curve.axis.ticks(5) if curve.axis else [], 10)
        panel.curve(curve, colour, 3.2)
        label = curve.axis.label if curve.axis else "constant"
        write(painter, QRectF(38, frame.bottom() - 20, 208, 16), label, font(11), theme.ink)
        if self.row_point:
            panel.row(*self.row_point)


class SideBySideSheet(Sheet):
    def __init__(self, drawing: Drawing, placement: Placement | None) -> None:
        super().__init__(drawing, placement)
        for number in drawing.curves:
            self.add(CurveItem(drawing, number))
        _arrange(list(self.items.values()))
        self.add_legend(curve_marks(drawing, band=True))


class OverlayItem(QGraphicsItem):
    """The curves that share an axis, each named at its right end."""

    def __init__(self, sheet: Sheet, numbers: list[int]) -> None:
        super().__init__(sheet)
        self.drawing, self.placement, self.numbers = sheet.drawing, sheet.placement, numbers
        self.selection: Collection[int] = ()
        axes = [axis for k in numbers if (axis := self.drawing.curves[k].axis)]
        self.axis = None
        if axes:
            log = next((axis.log for axis in axes if axis.log), None)
            low, high = min(axis.low for axis in axes), max(axis.high for axis in axes)
            self.axis = Axis(axes[0].column, low, high, log)

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, 380, 290)

    def paint(self, painter: QPainter, *_: object) -> None:
        drawing, axis, theme = self.drawing, self.axis, self.drawing.theme
        area = self.boundingRect().adjusted(40, 12, -50, -42)
        panel = Panel(painter, area, theme, axis.span if axis else (0, 1), drawing.top)
        panel.axes(axis.ticks(6) if axis else [], 10, steps=4)
        label = QRectF(area.left(), area.bottom() + 19, area.width(), 16)
        write(painter, label, axis.label if axis else "constant", font(12), theme.ink)
        by_height = sorted(self.numbers, key=lambda k: -drawing.curves[k].p[-1])
        pitch = min(13, area.height() / len(by_height))
        y, hues = -np.inf, theme.hues
        for at, number in enumerate(by_height):
            curve, colour = drawing.curves[number], hues[at % len(hues)]
            x, chosen = self._placed(number, curve.x), number in self.selection
            panel.line(x, curve.p, colour, 4 if chosen else 2)
            end = panel.points(x[-1:], curve.p[-1:])[0]
            y = min(max(end.y(), y + pitch), area.bottom() - pitch * (len(by_height) - 1 - at))
            painter.setPen(pen(theme.line, 0.6))
            painter.drawLine(end, QPointF(area.right() + 9, y))
            name, style = (
                QRectF(area.right() + 12, y - 6, 38, 12),
                font(max(int(pitch) - 2, 4), True),
            )
            write(painter, name, str(number), style, colour, Qt.AlignLeft)
        for number in self.numbers:
            if point := drawing.row_point(self.placement, number):
                panel.row(self._placed(number, np.array(point[:1])).item(), point[1])

    def _placed(self, number: int, x: np.ndarray) -> np.ndarray:
        own = self.drawing.curves[number].axis
        return self.axis.positions(own.values(x)) if self.axis and own else x


class OverlaySheet(Sheet):
    def __init__(self, drawing: Drawing, placement: Placement | None) -> None:
        super().__init__(drawing, placement)
        groups: dict[object, list[int]] = {}
        for number, curve in drawing.curves.items():
            groups.setdefault(curve.axis.column if curve.axis else "", []).append(number)
        self.plots = [OverlayItem(self, own) for own in sorted(groups.values(), key=len)[::-1]]
        _arrange(self.plots)
        fitted = curve_marks(drawing, band=False)[0][1]
        self.add_legend([(FITTED, f"{fitted}, with the node's number")], coloured=False)

    def select(self, numbers: Collection[int]) -> None:
        for plot in self.plots:
            plot.selection = numbers
            plot.update()
