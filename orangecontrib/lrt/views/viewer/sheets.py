"""What a page shows, as one graphics item that can be put on screen or into a file."""

from collections.abc import Collection, Sequence

from AnyQt.QtCore import QRectF
from AnyQt.QtGui import QPainter, QPainterPath, QPolygonF
from AnyQt.QtWidgets import QGraphicsItem, QGraphicsPathItem

from orangecontrib.lrt.describing.phrases import shortened
from orangecontrib.lrt.explaining.numbering import lineage
from orangecontrib.lrt.explaining.placement import Placement
from orangecontrib.lrt.views.theme import pen

from .drawing import Drawing
from .legend import BAND, BAR, FITTED, OBSERVED, PROPORTION, ROW, Entry, Legend
from .node_item import NumberedItem
from .sideways import SidewaysNode
from .top_down import TopDownNode


class Sheet(QGraphicsItem):
    def __init__(self, drawing: Drawing, placement: Placement | None) -> None:
        super().__init__()
        self.setFlag(QGraphicsItem.ItemHasNoContents)
        self.drawing, self.placement = drawing, placement
        self.items: dict[int, NumberedItem] = {}
        leaf = placement.single_leaf if placement else None
        self.path = lineage(leaf) if leaf else []

    def boundingRect(self) -> QRectF:
        return QRectF()

    def paint(self, painter: QPainter, *_: object) -> None:
        pass

    def select(self, numbers: Collection[int]) -> None:
        for number, item in self.items.items():
            if item.selected != (number in numbers):
                item.selected = number in numbers
                item.update()

    def add(self, item: NumberedItem) -> None:
        item.setParentItem(self)
        item.on_path = item.number in self.path
        if item.number in self.drawing.curves:
            item.row_point = self.drawing.row_point(self.placement, item.number)
        self.items[item.number] = item

    def shrinkage(self) -> float:
        """A large sheet opens small, and its lines and legend must still be seen."""
        content = self.childrenBoundingRect()
        return max(content.width() / 1100, content.height() / 800, 1)

    def add_legend(self, marks: Sequence[Entry], coloured: bool = True) -> None:
        caption, colours = self.drawing.legend()
        groups: list[list[Entry]] = [[*marks, *[(ROW, "this row")] * bool(self.path)]]
        if colours and coloured:
            groups.append([(None, caption), *colours])
        content, scale = self.childrenBoundingRect(), self.shrinkage()
        width = max(content.width() / scale, 480)
        self.legend = Legend(self.drawing.probability, groups, width, self.drawing.theme)
        self.legend.setParentItem(self)
        self.legend.setScale(scale)
        size = self.legend.boundingRect().size() * scale
        left = min(content.left(), content.center().x() - size.width() / 2)
        self.legend.setPos(left, content.top() - size.height() - 10 * scale)


def curve_marks(drawing: Drawing, band: bool) -> list[Entry]:
    adjusted = any(curve.adjusted for curve in drawing.curves.values())
    return [
        (FITTED, "fitted" + ", other regressors at their means" * adjusted),
        *[(BAND, "95% band")] * (band and any(curve.has_band for curve in drawing.curves.values())),
        (OBSERVED, "observed" + ", adjusted alike" * adjusted),
        (PROPORTION, "the node's share of events"),
    ]


class TreeSheet(Sheet):
    def __init__(self, drawing: Drawing, placement: Placement | None) -> None:
        super().__init__(drawing, placement)
        self.nodes = (SidewaysNode if drawing.sideways else TopDownNode).arranged(drawing)
        links, lit = QPainterPath(), QPainterPath()
        for number, item in self.nodes.items():
            self.add(item)
            for points in item.links_from(self.nodes[number // 2]) if number > 1 else ():
                (lit if item.on_path else links).addPolygon(QPolygonF(points))
        theme, weight = drawing.theme, self.shrinkage() ** 0.5
        for path, stroke in (links, pen(theme.line, 1.2 * weight)), (lit, pen(theme.marker, 3)):
            if not path.isEmpty():
                line = QGraphicsPathItem(path, self)
                line.setPen(stroke)
                line.setZValue(-1)
        marks = curve_marks(drawing, band=any(own.axis is None for own in drawing.curves.values()))
        if drawing.bars:
            marks = [(BAR, "slope in standard errors: to the right raises the probability")]
        elif drawing.sideways:  # its plots have no room for axes
            # A leaf with a single regressor is drawn against that.
            scores = any(own.axis and own.axis.column is None for own in drawing.curves.values())
            name = drawing.against or ("the linear score" if scores else "the regressor")
            across = f" Across: {shortened(name, 32)}." * any(
                own.axis for own in drawing.curves.values()
            )
            marks.append((None, f"Up: probability, 0 to {drawing.top:g}.{across}"))
        self.add_legend(marks)
