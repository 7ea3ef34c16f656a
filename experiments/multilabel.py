"""Multi-label classification: scores on the standard splits, and memory with 1,000 labels.

Run ``python -m experiments.multilabel [PART ...]``. GoEmotions and Enron are read from the
directory multilabel in WEKAFS_DATA.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.benchmarks.measurement import measure_command
from experiments.steps import Rows, compare_or_exit, run_and_publish, run_cached

METHODS = ("auto", "auto:k=500", "linear")
METRICS = ("micro_f", "macro_f", "exact_match", "hamming_loss")


def score_split(name: str) -> Rows:
    directory = Path(os.environ.get("WEKAFS_DATA", ""), "multilabel")
    pattern = {"goemotions": directory / "{}-{}.tsv.gz", "enron": directory / "{}-{}.arff.gz"}
    train, test = (str(pattern.get(name, "{}-{}")).format(name, side) for side in ("train", "test"))
    options: dict[str, Any] = {"label_separator": ","} if name == "goemotions" else {}
    for result in compare_or_exit(train, METHODS, test=test, **options).results:
        yield {"corpus": name, "method": result.method} | {m: result.measures[m] for m in METRICS}


def evaluate_splits() -> pd.DataFrame:
    return pd.concat(
        run_cached(f"labels-{c}", score_split, c) for c in ("modapte", "goemotions", "enron")
    )


def make_synthetic_corpus(documents: int, labels: int = 1000) -> pd.DataFrame:
    """Each document has three sampled labels, three words per label, and twenty random words."""
    random = np.random.default_rng(1)
    probabilities = 1 / (np.arange(labels) + 20)
    tags = random.choice(labels, (documents, 3), p=probabilities / probabilities.sum())
    label_words = tags.repeat(3, axis=1) * 10 + random.integers(0, 10, (documents, 9))
    words = np.c_[label_words, random.integers(0, 20 * labels, (documents, 20))]
    texts = [" ".join(f"w{word}" for word in row) for row in words.tolist()]
    return pd.DataFrame({"text": texts, "tags": [";".join(f"t{t}" for t in row) for row in tags]})


def measure_memory(documents: int, method: str) -> Rows:
    with tempfile.TemporaryDirectory() as directory:
        make_synthetic_corpus(documents).to_csv(table := Path(directory, "tagged.csv"), index=False)
        command = [sys.executable, "-m", "wekafs.compare", str(table), "--label-separator", ";"]
        run = measure_command([*command, "-m", method, "--folds", "2", "--jobs", "1"])
    yield {"documents": documents, "method": method, "megabytes": run.megabytes}


def evaluate_memory() -> pd.DataFrame:
    return pd.concat(
        run_cached(
            f"labels-memory-{documents}-{method.split(':')[0]}", measure_memory, documents, method
        )
        for documents in (10_000, 40_000)
        for method in ("linear", "auto", "compact:k=500+linear")
    )


if __name__ == "__main__":
    run_and_publish("labels", {"scores": evaluate_splits, "memory": evaluate_memory}, __doc__)
