"""Encode columns as Weka does: a nominal value as its index, and a missing value as NaN."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array
lazy from pandas.api.types import infer_dtype

from arff_io import ArffError, Attribute, matrices
from wekafs.corpus.readers.memory import is_frame
from wekafs.errors import WekafsError
from wekafs.text.input_validation import check_counts

type Attributes = tuple[Attribute, ...]


def check_attribute_matrix(
    estimator: Any, X: Any, attributes: Sequence[Attribute] | None = None
) -> tuple[csr_array, Attributes | None]:
    """Validate the `X` of a fit. The attributes are None if it is numeric and has no NaN."""
    declared = infer_frame_attributes(X) if attributes is None else tuple(attributes)
    matrix = check_counts(estimator, encode_nominal_values(X, declared), reset=True)
    if declared is None and np.isnan(matrix.data).any():
        declared = make_numeric_attributes(estimator)
    if declared is not None:
        check_nominal_codes(matrix, declared)
    return matrix, declared


def make_numeric_attributes(estimator: Any) -> Attributes:
    default_names = (f"x{column}" for column in range(estimator.n_features_in_))
    return tuple(map(Attribute, getattr(estimator, "feature_names_in_", default_names)))


def infer_frame_attributes(X: Any) -> Attributes | None:
    """Return a DataFrame's attributes if any column is categorical or contains strings."""
    if not is_frame(X):
        return None
    attributes = tuple(_infer_attribute(str(name), column) for name, column in X.items())
    return attributes if any(attribute.type == "nominal" for attribute in attributes) else None


def _infer_attribute(name: str, column: Any) -> Attribute:
    if column.dtype == "category":
        return Attribute(name, "nominal", list(map(str, column.cat.categories)))
    if infer_dtype(column, skipna=True) == "string":
        return Attribute(name, "nominal", sorted(column.dropna().unique()))
    return Attribute(name)


def encode_nominal_values(X: Any, attributes: Attributes | None) -> Any:
    """Replace a DataFrame's nominal values with their indices. Undeclared values become NaN."""
    if not is_frame(X) or attributes is None or X.shape[1] != len(attributes):
        return X
    X = X.copy(deep=False)
    for column, attribute in enumerate(attributes):
        if attribute.type == "nominal":
            code_by_value = {value: code for code, value in enumerate(attribute.values)}
            rows, values = X.iloc[:, column].factorize()
            # A missing value converts an integer column to floats.
            codes = (
                code_by_value.get(text, code_by_value.get(text.removesuffix(".0")))
                for text in map(str, values)
            )
            X.isetitem(column, np.array([*codes, None], dtype=float)[rows])
    return X


def check_nominal_codes(matrix: csr_array, attributes: Attributes) -> None:
    """Raise `WekafsError` if a nominal column has a value that is not a valid index."""
    if len(attributes) != matrix.shape[1]:
        raise WekafsError(f"There are {len(attributes)} attributes for {matrix.shape[1]} columns.")
    try:
        matrices.check_codes(matrix, attributes)
    except ArffError as error:
        raise WekafsError(str(error)) from None


def get_declared_classes(X: Any, y: Any, classes: Any) -> Any:
    """Return `classes`, which default to the categories of `y` if `X` is a DataFrame."""
    is_categorical = classes is None and is_frame(X) and getattr(y, "dtype", None) == "category"
    return np.array(y.dtype.categories.tolist()) if is_categorical else classes
