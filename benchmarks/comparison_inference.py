"""`python -m benchmarks.comparison_inference [RUN_COUNT]`: Compare Classifiers' error rates.

Simulates 200 rows with 3 to 20 of a rare class, and measures for each score how often equal models
are called different, how often 95% intervals cover, and the power of the test. Each run has three
models: 0 and 1 have equal true scores, and 2 is worse. The exit status is 1 if a limit is missed.
"""

import sys
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from orangecontrib.lrt.comparison.folds import HeldOutCases, assign_folds
from orangecontrib.lrt.comparison.inference import ALPHA, estimate_difference, estimate_score
from orangecontrib.lrt.comparison.scores import SCORES, average_terms, compute_score_terms
from orangecontrib.lrt.engine.columns import Floats, Ints
from orangecontrib.lrt.engine.sampling import SamplingDesign

ROW_COUNT = 200
EVENT_COUNTS = 3, 5, 10, 20
FOLD_COUNT = 10
CUT_OFF = 0.5
POPULATION_SIZE = 100_000
MAX_FALSE_POSITIVE_RATE = 0.07
MIN_COVERAGE = 0.9


class Scenario(NamedTuple):
    separation: float = 2.0  # between the classes, in standard deviations: AUC 0.92
    correlation: float = 0.0  # between the noise of different models
    degradation: float = 0.5  # model 2's separation, relative to the others'
    logit_scales: tuple[float, ...] = (1, 1, 1)  # of each model; above 1 it is overconfident
    decimals: int = 15  # of the probabilities of two classes; trees and kNN give exact zeros
    class_count: int = 2
    rare_class: int = 1  # the class to detect is always 1
    weight_sigma: float = 0.0  # of the log weights
    group_size: int = 1  # of the common classes; the rare class has at least 3 groups
    group_correlation: float = 0.0
    has_random_event_count: bool = False
    is_trained: bool = False  # whether each fold estimates the class means from its training rows
    repeat_count: int = 1


SCENARIOS = {
    "weak": Scenario(separation=0.7),
    "good": Scenario(),
    "good, poor rival": Scenario(degradation=0.1),
    "nearly perfect": Scenario(separation=4.5),
    "weak, correlated": Scenario(separation=0.7, correlation=0.99, degradation=0.8),
    "perfect, correlated": Scenario(separation=6, correlation=0.99, degradation=0.8),
    "overconfident": Scenario(separation=3.5, logit_scales=(4, 4, 4)),
    "overconfident rival": Scenario(separation=3.5, degradation=1, logit_scales=(1, 1, 3)),
    "rounded probabilities": Scenario(separation=3, decimals=1),
    "random event count": Scenario(has_random_event_count=True),
    "rare class first": Scenario(rare_class=0),
    "3 classes, rare first": Scenario(class_count=3, rare_class=0, separation=4),
    "3 classes, rare last": Scenario(class_count=3, rare_class=2, separation=0.7),
    "weights": Scenario(weight_sigma=1),
    "weights, nearly perfect": Scenario(weight_sigma=1, separation=4.5),
    "groups": Scenario(group_size=5, group_correlation=0.5),
    "copies, weights": Scenario(group_size=4, group_correlation=1, weight_sigma=0.5),
    "trained, no signal": Scenario(separation=0, is_trained=True),
    "trained, weak": Scenario(separation=0.7, is_trained=True),
    "trained, nearly perfect": Scenario(separation=4.5, is_trained=True),
    "trained, 3 repeats": Scenario(is_trained=True, repeat_count=3),
}


class Sample(NamedTuple):
    classes: Ints
    design: SamplingDesign
    features: Floats  # (model_count, row_count, class_count)


def compute_priors(scenario: Scenario, event_count: int) -> Floats:
    priors = np.full(scenario.class_count, (ROW_COUNT - event_count) / (scenario.class_count - 1))
    priors[scenario.rare_class] = event_count
    return priors / ROW_COUNT


def compute_class_means(scenario: Scenario) -> Floats:
    """Return each model's feature means by class, with shape (3, class_count, class_count)."""
    separations = scenario.separation * np.array([1, 1, scenario.degradation])
    return np.multiply.outer(separations / np.sqrt(2), np.eye(scenario.class_count))


def draw_sample(
    rng: np.random.Generator, scenario: Scenario, event_count: int, row_count: int = ROW_COUNT
) -> Sample:
    priors = compute_priors(scenario, event_count)
    class_sizes = np.diff((priors.cumsum() * row_count).round().astype(int), prepend=0)
    if scenario.has_random_event_count:
        class_sizes = rng.multinomial(row_count, priors)
    classes = np.repeat(np.arange(scenario.class_count), class_sizes)
    group_sizes = np.minimum(scenario.group_size, np.maximum(class_sizes // 3, 1))
    index_in_class = np.concatenate([np.arange(size) for size in class_sizes])
    groups = np.cumsum(index_in_class % group_sizes[classes] == 0) - 1

    shape = row_count, scenario.class_count
    noise = np.sqrt(1 - scenario.correlation) * rng.normal(size=(2, 3, *shape))
    noise += np.sqrt(scenario.correlation) * rng.normal(size=(2, 1, *shape))
    features = compute_class_means(scenario)[:, classes]
    features += np.sqrt(1 - scenario.group_correlation) * noise[0]
    features += np.sqrt(scenario.group_correlation) * noise[1][:, groups]
    weights = rng.lognormal(0, scenario.weight_sigma, row_count)[groups]
    design = SamplingDesign(
        weights, np.ones(row_count), groups if scenario.group_size > 1 else None
    )
    return Sample(classes, design.normalize(), features)


def predict_probabilities(
    features: Floats, class_means: Floats, priors: Floats, scenario: Scenario
) -> Floats:
    """Return the probabilities of linear discriminant analysis, in the shape of `features`."""
    logits = features @ class_means.transpose(0, 2, 1)
    logits += np.log(priors) - np.square(class_means).sum(axis=2)[:, None] / 2
    return softmax(np.reshape(scenario.logit_scales, (3, 1, 1)) * logits, axis=2).round(
        scenario.decimals
    )


def fit_class_means(sample: Sample, rows: Ints) -> Floats:
    indicators = np.eye(sample.features.shape[2])[sample.classes[rows]]
    return (indicators / indicators.sum(axis=0)).T @ sample.features[:, rows]


def compute_true_scores(
    rng: np.random.Generator, scenario: Scenario, event_count: int, fits: list[Floats]
) -> Floats:
    """Return the mean scores of the class means in `fits` on new rows, with shape (3, 6)."""
    unweighted = scenario._replace(weight_sigma=0, group_size=1, has_random_event_count=False)
    row_count = ROW_COUNT * max(POPULATION_SIZE // ROW_COUNT // len(fits), 10)
    priors = compute_priors(scenario, event_count)
    scores = []
    for class_means in fits:
        sample = draw_sample(rng, unweighted, event_count, row_count)
        cases = HeldOutCases(sample.classes, sample.design, [np.arange(row_count)])
        models = predict_probabilities(sample.features, class_means, priors, scenario)
        for probabilities, key in product(models, SCORES):
            terms = compute_score_terms(key, cases, probabilities, 1, CUT_OFF)
            scores.append(average_terms(terms))
    true_scores = np.reshape(scores, (len(fits), 3, len(SCORES))).mean(axis=0)
    true_scores[:2] = true_scores[:2].mean(axis=0)
    return true_scores.round(12)


def simulate_error_rates(
    scenario: Scenario, event_count: int, is_cross_validated: bool, run_count: int
) -> pd.DataFrame:
    """Return a row of rates for each score. A rate is among the runs that are not withheld."""
    rng = np.random.default_rng(event_count)
    priors = compute_priors(scenario, event_count)
    class_means = compute_class_means(scenario)
    fits = []
    estimates = []
    for run_index in range(run_count):
        sample = draw_sample(rng, scenario, event_count)
        folds = [np.arange(ROW_COUNT)]
        if is_cross_validated:
            groups = sample.design.groups
            folds = assign_folds(sample.classes, groups, FOLD_COUNT, scenario.repeat_count)
        cases = HeldOutCases(sample.classes, sample.design, folds, scenario.repeat_count)
        predictions = []
        for index, fold in enumerate(folds):
            if scenario.is_trained:
                class_means = fit_class_means(sample, np.delete(np.arange(ROW_COUNT), fold))
                if index == run_index % len(folds):
                    fits.append(class_means)
            features = sample.features[:, fold]
            predictions.append(predict_probabilities(features, class_means, priors, scenario))
        models = np.concatenate(predictions, axis=1)
        for key in SCORES:
            terms = [compute_score_terms(key, cases, model, 1, CUT_OFF) for model in models]
            score = estimate_score(key, terms[0], cases)
            null = estimate_difference(key, terms[1], terms[0], cases)
            alternative = estimate_difference(key, terms[2], terms[0], cases)
            estimates.append([score[:4], null[:4], alternative[:4]])

    true_scores = compute_true_scores(rng, scenario, event_count, fits or [class_means])
    expected = np.column_stack([true_scores[0], (true_scores[1:] - true_scores[0]).T])
    _, lows, highs, p_values = np.reshape(estimates, (run_count, -1, 3, 4)).transpose(3, 0, 1, 2)
    is_covered = (lows <= expected) & (expected <= highs)
    coverage = is_covered.sum(axis=0) / np.isfinite(lows).sum(axis=0)
    rejection_rates = (p_values < ALPHA).sum(axis=0) / np.isfinite(p_values).sum(axis=0).clip(1)
    rates = {
        "false_positives": rejection_rates[:, 1],
        "score_coverage": coverage[:, 0],
        "difference_coverage": coverage[:, 1:].min(axis=1),
        "withheld": np.isnan(lows).mean(axis=0).max(axis=1),
        "power": rejection_rates[:, 2],
        "min_width": np.nanmin(highs - lows, axis=(0, 2)),
    }
    return pd.DataFrame(rates, pd.Index(list(SCORES), name="score"))


def main(run_count: int = 200) -> int:
    results = {}
    for name, method, event_count in product(SCENARIOS, ("test data", "folds"), EVENT_COUNTS):
        print(name, method, event_count, sep=", ", file=sys.stderr)
        # With test data the intervals are about the fitted models, so training changes nothing.
        if method == "folds" or not SCENARIOS[name].is_trained:
            results[name, method, event_count] = simulate_error_rates(
                SCENARIOS[name], event_count, method == "folds", run_count
            )
    rates = pd.concat(results, names=["scenario", "method", "events"])
    worst = {
        "false_positives": "max",
        "score_coverage": "min",
        "difference_coverage": "min",
        "withheld": "max",
    }
    for levels in ["method", "events"], ["method", "score"], ["scenario"]:
        print(rates.groupby(levels, sort=False).agg(worst).round(3).to_string(), end="\n\n")
    print("Power with 20 events")
    print(rates.power.xs(20, level="events").unstack("score").round(2).to_string())
    coverage = rates[["score_coverage", "difference_coverage"]].min(axis=None)
    return int(rates.false_positives.max() > MAX_FALSE_POSITIVE_RATE or coverage < MIN_COVERAGE)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
