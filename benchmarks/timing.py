"""Timing a piece of work."""

import time
from collections.abc import Callable


def seconds(
    work: Callable[[], object], repeats: int = 2, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The best of so many runs."""
    return min(timed(work, clock)[0] for _ in range(repeats))


def timed(
    work: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> tuple[float, object]:
    """One run's seconds, and its result."""
    start = clock()
    result = work()
    return clock() - start, result
