"""What holds for the tree of every method: saving, exporting, comparing and invariance."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from Orange.preprocess import Normalize
from scipy.special import entr

from benchmarks.datasets import to_table
from orangecontrib.lrt import LogisticTreeLearner
from orangecontrib.lrt.comparison.trial import plan_trial
from orangecontrib.lrt.describing.units import in_data_units
from orangecontrib.lrt.export import recipes
from tests.orange.test_comparison import compare
from tests.orange.test_export import assert_equal_to_model, on_every_cut
from tests.tables import MIXED_LABELS, event_probability, fit, mixed_frame, outline

SETTINGS = {
    "lotus": {"method": "lotus", "folds": 3},
    "mob": {"method": "mob", "alpha": 0.2},
    "cart": {"method": "cart", "criterion": "entropy", "prune_by": "deviance"},
    "stepwise": {"node_model": "stepwise", "stepwise_by": "aic", "folds": 3, "max_depth": 2},
}
EACH = pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
FRAME = mixed_frame().round({"angle": -1})  # fewer angles, as their sectors take the most time
DATA = to_table(FRAME, MIXED_LABELS)


@EACH
def test_saving_exporting_and_refitting(settings):
    model = fit(DATA, **settings)
    loaded = pickle.loads(pickle.dumps(model))
    assert len(model.tree.leaves) > 1
    assert settings.items() <= loaded.params.items()
    assert (str(loaded), loaded.tree.loss) == (str(model), model.tree.loss)
    assert repr(dict(loaded.tree.nodes[1].evidence)) == repr(dict(model.tree.nodes[1].evidence))
    assert_equal_to_model(loaded, on_every_cut(model, DATA))
    exec(recipes.refit_script(loaded).code, own := {"__name__": "refit"})
    assert str(own["refit"](DATA)) == str(model)
    assert recipes.rules(loaded).count("THEN") == len(model.tree.leaves)


def test_each_beats_the_overall_proportion_in_a_comparison():
    learners = {name: LogisticTreeLearner(**settings) for name, settings in SETTINGS.items()}
    results = compare(plan_trial(DATA, folds=3), **learners).results
    chances = results.probabilities[:, np.arange(len(DATA)), results.actual.astype(int)]
    assert (-np.log(chances).mean(axis=1) < entr([DATA.Y.mean(), 1 - DATA.Y.mean()]).sum()).all()


@EACH
def test_units_and_the_order_of_levels_change_nothing(settings):
    frame = FRAME.copy()
    frame["z"] = (frame.z * 1000).round()
    changed = frame.assign(
        x=frame.x * 1e-12, z=frame.z + 1e12, group=pd.Categorical(frame.group, list("dbeca"))
    )
    one, other = (to_table(own, MIXED_LABELS) for own in (frame, changed))
    assert event_probability(fit(other, **settings), other) == pytest.approx(
        event_probability(fit(one, **settings), one), abs=1e-5
    )


@EACH
def test_counts_are_repeated_rows(settings):
    frame = mixed_frame(n=200)
    counts = np.random.default_rng(0).integers(3, 12, 200)
    repeated = to_table(frame.loc[frame.index.repeat(counts)], MIXED_LABELS)
    frame.insert(0, "n", counts)
    counted = to_table(frame, MIXED_LABELS | {"n": {"role": "count"}})
    one, other = (fit(own, **settings | {"max_depth": 2}).tree for own in (repeated, counted))
    assert (outline(one), one.step) == (outline(other), other.step)


def test_lotus_groups_read_in_the_datas_own_units():
    raw, model = (fit(own, method="lotus", max_depth=0) for own in (DATA, Normalize()(DATA)))
    edges = [
        [float(group.split()[-1]) for group in tree.nodes[1].evidence["z"].groups]
        for tree in (raw.tree, in_data_units(model.tree, model.domain))
    ]
    assert edges[1] == pytest.approx(edges[0], abs=2e-3)


@pytest.mark.parametrize(
    "bad",
    [{"alpha": 0}, {"alpha": 2}, {"criterion": "twoing"}, {"prune_by": "auc"}, {"stepwise_by": 2}],
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        LogisticTreeLearner(**bad)


LOADING = """
import sys
from Orange.data import Table
from orangecontrib.lrt import LogisticTreeLearner
from orangecontrib.lrt.engine.loader import load_kernels

def compiled():
    modules = {name: own for name, own in sys.modules.items() if ".lrt.engine." in name}
    return {name.split(".")[-1] for name, own in modules.items() if hasattr(own, "kernel")}

methods = [{"method": name} for name in ("cart", "lotus", "mob")]
for settings in {}, *methods, {"node_model": "stepwise"}:
    learner = LogisticTreeLearner(folds=2, **settings)
    load_kernels(lambda: None, learner.settings())
    before = compiled()
    learner(Table("iris")[50:])
    assert compiled() == before, (settings, compiled() - before)
    assert settings or not before & {"planes", "likelihood", "impurity", "lotus"}, before
"""


def test_a_fit_loads_its_own_kernels_while_it_can_be_cancelled_and_no_others():
    assert subprocess.run([sys.executable, "-c", LOADING]).returncode == 0
