"""The viewer's inputs, outputs, settings and controls."""

import ast
import pickle
from itertools import combinations

import numpy as np
import pytest
from AnyQt.QtCore import QEvent, QPoint, QPointF, Qt
from AnyQt.QtGui import QColor, QImage, QMouseEvent, QPalette, QWheelEvent
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from Orange.data import Domain, Table
from orangewidget.io import PdfFormat, PngFormat, SvgFormat
from orangewidget.utils import filedialogs
from scipy.stats import chi2_contingency

from orangecontrib.lrt import LogisticTreeModel, storage
from tests.tables import draw, event_probability, fit, mixed, table
from tests.widgets.viewing import plain

DATA = mixed()


@pytest.fixture(scope="module")
def model():
    """Nodes 1 to 7."""
    return fit(DATA, max_depth=2, prune=False)


@pytest.fixture(scope="module")
def validated():
    return fit(DATA)


def test_clicked_nodes_send_their_rows(open_viewer, model):
    viewer, leaves = open_viewer(model), model.apply(DATA)
    assert viewer.output("selected_data") is None
    viewer.click(2)
    assert viewer.output("selected_data").ids.tolist() == DATA.ids[leaves <= 5].tolist()
    viewer.click(7, Qt.ControlModifier)
    assert viewer.output("selected_data").ids.tolist() == DATA.ids[leaves != 6].tolist()
    data = viewer.output("annotated_data")
    assert data.get_column("Selected").tolist() == (leaves != 6).tolist()
    assert [int(row["Leaf"].value) for row in data] == leaves.tolist()
    assert data.get_column("P(y = yes)") == pytest.approx(event_probability(model, DATA))
    rules = {int(row["Node"]): row["Rule"].value for row in model.leaves_table()}
    assert [row["Rule"].value for row in data] == [rules[leaf] for leaf in leaves]
    QTest.mouseClick(viewer.view.viewport(), Qt.LeftButton, pos=QPoint(2, 2))
    assert viewer.output("selected_data") is None


def test_leaves_show_their_regressor_and_counts(open_viewer, model):
    written, leaves = open_viewer(model).written(), model.apply(DATA)
    assert "P(y = yes)" in written
    for leaf in 4, 5, 6, 7:
        y = DATA.Y[leaves == leaf]
        assert f"{y.sum():.0f} of {len(y)} rows · {y.mean():.0%}" in written
        ((name, slope),) = model.tree.nodes[leaf].coefficients.items()
        assert ("+" if slope > 0 else "−") + name in written


def test_a_sector_has_a_dial(open_viewer):
    angle = np.arange(0.5, 360)
    data = table((angle > 300) | (angle < 30), {"angle": {"period": 360}}, angle=angle)
    viewer = open_viewer(fit(data, max_depth=1, prune=False))
    assert [viewer.items[k].condition.arc for k in (2, 3)] == [(300, 90), (30, 270)]


@pytest.mark.parametrize("direction", ["top down", "left to right"])
def test_a_large_tree_opens_whole_and_nothing_overlaps(open_viewer, direction):
    large = fit(mixed(n=2000), min_leaf=15, prune=False).pruned(60)
    viewer = open_viewer(large)
    viewer.choose("direction", direction)
    assert len(viewer.items) > 100
    assert viewer.all_in_sight()
    parts = [own.mapRectToScene(r) for own in viewer.items.values() for r in (own.body, own.label)]
    parts.append(viewer.view.sheet.legend.sceneBoundingRect())
    assert not any(one.intersects(other) for one, other in combinations(parts, 2))


def test_keyboard(open_viewer, model):
    viewer, visited = open_viewer(model), []
    for key in Qt.Key_Down, Qt.Key_Down, Qt.Key_Right, Qt.Key_Down, Qt.Key_Left, Qt.Key_Up:
        viewer.press(key)
        visited += viewer.widget.selection
    assert visited == [1, 2, 3, 6, 5, 2]
    viewer.press(Qt.Key_Space)
    assert sorted(viewer.items) == [1, 2, 3, 6, 7]
    viewer.press(Qt.Key_Space)
    viewer.choose("direction", "left to right")
    viewer.press(Qt.Key_Right, Qt.Key_Down)
    assert viewer.widget.selection == [5]
    viewer.press(Qt.Key_Escape)
    assert viewer.output("selected_data") is None


def test_zoom_and_pan(open_viewer, model):
    viewer = open_viewer(model)
    view, fitted = viewer.view, viewer.view.zoom
    viewer.press(*[Qt.Key_Plus] * 4)
    assert not viewer.all_in_sight()
    before, middle = viewer.point(5), view.viewport().rect().center()
    QTest.mousePress(view.viewport(), Qt.LeftButton, pos=middle)
    at = QPointF(middle + QPoint(40, 0))  # Qt 5's QTest.mouseMove only moves the pointer
    move = QMouseEvent(QEvent.MouseMove, at, at, Qt.NoButton, Qt.LeftButton, Qt.NoModifier)
    QApplication.sendEvent(view.viewport(), move)
    QTest.mouseRelease(view.viewport(), Qt.LeftButton, pos=middle + QPoint(40, 0))
    assert viewer.point(5) - before == QPoint(40, 0)
    assert viewer.widget.selection == []
    before, zoom = viewer.point(5), view.zoom
    at = QPointF(before)
    wheel = QWheelEvent(
        at, at, QPoint(), QPoint(0, 120), Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
    )
    QApplication.sendEvent(view.viewport(), wheel)
    assert view.zoom > zoom
    assert (viewer.point(5) - before).manhattanLength() <= 4
    QTest.mouseClick(viewer.pages.zoom.buttons["Fit"], Qt.LeftButton)
    assert view.zoom == pytest.approx(fitted)


def test_folding_and_the_depth_limit_leave_the_model_whole(open_viewer, model):
    viewer = open_viewer(model)
    viewer.click(3, part="handle")
    assert sorted(viewer.items) == [1, 2, 3, 4, 5]
    viewer.choose("depth", "1")
    assert sorted(viewer.items) == [1, 2, 3]
    QTest.mouseDClick(viewer.view.viewport(), Qt.LeftButton, pos=viewer.point(3))
    assert sorted(viewer.items) == [1, 2, 3, 6, 7]
    assert viewer.output("model").tree.leaves == [4, 5, 6, 7]


def test_colours(open_viewer, model):
    viewer = open_viewer(model)

    def groups_by(key):
        pairs = {(viewer.widget.drawing.colour(node).name(), key(node)) for node in leaves}
        return len(pairs) == len(dict(pairs)) == len({value for _, value in pairs})

    leaves = [model.tree.nodes[k] for k in model.tree.leaves]
    assert groups_by(lambda node: node.equation.terms[0].column.name)
    viewer.choose("colour", "share")
    assert groups_by(lambda node: node.proportion > DATA.Y.mean())
    assert f"above the overall {DATA.Y.mean():.1%}" in viewer.written()


def test_the_dark_theme_stays_out_of_saved_pictures(open_viewer, model, tmp_path):
    viewer, palette = open_viewer(model), QPalette()
    palette.setColor(QPalette.Base, QColor("#202020"))
    palette.setColor(QPalette.Text, QColor("white"))
    viewer.widget.setPalette(palette)
    assert viewer.widget.drawing.theme.ink == QColor("white")
    viewer.press(*[Qt.Key_Plus] * 5)
    for writer, name in (PngFormat, "a.png"), (SvgFormat, "a.svg"), (PdfFormat, "a.pdf"):
        writer.write_image(str(tmp_path / name), viewer.widget.picture)
    image = QImage(str(tmp_path / "a.png"))
    assert image.width() > 1500
    assert image.pixelColor(0, 0) == QColor("white")
    assert all(f"Node {k}" in (tmp_path / "a.svg").read_text("utf-8") for k in (1, 2, 3))
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    viewer.widget.copy_to_clipboard()
    assert QApplication.clipboard().image().size() == image.size()


def test_a_side_plot_is_saved_from_its_menu(open_viewer, model, tmp_path, monkeypatch):
    answer = str(tmp_path / "a.svg"), SvgFormat, "SVG"
    monkeypatch.setattr(filedialogs, "open_filename_dialog_save", lambda *_: answer)
    open_viewer(model).pages.node_page.plot.actions()[0].trigger()
    assert "P(y = yes)" in (tmp_path / "a.svg").read_text("utf-8")
    assert "data:image/png" not in (tmp_path / "a.svg").read_text("utf-8")


def test_a_node_is_explained(open_viewer, model):
    viewer = open_viewer(model)
    viewer.click(5)
    page, node = viewer.pages.node_page, model.tree.nodes[5]
    assert model.tree.nodes[2].split.words(False) in page.heading.toPlainText()
    for words in (
        "logit P(y = yes) =",
        "Odds ratio",
        "ignore the search",
        "(smoothed)",
        "Smoothed: ",
    ):
        assert words in page.numbers.toPlainText()
    x = DATA.get_column(node.equation.terms[0].column.name)[model.apply(DATA) == 5]
    assert len(page.plot.rug.data) == np.count_nonzero(~np.isnan(x))
    viewer.click(1)
    assert "moothed" not in page.numbers.toPlainText()


def test_why_this_split(open_viewer, model):
    viewer = open_viewer(model)
    viewer.turn_to("Why this split")
    page, evidence = viewer.pages.split_page, model.tree.nodes[1].evidence
    assert f"is split on {model.tree.nodes[1].split.variable}" in page.reason.toPlainText()
    rows = page.ranking.model()
    assert [rows.index(at, 0).data() for at in range(rows.rowCount())] == list(evidence)
    cell = page.ranking.visualRect(rows.index(list(evidence).index("z"), 0))
    QTest.mouseClick(page.ranking.viewport(), Qt.LeftButton, pos=cell.center())
    lines = page.table.toPlainText().split("\n")
    counts = [
        lines[at + 1 : at + 3] for at, line in enumerate(lines) if line in evidence["z"].groups
    ]
    counts = np.array(counts, int)
    assert counts.sum(axis=1).tolist() == [200] * 4
    assert f"χ² = {chi2_contingency(counts).statistic:.1f} on 3 df" in lines[0]
    viewer.click(4)
    assert "was not tested" in page.reason.toPlainText()


def test_pages_of_curves(open_viewer, model):
    viewer = open_viewer(model)
    viewer.turn_to("Curves")
    assert {f"Node {k}" for k in (4, 5, 6, 7)} <= set(viewer.written())
    viewer.click(6)
    assert len(viewer.output("selected_data")) == model.tree.nodes[6].n
    viewer.turn_to("Curves overlaid")
    names = {model.tree.nodes[k].equation.terms[0].column.name for k in (4, 5, 6, 7)}
    assert len(viewer.view.sheet.plots) == len(names)
    assert {"4", "5", "6", "7"} <= set(viewer.written())


def test_a_click_on_the_pruning_plot_sends_that_tree(open_viewer, validated):
    viewer = open_viewer(validated)
    viewer.turn_to("Pruning")
    page, sequence = viewer.pages.size_page, validated.tree.sequence
    assert f"chose {len(validated.tree.leaves)} leaves" in page.verdict.toPlainText()
    assert page.plot.points.getData()[1].tolist() == [own.cv_deviance for own in sequence]
    assert page.plot.limit.getData()[1].tolist() == [own.cv_limit for own in sequence]
    size = sequence[-2].leaves
    spot = page.plot.plotItem.vb.mapViewToScene(QPointF(np.log(size), sequence[-2].cv_deviance))
    QTest.mouseClick(page.plot.viewport(), Qt.LeftButton, pos=page.plot.mapFromScene(spot))
    assert len(viewer.items) == 2 * size - 1
    sent, expected = viewer.output("model"), event_probability(validated.pruned(size), DATA)
    assert sent.tree.grown is validated.tree.grown
    assert event_probability(sent, DATA) == pytest.approx(expected)
    assert viewer.output("annotated_data").get_column("P(y = yes)") == pytest.approx(expected)
    QTest.keyClick(page.plot, Qt.Key_Left)
    assert page.plot.key.y() > page.plot.plotItem.vb.geometry().bottom()
    assert viewer.output("model").tree.leaves == [1]
    assert len(validated.tree.leaves) > size


def test_it_says_when_one_model_is_enough(open_viewer, model):
    rng = np.random.default_rng(1)
    x = rng.normal(size=600)
    viewer = open_viewer(fit(table(draw(rng, 2 * x), x=x, z=rng.normal(size=600))))
    viewer.turn_to("Pruning")
    assert "One logistic model is enough" in viewer.pages.size_page.verdict.toPlainText()
    viewer.send("model", model)
    assert "not cross-validated" in viewer.pages.size_page.verdict.toPlainText()


def test_choices_survive_saving_but_not_another_model(open_viewer, validated, model):
    viewer = open_viewer(validated)
    size = validated.tree.sequence[-3].leaves
    viewer.choose("leaves", str(size))
    viewer.choose("colour", "share")
    viewer.click(3)
    settings, rows = viewer.bench.settings(), viewer.output("selected_data").ids
    again = open_viewer(settings=ast.literal_eval(repr(settings)))
    again.send("model", None)  # as while the learner is still fitting
    again.send("model", fit(DATA))
    assert len(again.output("model").tree.leaves) == size
    assert again.output("selected_data").ids.tolist() == rows.tolist()
    assert not again.widget.drawing.by_regressor
    again.send("model", model)
    assert again.output("selected_data") is None
    assert again.output("model") is model


@pytest.mark.parametrize("node_model", ["multiple", "constant"])
def test_other_node_models(open_viewer, node_model):
    own = fit(DATA, node_model=node_model, max_depth=1, prune=False)
    viewer = open_viewer(own, DATA[3:4])
    leaf = int(own.apply(DATA[3:4])[0])
    assert viewer.items[leaf].row_point[1] == pytest.approx(event_probability(own, DATA)[3])
    if node_model == "multiple":
        assert "Linear score" in viewer.written()
        viewer.choose("against", "curve: z")
        assert viewer.items[leaf].row_point[0] == DATA.get_column("z")[3]
        viewer.choose("against", "strongest")
        assert set(viewer.written()) & set(own.tree.nodes[2].coefficients)
    for page in "Curves", "Curves overlaid", "Tree":
        viewer.turn_to(page)
        assert "P(y = yes)" in viewer.written()
    viewer.choose("direction", "left to right")
    assert viewer.written()


def test_several_classes(open_viewer):
    iris = Table("iris")
    own = fit(iris)
    viewer = open_viewer(own, iris[70:71])
    viewer.choose("target", "Iris-versicolor")
    assert "P(iris = Iris-versicolor)" in viewer.written()
    sentence = viewer.widget.row_label.text()
    assert f"= {own(iris, own.Probs)[70, 1]:.3f} (" in sentence
    assert f"{own.tree_probabilities(iris)['Iris-versicolor'][70]:.3f} in this tree" in sentence
    viewer.choose("leaves", "1")
    assert len(viewer.output("model").trees["Iris-versicolor"].leaves) == 1
    assert open_viewer(own, settings=viewer.bench.settings()).widget.target_class.endswith("color")


def test_a_loaded_model_draws_without_data(open_viewer, model):
    viewer = open_viewer(pickle.loads(pickle.dumps(model)))
    assert viewer.written() == open_viewer(model).written()
    viewer.click(4)
    assert len(viewer.pages.node_page.plot.observed.data) > 1
    assert viewer.output("annotated_data") is None
    assert "connect data" in viewer.messages("Information")


def test_bad_input_leaves_no_stale_output(open_viewer, model):
    viewer = open_viewer(model)
    viewer.click(4)
    needed = model.tree.nodes[1].split.variable
    viewer.send(
        "data", DATA.transform(Domain([v for v in DATA.domain.attributes if v.name != needed]))
    )
    assert f"'{needed}' is not in the data" in viewer.messages("Error")
    assert viewer.output("selected_data") is viewer.output("annotated_data") is None
    viewer.send("data", DATA[:0])
    assert not viewer.messages("Error")
    viewer.send("data", DATA.transform(Domain(DATA.domain.attributes)))
    assert len(viewer.output("selected_data")) == model.tree.nodes[4].n

    newer = LogisticTreeModel.__new__(LogisticTreeModel)
    newer.__setstate__(model.__getstate__() | {"format": storage.FORMAT + 1})
    viewer.send("model", newer)
    assert "newer Orange3-LRT" in viewer.messages("Error")
    assert viewer.view.sheet is None
    assert all(viewer.output(name) is None for name in ("model", "selected_data", "annotated_data"))
    viewer.send("model", None)
    assert not viewer.messages("Error")
    viewer.press(Qt.Key_Down, Qt.Key_Space)
    viewer.widget.send_report()


def test_report(open_viewer, validated):
    widget = open_viewer(validated).widget
    widget.create_report_html()
    assert widget.report_html.count("<img") == 2
    assert all(f"Node {leaf}:" in plain(widget.report_html) for leaf in validated.tree.leaves)


def test_a_tree_too_large_to_read_says_what_to_do(open_viewer):
    large = fit(DATA, node_model="constant", prune=False, min_leaf=5, textbook=True)
    viewer = open_viewer(large)
    assert "fewer Leaves" in viewer.messages("Information")
    viewer.widget.bar.depth.chosen.emit(3)
    assert not viewer.messages("Information")
