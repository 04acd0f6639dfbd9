"""What the default fit leaves out for speed must not change what it finds."""

import numpy as np
import pytest
import statsmodels.api as sm

from orangecontrib.lrt.engine import cases
from orangecontrib.lrt.engine import fit as fitting
from orangecontrib.lrt.engine.sampling import SamplingDesign
from tests.tables import draw, fit, table


def columns(x):
    return {f"x{at}": own for at, own in enumerate(x)}


def test_noise_is_split_once_unless_a_size_is_asked_for():
    rng = np.random.default_rng(0)
    data = table(rng.integers(2, size=1000), **columns(rng.normal(size=(4, 1000))))
    assert list(fit(data, prune=False).tree.grown) == [1, 2, 3]
    for size in {"max_depth": 4}, {"min_leaf": 50}, {"textbook": True}:
        assert len(fit(data, prune=False, **size).tree.leaves) > 8


def test_a_branch_goes_on_while_a_variable_is_significant():
    rng = np.random.default_rng(1)
    step = rng.integers(8, size=4000)
    tree = fit(table(draw(rng, 3.0 * (-1) ** step), step=step), node_model="constant").tree
    cuts = [node.split.threshold for node in tree.nodes.values() if node.split]
    assert sorted(cuts) == pytest.approx(np.arange(7) + 0.5)


def test_among_many_regressors_each_child_gets_the_one_that_its_parent_hides():
    rng = np.random.default_rng(2)
    x, side = rng.normal(size=(100, 3000)), rng.random(3000) < 0.4
    # Ten others show more in the whole table than the two, which cancel there.
    logits = np.where(side, 1.5 * x[70] - 0.9 * x[90], 0.6 * x[90] - x[70]) + 0.2 * x[:10].sum(
        axis=0
    )
    y = draw(rng, logits)
    data = table(
        y, {name: {"role": "fit"} for name in columns(x)}, side=side.astype(str), **columns(x)
    )
    model = fit(data)
    assert model.tree.leaves == [2, 3]
    # The folds, which try the fewest regressors, have found them too.
    fitted = model.tree.nodes[2].deviance + model.tree.nodes[3].deviance
    assert model.tree.sequence[0].cv_deviance == pytest.approx(fitted, abs=15)
    for number in 2, 3:
        rows, node = model.apply(data) == number, model.tree.nodes[number]
        line = sm.Logit(y[rows], sm.add_constant(x[70, rows])).fit(disp=0)
        assert node.coefficients == pytest.approx({"x70": line.params[1]}, rel=1e-5)


@pytest.mark.parametrize("period", [None, 1000])
def test_values_that_share_a_rank_stay_on_one_side_of_the_cut(monkeypatch, period):
    monkeypatch.setattr(cases, "MOST_RANKS", 150)
    s = np.random.default_rng(3).permutation(1000).astype(float)
    data = table((s > 401) & (s < (803 if period else 1000)), {"s": {"period": period or ""}}, s=s)
    model = fit(data, node_model="constant", max_depth=1, prune=False)
    leaves = model.apply(data)
    for number in 2, 3:
        node = model.tree.nodes[number]
        assert (node.n, node.events) == ((leaves == number).sum(), data.Y[leaves == number].sum())
    assert np.sum(model(data) != data.Y) <= 7  # the values of one rank


def test_folds_that_take_a_sample_still_score_every_case(monkeypatch):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(3, 8000))
    data = table(draw(rng, np.where(x[0] > 0, 2 * x[1] + 1, -x[2] - 1)), **columns(x))
    whole = fit(data).tree
    monkeypatch.setattr(fitting, "FOLD_ROWS", 500)
    sampled = fit(data).tree
    assert sampled.nodes[1].split == whole.nodes[1].split
    ours, theirs = (tree.sequence[tree.step].cv_deviance for tree in (sampled, whole))
    assert ours != theirs
    assert ours == pytest.approx(theirs, rel=0.02)


def test_rows_are_merged_only_if_they_are_equal():
    rng = np.random.default_rng(5)
    values = rng.choice([0.0, -0.0, 1.0, -1.0, 2.0, 0.5, np.nan, -np.nan], (4, 20_000))
    classes = rng.integers(2, size=20_000)
    named = [cases.Column(name) for name in "abcd"]
    merged = cases.encode(named, values, classes, SamplingDesign(*np.ones((2, 20_000))))
    rows = np.vstack([np.nan_to_num(values, nan=9) + 0.0, classes])
    assert sorted(merged.sampling.counts) == sorted(np.unique(rows, axis=1, return_counts=True)[1])
