"""The pages beside the tree: a node's model, why it was split, and the tree's size."""

from AnyQt.QtCore import QAbstractTableModel, QModelIndex, QSize, Qt
from AnyQt.QtGui import QPalette, QResizeEvent
from AnyQt.QtWidgets import QHeaderView, QTableView, QTextBrowser, QVBoxLayout, QWidget

from orangecontrib.lrt.explaining.curves import curve_of
from orangecontrib.lrt.explaining.placement import Placement
from orangecontrib.lrt.explaining.pruning import pruning_verdict
from orangecontrib.lrt.explaining.reasons import Reasons, reasons_of, split_reason
from orangecontrib.lrt.views.rich_text import paragraph, remark, tooltip

from . import markup
from .drawing import Drawing
from .plots import CurvePlot, PruningPlot

MOST_ROWS_DRAWN = 1000


class Text(QTextBrowser):
    def __init__(self, tallest: int | None = None) -> None:
        """With `tallest`, it is as high as its text up to that, and then scrolls."""
        super().__init__()
        self.setFrameShape(QTextBrowser.NoFrame)
        self._tallest = tallest

    def sizeHint(self) -> QSize:
        return QSize(380, 160)

    def show_html(self, html: str) -> None:
        self.setHtml(html)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        if self._tallest:
            self.setFixedHeight(min(int(self.document().size().height()) + 2, self._tallest))


class Page(QWidget):
    def __init__(self, *parts: tuple[QWidget, int]) -> None:
        super().__init__()
        self.setAutoFillBackground(True)
        self.setBackgroundRole(QPalette.Base)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        layout.setSpacing(2)
        self._parts = [part for part, _ in parts]
        for part, stretch in parts:
            layout.addWidget(part, stretch)

    def show_node(self, drawing: Drawing | None, number: int, placement: Placement | None) -> None:
        for part in self._parts:
            part.setVisible(drawing is not None)
        if drawing is not None:
            self._fill(drawing, number, placement)

    def _fill(self, drawing: Drawing, number: int, placement: Placement | None) -> None:
        raise NotImplementedError


class NodePage(Page):
    def __init__(self) -> None:
        self.heading, self.plot, self.numbers = Text(150), CurvePlot(), Text()
        super().__init__((self.heading, 0), (self.plot, 1), (self.numbers, 1))

    def _fill(self, drawing: Drawing, number: int, placement: Placement | None) -> None:
        node, theme = drawing.tree.nodes[number], drawing.theme
        curve = curve_of(node, drawing.against, drawing.estimates.get(number))
        outcomes = row = None
        band = " Band: the 95% range of a fit to these rows alone." * curve.has_band
        key = f"Line: the equation.{band} Dots: the observed share in groups of rows."
        if curve.adjusted:
            key += " All are adjusted to the other regressors' means."
        if placement is not None and placement.single_leaf == number:
            row = placement.row_point(node, curve)
        elif placement is not None and placement.single_leaf is None and curve.axis:
            outcomes = placement.outcomes(node, curve, MOST_ROWS_DRAWN)
            key += " Specks: rows with the event (top) and without." * bool(len(outcomes[0]))
        self.heading.show_html(markup.node_heading(drawing, number))
        self.plot.draw(curve, drawing.probability, drawing.colour(node), theme, outcomes, row)
        self.numbers.show_html(remark(key, theme) + markup.node_numbers(drawing, number))


class Ranking(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self._reasons: Reasons | None = None

    def show_reasons(self, reasons: Reasons | None) -> None:
        self.beginResetModel()
        self.names, self._reasons = list(reasons.evidence) if reasons else [], reasons
        self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.names)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self._reasons.headers) if self._reasons else 1

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> object:
        row, column = index.row(), index.column()
        if role == Qt.DisplayRole and self._reasons:
            name = self.names[row]
            return self._reasons.cells(name)[column - 1] if column else name
        if role == Qt.TextAlignmentRole and column:
            return int(Qt.AlignRight | Qt.AlignVCenter)
        return tooltip(self.names[row]) if role == Qt.ToolTipRole else None

    def headerData(self, at: int, side: Qt.Orientation, role: int = Qt.DisplayRole) -> object:
        if self._reasons is None:
            return None
        if role == Qt.DisplayRole:
            return self._reasons.headers[at][0] if side == Qt.Horizontal else at + 1
        if role == Qt.ToolTipRole and side == Qt.Horizontal:
            return tooltip(self._reasons.headers[at][1])
        return None


class SplitPage(Page):
    def __init__(self) -> None:
        self.reason, self.ranking, self.table = Text(170), QTableView(), Text()
        super().__init__((self.reason, 0), (self.ranking, 2), (self.table, 3))
        self._model = Ranking()
        view = self.ranking
        view.setModel(self._model)
        view.setSelectionBehavior(QTableView.SelectRows)
        view.setSelectionMode(QTableView.SingleSelection)
        view.setShowGrid(False)
        view.setWordWrap(False)
        view.setTabKeyNavigation(False)
        view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 6)
        view.horizontalHeader().setResizeContentsPrecision(30)  # rows; there may be thousands
        view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeToContents)
        view.horizontalHeader().setMinimumSectionSize(view.fontMetrics().horizontalAdvance("0" * 8))
        view.horizontalHeader().setHighlightSections(False)
        view.selectionModel().currentRowChanged.connect(self._show_table)

    def _fill(self, drawing: Drawing, number: int, placement: Placement | None) -> None:
        node, self._theme = drawing.tree.grown[number], drawing.theme
        self._reasons = tested = reasons_of(node)
        self.reason.show_html(
            paragraph(split_reason(drawing.tree, number))
            + (remark(tested.hint, drawing.theme) if tested else "")
        )
        self._model.show_reasons(tested)
        self.ranking.horizontalHeader().setSectionResizeMode(0, QHeaderView.Stretch)
        self.ranking.setVisible(bool(tested))
        self.table.clear()
        if tested:
            self.ranking.selectRow(
                self._model.names.index(node.split.variable) if node.split else 0
            )

    def _show_table(self, index: QModelIndex) -> None:
        if index.isValid() and self._reasons:
            name = self._model.names[index.row()]
            self.table.show_html(markup.detail(self._reasons.detail(name), self._theme))


class SizePage(Page):
    def __init__(self) -> None:
        self.verdict, self.plot, self.hint = Text(150), PruningPlot(), Text()
        super().__init__((self.verdict, 0), (self.plot, 3), (self.hint, 1))

    def _fill(self, drawing: Drawing, number: int, placement: Placement | None) -> None:
        tree, theme = drawing.tree, drawing.theme
        self.verdict.show_html(paragraph(pruning_verdict(tree, drawing.node_model)))
        self.plot.draw(tree, theme)
        hints = ["Click another size to draw that tree and send it on. Nothing is refitted."]
        if len({subtree.cv_limit for subtree in tree.sequence}) > 1:
            hints.append(
                "The limit is the best tree's error, plus a margin for chance. It falls with "
                "size, as each further leaf has to earn its place."
            )
        self.hint.show_html("".join(remark(hint, theme) for hint in hints))
