"""Reader for delimited text, which never loses a row to an unbalanced quote."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain, islice, tee
lazy from _csv import Reader

from wekafs.corpus import limits
from wekafs.corpus.readers.rows import Row, pad_fields
from wekafs.corpus.values import get_column_values, is_categorical, is_number, is_prose
from wekafs.errors import WekafsError
from wekafs.utils.formatting import format_list

#: The placeholder delimiter of a single-column file.
NO_DELIMITER = "\x1f"
_QUOTED_FIELD = re.compile(r'"((?:[^"]++|"")*+)"')
_ESCAPED_QUOTES = re.compile(r'[ "]""\w[^"]*""')

#: A column by which a line is recognized as a row: its index, and its classes or None if numeric.
type _AnchorColumn = tuple[int, set[str] | None]
#: A categorical column's index, its classes, and a pattern that matches one of them as a field.
type _ClassMatcher = tuple[int, set[str], re.Pattern[str]]


def make_csv_reader(
    lines: Iterable[str], delimiter: str, *, strict: bool, quote: str = '"'
) -> Reader:
    """Return a `csv.reader` that allows long fields, and a space before an opening quote."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_DOCUMENT_SIZE))
    return csv.reader(
        lines, delimiter=delimiter, quotechar=quote, strict=strict, skipinitialspace=True
    )


def _split_literally(line: str, delimiter: str) -> list[str]:
    """Split `line` at every `delimiter`, then unquote the fields that are fully quoted."""
    return [
        match[1].replace('""', '"') if (match := _QUOTED_FIELD.fullmatch(field)) else field
        for field in line.removesuffix("\n").split(delimiter)
    ]


def _drain_queue(lines: deque[str]) -> Iterator[str]:
    while lines:
        yield lines.popleft()


class DelimitedParser:
    """Parse a table of `width` columns, whose first lines are `head`.

    `quotes` specifies whether quotes that are unclosed, or that span apparent rows, enclose a field
    or are literal text. If it is None, they raise `WekafsError`, except in tab-delimited files,
    which often use no quoting.

    Examples
    --------
    >>> lines = ['ham\\t"Hi\\n', 'spam\\tWin"\\n']
    >>> list(DelimitedParser("sms", "\\t", 2, lines, None).parse_rows(iter(lines)))
    [(1, 1, ['ham', '"Hi']), (2, 2, ['spam', 'Win"'])]
    """

    def __init__(
        self, name: str, delimiter: str, width: int, head: Sequence[str], quotes: bool | None
    ) -> None:
        self.name, self.delimiter, self.width = name, delimiter, width
        self.head, self.quotes = head, quotes
        self._is_lenient = delimiter == "\t" if quotes is None else not quotes
        self._multiline_row_count = 0
        self._get_anchors = cache(self._select_anchors)

    def parse_rows(self, lines: Iterator[str]) -> Iterator[Row]:
        """Yield a row per line, or per quoted span of lines. A blank line has no fields."""
        delimiter = self.delimiter
        pushback: deque[str] = deque()
        row_number, line_number = 0, 1
        while True:
            # csv consumes one copy of the lines. The other recovers the lines that it consumed.
            raw_lines, csv_lines = tee(chain(_drain_queue(pushback), lines))
            reader, consumed_count = make_csv_reader(csv_lines, delimiter, strict=True), 0
            for line in raw_lines:
                row_number += 1
                fields: list[str] | None
                if '"' not in line:
                    next(csv_lines)
                    fields = line.removesuffix("\n").split(delimiter) if line != "\n" else []
                    yield row_number, line_number, fields
                    line_number += 1
                    continue
                try:
                    fields, csv_error = next(reader), None
                except csv.Error as error:
                    csv_error = error
                span = [line, *islice(raw_lines, reader.line_num - consumed_count - 1)]
                consumed_count += len(span)
                if csv_error:
                    fields = self._recover_fields(span, line_number, csv_error)
                if fields is None or (
                    not self.quotes and self._are_quotes_literal(span, fields, line_number)
                ):
                    yield row_number, line_number, _split_literally(line, delimiter)
                    line_number += 1
                    # A quote that an inner line leaves open would span to the same last line, so
                    # rescanning from each of them would take quadratic time.
                    for inner_line in span[1:-1]:
                        row_number += 1
                        yield row_number, line_number, next(self.parse_rows(iter([inner_line])))[2]
                        line_number += 1
                    if len(span) > 1:
                        pushback.appendleft(span[-1])
                        break
                else:
                    yield row_number, line_number, fields
                    line_number += len(span)
            else:
                return

    def _recover_fields(
        self, lines: list[str], line_number: int, error: csv.Error
    ) -> list[str] | None:
        """Parse a line such as `ham,"Hi" she said`, if some parse has the expected width."""
        if self._is_lenient:
            return None
        location = f"line {line_number:,} of {self.name}"
        if "field limit" in str(error):
            limits.check_document_size(sum(map(len, lines)), f"The quoted text on {location}")
        if len(lines) == 1 and lines[0].count('"') % 2 == 0:
            literal = _split_literally(lines[0], self.delimiter)
            for fields in (literal, next(make_csv_reader(lines, self.delimiter, strict=False))):
                if len(fields) == self.width:
                    return fields
        raise WekafsError(
            f"A quote on {location} is not closed at the end of its field. Put the field in quotes "
            'and double each quote inside it (""), or specify `quotes=False` if such quotes are '
            "literal text."
        )

    def _are_quotes_literal(self, lines: list[str], fields: list[str], line_number: int) -> bool:
        """Return whether the quotes that span `lines` are literal text. Raise if ambiguous."""
        if len(lines) == 1:
            return self._is_lenient and lines[0].count(self.delimiter) + 1 == self.width
        if self.quotes is False:
            return sum(line.count(self.delimiter) + 1 >= self.width for line in lines) > 1
        if not self._are_separate_rows(lines, fields):
            self._multiline_row_count += 1
            return False
        if self.delimiter == "\t" and not self._multiline_row_count:
            return True
        raise WekafsError(
            f"The quotes on lines {line_number:,} to {line_number + len(lines) - 1:,} of "
            f"{self.name} span what look like separate rows "
            f"({format_list([line.strip() for line in lines], 3)}): specify `quotes=True` if they "
            "enclose one text, or `quotes=False` if they are literal text."
        )

    def _are_separate_rows(self, lines: list[str], fields: list[str]) -> bool:
        """Return whether `lines`, which csv parsed as one row of `fields`, resemble rows.

        In a correctly quoted file, some texts resemble rows by chance, so only classes count.
        """
        is_well_quoted = self._multiline_row_count > 2 or self._has_escaped_quotes
        if self.delimiter == NO_DELIMITER:
            are_plain = len(lines) > 2 and all(line.strip() and "," not in line for line in lines)
            return not is_well_quoted and (are_plain or lines[-1].rstrip()[-2:-1].isdigit())
        text_index = 0
        while "\n" not in fields[text_index] and text_index + 1 < len(fields):
            text_index += 1
        anchors, matcher = self._get_anchors(text_index)
        if self.delimiter != "\t" and matcher is not None:
            # Fast path: two rows have two class fields, and matching those avoids splitting lines.
            index, categories, pattern = matcher
            text, label = "\n" + "".join(lines), "".join(fields[index : index + 1]).strip()
            if len(pattern.findall(text)) + (0 if label in categories else text.count(label)) < 2:
                return False
        elif self.delimiter != "\t" and is_well_quoted:
            return False
        rows = [line.removesuffix("\n").split(self.delimiter) for line in lines if line.strip()]
        full_rows = [row for row in rows if len(row) >= self.width]
        min_count, fields = max(2, len(rows) / 2), pad_fields(fields, self.width)
        if len(full_rows) < min_count:
            return False
        # Delimiters in the text shift the later columns, so those are indexed from the end.
        match_count = sum(
            all(
                is_number(value)
                if classes is None
                else value in classes or value == fields[i].strip()
                for i, classes in anchors
                for value in [row[i if i < text_index else i - self.width].strip()]
            )
            for row in full_rows
        )
        if anchors and (match_count >= min_count or self.delimiter != "\t"):
            return match_count >= min_count
        # In prose, a space follows a comma.
        are_regular = all(len(row) == self.width and row[-1][:1] != " " for row in rows)
        return are_regular and any(all(map(str.strip, row)) for row in full_rows[1:])

    def _select_anchors(self, text_index: int) -> tuple[list[_AnchorColumn], _ClassMatcher | None]:
        """Return two anchor columns other than `text_index`, and the first categorical one."""
        anchors = [anchor for anchor in self._anchor_columns if anchor[0] != text_index][:2]
        for index, classes in anchors:
            if classes:
                delimiter, names = re.escape(self.delimiter), "|".join(map(re.escape, classes))
                start = delimiter if index else "\n"
                pattern = rf"{start}[^\S\n]*+(?:{names})[^\S\n]*+(?![^{delimiter}\n])"
                return anchors, (index, classes, re.compile(pattern))
        return anchors, None

    @cached_property
    def _has_escaped_quotes(self) -> bool:
        return any(map(_ESCAPED_QUOTES.search, self.head))

    @cached_property
    def _anchor_columns(self) -> list[_AnchorColumn]:
        reader = make_csv_reader(self.head, self.delimiter, strict=False)
        rows = [row for row in reader if len(row) == self.width][1:]  # The first may be a header.
        anchors: list[_AnchorColumn] = []
        for index in range(self.width):
            values = get_column_values(rows, index)
            if values and all(map(is_number, values)):
                anchors.append((index, None))
            elif values and not is_prose(values) and is_categorical(values):
                anchors.append((index, set(values)))
        return anchors
