"""`python -m benchmarks.methods [mob] [cart] [accuracy]`: times against R, and log loss."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from Orange.data import Table
from threadpoolctl import threadpool_limits

from orangecontrib.lrt import LogisticTreeLearner

from .datasets import DATA, read, suite, to_table
from .scoring import geometric_mean, logistic, out_of_fold, tree

HERE = Path(__file__).parent
MOB_MODELS = HERE.parent / "tests" / "r" / "mob_models.csv"


def ours(data: Table, **settings: object) -> tuple[float, int]:
    """Processor seconds, the best of five, and the leaves that were grown."""
    learner, times = LogisticTreeLearner(n_jobs=1, **settings), []
    with threadpool_limits(1):
        for _ in range(5):
            start = time.process_time()
            model = learner(data)
            times.append(time.process_time() - start)
    return min(times), model.tree.sequence[0].leaves


def in_r(path: Path, *arguments: object) -> tuple[float, int]:
    command = ["Rscript", HERE / "methods.R", path, *map(str, arguments)]
    seconds, leaves = subprocess.check_output(
        command, env=os.environ | {"OMP_NUM_THREADS": "1"}
    ).split()
    return float(seconds), int(leaves)


def r_has(package: str) -> bool:
    check = ["Rscript", "-e", f"library({package})"]
    if shutil.which("Rscript") and not subprocess.run(check, capture_output=True).returncode:
        return True
    print(f"Left out, as R or its package {package} is not installed.\n")
    return False


def report(peer: str, results: dict[str, tuple[tuple[float, int], tuple[float, int]]]) -> None:
    print(f"| Data | {peer} (leaves) | Ours (leaves) | Ratio |\n|---|---|---|---|")
    for name, (theirs, own) in results.items():
        cells = " | ".join(f"{seconds:.3f} s ({leaves})" for seconds, leaves in (theirs, own))
        print(f"| {name} | {cells} | {own[0] / theirs[0]:.3f} |")
    mean = geometric_mean([own[0] / theirs[0] for theirs, own in results.values()])
    print(f"| Geometric mean | | | **{mean:.3f}** |\n")


def mob() -> None:
    if not r_has("partykit"):
        return
    results = {}
    for name, words in pd.read_csv(MOB_MODELS).to_numpy():
        frame, regressors = read(f"suite/{name}.csv").dropna(), words.split()
        roles = {x: {"role": "both" if x in regressors else "split"} for x in frame.columns[:-1]}
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(path := Path(folder, "complete.csv"), index=False)
            theirs = in_r(path, "mob", *regressors)
        results[name] = theirs, ours(to_table(frame, roles), method="mob", textbook=True)
    report("partykit", results)


def cart() -> None:
    if not r_has("rpart"):
        return
    same, defaults = {}, {}
    for name, data in suite().items():
        path, leaf = DATA / "suite" / f"{name}.csv", int(0.8 * len(data) ** 0.5)
        own = ours(data, method="cart", min_leaf=leaf, max_depth=10)
        same[name], defaults[name] = (in_r(path, "cart", leaf, 10), own), (in_r(path, "cart"), own)
    report("rpart, same limits", same)
    report("rpart, its defaults", defaults)


def accuracy() -> None:
    """On the suite without its two largest tables, which would take most of the time."""
    tables = [data for data in suite().values() if data.X.size < 200_000]
    baselines = [out_of_fold(logistic, data)[0] for data in tables]
    print("| Settings | Log loss / logistic regression's | Leaves, median |\n|---|---|---|")
    for settings in (
        {"node_model": "stepwise"},
        {"method": "lotus"},
        {"method": "mob"},
        {"method": "cart"},
        {"method": "cart", "prune_by": "deviance"},
    ):
        losses, leaves = np.transpose([out_of_fold(tree(n_jobs=1, **settings), d) for d in tables])
        words = ", ".join(f'`{name}="{value}"`' for name, value in settings.items())
        print(f"| {words} | {geometric_mean(losses / baselines):.3f} | {np.median(leaves):.0f} |")


def main() -> None:
    if not DATA.is_dir():
        sys.exit(f"The suite is not in {DATA}, so there is nothing to measure.")
    for part in mob, cart, accuracy:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()


if __name__ == "__main__":
    main()
