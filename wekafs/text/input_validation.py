"""Input validation for estimators that take a document-term matrix."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix, issparse
lazy from sklearn.utils import get_tags
lazy from sklearn.utils.validation import validate_data

from wekafs.errors import WekafsError
from wekafs.utils.sparse import make_canonical_csr


def check_counts(estimator: Any, counts: Any, *, reset: bool) -> csr_array:
    """Return `counts` as a finite float64 CSR array with sorted indices and no explicit zeros.

    NaN is accepted if the tags of `estimator` allow it. `counts` is never modified, and the result
    may share its arrays.
    """
    # Fast path for valid CSR input: `validate_data` costs more than weighting a small fold.
    if (
        isinstance(counts, csr_array | csr_matrix)
        and counts.ndim == 2
        and min(counts.shape) > 0
        and (reset or counts.shape[1] == estimator.n_features_in_)
        and not hasattr(estimator, "feature_names_in_")
        and counts.dtype.kind in "iuf"
        and np.isfinite(counts.data).all()
    ):
        estimator.n_features_in_ = counts.shape[1]
    else:
        counts = validate_data(
            estimator,
            counts,
            accept_sparse="csr",
            dtype=float,
            reset=reset,
            ensure_all_finite="allow-nan" if get_tags(estimator).input_tags.allow_nan else True,
        )
        if not issparse(counts):
            counts = csr_array(counts)
    if not (counts.has_canonical_format and counts.data.all()):
        counts = counts.copy()
        counts.sum_duplicates()
        counts.eliminate_zeros()
    if isinstance(counts, csr_array) and counts.dtype == np.float64:
        return counts
    data = counts.data.astype(np.float64, copy=False)
    return make_canonical_csr(data, counts.indices, counts.indptr, counts.shape)


def check_non_negative(counts: csr_array, estimator_name: str, alternative: str) -> None:
    """Raise `WekafsError` if `counts` has a negative entry, and recommend `alternative`."""
    if counts.nnz and counts.data.min() < 0:
        raise WekafsError(
            f"Negative values in data passed to {estimator_name}, which needs counts of terms. "
            f"For a matrix that is already weighted, use {alternative}."
        )
