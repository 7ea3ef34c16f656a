"""Opening and decoding of one input file, plain or compressed."""

import bz2
import codecs
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path, PurePath
from typing import IO, Any

from wekafs.corpus import limits
from wekafs.corpus.readers.archives import InputFile, translate_read_errors
from wekafs.errors import WekafsError

_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
_MAX_DEFLATE_RATIO = 1032
_BLOCK_SIZE = 1 << 15


def get_input_file(path: Path) -> InputFile:
    """Wrap `path`, which must be a regular file because some formats are read twice."""
    with translate_read_errors(path):
        file = InputFile.from_path(str(path), (str(path),))
    if not path.is_file():
        raise WekafsError(f"Cannot read {path}: it is not a regular file.")
    return file


def find_sidecar(path: str) -> InputFile | None:
    """Return the file `path` or a compressed version of it, if one exists."""
    candidates = (Path(path + suffix) for suffix in ("", *_DECOMPRESSORS))
    return next(map(get_input_file, filter(Path.is_file, candidates)), None)


def remove_compression_suffix(name: str) -> str:
    """Return "News.csv" for "News.csv.xz", and any uncompressed `name` unchanged."""
    suffix = PurePath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in _DECOMPRESSORS else name


def get_suffix(name: str) -> str:
    """Return the suffix that identifies the format: ".csv" for "News.CSV.gz"."""
    return PurePath(remove_compression_suffix(name)).suffix.lower()


def get_codec(encoding: str) -> str:
    """Return the codec for `encoding`. The codec for UTF-8 skips a byte-order mark."""
    try:
        "".encode(encoding)
        name = codecs.lookup(encoding).name
    except LookupError, ValueError:
        raise WekafsError(
            f"Unknown encoding {encoding!r}. Common ones are utf-8, cp1252, latin-1 and utf-16."
        ) from None
    return "utf-8-sig" if name == "utf-8" else name


def describe_unused_encoding(encoding: str, input_description: str) -> list[str]:
    """Return a note if a non-default `encoding` is ignored. It may apply to another input."""
    note = f"`encoding` is not used for {input_description}, whose encoding is fixed."
    return [] if get_codec(encoding) == "utf-8-sig" else [note]


def make_decoding_error(name: str, encoding: str) -> WekafsError:
    return WekafsError(
        f"{name} is not {encoding} text. If it is text, specify its encoding with `encoding` "
        "(Windows programs often write cp1252 or utf-16), or save it as UTF-8."
    )


@contextmanager
def open_binary(file: InputFile) -> Iterator[IO[bytes]]:
    """Open `file` for reading bytes, decompressing it if its suffix says so."""
    with translate_read_errors(file.name), ExitStack() as stack:
        stream = stack.enter_context(file.open())
        if (suffix := PurePath(file.name).suffix.lower()) in _DECOMPRESSORS:
            stream = stack.enter_context(_DECOMPRESSORS[suffix](stream))
            # Only gzip has a useful upper bound on its compression ratio.
            if suffix != ".gz" or file.size * _MAX_DEFLATE_RATIO > limits.MAX_UNCOMPRESSED_SIZE:
                size = stream.seek(limits.MAX_UNCOMPRESSED_SIZE + 1)
                limits.check_uncompressed_size(size, file.name)
                stream.seek(0)
        yield stream


def _read_blocks(stream: IO[bytes], name: str, encoding: str, size: int) -> Iterator[list[str]]:
    """Yield the lines of each block of at least `size` characters. `stream` is left open."""
    text, line_count = io.TextIOWrapper(stream, encoding=get_codec(encoding)), 0
    try:
        while block := text.read(size) + text.readline(limits.MAX_DOCUMENT_SIZE + 1):
            lines = io.StringIO(block).readlines()
            if not line_count and lines[0].count("\0") > 1:
                raise make_decoding_error(name, encoding)
            if len(block) > limits.MAX_DOCUMENT_SIZE:
                for number, line in enumerate(lines, line_count + 1):
                    limits.check_document_size(len(line), f"Line {number:,} of {name}")
            if "\ufeff" in block:  # Concatenated files each start with a byte-order mark.
                lines = [line.removeprefix("\ufeff") or "\n" for line in lines]
            line_count += len(lines)
            yield lines
    except UnicodeError as error:
        raise make_decoding_error(name, encoding) from error
    finally:
        if not stream.closed:
            text.detach()


def read_stream_lines(stream: IO[bytes], name: str, encoding: str) -> Iterator[str]:
    """Yield each line of `stream` as soon as it arrives, with universal newlines."""
    return chain.from_iterable(_read_blocks(stream, name, encoding, 0))


def read_lines(file: InputFile, encoding: str) -> Iterator[str]:
    """Yield the lines of `file`, with universal newlines."""

    def generate_blocks() -> Iterator[list[str]]:
        with open_binary(file) as stream:
            yield from _read_blocks(stream, file.name, encoding, _BLOCK_SIZE)

    return chain.from_iterable(generate_blocks())


def decode_text(content: bytes, name: str, encoding: str) -> str:
    """Decode a whole document, with universal newlines."""
    try:
        text = io.TextIOWrapper(io.BytesIO(content), get_codec(encoding)).read()
    except UnicodeError as error:
        raise make_decoding_error(name, encoding) from error
    if text.count("\0", 0, 100) > 1:
        raise make_decoding_error(name, encoding)
    return text
