"""Readers for term matrices in LibSVM, Matrix Market and CLUTO format."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import msgspec
lazy import numpy as np
lazy from scipy.io import mmread
lazy from scipy.sparse import csr_array
lazy from sklearn.datasets import load_svmlight_file

from wekafs.corpus import limits
from wekafs.corpus.documents import Labels
from wekafs.corpus.options import ReadOptions
from wekafs.corpus.readers.archives import InputFile
from wekafs.corpus.readers.files import (
    find_sidecar,
    read_lines,
    remove_compression_suffix,
)
from wekafs.corpus.readers.rows import format_field
from wekafs.errors import WekafsError

_CLUSTER_NAMES = re.compile(r"%Clusters\s+\d+\s+(.+)")


@dataclass(frozen=True)
class MatrixSource:
    """A documents × terms matrix, with fields as in `Corpus`. Unnamed terms are numbered from 1."""

    format_name: str
    X: csr_array
    labels: Sequence[Labels]
    terms: list[str] | None = None
    class_order: Sequence[str] = ()
    weights: list[float] | None = None
    selection: str | None = None


@dataclass(frozen=True)
class _ExportMetadata:
    """The JSON sidecar that `export` writes for a LibSVM file."""

    classes: list[str]
    terms: list[str]
    multilabel: bool = False
    weights: list[float] | None = None
    selection: str | None = None


@contextmanager
def translate_parse_errors(name: str, format_name: str) -> Iterator[None]:
    """Convert the exceptions that a parser raises for invalid input to `WekafsError`."""
    try:
        yield
    except WekafsError:
        raise
    except (ArithmeticError, LookupError, MemoryError, TypeError, ValueError) as error:
        reason = str(error)[:200].rstrip(".")
        raise WekafsError(f"Cannot read {name} in {format_name} format: {reason}.") from error


def orient_matrix(matrix: Any, document_count: int, name: str) -> csr_array:
    """Return `matrix` with `document_count` rows, transposed if only that fits."""
    limits.check_matrix_shape(matrix.shape, name)
    if document_count not in matrix.shape:
        raise WekafsError(
            f"The matrix in {name} has {matrix.shape[0]:,} rows and {matrix.shape[1]:,} columns, "
            f"but there are {document_count:,} labels."
        )
    if matrix.dtype.kind == "c":
        raise WekafsError(f"The matrix in {name} has complex values.")
    return csr_array(matrix if matrix.shape[0] == document_count else matrix.T, dtype=float)


def _buffer_text(file: InputFile, encoding: str, blank_line: str = "") -> io.BytesIO:
    """Return `file` as UTF-8 for a parser of bytes, with `blank_line` for each blank line."""
    lines = (line if line.strip() else blank_line for line in read_lines(file, encoding))
    return io.BytesIO(b"".join(map(str.encode, lines)))


def _read_sidecar_lines(path: str, encoding: str) -> list[str] | None:
    """Return the stripped, non-blank lines of `path`, or None if it does not exist."""
    if (file := find_sidecar(path)) is None:
        return None
    return list(filter(None, map(str.strip, read_lines(file, encoding))))


def _read_label_lines(path: str, matrix_name: str, encoding: str) -> list[str]:
    if not (lines := _read_sidecar_lines(path, encoding)):
        raise WekafsError(
            f"{matrix_name} is a matrix without labels. Write one class per document and line to "
            f"{path}."
        )
    return lines


def read_libsvm(file: InputFile, options: ReadOptions) -> MatrixSource:
    """Read LibSVM or SVMlight lines. Terms are named by index, unless a sidecar names them."""
    options.reject_options(f"the LibSVM file {file.name}")
    sidecar = find_sidecar(f"{file.name}.json")
    # In an export, a blank line is a document with no label and no term. The parser would skip it.
    content = _buffer_text(file, options.encoding, blank_line=" 1:0\n" if sidecar else "")
    with translate_parse_errors(file.name, "LibSVM"):
        # The indices stay as written, so that they agree between a training and a test file.
        matrix, targets = load_svmlight_file(content, multilabel=True, zero_based=True)
    limits.check_matrix_shape(matrix.shape, file.name)
    X, first_index = csr_array(matrix), 0 if 0 in matrix.indices else 1
    X = X[:, first_index:]
    labels = [tuple(str(format_field(value)) for value in target) for target in targets]
    if sidecar:
        return _apply_metadata(X, labels, sidecar, file.name)
    terms = [str(first_index + index) for index in range(X.shape[1])]
    is_multilabel = options.multilabel or any(len(entry) > 1 for entry in labels)
    return MatrixSource("LibSVM", X, labels if is_multilabel else list(map("".join, labels)), terms)


def _apply_metadata(
    X: csr_array, labels: list[tuple[str, ...]], sidecar: InputFile, name: str
) -> MatrixSource:
    with translate_parse_errors(sidecar.name, "wekafs's metadata"):
        metadata = msgspec.json.decode("".join(read_lines(sidecar, "utf-8")), type=_ExportMetadata)
    class_by_code = {str(index): label for index, label in enumerate(metadata.classes)}
    class_by_code["-1"] = ""  # An unlabelled test document.
    if (
        X.shape[1] > len(metadata.terms)
        or not set().union(*labels) <= class_by_code.keys()
        or len(metadata.weights or labels) != len(labels)
        or (not metadata.multilabel and any(len(entry) > 1 for entry in labels))
    ):
        raise WekafsError(
            f"The terms, classes or weights in {sidecar.name} do not match {name}. Export the "
            "corpus again, or remove that file."
        )
    X.resize((len(labels), len(metadata.terms)))
    named = [tuple(class_by_code[code] for code in entry) for entry in labels]
    return MatrixSource(
        "LibSVM",
        X,
        named if metadata.multilabel else list(map("".join, named)),
        metadata.terms,
        metadata.classes,
        metadata.weights,
        metadata.selection,
    )


def read_matrix_market(file: InputFile, options: ReadOptions) -> MatrixSource:
    """Read `file` with its .classes and optional .terms sidecars, as in the BBC data sets."""
    options.reject_options(f"the Matrix Market file {file.name}")
    stem = Path(remove_compression_suffix(file.name)).with_suffix("")
    lines = _read_label_lines(f"{stem}.classes", file.name, options.encoding)
    labels = [line for line in lines if not line.startswith("%")]
    if header := next(filter(None, map(_CLUSTER_NAMES.fullmatch, lines)), None):
        class_by_code = {str(index): name for index, name in enumerate(header[1].split(","))}
        with translate_parse_errors(f"{stem}.classes", '"document class"'):
            pairs = sorted((int(index), code) for index, code in map(str.split, labels))
            labels = [class_by_code[code] for _, code in pairs]
    with translate_parse_errors(file.name, "Matrix Market"):
        matrix = mmread(_buffer_text(file, options.encoding), spmatrix=False)
    # In a square matrix, the rows are terms by the same convention.
    X = orient_matrix(matrix.T, len(labels), file.name)
    terms = _read_sidecar_lines(f"{stem}.terms", options.encoding)
    return MatrixSource("Matrix Market", X, labels, terms)


def read_cluto(file: InputFile, options: ReadOptions) -> MatrixSource:
    """Read a sparse CLUTO matrix with its .rclass and optional .clabel sidecars."""
    options.reject_options(f"the CLUTO file {file.name}")
    name, lines = remove_compression_suffix(file.name), read_lines(file, options.encoding)
    with translate_parse_errors(file.name, "CLUTO's sparse"):
        row_count, column_count, value_count = map(int, next(filter(str.strip, lines), "").split())
        limits.check_matrix_shape((row_count, column_count), file.name)
        rows = [np.array(line.split(), float).reshape(-1, 2) for line in lines]
        columns, values = np.concatenate(rows).T
        if len(values) != value_count:
            raise ValueError(f"its header declares {value_count:,} values, not {len(values):,}")
        row_indices = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        X = csr_array((values, (row_indices, columns.astype(int) - 1)), (row_count, column_count))
    labels = _read_label_lines(f"{name}.rclass", file.name, options.encoding)
    return MatrixSource("CLUTO", X, labels, _read_sidecar_lines(f"{name}.clabel", options.encoding))
