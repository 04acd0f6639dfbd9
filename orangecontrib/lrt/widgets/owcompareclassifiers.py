"""The Compare Classifiers widget."""

from collections.abc import Callable
from functools import partial

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QCheckBox, QLabel
from Orange.base import Learner
from Orange.data import Table
from Orange.evaluation import Results
from Orange.preprocess.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import TaskState
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, MultiInput, Output, OWWidget

from orangecontrib.lrt.comparison.entrants import BUILT_IN, USUAL, Entrant, fit_entrants
from orangecontrib.lrt.comparison.findings import Findings, find
from orangecontrib.lrt.comparison.lineup import Lineup, describe_ignored_weights, states
from orangecontrib.lrt.comparison.scores import SCORES
from orangecontrib.lrt.comparison.standings import Question
from orangecontrib.lrt.comparison.trial import Trial, plan_trial
from orangecontrib.lrt.comparison.verdict import headline
from orangecontrib.lrt.describing.phrases import names_words
from orangecontrib.lrt.views.comparison.controls import CutOffControl, score_combo
from orangecontrib.lrt.views.comparison.page import ComparisonPage
from orangecontrib.lrt.views.controls import EventCombo, open_roomy
from orangecontrib.lrt.views.theme import font
from orangecontrib.lrt.widgets import icon_path
from orangecontrib.lrt.widgets.background import Job, stop_if_cancelled


def run(plan: Callable[[], Trial], entrants: list[Entrant], state: TaskState) -> None:
    trial, told = plan(), None

    def report(share: float, status: str) -> None:
        nonlocal told
        stop_if_cancelled(state)
        if told != (share, status):
            told = share, status
            state.set_partial_result((trial, share, status))

    report(0, "")
    fit_entrants(trial, entrants, report)


class OWCompareClassifiers(OWWidget):
    name = "Compare Classifiers"
    description = "Find out which model predicts best, and whether a simpler one does as well."
    icon = icon_path("CompareClassifiers")
    priority = 40
    keywords = "compare, test and score, cross validation, evaluate, roc, calibration, forest"

    class Inputs:
        data = Input("Data", Table, default=True)
        test_data = Input("Test Data", Table)
        learners = MultiInput("Learner", Learner, filter_none=True)
        preprocessor = Input("Preprocessor", Preprocess)

    class Outputs:
        results = Output("Evaluation Results", Results)
        predictions = Output("Predictions", Table, default=True)
        scores = Output("Scores", Table)
        selected = Output("Selected Data", Table)

    class Error(OWWidget.Error):
        cannot_compare = Msg("{}")

    class Warning(OWWidget.Warning):
        failed = Msg("Failed, and left out: {}.\n{}")
        stopped = Msg("Stopped before all models had finished.")
        cautions = Msg("{}")

    class Information(OWWidget.Information):
        remarks = Msg("{}")

    built_in: list[str] = Setting(USUAL)
    folds: int = Setting(10)
    repeats: int = Setting(1)
    score: str = Setting("log_loss")
    # By name, and kept while the data has no such class, for when it comes back.
    target_class: str = Setting("", schema_only=True)
    cut_off: float = Setting(0.5, schema_only=True)
    shown_plot: int = Setting(0)
    # The selected rows' places, and the fingerprint of the data that they are places in.
    selected_rows: list[int] = Setting([], schema_only=True)
    selected_in: int = Setting(0, schema_only=True)

    graph_name = "page.plot"

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.test_data: Table | None = None
        self.preprocessor: Preprocess | None = None
        self.lineup = Lineup()
        self.trial: Trial | None = None
        self.findings: Findings | None = None
        self._scored: dict[str, Entrant] = {}
        self._status = ""
        # Apart, so that moving the cut-off interrupts no fit.
        self.fitting, self.scoring = Job(self), Job(self)
        self.fitting.advanced.connect(self._advanced)
        self.fitting.done.connect(self._rescore)
        self.scoring.done.connect(self._found)
        for job in self.fitting, self.scoring:
            job.failed.connect(self._failed)
        self._add_controls()
        self.page = ComparisonPage()
        self.page.tabs.setCurrentIndex(self.shown_plot)
        self.page.tabs.currentChanged.connect(partial(setattr, self, "shown_plot"))
        self.page.table.score_chosen.connect(self._score_chosen)
        self.page.selection_changed.connect(self._selection_changed)
        self.mainArea.layout().addWidget(self.page)
        self._show()
        open_roomy(self)

    def sizeHint(self) -> QSize:
        return QSize(1060, 780)

    def _add_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Models")
        self.model_boxes = {}
        for key, own in BUILT_IN.items():
            check = QCheckBox(own.name, checked=key in self.built_in, toolTip=own.about)
            check.toggled.connect(self._models_chosen)
            box.layout().addWidget(check)
            self.model_boxes[key] = check
        box.layout().addWidget(QLabel("Connect learners to add more.", font=font(11)))

        self.folds_box = gui.vBox(self.controlArea, "Cross-validation")
        for value, label, low, high, tip in (
            ("folds", "Folds:", 2, 50, "Each part of the rows is predicted from the other parts."),
            ("repeats", "Repeats:", 1, 20, "More shuffles take longer, and steady the scores."),
        ):
            gui.spin(
                self.folds_box, self, value, low, high, label=label, tooltip=tip, controlWidth=70,
                alignment=Qt.AlignRight, callback=self._folds_changed,
            ).setKeyboardTracking(False)  # fmt: skip

        self.score_combo = score_combo(self.score)
        self.score_combo.activated.connect(lambda at: self._score_chosen(list(SCORES)[at]))
        gui.vBox(self.controlArea, "Judge by").layout().addWidget(self.score_combo)

        box = gui.vBox(self.controlArea, "Class to detect, and cut-off")
        self.event_combo = EventCombo()
        self.event_combo.activated.connect(self._event_chosen)
        self.cut_off_control = CutOffControl(self.cut_off)
        self.cut_off_control.changed.connect(self._cut_off_moved)
        box.layout().addWidget(self.event_combo)
        box.layout().addWidget(self.cut_off_control)
        gui.rubber(self.controlArea)
        self.stop_button = gui.button(
            self.buttonsArea, self, "Stop", self._stop_or_resume, autoDefault=False
        )

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self.event_combo.list_classes(data, self.target_class)
        self._forget()

    @Inputs.test_data
    @check_sql_input
    def set_test_data(self, data: Table | None) -> None:
        self.test_data = data
        self.folds_box.setEnabled(data is None)
        self.folds_box.setTitle("Cross-validation" if data is None else "Test data is used instead")
        self._forget()

    @Inputs.preprocessor
    def set_preprocessor(self, preprocessor: Preprocess | None) -> None:
        self.preprocessor = preprocessor
        self._forget()

    @Inputs.learners
    def set_learner(self, index: int, learner: Learner) -> None:
        self.lineup.connected[index] = Entrant(learner)

    @Inputs.learners.insert
    def insert_learner(self, index: int, learner: Learner) -> None:
        self.lineup.connected.insert(index, Entrant(learner))

    @Inputs.learners.remove
    def remove_learner(self, index: int) -> None:
        del self.lineup.connected[index]

    def handleNewSignals(self) -> None:
        self._fit()

    def onDeleteWidget(self) -> None:
        self.fitting.shutdown()
        self.scoring.shutdown()
        super().onDeleteWidget()

    def save_graph(self) -> None:
        self.page.plot.save_image()

    def send_report(self) -> None:
        messages = [*self.Warning.active, *self.Information.active]
        self.page.write_report(self, [str(message) for message in messages])

    def _models_chosen(self) -> None:
        self.built_in = [key for key, check in self.model_boxes.items() if check.isChecked()]
        self._fit()

    def _folds_changed(self) -> None:
        self._forget()
        self._fit()

    def _score_chosen(self, score: str) -> None:
        self.score = score
        self.score_combo.setCurrentIndex(self.score_combo.findData(score))
        self._rescore()

    def _event_chosen(self) -> None:
        self.target_class = self.event_combo.currentData()
        self._rescore()

    def _cut_off_moved(self, cut_off: float) -> None:
        self.cut_off = cut_off
        self._rescore()

    def _stop_or_resume(self) -> None:
        if not self.fitting.is_running:
            self._fit()
            return
        self.fitting.cancel()
        self.Warning.stopped()
        self._rescore()

    def _forget(self) -> None:
        """Drop all that came from the former rows or folds."""
        self.fitting.cancel()
        self.scoring.cancel()
        self.lineup.forget_fits()
        self.trial = self.findings = None
        self.page.select(None)

    def _fit(self) -> None:
        self.fitting.cancel()
        self.Error.cannot_compare.clear()
        self.Warning.stopped.clear()
        entrants = self.lineup.named(self.built_in)
        if any(entrants.get(name) is not own for name, own in self._scored.items()):
            self.findings = None
        if self.data is not None:
            trial = self.trial
            inputs = self.data, self.test_data, self.folds, self.repeats, self.preprocessor
            plan = partial(plan_trial, *inputs) if trial is None else lambda: trial
            self.fitting.start(run, plan, list(entrants.values()))
            self.progressBarInit()
        self._rescore()

    def _advanced(self, news: tuple[Trial, float, str]) -> None:
        self.trial, share, self._status = news
        self.progressBarSet(100 * share)
        if self.lineup.finished(self.built_in, self.trial) == self._scored:
            self._show()
        else:
            self._rescore()

    def _rescore(self) -> None:
        self.scoring.cancel()
        self._scored = self.lineup.finished(self.built_in, self.trial)
        if self.trial is None or not self._scored:
            self._found(None)
            return
        question = Question(self.score, self.event_combo.currentIndex(), self.cut_off)
        task = partial(find, self.trial, self._scored, question)
        self.scoring.start(lambda _: task())
        self._show()

    def _found(self, findings: Findings | None) -> None:
        self.findings = findings
        if findings is None or not self.fitting.is_running:
            for name in "results", "predictions", "scores":
                getattr(self.Outputs, name).send(getattr(findings, name, None))
            self._restore_selection()
            self._send_selection()
        self._show()

    def _failed(self, error: Exception) -> None:
        self._forget()
        out_of_memory = "Out of memory.\nUse fewer rows or columns."
        self.Error.cannot_compare(out_of_memory if isinstance(error, MemoryError) else str(error))
        self._rescore()

    def _restore_selection(self) -> None:
        findings = self.findings
        if findings is None or self.page.selection is not None:
            return
        if self.selected_rows and findings.standings.trial.fingerprint == self.selected_in:
            self._show()  # so that the plot holds these rows
            self.page.select(np.isin(np.arange(len(findings.predictions)), self.selected_rows))

    def _selection_changed(self) -> None:
        if self.findings is not None:
            rows = self.page.selection
            self.selected_rows = [] if rows is None else np.flatnonzero(rows).tolist()
            self.selected_in = self.findings.standings.trial.fingerprint
        self._send_selection()

    def _send_selection(self) -> None:
        rows, selected = self.page.selection, None
        if self.findings is not None and rows is not None:
            selected = self.findings.predictions[np.flatnonzero(rows)]
        self.Outputs.selected.send(selected)

    def _show(self) -> None:
        fitting, stopped = self.fitting.is_running, self.Warning.stopped.is_shown()
        entrants = self.lineup.named(self.built_in)
        if self.data is None:
            words = "Connect data with a categorical target to compare the models on it."
        elif self.Error.cannot_compare.is_shown():
            words = str(self.Error.cannot_compare)
        else:
            words = headline(
                self.findings and self.findings.verdict, len(entrants), fitting, stopped
            )
        status = self._status if fitting else None
        self.page.display(self.findings, states(entrants, self.trial, status, stopped), words)
        self._show_messages(entrants)
        self.stop_button.setText("Continue" if stopped else "Stop")
        self.stop_button.setEnabled(fitting or stopped)
        if not fitting:
            self.progressBarFinished()
        self.setInvalidated(fitting or self.scoring.is_running)

    def _show_messages(self, entrants: dict[str, Entrant]) -> None:
        errors = {name: own.error for name, own in entrants.items() if own.error}
        causes = "\n".join(f"{name}: {error}" for name, error in errors.items())
        self.Warning.failed(names_words(list(errors)), causes, shown=bool(errors))
        cautions, remarks = (self.trial.cautions, self.trial.remarks) if self.trial else ([], [])
        if self.trial is not None:
            cautions = cautions + describe_ignored_weights(entrants, self.trial)
        self.Warning.cautions("\n".join(cautions), shown=bool(cautions))
        self.Information.remarks("\n".join(remarks), shown=bool(remarks))
