"""The grower, compiled for a method's folds.

A fold's nodes are so quick to search that the interpreter would take half the time, and threads
would queue for it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

from .cases import encode
from .columns import Column, Floats
from .compiled import either_way, kernel
from .design import build_design
from .fold_tree import start_fold
from .folds import NOTHING
from .grow import grow, root_of
from .held_rows import scales_of
from .methods import Job, choose_parts
from .parts import Branch, Watcher
from .sample import make_sample
from .sampling import SamplingDesign
from .settings import Settings


@either_way
class _Unwatched(NamedTuple):
    unused: int = 0  # numba finds no methods on an empty tuple

    def advance(self, cases: float) -> None:
        """Compiled code can neither report nor be cancelled."""


def compile_grower(settings: Settings) -> Callable[..., None]:
    """`grow`, for the parts that a fold has with these settings. It reports once, at its end."""
    types = tuple(map(numba.typeof, _unwatched(*_any_fold(settings))))
    compiled = kernel(types, f"_{settings.method}")(grow)

    def grow_compiled(root: Branch, values: Floats, searcher: Any, *others: Any) -> None:
        compiled(*_unwatched(root, values, searcher, *others))
        searcher.watcher.advance(searcher.sample.w.sum())

    return grow_compiled


def _unwatched(root: Branch, values: Floats, searcher: Any, *others: Any) -> tuple:
    return root, values, searcher._replace(watcher=_Unwatched()), *others


def _any_fold(settings: Settings) -> tuple:
    """Arguments for `grow`. Their types are the same for every table, so one row will do."""
    ones = np.ones(1)
    cases = encode([Column("x")], np.ones((1, 1)), np.ones(1, np.int64), SamplingDesign(ones, ones))
    sample = make_sample(ones > 0, cases.sampling)
    design, watcher = build_design(cases, settings, lambda: None), Watcher(lambda _: None)
    searcher, ranker = choose_parts(Job(cases, design, sample, settings, ones, False, 1.0, watcher))
    keeper = start_fold(cases.ranks, scales_of(cases), design.values, NOTHING.rows, False, 1, 1)
    return root_of(searcher), design.values, searcher, ranker, keeper, 1, None
