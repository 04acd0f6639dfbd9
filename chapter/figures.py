"""The chapter's figures, drawn by the widgets' own views."""

from pathlib import Path

import numpy as np
from AnyQt.QtCore import Qt
from matplotlib.figure import Figure
from Orange.data import Table
from orangewidget.io import PngFormat

from orangecontrib.lrt import LogisticTreeModel
from orangecontrib.lrt.comparison.findings import Findings
from orangecontrib.lrt.describing.phrases import event_words
from orangecontrib.lrt.ordinary.study import Study
from orangecontrib.lrt.views.comparison.matrix import MatrixPlot
from orangecontrib.lrt.views.key import Look
from orangecontrib.lrt.views.ordinary.plot import CurvesPlot
from orangecontrib.lrt.views.plots import Plot
from orangecontrib.lrt.views.theme import Theme
from orangecontrib.lrt.views.viewer.drawing import AUTOMATIC, BY_SCORE, Style
from orangecontrib.lrt.views.viewer.sheet_view import scene_for_print
from orangecontrib.lrt.views.viewer.sheets import Sheet


def curves(study: Study, path: Path) -> None:
    plot = _unseen(CurvesPlot(), 760, 460)
    plot.draw(study.picture, study.model.probability, True, Theme.for_print())
    _save(plot, path)


def matrix(findings: Findings, path: Path) -> None:
    plot, theme = _unseen(MatrixPlot(), 900, 860), Theme.for_print()
    looks = {own.name: Look.at(at, theme) for at, own in enumerate(findings.standings.models)}
    plot.draw(findings, looks, theme)
    _save(plot, path)


def sheet(kind: type[Sheet], model: LogisticTreeModel, by_regressor: bool, path: Path) -> None:
    """One of the viewer's pages."""
    ((event, tree),) = model.trees.items()
    estimates = model.estimates[event].get(tree.nodes)
    probability = event_words(model.domain.class_var.name, event)
    style = Style(0, AUTOMATIC, by_regressor, BY_SCORE)
    drawing = style.drawing(tree, estimates, probability, model.settings, Theme.for_print(), ())
    PngFormat.write_image(str(path), scene_for_print(kind(drawing, None), 2))


def boxes(data: Table, name: str, by: str, path: Path) -> None:
    """Widths follow the square root of the rows, and a dotted line marks the overall median."""
    values, codes, levels = data.get_column(name), data.get_column(by), data.domain[by].values
    groups = [values[(codes == code) & ~np.isnan(values)] for code in range(len(levels))]
    widths = np.sqrt([len(group) for group in groups])
    figure = Figure((7, 4.4), layout="constrained")
    axes = figure.add_subplot(xlabel=by, ylabel=name)
    axes.boxplot(groups, widths=0.8 * widths / widths.max())
    axes.set_xticks(range(1, len(levels) + 1), levels)
    axes.axhline(np.nanmedian(values), linestyle=":", color="grey")
    figure.savefig(path, dpi=130)


def _unseen(plot: Plot, width: int, height: int) -> Plot:
    plot.setAttribute(Qt.WA_DontShowOnScreen)
    plot.resize(width, height)
    plot.show()
    return plot


def _save(plot: Plot, path: Path) -> None:
    if not plot.grab().save(str(path)):
        raise OSError(f"{path} could not be written.")
