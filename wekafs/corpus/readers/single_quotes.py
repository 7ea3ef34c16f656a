"""Reader for delimited text whose quote character is the apostrophe."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from wekafs.corpus.readers.delimited import make_csv_reader
from wekafs.corpus.readers.rows import Row
from wekafs.errors import WekafsError

_ESCAPE = re.compile(r"\\(u001E|.)")
_UNESCAPED = {"n": "\n", "r": "\r", "t": "\t", "u001E": "\x1e", "'": "''"}
_MIN_CONSISTENCY = 0.8


class SingleQuotedDialect(NamedTuple):
    """If `is_weka`, escapes use a backslash and ? is missing. Otherwise, quotes are doubled."""

    delimiter: str
    width: int
    is_weka: bool

    def parse_rows(self, lines: Iterable[str], name: str) -> Iterator[Row]:
        """Yield the rows of `lines`. A blank line has no fields."""
        if self.is_weka:
            lines = (_ESCAPE.sub(lambda m: _UNESCAPED.get(m[1], m[1]), line) for line in lines)
        reader, line_number = make_csv_reader(lines, self.delimiter, strict=True, quote="'"), 1
        try:
            for number, fields in enumerate(reader, 1):
                if self.is_weka:
                    fields = ["" if field == "?" else field for field in fields]
                yield number, line_number, fields
                line_number = reader.line_num + 1
        except csv.Error:
            raise WekafsError(
                f"A single quote on line {line_number:,} of {name} is not closed at the end of its "
                "field. Put the field in single quotes, and escape each quote inside it."
            ) from None


def infer_single_quoting(lines: Sequence[str], delimiters: str) -> SingleQuotedDialect | None:
    """Return the dialect of the non-blank `lines`, if single quotes enclose their fields.

    The evidence is a quoted delimiter or quote, or that every field with a space is quoted.
    """
    text = "".join(lines)
    for delimiter in delimiters:
        start, end = rf"(?<![^{delimiter}\n])", rf"(?![^{delimiter}\n])"
        if delimiter not in text or not re.search(rf"{start} ?'", text):
            continue
        weka_field = rf"""(?:'(?:[^'\\\n]|\\[\\'"%nrtu])*+'|[^'"\\\s{delimiter}]*+)"""
        weka_line = re.compile(rf"{weka_field}(?:[{delimiter}] ?{weka_field})++\s*+")
        is_weka = sum(not weka_line.fullmatch(line) for line in lines) <= len(lines) // 5
        dialect = SingleQuotedDialect(delimiter, 0, is_weka)
        rows, line_count = _parse_head(dialect, lines)
        width, consistency = _measure_consistency(rows)
        _, baseline = _measure_consistency(list(make_csv_reader(lines, delimiter, strict=False)))
        if consistency < max(_MIN_CONSISTENCY, baseline) or 2 * line_count < len(lines):
            continue
        content = r"[^'\\]|\\." if is_weka else "[^']|''"
        quoted = "".join(re.findall(rf"{start} ?'((?:{content})*+)'{end}", text))
        has_required_quotes = re.search(r"[ \\]" if is_weka else r"\w''\w", quoted)
        if has_required_quotes or delimiter in quoted:
            return dialect._replace(width=width)
    return None


def _parse_head(dialect: SingleQuotedDialect, lines: Sequence[str]) -> tuple[list[list[str]], int]:
    """Return the rows before any quoting error, and the line on which the last one starts."""
    rows: list[Row] = []
    with suppress(WekafsError):  # `lines` may end inside a field.
        rows.extend(dialect.parse_rows(lines, ""))
    return [fields for *_, fields in rows], rows[-1][1] if rows else 0


def _measure_consistency(rows: list[list[str]]) -> tuple[int, float]:
    """Return the most common width above 1, and the fraction of `rows` that have it."""
    widths = Counter(len(fields) for fields in rows if len(fields) > 1)
    width, count = (widths.most_common(1) or [(1, 0)])[0]
    return width, count / max(1, len(rows))
