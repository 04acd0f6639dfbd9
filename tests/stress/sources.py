"""A widget that stands for File and Preprocess, and the tables that it offers."""

from functools import cache

import numpy as np
from Orange.data import Domain, Table, TimeVariable
from Orange.preprocess import Discretize, Impute, Normalize
from Orange.preprocess.preprocess import Preprocess
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Output, OWWidget

from tests.stress.generated import awkward_table
from tests.tables import mixed

STEPS = [None, Normalize(), Impute(), Discretize()]


@cache
def tables():
    first = mixed(0, 200)
    seconds = 1.7e9 + np.arange(200) * 40_000.0
    dated = first.add_column(TimeVariable("when", have_date=True, have_time=True), seconds)
    usable = [first, mixed(1, 150), dated, Table("iris"), Table("titanic")[::9]]
    awkward = [awkward_table(np.random.default_rng(seed), 60) for seed in range(3)]
    unusable = [
        None, first[:0], first[:1], first.transform(Domain(first.domain.attributes)),
        Table("housing")[:40],
    ]  # fmt: skip
    return [*usable * 3, *awkward, Table("iris").to_sparse(), *unusable]


class Source(OWWidget):
    name = "Source"
    want_main_area = False

    class Outputs:
        data = Output("Data", Table)
        preprocessor = Output("Preprocessor", Preprocess)

    table = Setting(0, schema_only=True)
    step = Setting(0, schema_only=True)

    def __init__(self):
        super().__init__()
        self.choose(self.table, self.step)

    def choose(self, table, step):
        self.table, self.step = table, step
        self.Outputs.data.send(tables()[table])
        self.Outputs.preprocessor.send(STEPS[step])
