"""`python -m tests.stored.make`: store models and a workflow in today's format, with their results.

Run it when storage.FORMAT rises. The folder of a released format is never made again.
"""

import json
import os
import pickle

import numpy as np
import pandas as pd
from AnyQt.QtWidgets import QApplication
from Orange.data import Domain, StringVariable, Table, TimeVariable
from Orange.preprocess import Continuize, Discretize, Impute, Normalize
from orangewidget.widget import OWBaseWidget

from benchmarks.datasets import to_table
from orangecontrib.lrt import GuideForestLearner, LogisticTreeLearner, storage
from orangecontrib.lrt.ordinary.learner import OrdinaryLogisticLearner
from orangecontrib.lrt.ordinary.terms import Factor, as_terms, to_plain
from tests.canvas import WIDGETS, Canvas
from tests.stored.results import HOME, feed, model_results, settings_of, workflow_results
from tests.stress.generated import TREES, with_choices
from tests.tables import mixed_frame

CHOICES = {
    "angle": {"role": "cyclic", "period": 360},
    "visits": {"codes": [-99.0]},
    "zone": {"categories": True},
    "when": {"role": "ignore", "parts": ["hour", "weekday", "day"]},
    "town": {"role": "split", "categories": True},
    "n": {"role": "count"},
}
DERIVED = CHOICES | {"y": {"role": "ignore"}, "grade": {"role": "target", "categories": True}}
TERMS = ["x", "group", Factor("skewed", "log"), ("x", Factor("group", level="a"))]
SETTINGS = {
    "Variable Roles": {"choices": CHOICES, "auto_apply": False, "one_row_per_case": False},
    "Logistic Tree": {
        "learner_name": "Ours", "auto_apply": False, "target_class": "no", "node_model": "stepwise",
        "prune": False, "folds": 3, "se_rule": 1.0, "limit_depth": True, "max_depth": 2,
        "limit_leaf": True, "min_leaf": 30, "method": "lotus", "textbook": True,
        "stepwise_by": "aic", "alpha": 0.1, "criterion": "entropy", "prune_by": "deviance",
    },
    "GUIDE Forest": {
        "learner_name": "Woods", "auto_apply": False, "n_trees": 3, "limit_features": True,
        "max_features": 2, "limit_leaf": True, "min_leaf": 20,
    },
    "Logistic Models": {
        "saved_models": {
            "models": [
                ["Small", [[["z", "value", None]]]],
                ["Large", to_plain(as_terms(TERMS))],
            ],
            "selected": 1,
        },
        "target_class": "no", "against": "x", "groups": "group", "missing": "fill", "order": 3,
        "all_variables": True, "show_dots": False, "shown_tab": 1,
    },
    "Compare Classifiers": {
        "built_in": ["logistic"], "folds": 2, "repeats": 2, "score": "brier", "target_class": "no",
        "cut_off": 0.3, "shown_plot": 1,
    },
    "Logistic Tree Viewer": {
        "by_regressor": False, "depth_limit": 2, "direction": "left to right", "against": "bars",
        "target_class": "2",
    },
    "Export Model": {"form": 2},
}  # fmt: skip


def raw_table(seed, n):
    """As File would read it, before Variable Roles."""
    frame, rng = mixed_frame(seed, n).round(3), np.random.default_rng(seed)
    seconds = 1.7e9 + 60 * rng.integers(0, 500_000, n)
    visits, zone = np.where(rng.random(n) < 0.2, -99, rng.poisson(3, n)), rng.integers(1, 4, n)
    score = (visits < 0) + (zone == 2) + np.sin(seconds / 86_400 * 2 * np.pi) + rng.normal(size=n)
    more = {"visits": visits, "zone": zone, "n": rng.integers(1, 3, n)}
    more["grade"] = np.digitize(score, [0, 1.2])
    data = to_table(pd.concat([pd.DataFrame(more), frame], axis=1))
    data = data.add_column(TimeVariable("when", have_date=True, have_time=True), seconds)
    towns = rng.choice(["Ærø", "Łódź", "York"], n).astype(object)
    return data.add_column(StringVariable("town"), towns, to_metas=True)


def models(raw):
    def tree(*kind, **more):
        return LogisticTreeLearner(*kind, **{"max_depth": 2, "folds": 3, "se_rule": 0} | more)

    roled, derived = with_choices(raw, CHOICES), with_choices(raw, DERIVED)
    names = "x", "z", "skewed", "angle", "group"
    plain = roled.transform(Domain([roled.domain[own] for own in names], roled.domain.class_var))
    for kind in TREES:
        yield kind.replace(" ", "-"), tree(*kind.split()[::-1])(plain).pruned(3)
    yield "textbook", tree(textbook=True, prune=False)(plain)
    yield "normalised", tree("multiple", preprocessors=[Impute(), Continuize(), Normalize()])(plain)
    yield "discretised", tree("multiple", preprocessors=Discretize(), prune=False)(plain)
    yield "derived", tree("multiple", target_class="2", max_depth=1, prune=False)(derived)
    yield "classes", tree(prune=False, max_depth=3, min_leaf=50)(derived)
    surveyed = with_choices(raw, CHOICES | {"n": {"role": "weight"}, "visits": {"role": "group"}})
    yield "weighted", tree("multiple", max_depth=1, prune=False)(surveyed)
    yield "forest", GuideForestLearner(5)(plain)
    yield "forest-classes", GuideForestLearner(5)(derived)
    yield "ordinary", OrdinaryLogisticLearner(TERMS)(plain)
    yield "ordinary-derived", OrdinaryLogisticLearner(["visits", "zone"], "1", fill=True)(derived)


def workflow(folder):
    canvas = Canvas()
    for name in WIDGETS:
        canvas.add(name, name, SETTINGS[name])
    for name in "Logistic Tree", "GUIDE Forest", "Logistic Models", "Compare Classifiers":
        canvas.link("Variable Roles", "Data", name, "Data")
    canvas.link("Logistic Tree Viewer", "Model", "Export Model", "Model")
    feed(canvas, folder)

    viewer, comparison = canvas["Logistic Tree Viewer"], canvas["Compare Classifiers"]
    viewer.bar.leaves.chosen.emit(len(viewer.drawing.tree.leaves) - 1)
    viewer.pages.chosen.emit([2])
    viewer.pages.toggled.emit(1)
    viewer.depth_limit = 2
    comparison.page.select(np.arange(len(comparison.findings.predictions)) % 50 == 0)
    comparison.page.selection_changed.emit()
    canvas.settle()
    for name, widget in WIDGETS.items():
        settings = settings_of(canvas[name])
        usual = [key for key, value in settings.items() if value == getattr(widget, key)]
        assert not usual, f"{name} has these settings at their defaults: {usual}"
        canvas[name].savedWidgetGeometry = None
    (folder / "workflow.ows").write_bytes(canvas.save())
    results = workflow_results(canvas)
    canvas.close()
    return results


def main():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QApplication([])
    OWBaseWidget.saveSettings = lambda _: None  # or the odd settings would become defaults
    folder = HOME / f"format-{storage.FORMAT}"
    folder.mkdir()
    raw_table(0, 300).save(str(folder / "training.tab"))
    raw_table(1, 25).save(str(folder / "new.tab"))
    results = {"models": {}}
    for name, model in models(Table(str(folder / "training.tab"))):
        (folder / f"{name}.pkcls").write_bytes(pickle.dumps(model))
        results["models"][name] = model_results(model, folder)
    results["workflow"] = workflow(folder)
    text = json.dumps(results, indent=1, ensure_ascii=False)
    (folder / "results.json").write_text(text + "\n", "utf-8")
    application.quit()


if __name__ == "__main__":
    main()
