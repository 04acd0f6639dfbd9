"""The comparison's folds, fits, statistics and words, without a window."""

import numpy as np
import pytest
import scipy.stats
from Orange.classification import (
    KNNLearner,
    LogisticRegressionLearner,
    MajorityLearner,
    NaiveBayesLearner,
    TreeLearner,
)
from Orange.data import DiscreteVariable, Domain, Table
from Orange.evaluation import CrossValidation
from Orange.preprocess import Normalize
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from orangecontrib.lrt import LogisticTreeLearner
from orangecontrib.lrt.base_learner import Cancelled
from orangecontrib.lrt.comparison import baselines
from orangecontrib.lrt.comparison.baselines import PlainLogisticLearner, SoundForestLearner
from orangecontrib.lrt.comparison.entrants import Entrant, Fit, fit_entrants
from orangecontrib.lrt.comparison.findings import find
from orangecontrib.lrt.comparison.sizes import model_size
from orangecontrib.lrt.comparison.standings import Question
from orangecontrib.lrt.comparison.trial import plan_trial
from tests.tables import draw, mixed, table

IRIS = Table("iris")


def signal(rows=200, seed=0, labels=None, **more):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    return table(draw(rng, 2 * x), labels, x=x, z=rng.normal(size=rows), **more)


def compare(trial, question=("log_loss", 1, 0.5), **learners):
    learners = learners or {"logistic": PlainLogisticLearner(), "bayes": NaiveBayesLearner()}
    entrants = {name: Entrant(learner) for name, learner in learners.items()}
    fit_entrants(trial, list(entrants.values()))
    assert not any(own.error for own in entrants.values())
    return find(trial, entrants, Question(*question))


def by_fold(trial, model, score):
    pairs = zip(trial.tests, model.fits, strict=True)
    return np.array([score(trial.classes[rows], fit.probabilities) for rows, fit in pairs])


def test_the_folds_and_probabilities_are_those_of_test_and_score():
    data = mixed(n=150)
    ours = compare(plan_trial(data, folds=4), bayes=NaiveBayesLearner()).results
    theirs = CrossValidation(k=4, random_state=42)(data, [NaiveBayesLearner()])
    assert ours.folds == theirs.folds
    for part in "row_indices", "actual", "probabilities", "predicted":
        np.testing.assert_allclose(getattr(ours, part), getattr(theirs, part))


def test_repeats_are_stratified_and_differ():
    trial = plan_trial(IRIS, folds=5, repeats=2)
    assert all(np.bincount(trial.classes[rows]).tolist() == [10] * 3 for rows in trial.tests)
    assert np.bincount(trial.order).tolist() == [2] * 150
    assert set(trial.tests[0]) != set(trial.tests[5])


def test_the_preprocessor_sees_only_a_folds_training_rows():
    seen = []
    trial = plan_trial(signal(), folds=4, preprocessor=lambda d: seen.append(len(d)) or d)
    compare(trial, logistic=PlainLogisticLearner())
    assert seen == [150] * 4
    assert "Preprocessed before" in plan_trial(Normalize()(signal())).cautions[0]


@pytest.mark.parametrize(
    ("key", "score"),
    [
        ("log_loss", metrics.log_loss),
        ("brier", lambda y, p: metrics.brier_score_loss(y, p[:, 1])),
        ("auc", lambda y, p: metrics.roc_auc_score(y, p[:, 1])),
        ("accuracy", lambda y, p: metrics.accuracy_score(y, p[:, 1] >= 0.3)),
        ("sensitivity", lambda y, p: metrics.recall_score(y, p[:, 1] >= 0.3)),
        ("specificity", lambda y, p: metrics.recall_score(y, p[:, 1] >= 0.3, pos_label=0)),
    ],
)
def test_scores_and_the_corrected_t_test(key, score):
    trial = plan_trial(signal(), folds=4, repeats=2)
    learners = {"a": PlainLogisticLearner(), "b": NaiveBayesLearner(), "c": MajorityLearner()}
    standings = compare(trial, (key, 1, 0.3), **learners).standings
    best = by_fold(trial, standings.best, score)
    for model in standings.models:
        own = by_fold(trial, model, score)
        assert model.scores[key].value == pytest.approx(own.mean())
        if model is not standings.best:
            gaps = own - best
            error = np.sqrt((1 / 8 + 50 / 150) * gaps.var(ddof=1))
            p_value = min(1, 3 * 2 * stats.t.sf(abs(gaps.mean()) / error, 7))
            interval = stats.t.interval(1 - 0.05 / 3, 7, gaps.mean(), error)
            difference = standings.differences[model.name]
            assert difference.value == pytest.approx(gaps.mean())
            assert difference.low <= interval[0] + 1e-9
            assert difference.high >= interval[1] - 1e-9
            assert difference.p_value >= p_value - 1e-9
            assert difference.high - difference.low < 2 * (interval[1] - interval[0])


def test_scores_of_several_classes():
    trial = plan_trial(IRIS, folds=3)
    (model,) = compare(trial, bayes=NaiveBayesLearner()).standings.models
    for key, score in {
        "log_loss": metrics.log_loss,
        "brier": lambda y, p: ((p - np.eye(3)[y]) ** 2).sum(axis=1).mean(),
        "auc": lambda y, p: metrics.roc_auc_score(y, p, multi_class="ovr"),
        "sensitivity": lambda y, p: metrics.recall_score(y == 1, p[:, 1] >= 0.5),
    }.items():
        assert model.scores[key].value == pytest.approx(by_fold(trial, model, score).mean())


def test_rank_with_ample_test_data_agrees_with_paired_t_and_delong():
    test = signal(5000, seed=1)
    standings = compare(plan_trial(signal(), test)).standings
    y = test.Y.astype(int)
    losses = [-np.log(own.probabilities[np.arange(5000), y]) for own in standings.models]
    (gap,) = standings.differences.values()
    interval = stats.ttest_rel(losses[1], losses[0]).confidence_interval()
    assert gap[1:3] == pytest.approx(interval, abs=0.1 * (interval.high - interval.low))
    model = standings.models[1]  # which has ties
    p = model.probabilities[:, 1]
    wins = (np.sign(p[y == 1, None] - p[y == 0]) + 1) / 2
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    auc = model.scores["auc"]
    assert auc.value == pytest.approx(metrics.roc_auc_score(y, p))
    assert auc.high - auc.value == pytest.approx(1.96 * error, rel=0.02)


def test_agreeing_folds_claim_no_certainty():
    (model,) = compare(plan_trial(IRIS, folds=3), ("auc", 0, 0.5), a=KNNLearner()).standings.models
    exact = stats.binomtest(50, 50).proportion_ci()
    assert model.scores["sensitivity"][:3] == pytest.approx((1, *exact), abs=1e-3)


def test_curves_and_correlations():
    findings = compare(plan_trial(signal(), folds=3))
    y, (first, second) = findings.results.actual, findings.results.probabilities[:, :, 1]
    curves = findings.curves["logistic"]
    assert metrics.auc(*curves.roc) == pytest.approx(metrics.roc_auc_score(y, first))
    observed, predicted = calibration_curve(y, first, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(curves.calibration, (predicted, observed))
    assert findings.agreement.correlations[0, 1] == pytest.approx(np.corrcoef(first, second)[0, 1])
    column = findings.predictions.get_column("logistic (1)")
    np.testing.assert_allclose(column[findings.results.row_indices], first)


def verdict_of(**models):
    """Each model is its mean log loss, that loss's swing between folds, and its size."""
    trial, entrants = plan_trial(signal(), folds=10), {}
    for name, (loss, swing, size) in models.items():
        entrants[name] = Entrant(MajorityLearner())
        for fold, rows in enumerate(trial.tests):
            right = np.exp(-loss - swing * (-1) ** fold)
            p = np.where(np.eye(2)[trial.classes[rows]], right, 1 - right)
            entrants[name].fits[fold] = Fit(p, size, 0, None)
    return " ".join(find(trial, entrants, Question("log_loss", 1, 0.5)).verdict)


def test_the_verdict():
    words = verdict_of(A=(0.3, 0, 900), B=(0.31, 0.1, 12), C=(0.6, 0.01, 2))
    assert words.startswith("A has the best log loss here (0.300). B cannot be told apart")
    assert "C predicts worse" in words
    assert "B is the simplest, with 12 fitted numbers. But it scored 0.010 worse here" in words
    assert verdict_of(A=(0.3, 0, 2), B=(0.31, 0.1, 12)).endswith("with 2 fitted numbers.")
    poor = verdict_of(A=(0.3, 0, 900), B=(0.5, 0.4, 1))
    most = 0.2 + scipy.stats.t.ppf(0.975, 9) * 0.4 * np.sqrt((1 / 10 + 1 / 9) * 10 / 9)
    assert poor.endswith(f"0.200 worse here, and the true gap may be as large as {most:.3f}.")
    assert verdict_of(A=(0.6, 0.01, 2), B=(0.3, 0, 9)).startswith("B predicts best")
    assert verdict_of(A=(0.3, 0, 9), B=(0.3, 0, 2)).startswith("B and A share the best")
    assert "no size for B" in verdict_of(A=(0.3, 0, 9), B=(0.31, 0.1, np.nan))
    assert "only model" in verdict_of(A=(0.3, 0, 9))
    assert "so few folds" in compare(plan_trial(signal(), folds=2)).verdict[-1]


def test_logistic_regression_is_imputed_standardised_and_converged():
    data = signal(wide=np.random.default_rng(5).normal(size=200) * 1e6)
    with data.unlocked():
        data.X[::50, 0] = np.nan
    steps = SimpleImputer(), StandardScaler(), LogisticRegression(tol=1e-9)
    expected = make_pipeline(*steps).fit(data.X, data.Y).predict_proba(data.X)
    model = PlainLogisticLearner()(data)
    np.testing.assert_allclose(model(data, model.Probs), expected, atol=1e-3)


def test_the_forest_is_the_same_in_batches_and_stops_between_them(monkeypatch):
    monkeypatch.setattr(baselines, "_BATCH_SECONDS", 0)
    data = mixed(n=100)
    model = SoundForestLearner(6)(data)
    X = model.encode(data.X)
    whole = RandomForestClassifier(6, min_samples_leaf=10, random_state=0).fit(X, data.Y)
    np.testing.assert_allclose(model(data, model.Probs), whole.predict_proba(X))
    assert SoundForestLearner().trees == 500

    def cancel(share):
        if share:
            raise Cancelled

    with pytest.raises(Cancelled):
        SoundForestLearner()(data, cancel)


@pytest.mark.filterwarnings("ignore::FutureWarning")  # from Orange's use of scikit-learn
def test_sizes():
    data = signal()
    assert model_size(LogisticTreeLearner(max_depth=1, prune=False)(data)) == 1 + 2 * 2
    assert model_size(PlainLogisticLearner()(data)) == 3
    assert model_size(LogisticRegressionLearner()(data)) == 3
    assert model_size(TreeLearner(max_depth=1)(data)) == 3
    assert np.isnan(model_size(KNNLearner()(data)))


def test_no_model_sees_an_ignored_count_or_pilot_column():
    y, counts = signal().Y, np.arange(200) % 3
    labels = {"leak": {"role": "ignore"}, "n": {"role": "count"}, "p": {"role": "pilot"}}
    data = signal(labels=labels, leak=y + 0.5, n=counts * 1.0, p=0.1 + 0.8 * y)
    trial = plan_trial(data, folds=3)
    assert [variable.name for variable in trial.training.domain] == ["x", "z", "y"]
    counted = compare(trial)
    cases = signal()[np.repeat(np.arange(200), counts)]
    written_out = compare(plan_trial(Table.from_numpy(cases.domain, cases.X, cases.Y), folds=3))
    np.testing.assert_allclose(counted.scores.X[:, :18], written_out.scores.X[:, :18])
    assert counted.predictions.ids.tolist() == data.ids[counts > 0].tolist()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (Table("housing"), "must be categorical"),
        (IRIS[:0], "no rows"),
        (IRIS[:51], "too few rows"),
        (IRIS.transform(Domain([], IRIS.domain.class_var)), "no predictor"),
        (signal(labels={"n": {"role": "count"}}, n=np.full(200, 0.5)), "role 'weight'"),
        (signal(labels={"n": {"role": "count"}}, n=np.full(200, 1e9)), "add up to over"),
    ],
)
def test_bad_data_is_refused(data, words):
    with pytest.raises(ValueError, match=words):
        plan_trial(data)


def test_an_infinite_value_is_named():
    data = signal()
    with data.unlocked():
        data.X[0, 1] = np.inf
    with pytest.raises(ValueError, match="'z' has infinite"):
        plan_trial(data)


def test_a_class_rarer_than_the_folds():
    trial = plan_trial(IRIS[:101], folds=4)
    assert "'Iris-virginica'" in trial.cautions[0]
    learners = {"a": PlainLogisticLearner(), "b": LogisticTreeLearner(), "c": SoundForestLearner(3)}
    findings = compare(trial, ("sensitivity", 2, 0.5), **learners)
    assert np.isfinite(findings.scores.get_column("Log loss")).all()
    assert "too few rows" in findings.verdict[0]
    assert plan_trial(IRIS[47:53]).folds == 3


def test_test_data_is_matched_by_name():
    data, test = IRIS[::2], IRIS[1::2]
    target = DiscreteVariable("iris", IRIS.domain.class_var.values[::-1])
    turned = Table.from_numpy(
        Domain(IRIS.domain.attributes[::-1], target), test.X[:, ::-1], 2 - test.Y
    )
    ours, expected = (compare(plan_trial(data, own)).results for own in (turned, test))
    np.testing.assert_allclose(ours.probabilities, expected.probabilities)
    np.testing.assert_array_equal(ours.data.Y, test.Y)
    with pytest.raises(ValueError, match="'sepal length' is not in"):
        plan_trial(data, test.transform(Domain(IRIS.domain.attributes[1:], target)))
    assert "holds 75 rows" in plan_trial(IRIS, test).cautions[0]
    assert "no AUC" in compare(plan_trial(data, test[:9]), ("auc", 0, 0.5)).verdict[0]


def test_sparse_data_scores_as_dense():
    ours, expected = (
        compare(plan_trial(data, folds=2), a=PlainLogisticLearner()).results.probabilities
        for data in (IRIS.to_sparse(), IRIS)
    )
    np.testing.assert_allclose(ours, expected)
