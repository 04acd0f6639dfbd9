"""Orange fills a setting that a workflow leaves out with the one that the user chose last."""

from ast import literal_eval
from importlib.resources import files
from pkgutil import resolve_name
from xml.etree import ElementTree

import pytest

TUTORIALS = [own for own in files("orangecontrib.lrt.tutorials").iterdir() if ".ows" in own.name]
OF_THE_WINDOW = {"savedWidgetGeometry", "controlAreaVisible"}


@pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.name)
def test_a_tutorial_inherits_no_setting_from_earlier_work(path):
    scheme = ElementTree.fromstring(path.read_bytes())
    stored = {own.get("node_id"): own.text for own in scheme.iter("properties")}
    ours = [node for node in scheme.iter("node") if node.get("project_name") == "Orange3-LRT"]
    assert ours
    for node in ours:
        settings = resolve_name(node.get("qualified_name")).settingsHandler.provider.settings
        remembered = {name for name, own in settings.items() if not own.schema_only}
        given = literal_eval(stored.get(node.get("id"), "{}"))
        assert remembered - OF_THE_WINDOW <= set(given), node.get("title")
