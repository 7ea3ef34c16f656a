"""Targets, compared with the same operations on Python sets of labels."""

import pickle
from dataclasses import replace

import joblib
import numpy as np
import pytest
from scipy.sparse import csr_array

from wekafs.validation.label_encoding import encode_targets
from wekafs.validation.targets import MultilabelTargets, SingleLabelTargets, Targets

# Unsorted, and no document has "e".
CLASSES = np.array(list("caebd"))
ROW_COUNT = 30

for_each_target_type = pytest.mark.parametrize("cls", [SingleLabelTargets, MultilabelTargets])
for_each_seed = pytest.mark.parametrize("seed", range(4))


def draw_targets(cls, seed):
    """Return weighted targets, and each document's set of labels."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(0, 4, ROW_COUNT) if cls.is_multilabel else [1] * ROW_COUNT
    label_lists = [rng.choice(list("abcd"), size).tolist() for size in sizes]
    labels = label_lists if cls.is_multilabel else [label for (label,) in label_lists]
    targets = replace(cls.from_labels(labels, CLASSES), sample_weight=rng.random(ROW_COUNT))
    return targets, list(map(set, label_lists))


def to_sets(targets):
    return [set(labels) if targets.is_multilabel else {labels} for labels in targets.to_list()]


@for_each_seed
@for_each_target_type
def test_representations_agree(cls, seed):
    targets, label_sets = draw_targets(cls, seed)
    expected = np.array([[label in labels for label in CLASSES] for labels in label_sets])
    assert to_sets(targets) == label_sets
    assert targets.indicator.toarray().tolist() == expected.tolist()
    assert targets.indicator.has_canonical_format
    assert targets.count_classes().tolist() == expected.sum(axis=0).tolist()
    assert targets.count_classes(weighted=True) == pytest.approx(targets.sample_weight @ expected)
    for class_index, column in enumerate(expected.T):
        assert targets.get_class_mask(class_index).tolist() == column.tolist()
    ids = targets.label_set_ids
    assert (ids[:, None] == ids).tolist() == [[a == b for b in label_sets] for a in label_sets]


@for_each_seed
@for_each_target_type
def test_comparison_with_predictions(cls, seed):
    actual, true_sets = draw_targets(cls, seed)
    predicted, predicted_sets = draw_targets(cls, seed + 100)
    pairs = list(zip(true_sets, predicted_sets, strict=True))
    assert actual.differs_from(predicted).tolist() == [a != b for a, b in pairs]
    rows, class_indices = actual.find_false_positives(predicted)
    assert list(zip(rows, CLASSES[class_indices], strict=True)) == [
        (row, label) for row, (a, b) in enumerate(pairs) for label in CLASSES if label in b - a
    ]


@for_each_target_type
def test_indexing_and_concatenation_preserve_labels_and_weights(cls):
    targets, label_sets = draw_targets(cls, 0)
    mask = np.arange(ROW_COUNT) % 7 == 0
    joined = Targets.concatenate([targets[[5, 2, 2]], targets[:0], targets[28:], targets[mask]])
    rows = [5, 2, 2, 28, 29, *np.flatnonzero(mask)]
    assert to_sets(joined) == [label_sets[row] for row in rows]
    assert joined.sample_weight.tolist() == targets.sample_weight[rows].tolist()


def test_predict_majority_uses_weights_then_declared_order():
    labels = ["a", "b", "a", "b"]
    assert encode_targets(labels).predict_majority(2).to_list() == ["a", "a"]
    assert encode_targets(labels, classes=["b", "a"]).predict_majority(1).to_list() == ["b"]
    predicted = encode_targets(labels, sample_weight=[1, 2, 1, 1]).predict_majority(1)
    assert (predicted.to_list(), predicted.sample_weight) == (["b"], None)
    assert encode_targets([["a", "b"], ["b"]]).predict_majority(2).to_list() == [["b"], ["b"]]


def test_with_predictions_adds_columns_for_test_only_classes():
    predicted = encode_targets([["a", "b"], ["c"]]).with_predictions(csr_array([[False, True]]))
    assert (predicted.indicator.shape, predicted.to_list()) == ((1, 3), [["b"]])


def test_drop_absent_classes_preserves_labels():
    targets, label_sets = draw_targets(SingleLabelTargets, 0)
    reduced = targets.drop_absent_classes()
    assert (reduced.classes.tolist(), to_sets(reduced)) == (list("cabd"), label_sets)


def test_to_single_label_repeats_sample_weights():
    targets = encode_targets([["a", "b"], [], ["b"]], sample_weight=[1, 2, 3])
    assert targets.to_single_label()[1].sample_weight.tolist() == [1, 1, 3, 2]


def test_hash_ignores_cached_sparse_flags():
    targets, label_sets = draw_targets(MultilabelTargets, 0)
    expected = joblib.hash(targets)
    assert targets.values.has_canonical_format
    assert joblib.hash(targets) == expected
    assert to_sets(pickle.loads(pickle.dumps(targets))) == label_sets
