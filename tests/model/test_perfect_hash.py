"""The perfect hash table against a dict."""

import numpy as np
import pytest

from wekafs.utils.perfect_hash import PerfectHashTable


@pytest.mark.parametrize("size", [0, 1, 2, 255, 20_000])
def test_lookup_equals_dict(size):
    random = np.random.default_rng(size)
    queries = random.integers(-(2**63), 2**63, 2 * size + 5)
    hashes, values = queries[:size], random.permutation(size)
    expected = dict(zip(hashes.tolist(), values.tolist(), strict=True))
    # A duplicate must not prevent construction from terminating.
    table = PerfectHashTable(np.r_[hashes, hashes[:1]], np.r_[values, values[:1]])
    assert table.get_values(queries).tolist() == [expected.get(q, -1) for q in queries.tolist()]
