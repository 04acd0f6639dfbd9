"""LOTUS's tests against R's chisq.test and prop.trend.test."""

import numpy as np
import pytest
from scipy import stats

from tests.r_answers import answers, complete
from tests.tables import draw, fit, mixed, stump, table


@pytest.mark.parametrize("name", ["credit_data", "Blowdown"])
def test_the_statistics_are_rs(request, name):
    root = stump(complete(request, name), method="lotus").nodes[1]
    expected = answers("lotus", set=name)
    expected["chi2"] = expected.pearson - expected.trend.fillna(0)
    expected["df"] -= expected.trend.notna()
    for row in expected.itertuples():
        test = root.evidence[row.variable]
        assert (test.pearson, test.trend) == pytest.approx((row.pearson, row.trend), nan_ok=True)
        assert (test.chi2, test.df) == pytest.approx((row.chi2, row.df), abs=1e-3)
        assert stats.chi2_contingency(test.table, False).statistic == pytest.approx(row.pearson)
    expected["p"] = np.where(expected.df > 0, stats.chi2.sf(expected.chi2, expected.df), 1)
    assert list(root.evidence) == expected.sort_values("p").variable.tolist()
    assert root.split.variable == next(iter(root.evidence))


def test_a_trend_counts_only_for_a_variable_that_cannot_be_fitted():
    rng = np.random.default_rng(0)
    straight, bent = rng.uniform(-1, 1, (2, 3000))
    y = rng.random(3000) < 0.4 + 0.3 * straight + 0.25 * bent**2
    for role, winner in ("both", "bent"), ("split", "straight"):
        data = table(y, {"straight": {"role": role}}, straight=straight, bent=bent)
        assert stump(data, method="lotus").nodes[1].split.variable == winner


def test_missing_values_are_a_group_that_scores_the_mean():
    rng = np.random.default_rng(1)
    x = np.repeat([0, 1, 2, 4, 8, np.nan], 150)
    y = draw(rng, np.nan_to_num(x, nan=9) / 4 - 1)
    test = stump(table(y, x=x), method="lotus").nodes[1].evidence["x"]
    assert test.groups == ("up to 0", "0 to 1", "1 to 2", "2 to 4", "over 4", "missing")
    assert (test.df, test.table.sum(axis=0).tolist()) == (4, [150] * 6)
    assert test.trend == pytest.approx(900 * np.corrcoef(np.nan_to_num(x, nan=3), y)[0, 1] ** 2)


@pytest.mark.parametrize("node_model", ["multiple", "stepwise"])
def test_only_numeric_variables_are_fitted(node_model):
    model = fit(mixed(), method="lotus", node_model=node_model, max_depth=2, prune=False)
    fitted = {term for node in model.tree.nodes.values() for term in node.coefficients}
    assert {"x", "z"} <= fitted <= {"x", "z", "skewed"}
    assert "LOTUS fits numeric" in model.notes.split_only["group"]
