"""A window on a sheet: zoom, pan, and choose nodes by mouse or keyboard."""

from collections.abc import Sequence

from AnyQt.QtCore import QEvent, QPoint, QRectF, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QTransform, QWheelEvent
from AnyQt.QtWidgets import QApplication, QGraphicsScene, QGraphicsView, QToolTip

from orangecontrib.lrt.explaining.numbering import depth_of
from orangecontrib.lrt.views.theme import Theme, font

from .node_item import NodeItem, NumberedItem
from .sheets import Sheet

LARGEST_FIT, LARGEST_ZOOM, ZOOM_STEP = 1.5, 5.0, 1.25
_TURNED = {
    Qt.Key_Left: Qt.Key_Up, Qt.Key_Right: Qt.Key_Down,
    Qt.Key_Up: Qt.Key_Left, Qt.Key_Down: Qt.Key_Right,
}  # fmt: skip


class SheetView(QGraphicsView):
    chosen = Signal(list)  # the new selection; its last node is the current one
    toggled = Signal(int)  # a node to fold or unfold

    def __init__(self) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self.scene().setItemIndexMethod(QGraphicsScene.NoIndex)
        self.setRenderHints(QPainter.Antialiasing | QPainter.TextAntialiasing)
        self.setDragMode(QGraphicsView.ScrollHandDrag)
        self.setFrameShape(QGraphicsView.NoFrame)
        self.setSceneRect(0, 0, 1, 1)
        self.sheet: Sheet | None = None
        self._selection: list[int] = []
        self._fitted = True  # until the user zooms, the whole sheet stays in view
        self._pressed: QPoint | None = None

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def show_sheet(self, sheet: Sheet | None, anchor: int | None = None) -> None:
        """The `anchor` node keeps its place on screen. Without one, the whole sheet is shown."""
        before = self.sheet.items.get(anchor or 0) if self.sheet else None
        middle = self.mapToScene(self.viewport().rect().center())
        offset = None if before is None else middle - before.pos()
        if self.sheet is not None:
            self.scene().removeItem(self.sheet)
        self.sheet = sheet
        self.viewport().update()
        if sheet is not None:
            self.scene().addItem(sheet)
            sheet.select(self._selection)
        self.setSceneRect(sheet.childrenBoundingRect() if sheet else QRectF(0, 0, 1, 1))
        if self._fitted or sheet is None or offset is None or anchor not in sheet.items:
            self.fit()
        else:
            self.zoom_by(1)
            self.centerOn(sheet.items[anchor].pos() + offset)

    def select(self, numbers: Sequence[int]) -> None:
        self._selection = list(numbers)
        if self.sheet is not None:
            self.sheet.select(self._selection)

    def fit(self) -> None:
        self._fitted = True
        self._set_zoom(self._fitting_zoom())

    def zoom_by(self, factor: float) -> None:
        zoom = min(self.zoom * factor, LARGEST_ZOOM)
        self._fitted = zoom <= self._fitting_zoom() * 1.001
        self._set_zoom(max(zoom, self._fitting_zoom()))

    def item_at(self, point: QPoint) -> NumberedItem | None:
        return next((item for item in self.items(point) if isinstance(item, NumberedItem)), None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._fitted:
            self.fit()

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        if self.sheet is None:
            painter.resetTransform()
            painter.setFont(font(14))
            painter.setPen(Theme.of(self.palette()).muted)
            hint = "Connect the model of a Logistic Tree to see it here."
            painter.drawText(self.viewport().rect(), Qt.AlignCenter, hint)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.ToolTip:
            item = self.item_at(event.pos())
            QToolTip.showText(event.globalPos(), item.describe() if item else "", self)
            return True
        if event.type() == QEvent.NativeGesture and event.gestureType() == Qt.ZoomNativeGesture:
            self.zoom_by(1 + event.value())
            return True
        return super().viewportEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        point = event.position().toPoint()
        under = self.mapToScene(point)
        self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120))
        middle = self.mapToScene(self.viewport().rect().center())
        self.centerOn(middle + under - self.mapToScene(point))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.pos() if event.button() == Qt.LeftButton else None
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        pressed, self._pressed = self._pressed, None
        if pressed is None or self.sheet is None or not self.sheet.items:
            return
        if (event.pos() - pressed).manhattanLength() >= QApplication.startDragDistance():
            return
        item = self.item_at(event.pos())
        if item is None:
            self.chosen.emit([])
        elif self._on_handle(item, event.pos()):
            self.toggled.emit(item.number)
        elif event.modifiers() & (Qt.ControlModifier | Qt.ShiftModifier):
            others = [number for number in self._selection if number != item.number]
            self.chosen.emit(others if item.selected else [*others, item.number])
        else:
            self.chosen.emit([item.number])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        item = self.item_at(event.pos())
        if isinstance(item, NodeItem) and not self._on_handle(item, event.pos()):
            self.toggled.emit(item.number)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in (Qt.Key_Plus, Qt.Key_Equal, Qt.Key_Minus):
            self.zoom_by(1 / ZOOM_STEP if key == Qt.Key_Minus else ZOOM_STEP)
        elif key in (Qt.Key_0, Qt.Key_Home):
            self.fit()
        elif key in (Qt.Key_Space, Qt.Key_Return, Qt.Key_Enter) and self._selection:
            self.toggled.emit(self._selection[-1])
        elif key == Qt.Key_Escape and self._selection:
            self.chosen.emit([])
        elif key in (Qt.Key_Up, Qt.Key_Down, Qt.Key_Left, Qt.Key_Right):
            if self.sheet is not None and self.sheet.items:
                number = self._neighbour(self.sheet, key)
                self.ensureVisible(self.sheet.items[number], 20, 20)
                self.chosen.emit([number])
        else:
            super().keyPressEvent(event)

    def _neighbour(self, sheet: Sheet, key: int) -> int:
        numbers, sideways = list(sheet.items), sheet.drawing.sideways
        current = self._selection[-1] if self._selection else None
        if current is None or current not in numbers:
            return numbers[0]
        if 1 in numbers:  # the tree, not the page of curves
            key = _TURNED[key] if sideways else key
            if key in (Qt.Key_Up, Qt.Key_Down):
                wanted = current // 2 if key == Qt.Key_Up else 2 * current
                return wanted if wanted in numbers else current
            # Across, a leaf leads to the next leaf, and a split node to the next at its depth.
            if 2 * current in numbers:
                numbers = [k for k in numbers if depth_of(k) == depth_of(current)]
            else:
                numbers = [k for k in numbers if 2 * k not in numbers]
        at = numbers.index(current) + (1 if key in (Qt.Key_Right, Qt.Key_Down) else -1)
        return numbers[min(max(at, 0), len(numbers) - 1)]

    def _on_handle(self, item: NumberedItem, point: QPoint) -> bool:
        place = item.mapFromScene(self.mapToScene(point))
        return isinstance(item, NodeItem) and item.handle.contains(place)

    def _fitting_zoom(self) -> float:
        room, sheet = self.size(), self.sceneRect()
        across, down = (room.width() - 24) / sheet.width(), (room.height() - 24) / sheet.height()
        return max(min(across, down, LARGEST_FIT), 1e-3)

    def _set_zoom(self, zoom: float) -> None:
        policy = Qt.ScrollBarAlwaysOff if self._fitted else Qt.ScrollBarAsNeeded
        self.setHorizontalScrollBarPolicy(policy)
        self.setVerticalScrollBarPolicy(policy)
        self.setTransform(QTransform.fromScale(zoom, zoom))


def scene_for_print(sheet: Sheet, scale: float, longest: int = 16_000) -> QGraphicsScene:
    """Orange saves a scene that has no view whole, whatever the zoom on screen."""
    scene, size = QGraphicsScene(), sheet.childrenBoundingRect().size()
    for item in sheet.items.values():
        item.shows_handle = False
    scene.setBackgroundBrush(sheet.drawing.theme.paper)
    sheet.setScale(min(scale, longest / max(size.width(), size.height())))
    scene.addItem(sheet)
    return scene
