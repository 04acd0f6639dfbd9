"""`python -m benchmarks.variable_roles`: the time to open and edit a very wide table."""

import os
import sys
import time
from collections.abc import Callable
from statistics import median

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import numpy as np
from AnyQt.QtWidgets import QApplication
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.lrt.widgets.owvariableroles import OWVariableRoles

VARIABLES, ROWS, REPEATS, MOST_SECONDS = 5000, 1000, 5, 1.0


def wide_table() -> Table:
    """Every fifth variable is categorical, and a tenth of all values are missing."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(ROWS, VARIABLES))
    X[:, ::5] = rng.integers(4, size=X[:, ::5].shape)
    X[rng.random(X.shape) < 0.1] = np.nan
    features = [
        ContinuousVariable(f"x{k}") if k % 5 else DiscreteVariable(f"x{k}", tuple("abcd"))
        for k in range(VARIABLES)
    ]
    domain = Domain(features, DiscreteVariable("y", ("no", "yes")))
    return Table.from_numpy(domain, X, rng.integers(2, size=ROWS))


def finish(widget: OWVariableRoles) -> None:
    """Wait until the output is sent and the window is painted."""
    while widget.task is not None:
        time.sleep(0.002)
        QApplication.processEvents()
    widget.grab()


def one_run(data: Table) -> dict[str, float]:
    start = time.perf_counter()
    widget = OWVariableRoles()
    widget.show()
    widget.set_data(data)
    finish(widget)
    seconds = {"open": time.perf_counter() - start}
    assert widget.model.rowCount() == VARIABLES + 1

    def timed(name: str, action: Callable[[], None]) -> None:
        start = time.perf_counter()
        action()
        finish(widget)
        seconds[name] = time.perf_counter() - start

    widget.table.selectRow(2)
    timed("change one role", lambda: widget.table.role_chosen.emit("split"))
    timed("filter", lambda: widget.filter.setText("x"))
    timed("select all", widget.table.selectAll)
    timed("change all roles", lambda: widget.table.role_chosen.emit("fit"))
    widget.onDeleteWidget()
    widget.hide()
    return seconds


def main() -> int:
    application = QApplication([])
    data = wide_table()
    runs = [one_run(data) for _ in range(REPEATS)]
    print(f"{VARIABLES:,} variables, {ROWS:,} rows; seconds over {REPEATS} runs")
    for name in runs[0]:
        seconds = [run[name] for run in runs]
        print(f"{name:18} median {median(seconds):.2f}  slowest {max(seconds):.2f}")
    application.quit()
    return int(median(run["open"] for run in runs) > MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
