"""Running pure tasks side by side."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from heapq import heappop, heappush
from threading import Condition, Lock
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads the BLAS that the kernels call, for the controller to find)
from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

# Rows. On fewer, threads only queue for the interpreter, which NumPy's calls need more often.
THREADS_FROM, NUMPY_THREADS_FROM = 500, 40_000


def threads_for(n_jobs: int | None, rows: int, compiled: bool = True) -> int | None:
    return n_jobs if rows >= (THREADS_FROM if compiled else NUMPY_THREADS_FROM) else 1


def once(task: Callable[[], Result]) -> Callable[[], Result]:
    """The task's result, which the first thread to ask for it works out."""
    lock, waiting, results = Lock(), [task], []

    def result() -> Result:
        with lock:
            if waiting:
                results.append(waiting[0]())
                waiting.clear()  # and with it what only the task needed
        return results[0]

    return result


def run_all(tasks: Sequence[Callable[[], Result]], n_jobs: int | None) -> list[Result]:
    """The tasks' results, in order. No thread outlives the call, even if a task raises."""
    threads = min(effective_n_jobs(n_jobs), len(tasks))
    if threads <= 1:
        return [task() for task in tasks]
    # The caller works too, as the allocator keeps the memory that a thread has freed for it alone.
    executor = ThreadPoolExecutor(threads - 1, thread_name_prefix="lrt-fit")
    try:
        futures = dict(enumerate(map(executor.submit, tasks[1:]), 1))
        own = {0: tasks[0]()} | {at: tasks[at]() for at in futures if futures[at].cancel()}
        return [own[at] if at in own else futures[at].result() for at in range(len(tasks))]
    finally:
        executor.shutdown(cancel_futures=True)


class Backlog:
    """Tasks that may add others, for any number of threads to work off, the largest first."""

    def __init__(self, first: Callable[[], None]) -> None:
        self._changed, self._running, self._failed = Condition(), 0, False
        self._waiting = [(0, 0, first)]

    def add(self, task: Callable[[], None], size: int) -> None:
        with self._changed:
            heappush(self._waiting, (-size, id(task), task))
            self._changed.notify()

    def work(self) -> None:
        """Return when no task is left, and none runs that could add one; or when one has failed."""
        while task := self._next():
            try:
                task()
            except BaseException:
                self._failed = True
                raise
            finally:
                with self._changed:
                    self._running -= 1
                    self._changed.notify_all()

    def _next(self) -> Callable[[], None] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or not self._running)
            if self._failed or not self._waiting:
                return None
            self._running += 1
            return heappop(self._waiting)[-1]


class _SerialBlas:
    """Holds BLAS to one thread while any fit runs: its own threads would compete with ours, and
    would make the last digits depend on their number."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._fits = 0
        self._limit = ExitStack()

    @cached_property
    def _controller(self) -> ThreadpoolController:
        return ThreadpoolController()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._fits:
                self._limit.enter_context(self._controller.limit(limits=1, user_api="blas"))
            self._fits += 1
        try:
            yield
        finally:
            with self._lock:
                self._fits -= 1
                if not self._fits:
                    self._limit.close()


serial_blas = _SerialBlas()
