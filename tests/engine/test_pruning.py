from itertools import pairwise

import numpy as np
import pytest

from orangecontrib.lrt.engine import fit as fitting
from orangecontrib.lrt.engine.folds import HeldOut, deal
from orangecontrib.lrt.engine.sample import make_sample
from orangecontrib.lrt.engine.sampling import SamplingDesign
from tests.tables import event_probability, fit, mixed, mixed_frame, outline, table, to_table


def least_cost(nodes, number, alpha):
    """The best subtree's cost and leaves, by the definition."""
    own = nodes[number].deviance + alpha, [number]
    if nodes[number].split is None:
        return own
    left, right = (least_cost(nodes, 2 * number + side, alpha) for side in (0, 1))
    return own if own[0] <= left[0] + right[0] else (left[0] + right[0], left[1] + right[1])


@pytest.mark.parametrize("seed", range(4))
def test_each_subtree_is_the_best_for_its_range_of_costs(seed):
    tree = fit(mixed(seed), prune=False, max_depth=10).tree
    alphas = [subtree.alpha for subtree in tree.sequence] + [1e6]
    assert len(alphas) > 8
    for subtree, low, high in zip(tree.sequence, alphas, alphas[1:], strict=False):
        if low < high:
            best = least_cost(tree.grown, 1, (low + high) / 2)[1]
            assert tree.pruned(subtree.leaves).leaves == best
            assert len(best) == subtree.leaves


def test_the_grown_tree_does_not_depend_on_the_pruning():
    data = mixed()
    grown = outline(fit(data, prune=False).tree)
    assert outline(fit(data).tree) == outline(fit(data, folds=3, se_rule=2).tree) == grown


@pytest.mark.parametrize("se_rule", [0, 0.5, 2])
def test_the_textbook_rule(se_rule):
    tree = fit(mixed(n=400), textbook=True, se_rule=se_rule).tree
    best = min(tree.sequence, key=lambda subtree: subtree.cv_deviance)
    threshold = best.cv_deviance + se_rule * best.cv_se
    assert len(tree.leaves) == min(s.leaves for s in tree.sequence if s.cv_deviance <= threshold)


def test_leave_one_out_deviance_and_its_error_for_the_root():
    y = np.arange(30) % 3 == 0
    data = table(y, x=np.arange(30))
    root = fit(data, node_model="constant", folds=30, min_leaf=5, textbook=True).tree.sequence[-1]
    losses = -2 * np.log(np.where(y, 9 / 29, 19 / 29))
    assert (root.cv_deviance, root.cv_se) == pytest.approx((losses.sum(), losses.std() * 30**0.5))


@pytest.mark.parametrize("node_model", ["simple", "multiple"])
def test_a_folds_tree_does_not_depend_on_held_out_outcomes(monkeypatch, node_model):
    data = mixed(n=400)
    held = np.arange(400) % 4 == 0
    monkeypatch.setattr(
        fitting, "deal", lambda *_: [HeldOut(held.nonzero()[0], *np.ones((2, 100)))] * 10
    )
    seen, validate = [], fitting.cross_validate

    def spy(sequence, folds, *others):
        seen.append((folds[0].losses.tolist(), folds[0].logits.tolist()))
        return validate(sequence, folds, *others)

    monkeypatch.setattr(fitting, "cross_validate", spy)
    flipped = data.copy()
    with flipped.unlocked():
        flipped.Y[held] = 1 - flipped.Y[held]
    for own in data, flipped:
        fit(own, node_model=node_model)
    assert len(seen[0][0]) > 3
    assert seen[0] == seen[1]


@pytest.mark.parametrize(
    "parts",
    [
        {},
        {"node_model": "constant"},
        {"method": "cart"},
        {"method": "cart", "prune_by": "deviance"},
    ],
)
def test_cross_validation_equals_refitting_on_each_fold(monkeypatch, parts):
    # Coarse values, so that none lies between a midpoint and the rounded cut that stands for it.
    frame = mixed_frame(n=600).drop(columns="skewed")
    frame[["x", "z"]] = (10 * frame[["x", "z"]]).round()
    frame["angle"] = (frame.angle // 45).map(dict(enumerate([3, 61, 97, 171, 199, 241, 283, 352])))
    frame.insert(0, "p", np.random.default_rng(0).random(600))
    data = to_table(frame, {"angle": {"period": 360}, "p": {"role": "pilot"}})
    folds = [np.arange(600) % 3 == fold for fold in range(3)]
    monkeypatch.setattr(
        fitting,
        "deal",
        lambda *_: [HeldOut(held.nonzero()[0], *np.ones((2, 200))) for held in folds],
    )
    settings = {"min_leaf": 15, "textbook": True, **parts}
    tree = fit(data, **settings).tree
    costs = [(low.alpha * high.alpha) ** 0.5 for low, high in pairwise(tree.sequence)] + [np.inf]
    losses = np.empty((len(costs), 600))
    for held in folds:
        model, y = fit(data[~held], prune=False, **settings), data.Y[held]
        for at, cost in enumerate(costs):
            leaves = min(s.leaves for s in model.tree.sequence if s.alpha <= cost * 2 / 3 + 1e-7)
            p = event_probability(model.pruned(leaves), data[held])
            wrong, deviance = (p > 0.5) != y, -2 * np.log(np.abs(1 - y - p))
            losses[at, held] = deviance if tree.loss == "deviance" else wrong
    totals, errors = losses.sum(axis=1), losses.std(axis=1) * 600**0.5
    assert len(costs) > 5
    assert [own.cv_deviance for own in tree.sequence] == pytest.approx(totals)
    assert [own.cv_se for own in tree.sequence] == pytest.approx(errors)
    assert tree.step == np.flatnonzero(totals <= totals.min() + errors[totals.argmin()] / 2)[-1]


def test_the_default_limits_use_the_error_of_each_difference(monkeypatch):
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(3), 100)
    y = rng.random(300) < np.array([0.2, 0.6, 0.75])[group]
    data = table(y, {"p": {"role": "pilot"}}, g=group, p=np.arange(300) / 300)
    folds = [np.arange(300) % 2 == fold for fold in range(2)]
    monkeypatch.setattr(
        fitting,
        "deal",
        lambda *_: [HeldOut(held.nonzero()[0], *np.ones((2, 150))) for held in folds],
    )
    sequence = fit(data, node_model="constant", max_depth=1).tree.sequence
    losses = np.empty((2, 300))
    for held in folds:
        for own, side in zip(losses, (group > 0, group < 0), strict=True):
            p = np.array([y[~held & (side == each)].mean() for each in side[held]])
            own[held] = -2 * np.log(np.abs(1 - y[held] - p))
    split, error = losses[0].sum(), np.diff(losses, axis=0).std() * 300**0.5
    assert [own.cv_limit for own in sequence] == pytest.approx([split, split + 2 + error / 2])


def test_cases_are_dealt_evenly_by_class_and_at_random_by_row():
    y, w = np.array([1, 1, 0, 0, 0.0]), np.array([500, 503, 40, 1, 1.0])
    dealt = deal(make_sample(y, SamplingDesign(w, w)), 10, np.random.SeedSequence(0))
    folds = np.array([np.bincount(held.rows, held.w, len(w)) for held in dealt])
    assert folds.sum(axis=0) == pytest.approx(w)
    assert set(folds[:, :2].sum(axis=1)) == {100, 101}
    assert len(set(folds[:, 0])) > 2
    assert np.count_nonzero(folds[:, 3:]) == 2


def test_another_subtree_needs_no_refit_and_leaves_the_model_alone():
    data = mixed()
    model = fit(data)
    before = event_probability(model, data)
    for subtree in model.tree.sequence:
        other = model.pruned(leaves=subtree.leaves)
        assert len(set(other.apply(data))) == len(other.tree.leaves) == subtree.leaves
    root = event_probability(fit(data, max_depth=0), data)
    assert event_probability(model.pruned(leaves=1), data) == pytest.approx(root)
    assert (event_probability(model, data) == before).all()
    with pytest.raises(ValueError, match="at least one leaf"):
        model.pruned(leaves=0)
