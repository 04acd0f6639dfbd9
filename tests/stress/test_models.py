"""What must hold of every model, whatever the table, the roles and the settings."""

import pickle
import re

import numpy as np
import pytest

from orangecontrib.lrt import GuideForestModel, LogisticTreeModel
from orangecontrib.lrt.explaining.curves import curve_of
from orangecontrib.lrt.explaining.pruning import pruning_verdict
from orangecontrib.lrt.explaining.reasons import reasons_of, split_reason
from orangecontrib.lrt.preparing.training import labelled_rows
from orangecontrib.lrt.roles import IDENTIFIER_REASON
from orangecontrib.lrt.widgets.owlogistictreeviewer import OWLogisticTreeViewer
from tests.stress import IS_LONG
from tests.stress.generated import KINDS, TREES, any_learner, awkward_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

REFUSALS = re.compile(
    "has only one class|No row has|Every row has weight 0|no usable predictor|needs values"
    "|left without the rows that|has no values|in one group"
)


def fitted(kind, seed, **size):
    """A model and its data. A table that is rightly refused makes way for the next."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    for _ in range(20):
        data = awkward_table(rng, **size)
        learner = any_learner(rng, kind, data)
        try:
            return learner(data), data, learner
        except ValueError as refusal:
            if not REFUSALS.search(str(refusal)):
                raise
    pytest.fail("every table was refused")


def check(model, data, learner):
    probabilities = model(data, model.Probs)
    assert np.all((probabilities > 0) & (probabilities < 1))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert not re.search(r"\bnan\b", str(model))

    saved = pickle.dumps(model)
    assert b"numpy._core" not in saved
    loaded = pickle.loads(saved)
    assert str(loaded) == str(model)
    np.testing.assert_allclose(loaded(data, model.Probs), probabilities, atol=1e-12)

    if isinstance(model, LogisticTreeModel):
        check_counts(model, data)
        check_explanations(model)
        check_script(model, data[:300])
    if isinstance(model, GuideForestModel) and sum(model.class_counts) < 3000:  # more take seconds
        assert np.isfinite(learner.importance(data).scores).all()


def check_counts(model, data):
    rows, classes, (weights, counts, _), _ = labelled_rows(data)
    for event, tree in model.trees.items():
        leaves = model.apply(data, event)[rows]
        events = weights * (classes == data.domain.class_var.values.index(event))
        for leaf in tree.leaves:
            node, reached = tree.nodes[leaf], leaves == leaf
            assert node.n == pytest.approx(counts[reached].sum())
            proportion = events[reached].sum() / weights[reached].sum()
            assert node.proportion == pytest.approx(proportion, abs=1e-9)
        for number, node in tree.grown.items():
            assert node.n > 0
            assert 0 <= node.deviance < np.inf
            if node.split is not None:
                left, right = tree.grown[2 * number], tree.grown[2 * number + 1]
                assert left.n + right.n == pytest.approx(node.n)
                whole, *parts = (part.events * part.mean_weight for part in (node, left, right))
                assert sum(parts) == pytest.approx(whole, abs=1e-9 * node.n * node.mean_weight)
        assert all(np.isfinite(step.cv_deviance or 0) for step in tree.sequence)


def check_explanations(model):
    coefficients = model.get_coefficients_table()
    assert not np.isinf(coefficients.X).any()
    for event, tree in model.trees.items():
        estimates = model.estimates[event].get(tree.nodes)
        words = [pruning_verdict(tree, model.node_model)]
        for number, node in tree.nodes.items():
            curve, reasons = curve_of(node, None, estimates[number]), reasons_of(node)
            assert np.isfinite([curve.lower, curve.upper]).all()
            words += [f"{reasons.cells(name)}{reasons.detail(name)}" for name in node.evidence]
            words.append(split_reason(tree, number))
        assert not {"nan", "inf"} & set(" ".join(words).replace("'", " ").split())


def check_script(model, data):
    code, computed = model.script()
    if computed:  # the one-hot columns of a variable that shares an identifier's levels
        assert IDENTIFIER_REASON in model.notes.left_out.values()
        return
    exec(code, script := {"__name__": "model"})
    rows = raw_rows(data)
    names = model.domain.class_var.values
    scored = [[own[name] for name in names] for own in map(script["predict_proba"], rows)]
    np.testing.assert_allclose(scored, model(data, model.Probs), atol=1e-6)
    for event in model.trees:
        assert [script["leaf"](row, event) for row in rows] == model.apply(data, event).tolist()


def raw_rows(data):
    """As a file has them, with the missing codes back in their columns."""
    rows = [{} for _ in data]
    for variable in data.domain.attributes:
        source = getattr(variable.compute_value, "variable", variable)
        for row, value in zip(rows, data.get_column(variable).tolist(), strict=True):
            row.setdefault(source.name, None)
            if np.isnan(value):
                continue
            cell = variable.values[int(value)] if variable.is_discrete else value
            if source.name == variable.name or cell != "known":
                row[source.name] = cell
    return rows


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(150 if IS_LONG else 4))
def test_small_tables(kind, seed):
    check(*fitted(kind, seed))


@pytest.mark.parametrize(("kind", "seed"), [("guide stepwise", 25), ("lotus stepwise", 40)])
def test_an_equation_takes_no_term_that_the_others_explain(kind, seed):
    check(*fitted(kind, seed))


def test_nearly_equal_terms_never_outnumber_the_rows():
    from orangecontrib.lrt.engine.node_models.fixed import Standardised  # which compiles

    rng = np.random.default_rng(0)
    for _ in range(200):
        x = rng.normal(size=(9, 6))
        x[1:] = x[:-1] + 0.003 * x[1:]  # each is nearly what the ones before it just revealed
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        own = Standardised(np.vstack([np.ones(6), x]), np.arange(9), np.zeros((4, 9)))
        assert len(own.independent(np.ones(6)).x) <= 6


@pytest.mark.parametrize("kind", KINDS if IS_LONG else KINDS[:1])
@pytest.mark.parametrize(("rows", "columns"), [(40, 90), (2500, 30), (70_000, 3)])
def test_many_regressors_and_more_values_than_16_bits_hold(kind, rows, columns):
    check(*fitted(kind, 0, rows=rows, columns=columns))


@pytest.mark.parametrize("seed", range(1000, 1240 if IS_LONG else 1006))
def test_the_viewer_agrees(open_widget, seed):
    model, data, _ = fitted(TREES[seed % len(TREES)], seed)
    bench = open_widget(OWLogisticTreeViewer)
    bench.send("data", data)
    bench.send("model", pickle.loads(pickle.dumps(model)))
    viewer, event = bench.widget, bench.widget.target_class
    assert bench.messages("Error") == ""

    shown = bench.output("annotated_data").get_value()
    leaves = np.array(shown.domain["Leaf"].values, int)[shown.get_column("Leaf").astype(int)]
    assert leaves.tolist() == model.apply(data, event).tolist()
    expected = model(data, model.Probs)[:, data.domain.class_var.values.index(event)]
    np.testing.assert_allclose(shown.get_column(viewer.placement.probability), expected)

    nodes = list(model.trees[event].nodes)
    for at, number in enumerate([nodes[-1], nodes[0], nodes[len(nodes) // 2]]):
        viewer.pages.chosen.emit([number])
        viewer.pages.pictures.setCurrentIndex(at)
        viewer.pages.details.setCurrentIndex(at)
        viewer.grab()  # an exception while painting fails the test
