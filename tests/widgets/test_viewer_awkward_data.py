"""The inputs that users have reported as breaking Orange's own trees and their viewer."""

import pickle

import numpy as np
import pytest
from AnyQt.QtCore import QEvent, Qt
from AnyQt.QtGui import QHelpEvent
from AnyQt.QtWidgets import QApplication, QToolTip
from Orange.data import Domain, StringVariable, Table, TimeVariable
from Orange.preprocess import Normalize
from Orange.widgets.evaluate.owpredictions import OWPredictions

from tests.tables import draw, event_probability, fit, mixed, table, with_missing
from tests.widgets.viewing import plain

N = 600


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def one_split(data, **settings):
    return fit(data, max_depth=1, prune=False, **settings)


def hover(viewer, number):
    point = viewer.point(number)
    QApplication.sendEvent(viewer.view.viewport(), QHelpEvent(QEvent.ToolTip, point, point))
    return plain(QToolTip.text())


def test_missing_values_take_a_named_side_and_the_counts_add_up(open_viewer, rng):
    x = rng.normal(size=N)
    data = table(draw(rng, 4 * np.sign(x)), x=with_missing(rng, x, 0.3))
    viewer, counts = open_viewer(one_split(data)), []
    for number in 2, 3:
        viewer.click(number)
        rows = viewer.output("selected_data")
        counts.append(len(rows))
        assert f"{len(rows)} rows" in hover(viewer, number)
        assert np.isnan(rows.X).any() == (viewer.items[number].condition.note == "or missing")
    assert sum(counts) == N


def test_21_levels_are_shortened_and_whole_in_the_tooltip(open_viewer, rng):
    codes = rng.integers(0, 21, N)
    viewer = open_viewer(one_split(table(codes % 2, town=[f"town {code:02}" for code in codes])))
    assert "more}" in " ".join(viewer.written())
    assert all(f"town {code:02}" in hover(viewer, 2 + (code + 1) % 2) for code in range(21))


def test_markup_in_names_stays_text(open_viewer, rng):
    group = rng.choice(["<b>", "a&b"], N)
    y = np.where(draw(rng, 3.0 * (group == "<b>") - 1), "<15", "15+")
    viewer = open_viewer(one_split(table(y, **{"<i>": group, "<u>": rng.normal(size=N)})))
    assert {"P(y = <15)", "<i> = <b>"} <= set(viewer.written())
    number = next(k for k in (2, 3) if "<i> = <b>" in hover(viewer, k))
    viewer.click(number)
    page = viewer.pages.node_page
    assert "<i> = <b>" in page.heading.toPlainText()
    assert page.plot.plotItem.getAxis("left").label.toPlainText().strip() == "P(y = <15)"
    viewer.press(Qt.Key_Up)
    viewer.turn_to("Why this split")
    assert "<b>" in viewer.pages.split_page.table.toPlainText()
    viewer.widget.create_report_html()
    assert all(words in plain(viewer.widget.report_html) for words in ("P(y = <15)", "<u>", "<i>"))


def test_a_name_of_60_characters_leaves_the_condition_readable(open_viewer, rng):
    name, x = "share of the household's income that is spent on its housing", rng.normal(size=N)
    own = one_split(table(x > 0.5, **{name: x}), node_model="constant")
    viewer = open_viewer(own)
    condition = viewer.items[2].condition
    assert f"≤ {own.tree.nodes[1].split.threshold}" in " ".join(viewer.written())
    assert condition.width <= viewer.items[2].body.width() + 1
    assert name in hover(viewer, 2)


def test_reducing_the_depth_after_scrolling_keeps_the_tree_in_view(open_viewer):
    viewer = open_viewer(fit(mixed(), max_depth=4, prune=False))
    viewer.press(*[Qt.Key_Plus] * 6)
    for bar in viewer.view.horizontalScrollBar(), viewer.view.verticalScrollBar():
        bar.setValue(bar.maximum())
    viewer.choose("depth", "1")
    assert viewer.all_in_sight()


def test_two_text_metas(open_viewer):
    data = mixed()
    for name in "Rule", "note":
        data = data.add_column(StringVariable(name), [f"{name} {at}" for at in range(len(data))])
    viewer = open_viewer(one_split(data))
    viewer.click(1)
    assert viewer.output("selected_data").metas[5, :2].tolist() == ["Rule 5", "note 5"]


def test_a_row_with_missing_values_gets_what_predictions_gives(open_viewer, open_widget):
    data = mixed()
    own = fit(data, max_depth=3, prune=False)
    rows = data[:6].copy()
    with rows.unlocked():
        rows.X[np.arange(5), np.arange(5)] = rows.X[5] = np.nan
    predictions = open_widget(OWPredictions)
    predictions.widget.insert_predictor(0, own)
    predictions.send("data", rows)
    expected = predictions.widget.predictors[0].results.probabilities[0][:, 1]
    viewer = open_viewer(own)
    for at, leaf in enumerate(own.apply(rows).tolist()):
        viewer.send("data", rows[at : at + 1])
        assert f"node {leaf}: P(y = yes) = {expected[at]:.3f}" in viewer.widget.row_label.text()
        lit = {number for number, item in viewer.items.items() if item.on_path}
        assert lit == {leaf >> up for up in range(leaf.bit_length())}
        plot = viewer.pages.node_page.plot
        (x,), (p,) = plot.row.getData()
        assert p == pytest.approx(expected[at])
        assert np.interp(x, *plot.fitted.getData()) == pytest.approx(p, abs=1e-3)


def test_normalised_input_is_shown_in_its_own_units(open_viewer, rng):
    age, income = rng.integers(20, 70, N), rng.uniform(1000, 5000, N)
    data = table(
        draw(rng, np.where(age > 45, 1, -1) * (income - 3000) / 500), age=age, income=income
    )
    viewer = open_viewer(one_split(Normalize()(data)))
    assert {"age ≤ 45.5", "2000", "4000"} <= set(viewer.written())
    assert viewer.pages.node_page.plot.rug.getData()[0].min() >= 1000


def test_dates_are_shown_as_dates(open_viewer, rng):
    days = rng.integers(0, 3650, N)
    y = draw(rng, np.where(days > 1800, days - 2700, days - 900) / 200)
    domain = Domain([TimeVariable("day", have_date=1)], table(y, x=days).domain.class_var)
    viewer = open_viewer(one_split(Table.from_numpy(domain, (10957 + days[:, None]) * 86400.0, y)))
    assert any(text.startswith("day ≤ 200") for text in viewer.written())
    assert {"2002", "2008"} <= set(viewer.written())
    assert "per year" in viewer.pages.node_page.numbers.toPlainText()
    viewer.choose("direction", "left to right")
    assert str(np.datetime64("2000-01-01") + days.min()) in viewer.written()


def test_5_of_55_columns_saved_and_loaded(open_viewer, rng):
    columns = {f"x{at}": rng.normal(size=N) for at in range(55)}
    wide = table(draw(rng, 2 * columns["x7"] * np.sign(columns["x18"])), **columns)
    own = one_split(wide.transform(Domain(wide.domain.attributes[7::11], wide.domain.class_var)))
    viewer = open_viewer(pickle.loads(pickle.dumps(own)), wide)
    shown = viewer.output("annotated_data").get_column("P(y = 1)")
    assert shown == pytest.approx(event_probability(own, wide))


def test_a_sparse_table(open_viewer, rng):
    x, z = rng.poisson(0.5, (2, N))
    data = table(draw(rng, np.where(z > 0, x, -x)), x=x, z=z)
    own = one_split(data.to_sparse())
    viewer = open_viewer(own)
    viewer.click(2)
    assert viewer.output("selected_data").ids.tolist() == data.ids[own.apply(data) == 2].tolist()
    assert len(viewer.pages.node_page.plot.rug.data) == own.tree.nodes[2].n
