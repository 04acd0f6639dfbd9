"""The Logistic Models widget."""

from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any

from AnyQt.QtCore import QSize
from Orange.base import Learner
from Orange.data import Table, Variable
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import TaskState
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from orangecontrib.lrt.describing.phrases import count_words
from orangecontrib.lrt.ordinary.model import OrdinaryLogisticModel
from orangecontrib.lrt.ordinary.model_list import ModelList
from orangecontrib.lrt.ordinary.picture import View
from orangecontrib.lrt.ordinary.study import (
    FILL,
    OUT_OF_MEMORY,
    OWN_ROWS,
    SAME_ROWS,
    Rules,
    Selection,
    Study,
    Workbench,
)
from orangecontrib.lrt.ordinary.words import cautions, describe_identifiers, remarks
from orangecontrib.lrt.preparing.row_keepers import row_keepers, row_keepers_message
from orangecontrib.lrt.preparing.suspects import suspicions
from orangecontrib.lrt.preparing.training import target_problem
from orangecontrib.lrt.roles import predictors
from orangecontrib.lrt.views.controls import EventCombo, explained_combo, open_roomy
from orangecontrib.lrt.views.ordinary.builder import TermsBox, VariablesBox
from orangecontrib.lrt.views.ordinary.page import ModelsPage
from orangecontrib.lrt.widgets import icon_path
from orangecontrib.lrt.widgets.background import Job, stop_if_cancelled

_MISSING = {
    OWN_ROWS: ("Leave out, model by model", "Each model uses the rows that have its variables."),
    SAME_ROWS: ("Leave out of all models", "All models use the same rows, and can be compared."),
    FILL: ("Fill in", "A missing value takes the mean, or the most common category."),
}
_UNNOTICED_SECONDS = 0.3  # a quicker task shows no progress, which would only flicker


def run(work: Callable[..., Any], state: TaskState) -> Any:
    start, told = monotonic(), None

    def report(progress: float) -> None:
        nonlocal told
        stop_if_cancelled(state)
        if progress != told and monotonic() > start + _UNNOTICED_SECONDS:
            state.set_partial_result(told := progress)

    return work(report)


def _error_words(error: Exception) -> str:
    return OUT_OF_MEMORY if isinstance(error, MemoryError) else str(error)


class OWLogisticModels(OWWidget):
    name = "Logistic Models"
    description = "Build ordinary logistic regressions term by term, and compare them."
    icon = icon_path("LogisticModels")
    priority = 8
    keywords = "logistic regression, glm, odds ratio, deviance, aic, stepwise, interaction"

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        learner = Output("Learner", Learner, dynamic=False)
        model = Output("Model", OrdinaryLogisticModel, dynamic=False)
        coefficients = Output("Coefficients", Table, explicit=True)

    class Error(OWWidget.Error):
        unusable = Msg("{}")
        cannot_fit = Msg("{}")

    class Warning(OWWidget.Warning):
        refused = Msg("{}")
        cautions = Msg("{}")
        suspicions = Msg("{}")

    class Information(OWWidget.Information):
        remarks = Msg("{}")

    # All by name, and kept while the data has no such names, for when they come back.
    saved_models: dict[str, Any] = Setting({}, schema_only=True)
    target_class: str = Setting("", schema_only=True)
    against: str | None = Setting(None, schema_only=True)
    groups: str | None = Setting(None, schema_only=True)
    missing: str = Setting(OWN_ROWS, schema_only=True)
    order: int = Setting(2)
    all_variables: bool = Setting(False)
    show_dots: bool = Setting(True)
    shown_tab: int = Setting(0, schema_only=True)

    graph_name = "page.plot"

    def __init__(self) -> None:
        super().__init__()
        self.models = ModelList(self.saved_models)
        self.workbench: Workbench | None = None
        self.variables: list[Variable] = []
        self.study: Study | None = None
        self._sent: dict[str, object] = {}
        self.fitting, self.selecting = Job(self), Job(self)
        self.fitting.advanced.connect(self._fit_advanced)
        self.fitting.done.connect(self._fitted)
        self.fitting.failed.connect(lambda error: self._fitted(None, _error_words(error)))
        self.selecting.advanced.connect(self._selection_advanced)
        self.selecting.done.connect(self._selected)
        self.selecting.failed.connect(lambda error: self._selected(None, _error_words(error)))
        self._add_controls()
        self._add_page()
        self._start_over()
        open_roomy(self)

    def sizeHint(self) -> QSize:
        return QSize(1100, 720)

    def _add_controls(self) -> None:
        self.event_combo = EventCombo()
        self.event_combo.activated.connect(self._event_chosen)
        box = gui.vBox(self.controlArea, "Predict the probability of")
        box.layout().addWidget(self.event_combo)

        self.variables_box, self.terms_box = VariablesBox(), TermsBox()
        for box in self.variables_box, self.terms_box:
            box.added.connect(partial(self._edit, self.models.add_terms))
            self.controlArea.layout().addWidget(box, 1)
        self.variables_box.skipped.connect(
            lambda names: self.Warning.refused(describe_identifiers(names))
        )
        self.terms_box.removed.connect(partial(self._edit, self.models.remove_terms))
        self.terms_box.refused.connect(lambda words: self.Warning.refused(words))

        self.missing_combo = explained_combo(_MISSING, self.missing)
        self.missing_combo.activated.connect(self._missing_chosen)
        box = gui.vBox(self.controlArea, "Rows with missing values")
        box.layout().addWidget(self.missing_combo)

    def _add_page(self) -> None:
        self.page = page = ModelsPage()
        self.mainArea.layout().addWidget(page)
        models, edit = self.models, self._edit
        page.table.chosen.connect(partial(edit, partial(setattr, models, "at")))
        page.table.renamed.connect(partial(edit, models.rename))
        page.new_button.clicked.connect(lambda: edit(models.append, ()))
        page.copy_button.clicked.connect(lambda: edit(models.append, models.selected.terms))
        page.delete_button.clicked.connect(lambda: edit(models.remove))
        page.view_chosen.connect(self._view_chosen)
        page.stepwise_button.clicked.connect(self._start_or_stop_selection)
        page.tabs.setCurrentIndex(self.shown_tab)
        page.tabs.currentChanged.connect(partial(setattr, self, "shown_tab"))
        page.order.setCurrentIndex(self.order - 1)
        page.order.currentIndexChanged.connect(lambda at: setattr(self, "order", at + 1))
        for check, name in (page.all_variables, "all_variables"), (page.dots, "show_dots"):
            check.setChecked(getattr(self, name))
            check.toggled.connect(partial(setattr, self, name))

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.workbench, self.variables = None, []
        problem = data is not None and target_problem(data.domain)
        if data is not None and not problem:
            try:
                self.variables, self.workbench = predictors(data.domain), Workbench(data)
            except ValueError as error:
                problem = str(error)
        self.Error.unusable(problem, shown=bool(problem))
        doubts = suspicions(data) if self.workbench else []
        self.Warning.suspicions("\n".join(doubts), shown=bool(doubts))
        self.event_combo.list_classes(data, self.target_class)
        self.variables_box.display(self.variables)
        self._start_over()

    def onDeleteWidget(self) -> None:
        self.fitting.shutdown()
        self.selecting.shutdown()
        super().onDeleteWidget()

    def save_graph(self) -> None:
        self.page.plot.save_image()

    def send_report(self) -> None:
        self.page.write_report(self)

    @property
    def _rules(self) -> Rules:
        return Rules(self.event_combo.currentData() or self.target_class or None, self.missing)

    def _edit(self, change: Callable[..., None], *arguments: object) -> None:
        change(*arguments)
        self.saved_models = self.models.saved()
        self._fit()

    def _event_chosen(self) -> None:
        self.target_class = self.event_combo.currentData()
        self._start_over()

    def _missing_chosen(self, at: int) -> None:
        self.missing = list(_MISSING)[at]
        self._start_over()

    def _view_chosen(self, view: View) -> None:
        self.against = self.against if view.against is None else view.against
        self.groups = self.groups if view.groups is None else view.groups
        self._fit()

    def _start_over(self) -> None:
        """Drop all that came from the former rows or rules."""
        self.selecting.cancel()
        self._selected(None)
        self.study = None
        self._fit()

    def _fit(self) -> None:
        self.fitting.cancel()
        self.Warning.refused.clear()
        entries, at, rules = list(self.models.entries), self.models.at, self._rules
        self.terms_box.display(self.models.selected, self.variables)
        learner = rules.learner(self.models.selected, entries)
        if self._is_news("learner", recipe := (self.models.selected, learner.complete, rules)):
            self.Outputs.learner.send(learner)
        if self.workbench is None:
            self._fitted(None)
            return
        self.page.table.display(entries, at, self.study)
        view = View(self.against, self.groups)
        self.fitting.start(run, partial(self.workbench.study, entries, at, rules, view))
        if self._sent.get("model") != (recipe, self.workbench):
            self.setInvalidated(True)

    def _fit_advanced(self, share: float) -> None:
        self.page.display(None, "Fitting…")
        self.progressBarInit()
        self.progressBarSet(100 * share)

    def _fitted(self, study: Study | None, problem: str = "") -> None:
        self.study, model = study, study.model if study else None
        problem = study.problem if study else problem
        self.Error.cannot_fit(problem, shown=bool(problem))
        warned, told = (
            (cautions(model.estimates), remarks(model.estimates.tally)) if model else ([], [])
        )
        if study and model:
            self.variables_box.set_identifiers(study.identifiers)
        if model and (keepers := row_keepers(model.domain)):
            warned.append(row_keepers_message(keepers))
        elif model and (message := model.format_identifier_warning()):
            warned.append(message)
        self.Warning.cautions("\n".join(warned), shown=bool(warned))
        self.Information.remarks("\n".join(told), shown=bool(told))
        if self.Error.unusable.is_shown():
            problem = str(self.Error.unusable)
        self.page.table.display(self.models.entries, self.models.at, study)
        self.page.display(study, problem or "Connect data with a categorical target.")
        if self._is_news("model", model and (self._sent["learner"], self.workbench)):
            self.Outputs.model.send(model)
            self.Outputs.coefficients.send(model and model.coefficients_table())
        self.setInvalidated(False)
        self._show_activity()

    def _is_news(self, output: str, origin: object) -> bool:
        """Turning the plot or editing another model must not set the widgets downstream going."""
        former, self._sent[output] = self._sent.get(output), origin
        return former != origin

    def _start_or_stop_selection(self) -> None:
        if self.selecting.is_running:
            self.selecting.cancel()
            self._selected(None, "Stopped.")
        elif self.workbench is not None:
            start = list(self.models.entries), self.models.at, self._rules
            self.selecting.start(
                run, partial(self.workbench.select, *start, self.order, self.all_variables)
            )
            self._selection_advanced(0)

    def _selection_advanced(self, steps: int) -> None:
        self.page.display_selection(None, f"Searching… {count_words(steps, 'step')} so far.")
        self._show_activity()
        self.progressBarSet(100 * steps / (steps + 10))  # their number is not known

    def _selected(self, selection: Selection | None, notice: str = "") -> None:
        self.page.display_selection(selection, notice)
        self._show_activity()
        if selection is not None and selection.is_new:
            self._edit(self.models.append, selection.steps[-1].terms, "Stepwise")

    def _show_activity(self) -> None:
        searching = self.selecting.is_running
        self.page.stepwise_button.setText("Stop" if searching else "Run Stepwise")
        self.page.stepwise_button.setEnabled(self.workbench is not None)
        if not searching:
            self.progressBarFinished()
        elif not self.processingState:
            self.progressBarInit()
