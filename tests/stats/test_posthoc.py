"""The p-value adjustments against published values and their definitions."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import require_case

from wekafs.stats import posthoc


@pytest.mark.parametrize(
    ("adjust", "column"),
    [(posthoc.adjust_shaffer, "shaffer"), (posthoc.adjust_bergmann_hommel, "bergmann")],
)
def test_adjustments_match_scmamp_on_aligned_ranks(adjust, column):
    expected = pd.read_csv(require_case("stats/garcia-herrera-2008-apv.csv"))
    expected.index = [frozenset(pair) for pair in zip(expected.a, expected.b, strict=True)]
    order = ["C4.5", "NaiveBayes", "CN2", "k-NN(k=1)", "Kernel"]
    rows = expected.loc[[frozenset(pair) for pair in combinations(order, 2)]]
    published = rows[f"aligned_{column}_published"].tolist()
    assert adjust(rows.aligned_p_published) == pytest.approx(published, rel=1e-5)


def iterate_partitions(items):
    if not items:
        yield []
        return
    for rest in iterate_partitions(items[1:]):
        yield [[items[0]], *rest]
        for position, group in enumerate(rest):
            yield [*rest[:position], [items[0], *group], *rest[position + 1 :]]


@pytest.mark.parametrize("k", range(3, 10))
def test_bergmann_hommel_matches_enumeration_of_exhaustive_sets(k):
    index = {pair: position for position, pair in enumerate(combinations(range(k), 2))}
    sets = []
    for partition in iterate_partitions(list(range(k))):
        sets.append(np.zeros(len(index), dtype=bool))
        sets[-1][[index[pair] for group in partition for pair in combinations(group, 2)]] = True
    sets = np.array(sets)
    rng = np.random.default_rng(k)
    for trial in range(60):
        # With clusters and ties, the optimal equivalence classes are not contiguous.
        mean_ranks = [rng.uniform(0, 6, k), rng.integers(0, 5, k), rng.integers(0, 24, k) / 4][
            trial % 3
        ]
        mean_ranks = np.sort(mean_ranks)
        raw = 2 * stats.norm.sf([mean_ranks[j] - mean_ranks[i] for i, j in index])
        set_values = sets.sum(axis=1) * np.where(sets, raw, 1).min(axis=1)
        max_values = (sets * set_values[:, None]).max(axis=0)
        expected = [min(1, max_values[raw <= p].max()) for p in raw]
        assert posthoc.adjust_bergmann_hommel(raw) == pytest.approx(expected, rel=1e-12)


def test_adjustments_reject_invalid_p_values():
    with pytest.raises(ValueError, match="sorted by mean rank"):
        posthoc.adjust_bergmann_hommel([0.01, 0.5, 0.03])
    with pytest.raises(ValueError, match="has 4 pairs"):
        posthoc.adjust_shaffer([0.1] * 4)
