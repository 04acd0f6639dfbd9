import pickle
import warnings
from datetime import timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import DiscreteVariable, Domain, Table, TimeVariable
from Orange.preprocess import Impute, Normalize

from orangecontrib.lrt.reading import ColumnError, UnseenValuesWarning, read
from tests.tables import event_probability, fit
from tests.trips import CHOICES, labels, raw_table, sheet_of, trips, trips_frame, with_roles

QUICK = {"node_model": "multiple", "max_depth": 2, "prune": False}


@pytest.fixture(scope="module")
def model():
    return fit(with_roles(trips()), **QUICK)


def texts(data, name):
    return [data.domain[name].str_val(value) for value in data.get_column(name)]


def test_the_output_has_the_roles_and_the_same_values():
    frame, data = trips_frame(), with_roles(trips())
    assert labels(data) == {
        "trip_id": {"role": "ignore"}, "when": {"role": "ignore"}, "when (hour)": {"period": 24},
        "when (weekday)": {"period": 7}, "when (day of year)": {"period": 365},
        "wind_dir": {"period": 360}, "load": {"role": "fit"}, "depot": {"role": "split"},
    }  # fmt: skip
    assert data.domain.class_var.name == "late"
    assert [variable.name for variable in data.domain.metas] == ["trip_id", "when"]
    assert data.domain["zone"].values == ("7", "10", "25", "300")
    for name in "zone", "depot", "late", "line":
        assert texts(data, name) == frame[name].astype(str).tolist()
    np.testing.assert_array_equal(data.get_column("gust"), frame.gust)


@pytest.mark.parametrize("zone", [timezone(timedelta(hours=-9.5)), ZoneInfo("Europe/Paris")])
@pytest.mark.parametrize("years_back", [0, 60])
def test_parts_of_a_date_are_read_on_its_own_clock(zone, years_back):
    frame = trips_frame()
    frame["when"] -= pd.Timedelta(days=365 * years_back)
    frame.loc[3, "when"] = pd.NaT
    raw = raw_table(frame)
    raw.domain["when"].timezone = zone
    data, local = with_roles(raw), frame.when.dt.tz_localize("UTC").dt.tz_convert(zone).dt
    hours = local.hour + local.minute / 60 + local.second / 3600
    np.testing.assert_allclose(data.get_column("when (hour)"), hours)
    np.testing.assert_array_equal(data.get_column("when (weekday)"), local.dayofweek + 1)
    np.testing.assert_array_equal(data.get_column("when (day of year)"), local.dayofyear)
    assert texts(data, "when") == texts(raw, "when")


def test_the_input_is_untouched_and_labels_alone_copy_nothing():
    raw = trips(target="line")
    before = pickle.dumps(raw)
    with_roles(raw)
    data = with_roles(raw, {"load": {"role": "split"}, "zone": {"role": "fit"}})
    assert pickle.dumps(raw) == before
    for part in "X", "Y", "metas":
        assert np.shares_memory(getattr(data, part), getattr(raw, part))
    assert data.ids.tolist() == raw.ids.tolist()
    data = with_roles(raw, {"late": CHOICES["late"]})
    assert np.shares_memory(data.X, raw.X)
    np.testing.assert_array_equal(data.X, raw.X[:, :-1])


def test_a_sparse_table_stays_sparse():
    expected, data = with_roles(trips()), with_roles(trips().to_sparse())
    assert data.is_sparse()
    np.testing.assert_array_equal(data.X.toarray(), expected.X)
    np.testing.assert_array_equal(data.Y, expected.Y)


def test_other_learners_see_no_count_and_nothing_ignored():
    choices = {"late": CHOICES["late"], "zone": {"role": "count"}, "load": {"role": "ignore"}}
    raw = trips()
    raw.domain["gust"].attributes["role"] = "ignore"  # as a file's header may say
    data = with_roles(raw, choices)
    seen = {variable.name for variable in NaiveBayesLearner()(data).original_domain.attributes}
    assert seen == {"trip_id", "when", "wind_dir", "line"}
    assert fit(data, max_depth=0).tree.nodes[1].n == trips_frame().zone.sum()


def test_a_time_of_day_is_cut_in_hours_and_minutes():
    seconds = np.arange(48) * 1800.0
    domain = Domain([TimeVariable("at", have_time=True)], DiscreteVariable("y", ["a", "b"]))
    data = Table.from_numpy(domain, seconds[:, None], seconds > 17 * 3600)
    model = fit(data, node_model="constant", max_depth=1, min_leaf=5, prune=False)
    assert str(pickle.loads(pickle.dumps(model)).tree.nodes[1].split).startswith("at ≤ 17:15:00")


def test_a_former_target_becomes_a_meta_unless_it_has_a_role():
    choices = {"late": CHOICES["late"]}
    assert "line" in [v.name for v in with_roles(trips(target="line"), choices).domain.metas]
    data = with_roles(trips(target="line"), choices | {"line": {"role": "split"}})
    assert data.domain.attributes[-1].name == "line"


@pytest.mark.parametrize(
    "types",
    [{}, {"text": (), "categorical": ("line", "depot", "zone")}, {"text": ("depot", "zone")}],
)
def test_a_saved_model_predicts_on_a_raw_file_however_it_is_typed(model, types):
    expected = event_probability(model, with_roles(trips(1)))
    assert len(np.unique(expected)) > 300
    frame = trips_frame(1)
    rows = (frame.zone != 7) & (frame.depot != "05")  # so that every code shifts
    raw = raw_table(frame[rows], **types)
    loaded = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(event_probability(loaded, raw), expected[rows])
    np.testing.assert_allclose(event_probability(loaded, with_roles(raw)), expected[rows])
    np.testing.assert_allclose(loaded(raw[0], loaded.Probs)[1], expected[rows][0])


def test_text_codes_that_a_file_reads_as_numbers(model):
    frame = trips_frame(1).query("depot != '6C'")
    numbers = raw_table(frame.astype({"depot": int}), text=())
    np.testing.assert_array_equal(model(numbers, 1), model(raw_table(frame), 1))


def test_other_learners_and_preprocessors_follow_the_conversions():
    train, test = with_roles(trips()), with_roles(trips(1))
    for model in NaiveBayesLearner()(train), fit(Normalize()(Impute()(train)), **QUICK):
        np.testing.assert_allclose(model(trips(1), model.Probs), model(test, model.Probs))
    np.testing.assert_array_equal(trips(1).transform(train.domain).Y, trips_frame(1).late)


def test_unseen_codes_and_absent_sources_are_named(model):
    frame = trips_frame(1)
    with pytest.warns(UnseenValuesWarning, match="'zone'.*'8'"):
        codes = read(model.domain["zone"], raw_table(frame.replace({"zone": {7: 8}})))
    assert np.isnan(codes).tolist() == (frame.zone == 7).tolist()
    for name in "when", "depot":
        with pytest.raises(ColumnError, match=f"'{name}' is not in the data"):
            model(raw_table(frame.drop(columns=name)))


def test_conversions_compare_by_content_and_hold_no_rows():
    few, many = (with_roles(raw_table(trips_frame(n=n))).domain for n in (100, 2000))
    loaded = pickle.loads(pickle.dumps(many))
    assert few == loaded
    assert hash(few) == hash(loaded)
    assert len(pickle.dumps(few)) == len(pickle.dumps(many))
    assert few["when (hour)"].compute_value != few["when (weekday)"].compute_value
    assert few["zone"] != with_roles(raw_table(trips_frame().query("zone > 7"))).domain["zone"]
    from_file = trips(categorical=("line", "late")).domain["late"]
    assert {from_file} == {few.class_var}


def test_a_tab_file_keeps_the_roles(model, tmp_path):
    data, path = with_roles(trips()), str(tmp_path / "trips.tab")
    data.save(path)
    loaded = Table(path)
    assert labels(loaded) == labels(data)
    # The file rounds the hours to six digits.
    np.testing.assert_allclose(fit(loaded, **QUICK)(loaded, 1), model(data, 1), atol=1e-4)
    assert with_roles(loaded, {}).domain.attributes == loaded.domain.attributes
    with warnings.catch_warnings(action="error"):
        np.testing.assert_allclose(model(loaded, 1), model(data, 1), atol=1e-4)


def test_a_period_is_in_true_units_on_either_side_of_normalize():
    choices = {"late": CHOICES["late"], "wind_dir": CHOICES["wind_dir"]}
    frame = trips_frame()[["wind_dir"]]
    frame["late"] = ((frame.wind_dir < 40) | (frame.wind_dir >= 300)).astype(int)
    raw = raw_table(frame, categorical=("late",), target="late")
    for data in Normalize()(with_roles(raw, choices)), with_roles(Normalize()(raw), choices):
        model = fit(data, node_model="constant", max_depth=1, prune=False)
        np.testing.assert_array_equal(model(raw), frame.late)
    profile = sheet_of(Normalize()(raw)).rows[1].profile
    assert (profile.low, profile.high) == pytest.approx((min(frame.wind_dir), max(frame.wind_dir)))


@pytest.mark.parametrize("rows", [0, 1])
def test_hardly_any_data(rows):
    assert len(with_roles(trips()[:rows])) == rows
    assert len(with_roles(trips()[:rows].transform(Domain([])))) == rows
