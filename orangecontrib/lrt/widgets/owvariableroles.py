"""The Variable Roles widget."""

from collections.abc import Callable
from html import escape
from typing import Any, NamedTuple

from AnyQt.QtCore import QSize
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import TaskState
from Orange.widgets.utils.signals import Input, Output
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Msg, OWWidget

from orangecontrib.lrt.choosing.choice_words import code_counts_words
from orangecontrib.lrt.choosing.choices import Sheet, Stored, apply_suggestions, stored_codes
from orangecontrib.lrt.choosing.labelling import labelled
from orangecontrib.lrt.choosing.profiles import Profile, profile_table, with_codes_applied
from orangecontrib.lrt.choosing.training_facts import (
    get_facts_key,
    get_sampling_error,
    measure_training_facts,
)
from orangecontrib.lrt.choosing.variable_choice import Choice, Row, as_suggested, with_role
from orangecontrib.lrt.describing.phrases import count_words, names_words, reasons_words
from orangecontrib.lrt.preparing.expansion import Expansion, expand_counts, plan_expansion
from orangecontrib.lrt.roles import Facts
from orangecontrib.lrt.views.controls import open_roomy
from orangecontrib.lrt.views.roles.editor import PromptLine, RolesEditor
from orangecontrib.lrt.views.roles.item_model import HEADERS, Column, RolesModel
from orangecontrib.lrt.views.roles.table import RolesTable
from orangecontrib.lrt.widgets import icon_path
from orangecontrib.lrt.widgets.background import BackgroundWidget, reporter

MOST_ROWS_REPORTED = 200
_REPORTED = Column.NAME, Column.TYPE, Column.MISSING, Column.VALUES, Column.ROLE, Column.USE


class Result(NamedTuple):
    profiles: list[Profile]
    facts: dict[str, Facts] | None
    sampling_error: str
    output: Table | None
    expansion: Expansion | None  # None if the output has no valid count to expand


def run(
    data: Table,
    sheet: Sheet | None,
    stored: Stored,
    remeasure: bool,
    send: bool,
    expand: bool,
    state: TaskState,
) -> Result:
    """Whatever is outstanding of the work that reads the table's values."""
    check = reporter(state)
    profiles = sheet.profiles if sheet else profile_table(data, check)
    profiles = with_codes_applied(data, profiles, stored_codes(stored), check)
    if sheet is None or profiles is not sheet.profiles:
        sheet = Sheet(profiles, stored)
    output = labelled(data, sheet, check)
    facts = measure_training_facts(data, sheet, output, check) if remeasure else None
    sampling_error = get_sampling_error(output)
    expansion = plan_expansion(output)
    if send and expand and expansion and not expansion.exceeds_limit:
        check()
        output = expand_counts(output)
    return Result(profiles, facts, sampling_error, output if send else None, expansion)


class OWVariableRoles(BackgroundWidget):
    name = "Variable Roles"
    description = "Say which variables split, fit or are cyclic, and choose the target."
    icon = icon_path("VariableRoles")
    priority = 5
    keywords = (
        "variable roles, cyclic, periodic, angle, period, count, frequency, weight, survey, group, "
        "reference, target, guide, missing"
    )

    want_main_area = False

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table)

    class Error(OWWidget.Error):
        out_of_memory = Msg("Out of memory.\nUse fewer rows or columns.")
        failed = Msg("The data could not be read.\n{}")

    class Warning(OWWidget.Warning):
        no_target = Msg("There is no target yet. Give one variable the role Target.")
        several_targets = Msg("There are several targets. Choose Target again for the one to keep.")
        numeric_target = Msg("The target is numeric. Treat it as categories, or choose another.")
        unsuited = Msg("Earlier choices do not suit this data, and are not applied: {}.\n{}")
        mislabelled = Msg("An invalid role, period or reference in the input is dropped: {}.")
        invalid_sampling = Msg("{}")
        counts_kept = Msg(
            "The counts are kept, so the scores of Test and Score and Predictions would mislead."
            "\nThey take each row for one case. {}"
        )

    class Information(OWWidget.Information):
        counts_expanded = Msg("{}")

    settings_version = 2
    # By name, and kept while the data has no such variable, for when it comes back.
    choices: Stored = Setting({}, schema_only=True)
    one_row_per_case: bool = Setting(True, schema_only=True)
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.sheet: Sheet | None = None
        self._facts: dict[str, Facts] = {}
        self._facts_are_stale = self._output_is_due = False

        self.model = RolesModel(self)
        top = gui.hBox(self.controlArea)
        self.filter = PromptLine("Filter by name, type or role")
        self.filter.textChanged.connect(self._filter_changed)
        top.layout().addWidget(self.filter, 1)
        self.suggest_button = gui.button(
            top, self, "", self._take_suggestions, autoDefault=False,
            tooltip="Apply the suggestions in the rows that the filter shows.",
        )  # fmt: skip

        self.table = RolesTable(self.model)
        self.editor = RolesEditor()
        self.controlArea.layout().addWidget(self.table, 1)
        self.controlArea.layout().addWidget(self.editor)
        self.table.selection_changed.connect(self._show_selection)
        self.table.role_chosen.connect(self._role_chosen)
        self.table.suggestion_taken.connect(lambda row: self._edit([row], as_suggested))
        self.editor.edited.connect(lambda change: self._edit(self.table.selected_rows(), change))

        self.reset_button = gui.button(
            self.buttonsArea, self, "Reset Selected", self._reset_selected, autoDefault=False,
            tooltip="Return the selected variables to how the input has them.",
        )  # fmt: skip
        self.reset_all_button = gui.button(
            self.buttonsArea, self, "Reset All", lambda: self._store({}), autoDefault=False,
            tooltip="Forget every choice, also those made for other data.",
        )  # fmt: skip
        self.expand_checkbox = gui.checkBox(
            self.buttonsArea,
            self,
            "one_row_per_case",
            "Write counts out as one row per case",
            callback=self._apply_expansion_setting,
            tooltip="Orange's own learners and scores take each row for one case.",
        )
        gui.rubber(self.buttonsArea)
        gui.auto_apply(self.buttonsArea, self, "auto_apply")
        self._show_sheet()
        open_roomy(self)

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        if version == 1:
            # Later widgets store selections by row index, which expansion would invalidate.
            roles = [choice.get("role") for choice in settings.get("choices", {}).values()]
            settings["one_row_per_case"] = "count" not in roles

    def sizeHint(self) -> QSize:
        return QSize(1100, 660)

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data, self.sheet = data, None
        self._facts, self._facts_are_stale = {}, True
        self.Warning.invalid_sampling.clear()
        self._show_expansion(None)
        self._show_sheet()
        self.commit.now()

    @gui.deferred
    def commit(self) -> None:
        self._output_is_due = True
        self._start_work()

    def on_done(self, result: Result) -> None:
        is_new = self.sheet is None
        if result.facts is not None:
            self._facts, self._facts_are_stale = result.facts, False
        # An edit restarts any work that changes the profiles, so these are not out of date.
        reprofiled = self.sheet is None or result.profiles is not self.sheet.profiles
        if reprofiled or result.facts is not None:
            self.sheet = Sheet(result.profiles, self.choices, self._facts)
            self._show_sheet(is_new)
        self.Warning.invalid_sampling(result.sampling_error, shown=bool(result.sampling_error))
        if result.output is not None:
            self._output_is_due = False
            self._show_expansion(result.expansion)
            self.Outputs.data.send(result.output)

    def on_exception(self, error: Exception) -> None:
        if isinstance(error, MemoryError):
            self.Error.out_of_memory()
        else:
            self.Error.failed(error)
        self._show_expansion(None)
        self.Outputs.data.send(None)

    def send_report(self) -> None:
        if self.sheet is None or self.data is None:
            return
        rows = self.sheet.rows
        self.report_items([("Rows", f"{len(self.data):,}"), ("Variables", f"{len(rows):,}")])
        for message in self.Information.counts_expanded, self.Warning.counts_kept:
            if message.is_shown():
                self.report_paragraph(escape(str(message)))
        if len(rows) > MOST_ROWS_REPORTED:
            rows = [row for row in rows if row.choice != Choice()]
            others = count_words(len(self.sheet.rows) - len(rows), "variable")
            self.report_paragraph(f"Not listed: {others} with the automatic role.")
        lines = ["".join(f'<th align="left">{HEADERS[column][0]}</th>' for column in _REPORTED)]
        for row in rows:
            texts = (escape(self.model.text(row, column)) for column in _REPORTED)
            lines.append("".join(f"<td>{text}</td>" for text in texts))
        self.report_raw(f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>")
        for row in rows:
            if row.choice.codes:
                counts = code_counts_words(row.profile)
                self.report_paragraph(escape(f"Missing codes of {row.name}: {counts}."))

    def _start_work(self) -> None:
        self.Error.out_of_memory.clear()
        self.Error.failed.clear()
        if self.data is None:
            self.cancel()
            self.Outputs.data.send(None)
        else:
            stale, due = self._facts_are_stale, self._output_is_due
            self.start(run, self.data, self.sheet, self.choices, stale, due, self.one_row_per_case)

    def _edit(self, rows: list[Row], change: Callable[[Row], Choice]) -> None:
        if self.sheet is not None:
            self._store(self.sheet.edited(rows, change))

    def _role_chosen(self, role: str) -> None:
        self._edit(self.table.selected_rows(), lambda row: with_role(row, role))

    def _take_suggestions(self) -> None:
        if self.sheet is not None:
            self._store(apply_suggestions(self.sheet, self.model.shown))

    def _apply_expansion_setting(self) -> None:
        self.commit.deferred()
        if not self.auto_apply and self.task is not None:
            self._start_work()  # the running task has the previous setting

    def _reset_selected(self) -> None:
        if self.sheet is not None:
            self._store(self.sheet.reset(self.table.selected_rows()))

    def _store(self, choices: Stored) -> None:
        if choices == self.choices:
            self._show_selection()
            return
        self.choices = choices
        if self.sheet is not None:
            previous_key = get_facts_key(self.sheet)
            self.sheet = Sheet(self.sheet.profiles, choices, self._facts)
            self._facts_are_stale |= get_facts_key(self.sheet) != previous_key
        self._show_sheet()
        self.commit.deferred()
        if not self.auto_apply and self._facts_are_stale:
            self._start_work()

    def _filter_changed(self, text: str) -> None:
        self.model.set_filter(text)
        self.table.fit_columns(only_widen=True)
        self._show_suggestions()

    def _show_sheet(self, is_new: bool = False) -> None:
        self.model.set_rows(self.sheet.rows if self.sheet else [])
        self.expand_checkbox.setVisible(bool(self.sheet and self.sheet.with_role("count")))
        self.table.fit_columns(only_widen=not is_new)
        self.reset_all_button.setEnabled(bool(self.choices))
        self._show_selection()
        self._show_suggestions()
        self._show_warnings()

    def _show_selection(self) -> None:
        rows = self.table.selected_rows()
        self.editor.show_rows(rows)
        self.reset_button.setEnabled(any(row.name in self.choices for row in rows))

    def _show_suggestions(self) -> None:
        count = sum(row.suggestion is not None for row in self.model.shown)
        text = f"Apply {count_words(count, 'Suggestion')}" if count else "No Suggestions"
        self.suggest_button.setText(text)
        self.suggest_button.setEnabled(count > 0)

    def _show_expansion(self, expansion: Expansion | None) -> None:
        """Say what became of the counts in the output."""
        self.Information.counts_expanded.clear()
        self.Warning.counts_kept.clear()
        if expansion is None:
            return
        if expansion.exceeds_limit:
            self.Warning.counts_kept(
                f"'{expansion.count_name}' counts {expansion.case_count:,.15g} cases, and this "
                f"table can be written out to at most {expansion.max_row_count:,} rows. Use "
                "Compare Classifiers, which reads counts, as Logistic Tree does."
            )
        elif not self.one_row_per_case:
            self.Warning.counts_kept(f"Tick '{self.expand_checkbox.text()}'.")
        else:
            self.Information.counts_expanded(
                f"The counts in '{expansion.count_name}' are written out as one row per case: "
                f"{count_words(expansion.case_count, 'row')} from {expansion.row_count:,}."
            )

    def _show_warnings(self) -> None:
        warnings = self.Warning
        for message in (
            warnings.no_target,
            warnings.several_targets,
            warnings.numeric_target,
            warnings.unsuited,
            warnings.mislabelled,
        ):
            message.clear()
        if self.sheet is None:
            return
        targets, unsuited = self.sheet.with_role("target"), self.sheet.unsuited
        self.Warning.no_target(shown=not targets)
        self.Warning.several_targets(shown=len(targets) > 1)
        self.Warning.numeric_target(shown=len(targets) == 1 and not targets[0].categorical)
        if unsuited:
            self.Warning.unsuited(names_words([*unsuited], 3), "\n".join(reasons_words(unsuited)))
        if self.sheet.mislabelled:
            self.Warning.mislabelled(names_words([*dict.fromkeys(self.sheet.mislabelled)], 3))
