"""What the nodes of both layouts share. A split node is a badge, and a branch ends in a card."""

from functools import cached_property

from AnyQt.QtCore import QPointF, QRectF, Qt
from AnyQt.QtGui import QPainter
from AnyQt.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem

from orangecontrib.lrt.describing.phrases import count_words
from orangecontrib.lrt.describing.text import counts_words, equation_parts
from orangecontrib.lrt.explaining.node_words import regressor_words
from orangecontrib.lrt.explaining.numbering import lineage
from orangecontrib.lrt.views.rich_text import tooltip
from orangecontrib.lrt.views.theme import font, pen, width_of

from .condition import Condition
from .drawing import Drawing
from .panel import Panel, write

_LEGIBLE = 0.3  # the zoom below which small print is only a blur, and slows the view


class NumberedItem(QGraphicsItem):
    """Something that stands for a node, and can be clicked."""

    def __init__(self, drawing: Drawing, number: int) -> None:
        super().__init__()
        self.drawing, self.number, self.node = drawing, number, drawing.tree.nodes[number]
        self.selected = self.on_path = False
        self.shows_handle = True  # of an unfolded branch; not in print
        self.row_point: tuple[float, float] | None = None

    def describe(self) -> str:
        node, lines = self.node, []
        if self.number > 1:
            split, left = self.drawing.tree.path(self.number)[-1]
            lines.append(split.words(left))
        lines.append(f"Node {self.number}: {counts_words(node)} ({node.proportion:.1%})")
        if len(node.equation.terms) <= 3:
            parts = " ".join(equation_parts(node.equation))
            lines.append(f"logit {self.drawing.probability} = {parts}")
        return tooltip(*lines)


class NodeItem(NumberedItem):
    def __init__(self, drawing: Drawing, number: int, condition: Condition) -> None:
        super().__init__(drawing, number)
        self.is_card, self.condition = number in drawing.curves, condition
        self.body, self.label = QRectF(), QRectF(0, 0, condition.width, condition.height)
        self.handle = QRectF()  # folds and unfolds the branch

    def boundingRect(self) -> QRectF:
        return self.body.united(self.label).united(self.handle).adjusted(-2, -2, 2, 2)

    def paint(self, painter: QPainter, *_: object) -> None:
        theme, colour = self.drawing.theme, self.drawing.colour(self.node)
        zoom = QStyleOptionGraphicsItem.levelOfDetailFromTransform(painter.worldTransform())
        painter.setPen(Qt.NoPen)
        painter.setBrush(theme.tint(colour, 0.24) if self.is_card else theme.tint(theme.ink, 0.05))
        painter.drawRoundedRect(self.body, 5, 5)
        if zoom >= _LEGIBLE:
            self.paint_card(painter) if self.is_card else self.paint_badge(painter)
        elif self.is_card:
            curve, area = self.drawing.curves[self.number], self.body.adjusted(12, 8, -12, -8)
            panel = Panel(painter, area, theme, curve.span, self.drawing.top)
            step = max(len(curve.x) // 10, 1)  # a thick line is slow to stroke
            panel.line(curve.x[::step], curve.p[::step], colour, 7)
        ink = theme.marker if self.on_path else theme.ink
        self.condition.paint(painter, self.label.center(), ink, theme)
        border = pen(colour, 1.2) if self.is_card else pen(theme.line)
        if self.selected or self.on_path:
            border = pen(theme.ink if self.selected else theme.marker, 3)
        painter.setPen(border)
        painter.setBrush(Qt.NoBrush)
        painter.drawRoundedRect(self.body, 5, 5)
        if self.node.split is not None and (self.is_card or self.shows_handle):
            self._paint_handle(painter)

    def links_from(self, parent: "NodeItem") -> list[list[QPointF]]:
        """The lines that lead here, each as its corners."""
        raise NotImplementedError

    def paint_badge(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paint_card(self, painter: QPainter) -> None:
        raise NotImplementedError

    def describe(self) -> str:
        if not self.is_card or self.node.split is None:
            return super().describe()
        hidden = sum(self.number in lineage(leaf) for leaf in self.drawing.tree.leaves)
        return super().describe() + tooltip(f"Click + to show its {hidden} leaves.")

    @cached_property
    def heading(self) -> str:
        return regressor_words(self.node)

    @property
    def counts(self) -> str:
        node = self.node
        return f"{node.events:,.0f} of {count_words(round(node.n), 'row')} · {node.proportion:.0%}"

    def paint_heading(self, painter: QPainter, row: QRectF) -> None:
        number, ink = str(self.number), self.drawing.theme.ink
        write(painter, row, number, font(12, True), ink, Qt.AlignLeft)
        rest = row.adjusted(width_of(number, font(12, True)) + 6, 0, 0, 0)
        write(painter, rest, self.heading, font(12), ink, Qt.AlignRight, smallest=9)

    def place_handle(self, x: float, y: float) -> None:
        if self.node.split is not None:
            self.handle = QRectF(x - 7, y - 7, 14, 14)

    def _paint_handle(self, painter: QPainter) -> None:
        theme, centre = self.drawing.theme, self.handle.center()
        painter.setPen(pen(theme.muted))
        painter.setBrush(theme.paper)
        painter.drawEllipse(centre, 5.5, 5.5)
        for arm in [QPointF(3, 0), QPointF(0, 3)][: 1 + self.is_card]:
            painter.drawLine(centre - arm, centre + arm)
