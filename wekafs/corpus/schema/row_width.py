"""Handling of rows that have more fields than the header."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from wekafs.corpus.readers.rows import Row, RowSource, add_note, pad_fields
from wekafs.corpus.values import get_column_values, is_prose
from wekafs.errors import WekafsError
from wekafs.utils.formatting import format_count, format_list


def conform_rows(table: RowSource, names: list[str], head: list[list[str]]) -> RowSource:
    """Return `table` with no row wider than its header, whose raw column `names` may be blank.

    A last text column that unquoted delimiters split across unnamed columns is rejoined.
    """
    join_overflow = False
    if table.delimiter is not None:
        width = len(table.header)
        named_width = max((number for number, name in enumerate(names, 1) if name), default=width)
        sizes = [sum(map(len, get_column_values(head, index))) for index in range(named_width)]
        is_last_longest = sizes[-1] > max(sizes[:-1], default=0)
        overflows = (
            named_width < width
            and is_last_longest
            and is_prose(get_column_values(head, named_width - 1))
            and 2 * len(get_column_values(head, named_width)) < len(head)
        )
        if overflows:
            table = replace(table, header=table.header[:named_width])
        join_overflow = overflows or (is_last_longest and (table.delimiter, width) == ("\t", 2))
    return replace(table, rows=_truncate_rows(table, head, join_overflow))


def _truncate_rows(table: RowSource, head: list[list[str]], join_overflow: bool) -> Iterator[Row]:
    width, delimiter = len(table.header), table.delimiter
    usual_width = max([width, *(length for length, _ in Counter(map(len, head)).most_common(1))])
    # If the last column may be empty, an extra empty field can indicate shifted fields.
    may_shift = delimiter and len(get_column_values(head, width - 1)) < len(head)
    for row in table.rows:
        number, line, fields = row
        if len(fields) <= width:
            yield row if delimiter else (number, line, pad_fields(fields, width))
        elif join_overflow and delimiter:
            while len(fields) > width and not fields[-1].strip():
                fields = fields[:-1]
            if len(fields) > width:
                add_note(table.notes, f"Rejoined text that overflows column {table.header[-1]!r}.")
            yield number, line, [*fields[: width - 1], delimiter.join(fields[width - 1 :])]
        elif not any(map(str.strip, fields[width:])) and not (
            may_shift and len(fields) > usual_width and _may_be_shifted(fields[:width])
        ):
            yield number, line, fields[:width]
        else:
            advice = (
                f", and put quotes around text that contains {delimiter!r}" if delimiter else ""
            )
            raise WekafsError(
                f"Line {line:,} of {table.name} has {len(fields)} fields ({format_list(fields)}), "
                f"but the table has {format_count(width, 'column')}. Name every column{advice}."
            )


def _may_be_shifted(fields: list[str]) -> bool:
    return bool(fields[-1].strip()) or any(field.startswith(" ") for field in fields[1:])
