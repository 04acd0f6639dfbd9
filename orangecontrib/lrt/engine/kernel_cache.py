"""numba's cache of compiled kernels: its directory, its file names and its integrity."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any
from uuid import uuid4

import numba
from platformdirs import user_cache_path

PROJECT = "Orange3-LRT"
BESIDE_THE_CODE = Path(__file__).with_name("__pycache__")
_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_DIGEST = sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:8]


def is_writable(folder: Path) -> bool:
    # On Windows, os.access ignores permissions, and tempfile, which numba would ask, trusts it:
    # in a read-only installation it tries two billion names.
    probe = folder / uuid4().hex
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError:
        return False
    return True


def choose_folder() -> bool:
    """Point numba at a folder that it can write to. With none, each process must compile."""
    if numba.config.CACHE_DIR and is_writable(Path(numba.config.CACHE_DIR)):
        return True
    if is_writable(BESIDE_THE_CODE):
        return True
    users_own = user_cache_path(PROJECT, appauthor=False)
    if not is_writable(users_own):
        return False
    numba.config.CACHE_DIR = str(users_own)
    return True


def name_by_source(function: Callable, variant: str) -> None:
    """numba names its files by the function, and watches only that function's source file. An
    upgrade leaves them behind, and may have changed a helper or a constant in another file."""
    function.__qualname__ = f"{function.__name__}{variant}-{_DIGEST}"


def compile_with_cache(function: Callable, signature: Any, options: dict[str, Any]) -> Any | None:
    """Return a dispatcher for `signature`, read from intact cache files or else compiled.

    A failure to write the cache is ignored. The result is None if the cache cannot be used at all.
    """
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # numba can create a file in none of its directories
        return None
    entry = _CacheEntry(Path(dispatcher.stats.cache_path), function)
    # numba keeps the compiled function if only writing it fails, as on a full disk.
    with suppress(OSError):
        if not entry.is_intact():
            entry.delete_files()
        dispatcher.compile(signature)
        if not dispatcher.stats.cache_hits:
            entry.write_checksum()
    if not dispatcher.signatures:
        return None
    dispatcher.disable_compile()
    return dispatcher


class _CacheEntry:
    """The index and data files of one kernel, and their checksum.

    numba does not validate these files, and would execute machine code with altered bytes.
    """

    def __init__(self, directory: Path, function: Callable) -> None:
        self._directory = directory
        self._prefix = f"{Path(function.__code__.co_filename).stem}.{function.__qualname__}"
        self._checksum_path = directory / f"{self._prefix}.sha256"

    def is_intact(self) -> bool:
        try:
            return self._checksum_path.read_bytes() == self._compute_checksum()
        except OSError:
            return False

    def delete_files(self) -> None:
        for path in self._checksum_path, *self._list_files():
            path.unlink(missing_ok=True)

    def write_checksum(self) -> None:
        self._checksum_path.write_bytes(self._compute_checksum())

    def _list_files(self) -> list[Path]:
        return sorted(self._directory.glob(f"{self._prefix}-*.nb[ic]"))

    def _compute_checksum(self) -> bytes:
        return b"".join(sha256(path.read_bytes()).digest() for path in self._list_files())
