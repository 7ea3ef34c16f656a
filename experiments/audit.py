"""Detection of injected label errors: the audit against cleanlab on tf-idf logistic regression.

Run ``python -m experiments.audit``, after ``pip install cleanlab``.
"""

import warnings
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import wekafs
from experiments.steps import SHORT_CORPORA, Rows, load_short_corpus, publish_table, run_cached

NOISE_RATE, SEED, FOLDS = 0.05, 1, 5
#: The peer gets the better of these values of C, per corpus and metric.
PENALTIES = (1, 10)


def add_label_noise(name: str) -> tuple[wekafs.Corpus, np.ndarray]:
    """Return the corpus with some labels changed to any other class, and their mask."""
    corpus = load_short_corpus(name, "train") if name in SHORT_CORPORA else wekafs.load_corpus(name)
    sizes = Counter(corpus.labels)
    # The peer needs every class in every fold.
    corpus = corpus.take(index for index, label in enumerate(corpus.labels) if sizes[label] >= 20)
    random = np.random.default_rng(SEED)
    classes, y = np.unique(corpus.labels, return_inverse=True)
    changed = random.permutation(len(y)) < NOISE_RATE * len(y)
    y = (y + changed * random.integers(1, len(classes), len(y))) % len(classes)
    return replace(corpus, labels=classes[y].tolist()), changed


def run_audit(name: str) -> Rows:
    """Rank every disagreement, and mark those that the audit lists by default."""
    corpus, changed = add_label_noise(name)
    listed_count = len(wekafs.audit_corpus(corpus, jobs=1).suspects)
    for rank, suspect in enumerate(wekafs.audit_corpus(corpus, top=len(corpus), jobs=1).suspects):
        yield {"planted": changed[suspect.index], "listed": rank < listed_count}


def run_cleanlab(name: str, C: float) -> Rows:
    from cleanlab.filter import find_label_issues

    corpus, changed = add_label_noise(name)
    y = np.unique(corpus.labels, return_inverse=True)[1]
    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(alpha=1 / C))
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=SEED)
    with warnings.catch_warnings(action="ignore"):
        probabilities = cross_val_predict(
            pipeline, corpus.texts, y, cv=folds, method="predict_proba"
        )
    ranked = find_label_issues(
        y, probabilities, return_indices_ranked_by="self_confidence", n_jobs=1
    )
    for row in ranked:
        yield {"planted": changed[row]}


def count_detections(name: str) -> dict[str, Any]:
    """Count the injected errors in each side's top-ranked rows, and in its default list."""
    planted = int(add_label_noise(name)[1].sum())
    audit_rows = run_cached(f"audit-wekafs-{name}", run_audit, name)
    peers = [run_cached(f"audit-cleanlab-{name}-{C}", run_cleanlab, name, C) for C in PENALTIES]
    peer = max(peers, key=lambda rows: rows.planted.sum())
    return {
        "corpus": name,
        "planted": planted,
        "top_audit": audit_rows.planted.head(planted).sum(),
        "top_cleanlab": max(rows.planted.head(planted).sum() for rows in peers),
        "audit_lists": audit_rows.listed.sum(),
        "audit_finds": audit_rows.planted[audit_rows.listed].sum(),
        "cleanlab_lists": len(peer),
        "cleanlab_finds": peer.planted.sum(),
        "audit_finds_in_as_many": audit_rows.planted.head(len(peer)).sum(),
    }


def main() -> None:
    publish_table(
        "audit",
        pd.DataFrame(map(count_detections, (*SHORT_CORPORA, "sms", "reuters21578"))),
        digits=2,
    )


if __name__ == "__main__":
    main()
