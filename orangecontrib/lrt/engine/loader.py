"""Imports the compiled stages that a fit needs, as neither start-up nor predicting needs any."""

import gc
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from threading import Lock, Thread

from .settings import Settings
from .shutdown import guard_llvm_calls, raise_if_delaying_exit

_METHODS = {
    "guide": ("selection.guide_evidence",),
    "lotus": ("selection.lotus",),
    "mob": ("selection.mob",),
    "cart": ("cart.greedy",),
}
_NODE_MODELS = {
    "simple": ("node_models.simple",),
    "constant": ("node_models.simple",),
    "multiple": ("node_models.multiple",),
    "stepwise": ("node_models.multiple", "node_models.stepwise"),
}
_ASIDE = ("search.", "node_models.", "forest.", "validate")  # about half of the work
_IMPORTING = Lock()  # numba compiles one function at a time anyway


def compiled_grower(settings: Settings) -> str | None:
    """The module that has `grow_compiled` for the folds, if all their parts can be compiled."""
    if settings.method == "cart":
        return "cart.folds" if settings.prune else None
    is_default = settings.method == "guide" and not (settings.textbook or settings.many_terms)
    return "guide_folds" if is_default and settings.prune else None


def kernel_modules(settings: Settings) -> tuple[str, ...]:
    """The modules behind `fit` and the parts that `methods.choose_parts` takes."""
    has_own_model = settings.method in ("mob", "cart")
    models = () if has_own_model else _NODE_MODELS[settings.node_model]
    grower = filter(None, [compiled_grower(settings)])
    forest = ("forest.pilot",) * (settings.method == "guide")
    # In this order, the two processes of a first fit wait the least for each other.
    shared = "search.grouping", "methods", "grow", "fold_tree"
    return (*_METHODS[settings.method], *shared, *models, *grower, *forest, "validate", "fit")


def _import(modules: tuple[str, ...]) -> None:
    with _IMPORTING, _no_collecting(), guard_llvm_calls(), ExitStack() as stack:
        # Only GUIDE's first fit has enough to compile for that to pay.
        is_first = "forest.pilot" in modules and f"{__package__}.forest.pilot" not in sys.modules
        aside = [own for own in modules if is_first and own.startswith(_ASIDE)]
        if aside:
            from .second_compiler import compiling_aside

            wait_for_next = stack.enter_context(compiling_aside(aside))
        for module in modules:
            if module in aside:
                wait_for_next()
            import_module(f"{__package__}.{module}")
            gc.collect(0)  # or the garbage of all the modules would delay an exit by a second


@contextmanager
def _no_collecting() -> Iterator[None]:
    """The compiler's many objects would set off full collections, for a tenth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@cache
def _start(modules: tuple[str, ...]) -> Future:
    future: Future = Future()

    def run_import() -> None:
        try:
            _import(modules)
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(None)

    # In a thread of its own, so that a cancelled fit neither waits for the compiler nor wastes it.
    # Exit would wait for an executor's thread, and does not wait for a daemon.
    Thread(target=run_import, name="lrt-compile", daemon=True).start()
    return future


def load_modules(modules: tuple[str, ...], waiting: Callable[[], object]) -> None:
    """Compile their kernels, or read them from numba's cache. `waiting` may cancel by raising."""
    future = _start(modules)
    while not future.done():
        waiting()
        raise_if_delaying_exit()
        wait([future], timeout=0.05)
    if future.exception():  # it may have been transient, such as a lack of memory
        _start.cache_clear()
    future.result()


def load_kernels(waiting: Callable[[], object], settings: Settings | None = None) -> None:
    """Load what a tree with these settings needs, or one with the defaults."""
    load_modules(kernel_modules(settings or Settings()), waiting)
