"""`python -m benchmarks.shortcuts`: what each shortcut of the default fit costs in accuracy."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from unittest.mock import patch

from Orange.data import Table
from sklearn.metrics import log_loss

from orangecontrib.lrt import LogisticTreeLearner
from orangecontrib.lrt.engine import cases, fit
from orangecontrib.lrt.engine.forest import pilot
from orangecontrib.lrt.engine.node_models import simple

from .datasets import DATA, generated, suite
from .other_sets import other_sets
from .scoring import geometric_mean, out_of_fold, tree

ALL = 10**9


def on_public_data(tables: list[Table]) -> None:
    def loss(**settings: object) -> float:
        return geometric_mean([out_of_fold(tree(**settings), data)[0] for data in tables])

    default = loss()
    report("Branches end where nothing is significant", default / loss(max_depth=10))
    with patch.multiple(simple, QUICK_SHORTLIST=ALL, SHORTLIST=ALL):
        report("Regressors are shortlisted", default / loss())


def on_a_large_table(rows: int = 1_000_000) -> None:
    data = generated(rows + 500_000, 20)
    train, test = data[:rows], data[rows:]

    def loss(change: Callable[[], AbstractContextManager] = nullcontext) -> float:
        with change():
            model = LogisticTreeLearner()(train)
        return log_loss(test.Y, model(test, model.Probs))

    default = loss()
    whole_pilot = loss(lambda: patch.object(pilot, "SAMPLE", ALL))
    report("The pilot's trees draw a sample", default / whole_pilot)
    whole_folds = loss(lambda: patch.object(fit, "FOLD_ROWS", ALL))
    report("The folds' trees draw a sample", default / whole_folds)
    # There is no room for more ranks, so far fewer show how little they matter.
    few_ranks = loss(lambda: patch.object(cases, "MOST_RANKS", 1000))
    report("If only 1,000 values could be cut between", few_ranks / default)


def report(shortcut: str, ratio: float) -> None:
    print(f"| {shortcut} | {ratio - 1:+.2%} |", flush=True)


def main() -> None:
    print("| Shortcut | Log loss |\n|---|---|")
    on_public_data([*(suite().values() if DATA.is_dir() else ()), *other_sets().values()])
    on_a_large_table()


if __name__ == "__main__":
    main()
