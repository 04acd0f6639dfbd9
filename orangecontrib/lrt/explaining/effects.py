"""How much each term of a node's equation moves its predictions."""

from typing import NamedTuple

from ..engine.tree import Node


class TermEffect(NamedTuple):
    name: str
    effect: float  # the change in the logit for one standard deviation of the term in the node


def select_top_effects(node: Node, max_count: int) -> list[TermEffect]:
    """Return at most `max_count` terms of the node's equation, by descending absolute effect."""
    names = (term.name for term in node.equation.terms)
    effects = map(TermEffect, names, (node.equation.slopes * node.summary.spreads).tolist())
    return sorted(effects, key=lambda term: abs(term.effect), reverse=True)[:max_count]
