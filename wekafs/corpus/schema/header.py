"""Header inference, by comparing a table's first rows with the rows below them."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import chain, dropwhile
from statistics import fmean

from wekafs.corpus.column_names import (
    LABEL_NAMES,
    MAX_TITLE_ROWS,
    STANDARD_LABEL_NAMES,
    STANDARD_TEXT_NAMES,
    TEXT_NAMES,
    count_known_names,
)
from wekafs.corpus.options import ReadOptions
from wekafs.corpus.readers.excel import fill_merged_cells
from wekafs.corpus.readers.rows import Fields, Row, RowSource, pad_fields, take_head_rows
from wekafs.corpus.schema.orange import find_orange_header
from wekafs.corpus.schema.row_width import conform_rows
from wekafs.corpus.values import (
    MISSING_WORDS,
    are_identifiers,
    count_words,
    draw_sample,
    get_column_values,
    get_mode,
    is_categorical,
    is_identifier,
    is_number,
    is_prose,
    normalize_name,
)
from wekafs.errors import WekafsError
from wekafs.utils.formatting import format_count, format_list


class _FieldType(Enum):
    """How a field of a candidate header compares with the values below it."""

    DATA = auto()  # One of those values, or a number above numbers.
    STANDARD_NAME = auto()  # A standard or explicitly specified column name.
    COMMON_NAME = auto()
    INTEGER = auto()  # An integer above non-integers.
    OUTLIER = auto()  # A word above numbers or ids, or a value that is none of the classes.
    SHORT_TEXT = auto()  # A few words above longer texts.
    TEXT = auto()
    UNKNOWN = auto()


def apply_header(table: RowSource, options: ReadOptions) -> RowSource:
    """Infer the header of `table`. Return it with its data rows, blank ones only if streaming."""
    # In a single column, [""] is how CSV writers encode a row with an empty text.
    empty_text = [""] if table.width == 1 else None
    blank_rows: deque[Row] = deque(maxlen=None if options.streaming else 0)

    def drop_blank_rows(rows: Iterator[Row]) -> Iterator[Row]:
        for row in rows:
            if row[2] and (row[2][0].strip() or "".join(row[2]).strip() or row[2] == empty_text):
                yield row
            else:
                blank_rows.append((row[0], row[1], []))

    rows, header_number = drop_blank_rows(table.rows), 0
    head = take_head_rows(rows)
    if not head:
        raise WekafsError(f"{table.name} is empty.")
    table = replace(table, needs_header=False)
    names: list[str] = []
    if orange := None if options.header is False else find_orange_header(head):
        names, table.text_columns = orange.names, orange.text_columns
        table.label_columns = orange.label_columns if len(orange.label_columns) == 1 else []
        table.notes.append("Read the header in Orange's format.")
        header_number = head[: orange.row_count][-1][0]
        rows = orange.convert_rows(chain(head[orange.row_count :], rows), table)
        head = take_head_rows(rows)
    elif (index := _find_header(table.name, head, options)) is None:
        table.has_header = False
        table.notes.append(
            "Found no header, so the first row is data and the columns are numbered."
        )
    else:
        names = [name.strip() for name in head[index][2]]
        below = [row[2] for row in head[index + 1 :]]
        # Sorting a table can move data rows above its header.
        data_above = list(dropwhile(lambda row: not _is_data_row(row[2], below), head[:index]))
        if skipped_count := index - len(data_above):
            table.notes.append(
                f"The header is on line {head[index][1]}; "
                f"skipped {format_count(skipped_count, 'row')} above it."
            )
        header_number = (data_above or head[index:])[0][0]
        head = data_above + head[index + 1 :]
    head_fields = [row[2] for row in head]
    # The cells of a sheet cannot shift into the next column, so its widest row sets the width.
    width = (len(names) or table.width) if table.width else max(map(len, [names, *head_fields]))
    table.header = [name or str(number) for number, name in enumerate(pad_fields(names, width), 1)]
    table.rows = chain(head, rows)
    table = conform_rows(table, names, head_fields)
    if table.merged_cells:
        table.rows = fill_merged_cells(table.rows, table.merged_cells)
    if options.streaming:
        table.rows = _restore_blank_rows(table.rows, blank_rows, header_number)
    return table


def _restore_blank_rows(
    rows: Iterator[Row], blank_rows: deque[Row], header_number: int
) -> Iterator[Row]:
    """Merge `rows` with the `blank_rows` below the header, which reading `rows` appends to."""
    while blank_rows and blank_rows[0][0] < header_number:
        blank_rows.popleft()
    for row in rows:
        while blank_rows and blank_rows[0][0] < row[0]:
            yield blank_rows.popleft()
        yield row
    yield from blank_rows


def _find_header(name: str, head: Sequence[Row], options: ReadOptions) -> int | None:
    """Return the index of the header in `head`, or None if there is none."""
    rows = [fields for *_, fields in head]
    top_rows, expected_names = rows[:MAX_TITLE_ROWS], options.expected_names
    # A title row ends before the last column.
    widths = [_get_filled_width(row) for row in rows if sum(map(bool, map(str.strip, row))) > 1]
    width = get_mode(widths)
    first_full = next((i for i, row in enumerate(top_rows) if _get_filled_width(row) >= width), 0)
    standard_names = STANDARD_TEXT_NAMES | set(map(normalize_name, expected_names))
    unforced_options = replace(options, header=None) if options.header else options
    for index, row in enumerate(top_rows if widths else top_rows[:5]):
        name_count = count_known_names(row, expected_names)
        is_candidate = (
            name_count > 1
            or (name_count and index < first_full and _get_filled_width(row) > 1)
            # In a single column, only a standard name is accepted below a title.
            or (not widths and any(normalize_name(field) in standard_names for field in row))
        )
        if is_candidate and _is_header(row, rows[index + 1 :], unforced_options):
            return index
    row, below = rows[first_full], rows[first_full + 1 :]
    is_header = _is_header(row, below, options)
    if is_header is None:
        raise WekafsError(
            f"Line {head[first_full][1]:,} of {name} ({format_list(row)}) may be a header, or a "
            f"document like the next row ({format_list(below[0] if below else [])}): specify "
            "`header=True` if it contains the column names, or else `header=False`."
        )
    return first_full if is_header else None


def _get_filled_width(row: Fields) -> int:
    return max((index + 1 for index, field in enumerate(row) if field.strip()), default=0)


def _is_data_row(row: Fields, below: Sequence[Fields]) -> bool:
    """Return whether `row` is full-width and has a class or a number where `below` has them."""
    is_full = _get_filled_width(row) >= max(2, get_mode(map(_get_filled_width, below)))
    return is_full and _FieldType.DATA in _count_field_types(row, below, ())


def _is_header(row: Fields, below: Sequence[Fields], options: ReadOptions) -> bool | None:
    """Return whether `row` is a header rather than data, or None if it is ambiguous."""
    counts = _count_field_types(row, below, options.expected_names)
    data_count, name_count = counts[_FieldType.DATA], counts[_FieldType.COMMON_NAME]
    has_names = bool(counts[_FieldType.STANDARD_NAME]) or name_count > 1
    if options.header is not None and not (options.is_shared and (has_names or data_count)):
        return options.header
    fields = [field.strip() for field in row if field.strip()]
    is_range_index = len(fields) > 1 and fields == list(map(str, range(len(fields))))  # pandas
    if has_names or (is_range_index and data_count < len(fields)):
        return True
    if data_count:
        # A column may be named after one of its classes, such as "spam".
        outlier_count = counts[_FieldType.OUTLIER]
        is_label_named = not options.training_classes and any(
            normalize_name(field) == normalize_name(label)
            for field in fields
            for label in options.label_columns
            if isinstance(label, str) and not label.isdecimal()
        )
        if is_label_named or (outlier_count > data_count and not counts[_FieldType.TEXT]):
            return True
        return None if name_count else False
    if name_count or counts[_FieldType.OUTLIER] > counts[_FieldType.TEXT]:
        return True
    if counts[_FieldType.INTEGER] and not (
        counts[_FieldType.SHORT_TEXT] or counts[_FieldType.TEXT]
    ):
        return True  # Integer column names above scores.
    return None if counts[_FieldType.OUTLIER] or counts[_FieldType.SHORT_TEXT] else False


def _count_field_types(
    row: Fields, below: Sequence[Fields], expected_names: Sequence[str]
) -> Counter[_FieldType]:
    below = [other for other in below if other != row]
    return Counter(
        _classify_field(field.strip(), get_column_values(below, index), expected_names)
        for index, field in enumerate(row)
        if field.strip()
    )


def _classify_field(field: str, values: list[str], expected_names: Sequence[str]) -> _FieldType:
    key, sample = normalize_name(field[:500]), draw_sample(values)
    if field in values:
        return _FieldType.DATA
    if key in {*STANDARD_TEXT_NAMES, *STANDARD_LABEL_NAMES, *map(normalize_name, expected_names)}:
        return _FieldType.STANDARD_NAME
    if key in TEXT_NAMES | LABEL_NAMES | {"id", "date", "timestamp"}:
        return _FieldType.COMMON_NAME
    is_missing = key in MISSING_WORDS or key == "-"
    if not values or is_missing or any(key == normalize_name(value[:500]) for value in sample):
        return _FieldType.UNKNOWN
    if is_number(field) and any(map(is_number, sample)):
        is_only_integer = field.isdecimal() and not any(map(str.isdecimal, sample))
        return _FieldType.INTEGER if is_only_integer else _FieldType.DATA
    if fmean(map(is_number, sample)) > 0.6 or (
        are_identifiers(sample) and not is_identifier(field)
    ):
        return _FieldType.OUTLIER
    if is_prose(values):
        is_short = count_words(field) <= min(3, 0.7 * fmean(map(count_words, sample)))
        return _FieldType.SHORT_TEXT if is_short and len(values) > 1 else _FieldType.TEXT
    singleton_count = sum(count == 1 for count in Counter(values).values())
    are_classes = is_categorical(values) and singleton_count <= 1 + len(values) / 10
    return _FieldType.OUTLIER if are_classes else _FieldType.UNKNOWN
