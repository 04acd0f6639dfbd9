"""Awkward tables, with any roles, and any settings."""

import numpy as np
import pandas as pd
from Orange.preprocess import Continuize, Impute, Normalize

from benchmarks.datasets import to_table
from orangecontrib.lrt import GuideForestLearner, LogisticTreeLearner
from orangecontrib.lrt.choosing.choices import Sheet, stored_codes
from orangecontrib.lrt.choosing.labelling import labelled
from orangecontrib.lrt.choosing.profiles import profile_table, with_codes_applied
from orangecontrib.lrt.ordinary.learner import OrdinaryLogisticLearner
from orangecontrib.lrt.ordinary.sample import predictors
from orangecontrib.lrt.ordinary.terms import FORMS, Factor
from tests.tables import with_missing

CODE = -99.0  # for a missing value
COUNTS = [[1, 7, 1e4], [0, 1, 2], [1, 1e9], [1e12]]
WEIGHTS = [[0.1, 0.5, 1, 7, 1e4], [0, 1, 2], [0.001, 0.03], [1, 1e9], [1e12], [1e-6, 1, 1e6]]
TREES = [
    *(f"guide {own}" for own in ("simple", "multiple", "stepwise", "constant")),
    *(f"lotus {own}" for own in ("simple", "multiple", "stepwise", "constant")),
    *(f"mob {own}" for own in ("simple", "multiple", "constant")),
    "cart constant",
]
KINDS = [*TREES, "forest", "ordinary"]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def awkward_column(rng, plain):
    n = len(plain)
    column = pick(
        rng,
        lambda: rng.normal(size=n) * 10.0 ** rng.integers(-12, 16),
        lambda: rng.normal(size=n).round() + 1.7e9,
        lambda: rng.standard_cauchy(n) ** 2,
        lambda: (rng.random(n) < 0.05) * 1.0,
        lambda: rng.integers(0, 3, n) * 120.0,
        lambda: np.ones(n),
        lambda: np.where(rng.random(n) < 0.2, CODE, rng.integers(0, 50, n)),
        lambda: np.where(plain > 0, rng.normal(size=n), pick(rng, 3.0, np.nan)),  # in some nodes
        lambda: 1 + rng.integers(0, 3, n) * np.finfo(float).eps,
        lambda: rng.integers(0, rng.integers(2, 40), n).astype(str),
        lambda: np.where(plain > 0, "a", rng.choice(list("bcd"), n)),
    )()
    return with_missing(rng, column, pick(rng, 0, 0, 0.1, 0.9))


def awkward_table(rng, rows=None, columns=None):
    n = rows or pick(rng, 2, 3, 5, 12, 60, 60, 150, 300)
    plain = rng.normal(size=n)
    width = columns or rng.integers(1, 7)
    frame = pd.DataFrame({f"x{at}": awkward_column(rng, plain) for at in range(width)})
    frame["copy"], frame["plain"] = frame.x0, plain
    roles = "", "", "", "both", "split", "fit", "ignore"
    labels = {x: {"role": pick(rng, *roles), "period": pick(rng, "", "", "360")} for x in frame}
    del labels["plain"]
    if rng.random() < 0.4:
        frame["n"], labels["n"] = rng.choice(pick(rng, *COUNTS), n), {"role": "count"}
    if rng.random() < 0.3:
        frame["w"], labels["w"] = rng.choice(pick(rng, *WEIGHTS), n), {"role": "weight"}
    if rng.random() < 0.3:
        groups = rng.geometric(pick(rng, 0.5, 0.1, 0.01), n)
        frame["g"], labels["g"] = with_missing(rng, groups, pick(rng, 0, 0.2)), {"role": "group"}
    signal = frame.x0.isna() + pick(rng, plain, abs(plain)) * pick(rng, 0, 2, 1e3)
    signal += rng.normal(size=n)
    shares = np.sort(rng.uniform(0.02, 0.98, pick(rng, 1, 1, 2, 3)))
    y = np.digitize(signal, np.quantile(signal, shares))
    if y.max() == 1 and rng.random() < 0.2:
        frame["pilot"] = pick(rng, rng.random(n), y * 1.0, np.full(n, 0.5))
        labels["pilot"] = {"role": "pilot"}
    y = with_missing(rng, y.astype(str), pick(rng, 0, 0, 0.05))
    data = to_table(frame.assign(y=y), labels)
    if rng.random() < 0.1:
        data = data[rng.integers(n, size=n)]
    coded = {name: {"codes": [CODE]} for name in frame if (frame[name] == CODE).any()}
    return with_choices(data, coded) if coded else data


def with_choices(data, choices):
    """The output of Variable Roles."""
    profiles = profile_table(data, lambda *_: None)
    profiles = with_codes_applied(data, profiles, stored_codes(choices), lambda *_: None)
    return labelled(data, Sheet(profiles, choices))


def any_learner(rng, kind, data):
    steps = pick(rng, *[None] * 9, [Normalize()], [Impute()], [Continuize()])
    if not all(own.values for own in data.domain.attributes if own.is_discrete):
        steps = None  # Orange's Impute fails on a variable with no categories
    event = pick(rng, None, None, *data.domain.class_var.values[:1])
    if kind == "ordinary":
        factors = [
            Factor(own.name, pick(rng, "value", "value", *FORMS) if own.is_continuous else "value")
            for own in predictors(data.domain)
            if rng.random() < 3 / len(data.domain.attributes)
        ]
        product = [factors[:2]] * (rng.random() < 0.4)
        return OrdinaryLogisticLearner([*factors, *product], event, fill=rng.random() < 0.7)
    common = {
        "min_leaf": pick(rng, None, None, 0.01, 1, 5),
        "random_state": int(rng.integers(1000)),
        "preprocessors": steps,
    }
    if kind == "forest":
        return GuideForestLearner(pick(rng, 1, 7, 30), pick(rng, None, 1, 99), **common)
    method, node_model = kind.split()
    return LogisticTreeLearner(
        node_model,
        method,
        max_depth=pick(rng, 0, 3, 3, 5, *[None] * 3 * (len(data) <= 300)),
        prune=rng.random() < 0.5,
        folds=pick(rng, 2, 3, 3, 10),
        se_rule=pick(rng, 0, 0.5, 2),
        target_class=event,
        textbook=rng.random() < 0.25,
        stepwise_by=pick(rng, "bic", "aic"),
        alpha=pick(rng, 0.05, 1),
        criterion=pick(rng, "gini", "entropy"),
        prune_by=pick(rng, "misclassification", "deviance"),
        **common,
    )
