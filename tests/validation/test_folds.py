"""Stratified folds, grouped folds and inner folds. Single-label folds must equal Weka's."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from weka_reference import Examples, make_random_examples

from wekafs.errors import WekafsError
from wekafs.validation.folds import (
    find_exact_duplicates,
    make_inner_folds,
    make_weka_folds,
    merge_groups,
)
from wekafs.validation.java_random import JavaRandom
from wekafs.validation.label_encoding import encode_targets
from wekafs.weka.jvm import java_class


@pytest.mark.parametrize("seed", [0, 1, -5, 2**31 - 1])
def test_next_int_matches_java(seed):
    port, reference = JavaRandom(seed), java_class("java.util.Random")(seed)
    # About half of the draws for 2**30 + 1 are rejected.
    for bound in [1, 2, 7, 64, 1000, 2**30 + 1] * 20:
        assert port.next_int(bound) == reference.nextInt(bound)


@pytest.mark.parametrize("seed", range(12))
def test_folds_match_weka_including_row_order(seed):
    y = make_random_examples(seed).labels
    fold_count = min(len(y), 2 + seed)
    row_indices = csr_array(np.arange(len(y), dtype=float)[:, None])
    instances = Examples(row_indices, y, np.ones(len(y)), int(y.max()) + 1).to_instances()
    rng = java_class("java.util.Random")(seed)
    instances.randomize(rng)
    instances.stratify(fold_count)
    for index, (train, test) in enumerate(make_weka_folds(encode_targets(y), fold_count, seed)):
        expected_train = instances.trainCV(fold_count, index, rng)
        assert train.tolist() == list(expected_train.attributeToDoubleArray(0))
        assert test.tolist() == list(instances.testCV(fold_count, index).attributeToDoubleArray(0))


@pytest.mark.parametrize("seed", range(20))
def test_grouped_folds_partition_rows_without_splitting_groups(seed):
    rng = np.random.default_rng(seed)
    y, group_ids = rng.integers(0, 4, 90), rng.integers(0, rng.integers(8, 80), 90)
    folds = make_weka_folds(encode_targets(y), 5, seed, group_ids)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(90))
    for train, test in folds:
        assert len(test) and len(train) + len(test) == 90
        assert not set(group_ids[train]) & set(group_ids[test])


def test_folds_stay_stratified_with_few_duplicates():
    y, group_ids = np.repeat([0, 1, 2], [50, 30, 10]), np.r_[0, 0, np.arange(2, 90)]
    for _, test in make_weka_folds(encode_targets(y), 10, 1, group_ids):
        assert np.bincount(y[test]).tolist() == [5, 3, 1]


@pytest.mark.parametrize("seed", range(5))
def test_multilabel_folds_balance_labels_and_sizes(seed):
    indicator = np.random.default_rng(seed).random((500, 12)) < np.geomspace(0.4, 0.01, 12)
    test_sets = [test for _, test in make_weka_folds(encode_targets(indicator), 5, seed)]
    assert sorted(np.concatenate(test_sets)) == list(range(500))
    support = np.array([indicator[test].sum(axis=0) for test in test_sets])
    # With random folds, a label of 200 documents would have a range of about 14.
    assert np.ptp(support, axis=0).max() <= 3
    assert np.ptp(support[:, indicator.sum(axis=0) <= 10], axis=0).max() <= 1
    assert np.ptp(list(map(len, test_sets))) <= 10


def test_multilabel_folds_do_not_split_groups():
    rng = np.random.default_rng(1)
    group_ids, targets = rng.integers(0, 60, 200), encode_targets(rng.random((200, 5)) < 0.3)
    for train, test in make_weka_folds(targets, 4, 1, group_ids):
        assert len(test) and not set(group_ids[train]) & set(group_ids[test])


def test_merge_groups_connects_duplicates_and_groups():
    duplicate_ids = find_exact_duplicates([[1, 0], [0, 0], [1, 0], [0, 0], [2, 0], [0, 1]])
    assert duplicate_ids.tolist() == [0, 1, 0, 3, 4, 5]
    assert merge_groups(duplicate_ids, list("abcdce")).tolist() == [0, 1, 0, 2, 0, 3]


def test_too_many_folds_error_reports_both_counts():
    with pytest.raises(WekafsError, match=r"5 folds .* only 4 documents"):
        make_weka_folds(encode_targets([0, 0, 1, 1]), 5, 1)


@pytest.mark.parametrize(("held_out_count", "expected"), [(1, 1), (4, 1), (5, 2), (99, 3)])
def test_inner_folds_stop_at_held_out_count(held_out_count, expected):
    folds = make_inner_folds(np.eye(12), encode_targets([0, 1] * 6), 3, held_out_count, None)
    assert len(folds) == expected


def test_inner_folds_are_empty_if_rows_cannot_be_split():
    assert make_inner_folds(np.ones((4, 2)), encode_targets([0, 1, 0, 1]), 2, 9, None) == []
    assert make_inner_folds(np.eye(2), encode_targets([0, 1]), 2, 9, None) == []
