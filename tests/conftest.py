import os
import tempfile

# Before Qt or Orange loads: no screen, and none of the user's own settings.
os.environ["QT_QPA_PLATFORM"] = "offscreen"
if hasattr(os, "geteuid") and os.geteuid() == 0:
    os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"
_HOME = tempfile.TemporaryDirectory()
for _name in "CONFIG", "DATA", "CACHE":
    os.environ[f"XDG_{_name}_HOME"] = _HOME.name

import AnyQt.QtWebEngineWidgets  # noqa: E402, F401  (must precede the QApplication)
import pytest  # noqa: E402
from orangewidget.widget import OWBaseWidget  # noqa: E402

from benchmarks import datasets  # noqa: E402


@pytest.fixture(autouse=True)
def _no_remembered_settings(monkeypatch):
    """On a canvas, a deleted widget's settings would become the next test's defaults."""
    monkeypatch.setattr(OWBaseWidget, "saveSettings", lambda _: None)


@pytest.fixture(scope="session")
def shared():
    if not datasets.DATA.is_dir():
        pytest.skip("the chapter's data is not in ../shared/data")
    return datasets


@pytest.fixture(scope="session")
def blowdown(shared):
    return shared.read("chapter/blowdown.csv")


@pytest.fixture(scope="session")
def crash(shared):
    frame, labels = shared.crash()
    return frame.dropna(subset="HIC2").reset_index(drop=True), labels


@pytest.fixture(scope="session")
def credit():
    return datasets.tutorial("credit")
