"""What must not change a tree."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.datasets import to_table
from tests.tables import MIXED_LABELS, event_probability, fit, mixed, mixed_frame, outline, table

pytestmark = pytest.mark.parametrize("node_model", ["simple", "multiple", "constant"])


def fitted(frame, node_model, labels=None):
    data = to_table(frame, MIXED_LABELS | (labels or {}))
    return event_probability(fit(data, node_model=node_model), data)


def test_threads(node_model):
    data = mixed(n=5000)
    one, *others = (fit(data, node_model=node_model, n_jobs=jobs) for jobs in (1, 2, 5))
    for other in others:
        assert outline(other.tree) == outline(one.tree)
        assert other.tree.sequence == one.tree.sequence
        assert (event_probability(other, data) == event_probability(one, data)).all()


def test_the_order_and_the_names_of_levels(node_model):
    frame = mixed_frame()
    expected = fitted(frame, node_model)
    reordered = frame.assign(group=pd.Categorical(frame.group, list("dbeca")))
    renamed = frame.assign(group=frame.group.map(dict(zip("abcde", "zyxwv", strict=True))))
    for other in reordered, renamed:
        assert fitted(other, node_model) == pytest.approx(expected, abs=1e-6)


def test_units_and_offsets(node_model):
    frame = mixed_frame()
    frame["z"] = (frame.z * 1000).round()
    changed = frame.assign(x=frame.x * 1e-12, z=frame.z + 1e12, skewed=frame.skewed * 1e15)
    assert fitted(changed, node_model) == pytest.approx(fitted(frame, node_model), abs=1e-5)


def test_counts_and_repeated_rows_are_the_same(node_model):
    frame = mixed_frame(n=300)
    counts = np.random.default_rng(0).integers(0, 6, 300)
    repeated = to_table(frame.loc[frame.index.repeat(counts)], MIXED_LABELS)
    frame.insert(0, "n", counts)
    counted = to_table(frame, MIXED_LABELS | {"n": {"role": "count"}})
    expected, actual = (fit(data, node_model=node_model).tree for data in (repeated, counted))
    assert expected.nodes[1].n == counts.sum()
    assert (outline(actual), actual.sequence) == (outline(expected), expected.sequence)


def test_a_frequency_table_of_noise_is_pruned(node_model):
    rng = np.random.default_rng(1)
    cells = pd.MultiIndex.from_product([range(6), list("abcde"), [0, 1]]).to_frame()
    sizes = []
    for _ in range(10):
        counts = rng.poisson(50, len(cells))
        data = table(
            cells[2], {"n": {"role": "count"}}, x=cells[0].values, g=cells[1].values, n=counts
        )
        sizes.append(len(fit(data, node_model=node_model).tree.leaves))
    assert sizes.count(1) >= 8


@pytest.mark.parametrize("seed", range(3))
def test_routing_gives_back_the_training_counts_and_deviances(node_model, seed):
    data = mixed(seed)
    model = fit(data, node_model=node_model, prune=False)
    leaves, p = model.apply(data), event_probability(model, data)
    losses = -2 * np.log(np.where(data.Y == 1, p, 1 - p))
    nodes = model.tree.nodes
    for number, node in nodes.items():
        if node.split is None:
            own = leaves == number
            assert (node.n, node.events) == (own.sum(), data.Y[own].sum())
            assert node.deviance == pytest.approx(losses[own].sum(), abs=1e-6)
        else:
            assert node.n == nodes[2 * number].n + nodes[2 * number + 1].n
