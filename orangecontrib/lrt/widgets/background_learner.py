"""What the learner widgets share: a fit in the background, its messages, and Stop."""

import warnings
from html import escape
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QLabel
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Msg

from orangecontrib.lrt.describing.phrases import count_words, names_words, reasons_words
from orangecontrib.lrt.describing.text import list_sampling_remarks
from orangecontrib.lrt.preparing.row_keepers import row_keepers_message
from orangecontrib.lrt.preparing.suspects import suspicions
from orangecontrib.lrt.preparing.training import Notes, target_problem
from orangecontrib.lrt.roles import Role, find_role_variables
from orangecontrib.lrt.views.rich_text import plain_tip
from orangecontrib.lrt.widgets.background import BackgroundMixin


class BackgroundLearner(OWBaseLearner, BackgroundMixin, openclass=True):  # type: ignore[call-arg]
    model: Any

    class Warning(OWBaseLearner.Warning):
        stopped = Msg("The fit was stopped, so there is no model.")
        text_categories = Msg(
            "Text that looks like categories is not used: {}.\nTo use it, make it "
            "categorical with Variable Roles."
        )
        keeps_rows = Msg("{}")
        suspicions = Msg("{}")
        counts = Msg(
            "Test and Score would mislead on this data.\nThe model reads the counts in '{}', but "
            "Test and Score takes each row for one case. Variable Roles writes out a row a case."
        )

    class Information(OWBaseLearner.Information):
        rows_without_target = Msg("Left out: {} without a target.")
        sampling = Msg("{}")
        left_out = Msg("Left out: {}.\n{}")

    def __init__(self) -> None:
        BackgroundMixin.__init__(self)
        OWBaseLearner.__init__(self)

    def add_result_box(self) -> None:
        box = gui.vBox(self.controlArea, "Result")
        row = gui.hBox(box)
        self.summary = QLabel(textFormat=Qt.PlainText)
        row.layout().addWidget(self.summary, 1)
        self.stop_button = gui.button(row, self, "Stop", self._stop_or_resume, autoDefault=False)
        # The status bar is too narrow to show these messages unasked.
        self.remarks = QLabel(textFormat=Qt.PlainText)
        box.layout().addWidget(self.remarks)
        self._show_state()

    def add_bottom_buttons(self) -> None:
        with warnings.catch_warnings():  # about how Orange's own base class declares `apply`
            warnings.filterwarnings("ignore", "decorate \\w+\\.apply")
            super().add_bottom_buttons()

    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        super().set_data(data)
        self.data = data  # even without a target, for the fit to say what to do about it

    def settings_changed(self, *args: object) -> None:
        # The base class forgets a changed setting if a new name is waiting for Apply too.
        self.outdated_settings = True
        self.Warning.outdated_learner(shown=not self.auto_apply)
        self.apply_as(self._UPDATE)

    def update_model(self) -> None:
        self.cancel()
        self.clear_messages()
        self.model = None
        if self.data is None:
            self._send_model()
        elif problem := target_problem(self.data.domain):
            self.Error.data_error(problem)
            self._send_model()
        else:
            self._start_fit()
        self._show_state()

    def _start_fit(self) -> None:
        raise NotImplementedError

    def on_done(self, model: Any) -> None:
        self.model = model
        model.name, model.instances = self.effective_learner_name(), self.data
        self._show_notes(model)
        self._send_model()
        self._show_state()

    def on_exception(self, error: Exception) -> None:
        if isinstance(error, MemoryError):
            self.Error.out_of_memory()
        elif isinstance(error, ValueError):
            self.Error.data_error(str(error))
        else:
            self.show_fitting_failed(error)
        self._send_model()
        self._show_state()

    def onDeleteWidget(self) -> None:
        self.shutdown()
        super().onDeleteWidget()

    def _stop_or_resume(self) -> None:
        if self.task is None:
            self.apply_as(self._UPDATE, unconditional=True)
            return
        self.cancel()
        self.Warning.stopped()
        self._send_model()
        self._show_state()

    def _show_state(self) -> None:
        stopped = self.Warning.stopped.is_shown()
        self.stop_button.setText("Fit again" if stopped else "Stop")
        self.stop_button.setEnabled(stopped or self.task is not None)
        self._show_remarks()
        if self.model is None:
            self.summary.setText("No model" if self.task is None else "Fitting…")
            self.summary.setToolTip("")
            return
        self._show_summary(self.model)

    def _show_summary(self, model: Any) -> None:
        raise NotImplementedError

    def _uses(self, notes: Notes) -> dict[str, tuple[Msg, dict[str, str]]]:
        """For each kind of limited use, its message and the variables with their reasons."""
        return {"Left out": (self.Information.left_out, notes.left_out)}

    def _show_remarks(self) -> None:
        lines = []
        if self.model is not None:
            counts = {use: len(own) for use, (_, own) in self._uses(self.model.notes).items()}
            lines = [f"{use}: {count_words(n, 'variable')}" for use, n in counts.items() if n]
        details = "\n".join(str(message) for message in self.Information.active)
        self.remarks.setText("\n".join(lines))
        self.remarks.setToolTip(plain_tip(details))
        self.remarks.setVisible(bool(lines))

    def _show_notes(self, model: Any) -> None:
        notes = model.notes
        if notes.rows_without_target:
            self.Information.rows_without_target(count_words(notes.rows_without_target, "row"))
        for message, reasons in self._uses(notes).values():
            if reasons:
                message(names_words(list(reasons), 3), "\n".join(reasons_words(reasons)))
        if remarks := list_sampling_remarks(notes):
            self.Information.sampling(" ".join(remarks))
        if notes.text_categories:
            self.Warning.text_categories(names_words(notes.text_categories))
        if doubts := suspicions(self.data):
            self.Warning.suspicions("\n".join(doubts))
        for variable in find_role_variables(model.original_domain, Role.COUNT):
            self.Warning.counts(variable.name)
        if notes.row_keepers:
            self.Warning.keeps_rows(row_keepers_message(notes.row_keepers))
        elif message := model.format_identifier_warning():
            self.Warning.keeps_rows(message)

    def _report_settings(self) -> None:
        self.report_items([("Name", escape(self.effective_learner_name()))])
        self.report_items("Model parameters", self.get_learner_parameters())

    def _report_data(self) -> None:
        if self.data:
            features = names_words([variable.name for variable in self.data.domain.attributes], 30)
            self.report_items("Data", [("Rows", len(self.data)), ("Features", escape(features))])
