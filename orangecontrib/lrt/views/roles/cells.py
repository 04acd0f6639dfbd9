"""The cells of the table of variables that are more than text."""

from AnyQt.QtCore import QModelIndex, QPointF, QRectF, QSize, Qt
from AnyQt.QtGui import QColor, QPainter, QPalette, QPolygonF
from AnyQt.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from orangecontrib.lrt.views.theme import Theme

_ARROW_ROOM = 18


def _ink(option: QStyleOptionViewItem, opacity: float) -> QColor:
    selected = option.state & QStyle.State_Selected
    colour = QColor(option.palette.color(QPalette.HighlightedText if selected else QPalette.Text))
    colour.setAlphaF(opacity)
    return colour


class DistributionCell(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().paint(painter, option, index)
        row = index.model().shown[index.row()]
        bars = row.profile.bars
        if not bars:
            return
        area, tallest = QRectF(option.rect).adjusted(6, 4, -6, -3), max(bars)
        step = area.width() / max(len(bars), 8)
        gap = min(2.0, step / 3) if row.categorical or row.profile.labels else 0.0
        for position, count in enumerate(bars):
            if count:  # the rarest still shows
                height = max(1.0, area.height() * count / tallest)
                left, right = (round(area.left() + k * step) for k in (position, position + 1))
                bar = QRectF(left, area.bottom() - height, right - left - gap, height)
                painter.fillRect(bar, _ink(option, 0.55))


class RoleCell(QStyledItemDelegate):
    """Text with the arrow of a menu."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().paint(painter, option, index)
        centre = QPointF(option.rect.right() - _ARROW_ROOM / 2, option.rect.center().y() + 1)
        corners = QPointF(-3.5, -2), QPointF(3.5, -2), QPointF(0, 2.5)
        painter.save()
        painter.setRenderHint(QPainter.Antialiasing)
        painter.setPen(Qt.NoPen)
        painter.setBrush(_ink(option, 0.7))
        painter.drawPolygon(QPolygonF([centre + corner for corner in corners]))
        painter.restore()

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return super().sizeHint(option, index) + QSize(_ARROW_ROOM, 0)


class SuggestionCell(QStyledItemDelegate):
    """Text that looks like a link."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().initStyleOption(option, index)
        option.font.setUnderline(True)
        dark = Theme.of(option.palette).is_dark
        option.palette.setColor(QPalette.Text, QColor("#7fbfff" if dark else "#0b5cad"))
