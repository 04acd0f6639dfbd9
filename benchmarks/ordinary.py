"""`python -m benchmarks.ordinary`: ordinary fits and stepwise selection, against statsmodels."""

from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from Orange.data import Table
from Orange.data.pandas_compat import table_to_frame
from scipy.special import expit
from threadpoolctl import threadpool_limits

from orangecontrib.lrt.ordinary.learner import OrdinaryLogisticLearner
from orangecontrib.lrt.ordinary.model_list import Entry
from orangecontrib.lrt.ordinary.study import OWN_ROWS, Rules, Workbench

from .datasets import to_table, tutorial
from .timing import seconds


def generated(n_rows: int) -> Table:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 16))).add_prefix("x")
    for at in range(4):
        frame[f"c{at}"] = rng.choice(list("abcde"), n_rows)
    logits = 0.3 * (frame.iloc[:, :10].sum(axis=1) + frame["x0"] * frame["x1"])
    logits += (frame["c0"] == "a") * frame["x2"] + (frame["c1"] == "b")
    return to_table(frame.assign(y=rng.random(n_rows) < expit(logits)))


def measure(name: str, data: Table) -> None:
    names = [variable.name for variable in data.domain.attributes]
    learner = OrdinaryLogisticLearner(names)
    frame, formula = table_to_frame(data).assign(event=data.Y), f"event ~ {' + '.join(names)}"
    ours = seconds(partial(learner, data))
    theirs = seconds(lambda: smf.glm(formula, frame, family=sm.families.Binomial()).fit())
    select = partial(Workbench(data).select, [Entry("", learner.terms)], 0, Rules(None, OWN_ROWS))
    times = [ours, theirs, *(seconds(partial(select, order, False), 1) for order in (1, 2))]
    print(f"| {name} | {' | '.join(f'{own:.2g} s' for own in times)} |")


def main() -> None:
    print("| Data | Fit | statsmodels' fit | Stepwise, no interactions | Stepwise, up to pairs |")
    print("|---|---|---|---|---|")
    with threadpool_limits(1):
        measure("Credit, 4,454 × 13", tutorial("credit"))
        measure("Generated, 100,000 × 20", generated(100_000))


if __name__ == "__main__":
    main()
