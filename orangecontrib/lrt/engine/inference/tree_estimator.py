"""Estimates a tree's nodes on demand, as a fit that is only scored never needs them."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..columns import Ints, Mask
from ..sampling import SamplingDesign
from ..threads import serial_blas
from ..tree import Node, Values, route
from .estimates import Estimates
from .node_estimator import estimate_node


class EstimationData(NamedTuple):
    """The columns by name, whether each row is an event, and the rows' design."""

    values: Values
    is_event: Mask
    design: SamplingDesign


def estimate_nodes(
    nodes: Mapping[int, Node],
    numbers: Collection[int],
    data: EstimationData,
    check_cancelled: Callable[[], object] = lambda: None,
) -> Iterator[tuple[int, Estimates]]:
    """Yield each of `numbers` with the estimates of that node from the rows that reach it."""

    def estimate(number: int, rows: Ints) -> Estimates:
        equation = nodes[number].equation
        names = {term.column.name for term in equation.terms}
        values = {name: data.values[name][rows] for name in names}
        y, design = data.is_event[rows].astype(np.float64), data.design.take(rows)
        with serial_blas():
            return estimate_node(equation, values, y, design, check_cancelled)

    ancestors = {number >> shift for number in numbers for shift in range(1, number.bit_length())}
    subtree = {
        number: node if number in ancestors else replace(node, split=None)
        for number, node in nodes.items()
        if number == 1 or number // 2 in ancestors
    }
    remaining = set(numbers)
    for node, rows in route(subtree, data.values, np.arange(len(data.is_event))):
        if node.number in remaining:
            remaining.remove(node.number)
            yield node.number, estimate(node.number, rows)
    for number in remaining:  # which no row reaches
        yield number, estimate(number, np.arange(0))


class EstimateCache:
    """The estimates of a grown tree's nodes. It holds the training rows until all are computed."""

    def __init__(
        self,
        nodes: Mapping[int, Node],
        estimates: Mapping[int, Estimates],
        data: EstimationData | None = None,
    ) -> None:
        """`data` is needed unless `estimates` covers all the `nodes`."""
        self._nodes, self._estimates, self._data = nodes, dict(estimates), data

    @property
    def is_complete(self) -> bool:
        return len(self._estimates) == len(self._nodes)

    def get(
        self, numbers: Collection[int], check_cancelled: Callable[[], object] = lambda: None
    ) -> dict[int, Estimates]:
        """Return the estimates of the nodes `numbers`, computing those that are not cached."""
        data = self._data  # before the check, as another thread may complete the cache
        if absent := [number for number in numbers if number not in self._estimates]:
            assert data is not None
            self._estimates.update(estimate_nodes(self._nodes, absent, data, check_cancelled))
        if self.is_complete:
            self._data = None
        return {number: self._estimates[number] for number in numbers}
