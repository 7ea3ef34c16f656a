"""Weka 3.6's sequential product of per-term likelihoods, including its underflow.

Whenever a document's largest product falls below 1e-75, all its classes are rescaled by 1e75. A
class that underflows before then stays at zero, so a plain sum of logarithms would predict
different labels.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from wekafs.text.ngram_trie import expand_ranges
from wekafs.utils.sparse import get_row_indices

#: The lower bound of a likelihood, and the threshold at which a product is rescaled.
MIN_LIKELIHOOD = 1e-75
_RESCALE_FACTOR = 1e75
_LOG_MIN_LIKELIHOOD = np.log(MIN_LIKELIHOOD)
# Below this a product is subnormal, and loses precision.
_LOG_MIN_NORMAL = np.log(np.finfo(float).smallest_normal)
# Below this a product is zero.
_LOG_MIN_SUBNORMAL = np.log(5e-324) - 0.01
_BATCH_FACTOR_COUNT = 1 << 16
_ALL_CLASSES = slice(None)


def multiply_with_rescaling(factors: np.ndarray) -> np.ndarray:
    """Multiply `factors` of shape (n_factors, n_rows, n_classes) along axis 0, as Weka does."""
    product = np.multiply.reduce(factors, axis=0)
    # No factor exceeds 1, so a row that ends above the threshold was never below it.
    small_rows = np.flatnonzero(product.max(axis=1) < MIN_LIKELIHOOD)
    if len(small_rows):
        factors = factors[:, small_rows]
        cumulative = np.multiply.accumulate(factors, axis=0)
        crossings = (cumulative.max(axis=2) < MIN_LIKELIHOOD).argmax(axis=0)
        factors[np.arange(len(factors))[:, None] <= crossings] = 1
        remaining = factors[crossings.min() :]
        remaining[0] = cumulative[crossings, np.arange(len(small_rows))] * _RESCALE_FACTOR
        product[small_rows] = multiply_with_rescaling(remaining)
    return product


@dataclass(frozen=True)
class AbsentTermLikelihoods:
    """The likelihood that each term is zero, of shape (n_terms, n_classes)."""

    likelihoods: np.ndarray

    @cached_property
    def by_class(self) -> np.ndarray:
        return self.likelihoods.T.copy()

    @cached_property
    def logs(self) -> np.ndarray:
        return np.log(self.likelihoods)

    @cached_property
    def prefix_sums(self) -> np.ndarray:
        """Row t is the sum of the logarithms of the first t terms."""
        # The high-order parts sum exactly. A plain sum would accumulate error over 100,000 terms.
        high = np.rint(self.logs * 2**20) / 2**20
        sums = np.zeros((len(high) + 1, high.shape[1]))
        sums[1:] = (self.logs - high).cumsum(axis=0) + high.cumsum(axis=0)
        return sums

    @cached_property
    def error_bounds(self) -> np.ndarray:
        """Row t bounds what subnormal rounding adds to the logarithm over the first t terms.

        Rounding at most doubles a product, and never raises it above its previous value.
        """
        bounds = np.zeros_like(self.prefix_sums)
        np.minimum(-self.logs, np.log(2)).cumsum(axis=0, out=bounds[1:])
        return bounds


class SparseLogProduct:
    """The sequential product to about ten digits, in time proportional to the nonzeros.

    It advances in log space from one rescaling to the next. A class that becomes subnormal in
    between is either proved to reach zero, or multiplied sequentially over that range of terms.
    A *position* is the number of terms that have been multiplied.

    Parameters
    ----------
    X : csr_array
        With sorted indices, and rows in ascending order of their nonzero count.
    absent : AbsentTermLikelihoods
    likelihoods : ndarray of shape (n_distinct, n_classes)
        The likelihoods of the distinct (term, value) pairs in `X`.
    log_ratios : ndarray of shape (n_distinct, n_classes)
        Their logarithms, minus those of their terms' absence.
    entry_ids : ndarray of shape (X.nnz,)
        Each stored entry's row in `likelihoods` and `log_ratios`.
    """

    def __init__(
        self,
        X: csr_array,
        absent: AbsentTermLikelihoods,
        likelihoods: np.ndarray,
        log_ratios: np.ndarray,
        entry_ids: np.ndarray,
    ) -> None:
        self._absent, self._likelihoods, self._entry_ids = absent, likelihoods, entry_ids
        self._term_count, self._columns, self._indptr = X.shape[1], X.indices, X.indptr
        self._entry_keys = get_row_indices(X) * self._term_count + X.indices
        # Each row has separate prefix sums of log_ratios, so rows do not affect each other's
        # rounding. Block n has the sum of the first n entries, for the rows with at least n.
        lengths = np.diff(X.indptr)
        block_sizes = len(lengths) - lengths.searchsorted(np.arange(lengths[-1] + 1))
        self._block_ends = block_sizes.cumsum()
        self._prefix_sums = np.zeros((X.nnz + X.shape[0], likelihoods.shape[1]))
        for n, (start, end) in enumerate(pairwise(self._block_ends.tolist())):
            block = self._prefix_sums[start:end]
            ids = entry_ids[X.indptr[-1 - len(block) : -1] + n]
            log_ratios.take(ids, axis=0, out=block, mode="clip")
            block += self._prefix_sums[start - len(block) : start]

    def compute_products(self, priors: np.ndarray) -> np.ndarray:
        """Return the products after the last term, of shape (n_documents, n_classes)."""
        rows = np.arange(len(self._indptr) - 1)
        # A class's log product is its offset plus its log-likelihood up to the position.
        offsets = np.tile(np.log(priors), (len(rows), 1))
        positions, rescale_positions = np.zeros_like(rows), np.zeros_like(rows)
        top_classes = offsets.argmax(axis=1)
        while len(rows):
            thresholds = _LOG_MIN_LIKELIHOOD - offsets[rows, top_classes]
            positions = self._find_last_above(rows, top_classes, thresholds, positions)
            positions = np.minimum(positions + 1, self._term_count)
            log_likelihoods = self._sum_logs(rows, positions, _ALL_CLASSES)
            logs = offsets[rows] + log_likelihoods
            top_classes = logs.argmax(axis=1)
            needs_rescale = logs.max(axis=1) < _LOG_MIN_LIKELIHOOD
            is_finished = positions == self._term_count

            is_subnormal = (logs < _LOG_MIN_NORMAL) & (needs_rescale | is_finished)[:, None]
            errors = self._bound_error(rows, rescale_positions[rows], positions, _ALL_CLASSES)
            is_zero = is_subnormal & (logs + errors <= _LOG_MIN_SUBNORMAL)
            offsets[rows] = np.where(is_zero, -np.inf, offsets[rows])
            indices, classes = np.nonzero(is_subnormal & ~is_zero)
            pairs = rows[indices], classes
            bounds = rescale_positions[rows[indices]], positions[indices]
            exact = self._multiply_subnormal(
                *pairs, offsets[pairs], logs[indices, classes], *bounds
            )
            with np.errstate(divide="ignore"):
                offsets[pairs] = np.log(exact) - log_likelihoods[indices, classes]

            offsets[rows[needs_rescale]] -= _LOG_MIN_LIKELIHOOD
            rescale_positions[rows[needs_rescale]] = positions[needs_rescale]
            offsets[rows[is_finished]] += log_likelihoods[is_finished]
            rows, positions, top_classes = (a[~is_finished] for a in (rows, positions, top_classes))
        return np.exp(offsets)

    def _find_entries(self, rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Return the index of each row's first stored entry at or after its position."""
        return self._entry_keys.searchsorted(rows * self._term_count + positions)

    def _sum_logs(
        self, rows: np.ndarray, positions: np.ndarray, classes: np.ndarray | slice
    ) -> np.ndarray:
        """Return each row's log-likelihood up to its position."""
        block_ends = self._block_ends[self._find_entries(rows, positions) - self._indptr[rows]]
        log_ratios = self._prefix_sums[block_ends + (rows + 1 - len(self._indptr)), classes]
        return self._absent.prefix_sums[positions, classes] + log_ratios

    def _bound_error(
        self, rows: np.ndarray, starts: np.ndarray, ends: np.ndarray, classes: np.ndarray | slice
    ) -> np.ndarray:
        """Bound what rounding adds to the logarithms between the positions `starts` and `ends`."""
        bounds = self._absent.error_bounds
        entry_counts = self._find_entries(rows, ends) - self._find_entries(rows, starts)
        return ((bounds[ends, classes] - bounds[starts, classes]).T + entry_counts * np.log(2)).T

    def _find_last_above(
        self, rows: np.ndarray, classes: np.ndarray, thresholds: np.ndarray, starts: np.ndarray
    ) -> np.ndarray:
        """Return the last position from `starts` with a log-likelihood of at least `thresholds`."""
        # A k-ary search. With few rows, a larger arity saves iterations.
        arity = max(2, min(64, 1024 // (len(rows) + 1)))
        positions, stride = starts, 1
        while stride * arity < self._term_count:
            stride *= arity
        while stride:
            probes = np.minimum(positions[:, None] + stride * np.arange(1, arity), self._term_count)
            logs = self._sum_logs(rows[:, None], probes, classes[:, None])
            positions = positions + stride * (logs >= thresholds[:, None]).sum(axis=1)
            stride //= arity
        return np.minimum(positions, self._term_count)

    def _multiply_subnormal(
        self,
        rows: np.ndarray,
        classes: np.ndarray,
        offsets: np.ndarray,
        logs: np.ndarray,
        starts: np.ndarray,
        ends: np.ndarray,
    ) -> np.ndarray:
        """Return the products of classes that become subnormal between `starts` and `ends`."""
        # Rounding matters only once the product is subnormal, which is often at the last factor.
        thresholds = _LOG_MIN_NORMAL - offsets
        is_early = self._sum_logs(rows, ends - 1, classes) < thresholds
        starts[~is_early] = ends[~is_early] - 1
        starts[is_early] = self._find_last_above(
            rows[is_early], classes[is_early], thresholds[is_early], starts[is_early]
        )
        errors = self._bound_error(rows, starts, ends, classes)
        pending = np.flatnonzero(logs + errors > _LOG_MIN_SUBNORMAL)
        batch_ids = (ends - starts)[pending].cumsum() // _BATCH_FACTOR_COUNT
        products = np.zeros(len(rows))
        for batch in np.split(pending, np.flatnonzero(np.diff(batch_ids)) + 1):
            log_likelihoods = self._sum_logs(rows[batch], starts[batch], classes[batch])
            initial = np.exp(offsets[batch] + log_likelihoods)
            products[batch] = self._multiply_range(
                initial, rows[batch], classes[batch], starts[batch], ends[batch]
            )
        return products

    def _multiply_range(
        self,
        initial: np.ndarray,
        rows: np.ndarray,
        classes: np.ndarray,
        starts: np.ndarray,
        ends: np.ndarray,
    ) -> np.ndarray:
        """Multiply `initial` sequentially by the likelihoods between `starts` and `ends`."""
        lengths, entry_ends = ends - starts, self._find_entries(rows, ends)
        entry_counts = entry_ends - self._find_entries(rows, starts)
        flat_indices = expand_ranges(classes * self._term_count + ends, lengths)
        factors = self._absent.by_class.take(flat_indices)
        offsets, entries = lengths.cumsum() - lengths, expand_ranges(entry_ends, entry_counts)
        indices = self._columns[entries] + np.repeat(offsets - starts, entry_counts)
        entry_classes = np.repeat(classes, entry_counts)
        factors[indices] = self._likelihoods[self._entry_ids[entries], entry_classes]
        factors[offsets] *= initial
        return np.multiply.reduceat(factors, offsets)
