"""Streaming of documents for prediction, from any input, with or without labels."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from wekafs.corpus.documents import Corpus
from wekafs.corpus.inputs import OpenInput, open_input, resolve_source
from wekafs.corpus.loading import load_corpus
from wekafs.corpus.options import Column, ReadOptions
from wekafs.corpus.readers.documents import DocumentFiles
from wekafs.corpus.readers.files import get_codec, get_suffix, read_stream_lines
from wekafs.corpus.readers.formats import TABLE_SUFFIXES
from wekafs.corpus.readers.matrices import MatrixSource
from wekafs.corpus.readers.memory import convert_polars_frame, convert_to_strings, is_frame
from wekafs.corpus.readers.rows import (
    RowSource,
    format_field,
    join_fields,
    pad_fields,
    take_head_rows,
)
from wekafs.corpus.schema import infer_layout, infer_schema
from wekafs.corpus.schema.arff import ArffSchema
from wekafs.corpus.schema.columns import ColumnSelector
from wekafs.corpus.values import normalize_name
from wekafs.errors import WekafsError
from wekafs.utils.formatting import deduplicate_names, format_list

#: A document's row number (as in `Corpus.rows`), its text and its fields.
type Document = tuple[int, str, list[str]]


@dataclass(frozen=True)
class DocumentStream:
    """A single-pass iterable of each document's text and fields.

    Attributes
    ----------
    columns : list of str
        The input's columns: "text" for plain lines, "file" for a directory.
    rows : iterator of (int, str, list of str)
        The same documents, each preceded by its row number. There is one field per column.
    notes : list of str
        Messages for the user on how the input is read. Iteration may append more.
    value_columns : list of int
        The indices of the columns of plain numbers or ISO dates in a delimited text file.
    label : int or None
        The index of the column of existing labels, if it was requested.
    """

    columns: list[str]
    rows: Iterator[Document]
    notes: list[str] = field(default_factory=list)
    value_columns: list[int] = field(default_factory=list)
    label: int | None = None

    def __iter__(self) -> Iterator[tuple[str, list[str]]]:
        return ((text, fields) for _, text, fields in self.rows)

    def find_feature_columns(self, names: Sequence[str]) -> dict[str, int]:
        """Return the index of each of a model's feature columns `names`, or raise."""
        keys, indices = list(map(normalize_name, self.columns)), {}
        for name in names:
            matches = [i for i, column in enumerate(self.columns) if column == name]
            matches = matches or [i for i, key in enumerate(keys) if key == normalize_name(name)]
            if len(matches) > 1:
                raise WekafsError(f"The input has {len(matches)} columns named {name!r}.")
            if matches:
                indices[name] = matches[0]
        if missing := [name for name in names if name not in indices]:
            raise WekafsError(
                f"The input lacks {format_list(missing)}, which the model was trained on. "
                f"Its columns are {format_list(self.columns)}."
            )
        return indices


def stream_documents(
    source: Any,
    *,
    text: Column | Sequence[Column] | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    header: bool | None = None,
    quotes: bool | None = None,
) -> DocumentStream:
    """Read documents in input order and in bounded memory. A blank row is an empty document.

    Parameters
    ----------
    source : str, path, list of str, DataFrame or Corpus
        Any source of `load_corpus` except a term matrix, with or without labels. Also a flat
        directory of text files, a text file with one document per line, or "-" for the lines of
        standard input.
    text, sheet, encoding, header, quotes
        As for `load_corpus`.

    Returns
    -------
    DocumentStream
        Yields each document's text and fields. Its ``columns`` are the names of the fields.

    Notes
    -----
    A .txt file has one document per line, unless a header, or a tab on nearly every line, makes it
    a table. In a directory or an archive, each file is a document, as is each email of a mailbox.
    Title rows above a header are skipped. The default sheet of a workbook is the only non-empty
    one, or the only one with the text columns.

    Rows are read lazily, so a file may be larger than memory. Only a JSON array, a workbook's sheet
    and a directory's file names are loaded completely. The header and the columns are inferred from
    the first 1,000 rows at most.

    Examples
    --------
    >>> import pandas
    >>> stream = stream_documents(pandas.DataFrame({"id": [7], "body": ["Oil prices rose"]}))
    >>> stream.columns, list(stream)
    (['id', 'body'], [('Oil prices rose', ['7', 'Oil prices rose'])])
    """
    options = ReadOptions(text=text, sheet=sheet, encoding=encoding, header=header, quotes=quotes)
    return open_stream(source, options)


def open_stream(source: Any, options: ReadOptions) -> DocumentStream:
    """Implement `stream_documents` for parsed `options`."""
    source, options = convert_polars_frame(source), replace(options, streaming=True)
    get_codec(options.encoding)  # Validates the encoding even if the input does not use it.
    if isinstance(source, str | os.PathLike):
        if os.fspath(source) == "-":
            return _stream_stdin(options)
        resolved = resolve_source(source)
        source = resolved if isinstance(resolved, Path) else load_corpus(resolved)
    if not (isinstance(source, Path) or is_frame(source)):
        return _stream_lists(source, options)
    with ExitStack() as stack:
        stream = _stream_input(stack.enter_context(open_input(source, options)), options)
        return replace(stream, rows=chain(stream.rows, _close_when_reached(stack.pop_all())))


def _close_when_reached(stack: ExitStack) -> Iterator[Document]:
    with stack:
        yield from ()


def _stream_stdin(options: ReadOptions) -> DocumentStream:
    options.reject_options("standard input, which is read as one document per line")
    if sys.stdin is None:
        raise WekafsError("Standard input is closed. Specify an input file.")
    lines = read_stream_lines(sys.stdin.buffer, "Standard input", options.encoding)
    return _stream_texts(line.removesuffix("\n") for line in lines)


def _stream_texts(texts: Iterable[str]) -> DocumentStream:
    documents = ((number, text, [text]) for number, text in enumerate(texts, 1))
    return DocumentStream(["text"], documents)


def _stream_lists(source: Any, options: ReadOptions) -> DocumentStream:
    options.reject_options("texts that are not in a table")
    if not isinstance(source, Corpus):
        return _stream_texts(convert_to_strings(source, "texts"))
    if source.matrix is not None:
        raise _make_matrix_error(source.name)
    numbers, features = source.rows or range(1, len(source) + 1), source.features or {}
    labels = (
        format_field(list(label) if source.is_multilabel else label) for label in source.labels
    )
    rows = zip(numbers, source.texts, labels, *features.values(), strict=True)
    documents = ((number, fields[0], fields) for number, *fields in rows)
    columns = [*deduplicate_names(["text", "label"], list(features), "corpus_"), *features]
    return DocumentStream(columns, documents, list(source.notes), label=1)


def _make_matrix_error(name: str) -> WekafsError:
    return WekafsError(f"{name} is a term matrix, and has no text to classify. Pass the texts.")


def _stream_files(files: DocumentFiles, options: ReadOptions) -> DocumentStream:
    if all(get_suffix(parts[-1]) in TABLE_SUFFIXES for parts in files.paths):
        raise WekafsError(
            f"{files.root} contains tables, not one document per file. Pass one of the tables."
        )
    options.reject_options(f"{files.root}, which has no columns")
    documents = enumerate(files.read_documents(options.encoding), 1)
    rows = ((number, document.text, [document.name]) for number, document in documents)
    return DocumentStream(["file"], rows, ["Read each file, or each email, as one document."])


def _stream_feature_table(table: RowSource, options: ReadOptions) -> DocumentStream:
    """Stream a table for a model that reads no text. A row's joined fields serve for display."""
    options.reject_options("a model that reads no text", "text")
    head, label = take_head_rows(table.rows), None
    if options.partly_labelled:
        selector = ColumnSelector(table, [fields for *_, fields in head], options)
        (label,) = selector.select_partial_label_column([])
    documents = (
        (number, " ".join(fields), pad_fields(fields, len(table.header)))
        for number, _, fields in chain(head, table.rows)
    )
    return DocumentStream(table.header, documents, table.notes, label=label)


def _stream_input(source: OpenInput, options: ReadOptions) -> DocumentStream:
    if isinstance(source, DocumentFiles):
        return _stream_files(source, options)
    assert not isinstance(source, MatrixSource)  # `read_file` rejects a matrix when streaming.
    if isinstance(source, ArffSchema):
        if source.is_matrix and not options.training_features:
            raise _make_matrix_error(source.file.name)
        source = source.read_rows()
    if not options.needs_text:
        return _stream_feature_table(infer_layout(source, options), options)
    schema, table = infer_schema(source, options)
    width, text_columns = len(schema.header), schema.text_columns
    documents = (
        (number, join_fields(padded := pad_fields(fields, width), text_columns), padded)
        for number, _, fields in table.rows
    )
    if width > 1:
        table.notes.append(f"The text is {schema.describe_columns(text_columns)}.")
    if labels := schema.label_columns:
        table.notes.append(f"The labels to keep are in {schema.describe_columns(labels)}.")
    label = labels[0] if labels else None
    return DocumentStream(schema.header, documents, table.notes, schema.value_columns, label)
