"""Measure CompactSelector: against scikit-learn's selectors, and on reuters100.

Run ``python -m experiments.compact [PART ...]`` on one core (OMP_NUM_THREADS=1).
"""

import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_selection import RFE, chi2, f_classif
from sklearn.svm import LinearSVC

import wekafs
from experiments.steps import Rows, compare_or_exit, run_and_publish, run_cached, score_labels
from wekafs import Linear
from wekafs.text import training_columns
from wekafs.validation.folds import make_folds
from wekafs.validation.label_encoding import encode_targets

CORPORA = ("reuters21578", "20ng", "nsf2001", "sms")
SIZES = (400, 200, 100, 50, 25)
FOLDS = 3
SMALL_CORPUS_METHODS = ("compact+linear", "linear", "boosted-c45+linear")

# A selector yields the columns for each of SIZES. A size's time includes those before it.
type Selections = Iterator[np.ndarray]


def apply_log_tfidf(counts: sparse.csr_array) -> sparse.csr_array:
    return wekafs.TermWeighter("log-tfidf").fit_transform(counts)


def select_by_score(scores: np.ndarray) -> Selections:
    order = np.argsort(-np.nan_to_num(scores), kind="stable")
    return (order[:size] for size in SIZES)


def select_compact(counts: sparse.csr_array, y: np.ndarray, **parameters: Any) -> Selections:
    order = wekafs.CompactSelector(SIZES[0], **parameters).fit(counts, y).order_
    return (order[:size] for size in SIZES)


def select_l1(counts: sparse.csr_array, y: np.ndarray, cost: float) -> Selections:
    svm = LinearSVC(penalty="l1", C=cost, tol=0.01, random_state=1).fit(apply_log_tfidf(counts), y)
    return select_by_score(np.abs(svm.coef_).sum(axis=0))


def iterate_rfe_halvings(
    svm: Any, X: sparse.csr_array, y: Any, min_size: int
) -> Iterator[np.ndarray]:
    """Return RFE's columns at each size, halving down to `min_size`.

    RFE drops a fixed number of terms a round, so it is run anew for each size, in two rounds.
    """
    selected = np.arange(X.shape[1])
    size = min_size << int(np.log2((len(selected) - 1) / min_size))
    while size >= min_size:
        stage = RFE(svm, n_features_to_select=size, step=(len(selected) - size + 1) // 2)
        support = stage.fit(X, y).support_
        X, selected = X[:, support], selected[support]
        yield selected
        size //= 2


def select_rfe(counts: sparse.csr_array, y: np.ndarray) -> Selections:
    halvings = iterate_rfe_halvings(Linear(), apply_log_tfidf(counts), y, SIZES[-1])
    return (selected for selected in halvings if len(selected) in SIZES)


SELECTORS: dict[tuple[str, str], Callable[[sparse.csr_array, np.ndarray], Selections]] = {
    ("compact", "default"): select_compact,
    ("compact balanced", "class weights"): partial(select_compact, class_weight="balanced"),
    ("chi2", "counts"): lambda counts, y: select_by_score(chi2(counts, y)[0]),
    ("chi2", "log-tfidf"): lambda counts, y: select_by_score(chi2(apply_log_tfidf(counts), y)[0]),
    ("anova", "log-tfidf"): lambda counts, y: select_by_score(
        f_classif(apply_log_tfidf(counts), y)[0]
    ),
    ("l1", "C=0.1"): partial(select_l1, cost=0.1),
    ("l1", "C=1"): partial(select_l1, cost=1.0),
    ("rfe", "halving"): select_rfe,
}


@cache
def load_counts(name: str) -> tuple[sparse.csr_array, np.ndarray]:
    corpus = wekafs.load_corpus(name)
    counts = wekafs.TermCounter(terms="lucene").fit_transform(corpus.texts)
    return counts, np.unique(corpus.labels, return_inverse=True)[1]


def measure_selector(corpus: str, selector: str, setup: str) -> Rows:
    counts, y = load_counts(corpus)
    predicted = {size: np.empty_like(y) for size in SIZES}
    seconds = dict.fromkeys(SIZES, 0.0)
    for train, test in make_folds(counts, encode_targets(y), FOLDS):
        vocabulary = training_columns(counts[train])
        train_counts, test_counts = counts[train][:, vocabulary], counts[test][:, vocabulary]
        start, selections = time.process_time(), []
        for size, columns in zip(
            SIZES, SELECTORS[selector, setup](train_counts, y[train]), strict=True
        ):
            seconds[size] += (time.process_time() - start) / FOLDS
            selections.append(np.sort(columns))
        for size, columns in zip(SIZES, selections, strict=True):
            weighter = wekafs.TermWeighter("log-tfidf")
            classifier = Linear().fit(weighter.fit_transform(train_counts[:, columns]), y[train])
            predicted[size][test] = classifier.predict(weighter.transform(test_counts[:, columns]))
    for size in reversed(SIZES):
        scores = {name: score_labels(name, y, predicted[size]) for name in ("accuracy", "macro_f")}
        names = {"corpus": corpus, "selector": selector, "setup": setup}
        yield {**names, "terms": size, **scores, "seconds": seconds[size]}


def compare_with_peers() -> pd.DataFrame:
    table = pd.concat(
        run_cached("-".join(("compact", corpus, *key)), measure_selector, corpus, *key)
        for corpus in CORPORA
        for key in SELECTORS
    )
    # A peer with two configurations is shown by the more accurate one at that size.
    best = table.sort_values("accuracy").drop_duplicates(
        ["corpus", "terms", "selector"], keep="last"
    )
    for value, scale in (("accuracy", 100), ("macro_f", 100), ("seconds", 1)):
        wide = best.pivot(index=["corpus", "terms"], columns="selector", values=value)
        print(f"\n{value}\n{(wide * scale).round(2).to_string()}")
    return table


def measure_small_corpora(method: str) -> Rows:
    comparison = compare_or_exit("reuters100", [method], folds=10, jobs=1, terms="lucene")
    for result in comparison.results:
        scores = {name: result.measures[name] for name in ("f", "macro_f")}
        sizes = {"terms": result.terms, "share_of_terms": 1 - result.reduction}
        yield {"corpus": result.corpus, "method": method, **scores, **sizes}


def evaluate_reuters100() -> pd.DataFrame:
    table = pd.concat(
        run_cached(f"compact-reuters100-{method}", measure_small_corpora, method)
        for method in SMALL_CORPUS_METHODS
    )
    print(table.groupby("method").mean(numeric_only=True).round(4).to_string())
    return table


if __name__ == "__main__":
    run_and_publish(
        "compact", {"peers": compare_with_peers, "reuters100": evaluate_reuters100}, __doc__
    )
