"""An array-backed trie of n-grams. The unit of an n-gram is a stem ID or a code point."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class UnitSequence(NamedTuple):
    """Stem IDs or code points in text order. Each array has one entry per unit.

    `is_joined` is true for a unit that follows the previous one without a space. `max_lengths` is
    the length of the longest n-gram that may start at the unit.
    """

    units: np.ndarray
    is_joined: np.ndarray
    max_lengths: np.ndarray


def get_distances_to_next(mask: np.ndarray) -> np.ndarray:
    """Return the distance from each index to the next true entry of `mask`, or to its end."""
    ends = np.append(np.flatnonzero(mask), len(mask))
    return np.repeat(ends, np.diff(ends, prepend=0)) - np.arange(len(mask))


def expand_ranges(ends: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Concatenate ``range(end - size, end)`` for each pair from `ends` and `sizes`."""
    indices = np.repeat(ends - np.cumsum(sizes), sizes)
    indices += np.arange(len(indices))
    return indices


def get_code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<i4")


class NgramTrie:
    """Maps n-grams to node IDs without building strings. A node's ID exceeds its parent's.

    The key of a node is ``(parent + 1) << 32 | is_joined << 31 | last_unit``.
    """

    def __init__(self) -> None:
        # The last key is a sentinel, so that `searchsorted` always returns a valid index.
        self._keys = np.array([np.iinfo(np.int64).max])
        self._nodes = np.array([-1], dtype=np.int32)

    def __len__(self) -> int:
        return len(self._keys) - 1

    def match_ngrams(
        self, sequence: UnitSequence, *, insert: bool, starts: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield, for n = 1, 2, ..., the index of each n-gram's last unit, and the n-gram's node.

        N-grams start at `starts`, by default at every index of `sequence`. Those that are not in
        the trie are added if `insert` is true, and skipped otherwise.
        """
        units, is_joined, max_lengths = sequence
        ends = np.arange(len(units)) if starts is None else starts
        remaining, keys = max_lengths[ends], units[ends].astype(np.int64)
        while len(ends):
            nodes = self.find_nodes(keys, insert=insert)
            if not insert:
                matched = np.flatnonzero(nodes >= 0)
                ends, remaining, nodes = ends[matched], remaining[matched], nodes[matched]
            yield ends, nodes
            extendable = np.flatnonzero(remaining > 1)
            ends, remaining = ends[extendable] + 1, remaining[extendable] - 1
            keys = ((nodes[extendable] + np.int64(1)) << 1 | is_joined[ends]) << 31 | units[ends]

    def find_nodes(self, keys: np.ndarray, *, insert: bool) -> np.ndarray:
        """Return the node of each key, or -1 if it is absent. A unigram's key is its unit."""
        # Searching for sorted keys is cache-friendly, which saves more than the sort costs.
        unique_keys, inverse = _find_unique(keys)
        indices = self._keys.searchsorted(unique_keys)
        nodes = self._nodes[indices]
        absent = np.flatnonzero(self._keys[indices] != unique_keys)
        nodes[absent] = np.arange(len(self), len(self) + len(absent)) if insert else -1
        if insert and len(absent):
            self._keys = np.insert(self._keys, indices[absent], unique_keys[absent])
            self._nodes = np.insert(self._nodes, indices[absent], nodes[absent])
        return nodes[inverse]

    def unpack_nodes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each node's parent (-1 for a unigram), `is_joined` flag and last unit."""
        keys = np.empty(len(self), dtype=np.int64)
        keys[self._nodes[:-1]] = self._keys[:-1]
        parents, units = (keys >> 32) - 1, keys & 0x7FFFFFFF
        return parents.astype(np.int32), keys >> 31 & 1 == 1, units.astype(np.int32)


def _find_unique(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like ``np.unique(keys, return_inverse=True)``, but in linear time if the keys are small."""
    if not len(keys) or keys.max() > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    is_present = np.bincount(keys) > 0
    return np.flatnonzero(is_present), (np.cumsum(is_present) - 1)[keys]
