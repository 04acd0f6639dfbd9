import pickle
import threading
from math import tau

import numpy as np
import pytest
from AnyQt.QtCore import QPoint, Qt
from Orange.data import Domain, Table
from orangecanvas.scheme.readwrite import literal_dumps, literal_loads

from orangecontrib.lrt.views.roles.item_model import Column
from orangecontrib.lrt.widgets import owvariableroles
from orangecontrib.lrt.widgets.owvariableroles import OWVariableRoles
from tests.tables import fit
from tests.trips import labels, raw_table, trips, trips_frame

EXPANDED_COUNT = {"role": "ignore", "expanded_count": True}


class User:
    """Works the widget by mouse and keyboard."""

    def __init__(self, bench):
        self.bench, self.qtbot, self.widget = bench, bench.qtbot, bench.widget
        self.table, self.editor = bench.widget.table, bench.widget.editor

    def column(self, column):
        model = self.table.model()
        return [model.index(row, column).data() for row in range(model.rowCount())]

    def cell(self, name, column):
        return self.table.model().index(self.column(Column.NAME).index(name), column)

    def click_cell(self, name, column=Column.NAME, keys=Qt.NoModifier):
        self.table.scrollTo(self.cell(name, column))
        place = self.table.visualRect(self.cell(name, column)).center()
        self.qtbot.mouseClick(self.table.viewport(), Qt.LeftButton, keys, place)

    def click(self, button):
        self.qtbot.mouseClick(button, Qt.LeftButton, pos=QPoint(8, button.height() // 2))

    def choose(self, name, title):
        self.click_cell(name, Column.ROLE)
        menu = self.table.role_menu
        (action,) = (own for own in menu.actions() if own.text().startswith(title))
        self.qtbot.mouseClick(menu, Qt.LeftButton, pos=menu.actionGeometry(action).center())
        menu.hide()

    def offered(self, name):
        self.click_cell(name, Column.ROLE)
        self.table.role_menu.hide()
        roles = {action.data() for action in self.table.role_menu.actions() if action.isEnabled()}
        box = self.editor.role
        items = (k for k in range(box.count()) if box.model().item(k).isEnabled())
        assert roles == set(map(box.itemData, items))
        return roles - {"auto", "ignore"}

    def type_period(self, text):
        self.qtbot.keyClick(self.editor.period, Qt.Key_A, Qt.ControlModifier)
        self.qtbot.keyClicks(self.editor.period, text)
        self.qtbot.keyClick(self.editor.period, Qt.Key_Return)

    def labels(self):
        return labels(self.bench.output("data"))


@pytest.fixture
def bench(open_widget):
    bench = open_widget(OWVariableRoles)
    bench.send("data", trips())
    return bench


@pytest.fixture
def user(bench):
    return User(bench)


def test_the_table_describes_each_variable(user):
    def line(name):
        return [user.cell(name, column).data() for column in Column if column != Column.NAME]

    frame = trips_frame()
    assert line("gust") == [
        "numeric", "38%", f"{frame.gust.min():g} to {frame.gust.max():g}", "", "Automatic",
        "38% missing: split only", "",
    ]  # fmt: skip
    assert line("when")[2] == f"{frame.when.min().date()} to {frame.when.max().date()}"
    assert line("depot") == [
        "text", "", "3 texts", "", "Automatic", "not used: text", "Make categories",
    ]  # fmt: skip
    bars = user.table.model().shown[user.cell("load", 0).row()].profile.bars
    assert list(bars) == np.histogram(frame.load, 16)[0].tolist()
    reds = (frame.line == "<b>red").sum()
    assert f"&lt;b&gt;red: {reds}" in user.cell("line", Column.VALUES).data(Qt.ToolTipRole)


def test_the_output_follows_the_input(bench, user):
    np.testing.assert_array_equal(bench.output("data").X, trips().X)
    assert "no target" in bench.messages("Warning")
    bench.send("data", None)
    assert bench.output("data") is None
    assert user.column(Column.NAME) == []
    assert not bench.messages("Warning")
    for data in trips()[:0], trips().transform(Domain([])):
        bench.send("data", data)
        assert len(bench.output("data")) == len(data)


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Split and fit", {"role": "both"}), ("Split only", {"role": "split"}),
        ("Fit only", {"role": "fit"}), ("Ignore", {"role": "ignore"}),
        ("Count", EXPANDED_COUNT), ("Cyclic", {"period": 360}),
        ("Weight", {"role": "weight"}), ("Group", {"role": "group"}),
    ],
)  # fmt: skip
def test_each_role(user, title, expected):
    user.choose("wind_dir", title)
    assert user.labels() == {"wind_dir": expected}
    user.choose("wind_dir", "Automatic")
    assert user.labels() == user.widget.choices == {}


def test_roles_by_keyboard(user):
    user.click_cell("load")
    user.qtbot.keyClick(user.table, Qt.Key_Down)
    user.qtbot.keyClick(user.editor.role, Qt.Key_Down)
    assert user.labels() == {"gust": {"role": "both"}}
    user.qtbot.keyClick(user.table, Qt.Key_Return)
    for key in Qt.Key_Down, Qt.Key_Down, Qt.Key_Down, Qt.Key_Return:
        user.qtbot.keyClick(user.table.role_menu, key)
    assert user.labels() == {"gust": {"role": "split"}}


def test_periods_are_chosen_or_typed(user):
    user.click_cell("load")
    for period in 360, tau, 24, 7, 12, 365:
        user.qtbot.keyClick(user.editor.period, Qt.Key_Down)
        assert user.labels() == {"load": {"period": period}}
    user.type_period("52,18")
    for nonsense in "0", "-4", "inf", "week", "1,440":
        user.type_period(nonsense)
        assert "positive number" in user.editor.hint.text()
    assert user.labels() == {"load": {"period": 52.18}}
    user.choose("load", "Split only")
    assert user.labels() == {"load": {"role": "split", "period": 52.18}}
    user.type_period("Not cyclic")
    assert user.labels() == {"load": {"role": "split"}}


def test_a_date_yields_cyclic_variables(bench, user):
    user.click_cell("when")
    for part in "weekday", "hour", "day", "day":
        user.click(user.editor.parts[part])
    user.choose("when (weekday)", "Split only")
    assert user.labels() == {
        "when (hour)": {"period": 24}, "when (weekday)": {"role": "split", "period": 7},
    }  # fmt: skip
    weekdays = bench.output("data").get_column("when (weekday)")
    assert weekdays.tolist() == [moment.isoweekday() for moment in trips_frame().when]


def test_codes_and_text_become_categories(bench, user):
    user.click_cell("zone")
    user.click_cell("depot", keys=Qt.ControlModifier)
    user.click(user.editor.categories)
    domain = bench.output("data").domain
    assert domain["zone"].values == ("7", "10", "25", "300")
    assert (domain.attributes[-1].values, domain.metas) == (("05", "10", "6C"), ())
    user.click(user.editor.categories)
    assert bench.output("data").domain == trips().domain


def test_the_target_is_chosen_here(bench, user):
    user.choose("line", "Target")
    user.choose("late", "Target")
    data = bench.output("data")
    assert (data.domain.class_var.name, data.domain.class_var.values) == ("late", ("0", "1"))
    assert data.Y.tolist() == trips_frame().late.tolist()
    assert data.domain["line"] in data.domain.attributes
    assert not bench.messages("Warning")


def test_a_numeric_target_and_several_targets(bench, user):
    bench.send("data", trips(target="late"))
    assert "is numeric" in bench.messages("Warning")
    user.click_cell("late", Column.SUGGESTION)
    assert bench.output("data").domain.has_discrete_class
    user.click(user.widget.reset_all_button)
    data = trips(categorical=("line", "late"))
    bench.send("data", data.transform(Domain([], ["line", "late"], source=data.domain)))
    assert "several targets" in bench.messages("Warning")
    user.choose("late", "Target")
    assert bench.output("data").domain.class_var.name == "late"


def test_suggestions_wait_for_a_click(user):
    assert user.labels() == {}
    assert user.widget.suggest_button.text() == "Apply 3 Suggestions"
    user.click_cell("wind_dir", Column.SUGGESTION)
    assert user.labels() == {"wind_dir": {"period": 360}}
    user.click(user.widget.suggest_button)
    assert user.labels() == {"wind_dir": {"period": 360}, "trip_id": {"role": "ignore"}}
    assert user.cell("depot", Column.TYPE).data() == "categorical"
    assert not user.widget.suggest_button.isEnabled()


def test_impossible_choices_are_not_offered(user):
    predictor = {"both", "split", "fit", "group"}
    assert user.offered("zone") == predictor | {"cyclic", "count", "weight", "target"}
    assert user.offered("load") == predictor | {"cyclic", "weight"}
    assert user.offered("gust") == predictor | {"cyclic"}
    assert not user.editor.categories.isEnabled()
    assert user.offered("line") == user.offered("depot") == predictor | {"target"}
    assert not user.editor.period.isEnabled()
    assert not user.editor.parts["hour"].isEnabled()
    assert user.offered("when") == predictor
    user.choose("line", "Cyclic")
    assert user.labels() == {}


def test_many_rows_at_once(user):
    user.click_cell("gust")
    user.click_cell("line", keys=Qt.ShiftModifier)
    assert not user.offered("zone") & {"target", "count", "weight", "group"}
    user.choose("zone", "Split only")
    assert user.labels() == {name: {"role": "split"} for name in ("gust", "zone", "line")}
    user.type_period("400")
    assert [name for name, own in user.labels().items() if "period" in own] == ["gust", "zone"]
    user.click_cell("gust")
    user.click(user.widget.reset_button)
    assert list(user.labels()) == ["zone", "line"]
    user.click(user.widget.reset_all_button)
    assert user.labels() == {}


def test_sorting_and_filtering_keep_the_selection(user):
    user.click_cell("load")
    header = user.table.horizontalHeader()
    for column in Column.MISSING, Column.MISSING, Column.NAME:
        place = QPoint(header.sectionViewportPosition(column) + 20, 8)
        user.qtbot.mouseClick(header.viewport(), Qt.LeftButton, pos=place)
        if header.sortIndicatorOrder() == Qt.DescendingOrder:
            assert user.column(Column.NAME)[0] == "gust"
    assert user.column(Column.NAME) == sorted(trips_frame().columns)
    user.qtbot.keyClicks(user.widget.filter, "L")
    assert user.column(Column.NAME) == ["late", "line", "load"]
    assert [row.name for row in user.table.selected_rows()] == ["load"]
    user.qtbot.keyClick(user.table, Qt.Key_A, Qt.ControlModifier)
    user.choose("line", "Ignore")
    assert set(user.labels()) == {"late", "line", "load"}
    for text, names in ("igno", ["late", "line", "load"]), ("text", ["depot"]):
        user.widget.filter.clear()
        user.qtbot.keyClicks(user.widget.filter, text)
        assert user.column(Column.NAME) == names


def test_choices_are_kept_by_name_and_saved_as_literals(bench, user, open_widget):
    user.click(user.widget.suggest_button)
    user.choose("late", "Target")
    user.click_cell("when")
    user.click(user.editor.parts["hour"])
    expected = bench.output("data")
    bench.send("data", Table("iris"))
    assert user.labels() == {}
    bench.send("data", trips(categorical=("line", "wind_dir")))
    assert "not applied: wind_dir" in bench.messages("Warning")
    bench.send("data", raw_table(trips_frame(1).iloc[:, ::-1]))
    assert user.labels() == labels(expected)

    settings = bench.settings()
    settings.pop("savedWidgetGeometry")
    other = open_widget(OWVariableRoles, literal_loads(literal_dumps(settings)))
    other.send("data", trips())
    assert other.output("data").domain == expected.domain
    assert labels(other.output("data")) == labels(expected)
    assert open_widget(OWVariableRoles).widget.choices == {}


def test_the_inputs_roles_are_shown_and_left_alone(bench, user):
    data = trips()
    data.domain["wind_dir"].attributes.update(role="split", period="360", unit="°")
    data.domain["load"].attributes.update(role="pilot")
    data.domain["gust"].attributes.update(role="nonsense")
    before = pickle.dumps(data)
    bench.send("data", data)
    assert user.cell("wind_dir", Column.ROLE).data() == "Split only, period 360"
    assert "dropped: gust" in bench.messages("Warning")
    user.choose("wind_dir", "Automatic")
    assert user.labels() == {"wind_dir": {"unit": "°"}, "load": {"role": "pilot"}}
    assert pickle.dumps(data) == before


def test_applying_by_hand(bench, user):
    box = user.widget.controls.auto_apply
    user.click(box)
    user.choose("zone", "Count")
    assert user.labels() == {}
    frame = trips_frame()
    share = frame.zone[frame.gust.isna()].sum() / frame.zone.sum()
    assert user.cell("gust", Column.USE).data() == f"{share:.0%} missing: split only"
    user.click(box.parent().button)
    assert user.labels() == {"zone": EXPANDED_COUNT}
    assert bench.settings()["auto_apply"] is False


def test_new_data_replaces_work_in_progress(bench, user, monkeypatch):
    release, profile, threads = threading.Event(), owvariableroles.profile_table, set()

    def held(data, report):
        threads.add(threading.current_thread())
        release.wait(10)
        return profile(data, report)

    monkeypatch.setattr(owvariableroles, "profile_table", held)
    bench.send("data", trips(1), wait=False)
    bench.send("data", Table("iris"), wait=False)
    release.set()
    assert len(bench.output("data")) == 150
    assert user.column(Column.NAME)[0] == "iris"
    assert threading.main_thread() not in threads


def test_the_report_keeps_names_as_text(bench, user):
    bench.send("data", raw_table(trips_frame().rename(columns={"gust": "<i>gust"})))
    user.choose("wind_dir", "Cyclic")
    user.widget.create_report_html()
    for text in "&lt;i&gt;gust", "38% missing: split only", "Cyclic, period 360":
        assert text in user.widget.report_html


def test_the_crash_file_from_csv_to_predictions(bench, user, shared):
    raw = Table(str(shared.DATA / "chapter" / "crash.csv"))
    bench.send("data", raw)
    user.click(user.widget.suggest_button)
    user.choose("HIC2", "Target")
    data = bench.output("data")
    assert data.domain.metas == ()
    assert set(data.domain["BMPENG"].values) == set(shared.crash()[0].BMPENG.dropna())
    model = fit(data, max_depth=1, prune=False)
    for name, reason in model.notes.split_only.items():
        if "missing" in reason:
            assert user.cell(name, Column.USE).data() == f"{reason}: split only"
    np.testing.assert_array_equal(model(raw, model.Probs), model(data, model.Probs))


@pytest.mark.parametrize("auto_apply", [True, False])
def test_missing_codes_are_typed_shown_saved_and_cleared(open_widget, auto_apply):
    frame = trips_frame()
    frame.loc[:39, "wind_dir"], frame.loc[40:79, "wind_dir"] = -99, 999
    bench = open_widget(OWVariableRoles, {"auto_apply": auto_apply})
    bench.send("data", raw_table(frame))
    user = User(bench)

    def type_codes(text):
        user.editor.codes.selectAll()
        user.qtbot.keyClicks(user.editor.codes, text)
        user.qtbot.keyClick(user.editor.codes, Qt.Key_Return)
        bench.wait()

    user.click_cell("when")
    assert not user.editor.codes.isEnabled()
    user.click_cell("wind_dir")
    for unclear in "9,5", "none", "nan":
        type_codes(unclear)
        assert user.editor.hint.text().startswith("Missing codes are numbers")
        assert not bench.widget.choices
    type_codes("999,-99; 7.5")
    assert user.editor.codes.text() == "-99, 7.5, 999"
    assert "-99 in 40 rows, 7.5 in no row, 999 in 40 rows" in user.editor.hint.text()
    assert user.cell("wind_dir", Column.MISSING).data() == "20%"
    assert user.cell("wind_dir (missing code)", Column.USE).data() == "split only"
    user.click_cell("wind_dir", Column.SUGGESTION)  # which the codes had hidden
    bench.widget.commit.now()
    assert user.labels()["wind_dir"] == {"period": 360}
    assert np.isnan(bench.output("data").get_column("wind_dir")).sum() == 80

    saved = literal_loads(literal_dumps({"choices": bench.settings()["choices"]}))
    reopened = open_widget(OWVariableRoles, saved)
    reopened.send("data", raw_table(frame))
    assert reopened.output("data").domain == bench.output("data").domain
    user.editor.codes.selectAll()
    user.qtbot.keyClick(user.editor.codes, Qt.Key_Delete)
    bench.wait()
    assert "wind_dir (missing code)" not in user.column(Column.NAME)
    assert user.cell("wind_dir", Column.VALUES).data() == "-99 to 999"
