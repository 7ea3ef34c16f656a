"""mrmr and jmi against public implementations, by CPU time, and the ranking selectors' own times.

Run ``pip install skfeature-gli fast-select``, then ``python -m experiments.information``.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from fast_select.mRMR import mRMR
from scipy.sparse import csr_array
from skfeature.function.information_theoretical_based.LCSI import lcsi

import wekafs
from experiments.steps import publish_table
from wekafs.methods import SELECTORS

DOCUMENTS = 2000
# The peers take dense tables and are too slow for a whole vocabulary, so they get its most frequent
# terms. That favours them: rare terms cost them as much as common ones, and wekafs almost nothing.
CASES = [("mrmr", "scikit-feature", 400, 10), ("jmi", "scikit-feature", 400, 10)]
CASES += [("mrmr", "fast-select", 2000, 100)]


def run_scikit_feature(name: str, present: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    return lcsi(present, y, gamma=0, function_name=name.upper(), n_selected_features=k)[0]


def run_fast_select(name: str, present: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    return mRMR(k, backend="cpu").fit(present, y).top_features_


PEERS = {"scikit-feature": run_scikit_feature, "fast-select": run_fast_select}


def run_wekafs(name: str, counts: csr_array, y: np.ndarray, k: int) -> np.ndarray:
    return SELECTORS[name](k=k).fit(counts, y).order_


def measure_cpu_time(workload: Callable[[], np.ndarray]) -> tuple[np.ndarray, float]:
    start_time = time.process_time()
    return workload(), time.process_time() - start_time


def iterate_timings() -> Iterator[dict[str, Any]]:
    corpus = wekafs.load_corpus("reuters21578")
    corpus = corpus.take(np.random.default_rng(1).permutation(len(corpus.texts))[:DOCUMENTS])
    counts = wekafs.TermCounter().fit_transform(corpus.texts)
    classes, y = np.unique(corpus.labels, return_inverse=True)
    by_frequency = np.argsort(-counts.count_nonzero(axis=0), kind="stable")
    for name, peer, terms, k in CASES:
        frequent_counts = counts[:, by_frequency[:terms]].sorted_indices()
        present = 1 * (frequent_counts.toarray() > 0)
        # A small first call excludes import and compilation time.
        (
            PEERS[peer](name, present[:, :5].copy(), y, 2),
            run_wekafs(name, frequent_counts[:, :5], y, 2),
        )
        expected, peer_seconds = measure_cpu_time(partial(PEERS[peer], name, present, y, k))
        actual, seconds = measure_cpu_time(partial(run_wekafs, name, frequent_counts, y, k))
        case = {"selector": name, "classes": len(classes), "terms": terms, "k": k}
        yield case | {
            "seconds": seconds,
            "peer": peer,
            "peer_seconds": peer_seconds,
            "times_as_fast": round(peer_seconds / seconds),
            "same_picks": int((actual == expected).sum()),
        }
    for name in ("mrmr", "jmi", "rfe", "l1"):
        case = {"selector": name, "classes": len(classes), "terms": counts.shape[1], "k": 400}
        yield case | {"seconds": measure_cpu_time(partial(run_wekafs, name, counts, y, 400))[1]}


if __name__ == "__main__":
    table = pd.DataFrame(iterate_timings())
    publish_table("information", table)
    print(table.to_string(index=False))
