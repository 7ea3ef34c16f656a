"""Write a comparison's fold scores as a results file for the Analyse tab of Weka's Experimenter."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import arff_io
from wekafs.evaluation.experimenter import (
    DATASET_KEY,
    DEFAULT_METRIC,
    FOLD_KEYS,
    SCHEME_KEYS,
    SIZE_COLUMNS,
)
from wekafs.study.comparison import Comparison
from wekafs.study.results import Result
from wekafs.utils.atomic_output import PathLike

#: The Experimenter's name for each metric that it has. Any other keeps its own.
_COLUMN_BY_METRIC = frozendict(
    accuracy=DEFAULT_METRIC,
    precision="Weighted_avg_IR_precision",
    recall="Weighted_avg_IR_recall",
    f="Weighted_avg_F_measure",
    macro_f="Unweighted_macro_avg_F_measure",
    micro_f="Unweighted_micro_avg_F_measure",
    kappa="Kappa_statistic",
)


def write_experimenter_results(comparison: Comparison, path: PathLike) -> None:
    """Write an ARFF file with one row per corpus, method, repeat and fold."""
    results = comparison.results
    metrics = [m for m in results[0].fold_scores if all(m in r.fold_scores for r in results)]
    rows = [row for result in results for row in _iterate_rows(result, metrics, comparison)]
    attributes = [
        arff_io.Attribute(name, "nominal", list(dict.fromkeys(row[index] for row in rows)))
        for index, name in enumerate((DATASET_KEY, *FOLD_KEYS, *SCHEME_KEYS))
    ]
    columns = *SIZE_COLUMNS, *(_COLUMN_BY_METRIC.get(metric, metric) for metric in metrics)
    attributes += map(arff_io.Attribute, columns)
    arff_io.dump(arff_io.Dataset("wekafs", attributes, rows), path)


def _iterate_rows(
    result: Result, metrics: list[str], comparison: Comparison
) -> Iterator[list[Any]]:
    folds = (
        (str(run), str(fold), test_size)
        for run, fold_indices in enumerate(result.fold_of, 1)
        for fold, test_size in enumerate(np.bincount(fold_indices).tolist(), 1)
    )
    # A name from a file system may have lone surrogates, which UTF-8 cannot encode.
    corpus, method = (
        name.encode(errors="backslashreplace").decode() for name in (result.corpus, result.method)
    )
    for index, (run, fold, test_size) in enumerate(folds):
        keys = corpus, run, fold, method, "", comparison.versions["wekafs"]
        scores = (
            result.fold_scores[metric][index] * (100 if metric == "accuracy" else 1)
            for metric in metrics
        )
        # Predictions from a saved model have no training folds.
        training_size = result.training_sizes[index] if result.training_sizes else None
        yield [*keys, training_size, test_size, *scores]
