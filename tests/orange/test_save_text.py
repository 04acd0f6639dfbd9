import os
import stat
import sys

import pytest

from orangecontrib.lrt.export.saving import save_text

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions and links")


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "model.py").write_text("before")
    return tmp_path / "model.py"


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_save_text_keeps_permissions(path, mode):
    path.chmod(mode)
    save_text(path, "after")
    assert (path.read_text(), get_mode(path)) == ("after", mode)


def test_save_text_keeps_owner(path):
    if os.geteuid():
        pytest.skip("only root can change a file's owner")
    os.chown(path, 1234, 5678)
    save_text(path, "after")
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


def test_save_text_new_file_follows_umask(tmp_path):
    previous_umask = os.umask(0o027)
    try:
        save_text(tmp_path / "new.py", "after")
    finally:
        os.umask(previous_umask)
    assert get_mode(tmp_path / "new.py") == 0o640


@pytest.mark.parametrize("target_name", ["model.py", "absent.py"])
def test_save_text_follows_symbolic_link(path, target_name):
    link = path.parent / "links" / "link.py"
    link.parent.mkdir()
    link.symlink_to(f"../{target_name}")
    save_text(link, "after")
    assert link.is_symlink()
    assert path.with_name(target_name).read_text() == "after"


def test_save_text_link_loop(tmp_path):
    link = tmp_path / "loop.py"
    link.symlink_to(link.name)
    with pytest.raises(OSError, match="symbolic links"):
        save_text(link, "after")


def test_save_text_write_protected_file(path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write to any file
    with pytest.raises(PermissionError):
        save_text(path, "after")
    assert path.read_text() == "before"


def test_save_text_failed_write(path):
    with pytest.raises(UnicodeEncodeError):
        save_text(path, "\ud800")
    assert [(file, file.read_text()) for file in path.parent.iterdir()] == [(path, "before")]
