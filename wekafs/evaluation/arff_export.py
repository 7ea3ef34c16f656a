"""Build and write the ARFF table of an export: terms or texts, feature columns and labels."""

import shutil
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

import arff_io
from arff_io import Attribute, Dataset
from wekafs.errors import WekafsError
from wekafs.evaluation.matrices import ExportSubset
from wekafs.features.column_types import (
    CategoryColumn,
    DateColumn,
    FittedColumn,
    NumberColumn,
    TextColumn,
    count_entries,
)
from wekafs.features.columns import ColumnEncoder
from wekafs.utils.strings import to_single_line
from wekafs.weka.explorer import get_arff_suffix

# Weka's convention for raw text. StringToWordVector fails if a word equals an attribute's name.
_RAW_NAME = "@@{}@@"


def build_table(subset: ExportSubset, keep_declarations: bool) -> Dataset:
    """Return the attributes of `subset`, with the class last or multiple labels first.

    With `keep_declarations`, the terms keep their attribute types from the input ARFF file.
    """
    dataset, is_raw = subset.dataset, subset.matrix is None
    labels = subset.classes if dataset.targets.is_multilabel else []
    encoded_columns = subset.column_encoder.columns if subset.column_encoder else ()
    column_tables = [
        table
        for column in encoded_columns
        for table in _build_column_tables(column, subset, labels)
    ]
    reserved = labels + [item.name for table in column_tables for item in table.attributes]
    names = _resolve_collisions([_RAW_NAME.format("text")] if is_raw else subset.terms, reserved)
    relation = to_single_line(dataset.name)
    if is_raw:
        texts = dataset.texts
        rows = ([texts[row]] for row in subset.rows)
        table = Dataset(relation, [Attribute(names[0], "string")], rows)
    else:
        declared = {
            item.name: item for item in dataset.corpus.attributes or () if keep_declarations
        }
        attributes = [declared.get(name, name) for name in names]
        table = Dataset.from_sparse(subset.matrix, attributes, relation=relation)
    for column_table in column_tables:
        table = table.append_columns(column_table)
    table = _add_labels(table, subset)
    if (weights := dataset.targets[subset.rows].sample_weight) is not None:
        table.weights = weights
    return table


def _build_column_tables(
    column: FittedColumn, subset: ExportSubset, labels: list[str]
) -> list[Dataset]:
    """Return one feature column as attributes. Weka discretizes and binarizes by itself."""
    all_values, is_raw = (subset.dataset.feature_columns or {})[column.name], subset.matrix is None
    values = [all_values[row].strip() for row in subset.rows]
    (name,) = _resolve_collisions(
        [_RAW_NAME.format(column.name) if is_raw else column.name], labels
    )

    def build_attribute(attribute: Attribute, cells: list[Any]) -> Dataset:
        return Dataset(name, [attribute], ([cell] for cell in cells))

    def build_features(start: int) -> list[Dataset]:
        encoder = ColumnEncoder((column,))
        (block,) = encoder.transform({column.name: values})
        names = _resolve_collisions(encoder.feature_names[start:], labels)
        return [Dataset.from_sparse(block.matrix[:, start:], names)] if names else []

    match column:
        case NumberColumn():
            return [build_attribute(Attribute(name), list(map(column.parse_value, values)))]
        case DateColumn():
            # Most of Weka's classifiers reject date attributes.
            timestamps = [date and date.timestamp() for date in map(column.parse_value, values)]
            return [build_attribute(Attribute(name), timestamps), *build_features(len(column.bins))]
        case CategoryColumn():
            training = (all_values[row].strip() for row in subset.training_rows)
            categories = list(count_entries(([value] for value in training if value), min_count=1))
            category_by_key = {category.casefold(): category for category in categories}
            attribute = Attribute(name, "nominal", categories) if categories else Attribute(name)
            return [build_attribute(attribute, [category_by_key.get(v.casefold()) for v in values])]
        case TextColumn() if is_raw:
            return [build_attribute(Attribute(name, "string"), values)]
    return build_features(0)


def _resolve_collisions(names: list[str], reserved: list[str]) -> list[str]:
    """Append underscores to each of `names` that is `reserved`, until it is unique."""
    used, renamed = {*names, *reserved}, {}
    for name in sorted(set(names).intersection(reserved)):
        renamed[name] = next(new for n in count(1) if (new := name + "_" * n) not in used)
        used.add(renamed[name])
    return [renamed.get(name, name) for name in names]


def _add_labels(features: Dataset, subset: ExportSubset) -> Dataset:
    """Append the class attribute to `features`, or prepend the label attributes."""
    corpus, classes = subset.dataset.corpus, subset.classes
    nan_if_unlabelled = np.where(subset.is_unlabelled, np.nan, 0)[:, None]
    if corpus.is_multilabel:
        missing = csr_array(nan_if_unlabelled) @ csr_array(np.ones((1, len(classes))))
        attributes = [Attribute(label, "nominal", ("0", "1")) for label in classes]
        # MEKA parses the text after the first colon as its options.
        relation = f"{features.relation.replace(':', ' ')}: -C {len(classes)}"
        labels = Dataset.from_sparse(subset.labels + missing, attributes, relation=relation)
        return labels.append_columns(features)
    name = (corpus.label_column if corpus.class_order else None) or "class"
    name = _RAW_NAME.format("class") if subset.matrix is None else name
    (name,) = _resolve_collisions([name], [attribute.name for attribute in features.attributes])
    indices = subset.labels[:, None] + nan_if_unlabelled
    return features.append_columns(
        Dataset.from_sparse(indices, [Attribute(name, "nominal", classes)])
    )


def check_disk_space(table: Dataset, path: Path, directory: Path) -> None:
    """Reject an uncompressed dense file that cannot fit. Each value takes at least two bytes."""
    min_size = 2 * len(table) * len(table.attributes)
    if get_arff_suffix(path) == ".arff" and min_size > shutil.disk_usage(directory).free:
        raise WekafsError(
            f"{path} would take over {min_size / 1e9:,.1f} GB, more than the free disk space. "
            "Omit `dense`, or select fewer terms with `method`."
        )


def write_arff(table: Dataset, path: Path, temporary_path: Path, sparse: bool) -> None:
    try:
        arff_io.dump(table, temporary_path, sparse=sparse)
    except arff_io.ArffError as error:
        raise WekafsError(f"Cannot write {path}: {error.reason}") from error
