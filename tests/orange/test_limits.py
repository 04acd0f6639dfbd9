"""Past a limit, the refusal comes before the memory is asked for."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.lrt import portable
from orangecontrib.lrt.comparison.trial import plan_trial
from orangecontrib.lrt.engine.settings import Settings
from orangecontrib.lrt.preparing import limits
from orangecontrib.lrt.preparing.training import prepare
from tests.learners import LEARNERS
from tests.tables import event_probability, fit, mixed, table


def sparse_table(rows, columns):
    at = np.arange(rows)
    X = scipy.sparse.csr_matrix((1.0 + at % 7, (at, at % columns)), (rows, columns))
    features = [ContinuousVariable(f"x{index}") for index in range(columns)]
    return Table.from_numpy(Domain(features, DiscreteVariable("y", "ab")), X, at % 2)


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def refuse(work, data, message):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        work(data)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((100_001, 1000), "100,000,000 cells, counting a sparse table's zeros.*100,000 rows"),
        ((10, 20_001), "20,001 features, and the limit is 20,000.*Select Columns"),
    ],
)
def test_a_table_that_is_too_large(shape, message):
    data = sparse_table(*shape)
    for work in *(make() for make in LEARNERS.values()), plan_trial:
        assert peak_bytes(lambda work=work: refuse(work, data, message)) < 10e6


def test_too_many_classes_unless_one_is_named():
    data = table(np.arange(404) % 101, x=np.arange(404))
    refuse(fit, data, "'y' has 101 classes, and the limit is 100.*one class against the rest")
    assert list(fit(data, target_class="7", max_depth=0).trees) == ["7"]


def test_too_many_terms(monkeypatch):
    levels = (np.arange(5002) % 2501).astype(str)
    data = table(np.arange(5002) % 2, {"zip": {"role": "both"}}, zip=levels)
    refuse(LEARNERS["multiple"](), data, "limit for 5,002 rows is 2,500. 'zip' alone.*simple model")
    monkeypatch.setattr(limits, "MOST_CELLS", 5000)
    refuse(LEARNERS["multiple"](), mixed(), "9 terms or more.* is 6.*fewer rows")


def test_too_many_terms_are_refused_before_a_long_table_is_copied(monkeypatch):
    monkeypatch.setattr(limits, "MOST_TERMS", 15)
    rng = np.random.default_rng(0)
    y, x = np.arange(20_000) % 2, {f"x{at}": rng.random(20_000) for at in range(20)}
    data = table(y, **x)
    assert peak_bytes(lambda: refuse(LEARNERS["multiple"](), data, "16 terms")) < data.X.nbytes / 2
    for at in range(5):  # with so much missing they only split, and bring no term
        x[f"x{at}"][-6000:] = np.nan
    allowed = prepare(table(y, **x), Settings("multiple"), None, lambda: None)
    assert sum(column.fits for column in allowed.columns) == 15


def test_what_users_bring_is_allowed():
    limits.require_size(sparse_table(1_000_000, 20))
    limits.require_few_terms({f"x{at}": 1 for at in range(20)}, 1_000_000)
    wide = prepare(sparse_table(2000, 2000), Settings("multiple"), None, lambda: None)
    assert len(wide.columns) == 2000
    codes = np.arange(5000) % 1000
    model = fit(table(codes % 2, zip=codes.astype(str), x=np.arange(5000) % 7), folds=2)
    assert model.tree.nodes[1].split.variable == "zip"


def test_preparing_copies_a_table_once():
    rng = np.random.default_rng(0)
    data = table(np.arange(50_000) % 2, **{f"x{at}": rng.random(50_000) for at in range(20)})
    assert peak_bytes(lambda: prepare(data, Settings(), None, lambda: None)) < 1.4 * data.X.nbytes


def test_a_sparse_table_of_any_size_is_predicted(monkeypatch):
    model = fit(sparse_table(400, 40), node_model="multiple", max_depth=0)
    monkeypatch.setattr(portable, "_BLOCK_CELLS", 200_000)
    data = sparse_table(100_000, 3000)  # 2.4 GB, and its 40 needed columns 32 MB, if dense
    found = []
    assert peak_bytes(lambda: found.append(event_probability(model, data))) < 20e6
    assert found[0][::499] == pytest.approx(event_probability(model, data.X[::499, :40].toarray()))
    assert len(model.apply(data)) == len(data)
