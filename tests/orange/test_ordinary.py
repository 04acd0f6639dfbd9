"""Ordinary logistic models, against the chapter and statsmodels."""

import pickle
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from Orange.data import DiscreteVariable, Domain, Table
from Orange.evaluation import CrossValidation
from scipy.optimize import linprog
from scipy.special import expit
from scipy.stats import chi2

from benchmarks.datasets import to_table
from orangecontrib.lrt import storage
from orangecontrib.lrt.comparison.entrants import Entrant, fit_entrants
from orangecontrib.lrt.comparison.trial import plan_trial
from orangecontrib.lrt.ordinary import inference
from orangecontrib.lrt.ordinary.learner import OrdinaryLogisticLearner
from orangecontrib.lrt.ordinary.model_list import Entry
from orangecontrib.lrt.ordinary.picture import SCORE, View
from orangecontrib.lrt.ordinary.study import FILL, OWN_ROWS, SAME_ROWS, Rules, Workbench
from orangecontrib.lrt.ordinary.terms import Factor, as_terms, interactions, own_slopes
from orangecontrib.lrt.reading import ColumnError, UnseenValuesWarning

from ..tables import draw, event_probability, table, with_missing

LOG_D = Factor("D", "log")
SLOPES = as_terms([LOG_D, "L"])
MAIN = as_terms([LOG_D, "L", "S"])
BY_SPECIES = MAIN + own_slopes(SLOPES, "S", None)
PARTIAL = MAIN + own_slopes(SLOPES, "S", "BF") + own_slopes(SLOPES, "S", "BS")


def fitted(data, terms, **options):
    return OrdinaryLogisticLearner(terms, **options)(data)


def study(data, *models, at=0, missing=OWN_ROWS, view=None):
    entries = [Entry(f"m{number}", as_terms(terms)) for number, terms in enumerate(models)]
    return Workbench(data).study(entries, at, Rules(None, missing), view or View())


def select(data, start, order, all_variables=False):
    entries = [Entry("start", as_terms(start))]
    return Workbench(data).select(entries, 0, Rules(None, OWN_ROWS), order, all_variables)


def frame_of(seed=0, n=400):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=n), rng.gamma(2, size=n)
    g, h = rng.choice(list("abc"), n), rng.choice(list("uv"), n)
    y = draw(rng, x * (g == "b") + np.log(z) - 0.5 * x * z + (h == "v"))
    return pd.DataFrame({"x": x, "z": z, "g": g, "h": h, "y": y})


def glm(formula, frame, **options):
    return smf.glm(f"y ~ {formula}", frame, family=sm.families.Binomial(), **options).fit(tol=1e-12)


@pytest.mark.parametrize(
    ("terms", "printed", "deviance", "df"),
    [
        (["L"], [-1.999, 4.407], 4299.35, 3664),
        ([LOG_D], [-4.792, 1.749], 4417.60, 3664),
        (SLOPES, [-6.677, 1.763, 4.420], 3769.19, 3663),
        (SLOPES + interactions(SLOPES, 2), [-4.341, 0.891, -1.482, 2.235], 3738.42, 3662),
        (
            MAIN, [-5.997, 1.581, 4.629, -2.243, 0, 0.167, -2.077, 1.040, -1.724, -1.796, 0.003],
            3259.25, 3655,
        ),
        (BY_SPECIES, [], 3163.18, 3639),
        (MAIN + interactions(MAIN, 2), [], 3121.62, 3638),
        (MAIN + interactions(MAIN, 3), [], 3101.19, 3630),
        (PARTIAL, [-3.360, 0.782, 4.099], 3177.57, 3651),
    ],
    ids=[f"1.{number}" for number in range(1, 10)],
)  # fmt: skip
def test_the_chapters_equations(blowdown, terms, printed, deviance, df):
    fit = fitted(to_table(blowdown), terms).estimates
    assert fit.estimates[: len(printed)] == pytest.approx(printed, abs=6e-4)
    assert (round(fit.deviance, 2), fit.df) == (deviance, df)


def test_the_chapters_test_choice_and_figure(blowdown):
    data = to_table(blowdown)
    found = study(data, PARTIAL, MAIN, BY_SPECIES)
    test = inference.nested_test(found.fits[2], found.fits[1])
    assert (round(test.chi2), test.df) == (96, 16)
    assert [line.name for line in found.picture.lines] == ["A", "BA", "C", "JP", "PB", "RM", "RP"]
    assert "0.782 × log(D) + 4.099 × L." in found.picture.caption
    assert set(select(data, MAIN, 3).steps[-1].terms) == {*MAIN, *interactions(MAIN, 3)}


@pytest.mark.parametrize(
    ("terms", "formula"),
    [
        ([], "1"),
        (["x", Factor("z", "log"), "g"], "x + np.log(z) + g"),
        ([Factor("x", "square"), Factor("x", "cube")], "I(x**2) + I(x**3)"),
        ([Factor("z", "sqrt"), Factor("z", "log1p")], "np.sqrt(z) + np.log1p(z)"),
        (["g", "h", "x", ("g", "h"), ("g", "x")], "g * h + g * x"),
        ([("g", "x")], "g:x"),
        (["x", "g", ("x", Factor("g", level="b"))], "x + g + I(x * (g == 'b'))"),
    ],
)
@pytest.mark.parametrize("counted", [False, True])
def test_agrees_with_statsmodels(terms, formula, counted):
    frame = frame_of()
    counts = np.random.default_rng(1).integers(1, 5, len(frame)) if counted else np.ones(len(frame))
    data = to_table(frame.assign(n=counts)[["n", *frame]], {"n": {"role": "count"}})
    model, theirs = fitted(data, terms), glm(formula, frame, freq_weights=counts)
    ours = model.coefficients_table().X
    ratios = np.exp(theirs.params), np.exp(theirs.conf_int())
    expected = np.column_stack([theirs.params, theirs.bse, theirs.tvalues, theirs.pvalues, *ratios])
    expected[0, 4:] = np.nan
    by_estimate = (own[np.argsort(own[:, 0])] for own in (ours, expected))
    np.testing.assert_allclose(*by_estimate, rtol=1e-5, atol=1e-9)
    fit = model.estimates
    assert (fit.deviance, fit.null_deviance, fit.df, fit.aic) == pytest.approx(
        (theirs.deviance, theirs.null_deviance, theirs.df_resid, theirs.aic)
    )
    assert event_probability(model, data) == pytest.approx(theirs.fittedvalues.to_numpy())
    assert ("stand for" in str(model)) == counted


def test_powers_of_a_year_lose_no_digits():
    frame = frame_of()
    years = 2000 + (3 * frame["x"]).round()
    model = fitted(table(frame["y"], t=years), ["t", Factor("t", "square"), Factor("t", "cube")])
    theirs = glm("t + I(t**2) + I(t**3)", frame.assign(t=years - 2000))
    assert model.estimates.deviance == pytest.approx(theirs.deviance)
    assert model.estimates.errors[-1] == pytest.approx(theirs.bse.iloc[-1], rel=1e-4)


def test_names_and_values_are_never_code():
    frame = frame_of()
    odd = {"x": "1 / 0", "z": "f0", "g": "g[T.1]: `a` ~ {b}"}
    data = to_table(frame.replace({"b": "b] + f1[T.0]"}).rename(columns=odd))
    model = fitted(data, [*odd.values(), (odd["x"], odd["g"])])
    expected = glm("x * g + z", frame).fittedvalues.to_numpy()
    assert event_probability(model, data) == pytest.approx(expected)


def test_aliased_terms_are_named_and_cost_no_df():
    frame = frame_of()
    data = table(frame["y"], x=frame["x"], inches=frame["x"] / 2.54 + 7, one=1.0, same="s")
    model = fitted(data, ["x", "inches", "one", "same", ("x", "same")])
    assert model.estimates.aic == pytest.approx(glm("x", frame).aic)
    assert "Aliased, and left out: inches, one." in str(model)
    assert np.isnan(model.coefficients_table().X[2:]).all()


def test_separation_names_the_estimates_that_it_spoils():
    frame = frame_of()
    frame.loc[frame["g"] == "c", "y"] = 1
    model, rest = fitted(to_table(frame), ["x", "g"]), glm("x + g", frame[frame["g"] != "c"])
    assert f"predicts {(frame['g'] == 'c').sum()} rows perfectly" in str(model)
    assert "without limit: [g = c]." in str(model)
    assert model.estimates.errors[:3] == pytest.approx(
        rest.bse[["Intercept", "x", "g[T.b]"]].to_numpy()
    )
    assert "Complete separation" in str(fitted(table(frame["x"] > 0, x=frame["x"]), ["x"]))


def test_separation_is_what_a_linear_program_finds():
    outcomes = set()
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(14, 2)).round(seed % 2) * [1, 1000]
        y = np.append([0, 1], draw(rng, 3 * X[2:, 0]))
        signed = np.column_stack([np.ones(14), X / [1, 1000]]) * (2 * y - 1)[:, None]
        # As many rows as one direction can push towards their outcomes, harming none.
        most = -linprog(
            np.append(np.zeros(3), -np.ones(14)), np.hstack([-signed, np.eye(14)]), np.zeros(14),
            bounds=[(None, None)] * 3 + [(0, 1)] * 14,
        ).fun  # fmt: skip
        assert fitted(table(y, a=X[:, 0], b=X[:, 1]), "ab").estimates.separated_rows == round(
            most
        ), seed
        outcomes.add(round(most))
    assert outcomes > {0, 14}


def test_nested_models_are_tested_and_others_are_not():
    frame = frame_of()
    own = ["x", "g", ("x", Factor("g", level="b"))]
    found = study(to_table(frame), own, ["x", "g", ("x", "g")], ["x"], ["z"], own[::-1])
    null, larger, smaller, other, same = (test for _, test in found.tests)
    deviance = glm("x + g + I(x * (g == 'b'))", frame).deviance
    for test, formula, df in (null, "1", 4), (larger, "x * g", 1), (smaller, "x", 3):
        fall = abs(glm(formula, frame).deviance - deviance)
        assert test[2:] == pytest.approx((fall, df, chi2.sf(fall, df)))
    assert (larger.first_is_larger, smaller.first_is_larger) == (False, True)
    assert (other.obstacle, same.obstacle) == (inference.NOT_NESTED, inference.EQUIVALENT)


def test_missing_values_are_left_out_or_filled_in():
    frame, rng = frame_of(), np.random.default_rng(2)
    frame = frame.assign(z=with_missing(rng, frame["z"], 0.1), g=with_missing(rng, frame["g"], 0.1))
    data, models = to_table(frame), (["x"], ["x", "z", "g"])
    filled = frame.fillna({"z": frame["z"].mean(), "g": frame["g"].mode()[0]})
    for missing, rows in (
        (OWN_ROWS, (frame, frame.dropna())), (SAME_ROWS, [frame.dropna()] * 2), (FILL, [filled] * 2)
    ):  # fmt: skip
        found = study(data, *models, at=1, missing=missing)
        expected = [glm(" + ".join(m), own).deviance for m, own in zip(models, rows, strict=True)]
        assert [fit.deviance for fit in found.fits] == pytest.approx(expected)
        assert found.tests[1][1].obstacle == inference.OTHER_ROWS * (missing == OWN_ROWS)
        assert found.lowest_aic == (None if missing == OWN_ROWS else 1)
        assert f"{len(frame) - len(frame.dropna())} rows with missing values" in str(found.model)
    expected = glm("x + z + g", filled).fittedvalues.to_numpy()
    assert event_probability(found.model, data) == pytest.approx(expected)


def brute_force_steps(frame, start, order):
    """Every neighbour fitted by statsmodels at every step."""

    def aic(terms):
        with warnings.catch_warnings(action="ignore"):
            return glm(" + ".join(["1", *(":".join(sorted(own)) for own in terms)]), frame).aic

    scope = [frozenset(c) for size in range(order) for c in combinations("xzgh", size + 1)]
    terms = {frozenset(name) for name in start}
    path = [aic(terms)]
    while True:
        moves = [t for t in terms if not any(t < other for other in terms)]
        moves += [t for t in scope if t not in terms and all(s in terms for s in scope if s < t)]
        scores = {move: aic(terms ^ {move}) for move in moves}
        best = min(scores, key=scores.get)
        if scores[best] >= path[-1]:
            return path, terms
        terms ^= {best}
        path.append(scores[best])


@pytest.mark.parametrize(
    ("seed", "n", "start", "order"), [(0, 60, "xzgh", 2), (1, 150, "", 2), (2, 1500, "xzgh", 3)]
)
def test_stepwise_takes_the_path_of_fitting_every_candidate(seed, n, start, order):
    frame = frame_of(seed, n)
    steps = select(to_table(frame), start, order, all_variables=True).steps
    path, terms = brute_force_steps(frame, start, order)
    assert [step.aic for step in steps] == pytest.approx(path, abs=1e-3)
    assert {frozenset(f.variable for f in term) for term in steps[-1].terms} == terms


def test_stepwise_keeps_to_its_order_and_drops_what_is_aliased():
    frame = frame_of(n=1500)
    data = table(frame["y"], x=frame["x"], z=frame["z"], twice=2 * frame["z"], one=1.0)
    found = select(data, [("x", "z"), "twice", "one"], 1)
    assert [len(step.terms) for step in found.steps] == [4, 3, 2]
    assert found.steps[-1].aic == pytest.approx(glm("x + z", frame).aic)


def test_the_curve_and_its_band_are_statsmodels():
    frame = frame_of()
    terms = [Factor("z", "log"), "x"]
    picture = study(to_table(frame), terms, view=View("z")).picture
    (line,) = picture.lines
    grid = pd.DataFrame({"z": picture.axis.values(line.x), "x": frame["x"].mean()})
    theirs = glm("np.log(z) + x", frame).get_prediction(grid).summary_frame()
    assert np.array([line.p, *line.band]) == pytest.approx(theirs.to_numpy().T[[0, 2, 3]], abs=1e-6)
    assert grid["z"].iloc[[0, -1]].tolist() == pytest.approx([frame["z"].min(), frame["z"].max()])


def test_each_row_lies_on_its_groups_curve_against_the_score():
    frame = frame_of()
    found = study(to_table(frame), ["x", "z", "g", ("x", Factor("g", level="b"))])
    theirs = glm("x + z + g + I(x * (g == 'b'))", frame)
    scores = frame[["x", "z"]] @ theirs.params[["x", "z"]]
    assert found.picture.view == (SCORE, "g")
    assert [line.name for line in found.picture.lines] == ["a", "c"]
    for line in found.picture.lines:
        rows = frame["g"] == line.name
        drawn = np.interp(scores[rows], line.x, line.p)
        assert drawn == pytest.approx(theirs.fittedvalues[rows].to_numpy(), abs=1e-3)


def test_a_curve_of_one_row_has_an_axis():
    terms = ["z", "g", ("x", Factor("g", level="a"))]
    data = table([0, 1, 0, 1, 1], x=[1.0, 2, 3, 4, 5], z=[2.0, 1, 1, 2, 7], g=list("aaaab"))
    picture = study(data, terms, view=View(SCORE, "g")).picture
    assert [line.name for line in picture.lines] == ["b"]
    assert len(picture.axis.ticks(8)) == 1


def test_dots_are_the_shares_of_the_rows():
    data = table([0, 0, 0, 1] * 50 + [0, 1] * 50, x=[0.0] * 200 + [1.0] * 100)
    (line,) = study(data, ["x"]).picture.lines
    assert (line.observed_x.tolist(), line.observed_p.tolist()) == ([0, 1], [0.25, 0.5])


def test_folds_that_lack_a_level_and_a_third_class():
    frame = frame_of(n=200)
    frame.loc[0, "g"], frame.loc[1, "g"] = "0 first", "rare"
    frame.loc[:20, "y"] = 2
    data = to_table(frame)
    learner = OrdinaryLogisticLearner(["x", "g", ("x", Factor("g", level="rare"))], "1")
    results = CrossValidation(k=3)(data, [learner], suppresses_exceptions=False)
    assert results.probabilities.sum(axis=2) == pytest.approx(1)
    trial, entrant = plan_trial(data, None, 3, 1, None), Entrant(learner)
    fit_entrants(trial, [entrant])
    assert entrant.is_finished(trial), entrant.error
    assert {fit.size for fit in entrant.fits.values()} <= {4, 5, 6}
    one_against_rest = glm("x", frame.assign(y=frame["y"].eq(1) * 1)).fittedvalues.to_numpy()
    model = fitted(data, ["x"], target_class="1")
    assert event_probability(model, data) == pytest.approx(one_against_rest)


def test_a_saved_model_is_plain_and_reads_columns_by_name(monkeypatch):
    frame = frame_of(n=2000)
    model = fitted(to_table(frame), [Factor("z", "log"), "g", ("x", Factor("g", level="b"))])
    saved = pickle.dumps(model)
    assert len(saved) < 4000
    assert b"numpy" not in pickle.dumps(model.__getstate__()["fit"])
    loaded, part = pickle.loads(saved), frame[frame["g"] != "a"]
    other = to_table(part[["g", "z", "x", "y"]])
    assert str(loaded) == str(model)
    assert event_probability(loaded, other) == pytest.approx(
        event_probability(model, to_table(frame))[part.index]
    )
    with pytest.raises(ColumnError, match="'z' is not in the data"):
        loaded(to_table(frame.drop(columns="z")))
    odd = table([0, 1], g=["new", frame["g"].mode()[0]], z=[-1, frame["z"].min()], x=1.0)
    with pytest.warns(UnseenValuesWarning):
        assert np.ptp(event_probability(loaded, odd)) == 0
    monkeypatch.setattr(storage, "FORMAT", 0)
    with pytest.raises(ValueError, match="newer Orange3-LRT"):
        pickle.loads(saved)(other)


def test_sparse_data_and_table_weights():
    frame = frame_of()
    data = to_table(frame)
    weighted = Table.from_numpy(data.domain, data.X, data.Y, W=np.full(len(data), 2.0)).to_sparse()
    model, theirs = fitted(weighted, ["x", "g"]), glm("x + g", frame)
    assert model.estimates.deviance == pytest.approx(theirs.deviance)
    assert event_probability(model, weighted) == pytest.approx(theirs.fittedvalues.to_numpy())


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        (["absent"], "'absent' is not among the data's features"),
        (["ignored"], "has the role 'ignore'"),
        ([Factor("x", "log")], r"above 0.*\nUse log\(1 \+ x\) instead"),
        ([Factor("g", "log")], "'g' is categorical"),
        ([Factor("x", level="a")], "'x' is numeric"),
        (["empty"], "No row is left.*empty"),
        ([Factor("huge", "cube")], "too large"),
        (["name"], "about 600 coefficients.*\nThe largest term is name"),
        ([("name", "other", "x")], "about 360,000 coefficients"),
    ],
)
def test_refusals_name_the_cause(terms, message):
    x, names = np.arange(600.0), [f"n{at}" for at in range(600)]
    data = table(
        x % 2, {"ignored": {"role": "ignore"}}, x=x, ignored=x, g="a", empty=np.nan, name=names,
        other=names, huge=x * 1e200,
    )  # fmt: skip
    with pytest.raises(ValueError, match=message):
        fitted(data, terms)


def test_a_declared_category_without_rows_gets_no_coefficient():
    domain = Domain([DiscreteVariable("g", ("none", "a", "b"))], DiscreteVariable("y", ("0", "1")))
    data = Table.from_numpy(domain, np.array([[1.0]] * 2 + [[2.0]] * 4), [0, 1, 0, 1, 1, 1])
    fit = fitted(data, ["g"]).estimates
    assert expit(np.cumsum(fit.estimates)) == pytest.approx([0.5, 0.75])
