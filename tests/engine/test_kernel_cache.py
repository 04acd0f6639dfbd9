"""A small kernel, installed with the engine's own decorators, in new processes."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from orangecontrib.lrt import engine
from orangecontrib.lrt.engine import loader

KERNEL = """
from .compiled import kernel
from .part import step

@kernel("int64")
def add_step(x):
    return x + step()

@kernel("int64")
def advance(x):
    return add_step(x)
"""
PART = """
from .compiled import helper

@helper
def step():
    return {step}
"""
USE = """
import pathlib, platformdirs
platformdirs.user_cache_path = lambda *_, **__: pathlib.Path("Zoë's cache").resolve()
from small.compiled import was_cached
from small.whole import advance
print(advance(10), int(was_cached(advance)))
"""
ASIDE = """
import sys
from small import second_compiler
second_compiler.cpu_count = lambda: 2
sys.executable = {python!r}
sys.path.append(pathlib.Path("ignored"))
with second_compiler.compiling_aside(["whole"]) as wait:
    wait()
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "small").mkdir()
    for name in "compiled.py", "kernel_cache.py", "second_compiler.py":
        shutil.copy(Path(engine.__file__).with_name(name), tmp_path / "small")
    (tmp_path / "small" / "whole.py").write_text(KERNEL, "utf-8")
    install(tmp_path, step=1)
    return tmp_path


def install(site, step):
    (site / "small" / "part.py").write_text(PART.format(step=step), "utf-8")


def block(folder):
    """A file in its place stops even root, on any system."""
    folder.touch()


def use(site, first=""):
    """The kernel's answer, and whether it came from the cache."""
    program = USE.replace("from small.whole", first + "from small.whole")
    answer, hits = subprocess.check_output([sys.executable, "-B", "-c", program], cwd=site).split()
    return int(answer), bool(int(hits))


def test_a_read_only_installation_caches_in_the_users_folder(site):
    block(site / "small" / "__pycache__")
    assert [use(site), use(site)] == [(11, False), (11, True)]
    assert list((site / "Zoë's cache").rglob("*.nbi"))


def test_kernels_work_with_nowhere_to_cache(site):
    block(site / "small" / "__pycache__")
    block(site / "Zoë's cache")
    assert use(site) == (11, False)


def test_an_upgrade_that_changes_only_a_helper_compiles_again(site):
    assert use(site) == (11, False)
    assert list((site / "small" / "__pycache__").glob("*.nbi"))
    install(site, step=2)
    assert use(site) == (12, False)


def test_a_cached_kernel_finds_one_that_was_compiled_again(site):
    use(site)
    callees = list((site / "small" / "__pycache__").glob("*add_step*"))
    for path in callees:
        path.unlink()
    assert callees
    assert use(site, "import numba; numba.njit(lambda: 0)()\n") == (11, True)


def alter_bytes(path):
    content = bytearray(path.read_bytes())
    start = len(content) // 8
    content[start : start + 4] = b"\xff" * 4
    path.write_bytes(content)


CORRUPTIONS = {
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "garbage": lambda path: path.write_bytes(b"not a pickle"),
    "altered": alter_bytes,
    "unreadable": lambda path: (path.unlink(), path.symlink_to(path.name)),  # also for root
}


@pytest.mark.parametrize(
    ("suffix", "corruption"),
    [
        ("nbi", "empty"),
        ("nbi", "garbage"),
        ("nbi", "unreadable"),
        ("nbc", "truncated"),
        ("nbc", "altered"),
        ("sha256", "empty"),
    ],
)
def test_kernel_with_damaged_cache_file(site, suffix, corruption):
    use(site)
    (path,) = (site / "small" / "__pycache__").glob(f"*advance*.{suffix}")
    CORRUPTIONS[corruption](path)
    assert [use(site), use(site)] == [(11, False), (11, True)]


def test_kernel_with_undeletable_cache_file(site):
    use(site)
    (path,) = (site / "small" / "__pycache__").glob("*advance*.nbi")
    path.unlink()
    path.mkdir()
    assert use(site) == (11, False)


@pytest.mark.parametrize("max_file_size", [0, 3000], ids=["no index fits", "no data fits"])
def test_kernel_with_full_cache_directory(site, max_file_size):
    pytest.importorskip("resource")
    limit = f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, ({max_file_size}, r.RLIM_INFINITY))"
    assert use(site, f"{limit}\n") == (11, False)
    assert [use(site), use(site)] == [(11, False), (11, True)]


def test_a_second_process_compiles_for_the_first(site):
    (site / "sitecustomize.py").write_text("raise SystemExit", "utf-8")  # which it must not run
    assert use(site, ASIDE.format(python=sys.executable)) == (11, True)


def test_without_a_second_process_the_first_compiles(site):
    assert use(site, ASIDE.format(python=str(site / "absent"))) == (11, False)


def test_a_compiler_that_is_switched_off_is_named(site, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    run = subprocess.run([sys.executable, "-c", USE], cwd=site, capture_output=True, text=True)
    assert "Remove that environment variable" in run.stderr


def test_a_failed_import_is_tried_again(monkeypatch):
    def fail(name):
        raise OSError("No space left on device")

    with monkeypatch.context() as full_disk:
        full_disk.setattr(loader, "import_module", fail)
        with pytest.raises(OSError, match="No space"):
            loader.load_modules(("columns",), lambda: None)
    loader.load_modules(("columns",), lambda: None)
