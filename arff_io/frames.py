"""Convert to and from DataFrames. pandas is imported on first use."""

from typing import Any

import numpy as np
lazy import pandas as pd
lazy from scipy.sparse import csc_array, csr_array

from arff_io.attribute import Attribute, check_attributes
from arff_io.codec import ColumnCodec, build_code_matrix, to_float_array
from arff_io.dates import DEFAULT_FORMAT
from arff_io.errors import ArffError

_NUMERIC_TYPES = ("integer", "floating", "mixed-integer-float", "decimal")


def encode_frame(frame: pd.DataFrame) -> tuple[ColumnCodec, csr_array, list[Any], bool]:
    """Return the codec, the codes, the objects, and whether any column of `frame` is sparse."""
    all_series = [series for _, series in frame.items()]
    codec = ColumnCodec(check_attributes(map(_infer_attribute, all_series)))
    objects: list[Any] = []
    codes, rows = [], []
    for index, series in enumerate(all_series):
        array = series.array
        if _is_zero_filled_sparse(array):
            nonzero_rows = array.sp_index.to_int_index().indices
            column_codes = _encode_numbers(codec, index, array.sp_values)
        else:
            column_codes = _encode_series(codec, index, series, objects)
            nonzero_rows = np.flatnonzero(column_codes)
            column_codes = column_codes[nonzero_rows]
        rows.append(nonzero_rows)
        codes.append(column_codes)
    column_sizes = list(map(len, rows))
    transposed = build_code_matrix(
        np.concatenate(codes), np.concatenate(rows), column_sizes, len(frame)
    )
    sparse = any(isinstance(series.dtype, pd.SparseDtype) for series in all_series)
    return codec, transposed.T.tocsr(), objects, sparse


def _is_zero_filled_sparse(array: Any) -> bool:
    if not isinstance(array.dtype, pd.SparseDtype) or array.dtype.kind not in "iuf":
        return False
    return pd.notna(array.fill_value) and array.fill_value == 0


def _encode_numbers(codec: ColumnCodec, index: int, numbers: Any) -> np.ndarray:
    try:
        return to_float_array(np.asarray(numbers))
    except ArffError as error:
        raise codec.annotate_error(index, error) from None


def _infer_attribute(series: pd.Series) -> Attribute:
    name = str(series.name)
    if isinstance(series.dtype, pd.CategoricalDtype):
        return Attribute(name, "nominal", list(map(str, series.cat.categories)))
    if series.dtype.kind in "iuf":
        return Attribute(name)
    inferred_type = "boolean" if series.dtype.kind == "b" else pd.api.types.infer_dtype(series)
    if inferred_type == "boolean":
        return Attribute(name, "nominal", ["False", "True"])
    if inferred_type in _NUMERIC_TYPES:
        return Attribute(name)
    if inferred_type == "date":
        return Attribute(name, "date", format="yyyy-MM-dd")
    if inferred_type in ("datetime", "datetime64"):
        timestamps = series.dropna()
        fraction = ".SSS" * any(timestamp.microsecond for timestamp in timestamps)
        zone = "Z" * any(timestamp.tzinfo is not None for timestamp in timestamps)
        return Attribute(name, "date", format=DEFAULT_FORMAT + fraction + zone)
    return Attribute(name, "string")


def _encode_series(
    codec: ColumnCodec, index: int, series: pd.Series, objects: list[Any]
) -> np.ndarray:
    is_present = np.asarray(series.array.isna()) == 0
    codes = np.full(len(series), np.nan)
    if series.dtype.name == "category":
        codes[is_present] = series.cat.codes.to_numpy()[is_present]
    elif codec.attributes[index].type == "nominal":
        codes[is_present] = np.asarray(series.array[is_present], bool)
    elif series.dtype.kind in "iuf":
        codes[is_present] = _encode_numbers(codec, index, series.array[is_present])
    else:
        codes[is_present] = [
            codec.encode_value(index, value, objects) for value in series[is_present]
        ]
    return codes


def decode_frame(
    codec: ColumnCodec, codes: csr_array, objects: list[Any], sparse: bool
) -> pd.DataFrame:
    """Decode `codes` for `Dataset.to_frame`."""
    codes_csc = codes.tocsc()
    arrays: dict[str, Any] = {}
    for index, attribute in enumerate(codec.attributes):
        span = slice(*codes_csc.indptr[index : index + 2])
        data, rows = codes_csc.data[span], codes_csc.indices[span]
        if sparse and attribute.type == "numeric":
            column = csc_array((data, rows, [0, len(rows)]), shape=(codes.shape[0], 1))
            arrays[attribute.name] = pd.arrays.SparseArray.from_spmatrix(column)
            continue
        column_codes = np.zeros(codes.shape[0])
        column_codes[rows] = data
        array: Any
        if attribute.type == "numeric":
            array = column_codes
        elif attribute.type == "nominal":
            category_codes = np.nan_to_num(column_codes, nan=-1).astype(int)
            array = pd.Categorical.from_codes(category_codes, list(attribute.values))
        else:
            values = [codec.decode_value(index, code, objects) for code in column_codes.tolist()]
            dtype = "object" if attribute.type == "relational" else None
            if attribute.type == "date":
                zone = ", UTC" * codec.date_formats[index].has_time_zone
                dtype = f"datetime64[ms{zone}]"
            array = pd.Series(values, dtype=dtype)
        arrays[attribute.name] = array
    return pd.DataFrame(arrays, copy=False)
