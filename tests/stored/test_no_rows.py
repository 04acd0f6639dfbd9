"""Nothing that we save holds training rows: its bytes are searched for each cell of a table."""

import pickle
import struct

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.preprocess import Impute, Normalize

from orangecontrib.lrt import GuideForestLearner, LogisticTreeLearner
from orangecontrib.lrt.export import recipes
from orangecontrib.lrt.ordinary.learner import OrdinaryLogisticLearner
from tests.canvas import WIDGETS, Canvas
from tests.stress.generated import TREES
from tests.tables import draw

ROWS, SECRET = 300, "Secret"


def marked_table():
    """Every number is one of a kind, and every text starts with SECRET."""
    rng = np.random.default_rng(0)
    numbers = rng.uniform(1, 9, (ROWS, 4))
    x, z, income, hidden = map(ContinuousVariable, ["x", "z", "income", "hidden"])
    income.attributes["role"] = "ignore"
    person = DiscreteVariable("person", [f"{SECRET} {row}" for row in range(ROWS)])
    domain = Domain(
        [x, z, income, person], DiscreteVariable("y", "ab"), [hidden, StringVariable("note")]
    )
    notes = np.array([f"{SECRET} note {row}" for row in range(ROWS)], object)
    y = draw(rng, (numbers[:, 0] - 5) * np.sign(numbers[:, 1] - 5))
    features = np.column_stack([numbers[:, :3], np.arange(ROWS)])
    return Table.from_numpy(domain, features, y, np.column_stack([numbers[:, 3], notes]))


DATA = marked_table()


def cells_in(saved):
    """The rows whose value is there, in binary or in digits, for each numeric column."""

    def is_there(value):
        forms = struct.pack("<d", value), struct.pack(">d", value), repr(value)[:11].encode()
        return any(form in saved for form in forms)

    found = {
        name: {row for row, value in enumerate(DATA.get_column(name).tolist()) if is_there(value)}
        for name in ("x", "z", "income", "hidden")
    }
    return {name: rows for name, rows in found.items() if rows}


def ends_of_nodes(model, name):
    """The rows with a node's least or greatest value. Its equation is held within those."""
    grown, values, rows = model.pruned(ROWS), DATA.get_column(name), set()
    leaves = grown.apply(DATA)
    for number in grown.tree.nodes:
        inside = [bin(leaf).startswith(bin(number)) for leaf in leaves]
        rows |= set(np.flatnonzero(inside)[[values[inside].argmin(), values[inside].argmax()]])
    return rows


def test_the_search_finds_rows_that_are_there():
    for saved in pickle.dumps(DATA), pickle.dumps(DATA.X.tolist()), str(DATA.X.tolist()).encode():
        assert len(cells_in(saved)["x"]) == ROWS


@pytest.mark.parametrize("kind", TREES)
def test_a_tree_and_its_scripts_hold_only_the_ranges_and_quartiles_of_nodes(kind):
    model = LogisticTreeLearner(*kind.split()[::-1], max_depth=2, prune=False)(DATA)
    model.instances = DATA  # as the widget leaves it
    texts = model.to_python(), recipes.refit_script(model).code, recipes.rules(model)
    quartiles = 3 * len(model.tree.grown)  # which bound the groups of a node's tests
    for saved, more in (pickle.dumps(model), quartiles), *((text.encode(), 0) for text in texts):
        assert SECRET.encode() not in saved
        for name, rows in cells_in(saved).items():
            assert name in ("x", "z")
            assert len(rows - ends_of_nodes(model, name)) <= more


@pytest.mark.parametrize(
    "learner",
    [
        GuideForestLearner(10),
        OrdinaryLogisticLearner(["x", "z"]),
        LogisticTreeLearner("constant", folds=2, preprocessors=[Impute(), Normalize()]),
    ],
    ids=["forest", "ordinary", "preprocessed"],
)
def test_other_models_hold_at_most_a_least_value(learner):
    model = learner(DATA)
    saved = pickle.dumps(model)
    assert SECRET.encode() not in saved
    for name, rows in cells_in(saved).items():
        assert rows == {DATA.get_column(name).argmin()}
    np.testing.assert_array_equal(pickle.loads(saved)(DATA, model.Probs), model(DATA, model.Probs))


def test_a_workflow_holds_none(qtbot):
    canvas = Canvas()
    quick = {"folds": 2, "n_trees": 3, "built_in": ["logistic"], "prune": False}
    try:
        for name, widget in WIDGETS.items():
            canvas.add(name, name, {key: own for key, own in quick.items() if hasattr(widget, key)})
        for name in WIDGETS.keys() - {"Variable Roles"}:
            inputs = [channel.name for channel in canvas.node(name).input_channels()]
            for source, channel in ("Variable Roles", "Data"), ("Logistic Tree", "Model"):
                if channel in inputs:
                    canvas.link(source, channel, name, channel)
        canvas["Variable Roles"].set_data(DATA)
        canvas.settle()
        canvas["Logistic Tree Viewer"].pages.chosen.emit([1])
        canvas["Compare Classifiers"].page.select(np.arange(ROWS) < 20)
        canvas["Compare Classifiers"].page.selection_changed.emit()
        saved = canvas.save()
    finally:
        canvas.close()
    assert b"'selected_rows': [0, 1, 2" in saved
    assert b'format="pickle"' not in saved
    assert SECRET.encode() not in saved
    assert cells_in(saved) == {}
