import csv
import io
import json
import pickle
import subprocess

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, TimeVariable
from Orange.preprocess import Continuize, Discretize, Impute, Normalize

from benchmarks.datasets import to_table
from orangecontrib.lrt.engine.splits import Cut, Sector
from orangecontrib.lrt.export import recipes
from tests.scripts import BARE_PYTHON, import_script
from tests.tables import MIXED_LABELS, draw, fit, mixed, mixed_frame, table

SCORE = """
import importlib.util, json, sys
assert importlib.util.find_spec("numpy") is None
code, rows = json.load(sys.stdin)
exec(code, own := {"__name__": "model"})
json.dump([[own["predict_proba"](row), own["predict"](row),
            [own["leaf"](row, event) for event in own["TREES"]]] for row in rows], sys.stdout)
"""


def as_rows(data):
    def cell(variable, value):
        return (
            None
            if np.isnan(value)
            else variable.values[int(value)]
            if variable.is_discrete
            else value
        )

    features = data.domain.attributes
    return [
        {v.name: cell(v, x) for v, x in zip(features, row, strict=True)} for row in data.X.tolist()
    ]


def assert_equal_to_model(model, data, rows=None):
    sent = json.dumps([model.to_python(), rows or as_rows(data)]).encode()
    scored = json.loads(subprocess.check_output([*BARE_PYTHON, "-c", SCORE], input=sent))
    chances, classes, leaves = zip(*scored, strict=True)
    names, expected = model.domain.class_var.values, model(data, model.Probs)
    assert np.abs([[own[name] for name in names] for own in chances] - expected).max() < 1e-9
    assert (np.transpose(leaves) == [model.apply(data, event) for event in model.trees]).all()
    if len(names) == len(model.trees):
        assert list(classes) == [names[at] for at in expected.argmax(axis=1)]


def on_every_cut(model, data):
    """The data, then copies of rows with a value exactly on each cut, and with each one missing."""
    parts = [data.X]
    for node in (node for tree in model.trees.values() for node in tree.nodes.values()):
        split = node.split
        ends = [split.threshold] if isinstance(split, Cut) else []
        ends += [split.start, split.end, split.end + 720] if isinstance(split, Sector) else []
        for value in [*ends, np.nan] if split else []:
            parts.append(data.X[::5].copy())
            parts[-1][:, data.domain.index(split.variable)] = value
    return Table.from_numpy(Domain(data.domain.attributes), np.vstack(parts))


@pytest.mark.parametrize("seed", range(3))
def test_values_on_every_cut(seed):
    data = mixed(seed, 300)
    model = fit(data, node_model=["simple", "multiple", "constant"][seed % 3], prune=False)
    assert_equal_to_model(model, on_every_cut(model, data))


def test_a_named_event_among_three_classes():
    assert_equal_to_model(fit(Table("iris")[9:], target_class="Iris-virginica"), Table("iris"))


@pytest.mark.parametrize("node_model", ["simple", "multiple"])
@pytest.mark.parametrize(
    "steps",
    [
        [Impute(), Normalize()],
        [Continuize(), Impute()],
        [Continuize(multinomial_treatment=Continuize.AsNormalizedOrdinal)],
        [Continuize(multinomial_treatment=Continuize.AsOrdinal)],
        [Discretize(), Continuize(zero_based=False)],
        [Normalize(), Discretize()],
    ],
)
def test_preprocessing_is_carried_over(node_model, steps):
    model = fit(mixed(n=300), node_model=node_model, preprocessors=steps, prune=False)
    assert model.script().computed == []
    assert_equal_to_model(model, mixed(1, 200))


def test_other_derived_columns_are_named():
    data = mixed(n=300)
    derived = ContinuousVariable("score", compute_value=lambda rows: rows.get_column("z") * 2)
    model = fit(data.transform(Domain([derived], data.domain.class_var)))
    assert model.script().computed == ["score"]
    assert "supply them ready-made: ['score']" in model.to_python()


def test_unseen_levels_and_ways_to_write_a_missing_value():
    data = mixed(n=300)
    model = fit(data, node_model="multiple", prune=False)
    rows = as_rows(data)
    for at, row in enumerate(rows):
        row["group"] = row["group"] or ["never seen", "", float("nan")][at % 3]
        row["x"] = ["", float("nan"), " ? "][at % 3] if row["x"] is None else f" {row['x']!r}"
    assert_equal_to_model(model, data, rows)


def test_dates():
    rng = np.random.default_rng(0)
    day = TimeVariable("day", have_date=True, have_time=True)
    seconds = 1.7e9 + rng.integers(0, 10**5, 400)
    y = draw(rng, np.abs(seconds - 1.70005e9) / 1e4 - 2)
    data = Table.from_numpy(Domain([day], DiscreteVariable("y", "ab")), seconds[:, None], y)
    assert_equal_to_model(fit(data), data, [{"day": day.str_val(value)} for value in seconds])


def test_any_name_or_value_stays_text():
    nasty = ['"""\nraise SystemExit(3)', "it's {x}", "class", "年齢\\", "# coding: rot13\r1/0"]
    frame = mixed_frame(n=300)
    frame["group"] = frame.group.map(dict(zip("abcde", nasty, strict=True)))
    frame["y"] = frame.y.map({"no": nasty[0], "yes": nasty[4]})
    frame.columns = [*nasty, "'''\nimport os"]
    data = to_table(frame, {nasty[3]: {"period": 360}})
    for node_model in "simple", "multiple":
        model = fit(data, node_model=node_model, prune=False)
        assert_equal_to_model(model, data)
        exec(recipes.refit_script(model).code, own := {"__name__": "refit"})
        assert str(own["refit"](data)) == str(model)


def test_the_threshold():
    exec(fit(table(np.arange(40) % 4 == 0, x=np.arange(40)), max_depth=0).to_python(), own := {})
    assert [own["predict"]({"x": 20}, threshold) for threshold in (0.5, 0.1)] == ["False", "True"]


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    model = fit(mixed(), node_model="multiple")
    (folder / "model.py").write_text(model.to_python(), "utf-8")

    def run(content):
        (folder / "data.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return subprocess.run(
            [*BARE_PYTHON, "model.py", "data.csv"],
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
        )

    run.model = model
    return run


CLEAN = mixed_frame().head(20).to_csv(index=False)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ", "),
        CLEAN + ",,,,,\n \n\n",
    ],
    ids=["clean", "excel", "spaces", "empty rows"],
)
def test_a_file_is_scored(command, content):
    rows = list(csv.DictReader(io.StringIO(command(content).stdout)))
    expected = command.model(mixed()[:20], command.model.Probs)[:, 1]
    assert [float(row["P(yes)"]) for row in rows] == pytest.approx(expected, abs=1e-9)
    assert [row["prediction"] for row in rows] == np.where(expected > 0.5, "yes", "no").tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("z,", "zed,", 1), "line 1: the column 'z' is absent"),
        (CLEAN.replace(",", ";"), "with commas, not semicolons"),
        (CLEAN.replace("z,", "Z,", 1), "'z' is absent (there is 'Z')"),
        (CLEAN.replace(",y", ",z", 1), "'z' appears twice"),
        (CLEAN + '1,"2,5",3,4,a,no\n', "line 22: 'z' holds '2,5', which is not a number"),
        (CLEAN + "1,inf,3,4,a,no\n", "line 22: 'z' holds 'inf'"),
        (CLEAN + "1,2,3,4,A,no\n", "line 22: 'group' holds 'A', which the model knows as 'a'"),
        (CLEAN + "1,2\n", "line 22: 2 cells, where the header has 6"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN + '1,2,3,4,a,"n\no"\n\n' * 300 + "1,x,3,4,a,no\n", "line 922: 'z' holds 'x'"),
        (CLEAN + '1,2,3,4,a,"no\n1,2,3,4,a,no\n', "line 22: unexpected end of data"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_with_the_cause(command, content, message):
    result = command(content)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_cells_pass_through_and_new_values_are_told_once(command):
    cells = [["1", "2", "3", "4", f"new {at}", 'a "b",\nc'] for at in range(600)]
    csv.writer(content := io.StringIO(), lineterminator="\n").writerows(cells)
    result = command(CLEAN + content.getvalue())
    rows = list(csv.reader(io.StringIO(result.stdout)))[21:]
    assert [row[:6] for row in rows] == cells
    expected = command.model(np.array([1, 2, 3, 4, np.nan]), command.model.Probs)
    assert [float(cell) for cell in rows[-1][7:]] == pytest.approx(expected, abs=1e-9)
    assert result.stderr.count("'group' holds new values") == 1


def test_score_file_with_no_matching_category(command):
    frame = mixed_frame(n=600)
    result = command(frame.assign(group=frame.group + "x").to_csv(index=False))
    assert (result.returncode, result.stdout) == (1, "")
    assert "no value of 'group' matches the training data" in result.stderr


@pytest.mark.parametrize(
    "groups", [[None] * 600, ["new"] * 599 + ["a"], ["new"]], ids=["missing", "last", "one row"]
)
def test_score_file_with_few_matching_categories(command, groups):
    result = command(mixed_frame(n=len(groups)).assign(group=groups).to_csv(index=False))
    assert (result.returncode, len(result.stdout.splitlines())) == (0, len(groups) + 1)


FORMULAS = ["=2+2", "+A1", "-2+3", "@SUM(A1)", " =1,2", '\t="a"', "\uff1d2+2"]
NOT_FORMULAS = ["-1", "+1.5", "-2e-05", "-", "+", "a=b"]


def score_as_cells(model, content, directory):
    (directory / "model.py").write_text(model.to_python(), "utf-8")
    (directory / "data.csv").write_text(content, "utf-8")
    command = [*BARE_PYTHON, "model.py", "data.csv"]
    text = subprocess.check_output(command, cwd=directory, encoding="utf-8")
    return list(csv.reader(io.StringIO(text)))


@pytest.mark.parametrize("name", FORMULAS + NOT_FORMULAS)
def test_score_file_with_formula_as_class(name, tmp_path):
    model = fit(table(np.repeat([name, "other"], 20), x=np.arange(40)))
    _header, row = score_as_cells(model, "x\n0\n", tmp_path)
    assert row[1] == ("'" + name if name in FORMULAS else name)
    assert import_script(model.to_python())["predict"]({"x": 0}) == name


def test_score_file_with_formula_in_input(tmp_path):
    model = fit(table(np.repeat(["a", "b"], 20), **{"=x": np.arange(40)}))
    for cell in FORMULAS + NOT_FORMULAS:
        content = io.StringIO()
        csv.writer(content).writerows([["note", "=x"], [cell, "-1"]])
        header, row = score_as_cells(model, content.getvalue(), tmp_path)
        assert header[:2] == ["note", "'=x"]
        assert row[:2] == ["'" + cell if cell in FORMULAS else cell, "-1"]


def test_a_class_name_stays_text_in_the_scored_file(tmp_path):
    names = np.array(['100%s, "sure"', "{no}%"])
    model = fit(table(names[np.arange(40) // 20], x=np.arange(40)))
    (tmp_path / "model.py").write_text(model.to_python(), "utf-8")
    (tmp_path / "data.csv").write_text("x\n0\n39\n")
    text = subprocess.check_output([*BARE_PYTHON, "model.py", "data.csv"], cwd=tmp_path, text=True)
    header, *rows = csv.reader(io.StringIO(text))
    assert header[2:] == [f"P({name})" for name in names]
    assert [row[1] for row in rows] == names.tolist()


def test_names_that_python_would_confuse():
    names = ["a b", "a_b", "a_b_1", "ﬁ", "fi", "log", "term", "None", "__debug__", "2", "%", "৴"]
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(300, len(names)))
    data = table(draw(rng, np.log(X).sum(axis=1)), **dict(zip(names, X.T, strict=True)))
    assert_equal_to_model(fit(data, node_model="multiple", max_depth=0), data)


def test_a_category_whose_levels_take_several_statements():
    rng = np.random.default_rng(0)
    levels = [f"level {at % 130}" for at in range(1300)]
    data = table(rng.integers(0, 2, 1300), {"g": {"role": "both"}}, g=levels)
    assert_equal_to_model(fit(data, node_model="multiple", max_depth=0), data)


@pytest.mark.parametrize("preprocessors", [None, Normalize()])
def test_the_refit_script_gives_the_same_tree(tmp_path, preprocessors):
    frame = mixed_frame(n=300)
    frame.insert(0, "n", np.arange(300) % 3)
    data = to_table(frame, MIXED_LABELS | {"n": {"role": "count"}, "z": {"role": "split"}})
    count, *features = data.domain.attributes
    data = data.transform(Domain(features, data.domain.class_var, [count]))
    model = fit(data, min_leaf=25, random_state=np.int64(3), preprocessors=preprocessors).pruned(5)
    saved = preprocessors(data) if preprocessors else data
    saved.save(str(tmp_path / "data.csv"))
    if not preprocessors:
        frame.to_csv(tmp_path / "data.csv", index=False)  # no types and no roles
    exec(recipes.refit_script(pickle.loads(pickle.dumps(model))).code, own := {"__name__": "refit"})
    again = own["refit"](saved if preprocessors else Table(str(tmp_path / "data.csv")))
    assert str(again) == str(model)


def test_rules():
    x = np.arange(100.0)
    data = table((x > 59) ^ (x % 10 == 0), x=x)
    text = recipes.rules(fit(data, node_model="constant", max_depth=1, min_leaf=40))
    assert "Node 3 (40 rows, 36 events)\nIF   x > 59.5\nTHEN logit P(y = True) = 2.197\n" in text
