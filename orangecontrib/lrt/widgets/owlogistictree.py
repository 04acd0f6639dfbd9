"""The Logistic Tree widget."""

from functools import partial
from html import escape
from typing import Any

import numpy as np
from AnyQt.QtCore import QSignalBlocker, Qt
from AnyQt.QtWidgets import QComboBox, QLabel, QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import TaskState
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.utils.signals import Output
from Orange.widgets.widget import Msg

from orangecontrib.lrt.describing.phrases import count_words, event_words, reasons_words
from orangecontrib.lrt.engine.settings import DEEPEST
from orangecontrib.lrt.learner import LogisticTreeLearner
from orangecontrib.lrt.model import LogisticTreeModel
from orangecontrib.lrt.preparing.training import Notes, target_problem
from orangecontrib.lrt.views.controls import NarrowCombo
from orangecontrib.lrt.views.rich_text import preformatted
from orangecontrib.lrt.widgets import icon_path
from orangecontrib.lrt.widgets.background import reporter
from orangecontrib.lrt.widgets.background_learner import BackgroundLearner

NODE_MODELS = {
    "simple": ("Simple: the best single variable", "One curve a leaf: the easiest to read."),
    "multiple": ("Multiple: all variables", "Fewer leaves, and usually the best predictions."),
    "stepwise": ("Stepwise: a few, chosen by", "Short equations. BIC keeps fewer terms than AIC."),
    "constant": ("Constant: the proportion alone", "An ordinary classification tree."),
}
# Where a method gives a node model another meaning.
OWN_NODE_MODELS = {
    ("lotus", "multiple"): ("Multiple: all numeric variables", "LOTUS fits no categories."),
    ("mob", "simple"): (
        "Fixed: all numeric variables",
        "MOB fits the same regressors in every leaf. Choose them in Variable Roles.",
    ),
}
METHODS = {
    "guide": "GUIDE (recommended)",
    "lotus": "LOTUS: tests beyond a trend",
    "mob": "MOB: tests of stable coefficients",
    "cart": "CART: tries every split",
}
TEXTBOOK_TOOLTIPS = {
    "guide": "Loh's chapter as printed. It favours variables with many categories,\n"
    "and usually predicts less well.",
    "mob": "The statistic of R's partykit, which also tests among equal values.\n"
    "It splits on noise if the order of the rows follows the outcome.",
}
CRITERIA = {"gini": "Gini index", "entropy": "entropy"}
LOSSES = {"misclassification": "misclassification", "deviance": "deviance"}
STEPWISE_CRITERIA = {"bic": "BIC", "aic": "AIC"}


def _run_fit(learner: LogisticTreeLearner, data: Table, state: TaskState) -> LogisticTreeModel:
    model = learner(data, reporter(state, stop=90))
    model.compute_estimates(partial(reporter(state, start=90), 0, "Estimating coefficients"))
    return model


class OWLogisticTree(BackgroundLearner):
    name = "Logistic Tree"
    description = "Split the data, and fit a logistic regression in each part."
    icon = icon_path("LogisticTree")
    priority = 10
    keywords = "logistic regression tree, guide, lotus, mob, cart, stepwise, model tree, lrt"

    LEARNER = LogisticTreeLearner
    model: LogisticTreeModel | None

    class Outputs(OWBaseLearner.Outputs):
        leaves = Output("Leaves", Table)
        coefficients = Output("Coefficients", Table, explicit=True)

    class Error(OWBaseLearner.Error):
        out_of_memory = Msg("Out of memory.\nUse fewer rows or columns, or the simple model.")

    class Information(BackgroundLearner.Information):
        split_only = Msg("Used for splitting only: {}.\n{}")

    # By name, and kept while the data has no such class, for when it comes back.
    target_class: str = Setting("", schema_only=True)
    node_model: str = Setting("simple")
    prune: bool = Setting(True)
    folds: int = Setting(10)
    se_rule: float = Setting(0.5)
    limit_depth: bool = Setting(False)
    max_depth: int = Setting(4)
    limit_leaf: bool = Setting(False)
    min_leaf: int = Setting(50)
    method: str = Setting("guide")
    textbook: bool = Setting(False)
    stepwise_by: str = Setting("bic")
    alpha: float = Setting(0.05)
    criterion: str = Setting("gini")
    prune_by: str = Setting("misclassification")

    def add_main_layout(self) -> None:
        self.combos: dict[str, QComboBox] = {}  # by the setting that each one holds
        box = gui.vBox(self.controlArea, "Predict the probability of")
        self.event_combo = NarrowCombo(24)
        self.event_combo.activated.connect(self._event_chosen)
        box.layout().addWidget(self.event_combo)
        self._list_events()

        self._add_node_models()
        self._add_size()
        self._add_method()
        self._follow_method()
        self.add_result_box()

    @OWBaseLearner.Inputs.data
    def set_data(self, data: Table | None) -> None:
        super().set_data(data)
        self.learner = None  # its event depends on the data
        self._list_events()

    def create_learner(self) -> LogisticTreeLearner:
        return LogisticTreeLearner(
            node_model=self.node_model,
            max_depth=self.max_depth if self.limit_depth else None,
            min_leaf=self.min_leaf if self.limit_leaf else None,
            prune=self.prune,
            folds=self.folds,
            se_rule=self.se_rule,
            target_class=self.event_combo.currentData(),
            textbook=self.textbook,
            preprocessors=self.preprocessors,
            method=self.method,
            stepwise_by=self.stepwise_by,
            alpha=self.alpha,
            criterion=self.criterion,
            prune_by=self.prune_by,
        )

    def get_learner_parameters(self) -> list[tuple[str, Any]]:
        learner = self.learner or self.create_learner()
        settings = learner.settings()
        leaf, method = self._node_model_words(settings.node_model)[0], settings.method.upper()
        pruning = (
            f"{settings.folds}-fold cross-validation, within {settings.se_rule:g} SE of the best"
        )
        if settings.node_model == "stepwise":
            leaf += f" {settings.stepwise_by.upper()}"
        if settings.method == "guide":
            method += ", as in the textbook" * settings.textbook
        elif settings.method == "mob":
            method += f", at the significance level {settings.alpha:g}"
            method += ", as in the textbook" * settings.textbook
        elif settings.method == "cart":
            method += f", {CRITERIA[settings.criterion]}"
            pruning += f", by {settings.prune_by}"
        return [
            ("Probability of", escape(learner.target_class or self.event_combo.itemText(0))),
            ("Model in each leaf", leaf),
            ("Pruning", pruning if settings.prune else "none"),
            (
                "Greatest depth",
                "automatic" if learner.max_depth is None else str(learner.max_depth),
            ),
            ("Fewest rows in a leaf", learner.min_leaf or "automatic"),
            ("Method", method),
        ]

    def send_report(self) -> None:
        self._report_settings()
        if self.model is not None:
            self.report_name("Tree")
            self.report_raw(preformatted(str(self.model)))
            notes = [escape(line) for line in reasons_words(self.model.notes.split_only)]
            self.report_items([("Used for splitting only", "; ".join(notes))])
        self._report_data()

    def _add_node_models(self) -> None:
        self._node_model_index = 0
        box = self.node_model_buttons = gui.radioButtons(
            self.controlArea, self, "_node_model_index", box="Model in each leaf",
            callback=self._node_model_chosen,
        )  # fmt: skip
        for name in NODE_MODELS:
            row = gui.hBox(box)
            gui.appendRadioButton(box, name, insertInto=row)
            if name == "stepwise":
                self._add_combo(row, "stepwise_by", STEPWISE_CRITERIA)

    def _add_size(self) -> None:
        box = gui.vBox(self.controlArea, "Size of the tree")
        gui.checkBox(
            box, self, "prune", "Prune by cross-validation", callback=self._choice_changed,
            tooltip="Keep only the splits that help to predict held-out rows.",
        )  # fmt: skip
        self._pruning, spin = gui.indentedBox(box), self._spin_style()
        gui.spin(self._pruning, self, "folds", 2, 100, label="Folds:", **spin)
        gui.doubleSpin(
            self._pruning, self, "se_rule", 0, 5, 0.25, label="Margin, in standard errors:",
            decimals=2, tooltip="The smallest tree within this margin of the best is taken.",
            **spin,
        )  # fmt: skip
        for label, limit, value, low, high in (
            ("Limit the depth to:", "limit_depth", "max_depth", 0, DEEPEST),
            ("Fewest rows in a leaf:", "limit_leaf", "min_leaf", 1, 10**6),
        ):
            gui.spin(
                box, self, value, low, high, label=label, checked=limit,
                checkCallback=self.settings_changed,
                tooltip="Unless ticked, this is chosen to suit the data.", **spin,
            )  # fmt: skip

    def _add_method(self) -> None:
        box = gui.vBox(self.controlArea, "Method")
        self._add_combo(box, "method", METHODS)
        label = "Follow the textbook to the letter"
        gui.checkBox(box, self, "textbook", label, callback=self.settings_changed)
        own = self._method_options = {name: gui.vBox(box) for name in ("mob", "cart")}
        gui.doubleSpin(
            own["mob"], self, "alpha", 0.001, 1, 0.01, label="Significance level:", decimals=3,
            tooltip="A node is split if its best test has an adjusted p-value of at most this.",
            **self._spin_style(),
        )  # fmt: skip
        for label, name, choices in (
            ("Split by:", "criterion", CRITERIA),
            ("Prune by:", "prune_by", LOSSES),
        ):
            row = gui.hBox(own["cart"])
            row.layout().addWidget(QLabel(label))
            self._add_combo(row, name, choices)

    def _spin_style(self) -> dict[str, Any]:
        return {"alignment": Qt.AlignRight, "controlWidth": 70, "callback": self.settings_changed}

    def _add_combo(self, box: QWidget, setting: str, choices: dict[str, str]) -> None:
        """The setting holds the choice's name, which outlasts any change in its wording."""
        combo = self.combos[setting] = QComboBox()
        for name, label in choices.items():
            combo.addItem(label, name)
        combo.setCurrentIndex(combo.findData(getattr(self, setting)))

        def chosen() -> None:
            setattr(self, setting, combo.currentData())
            self._choice_changed()

        combo.activated.connect(chosen)
        box.layout().addWidget(combo)

    def _choice_changed(self) -> None:
        self._follow_method()
        self.settings_changed()

    def _follow_method(self) -> None:
        """Show the settings in effect. A choice that the method overrules is kept for later."""
        settings = self.create_learner().settings()
        self._node_model_index = list(NODE_MODELS).index(settings.node_model)
        for name, button in zip(NODE_MODELS, self.node_model_buttons.buttons, strict=True):
            label, tip = self._node_model_words(name)
            button.setText(label)
            button.setToolTip(tip)
            button.setEnabled(name != "stepwise" or self.method != "mob")
        self.node_model_buttons.setEnabled(self.method != "cart")
        self.combos["stepwise_by"].setEnabled(settings.node_model == "stepwise")
        with QSignalBlocker(self.controls.prune):
            self.controls.prune.setChecked(settings.prune)
        self.controls.prune.setEnabled(self.method != "mob")
        self._pruning.setEnabled(settings.prune)
        self.combos["prune_by"].setEnabled(settings.prune)
        self.controls.textbook.setToolTip(TEXTBOOK_TOOLTIPS.get(self.method, ""))
        self.controls.textbook.setEnabled(self.method in TEXTBOOK_TOOLTIPS)
        self.controls.textbook.setVisible(self.method in TEXTBOOK_TOOLTIPS)
        for method, options in self._method_options.items():
            options.setEnabled(method == self.method)
            options.setVisible(method == self.method)

    def _node_model_words(self, name: str) -> tuple[str, str]:
        return OWN_NODE_MODELS.get((self.method, name), NODE_MODELS[name])

    def _start_fit(self) -> None:
        self.start(_run_fit, self.learner, self.data)

    def _send_model(self) -> None:
        if self.task is None:  # a running fit will send its own
            super()._send_model()
            self.Outputs.leaves.send(self.model and self.model.leaves_table())
            self.Outputs.coefficients.send(self.model and self.model.get_coefficients_table())

    def _list_events(self) -> None:
        combo = self.event_combo
        combo.clear()
        if self.data is None or target_problem(self.data.domain):
            combo.addItem("The second class, or each of several", None)
            combo.setEnabled(False)
            return
        combo.setEnabled(True)
        target = self.data.domain.class_var
        codes = np.unique(self.data.get_column(target))
        present = [target.values[int(code)] for code in codes[~np.isnan(codes)]]
        if len(present) == 2:
            combo.addItem(f"{target.name} = {present[1]} (automatic)", None)
        else:
            combo.addItem("Each class, with a tree of its own", None)
        for value in present:
            combo.addItem(f"{target.name} = {value}", value)
        combo.setCurrentIndex(max(combo.findData(self.target_class), 0))

    def _event_chosen(self) -> None:
        self.target_class = self.event_combo.currentData() or ""
        self.settings_changed()

    def _node_model_chosen(self) -> None:
        self.node_model = list(NODE_MODELS)[self._node_model_index]
        self._choice_changed()

    def _show_summary(self, model: LogisticTreeModel) -> None:
        trees = model.trees
        leaves = count_words(sum(len(tree.leaves) for tree in trees.values()), "leaf", "leaves")
        self.summary.setText(leaves if len(trees) == 1 else f"{len(trees)} trees, {leaves}")
        events = (escape(event_words(model.domain.class_var.name, event)) for event in trees)
        self.summary.setToolTip(f"<p>{'<br>'.join(events)}</p>")

    def _uses(self, notes: Notes) -> dict[str, tuple[Msg, dict[str, str]]]:
        split_only = self.Information.split_only, notes.split_only
        return {"Splitting only": split_only, **super()._uses(notes)}
