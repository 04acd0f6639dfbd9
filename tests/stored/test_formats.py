"""Every stored format opens with the results that it had, and a newer one is refused."""

import io
import json
import pickle

import numpy as np
import pytest
from Orange.data import Domain, Table
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.model.owloadmodel import OWLoadModel
from Orange.widgets.model.owsavemodel import OWSaveModel

from orangecontrib.lrt import storage
from orangecontrib.lrt.widgets.owexportmodel import OWExportModel
from orangecontrib.lrt.widgets.owlogistictreeviewer import OWLogisticTreeViewer
from tests.canvas import WIDGETS, Canvas
from tests.stored.results import HOME, feed, model_results, workflow_results

FOLDERS = sorted(HOME.glob("format-*"))
TODAY = HOME / f"format-{storage.FORMAT}"
every_model = pytest.mark.parametrize(
    "path", sorted(HOME.glob("*/*.pkcls")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)


def stored(folder):
    return json.loads((folder / "results.json").read_text("utf-8"))


def assert_as_stored(model, path):
    results = model_results(model, path.parent)
    for name, expected in stored(path.parent)["models"][path.stem].items():
        if name.startswith("probabilities"):
            np.testing.assert_allclose(np.loadtxt(results[name]), np.loadtxt(expected), atol=1e-10)
        else:
            assert results[name] == expected


def load(loader, path):
    loader.widget.add_path(str(path))
    loader.widget.open_file()
    return loader.output("model")


def test_todays_format_is_stored_with_every_widget():
    assert set(stored(TODAY)["workflow"]["settings"]) == set(WIDGETS)
    assert set(stored(TODAY)["models"]) == {path.stem for path in TODAY.glob("*.pkcls")}


@every_model
def test_a_model_gives_its_results_and_names_no_library_but_orange(path):
    class Recording(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(module if module != "numpy" else f"numpy.{name}")
            return super().find_class(module, name)

    named = set()
    model = Recording(io.BytesIO(path.read_bytes())).load()
    assert_as_stored(model, path)
    assert_as_stored(Recording(io.BytesIO(pickle.dumps(model))).load(), path)
    allowed = "Orange.data.", "Orange.preprocess.", "orangecontrib.lrt.", "datetime", "numpy.array"
    assert [module for module in named if not module.startswith(allowed)] == []


def test_through_load_model_and_save_model(open_widget, tmp_path):
    saver, loader = open_widget(OWSaveModel), open_widget(OWLoadModel)
    for path in (TODAY / f"{name}.pkcls" for name in ("derived", "forest", "ordinary")):
        saver.send("model", load(loader, path))
        saver.widget.filename = str(tmp_path / path.name)
        saver.widget.do_save()
        assert_as_stored(load(loader, tmp_path / path.name), path)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_workflow_keeps_its_settings_and_results(qtbot, folder):
    canvas = Canvas((folder / "workflow.ows").read_bytes())  # which refuses pickled settings
    try:
        feed(canvas, folder)
        results, expected = workflow_results(canvas), stored(folder)["workflow"]
    finally:
        canvas.close()
    settings = results.pop("settings")
    for title, own in expected.pop("settings").items():
        assert {name: settings[title][name] for name in own} == own
    assert results == expected


@pytest.mark.parametrize("name", ["classes", "forest", "ordinary"])
def test_a_newer_format_is_refused_wherever_it_is_used(open_widget, tmp_path, monkeypatch, name):
    model, data = pickle.loads((TODAY / f"{name}.pkcls").read_bytes()), Table(str(TODAY / "new"))
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT", storage.FORMAT + 1)
        patch.setattr(type(model), "_describe", lambda _: {"content": "unknown"})
        (tmp_path / "newer.pkcls").write_bytes(pickle.dumps(model))
    newer = load(open_widget(OWLoadModel), tmp_path / "newer.pkcls")
    refusal = "saved by a newer Orange3-LRT"
    for use in newer, lambda _: str(newer), lambda _: newer(np.zeros((1, 5))):
        with pytest.raises(ValueError, match=refusal):
            use(data)

    predictions = open_widget(OWPredictions)
    predictions.widget.insert_predictor(0, newer)
    predictions.send("data", data.transform(Domain(data.domain.attributes)))
    assert refusal in predictions.messages("Error")
    for widget in [OWLogisticTreeViewer, OWExportModel] * (name == "classes"):
        bench = open_widget(widget)
        bench.send("model", newer)
        assert refusal in bench.messages("Error")
