"""Rank-based tests: Friedman's, Iman and Davenport's, and Wilcoxon's signed-rank test.

As in Demšar (2006), k methods are ranked on each of n data sets.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, fdtrc, ndtr
lazy from scipy.stats import studentized_range

_MAX_EXACT_WILCOXON_SIZE = 200


class FriedmanResult(NamedTuple):
    """Friedman's chi-squared and Iman and Davenport's F, which is None if it is infinite."""

    chi2: float
    chi2_p: float
    f: float | None
    f_p: float


def compute_ranks(values: np.ndarray) -> np.ndarray:
    """Rank along the last axis from 1, averaging ties. SciPy's ``rankdata`` is slow to import.

    Examples
    --------
    >>> compute_ranks(np.array([[5, 3, 5], [0, 2, 1]])).tolist()
    [[2.5, 1.0, 2.5], [1.0, 3.0, 2.0]]
    """
    # Stable sorts of the values and of their reverse rank each group of ties in opposite orders.
    forward, backward = (
        np.argsort(np.argsort(array, kind="stable")) for array in (values, values[..., ::-1])
    )
    return (forward + backward[..., ::-1]) / 2 + 1


def merge_ties(values: np.ndarray) -> np.ndarray:
    """Make the values along the last axis equal where they differ only by rounding error."""
    order = np.argsort(values, axis=-1)
    ascending = np.take_along_axis(values, order, axis=-1)
    magnitudes = np.abs(ascending)
    # The second term covers errors around zero, as in 0.1 + 0.2 - 0.3.
    tolerance = 1e-10 * magnitudes + 1e-15 * magnitudes.max(axis=-1, keepdims=True, initial=0)
    is_group_start = np.diff(ascending, axis=-1, prepend=-np.inf) > tolerance
    group_starts = np.maximum.accumulate(is_group_start * np.arange(values.shape[-1]), axis=-1)
    merged = np.empty_like(values)
    np.put_along_axis(merged, order, np.take_along_axis(ascending, group_starts, axis=-1), axis=-1)
    return merged


def run_friedman_test(rank_sums: np.ndarray, n: int) -> FriedmanResult:
    """Test the methods' `rank_sums` over `n` data sets, with no correction for ties."""
    k = len(rank_sums)
    chi2 = float(12 * ((rank_sums - n * (k + 1) / 2) ** 2).sum() / (n * k * (k + 1)))
    chi2_p = float(chdtrc(k - 1, chi2))
    if math.isclose(chi2, n * (k - 1), rel_tol=1e-12):
        # All data sets rank the methods identically. F is infinite, but the exact p-value is known.
        return FriedmanResult(chi2, chi2_p, None, math.exp(-(n - 1) * math.lgamma(k + 1)))
    f = (n - 1) * chi2 / (n * (k - 1) - chi2)
    return FriedmanResult(chi2, chi2_p, f, float(fdtrc(k - 1, (k - 1) * (n - 1), f)))


def compute_mean_rank_p(rank_differences: ArrayLike, n: int, k: int) -> np.ndarray:
    """Return the unadjusted two-sided p-values of differences between mean ranks."""
    z = np.asarray(rank_differences, dtype=float) / _compute_standard_error(n, k)
    return 2 * ndtr(-np.abs(z))


def compute_critical_difference(n: int, k: int, alpha: float) -> float:
    """Return the smallest difference in mean rank that is significant by Nemenyi's test."""
    return float(studentized_range.isf(alpha, k, np.inf) * _compute_standard_error(n, k) / 2**0.5)


def _compute_standard_error(n: int, k: int) -> float:
    """Return the standard error of the difference between two mean ranks."""
    return math.sqrt(k * (k + 1) / (6 * n))


def compute_signed_ranks(differences: np.ndarray) -> np.ndarray:
    """Rank the nonzero `differences` by magnitude, and restore their signs."""
    nonzero = differences[differences != 0]
    return np.sign(nonzero) * compute_ranks(merge_ties(np.abs(nonzero)))


def compute_wilcoxon_p(signed_ranks: ArrayLike) -> float:
    """Return the two-sided p-value of Wilcoxon's signed-rank test.

    It is exact, even with ties, for up to 200 ranks. Beyond that it is the normal approximation.

    Examples
    --------
    Two of the 32 sign assignments of five ranks are this extreme:

    >>> compute_wilcoxon_p([1, 2.5, 2.5, 4, 5])
    0.0625
    """
    ranks = np.asarray(signed_ranks, dtype=float)
    if len(ranks) > _MAX_EXACT_WILCOXON_SIZE:
        return float(2 * ndtr(-abs(ranks.sum()) / np.linalg.norm(ranks)))
    # With ties, SciPy is exact only up to 13 differences, since it enumerates the assignments.
    doubled_ranks = np.rint(2 * np.abs(ranks)).astype(int)
    statistic = min(doubled_ranks[ranks > 0].sum(), doubled_ranks[ranks < 0].sum())
    pmf = np.zeros(statistic + 1)
    pmf[0] = 1
    for rank in doubled_ranks:
        pmf[rank:] += pmf[:-rank].copy()
        pmf /= 2
    return min(1.0, 2 * float(pmf.sum()))
