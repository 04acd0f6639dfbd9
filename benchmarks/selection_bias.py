"""How often each method splits first on noise with many levels, in patients like the sixth lab's.

`python -m benchmarks.selection_bias` counts that. With a file's name it writes the lab's data.
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd
from Orange.data import Table

from orangecontrib.lrt import LogisticTreeLearner

from .datasets import to_table

METHODS = {"CART": {"method": "cart"}, "Textbook": {"textbook": True}, "Default": {}}
TOWNS, SAMPLE, BUNDLED = 100, 800, 4000


def patients(rows: int, seed: int) -> Table:
    """Only `Smoker` has any bearing on `Cough`."""
    random = np.random.default_rng(seed)
    smokes = random.random(rows) < 0.5
    columns = {
        "Smoker": np.where(smokes, "yes", "no"),
        "Sex": random.choice(["female", "male"], rows),
        "Age": random.integers(20, 80, rows),
        "Town": [f"T{number:02}" for number in random.integers(TOWNS, size=rows)],
        "Cough": np.where(random.random(rows) < np.where(smokes, 0.42, 0.25), "yes", "no"),
    }
    return to_table(pd.DataFrame(columns))


def first_splits(method: str, samples: int, without: str = "") -> Counter[str]:
    learner = LogisticTreeLearner("constant", max_depth=1, prune=False, **METHODS[method])
    tables = (patients(SAMPLE, seed) for seed in range(1, samples + 1))
    return Counter(
        learner(data[:, [own for own in data.domain.variables if own.name != without]])
        .tree.nodes[1].split.variable
        for data in tables
    )  # fmt: skip


def main() -> None:
    for without, title in ("", "All variables"), ("Smoker", "Noise alone"):
        counts = pd.DataFrame({method: first_splits(method, 200, without) for method in METHODS})
        print(title, counts.T.fillna(0).astype(int), sep="\n", end="\n\n")


if __name__ == "__main__":
    patients(BUNDLED, 0).save(sys.argv[1]) if sys.argv[1:] else main()
