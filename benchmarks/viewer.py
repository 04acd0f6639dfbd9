"""How fast the viewer opens and answers, beside Orange's Tree Viewer, and what its summaries cost.

python -m benchmarks.viewer
"""

import gc
import os
from statistics import median
from time import perf_counter
from unittest.mock import patch

import numpy as np
import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from Orange.classification import TreeLearner
from Orange.data import Table
from Orange.widgets.visualize.owtreeviewer import OWTreeGraph
from Orange.widgets.widget import OWWidget
from scipy.special import expit

from orangecontrib.lrt import LogisticTreeLearner, LogisticTreeModel
from orangecontrib.lrt.widgets.owlogistictreeviewer import OWLogisticTreeViewer

from .datasets import to_table, tutorial
from .timing import seconds

ROWS, LEAVES, REPEATS = 100_000, 60, 7


def generated() -> Table:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(10, ROWS)).round(3)
    logits = (np.sin(2 * x[:5]) * x[5:]).sum(axis=0) + x[:5].sum(axis=0) / 2
    columns = {f"x{at}": own for at, own in enumerate(x)}
    return to_table(pd.DataFrame(columns | {"y": rng.random(ROWS) < expit(logits)}))


def settle(widget: OWWidget) -> None:
    """Until the rows are placed and the window is painted."""
    QApplication.processEvents()
    while widget.isInvalidated():
        QTest.qWait(1)
    QApplication.processEvents()


def opened(kind: type[OWWidget], model: object) -> OWWidget:
    widget = kind()
    widget.resize(1320, 860)
    getattr(widget, next(iter(widget.get_signals("inputs"))).handler)(model)
    widget.handleNewSignals()
    widget.show()
    QTest.qWaitForWindowExposed(widget)
    settle(widget)
    return widget


def time_opening(kind: type[OWWidget], model: object) -> float:
    start = perf_counter()
    widget = opened(kind, model)
    elapsed = perf_counter() - start
    widget.onDeleteWidget()
    widget.close()
    return elapsed


def time_clicks(model: LogisticTreeModel) -> None:
    widget = opened(OWLogisticTreeViewer, model)
    view = widget.pages.view
    gc.collect()  # the windows that were opened and closed before

    def click(number: int) -> None:
        item = view.sheet.items[number]
        point = view.mapFromScene(item.mapToScene(item.body.center()))
        QTest.mouseClick(view.viewport(), Qt.LeftButton, pos=point)
        settle(widget)
        assert widget.selection == [number]

    def prune(at: int) -> None:
        QTest.keyClick(widget.bar.leaves.combo, Qt.Key_Down if at % 2 else Qt.Key_Up)
        settle(widget)

    def show(what: str, times: list[float]) -> None:
        print(f"{what}: median {median(times):.3f} s, slowest {max(times):.3f} s")

    show("Click on a node", [seconds(lambda k=k: click(k), 1) for k in model.tree.nodes])
    show("Another size of tree", [seconds(lambda at=at: prune(at), 1) for at in range(10)])
    tables = [seconds(lambda: widget.placement.table(model.tree), 1) for _ in range(REPEATS)]
    show("Building a table of all rows, for a connected output", tables)
    widget.onDeleteWidget()


def time_summaries(name: str, data: Table) -> None:
    """The share of a default fit, on one thread, that is spent on the nodes' summaries."""
    from orangecontrib.lrt.engine.summarise import Summariser

    summarise, spent = Summariser.__call__, []

    def timed(*arguments: object) -> object:
        start = perf_counter()
        summary = summarise(*arguments)
        spent.append(perf_counter() - start)
        return summary

    with patch.object(Summariser, "__call__", timed):
        total = seconds(lambda: LogisticTreeLearner(n_jobs=1)(data), 1)
    print(f"Summaries on {name}: {sum(spent):.3f} s of {total:.2f} s, {sum(spent) / total:.1%}")


def main() -> None:
    if not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    _application = QApplication([])
    data = generated()
    ours = LogisticTreeLearner(prune=False)(data)
    ours = ours.pruned(min(own.leaves for own in ours.tree.sequence if own.leaves >= LEAVES))
    stock = TreeLearner(max_depth=6, min_samples_leaf=200, sufficient_majority=1)(data)
    ours.instances = stock.instances = data
    pairs = [
        (time_opening(OWLogisticTreeViewer, ours), time_opening(OWTreeGraph, stock))
        for _ in range(REPEATS)
    ]
    own, theirs = np.median(pairs, axis=0)
    print(f"Logistic Tree Viewer opens {len(ours.tree.leaves)} leaves in {own:.3f} s")
    print(f"Tree Viewer opens {stock.leaf_count()} leaves in {theirs:.3f} s: {own / theirs:.2f}×")
    time_clicks(ours)
    for name in "credit", "flights":
        time_summaries(name, tutorial(name))
    time_summaries(f"{ROWS:,} generated rows", data)


if __name__ == "__main__":
    main()
