"""Fitted single-label linear classifiers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from wekafs.classifiers.fitted import (
    ArrayClassifier,
    Decision,
    margin_to_confidence,
    normalize_rows,
)
from wekafs.utils.sparse import get_row_indices, replace_data

_BINARY_SIGNS = np.array([-1.0, 1.0])


@dataclass(frozen=True)
class LinearModel(ArrayClassifier):
    """One row of `weights` per class or, for two classes, one row for the second class."""

    weights: np.ndarray
    intercepts: np.ndarray

    def compute_scores(self, X: csr_array) -> np.ndarray:
        coef = self._float32_coef if X.dtype == np.float32 else self._transposed_weights
        scores = X @ coef + self.intercepts
        return scores * _BINARY_SIGNS if len(self.weights) == 1 else scores

    def compute_uncalibrated_confidences(self, X: csr_array, decision: Decision) -> np.ndarray:
        # The decision boundary between two classes lies halfway between their scores.
        ordered = np.sort(decision.scores)
        return margin_to_confidence((ordered[:, -1] - ordered[:, -2]) / 2)

    def compute_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Apply a softmax that is steeper for more classes, whose scores concentrate near -1."""
        base = 2.0 * scores.shape[1]
        return normalize_rows(base ** (scores - scores.max(axis=1, keepdims=True)))

    def compute_feature_contributions(self, X: csr_array, labels: np.ndarray) -> csr_array:
        """Return each term's contribution to the label's score, minus the mean over classes."""
        weights = self._centered_weights[labels[get_row_indices(X)], X.indices]
        return replace_data(X, X.data * weights)

    @cached_property
    def _transposed_weights(self) -> np.ndarray:
        return np.ascontiguousarray(self.weights.T, dtype=float)

    @cached_property
    def _float32_coef(self) -> np.ndarray:
        # SciPy would convert the whole array on each call if the dtypes differed.
        return np.ascontiguousarray(self.weights.T, dtype=np.float32)

    @cached_property
    def _centered_weights(self) -> np.ndarray:
        weights = np.r_[-self.weights, self.weights] if len(self.weights) == 1 else self.weights
        return weights - weights.mean(axis=0, dtype=float)


@dataclass(frozen=True)
class SoftmaxLinearModel(LinearModel):
    """A linear model of the logits.

    Logits are not comparable between documents, so its scores are the probabilities.
    """

    def compute_scores(self, X: csr_array) -> np.ndarray:
        logits = super().compute_scores(X)
        return normalize_rows(np.exp(logits - logits.max(axis=1, keepdims=True)))

    def compute_uncalibrated_confidences(self, X: csr_array, decision: Decision) -> np.ndarray:
        return decision.scores.max(axis=1)

    def compute_probabilities(self, scores: np.ndarray) -> np.ndarray:
        return scores
