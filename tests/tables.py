"""Small generated tables."""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.datasets import to_table
from orangecontrib.lrt import LogisticTreeLearner


def table(y, labels=None, **columns):
    return to_table(pd.DataFrame({**columns, "y": np.asarray(y)}), labels)


def draw(rng, logits):
    return (rng.random(len(logits)) < expit(logits)).astype(int)


def with_missing(rng, values, share):
    return pd.Series(values).mask(rng.random(len(values)) < share)


def mixed_frame(seed=0, n=800):
    """Every kind of predictor, with missing values and a slope that depends on the group."""
    rng = np.random.default_rng(seed)
    x, z, angle = rng.normal(size=n), rng.normal(size=n), rng.uniform(0, 360, n).round(1)
    group = rng.choice(list("abcde"), n)
    logits = np.where(np.isin(group, ["a", "d"]), 2 * x, z - x) + 2 * ((angle < 50) | (angle > 290))
    return pd.DataFrame(
        {
            "x": with_missing(rng, x, 0.05),
            "z": z,
            "skewed": np.exp(1.5 * rng.normal(size=n) + 0.3 * logits),
            "angle": with_missing(rng, angle, 0.1),
            "group": with_missing(rng, group, 0.05),
            "y": np.where(draw(rng, logits), "yes", "no"),
        }
    )


MIXED_LABELS = {"angle": {"period": 360}}


def mixed(seed=0, n=800):
    return to_table(mixed_frame(seed, n), MIXED_LABELS)


def fit(data, **settings):
    return LogisticTreeLearner(**settings)(data)


def stump(data, **settings):
    return fit(data, max_depth=1, prune=False, **settings).tree


def event_probability(model, data):
    return model(data, model.Probs)[:, 1]


def outline(tree):
    """All that was grown, for comparing two fits."""
    return [(k, node.n, str(node.split), round(node.deviance, 5)) for k, node in tree.grown.items()]


def read_coefficients(model, data=None, target_class=None):
    """The Coefficients table as a frame that is indexed by node and term."""
    coefficients = model.get_coefficients_table(data, target_class)
    variables = coefficients.domain.attributes + coefficients.domain.metas
    frame = pd.DataFrame({var.name: coefficients.get_column(var) for var in variables})
    return frame.astype({"Node": int}).set_index(["Node", "Term"])
