"""The GUIDE Forest widget."""

from typing import Any

from AnyQt.QtCore import QEvent, Qt
from AnyQt.QtWidgets import QFormLayout, QLabel
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import TaskState
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.utils.signals import Output
from Orange.widgets.widget import Msg

from orangecontrib.lrt.forest_learner import GuideForestLearner
from orangecontrib.lrt.forest_model import GuideForestModel
from orangecontrib.lrt.importance import Importance
from orangecontrib.lrt.views.importance_plot import ImportancePlot
from orangecontrib.lrt.views.theme import Theme
from orangecontrib.lrt.widgets import icon_path
from orangecontrib.lrt.widgets.background import reporter
from orangecontrib.lrt.widgets.background_learner import BackgroundLearner


class OWGuideForest(BackgroundLearner):
    name = "GUIDE Forest"
    description = "Average many trees, and see which variables matter."
    icon = icon_path("GuideForest")
    priority = 30
    keywords = "guide forest, random forest, ensemble, variable importance, out-of-bag, rank"

    LEARNER = GuideForestLearner
    model: GuideForestModel | None
    want_main_area = True
    resizing_enabled = True
    graph_name = "plot"

    class Outputs(OWBaseLearner.Outputs):
        importance = Output("Importance", Table)

    class Error(OWBaseLearner.Error):
        out_of_memory = Msg("Out of memory.\nUse fewer trees, larger leaves, or fewer rows.")

    n_trees: int = Setting(500)
    limit_features: bool = Setting(False)
    max_features: int = Setting(5)
    limit_leaf: bool = Setting(False)
    min_leaf: int = Setting(5)

    def __init__(self) -> None:
        self.importance: Importance | None = None
        super().__init__()

    def add_main_layout(self) -> None:
        box = gui.vBox(self.controlArea, "Forest")
        changed = self.settings_changed
        spin = {"alignment": Qt.AlignRight, "controlWidth": 70, "callback": changed}
        gui.spin(
            box, self, "n_trees", 1, 10_000, label="Number of trees:",
            tooltip="More trees never harm the predictions, and take longer.", **spin,
        )  # fmt: skip
        for label, limit, value, otherwise in (
            ("Variables tried at a split:", "limit_features", "max_features", "a third of them"),
            ("Fewest rows in a leaf:", "limit_leaf", "min_leaf", "1 in 200 rows, and at least 5"),
        ):
            gui.spin(
                box, self, value, 1, 10**6, label=label, checked=limit, checkCallback=changed,
                tooltip=f"Unless ticked, this is {otherwise}.", **spin,
            )  # fmt: skip

        box = gui.vBox(self.mainArea, "Which variables matter")
        self.plot = ImportancePlot()
        self.verdict = QLabel(textFormat=Qt.PlainText, wordWrap=True)
        self.verdict.setToolTip(
            "Each variable has a threshold of its own: the importance that it reaches\n"
            "1 time in 20 when the target's values are shuffled."
        )
        box.layout().addWidget(self.plot, 1)
        box.layout().addWidget(self.verdict)

        self.errors = QFormLayout()
        self.add_result_box()
        box = self.remarks.parentWidget()
        box.layout().insertLayout(1, self.errors)
        # The control area does not widen once it is shown.
        box.setMinimumWidth(42 * self.fontMetrics().horizontalAdvance("x"))
        gui.rubber(self.controlArea)

    @OWBaseLearner.Inputs.data
    def set_data(self, data: Table | None) -> None:
        super().set_data(data)
        self.importance = None

    @OWBaseLearner.Inputs.preprocessor
    def set_preprocessor(self, preprocessor: Any) -> None:
        super().set_preprocessor(preprocessor)
        self.importance = None

    def create_learner(self) -> GuideForestLearner:
        return GuideForestLearner(
            n_trees=self.n_trees,
            max_features=self.max_features if self.limit_features else None,
            min_leaf=self.min_leaf if self.limit_leaf else None,
            preprocessors=self.preprocessors,
        )

    def _start_fit(self) -> None:
        self.start(_run, self.learner, self.data, self.importance)

    def on_done(self, result: tuple[GuideForestModel, Importance]) -> None:
        model, self.importance = result
        super().on_done(model)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.PaletteChange and hasattr(self, "errors"):
            self._show_importance()

    def get_learner_parameters(self) -> list[tuple[str, Any]]:
        learner = self.learner or self.create_learner()
        return [
            ("Trees", learner.n_trees),
            ("Variables tried at a split", learner.max_features or "automatic"),
            ("Fewest rows in a leaf", learner.min_leaf or "automatic"),
        ]

    def send_report(self) -> None:
        self._report_settings()
        if self.model is not None:
            size = ("Forest", self.model.size_words())
            self.report_items("Result", [size, *self.model.error_words()])
        if self.importance is not None:
            self.report_plot("Variable importance", ImportancePlot.for_print(self.importance))
            self.report_caption(self.importance.words())
        self._report_data()

    def _send_model(self) -> None:
        if self.task is None:  # a running fit will send its own
            super()._send_model()
            self.Outputs.importance.send(self.importance and self.importance.table())

    def _show_state(self) -> None:
        super()._show_state()
        while self.errors.rowCount():
            self.errors.removeRow(0)
        for name, value in [] if self.model is None else self.model.error_words():
            self.errors.addRow(f"{name}:", QLabel(value, alignment=Qt.AlignRight))
        self._show_importance()

    def _show_summary(self, model: GuideForestModel) -> None:
        self.summary.setText(model.size_words())
        self.summary.setToolTip(
            "Out of bag, each row is predicted by the trees that did not learn from it."
        )

    def _show_importance(self) -> None:
        otherwise = "Connect data with a categorical target." * (self.data is None)
        if self.task is not None:
            otherwise = "Fitting…"
        self.plot.draw(self.importance, otherwise, Theme.of(self.palette()))
        self.verdict.setText("" if self.importance is None else self.importance.words())


def _run(
    learner: GuideForestLearner, data: Table, importance: Importance | None, state: TaskState
) -> tuple[GuideForestModel, Importance]:
    """Importance depends on no setting, so it is measured once for the data."""
    model = learner(data, reporter(state, stop=100 if importance else 50))
    return model, importance or learner.importance(data, reporter(state, start=50))
