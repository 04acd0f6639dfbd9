"""`python -m benchmarks.coverage`: whether a leaf's p-values, intervals and bands hold their level.

A model is fitted once, and its terms are estimated anew on each simulated table.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from orangecontrib.lrt import LogisticTreeLearner
from orangecontrib.lrt.describing.coefficients import compute_critical_value, list_coefficients
from orangecontrib.lrt.engine.inference.node_estimator import estimate_node
from orangecontrib.lrt.engine.sampling import SamplingDesign

from .datasets import to_table

RUN_COUNT = 1000


class Scenario(NamedTuple):
    """`x0` has the true `slope`, and the other regressors have none."""

    row_count: int
    regressor_count: int = 2
    intercept: float = 0.0
    slope: float = 1.0
    is_skewed: bool = False
    weight_sigma: float = 0.0  # of log-normal sampling weights
    event_weight: float = 1.0  # as in a case-control sample
    group_size: int = 1  # the rows of a group share all but `x0`, and a random effect


SCENARIOS = {
    "500 rows": Scenario(500),
    "20 rows": Scenario(20),
    "30 rows, often separated": Scenario(30, slope=3),
    "200 rows, about 6 events": Scenario(200, intercept=-4),
    "60 rows, log-normal regressors": Scenario(60, intercept=-1.5, is_skewed=True),
    "100 rows, 10 terms": Scenario(100, 10),
    "200 rows, 40 terms": Scenario(200, 40),
    "220 rows, 10 terms": Scenario(220, 10),
    "850 rows, 20 terms": Scenario(850, 20),
    "300 rows, 20 terms, about 30 events": Scenario(300, 20, intercept=-2.5),
    "300 rows, log-normal weights": Scenario(300, weight_sigma=1),
    "60 rows, log-normal weights": Scenario(60, weight_sigma=1),
    "300 rows, 10 terms, log-normal weights": Scenario(300, 10, weight_sigma=1),
    "300 rows, events weighted 1/30": Scenario(300, event_weight=1 / 30),
    "220 rows, about 20 heavy controls": Scenario(220, intercept=2.7, event_weight=1 / 50),
    "100 groups of 4": Scenario(400, slope=0, group_size=4),
    "10 groups of 20": Scenario(200, slope=0, group_size=20),
    "8 groups of 50, 4 terms of the group": Scenario(400, 5, slope=0, group_size=50),
}


class Rates(NamedTuple):
    false_positives: float  # p < 0.05 for a slope of 0
    slope_coverage: float
    band_coverage: float  # one unit above the mean of `x0`
    withheld: float


def simulate_frame(scenario: Scenario, rng: np.random.Generator) -> pd.DataFrame:
    x = rng.normal(size=(scenario.row_count, scenario.regressor_count))
    x = np.exp(x) if scenario.is_skewed else x
    logits = scenario.intercept + scenario.slope * x[:, 0]
    if scenario.group_size > 1:
        groups = np.arange(len(x)) // scenario.group_size
        x[:, 1:] = x[groups, 1:]
        logits += 1.5 * rng.normal(size=len(x))[groups]
    return pd.DataFrame(x).add_prefix("x").assign(y=rng.random(len(x)) < expit(logits))


def measure_rates(scenario: Scenario, run_count: int) -> Rates:
    rng = np.random.default_rng(0)
    training = to_table(simulate_frame(scenario._replace(row_count=1000), rng))
    learner = LogisticTreeLearner("multiple", max_depth=0, textbook=True)
    equation = learner(training).tree.nodes[1].equation
    groups = np.arange(scenario.row_count) // scenario.group_size
    results = []
    for _ in range(run_count):
        frame = simulate_frame(scenario, rng)
        y = frame.pop("y").to_numpy(float)
        weights = rng.lognormal(0, scenario.weight_sigma, len(y)) * scenario.event_weight**y
        design = SamplingDesign(weights, np.ones(len(y)), groups if groups[1] == 0 else None)
        values = {name: column.to_numpy() for name, column in frame.items()}
        estimates = estimate_node(equation, values, y, design.normalize(), lambda: None)
        if not estimates.bands:
            continue
        _, real, null, *_ = list_coefficients(estimates)
        _, low, high = np.log(real.compute_odds_ratio())
        band, x0 = estimates.bands[0], np.average(values["x0"], weights=weights) + 1
        truth = scenario.intercept + scenario.slope * x0 + np.log(scenario.event_weight)
        margin = compute_critical_value(band.df) * np.sqrt(band.covariance.sum())
        is_in_band = abs(band.coefficients.sum() - truth) <= margin
        results.append((null.p_value < 0.05, low <= scenario.slope <= high, is_in_band))
    return Rates(*np.mean(results, axis=0).tolist(), 1 - len(results) / run_count)


def main() -> None:
    print("| Leaf | p < 0.05 for a slope of 0 | Interval covers | Band covers | Withheld |")
    print("|---" * 5 + "|")
    for name, scenario in SCENARIOS.items():
        rates = " | ".join(f"{rate:.1%}" for rate in measure_rates(scenario, RUN_COUNT))
        print(f"| {name} | {rates} |", flush=True)


if __name__ == "__main__":
    main()
