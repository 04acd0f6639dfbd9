"""Probabilities do not depend on the data's target: scores are right, or the call is refused."""

import numpy as np
import pandas as pd
import pytest
from Orange import evaluation
from Orange.classification import CalibratedLearner, ThresholdLearner
from Orange.data import Table
from Orange.ensembles.stack import StackedFitter

from tests.customers import LEARNERS, drop_target, for_each_learner, make_frame, make_table

TRAIN, FRAME = make_table(make_frame()), make_frame(200, seed=1)
EVENTS = make_table(FRAME[FRAME.y == "yes"])


def make_test_table(classes):
    return make_table(FRAME.assign(y=pd.Categorical(FRAME.y, classes)))


@for_each_learner
def test_test_on_test_data_with_absent_class(make_learner):
    model = make_learner()(TRAIN)
    expected = model(drop_target(EVENTS), model.Probs)[:, 1]
    results = evaluation.TestOnTestData()(TRAIN, EVENTS, [make_learner()])
    assert 0.5 < np.mean(expected > 0.5) < 0.9
    assert evaluation.CA(results)[0] == pytest.approx(np.mean(expected > 0.5))
    assert results.probabilities[0, :, 0] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["tree", "forest"])
def test_test_on_test_data_with_one_of_three_classes_absent(name):
    iris = Table("iris")
    frame = pd.DataFrame({"x": iris.X[:, 0], "y": np.array(list("abc"))[iris.Y.astype(int)]})
    train, test = make_table(frame), make_table(frame[frame.y != "b"])
    model = LEARNERS[name]()(train)
    classes, probabilities = model(drop_target(test), model.ValueProbs)
    results = evaluation.TestOnTestData()(train, test, [LEARNERS[name]()])
    assert (classes == 1).any()
    assert evaluation.CA(results)[0] == pytest.approx(np.mean(classes == 2 * test.Y))
    assert results.probabilities[0] == pytest.approx(probabilities[:, [0, 2]])


@for_each_learner
def test_call_with_absent_class(make_learner):
    model = make_learner()(TRAIN)
    for data in EVENTS, EVENTS[0]:
        for ret in model.Value, model.Probs:
            with pytest.raises(ValueError, match="'y' lacks the class 'no'"):
                model(data, ret)


@for_each_learner
@pytest.mark.parametrize("classes", [["yes", "no"], ["maybe", "yes", "no"]])
def test_call_with_reordered_and_extra_classes(make_learner, classes):
    model, test = make_learner()(TRAIN), make_test_table(classes)
    expected_codes, expected = model(drop_target(test), model.ValueProbs)
    codes, probabilities = model(test, model.ValueProbs)
    assert [classes[code] for code in codes] == [("no", "yes")[code] for code in expected_codes]
    assert probabilities[:, [-1, -2]] == pytest.approx(expected)
    code, row = model(test[3], model.ValueProbs)
    assert code == codes[3]
    assert row == pytest.approx(probabilities[3])


@pytest.mark.parametrize(
    "wrap", [CalibratedLearner, ThresholdLearner, lambda learner: StackedFitter([learner])]
)
def test_wrapper_with_absent_class(wrap):
    results = evaluation.TestOnTestData()(TRAIN, EVENTS, [wrap(LEARNERS["tree"]())])
    assert "lacks the class 'no'" in str(results.failed[0])


def test_stacking_with_reordered_classes():
    model, test = StackedFitter([LEARNERS["tree"]()])(TRAIN), make_test_table(["yes", "no"])
    expected = model(make_table(FRAME), model.Probs)
    assert model(test, model.Probs) == pytest.approx(expected[:, ::-1])
