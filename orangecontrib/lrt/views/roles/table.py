"""The table of variables."""

from itertools import groupby

from AnyQt.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from AnyQt.QtWidgets import QMenu, QTableView, QWidget

from orangecontrib.lrt.choosing.choice_words import ROLES
from orangecontrib.lrt.choosing.variable_choice import Row, role_obstacle

from .cells import DistributionCell, RoleCell, SuggestionCell
from .item_model import Column, RolesModel

# Where room is short, the columns give way in this order, each down to the width of a sample.
_GIVING_WAY = (
    (Column.USE, "split; fit in multiple models only"),
    (Column.NAME, "a variable with a rather long name"),
    (Column.VALUES, "2000-00-00 to 2000-00-00"),
    (Column.NAME, "a variable with a long name"),
    (Column.VALUES, "1,000 categories"),
    (Column.USE, "38% missing: split only"),
)


class RolesTable(QTableView):
    """Keeps its selection by name through sorting and filtering."""

    selection_changed = Signal()
    role_chosen = Signal(str)  # for the selected rows
    suggestion_taken = Signal(object)  # a Row

    def __init__(self, model: RolesModel, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setModel(model)
        self.setSelectionBehavior(QTableView.SelectRows)
        self.setSelectionMode(QTableView.ExtendedSelection)
        self.setHorizontalScrollMode(QTableView.ScrollPerPixel)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignLeft | Qt.AlignVCenter)
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        header.setResizeContentsPrecision(100)
        header.setSortIndicator(-1, Qt.AscendingOrder)
        self.setSortingEnabled(True)
        self.setItemDelegateForColumn(Column.DISTRIBUTION, DistributionCell(self))
        self.setItemDelegateForColumn(Column.ROLE, RoleCell(self))
        self.setItemDelegateForColumn(Column.SUGGESTION, SuggestionCell(self))

        self.role_menu = QMenu(self)
        self.role_menu.setToolTipsVisible(True)
        self.role_menu.triggered.connect(lambda action: self.role_chosen.emit(action.data()))
        self._selected_names: set[str] = set()
        self._wanted_widths: list[int] = []
        model.modelAboutToBeReset.connect(self._remember_selection)
        model.modelReset.connect(self._restore_selection)
        self.selectionModel().selectionChanged.connect(self.selection_changed)
        self.clicked.connect(self._activate)

    def selected_rows(self) -> list[Row]:
        spans = self.selectionModel().selection()
        positions = {k for span in spans for k in range(span.top(), span.bottom() + 1)}
        return [self.model().shown[position] for position in sorted(positions)]

    def fit_columns(self, only_widen: bool = False) -> None:
        header = self.horizontalHeader()
        widths = [max(self.sizeHintForColumn(k) + 8, header.sectionSizeHint(k)) for k in Column]
        if only_widen and self._wanted_widths:
            widths[:-1] = map(max, widths[:-1], self._wanted_widths)  # the last one stretches
        if widths != self._wanted_widths:
            self._wanted_widths = widths
            self._share_width()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.pos())
        plain = event.button() == Qt.LeftButton and event.modifiers() == Qt.NoModifier
        if plain and index.column() == Column.ROLE:
            # A click within a selection keeps it, so that the role goes to all its rows.
            if not self.selectionModel().isSelected(index):
                self.setCurrentIndex(index)
            self._offer_roles(index)
        else:
            super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        index = self.currentIndex()
        if event.key() not in (Qt.Key_Return, Qt.Key_Enter, Qt.Key_F2) or not index.isValid():
            super().keyPressEvent(event)
        elif index.column() == Column.SUGGESTION:
            self._activate(index)
        else:
            self._offer_roles(index.siblingAtColumn(Column.ROLE))

    def _share_width(self) -> None:
        widths = list(self._wanted_widths)
        if not widths:
            return
        for column, sample in _GIVING_WAY:
            narrowest = self.fontMetrics().horizontalAdvance(sample) + 16
            excess = max(sum(widths) - self.viewport().width(), 0)
            widths[column] = max(widths[column] - excess, min(widths[column], narrowest))
        for position, width in enumerate(widths):
            self.setColumnWidth(position, width)

    def _activate(self, index: QModelIndex) -> None:
        row = self.model().shown[index.row()]
        if index.column() == Column.SUGGESTION and row.suggestion:
            self.suggestion_taken.emit(row)

    def _offer_roles(self, index: QModelIndex) -> None:
        rows = self.selected_rows()
        if not rows:
            return
        self.role_menu.clear()
        for role, (title, meaning) in ROLES.items():
            problem = role_obstacle(rows, role)
            action = self.role_menu.addAction(f"{title} ({problem})" if problem else title)
            action.setData(role)
            action.setToolTip(meaning)
            action.setEnabled(not problem)
            action.setCheckable(True)
            action.setChecked(all(row.choice.role == role for row in rows))
        self.role_menu.popup(self.viewport().mapToGlobal(self.visualRect(index).bottomLeft()))

    def _remember_selection(self) -> None:
        self.role_menu.hide()
        self._selected_names = {row.name for row in self.selected_rows()}

    def _restore_selection(self) -> None:
        model, selection, first = self.model(), QItemSelection(), 0
        for selected, run in groupby(row.name in self._selected_names for row in model.shown):
            end = first + len(list(run))
            if selected:
                selection.select(model.index(first, 0), model.index(end - 1, max(Column)))
            first = end
        self.selectionModel().select(selection, QItemSelectionModel.ClearAndSelect)
        if not selection.isEmpty():
            current = model.index(selection[0].top(), 0)
            self.selectionModel().setCurrentIndex(current, QItemSelectionModel.NoUpdate)
        self.selection_changed.emit()
