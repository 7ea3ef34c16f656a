"""Report the inferred types of feature columns, identifiers, and columns that restate the label."""

import re
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from wekafs.features.column_types import DateColumn, FittedColumn, NumberColumn
from wekafs.features.columns import ColumnEncoder, RawColumns
from wekafs.validation.targets import Targets

_MIN_ROW_COUNT = 10
_MIN_DISTINCT_FRACTION = 0.95
_MIN_LEAKAGE_KAPPA = 0.9
_MIN_LEAKAGE_F1 = 0.95
_IDENTIFIER_NAME = re.compile(r"(?i:(?<![a-z])(?:id|key|index))$|[a-z]I[dD]$")


def describe_feature_columns(features: RawColumns | None, targets: Targets) -> list[str]:
    """Return notes on the `features` of the documents whose labels are `targets`."""
    if not features:
        return []
    encoder = ColumnEncoder.from_training(features)
    listing = ", ".join(f"{name!r} ({kind})" for name, kind in encoder.column_types.items())
    notes = [f"Feature columns: {listing}."]
    for column, block in zip(encoder.columns, encoder.transform(features), strict=True):
        values = [value.strip() for value in features[column.name]]
        subject = f"The feature column {column.name!r}"
        if _is_identifier(column, list(filter(None, values))):
            notes.append(
                f"{subject} looks like an identifier: nearly every row has its own value. If its "
                "order follows the labels, the scores are too high. Omit it from `features`."
            )
        elif len(values) >= _MIN_ROW_COUNT and (
            _compute_neighbour_kappa(column, values, targets) >= _MIN_LEAKAGE_KAPPA
            or _compute_single_feature_f1(block.matrix, targets) >= _MIN_LEAKAGE_F1
        ):
            notes.append(
                f"{subject} restates the label: it alone determines nearly every label. If new "
                "documents will lack it, the scores are too high. Omit it from `features`."
            )
        elif not block.shape[1] or len(set(values)) == 1:
            notes.append(f"{subject} has no effect: it is constant, or no value occurs twice.")
    return notes


def _is_identifier(column: FittedColumn, values: list[str]) -> bool:
    if len(values) < _MIN_ROW_COUNT or len(set(values)) < _MIN_DISTINCT_FRACTION * len(values):
        return False
    if not isinstance(column, NumberColumn):
        return column.type == "category"
    if not all(value.isdecimal() and len(value) < 100 for value in values):
        return False
    # Measurements can be distinct too. Identifiers are nearly consecutive, or long with one length.
    is_consecutive = max(map(int, values)) - min(map(int, values)) < 2 * len(values)
    is_long = {*map(len, values)} == {len(values[0])} and len(values[0]) >= 8
    return is_consecutive or is_long or bool(_IDENTIFIER_NAME.search(column.name))


def _compute_neighbour_kappa(column: FittedColumn, values: list[str], targets: Targets) -> float:
    """Return the agreement above chance of the labels of rows that are adjacent in value.

    Unordered values are adjacent only if they are equal.
    """
    ranks = np.unique(np.array(values, dtype=object), return_inverse=True)[1]
    if is_ordered := isinstance(column, NumberColumn | DateColumn):
        parsed: dict[str, Any] = {value: column.parse_value(value) for value in set(values)}
        rank_by_value = {v: rank for rank, v in enumerate(sorted({*parsed.values()} - {None}))}
        ranks = np.array([rank_by_value.get(parsed[value], -1) for value in values])
    # Ties are shuffled, because a file may be sorted by class.
    order = np.lexsort((np.random.default_rng(0).random(len(ranks)), ranks))
    labels = targets.label_set_ids[order]
    is_pair = (np.diff(ranks[order]) == 0) | is_ordered
    chance = np.sum((np.bincount(labels) / len(labels)) ** 2)
    if 2 * is_pair.sum() < len(labels) or chance == 1:
        return 0.0
    error_count = np.count_nonzero(np.diff(labels)[is_pair])
    # Even a perfect ordering changes its label once between each two classes.
    boundary_count = min(len(np.unique(labels)) - 1, len(labels) // _MIN_ROW_COUNT) * is_ordered
    return float(1 - (error_count - boundary_count) / is_pair.sum() / (1 - chance))


def _compute_single_feature_f1(matrix: csr_array, targets: Targets) -> float:
    """Return the macro-average, over the classes, of the best F1 of any one feature's presence."""
    presence, class_sizes = (matrix > 0).astype(np.int32), targets.count_classes()
    joint = (targets.indicator.T.astype(np.int32) @ presence).tocoo()
    best_f1 = np.zeros(len(class_sizes))
    f1 = 2 * joint.data / (class_sizes[joint.row] + presence.sum(axis=0)[joint.col])
    np.maximum.at(best_f1, joint.row, f1)
    return float(best_f1[class_sizes > 0].mean())
