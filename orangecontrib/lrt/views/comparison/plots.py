"""A comparison's plots of differences, ROC curves and calibration."""

from collections.abc import Mapping
from math import isnan

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt

from orangecontrib.lrt.comparison.diagnostics import Curves
from orangecontrib.lrt.comparison.findings import Findings
from orangecontrib.lrt.comparison.scores import SCORES
from orangecontrib.lrt.describing.phrases import shortened
from orangecontrib.lrt.views.key import Key, Look
from orangecontrib.lrt.views.plots import QUARTERS, Plot
from orangecontrib.lrt.views.theme import Theme, font, width_of


class ComparisonPlot(Plot):
    title = ""
    caption = ""
    hint = ""  # for the screen alone

    def draw(self, findings: Findings | None, looks: Mapping[str, Look], theme: Theme) -> None:
        self.start(theme, "", "")
        problem = "" if findings is None else self._problem(findings)
        drawn = findings is not None and not problem
        self.show_axes(drawn)
        if findings is not None and drawn:
            self._draw(findings, looks, theme)
        else:
            self.notice(problem, theme)
        self.lay_out()

    def _problem(self, findings: Findings) -> str:
        raise NotImplementedError

    def _draw(self, findings: Findings, looks: Mapping[str, Look], theme: Theme) -> None:
        raise NotImplementedError


class DifferencesPlot(ComparisonPlot):
    title = "Differences"
    caption = (
        "Each model against the best, on the same rows. A bar that crosses the dashed line cannot "
        "be told apart from the best. The bars are 95% intervals, widened for the number of models."
    )

    def _problem(self, findings: Findings) -> str:
        standings = findings.standings
        if standings.best is None:
            estimate = standings.models[0].scores[standings.question.score]
            return f"There is no score, as {estimate.withheld_reason}."
        return "" if standings.differences else "This needs the scores of two models."

    def _draw(self, findings: Findings, looks: Mapping[str, Look], theme: Theme) -> None:
        standings = findings.standings
        score = SCORES[standings.question.score]
        side = "right" if score.lower_is_better else "left"
        self.start(theme, f"{score.name} minus the best model's (worse to the {side})", "")
        gaps = standings.differences
        models = sorted(
            standings.models, key=lambda own: abs(gaps[own.name].value) if own.name in gaps else -1
        )
        self.plotItem.addItem(pg.InfiniteLine(0, pen=pg.mkPen(theme.muted, style=Qt.DashLine)))
        ends, ticks = [0.0], []
        for place, model in enumerate(models):
            look, gap = looks[model.name], gaps.get(model.name)
            note = "best here"
            if gap is not None:
                note = "worse" if standings.is_worse(model) else "cannot be told apart"
                if isnan(gap.p_value):
                    has_groups = standings.trial.held_out.design.groups is not None
                    note = f"no test: too few {'groups' if has_groups else 'rows'}"
                elif gap.withheld_reason:
                    note = "same predictions, so no interval"
                else:
                    note += ", p < 0.001" if gap.p_value < 0.001 else f", p = {gap.p_value:.3f}"
                    self.line(np.array(gap[1:3]), np.full(2, -place), look.colour, width=3)
                ends += gap[:3]
            x = 0 if gap is None else gap.value
            self.dots(
                [x], [-place], symbol=look.symbol, size=13, pen=theme.paper, brush=look.colour
            )
            ticks.append((-place, shortened(model.name, 28), note))
        for edge, column in ("left", 1), ("right", 2):
            self.plotItem.showAxis(edge)
            axis = self.plotItem.getAxis(edge)
            axis.setPen(theme.paper)
            axis.setTextPen(theme.ink if edge == "left" else theme.muted)
            axis.setStyle(tickFont=font(12), tickLength=0)
            axis.setTicks([[(tick[0], tick[column]) for tick in ticks]])
            axis.showLabel(False)
            axis.setWidth(max(width_of(str(tick[column]), font(12)) for tick in ticks) + 16)
        low, high = np.nanmin(ends), np.nanmax(ends)
        margin = 0.08 * (high - low) or 0.01
        self.mark_round_values("bottom", low - margin, high + margin, 6)
        self.plotItem.setRange(
            xRange=(low - margin, high + margin), yRange=(0.4 - len(models), 0.6), padding=0
        )

    def draw(self, findings: Findings | None, looks: Mapping[str, Look], theme: Theme) -> None:
        self.plotItem.hideAxis("right")
        super().draw(findings, looks, theme)


class _CurvesPlot(ComparisonPlot):
    """A curve for each model in the unit square, with a key beside it."""

    def __init__(self) -> None:
        super().__init__()
        self.key = Key(self)

    def draw(self, findings: Findings | None, looks: Mapping[str, Look], theme: Theme) -> None:
        self.key.start(len(findings.curves if findings else ()), theme)
        super().draw(findings, looks, theme)

    def _problem(self, findings: Findings) -> str:
        return "" if findings.curves else "This needs rows of the chosen class and of another."

    def _draw(self, findings: Findings, looks: Mapping[str, Look], theme: Theme) -> None:
        self.start(theme, *self._labels(shortened(findings.standings.event_words, 30)))
        for side in "left", "bottom":
            self.plotItem.getAxis(side).setTicks(QUARTERS)
        ends = np.array([0.0, 1.0])
        self.line(ends, ends, theme.line, style=Qt.DashLine)
        for name, curves in findings.curves.items():
            look = looks[name]
            line, marks = self._points(curves)
            self.line(line[0], line[1], look.colour, width=1.8, style=look.line)
            size = 13 if len(marks[0]) == 1 else 9
            self.dots(*marks, symbol=look.symbol, size=size, pen=theme.paper, brush=look.colour)
            self.key.add(name, look, theme)
        self.plotItem.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.04)

    def _labels(self, event: str) -> tuple[str, str]:
        raise NotImplementedError

    def _points(self, curves: Curves) -> tuple[tuple, tuple]:
        """Those of the line, and those of the marks."""
        raise NotImplementedError


class RocPlot(_CurvesPlot):
    title = "ROC"
    caption = (
        "What each possible cut-off catches, against its false alarms. Nearer the top left corner "
        "is better, and the dashed line is guessing. The marks are at your cut-off."
    )

    def _labels(self, event: str) -> tuple[str, str]:
        return f"False alarms of {event} (1 − specificity)", "Caught (sensitivity)"

    def _points(self, curves: Curves) -> tuple[tuple, tuple]:
        return curves.roc, (curves.at_cut_off[:1], curves.at_cut_off[1:])


class CalibrationPlot(_CurvesPlot):
    title = "Calibration"
    caption = (
        "Rows in bins of equal weight, by their predicted probability. On the dashed line, the "
        "class is as common as the model says it is."
    )

    def _labels(self, event: str) -> tuple[str, str]:
        return f"Predicted P({event})", "Observed share"

    def _points(self, curves: Curves) -> tuple[tuple, tuple]:
        return curves.calibration, curves.calibration
