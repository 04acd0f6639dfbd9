"""`python -m benchmarks.scaling`: how a fit's time and memory grow with the table."""

import tracemalloc
from functools import partial

import numpy as np
from Orange.data import Table
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from orangecontrib.lrt import LogisticTreeLearner

from .datasets import generated, generated_frame, to_table, tutorial
from .timing import seconds


def fit_time(data: Table, node_model: str = "simple", n_jobs: int = 1) -> float:
    learner = LogisticTreeLearner(node_model, n_jobs=n_jobs)
    return seconds(partial(learner, data), repeats=1 if data.X.size > 10**6 else 3)


def rows() -> None:
    print("| Rows × 20 | Simple | Two threads | Gain | Multiple | Boosting |\n" + "|---" * 6 + "|")
    for count in 1_000, 10_000, 100_000, 1_000_000:
        data = generated(count, 20)
        one, two = fit_time(data), fit_time(data, n_jobs=2)
        with threadpool_limits(1):
            booster = HistGradientBoostingClassifier(early_stopping=False)
            boosting = seconds(partial(booster.fit, data.X, data.Y), repeats=1)
        print(
            f"| {count:,} | {one:.2f} s | {two:.2f} s | {one / two:.2f} | "
            f"{fit_time(data, 'multiple'):.2f} s | {boosting:.2f} s |",
            flush=True,
        )
    for node_model in "simple", "multiple":
        tracemalloc.start()
        LogisticTreeLearner(node_model, n_jobs=2)(data)
        peak = tracemalloc.get_traced_memory()[1] / data.X.nbytes
        tracemalloc.stop()
        print(f"\nPeak memory, {node_model}: {peak:.1f} tables\n")


def two_threads() -> None:
    print("| 10,000 rows | Simple | Multiple |\n|---|---|---|")
    tables = {f"{count} generated columns": generated(10_000, count) for count in (5, 20, 100)}
    for name, data in (tables | {"The flights": tutorial("flights")}).items():
        gains = (fit_time(data, own) / fit_time(data, own, 2) for own in ("simple", "multiple"))
        print(f"| {name} | {' | '.join(f'{gain:.2f}' for gain in gains)} |", flush=True)
    print()


def columns() -> None:
    print("| 2,000 rows × | Simple |\n|---|---|")
    for count in 20, 200, 2_000:
        print(f"| {count:,} | {fit_time(generated(2_000, count)):.2f} s |", flush=True)


def awkward_columns() -> None:
    """Each takes the place of a plain column that the root is split on."""
    rng, frame = np.random.default_rng(1), generated_frame(100_000, 20)
    side = (frame["x0"] > 0).to_numpy()
    frame["y"] = rng.logistic(size=len(frame)) < np.where(side, 1 + frame["x1"], frame["x2"] - 1)
    levels = (2 * rng.integers(500, size=len(frame)) + side).astype(str)
    angles = (rng.uniform(0, 180, len(frame)) + 180 * side + 300) % 360
    print("\n| 100,000 × 20, with | Simple |\n|---|---|")
    for name, data in (
        ("Plain columns", to_table(frame)),
        ("A category of 1,000 levels", to_table(frame.assign(x0=levels))),
        ("100,000 distinct angles", to_table(frame.assign(x0=angles), {"x0": {"period": 360}})),
    ):
        print(f"| {name} | {fit_time(data):.2f} s |", flush=True)


def main() -> None:
    for node_model in "simple", "multiple":
        LogisticTreeLearner(node_model)(Table("iris"))  # loads the compiled code
    rows()
    two_threads()
    columns()
    awkward_columns()


if __name__ == "__main__":
    main()
