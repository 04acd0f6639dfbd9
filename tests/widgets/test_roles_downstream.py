"""Roles in Orange's own widgets."""

import numpy as np
import pytest
from Orange.data import Domain
from Orange.evaluation import AUC
from Orange.widgets.data.owdatasampler import OWDataSampler
from Orange.widgets.data.owimpute import Method, OWImpute
from Orange.widgets.data.owpreprocess import OWPreprocess
from Orange.widgets.data.owselectcolumns import OWSelectAttributes
from Orange.widgets.data.owtransform import OWTransform
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.evaluate.owtestandscore import OWTestAndScore

from orangecontrib.lrt import LogisticTreeLearner
from orangecontrib.lrt.widgets.owvariableroles import OWVariableRoles
from tests.trips import CHOICES, labels, trips, with_roles
from tests.visits import make_titanic_counts

LEARNER = LogisticTreeLearner(node_model="multiple", max_depth=1, prune=False)
NORMALIZE = {"name": "", "preprocessors": [("orange.preprocess.scale", {})]}


@pytest.fixture
def data(open_widget):
    bench = open_widget(OWVariableRoles, {"choices": CHOICES})
    bench.send("data", trips())
    return bench.output("data")


@pytest.mark.parametrize(
    ("widget", "settings", "output"),
    [
        (OWDataSampler, {}, "data_sample"),
        (OWSelectAttributes, {}, "data"),
        (OWImpute, {"_default_method_index": int(Method.Average)}, "data"),
        (OWPreprocess, {"storedsettings": NORMALIZE}, "preprocessed_data"),
    ],
)
def test_roles_reach_the_tree(open_widget, data, widget, settings, output):
    step = open_widget(widget, settings)
    step.send("data", data)
    step.qtbot.waitUntil(lambda: step.output(output) is not None)
    result = step.output(output)
    assert labels(result) == labels(data)
    assert np.isnan(result.X).any() == (widget is not OWImpute)
    assert (abs(result.get_column("wind_dir").mean()) < 1e-9) == (widget is OWPreprocess)
    model = LEARNER(result)
    columns = {column.name: column for column in model.tree.columns}
    assert (columns["wind_dir"].period, columns["when (hour)"].period) == (360, 24)
    assert (columns["load"].splits, columns["depot"].fits) == (False, False)
    assert {variable.name for variable in result.domain.metas} == {"trip_id", "when"}
    features = with_roles(trips(1)).transform(Domain(data.domain.attributes))
    np.testing.assert_allclose(model(trips(1), 1), model(features, 1))


@pytest.mark.parametrize("resampling", [OWTestAndScore.KFold, OWTestAndScore.TestOnTest])
def test_test_and_score(open_widget, data, resampling):
    bench = open_widget(OWTestAndScore, {"resampling": resampling, "n_folds": 0, "__version__": 4})
    bench.widget.insert_learner(0, LEARNER)
    raw = trips(1, categorical=("line", "late"), target="late")  # as File reads a 0/1 column
    bench.widget.set_test_data(raw)
    bench.send("train_data", data)
    bench.qtbot.waitUntil(lambda: bench.output("evaluations_results") is not None, timeout=60_000)
    results = bench.output("evaluations_results")
    assert not bench.messages("Error")
    train, test, fold = data, with_roles(trips(1)), ...
    if resampling == OWTestAndScore.KFold:
        fold = results.folds[0]
        held_out = results.row_indices[fold]
        train, test = data[np.setdiff1d(range(len(data)), held_out)], data[held_out]
    model = LEARNER(train)
    assert {column.period for column in model.tree.columns} == {None, 7, 24, 360, 365}
    np.testing.assert_allclose(results.probabilities[0][fold], model(test, model.Probs))


def test_test_and_score_titanic_counts(open_widget):
    roles = open_widget(OWVariableRoles, {"choices": {"n": {"role": "count"}}})
    roles.send("data", make_titanic_counts())
    bench = open_widget(OWTestAndScore)
    bench.widget.insert_learner(0, LogisticTreeLearner())
    bench.send("train_data", roles.output("data"))
    bench.qtbot.waitUntil(lambda: bench.output("evaluations_results") is not None, timeout=60_000)
    assert AUC(bench.output("evaluations_results"))[0] == pytest.approx(0.76, abs=0.015)


@pytest.mark.parametrize(
    "types", [{}, {"target": "late"}, {"categorical": ("line", "late"), "target": "late"}]
)
def test_predictions_on_a_raw_file(open_widget, data, types):
    model, bench = LEARNER(data), open_widget(OWPredictions)
    bench.widget.insert_predictor(0, model)
    bench.send("data", trips(1, **types))
    assert not bench.messages("Error")
    # Orange scores only against a categorical target, and says so of a numeric one.
    assert bool(bench.messages("Warning")) == (types == {"target": "late"})
    shown = bench.widget.predictors[0].results.unmapped_probabilities
    np.testing.assert_allclose(shown, model(with_roles(trips(1)), model.Probs))


def test_apply_domain_gives_a_numeric_target_its_categories(open_widget, data):
    bench = open_widget(OWTransform)
    bench.send("template_data", data)
    bench.send("data", trips(1))
    test = bench.output("transformed_data")
    assert test.domain.class_var == data.domain.class_var
    np.testing.assert_array_equal(test.Y, trips(1).get_column("late"))
