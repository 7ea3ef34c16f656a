"""One grid through `compare_methods` and through scikit-learn's Pipeline and cross_validate.

Run ``python -m experiments.runner``. Each side has one process and is timed by its CPU seconds,
from the texts to the scores. scikit-learn's side is written three ways. It does not stem, look
for near-duplicates or test differences, all of which wekafs's time includes.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import label_binarize
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import wekafs
from experiments.steps import Rows, compare_or_exit, publish_table

CORPUS, FOLDS, SIZES = "mini20ng", 3, (10, 25, 50, 100, 200, 400)


def compute_information_gain(counts: Any, y: np.ndarray) -> np.ndarray:
    """Rank as `mutual_info_classif` does on presence, which would take a minute for each fit."""
    label_indicator = label_binarize(y, classes=np.unique(y))
    present = (counts > 0).T @ label_indicator
    cells = np.stack([present, label_indicator.sum(axis=0) - present])
    totals = cells.sum(axis=2)
    return xlogy(cells, cells).sum(axis=(0, 2)) - xlogy(totals, totals).sum(axis=0)


SCORES = {"ig": compute_information_gain, "chi2": chi2}
CLASSIFIERS = {
    "linear": [TfidfTransformer(sublinear_tf=True), LinearSVC(random_state=1)],
    "mnb": [MultinomialNB()],
    "knn": [TfidfTransformer(sublinear_tf=True), KNeighborsClassifier(10, metric="cosine")],
}
GRID = list(product(SCORES, SIZES, CLASSIFIERS))


def run_wekafs(texts: list[str], labels: np.ndarray) -> list[float]:
    methods = [f"top:score={score},k={k}+{classifier}" for score, k, classifier in GRID]
    corpus = wekafs.load_corpus(texts, labels=labels)
    comparison = compare_or_exit(corpus, methods, folds=FOLDS, jobs=1)
    return [result.measures["accuracy"] for result in comparison.results]


def cross_validate_pipelines(
    documents: Any, labels: np.ndarray, *first: Any, memory: Any = None
) -> list[float]:
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=1)
    scores = []
    for score, k, classifier in GRID:
        steps = *first, SelectKBest(SCORES[score], k=k), *CLASSIFIERS[classifier]
        result = cross_validate(make_pipeline(*steps, memory=memory), documents, labels, cv=folds)
        scores.append(result["test_score"].mean())
    return scores


def run_from_texts(texts: list[str], labels: np.ndarray) -> list[float]:
    return cross_validate_pipelines(texts, labels, CountVectorizer(stop_words="english"))


def run_with_memory(texts: list[str], labels: np.ndarray) -> list[float]:
    with tempfile.TemporaryDirectory() as directory:
        return cross_validate_pipelines(
            texts, labels, CountVectorizer(stop_words="english"), memory=directory
        )


def run_from_counts(texts: list[str], labels: np.ndarray) -> list[float]:
    return cross_validate_pipelines(
        CountVectorizer(stop_words="english").fit_transform(texts), labels
    )


PEERS = {
    "Pipeline from the texts": run_from_texts,
    "Pipeline with memory=": run_with_memory,
    "Pipeline from counts made once": run_from_counts,
}


def measure_cpu_time(workload: Callable[[], list[float]]) -> dict[str, float]:
    start_time = time.process_time()
    scores = workload()
    return {
        "seconds": time.process_time() - start_time,
        "mean_accuracy": 100 * float(np.mean(scores)),
    }


def iterate_timings() -> Rows:
    corpus = wekafs.load_corpus(CORPUS)
    texts, labels = list(corpus.texts), np.array(corpus.labels)
    # Exclude import time from both sides.
    compare_or_exit("sample", ["top:k=10+{linear,mnb,knn}"], folds=FOLDS, jobs=1)
    wekafs_timing = measure_cpu_time(partial(run_wekafs, texts, labels))
    yield {"side": "wekafs"} | wekafs_timing
    for name, peer in PEERS.items():
        result = measure_cpu_time(partial(peer, texts, labels))
        yield {"side": name} | result | {"times_ours": result["seconds"] / wekafs_timing["seconds"]}


if __name__ == "__main__":
    with threadpool_limits(1):
        table = pd.DataFrame(iterate_timings())
    publish_table("runner", table, 2)
    print(table.round(2).to_string(index=False))
