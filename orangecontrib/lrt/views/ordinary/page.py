"""The list of ordinary models, and below it the selected one's numbers and curves."""

from html import escape

from AnyQt.QtCore import QEvent, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QResizeEvent
from AnyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QSplitter,
    QTabWidget,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)
from orangewidget.report.report import Report

from orangecontrib.lrt.ordinary.picture import NO_GROUPS, SCORE, View
from orangecontrib.lrt.ordinary.study import Selection, Study
from orangecontrib.lrt.views.controls import NarrowCombo
from orangecontrib.lrt.views.rich_text import paragraph
from orangecontrib.lrt.views.theme import Theme, font

from .builder import button
from .markup import coefficients_html, list_html, selection_html, tests_html
from .plot import CurvesPlot
from .table import ModelsTable

_ORDERS = "No interactions", "Up to pairs", "Up to triples", "Up to four terms"
_ABOUT_STEPWISE = (
    "Starts from the selected model. Each step adds or drops the one term that lowers the AIC "
    "most, and the result joins the list as a new model."
)


def _column(*parts: QWidget | QHBoxLayout, margin: int = 6) -> QWidget:
    sheet = QWidget()
    layout = QVBoxLayout(sheet)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if isinstance(part, QWidget):
            layout.addWidget(part, 0 if isinstance(part, QLabel) else 1)
        else:
            layout.addLayout(part)
    return sheet


def _row(*parts: QWidget | str | None) -> QHBoxLayout:
    """None stretches."""
    layout = QHBoxLayout()
    for part in parts:
        if part is None:
            layout.addStretch(1)
        else:
            layout.addWidget(QLabel(part) if isinstance(part, str) else part)
    return layout


def _browser() -> QTextBrowser:
    browser = QTextBrowser(frameShape=QFrame.NoFrame)
    browser.document().setDocumentMargin(8)
    return browser


class ModelsPage(QSplitter):
    view_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__(Qt.Vertical, childrenCollapsible=False)
        self.study: Study | None = None
        self.selection: Selection | None = None
        self._notice = self._selection_notice = ""
        self.table = ModelsTable()
        self.new_button = button("New Model", "Start a model with no terms.")
        self.copy_button = button("Duplicate", "Start a model from the selected one's terms.")
        self.rename_button = button("Rename", "Name the selected model.", self.table.rename)
        self.delete_button = button("Delete", "Take the selected model off the list.")
        self.legend = QLabel(font=font(11))
        buttons = self.new_button, self.copy_button, self.rename_button, self.delete_button
        self.addWidget(_column(self.table, _row(*buttons, None, self.legend), margin=0))

        self.coefficients, self.tests, self.steps = _browser(), _browser(), _browser()
        self.tabs = QTabWidget()
        self.tabs.addTab(self.coefficients, "Coefficients")
        self.tabs.addTab(self.tests, "Tests")
        self.tabs.addTab(self._curves_sheet(), "Curves")
        self.tabs.addTab(self._stepwise_sheet(), "Stepwise")
        self.addWidget(self.tabs)
        self.setHandleWidth(8)
        self._dragged = False
        self.splitterMoved.connect(lambda: setattr(self, "_dragged", True))

    def display(self, study: Study | None, notice: str = "") -> None:
        """`notice` stands in for a selected model that has no numbers."""
        self.study, self._notice = study, notice
        picture = study and study.picture
        for combo, first, names, chosen in (
            (self.against, ("Linear score", SCORE), picture and picture.numeric, 0),
            (self.groups, ("All rows together", NO_GROUPS), picture and picture.categorical, 1),
        ):
            combo.clear()
            combo.addItem(*first)
            for name in names or ():
                combo.addItem(name, name)
            combo.setEnabled(bool(names))
            if picture:
                combo.setCurrentIndex(combo.findData(picture.view[chosen]))
        self._share_height()
        self._draw()

    def display_selection(self, selection: Selection | None, notice: str = "") -> None:
        self.selection, self._selection_notice = selection, notice
        self._draw_steps()

    def write_report(self, report: Report) -> None:
        """On white paper, whatever the screen's theme."""
        study, theme = self.study, Theme.for_print()
        if study is None:
            return
        parts = {"Models": list_html(study, theme)}
        if study.model is not None:
            parts[f"Coefficients of {study.model.name}"] = coefficients_html(study.model, theme)
            parts["Tests"] = tests_html(study, theme)
        if self.selection is not None:
            parts["Stepwise selection"] = selection_html(self.selection, theme)
        for title, html in parts.items():
            report.report_name(escape(title))
            report.report_raw(html)
        if study.model and study.picture and study.picture.lines:
            plot = CurvesPlot()
            with plot.printing(600, 360):
                plot.draw(study.picture, study.model.probability, self.dots.isChecked(), theme)
            report.report_plot("Curves", plot.plotItem)
            report.report_caption(escape(self.caption.text()))
            plot.deleteLater()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.PaletteChange and hasattr(self, "stepwise_button"):
            self._draw()
            self._draw_steps()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_height()

    def _share_height(self) -> None:
        """The list takes what its rows need, up to two fifths, until the user drags the handle."""
        if not self._dragged:
            wanted = self.table.wanted_height + self.new_button.sizeHint().height() + 12
            top = min(wanted, 2 * self.height() // 5)
            self.setSizes([top, self.height() - top - self.handleWidth()])

    def _curves_sheet(self) -> QWidget:
        self.against = NarrowCombo(
            12, toolTip="The linear score is the part of the equation that all curves share."
        )
        self.groups = NarrowCombo(12, toolTip="A categorical variable of the model.")
        self.against.activated.connect(
            lambda: self.view_chosen.emit(View(against=self.against.currentData()))
        )
        self.groups.activated.connect(
            lambda: self.view_chosen.emit(View(groups=self.groups.currentData()))
        )
        self.dots = QCheckBox("Observed shares", checked=True)
        self.dots.toggled.connect(self._draw_curves)
        self.plot = CurvesPlot()
        self.caption = QLabel(textFormat=Qt.PlainText, wordWrap=True, font=font(11))
        controls = _row(
            "Against:", self.against, "  A curve for each:", self.groups, None, self.dots
        )
        return _column(controls, self.plot, self.caption)

    def _stepwise_sheet(self) -> QWidget:
        self.order = QComboBox(toolTip="The highest order of interaction to try.")
        self.order.addItems(_ORDERS)
        self.all_variables = QCheckBox(
            "Try the other variables too", toolTip="Otherwise only the model's own are tried."
        )
        self.stepwise_button = button("Run Stepwise", "")
        controls = _row("Interactions:", self.order, self.all_variables, None, self.stepwise_button)
        return _column(controls, self.steps)

    def _draw(self) -> None:
        study, theme = self.study, Theme.of(self.palette())
        if study is None or study.model is None:
            for browser in self.coefficients, self.tests:
                browser.setHtml("".join(map(paragraph, self._notice.splitlines())))
        else:
            self.coefficients.setHtml(coefficients_html(study.model, theme))
            self.tests.setHtml(tests_html(study, theme))
        marks = []
        if study is not None and study.lowest_aic is not None:
            marks.append("Bold: the lowest AIC.")
        if study is not None and study.on_other_rows:
            marks.append("Grey: other rows, not comparable.")
        self.legend.setText(" ".join(marks))
        self._draw_curves()

    def _draw_curves(self) -> None:
        study, dots = self.study, self.dots.isChecked()
        picture = study.picture if study else None
        probability = study.model.probability if study and study.model else ""
        self.plot.draw(picture, probability, dots, Theme.of(self.palette()))
        caption = f"{picture.caption} {picture.about_dots * dots}" if picture else self._notice
        self.caption.setText(caption.strip())

    def _draw_steps(self) -> None:
        theme = Theme.of(self.palette())
        html = "".join(map(paragraph, self._selection_notice.splitlines()))
        if self.selection is not None:
            html = selection_html(self.selection, theme)
        self.steps.setHtml(html or paragraph(_ABOUT_STEPWISE))
