"""A comparison's verdict, table and plots, on one page."""

from collections.abc import Mapping
from html import escape

from AnyQt.QtCore import QEvent, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import (
    QCheckBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)
from orangewidget.report.report import Report

from orangecontrib.lrt.comparison.findings import Findings
from orangecontrib.lrt.comparison.verdict import method_words
from orangecontrib.lrt.describing.phrases import count_words
from orangecontrib.lrt.engine.columns import Mask
from orangecontrib.lrt.views.key import Look
from orangecontrib.lrt.views.theme import Theme, font

from .matrix import MatrixPlot
from .plots import CalibrationPlot, ComparisonPlot, DifferencesPlot, RocPlot
from .table import ScoresTable, scores_html


def _label(text: str = "", small: bool = False) -> QLabel:
    label = QLabel(text, textFormat=Qt.PlainText, wordWrap=True)
    if small:
        label.setFont(font(11))
    return label


class ComparisonPage(QWidget):
    selection_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.findings: Findings | None = None
        self._states: Mapping[str, str] = {}
        self._drawn: set[ComparisonPlot] = set()
        self.verdict = _label()
        self.verdict.setTextInteractionFlags(Qt.TextSelectableByMouse)
        self.verdict.setFrameShape(QFrame.StyledPanel)
        self.verdict.setMargin(8)
        self.table, self.method = ScoresTable(), _label(small=True)
        self.matrix = MatrixPlot()
        self.matrix.brushed.connect(self.select)
        self.plots = [DifferencesPlot(), RocPlot(), CalibrationPlot(), self.matrix]
        self.disputed_button = QPushButton("Select Disagreements", autoDefault=False)
        self.disputed_button.setToolTip(
            "The rows that the models put on both sides of the cut-off."
        )
        self.disputed_button.clicked.connect(self._select_disputed)
        self.selected = QLabel(alignment=Qt.AlignCenter, font=font(11))
        self.tabs = QTabWidget()
        for plot in self.plots:
            self.tabs.addTab(self._sheet(plot), plot.title)
        self.tabs.currentChanged.connect(self._draw_plot)
        self.enlarge = QCheckBox("Enlarge the plot", toolTip="Hide the verdict and the table.")
        self.tabs.setCornerWidget(self.enlarge)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in self.verdict, self.table, self.method:
            layout.addWidget(part)
            self.enlarge.toggled.connect(part.setHidden)
        layout.addWidget(self.tabs, 1)

    @property
    def plot(self) -> ComparisonPlot:
        return self.plots[self.tabs.currentIndex()]

    @property
    def selection(self) -> Mask | None:
        return self.matrix.selection

    def display(self, findings: Findings | None, states: Mapping[str, str], words: str) -> None:
        """`states` names every model, with what to say of one that has no scores."""
        is_new = findings is not self.findings or list(states) != list(self._states)
        self.findings, self._states = findings, states
        self.verdict.setText(words)
        if not is_new and self._drawn:
            self.table.restate(states)
            return
        self._drawn.clear()
        self.matrix.forget_rows()
        self.method.setText("" if findings is None else method_words(findings.standings))
        self.disputed_button.setEnabled(findings is not None and len(findings.scores) > 1)
        self._draw()

    def select(self, rows: Mask | None) -> None:
        rows = rows if rows is not None and rows.any() else None
        if rows is None and self.selection is None:
            return
        self.matrix.select(rows)
        self.selected.setText("" if rows is None else f"{count_words(rows.sum(), 'row')} selected")
        self.selection_changed.emit()

    def write_report(self, report: Report, notes: list[str]) -> None:
        """With every plot, on white paper whatever the screen's theme."""
        if self.findings is None:
            return
        standings = self.findings.standings
        report.report_name("Verdict")
        report.report_raw(f"<p>{escape(self.verdict.text())}</p>")
        report.report_name("Scores")
        report.report_raw(scores_html(standings))
        cut_off = f"The cut-off is {standings.question.cut_off:g} for {standings.event_words}."
        report.report_caption(escape(" ".join([method_words(standings), cut_off, *notes])))
        for plot in (type(own)() for own in self.plots):
            if isinstance(plot, MatrixPlot):
                plot.select(self.selection)
            with plot.printing(600, 520 if isinstance(plot, MatrixPlot) else 320) as theme:
                plot.draw(self.findings, self._looks(theme), theme)
            report.report_plot(plot.title, plot.plotItem)
            report.report_caption(plot.caption)
            plot.deleteLater()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.PaletteChange and hasattr(self, "tabs"):
            self._drawn.clear()
            self._draw()

    def _sheet(self, plot: ComparisonPlot) -> QWidget:
        sheet, foot = QWidget(), QHBoxLayout()
        foot.addWidget(_label(f"{plot.caption} {plot.hint}".strip(), small=True), 1)
        if plot is self.matrix:
            foot.addWidget(self.selected)
            foot.addWidget(self.disputed_button)
        layout = QVBoxLayout(sheet)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.addWidget(plot, 1)
        layout.addLayout(foot)
        return sheet

    def _looks(self, theme: Theme) -> dict[str, Look]:
        return {name: Look.at(place, theme) for place, name in enumerate(self._states)}

    def _draw(self) -> None:
        theme = Theme.of(self.palette())
        standings = None if self.findings is None else self.findings.standings
        self.table.draw(self._states, standings, self._looks(theme), theme)
        self._draw_plot()

    def _draw_plot(self) -> None:
        """Only the plot in view, so that the cut-off moves freely."""
        if self.plot not in self._drawn:
            self._drawn.add(self.plot)
            theme = Theme.of(self.palette())
            self.plot.draw(self.findings, self._looks(theme), theme)

    def _select_disputed(self) -> None:
        if self.findings is not None:
            self.select(self.findings.agreement.disputed(self.findings.standings.question.cut_off))
            if self.selection is None:
                self.selected.setText("There are none")
