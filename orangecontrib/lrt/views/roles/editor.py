"""The controls that filter the variables, and edit the selected ones."""

import re
from collections.abc import Callable
from functools import partial
from math import inf, isfinite

from AnyQt.QtCore import Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QGridLayout,
    QGroupBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QWidget,
)

from orangecontrib.lrt.choosing import variable_choice
from orangecontrib.lrt.choosing.choice_words import (
    ROLES,
    code_counts_words,
    codes_words,
    period_words,
)
from orangecontrib.lrt.choosing.profiles import CODE_PART
from orangecontrib.lrt.choosing.suggestions import PERIODS
from orangecontrib.lrt.choosing.variable_choice import Choice, Row, role_obstacle, shared_obstacle
from orangecontrib.lrt.derived import PARTS, Codes, parts_of

_NOT_CYCLIC = "Not cyclic"
_NO_CODES = "None (example: -99, -98)"
_PERIOD_TIP = "The length of one full turn. Choose one, or type a number and press Enter."
_CATEGORIES_TIP = "For numbers that are only codes, and for text that repeats."
_FIRST_LEVEL = "First category"
_REFERENCE_TIP = "The category that odds ratios are against. It changes no prediction."
_CODES_TIP = (
    "Numbers that stand for a missing value, such as -99, -98. Type them and press Enter.\n"
    "They become missing, and a new variable keeps which code it was, for splitting."
)


class PromptLine(QLineEdit):
    def __init__(self, prompt: str) -> None:
        super().__init__(placeholderText=prompt, clearButtonEnabled=True)
        # Orange's dark theme leaves the placeholder black.
        palette = self.palette()
        colour = palette.color(QPalette.Text)
        colour.setAlphaF(0.55)
        palette.setColor(QPalette.PlaceholderText, colour)
        self.setPalette(palette)


class _TickBox(QCheckBox):
    """Shows a mixed selection as half ticked, but a click only ever ticks or clears it."""

    def nextCheckState(self) -> None:
        self.setCheckState(Qt.Unchecked if self.checkState() == Qt.Checked else Qt.Checked)

    def show_values(self, values: set[bool]) -> None:
        state = Qt.Checked if True in values else Qt.Unchecked
        self.setCheckState(Qt.PartiallyChecked if len(values) > 1 else state)


class RolesEditor(QGroupBox):
    """Offers only what at least one of the selected variables can take."""

    edited = Signal(object)  # a function from a Row to its new Choice

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[Row] = []
        self.role = QComboBox()
        for position, (role, (title, _)) in enumerate(ROLES.items()):
            self.role.insertItem(position, title, role)
        self.role.activated.connect(self._role_chosen)

        self.period = QComboBox(editable=True, insertPolicy=QComboBox.NoInsert)
        self.period.setCompleter(None)
        self.period.addItem(_NOT_CYCLIC, None)
        for period in PERIODS.values():
            self.period.addItem(period_words(period), period)
        self.period.setMinimumContentsLength(18)
        self.period.activated.connect(self._period_entered)
        self.period.lineEdit().editingFinished.connect(self._period_entered)

        self.categories = _TickBox("Treat as categories")
        self.categories.clicked.connect(self._categories_clicked)
        self.codes = PromptLine(_NO_CODES)
        self.codes.editingFinished.connect(self._codes_entered)
        self.codes.textEdited.connect(self._codes_edited)
        self.reference = QComboBox(toolTip=_REFERENCE_TIP)
        self.reference.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.reference.setMinimumContentsLength(14)
        self.reference.activated.connect(self._set_reference)
        self.reference_label = QLabel("Re&ference:")
        self.reference_label.setBuddy(self.reference)
        self.parts = {key: _TickBox(part.title.capitalize()) for key, part in PARTS.items()}
        self.parts_label = QLabel("From a date or time, add:")
        self.hint = QLabel(textFormat=Qt.PlainText)
        self.hint.setMinimumWidth(1)  # a long hint must not widen the window

        controls, conversions = QHBoxLayout(), QHBoxLayout()
        titled = {"&Role:": self.role, "&Period:": self.period, "&Missing codes:": self.codes}
        for title, control in titled.items():
            label = QLabel(title)
            label.setBuddy(control)
            controls.addWidget(label)
            controls.addWidget(control)
            controls.addSpacing(12)
        self.codes.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 32)
        conversions.addWidget(self.categories)
        conversions.addSpacing(12)
        conversions.addWidget(self.parts_label)
        for key, box in self.parts.items():
            box.setToolTip(f"Add a cyclic variable with the period {PARTS[key].period}.")
            box.clicked.connect(partial(self._part_clicked, key))
            conversions.addWidget(box)
        conversions.addSpacing(12)
        conversions.addWidget(self.reference_label)
        conversions.addWidget(self.reference)
        layout = QGridLayout(self)
        for position, line in enumerate((controls, conversions)):
            line.addStretch()
            layout.addLayout(line, position, 0)
        # The table must not move when `reference` appears.
        layout.setRowMinimumHeight(1, self.reference.sizeHint().height())
        layout.addWidget(self.hint, 2, 0)
        self.show_rows([])

    def show_rows(self, rows: list[Row]) -> None:
        self._rows = rows
        self.setTitle(f"{len(rows):,} selected variables" if len(rows) > 1 else "Selected variable")
        self._show_role()
        self._show_period()
        self._show_codes()
        self._show_reference()
        convertible = [row for row in rows if not row.profile.variable.is_discrete]
        self.categories.show_values({row.categorical for row in convertible or rows})
        self._enable(
            self.categories, convertible or rows, _CATEGORIES_TIP,
            lambda row: variable_choice.with_categories(row, not row.choice.categories),
        )  # fmt: skip
        dated = [row for row in rows if row.profile.variable.is_time]
        self.parts_label.setEnabled(bool(dated))
        for key, box in self.parts.items():
            able = [row for row in dated if key in parts_of(row.profile.variable)]
            box.setEnabled(bool(able))
            box.show_values({key in row.choice.parts for row in able})
        self.hint.setText(self._hint())

    def _show_role(self) -> None:
        self.role.setEnabled(bool(self._rows))
        for position, (role, (_, meaning)) in enumerate(ROLES.items()):
            problem, item = role_obstacle(self._rows, role), self.role.model().item(position)
            item.setEnabled(not problem)
            item.setToolTip(f"Not possible: {problem}." if problem else meaning)
        roles = {row.choice.role for row in self._rows}
        self.role.setCurrentIndex(self.role.findData(roles.pop()) if len(roles) == 1 else -1)

    def _show_period(self) -> None:
        periods = {row.choice.period for row in self._rows}
        texts = [_NOT_CYCLIC if period is None else period_words(period) for period in periods]
        self._shown_period = texts[0] if len(texts) == 1 else ""
        self.period.setCurrentIndex(self.period.findText(self._shown_period))
        self.period.setEditText(self._shown_period)
        self._enable(
            self.period, self._rows, _PERIOD_TIP, lambda row: variable_choice.with_period(row, 1)
        )

    def _show_codes(self) -> None:
        texts = {codes_words(row.choice.codes) for row in self._rows}
        self._shown_codes = texts.pop() if len(texts) == 1 else ""
        self.codes.setText(self._shown_codes)
        self.codes.setPlaceholderText("Various" if len(texts) > 1 else _NO_CODES)
        self._enable(
            self.codes, self._rows, _CODES_TIP, lambda row: variable_choice.with_codes(row, (0,))
        )

    def _show_reference(self) -> None:
        """Show the control only for one categorical predictor whose levels can be listed."""
        is_applicable = len(self._rows) == 1 and self._rows[0].has_reference_level
        levels = self._rows[0].profile.levels if is_applicable else []
        self.reference_label.setVisible(bool(levels))
        self.reference.setVisible(bool(levels))
        self.reference.clear()
        if levels:
            self.reference.addItem(_FIRST_LEVEL, None)
            for level in levels:
                self.reference.addItem(level, level)
            reference = self._rows[0].choice.reference
            self.reference.setCurrentIndex(
                levels.index(reference) + 1 if reference in levels else 0
            )

    @staticmethod
    def _enable(
        control: QWidget, rows: list[Row], tip: str, change: Callable[[Row], Choice]
    ) -> None:
        problem = shared_obstacle(rows, change)
        control.setEnabled(not problem)
        control.setToolTip(f"Not possible: {problem}." if problem else tip)

    def _hint(self) -> str:
        if not self._rows:
            return "Select a variable to edit it, or several with Shift or Ctrl."
        if len(self._rows) > 1:
            return "A change goes to each selected variable that can take it."
        (row,) = self._rows
        if row.profile.codes:
            return f"Counted as missing: {code_counts_words(row.profile)}."
        if suggestion := row.suggestion:
            return f"{suggestion.reason}: see the suggestion in its row."
        period = row.choice.period
        if period is not None and row.profile.high - row.profile.low > period * (1 + 1e-9):
            return "The values span more than one period. Those a period apart count as the same."
        if row.profile.part == CODE_PART:
            return f"Which missing code {row.profile.source} held, so that each can go its own way."
        title, meaning = ROLES.get(row.choice.role, ("", ""))
        return f"{title}: {meaning[:1].lower()}{meaning[1:]}" if title else ""

    def _role_chosen(self) -> None:
        self.edited.emit(partial(variable_choice.with_role, role=self.role.currentData()))

    def _set_reference(self) -> None:
        self.edited.emit(
            partial(variable_choice.with_reference, reference=self.reference.currentData())
        )

    def _period_entered(self) -> None:
        text = self.period.currentText().strip()
        if text == self._shown_period:
            return
        position = self.period.findText(text)
        period = self.period.itemData(position) if position >= 0 else _typed_period(text)
        if position < 0 and period is None:
            self._show_period()
            self.hint.setText("A period is a positive number, such as 360 or 52.18.")
        else:
            self._shown_period = text
            self.edited.emit(partial(variable_choice.with_period, period=period))

    def _codes_edited(self, text: str) -> None:
        if not text:  # as by the clear button, which nobody follows with Enter
            self._codes_entered()

    def _codes_entered(self) -> None:
        if not self.codes.isModified() and self.codes.text() == self._shown_codes:
            return
        codes = _typed_codes(self.codes.text())
        self.codes.setModified(False)
        if codes is None:
            self._show_codes()
            self.hint.setText("Missing codes are numbers with spaces between, such as -99, 9.5.")
        else:
            self._shown_codes = self.codes.text()
            self.edited.emit(partial(variable_choice.with_codes, codes=codes))

    def _categories_clicked(self) -> None:
        self.edited.emit(
            partial(variable_choice.with_categories, categories=self.categories.isChecked())
        )

    def _part_clicked(self, key: str) -> None:
        self.edited.emit(
            partial(variable_choice.with_part, part=key, wanted=self.parts[key].isChecked())
        )


def _typed_codes(text: str) -> Codes | None:
    """A comma between two digits is refused: "9,5" may be one number or two."""
    words = re.split(r"[\s;]+|,(?!\d)", text.replace("−", "-"))
    try:
        codes = tuple(float(word) for word in words if word)
    except ValueError:
        return None
    return codes if all(map(isfinite, codes)) else None


def _typed_period(text: str) -> float | None:
    """The number that the text starts with. "1,440" is refused, as it reads two ways."""
    number = text.partition(" ")[0]
    if len(number.partition(",")[2]) == 3:
        return None
    try:
        period = float(number.replace(",", "."))
    except ValueError:
        return None
    return period if 0 < period < inf else None
