"""The test accuracy with feature columns: ``python -m experiments.feature_columns``."""

import pandas as pd

from experiments.accuracy import read_corpus
from experiments.steps import Rows, compare_or_exit, publish_table, run_cached

CORPORA = ("clothing", "wine", "airline")
METHODS = ("auto", "auto:embed=english")


def measure_accuracy(name: str) -> Rows:
    train, test = read_corpus(name, "train"), read_corpus(name, "test")
    column_sets: list[list[str]] = [[], train.columns.drop(["text", "label"]).tolist()]
    for features in column_sets:
        options = {"features": features} if features else {}
        comparison = compare_or_exit(
            train, METHODS, test=test, text="text", label="label", **options
        )
        for result in comparison.results:
            case = {"corpus": name, "method": result.method, "feature_columns": len(features)}
            yield case | {"accuracy": 100 * result.measures["accuracy"]}


if __name__ == "__main__":
    tables = [run_cached(f"feature-columns-{name}", measure_accuracy, name) for name in CORPORA]
    publish_table("feature-columns", pd.concat(tables), digits=2)
