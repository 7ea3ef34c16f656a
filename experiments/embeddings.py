"""Test accuracy with sentence embeddings: ``python -m experiments.embeddings``."""

import pandas as pd

from experiments.steps import (
    SHORT_CORPORA,
    Rows,
    compare_or_exit,
    load_short_corpus,
    publish_table,
    run_cached,
)
from wekafs.features.embedding import DEFAULT_ENCODER

METHODS = {"embed": "embed", "auto:embed": f"auto:embed={DEFAULT_ENCODER}"}


def measure_accuracy(name: str) -> Rows:
    train, test = load_short_corpus(name, "train"), load_short_corpus(name, "test")
    results = compare_or_exit(train, METHODS, test=test).results
    yield {"corpus": name} | {r.method: 100 * r.measures["accuracy"] for r in results}


if __name__ == "__main__":
    publish_table(
        "embeddings",
        pd.concat(run_cached(f"embeddings-{c}", measure_accuracy, c) for c in SHORT_CORPORA),
        digits=1,
    )
