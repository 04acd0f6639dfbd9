"""`python -m benchmarks.speed`: the first fit, a large fit and cancelling."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
from Orange.data import Table

from orangecontrib.lrt import LogisticTreeLearner

from .datasets import generated

FIRST_FIT = """
import time
from Orange.data import Table
from orangecontrib.lrt import LogisticTreeLearner
data, times = Table("iris"), []
for _ in range(2):
    start = time.perf_counter()
    LogisticTreeLearner()(data)
    times.append(time.perf_counter() - start)
print(times[0] - times[1])
"""


def start_up() -> None:
    with tempfile.TemporaryDirectory() as cache:
        for stage in "Compiling, once an installation", "First fit of a new process, extra":
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            taken = subprocess.check_output([sys.executable, "-c", FIRST_FIT], env=environment)
            print(f"{stage}: {float(taken):.2f} s")


def timed_fit(data: Table, node_model: str) -> tuple[float, float]:
    """The time of a fit, and the longest between two calls of the callback that can cancel it."""
    calls = []
    LogisticTreeLearner(node_model, n_jobs=1)(data, lambda *_: calls.append(time.perf_counter()))
    return calls[-1] - calls[0], np.diff(calls).max()


def main() -> None:
    start_up()
    LogisticTreeLearner()(Table("iris"))  # loads the compiled code
    data = generated(100_000, 20)
    for node_model in "simple", "multiple":
        taken, wait = timed_fit(data, node_model)
        print(f"100,000 × 20, {node_model}: {taken:.1f} s; a cancel waits at most {wait:.2f} s")


if __name__ == "__main__":
    main()
