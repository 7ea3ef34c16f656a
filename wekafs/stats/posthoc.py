"""Multiple-comparison adjustments for the pairwise tests of k methods.

Each function takes `p`, one raw p-value per pair in the order of
``itertools.combinations(range(k), 2)``, and returns the adjusted p-values in that order.
The definitions are those of García and Herrera, JMLR 9 (2008) 2677-2694.
"""

from collections.abc import Sequence
from itertools import combinations
from math import comb, isqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
lazy from scipy.stats import studentized_range


def adjust_holm(p: ArrayLike) -> np.ndarray:
    """Multiply the smallest of m p-values by m, the next by m - 1, and so on.

    Examples
    --------
    >>> adjust_holm([0.01, 0.04, 0.03]).tolist()
    [0.03, 0.06, 0.06]
    """
    raw_p = np.asarray(p, dtype=float)
    return _apply_step_down(raw_p, _count_remaining_hypotheses(raw_p))


def adjust_holm_per_method(p: np.ndarray, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
    """Adjust each of `pairs` within the family of the pairs that include its second method.

    The best method's pairs would be the wrong family, because the same scores selected it.
    """
    first, second = np.transpose(pairs)
    adjusted = np.empty(len(p))
    for method in np.unique(second):
        family = (first == method) | (second == method)
        adjusted[second == method] = adjust_holm(p[family])[second[family] == method]
    return adjusted


def adjust_shaffer(p: ArrayLike) -> np.ndarray:
    """Apply Shaffer's static procedure: Holm's, with only feasible numbers of true hypotheses.

    Examples
    --------
    Once one of three pairs differs, at most one other pair can be equal:

    >>> adjust_shaffer([0.01, 0.04, 0.03]).tolist()
    [0.03, 0.04, 0.03]
    """
    raw_p = np.asarray(p, dtype=float)
    # Bit t of feasible[n] is set if exactly t pairs among n methods can be equal.
    feasible = [1]
    for n in range(1, _count_methods(raw_p) + 1):
        feasible.append(0)
        for group_size in range(1, n + 1):
            feasible[n] |= feasible[n - group_size] << comb(group_size, 2)
    multipliers = [
        (feasible[-1] & ((2 << int(t)) - 1)).bit_length() - 1
        for t in _count_remaining_hypotheses(raw_p)
    ]
    return _apply_step_down(raw_p, np.array(multipliers))


def adjust_bergmann_hommel(p: ArrayLike) -> np.ndarray:
    """Apply Bergmann and Hommel's procedure exactly, in O(k**4) time.

    Parameters
    ----------
    p : array-like of shape (k * (k - 1) / 2,)
        The methods must be sorted by mean rank, and a pair's p-value must not increase with the
        difference between its mean ranks.

    Notes
    -----
    Partition the methods into equivalence classes: the pairs within classes form an *exhaustive
    set*, whose value is its size times its smallest p-value. A pair's adjusted p-value is the
    largest value among the sets that contain it or a pair with a p-value no larger.

    There are too many partitions to enumerate (5e13 for 20 methods). But it suffices to know, for
    each pair, the largest set in which that pair has the smallest p-value. Because mean ranks are
    one-dimensional, `_find_max_exhaustive_size` finds that by dynamic programming.

    Examples
    --------
    >>> adjust_bergmann_hommel([0.04, 0.01, 0.03]).tolist()
    [0.04, 0.03, 0.03]
    """
    raw_p = np.asarray(p, dtype=float)
    k = _count_methods(raw_p)
    p_matrix = np.ones((k, k))
    p_matrix[np.triu_indices(k, 1)] = raw_p
    p_matrix = np.minimum(p_matrix, p_matrix.T)
    increments = np.diff(p_matrix, axis=1)
    if (np.triu(increments) > 0).any() or (np.tril(increments, -1) < 0).any():
        raise ValueError("The p-values must come from methods sorted by mean rank.")
    multipliers = [
        _find_max_exhaustive_size((p_matrix >= p_matrix[i, j]).tolist(), i, j)
        for i, j in combinations(range(k), 2)
    ]
    return _apply_step_down(raw_p, np.array(multipliers))


def _find_max_exhaustive_size(adjacency: list[list[bool]], i: int, j: int) -> int:
    """Return the maximum pair count of a partition into cliques, with `i` and `j` in one clique.

    No adjacent methods are further apart than `i` and `j`, so their clique has only methods
    between them. By an exchange argument, those can be assumed contiguous. The methods before and
    after that interval are then partitioned independently.
    """
    k = len(adjacency)
    before = _count_max_prefix_pairs(adjacency, [m for m in range(j) if m != i])
    after = _count_max_prefix_pairs(adjacency, [m for m in range(k - 1, i, -1) if m != j])
    return max(
        before[start - 1] + comb(stop - start + 2, 2) + after[k - stop - 1]
        for start in range(i + 1, j + 1)
        for stop in range(start, j + 1)
    )


def _count_max_prefix_pairs(adjacency: list[list[bool]], methods: list[int]) -> list[int]:
    """Return, for each prefix of `methods`, the maximum pair count within contiguous cliques."""
    counts, first = [0], 0
    for stop, method in enumerate(methods, 1):
        while not adjacency[method][methods[first]]:
            first += 1
        counts.append(max(counts[start] + comb(stop - start, 2) for start in range(first, stop)))
    return counts


def adjust_nemenyi(p: ArrayLike) -> np.ndarray:
    """Refer the z-score of each two-sided p-value to the studentized range of k means.

    Examples
    --------
    >>> adjust_nemenyi([0.01, 0.04, 0.03]).round(3).tolist()
    [0.027, 0.1, 0.076]
    """
    raw_p = np.asarray(p, dtype=float)
    distinct_p, inverse = np.unique(raw_p, return_inverse=True)
    q = -ndtri(distinct_p / 2) * np.sqrt(2)
    adjusted = studentized_range.sf(q, _count_methods(raw_p), np.inf)[inverse]
    # SciPy's integral is inaccurate in the far tail, where the Bonferroni bound is nearly exact.
    return np.where(raw_p < 1e-12, raw_p * len(raw_p), adjusted)


def _count_methods(raw_p: np.ndarray) -> int:
    k = (1 + isqrt(1 + 8 * len(raw_p))) // 2
    if comb(k, 2) != len(raw_p):
        raise ValueError(f"No number of methods has {len(raw_p)} pairs.")
    return k


def _count_remaining_hypotheses(raw_p: np.ndarray) -> np.ndarray:
    return len(raw_p) - np.searchsorted(np.sort(raw_p), raw_p)


def _apply_step_down(raw_p: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
    """Multiply, then enforce monotonicity in `raw_p` by a cumulative maximum."""
    order = np.argsort(raw_p)
    monotone = np.maximum.accumulate((raw_p * multipliers)[order])
    # Equal raw p-values get one result, so it does not depend on the order of the methods.
    return np.minimum(1.0, monotone[np.searchsorted(raw_p[order], raw_p, side="right") - 1])
