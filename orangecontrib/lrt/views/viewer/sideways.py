"""The tree from left to right, a line for each leaf. Twenty leaves are still legible on a page."""

from AnyQt.QtCore import QPointF, QRectF, Qt
from AnyQt.QtGui import QPainter

from orangecontrib.lrt.explaining.effects import select_top_effects
from orangecontrib.lrt.views.theme import font, width_of

from .condition import Condition
from .drawing import Drawing
from .node_item import NodeItem
from .panel import Panel, paint_bars, write

TEXT_WIDTH, PLOT_WIDTH = 150.0, 104.0  # the two halves of a card
LOWEST_CARD, TALLEST_CARD, GAP = 38.0, 80.0, 4.0
SHAPE = 0.74  # of height to width; the cards grow until the tree has it
LINK = 10.0  # from a badge to its fork, and from there to a condition


class SidewaysNode(NodeItem):
    """Its origin is the middle of the body's left edge."""

    def __init__(self, drawing: Drawing, number: int) -> None:
        widest = 160 if number in drawing.curves else 120
        super().__init__(drawing, number, Condition(drawing.tree, number, widest, stretch=True))
        self.body = QRectF(0, -11, max(width_of(str(number), font(12, True)) + 10, 22), 22)

    @classmethod
    def arranged(cls, drawing: Drawing) -> dict[int, NodeItem]:
        nodes: dict[int, NodeItem] = {k: cls(drawing, k) for k in drawing.visible}
        starts, x, y = {1: 0.0}, {}, {}  # a node's condition starts just after its parent's fork
        for number, node in nodes.items():
            x[number] = starts[number] + node.label.width() + (12 if node.is_card else 5)
            children = x[number] + node.body.width() + 2 * LINK + 3
            starts[2 * number] = starts[2 * number + 1] = children
        ends = (end for curve in drawing.curves.values() if curve.axis for end in curve.axis.ends)
        margin = max((width_of(end, font(9)) for end in ends), default=0) + 8
        column, bottom = max(x[number] for number in drawing.curves), 0.0
        width = TEXT_WIDTH + PLOT_WIDTH + 2 * margin
        height = SHAPE * (column + width) / len(drawing.curves) - GAP
        height = min(max(height, LOWEST_CARD), TALLEST_CARD)
        for number in drawing.curves:
            nodes[number].body = QRectF(0, -height / 2, width, height)
            own = max(height, nodes[number].label.height())
            x[number], y[number], bottom = column, bottom + own / 2, bottom + own + GAP
        for number in sorted(nodes, reverse=True):
            node = nodes[number]
            if not node.is_card:
                y[number] = (y[2 * number] + y[2 * number + 1]) / 2
            node.label.moveTo(starts[number] - x[number], -node.label.height() / 2)
            node.place_handle(node.body.right() + (4 if node.is_card else LINK), 0)
            node.setPos(x[number], y[number])
        return nodes

    def links_from(self, parent: NodeItem) -> list[list[QPointF]]:
        start = parent.pos() + QPointF(parent.body.right(), 0)
        fork = start + QPointF(LINK, 0)
        turn = QPointF(fork.x(), self.y())
        links = [[start, fork, turn, turn + QPointF(LINK + 1, 0)]]
        if self.is_card:
            links.append([self.pos() + QPointF(self.label.right() + 4, 0), self.pos()])
        return links

    def paint_badge(self, painter: QPainter) -> None:
        write(painter, self.body, str(self.number), font(12, True), self.drawing.theme.ink)

    def paint_card(self, painter: QPainter) -> None:
        drawing, node, right = self.drawing, self.node, self.body.adjusted(TEXT_WIDTH, 0, 0, 0)
        theme, colour, curve = drawing.theme, drawing.colour(node), drawing.curves[self.number]
        painter.setBrush(theme.paper)
        painter.drawRoundedRect(right, 5, 5)
        painter.drawRect(QRectF(right.left(), right.top(), 8, right.height()))
        row = QRectF(6, -16, TEXT_WIDTH - 12, 16)
        self.paint_heading(painter, row)
        counts = row.translated(0, 16)
        write(painter, counts, self.counts, font(11), theme.ink, Qt.AlignRight, smallest=7)
        if drawing.bars:
            terms = select_top_effects(node, int((right.height() - 4) // 15))
            paint_bars(painter, right.adjusted(5, 3, -5, -3), terms, colour, theme)
            return
        margin = (right.width() - PLOT_WIDTH) / 2
        area = right.adjusted(margin, 5, -margin, -5)
        panel = Panel(painter, area, theme, curve.span, drawing.top)
        painter.fillRect(area, theme.tint(theme.ink, 0.05))
        if curve.axis is None:
            panel.band(curve, colour)
        else:
            (low, high), end = (
                curve.axis.ends,
                QRectF(right.left(), area.bottom() - 10, margin - 4, 11),
            )
            write(painter, end, low, font(9), theme.muted, Qt.AlignRight)
            end.moveLeft(area.right() + 4)
            write(painter, end, high, font(9), theme.muted, Qt.AlignLeft)
        panel.curve(curve, colour, 2.5)
        if self.row_point:
            panel.row(*self.row_point)
