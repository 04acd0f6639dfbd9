"""What is kept of the tree that is shown: its nodes, with their splits, equations and summaries."""

from collections.abc import Mapping
from math import inf
from typing import Any

from .cases import Cases
from .design import Design
from .parts import Found, Settled
from .sample import Sample
from .splits import Split, split_between
from .summarise import Summariser
from .tree import Node


class MainTree:
    def __init__(
        self, cases: Cases, design: Design, sample: Sample, nodes: dict[int, Node]
    ) -> None:
        self._cases, self._terms, self._nodes = cases, design.terms, nodes
        self._summarise = Summariser(design, sample)

    def keep(self, node: Settled, found: Found, evidence: Mapping[str, Any] | None) -> bool:
        split, swap = self._split(found) if found.deviance < inf else (None, False)
        equation = node.fitted.equation(self._terms)
        mean_weight = node.weight / node.case_count
        is_all_events = node.event_weight == node.weight
        self._nodes[node.number] = Node(
            number=node.number,
            n=node.case_count,
            events=node.case_count if is_all_events else node.event_weight / mean_weight,
            deviance=node.deviance,
            equation=equation,
            split=split,
            evidence=evidence or {},
            summary=self._summarise(node, equation),
            mean_weight=mean_weight,
        )
        return swap

    def _split(self, found: Found) -> tuple[Split, bool]:
        cases, variable, ranks = self._cases, found.variable, found.ranks
        known = ranks[: len(ranks) - (ranks.item(-1) == cases.n_ranks.item(variable))]
        return split_between(
            cases.split_columns[variable], cases.distinct[variable],
            cases.last[variable], known, found.left, bool(found.left_is_larger),
        )  # fmt: skip
