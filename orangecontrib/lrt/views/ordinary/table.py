"""The table of ordinary models: a row each, with its deviance, df and AIC."""

from collections.abc import Sequence

from AnyQt.QtCore import QSignalBlocker, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QHeaderView, QStyle, QTableWidget, QTableWidgetItem

from orangecontrib.lrt.ordinary.fit import Fit
from orangecontrib.lrt.ordinary.model_list import Entry
from orangecontrib.lrt.ordinary.study import Study
from orangecontrib.lrt.ordinary.terms import terms_words
from orangecontrib.lrt.ordinary.words import cautions
from orangecontrib.lrt.views.rich_text import plain_tip
from orangecontrib.lrt.views.theme import Theme

from .markup import LIST_HEADER, list_numbers

_NAME, _TERMS, _AIC = 0, 1, len(LIST_HEADER) - 1
_WIDEST_NAME = 170
_TIPS = {
    "Rows": "The rows that the model was fitted to.",
    "Coefficients": "The number of estimates, with the intercept.",
    "Deviance": "How far the fit is from the outcomes. More terms never raise it.",
    "df": "Degrees of freedom: the cases minus the coefficients.",
    "AIC": (
        "The deviance plus twice the coefficients. Lower is better, on the same rows.\n"
        "Under weights or groups, a coefficient counts as its design effect."
    ),
}


class ModelsTable(QTableWidget):
    chosen = Signal(int)
    renamed = Signal(int, str)

    def __init__(self) -> None:
        super().__init__(0, len(LIST_HEADER), showGrid=False, wordWrap=False)
        self.setSelectionBehavior(QTableWidget.SelectRows)
        self.setSelectionMode(QTableWidget.SingleSelection)
        self.setEditTriggers(QTableWidget.DoubleClicked | QTableWidget.EditKeyPressed)
        self.setTabKeyNavigation(False)
        self.setHorizontalHeaderLabels(LIST_HEADER)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        header.setSectionsClickable(False)
        header.setHighlightSections(False)
        header.setSectionResizeMode(QHeaderView.Fixed)
        header.setSectionResizeMode(_TERMS, QHeaderView.Stretch)
        for column, title in enumerate(LIST_HEADER):
            self.horizontalHeaderItem(column).setToolTip(_TIPS.get(title, ""))
            self.horizontalHeaderItem(column).setTextAlignment(_alignment(column))
        self.currentCellChanged.connect(self._moved)
        self.itemChanged.connect(lambda item: self.renamed.emit(item.row(), item.text()))

    @property
    def wanted_height(self) -> int:
        rows = max(self.rowCount(), 4) * self.verticalHeader().defaultSectionSize()
        return self.horizontalHeader().sizeHint().height() + rows

    def rename(self) -> None:
        self.editItem(self.item(self.currentRow(), _NAME))

    def display(self, entries: Sequence[Entry], at: int, study: Study | None) -> None:
        """`study` may be of the list before an edit: a model that has changed gets no numbers."""
        fits = dict(zip(study.entries, study.fits, strict=True)) if study else {}
        lowest = study.entries[study.lowest_aic] if study and study.lowest_aic is not None else None
        apart = [study.entries[own] for own in study.on_other_rows] if study else []
        with QSignalBlocker(self):
            self.setRowCount(len(entries))
            for row, entry in enumerate(entries):
                self._fill(row, entry, fits.get(entry), entry == lowest, entry in apart)
            if self.currentRow() != at or not self.selectedIndexes():
                self.setCurrentCell(at, _TERMS)
        for column in range(len(LIST_HEADER)):
            wanted = max(
                self.sizeHintForColumn(column), self.horizontalHeader().sectionSizeHint(column)
            )
            if column != _TERMS:
                self.setColumnWidth(column, min(wanted + 10, _WIDEST_NAME))

    def _fill(
        self, row: int, entry: Entry, fit: Fit | str | None, lowest: bool, apart: bool
    ) -> None:
        theme = Theme.of(self.palette())
        words, numbers = terms_words(entry.terms), [""] * 5
        problems = [fit] if isinstance(fit, str) else cautions(fit) if fit else []
        if isinstance(fit, Fit):
            numbers = list_numbers(fit)
        elif fit:
            words = f"Cannot be fitted: {words}"
        icon = QStyle.SP_MessageBoxWarning if problems else None
        for column, text in enumerate([entry.name, words, *numbers]):
            # Items are kept, so that a fit which ends while a name is typed leaves the editor be.
            if (item := self.item(row, column)) is None:
                self.setItem(row, column, item := QTableWidgetItem())
                item.setTextAlignment(_alignment(column))
                if column != _NAME:
                    item.setFlags(item.flags() & ~Qt.ItemIsEditable)
            item.setText(text)
            if column <= _TERMS:
                item.setToolTip(plain_tip("\n".join([text, *problems])))
            if column == _TERMS:
                item.setData(Qt.DecorationRole, icon and self.style().standardIcon(icon))
            if column > _TERMS:
                item.setData(Qt.ForegroundRole, theme.tint(theme.ink, 0.55) if apart else None)
        emphasis = self.font()
        emphasis.setBold(lowest)
        self.item(row, _AIC).setFont(emphasis)

    def _moved(self, row: int, _: int, former_row: int) -> None:
        if row >= 0 and row != former_row:
            self.chosen.emit(row)


def _alignment(column: int) -> Qt.AlignmentFlag:
    return (Qt.AlignLeft if column <= _TERMS else Qt.AlignRight) | Qt.AlignVCenter
