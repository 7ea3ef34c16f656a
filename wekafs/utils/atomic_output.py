"""Atomic writing of output files, which never overwrite an input."""

import errno
import os
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wekafs.errors import WekafsError

type PathLike = str | os.PathLike[str]
_CLOSE_FILE_HINT = ". If it is open in another program, close it"


def check_output(
    path: PathLike, inputs: Iterable[PathLike] = (), *, is_directory: bool = False
) -> None:
    """Reject, before any long computation, a `path` that is unwritable or overwrites `inputs`."""
    target = Path(path).resolve()
    for source in map(Path, inputs):
        if not source.exists():
            continue
        if target.exists() and target.samefile(source):
            raise WekafsError(f"The output {path} is also an input. Choose another name.")
        if target.is_relative_to(source.resolve()):
            raise WekafsError(f"The output {path} lies inside the input {source}. Put it outside.")
    if target.exists() and not (target.is_dir() if is_directory else target.is_file()):
        raise WekafsError(
            f"The output {path} exists and is not a {'directory' if is_directory else 'file'}."
        )
    if target.exists() and not os.access(target, os.W_OK):
        raise WekafsError(f"Cannot write {path}: it is read-only.")
    if sys.platform == "win32" and target.is_file():
        try:
            # Windows cannot rename an open file, even to its own name.
            target.rename(target)
        except PermissionError as error:
            raise WekafsError(f"Cannot write {path}: {error.strerror}{_CLOSE_FILE_HINT}.") from None
    parent = (
        next(ancestor for ancestor in (target, *target.parents) if ancestor.exists())
        if is_directory
        else target.parent
    )
    if not parent.is_dir():
        raise WekafsError(f"Cannot write {path}: there is no directory {parent}.")
    if not os.access(parent, os.W_OK):
        raise WekafsError(f"Cannot write {path}: the directory {parent} is read-only.")


@contextmanager
def open_atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, and rename it to `path` on success."""
    target = Path(path).resolve()
    temporary_path = target.with_name(f".{uuid.uuid4().hex[:8]}{''.join(target.suffixes[-2:])}")
    try:
        yield temporary_path
        if target.exists():
            temporary_path.chmod(target.stat().st_mode)
        temporary_path.replace(target)
    except OSError as error:
        # Report `path`, not the temporary file. A full disk reports no filename.
        is_disk_full = error.filename is None and error.errno in (errno.ENOSPC, errno.EFBIG)
        if not is_disk_full and str(error.filename) != str(temporary_path):
            raise
        is_locked = isinstance(error, PermissionError) and error.filename2 is not None
        advice = _CLOSE_FILE_HINT if is_locked else ""
        raise OSError(error.errno, f"{error.strerror}{advice}", os.fspath(path)) from error
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def write_text(path: PathLike, text: str) -> None:
    """Write `text` atomically, in UTF-8 whatever the locale."""
    with open_atomic_path(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="")
