import base64
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import zipfile
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest
from AnyQt.QtGui import QImage

PROJECT = Path(__file__).parents[1]
LABS = PROJECT / "docs" / "labs"
WORKFLOWS = [
    "10-first-tree", "20-flights", "30-compare", "40-pruning", "50-predict-and-export",
    "60-selection-bias", "70-model-to-tree",
]  # fmt: skip
WIDGETS = [
    "Logistic Models",
    "GUIDE Forest",
    "Logistic Tree", "Logistic Tree Viewer", "Variable Roles", "Compare Classifiers", "Export Model"
]  # fmt: skip


def python(*arguments, **options):
    return subprocess.check_output(
        [sys.executable, *map(str, arguments)], encoding="utf-8", **options
    )


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of the sdist, from sources without rendered help."""
    folder = tmp_path_factory.mktemp("wheel")
    leave_out = shutil.ignore_patterns(".*", "*.egg-info", "build", "dist", "__pycache__", "html")
    shutil.copytree(PROJECT, folder / "source", ignore=leave_out)
    python("-m", "build", "--no-isolation", "--outdir", folder, folder / "source")
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def site(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "Zoë's {add-ons}"
    zipfile.ZipFile(wheel).extractall(folder)
    return folder


def python_in(site, *arguments):
    return python(*arguments, cwd=site.parent, env=os.environ | {"PYTHONPATH": str(site)})


@pytest.fixture(scope="module")
def used(site):
    printed = python_in(site, PROJECT / "tests" / "workflows.py")
    return json.loads(printed.splitlines()[-1])


def addresses(page, attribute):
    return map(unescape, re.findall(f' {attribute}="([^"]*)"', page.read_text(encoding="utf-8")))


def numbered_items(text):
    return re.findall(r"^\d+\. (.*(?:\n {3}.*)*)", text, flags=re.MULTILINE)


def agrees(about, printed, value):
    """Within the tolerances that the page of answers states."""
    if isinstance(value, str):
        return printed == value
    digits = printed.replace(",", "").replace("−", "-").removesuffix("%")
    if not re.fullmatch(r"-?[\d.]+", digits):
        return False
    number, decimals = float(digits), len(digits.partition(".")[2])
    if printed.endswith("%"):
        return abs(100 * value - number) <= 1.5
    if about:
        return value == pytest.approx(number, rel=0.15)
    return abs(value - number) <= (1.5 * 10**-decimals if decimals else 0)


def test_the_wheel_is_pure_and_shares_its_namespace(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert wheel.name.endswith("-py3-none-any.whl")
    assert "orangecontrib/__init__.py" not in names
    assert all(name.startswith(("orangecontrib/lrt/", "orange3_lrt-")) for name in names)


def test_each_widget_is_in_the_toolbox_with_its_own_icon(used):
    assert set(used["widgets"]) == set(WIDGETS)
    assert len({widget["icon"] for widget in used["widgets"].values()} - {None}) == len(WIDGETS)


@pytest.mark.parametrize("name", WIDGETS)
def test_f1_finds_the_page_and_its_screenshot(used, site, name):
    page = Path(used["widgets"][name]["help"])
    assert page.is_relative_to(site)
    assert f">{name}</h1>" in page.read_text(encoding="utf-8")
    pictures = [QImage(str(page.parent / source)) for source in addresses(page, "src")]
    assert pictures
    assert not any(picture.isNull() for picture in pictures)


def test_links_in_the_help_lead_somewhere(site):
    pages, broken = list(site.rglob("*.html")), []
    for page in pages:
        assert not any(urlsplit(source).scheme for source in addresses(page, "src"))
        for address in (*addresses(page, "href"), *addresses(page, "src")):
            url = urlsplit(address)
            target = page.parent / (unquote(url.path) or page.name)
            found = target.is_file() and (
                not url.fragment or unquote(url.fragment) in addresses(target, "id")
            )
            if not url.scheme and not found:
                broken.append(f"{page.name}: {address}")
    assert not broken
    in_labs = {page.stem for page in pages if page.parent.name == "labs"}
    assert in_labs == {sheet.stem for sheet in LABS.glob("*.md")} - {"answers"}


def test_the_examples_are_offered_from_the_wheel(used, site):
    assert Path(used["folder"]).is_relative_to(site)
    assert list(used["workflows"]) == WORKFLOWS


@pytest.mark.parametrize("name", WORKFLOWS)
def test_a_workflow_runs_and_gives_the_teachers_answers(used, name):
    result, lab = used["workflows"][name], name[0]
    assert not result["complaints"], "\n".join(result["complaints"])
    (sheet,) = LABS.glob(f"{lab}-*.md")
    sections = (LABS / "answers.md").read_text(encoding="utf-8").split("\n## ")
    answers = numbered_items(next(text for text in sections if text.startswith(f"[Lab {lab}:")))
    assert len(answers) == len(numbered_items(sheet.read_text(encoding="utf-8")))
    wrong = []
    for answer, values in zip(answers, result["answers"], strict=True):
        figures = re.findall(r"(about )?\*\*(.+?)\*\*", " ".join(answer.split()))
        if len(figures) != len(values) or not all(
            agrees(*figure, value) for figure, value in zip(figures, values, strict=True)
        ):
            wrong.append(f"{answer}\nThe widgets give {values}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("name", WORKFLOWS)
def test_a_workflow_names_only_bundled_files(name):
    """Saving a workflow from Orange writes the author's own paths into it."""
    scheme = ElementTree.parse(PROJECT / "tutorials" / f"{name}.ows")
    for stored in scheme.iterfind(".//properties[@format='pickle']"):
        settings = pickle.loads(base64.b64decode(stored.text))
        assert set(settings) == {"recent_paths", "__version__"}
        (path,) = settings["recent_paths"]
        assert (path.abspath, path.prefix) == ("", "basedir")
        assert (PROJECT / "tutorials" / path.relpath).is_file()


def test_the_demo_prints_a_tree(site, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # a pipe on Windows
    printed = python_in(site, "-m", "orangecontrib.lrt.demo")
    assert "≤" in printed
    assert printed.startswith("Logistic tree for P(Status = bad)")
    assert "4,454 rows, 1,254 events" in printed


def test_starting_orange_loads_no_slow_library_of_ours(used):
    assert "orangecontrib.lrt.widgets.owlogistictree" in used["loaded at start"]
    assert not {"numba", "formulaic"} & set(used["loaded at start"])


def test_help_and_tutorials_ask_for_no_network(used):
    assert "open" in used["audited"]
    assert not {"socket.connect", "socket.getaddrinfo"} & set(used["audited"])
