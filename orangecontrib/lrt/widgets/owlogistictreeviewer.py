"""The Logistic Tree Viewer widget."""

from dataclasses import replace
from functools import partial
from html import escape
from zlib import crc32

from AnyQt.QtCore import QEvent, QSize, Qt
from AnyQt.QtWidgets import QGraphicsScene, QLabel
from Orange.base import Model
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.utils.annotated_data import ANNOTATED_DATA_SIGNAL_NAME, create_annotated_table
from Orange.widgets.utils.concurrent import TaskState
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, Output, OWWidget
from orangewidget.utils.signals import LazyValue

from orangecontrib.lrt.describing.phrases import event_words
from orangecontrib.lrt.describing.text import list_sampling_remarks
from orangecontrib.lrt.describing.units import convert_estimates, in_data_units
from orangecontrib.lrt.explaining.numbering import depth_of
from orangecontrib.lrt.explaining.placement import Placement, place
from orangecontrib.lrt.explaining.pruning import pruning_verdict
from orangecontrib.lrt.explaining.reasons import split_reason
from orangecontrib.lrt.model import LogisticTreeModel, require_tree
from orangecontrib.lrt.views.controls import open_roomy
from orangecontrib.lrt.views.rich_text import paragraph
from orangecontrib.lrt.views.theme import Theme
from orangecontrib.lrt.views.viewer import markup
from orangecontrib.lrt.views.viewer.bar import ViewerBar
from orangecontrib.lrt.views.viewer.drawing import AUTOMATIC, BY_SCORE, Drawing, Style
from orangecontrib.lrt.views.viewer.pages import ViewerPages
from orangecontrib.lrt.views.viewer.plots import PruningPlot
from orangecontrib.lrt.views.viewer.sheet_view import scene_for_print
from orangecontrib.lrt.widgets import icon_path
from orangecontrib.lrt.widgets.background import BackgroundWidget, stop_if_cancelled

PRINT_SCALE = 3  # a PNG then has about 300 dots an inch at the size it has on screen
REPORT_PIXELS = 4000  # along the longer side; a page shows no more
MOST_LEGIBLE = 30  # leaves in a window


def run(
    model: LogisticTreeModel, event: str, data: Table | None, state: TaskState
) -> Placement | None:
    """Estimate the nodes, which Logistic Tree has done and a script has not, and place the rows."""
    model.compute_estimates(partial(stop_if_cancelled, state))
    return place(model, event, data) if data else None


class OWLogisticTreeViewer(BackgroundWidget):
    name = "Logistic Tree Viewer"
    description = "See a logistic tree, its curves and its reasons; prune it and select its rows."
    icon = icon_path("LogisticTreeViewer")
    priority = 20
    keywords = "logistic regression tree, guide, plot, prune, odds ratio, lrt"

    class Inputs:
        model = Input("Model", Model)
        data = Input("Data", Table)

    class Outputs:
        selected_data = Output("Selected Data", Table, default=True)
        annotated_data = Output(ANNOTATED_DATA_SIGNAL_NAME, Table)
        model = Output("Model", LogisticTreeModel)

    class Error(OWWidget.Error):
        unreadable_model = Msg("{}")
        unreadable_data = Msg("{}")

    class Information(OWWidget.Information):
        sampling = Msg("{}")
        no_rows = Msg("A loaded model holds no rows. To select some, connect data.")
        crowded = Msg("To read so large a tree, zoom in, or choose fewer Leaves or a lower Depth.")

    want_main_area = False
    graph_name = "picture"

    by_regressor: bool = Setting(True)
    depth_limit: int = Setting(0, schema_only=True)  # 0 is none
    direction: str = Setting(AUTOMATIC, schema_only=True)
    against: str = Setting(BY_SCORE, schema_only=True)
    target_class: str = Setting("", schema_only=True)
    # Node numbers and sizes mean something only in the model that they were chosen in.
    fingerprint: int = Setting(0, schema_only=True)
    sizes: dict[str, int] = Setting({}, schema_only=True)
    selection: list[int] = Setting([], schema_only=True)
    collapsed: list[int] = Setting([], schema_only=True)

    def __init__(self) -> None:
        self.drawing: Drawing | None = None
        super().__init__()
        self.model: LogisticTreeModel | None = None  # as pruned here
        self.data: Table | None = None
        self.placement: Placement | None = None
        self._model_is_new = False

        self.bar, self.pages = ViewerBar(), ViewerPages()
        self.row_label = QLabel(textFormat=Qt.PlainText, wordWrap=True, margin=4, visible=False)
        for part, stretch in (self.bar, 0), (self.row_label, 0), (self.pages, 1):
            self.controlArea.layout().addWidget(part, stretch)
        self.bar.target.chosen.connect(self._choose_class)
        self.bar.leaves.chosen.connect(self._prune)
        self.bar.depth.chosen.connect(partial(self._restyle, "depth_limit", None))
        self.bar.direction.chosen.connect(partial(self._restyle, "direction", None))
        self.bar.colour.chosen.connect(partial(self._restyle, "by_regressor", 1))
        self.bar.against.chosen.connect(partial(self._restyle, "against", 1))
        self.pages.size_page.plot.size_chosen.connect(self._prune)
        self.pages.chosen.connect(self._select)
        self.pages.toggled.connect(self._toggle)
        self.pages.view.setFocus()
        self._draw()
        open_roomy(self)

    def sizeHint(self) -> QSize:
        return QSize(1320, 860)

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.Error.unreadable_model.clear()
        self.model, self._model_is_new = None, True
        if model is None:
            return
        try:
            trees = require_tree(model).trees
        except ValueError as error:
            self.Error.unreadable_model(str(error))
            return
        outline = [
            (event, tree.step, [(k, round(node.events)) for k, node in tree.grown.items()])
            for event, tree in trees.items()
        ]
        if (fingerprint := crc32(ascii(outline).encode())) != self.fingerprint:
            self.fingerprint, self.sizes, self.selection, self.collapsed = fingerprint, {}, [], []
        if self.target_class not in trees:
            self.target_class = next(iter(trees))
        for event, leaves in self.sizes.items():
            model = model.pruned(leaves, event)
        self.model = model

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data = data

    def handleNewSignals(self) -> None:
        if self._model_is_new:
            self._model_is_new = False
            self._show_tree()
            self.Outputs.model.send(self.model)
        self._place_rows()

    def on_done(self, placement: Placement | None) -> None:
        if self.drawing is not None and not self.drawing.estimates and self._is_estimated():
            self._show_tree()
        self.placement = placement
        single = placement is not None and placement.single_leaf is not None
        self.row_label.setText(placement.row_sentence() if placement and single else "")
        self.row_label.setVisible(single)
        self.pages.show_rows(placement)
        self._send_rows()

    def on_exception(self, error: Exception) -> None:
        self.Error.unreadable_data(str(error).replace(". ", ".\n", 1))
        self.on_done(None)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.PaletteChange and self.drawing is not None:
            self._draw(anchor=1)

    @property
    def picture(self) -> QGraphicsScene | None:
        """The page in sight, whole and on white, for Save Image and the clipboard."""
        if self.drawing is None:
            return None
        drawing = replace(self.drawing, theme=Theme.for_print())
        return scene_for_print(self.pages.sheet_of(drawing), PRINT_SCALE)

    def send_report(self) -> None:
        if self.drawing is None:
            return
        drawing = replace(self.drawing, theme=Theme.for_print())
        tree = drawing.tree
        self.report_items([("Model of", escape(drawing.probability)), ("Leaves", len(tree.leaves))])
        for sentence in list_sampling_remarks(self.model.notes) if self.model else ():
            self.report_raw(paragraph(sentence))
        if self.row_label.text():
            self.report_raw(paragraph(self.row_label.text()))
        self.report_plot(scene_for_print(self.pages.sheet_of(drawing), 1, REPORT_PIXELS))
        self.report_name("Pruning")
        self.report_raw(paragraph(pruning_verdict(tree, drawing.node_model)))
        if len(tree.sequence) > 1:
            self.report_plot(PruningPlot.for_print(tree))
        self.report_name("Selected nodes" if self.selection else "Leaves")
        parts: list[str] = []  # Orange copies the whole report for each part that it is given
        for number in self.selection or tree.leaves:
            parts += markup.node_heading(drawing, number), markup.node_numbers(drawing, number)
            if tree.nodes[number].split is not None:
                parts.append(paragraph(split_reason(tree, number)))
        self.report_raw("".join(parts))

    def _show_tree(self) -> None:
        """After a change of model, class or size, when the rows' old places no longer hold."""
        self.placement = None
        if self.model is not None:
            self._tree = in_data_units(self.model.trees[self.target_class], self.model.domain)
            numbers = self._tree.nodes if self._is_estimated() else ()
            estimates = self.model.estimates[self.target_class].get(numbers)
            self._estimates = convert_estimates(estimates, self.model.domain)
            self.selection = [k for k in self.selection if k in self._tree.nodes]
        self._draw()

    def _is_estimated(self) -> bool:
        return self.model is not None and self.model.estimates[self.target_class].is_complete

    def _draw(self, anchor: int | None = None) -> None:
        style = Style(self.depth_limit, self.direction, self.by_regressor, self.against)
        self.drawing = None
        if self.model is None:
            self.bar.offer_nothing()
        else:
            probability = event_words(self.model.domain.class_var.name, self.target_class)
            settings, theme = self.model.settings, Theme.of(self.palette())
            self.drawing = style.drawing(
                self._tree, self._estimates, probability, settings, theme, self.collapsed
            )
            self.bar.offer(self.drawing, style, list(self.model.trees), self.target_class)
        leaves = len(self.drawing.curves) if self.drawing else 0
        remarks = list_sampling_remarks(self.model.notes) if self.model else []
        self.Information.sampling(" ".join(remarks), shown=bool(remarks))
        self.Information.crowded(shown=leaves > MOST_LEGIBLE)
        self.pages.draw(self.drawing, self.placement, self.selection, anchor)

    def _place_rows(self) -> None:
        self.cancel()
        self.Error.unreadable_data.clear()
        model, data, self.placement = self.model, self.data, None
        if data is None and model is not None:
            data = model.original_data if model.instances is None else model.instances
        self.Information.no_rows(shown=model is not None and data is None)
        if model is None or (not data and self._is_estimated()):
            self.on_done(None)
        else:
            self.start(run, model, self.target_class, data)

    def _send_rows(self) -> None:
        selected = annotated = None
        if (placement := self.placement) is not None:
            # Lazy, so that a click costs nothing for an output that is not connected.
            tree, rows = self._tree, placement.within(self.selection)
            annotated = LazyValue[Table](
                lambda: create_annotated_table(placement.table(tree), rows), length=len(rows)
            )
            if rows.any():
                selected = LazyValue[Table](
                    lambda: placement.table(tree, rows), length=int(rows.sum())
                )
        self.Outputs.selected_data.send(selected)
        self.Outputs.annotated_data.send(annotated)

    def _select(self, numbers: list[int]) -> None:
        if numbers != self.selection:
            self.selection = numbers
            self.pages.select(numbers)
            if self.task is None:  # a running task will send them
                self._send_rows()

    def _toggle(self, number: int) -> None:
        if self.drawing is None or self._tree.nodes[number].split is None:
            return
        folded = set(self.drawing.folded)
        if number in folded and 0 < self.depth_limit <= depth_of(number):
            self.depth_limit = 0  # this branch goes deeper, and the others stay as they are
        elif self.depth_limit:
            folded = set(self.collapsed)
        self.collapsed = sorted(folded ^ {number})
        self._draw(anchor=number)

    def _restyle(self, setting: str, anchor: int | None, value: object) -> None:
        setattr(self, setting, value)
        if setting == "depth_limit":
            self.collapsed = []
        self._draw(anchor)

    def _choose_class(self, event: str) -> None:
        if event != self.target_class:
            self.target_class, self.selection, self.collapsed = event, [], []
            self._show_tree()
            self._place_rows()

    def _prune(self, leaves: int) -> None:
        if self.model is None or leaves == len(self._tree.leaves):
            return
        self.sizes = self.sizes | {self.target_class: leaves}
        self.model = self.model.pruned(leaves, self.target_class)
        self._show_tree()
        self._place_rows()
        self.Outputs.model.send(self.model)
