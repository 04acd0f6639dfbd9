"""How much each variable tells of the target."""

from dataclasses import dataclass

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from .engine.columns import Floats, Mask

THRESHOLD = 1.0


@dataclass(frozen=True)
class Importance:
    """The variables from the most important down. A score is a multiple of the variable's own
    threshold, which it would pass 5% of the time if it were noise."""

    names: tuple[str, ...]
    scores: Floats
    p_values: Floats

    @classmethod
    def ranked(cls, names: list[str], scores: Floats, p_values: Floats) -> "Importance":
        order = np.argsort(-scores, kind="stable")
        return cls(tuple(names[at] for at in order), scores[order], p_values[order])

    @property
    def passes(self) -> Mask:
        return self.scores > THRESHOLD

    def words(self) -> str:
        """How many pass, and how many would by chance."""
        count, passed = len(self.names), int(self.passes.sum())
        chance = f"about {count / 20:.0f}" if count >= 20 else "1 in 20"
        return (
            f"{passed:,} of {count:,} {'variable' if count == 1 else 'variables'} "
            f"{'passes' if passed == 1 else 'pass'} the threshold. Of pure noise, {chance} would."
        )

    def table(self) -> Table:
        domain = Domain(
            [
                ContinuousVariable("Importance", number_of_decimals=2),
                ContinuousVariable("p-value", number_of_decimals=4),
                DiscreteVariable("Above threshold", ("no", "yes")),
            ],
            metas=[StringVariable("Feature")],
        )
        X = np.column_stack([self.scores, self.p_values, self.passes])
        table = Table.from_numpy(domain, X, metas=np.array(self.names, object)[:, None])
        table.name = "Importance"
        return table
