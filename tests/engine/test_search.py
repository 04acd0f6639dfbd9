import numpy as np
import pytest
import statsmodels.api as sm

from tests import brute_force
from tests.tables import draw, fit, stump, table, with_missing

CANDIDATES = {"cut": brute_force.cuts, "sector": brute_force.sectors, "subset": brute_force.subsets}


def random_node(rng, kind):
    n = int(rng.integers(30, 100))
    if kind == "cut":
        s = rng.normal(size=n).round(int(rng.integers(1, 3)))
        side = s > rng.normal(0, 0.5)
    elif kind == "sector":
        s = rng.choice(rng.integers(-360, 720, int(rng.integers(4, 16))), n).astype(float)
        side = (s - rng.uniform(0, 360)) % 360 < 140
    else:
        codes = rng.integers(0, rng.integers(2, 9), n)
        s, side = np.array(list("abcdefgh"))[codes], (rng.random(8) < 0.5)[codes]
    x = rng.normal(size=(3, n))
    x[2] = np.exp(x[2]) if rng.random() < 0.5 else x[2].round()
    a, b = rng.normal(size=(2, 2)) * rng.choice([0.3, 1, 2])
    y = draw(rng, np.where(side, a[0] + b[0] * x[0], a[1] + b[1] * x[1]))
    y[:2] = 0, 1
    regressors = [with_missing(rng, own, 0.1) for own in x[: rng.integers(1, 4)]]
    return with_missing(rng, s, 0.15).to_numpy(), regressors, y


def found_and_least(rng, kind, node_model):
    s, regressors, y = random_node(rng, kind)
    min_leaf = int(rng.integers(5, 13))
    columns = {f"x{at}": x for at, x in enumerate(regressors)}
    labels = {name: {"role": "fit"} for name in columns} | {"pilot": {"role": "pilot"}}
    labels["s"] = {"role": "split", "period": 360} if kind == "sector" else {"role": "split"}
    data = table(y, labels, s=s, pilot=rng.random(len(y)), **columns)
    model = fit(data, node_model=node_model, max_depth=1, prune=False, min_leaf=min_leaf)
    left = model.apply(data) == 2
    masks = brute_force.admissible(CANDIDATES[kind](s), min_leaf)
    if not len(masks):
        assert model.tree.leaves == [1]
        return 1.0, 1.0
    assert min(left.sum(), (~left).sum()) >= min_leaf
    assert model.tree.nodes[2].n == left.sum()
    regressors = regressors if node_model == "simple" else []
    found, *all_others = brute_force.split_deviances(np.vstack([left, masks]), regressors, y)
    return found, min(all_others)


@pytest.mark.parametrize("kind", CANDIDATES)
@pytest.mark.parametrize("node_model", ["simple", "constant"])
def test_the_search_finds_the_least_deviance(kind, node_model):
    rng = np.random.default_rng(0)
    found, least = np.transpose([found_and_least(rng, kind, node_model) for _ in range(300)])
    assert np.mean(found <= least + 1e-4) >= 0.99
    assert np.all(found <= least * 1.005 + 1e-4)


def long_tailed_node(seed, spread, slope):
    """The outcome levels off along both regressors, which have a few huge values."""
    rng = np.random.default_rng(seed)
    s = rng.integers(0, 200, 800)
    x = rng.lognormal(0, spread, (2, 800)) * (rng.random((2, 800)) < s / 200)
    return s, x, draw(rng, np.minimum(slope * x[0], 4) + np.minimum(x[1], 4) - 5 + s / 50)


@pytest.mark.parametrize("node", [(0, 3, 1), (0, 3, 10), (20, 3, 1), (20, 3, 10)])
def test_long_tailed_regressors_do_not_mislead_the_search(node):
    s, x, y = long_tailed_node(*node)
    labels = {"s": {"role": "split"}, "u": {"role": "fit"}, "v": {"role": "fit"}}
    tree = stump(table(y, labels, s=s, u=x[0], v=x[1]), min_leaf=10)
    masks = brute_force.admissible(brute_force.cuts(s), 10)
    found = s <= tree.nodes[1].split.threshold
    own, *others = brute_force.split_deviances(np.vstack([found, masks]), x, y)
    assert own == pytest.approx(min(others))


def test_the_multiple_search_agrees_with_refitting_every_cut():
    rng = np.random.default_rng(1)
    for _ in range(10):
        s, (u, v) = rng.integers(0, 25, 300).astype(float), rng.normal(size=(2, 300))
        y = draw(rng, np.where(s > rng.integers(5, 20), u - v, 0.5 + v))
        data = table(y, {"s": {"role": "split"}, "u": {"role": "fit"}, "v": {"role": "fit"}},
                     s=s, u=u, v=v)  # fmt: skip
        tree = stump(data, node_model="multiple", min_leaf=40, textbook=True)
        design = np.column_stack([np.ones(300), u, v])
        least = min(
            sum(-2 * sm.Logit(y[rows], design[rows]).fit(disp=0).llf for rows in (mask, ~mask))
            for mask in brute_force.admissible(brute_force.cuts(s), 40)
        )
        assert tree.nodes[2].deviance + tree.nodes[3].deviance == pytest.approx(least, abs=0.01)


@pytest.mark.parametrize(
    ("missing_like", "words"),
    [("low", "s ≤ 4.5 or missing"), ("high", "s ≤ 4.5"), ("neither", "s is missing")],
)
def test_the_three_forms_for_missing_values(missing_like, words):
    s = np.tile([*range(10), np.nan, np.nan], 10)
    y = {"low": ~(s > 4), "high": s <= 4, "neither": np.isnan(s)}[missing_like]
    assert str(stump(table(y, s=s), node_model="constant").nodes[1].split) == words


@pytest.mark.parametrize("levels", [21, 300])
def test_a_subset_of_many_levels_that_differ_in_slope_alone(levels):
    rng = np.random.default_rng(2)
    codes, x = np.repeat(np.arange(levels), 80), rng.normal(size=80 * levels)
    rising = rng.random(levels) < 0.4
    y = draw(rng, np.where(rising[codes], 4 * x, -4 * x))
    data = table(y, {"x": {"role": "fit"}}, g=codes.astype(str), x=x)
    assert set(stump(data).nodes[1].split.levels()) == set(np.flatnonzero(rising).astype(str))


def sector_data(rng, n=1500):
    angles = rng.uniform(0, 360, n).round(1)
    return angles, draw(rng, np.where((angles < 30) | (angles > 320), 3, -3)), rng.normal(size=n)


def test_a_sector_across_zero_is_one_split_however_the_angles_are_written():
    rng = np.random.default_rng(3)
    angles, y, x = sector_data(rng)

    def leaves(values, period=360):
        data = table(y, {"a": {"period": period}}, a=values, x=x)
        model = fit(data)
        return model.tree.nodes[1].split, model.apply(data), model(data, model.Probs)

    split, leaf, probabilities = leaves(angles)
    assert (split.start, split.end) == pytest.approx((320, 30), abs=2)
    assert "through 0" in str(split)
    assert set(leaf) == {2, 3}
    whole_periods = leaves(angles + 360 * rng.integers(-3, 4, len(y)))
    assert whole_periods[0] == split
    rotated = leaves(angles + 101)
    assert (rotated[0].start, rotated[0].end) == pytest.approx(
        ((split.start + 101) % 360, split.end + 101), abs=0.02
    )
    for other in whole_periods, rotated, leaves(np.radians(angles), 2 * np.pi):
        assert (other[1] == leaf).all()
        assert other[2] == pytest.approx(probabilities)


@pytest.mark.parametrize("period", [None, 5000])
def test_coarse_to_fine_search_ends_on_the_exact_border(period):
    rng = np.random.default_rng(4)
    s = rng.permutation(5000).astype(float)
    fits = {f"x{at}": rng.normal(size=5000) for at in range(25)}
    labels = {"s": {"role": "split", "period": period or ""}} | {x: {"role": "fit"} for x in fits}
    y = (s > 1234) & (s <= (3210 if period else 5000))
    tree = stump(table(y, labels, s=s, **fits), node_model="multiple")
    assert {tree.nodes[2].proportion, tree.nodes[3].proportion} == {0, 1}


def test_a_variable_that_cannot_be_cut_gives_way_to_the_next():
    rare, x = np.arange(200) < 15, np.tile(np.arange(4.0), 50)
    y = rare | (np.arange(200) % 40 == 39)
    tree = stump(table(y, rare=rare.astype(str), x=x), node_model="constant", min_leaf=30)
    assert next(iter(tree.nodes[1].evidence)) == "rare"
    assert tree.nodes[1].split.variable == "x"
