import re

import numpy as np
import pytest
from Orange.data import DiscreteVariable, Domain, Table, TimeVariable
from Orange.preprocess import Normalize
from scipy.special import expit

from orangecontrib.lrt.export.recipes import rules
from tests.tables import draw, event_probability, fit, mixed, table


def test_a_printed_tree():
    x = np.arange(100.0)
    y = np.where((x > 59) ^ (x % 10 == 0), "<15", "15+")
    assert str(
        fit(table(y, x=x), node_model="constant", max_depth=1, min_leaf=40)
    ).splitlines() == [
        "Logistic tree for P(y = <15): 2 leaves, a constant in each",
        "",
        "Node 1: all rows  (100 rows, 42 events, 42.0%)",
        "├─ Node 2: x ≤ 59.5 or missing  (60 rows, 6 events, 10.0%)",
        "│    logit P(y = <15) = -2.197",
        "└─ Node 3: x > 59.5  (40 rows, 36 events, 90.0%)",
        "     logit P(y = <15) = 2.197",
        "",
        "The probability is 1 / (1 + exp(-logit)).",
    ]


@pytest.mark.parametrize("node_model", ["simple", "multiple"])
def test_the_printed_equation_is_what_predicts(node_model):
    rng = np.random.default_rng(0)
    year, size = rng.integers(1980, 2020, 900).astype(float), rng.lognormal(0, 1.5, 900)
    group = rng.choice(["a", "b"], 900)
    y = draw(rng, (year - 2000) / 8 + np.log(size) + (group == "a"))
    data = table(y, year=year, size=size, group=group)
    model = fit(data, node_model=node_model, max_depth=1, prune=False)
    equations = re.findall(
        r"logit P\(y = 1\) =(.*?)(?:\(shrunk|\(smoothed|\S+ from |└|\n\n)", str(model), re.S
    )
    for leaf, words in zip(model.tree.leaves, equations, strict=True):
        formula = re.sub(r"\[group=(\w)\]", r"(group == '\1')", re.sub("[│\n]", "", words))
        names = {"year": year, "size": size, "group": group, "log": np.log}
        with np.errstate(invalid="ignore"):
            printed = expit(eval(formula.replace("×", "*").strip(), names))
        rows = model.apply(data) == leaf
        assert printed[rows] == pytest.approx(event_probability(model, data)[rows], abs=1e-3)


def test_a_date_is_cut_at_a_date():
    domain = Domain([TimeVariable("day", have_date=True)], DiscreteVariable("y", ["a", "b"]))
    days = 1_700_006_400 + 2 * 86400 * np.arange(60.0)
    model = fit(Table.from_numpy(domain, days[:, None], np.arange(60) >= 20), node_model="constant")
    assert str(model.tree.nodes[1].split) == "day ≤ 2023-12-24"
    scaled = Normalize(normalize_datetime=True)(model.original_data)
    assert "day ≤ 2023-12-24" in str(fit(scaled, node_model="constant"))


def test_a_time_stamp_is_cut_in_few_digits_and_its_unit_is_named():
    when = TimeVariable("when", have_date=True, have_time=True)
    domain, steps = Domain([when], DiscreteVariable("y", ["a", "b"])), np.arange(60.0)
    data = Table.from_numpy(domain, 1_700_006_400 + steps[:, None], steps >= 20)
    constant = fit(data, node_model="constant")
    assert str(constant.tree.nodes[1].split) == "when ≤ 2023-11-15 00:00:19.5"
    assert "since 1970" not in str(constant)
    assert "since 1970" in str(fit(data, max_depth=0))


def test_the_leaves_table():
    model = fit(mixed())
    leaves = model.leaves_table()
    assert leaves.get_column("Node").tolist() == model.tree.leaves
    assert leaves.get_column("Rows").sum() == 800
    for row in leaves:
        node = model.tree.nodes[int(row["Node"])]
        assert (row["Events"], row["Proportion"]) == (node.events, node.proportion)
        assert row["Intercept"] == node.intercept
        assert {name: row[name] for name in node.coefficients} == node.coefficients
        assert all(s.words(left) in row["Rule"].value for s, left in model.tree.path(node.number))
        assert row["Model of"] == "P(y = yes)"


def test_a_regressor_may_share_a_name_with_a_column_of_the_leaves_table():
    leaves = fit(table(np.arange(50) % 2, Rows=np.arange(50))).leaves_table()
    assert leaves[0]["Rows"] == 50
    assert "Rows (slope)" in leaves.domain


@pytest.mark.parametrize(
    ("settings", "separable", "mark"),
    [
        ({"max_depth": 2}, False, "smoothed"),
        ({"max_depth": 2, "textbook": True}, False, None),
        ({"max_depth": 0, "node_model": "multiple"}, False, "shrunk"),
        ({"max_depth": 0}, True, "separated"),
        ({"max_depth": 0, "method": "mob"}, True, "separated"),
        ({"max_depth": 1, "node_model": "constant"}, True, "one outcome"),
    ],
)
def test_an_adjusted_equation_is_marked_and_explained_wherever_it_stands(settings, separable, mark):
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    data = table(x > 0 if separable else draw(rng, x / 2), x=x)
    model = fit(data, prune=False, min_leaf=300, **settings)
    for text in str(model), rules(model):
        assert set(re.findall(r"^.*logit P.* \(([a-z ]+)\)$", text, re.M)) == {mark} - {None}
        assert mark is None or f"\n{mark.capitalize()}: " in text
    fits = {row["Fit"].value.partition(":")[0] for row in model.leaves_table()}
    assert (mark or "maximum likelihood") in fits


def test_a_tree_of_categories_alone_speaks_of_no_regressor():
    group = np.repeat(["a", "b"], 100)
    model = fit(table((group == "a") ^ (np.arange(200) % 10 == 0), group=group))
    assert "2 leaves, a constant in each" in str(model)
    assert "regressor" not in str(model) + rules(model)
