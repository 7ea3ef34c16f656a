"""Binarize a table's attributes into conditions, such as "outlook = sunny", which act as terms."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csc_array, csr_array

from arff_io import Attribute


def binarize_attributes(
    matrix: csr_array, attributes: Sequence[Attribute]
) -> tuple[csr_array, list[str], list[str]]:
    """Return an indicator column per condition, its attribute's name, and its description."""
    columns, matching_rows, names, descriptions = matrix.tocsc(), [], [], []
    for index, attribute in enumerate(attributes):
        values = columns[:, [index]].toarray().ravel()
        for predicate, is_match in _iterate_conditions(values, attribute):
            matching_rows.append(np.flatnonzero(is_match))
            names.append(attribute.name)
            descriptions.append(f"{attribute.name} {predicate}")
    indices, indptr = np.concatenate(matching_rows), np.cumsum([0, *map(len, matching_rows)])
    indicator = csc_array((np.ones(len(indices)), indices, indptr), (matrix.shape[0], len(names)))
    return indicator.tocsr(), names, descriptions


def _iterate_conditions(
    values: np.ndarray, attribute: Attribute
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield a predicate and a row mask for missing values, and for each category or decile."""
    is_missing = np.isnan(values)
    observed = values[~is_missing]
    if is_missing.any():
        yield "is missing", is_missing
    if attribute.type == "nominal":
        for code in np.unique(observed).astype(int).tolist():
            yield f"= {attribute.values[code]}", values == code
    elif len(observed):
        is_date = attribute.type == "date"
        for decile in np.unique(np.quantile(observed, np.arange(1, 10) / 10, method="lower")):
            text = np.datetime64(int(decile), "ms").astype("M8[s]") if is_date else f"{decile:.10g}"
            yield f"> {text}", values > decile
            yield f"<= {text}", values <= decile
