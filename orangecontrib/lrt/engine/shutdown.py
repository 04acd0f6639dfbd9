"""Lets the process exit promptly and safely while a daemon thread compiles."""

import atexit
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from threading import RLock, current_thread

LLVM_CALL_TIMEOUT = 5.0  # seconds; the longest call takes about 0.5

# A daemon thread can be abandoned in Python code, but not in LLVM, whose static objects are
# destroyed at exit. So exit waits for the current LLVM call, and blocks the next.
_LLVM_CALL_LOCK = RLock()
atexit.register(_LLVM_CALL_LOCK.acquire, timeout=LLVM_CALL_TIMEOUT)


def guard_llvm_calls() -> AbstractContextManager:
    """Return a context in which the current thread's LLVM calls never overlap with exit."""
    from numba.core.event import Event, Listener, install_listener  # numba's documented event API

    thread = current_thread()

    class LockingListener(Listener):
        def on_start(self, event: Event) -> None:
            if current_thread() is thread:
                _LLVM_CALL_LOCK.acquire()

        def on_end(self, event: Event) -> None:
            if current_thread() is thread:
                _LLVM_CALL_LOCK.release()

    return install_listener("numba:llvm_lock", LockingListener())


def raise_if_delaying_exit() -> None:
    """Raise `RuntimeError` if the interpreter is exiting, and waits for the current thread.

    Test and Score fits in such a thread, and has no way to cancel the fit.
    """
    if current_thread().daemon:
        return
    # Executors refuse tasks as soon as exit begins. `atexit` runs only after this thread has ended.
    try:
        with ThreadPoolExecutor(1) as executor:
            executor.submit(lambda: None)
    except RuntimeError as error:
        raise RuntimeError("The fit was cancelled, because Python is exiting.") from error
