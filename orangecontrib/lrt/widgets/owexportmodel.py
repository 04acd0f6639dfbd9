"""The Export Model widget."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from AnyQt.QtCore import QEvent, QSize, Qt
from AnyQt.QtGui import QFontDatabase
from AnyQt.QtWidgets import QApplication, QFileDialog, QPlainTextEdit
from Orange.base import Model
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import TaskState
from Orange.widgets.widget import Input, Msg, OWWidget

from orangecontrib.lrt.describing.phrases import names_words
from orangecontrib.lrt.export import recipes
from orangecontrib.lrt.export.saving import save_text
from orangecontrib.lrt.model import LogisticTreeModel, require_tree
from orangecontrib.lrt.views.controls import open_roomy
from orangecontrib.lrt.views.rich_text import preformatted
from orangecontrib.lrt.views.theme import Theme
from orangecontrib.lrt.widgets import icon_path
from orangecontrib.lrt.widgets.background import BackgroundWidget

MOST_HIGHLIGHTED = 60_000  # characters; colouring more would hold up the window


class Form(NamedTuple):
    label: str
    file_name: str
    write: Callable[[LogisticTreeModel], tuple[str, list[str]]]  # the text, and columns to supply


FORMS = (
    Form("Python script that predicts", "model.py", LogisticTreeModel.script),
    Form("Python script that fits again", "refit.py", recipes.refit_script),
    Form("Rules in plain text", "rules.txt", lambda model: (recipes.rules(model), [])),
)


def run(form: Form, model: Model, _: TaskState) -> tuple[str, list[str]]:
    return form.write(require_tree(model))


class OWExportModel(BackgroundWidget):
    name = "Export Model"
    description = "Save a logistic tree as a Python script, or as rules."
    icon = icon_path("ExportModel")
    priority = 50
    keywords = "export model, python, script, code, rules"
    want_main_area = False

    class Inputs:
        model = Input("Model", Model)

    class Error(OWWidget.Error):
        cannot_export = Msg("{}")
        cannot_save = Msg("The file was not saved: {}.\nChoose another folder or name.")

    class Warning(OWWidget.Warning):
        computed = Msg("The script's data must hold these columns as Orange computed them: {}.")

    class Information(OWWidget.Information):
        saved = Msg("Saved as {}.")

    form: int = Setting(0)

    def __init__(self) -> None:
        super().__init__()
        self.model: Model | None = None
        self.text, self.folder = "", Path.home()
        labels = [form.label for form in FORMS]
        self.form_buttons = gui.radioButtons(
            self.controlArea, self, "form", labels, box="Export as", callback=self._write,
            orientation=Qt.Horizontal,
        )  # fmt: skip
        self.preview = QPlainTextEdit(readOnly=True, placeholderText="Connect a logistic tree.")
        self.preview.setFont(QFontDatabase.systemFont(QFontDatabase.FixedFont))
        self.controlArea.layout().addWidget(self.preview, 1)
        # Imported here, as it is slow to load and Orange imports every widget at start-up.
        from qtconsole.pygments_highlighter import PygmentsHighlighter

        self.highlighter = PygmentsHighlighter(self)
        self._match_theme()
        gui.rubber(self.buttonsArea)
        self.copy_button = gui.button(self.buttonsArea, self, "Copy", self.copy, autoDefault=False)
        self.save_button = gui.button(self.buttonsArea, self, "Save…", self.save, autoDefault=False)
        self._show("")
        open_roomy(self)

    def sizeHint(self) -> QSize:
        return QSize(900, 640)

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model = model
        self._write()

    def on_done(self, result: tuple[str, list[str]]) -> None:
        text, computed = result
        self._show(text)
        self.Warning.computed(names_words(computed), shown=bool(computed))

    def on_exception(self, error: Exception) -> None:
        self.Error.cannot_export(str(error))

    def copy(self) -> None:
        QApplication.clipboard().setText(self.text)

    def save(self) -> None:
        proposal = self.folder / FORMS[self.form].file_name
        name, _ = QFileDialog.getSaveFileName(self, "Save", str(proposal), f"*{proposal.suffix}")
        if not name:
            return
        self.Error.cannot_save.clear()
        self.Information.saved.clear()
        try:
            save_text(Path(name), self.text)
        except OSError as problem:
            self.Error.cannot_save(problem.strerror)
        else:
            self.folder = Path(name).parent
            self.Information.saved(Path(name).name)

    def send_report(self) -> None:
        self.report_name(FORMS[self.form].label)
        self.report_raw(preformatted(self.text))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.PaletteChange and hasattr(self, "highlighter"):
            self._match_theme()
        super().changeEvent(event)

    def _write(self) -> None:
        self.cancel()
        self.clear_messages()
        self._show("")
        if self.model is not None:
            self.start(run, FORMS[self.form], self.model)

    def _show(self, text: str) -> None:
        self.text = text
        is_code = FORMS[self.form].file_name.endswith(".py")
        self.highlighter.setDocument(None)
        self.preview.setLineWrapMode(
            QPlainTextEdit.NoWrap if is_code else QPlainTextEdit.WidgetWidth
        )
        self.preview.setPlainText(text)
        if is_code and len(text) <= MOST_HIGHLIGHTED:
            self.highlighter.setDocument(self.preview.document())
        for button in self.copy_button, self.save_button:
            button.setEnabled(bool(text))

    def _match_theme(self) -> None:
        dark = Theme.of(self.palette()).is_dark
        self.highlighter.set_style("monokai" if dark else "default")
        self.highlighter.rehighlight()
