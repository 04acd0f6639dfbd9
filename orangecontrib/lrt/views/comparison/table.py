"""The table of scores, on the screen and in a report."""

from collections.abc import Mapping
from html import escape
from math import ceil, floor, isnan

from AnyQt.QtCore import QModelIndex, QRect, QSize, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QFont, QFontMetrics, QPainter
from AnyQt.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
)

from orangecontrib.lrt.comparison.inference import Estimate
from orangecontrib.lrt.comparison.scores import SCORES
from orangecontrib.lrt.comparison.standings import Standing, Standings
from orangecontrib.lrt.views.key import Look
from orangecontrib.lrt.views.theme import Theme

_COLUMNS = {
    "Model": "",
    **{score.name: f"{score.about}\nClick to judge by it." for score in SCORES.values()},
    "Size": "How many numbers were fitted: coefficients, splits and leaf values.",
    "Fit time": "The mean time of one fit.",
}
_MOST_ROWS_SHOWN = 6


def cells(model: Standing) -> list[str]:
    """A row's texts. An interval is on a second line."""
    size = "–" if isnan(model.size) else f"{model.size:,.0f}"
    seconds = "< 0.01 s" if model.seconds < 0.01 else f"{model.seconds:,.2f} s"
    return [model.name, *(_estimate_words(model.scores[key]) for key in SCORES), size, seconds]


def _estimate_words(own: Estimate) -> str:
    if isnan(own.value):
        return "–"
    return f"{own.value:.3f}\n{_format_interval(own)}"


def _format_interval(estimate: Estimate) -> str:
    """Round outwards where both limits would otherwise read the same."""
    if isnan(estimate.low):
        return "no interval"
    low = round(estimate.low, 3)
    high = round(estimate.high, 3)
    if low == high:
        low = floor(1000 * estimate.low) / 1000
        high = ceil(1000 * estimate.high) / 1000
    return f"{low:.3f}–{high:.3f}"


def scores_html(standings: Standings) -> str:
    def cell(text: str) -> str:
        main, _, interval = escape(text).partition("\n")
        return f"<td style='padding: 2px 5px'>{main}<br><small>{interval}</small></td>"

    header = "".join(f"<th style='padding: 2px 5px' align=left>{name}</th>" for name in _COLUMNS)
    rows = "".join(f"<tr>{''.join(map(cell, cells(own)))}</tr>" for own in standings.models)
    return f"<table><tr>{header}</tr>{rows}</table>"


def _smaller(font: QFont) -> QFont:
    small = QFont(font)
    small.setPixelSize(round(QFontMetrics(font).height() * 0.68))
    return small


class _ScoreDelegate(QStyledItemDelegate):
    """Draws an interval small and muted, under its score."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().initStyleOption(option, index)
        if "\n" in (index.data() or ""):
            option.text = ""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().paint(painter, option, index)
        value, _, interval = (index.data() or "").partition("\n")
        if not interval:
            return
        theme, box = Theme.of(option.palette), option.rect
        upper = QRect(box.left(), box.top(), box.width(), round(box.height() * 0.56))
        painter.save()
        painter.setFont(index.data(Qt.FontRole) or option.font)
        painter.setPen(theme.ink)
        painter.drawText(upper, int(Qt.AlignHCenter | Qt.AlignBottom), value)
        painter.setFont(_smaller(option.font))
        painter.setPen(theme.muted)
        lower = box.adjusted(0, upper.height(), 0, 0)
        painter.drawText(lower, int(Qt.AlignHCenter | Qt.AlignTop), interval)
        painter.restore()


class ScoresTable(QTableWidget):
    score_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__(0, len(_COLUMNS))
        self.setHorizontalHeaderLabels(list(_COLUMNS))
        self.setItemDelegate(_ScoreDelegate(self))
        self.setEditTriggers(QTableWidget.NoEditTriggers)
        self.setSelectionMode(QTableWidget.NoSelection)
        self.setFocusPolicy(Qt.NoFocus)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(round(self.fontMetrics().height() * 2.2))
        header, metrics = self.horizontalHeader(), self.fontMetrics()
        header.setSectionResizeMode(QHeaderView.Fixed)
        header.setSectionResizeMode(0, QHeaderView.Stretch)
        header.sectionClicked.connect(self._header_clicked)
        interval = QFontMetrics(_smaller(self.font())).horizontalAdvance("0.000–0.000")
        widths = [metrics.horizontalAdvance("Multiple logistic tree") + 44]
        for column, (name, tip) in enumerate(_COLUMNS.items()):
            self.horizontalHeaderItem(column).setToolTip(tip)
            if column:
                content = (
                    interval if column <= len(SCORES) else metrics.horizontalAdvance("000,000")
                )
                widths.append(max(content, metrics.horizontalAdvance(name)) + 14)
                header.resizeSection(column, widths[-1])
        self.setMinimumWidth(sum(widths) + 2 * self.frameWidth())
        self._fit_height()

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def draw(
        self, states: Mapping[str, str], standings: Standings | None, looks: Mapping[str, Look],
        theme: Theme,
    ) -> None:  # fmt: skip
        """`states` has every model's name, with what to say while it has no scores."""
        models = {} if standings is None else {model.name: model for model in standings.models}
        chosen = -1 if standings is None else 1 + list(SCORES).index(standings.question.score)
        self.clearSpans()
        self.clearContents()
        self.setRowCount(len(states))
        for row, (name, state) in enumerate(states.items()):
            texts = cells(models[name]) if name in models else [name, state]
            for column, text in enumerate(texts):
                is_words = not column or name not in models
                item = QTableWidgetItem(" ".join(text.split()) if is_words else text)
                if is_words:
                    item.setToolTip(f"<p>{escape(text)}</p>")
                else:
                    item.setTextAlignment(Qt.AlignCenter)
                if column == chosen and name in models:
                    item.setBackground(theme.tint(theme.hues[0], 0.14))
                self.setItem(row, column, item)
            if name in models:
                for column, key in enumerate(SCORES, 1):
                    reason = models[name].scores[key].withheld_reason
                    self.item(row, column).setToolTip(reason and f"Withheld, as {reason}.")
            self.item(row, 0).setData(Qt.DecorationRole, looks[name].colour)
            if name not in models:
                self.setSpan(row, 1, 1, len(_COLUMNS) - 1)
                self.item(row, 1).setForeground(theme.muted)
            elif standings is not None and models[name] is standings.best:
                bold = QFont(self.font())
                bold.setBold(True)
                self.item(row, chosen).setFont(bold)
        self._fit_height()

    def restate(self, states: Mapping[str, str]) -> None:
        """Renew what is said of the models without scores, which alone are painted again."""
        for row, state in enumerate(states.values()):
            if self.columnSpan(row, 1) > 1:
                self.item(row, 1).setText(" ".join(state.split()))
                self.item(row, 1).setToolTip(f"<p>{escape(state)}</p>")

    def _fit_height(self) -> None:
        rows = min(max(self.rowCount(), 1), _MOST_ROWS_SHOWN)
        body = rows * self.verticalHeader().defaultSectionSize()
        header = self.horizontalHeader().sizeHint().height()
        self.setFixedHeight(header + body + 2 * self.frameWidth())

    def _header_clicked(self, column: int) -> None:
        if 1 <= column <= len(SCORES):
            self.score_chosen.emit(list(SCORES)[column - 1])
