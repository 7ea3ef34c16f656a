"""The test accuracy of ``auto`` and its peers on eleven corpora, at three training sizes.

Run ``pip install ".[dev,embed]"``, then ``python -m experiments.accuracy [METHOD ...]``. The
corpora are read from the directories short and mixed in WEKAFS_DATA. Out-of-scope test rows are
excluded. A small training set is a uniform sample, and every method gets the same five draws.
"""

import argparse
import os
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import wekafs
from experiments import accuracy_peers as peers
from experiments.steps import SHORT_CORPORA, Rows, publish_table, run_cached

MIXED_CORPORA = ("airline", "clinc150", "clothing", "gnad", "sofmattress", "wine")
NON_ENGLISH = ("thai", "gnad")
SIZES, DRAW_COUNT = ("200", "1000", "all"), 5


def predict_with_wekafs(
    method: str, texts: peers.Texts, y: np.ndarray, test_texts: peers.Texts
) -> np.ndarray:
    return wekafs.make_method(method).fit(texts, y).predict(test_texts)


METHODS: dict[str, Callable[[peers.Texts, np.ndarray, peers.Texts], np.ndarray]] = {
    "auto": partial(predict_with_wekafs, "auto"),
    "english": partial(predict_with_wekafs, "auto:embed=english"),
    "pipeline": peers.predict_with_pipeline,
    "model2vec": peers.predict_with_model2vec,
    "fasttext": peers.predict_with_fasttext,
    "minilm": peers.predict_with_minilm,
}


@cache
def read_corpus(name: str, part: str) -> pd.DataFrame:
    directory = Path(
        os.environ.get("WEKAFS_DATA", ""), "short" if name in SHORT_CORPORA else "mixed"
    )
    table = pd.read_csv(directory / f"{name}-{part}.csv.gz", dtype=str, keep_default_na=False)
    return table[table.label != "oos"]


def measure_accuracy(method: str, corpus: str, size: str, draw: int) -> Rows:
    train, test = read_corpus(corpus, "train"), read_corpus(corpus, "test")
    train = train.sample(frac=1, random_state=draw).iloc[: None if size == "all" else int(size)]
    classes, y = np.unique(train.label, return_inverse=True)
    predicted = classes[METHODS[method](train.text.tolist(), y, test.text.tolist())]
    accuracy = 100 * (predicted == test.label.to_numpy()).mean()
    yield {"method": method, "corpus": corpus, "size": size, "draw": draw, "accuracy": accuracy}


def count_draws(method: str, corpus: str, size: str) -> int:
    """Return the number of draws: 0 for a case that is skipped."""
    if corpus in NON_ENGLISH and method not in ("auto", "pipeline"):
        return 0
    if method == "minilm":
        return int(size != "all")
    return 1 if size == "all" else DRAW_COUNT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", choices=METHODS, help="by default all, and publish")
    requested = parser.parse_args().methods
    table = pd.concat(
        run_cached("-".join(("accuracy", *case, str(draw))), measure_accuracy, *case, draw)
        for case in product(requested or METHODS, (*SHORT_CORPORA, *MIXED_CORPORA), SIZES)
        for draw in range(count_draws(*case))
    ).astype({"size": str})
    if not requested:
        publish_table("accuracy", table, digits=2)
    print(table.pivot_table("accuracy", ["size", "method"], "corpus").round(1).to_string())


if __name__ == "__main__":
    main()
