"""Validation and encoding of the y that an estimator receives."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array, csr_array, csr_matrix, issparse

from wekafs.errors import WekafsError
from wekafs.validation.label_encoding import compute_accuracy, encode_targets

INDICATOR = [[1, 0, 1], [0, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series])
@pytest.mark.parametrize("labels", [["b", "a", "b"], [7, -1, 7], [True, False, True], [2.0, 1, 2]])
def test_single_labels_round_trip_with_their_type(container, labels):
    targets = encode_targets(container(labels), 3)
    assert (targets.is_multilabel, targets.values.tolist()) == (False, [1, 0, 1])
    assert targets.to_list() == labels
    assert type(targets.to_list()[0]) is type(labels[0])


@pytest.mark.parametrize(
    "container", [list, np.array, pd.DataFrame, csr_array, csr_matrix, coo_array]
)
def test_indicator_round_trips_as_sparse_or_dense(container):
    y = container(INDICATOR)
    targets = encode_targets(y, 3)
    assert targets.to_list() == [[0, 2], [], [1]]
    decoded = targets.decode_labels()
    assert issparse(decoded) == issparse(y)
    assert csr_array(decoded).toarray().tolist() == INDICATOR


@pytest.mark.parametrize("container", [list, tuple, set, np.array])
def test_label_lists_are_sorted_and_deduplicated(container):
    targets = encode_targets([container(labels) for labels in (["b", "a", "b"], [], ["b"])], 3)
    assert targets.decode_labels() == [["a", "b"], [], ["b"]]


def test_stored_zeros_in_indicator_are_not_labels():
    assert encode_targets(csr_array(([0, 1], [0, 1], [0, 2]), (1, 2))).to_list() == [[1]]


def test_declared_classes_set_class_order():
    weighted = encode_targets(["a", "c"], sample_weight=[1, 2])
    for y in (["a", "c"], weighted):
        targets = encode_targets(y, classes=["c", "b", "a"])
        assert (targets.classes.tolist(), targets.values.tolist()) == (list("abc"), [0, 2])
        assert targets.class_order == ("c", "b", "a")
    assert targets.sample_weight.tolist() == [1, 2]
    assert encode_targets(["a"], classes=["a", "b"]).class_order is None
    assert encode_targets(weighted, 2) is weighted


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (None, {}, "requires y to be passed"),
        (["a", "b", "a"], {}, "2 in X, 3 in y"),
        ([["a"], "b"], {}, r"y\[1\] is 'b', but the others are lists"),
        ([["a"], [None]], {}, "only names or only numbers"),
        ([["a"], [1]], {}, "only names or only numbers"),
        ([[], []], {}, "only names or only numbers"),
        (np.array([[0, 2], [1, 0]]), {}, "contains only 0 and 1"),
        ([["a"], ["b"]], {"classes": ["a", "b"]}, "takes no classes"),
        (["a", "z"], {"classes": ["a", "b"]}, "must contain every label"),
        (["a", "b"], {"sample_weight": [1]}, r"shape \(1,\), but there are 2"),
        (["a", "b"], {"sample_weight": [1, -1]}, "non-negative"),
        (["a", "b"], {"sample_weight": [1, np.nan]}, "finite"),
        (["a", "b"], {"sample_weight": [0, 0]}, "not all zero"),
    ],
)
def test_invalid_arguments_are_rejected(y, options, message):
    with pytest.raises(WekafsError, match=message):
        encode_targets(y, 2, **options)


@pytest.mark.parametrize(
    "y", [["a", None], ["a", np.nan], ["a", pd.NA], np.array(["a", ""]), np.array([1, np.nan])]
)
def test_missing_label_is_rejected_with_its_index(y):
    with pytest.raises(WekafsError, match=r"y\[1\]\) has no label"):
        encode_targets(y)


def test_accuracy_of_label_lists_is_weighted_exact_match():
    assert compute_accuracy([["a", "b"], ["a"]], [["b", "a"], []], [3, 1]) == 0.75
    assert compute_accuracy(["a", "b"], np.array(["a", "a"]), [3, 1]) == 0.75
    with pytest.raises(WekafsError, match="Inconsistent numbers"):
        compute_accuracy([["a"]], [["a"], []])
