"""`python -m benchmarks.compare`: Compare Classifiers against Test and Score."""

import os
import sys
import threading
import time
from collections.abc import Callable

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from AnyQt.QtWidgets import QApplication
from Orange.classification import LogisticRegressionLearner, NaiveBayesLearner, TreeLearner
from Orange.data import Table
from Orange.widgets.evaluate.owtestandscore import OWTestAndScore

from orangecontrib.lrt import LogisticTreeLearner
from orangecontrib.lrt.comparison.entrants import BUILT_IN, USUAL
from orangecontrib.lrt.widgets.owcompareclassifiers import OWCompareClassifiers

from .datasets import tutorial

FOLDS, MOST_SECONDS = 10, 1.0


def seconds_until(condition: Callable[[], object], start: float) -> float:
    while not condition():
        time.sleep(0.005)
        QApplication.processEvents()
    return time.perf_counter() - start


def started(data: Table, built_in: list[str], learners: list) -> tuple[OWCompareClassifiers, float]:
    widget = OWCompareClassifiers()
    widget.folds, widget.repeats, widget.built_in = FOLDS, 1, built_in
    widget.show()
    QApplication.processEvents()
    start = time.perf_counter()
    widget.set_data(data)
    for index, learner in enumerate(learners):
        widget.insert_learner(index, learner)
    widget.handleNewSignals()
    return widget, start


def ours(data: Table, built_in: list[str], learners: list) -> tuple[float, float]:
    """The seconds to the first model's scores, and to the outputs."""
    widget, start = started(data, built_in, learners)
    first = seconds_until(lambda: widget.findings, start)
    whole = seconds_until(lambda: not widget.isInvalidated(), start)
    assert not widget.Warning.failed.is_shown()
    widget.close()
    return first, whole


def theirs(data: Table, learners: list) -> float:
    widget = OWTestAndScore()
    widget.resampling, widget.cv_stratified = widget.KFold, True
    widget.n_folds = widget.NFolds.index(FOLDS)
    widget.show()
    QApplication.processEvents()
    start = time.perf_counter()
    widget.set_train_data(data)
    for index, learner in enumerate(learners):
        widget.insert_learner(index, learner)
    widget.handleNewSignals()
    whole = seconds_until(lambda: all(own.results for own in widget.learners.values()), start)
    assert all(own.results.success for own in widget.learners.values())
    widget.close()
    return whole


def cancelling(data: Table, key: str) -> float:
    """From Stop in the middle of a fit until no thread works on it."""
    widget, start = started(data, [key], [])
    seconds_until(lambda: time.perf_counter() - start > 0.7, start)
    start = time.perf_counter()
    widget.stop_button.click()
    return seconds_until(lambda: all(t.name != "lrt-compare" for t in threading.enumerate()), start)


def main() -> int:
    application = QApplication([])  # noqa: F841
    data = tutorial("credit")
    LogisticTreeLearner()(data[:200])  # neither widget should pay for loading the kernels
    first, whole = ours(data, USUAL, [])
    stock = [LogisticRegressionLearner(), NaiveBayesLearner(), TreeLearner()]
    # These fits are the same in both widgets, so the times are close: take turns, and the best.
    turns = [(ours(data, [], stock)[1], theirs(data, stock)) for _ in range(3)]
    rows = [
        ("First result", first, MOST_SECONDS),
        (
            "The four built-in models",
            whole,
            theirs(data, [BUILT_IN[key].make() for key in USUAL]),
        ),
        ("Three of Orange's learners", *map(min, zip(*turns, strict=True))),
        *((f"Stop: {key}", cancelling(data, key), MOST_SECONDS) for key in list(BUILT_IN)[1:]),
    ]
    print(f"{'':30}{'seconds':>8}{'limit':>8}  (a second, or Test and Score's time)")
    for name, seconds, limit in rows:
        print(f"{name:30}{seconds:8.2f}{limit:8.2f}")
    return int(any(seconds > limit for _, seconds, limit in rows))


if __name__ == "__main__":
    sys.exit(main())
