"""The two lists that build an ordinary model: the data's variables, and the model's terms."""

from collections.abc import Callable, Collection
from functools import partial

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QKeySequence, QPainter, QPaintEvent
from AnyQt.QtWidgets import (
    QAction,
    QGroupBox,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QVBoxLayout,
)
from Orange.data import Variable
from Orange.widgets import gui

from orangecontrib.lrt.describing.phrases import shortened
from orangecontrib.lrt.ordinary.model_list import Entry
from orangecontrib.lrt.ordinary.terms import (
    MOST_COEFFICIENTS,
    Factor,
    Term,
    Terms,
    as_terms,
    interactions,
    own_slopes,
    term_words,
    variables_of,
)
from orangecontrib.lrt.views.rich_text import plain_tip
from orangecontrib.lrt.views.theme import Theme

_FORMS = {
    "log": "Logarithm",
    "log1p": "Logarithm, for values from 0",
    "sqrt": "Square root",
    "square": "Square",
    "cube": "Cube",
}


def button(text: str, tip: str, action: Callable[[], object] | None = None) -> QPushButton:
    own = QPushButton(text, toolTip=tip, autoDefault=False)
    if action is not None:
        own.clicked.connect(lambda: action())
    return own


def _menu_button(text: str, tip: str, fill: Callable[[QMenu], None]) -> QPushButton:
    own = button(text, tip)
    own.setMenu(QMenu(own))
    own.menu().aboutToShow.connect(own.menu().clear)
    own.menu().aboutToShow.connect(partial(fill, own.menu()))
    return own


def _literal(text: str, longest: int = 40) -> str:
    """Menus and titles would take an ampersand for a shortcut."""
    return shortened(text, longest).replace("&", "&&")


def _offer(menu: QMenu, text: str, action: Callable[[], object]) -> None:
    menu.addAction(text).triggered.connect(lambda: action())


class _List(QListWidget):
    def __init__(self, hint: str) -> None:
        super().__init__(selectionMode=QListWidget.ExtendedSelection, uniformItemSizes=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.ElideMiddle)
        self.setIconSize(QSize(16, 16))
        self.hint = hint

    def sizeHint(self) -> QSize:
        return QSize(250, 120)

    @property
    def chosen(self) -> list[int]:
        return sorted(index.row() for index in self.selectedIndexes())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count():
            painter = QPainter(self.viewport())
            painter.setPen(Theme.of(self.palette()).muted)
            area = self.viewport().rect().adjusted(12, 0, -12, 0)
            painter.drawText(area, Qt.AlignCenter | Qt.TextWordWrap, self.hint)


class _ListBox(QGroupBox):
    added = Signal(object)

    def __init__(self, title: str, hint: str, *buttons: QPushButton) -> None:
        super().__init__(title)
        self.list = _List(hint)
        layout, row = QVBoxLayout(self), QHBoxLayout()
        layout.setContentsMargins(4, 4, 4, 4)
        layout.setSpacing(4)
        layout.addWidget(self.list)
        layout.addLayout(row)
        for own in buttons:
            row.addWidget(own)


class VariablesBox(_ListBox):
    skipped = Signal(object)  # the names of the identifiers that adding all variables left out

    def __init__(self) -> None:
        self.add_button = button(
            "Add", "Put the selected variables in the model.", partial(self._add, "value")
        )
        self.form_button = _menu_button(
            "Add Log or Power", "Add a transformation of the selected numeric variables.",
            self._list_forms,
        )  # fmt: skip
        super().__init__("Variables", "No data with a target", self.add_button, self.form_button)
        self._variables: list[Variable] = []
        self._identifiers: Collection[str] = ()
        self.list.itemSelectionChanged.connect(self._enable)
        self.list.itemDoubleClicked.connect(lambda _: self._add("value"))
        self._enable()

    def display(self, variables: list[Variable]) -> None:
        self.list.clear()
        self._variables = variables
        self._identifiers = ()
        for variable in variables:
            item = QListWidgetItem(gui.attributeIconDict[variable], variable.name, self.list)
            item.setToolTip(plain_tip(variable.name))
        self.list.setCurrentRow(0)
        self._enable()

    def set_identifiers(self, names: Collection[str]) -> None:
        """Keep `names` out of the default selection, and out of a selection of all variables."""
        if names == self._identifiers:
            return
        self._identifiers = names
        rows = [row for row, variable in enumerate(self._variables) if variable.name not in names]
        if rows and rows[0] and self.list.chosen == [0]:
            self.list.clearSelection()
            self.list.setCurrentRow(rows[0])

    def _names(self, form: str) -> list[str]:
        chosen = (self._variables[at] for at in self.list.chosen)
        return [own.name for own in chosen if form == "value" or own.is_continuous]

    def _enable(self) -> None:
        self.add_button.setEnabled(bool(self._names("value")))
        self.form_button.setEnabled(bool(self._names("log")))

    def _add(self, form: str) -> None:
        names = self._names(form)
        is_all = len(self.list.chosen) == len(self._variables) > 1
        skipped = [name for name in names if is_all and name in self._identifiers]
        self.added.emit(as_terms(Factor(name, form) for name in names if name not in skipped))
        if skipped:
            self.skipped.emit(skipped)

    def _list_forms(self, menu: QMenu) -> None:
        names = self._names("log")
        for form, about in _FORMS.items():
            example = Factor(_literal(names[0], 24) if len(names) == 1 else "x", form)
            _offer(menu, f"{about}\t{example}", partial(self._add, form))


class TermsBox(_ListBox):
    removed = Signal(object)
    refused = Signal(str)

    def __init__(self) -> None:
        self.interact_button = _menu_button(
            "Interact",
            "Select two or more terms, with Ctrl or Shift, to add their product.\n"
            "The effect of each may then depend on the others.",
            self._list_interactions,
        )
        self.slope_button = _menu_button(
            "Own Slope", "Give a category its own slope for the selected terms.", self._list_slopes
        )
        self.remove_button = button("Remove", "Take the selected terms out.", self._remove)
        super().__init__(
            "Terms", "Double-click a variable above to put it in the model.",
            self.interact_button, self.slope_button, self.remove_button,
        )  # fmt: skip
        self._terms: Terms = ()
        self._categorical: list[Variable] = []
        delete = QAction(self.list, shortcutContext=Qt.WidgetShortcut)
        delete.setShortcuts([QKeySequence(Qt.Key_Delete), QKeySequence(Qt.Key_Backspace)])
        delete.triggered.connect(self._remove)
        self.list.addAction(delete)
        self.list.itemSelectionChanged.connect(self._enable)

    def display(self, entry: Entry, variables: list[Variable]) -> None:
        self.setTitle(f"Terms of {_literal(entry.name, 24)}")
        self._categorical = [variable for variable in variables if variable.is_discrete]
        if entry.terms != self._terms:
            chosen = self._chosen()
            self.list.clear()
            self._terms = entry.terms
            for term in entry.terms:
                item = QListWidgetItem(term_words(term), self.list)
                item.setToolTip(plain_tip(item.text()))
                item.setSelected(term in chosen)
        self._enable()

    def _chosen(self) -> list[Term]:
        return [self._terms[at] for at in self.list.chosen]

    def _slopes(self) -> list[Term]:
        """The selected terms that are numbers. Where there is only one, it needs no selecting."""
        names = {variable.name for variable in self._categorical}
        numeric = [term for term in self._terms if names.isdisjoint(variables_of([term]))]
        chosen = self._chosen()
        return [term for term in numeric if term in chosen or len(numeric) == 1]

    def _enable(self) -> None:
        self.interact_button.setEnabled(len(self._terms) > 1)
        self.slope_button.setEnabled(bool(self._terms and self._categorical))
        self.remove_button.setEnabled(bool(self._chosen()))

    def _remove(self) -> None:
        self.removed.emit(self._chosen())

    def _interact(self, terms: list[Term], most: int) -> None:
        try:
            self.added.emit(interactions(terms, most))
        except ValueError as problem:
            self.refused.emit(str(problem))

    def _list_interactions(self, menu: QMenu) -> None:
        terms, whose = self._chosen(), "the selected terms"
        if len(terms) == 1:
            for other in self._terms:
                for term in set(interactions([*terms, other], 2)) - set(self._terms):
                    _offer(menu, _literal(term_words(term), 60), partial(self.added.emit, (term,)))
            if menu.isEmpty():
                menu.addAction("The model has them all").setEnabled(False)
            return
        if not terms:
            terms, whose = [term for term in self._terms if len(term) == 1], "all single terms"
        if len(terms) == 2:
            words = _literal(" × ".join(map(term_words, terms)), 60)
            _offer(menu, words, partial(self._interact, terms, 2))
        elif len(terms) > 2:
            _offer(menu, f"Every pair of {whose}", partial(self._interact, terms, 2))
            _offer(menu, f"Every pair and triple of {whose}", partial(self._interact, terms, 3))
        else:
            menu.addAction("First select terms above").setEnabled(False)

    def _list_slopes(self, menu: QMenu) -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        if not self._slopes():
            menu.addAction("First select a numeric term above").setEnabled(False)
            return
        for variable in self._categorical:
            submenu = menu.addMenu(_literal(variable.name))
            submenu.setStyleSheet("QMenu { menu-scrollable: 1 }")
            submenu.aboutToShow.connect(partial(self._list_levels, submenu, variable))

    def _list_levels(self, menu: QMenu, variable: Variable) -> None:
        def add(level: str | None) -> None:
            self.added.emit(own_slopes(self._slopes(), variable.name, level))

        menu.clear()
        _offer(menu, "Every category", partial(add, None))
        menu.addSeparator()
        for level in variable.values[:MOST_COEFFICIENTS]:
            _offer(menu, _literal(level), partial(add, level))
