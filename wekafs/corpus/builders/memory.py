"""Construction of a corpus from in-memory texts and labels."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import Any

lazy import numpy as np
lazy from scipy.sparse import csr_array

from wekafs.corpus.documents import Corpus, Labels
from wekafs.corpus.labels.columns import merge_label_columns
from wekafs.corpus.labels.lists import split_labels
from wekafs.corpus.options import ReadOptions
from wekafs.corpus.readers.memory import (
    convert_to_strings,
    infer_label_type,
    is_collection,
    is_frame,
    read_frame,
)
from wekafs.errors import WekafsError
lazy from wekafs.utils.sparse import split_by_row


def build_from_lists(source: Any, labels: Any, options: ReadOptions) -> Corpus:
    """Build a corpus from `source`, which is a `Corpus` or a list of texts with `labels`."""
    options.reject_options("texts that are not in a table")
    if isinstance(source, Corpus):
        texts = convert_to_strings(source.texts, "texts")
        label_type = infer_label_type(source.labels)
        return replace(
            source,
            texts=texts,
            labels=_convert_label_list(source.labels),
            label_type=source.label_type if label_type == "str" else label_type,
        )
    texts = convert_to_strings(source, "texts")
    if labels is None and options.keep_unlabelled:
        return Corpus(texts, [""] * len(texts))
    if labels is None:
        raise WekafsError("A list of texts needs labels: pass one per text in `labels`.")
    if isinstance(labels, Iterator):
        labels = list(labels)
    entries, declared = _convert_labels(labels)
    label_type = "str" if declared else infer_label_type(labels)
    return Corpus(texts, list(entries), declared=declared, label_type=label_type)


def _convert_labels(labels: Any) -> tuple[Sequence[Labels], tuple[str, ...]]:
    """Return each document's labels, and the labels that indicator columns declare."""
    if getattr(labels, "ndim", 1) != 2 or labels.shape[1] < 2:
        return _convert_label_list(labels), ()
    if not is_frame(labels):
        if labels.dtype.kind not in "biuf":
            return _convert_label_list(labels), ()
        return _decode_matrix(labels, range(labels.shape[1]))
    if all(getattr(dtype, "fill_value", None) == 0 for dtype in labels.dtypes):
        return _decode_matrix(labels.sparse.to_coo(), labels.columns)
    columns = range(labels.shape[1])
    table, declared = merge_label_columns(read_frame(labels), columns, exact_labels=True)
    return [split_labels(fields[0], None) for *_, fields in table.rows], declared


def _convert_label_list(labels: Any) -> list[Labels]:
    """Convert each entry of `labels` to a string or, if it is a collection, a tuple of strings."""
    if isinstance(labels, Set) or not is_collection(labels):
        return list(convert_to_strings(labels, "labels"))
    entries = list(labels) if getattr(labels, "shape", (0, 0))[1:] != (1,) else []
    if not any(map(is_collection, entries)):
        return list(convert_to_strings(entries or labels, "labels"))
    scalars = [None if is_collection(entry) else entry for entry in entries]
    converted: list[Labels] = list(convert_to_strings(scalars, "labels"))
    for index, entry in enumerate(entries):
        if is_collection(entry):
            description = f"labels of document {index + 1:,}"
            converted[index] = tuple(convert_to_strings(list(entry), description))
    return converted


def _decode_matrix(matrix: Any, columns: Any) -> tuple[list[Labels], tuple[str, ...]]:
    """Return the label tuples of a dense or sparse indicator `matrix`, and its column names."""
    indicator = csr_array(matrix == 1)
    invalid_rows, invalid_columns = (csr_array(matrix != 0) > indicator).nonzero()
    if len(invalid_rows):
        raise WekafsError(
            f"Row {invalid_rows[0] + 1:,} of the labels is neither 0 nor 1 in column "
            f"{invalid_columns[0] + 1:,}. Pass a matrix of only 0 and 1, or lists of labels."
        )
    indicator.eliminate_zeros()
    names = tuple(map(str, columns))
    rows = split_by_row(indicator.indptr, np.array(names, dtype=object)[indicator.indices])
    return list(map(tuple, rows)), names
