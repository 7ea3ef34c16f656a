"""Helpers that the experiments share. Run each from the root of the checkout.

Each step's rows are cached in experiments/work, from which a later run resumes. Delete a script's
files in that directory after changing what it measures.
"""

import argparse
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import wekafs
from wekafs.utils.atomic_output import write_text
from wekafs.validation.label_encoding import encode_targets
from wekafs.validation.metrics import compute_score

EXPERIMENTS_DIRECTORY = Path(__file__).parent
RESULTS_DIRECTORY, PUBLISHED_DIRECTORY, WORK_DIRECTORY = (
    EXPERIMENTS_DIRECTORY / "results",
    EXPERIMENTS_DIRECTORY / "published",
    EXPERIMENTS_DIRECTORY / "work",
)
SHORT_CORPORA = ("trec", "sst2", "emotion", "thai", "banking77")

type Rows = Iterator[dict[str, Any]]


def load_short_corpus(name: str, part: str) -> wekafs.Corpus:
    """Read NAME-train.csv.gz or NAME-test.csv.gz from the directory `short` in WEKAFS_DATA."""
    path = Path(os.environ.get("WEKAFS_DATA", ""), "short", f"{name}-{part}.csv.gz")
    return replace(wekafs.load_corpus(path), name=name)


def compare_or_exit(corpora: Any, methods: Any, **options: Any) -> wekafs.Comparison:
    """Exit if any method fails, since a table or a mean would silently omit it."""
    comparison = wekafs.compare_methods(corpora, methods, **options)
    if comparison.failures:
        raise SystemExit(str(comparison.failures))
    return comparison


def score_labels(metric: str, actual: Any, predicted: Any) -> float:
    """Score the `predicted` labels of a peer as wekafs scores its own."""
    targets = encode_targets(np.r_[actual, predicted])
    return compute_score(metric, targets[: len(actual)], targets[len(actual) :])


def run_cached(
    name: str, workload: Callable[..., Iterable[dict[str, Any]]], *arguments: Any
) -> pd.DataFrame:
    """Return the rows of ``workload(*arguments)``, cached under `name`."""
    path = WORK_DIRECTORY / f"{name}.csv"
    if not path.exists():
        print(f"Running {name}", flush=True)
        WORK_DIRECTORY.mkdir(exist_ok=True)
        write_text(path, pd.DataFrame(workload(*arguments)).to_csv(index=False))
    return pd.read_csv(path)


def publish_table(name: str, table: pd.DataFrame, digits: int = 4) -> None:
    """Write `table` to experiments/results."""
    RESULTS_DIRECTORY.mkdir(exist_ok=True)
    text = table.round(digits).convert_dtypes().to_csv(index=False, lineterminator="\n")
    write_text(RESULTS_DIRECTORY / f"{name}.csv", text)


def run_and_publish(
    name: str, parts: dict[str, Callable[[], pd.DataFrame]], description: str | None
) -> None:
    """Run and publish the parts that the command line names, or all of them."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    requested = parser.parse_args().parts or list(parts)
    if unknown := set(requested) - set(parts):
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    for part in requested:
        publish_table(f"{name}-{part}", parts[part]())
