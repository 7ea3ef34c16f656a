"""Readers for in-memory data: DataFrames, Series, arrays and lists."""

import math
import sys
from collections.abc import Iterable, Mapping, Set
from typing import Any

lazy from pandas import DataFrame, Series

from wekafs.corpus import limits
from wekafs.corpus.readers.rows import RowSource, TypedField, enumerate_rows, format_field
from wekafs.errors import WekafsError


def is_frame(source: object) -> bool:
    """Return whether `source` is a DataFrame, without importing pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(source, pandas.DataFrame)


def convert_polars_frame(source: Any) -> Any:
    """Return a polars DataFrame as a pandas one, and any other `source` unchanged."""
    polars = sys.modules.get("polars")
    if polars is None or not isinstance(source, polars.DataFrame):
        return source
    # `to_pandas` needs pyarrow, and rounds large integers in a column with nulls.
    return DataFrame(
        {
            column.name: Series(
                column.to_list(),
                dtype=object if column.dtype.is_integer() and column.has_nulls() else None,
            )
            for column in source
        }
    )


def get_index(source: Any) -> Any:
    """Return the index of a pandas DataFrame or Series, or None for any other `source`."""
    pandas = sys.modules.get("pandas")
    has_index = pandas is not None and isinstance(source, pandas.DataFrame | pandas.Series)
    return source.index if has_index else None


def infer_label_type(labels: Iterable[Any]) -> str:
    """Return the `Corpus.label_type` of `labels`, whose entries may be collections of labels.

    >>> [infer_label_type(labels) for labels in ([1, None], [True], [[1, 2]], [1.0], [1, "a"])]
    ['int', 'bool', 'int', 'float', 'str']
    """
    values: list[Any] = []
    for entry in labels:
        if isinstance(entry, str) and entry:
            return "str"
        values.extend(entry if is_collection(entry) else [entry])
    values = _restore_integers([v.item() if hasattr(v, "item") else v for v in values])
    values = [value for value in values if not _is_missing(value) and value != ""]
    types = set(map(type, values))
    # Estimators take fractional labels for a regression target.
    if types in ({int}, {bool}) or (types == {float} and all(map(float.is_integer, values))):
        return types.pop().__name__
    return "str"


def is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and value is pandas.NA) or bool(value != value)


def _restore_integers(values: list[Any]) -> list[Any]:
    """Convert 1.0 to 1 if `values` has mixed types, or a NaN that forced a float dtype."""
    floats = [value for value in values if isinstance(value, float)]
    if not floats or (len(floats) == len(values) and not any(map(_is_missing, floats))):
        return values
    return [
        int(value) if isinstance(value, float) and value.is_integer() else value for value in values
    ]


def convert_to_strings(values: Any, description: str) -> list[str]:
    """Convert a list, an array or a Series to strings. Missing values become ""."""
    if isinstance(values, Set) or not is_collection(values):
        raise WekafsError(f"The {description} must be a list, not a {type(values).__name__}.")
    if getattr(values, "ndim", 1) != 1:
        raise WekafsError(f"The {description} must be one column, with one entry per document.")
    strings = []
    for number, value in enumerate(_restore_integers(list(values)), 1):
        if isinstance(value, str):
            if len(value) > limits.MAX_DOCUMENT_SIZE:
                limits.check_document_size(len(value), f"Entry {number:,} of the {description}")
        elif isinstance(value, Iterable):
            raise WekafsError(
                f"Entry {number:,} of the {description} is of type {type(value).__name__}. "
                "Each must be one string."
            )
        elif _is_missing(value):
            value = ""
        strings.append(str(value))
    return strings


def read_frame(frame: Any, *, keep_types: bool = False) -> RowSource:
    """Read `frame` as rows of strings. If `keep_types`, numbers and dates are `TypedField`s."""
    columns = [
        _format_column(column, f"column {name!r}", keep_types) for name, column in frame.items()
    ]
    rows = enumerate_rows(map(list, zip(*columns, strict=True)))
    has_header = any(isinstance(name, str) for name in frame.columns)
    return RowSource("the DataFrame", list(map(str, frame.columns)), rows, has_header=has_header)


def _format_column(column: Any, description: str, keep_types: bool) -> Iterable[str]:
    if column.dtype == object and any(map(is_collection, column)):
        return map(_format_object, column)
    if column.dtype.kind not in "biufM":
        return convert_to_strings(column.astype(str).where(column.notna(), ""), description)
    # There may be one column per label, so format each distinct value once, and store byte codes.
    codes, uniques = column.factorize()
    values = uniques.tolist()
    if column.dtype == "float64":
        fields = convert_to_strings(values + [math.nan] * column.hasnans, description)[
            : len(values)
        ]
    else:
        fields = column.dropna().drop_duplicates().astype(str).tolist()
    if keep_types:
        fields = list(map(TypedField, fields, values, strict=True))
    codes = codes.astype("int8" if len(fields) < 128 else "int64")
    return map([*fields, ""].__getitem__, memoryview(codes))  # A missing value has the code -1.


def _format_object(value: Any) -> str:
    if not is_collection(value):
        return format_field(None if _is_missing(value) else value)
    return format_field(value.tolist() if hasattr(value, "tolist") else list(value))
