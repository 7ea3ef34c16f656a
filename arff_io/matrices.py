"""Encode a matrix and its labels as a table."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array, hstack, issparse

from arff_io.attribute import Attribute, check_attributes
from arff_io.codec import ColumnCodec, build_code_matrix, to_float_array
from arff_io.errors import ArffError, abbreviate_repr


def encode_matrix(
    matrix: Any,
    names: Iterable[str | Attribute] | None,
    labels: Iterable[Any] | None,
    classes: Iterable[Any] | None,
    label_name: str | None,
) -> tuple[ColumnCodec, csr_array]:
    """Return the codec and the codes for `Dataset.from_sparse`."""
    if not issparse(matrix):
        matrix = to_float_array(np.asarray(matrix))
    if matrix.ndim != 2:
        raise ArffError(f"The matrix must have 2 dimensions, not {matrix.ndim}.")
    X = csr_array(matrix)
    row_count, column_count = X.shape
    codes = build_code_matrix(
        to_float_array(X.data), X.indices.copy(), np.diff(X.indptr), column_count
    )
    codes.sum_duplicates()

    names = (f"x{i}" for i in range(column_count)) if names is None else names
    attributes = [name if isinstance(name, Attribute) else Attribute(str(name)) for name in names]
    names = [attribute.name for attribute in attributes]
    if len(names) != column_count:
        raise ArffError(f"The matrix has {column_count} columns, but there are {len(names)} names.")
    check_codes(codes, attributes)
    if labels is None:
        if classes is not None or label_name is not None:
            raise ArffError("`classes` and `label_name` describe `labels`, which are not given.")
        return ColumnCodec(check_attributes(attributes)), codes

    labels = [None if _is_missing(label) else label for label in labels]
    if len(labels) != row_count:
        raise ArffError(f"The matrix has {row_count} rows, but there are {len(labels)} labels.")
    if classes is None:
        classes = sorted(set(labels) - {None}, key=lambda label: (isinstance(label, str), label))
    if label_name is None:
        label_name = "class"
        while label_name in names:
            label_name += "_"
    attributes.append(Attribute(label_name, "nominal", list(map(str, classes))))
    codec = ColumnCodec(check_attributes(attributes))
    texts = [None if label is None else str(label) for label in labels]
    code_by_label = {
        text: codec.encode_value(column_count, text, []) for text in dict.fromkeys(texts)
    }
    label_codes = build_code_matrix(
        [code_by_label[text] for text in texts], np.zeros(row_count), np.ones(row_count), 1
    )
    return codec, hstack([codes, label_codes], format="csr")


def check_codes(codes: Any, attributes: Sequence[Attribute]) -> None:
    """Raise `ArffError` unless the CSR matrix `codes` is valid for `attributes`.

    A nominal code must index a declared value. String and relational attributes are rejected.
    """
    for attribute in attributes:
        if attribute.type in ("string", "relational"):
            raise ArffError(
                f"{abbreviate_repr(attribute.name)} is a {attribute.type} attribute, "
                "which a matrix cannot store."
            )
    value_counts = np.array([len(attribute.values) for attribute in attributes], dtype=int)[
        codes.indices
    ]
    entries = np.flatnonzero((value_counts > 0) & ~np.isnan(codes.data))
    values = codes.data[entries]
    for entry in entries[
        (values < 0) | (values >= value_counts[entries]) | (values != np.floor(values))
    ]:
        raise ArffError(
            f"{abbreviate_repr(attributes[codes.indices[entry]].name)} is nominal, and "
            f"{codes.data[entry]:g} is not the index of one of its values."
        )


def _is_missing(label: Any) -> bool:
    # NaN is unequal to itself; pandas' NA compares as NA, which is not a bool.
    equals_itself = label == label
    return label is None or not isinstance(equals_itself, bool | np.bool_) or not equals_itself
