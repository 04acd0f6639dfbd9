"""`make chapter`."""

import re
import shutil

import numpy as np
import pytest
from AnyQt.QtGui import QImage

from chapter import data, models, tables
from chapter.__main__ import main

DEVIANCES = [4299.35, 4417.60, 3769.19, 3738.42, 3259.25, 3163.18, 3121.62, 3101.19, 3177.57]


def column(table, at):
    return [line.split("|")[at + 1].strip() for line in table.splitlines()[2:]]


def test_the_equations_and_the_missing_values_are_the_chapters(shared):
    folder = shared.DATA / "chapter"
    equations = tables.equations(models.studies(data.blowdown(folder)))
    assert list(map(float, column(equations, 1))) == DEVIANCES
    # The chapter also counts one unknown BARRIG, and two closing speeds of 0.
    counts = [0, 0, 288, 288, 991, 248, 24, 4, 0, 1, 4, 90, 30, 4]
    assert list(map(int, column(tables.missing(data.crash(folder)), 1))) == counts


def test_guides_example_gives_the_same_crash_data(shared):
    prepared, example = (data.crash(shared.DATA / name) for name in ("chapter", "guide-format"))
    for variable in example.domain.attributes:
        if variable.name in prepared.domain:
            assert variable.attributes["role"] == prepared.domain[variable.name].attributes["role"]
        else:
            assert len(np.unique(example.get_column(variable))) == 1
    assert all(variable.name in example.domain for variable in prepared.domain)


def test_every_table_and_figure_is_written(shared, qapp, tmp_path):
    for name in "blowdown.csv", "crash.csv":  # some of the rows, to be quick
        lines = (shared.DATA / "chapter" / name).read_text(encoding="utf-8").splitlines()
        (tmp_path / name).write_text("\n".join(lines[::12]), encoding="utf-8")
    shutil.copy(shared.DATA / "chapter" / "crash-roles.csv", tmp_path)
    main([str(tmp_path), "--output", str(tmp_path / "out")])
    page = (tmp_path / "out" / "chapter.md").read_text(encoding="utf-8")
    assert re.findall(r"## Table 1\.(\d+):", page) == list("1234")
    assert re.findall(r"## Figure 1\.(\d+):", page) == [str(number) for number in range(1, 13)]
    for name in re.findall(r"\]\((.+)\)", page):
        picture = QImage(str(tmp_path / "out" / name)).scaled(40, 40)
        assert len({picture.pixel(x, y) for x in range(40) for y in range(40)}) > 2, name


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (None, "There is no folder"),
        ({}, "has no blowdown.csv"),
        ({"blowdown.csv": ""}, "neither withest.dsc"),
        ({"blowdown.csv": "d,L,S,Y\n9,0.1,A,0", "withest.dsc": ""}, "no column D"),
        ({"blowdown.csv": "D,L,S,Y\n9,A,0.1,0", "withest.dsc": ""}, "must be numbers"),
    ],
)
def test_absent_or_unusable_data_gets_a_message(qapp, tmp_path, files, cause):
    folder = tmp_path / "my data"
    if files is not None:
        folder.mkdir()
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
    with pytest.raises(SystemExit, match=f"(?s){cause}.*docs/chapter.md"):
        main([str(folder), "--output", str(tmp_path / "out")])
    assert not (tmp_path / "out").exists()
