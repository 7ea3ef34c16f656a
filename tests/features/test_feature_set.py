"""Feature blocks and their split by a fold, against worked examples."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from wekafs import WekafsError
from wekafs.features.blocks import FeatureBlock
from wekafs.features.feature_set import FeatureSet
from wekafs.methods import TrainingSet
from wekafs.text.weights import Weights
from wekafs.validation.label_encoding import encode_targets

# Two words, two character n-grams and one embedding dimension. Only the last row has column 1.
COUNTS = csr_array([[2, 0, 4, 1], [1, 0, 0, 1], [0, 3, 0, 0]])
TERMS = FeatureSet.from_matrix(COUNTS, {"words": slice(0, 2), "pieces": slice(2, 4)})
FEATURES = TERMS.add_block(FeatureBlock("embedding", np.array([[-0.5], [0.0], [1.0]])))
TARGETS = encode_targets(["a", "b", "a"], 3, sample_weight=[1, 2, 3])
FOLD = np.array([1, 0]), np.array([2])


def test_column_statistics_span_all_blocks():
    assert FEATURES.compute_document_frequencies().tolist() == [2, 1, 1, 2, 3]
    assert FEATURES.sum_columns(np.array([1, 0, 0, 1, 1], dtype=bool)).tolist() == [3.5, 2, 1]


def test_weighting_spans_term_blocks_and_skips_dense_blocks():
    # Each count is divided by its row's maximum over both term blocks, and multiplied by 10.
    weights = Weights("max-tfidf", np.full(5, 10.0), np.array([1, 0, 0, 1, 1], dtype=bool))
    actual = FEATURES.apply_weights(weights).to_csr().toarray()
    assert actual.tolist() == [[5, 2.5, -0.5], [10, 10, 0], [0, 0, 1]]


def test_single_block_is_not_copied():
    assert FeatureSet.from_matrix(COUNTS).to_csr() is COUNTS


def test_split_drops_terms_that_training_rows_lack():
    dataset = TrainingSet(FEATURES, TARGETS, np.array([7, 8, 9]))
    training, test, columns = dataset.split_by_fold(FOLD, drop_unseen_terms=True)
    assert columns.tolist() == [0, 2, 3, 4]
    assert [block.shape for block in training.features.blocks] == [(2, 1), (2, 2), (2, 1)]
    assert (training.targets.sample_weight.tolist(), training.groups.tolist()) == ([2, 1], [8, 7])
    assert test.to_csr().toarray().tolist() == [[0, 0, 0, 1]]


@pytest.mark.parametrize(("is_table", "drop_unseen_terms"), [(True, True), (False, False)])
def test_split_keeps_all_columns_of_table_or_global_vocabulary(is_table, drop_unseen_terms):
    dataset = TrainingSet(TERMS, TARGETS, is_table=is_table)
    assert len(dataset.split_by_fold(FOLD, drop_unseen_terms=drop_unseen_terms)[2]) == 4


def test_split_selects_raw_texts():
    dataset = TrainingSet(None, TARGETS, texts=["oil", "wheat", "gold"])
    training, test, _ = dataset.split_by_fold(FOLD, drop_unseen_terms=True)
    assert (training.texts, test) == (["wheat", "oil"], ["gold"])


def test_split_rejects_empty_vocabulary():
    dataset = TrainingSet(TERMS.select_columns(np.array([1])), TARGETS)
    with pytest.raises(WekafsError, match="vocabulary is empty"):
        dataset.split_by_fold(FOLD, drop_unseen_terms=True)
