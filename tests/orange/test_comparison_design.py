"""Compare Classifiers with sampling weights, counts, groups, copies and identifiers."""

import numpy as np
import pytest
from Orange.classification import (
    KNNLearner,
    MajorityLearner,
    NaiveBayesLearner,
    SimpleTreeLearner,
)
from Orange.data import Domain, StringVariable, Table
from Orange.modelling import KNNLearner as KNNFitter
from Orange.modelling import RandomForestLearner as ForestFitter
from Orange.preprocess import Continuize
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from orangecontrib.lrt.comparison.baselines import PlainLogisticLearner, SoundForestLearner
from orangecontrib.lrt.comparison.entrants import Entrant
from orangecontrib.lrt.comparison.lineup import describe_ignored_weights
from orangecontrib.lrt.comparison.trial import plan_trial
from orangecontrib.lrt.preparing.sampling import read_groups
from tests.orange.test_comparison import compare, signal
from tests.tables import event_probability, table

WEIGHTS = np.random.default_rng(7).lognormal(0, 0.7, 200)
WEIGHT_ROLE = {"w": {"role": "weight"}}
GROUP_ROLE = {"patient": {"role": "group"}}
COUNT_ROLE = {"n": {"role": "count"}}


def add_weights(data, weights):
    return Table.from_numpy(data.domain, data.X, data.Y, W=weights)


def make_grouped_table(group_size=4, labels=GROUP_ROLE):
    """Return 200 rows with distinct ids, which are identical within each patient."""
    patients = np.arange(200) // group_size
    data = signal(labels=labels, patient=np.arange(200.0))[patients]
    return Table.from_numpy(data.domain, data.X, data.Y)


@pytest.mark.parametrize("test_data", [None, signal(seed=1)])
def test_find_is_invariant_to_the_scale_and_source_of_weights(test_data):
    tables = [
        add_weights(signal(), WEIGHTS * 1000),
        add_weights(signal(), WEIGHTS / WEIGHTS.sum()),
        signal(labels=WEIGHT_ROLE, w=WEIGHTS),
    ]
    learners = {"logistic": PlainLogisticLearner(), "forest": SoundForestLearner(3)}
    expected, *others = (
        compare(plan_trial(data, test_data, 3), **learners).scores.X[:, :-2] for data in tables
    )
    for actual in others:
        np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_plan_trial_with_equal_weights_has_the_unweighted_folds():
    trial = plan_trial(add_weights(signal(), np.full(200, 3.0)))
    np.testing.assert_array_equal(trial.order, plan_trial(signal()).order)
    assert not trial.split(0)[0].has_weights()


def test_find_with_weighted_test_data_matches_scikit_learn():
    test = add_weights(signal(seed=1), WEIGHTS)
    findings = compare(plan_trial(signal(), test))
    y = test.Y
    p, other = findings.results.probabilities[:, :, 1]
    expected = {
        "log_loss": metrics.log_loss(y, p, sample_weight=WEIGHTS),
        "brier": metrics.brier_score_loss(y, p, sample_weight=WEIGHTS),
        "auc": metrics.roc_auc_score(y, p, sample_weight=WEIGHTS),
        "accuracy": metrics.accuracy_score(y, p >= 0.5, sample_weight=WEIGHTS),
        "sensitivity": metrics.recall_score(y, p >= 0.5, sample_weight=WEIGHTS),
        "specificity": metrics.recall_score(y, p >= 0.5, sample_weight=WEIGHTS, pos_label=0),
    }
    scores = findings.standings.models[0].scores
    assert {key: estimate.value for key, estimate in scores.items()} == pytest.approx(expected)
    curves = findings.curves["logistic"]
    assert metrics.auc(*curves.roc) == pytest.approx(expected["auc"])
    assert curves.at_cut_off == pytest.approx(
        (1 - expected["specificity"], expected["sensitivity"])
    )
    covariance = np.cov(p, other, aweights=WEIGHTS)
    correlation = covariance[0, 1] / np.sqrt(covariance.diagonal().prod())
    assert findings.agreement.correlations[0, 1] == pytest.approx(correlation)


def test_find_with_weights_in_cross_validation_weights_scores_and_calibration():
    data = signal()
    weights = np.where(data.Y == 1, 9.0, 1.0)
    findings = compare(plan_trial(add_weights(data, weights)), majority=MajorityLearner())
    results = findings.results
    expected = metrics.log_loss(
        results.actual, results.probabilities[0], sample_weight=weights[results.row_indices]
    )
    assert findings.scores.get_column("Log loss")[0] == pytest.approx(expected)
    assert (findings.curves["majority"].calibration[1] > 0.85).all()


def test_split_keeps_ids_groups_and_weights():
    data = signal(labels=WEIGHT_ROLE | GROUP_ROLE, w=WEIGHTS, patient=np.arange(200.0) // 4)
    trial = plan_trial(data, folds=5, repeats=2, preprocessor=Continuize())
    for fold in range(10):
        training, testing = trial.split(fold)
        rows = np.searchsorted(data.ids, training.ids)
        assert [variable.name for variable in training.domain.attributes] == ["x", "z"]
        np.testing.assert_allclose(training.W, WEIGHTS[rows] / WEIGHTS[rows].mean())
        np.testing.assert_array_equal(training.get_column("patient"), rows // 4)
        assert np.bincount(read_groups(training)).tolist() == [4] * 40
        assert set(training.get_column("patient")).isdisjoint(testing.get_column("patient"))
    assert "200 weighted rows in 50 groups" in trial.words


def test_plan_trial_with_a_text_group_and_sparse_features():
    variable = StringVariable("patient")
    variable.attributes["role"] = "group"
    names = np.array([f"p{index // 5}" for index in range(200)], object)
    trial = plan_trial(signal().add_column(variable, names, to_metas=True).to_sparse())
    assert all(len(set(names[rows])) * 5 == len(rows) for rows in trial.tests)
    assert compare(trial, logistic=PlainLogisticLearner()).scores.get_column("AUC")[0] > 0.8


def test_find_with_copies_equals_the_distinct_rows():
    data = signal()
    copies = data[np.tile(np.arange(200), 3)]
    learners = {"logistic": PlainLogisticLearner(), "forest": SoundForestLearner(3)}
    for make_trial in plan_trial, lambda test_data: plan_trial(signal(seed=1), test_data):
        expected, actual = (compare(make_trial(own), **learners).scores for own in (data, copies))
        np.testing.assert_allclose(actual.X[:, :18], expected.X[:, :18], atol=0.02)
        np.testing.assert_allclose(actual.X[:, :3], expected.X[:, :3], atol=1e-6)


def test_plan_trial_with_counts_gives_each_case_an_id():
    data = signal(labels=COUNT_ROLE, n=1.0 + np.arange(200) % 3)
    trial = plan_trial(data, folds=2)
    assert len(set(trial.training.ids)) == 399
    assert not trial.split(0)[0].has_weights()
    results = compare(trial).results
    assert "n" not in results.data.domain
    assert len(set(results.data.ids)) == 399
    np.testing.assert_array_equal(results.data.Y[results.row_indices], results.actual)
    assert "798 rows in 399 groups" in plan_trial(data[np.tile(np.arange(200), 2)]).words


def test_plan_trial_leaves_out_rows_of_weight_zero():
    trial = plan_trial(add_weights(signal(), WEIGHTS * (np.arange(200) >= 20)))
    assert trial.origins.tolist() == list(range(20, 200))
    assert "20 rows with weight 0" in trial.remarks[0]


def test_plan_trial_applies_roles_to_both_tables_by_name():
    labelled = signal(labels=WEIGHT_ROLE, w=WEIGHTS)
    unlabelled = signal(seed=1, w=WEIGHTS)
    for data, test_data in (labelled, unlabelled), (unlabelled, labelled):
        for part in plan_trial(data, test_data).split(0):
            assert "w" not in part.domain
            np.testing.assert_allclose(part.W, WEIGHTS / WEIGHTS.mean())
    assert "role" not in unlabelled.domain["w"].attributes
    assert "test data has none" in plan_trial(labelled, signal(seed=1)).remarks[-1]


def test_plan_trial_warns_of_groups_in_both_tables():
    data = make_grouped_table()
    assert "holds 50 groups" in plan_trial(data[::2], data[1::2]).cautions[0]
    assert not plan_trial(data[:100], data[100:]).cautions


def test_plan_trial_with_few_groups():
    def make_table(group_count):
        return signal(labels=GROUP_ROLE, patient=np.arange(200.0) % group_count)

    with pytest.raises(ValueError, match=r"too few groups .*: 1\.\nRows with one 'patient'"):
        plan_trial(make_table(1))
    with pytest.raises(ValueError, match="Copies of a row"):
        plan_trial(table([0, 1], x=[0.5, 1.5])[[0, 1] * 20])
    assert plan_trial(make_table(3)).cautions == ["The data has only enough groups for 3 folds."]
    verdict = compare(plan_trial(signal(seed=1), make_table(1))).verdict
    assert "too few groups" in verdict[0]


def test_plan_trial_leaves_out_an_identifier_without_a_role():
    names = [f"p{index // 2}" for index in range(200)]
    data = signal(patient=names)
    for source in data, data[np.tile(np.arange(200), 5)]:
        trial = plan_trial(source, signal(seed=1))
        assert "patient" not in trial.training.domain
        assert "identifier" in trial.remarks[0]
    labelled = signal(labels={"patient": {"role": "split"}}, patient=names)
    assert "patient" in plan_trial(labelled).training.domain
    with pytest.raises(ValueError, match=r"(?s)no predictor.*identifier"):
        plan_trial(data.transform(Domain([data.domain["patient"]], data.domain.class_var)))


def test_plain_logistic_learner_with_weights_matches_scikit_learn():
    data = signal()
    weights = WEIGHTS / WEIGHTS.mean()
    X = StandardScaler().fit_transform(data.X, sample_weight=weights)
    expected = LogisticRegression(tol=1e-9).fit(X, data.Y, weights).predict_proba(X)[:, 1]
    model = PlainLogisticLearner()(add_weights(data, WEIGHTS * 1000))
    np.testing.assert_allclose(event_probability(model, data), expected, atol=1e-4)


def test_baselines_with_identical_rows_in_groups_fit_as_on_one_row_each():
    data = make_grouped_table()
    distinct = signal()[:50]
    expected = event_probability(PlainLogisticLearner()(distinct), distinct)
    actual = event_probability(PlainLogisticLearner()(data), data[::4])
    np.testing.assert_allclose(actual, expected, atol=1e-4)
    for tree in SoundForestLearner(5)(data).skl_model.estimators_:
        row_counts = tree.tree_.n_node_samples
        assert (row_counts % 4 == 0).all()
        assert row_counts.min() >= 40


def test_sound_forest_learner_uses_weights():
    data = signal()
    model = SoundForestLearner(10)(add_weights(data, np.where(data.Y == 1, 20.0, 1.0)))
    assert event_probability(model, data).mean() > 0.7


@pytest.mark.parametrize(
    "learner",
    [
        KNNLearner(),
        KNNFitter(),
        MajorityLearner(),
        NaiveBayesLearner(),
        SimpleTreeLearner(max_depth=2),
        ForestFitter(random_state=0),
    ],
)
def test_describe_ignored_weights_agrees_with_the_fits(learner):
    data = signal()
    weighted = add_weights(data, WEIGHTS)
    is_ignored = np.allclose(*(event_probability(learner(own), data) for own in (data, weighted)))
    cautions = describe_ignored_weights({"model": Entrant(learner)}, plan_trial(weighted))
    assert bool(cautions) == is_ignored
