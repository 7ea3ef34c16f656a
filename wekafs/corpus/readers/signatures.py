"""Identification of a file's format from its first bytes, if its suffix has no reader."""

import codecs
import re
from collections.abc import Iterable

from wekafs.corpus.options import ReadOptions
from wekafs.corpus.readers.archives import InputFile
from wekafs.corpus.readers.files import get_codec, get_suffix, open_binary
from wekafs.errors import WekafsError

_PREFIX_SIZE = 1 << 14
_SUPPORTED_FORMATS = (
    "wekafs reads CSV, TSV, xlsx, JSON, JSON Lines, Parquet, ARFF, XRFF, Orange, fastText, "
    "LibSVM, MATLAB, Matrix Market and CLUTO files, and directories of documents."
)
_UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x1a]")
_NUMBER = rb"[-+]?\d[\d.eE+-]*+"
_LIBSVM_LINE = re.compile(
    rb"(?:%s(?:,%s)*+(?!:))?(?:\s*+(?:qid|\d++):[-+\d.eE]++)*+" % (_NUMBER, _NUMBER)
)
_DESCRIPTION_BY_SUFFIX = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "a spreadsheet. Save it as .xlsx"),
    **dict.fromkeys((".pdf", ".doc", ".docx", ".odt", ".rtf"), "a document. Save it as .txt"),
    **dict.fromkeys((".7z", ".rar"), "an archive. Decompress it first"),
    ".msg": "an Outlook message. Save it as .eml",
    ".sql": "an SQL script",
}
#: The first matching pattern describes the file.
_BINARY_SIGNATURES = (
    (rb"\x1f\x8b", "gzip data. Its name must end in .gz exactly once"),
    (rb"BZh\d1AY&SY", "bzip2 data. Its name must end in .bz2 exactly once"),
    (rb"\xfd7zXZ", "xz data. Its name must end in .xz exactly once"),
    (rb"\x28\xb5\x2f\xfd", "Zstandard data. Its name must end in .zst exactly once"),
    (rb"PK\x03\x04", "a zip archive or an Office file. Its suffix must be .zip or .xlsx"),
    (rb"(?s).{257}ustar[\0 ]", "a tar archive. Its suffix must be .tar"),
    (rb"PAR1\x15", "Parquet. Its suffix must be .parquet"),
    (rb"\xd0\xcf\x11\xe0", "a legacy or password-protected Office file. Save it as .xlsx"),
    (rb"%PDF-", "a PDF document"),
    (rb"\{\\rtf", "an RTF document"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image"),
    (rb"SQLite format 3\0", "an SQLite database"),
    (rb"\x89HDF", "an HDF5 file"),
    (rb"\x93NUMPY", "a NumPy array"),
    (rb"\x80[\x02-\x05]", "a Python pickle"),
    (rb"ARROW1\0|FEA1|\xff\xff\xff\xff", "an Arrow or Feather file"),
    (rb"\xac\xed\0\x05", "a serialized Java object, such as a Weka model"),
    (rb"RD[ABX]\d\n|X\n\0\0", "an R data file"),
    (rb"\$FL[23]@", "an SPSS file"),
    (rb"<stata_dta>", "a Stata file"),
    (rb"%!PS", "a PostScript document"),
)
_TEXT_SIGNATURES = (
    (rb"(?i)(?:\s*+%.*+)*+\s*+@relation\s", "ARFF. Its suffix must be .arff"),
    (rb'\s*+(?:\[\s*+)?\{\s*+"[^"\n]*"\s*:', "JSON. Change its suffix to .jsonl or .json"),
    (rb"(?:(?:#.*|---|version:.*|)\r?\n)*+nlu:\s", "Rasa's training data in YAML"),
)
#: Patterns that a document may match too, so they do not apply to prediction input.
_MARKUP_SIGNATURES = (
    (rb"(?i)\s*+<(?:!doctype html|html)[\s>]", "a web page"),
    (rb"\s*+<\?xml\s|\s*+<!DOCTYPE\s", "XML"),
)
_MARKUP_BY_SUFFIX = {
    ".xml": "XML",
    ".sgm": "SGML",
    ".yml": "YAML",
    ".yaml": "YAML",
    ".toml": "TOML",
}


def read_prefix(file: InputFile) -> bytes:
    """Return the first bytes of `file` after decompression, without a UTF-8 byte-order mark."""
    with open_binary(file) as stream:
        return stream.read(_PREFIX_SIZE).removeprefix(codecs.BOM_UTF8)


def is_libsvm(prefix: bytes) -> bool:
    """Return whether nearly all lines of `prefix` are labels and index:value pairs."""
    if len(prefix) >= _PREFIX_SIZE - len(codecs.BOM_UTF8):
        prefix = prefix.rpartition(b" ")[0]  # The last pair may be truncated.
    lines = [data for line in prefix.splitlines() if (data := line.partition(b"#")[0].strip())]
    matching = list(filter(_LIBSVM_LINE.fullmatch, lines))
    # A file with a few invalid lines gets the parser's error, instead of being read as prose.
    return len(matching) > 0.8 * len(lines) and any(b":" in line for line in matching)


def _match_signatures(signatures: Iterable[tuple[bytes, str]], prefix: bytes) -> str | None:
    return next((name for pattern, name in signatures if re.match(pattern, prefix)), None)


def describe_binary_format(prefix: bytes, encoding: str) -> str | None:
    """Describe the format of a file that starts with `prefix`, or return None if it may be text."""
    if description := _match_signatures(_BINARY_SIGNATURES, prefix):
        return description
    if prefix.startswith(_UTF16_BOMS) or get_codec(encoding).startswith(("utf-16", "utf-32")):
        return None
    has_control_bytes = len(_CONTROL_BYTE.findall(prefix)) > 2 + len(prefix) / 25
    return "binary data" if has_control_bytes or b"\0" * 4 in prefix[:100] else None


def reject_unsupported_format(name: str, prefix: bytes, options: ReadOptions) -> None:
    """Raise if the file `name`, which starts with `prefix`, is binary or structured data."""
    suffix = get_suffix(name)
    may_be_prose = options.streaming and suffix == ".txt"
    if description := (
        _DESCRIPTION_BY_SUFFIX.get(suffix)
        or describe_binary_format(prefix, options.encoding)
        or _match_signatures(
            _TEXT_SIGNATURES + (() if may_be_prose else _MARKUP_SIGNATURES), prefix
        )
        or _MARKUP_BY_SUFFIX.get(suffix)
    ):
        raise WekafsError(
            f"Cannot read {name}, which seems to be {description}. {_SUPPORTED_FORMATS}"
        )
