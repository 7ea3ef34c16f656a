"""Weka 3.6's NaiveBayes on numeric attributes, including its rounding and underflow."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
lazy from scipy.special import ndtr

from wekafs.classifiers.fitted import ArrayClassifier, normalize_rows
from wekafs.classifiers.likelihood_product import (
    MIN_LIKELIHOOD,
    AbsentTermLikelihoods,
    SparseLogProduct,
    multiply_with_rescaling,
)
from wekafs.utils.parallel import get_available_cpu_count, map_in_threads
from wekafs.utils.sparse import get_row_indices, replace_data

_BATCH_TERM_COUNT = 128
_BATCH_ELEMENT_COUNT = 1 << 18
_SPARSE_BATCH_ELEMENT_COUNT = 1 << 22
# The cost of the sparse product, in multiplications: fixed, and per nonzero and class.
_SPARSE_FIXED_COST, _SPARSE_NONZERO_COST = 1 << 21, 16
# Between classes this close, only Weka's rounding determines the label.
_TIE_TOLERANCE = 1e-8


@dataclass(frozen=True)
class GaussianNaiveBayesModel(ArrayClassifier):
    """A normal distribution for each term and class, over values rounded to the term's precision.

    Attributes
    ----------
    priors : ndarray of shape (n_classes,)
    precision : ndarray of shape (n_terms,)
    mean, deviation : ndarray of shape (n_terms, n_classes)
    """

    priors: np.ndarray
    precision: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray

    def compute_likelihoods(self, terms: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return P(``terms[i]`` has ``values[i]`` | class), of shape (len(terms), n_classes)."""
        precision = self.precision[terms]
        values = round_to_precision(values, precision)
        # Most classes never had the term in training, and those share one distribution.
        default = _compute_interval_probability(values, precision, precision / 6)
        likelihoods = np.repeat(default[:, None], len(self.priors), axis=1)
        rows, classes = np.nonzero(self._is_observed[terms])
        indices = terms[rows], classes
        likelihoods[rows, classes] = _compute_interval_probability(
            values[rows] - self.mean[indices], precision[rows], self.deviation[indices]
        )
        return likelihoods

    def compute_scores(self, X: csr_array) -> np.ndarray:
        saving = (X.shape[0] * X.shape[1] - _SPARSE_NONZERO_COST * X.nnz) * len(self.priors)
        if saving > _SPARSE_FIXED_COST:
            return normalize_rows(self.compute_sparse_product(X))
        return normalize_rows(self.compute_sequential_product(X))

    def compute_sparse_product(self, X: csr_array) -> np.ndarray:
        """Return `compute_sequential_product`'s result, in time proportional to the nonzeros."""
        # A batch takes as many iterations as its longest document, so sort by length.
        order = np.argsort(np.diff(X.indptr), kind="stable")
        sizes = (np.diff(X.indptr)[order] + 1).cumsum(dtype=np.int64) * len(self.priors)
        # Equal batches, in a multiple of the CPU count, balance the load.
        cpu_count = get_available_cpu_count() if sizes[-1] > _SPARSE_BATCH_ELEMENT_COUNT // 2 else 1
        batch_count = cpu_count * -(-sizes[-1] // (cpu_count * _SPARSE_BATCH_ELEMENT_COUNT))
        boundaries = np.flatnonzero(np.diff((sizes - 1) * batch_count // sizes[-1])) + 1
        products = np.empty((X.shape[0], len(self.priors)))
        products[order] = np.vstack(
            map_in_threads(lambda rows: self._multiply_batch(X[rows]), np.split(order, boundaries))
        )
        is_near_maximum = products >= (1 - _TIE_TOLERANCE) * products.max(axis=1, keepdims=True)
        if len(tied_rows := np.flatnonzero(is_near_maximum.sum(axis=1) > 1)):
            products[tied_rows] = self.compute_sequential_product(X[tied_rows])
        return products

    def _multiply_batch(self, X: csr_array) -> np.ndarray:
        X.sort_indices()
        quantized = np.rint(X.data / self.precision[X.indices])
        distinct_values, value_ids = np.unique(quantized, return_inverse=True)
        keys = X.indices.astype(np.int64) * len(distinct_values) + value_ids
        _, entries, entry_ids = np.unique(keys, return_index=True, return_inverse=True)
        likelihoods = self.compute_likelihoods(X.indices[entries], X.data[entries])
        log_ratios = np.log(likelihoods)
        log_ratios -= self._absent.logs[X.indices[entries]]
        product = SparseLogProduct(X, self._absent, likelihoods, log_ratios, entry_ids)
        return product.compute_products(self.priors)

    def compute_sequential_product(self, X: csr_array) -> np.ndarray:
        """Multiply the prior by every term's likelihood in column order, as Weka does."""
        term_count, class_count = self.mean.shape
        products = np.tile(self.priors, (X.shape[0], 1))
        elements_per_row = min(term_count, _BATCH_TERM_COUNT) * class_count
        batch_size = max(1, _BATCH_ELEMENT_COUNT // elements_per_row)
        term_starts = np.arange(0, term_count + _BATCH_TERM_COUNT, _BATCH_TERM_COUNT)
        for first_row in range(0, X.shape[0], batch_size):
            batch = products[first_row : first_row + batch_size]
            indptr = X.indptr[first_row : first_row + batch_size + 1]
            entries = slice(indptr[0], indptr[-1])
            order = np.argsort(X.indices[entries])
            rows = np.repeat(np.arange(len(batch)), np.diff(indptr))[order]
            columns = X.indices[entries][order]
            present = self.compute_likelihoods(columns, X.data[entries][order])
            bounds = columns.searchsorted(term_starts)
            for start, begin, end in zip(term_starts.tolist(), bounds, bounds[1:], strict=False):
                absent = self._absent.likelihoods[start : start + _BATCH_TERM_COUNT]
                factors = np.empty((len(absent) + 1, *batch.shape))
                factors[0], factors[1:] = batch, absent[:, None]
                factors[columns[begin:end] - (start - 1), rows[begin:end]] = present[begin:end]
                batch[:] = multiply_with_rescaling(factors)
        return products

    def compute_feature_contributions(self, X: csr_array, labels: np.ndarray) -> csr_array:
        """Return each term's log-likelihood ratio to its absence, minus the mean over classes."""
        values, entry_labels = np.zeros(X.nnz), labels[get_row_indices(X)]
        batch_size = max(1, _BATCH_ELEMENT_COUNT // len(self.priors))
        for start in range(0, X.nnz, batch_size):
            entries = slice(start, start + batch_size)
            terms = X.indices[entries]
            log_ratios = np.log(self.compute_likelihoods(terms, X.data[entries]))
            log_ratios -= self._absent.logs[terms]
            label_ratios = log_ratios[np.arange(len(terms)), entry_labels[entries]]
            values[entries] = label_ratios - log_ratios.mean(axis=1)
        return replace_data(X, values)

    @cached_property
    def _absent(self) -> AbsentTermLikelihoods:
        terms = np.arange(len(self.precision))
        return AbsentTermLikelihoods(self.compute_likelihoods(terms, np.zeros(len(terms))))

    @cached_property
    def _is_observed(self) -> np.ndarray:
        return (self.mean != 0) | (self.deviation != self.precision[:, None] / 6)


def _compute_interval_probability(
    center: np.ndarray, width: np.ndarray, deviation: np.ndarray
) -> np.ndarray:
    probability = ndtr((center + width / 2) / deviation) - ndtr((center - width / 2) / deviation)
    return np.maximum(probability, MIN_LIKELIHOOD)


def round_to_precision(values: np.ndarray, precision: np.ndarray) -> np.ndarray:
    return np.rint(values / precision) * precision
