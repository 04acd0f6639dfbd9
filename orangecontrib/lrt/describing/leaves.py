"""The Leaves table: a row for each leaf."""

from collections.abc import Mapping

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.data.util import get_unique_names_duplicates

from ..engine.settings import Settings
from ..engine.tree import Tree
from .adjustments import ADJUSTMENTS, adjustment_of
from .phrases import event_words
from .text import rule_words


def leaves_table(target: str, trees: Mapping[str, Tree], settings: Settings) -> Table:
    """A slope is missing where the leaf's equation does not have that term."""
    leaves = [
        (at, tree, tree.nodes[n]) for at, tree in enumerate(trees.values()) for n in tree.leaves
    ]
    terms = list(dict.fromkeys(term for *_, node in leaves for term in node.equation.terms))
    counts = np.empty((len(leaves), 4))
    slopes = np.full((len(leaves), len(terms)), np.nan)
    metas = np.empty((len(leaves), 4), object)
    place = {term: at for at, term in enumerate(terms)}
    for row, (event, tree, node) in enumerate(leaves):
        counts[row] = node.n, node.events, node.proportion, node.intercept
        slopes[row, [place[term] for term in node.equation.terms]] = node.equation.slopes
        fit = (None, *ADJUSTMENTS).index(adjustment_of(node, settings))
        metas[row] = node.number, rule_words(tree, node.number), event, fit

    own = ["Node", "Rule", "Model of", "Fit", "Rows", "Events", "Proportion", "Intercept"]
    wanted = [f"{term.name} (slope)" if term.name in own else term.name for term in terms]
    fits = [f"{own.mark}: {own.gist}" for own in ADJUSTMENTS]
    domain = Domain(
        [ContinuousVariable(name) for name in own[4:] + get_unique_names_duplicates(wanted)],
        metas=[
            ContinuousVariable("Node", number_of_decimals=0),
            StringVariable("Rule"),
            DiscreteVariable("Model of", [event_words(target, event) for event in trees]),
            DiscreteVariable("Fit", ["maximum likelihood", *fits]),
        ],
    )
    table = Table.from_numpy(domain, np.hstack([counts, slopes]), metas=metas)
    table.name = "Leaves"
    return table
