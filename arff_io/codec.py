"""Encode the values of a table as numbers, and decode them.

As in Weka, each value is stored as one float, its code: a numeric value itself, the index of a
nominal value, the milliseconds of a date, or NaN if missing. Strings and relational values are
stored in a separate list, `objects`. Their code is their index in it, 1-based so that a sparse
matrix always stores it.
"""

import math
from collections.abc import Sequence
from datetime import date, datetime, time
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.sparse import csr_array

from arff_io.attribute import Attribute
from arff_io.dates import compile_date_format
from arff_io.errors import ArffError, abbreviate_repr
from arff_io.tokens import format_number, parse_number, quote_text

_MAX_EXACT_INTEGER = 2**53


class ColumnCodec:
    """Converts between codes, Python values and ARFF tokens for a table's attributes."""

    def __init__(self, attributes: tuple[Attribute, ...]) -> None:
        self.attributes = attributes
        self.column_count = len(attributes)
        self.is_numeric = np.array([attribute.type == "numeric" for attribute in attributes])
        non_numeric = {i: attributes[i] for i in np.flatnonzero(~self.is_numeric).tolist()}
        #: The columns whose values are stored in `objects`.
        self.object_columns = [
            i for i, attribute in non_numeric.items() if attribute.type in ("string", "relational")
        ]
        self.date_formats = {
            i: compile_date_format(attribute.format)
            for i, attribute in non_numeric.items()
            if attribute.format
        }
        self.nominal_codes = {
            i: {value: float(code) for code, value in enumerate(attribute.values)}
            for i, attribute in non_numeric.items()
            if attribute.type == "nominal"
        }
        #: Nominal columns that declare no values, so an omitted sparse entry has no default.
        self.empty_nominal_columns = [i for i, codes in self.nominal_codes.items() if not codes]

    def parse_value(self, column: int, text: str, objects: list[Any]) -> float:
        """Return the code of the unquoted token `text`. A string is appended to `objects`."""
        if column in self.nominal_codes:
            code = self.nominal_codes[column].get(text)
            if code is None:
                values = self.attributes[column].values
                declared = ", ".join(map(abbreviate_repr, values[:8])) + ", ..." * (len(values) > 8)
                raise ArffError(
                    f"{abbreviate_repr(text)} is not one of the declared values ({declared})."
                )
            return code
        if column in self.date_formats:
            return self.date_formats[column].parse_date(text)
        if self.is_numeric[column]:
            return parse_number(text)
        objects.append(text)
        return len(objects)

    def format_value(self, column: int, code: float, objects: Sequence[Any]) -> str:
        """Return the ARFF token for `code`."""
        value = self.decode_value(column, code, objects)
        if value is None:
            return "?"
        if column in self.date_formats:
            return quote_text(self.date_formats[column].format_date(code))
        return quote_text(value) if isinstance(value, str) else format_number(value)

    def encode_value(self, column: int, value: Any, objects: list[Any]) -> float:
        """Return the code of the Python `value`. A string is appended to `objects`."""
        attribute = self.attributes[column]
        try:
            if value is None or (isinstance(value, float | np.floating) and math.isnan(value)):
                return math.nan
            if attribute.type in ("nominal", "string") and isinstance(value, str):
                return self.parse_value(column, str(value), objects)
            if attribute.type == "date" and isinstance(value, date):
                if not isinstance(value, datetime):
                    value = datetime.combine(value, time())
                return self.date_formats[column].from_datetime(value)
            if attribute.type == "numeric" and _is_number(value):
                return _to_exact_float(value)
            if attribute.type == "relational":
                raise ArffError("Relational attributes are read-only.")
            raise ArffError(f"{abbreviate_repr(value)} is not a {attribute.type} value.")
        except ArffError as error:
            raise self.annotate_error(column, error) from None

    def decode_value(self, column: int, code: float, objects: Sequence[Any]) -> Any:
        """Return the Python value of `code`."""
        attribute = self.attributes[column]
        if math.isnan(code):
            return None
        if attribute.type == "numeric":
            return code
        if attribute.type == "nominal":
            return attribute.values[int(code)]
        if attribute.type == "date":
            return self.date_formats[column].to_datetime(code)
        return objects[int(code) - 1]

    def annotate_error(self, column: int, error: ArffError) -> ArffError:
        """Return a copy of `error` that names the attribute at index `column`."""
        return ArffError(
            f"Attribute {abbreviate_repr(self.attributes[column].name)}: {error.reason}"
        )


def _is_number(value: Any) -> bool:
    return hasattr(value, "__float__") and not isinstance(value, str | bytes | np.complexfloating)


def _to_exact_float(value: Any) -> float:
    if isinstance(value, Integral) and abs(int(value)) > _MAX_EXACT_INTEGER:
        raise ArffError(
            "An integer beyond 2**53 can lose digits as an ARFF number. Make it a string."
        )
    return float(value)


def to_float_array(numbers: np.ndarray) -> np.ndarray:
    """Return a float64 copy of `numbers`. Raise `ArffError` if precision could be lost."""
    if numbers.dtype.kind not in "biuf":
        raise ArffError(f"The values must be real numbers, not {numbers.dtype}.")
    if numbers.dtype.kind in "iu" and numbers.size:
        _to_exact_float(numbers.min())
        _to_exact_float(numbers.max())
    return numbers.astype(np.float64)


def build_code_matrix(
    codes: ArrayLike, indices: ArrayLike, row_sizes: ArrayLike, column_count: int
) -> csr_array:
    """Build a CSR array from entries in row-major order, with `row_sizes` entries per row."""
    indptr = np.concatenate([[0], np.cumsum(row_sizes)])
    # Much of scikit-learn accepts only 32-bit indices.
    index_dtype = np.int32 if indptr[-1] < 2**31 else np.int64
    data, indices = np.asarray(codes, np.float64), np.asarray(indices, index_dtype)
    matrix = csr_array((data, indices, indptr.astype(index_dtype)), (len(indptr) - 1, column_count))
    matrix.eliminate_zeros()
    return matrix
