"""The chapter's own data. These tests are skipped where it is absent."""

import numpy as np
import pytest

from benchmarks.datasets import to_table
from tests import brute_force
from tests.engine.test_forest import forest_of
from tests.tables import fit, stump

BOTH_WAYS = pytest.mark.parametrize("textbook", [False, True])


@BOTH_WAYS
def test_equation_1_1(blowdown, textbook):
    root = fit(to_table(blowdown[["L", "Y"]]), max_depth=0, textbook=textbook).tree.nodes[1]
    assert root.intercept == pytest.approx(-1.999, abs=5e-4)
    assert root.coefficients == pytest.approx({"L": 4.407}, abs=5e-4)
    assert root.deviance == pytest.approx(4299.35, abs=5e-3)
    assert not root.penalised


def root_with_guides_forest(shared, frame, labels, name, textbook):
    frame = frame.copy()
    frame.insert(0, "p", shared.read(f"chapter/{name}-guide-forest.csv")["p"])
    return stump(to_table(frame, labels | {"p": {"role": "pilot"}}), textbook=textbook).nodes[1]


@BOTH_WAYS
def test_selection_statistics(shared, blowdown, crash, textbook):
    evidence = root_with_guides_forest(shared, blowdown, {}, "blowdown", textbook).evidence
    assert evidence["L"].table.sum(axis=0).tolist() == [922, 911, 917, 916]
    assert evidence["D"].table.sum(axis=0).tolist() == [947, 967, 918, 834]
    assert [evidence[v].chi2_1df for v in "SDL"] == pytest.approx([1884.6, 1210.2, 264.3], abs=0.06)
    root = root_with_guides_forest(shared, *crash, "crash", textbook)
    found = [root.evidence[name].chi2_1df for name in ("COLMEC", "BMPENG", "BARSHP")]
    assert found == pytest.approx([546.3, 451.9, 242.8], abs=0.06)
    assert root.split.variable == "COLMEC"


@BOTH_WAYS
def test_the_blowdown_tree(blowdown, textbook):
    nodes = fit(to_table(blowdown), textbook=textbook).tree.nodes
    assert nodes[1].split.levels() == ["A", "BS", "JP", "RP"]
    assert (nodes[2].n, nodes[3].n) == (1957, 1709)
    assert (nodes[2].deviance, nodes[3].deviance) == pytest.approx((2113.51, 1599.42), abs=0.01)
    assert list(nodes[2].coefficients) == list(nodes[3].coefficients) == ["L"]
    assert (nodes[2].split.variable, nodes[2].split.threshold) == ("D", 9.75)
    if textbook:  # by default, equations this deep are smoothed
        assert (nodes[4].deviance, nodes[5].deviance) == pytest.approx((240.29, 1678.91), abs=0.01)
    assert nodes[5].split.levels() == ["A", "BS"]
    assert (nodes[10].n, round(nodes[10].proportion, 3)) == (1173, 0.666)
    assert (nodes[3].split.levels(), nodes[6].n) == (["BF"], 659)


def test_the_crash_root(shared):
    model = fit(to_table(*shared.crash()), min_leaf=65)
    root = model.tree.nodes[1]
    assert (root.n, root.events, model.notes.rows_without_target) == (3276, 277, 34)
    assert root.intercept == pytest.approx(258.0, abs=0.06)
    assert root.coefficients == pytest.approx({"YEAR": -0.1306}, abs=5e-5)
    assert root.split.levels() == ["BWU", "EMB", "EXA", "NON", "OTH"]


@BOTH_WAYS
@pytest.mark.parametrize(
    ("variable", "sizes", "deviance"),
    [
        ("COLMEC", (662, 2614), 799.42 + 612.12),
        ("BARSHP", (1581, 1033), None),
        ("IMPANG", (67, 1514), 67.17 + 326.63),
    ],
)
def test_crash_splits_are_at_least_as_good_as_the_chapters(
    crash, variable, sizes, deviance, textbook
):
    frame, labels = crash
    conditions = {
        "COLMEC": frame.COLMEC.isin(["BWU", "EMB", "EXA", "NON", "OTH"]),
        "BARSHP": frame.BARSHP.isin(["LCB", "POL", "US2", "US3"]),
        "IMPANG": (frame.IMPANG % 360).between(284, 286),
    }
    rows = {"COLMEC": frame.index, "BARSHP": ~conditions["COLMEC"]}
    rows["IMPANG"] = rows["BARSHP"] & conditions["BARSHP"]
    regressors = [name for name, own in labels.items() if own.get("role") == "both"]
    node = frame.loc[rows[variable], [variable, *regressors, "HIC2"]]
    chapter = conditions[variable][node.index].to_numpy()
    assert (chapter.sum(), (~chapter).sum()) == sizes

    data = to_table(node, {variable: labels[variable]} | {x: {"role": "fit"} for x in regressors})
    ours = fit(data, max_depth=1, prune=False, min_leaf=65, textbook=textbook).apply(data) == 2
    found, printed = brute_force.split_deviances(
        np.array([ours, chapter]), node[regressors].T.to_numpy(), node.HIC2.astype(int).to_numpy()
    )
    assert deviance is None or printed == pytest.approx(deviance, abs=0.02)
    assert found <= printed + 1e-3


@pytest.mark.parametrize(("name", "error"), [("blowdown", 0.1341), ("crash", 0.0561)])
def test_the_forest_agrees_with_guides(shared, blowdown, crash, name, error):
    data = to_table(blowdown) if name == "blowdown" else to_table(*crash)
    fitted, out_of_bag = forest_of(data, trees=500)
    assert np.corrcoef(fitted, shared.read(f"chapter/{name}-guide-forest.csv")["p"])[0, 1] >= 0.98
    assert np.mean((out_of_bag - data.Y) ** 2) == pytest.approx(error, rel=0.05)
