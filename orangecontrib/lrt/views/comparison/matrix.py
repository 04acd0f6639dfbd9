"""The models' probabilities against each other, as in Loh's Figures 1.8 and 1.9."""

from collections.abc import Mapping
from html import escape
from itertools import combinations
from math import isnan
from textwrap import wrap

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, QRectF, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QColor, QKeyEvent, QMouseEvent
from AnyQt.QtWidgets import QGraphicsRectItem

from orangecontrib.lrt.comparison.diagnostics import Agreement
from orangecontrib.lrt.comparison.findings import Findings
from orangecontrib.lrt.describing.phrases import shortened, with_minus
from orangecontrib.lrt.engine.columns import Ints, Mask
from orangecontrib.lrt.views.key import Look
from orangecontrib.lrt.views.theme import Theme

from .plots import ComparisonPlot

# All panels lie in one plot, so that they are saved as one picture. Each is a unit square.
_PITCH, _MARGIN = 1.2, 0.06


class MatrixPlot(ComparisonPlot):
    title = "Agreement"
    caption = (
        "Each row's probability by one model against another, and their correlation r. Far from "
        "the diagonal they disagree."
    )
    hint = "Drag a box to send out its rows; Shift adds more."

    brushed = Signal(object)  # the selection, as a mask or None

    def __init__(self) -> None:
        super().__init__()
        self.selection: Mask | None = None
        self._agreement: Agreement | None = None
        self._drag: tuple[int, int, QPointF] | None = None
        self.viewport().setCursor(Qt.CrossCursor)

    def draw(self, findings: Findings | None, looks: Mapping[str, Look], theme: Theme) -> None:
        self.forget_rows()
        super().draw(findings, looks, theme)

    def forget_rows(self) -> None:
        self._agreement = self._drag = None

    def select(self, selection: Mask | None) -> None:
        self.selection = selection
        if self._agreement is None:
            return
        rows = np.flatnonzero([] if selection is None else selection)
        self.marked.setData(*self._dots(rows[:: 1 + len(rows) // len(self._agreement.drawn)]))

    def place(self, across: int, up: int, x: float, y: float) -> QPointF:
        """Where a pair of probabilities lies in the plot."""
        return QPointF(across * _PITCH + x, y - up * _PITCH)

    def _problem(self, findings: Findings) -> str:
        return "" if len(findings.standings.models) > 1 else "This needs two models."

    def _draw(self, findings: Findings, looks: Mapping[str, Look], theme: Theme) -> None:
        agreement = self._agreement = findings.agreement
        names = [model.name for model in findings.standings.models]
        count, event = len(names), shortened(findings.standings.event_words, 30)
        label = f"P({event}); coloured dots are rows of that class"
        if len(agreement.drawn) < len(agreement.rows):
            label += f" ({len(agreement.drawn):,} of {len(agreement.rows):,} rows drawn)"
        pixels, letters = (12, 14) if count <= 5 else (10, 11)
        for at, name in enumerate(names):
            self._frame(at, at, theme.grid, theme.tint(looks[name].colour, 0.2))
            text = "\n".join(wrap(name, letters, max_lines=2, placeholder="…"))
            item = self.words(text, at * _PITCH + 0.5, 0.5 - at * _PITCH, theme.ink, pixels=pixels)
            centred = item.textItem.document().defaultTextOption()
            centred.setAlignment(Qt.AlignCenter)
            item.textItem.document().setDefaultTextOption(centred)
            item.setTextWidth(item.textItem.boundingRect().width())
        for across, up in combinations(range(count), 2):
            self._frame(across, up, theme.line)
            self._frame(up, across, theme.grid)
            ends = np.array([0.0, 1.0])
            self.line(ends + across * _PITCH, ends - up * _PITCH, theme.line).setZValue(1)
            r = agreement.correlations[across, up]
            text = "r = –" if isnan(r) else with_minus(f"r = {r:.2f}")
            self.words(text, up * _PITCH + 0.5, 0.5 - across * _PITCH, theme.ink, pixels=pixels + 1)
        size = 3 if len(agreement.drawn) > 500 else 4
        is_event = agreement.is_event[agreement.drawn]
        for rows, colour in (~is_event, theme.muted), (is_event, theme.hues[1]):
            faint = QColor(colour)
            faint.setAlpha(90 if size == 3 else 170)
            self.dots(*self._dots(agreement.drawn[rows]), size=size, pen=None, brush=faint)
        self.marked = self.dots([], [], size=size + 1, pen=None, brush=theme.marker)
        self._box = QGraphicsRectItem()
        self._box.setPen(pg.mkPen(theme.marker, width=1.5))
        self.plotItem.addItem(self._box, ignoreBounds=True)
        marks = [(0, "0"), (1, "1")] if count > 4 else [(0, "0"), (0.5, "0.5"), (1, "1")]
        # Low panels would set one's 0 on the next one's 1, so every other is left unlabelled.
        rows_labelled = range(1 - count, 0, 1 + (count > 4))
        for side, panels in ("bottom", range(count - 1)), ("left", rows_labelled):
            ticks = [(panel * _PITCH + at, text) for panel in panels for at, text in marks]
            self.plotItem.getAxis(side).setTicks([ticks])
            self.plotItem.getAxis(side).setPen(theme.paper)
        self.plotItem.setLabel(
            "bottom", escape(label), color=theme.ink.name(), **{"font-size": "12px"}
        )
        far = (count - 1) * _PITCH
        self.plotItem.setRange(xRange=(-0.1, far + 1.1), yRange=(-far - 0.1, 1.1), padding=0)
        self.select(self.selection)

    def _frame(self, across: int, up: int, edge: QColor, fill: QColor | None = None) -> None:
        corners = (self.place(across, up, at, at) for at in (-_MARGIN, 1 + _MARGIN))
        frame = QGraphicsRectItem(QRectF(*corners))
        frame.setPen(pg.mkPen(edge))
        frame.setBrush(pg.mkBrush(fill))
        self.plotItem.addItem(frame)

    def _dots(self, rows: Ints) -> tuple[np.ndarray, np.ndarray]:
        assert self._agreement is not None
        values = self._agreement.probabilities[rows]
        across, up = np.triu_indices(values.shape[1], 1)
        return (values[:, across] + across * _PITCH).ravel(), (values[:, up] - up * _PITCH).ravel()

    def _pointer(self, event: QMouseEvent) -> QPointF:
        return self.plotItem.vb.mapSceneToView(self.mapToScene(event.pos()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.LeftButton or self._agreement is None:
            return
        point = self._pointer(event)
        across, up = round((point.x() - 0.5) / _PITCH), round((0.5 - point.y()) / _PITCH)
        if 0 <= across < up < self._agreement.probabilities.shape[1]:
            self._drag = across, up, point
        else:
            self.brushed.emit(None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag is not None:
            across, up, start = self._drag
            panel = QRectF(*(self.place(across, up, at, at) for at in (-0.1, 1.1)))
            self._box.setRect(QRectF(start, self._pointer(event)).normalized() & panel)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag is None or self._agreement is None or event.button() != Qt.LeftButton:
            return
        (across, up, start), self._drag = self._drag, None
        self._box.setRect(QRectF())
        box = QRectF(start, self._pointer(event)).normalized()
        box.translate(-self.place(across, up, 0, 0))
        rows = self._agreement.brushed(across, up, box.getCoords())
        if (
            event.modifiers() & (Qt.ShiftModifier | Qt.ControlModifier)
            and self.selection is not None
        ):
            rows |= self.selection
        self.brushed.emit(rows)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key_Escape and self.selection is not None:
            self.brushed.emit(None)
        else:
            event.ignore()
