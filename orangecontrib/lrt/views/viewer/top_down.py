"""The tree from the top down, as in the chapter: branches are pushed together until they touch."""

from bisect import bisect_left
from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate, zip_longest

from AnyQt.QtCore import QPointF, QRectF
from AnyQt.QtGui import QPainter

from orangecontrib.lrt.describing.phrases import count_words
from orangecontrib.lrt.explaining.effects import select_top_effects
from orangecontrib.lrt.explaining.numbering import depth_of
from orangecontrib.lrt.views.theme import font

from .condition import Condition
from .drawing import Drawing
from .node_item import NodeItem
from .panel import Panel, paint_bars, write

WIDTH, GAP = 150.0, 10.0  # of every node, and between neighbours
BADGE_HEIGHT, CARD_HEIGHT, HEADER = 34.0, 136.0, 22.0
LINK = 22.0  # from a badge down to its children's conditions

Outline = list[tuple[float, float]]  # the leftmost and rightmost centres at each depth


class TopDownNode(NodeItem):
    """Its origin is the middle of the body's upper edge, and its condition stands on that."""

    def __init__(self, drawing: Drawing, number: int) -> None:
        super().__init__(drawing, number, Condition(drawing.tree, number, WIDTH))
        width, height = (WIDTH, CARD_HEIGHT) if self.is_card else (128.0, BADGE_HEIGHT)
        self.body = QRectF(-width / 2, 0, width, height)
        self.label.moveCenter(QPointF(0, -self.label.height() / 2 - 3))
        self.place_handle(0, height + (4 if self.is_card else LINK / 2))

    @classmethod
    def arranged(cls, drawing: Drawing) -> dict[int, NodeItem]:
        nodes: dict[int, NodeItem] = {number: cls(drawing, number) for number in drawing.visible}
        for number, place in _places({k: -own.label.top() for k, own in nodes.items()}).items():
            nodes[number].setPos(*place)
        return nodes

    def links_from(self, parent: NodeItem) -> list[list[QPointF]]:
        start = parent.pos() + QPointF(0, BADGE_HEIGHT)
        fork = start + QPointF(0, LINK / 2)
        end = self.pos() + QPointF(0, self.label.top() - 1)
        return [[start, fork, QPointF(end.x(), fork.y()), end]]

    def paint_badge(self, painter: QPainter) -> None:
        theme, node = self.drawing.theme, self.node
        row = QRectF(self.body.left() + 4, 2, self.body.width() - 8, 16)
        write(painter, row, f"Node {self.number}", font(12, True), theme.ink)
        counts = f"{count_words(round(node.n), 'row')} · {node.proportion:.0%}"
        write(painter, row.translated(0, 14), counts, font(10), theme.muted, smallest=8)

    def paint_card(self, painter: QPainter) -> None:
        drawing, node, body = self.drawing, self.node, self.body
        theme, colour, curve = drawing.theme, drawing.colour(node), drawing.curves[self.number]
        painter.setBrush(theme.paper)
        painter.drawRoundedRect(body.adjusted(0, HEADER, 0, 0), 5, 5)
        painter.drawRect(QRectF(body.left(), HEADER, WIDTH, 8))
        self.paint_heading(painter, QRectF(body.left() + 6, 0, WIDTH - 12, HEADER))
        footer = QRectF(body.left() + 4, CARD_HEIGHT - 18, WIDTH - 8, 15)
        write(painter, footer, self.counts, font(11), theme.ink, smallest=7)
        if drawing.bars:
            area = body.adjusted(6, HEADER + 4, -6, -20)
            paint_bars(painter, area, select_top_effects(node, 6), colour, theme)
            return
        area = body.adjusted(29, HEADER + 9, -10, -35)
        if curve.axis and (drawing.many_terms or curve.axis.log):
            area.setBottom(area.bottom() - 10)
            write(painter, footer.translated(0, -12), curve.axis.label, font(9), theme.muted)
        panel = Panel(painter, area, theme, curve.span, drawing.top)
        if curve.axis is None:
            panel.band(curve, colour)
        panel.axes(self._ticks, 9)
        panel.curve(curve, colour, 2.6)
        if self.row_point:
            panel.row(*self.row_point)

    @cached_property
    def _ticks(self) -> list[tuple[float, str]]:
        axis = self.drawing.curves[self.number].axis
        return axis.ticks(4) if axis else []


def _places(label_heights: Mapping[int, float]) -> dict[int, tuple[float, float]]:
    """Each node's origin, from the heights of the conditions."""
    labels = [0.0] * (depth_of(max(label_heights)) + 1)
    for number, height in label_heights.items():
        labels[depth_of(number)] = max(labels[depth_of(number)], height)
    starts = [0.0, *accumulate(height + BADGE_HEIGHT + LINK for height in labels)]
    tops = [start + height for start, height in zip(starts, labels, strict=False)]

    outlines: dict[int, Outline] = {}
    half_gaps: dict[int, float] = {}
    for number in sorted(label_heights, reverse=True):
        depth = depth_of(number)
        if 2 * number not in label_heights:  # a card also blocks the depths that it hangs into
            reach = bisect_left(starts, tops[depth] + CARD_HEIGHT + LINK - 2)
            outlines[number] = [(0.0, 0.0)] * (reach - depth)
            continue
        left, right = outlines.pop(2 * number), outlines.pop(2 * number + 1)
        overlap = max(ours[1] - theirs[0] for ours, theirs in zip(left, right, strict=False))
        half = half_gaps[number] = (overlap + WIDTH + GAP) / 2
        moved = (
            [(low + shift, high + shift) for low, high in side]
            for side, shift in ((left, -half), (right, half))
        )
        below = [((a or b)[0], (b or a)[1]) for a, b in zip_longest(*moved, fillvalue=())]
        outlines[number] = [(0.0, 0.0), *below]

    centres = {1: 0.0}
    for number in sorted(label_heights)[1:]:
        centres[number] = centres[number // 2] + half_gaps[number // 2] * (number % 2 * 2 - 1)
    return {number: (x, tops[depth_of(number)]) for number, x in centres.items()}
