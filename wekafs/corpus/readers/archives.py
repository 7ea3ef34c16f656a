"""Iteration over the files of a directory, a zip or a tar, without extracting to disk."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Self

from wekafs.corpus import limits
from wekafs.errors import WekafsError

type PathParts = tuple[str, ...]

_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")
_SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini", "icon\r", "__pycache__", "info.plist"}


@dataclass(frozen=True)
class InputFile:
    """A file on disk or an archive member. A member is valid only until the iterator advances."""

    parts: PathParts
    size: int
    open: Callable[[], IO[bytes]]

    @classmethod
    def from_path(cls, path: str, parts: PathParts) -> Self:
        return cls(parts, os.stat(path).st_size, lambda: open(path, "rb"))

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    def read_bytes(self) -> bytes:
        limits.check_document_size(self.size, self.name)
        with self.open() as stream:
            return stream.read()


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_ARCHIVE_SUFFIXES) and not path.is_dir()


@contextmanager
def translate_read_errors(name: object) -> Iterator[None]:
    """Convert file system and decompression errors to `WekafsError`."""
    try:
        yield
    except (
        EOFError,
        zlib.error,
        lzma.LZMAError,
        zstd.ZstdError,
        tarfile.TarError,
        zipfile.BadZipFile,
    ) as error:
        raise WekafsError(
            f"Cannot read {name}: it is corrupt, or its format does not match its suffix."
        ) from error
    except NotImplementedError as error:
        raise WekafsError(
            f"Cannot read {name}: its compression method is not supported. Extract it first."
        ) from error
    except OSError as error:
        raise WekafsError(
            f"Cannot read {error.filename or name}: {error.strerror or error}."
        ) from error


def walk_files(path: Path) -> Iterator[InputFile]:
    """Yield the non-hidden files in `path`: in stored order for a tar, else sorted by path."""
    if path.is_dir():
        yield from _walk_directory(str(path), (), frozenset())
        return
    total_size = 0
    for file in _walk_zip(path) if path.suffix.lower() == ".zip" else _walk_tar(path):
        total_size += file.size
        limits.check_uncompressed_size(total_size, str(path))
        if file.parts and not any(map(_is_hidden, file.parts)):
            yield file


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _SYSTEM_FILES


def _walk_directory(path: str, parts: PathParts, ancestors: frozenset[str]) -> Iterator[InputFile]:
    real_path = os.path.realpath(path)
    if real_path in ancestors:  # A symbolic link cycle.
        return
    for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
        if _is_hidden(entry.name):
            continue
        if entry.is_dir():
            yield from _walk_directory(entry.path, (*parts, entry.name), ancestors | {real_path})
        elif entry.is_file() or entry.is_symlink():
            yield InputFile.from_path(entry.path, (*parts, entry.name))


def _split_path(name: str) -> PathParts:
    return tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def _open_zip(path: Path) -> zipfile.ZipFile:
    """macOS writes UTF-8 names without setting the flag. Other tools use code page 437."""
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(path)


def _walk_zip(path: Path) -> Iterator[InputFile]:
    with _open_zip(path) as archive:
        members = [info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))]
        limits.check_uncompressed_size(sum(info.file_size for info in members), str(path))
        for info in sorted(members, key=lambda info: _split_path(info.filename)):
            if info.flag_bits & 1:
                raise WekafsError(f"{path} has a password. Extract it, and pass the directory.")
            yield InputFile(_split_path(info.filename), info.file_size, partial(archive.open, info))


def _walk_tar(path: Path) -> Iterator[InputFile]:
    with tarfile.open(path) as archive:
        for info in archive:
            if info.isfile() or info.islnk() or info.issym():
                open_member = partial(_open_tar_member, archive, info)
                yield InputFile(_split_path(info.name), info.size, open_member)


def _open_tar_member(archive: tarfile.TarFile, info: tarfile.TarInfo) -> IO[bytes]:
    with suppress(KeyError, RecursionError):
        if stream := archive.extractfile(info):
            return stream
    raise WekafsError(f"{info.name} in {archive.name!s} is a broken link.")
