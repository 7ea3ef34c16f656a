"""Errors from outputs that cannot be written."""

import errno
import sys
from pathlib import Path

import pytest

from wekafs.errors import WekafsError
from wekafs.utils.atomic_output import check_output, open_atomic_path, write_text


def test_replace_error_names_output_not_temporary_file(tmp_path, monkeypatch):
    def raise_permission_error(source, target):
        raise PermissionError(errno.EACCES, "Access is denied", str(source), None, str(target))

    monkeypatch.chdir(tmp_path)
    write_text("out.csv", "earlier")
    monkeypatch.setattr(Path, "replace", raise_permission_error)
    with pytest.raises(PermissionError, match=r"open in another program.*: 'out\.csv'$"):
        write_text("out.csv", "later")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_full_disk_error_names_output(tmp_path):
    with (
        pytest.raises(OSError, match=r"No space.*out\.csv"),
        open_atomic_path(tmp_path / "out.csv"),
    ):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks open files")
def test_open_output_is_rejected_before_work(tmp_path):
    out = tmp_path / "out.csv"
    write_text(out, "earlier")
    with out.open("rb"), pytest.raises(WekafsError, match="open in another program"):
        check_output(out)
    check_output(out)
    assert out.read_text() == "earlier"
