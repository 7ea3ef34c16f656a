"""Assertions shared by the tests of term counting."""

import numpy as np


def assert_sparse_equal(actual, expected):
    np.testing.assert_array_equal(actual.toarray(), expected.toarray())
