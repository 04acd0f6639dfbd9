"""GUIDE's files in Orange's own File widget."""

import pickle
import warnings

import Orange.util
from Orange.widgets.data.owfile import OWFile

import orangecontrib.lrt.widgets  # noqa: F401  (as the canvas does at its start)
from tests.orange.test_guide_files import DATA, DESCRIPTION, LABELS, VALUES, contents, write
from tests.trips import labels


def open_file(open_widget, path):
    bench = open_widget(OWFile)
    bench.widget.add_path(path)
    bench.widget.load_data()
    return bench


def test_a_description_opens_and_reopens(open_widget, tmp_path):
    bench = open_file(open_widget, write(tmp_path))
    box = bench.widget.reader_combo
    bench.widget.on_reader_change(box.findText("GUIDE description file (*.dsc *.DSC)"))
    saved = pickle.dumps(bench.settings())
    assert b"orangecontrib.lrt.guide_files.reader.GuideReader" in saved
    reopened = open_widget(OWFile, pickle.loads(saved))
    reopened.widget.load_data()
    for own in bench, reopened:
        assert (contents(own.output("data")), labels(own.output("data"))) == (VALUES, LABELS)
        assert not own.messages("Warning") + own.messages("Error")


def forward_warnings(monkeypatch):
    # As outside pytest, where Orange gets the warnings, and Python drops repeated ones.
    monkeypatch.setattr(warnings, "_showwarnmsg_impl", Orange.util._log_warning)
    warnings.simplefilter("default")


def test_the_widget_shows_every_remark_and_an_error(open_widget, tmp_path, monkeypatch):
    forward_warnings(monkeypatch)
    path = write(tmp_path, DESCRIPTION.replace("id x", "id r"), DATA.replace("pine", "?"))
    bench = open_file(open_widget, path)
    bench.widget.load_data()
    assert "'id' (r, a treatment).\ntrees.txt, line 3: '?'" in bench.messages("Warning")
    write(tmp_path, data=DATA.replace("12.5", "tall"))
    bench.widget.load_data()
    assert "trees.txt, line 2: 'height' holds 'tall'" in bench.messages("Error")
    assert bench.output("data") is None


def test_load_data_shows_excluded_records_and_skipped_lines(open_widget, tmp_path, monkeypatch):
    forward_warnings(monkeypatch)
    path = write(tmp_path, DESCRIPTION + "0 5 2 5 0 f", DATA.replace("3 0\n", "-3 0\n"))
    bench = open_file(open_widget, path)
    assert "left out 1 of 4 records" in bench.messages("Warning")
    assert "line 12 declares a power or product, and was skipped" in bench.messages("Warning")
    assert len(bench.output("data")) == 3
