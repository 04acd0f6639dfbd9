"""Data that is hard to fit gives sound probabilities, or a message, from every learner."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from Orange.data import DiscreteVariable, Domain, Table, TimeVariable
from sklearn.metrics import roc_auc_score

from tests.learners import LEARNERS
from tests.tables import draw, event_probability, table

pytestmark = pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)

_rng = np.random.default_rng(0)
N = 240
X, Z = _rng.normal(size=(2, N)).round(3)
GROUP = _rng.choice(list("abc"), N)
Y = draw(_rng, np.where(GROUP == "a", -2.5, 2.5) * X + Z)


def fitted(make, data, test=None):
    model = make()(data)
    both = model(data if test is None else test, model.Probs)
    assert ((both > 0) & (both < 1)).all()
    assert both.sum(axis=1) == pytest.approx(1)
    return both[:, -1]


def plain(make):
    return fitted(make, table(Y, x=X, z=Z, group=GROUP))


def test_an_identifier_is_left_out(make):
    data = table(Y, x=X, z=Z, group=GROUP, id=[f"no. {at}" for at in range(N)])
    assert "identifier" in make()(data).notes.left_out["id"]
    assert fitted(make, data) == pytest.approx(plain(make))


def test_duplicated_and_collinear_columns(make):
    data = table(Y, x=X, again=X, z=Z, total=2 * X - Z + 3, group=GROUP, same=GROUP)
    assert roc_auc_score(Y, fitted(make, data)) > roc_auc_score(Y, plain(make)) - 0.05


def test_perfect_separation(make):
    x = X + np.sign(X)
    assert ((fitted(make, table(X > 0, x=x, z=Z)) > 0.5) == (X > 0)).all()


def test_three_events_in_5000_rows(make):
    rng = np.random.default_rng(1)
    data = table(np.arange(5000) < 3, x=rng.normal(size=5000), group=rng.choice(list("ab"), 5000))
    assert fitted(make, data).sum() == pytest.approx(3, abs=1)


@pytest.mark.parametrize(("unit", "offset"), [(1e-12, 0), (1e15, 0), (1000, 1e15)])
def test_a_unit_or_an_offset_changes_nothing(make, unit, offset):
    x = (X * unit).round() + offset if offset else X * unit
    assert fitted(make, table(Y, x=x, z=Z, group=GROUP)) == pytest.approx(plain(make), abs=1e-4)


def test_the_order_of_levels_changes_nothing(make):
    data = table(Y, x=X, z=Z, group=pd.Categorical(GROUP, list("cab")))
    assert fitted(make, data) == pytest.approx(plain(make), abs=1e-6)


def test_a_date_is_a_regressor_like_any_number(make):
    data = table(Y, x=1.7e9 + X * 1000, z=Z, group=GROUP)
    when = TimeVariable("x", have_date=True, have_time=True)
    domain = Domain([when, *data.domain.attributes[1:]], data.domain.class_var)
    dated = Table.from_numpy(domain, data.X, data.Y)
    assert fitted(make, dated) == pytest.approx(plain(make), abs=1e-4)


def test_more_columns_than_rows(make):
    rng = np.random.default_rng(2)
    values = rng.normal(size=(60, 240))
    values[0] += 4 * (np.arange(240) % 2)
    data = table(np.arange(240) % 2, **{f"x{at}": own for at, own in enumerate(values)})
    found = fitted(make, data[:40], data[40:])
    if getattr(make(), "method", "") != "mob":  # which cannot choose among its regressors
        assert roc_auc_score(data.Y[40:], found) > 0.8


def test_a_sparse_table(make):
    data = table(Y, x=X.clip(0), z=Z, group=GROUP)
    sparse = Table.from_numpy(data.domain, scipy.sparse.csr_matrix(data.X), data.Y)
    features = data.domain.attributes[::-1]
    turned = Table.from_numpy(Domain(features), scipy.sparse.csr_matrix(data.X[:, ::-1]))
    assert fitted(make, sparse, turned) == pytest.approx(fitted(make, data))


def test_a_class_without_rows(make):
    data = table(Y, x=X, z=Z, group=GROUP)
    domain = Domain(data.domain.attributes, DiscreteVariable("y", ["0", "never", "1"]))
    found = fitted(make, Table.from_numpy(domain, data.X, data.Y * 2))
    assert found == pytest.approx(plain(make), abs=1e-9)


def test_a_row_of_weight_zero_is_no_row(make):
    data = table([*Y, 1, 0], x=[*X, 1e9, np.nan], z=[*Z, 0, 0], group=[*GROUP, "d", "a"])
    weighted = Table.from_numpy(data.domain, data.X, data.Y, W=(np.arange(N + 2) < N) * 1.0)
    assert event_probability(make()(weighted), data[:N]) == pytest.approx(plain(make))
