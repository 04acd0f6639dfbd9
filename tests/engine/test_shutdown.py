"""Exiting during the first compile, in new processes with an empty kernel cache."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

TIMEOUT = 120  # seconds; only so that a process that hangs fails
PROGRAM = """
import atexit, signal, sys, threading, time
from concurrent.futures import ThreadPoolExecutor

atexit.register(lambda: print("orangecontrib.lrt.engine.fit" in sys.modules))
signal.signal(signal.SIGINT, signal.default_int_handler)
import joblib, psutil
joblib.cpu_count = lambda: 2
from orangecontrib.lrt.engine.loader import load_kernels

is_compiling = threading.Event()

def report_second_process():
    # The first module that the loader imports only once it has started the second process
    if not is_compiling.is_set() and "orangecontrib.lrt.engine.selection" in sys.modules:
        print(psutil.Process().children()[0].pid, flush=True)
        is_compiling.set()

def cancel():
    report_second_process()
    if is_compiling.is_set():
        sys.exit(3)
"""
SCENARIOS = {
    "cancelled": ("load_kernels(cancel)", None, {3}),
    "executor": (
        "ThreadPoolExecutor().submit(load_kernels, report_second_process); is_compiling.wait()",
        None,
        {0},
    ),
    # CPython exits with 1 instead of the signal if another thread has called `exec` meanwhile.
    "interrupted": ("load_kernels(report_second_process)", signal.SIGINT, {-signal.SIGINT, 1}),
}


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_load_kernels_does_not_delay_exit(tmp_path, scenario):
    statement, signal_number, expected_statuses = SCENARIOS[scenario]
    with subprocess.Popen(
        [sys.executable, "-c", PROGRAM + statement],
        stdout=subprocess.PIPE,
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        text=True,
    ) as process:
        second_process_id = int(process.stdout.readline())
        if signal_number:
            process.send_signal(signal_number)
        assert process.wait(TIMEOUT) in expected_statuses
        assert process.stdout.read().strip() == "False"  # the compile was not completed
    wait_until_ended(second_process_id)


def test_compiling_aside_ends_with_killed_parent(tmp_path):
    (tmp_path / "endless.py").write_text(f"import time; time.sleep({2 * TIMEOUT})", "utf-8")
    program = (
        "import os, sys; from orangecontrib.lrt.engine import second_compiler as compiler\n"
        "compiler.__package__ = 'endless'; sys.path.append(sys.argv[1])\n"
        "child = compiler._start(['module']); print(child.pid, flush=True); os._exit(0)"
    )
    wait_until_ended(int(subprocess.check_output([sys.executable, "-c", program, tmp_path])))


def wait_until_ended(process_id):
    """An orphan stays a zombie until init reaps it, which a container's init may never do."""
    deadline = time.monotonic() + TIMEOUT
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
