"""Small operations on SciPy's sparse arrays."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix, issparse, vstack
lazy from sklearn import get_config


def make_canonical_csr(
    data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, shape: tuple[int, int]
) -> csr_array:
    """Build an array whose `indices` are known to be sorted and unique, so SciPy need not check."""
    matrix = csr_array((data, indices, indptr), shape=shape)
    matrix.has_canonical_format = True
    return matrix


def get_row_indices(X: csr_array) -> np.ndarray:
    """Return the row of each stored entry."""
    return np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))


def replace_data(X: csr_array, data: np.ndarray) -> csr_array:
    """Return an array with the sparsity pattern of `X` and the values `data`."""
    return csr_array((data, X.indices, X.indptr), shape=X.shape)


def split_by_row(indptr: np.ndarray, values: np.ndarray) -> list[list[Any]]:
    """Split `values`, one per stored entry, into a list per row."""
    flat = values.tolist()
    return [flat[start:end] for start, end in pairwise(indptr.tolist())]


def stack_rows(parts: Sequence[Any]) -> Any:
    """Concatenate dense or sparse arrays along their first axis."""
    return vstack(parts, format="csr") if issparse(parts[0]) else np.concatenate(parts)


def narrow_indices(X: csr_array) -> csr_array:
    """Return `X` with 32-bit indices if they fit. LIBLINEAR and scikit-learn's trees need those."""
    if X.indices.dtype == np.int32 or max(X.nnz, *X.shape) > np.iinfo(np.int32).max:
        return X
    return csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)


def to_sparse_interface(X: csr_array) -> csr_array | csr_matrix:
    """Return `X` in the class that scikit-learn's ``sparse_interface`` setting names.

    Apply it to a matrix that custom code receives, as scikit-learn's own transformers do.
    """
    X = narrow_indices(X)
    return csr_matrix(X) if get_config()["sparse_interface"] == "spmatrix" else X
