"""The sandwich covariance, against statsmodels and by the coverage of its intervals."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from scipy.stats import t as student_t

from orangecontrib.lrt.engine.robust_covariance import compute_robust_covariance
from orangecontrib.lrt.engine.sampling import SamplingDesign


def draw_sample(rng, group_count, group_size):
    """Return x (2, row_count), y and a design. The population's coefficients are 0."""
    groups = np.repeat(np.arange(group_count), group_size)
    values, effects = rng.normal(size=(2, group_count))[:, groups]
    y = (rng.random(len(groups)) < expit(2 * effects)).astype(float)
    weights = rng.lognormal(0, 0.6, len(y))
    design = SamplingDesign(weights, np.ones(len(y)), groups if group_size > 1 else None)
    return np.array([np.ones(len(y)), values]), y, design.normalize()


def fit_newton(x, y, weights):
    estimates = np.zeros(len(x))
    for _ in range(8):
        p = expit(estimates @ x)
        estimates += np.linalg.solve((x * weights * p * (1 - p)) @ x.T, x @ (weights * (y - p)))
    return estimates, expit(estimates @ x)


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize("group_size", [1, 4])
def test_compute_robust_covariance_large_sample(group_size):
    x, y, design = draw_sample(np.random.default_rng(0), 3000, group_size)
    model = sm.GLM(y, x.T, sm.families.Binomial(), var_weights=design.weights)
    expected = model.fit(cov_type="cluster", cov_kwds={"groups": np.arange(len(y)) // group_size})
    contrasts = np.array([[1.0, 0.0], [1.0, 2.0]])
    actual = compute_robust_covariance(x, y, expected.fittedvalues, design, contrasts).covariance
    np.testing.assert_allclose(actual, contrasts @ expected.cov_params() @ contrasts.T, rtol=0.01)


def test_compute_robust_covariance_counts():
    rng = np.random.default_rng(0)
    x, y, design = draw_sample(rng, 40, 1)
    counts = rng.integers(1, 4, 40)
    rows = np.repeat(np.arange(40), counts)
    counted = SamplingDesign(design.weights * counts, counts.astype(float))
    p = fit_newton(x, y, counted.weights)[1]
    actual = compute_robust_covariance(x, y, p, counted, np.eye(2))
    expected = compute_robust_covariance(x[:, rows], y[rows], p[rows], design.take(rows), np.eye(2))
    np.testing.assert_allclose(np.vstack(actual), np.vstack(expected))


@pytest.mark.parametrize(("group_count", "group_size"), [(200, 1), (20, 10)])
def test_compute_robust_covariance_coverage(group_count, group_size):
    rng = np.random.default_rng(0)
    is_covered = []
    for _ in range(500):
        x, y, design = draw_sample(rng, group_count, group_size)
        estimates, p = fit_newton(x, y, design.weights)
        covariance, df = compute_robust_covariance(x, y, p, design, np.eye(2))
        margins = student_t.ppf(0.975, df) * np.sqrt(covariance.diagonal())
        is_covered.append(np.abs(estimates) < margins)
    assert np.mean(is_covered, axis=0) == pytest.approx(0.955, abs=0.03)
