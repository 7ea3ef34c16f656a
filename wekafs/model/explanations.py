"""Explain predictions by the words and feature conditions with the largest contributions."""

from collections import Counter
from collections.abc import Iterator
from heapq import merge
from itertools import groupby, islice, pairwise, takewhile
from operator import itemgetter

import numpy as np
from scipy.sparse import csr_array

lazy from wekafs.features.columns import ColumnEncoder
lazy from wekafs.model.model import Featurizer

_MAX_WORD_COUNT = 5
# A feature with equal coefficients in all classes contributes only rounding error.
_MIN_CONTRIBUTION = 1e-9


def explain_labels(
    texts: list[str],
    rows: np.ndarray,
    contributions: csr_array,
    featurizer: Featurizer,
    column_encoder: ColumnEncoder | None,
) -> list[list[str]]:
    """Return each text's top words. Row i of `contributions` is a label of ``texts[rows[i]]``."""
    # The copy keeps the classifier's input intact, with which `contributions` shares its indices.
    contributions = contributions.copy()
    contributions.sum_duplicates()
    columns, values = contributions.indices.tolist(), contributions.data.tolist()
    conditions = _list_conditions(column_encoder, contributions.shape[1])
    totals: list[Counter[str]] = [Counter() for _ in texts]
    for row, (start, end) in zip(rows, pairwise(contributions.indptr.tolist()), strict=True):
        entries = list(zip(columns[start:end], values[start:end], strict=True))
        by_column = {column: v for column, v in entries if column < featurizer.column_count}
        ranked = merge(
            featurizer.rank_words(texts[row], by_column),
            sorted(_sum_conditions(entries, conditions), key=itemgetter(1), reverse=True),
            key=itemgetter(1),
            reverse=True,
        )
        positive = takewhile(lambda entry: entry[1] > _MIN_CONTRIBUTION, ranked)
        totals[row].update(dict(islice(positive, _MAX_WORD_COUNT)))
    return [[word for word, _ in total.most_common(_MAX_WORD_COUNT)] for total in totals]


def _list_conditions(
    encoder: ColumnEncoder | None, column_count: int
) -> dict[int, tuple[str, str]]:
    """Map the last of the classifier's columns to their feature column and their condition."""
    if encoder is None:
        return {}
    names = [column.name for column in encoder.columns for _ in column.conditions]
    conditions = zip(names, encoder.feature_names, strict=True)
    return dict(enumerate(conditions, column_count - len(names)))


def _sum_conditions(
    entries: list[tuple[int, float]], conditions: dict[int, tuple[str, str]]
) -> Iterator[tuple[str, float]]:
    """Yield each feature column's strongest condition, with the contribution of all of them."""
    named = [(*conditions[column], value) for column, value in entries if column in conditions]
    for _, group in groupby(named, key=itemgetter(0)):
        contribution_by_condition = {condition: value for _, condition, value in group}
        strongest = max(contribution_by_condition, key=contribution_by_condition.__getitem__)
        yield strongest, sum(contribution_by_condition.values())
