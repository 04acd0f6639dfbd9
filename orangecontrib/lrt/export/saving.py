"""Writing a user's file atomically."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path
from uuid import uuid4


def save_text(path: Path, text: str) -> None:
    """Write `text` to `path` as UTF-8, completely or not at all.

    A symbolic link is followed. An existing file keeps its permissions, and its owner and group
    where the system allows that. A new file gets the permissions that the umask leaves.
    """
    try:
        previous = path.stat()
    except FileNotFoundError:
        previous = None
    if previous and not stat.S_ISREG(previous.st_mode):  # a device or a pipe must not be replaced
        path.write_text(text, encoding="utf-8")
        return
    if previous and not os.access(path, os.W_OK):  # os.replace would ignore the write protection
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))

    target_path = path.resolve()
    # Not by tempfile: on Windows it hangs in a read-only directory, and it ignores the umask.
    temporary_path = target_path.with_name(f"{uuid4().hex}.tmp")
    try:
        temporary_path.touch(0o600 if previous else 0o666, exist_ok=False)
        temporary_path.write_text(text, encoding="utf-8")
        if previous:
            _copy_permissions(previous, temporary_path)
        os.replace(temporary_path, target_path)
    finally:
        temporary_path.unlink(missing_ok=True)


def _copy_permissions(source: os.stat_result, path: Path) -> None:
    # Only root may set the owner, and a file system such as FAT has no permissions to set.
    if hasattr(os, "chown"):
        for owner, group in (-1, source.st_gid), (source.st_uid, -1):
            with suppress(OSError):
                os.chown(path, owner, group)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(source.st_mode))
