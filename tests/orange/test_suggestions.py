from math import pi, tau

import numpy as np
import pandas as pd
import pytest
from Orange.data import Table

from tests.trips import raw_table, sheet_of

N = 500
rng = np.random.default_rng(0)


def suggested(data):
    found = {row.name: row.suggestion for row in sheet_of(data).rows}
    return {name: own.period or own.role for name, own in found.items() if own}


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("WindDirection", rng.integers(0, 16, N) * 22.5, 360),
        ("slope aspect", rng.uniform(20, 300, N), 360),
        ("phase", rng.uniform(-3, 3, N), tau),
        ("v1", rng.uniform(0, 360, N), 360),
        ("v2", rng.uniform(-pi, pi, N), tau),
        ("v3", rng.integers(0, 24, N), 24),
        ("pickup_hour", rng.uniform(5, 23, N), 24),
        ("dayofweek", rng.integers(1, 8, N), 7),
        ("Month", rng.integers(1, 13, N), 12),
        ("DOY", rng.integers(30, 367, N), 365),
        ("dep_time", rng.integers(0, 24, N) * 100 + rng.integers(0, 60, N), 2400),
        ("v4", rng.permutation(N) + 1, "ignore"),
        ("PatientID", rng.choice(10**8, N), "ignore"),
        ("hours_per_week", rng.integers(1, 24, N), None),
        ("months", rng.integers(1, 13, N), None),
        ("month", rng.integers(1, 72, N), None),
        ("wait_time", rng.integers(0, 2000, N), None),
        ("range", rng.uniform(0, 200, N), None),
        ("aspect_ratio", rng.uniform(1, 2, N), None),
        ("income", rng.choice(10**6, N, replace=False), None),
        ("z_score", np.r_[-3.1, 3.1, rng.normal(size=N).clip(-3, 3)], None),
        ("site_id", rng.integers(0, 9, N), None),
        ("patient_id", np.arange(N) // 2, "group"),
        ("Subject", np.arange(N) // 20, "group"),
        ("patient_age", rng.integers(18, 90, N), None),
    ],
)
def test_a_column(name, values, expected):
    assert suggested(raw_table(pd.DataFrame({name: values}))).get(name) == expected


@pytest.mark.parametrize(
    ("codes", "expected_for_text", "expected_for_category"),
    [
        (np.arange(N) // 2, "group", "group"),
        (np.arange(N) // 4, "group", "group"),
        (np.arange(N) // 5, "auto", None),
        (np.arange(N), None, "group"),
        (np.r_[0, 1, 0:N], None, "group"),
        (np.r_[np.zeros(N), 1:30], None, None),
    ],
)
def test_suggest_unnamed_labels(codes, expected_for_text, expected_for_category):
    frame = pd.DataFrame({"v": [f"L{code}" for code in codes], "x": 0.0})
    assert suggested(raw_table(frame, text=("v",))).get("v") == expected_for_text
    assert suggested(raw_table(frame, categorical=("v",))).get("v") == expected_for_category


@pytest.mark.parametrize("name", ["iris", "housing", "heart_disease", "titanic", "zoo"])
def test_ordinary_data_gets_none(name):
    assert suggested(Table(name)) == {}


def test_flights_as_the_file_widget_reads_them(shared):
    assert suggested(Table(str(shared.DATA / "tutorial" / "flights.csv"))) == {
        "day_of_year": 365, "day_of_week": 7, "sched_dep_hour": 24, "wind_dir": 360,
    }  # fmt: skip
