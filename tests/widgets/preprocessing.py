"""A raw file, and steps that put its table through Orange's preprocessing widgets.

A step is a function of the `open_widget` fixture and a table, and returns the widget's output.
"""

import numpy as np
import pandas as pd
from Orange.data import Domain
from Orange.widgets.data import oweditdomain
from Orange.widgets.data.owcontinuize import OWContinuize
from Orange.widgets.data.owcreateclass import OWCreateClass
from Orange.widgets.data.owdiscretize import OWDiscretize, VarHint
from Orange.widgets.data.owfeatureconstructor import OWFeatureConstructor
from Orange.widgets.data.owimpute import OWImpute
from Orange.widgets.data.owpreprocess import OWPreprocess

from tests.tables import draw, with_missing

CITIES = "Bern", "Genève", "Zürich"


def make_raw_frame(seed, row_count=400):
    """Return columns that Orange reads as each of its types. The target depends on most."""
    rng = np.random.default_rng(seed)
    income = rng.normal(2000, 400, row_count).round(2)
    score = rng.normal(size=row_count).round(3)
    city = rng.choice(CITIES, row_count)
    rooms = rng.integers(1, 6, row_count)
    moment = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(10**8, size=row_count), "s")
    quarter = pd.to_datetime(rng.choice(["2020-01-15", "2020-04-15", "2020-07-15"], row_count))
    logits = (income - 2000) / 300 + np.where(city == "Bern", score, -score) + rooms / 2 - 1.5
    return pd.DataFrame(
        {
            "income": with_missing(rng, income, 0.08),
            "score": score,
            "city": with_missing(rng, city, 0.08),
            "rooms": rooms,
            "year": moment.year,
            "flag": rng.integers(1, 3, row_count),
            "size": ["unknown", *rng.choice(["10", "20", "35", "unknown"], row_count - 1)],
            "moment": moment.strftime("%Y-%m-%d %H:%M:%S"),
            "quarter": quarter.strftime("%Y-%m"),
            "dotted": quarter.strftime("%d.%m.%Y"),
            "amount": ["n/a", *(income[1:] * rng.uniform(size=row_count - 1)).round(2)],
            "signed": moment.strftime("%d.%m.%Y %H:%M"),
            "slashed": moment.strftime("%m/%d/%Y"),
            "note": [f"{name} no. {index}" for index, name in enumerate(city)],
            "y": np.where(draw(rng, logits + (moment.year - 2016)), "yes", "no"),
        }
    )


def edit_domain(**transforms):
    def run_step(open_widget, data):
        harness = open_widget(oweditdomain.OWEditDomain)
        harness.send("data", data)
        item_model = harness.widget.variables_model
        names = [variable.name for variable in data.domain.variables + data.domain.metas]
        for name, edits in transforms.items():
            index = item_model.index(names.index(name))
            item_model.setData(index, edits, oweditdomain.TransformRole)
        harness.widget.commit()
        return harness.output("data")

    return run_step


def run_widget(widget_class, output_name, **settings):
    def run_step(open_widget, data):
        version = {"__version__": widget_class.settings_version}
        harness = open_widget(widget_class, settings | version)
        harness.send("data", data)
        return harness.output(output_name)

    return run_step


def impute(method, **settings):
    return run_widget(OWImpute, "data", _default_method_index=int(method), **settings)


def continuize(categorical, numeric=0):
    hints = {"disc_var_hints": {"": categorical}, "cont_var_hints": {"": numeric}}
    return run_widget(OWContinuize, "data", **hints)


def discretize(method, *arguments):
    return run_widget(OWDiscretize, "data", var_hints={None: VarHint(method, arguments)})


def preprocess(name, **parameters):
    steps = [(f"orange.preprocess.{name}", parameters)]
    return run_widget(OWPreprocess, "preprocessed_data", storedsettings={"preprocessors": steps})


def add_formulas(*descriptors):
    def run_step(open_widget, data):
        harness = open_widget(OWFeatureConstructor)
        harness.send("data", data)
        for descriptor in descriptors:
            harness.widget.addFeature(descriptor)
        harness.widget.apply()
        return harness.output("data")

    return run_step


def create_class(name, rules, **settings):
    """Create Class, whose result "class" becomes a feature, with the target as before."""

    def run_step(open_widget, data):
        harness = open_widget(OWCreateClass)
        harness.send("data", data)
        widget = harness.widget
        widget.attribute = data.domain[name]
        for key, value in settings.items():
            setattr(widget, key, value)
        widget.active_rules[:] = [list(rule) for rule in rules]
        widget.update_rules()
        widget.apply()
        created = harness.output("data").domain.class_var
        return data.add_column(created, created.compute_value(data))

    return run_step


def select_columns(*names):
    """The output of Select Columns, with `names` as the features."""

    def run_step(_open_widget, data):
        features = [data.domain[name] for name in names]
        return data.transform(Domain(features, data.domain.class_var))

    return run_step


def run_steps(open_widget, data, steps):
    for step in steps:
        data = step(open_widget, data)
    return data
