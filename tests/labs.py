"""Do each lab as its sheet says. A lab yields, for each question, the figures of its answer."""

from collections import Counter

import numpy as np
from AnyQt.QtCore import Qt
from orangewidget.tests.utils import simulate

from orangecontrib.lrt.ordinary.inference import coefficients
from orangecontrib.lrt.ordinary.terms import as_terms


def regressor(node):
    (term,) = node.coefficients
    return term.removeprefix("log(").split(" ")[0]


def regressors(tree):
    return Counter(regressor(tree.nodes[k]) for k in tree.leaves if tree.nodes[k].coefficients)


def click_node(canvas, number):
    canvas["Logistic Tree Viewer"].pages.chosen.emit([number])
    canvas.settle()


def give_role(canvas, variable, role):
    roles = canvas["Variable Roles"]
    roles.filter.setText(variable)
    roles.table.selectAll()
    roles.table.role_chosen.emit(role)
    canvas.settle()


def first_tree(canvas):
    tree = canvas["Logistic Tree Viewer"].drawing.tree
    nodes = tree.nodes
    yield nodes[1].n, nodes[1].proportion
    yield nodes[1].split.variable, nodes[2].proportion, nodes[3].proportion
    assert len(canvas.received("Leaves")) == len(tree.leaves)
    split = nodes[2].split
    yield split.variable, split.threshold, 4 if "missing" in str(split) else 5
    click_node(canvas, 7)
    yield nodes[7].proportion, len(canvas.received("Selected loans"))
    yield regressor(nodes[6]), "rises" if min(nodes[6].coefficients.values()) > 0 else "falls"
    yield regressors(tree).most_common(1)[0][:1]
    yield ()


def sector(split):
    return [float(end) for end in str(split).split("[")[1].split("]")[0].split(",")]


def flights(canvas):
    roles, viewer = canvas["Variable Roles"], canvas["Logistic Tree Viewer"]
    cyclic = [(row.name, row.choice.period) for row in roles.sheet.rows if row.choice.period]
    yield len(cyclic), *(part for pair in cyclic for part in pair)
    data = canvas.received("Logistic Tree")
    missing = np.isnan(data.X).mean(axis=0)
    emptiest = data.domain[int(missing.argmax())].name
    assert emptiest in viewer.model.notes.split_only
    yield emptiest, missing.max()
    nodes = viewer.drawing.tree.nodes
    yield nodes[1].split.variable, *sector(nodes[1].split), nodes[2].proportion, nodes[3].proportion
    assert nodes[6].split.variable == "wind_dir"
    yield sector(nodes[6].split)
    yield nodes[12].n, nodes[13].n, nodes[6].n, 12 if "missing" in str(nodes[6].split) else 13
    click_node(canvas, 14)
    pressure = canvas.received("Selected flights").get_column("pressure")
    yield len(pressure), np.isnan(pressure).sum(), nodes[14].proportion, nodes[15].proportion
    give_role(canvas, "sched_dep_hour", "both")
    tree = viewer.drawing.tree
    most = regressors(tree)["sched_dep_hour"] > len(tree.leaves) / 2
    yield tree.nodes[1].split.variable, "most" if most else "few"


def compare(canvas):
    widget = canvas["Compare Classifiers"]
    tree = "Multiple logistic tree"

    def column(name):
        scores = widget.findings.scores
        return dict(zip(scores.get_column("Model"), scores.get_column(name), strict=True))

    losses = column("Log loss")
    yield [part for name in sorted(losses, key=losses.get) for part in (name, losses[name])]
    low, high = column("Log loss minus best low"), column("Log loss minus best high")
    others = [name for name in losses if name != tree]
    narrowest = min(others, key=lambda name: high[name] - low[name])
    yield narrowest, "is clear" if low[narrowest] > 0 else "is not clear"
    yield column("Size")[tree], column("Size")["Random forest"]
    yield column("Accuracy")[tree], np.mean(canvas.received("Compare Classifiers").Y == 0)
    before = column("Sensitivity")[tree], column("Specificity")[tree]
    widget.cut_off_control.number.setValue(0.25)
    canvas.settle()
    after = column("Sensitivity")[tree], column("Specificity")[tree]
    yield *before, *after, "unchanged" if column("Log loss") == losses else "changed"
    yield ()
    yield ()


def shown_scores(predictions, model):
    """AUC and log loss, from the foot of a Predictions window."""
    table = predictions.score_table
    cells = table.model
    row = cells.findItems(model)[0].row()
    shown = {
        cells.headerData(column, Qt.Horizontal): cells.item(row, column).text()
        for column in range(cells.columnCount())
        if not table.view.isColumnHidden(column)
    }
    return float(shown["AUC"]), float(shown["LogLoss"])


def pruning(canvas):
    pruned, unpruned = canvas["Pruned"], canvas["Unpruned"]
    seen, new = canvas["Seen loans"], canvas["New loans"]
    yield len(unpruned.model.tree.leaves), len(pruned.model.tree.leaves)
    for window in seen, new:
        yield *shown_scores(window, "Unpruned"), *shown_scores(window, "Pruned")
    yield ()
    errors = [step.cv_deviance for step in canvas["Logistic Tree Viewer"].drawing.tree.sequence]
    yield ("higher" if errors[0] > errors[-1] > min(errors) else "no higher",)
    pruned.controls.prune.click()
    pruned.controls.max_depth.setValue(1)
    canvas.settle()
    yield len(pruned.model.tree.leaves), *shown_scores(new, "Pruned")
    unpruned.node_model_buttons.buttons[0].click()
    canvas.settle()
    yield shown_scores(seen, "Unpruned")[1], shown_scores(new, "Unpruned")[1]


def predict_and_export(canvas):
    viewer, export = canvas["Logistic Tree Viewer"], canvas["Export Model"]
    applicants = canvas.received("Pick an applicant")
    names = list(applicants.get_column("Name"))
    predictions = canvas["Predictions"]
    simulate.combobox_activate_item(predictions.controls.shown_probs, "Classes known to the model")
    probabilities = predictions.predictors[0].results.unmapped_probabilities
    risk = dict(zip(names, probabilities[:, 1], strict=True))

    def leaf_of(name):
        canvas["Pick an applicant"].view.selectRow(names.index(name))
        canvas.settle()
        return viewer.placement.single_leaf

    worst, best = max(risk, key=risk.get), min(risk, key=risk.get)
    yield worst, risk[worst], best, risk[best]
    yield [sum(p > cut_off for p in risk.values()) for cut_off in (0.5, 0.25)]
    yield (leaf := leaf_of("Carla"),)
    node, carla = viewer.drawing.tree.nodes[leaf], applicants[names.index("Carla")]
    slope = node.coefficients["Amount"]
    yield node.intercept, slope, node.intercept + slope * carla["Amount"], risk["Carla"]
    yield leaf_of("Dev"), risk["Dev"]
    script = {"__name__": "model"}
    exec(export.text, script)
    export.form_buttons.buttons[2].click()
    canvas.settle()
    yield (export.text.count("logit P("),)
    row = {variable.name: carla[variable].value for variable in applicants.domain.attributes}
    yield (script["predict_proba"](row)["bad"],)
    yield ()


def selection_bias(canvas):
    methods = "CART", "Textbook", "Default"

    def nodes(method):
        return canvas[f"{method} tree"].drawing.tree.nodes

    def evidence(method, field):
        return [getattr(nodes(method)[1].evidence[name], field) for name in ("Town", "Smoker")]

    def split(method):
        found = nodes(method)
        return found[1].split.variable, *sorted(found[k].proportion for k in (2, 3))

    def switch_pruning():
        for method in "CART", "Default":
            canvas[method].controls.prune.click()
        canvas.settle()

    yield split("CART")
    yield evidence("CART", "improvement")
    yield sorted(list(nodes("Textbook")[1].evidence)[:2])
    yield *split("Default"), *evidence("Default", "score_1df")
    switch_pruning()
    yield [len(canvas[method].model.tree.leaves) for method in ("CART", "Default")]
    switch_pruning()
    give_role(canvas, "Smoker", "ignore")
    yield [split(method)[0] for method in methods[:2]]
    yield ()


def model_to_tree(canvas):
    models, comparison = canvas["Logistic Models"], canvas["Compare Classifiers"]

    def select(row):
        models.page.table.setCurrentCell(row, 1)
        canvas.settle()
        return models.study.model.estimates

    def odds_ratios(fit):
        return {row.name: row.odds_ratio for row in coefficients(fit)}

    def log_loss(name):
        scores = comparison.findings.scores
        return scores.get_column("Log loss")[list(scores.get_column("Model")).index(name)]

    age = coefficients(select(0))[1]
    yield age.estimate, age.p_value
    main = select(1)
    yield coefficients(main)[1].estimate, odds_ratios(main)["[Sex = male]"]
    yield ()
    models.page.copy_button.click()
    models.terms_box.added.emit(as_terms([("Sex", "Class")]))
    canvas.settle()
    test = dict(models.study.tests)["Main effects"]
    yield test.chi2, test.df
    models.page.stepwise_button.click()
    canvas.settle()
    fit = models.study.model.estimates
    yield fit.n_coefficients, fit.aic, main.aic
    nodes = canvas["Logistic Tree Viewer"].drawing.tree.nodes
    yield *(nodes[k].split.variable for k in (1, 2)), *(nodes[k].proportion for k in (5, 4, 6, 7))
    yield (max(range(4, 8), key=lambda k: abs(nodes[k].coefficients["Age"])),)
    stepwise = log_loss("Stepwise")
    select(1)
    yield log_loss("Simple logistic tree"), stepwise, log_loss("Main effects")


LABS = {
    "10-first-tree": first_tree,
    "20-flights": flights,
    "30-compare": compare,
    "40-pruning": pruning,
    "50-predict-and-export": predict_and_export,
    "60-selection-bias": selection_bias,
    "70-model-to-tree": model_to_tree,
}
