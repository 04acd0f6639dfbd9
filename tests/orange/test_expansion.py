import pickle

import numpy as np
import pandas as pd
import pytest
from Orange.preprocess import Normalize

from orangecontrib.lrt.arrays import dense
from orangecontrib.lrt.export.recipes import refit_script
from orangecontrib.lrt.preparing import expansion
from orangecontrib.lrt.preparing.expansion import expand_counts, plan_expansion
from orangecontrib.lrt.preparing.sampling import read_sampling_design
from orangecontrib.lrt.roles import Role, find_role_variables, predictors
from tests.tables import fit
from tests.trips import with_roles
from tests.visits import make_titanic_counts, make_visits, make_visits_frame

COUNT = {"n": {"role": "count"}}
ALL_ROLES = COUNT | {"w": {"role": "weight"}, "patient": {"role": "group"}}


@pytest.mark.parametrize("sparse", [False, True])
def test_expand_counts_equals_pandas_repeat(sparse):
    frame, data = make_visits_frame(), make_visits()
    with data.unlocked():
        data.set_weights(frame.x.abs())
    counted = with_roles(data.to_sparse() if sparse else data, ALL_ROLES)
    before = pickle.dumps(counted)
    expanded, expected = expand_counts(counted), frame.loc[frame.index.repeat(frame.n)]
    assert pickle.dumps(counted) == before
    assert bool(expanded.is_sparse()) == sparse
    for name in "patient", "x", "dose", "w", "y":
        np.testing.assert_array_equal(expanded.get_column(name), expected[name])
    np.testing.assert_array_equal(dense(expanded.W), expected.x.abs())
    assert len(set(expanded.ids) - set(data.ids)) == frame.n.sum()
    assert not find_role_variables(expanded.domain, Role.COUNT)
    assert {variable.name for variable in predictors(expanded.domain)} == {
        "clinic",
        "age",
        "x",
        "dose",
    }


def test_expand_counts_normalized_count():
    counted = with_roles(Normalize()(make_visits()), COUNT)
    assert len(expand_counts(counted)) == make_visits_frame().n.sum()


def test_expand_counts_ids_stable_in_recomputations_and_subsets():
    data = make_visits()
    ids = expand_counts(with_roles(data, COUNT)).ids
    np.testing.assert_array_equal(expand_counts(with_roles(data, ALL_ROLES)).ids, ids)
    subset_ids = expand_counts(with_roles(data[100:], COUNT)).ids
    np.testing.assert_array_equal(subset_ids, ids[-len(subset_ids) :])
    assert not set(expand_counts(with_roles(make_visits(), COUNT)).ids) & set(ids)


def test_expand_counts_copies_add_no_cases():
    counted = with_roles(make_visits()[np.r_[0:240, 0:50, 0:20]], COUNT)
    expanded = expand_counts(counted)
    _, expected = read_sampling_design(counted, np.arange(len(counted)))
    _, actual = read_sampling_design(expanded, np.arange(len(expanded)))
    assert actual.counts.sum() == make_visits_frame().n.sum()
    case_weights = np.repeat(expected.weights / expected.counts, expected.counts.astype(int))
    np.testing.assert_allclose(actual.weights, case_weights)


def test_expand_counts_twice_changes_nothing():
    once = expand_counts(with_roles(make_visits(), COUNT))
    assert plan_expansion(with_roles(once, {})) is None
    twice = expand_counts(with_roles(once, COUNT))
    np.testing.assert_array_equal(twice.ids, once.ids)


def test_expand_counts_after_apply_domain():
    template = expand_counts(with_roles(make_visits(), COUNT)).domain
    frame = make_visits_frame()[:50]
    counted = with_roles(make_visits(frame).transform(template), {})
    assert len(expand_counts(counted)) == frame.n.sum()
    uncounted = with_roles(make_visits(frame.drop(columns="n")).transform(template), {})
    assert plan_expansion(uncounted) is None


@pytest.mark.parametrize("node_model", ["constant", "simple", "multiple"])
@pytest.mark.parametrize(
    ("make_table", "choices"),
    [(make_titanic_counts, COUNT), (make_visits, COUNT), (make_visits, ALL_ROLES)],
)
def test_expand_counts_same_tree(make_table, choices, node_model):
    counted = with_roles(make_table(), choices)
    expected = fit(counted, node_model=node_model, max_depth=3)
    actual = fit(expand_counts(counted), node_model=node_model, max_depth=3)
    assert list(actual.tree.nodes) == list(expected.tree.nodes)
    np.testing.assert_allclose(actual(counted, 1), expected(counted, 1), atol=1e-6)


@pytest.mark.parametrize(
    ("counts", "column_count", "expected"),
    [
        ([999_999, 1], 20, False),
        ([999_999, 2], 2, True),
        ([999_999, 1], 21, True),
        ([1e300, 1], 2, True),
    ],
)
def test_plan_expansion_limits(counts, column_count, expected):
    frame = pd.DataFrame(np.zeros((2, column_count - 1))).add_prefix("c").assign(n=counts)
    assert plan_expansion(with_roles(make_visits(frame), COUNT)).exceeds_limit == expected


def test_refit_script_expanded_count():
    data = make_titanic_counts()
    expanded = expand_counts(with_roles(data, COUNT))
    model = fit(expanded)
    for source_model in model, pickle.loads(pickle.dumps(model)):
        namespace = {"__name__": "refit"}
        exec(refit_script(source_model).code, namespace)
        for table in data, expanded:
            assert str(namespace["refit"](table)) == str(model)


def test_plan_expansion_no_limit_without_growth(monkeypatch):
    monkeypatch.setattr(expansion, "MAX_EXPANDED_ROWS", 10)
    data = make_visits(make_visits_frame().assign(n=1))
    assert not plan_expansion(with_roles(data, COUNT)).exceeds_limit
