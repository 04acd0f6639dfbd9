"""Choosing another method in Logistic Tree, and reading its tree in the viewer."""

import pytest
from AnyQt.QtCore import Qt

from orangecontrib.lrt.widgets.owlogistictree import OWLogisticTree
from tests.orange.test_methods import DATA
from tests.tables import fit, table
from tests.widgets.test_owlogistictree import click
from tests.widgets.viewing import plain


def choose(bench, setting, name):
    combo = bench.widget.combos[setting]
    assert combo.isEnabled()
    assert combo.isVisible()
    while (steps := combo.findData(name) - combo.currentIndex()) != 0:
        bench.qtbot.keyClick(combo, Qt.Key_Down if steps > 0 else Qt.Key_Up)


def enabled(widget):
    names = "textbook", "alpha", "prune", "folds", "se_rule"
    controls = {name: getattr(widget.controls, name) for name in names} | widget.combos
    controls |= dict(
        zip(("simple", "multiple", "stepwise"), widget.node_model_buttons.buttons, strict=False)
    )
    return {name for name, control in controls.items() if control.isEnabled()} - {"method"}


def test_a_setting_that_the_method_ignores_is_disabled_and_kept(open_widget):
    bench = open_widget(OWLogisticTree)
    widget, pruning, leaves = bench.widget, {"prune", "folds", "se_rule"}, {"simple", "multiple"}
    assert enabled(widget) == {"textbook", "stepwise", *pruning, *leaves}
    assert not widget.controls.alpha.isVisible()
    assert not widget.combos["criterion"].isVisible()
    click(bench, widget.node_model_buttons.buttons[2])
    choose(bench, "method", "lotus")
    assert enabled(widget) == {"stepwise", "stepwise_by", *pruning, *leaves}
    choose(bench, "method", "mob")
    assert enabled(widget) == {"alpha", "textbook", *leaves}
    assert not widget.controls.prune.isChecked()
    choose(bench, "method", "cart")
    assert enabled(widget) == {"criterion", "prune_by", *pruning}
    assert widget.node_model_buttons.buttons[3].isChecked()
    click(bench, widget.controls.prune)
    assert enabled(widget) == {"criterion", "prune"}
    choose(bench, "method", "guide")
    assert widget.node_model_buttons.buttons[2].isChecked()
    assert bench.output("learner").node_model == "stepwise"


def test_the_choices_reach_the_model_the_report_and_the_workflow(open_widget):
    bench = open_widget(OWLogisticTree)
    click(bench, bench.widget.node_model_buttons.buttons[2])
    choose(bench, "stepwise_by", "aic")
    choose(bench, "method", "mob")
    for key in Qt.Key_Up, Qt.Key_Return:
        bench.qtbot.keyClick(bench.widget.controls.alpha, key)
    mob = open_widget(OWLogisticTree, bench.settings())
    choose(bench, "method", "cart")
    choose(bench, "criterion", "entropy")
    choose(bench, "prune_by", "deviance")
    reopened = open_widget(OWLogisticTree, bench.settings())
    reopened.send("data", DATA)
    chosen = {"method": "cart", "criterion": "entropy", "prune_by": "deviance"}
    assert str(reopened.output("model")) == str(fit(DATA, **chosen))
    assert reopened.output("learner").stepwise_by == "aic"
    report = dict(reopened.widget.get_learner_parameters())
    assert (report["Method"], report["Model in each leaf"][:8]) == ("CART, entropy", "Constant")
    assert report["Pruning"].endswith("by deviance")
    report = dict(mob.widget.get_learner_parameters())
    assert (report["Method"], report["Pruning"]) == ("MOB, at the significance level 0.06", "none")
    assert mob.settings()["prune"]


@pytest.mark.parametrize(
    ("settings", "reason", "header", "detail", "verdict", "axis"),
    [
        (
            {"method": "lotus"},
            "most significant",
            "χ²",
            "for the trend",
            "Cross-validation chose",
            "held-out rows (deviance)",
        ),
        (
            {"method": "mob"},
            "least stable",
            "Statistic",
            "sup-LM = ",
            "MOB is not pruned",
            "training rows (deviance)",
        ),
        (
            {"method": "cart"},
            "Gini index the most",
            "Improvement",
            "best split of z",
            "One proportion is not",
            "Misclassified held-out rows",
        ),
        (
            {"node_model": "stepwise"},
            "split on",
            "Pattern (χ²)",
            "Too low",
            "Cross-validation chose",
            "held-out rows (deviance)",
        ),
    ],
)
def test_the_viewer_speaks_of_the_trees_own_method(
    open_viewer, settings, reason, header, detail, verdict, axis
):
    model = fit(DATA, folds=3, max_depth=3, **settings)
    viewer = open_viewer(model, DATA)
    assert set(model.tree.nodes) == set(viewer.items)
    assert "P(y = yes)" in viewer.written()
    viewer.turn_to("Why this split")
    page, evidence = viewer.pages.split_page, model.tree.nodes[1].evidence
    rows = page.ranking.model()
    assert reason in page.reason.toPlainText()
    assert [rows.index(at, 0).data() for at in range(rows.rowCount())] == list(evidence)
    assert rows.headerData(1, Qt.Horizontal) == header
    page.ranking.selectRow(list(evidence).index("z"))
    assert detail in page.table.toPlainText()
    viewer.turn_to("Pruning")
    page = viewer.pages.size_page
    assert verdict in page.verdict.toPlainText()
    assert axis in plain(page.plot.plotItem.getAxis("left").labelText)
    viewer.choose("leaves", "1")
    assert viewer.output("model").tree.leaves == [1]


def test_a_mob_leaf_says_that_no_test_was_significant(open_viewer):
    viewer = open_viewer(fit(table([0, 1, 1, 0] * 50, x=range(200)), method="mob"))
    viewer.turn_to("Why this split")
    assert "not split: no test is significant" in viewer.pages.split_page.reason.toPlainText()
    viewer.turn_to("Pruning")
    assert "is enough for MOB" in viewer.pages.size_page.verdict.toPlainText()


def test_a_guide_branch_that_ends_for_lack_of_evidence_says_so(open_viewer):
    model = fit(table([0, 1, 1, 0] * 100, x=range(400)), prune=False)
    leaf = max(model.tree.leaves, key=lambda number: model.tree.nodes[number].n)
    viewer = open_viewer(model)
    viewer.turn_to("Why this split")
    viewer.click(leaf)
    assert "passes the check, here or in the node" in viewer.pages.split_page.reason.toPlainText()
