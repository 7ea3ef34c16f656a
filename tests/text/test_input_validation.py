"""Validation of document-term matrices."""

import numpy as np
import pytest
from scipy.sparse import coo_matrix, csc_array, csr_array, csr_matrix
from sklearn.base import BaseEstimator

from wekafs.text.input_validation import check_counts

COUNTS = [[0, 2], [1, 0]]


@pytest.mark.parametrize("dtype", [np.int32, np.float64])
@pytest.mark.parametrize("container", [csr_array, csr_matrix])
def test_valid_csr_input_skips_validate_data(container, dtype, monkeypatch):
    monkeypatch.setattr("wekafs.text.input_validation.validate_data", None)
    estimator, X = BaseEstimator(), container(COUNTS, dtype=dtype)
    actual = check_counts(estimator, X, reset=True)
    assert (type(actual), actual.dtype, estimator.n_features_in_) == (csr_array, np.float64, 2)
    assert actual.toarray().tolist() == COUNTS
    assert np.shares_memory(actual.indices, X.indices)


@pytest.mark.parametrize("container", [np.array, csc_array, coo_matrix])
def test_other_containers_are_converted_to_csr_array(container):
    actual = check_counts(BaseEstimator(), container(np.array(COUNTS)), reset=True)
    assert (type(actual), actual.toarray().tolist()) == (csr_array, COUNTS)


@pytest.mark.parametrize("container", [csr_array, csr_matrix])
def test_noncanonical_input_is_canonicalized_in_a_copy(container):
    X = container(([1.0, 2.0, 0.0, 4.0], [2, 0, 1, 2], [0, 4]))
    actual = check_counts(BaseEstimator(), X, reset=True)
    assert (actual.data.tolist(), actual.indices.tolist()) == ([2, 5], [0, 2])
    assert X.data.tolist() == [1, 2, 0, 4]
