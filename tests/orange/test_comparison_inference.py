"""Compare Classifiers' intervals and tests, against exact methods and by simulation."""

import numpy as np
import pytest
from scipy import stats

from benchmarks import comparison_inference
from benchmarks.comparison_inference import SCENARIOS, simulate_error_rates
from orangecontrib.lrt.comparison.folds import HeldOutCases
from orangecontrib.lrt.comparison.inference import estimate_difference, estimate_score
from orangecontrib.lrt.comparison.scores import SCORES, compute_score_terms
from orangecontrib.lrt.engine.sampling import SamplingDesign


def make_cases(event_count):
    classes = (np.arange(200) < event_count).astype(int)
    return HeldOutCases(classes, SamplingDesign(np.ones(200), np.ones(200)), [np.arange(200)])


def compute_terms(score_key, cases, probability):
    probabilities = np.column_stack([1.0 - probability, probability])
    return compute_score_terms(score_key, cases, probabilities, 1, 0.5)


@pytest.mark.parametrize(("hit_count", "event_count"), [(3, 3), (0, 10), (14, 20), (97, 100)])
def test_estimate_score_of_a_proportion_matches_clopper_pearson(hit_count, event_count):
    cases = make_cases(event_count)
    terms = compute_terms("sensitivity", cases, np.arange(200) < hit_count)
    expected = stats.binomtest(hit_count, event_count).proportion_ci()
    assert estimate_score("sensitivity", terms, cases)[1:3] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("win_count", "loss_count"), [(2, 0), (6, 0), (12, 4), (30, 18)])
def test_estimate_difference_of_proportions_matches_mcnemar(win_count, loss_count):
    cases = make_cases(100)
    indices = np.arange(200)
    first = compute_terms("accuracy", cases, indices < win_count)
    second = compute_terms("accuracy", cases, (indices >= 100 - loss_count) & (indices < 100))
    expected = stats.binomtest(win_count, win_count + loss_count).pvalue
    p_value = estimate_difference("accuracy", first, second, cases).p_value
    assert p_value == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize("score_key", SCORES)
def test_estimates_with_two_events_claim_no_certainty(score_key):
    cases = make_cases(2)
    background = np.linspace(0.01, 0.02, 200)
    perfect, blind = (
        compute_terms(score_key, cases, np.where(cases.classes, event_probability, background))
        for event_probability in (0.99, 0.005)
    )
    estimate = estimate_score(score_key, perfect, cases)
    assert estimate.high - estimate.low > 0.005
    difference = estimate_difference(score_key, perfect, blind, cases)
    assert difference.p_value > 0.05
    assert difference.low < 0 < difference.high


@pytest.mark.parametrize("score_key", SCORES)
def test_estimates_of_a_constant_model_have_no_interval_of_zero_width(score_key):
    cases = make_cases(20)
    terms = compute_terms(score_key, cases, np.full(200, 0.5))
    difference = estimate_difference(score_key, terms, terms, cases)
    assert difference.p_value == 1
    for estimate in estimate_score(score_key, terms, cases), difference:
        assert (estimate.low < estimate.high) != bool(estimate.withheld_reason)


@pytest.mark.parametrize(
    ("name", "event_count", "is_cross_validated"),
    [
        ("weak", 3, False),
        ("nearly perfect", 5, False),
        ("weights", 10, False),
        ("groups", 20, False),
        ("3 classes, rare first", 3, True),
        ("trained, weak", 5, True),
    ],
)
def test_error_rates_with_a_rare_class(name, event_count, is_cross_validated, monkeypatch):
    monkeypatch.setattr(comparison_inference, "POPULATION_SIZE", 40_000)
    rates = simulate_error_rates(SCENARIOS[name], event_count, is_cross_validated, 60)
    assert rates.false_positives.max() <= 0.07
    assert rates[["score_coverage", "difference_coverage"]].min(axis=None) >= 0.9
    assert rates.withheld.max() == 0
    assert rates.min_width.min() > 0


@pytest.mark.parametrize("is_cross_validated", [False, True])
def test_power_with_twenty_events(is_cross_validated):
    power = simulate_error_rates(SCENARIOS["good, poor rival"], 20, is_cross_validated, 30).power
    assert power[["log_loss", "brier", "auc", "sensitivity"]].min() >= 0.6
