import random
import re
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from Orange.data import Table

from orangecontrib.lrt.guide_files.lines import GuideFileError
from orangecontrib.lrt.guide_files.reader import GuideFileWarning
from orangecontrib.lrt.preparing.training import labelled_rows
from tests.tables import fit, outline
from tests.trips import labels, with_roles

DESCRIPTION = """trees.txt
NA
2
1 id x
2 height n
3 why m
4 aspect p 360
5 kind c
6 plot b
7 trees w
8 fell d
"""
DATA = """id height why aspect kind plot trees fell
t1 12.5 D 350 "red oak" 10 2 1
t2 NA A -20 pine 2 1 0
t3 1e1 D NA o'hia 2 3 0
t4 NA B 45 NA 05 1 NA
"""
VALUES = {
    "height": [12.5, None, 10, None], "why": ["D", "A", "D", "B"], "aspect": [350, -20, None, 45],
    "kind": ["red oak", "pine", "o'hia", None], "plot": ["10", "2", "2", "05"],
    "fell": ["1", "0", "0", None], "id": ["t1", "t2", "t3", "t4"], "trees": [2, 1, 3, 1],
}  # fmt: skip
LABELS = {
    "height": {"role": "both"}, "why": {"role": "split"}, "kind": {"role": "split"},
    "aspect": {"role": "split", "period": 360}, "plot": {"role": "both"},
    "id": {"role": "ignore"}, "trees": {"role": "weight"},
}  # fmt: skip


def parted(separator):
    return DATA.replace(" ", separator).replace(f"red{separator}oak", "red oak")


def write(folder, description=DESCRIPTION, data=DATA):
    for name, text in ("trees.dsc", description), ("trees.txt", data):
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return str(folder / "trees.dsc")


def contents(data):
    def cell(variable, value):
        if variable.is_string or not np.isnan(value):
            return variable.values[int(value)] if variable.is_discrete else value
        return None

    variables = data.domain.variables + data.domain.metas
    return {own.name: [cell(own, value) for value in data.get_column(own)] for own in variables}


SAME = {
    "clean": (DESCRIPTION, DATA),
    "byte-order marks": (f"\ufeff{DESCRIPTION}", f"\ufeff{DATA}"),
    **{
        repr(end): (DESCRIPTION.replace("\n", end), DATA.replace("\n", end))
        for end in ("\r\n", "\r", "\r\r\n", " \t\n", "\n\n")
    },
    **{
        repr(sign): (DESCRIPTION.replace(" ", sign), parted(sign))
        for sign in (",", ", ", " , ", ";", "\t", "\t\t", "   ")
    },
    **{
        f"empty cells, {sign!r}": (DESCRIPTION, parted(sign).replace("NA", "").replace('"', ""))
        for sign in ",;\t"
    },
    "empty columns and rows": (DESCRIPTION, parted(",").replace("\n", ",,\n,,,\n")),
    "all quoted": tuple(
        re.sub(r'"[^"]*"|(\S+)', lambda m: f'"{m[1]}"' if m[1] else m[0], text)
        for text in (DESCRIPTION, DATA)
    ),
    "single quotes": (DESCRIPTION, DATA.replace('"', "'")),
    "letter case": (
        re.sub(r"\b[a-z]\b|trees.txt", lambda m: m[0].upper(), DESCRIPTION).replace("NA", "na"),
        DATA.replace("height", "HEIGHT"),
    ),
    "indented": (DESCRIPTION.replace("\n", "\n  "), DATA.replace("\n", "\n  ")),
    "another computer's path": (f"C:\\Users\\Zoë\\My data\\{DESCRIPTION}", DATA),
    "no header": (DESCRIPTION.replace("\n2\n", "\n1\n"), DATA.partition("\n")[2]),
    "a header that line 3 overlooks": (DESCRIPTION.replace("\n2\n", "\n1\n"), DATA),
    "a title": (DESCRIPTION.replace("\n2\n", "\n4\n"), f"Storm of 1999\n\n{DATA}"),
    "a repeated header": (DESCRIPTION, DATA.replace("t3", DATA.partition("\n")[0] + "\nt3")),
    "a numeric code": (DESCRIPTION.replace("NA", "-99"), DATA.replace("NA", "-99.0")),
    "records over two lines": (DESCRIPTION, re.sub(r" ([ABD]) ", r" \1\n", DATA)),
    "the same with commas": (DESCRIPTION, re.sub(r",([ABD]),", r",\1,\n", parted(","))),
    "lines out of order": (DESCRIPTION.replace("1 id x\n", "") + "1 id x", DATA.strip()),
    "a target with decimals": (DESCRIPTION, DATA.replace("3 0\n", "3 0.0\n")),
}


@pytest.mark.parametrize("variant", SAME)
def test_a_file_as_it_comes_gives_the_same_table(tmp_path, variant):
    with warnings.catch_warnings(action="error"):
        data = Table(write(tmp_path, *SAME[variant]))
    assert (contents(data), labels(data)) == (VALUES, LABELS)
    assert data.domain.class_var.name == "fell"
    assert [variable.name for variable in data.domain.metas] == ["id", "trees"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("trees.txt", "oaks.txt", "dsc, line 1: the data file 'oaks.txt' was not found"),
        ("\nNA\n2\n", "\nNA ?\n2\n", "dsc, line 2: 'NA ?' is not one missing-value code"),
        ("\nNA\n2\n", "\nNA\n", "dsc, line 3: '1 id x' is not the line of the first record"),
        ("\nNA\n2\n", "\nNA\n9\n", "txt, line 9: there is no record"),
        ("height n", "height q", "dsc, line 5: 'q' is not a role"),
        ("2 height", "2 tree height", "dsc, line 5: '2 tree height n' is not a column's"),
        ("2 height", "1 height", "dsc, line 5: line 4 has column 1 already"),
        ("2 height", "2 id", "dsc, line 5: line 4 has the name 'id' already"),
        ("2 height n\n", "", "dsc, line 5: column 2 has no line"),
        ("id x", "id m", "dsc, line 4: the role m marks the codes of the column before it"),
        ("p 360", "p", "dsc, line 7: the role p needs one positive period"),
        ("p 360", "p 52,18", "dsc, line 7: the role p needs one positive period"),
        ("8 fell d\n", "", "txt, line 2: the line has 8 cells, and trees.dsc describes 7"),
        ("kind plot", "plot kind", "txt, line 1: 'kind' is column 6 here, but column 5 in line 8"),
        ("12.5", "12,5", "txt, line 2: 'height' holds '12,5', which is not a number. Write"),
        ("1e1", "?", "txt, line 4: 'height' holds '?', which is not a number. The missing"),
        ("1e1", "1\0", "txt, line 4: this is not plain text"),
        ("1e1", "inf", "txt, line 4: 'height' holds 'inf'"),
        ("1e1", "1_0", "txt, line 4: 'height' holds '1_0'"),
        ("t2 NA", "t2 ", "txt, line 3: the line has 7 cells"),
        ("1 NA\n", "1\n", "txt, line 5: the line has 7 cells"),
        ('"red oak"', "red oak", "txt, line 2: the line has 9 cells"),
        ("pine", '"pine', "txt, line 3: '\"pine' has a quote that is not closed"),
    ],
)
def test_a_broken_file_is_refused_with_the_line_and_the_cause(tmp_path, old, new, message):
    with pytest.raises(GuideFileError, match=re.escape(f"trees.{message}")):
        Table(write(tmp_path, DESCRIPTION.replace(old, new), DATA.replace(old, new)))


@pytest.mark.parametrize(
    ("description", "data", "message"),
    [
        ("", DATA, "line 1: the description ends here"),
        (DESCRIPTION, DATA.replace("pine", "épicéa").encode("cp1252"), "line 3: .* not UTF-8"),
        (DESCRIPTION.encode("utf-16"), DATA, "line 1: .* not UTF-8"),
        (DESCRIPTION, parted(",").replace("12.5", "12,5"), "line 2: the line has 9 cells"),
        (DESCRIPTION, parted(";").replace("12.5", "12,5"), "line 2: 'height' holds '12,5'"),
        ("trees.txt\nNA\n1\n1 x n\n2 y d", "1,5 a\n2,5 b", "line 2: .* commas or the spaces"),
    ],
    ids=range(6),
)
def test_other_encodings_and_decimal_commas_are_refused(tmp_path, description, data, message):
    with pytest.raises(GuideFileError, match=message):
        Table(write(tmp_path, description, data))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("o'hia", "Pine", "line 4: 'Pine' was read as a category of 'kind', apart from 'pine'"),
        ("pine", "?", "line 3: '?' was read as a category of 'kind', as the missing-value code"),
        (DATA.partition("t1")[0], "", "line 1 was skipped as a header"),
        (" A ", " A\n", "lines 3 to 4 were read as one record"),
    ],
)
def test_a_doubtful_file_is_read_with_a_warning(tmp_path, old, new, message):
    with pytest.warns(GuideFileWarning, match=re.escape(message)):
        Table(write(tmp_path, data=DATA.replace(old, new)))


def test_every_role(tmp_path):
    letters = "nsfbcierxmtzd"
    lines = [f"{column} {letter} {letter}" for column, letter in enumerate(letters, 1)]
    rows = [" ".join([str(value)] * len(letters)) for value in (0.5, 1)]
    with pytest.warns(GuideFileWarning, match=r"metas.*'r' \(r, a treatment\), 't' .*, 'z' "):
        data = Table(write(tmp_path, "\n".join(["trees.txt", "?", "1", *lines]), "\n".join(rows)))
    assert [(own.is_discrete, own.attributes["role"]) for own in data.domain.attributes] == [
        (discrete, role) for discrete in (False, True) for role in ("both", "split", "fit")
    ]
    metas = {own.name: own.attributes["role"] for own in data.domain.metas}
    assert metas == {"e": "pilot"} | dict.fromkeys("rxmtz", "ignore")
    assert data.domain.class_var.is_continuous


def test_numbered_categories_are_in_the_order_of_their_numbers(tmp_path):
    data = Table(write(tmp_path, data=DATA.replace("pine 2", "pine 2²")))
    assert data.domain["plot"].values == ("2", "05", "10", "2²")


def test_read_w_is_a_sampling_weight(tmp_path):
    _, _, design, _ = labelled_rows(Table(write(tmp_path)))
    assert design.counts.tolist() == [1, 1, 1]
    assert design.weights == pytest.approx([1, 0.5, 1.5])


@pytest.mark.parametrize(
    ("letter", "cell", "cause"),
    [
        ("w", "-1", "the weight 'v' is negative or missing"),
        ("w", "NA", "the weight 'v' is negative or missing"),
        ("e", "NA", "the estimate 'v' is missing"),
    ],
)
def test_read_excluded_records(tmp_path, letter, cell, cause):
    description = f"trees.txt\nNA\n1\n1 kind c\n2 v {letter}\n3 y d"
    message = f"left out 1 of 3 records, in which {cause}. The first is in line 2."
    with pytest.warns(GuideFileWarning, match=message):
        data = Table(write(tmp_path, description, f"oak 0 0\nelm {cell} 0\nash 1 1"))
    assert contents(data) == {"kind": ["oak", "ash"], "v": [0, 1], "y": ["0", "1"]}
    assert data.domain["kind"].values == ("ash", "oak")
    with pytest.raises(GuideFileError, match=f"in every record, {cause}"):
        Table(write(tmp_path, description, f"elm {cell} 0"))


@pytest.mark.parametrize(
    ("line", "name", "role", "expected"),
    [
        ("0 2 2 2 0 f", "height^2", "fit", [156.25, None, 100, None]),
        ("0, 7, 1, 7, 2, S", "trees^3", "split", [8, 1, 27, 1]),
        ("0 2 1 7 -1 n", "height*trees^-1", "both", [6.25, None, pytest.approx(10 / 3), None]),
        ("0 4 0.5 2 0 f", "aspect^0.5", "fit", pytest.approx([350**0.5, None, None, 45**0.5])),
    ],
)
def test_read_product_line(tmp_path, line, name, role, expected):
    with warnings.catch_warnings(action="error"):
        data = Table(write(tmp_path, DESCRIPTION + line))
    assert contents(data) == VALUES | {name: expected}
    assert data.domain.attributes[-1].attributes == {"role": role}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 9 2 9 0 f", "there is no column 9"),
        ("0 2 1 5 1 f", "'kind' is not a numeric predictor"),
        ("0 2 two 2 0 f", "the power 'two' is not a number"),
        ("0 2 1 2 -1 f", "its powers make it constant"),
        ("0 2 1 2 0 f", "there is a column 'height' already"),
        ("0 2 2 2 0 x", "its role must be n, s or f"),
    ],
)
def test_read_unusable_product_line(tmp_path, line, cause):
    with pytest.warns(GuideFileWarning, match=f"dsc, line 12 .* was skipped: {cause}"):
        assert contents(Table(write(tmp_path, DESCRIPTION + line))) == VALUES


def test_read_data_path_in_home_directory(tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "trees.txt").write_text(DATA, "utf-8")
    assert contents(Table(write(tmp_path, f"~/{DESCRIPTION}", "another file"))) == VALUES


@pytest.mark.filterwarnings("ignore:.*was read as a category")
@pytest.mark.parametrize(
    ("code", "number", "categories", "expected"),
    [
        ("NA", "NA", ["Na", "NA"], ["Na", None]),
        ("NA", "1", ["Na", "na"], ["Na", "na"]),
        ("NA", "Na", ["Na", "K"], ["Na", "K"]),
        ("NA", "na", ["Na", "na"], ["Na", None]),
        ("na", "1", ["Na", "NA"], ["Na", None]),
        ("na", "na", ["NA", "EU"], ["NA", "EU"]),
    ],
)
def test_read_missing_code_in_another_letter_case(tmp_path, code, number, categories, expected):
    rows = "\n".join(f"{number} {category}" for category in categories)
    data = Table(write(tmp_path, f"trees.txt\n{code}\n1\n1 x n\n2 element c", rows))
    assert contents(data) == {"x": [1 if number == "1" else None] * 2, "element": expected}


def damaged(rng, text):
    pieces = [*"\"',; \t\n\r\0\\/.-_e09mpdx", "NA", "nan", "1e999", "\ufeff", "²", "é", "9" * 300]
    for _ in range(rng.randint(0, 3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", *pieces]) + text[at + rng.choice([0, 1, 1, 9, 40]) :]
    return text


@pytest.mark.parametrize("runs", [400])
def test_a_damaged_file_gives_a_table_or_names_a_line(tmp_path, runs):
    rng, refused = random.Random(0), 0
    for _ in range(runs):
        texts = list(rng.choice(list(SAME.values())))
        which = rng.randrange(2)
        texts[which] = damaged(rng, texts[which])
        try:
            with warnings.catch_warnings(action="ignore", category=GuideFileWarning):
                data = Table(write(tmp_path, *texts))
        except GuideFileError:
            refused += 1
        else:
            assert len(data)
            assert not np.isinf(data.X).any()
    assert 0.2 * runs < refused < 0.8 * runs


@pytest.mark.parametrize("seed", range(3))
def test_any_text_survives_a_csv_writer(tmp_path, seed):
    rng = random.Random(seed)
    texts = ["a" + "".join(rng.choices(" ,;'\"é", k=4)) + "z" for _ in range(50)]
    frame = pd.DataFrame({"t": texts, "x": [rng.gauss(0, 1e6) for _ in texts], "u": texts[::-1]})
    for sign in ",;\t ":
        path = write(
            tmp_path,
            "trees.txt\nNA\n2\n1 t c\n2 x n\n3 u c",
            frame.to_csv(None, sep=sign, index=False),
        )
        with warnings.catch_warnings(action="ignore", category=GuideFileWarning):
            assert contents(Table(path)) == frame.to_dict("list")


def test_importing_the_add_on_is_enough_after_orange_has_listed_its_formats(tmp_path):
    script = (
        "import sys; from Orange.data import Table; Table('iris'); import orangecontrib.lrt; "
        "print(len(Table(sys.argv[1])))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, write(tmp_path)]).strip() == b"4"


@pytest.mark.parametrize(
    ("name", "file", "header"),
    [("solder", "solder.dat", None), ("nhtsa", "nhtsadatam.txt", 0), ("withest", "withest.dat", 0)],
)
def test_guides_examples_are_read_as_pandas_reads_them(shared, name, file, header):
    folder = shared.DATA / "guide-format"
    with warnings.catch_warnings(action="error"):
        data = Table(str(folder / f"{name}.dsc"))
    names = re.findall(r"^\d+,? (\w+)", (folder / f"{name}.dsc").read_text("ascii"), re.MULTILINE)
    expected = pd.read_csv(
        folder / file, sep=r"\s+", header=header, names=names, dtype=str, keep_default_na=False,
        na_values=["NA"],
    )  # fmt: skip
    assert len(data.domain.variables + data.domain.metas) == len(names)
    for column in names:
        variable, values, own = data.domain[column], data.get_column(column), expected[column]
        if variable.is_discrete:
            own = own.map({level: code for code, level in enumerate(variable.values)})
            assert own.isna().equals(expected[column].isna())
        np.testing.assert_array_equal(values, own.astype(float))
    assert data.domain.class_var.is_discrete == (name != "solder")


def test_the_chapters_crash_data_and_tree(shared):
    """By the steps in docs/guide-files.md."""
    data = Table(str(shared.DATA / "guide-format" / "withest.dsc"))
    ignored = "OCCTYP MAKED MODELD HH HW HR HS CD CS AD HD KD HB NB CB KB estHIC2"
    choices = {name: {"role": "ignore"} for name in ignored.split()}
    choices |= {name: {"role": "split"} for name in ("OCCAGE", "OCCHT", "OCCWT", "CURBWT")}
    data, chapter = with_roles(data, choices), shared.to_table(*shared.crash())
    ours, theirs = contents(data), contents(chapter)
    assert {name: ours[name] for name in theirs} == theirs
    assert labels(chapter).items() <= labels(data).items()
    settings = {"min_leaf": 65, "max_depth": 2, "prune": False}
    tree = fit(data, **settings).tree
    assert outline(tree) == outline(fit(chapter, **settings).tree)
    assert tree.nodes[1].split.variable == "COLMEC"
