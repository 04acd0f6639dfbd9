"""`python -m benchmarks.forest`: the GUIDE forest against scikit-learn's, and the fairness of its
importance."""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from Orange.data import Table
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from orangecontrib.lrt import GuideForestLearner
from orangecontrib.lrt.comparison.baselines import Encoder

from .datasets import DATA, suite, to_table
from .scoring import geometric_mean
from .timing import timed

MOST_OF_SKLEARN = 1 / 3
NOISE_LABELS = {"cyclic": {"period": 360}, "100 levels": {"role": "split"}}  # no identifier
cpu_timed = partial(timed, clock=time.process_time)


def against_scikit_learn() -> bool:
    """Both have 500 trees and default settings."""
    print("| Data | Fit | Of scikit-learn's | Predict | Of scikit-learn's | Out-of-bag error |")
    print("|---|---|---|---|---|---|")
    ratios = []
    for name, data in suite().items():
        X = Encoder(data.domain, data.X)(data.X)
        fit, ours = cpu_timed(partial(GuideForestLearner(n_jobs=1), data))
        their_fit, theirs = cpu_timed(
            partial(RandomForestClassifier(500, random_state=0).fit, X, data.Y)
        )
        predict, _ = cpu_timed(partial(ours, data, ours.Probs))
        their_predict, _ = cpu_timed(partial(theirs.predict_proba, X))
        ratios.append((fit / their_fit, predict / their_predict))
        print(
            f"| {name} | {fit:.2f} s | {ratios[-1][0]:.2f} | {predict:.2f} s | {ratios[-1][1]:.2f} "
            f"| {ours.out_of_bag.error:.1%} |",
            flush=True,
        )
    fit, predict = (geometric_mean(list(own)) for own in zip(*ratios, strict=True))
    print(f"| Geometric mean | | **{fit:.2f}** | | {predict:.2f} | |\n")
    return fit <= MOST_OF_SKLEARN


def noise(rng: np.random.Generator, n: int) -> pd.DataFrame:
    def levels(count: int) -> np.ndarray:
        return rng.integers(count, size=n).astype(str)

    return pd.DataFrame(
        {
            "normal": rng.normal(size=n),
            "30% missing": np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n)),
            "cyclic": rng.uniform(0, 360, n),
            "2 levels": levels(2),
            "rare level": (rng.random(n) < 0.03).astype(str),
            "5 levels": levels(5),
            "20 levels": levels(20),
            "100 levels": levels(100),
        }
    )


def noise_scores(runs: int, n: int, signal: float) -> pd.DataFrame:
    """The importance of each kind of noise, alone or beside two variables that matter."""
    rng, scores = np.random.default_rng(0), []
    for run in range(runs):
        frame, (a, b) = noise(rng, n), rng.normal(size=(2, n))
        y = rng.random(n) < expit(signal * (a + b))
        data = to_table(frame.assign(**({"a": a, "b": b} if signal else {}), y=y), NOISE_LABELS)
        found = GuideForestLearner(random_state=run, n_jobs=1).importance(data)
        scores.append(dict(zip(found.names, found.scores, strict=True)))
    return pd.DataFrame(scores)[frame.columns]


def fairness(runs: int = 500, n: int = 500) -> None:
    alone, beside = noise_scores(runs, n, 0), noise_scores(runs, n, 1)
    shares = {
        "Passes": (alone > 1).mean(),
        "Ranks first": alone.eq(alone.max(axis=1), axis=0).mean(),
        "Passes, beside two real effects": (beside > 1).mean(),
    }
    print("| | " + " | ".join(alone.columns) + " |\n" + "|---" * (alone.shape[1] + 1) + "|")
    for name, own in shares.items():
        print(f"| {name} | " + " | ".join(f"{share:.1%}" for share in own) + " |")
    print(flush=True)


def main() -> None:
    GuideForestLearner(1).importance(Table("iris"))  # loads the compiled code
    with threadpool_limits(1):
        fairness()
        if not DATA.is_dir():
            sys.exit(f"The suite is not in {DATA}, so the comparison is left out.")
        if not against_scikit_learn():
            sys.exit("The forest takes over a third of the time of scikit-learn's.")


if __name__ == "__main__":
    main()
