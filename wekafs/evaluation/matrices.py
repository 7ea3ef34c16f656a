"""The rows, features and labels of each file of an export, in any format."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from wekafs.features.columns import ColumnEncoder, RawColumns, select_rows
from wekafs.study.corpus import StudyCorpus
from wekafs.study.experiment import Experiment
from wekafs.study.trial import Trial
from wekafs.validation.folds import Fold


@dataclass(frozen=True, eq=False)
class ExportSubset:
    """The `rows` of one file. Its `terms` and `column_encoder` were fitted on `training_rows`.

    `matrix` has the weights of the `terms`, or is None if the raw texts are exported.
    """

    dataset: StudyCorpus
    rows: np.ndarray
    training_rows: np.ndarray
    column_encoder: ColumnEncoder | None
    terms: list[str] = field(default_factory=list)
    matrix: csr_array | None = None

    @property
    def classes(self) -> list[str]:
        """The classes in their declared order, then those that only the test set has."""
        dataset = self.dataset
        order = *dataset.corpus.declared, *dataset.class_order, *dataset.test_only_classes
        return list(dict.fromkeys(order))

    @property
    def labels(self) -> Any:
        """Each row's index in `classes`, or the label indicator with its columns in that order."""
        targets = self.dataset.targets[self.rows]
        index_by_class = {label: index for index, label in enumerate(self.classes)}
        indices = np.array([index_by_class[label] for label in targets.classes.tolist()])
        return (
            targets.values[:, indices.argsort()]
            if targets.is_multilabel
            else indices[targets.values]
        )

    @property
    def is_unlabelled(self) -> np.ndarray:
        """The mask of the test rows whose labels are placeholders."""
        dataset, mask = self.dataset, np.zeros(len(self.dataset), dtype=bool)
        if dataset.test is not None and dataset.test.unlabelled:
            mask[len(dataset.corpus) :] = dataset.test.unlabelled
        return mask[self.rows]

    @property
    def feature_columns(self) -> RawColumns:
        return select_rows(self.dataset.feature_columns, self.rows) or {}


def iterate_raw_subsets(dataset: StudyCorpus, folds: list[Fold]) -> Iterator[list[ExportSubset]]:
    """Yield each fold's training rows and any test rows, without terms."""
    for fold in folds:
        columns = select_rows(dataset.feature_columns, fold[0])
        encoder = ColumnEncoder.from_training(columns) if columns else None
        yield [ExportSubset(dataset, rows, fold[0], encoder) for rows in fold if len(rows)]


def iterate_term_subsets(experiment: Experiment, folds: list[Fold]) -> Iterator[list[ExportSubset]]:
    """Fit the selection and the weighting on each fold's training rows, and transform its rows."""
    dataset = experiment.dataset
    (method,) = experiment.get_methods(dataset)
    (trial,) = experiment.run([Trial(dataset, method, folds, "terms")])
    trial.raise_if_failed()
    trial.emit_warnings()
    counts = dataset.extract_features(method.text_options)
    pairs = zip(iterate_raw_subsets(dataset, folds), trial.ordered_outcomes, strict=True)
    for subsets, outcome in pairs:
        assert outcome.fitted is not None and outcome.columns is not None
        weights, columns = outcome.fitted.weights, outcome.columns
        assert weights is not None
        terms = counts.terms[columns][weights.support].tolist()
        features = (counts.features[subset.rows].select_columns(columns) for subset in subsets)
        yield [
            replace(subset, terms=terms, matrix=block.apply_weights(weights).to_csr())
            for subset, block in zip(subsets, features, strict=True)
        ]
