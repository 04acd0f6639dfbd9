import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from orangecontrib.lrt.engine.cases import encode
from orangecontrib.lrt.engine.columns import Kind
from orangecontrib.lrt.engine.forest import pilot
from orangecontrib.lrt.engine.forest.bins import bin_cases
from orangecontrib.lrt.engine.forest.bootstrap import make_bootstrap, make_identity
from orangecontrib.lrt.engine.forest.fit import fit_forest
from orangecontrib.lrt.engine.forest.grower import Grower
from orangecontrib.lrt.engine.forest.settings import ForestSettings
from orangecontrib.lrt.engine.progress import Progress
from orangecontrib.lrt.engine.sample import make_sample
from orangecontrib.lrt.engine.sampling import SamplingDesign
from orangecontrib.lrt.engine.selection.chi_squared import wilson_hilferty
from orangecontrib.lrt.engine.settings import Settings
from orangecontrib.lrt.preparing.training import prepare
from tests.tables import draw, table, with_missing


def forest_of(data, trees=60):
    """Each row's fitted and out-of-bag value."""
    training = prepare(data, Settings(), None, lambda: None)
    # A pilot that differs in every row keeps equal rows apart.
    apart = np.linspace(0, 1, len(data))
    cases = encode(training.columns, training.values, training.classes, training.sampling, apart)
    sample = make_sample(cases.classes == 1, cases.sampling)
    fitted = pilot.fitted_values(
        bin_cases(cases), sample, trees, np.random.SeedSequence(0), lambda: None
    )
    forest, unseen = fit_forest(cases, ForestSettings(trees), Progress(lambda _: None))
    return fitted, unseen[:, forest.classes.index(1)]


@pytest.mark.parametrize("kind", ["cut", "missing", "sector", "subset"])
def test_the_forest_learns_each_kind_of_split(kind):
    rng = np.random.default_rng(0)
    s = with_missing(rng, rng.uniform(0, 360, 3000), 0.2)
    letters = rng.choice(list("abcdefghijkl"), 3000)
    side = {
        "cut": s > 200,
        "missing": s.isna(),
        "sector": (s < 40) | (s > 300),
        "subset": np.isin(letters, list("bdgk")),
    }[kind]
    logits = np.where(side, 2, -2)
    labels = {"s": {"period": 360}} if kind == "sector" else {}
    _, out_of_bag = forest_of(table(draw(rng, logits), labels, s=s, letters=letters))
    assert np.mean(np.abs(out_of_bag - expit(logits))) < 0.08


def test_out_of_bag_values_have_not_seen_their_row():
    rng = np.random.default_rng(1)
    data = table(rng.integers(0, 2, 1000), a=rng.normal(size=1000), b=rng.normal(size=1000))
    fitted, out_of_bag = forest_of(data)
    assert np.corrcoef(fitted, data.Y)[0, 1] > 0.4
    assert abs(np.corrcoef(out_of_bag, data.Y)[0, 1]) < 0.1


def stump(bins, n_bins, kind, y, min_leaf=5):
    """One split of one variable, on the rows as they are."""
    grower = Grower(
        bins[None].astype(np.uint16), np.array([n_bins]), np.array([int(kind)]),
        make_identity(len(y)), 2, min_leaf=min_leaf, max_depth=1,
    )  # fmt: skip
    return grower.grow(y.astype(np.int64), np.zeros(1, np.int64))


def gain(left, y):
    if min(left.sum(), (~left).sum()) < 5:
        return 0
    return left.sum() * (~left).sum() * (y[left].mean() - y[~left].mean()) ** 2


@pytest.mark.parametrize("kind", Kind)
def test_a_cut_is_as_good_as_the_best_of_all(kind):
    rng, ratios = np.random.default_rng(0), []
    for _ in range(20):
        bins = rng.integers(0, 9, 300)  # the last is for the missing
        y = draw(rng, rng.normal(size=9)[bins])
        if kind is Kind.CATEGORICAL:
            sides = [subset >> np.arange(9) & 1 for subset in range(256)]
        else:
            sides = [
                np.r_[(start <= np.arange(8)) & (np.arange(8) < stop), missing]
                for start in range(8 if kind is Kind.CYCLIC else 1)
                for stop in range(start, 9)
                for missing in (0, 1)
            ]
        best = max(gain(own[bins] == 1, y) for own in sides)
        tree = stump(bins, 8, kind, y)
        left = tree.sides[bins] == 1
        assert tree.shares[:, 1] == pytest.approx([y[left].mean(), y[~left].mean()])
        ratios.append(gain(left, y) / best)
    # Sectors are searched one end at a time, and levels of nearly equal odds stay together.
    assert np.mean(ratios) > {Kind.ORDINAL: 1 - 1e-9, Kind.CYCLIC: 0.98}.get(kind, 0.999)


@pytest.mark.parametrize("kind", [Kind.ORDINAL, Kind.CATEGORICAL])
def test_a_nodes_evidence_is_pearsons_chi_squared(kind):
    rng = np.random.default_rng(0)
    bins = np.r_[np.arange(40).repeat(10), np.full(50, 40)]
    y = draw(rng, bins / 20 - 1)
    groups = bins if kind is Kind.CATEGORICAL else bins // 10
    test = stats.chi2_contingency(stats.contingency.crosstab(groups, y).count)
    expected = wilson_hilferty(test.statistic, test.dof) * len(y) ** 0.5
    assert stump(bins, 40, kind, y).evidence == pytest.approx([expected])


@pytest.mark.parametrize("weight", [0, 0.3, 1, 7, 99, 5000])
def test_a_row_is_drawn_a_poisson_number_of_times(weight):
    n = 20_000
    weights = np.r_[np.full(n, float(weight)), 1]
    bootstrap = make_bootstrap(SamplingDesign(weights, weights))
    grower = Grower(
        np.zeros((1, n + 1), np.uint16), np.ones(1, int), np.zeros(1, int), bootstrap, 2
    )
    grower.grow(np.zeros(n + 1, np.int64), np.ones(1, np.int64))
    draws = np.sort(grower.last_draws()[:n])
    shares = np.searchsorted(draws, draws, "right") / n
    assert np.abs(shares - stats.poisson.cdf(draws, weight)).max() < 0.015


def test_a_bounded_sample_predicts_every_row_and_ignores_the_held_out(monkeypatch):
    monkeypatch.setattr(pilot, "SAMPLE", 4000)
    rng = np.random.default_rng(0)
    x = rng.normal(size=40_000)
    training = prepare(table(draw(rng, 2 * x), x=x), Settings(), None, lambda: None)
    cases = encode(training.columns, training.values, training.classes, training.sampling)
    kept = rng.random(len(cases.classes)) < 0.5
    fitted = [
        pilot.fitted_values(
            bin_cases(cases),
            make_sample(y, SamplingDesign(kept * 1.0, kept * 1.0)),
            20,
            np.random.SeedSequence(0),
            lambda: None,
        )
        for y in (cases.classes * 1.0, cases.classes * kept * 1.0)
    ]
    assert (fitted[0] == fitted[1]).all()
    assert np.abs(fitted[0] - expit(2 * cases.values[0])).mean() < 0.04
