"""An exported script's dates, against those that Orange reads."""

from datetime import date, datetime, time

import numpy as np
import pandas as pd
import pytest
from Orange.data import DiscreteVariable, Domain, StringVariable, Table, TimeVariable
from Orange.widgets.data.oweditdomain import ReparseTimeTransform, StrpTime

from orangecontrib.lrt.export.inputs import DETECTED_FORMATS
from orangecontrib.lrt.export.runtime import times
from tests.scripts import (
    assert_script_refuses,
    assert_script_scores,
    load_csv,
    score_rows,
    write_csv,
)
from tests.tables import draw, fit

FORMATS = [
    *("%Y", "%Y-%m", "%Y-%j", "%Y-%m-%d", "%Y%m%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S"),
    *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S+02:00", "%Y-%m-%dT%H:%M:%S-0530"),
    *("%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%dT%H:%M:%S.25+01:00", "%Y-%m-%d %H:%M:%S+00:00"),
    *("%Y%m%dT%H%M%S", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%S+0200", "%Y%m%d%H%M%S-0100"),
    *("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%H%M%S.5", "%H:%M:%SZ"),
    *("{seconds:.0f}", "{seconds:.3f}", "-{seconds:.0f}", "{seconds:.6e}"),
]


def make_moments(seed, row_count=300):
    seconds = np.random.default_rng(seed).uniform(1.3e9, 1.7e9, row_count)
    return pd.to_datetime(seconds, unit="s").round("us")


def format_moments(moments, time_format):
    return [moment.strftime(time_format).format(seconds=moment.timestamp()) for moment in moments]


def load_typed_times(cells, path):
    """Return a table in which Orange read `cells` as times, and the target rises with them."""
    logits = 4 * pd.Series(cells).rank(pct=True).fillna(0.5).to_numpy() - 2
    target = np.where(draw(np.random.default_rng(0), logits), "yes", "no")
    return load_csv(write_csv(pd.DataFrame({"T#day": cells, "y": target}), path))


def fit_slope(data):
    return fit(data, node_model="multiple", max_depth=0)


@pytest.mark.parametrize("time_format", FORMATS)
def test_to_python_with_date_format(time_format, tmp_path):
    path = tmp_path / "data.csv"
    model = fit_slope(load_typed_times(format_moments(make_moments(0), time_format), path))
    cells = [None, *format_moments(make_moments(1), time_format)]
    expected = model(load_typed_times(cells, path), model.Probs)
    assert np.ptp(expected[:, 1]) > 0.3
    write_csv(pd.DataFrame({"day": cells, "id": 1}), path)
    becomes_number = time_format == "%H%M%S.5"  # in pandas
    assert_script_scores(model, path, expected, text_only=becomes_number)
    if becomes_number:
        with pytest.raises(ValueError, match="pass a time of day as text"):
            score_rows(model.to_python(), path, as_text=False)


@pytest.mark.parametrize("cell", ["2021123", "202110", "18000", "1634567890123", "25.11.2021"])
def test_to_python_with_ambiguous_date(cell, tmp_path):
    path = tmp_path / "data.csv"
    model = fit_slope(load_typed_times(format_moments(make_moments(0), "%Y-%m-%d"), path))
    write_csv(pd.DataFrame({"day": [cell]}), path)
    assert_script_refuses(model, path, "not an unambiguous date")


def test_to_python_with_numbers_retyped_in_file_widget(tmp_path):
    years = np.arange(1900.0, 2100.0)
    target = draw(np.random.default_rng(0), (years - 2000) / 50)
    domain = Domain([TimeVariable("day")], DiscreteVariable("y", "ab"))
    data = Table.from_numpy(domain, years[:, None], target)
    path = write_csv(pd.DataFrame({"day": years.astype(int)}), tmp_path / "data.csv")
    model = fit_slope(data)
    assert_script_scores(model, path, model(data, model.Probs))


def test_parse_time_with_random_digits():
    """Whatever Orange read before, a cell that both read has one value."""
    rng = np.random.default_rng(0)
    shapes = ["#" * length for length in range(1, 17)]
    shapes += ["2###-##", "2###-###", "##-##", "1#####.#", "20##0#1#1#0#0#", "20#####", "1#:##"]
    parsed_count = 0
    for shape in rng.choice(shapes, 3000):
        cell = "".join(str(rng.integers(10)) if char == "#" else char for char in shape)
        try:
            actual = times.parse_time(cell, "day", True, True)
        except ValueError:
            continue
        parsed_count += 1
        for previous in "2021200", "20211125", "20211125101010":
            TimeVariable("day").parse(previous)
            assert actual == TimeVariable("day").parse(cell), cell
    assert parsed_count > 500


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (2021, "2021"),
        (2021.0, "2021"),
        (np.int64(20211025), "2021-10-25"),
        (1635120000, "2021-10-25"),
        (31536000.0, "1971-01-01"),
        (date(2021, 10, 25), "2021-10-25"),
        (time(12, 30), "12:30"),
        (datetime(2021, 10, 25, 1, 2, 3, 400), "2021-10-25 01:02:03.0004"),
        (pd.Timestamp("2021-10-25 12:00+02:00"), "2021-10-25 10:00"),
    ],
)
def test_parse_time_with_python_value(value, text):
    assert times.parse_time(value, "day", True, False) == TimeVariable("day").parse(text)


@pytest.mark.filterwarnings("ignore:Parsing dates in")
@pytest.mark.parametrize("label", [*TimeVariable.ADDITIONAL_FORMATS, None])
def test_parse_text_times_against_edit_domain(label, monkeypatch):
    formats, has_date, has_time = TimeVariable.ADDITIONAL_FORMATS.get(label, (None, 1, 1))
    step = ReparseTimeTransform(StringVariable("day"), StrpTime("", formats, has_date, has_time))
    candidates = formats or DETECTED_FORMATS
    for index, time_format in enumerate(candidates):
        monkeypatch.setattr(times, "COLUMN_TIME_FORMATS", {})
        cells = ["", *format_moments(make_moments(index, 30), time_format), "unknown"]
        expected = step.transform(np.array(cells, object))
        try:
            actual = times.parse_text_times(cells, "day", candidates, has_date, label is None)
        except ValueError:
            # Refusal is right where Orange loses dates, or where formats have no separators.
            assert np.isnan(expected[1:-1]).any() or time_format.replace("%", "").isalpha()
        else:
            np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-6)
