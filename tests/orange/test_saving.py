import pickle
import pickletools
import subprocess
import sys

import pytest
from Orange.data import Table

from orangecontrib.lrt import LogisticTreeModel, storage
from tests.tables import fit, mixed


@pytest.mark.parametrize("node_model", ["simple", "multiple", "constant"])
@pytest.mark.parametrize("data", [mixed(), Table("iris")], ids=["mixed", "iris"])
def test_a_saved_model_is_whole(node_model, data):
    model = fit(data, node_model=node_model)
    loaded = pickle.loads(pickle.dumps(model))
    assert (str(loaded), loaded.notes, loaded.name) == (str(model), model.notes, model.name)
    for leaves in 1, 3, 100:
        expected = model.pruned(leaves)(data, model.Probs)
        assert loaded.pruned(leaves)(data, model.Probs) == pytest.approx(expected, abs=1e-15)
    for ours, theirs in zip(model.trees.values(), loaded.trees.values(), strict=True):
        assert ours.sequence == theirs.sequence
        assert repr(dict(ours.nodes[1].evidence)) == repr(dict(theirs.nodes[1].evidence))


def test_a_saved_model_is_plain_and_holds_no_rows():
    sizes = []
    for n in 500, 20_000:
        data = mixed(n=n)
        model = fit(data, max_depth=1, prune=False)
        model.instances = data
        saved = pickle.dumps(model)
        sizes.append(len(saved))
        texts = {text for _, text, _ in pickletools.genops(saved) if isinstance(text, str)}
        assert {text for text in texts if "lrt" in text} == {"orangecontrib.lrt.model"}
        assert not any("numpy" in text or "table" in text for text in texts)
    assert sizes[1] < 1.5 * sizes[0]


def test_predicting_needs_no_numba(tmp_path):
    data = mixed()
    model = fit(data)
    (tmp_path / "model").write_bytes(pickle.dumps((model, data)))
    script = (
        "import pickle, sys; sys.modules['numba'] = None\n"
        "model, data = pickle.load(open('model', 'rb')); print(model(data).sum())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert float(printed) == model(data).sum()


def test_a_newer_format_is_refused_at_first_use_and_kept_intact():
    data = mixed()
    state = fit(data).__getstate__() | {"format": storage.FORMAT + 1, "trees": "unknown"}
    model = LogisticTreeModel.__new__(LogisticTreeModel)
    model.__setstate__(state)
    for use in model, model.apply, lambda _: str(model), lambda _: model.tree:
        with pytest.raises(ValueError, match="newer Orange3-LRT"):
            use(data)
    assert model.__getstate__() == state
