"""Ordinary logistic models with far values, against decimal arithmetic."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from benchmarks.datasets import to_table
from orangecontrib.lrt.ordinary.picture import SCORE, View
from orangecontrib.lrt.ordinary.terms import Factor

from ..decimal_logistic import fit_decimal
from ..tables import draw, event_probability
from .test_ordinary import fitted, frame_of, glm, select, study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SQUARE = Factor("x", "square")


def make_frame(far_rows=(), row_count=40):
    """Return rows whose logit is x - z, then the (x, z, y) `far_rows`."""
    rng = np.random.default_rng(3)
    x, z = rng.normal(size=(2, row_count))
    rows = [*zip(x, z, draw(rng, x - z), strict=True), *far_rows]
    return pd.DataFrame(rows, columns=["x", "z", "y"])


def assert_equals_decimal_fit(frame, terms, make_row):
    data = to_table(frame)
    model = fitted(data, terms)
    matrix = [[1, *make_row(Decimal(x), Decimal(z))] for x, z in frame[["x", "z"]].to_numpy()]
    estimates, errors, logits = fit_decimal(np.array(matrix, object), frame["y"])
    fit = model.estimates
    assert (fit.converged, fit.separated_rows, fit.aliased.any()) == (True, 0, False)
    np.testing.assert_allclose([fit.estimates, fit.errors], [estimates, errors], rtol=1e-4)
    assert fit.deviance == pytest.approx(2 * np.logaddexp(0, (1 - 2 * frame["y"]) * logits).sum())
    return event_probability(model, data), expit(logits)


@pytest.mark.parametrize("value", [1e4, 1e6, 1e8, -1e12, 1e30, -1e300])
@pytest.mark.parametrize("agrees", [True, False])
def test_fit_one_far_value(value, agrees):
    frame = make_frame([(value, 0.5, int((value > 0) == agrees))])
    if abs(value) < 1e100:
        actual, expected = assert_equals_decimal_fit(frame, ["x", "z"], lambda x, z: [x, z])
    else:  # the limit, as decimal arithmetic would take 700 steps at 1,000 digits
        actual = event_probability(fitted(to_table(frame), ["x", "z"]), to_table(frame))
        expected = [
            *glm("x + z" if agrees else "z", make_frame()).fittedvalues,
            frame["y"].iloc[-1],
        ]
    assert actual == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "far_rows",
    [
        [(1e20, 0.1, 1), (1e9, 0.2, 0), (-1e14, 0.3, 0)],
        [(1e12, 0.1, 1), (0.3, 1e15, 1), (0.1, -1e8, 1)],
        [(1e15, 1e15, 1), (1e15, 2e15, 1), (-1e7, 1e15, 0)],
        [(1e18, z, y) for z, y in [(0.1, 1), (1.2, 0), (-0.4, 0), (-1, 1), (2, 1)]],
        [(1e18, 1e18, 1), (1e18, 1e18, 0), (1e18, 1e18, 0)],
    ],
    ids=["one column", "two columns", "both in a row", "code", "code in both"],
)
@pytest.mark.parametrize(
    ("terms", "make_row"),
    [
        (["x", "z"], lambda x, z: [x, z]),
        (["x", "z", ("x", "z")], lambda x, z: [x, z, x * z]),
        (["x", "z", SQUARE], lambda x, z: [x, z, x * x]),
    ],
    ids=["lines", "product", "square"],
)
def test_fit_several_far_values(far_rows, terms, make_row):
    assert_equals_decimal_fit(make_frame(far_rows), terms, make_row)


@pytest.mark.parametrize("power", ["square", "cube"])
def test_fit_power_overflows(power):
    exponent = {"square": 2, "cube": 3}[power]
    expected = glm(f"x + z + I(x**{exponent})", make_frame())
    agreeing_outcome = int(expected.params.iloc[-1] > 0)
    for y, reference in (agreeing_outcome, expected), (1 - agreeing_outcome, None):
        data = to_table(make_frame([(1e300, 0.0, y)]))
        actual = event_probability(fitted(data, ["x", "z", Factor("x", power)]), data)
        reference = reference or glm("x + z", make_frame())
        assert actual[:-1] == pytest.approx(reference.fittedvalues.to_numpy(), abs=1e-6)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_fit_extreme_unit(unit):
    frame = make_frame()
    fit = fitted(to_table(frame.assign(x=frame["x"] * unit)), ["x"]).estimates
    assert fit.errors[1] * unit == pytest.approx(glm("x", frame).bse["x"])


@pytest.mark.parametrize("value", [1e8, -1e12, 1e300, -1e300])
@pytest.mark.parametrize("level", ["a", "c"])
@pytest.mark.parametrize("pure_level", ["a", "c"])
def test_fit_separation_beside_far_value(value, level, pure_level):
    frame = frame_of(n=200)
    frame.loc[frame["g"] == pure_level, "y"] = 1
    is_separated = level == pure_level
    frame.loc[0, ["x", "g", "y"]] = [0.0, level, 1]
    rest = frame[1:][frame["g"][1:] != pure_level]
    expected = glm("x + g", rest)
    if not is_separated:
        frame.loc[0, "y"] = int(value * expected.params["x"] > 0)
    frame.loc[0, "x"] = value
    model = fitted(to_table(frame), ["x", "g"])
    fit = model.estimates
    assert fit.separated_rows == (frame["g"] == pure_level).sum()
    assert fit.unbounded.tolist() == [pure_level == "a", False, pure_level == "a", True]
    assert [fit.estimates[1], fit.errors[1], fit.deviance] == pytest.approx(
        [expected.params["x"], expected.bse["x"], expected.deviance], rel=1e-5
    )
    probabilities = event_probability(model, to_table(frame))
    assert probabilities[rest.index] == pytest.approx(expected.fittedvalues.to_numpy(), abs=1e-5)
    assert probabilities[1:][frame["g"][1:] == pure_level].min() > 0.999


@pytest.mark.parametrize("value", [1e8, 1e300])
def test_fit_complete_separation_with_far_value(value):
    frame = make_frame([(value, 0.0, 1)])
    frame["y"] = (frame["x"] > 0.2).astype(int)
    model = fitted(to_table(frame), ["x", "z"])
    assert "Complete separation" in str(model)
    assert event_probability(model, to_table(frame)) == pytest.approx(frame["y"], abs=1e-3)


def test_fit_aliased_with_far_value():
    frame = make_frame([(1e40, 0.0, 1)])
    frame.insert(2, "inches", frame["x"] / 2.54)
    fit = fitted(to_table(frame), ["inches", "x", "z"]).estimates
    assert fit.aliased.tolist() == [False, False, True, False]
    assert fit.deviance == pytest.approx(glm("x + z", make_frame()).deviance)


@pytest.mark.parametrize("value", [1e12, 1e300])
def test_fit_disagreeing_value_is_named(value):
    frame = make_frame([(value, 0.0, 0)])
    weighted = frame.assign(w=np.linspace(1, 2, len(frame)))[["w", *frame]]
    for data in to_table(frame), to_table(weighted, {"w": {"role": "weight"}}):
        model = fitted(data, ["x", "z"])
        assert "Far values decide these estimates: x." in str(model)
        assert not model.coefficients_table().get_column("p-value")[1] < 0.5


def test_fit_fill_ignores_far_value():
    frame = make_frame([(1e12, 0.0, 1), (np.nan, 0.0, 0)])
    fit = fitted(to_table(frame), ["x"], fill=True).estimates
    assert fit.sources["x"].usual == pytest.approx(make_frame()["x"].mean())


@pytest.mark.parametrize("value", [1e9, 1e300])
def test_select_far_value(value):
    frame = make_frame([(value, 0.0, 1)], 200)
    expected = select(to_table(make_frame(row_count=200)), [], 2, all_variables=True).steps
    steps = select(to_table(frame), [], 2, all_variables=True).steps
    assert set(steps[-1].terms) == set(expected[-1].terms) != set()
    assert steps[-1].aic == pytest.approx(expected[-1].aic)


@pytest.mark.parametrize("against", ["x", "z", SCORE])
@pytest.mark.parametrize("value", [1e6, 1e300])
def test_picture_far_value(against, value):
    found, expected = (
        study(to_table(make_frame(rows, 200)), ["x", "z"], view=View(against))
        for rows in ([(value, make_frame(row_count=200)["z"].mean(), 1)], [])
    )
    (line,), (expected_line,) = found.picture.lines, expected.picture.lines
    assert np.array([line.x, line.p]) == pytest.approx(np.array(expected_line[1:3]), abs=1e-6)
    assert np.array(line.band or 0) == pytest.approx(np.array(expected_line.band or 0), abs=1e-6)
    assert ("Beyond the axis: 1 row" in found.picture.caption) == (against != "z")
    assert found.tests[0][1].p_value < 1e-6
