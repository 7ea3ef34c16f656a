"""Read the results of Weka's Experimenter, which has one row per data set, scheme and fold."""

import io
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import arff_io
from wekafs.corpus.readers.arff import open_arff
from wekafs.corpus.readers.files import get_input_file, get_suffix, read_lines
from wekafs.corpus.readers.rows import format_field
from wekafs.errors import WekafsError, check_choice
from wekafs.evaluation.ttest import PairedTests, corrected_t_tests
from wekafs.utils.atomic_output import PathLike

DATASET_KEY, FOLD_KEYS = "Key_Dataset", ("Key_Run", "Key_Fold")
SCHEME_KEYS = ("Key_Scheme", "Key_Scheme_options", "Key_Scheme_version_ID")
SIZE_COLUMNS = ("Number_of_training_instances", "Number_of_testing_instances")
DEFAULT_METRIC = "Percent_correct"
_COST_COLUMN_PATTERN = re.compile(
    r"error|incorrect|unclassified|false_|time|size|scheme_entropy|^measure", re.IGNORECASE
)

type _Record = dict[str, Any]


class FoldScores(NamedTuple):
    """One data set's `scores`, of shape (n_folds * n_runs, n_methods)."""

    scores: np.ndarray
    test_train_ratio: float


@dataclass(frozen=True)
class ExperimenterResults:
    """The column `metric` of a results file, by data set."""

    metric: str
    methods: list[str]
    folds: dict[str, FoldScores]

    @property
    def higher_is_better(self) -> bool:
        return not _COST_COLUMN_PATTERN.search(self.metric)

    @property
    def mean_scores(self) -> np.ndarray:
        """The mean over the folds, of shape (n_data_sets, n_methods)."""
        return np.array([folds.scores.mean(axis=0) for folds in self.folds.values()])

    def run_t_tests(self, **options: Any) -> dict[str, PairedTests]:
        """Run `corrected_t_tests` with `options` on each data set that has two or more folds."""
        return {
            name: corrected_t_tests(scores, self.methods, test_train_ratio=ratio, **options)
            for name, (scores, ratio) in self.folds.items()
            if len(scores) > 1
        }


def read_experimenter_results(
    path: PathLike, metric: str | None = None, encoding: str = "utf-8"
) -> ExperimenterResults | None:
    """Read an ARFF file, or a CSV file of the Experimenter. Return None for any other file."""
    if (records := _read_records(Path(path), encoding)) is None:
        return None
    if not records:
        raise WekafsError(f"{path} contains no results.")
    columns = list(records[0])
    for name in (DATASET_KEY, SCHEME_KEYS[0], *SIZE_COLUMNS):
        if name not in columns:
            raise WekafsError(f"{path} is not a results file of the Experimenter: it lacks {name}.")
    keys = [name for name in columns if name.startswith("Key_")]
    metric = metric or DEFAULT_METRIC
    check_choice("metric", metric, [name for name in columns if name not in keys])
    # Another key, such as the training size of a learning curve, identifies a data set too.
    dataset_keys = [name for name in keys if name not in (*FOLD_KEYS, *SCHEME_KEYS)]
    method_names = _get_method_names(records)
    methods = list(dict.fromkeys(method_names))
    groups: dict[str, dict[Any, dict[str, _Record]]] = defaultdict(lambda: defaultdict(dict))
    for record, method in zip(records, method_names, strict=True):
        dataset = " ".join(_get_keys(record, dataset_keys))
        fold_records = groups[dataset][_get_keys(record, FOLD_KEYS)]
        if fold_records.setdefault(method, record) is not record:
            raise WekafsError(
                f"{path} repeats a fold of {method!r} on {dataset!r}. If two data sets share "
                "that relation name, rename one and run the experiment again."
            )
    folds = {
        dataset: _collect_scores(list(group.values()), methods, metric, f"{dataset!r} in {path}")
        for dataset, group in groups.items()
    }
    return ExperimenterResults(metric, methods, folds)


def _read_records(path: Path, encoding: str) -> list[_Record] | None:
    file, suffix = get_input_file(path), get_suffix(path.name)
    if suffix == ".arff":
        with open_arff(file, encoding) as reader:
            data = reader.read()
    elif suffix == ".csv":
        lines = read_lines(file, encoding)
        if not (first_line := next(lines, "")).startswith(f"{DATASET_KEY},"):
            return None
        # The Experimenter quotes its CSV fields as ARFF does, so only the header differs.
        header = (f"@attribute {name} string\n" for name in first_line.strip().split(","))
        content = "".join(chain(["@relation results\n"], header, ["@data\n"], lines))
        try:
            data = arff_io.load(io.StringIO(content))
        except arff_io.ArffError as error:
            raise WekafsError(f"{path}: {error.reason}") from error
    else:
        return None
    names = [attribute.name for attribute in data.attributes]
    return [dict(zip(names, row, strict=True)) for row in data.rows]


def _get_keys(record: _Record, names: Any) -> tuple[str, ...]:
    return tuple(format_field(record.get(name)) for name in names)


def _get_method_names(records: list[_Record]) -> list[str]:
    """Name each record's scheme, with its options and version only if they are ambiguous."""
    schemes = [_get_keys(record, SCHEME_KEYS) for record in records]
    distinct, name_by_scheme = set(schemes), {}
    for scheme in distinct:
        others = distinct - {scheme}
        length = next(n for n in (1, 2, 3) if all(other[:n] != scheme[:n] for other in others))
        name_by_scheme[scheme] = " ".join(scheme[:length]).strip().removeprefix("weka.classifiers.")
    return [name_by_scheme[scheme] for scheme in schemes]


def _collect_scores(
    folds: list[dict[str, _Record]], methods: list[str], metric: str, location: str
) -> FoldScores:
    def get_number(fold: dict[str, _Record], method: str, column: str) -> float:
        try:
            if isfinite(number := float(fold[method][column])):
                return number
        except KeyError, TypeError, ValueError:
            pass
        raise WekafsError(
            f"{method!r} has no number for {column} in a fold of {location}. "
            "A paired test needs every method's score in every fold."
        )

    scores = np.array([[get_number(fold, name, metric) for name in methods] for fold in folds])
    training_size, test_size = (
        sum(get_number(fold, methods[0], column) for fold in folds) for column in SIZE_COLUMNS
    )
    if min(training_size, test_size) <= 0:
        raise WekafsError(f"The folds of {location} have no training or no test instances.")
    return FoldScores(scores, test_size / training_size)
