"""Our learners and models in Orange's own widgets, against calling them directly."""

import pickle
from functools import cache

import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import DiscreteVariable, Domain, Table
from Orange.evaluation import AUC, CrossValidation
from Orange.preprocess import Normalize
from Orange.widgets.data.owpreprocess import OWPreprocess
from Orange.widgets.data.owpythonscript import OWPythonScript
from Orange.widgets.data.owrank import OWRank
from Orange.widgets.evaluate import owparameterfitter, owpermutationplot
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.evaluate.owtestandscore import OWTestAndScore
from Orange.widgets.model.owcalibratedlearner import OWCalibratedLearner
from Orange.widgets.model.owloadmodel import OWLoadModel
from Orange.widgets.model.owsavemodel import OWSaveModel
from Orange.widgets.model.owstack import OWStackedLearner
from sklearn.metrics import log_loss, roc_auc_score

from orangecontrib.lrt.ordinary.learner import OrdinaryLogisticLearner
from tests.learners import LEARNERS
from tests.tables import draw, event_probability, table, with_missing


def sample(seed, n=100):
    rng = np.random.default_rng(seed)
    x, noise, group = *rng.normal(size=(2, n)), rng.choice(list("abc"), n)
    y = np.where(draw(rng, 3 * x + (group == "a")), "yes", "no")
    return table(y, noise=with_missing(rng, noise, 0.05), x=x, group=group)


DATA, NEW = sample(0), sample(1, 40)
ALL = LEARNERS | {"ordinary": lambda **more: OrdinaryLogisticLearner(["x", "group"], **more)}
# Methods of one learner class meet a widget alike, so the slower tests take one of each class.
CLASSES = list({type(make()): name for name, make in reversed(ALL.items())}.values())
every_class = pytest.mark.parametrize("name", CLASSES)


@cache
def model_of(name):
    return ALL[name]()(DATA)


def awaited(bench, name):
    bench.qtbot.waitUntil(lambda: bench.output(name) is not None, timeout=60_000)
    assert not bench.messages("Error")
    return bench.output(name)


def test_test_and_score(open_widget):
    settings = {"resampling": OWTestAndScore.TestOnTest, "__version__": 4}
    bench = open_widget(OWTestAndScore, settings)
    for at, make in enumerate(ALL.values()):
        bench.widget.insert_learner(at, make())
    # As another file may list them: the classes in the other order.
    target = NEW.domain.class_var
    turned = Domain(NEW.domain.attributes, DiscreteVariable(target.name, target.values[::-1]))
    bench.widget.set_test_data(Table.from_numpy(turned, NEW.X, 1 - NEW.Y))
    bench.send("train_data", DATA)
    results = awaited(bench, "evaluations_results")
    yes = results.domain.class_var.values.index("yes")
    expected = [event_probability(model_of(name), NEW) for name in ALL]
    np.testing.assert_allclose(results.probabilities[:, :, yes], expected)
    assert (results.actual == yes).tolist() == (NEW.Y == 1).tolist()


def test_predictions(open_widget):
    bench = open_widget(OWPredictions)
    for at, name in enumerate(ALL):
        bench.widget.insert_predictor(at, model_of(name))
    bench.send("data", NEW)
    expected = [event_probability(model_of(name), NEW) for name in ALL]
    np.testing.assert_allclose(awaited(bench, "evaluation_results").probabilities[..., 1], expected)
    assert len(bench.output("selected_predictions")) == len(NEW)


def test_save_and_load_model(open_widget, tmp_path):
    saver, loader = open_widget(OWSaveModel), open_widget(OWLoadModel)
    for name in ALL:
        model, path = ALL[name]()(DATA), tmp_path / f"{name}.pkcls"
        model.instances = DATA  # as a learner's widget leaves it
        saver.widget.set_model(model)
        saver.widget.filename = str(path)
        saver.widget.do_save()
        assert DATA.X.tobytes() not in path.read_bytes()
        loader.widget.add_path(str(path))
        loader.widget.open_file()
        loaded = loader.output("model")
        assert str(loaded) == str(model)
        np.testing.assert_array_equal(event_probability(loaded, NEW), event_probability(model, NEW))


def test_rank(open_widget):
    bench = open_widget(OWRank, {"selected_methods": set()})
    scorers = [ALL[name]() for name in CLASSES if name != "ordinary"]
    for at, learner in enumerate(scorers):
        assert isinstance(learner, OWRank.Inputs.scorer.type)
        bench.widget.insert_learner(at, learner)
    bench.send("data", DATA)
    scores = awaited(bench, "scores")
    for learner in scorers:
        assert scores.metas[scores.get_column(learner.name).argmax(), 0] == "x"


def test_rank_gives_what_a_tree_loses_without_a_variable():
    learner = ALL["simple"](max_depth=0)
    model, x = learner(DATA), DATA.get_column("x")
    every_pair = Table.from_numpy(
        DATA.domain, np.repeat(DATA.X, len(x), 0), np.repeat(DATA.Y, len(x))
    )
    with every_pair.unlocked():
        every_pair.X[:, 1] = np.tile(x, len(x))
    shuffled, fitted = (
        log_loss(own.Y, event_probability(model, own)) for own in (every_pair, DATA)
    )
    assert learner.score_data(DATA)[0] == pytest.approx([0, shuffled - fitted, 0], rel=0.05)


@every_class
def test_calibrated_learner(open_widget, name):
    bench = open_widget(
        OWCalibratedLearner, {"threshold": OWCalibratedLearner.NoThresholdOptimization}
    )
    bench.send("base_learner", ALL[name]())
    bench.send("data", DATA)
    model = pickle.loads(pickle.dumps(awaited(bench, "model")))
    own = event_probability(model_of(name), NEW)
    np.testing.assert_allclose(event_probability(model.base_model, NEW), own)
    assert model(NEW, model.Probs).sum(axis=1) == pytest.approx(1)


@every_class
def test_an_uncalibrated_learner_takes_rows_without_a_target(open_widget, name):
    """The widget then calls `fit_storage`, and Orange sets the model's attributes itself."""
    widget = OWCalibratedLearner
    bench = open_widget(
        widget, {"calibration": widget.NoCalibration, "threshold": widget.NoThresholdOptimization}
    )
    gappy = Table.from_numpy(
        DATA.domain, DATA.X, np.where(np.arange(len(DATA)) % 9, DATA.Y, np.nan)
    )
    bench.send("base_learner", ALL[name]())
    bench.send("data", gappy)
    wider = DiscreteVariable("y", ["no", "yes", "other"])
    test = Table.from_numpy(Domain(NEW.domain.attributes, wider), NEW.X, NEW.Y)
    expected = event_probability(ALL[name]()(gappy), NEW)
    np.testing.assert_allclose(event_probability(awaited(bench, "model"), test), expected)


def test_stacking(open_widget):
    bench = open_widget(OWStackedLearner)
    for at, learner in enumerate([*(ALL[name]() for name in CLASSES), NaiveBayesLearner()]):
        bench.widget.insert_learner(at, learner)
    bench.send("aggregate", ALL["multiple"]())
    bench.send("data", DATA)
    model = awaited(bench, "model")
    for name, part in zip(CLASSES, model.models, strict=False):
        expected = event_probability(model_of(name), NEW)
        np.testing.assert_allclose(event_probability(part, NEW), expected)
    assert roc_auc_score(NEW.Y, event_probability(model, NEW)) > 0.8


def finished(bench, monkeypatch):
    """The list that the widget's results will be added to."""
    results, show = [], bench.widget.on_done
    monkeypatch.setattr(bench.widget, "on_done", lambda own: (show(own), results.append(own)))
    return results


@every_class
def test_permutation_plot(open_widget, monkeypatch, name):
    bench = open_widget(owpermutationplot.OWPermutationPlot, {"n_permutations": 1})
    results = finished(bench, monkeypatch)
    bench.send("learner", ALL[name]())
    bench.send("data", DATA)
    ((*_, (real, shuffled), _, _, _),) = results
    assert real > 0.8 > shuffled


@pytest.mark.parametrize("name", [name for name in CLASSES if name != "ordinary"])
def test_parameter_fitter(open_widget, monkeypatch, name):
    learner = ALL[name](preprocessors=Normalize())
    for parameter in learner.fitted_parameters:
        for value in parameter.min, parameter.max or learner.params[parameter.name]:
            assert type(learner)(**learner.params | {parameter.name: value}).preprocessors
    bench = open_widget(owparameterfitter.OWParameterFitter)
    results, first = finished(bench, monkeypatch), learner.fitted_parameters[0]
    bench.send("learner", learner)
    assert bench.widget.steps[0] == first.min
    bench.widget.type, bench.widget.manual_steps = bench.widget.MANUAL, "2"
    bench.send("data", DATA)
    alone = ALL[name](preprocessors=Normalize(), **{first.name: 2})
    ((value, (_, held_out)),) = results[0][0]
    assert (value, held_out) == (2, AUC(CrossValidation(k=7)(DATA, [alone]))[0])


@pytest.mark.parametrize("step", ["scale", "impute", "continuize", "discretize", "pca", "fss"])
def test_preprocess(open_widget, step):
    options = {"pca": {"n_components": 3}, "fss": {"k": 2}}.get(step, {})
    stored = {"name": "", "preprocessors": [(f"orange.preprocess.{step}", options)]}
    bench = open_widget(OWPreprocess, {"storedsettings": stored})
    bench.send("data", DATA)
    prepared = awaited(bench, "preprocessed_data")
    for name in CLASSES:
        if name != "ordinary":  # whose terms name the raw columns
            inside = ALL[name](preprocessors=bench.output("preprocessor"))(DATA)
            before = ALL[name]()(prepared)
            expected = event_probability(before, NEW.transform(prepared.domain))
            for model in inside, before, pickle.loads(pickle.dumps(inside)):
                np.testing.assert_allclose(event_probability(model, NEW), expected)


def test_python_script(open_widget):
    bench = open_widget(OWPythonScript)
    bench.widget.text.setPlainText(
        "from orangecontrib.lrt import *\n"
        "out_classifier, out_object = in_learner(in_data), eval(repr(in_learner))"
    )
    bench.widget.insert_data(0, DATA)
    bench.widget.insert_learner(0, ALL["multiple"]())
    bench.widget.handleNewSignals()
    expected = event_probability(model_of("multiple"), NEW)
    for model in bench.output("classifier"), bench.output("object")(DATA):
        np.testing.assert_allclose(event_probability(model, NEW), expected)


@every_class
def test_the_explain_add_on(name):
    reason = "the add-on Orange3-Explain is not installed"
    explainer = pytest.importorskip("orangecontrib.explain.explainer", reason=reason)
    inspection = pytest.importorskip("orangecontrib.explain.inspection", reason=reason)
    model = pickle.loads(pickle.dumps(model_of(name)))
    shares, _, _, base = explainer.compute_shap_values(model, NEW[:3], DATA)
    assert base[1] + shares[1].sum(axis=1) == pytest.approx(event_probability(model, NEW[:3]))
    losses, names = inspection.permutation_feature_importance(model, NEW, AUC(), 2)
    assert names[losses.mean(axis=1).argmax()] == "x"
    curves = inspection.individual_condition_expectation(model, NEW, NEW.domain["x"], 3)
    for value, average in zip(curves["values"], curves["average"][1], strict=True):
        moved = Table.from_numpy(NEW.domain, np.where([0, 1, 0], value, NEW.X), NEW.Y)
        assert event_probability(model, moved).mean() == pytest.approx(average)
    assert str(pickle.loads(pickle.dumps(model))) == str(model)  # it attaches functions to it
