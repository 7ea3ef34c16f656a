"""Multi-label data in multiple columns: indicator columns, or columns of label names."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import compress, count
from operator import itemgetter

from wekafs.corpus.labels.cleaning import clean_label
from wekafs.corpus.readers.rows import NestedField, RowSource, pad_fields
from wekafs.corpus.values import DASHES, MISSING_WORDS, is_number, parse_boolean
from wekafs.errors import WekafsError
from wekafs.utils.formatting import format_list

#: A row's fields that are neither blank nor false, each with its index among the label columns.
type _Entries = tuple[tuple[int, str], ...]
#: A row's entries, and its distinct false values, such as "0" or "no".
type _SparseRow = tuple[_Entries, frozenset[str]]

_MISSING_VALUES = MISSING_WORDS | {"", "#n/a"}


def merge_label_columns(
    table: RowSource, columns: Sequence[int], exact_labels: bool
) -> tuple[RowSource, tuple[str, ...]]:
    """Replace `columns` with a last column of label lists. Also return the declared labels.

    Rows are stored sparsely as they are read, so memory scales with the number of true values, not
    of columns. Unless `exact_labels`, a word such as NA that only pads rows of names is dropped.
    """
    width, names = len(table.header), [table.header[column] for column in columns]
    other_columns = sorted(set(range(width)).difference(columns))
    get_label_fields = itemgetter(*columns)
    parse_cached = lru_cache(1000)(parse_boolean)
    rows, sparse_rows = [], []
    interned: dict[_SparseRow, _SparseRow] = {}
    for number, line, fields in table.rows:
        fields = pad_fields(fields, width)
        values = get_label_fields(fields)
        distinct = set(values)
        false_values = frozenset(value for value in distinct if parse_cached(value) is False)
        stored = {value for value in distinct - false_values if value.strip()}
        entries = tuple((i, values[i]) for i in compress(count(), map(stored.__contains__, values)))
        sparse_row = entries, false_values
        sparse_rows.append(interned.setdefault(sparse_row, sparse_row))
        rows.append((number, line, [fields[i] for i in other_columns]))

    is_indicator = _is_indicator(sparse_rows)
    has_false = any(false_values for _, false_values in interned)
    padding = set()
    if not (is_indicator or exact_labels):
        padding = _find_padding([entries for entries, _ in interned], len(columns))
    decoded: dict[_SparseRow, str] = {}
    if is_indicator and _ends_with_totals([entries for entries, _ in sparse_rows]):
        decoded[sparse_rows[-1]] = ""
    for (_, line, fields), sparse_row in zip(rows, sparse_rows, strict=True):
        if sparse_row not in decoded:
            entries, false_values = sparse_row
            if not is_indicator:  # In columns of names, "no" is a label too.
                labels = [value for _, value in entries if value not in padding]
                labels += _drop_dashes(false_values)
                decoded[sparse_row] = _encode_list(labels) if labels else ""
            elif has_false and not (entries or false_values):
                decoded[sparse_row] = ""
            else:
                location = f"Line {line:,} of {table.name}"
                decoded[sparse_row] = _decode_indicator(entries, names, location)
        fields.append(decoded[sparse_row])
    if is_indicator and not has_false and ((), frozenset()) in decoded:
        table.notes.append(
            "The label columns have no false values, so no label applies to an empty row."
        )
    if padding:
        table.notes.append(
            f"Read {format_list(sorted(padding))} in the last label columns as an empty field. "
            "`exact_labels=True` keeps it as a label."
        )
    header = [*(table.header[i] for i in other_columns), format_list(names)]
    return replace(table, header=header, rows=iter(rows)), tuple(names) if is_indicator else ()


def _is_indicator(rows: list[_SparseRow]) -> bool:
    """Return whether most values are booleans or numbers, rather than label names."""
    counts = Counter(value for entries, _ in rows for _, value in entries if not _is_missing(value))
    boolean_count = sum(
        counts[value] for value in counts if parse_boolean(value) or is_number(value.strip())
    )
    boolean_count += sum(bool(_drop_dashes(values)) for _, values in rows if values)
    return 2 * boolean_count >= counts.total()


def _drop_dashes(values: frozenset[str]) -> list[str]:
    return [value for value in values if value.strip() not in DASHES]


def _find_padding(rows: list[_Entries], width: int) -> set[str]:
    """Return the missing-value words that always extend to the last column, as R's NA does."""
    is_padding: dict[str, bool] = {}
    for entries in rows:
        for word in filter(_is_missing, {value for _, value in entries}):
            indices = [index for index, value in entries if value == word]
            is_padding[word] = is_padding.get(word, True) and indices[0] + len(indices) == width
    # Spreadsheet errors are left for `normalize_labels`, which reports them.
    return {word for word in is_padding if is_padding[word] and clean_label(word)}


def _ends_with_totals(rows: list[_Entries]) -> bool:
    """Return whether the last row consists of the column sums of the preceding rows."""
    sums = Counter(i for entries in rows[:-1] for i, value in entries if parse_boolean(value))
    last_row = {i: value.strip() for entries in rows[-1:] for i, value in entries}
    return max(sums.values(), default=0) > 1 and last_row == {i: str(sums[i]) for i in sums}


def _is_missing(field: str) -> bool:
    return clean_label(field).lower() in _MISSING_VALUES


def _encode_list(labels: list[str]) -> str:
    return NestedField(json.dumps(labels, ensure_ascii=False))


def _decode_indicator(entries: _Entries, names: list[str], location: str) -> str:
    """Return a row's label list, or "" if a value is missing. A blank field counts as false."""
    for index, value in entries:
        if not parse_boolean(value) and not _is_missing(value):
            raise WekafsError(
                f"{location} has {format_list([value])} in the label column {names[index]!r}. "
                "Write 1 or 0, yes or no, TRUE or FALSE, or x or nothing."
            )
    if any(_is_missing(value) for _, value in entries):
        return ""
    return _encode_list([names[index] for index, _ in entries])
