"""Orange translates channel names, so a tutorial's links must resolve by channel id."""

from pkgutil import resolve_name
from xml.etree import ElementTree

import pytest

from tests.canvas import WIDGETS, Canvas
from tests.widgets.test_tutorial_settings import TUTORIALS


def list_links(scheme):
    """Load `scheme` without its settings, so that no widget reads a file."""
    widgets = {resolve_name(node.get("qualified_name")) for node in scheme.iter("node")}
    scheme.find("node_properties").clear()
    canvas = Canvas(ElementTree.tostring(scheme), widgets - set(WIDGETS.values()))
    links = [(link.source_channel.name, link.sink_channel.name) for link in canvas.scheme.links]
    canvas.close()
    return links


@pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.name)
def test_load_tutorial_with_translated_channel_names(qapp, path):
    scheme = ElementTree.fromstring(path.read_bytes())
    expected = []
    for link in scheme.iter("link"):
        expected.append((link.get("source_channel"), link.get("sink_channel")))
        link.attrib.update(source_channel="Podatki", sink_channel="Datos")
    assert list_links(scheme) == expected
