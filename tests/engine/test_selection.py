from collections import Counter

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from orangecontrib.lrt.engine.selection.chi_squared import to_one_df
from tests.tables import draw, fit, stump, table, with_missing


def one_df(chi2, df):
    return to_one_df(np.array([[chi2]], float), np.array([[df]], float)).item()


@pytest.mark.parametrize(("chi2", "df"), [(0.5, 1), (3, 3), (20, 8), (30, 19), (25, 3)])
def test_moderate_values_keep_their_p_value(chi2, df):
    assert stats.chi2.sf(one_df(chi2, df), 1) == pytest.approx(stats.chi2.sf(chi2, df))


@pytest.mark.parametrize(
    ("chi2", "df", "share_of_w1"), [(45, 8, 0), (2, 30, 0), (60, 8, 0.5), (2000, 8, 1)]
)
def test_far_values_take_the_chapters_three_approximations(chi2, df, share_of_w1):
    w1 = (np.sqrt(2 * chi2) - np.sqrt(2 * df - 1) + 1) ** 2 / 2
    w2 = max(0, (7 / 9 + np.sqrt(df) * (np.cbrt(chi2 / df) - 1 + 2 / (9 * df))) ** 3)
    assert one_df(chi2, df) == pytest.approx(share_of_w1 * w1 + (1 - share_of_w1) * w2)


@pytest.mark.parametrize(
    ("above", "below", "chi2", "converted"),
    [
        ([413, 0, 239, 673, 0, 501, 0, 2, 47], [23, 75, 420, 297, 355, 1, 497, 121, 2],
         2125.0, 1941.8),
        ([327, 418, 527, 603], [595, 493, 390, 313], 194.5, 170.9),
        ([14, 543, 637, 681], [933, 424, 281, 153], 1377.6, 1313.5),
    ],
)  # fmt: skip
def test_tables_1_2_and_1_3(above, below, chi2, converted):
    groups = [f"g{at}" for at in range(len(above))] * 2
    signs = np.repeat([1, 0], len(above))
    labels = {"p": {"role": "pilot"}, "n": {"role": "count"}}
    data = table(signs, labels, g=groups, p=signs, n=above + below)
    evidence = stump(data, textbook=True).nodes[1].evidence["g"]
    assert evidence.table.tolist() == [above, below]
    assert evidence.df == len(above) - 1
    assert (evidence.chi2, evidence.chi2_1df) == pytest.approx((chi2, converted), abs=0.06)


@pytest.mark.parametrize("n", [60, 3000])
def test_both_tests_against_scipy_and_statsmodels(n):
    rng = np.random.default_rng(n)
    x, pilot = rng.normal(size=n), rng.random(n)
    s, y = with_missing(rng, rng.normal(size=n), 0.2), draw(rng, x)
    labels = {"s": {"role": "split"}, "p": {"role": "pilot"}}
    evidence = stump(table(y, labels, x=x, s=s, p=pilot)).nodes[1].evidence["s"]

    quartiles = np.nanquantile(s, [0.25, 0.5, 0.75], method="inverted_cdf")
    groups = np.where(s.isna(), 4, np.searchsorted(quartiles, s))
    null = sm.GLM(y, sm.add_constant(x), sm.families.Binomial()).fit()
    counts = pd.crosstab(pilot <= null.fittedvalues, groups).to_numpy()
    assert evidence.table.tolist() == counts.tolist()
    assert evidence.groups[-1] == "missing"
    assert evidence.chi2 == pytest.approx(stats.chi2_contingency(counts).statistic)
    own = np.eye(5)[groups][:, 1:]
    score = null.score_test(exog_extra=np.hstack([own, own * x[:, None]]))
    assert (evidence.score, evidence.score_df) == pytest.approx((score[0].item(), 8), rel=1e-4)


def test_a_variable_mostly_at_its_maximum_is_tested():
    s = (np.arange(400) % 10 > 0).astype(float)
    assert stump(table(s, s=s), node_model="constant").nodes[1].evidence["s"].df == 1


def noise(rng, n=500):
    levels = {f"c{k}": rng.integers(0, k, n).astype(str) for k in (2, 5, 20)}
    numbers = {"normal": rng.normal(size=n), "skewed": rng.exponential(size=n)}
    return table(rng.integers(0, 2, n), **levels, **numbers, steps=rng.integers(0, 6, n))


@pytest.mark.parametrize("node_model", ["simple", "multiple"])
def test_selection_is_unbiased(node_model):
    rng = np.random.default_rng(0)
    roots = [stump(noise(rng), node_model=node_model).nodes[1] for _ in range(600)]
    shares = {name: k / 600 for name, k in Counter(root.split.variable for root in roots).items()}
    assert len(shares) == 6
    assert all(0.11 <= share <= 0.23 for share in shares.values()), shares


def test_the_textbook_ranks_by_the_signs_alone():
    rng = np.random.default_rng(1)
    for _ in range(5):
        root = stump(noise(rng), textbook=True).nodes[1]
        assert root.split.variable == max(root.evidence, key=lambda v: root.evidence[v].chi2_1df)


@pytest.mark.parametrize("node_model", ["simple", "multiple", "constant"])
def test_pure_noise_gives_the_root_alone(node_model):
    rng = np.random.default_rng(2)
    sizes = [len(fit(noise(rng), node_model=node_model).tree.leaves) for _ in range(60)]
    assert sizes.count(1) >= 54


@pytest.mark.parametrize("node_model", ["multiple", "stepwise"])
def test_a_slope_that_differs_by_category_splits_the_category(node_model):
    rng = np.random.default_rng(0)
    (a, b), group = rng.normal(size=(2, 2000)), rng.random(2000) < 0.5
    data = table(draw(rng, np.where(group, 2 * a, -2 * a)), a=a, b=b, group=group.astype(str))
    assert stump(data, node_model=node_model).nodes[1].split.variable == "group"
