"""The grower gives the same compiled as interpreted, and on any number of threads."""

import gc
import weakref
from threading import Event

import numpy as np
import pytest

from orangecontrib.lrt.engine import fit as fitting
from orangecontrib.lrt.engine import threads
from tests.tables import draw, fit, mixed, outline, table, with_missing


def every_kind_of_search(seed):
    """Cuts to zoom in on, sectors, few and many levels, a pair, missing values and counts."""
    rng, n = np.random.default_rng(seed), 3000
    x, angle, many = rng.normal(size=(6, n)), rng.integers(0, 360, n), rng.integers(30, size=n)
    few, (a, b) = rng.integers(5, size=n), rng.integers(2, size=(2, n))
    logits = 5 * (a ^ b) - 2 + 4 * (x[0] > 0.3) - 3 * (angle % 300 < 50) + x[1] * (many % 3 - 1)
    return table(
        draw(rng, logits - (few == 2)),
        {"angle": {"period": 360}, "n": {"role": "count"}},
        angle=with_missing(rng, angle, 0.1), many=many.astype(str), few=few.astype(str),
        a=a.astype(str), b=b.astype(str), n=rng.integers(1, 3, n), skewed=np.exp(x[5]),
        **{f"x{at}": with_missing(rng, own, 0.05) for at, own in enumerate(x[:5])},
    )  # fmt: skip


@pytest.fixture
def interpreted(monkeypatch):
    """For each call of the interpreted grower, whether it was for a fold."""
    interpreted, grow = [], fitting.grow

    def spy(*arguments):
        interpreted.append(arguments[-1] is None)  # only a fold hands over no branch
        grow(*arguments)

    monkeypatch.setattr(fitting, "grow", spy)
    return interpreted


@pytest.mark.parametrize("settings", [{}, {"node_model": "constant"}, {"method": "cart"}])
def test_compiled_folds_equal_interpreted_ones(monkeypatch, interpreted, settings):
    data = every_kind_of_search(0)
    compiled = fit(data, **settings).tree.sequence
    assert len(compiled) > 10
    assert sum(interpreted) == 0
    monkeypatch.setattr(fitting, "COMPILED_UP_TO", 0)
    assert fit(data, **settings).tree.sequence == compiled
    assert sum(interpreted) == 10


def test_a_long_search_of_sectors_can_be_cancelled_between_nodes(interpreted):
    rng = np.random.default_rng(0)
    data = table(rng.integers(2, size=6000), {"a": {"period": 1}}, a=rng.random(6000))
    fit(data, method="cart", folds=2, max_depth=2)
    assert sum(interpreted) == 2


@pytest.mark.parametrize(
    "settings", [{}, {"node_model": "multiple"}, {"method": "mob"}, {"method": "lotus"}]
)
def test_threads_that_share_the_main_tree_grow_the_same_one(settings):
    alone, shared = (
        fit(mixed(n=1500), prune=False, n_jobs=n_jobs, **settings).tree for n_jobs in (1, 4)
    )
    assert len(alone.grown) > 3
    assert list(shared.grown) == list(alone.grown) == list(alone.nodes)
    assert outline(shared) == outline(alone)


def test_a_fit_frees_its_rows_without_the_collector(monkeypatch):
    encoded, build = [], fitting.build_design
    monkeypatch.setattr(
        fitting, "build_design", lambda *own: encoded.append(weakref.ref(own[0])) or build(*own)
    )
    fit(mixed())
    gc.disable()
    try:
        fit(mixed())
        assert encoded[-1]() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("method", ["guide", "cart"])
def test_rounding_makes_no_empty_leaf(method):
    rng = np.random.default_rng(0)
    data = table(
        rng.integers(2, size=200), a=rng.integers(4, size=200), b=rng.integers(4, size=200)
    )
    with data.unlocked():
        data.set_weights(1)
        data.W[:] = rng.uniform(0.1, 2, 200)
    tree = fit(data, method=method, min_leaf=1e-30).tree
    assert min(node.n for node in tree.grown.values()) > 0.1


def test_a_backlog_keeps_its_threads_while_a_task_may_add_more():
    both_running, done = [Event(), Event()], []

    def meet(own):
        both_running[own].set()
        done.append(both_running[1 - own].wait(30))

    def first():
        backlog.add(lambda: meet(0), 1)
        backlog.add(lambda: meet(1), 1)

    backlog = threads.Backlog(first)
    threads.run_all([backlog.work] * 2, 2)
    assert done == [True, True]


def test_a_backlog_whose_task_fails_lets_every_thread_go():
    backlog = threads.Backlog(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        threads.run_all([backlog.work] * 3, 3)
