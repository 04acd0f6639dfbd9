"""CART against rpart and brute force."""

import numpy as np
import pytest
from scipy.special import entr

from orangecontrib.lrt.explaining.pruning import training_losses
from tests import brute_force
from tests.r_answers import answers, complete, nodes_by_rows
from tests.tables import draw, fit, stump, table, with_missing

AS_IN_R = {"method": "cart", "min_leaf": 30, "max_depth": 5, "prune": False}
CRITERIA = pytest.mark.parametrize("criterion", ["gini", "entropy"])


@CRITERIA
@pytest.mark.parametrize("name", ["credit_data", "Blowdown", "OJ", "spam7"])
def test_every_split_is_rparts(request, name, criterion):
    data, expected = complete(request, name), answers("cart_nodes", set=name, criterion=criterion)
    nodes = nodes_by_rows(fit(data, criterion=criterion, **AS_IN_R).tree, data)
    assert {key: node.split.variable if node.split else "" for key, node in nodes.items()} == {
        (row.n, row.row_sum): row.split for row in expected.fillna("").itertuples()
    }
    assert not any(node.coefficients for node in nodes.values())


@pytest.mark.parametrize("name", ["credit_data", "Blowdown"])
def test_the_pruning_sequence_is_rparts(request, name):
    tree = fit(complete(request, name), **AS_IN_R).tree
    ours = [
        (own.leaves, loss) for own, loss in zip(tree.sequence, training_losses(tree), strict=True)
    ]
    # The first is the whole tree, with the splits that change no prediction.
    assert ours[:0:-1] == list(
        answers("cart_sequence", set=name)[["leaves", "wrong"]].itertuples(False)
    )


@CRITERIA
def test_each_variables_improvement_is_the_best_of_all_its_splits(criterion):
    def impurity(masks):
        n, p = masks.sum(axis=-1), masks @ y / masks.sum(axis=-1)
        return n * (2 * p * (1 - p) if criterion == "gini" else entr(p) + entr(1 - p))

    rng = np.random.default_rng(0)
    for _ in range(10):
        x, angle = (with_missing(rng, rng.integers(0, 24, 80) * 15.0, 0.1) for _ in range(2))
        level, y = with_missing(rng, rng.choice(list("abcde"), 80), 0.1), draw(rng, np.zeros(80))
        data = table(y, {"angle": {"period": 360}}, x=x, angle=angle, level=level)
        nodes = stump(data, method="cart", criterion=criterion, min_leaf=1).nodes
        gains, whole = {}, impurity(np.ones(80))
        for name, splits in (
            ("x", brute_force.cuts(x.to_numpy())),
            ("angle", brute_force.sectors(angle.to_numpy())),
            ("level", brute_force.subsets(level)),
        ):
            masks = brute_force.admissible(splits, 1)
            gains[name] = (whole - impurity(masks) - impurity(~masks)).max()
        assert {k: own.improvement for k, own in nodes[1].evidence.items()} == pytest.approx(gains)
        left = nodes[1].split.goes_left(data.get_column(nodes[1].split.variable))
        assert whole - impurity(left) - impurity(~left) == pytest.approx(max(gains.values()))


def test_a_split_that_changes_no_prediction_is_kept_only_by_deviance():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    data = table(rng.random(3000) < np.where(x > 0, 0.3, 0.03), x=x)
    assert len(fit(data, method="cart").tree.leaves) == 1
    assert len(fit(data, method="cart", prune_by="deviance").tree.leaves) == 2
