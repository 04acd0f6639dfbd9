"""A second process that compiles some modules into numba's cache, as numba uses a single core."""

import atexit
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import numba
from joblib import cpu_count

from .compiled import CAN_CACHE, kernel, was_cached

_PROGRAM = """
import gc, importlib, json, os, sys, threading, time

def exit_with_parent():  # a write fails once the parent has ended, even if it was killed
    try:
        while os.write(1, b"."):
            time.sleep(0.1)
    finally:
        os._exit(1)

threading.Thread(target=exit_with_parent, daemon=True).start()
gc.disable()
sys.path[:], modules = json.loads(sys.argv[1])
for module in modules:
    importlib.import_module(module)
    print(flush=True)
"""


@kernel("i8")
def _mark(number: int) -> int:
    """Only in the cache if this numba has been here before, with this code."""
    return number


@contextmanager
def compiling_aside(modules: Sequence[str]) -> Iterator[Callable[[], object]]:
    """Gives a function that waits for the next of the modules. With a warm cache, nothing starts.

    Whatever the process fails to do, importing the module then does.
    """
    with ExitStack() as stack:
        child = None
        # A frozen program's executable is that program, and not Python.
        is_possible = CAN_CACHE and cpu_count() > 1 and not hasattr(sys, "frozen")
        if is_possible and not was_cached(_mark):
            with suppress(OSError):
                child = stack.enter_context(_start(modules))
                stack.callback(child.kill)
                atexit.register(child.kill)  # exit does not unwind a daemon thread
        yield child.stdout.readline if child and child.stdout else lambda: None


def _start(modules: Sequence[str]) -> subprocess.Popen:
    names = [f"{__package__}.{module}" for module in modules]
    path = [own for own in sys.path if isinstance(own, str)]  # Python ignores any others
    return subprocess.Popen(
        [sys.executable or "", "-P", "-c", _PROGRAM, json.dumps([path, names])],
        bufsize=0,  # a buffer's lock, held by a daemon thread, can abort the exit
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"NUMBA_CACHE_DIR": numba.config.CACHE_DIR},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
