"""A file as a user might have it: codes, text, a date-time and a 0/1 outcome, with no roles."""

import numpy as np
import pandas as pd
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    TimeVariable,
)

from orangecontrib.lrt.choosing.choices import Sheet, stored_codes
from orangecontrib.lrt.choosing.labelling import labelled
from orangecontrib.lrt.choosing.profiles import profile_table, with_codes_applied
from tests.tables import draw

CHOICES = {
    "when": {"role": "ignore", "parts": ["hour", "weekday", "day"]},
    "wind_dir": {"role": "cyclic", "period": 360.0},
    "load": {"role": "fit"},
    "zone": {"categories": True},
    "depot": {"role": "split", "categories": True},
    "trip_id": {"role": "ignore"},
    "late": {"role": "target", "categories": True},
}


def trips_frame(seed=0, n=400):
    rng = np.random.default_rng(seed)
    seconds = rng.integers(0, 800 * 86400, n)
    frame = pd.DataFrame(
        {
            "trip_id": np.arange(n) + 1000 * seed,
            "when": pd.Timestamp("2019-06-01") + pd.to_timedelta(seconds, unit="s"),
            "wind_dir": rng.integers(0, 360, n),
            "load": rng.normal(50, 10, n).round(1),
            "gust": np.where(np.arange(n) % 50 < 19, np.nan, rng.gamma(9, size=n).round(1)),
            "zone": rng.choice([7, 10, 25, 300], n),
            "line": rng.choice(["<b>red", "blue"], n),
            "depot": rng.choice(["05", "10", "6C"], n),
        }
    )
    logits = (
        2.0 * frame.when.dt.hour.isin([22, 23, 0, 1, 2, 3]) + 2 * frame.zone.isin([7, 25])
        + 3 * (frame.depot == "05") + (frame.load - 50) / 10 - 2.5
    )  # fmt: skip
    return frame.assign(late=draw(rng, logits.to_numpy()))


def raw_table(frame, text=("depot",), categorical=("line",), target=None):
    places = {"features": [], "targets": [], "metas": []}
    for name, values in frame.items():
        if name in text:
            variable, column = StringVariable(name), values.astype(str)
        elif name in categorical:
            levels = pd.Categorical(values)
            variable, column = DiscreteVariable(name, [*map(str, levels.categories)]), levels.codes
        elif name == "when":
            variable = TimeVariable(name, have_date=True, have_time=True)
            column = (values - pd.Timestamp(0)).dt.total_seconds()
        else:
            variable, column = ContinuousVariable(name), values
        place = "metas" if name in text else "targets" if name == target else "features"
        places[place].append((variable, np.asarray(column)))
    domain = Domain(*([variable for variable, _ in part] for part in places.values()))
    arrays = (np.column_stack([c for _, c in part]) if part else None for part in places.values())
    return Table.from_numpy(domain, *arrays)


def trips(seed=0, **types):
    return raw_table(trips_frame(seed), **types)


def sheet_of(data, choices=None):
    codes = stored_codes(choices or {})
    return Sheet(with_codes_applied(data, profile_table(data), codes, lambda: None), choices or {})


def with_roles(data, choices=CHOICES):
    return labelled(data, sheet_of(data, choices))


def labels(data):
    variables = data.domain.variables + data.domain.metas
    return {variable.name: variable.attributes for variable in variables if variable.attributes}
