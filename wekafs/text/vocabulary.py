"""Restrict a document-term matrix to the vocabulary of its training rows."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array


def training_columns(counts: Any) -> np.ndarray:
    """Return the indices of the columns that have a nonzero entry in `counts`.

    Parameters
    ----------
    counts : sparse matrix of shape (n_documents, n_terms)
        The training rows of a matrix that `TermCounter` built from the whole corpus.

    Examples
    --------
    >>> training_columns(csr_array([[0, 0, 2], [1, 0, 1]]))
    array([0, 2])
    """
    if not isinstance(counts, csr_array):
        counts = csr_array(counts)
    occurs = np.zeros(counts.shape[1], dtype=bool)
    occurs[counts.indices if counts.data.all() else counts.indices[counts.data != 0]] = True
    return np.flatnonzero(occurs)


def drop_unseen_terms(X_test: csr_array, X_train: csr_array) -> csr_array:
    """Return a copy of `X_test` without the entries of terms that `X_train` lacks.

    Otherwise an out-of-vocabulary term could set a test document's maximum term frequency.
    """
    X_test = X_test.copy()
    X_test.data[~np.isin(X_test.indices, training_columns(X_train))] = 0
    X_test.eliminate_zeros()
    return X_test
