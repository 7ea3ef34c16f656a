"""The reader for each file format, by suffix or by content."""

import re
from collections.abc import Callable, Mapping

from wekafs.corpus.options import ReadOptions
from wekafs.corpus.readers.archives import InputFile
from wekafs.corpus.readers.excel import read_workbook
from wekafs.corpus.readers.files import get_suffix, read_lines
from wekafs.corpus.readers.jsonlines import read_json
from wekafs.corpus.readers.matlab import read_matlab
from wekafs.corpus.readers.matrices import MatrixSource, read_cluto, read_libsvm, read_matrix_market
from wekafs.corpus.readers.parquet import read_parquet
from wekafs.corpus.readers.rows import RowSource, TextSource
from wekafs.corpus.readers.signatures import is_libsvm, read_prefix, reject_unsupported_format
from wekafs.errors import WekafsError

type MatrixReader = Callable[[InputFile, ReadOptions], MatrixSource]

_READERS: Mapping[str, Callable[[InputFile, ReadOptions], RowSource]] = frozendict(
    {
        ".parquet": read_parquet,
        ".xlsx": read_workbook,
        ".xlsm": read_workbook,
        ".jsonl": read_json,
        ".ndjson": read_json,
        ".json": read_json,
    }
)
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", *_READERS)
_LIBSVM_SUFFIXES = (".libsvm", ".svm", ".svmlight")
_CLUTO_HEADER = re.compile(rb"\s*+\d++[ \t]++\d++(?:[ \t]++\d++)?[ \t]*+[\r\n]")


def read_file(file: InputFile, options: ReadOptions) -> RowSource | TextSource | MatrixSource:
    """Open a table or a matrix in any format except ARFF. The default format is text."""
    name, suffix = file.name, get_suffix(file.name)
    if (reader := _READERS.get(suffix)) is not None:
        return reader(file, options)
    prefix = read_prefix(file)
    if read_matrix := _select_matrix_reader(suffix, prefix):
        if options.streaming:
            raise WekafsError(f"{name} is a term matrix, and has no text to classify.")
        return read_matrix(file, options)
    reject_unsupported_format(name, prefix, options)
    options.reject_options(f"{name}, which is not a workbook", "sheet")
    return TextSource(name, read_lines(file, options.encoding))


def _select_matrix_reader(suffix: str, prefix: bytes) -> MatrixReader | None:
    if prefix.startswith(b"%%MatrixMarket") or suffix == ".mtx":
        return read_matrix_market
    if suffix == ".mat":
        return read_cluto if _CLUTO_HEADER.match(prefix) else read_matlab
    return read_libsvm if suffix in _LIBSVM_SUFFIXES or is_libsvm(prefix) else None
