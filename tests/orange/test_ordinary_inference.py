"""Ordinary logistic models under weights, groups and small samples, and their reference levels."""

import pickle

import numpy as np
import pandas as pd
import pytest
from Orange.data import Table
from scipy.special import expit
from scipy.stats import chi2

from benchmarks.datasets import to_table
from orangecontrib.lrt.ordinary.inference import TOO_FEW_CASES, coefficients
from orangecontrib.lrt.ordinary.picture import View

from ..tables import draw, event_probability, table
from .test_ordinary import fitted, frame_of, glm, select, study

WEIGHT = {"w": {"role": "weight"}}
GROUP = {"patient": {"role": "group"}}


def add_columns(frame, labels, **columns):
    return to_table(pd.concat([pd.DataFrame(columns), frame], axis=1), labels)


def summarize_study(data):
    """Return every number that the widget shows of one model."""
    found = study(data, ["x", "z"], ["x"], view=View("x"))
    fit = found.model.estimates
    (line,) = found.picture.lines
    return np.hstack(
        [
            found.model.coefficients_table().X.ravel(),
            [fit.deviance, fit.aic, fit.df, fit.tally.cases, fit.tally.events],
            [test.p_value for _, test in found.tests],
            *line.band,
            line.observed_p,
            [step.aic for step in select(data, [], 2, all_variables=True).steps],
        ]
    )


def test_study_weight_scale():
    frame = frame_of(n=200)
    weights = np.random.default_rng(0).lognormal(size=200)
    plain = to_table(frame)
    expected = summarize_study(add_columns(frame, WEIGHT, w=weights))
    for data in (
        add_columns(frame, WEIGHT, w=weights * 1000),
        Table.from_numpy(plain.domain, plain.X, plain.Y, W=weights / weights.sum()),
    ):
        np.testing.assert_allclose(summarize_study(data), expected, rtol=1e-6)
    assert "on 197 df" in str(fitted(data, ["x", "z"]))
    assert "design-based, on 200 cases" in str(fitted(data, ["x", "z"]))


def test_study_copies_add_no_cases():
    data = to_table(frame_of(n=200))
    tripled = data[np.tile(np.arange(200), 3)]
    np.testing.assert_allclose(summarize_study(tripled), summarize_study(data), rtol=1e-6)


@pytest.mark.parametrize("labels", [{}, WEIGHT, WEIGHT | GROUP], ids=["plain", "weight", "group"])
def test_study_counts_equal_written_out_rows(labels):
    rng = np.random.default_rng(0)
    frame = frame_of(n=120)
    columns = {"w": rng.uniform(1, 4, 120), "patient": np.arange(120.0) // 3}
    frame = pd.concat([pd.DataFrame({name: columns[name] for name in labels}), frame], axis=1)
    counts = rng.integers(1, 4, 120)
    counted = add_columns(frame, labels | {"n": {"role": "count"}}, n=counts)
    written_out = to_table(frame.loc[frame.index.repeat(counts)], labels)
    np.testing.assert_allclose(summarize_study(counted), summarize_study(written_out), rtol=1e-4)


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize("is_grouped", [False, True])
def test_fit_agrees_with_statsmodels_sandwich(is_grouped):
    rng = np.random.default_rng(0)
    patients = np.arange(4000) // (5 if is_grouped else 1)
    x, effects = rng.normal(size=(2, 4000))[:, patients]
    frame = pd.DataFrame({"x": x, "z": rng.normal(size=4000), "y": draw(rng, x + 2 * effects)})
    weights = rng.uniform(1, 9, 4000) * (1 + frame["y"].to_numpy())
    data = add_columns(frame, WEIGHT | GROUP, w=weights, patient=patients * 1.0)
    fit = fitted(data, ["x", "z"]).estimates
    plain = glm("x + z", frame, var_weights=weights / weights.mean())
    robust = plain.model.fit(cov_type="cluster", cov_kwds={"groups": patients})
    assert fit.estimates == pytest.approx(robust.params.to_numpy())
    assert fit.errors == pytest.approx(robust.bse.to_numpy(), rel=0.01)
    penalty = np.trace(np.linalg.solve(plain.cov_params(), robust.cov_params()))
    assert fit.aic - plain.deviance == pytest.approx(2 * penalty, rel=0.02)
    assert ("800 independent groups" in str(fitted(data, []))) == is_grouped


def draw_noise(kind, rng):
    """Return a table whose `x` and `z` are unrelated to the outcome, and the population's P(y)."""
    x, z = rng.normal(size=(2, 240))
    y = rng.random(240) < 0.5
    if kind == "survey":
        return table(y * 1, WEIGHT, x=x, z=z, w=1000 * rng.lognormal(0, 0.7, 240)), 0.5
    if kind == "case-control":
        return table(y * 1, WEIGHT, x=x, z=z, w=np.where(y, 1.0, 19.0)), 0.05
    if kind == "oversampled":
        y = rng.random(240) < 0.2
        copies = rng.choice(np.flatnonzero(y), 3 * y.sum())
        return table(y * 1, x=x, z=z)[np.r_[np.arange(240), copies]], 0.5
    patients = np.arange(240) // 4
    y = draw(rng, 3 * rng.normal(size=60)[patients])
    return table(y, GROUP, x=x[patients], z=z[patients], patient=patients * 1.0), 0.5


@pytest.mark.parametrize("kind", ["survey", "case-control", "oversampled", "patients"])
def test_study_noise_holds_level(kind):
    rng = np.random.default_rng(0)
    outcomes = []
    for _ in range(100):
        data, probability = draw_noise(kind, rng)
        found = study(data, ["x"])
        low, high = found.picture.lines[0].band
        slope = coefficients(found.model.estimates)[1]
        is_missed = not low[30] < probability < high[30]
        outcomes.append([slope.p_value < 0.05, found.tests[0][1].p_value < 0.05, is_missed])
        assert (slope.p_value < 0.05) != (slope.low < 1 < slope.high)
    rates = np.mean(outcomes, axis=0)
    assert 0 < rates.max() <= 0.1, rates


def test_select_weights_reports_the_fitted_aic():
    frame = frame_of(n=300)
    data = add_columns(frame, WEIGHT, w=np.random.default_rng(0).lognormal(size=300))
    steps = select(data, [], 2, all_variables=True).steps
    assert len(steps) > 2
    assert [step.aic for step in steps] == pytest.approx(
        [fitted(data, step.terms).estimates.aic for step in steps]
    )


def test_study_small_cells_get_williams_correction():
    counts = np.array([[6, 2], [3, 5], [1, 7], [4, 4], [5, 3]])
    levels = np.repeat(list("abcde"), 8)
    y = np.concatenate([np.repeat([0, 1], row) for row in counts])
    test = study(table(y, g=levels), ["g"]).tests[0][1]
    excess = (40 * (1 / counts.sum(axis=1)).sum() - 1) * (40 * (1 / counts.sum(axis=0)).sum() - 1)
    assert test.p_value == pytest.approx(chi2.sf(test.chi2 * (1 - excess / (6 * 40 * 4)), 4))


def test_coefficients_many_terms_are_withheld():
    rng = np.random.default_rng(0)
    columns = {f"x{index}": rng.normal(size=120) for index in range(20)}
    found = study(table(draw(rng, 1.5 * columns["x0"]), **columns), columns, view=View("x0"))
    slope = coefficients(found.model.estimates)[1]
    assert np.isnan([slope.p_value, slope.low, slope.high]).all()
    assert slope.odds_ratio > 1
    assert "No p-value or interval for: " in str(found.model)
    assert "No band" in found.picture.caption


def test_study_two_groups_get_no_test():
    found = study(add_columns(frame_of(), GROUP, patient=np.arange(400.0) % 2), ["x"])
    assert found.tests[0][1].obstacle == TOO_FEW_CASES
    assert np.isnan(found.model.coefficients_table().get_column("p-value")).all()


def test_coefficients_reference_level():
    frame = frame_of()
    model = fitted(to_table(frame, {"g": {"reference": "b"}}), ["x", "g"])
    expected = glm("x + C(g, Treatment('b'))", frame)
    rows = coefficients(model.estimates)[2:]
    assert [row.name for row in rows] == ["[g = a]", "[g = c]"]
    assert [row.odds_ratio for row in rows] == pytest.approx(np.exp(expected.params[1:3]).tolist())
    assert [row.p_value for row in rows] == pytest.approx(expected.pvalues[1:3].tolist())


@pytest.mark.parametrize("has_empty_cell", [False, True])
def test_predict_reference_level_changes_nothing(has_empty_cell):
    frame = frame_of()
    training = frame[~((frame["g"] == "c") & (frame["h"] == "v") & has_empty_cell)]
    results = []
    for labels in {}, {"g": {"reference": "b"}, "h": {"reference": "v"}}:
        data = to_table(training, labels)
        model = pickle.loads(pickle.dumps(fitted(data, ["x", "g", "h", ("g", "h")])))
        results.append((event_probability(model, to_table(frame)), select(data, [], 2, True).steps))
    assert results[1][0] == pytest.approx(results[0][0])
    assert results[1][1] == results[0][1]


def test_fit_reference_level_without_rows():
    data = to_table(frame_of(), {"g": {"reference": "b"}})
    fit = fitted(data[data.get_column("g") != 1], ["g"]).estimates
    assert [row.name for row in coefficients(fit)] == ["Intercept", "[g = c]"]


@pytest.mark.parametrize("role", [None, "both", "group"])
def test_select_identifier(role):
    rng = np.random.default_rng(0)
    patients = np.arange(120) // 4
    x = rng.normal(size=120)
    y = (rng.random(30)[patients] < expit(0.3 * x)) * 1
    labels = {"patient": {"role": role}} if role else {}
    data = table(y, labels, x=x, patient=[f"patient-{index}" for index in patients])
    selection = select(data, [], 1, all_variables=True)
    saved = pickle.dumps(fitted(data, selection.steps[-1].terms))
    assert (b"patient-7" in saved) == (role == "both")
    assert ("Left out as identifiers: patient" in " ".join(selection.notes)) == (role is None)
