"""Line input and atomic output for paths and file objects. A .gz suffix selects gzip."""

import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from arff_io.errors import ArffError

type PathOrFile = str | os.PathLike[str] | IO[str] | IO[bytes]

MAX_LINE_LENGTH = 2**27


def get_file_name(file: PathOrFile) -> str:
    """Return the name of `file` for error messages."""
    if isinstance(file, str | os.PathLike):
        return os.fspath(file)
    name = getattr(file, "name", None)
    return name if name and isinstance(name, str) else "<stream>"


def _is_gzip(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(".gz")


class LineReader:
    """Yields newline-terminated lines. `line_number` is that of the last line yielded."""

    def __init__(self, file: PathOrFile, encoding: str) -> None:
        self.name, self.line_number, self._encoding = get_file_name(file), 0, encoding
        try:
            "".encode(encoding)
        except LookupError:
            raise ArffError(f"There is no text encoding called {encoding!r}.") from None
        self._stream: Any
        self.close: Callable[[], object]
        if isinstance(file, str | os.PathLike):
            self._stream = (gzip.open if _is_gzip(file) else open)(file, "rt", encoding=encoding)
            self.close = self._stream.close
        elif isinstance(file.read(0), bytes):
            self._stream = _NonClosingTextWrapper(file, encoding=encoding)  # type: ignore[arg-type]
            self.close = self._stream.close
        elif encoding != "utf-8":
            raise ArffError(
                "The file is already open as text, so `encoding` cannot apply.", self.name
            )
        else:
            self._stream, self.close = file, lambda: None

    def __iter__(self) -> Iterator[str]:
        try:
            while line := self._stream.readline(MAX_LINE_LENGTH + 1):
                self.line_number += 1
                if len(line) > MAX_LINE_LENGTH:
                    raise self.make_error(
                        f"The line is longer than {MAX_LINE_LENGTH:,} characters."
                    )
                if self.line_number == 1:
                    line = line.removeprefix("\ufeff")
                yield line if line.endswith("\n") else line + "\n"
        except UnicodeError as error:
            # The decoder reads ahead, so count the lines in its buffer before the invalid byte.
            prefix = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            raise self.make_error(
                f"The text is not {getattr(self._stream, 'encoding', self._encoding)}. "
                "Specify the file's encoding, such as cp1252 or utf-16.",
                self.line_number + 1 + prefix.count(b"\n"),
            ) from error
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ArffError(
                f"The gzip data is invalid or truncated ({error}).", self.name
            ) from None

    def make_error(self, reason: str, line: int | None = None) -> ArffError:
        """Return an `ArffError` located at `line`, by default the last line yielded."""
        return ArffError(reason, self.name, line or self.line_number or None)


class _NonClosingTextWrapper(io.TextIOWrapper):
    """Decodes the caller's binary file, and leaves it open."""

    def close(self) -> None:
        """Do nothing, because the caller owns the file."""


@contextmanager
def open_output(file: PathOrFile) -> Iterator[Callable[[bytes], object]]:
    """Yield a function that writes UTF-8 bytes. A path is replaced atomically on success."""
    if not isinstance(file, str | os.PathLike):
        stream: Any = file
        is_text = isinstance(file, io.TextIOBase) or hasattr(file, "encoding")
        yield (lambda data: stream.write(data.decode())) if is_text else stream.write
        return
    target = Path(file).resolve()
    if target.exists() and not target.is_file():
        raise ArffError("The path exists and is not a regular file.", get_file_name(file))
    temporary_path = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        with ExitStack() as stack:
            try:
                stream = stack.enter_context(temporary_path.open("xb"))
            except OSError as error:
                raise OSError(error.errno, error.strerror, get_file_name(file)) from None
            if target.exists():
                temporary_path.chmod(target.stat().st_mode)
            if _is_gzip(file):
                # An empty name and mtime=0 make the output reproducible.
                stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
            yield stream.write
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)
