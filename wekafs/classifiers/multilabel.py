"""Fitted multi-label classifiers."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

from wekafs.classifiers.fitted import (
    ArrayClassifier,
    Decision,
    FittedClassifier,
    margin_to_confidence,
)
from wekafs.utils.sparse import get_row_indices, replace_data

# About this many margins per document are stored in addition to those of the predicted labels.
_EXTRA_MARGIN_COUNT = 5
_BATCH_ELEMENT_COUNT = 1 << 20
_MARGIN_EPSILON = 1e-3


def count_documents(X: Any) -> int:
    """Return the row count of a matrix, or the length of a list of texts."""
    return len(X) if isinstance(X, list) else X.shape[0]


class MultilabelClassifier(FittedClassifier):
    """A classifier whose scores are margins. It predicts every label with a positive margin."""

    @property
    @abstractmethod
    def label_count(self) -> int:
        """The number of labels."""

    def predict_with_scores(self, X: Any) -> Decision:
        """Return the label indicator, and only the largest margins as a sparse array."""
        batch_size = _BATCH_ELEMENT_COUNT // self.label_count
        batches = [
            _keep_top_margins(self.compute_scores(X[start : start + batch_size]))
            for start in range(0, count_documents(X), batch_size)
        ]
        margins = vstack(batches, format="csr") if batches else csr_array((0, self.label_count))
        return Decision(margins > 0, margins)

    def compute_uncalibrated_confidences(self, X: Any, decision: Decision) -> np.ndarray:
        """Return the uncalibrated confidence of each predicted label, in row-major order."""
        margins: Any = decision.scores
        return margin_to_confidence(margins.data[margins.data > 0])

    def compute_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Return an independent, uncalibrated probability per label, strictly inside (0, 1)."""
        epsilon = np.finfo(scores.dtype).eps
        return margin_to_confidence(scores).clip(epsilon, 1 - epsilon)


def _keep_top_margins(margins: np.ndarray) -> csr_array:
    keep_mask = margins > 0
    mean_label_count = -(-int(keep_mask.sum()) // len(margins))
    k = min(_EXTRA_MARGIN_COUNT + 2 * mean_label_count, margins.shape[1])
    np.put_along_axis(keep_mask, np.argpartition(margins, -k)[:, -k:], True, axis=1)
    return replace_data(csr_array(keep_mask), margins[keep_mask])


@dataclass(frozen=True)
class BinaryRelevanceClassifier(MultilabelClassifier, ArrayClassifier):
    """One binary classifier per label, in which class 1 is the positive class.

    A label that was constant in the training data has True or False in place of a classifier.
    """

    classifiers: tuple[Any, ...]

    @property
    def label_count(self) -> int:
        return len(self.classifiers)

    def compute_scores(self, X: Any) -> np.ndarray:
        margins = np.empty((count_documents(X), self.label_count))
        for label, classifier in enumerate(self.classifiers):
            if isinstance(classifier, bool):
                margins[:, label] = 1 if classifier else -1
                continue
            decision = classifier.predict_with_scores(X)
            magnitudes = np.maximum(
                2 * classifier.compute_uncalibrated_confidences(X, decision) - 1, 1e-9
            )
            margins[:, label] = np.where(decision.labels, magnitudes, -magnitudes)
        return margins

    def compute_feature_contributions(self, X: csr_array, labels: np.ndarray) -> csr_array:
        parts = [csr_array((0, X.shape[1]))]
        for label in np.unique(labels):
            rows, classifier = X[labels == label], self.classifiers[label]
            contributions = None
            if not isinstance(classifier, bool):
                contributions = classifier.compute_feature_contributions(
                    rows, np.ones(rows.shape[0], dtype=int)
                )
            parts.append(csr_array(rows.shape) if contributions is None else contributions)
        return vstack(parts, format="csr")[np.argsort(np.argsort(labels, kind="stable"))]


@dataclass(frozen=True)
class MultilabelLinearModel(MultilabelClassifier, ArrayClassifier):
    """One linear classifier per label, whose decision threshold is folded into its intercept.

    Attributes
    ----------
    weights : sparse or dense array of shape (n_labels, n_terms)
    intercepts : ndarray of shape (n_labels,)
    at_least_one : bool
        Whether a document with no positive margin gets the label with the largest margin.
    majority_label : int or None
        The index of the most frequent label. It has the largest margin for an empty document.
    """

    weights: Any
    intercepts: np.ndarray
    at_least_one: bool = False
    majority_label: int | None = None

    @property
    def label_count(self) -> int:
        return len(self.intercepts)

    def compute_scores(self, X: csr_array) -> np.ndarray:
        products = X.astype(self._transposed_weights.dtype, copy=False) @ self._transposed_weights
        margins = (products.toarray() if issparse(products) else products) + self.intercepts
        # A rare label has a low threshold, which alone must not get it predicted.
        if (label := self.majority_label) is not None:
            empty_margins = np.minimum(self.intercepts, self.intercepts[label] - _MARGIN_EPSILON)
            empty_margins[label] = self.intercepts[label]
            margins[np.diff(X.indptr) == 0] = empty_margins
        if self.at_least_one:
            top_indices = np.arange(len(margins)), margins.argmax(axis=1)
            # Map negative margins monotonically to just above 0, so calibration can rank them.
            top = margins[top_indices]
            margins[top_indices] = np.where(top > 0, top, _MARGIN_EPSILON / (1 + np.abs(top)))
        return margins

    def compute_feature_contributions(self, X: csr_array, labels: np.ndarray) -> csr_array:
        weights = self.weights[labels[get_row_indices(X)], X.indices] if X.nnz else 0
        return replace_data(X, X.data * weights)

    @cached_property
    def _transposed_weights(self) -> Any:
        transposed = self.weights.T
        return transposed.tocsr() if issparse(transposed) else np.ascontiguousarray(transposed)
