"""The item model of the table of variables."""

from enum import IntEnum
from html import escape
from typing import Any

from AnyQt.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt
from AnyQt.QtGui import QFont
from Orange.data import DiscreteVariable
from Orange.widgets import gui

from orangecontrib.lrt.choosing import choice_words as words
from orangecontrib.lrt.choosing.variable_choice import Row

_ROOT = QModelIndex()
_CATEGORICAL = DiscreteVariable("for its icon")


class Column(IntEnum):
    NAME = 0
    TYPE = 1
    MISSING = 2
    VALUES = 3
    DISTRIBUTION = 4
    ROLE = 5
    USE = 6
    SUGGESTION = 7


HEADERS = {
    Column.NAME: ("Variable", "Bold where you have changed something."),
    Column.TYPE: ("Type", "The type in the output."),
    Column.MISSING: ("Missing", "The share of rows with no value, or with a missing code."),
    Column.VALUES: ("Values", "The range, or the number of categories."),
    Column.DISTRIBUTION: ("Distribution", "A histogram, or the commonest categories."),
    Column.ROLE: ("Role", "Click a role to change it."),
    Column.USE: (
        "Use in the tree",
        "To split is to divide the rows. To fit is to enter a leaf's logistic regression.\n"
        "Logistic Tree's simple model fits one variable a leaf, and its multiple model all.",
    ),
    Column.SUGGESTION: ("Suggestion", "Nothing changes until you click a suggestion."),
}


class RolesModel(QAbstractTableModel):
    """Filters and sorts by itself: a proxy would ask for thousands of cells, one at a time."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.shown: list[Row] = []
        self._rows: list[Row] = []
        self._filter, self._sort_column, self._descending = "", -1, False

    def set_rows(self, rows: list[Row]) -> None:
        """While the variables stay the same, an edit neither moves nor hides a row."""
        same = [row.name for row in rows] == [row.name for row in self._rows]
        self._rows = rows
        if not same:
            self._arrange()
        elif self.shown:
            by_name = {row.name: row for row in rows}
            self.shown = [by_name[row.name] for row in self.shown]
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.shown) - 1, max(Column)))

    def set_filter(self, text: str) -> None:
        self._filter = text.strip().casefold()
        self._arrange()

    def sort(self, column: int, order: Qt.SortOrder = Qt.AscendingOrder) -> None:
        self._sort_column, self._descending = column, order == Qt.DescendingOrder
        self._arrange()

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.shown)

    def columnCount(self, parent: QModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else len(Column)

    def headerData(self, section: int, orientation: Any, role: int = Qt.DisplayRole) -> Any:
        if orientation == Qt.Horizontal and role in (Qt.DisplayRole, Qt.ToolTipRole):
            return HEADERS[Column(section)][role == Qt.ToolTipRole]
        return None

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        row, column = self.shown[index.row()], Column(index.column())
        if role == Qt.DisplayRole:
            return self.text(row, column)
        if role == Qt.ToolTipRole:
            lines = "<br>".join(map(escape, self._tooltip(row, column)))
            return f'<p style="white-space: pre">{lines}</p>' if lines else None
        if role == Qt.DecorationRole and column is Column.NAME:
            return gui.attributeIconDict[_CATEGORICAL if row.categorical else row.profile.variable]
        if role == Qt.TextAlignmentRole and column is Column.MISSING:
            return Qt.AlignCenter
        if role == Qt.FontRole and column is Column.NAME and row.choice != row.given:
            font = QFont()
            font.setBold(True)
            return font
        return None

    def text(self, row: Row, column: Column) -> str:
        match column:
            case Column.NAME:
                return row.name
            case Column.TYPE:
                return words.type_words(row)
            case Column.MISSING:
                return words.missing_words(row.profile.facts.missing)
            case Column.VALUES:
                return words.values_words(row)
            case Column.ROLE:
                return words.format_role(row)
            case Column.USE:
                return words.use_words(row)
            case Column.SUGGESTION if suggestion := row.suggestion:
                return words.suggestion_words(suggestion)
        return ""

    def _tooltip(self, row: Row, column: Column) -> list[str]:
        profile = row.profile
        if column in (Column.VALUES, Column.DISTRIBUTION):
            counts = zip(profile.labels, profile.bars, strict=False)
            lines = [f"{label[:80]}: {count:,}" for label, count in counts]
            more = profile.facts.distinct - len(lines)
            if lines:
                return lines + [f"and {more:,} more"] * (more > 0)
            return [words.values_words(row), f"Different values: {more:,}"]
        if column is Column.MISSING and profile.codes:
            return [f"Missing codes: {words.code_counts_words(profile)}"]
        if column is Column.ROLE and row.choice.role in words.ROLES:
            return [words.format_role(row), words.ROLES[row.choice.role][1]]
        if column is Column.SUGGESTION and (suggestion := row.suggestion):
            return [f"{suggestion.reason}. Click to apply."]
        return [self.text(row, column)]

    def _arrange(self) -> None:
        rows = [row for row in self._rows if not self._filter or self._matches(row)]
        if self._sort_column >= 0:
            rows.sort(key=self._sort_key, reverse=self._descending)
        self.beginResetModel()
        self.shown = rows
        self.endResetModel()

    def _matches(self, row: Row) -> bool:
        columns = Column.NAME, Column.TYPE, Column.ROLE
        # A type or role matches from its start, or "cat" and "mat" would find nearly everything.
        name, kind, role = (self.text(row, column).casefold() for column in columns)
        long_enough = len(self._filter) >= 4
        return self._filter in name or (
            long_enough and (kind.startswith(self._filter) or role.startswith(self._filter))
        )

    def _sort_key(self, row: Row) -> Any:
        column = Column(self._sort_column)
        if column is Column.MISSING:
            return row.profile.facts.missing
        if column in (Column.VALUES, Column.DISTRIBUTION):
            return row.profile.facts.distinct
        text = self.text(row, column).casefold()
        return not text, text
