"""Inference of a text file's dialect: its delimiter, or a one-document-per-line format."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from wekafs.corpus.column_names import MAX_TITLE_ROWS, count_known_names
from wekafs.corpus.options import ReadOptions
from wekafs.corpus.readers.delimited import NO_DELIMITER, DelimitedParser, make_csv_reader
from wekafs.corpus.readers.files import get_suffix
from wekafs.corpus.readers.formats import TABLE_SUFFIXES
from wekafs.corpus.readers.lines import (
    is_fasttext,
    read_fasttext,
    read_label_first_lines,
    read_plain_lines,
)
from wekafs.corpus.readers.rows import RowSource, TextSource, take_head_lines
from wekafs.corpus.readers.single_quotes import infer_single_quoting
from wekafs.corpus.values import get_column_values, get_mode, is_categorical, normalize_name
from wekafs.utils.spreadsheets import unescape_fields

_DELIMITERS = "\t,;|"
# Bullets and common sentence openers, which recur without being labels.
_NON_LABEL = re.compile(r"[^\w+-]+|the|i|we|my|it|this|what|how|where|who|why|can|please", re.I)


def split_text(source: TextSource, options: ReadOptions) -> RowSource:
    """Split `source` into rows. Unlabelled input defaults to one document per line."""
    name, head = source.name, take_head_lines(source.lines)
    lines = chain(head, source.lines)
    nonblank = [line for line in head if line.strip()]
    is_generic_text = get_suffix(name) not in TABLE_SUFFIXES
    is_unlabelled = options.keep_unlabelled and not _has_training_labels(nonblank, options)
    may_be_prose = is_generic_text and (options.streaming or is_unlabelled)
    delimiter, width = infer_delimiter(nonblank, options.expected_names, may_be_prose=may_be_prose)
    if is_fasttext(nonblank):
        read_lines = read_fasttext
    elif is_generic_text and _starts_with_labels(nonblank, delimiter, options):
        read_lines = read_label_first_lines
    elif may_be_prose and delimiter is None and not options.text_columns and not options.header:
        read_lines = read_plain_lines
    elif options.quotes is not False and (dialect := infer_single_quoting(nonblank, _DELIMITERS)):
        rows, notes = dialect.parse_rows(lines, name), ["Read ' as the quote character."]
        return RowSource(
            name,
            [],
            rows,
            notes,
            needs_header=True,
            delimiter=dialect.delimiter,
            width=dialect.width,
        )
    else:
        parser = DelimitedParser(name, delimiter or NO_DELIMITER, width, head, options.quotes)
        rows = parser.parse_rows(lines)
        if delimiter != "\t":
            rows = ((number, line, unescape_fields(fields)) for number, line, fields in rows)
        return RowSource(name, [], rows, needs_header=True, delimiter=delimiter, width=width)
    enabled = [option for option in ("header", "quotes") if getattr(options, option)]
    options.reject_options(f"{name}, which has one document per line", "sheet", *enabled)
    table = read_lines(name, lines)
    if not options.streaming:
        table.rows = (row for row in table.rows if any(map(str.strip, row[2])))
    return table


def infer_delimiter(
    lines: Sequence[str], expected_names: Sequence[str], *, may_be_prose: bool = False
) -> tuple[str | None, int]:
    """Return the delimiter and the column count, from a file's first non-blank `lines`.

    The delimiter of a single column is None. If `may_be_prose`, the default is one document per
    line, and only tabs or a header indicate a table.

    Examples
    --------
    >>> infer_delimiter(["set;J48;SMO\\n", "iris;0,94;0,96\\n", "wine;0,91;0,98\\n"], [])
    (';', 3)
    """

    def count_names(row: Sequence[str]) -> int:
        return count_known_names(row, expected_names)

    def may_be_header(row: Sequence[str]) -> bool:
        return len(row) > 1 and count_names(row) > any(len(field) >= 200 for field in row)

    candidates = [
        (delimiter, list(make_csv_reader(lines, delimiter, strict=False)))
        for delimiter in filter("".join(lines).__contains__, _DELIMITERS)
    ]
    candidates.append(("\t", [line.split("\t") for line in lines]))
    best: tuple[str | None, int] = None, 1
    best_score: tuple[float, ...] = (0, 0.5, -len(lines) - 1)
    if lines and count_names([lines[0].strip('"\n')]):
        best_score = (1, 0, 0)  # The header of a single column, unless a row has more names.
    for delimiter, rows in candidates:
        split_rows = [row for row in rows if len(row) > 1]
        if not split_rows:
            continue
        requires_header = may_be_prose and delimiter != "\t"
        top_rows = rows[: 1 if requires_header else MAX_TITLE_ROWS]
        header = max(filter(may_be_header, top_rows), key=count_names, default=[])
        name_count = count_names(header)
        if requires_header and name_count < (1 if expected_names else 2):
            continue
        width = len(header) if name_count > 1 else get_mode(map(len, split_rows))
        consistency = sum(len(row) == width for row in rows) / len(rows)
        if may_be_prose and not name_count and consistency < 0.9:
            continue
        if name_count == 1 and header is not rows[0] and consistency < 0.5:
            name_count = 0  # A sentence that happens to contain ", text,".
        # If two delimiters fit every row, the correct one isolates the low-cardinality labels.
        min_cardinality = min(
            len(set(get_column_values(split_rows, i))) or len(split_rows) for i in range(width)
        )
        if (score := (name_count, consistency, -min_cardinality)) > best_score:
            best, best_score = (delimiter, width), score
    return best


def _has_training_labels(lines: Sequence[str], options: ReadOptions) -> bool:
    """Return whether most `lines` have a field that is a training class or Weka's "?"."""
    classes = {"?", *map(normalize_name, options.training_classes)}
    rows = (re.split(f"[{_DELIMITERS}]", line) for line in lines)
    matches = (any(normalize_name(field.strip('" \n')) in classes for field in row) for row in rows)
    return 2 * sum(matches) > len(lines)


def _is_delimited(lines: Sequence[str], delimiter: str) -> bool:
    """Distinguish a real `delimiter` from sentence punctuation, which some lines lack."""
    unspaced_count = sum(line.count(delimiter) > line.count(f"{delimiter} ") for line in lines)
    first_fields = [line.partition(delimiter)[0] for line in lines if delimiter in line]
    last_fields = [line.rpartition(delimiter)[2] for line in lines if delimiter in line]
    isolates_labels = is_categorical(first_fields) or is_categorical(last_fields)
    min_count = 0.9 * len(lines)
    return unspaced_count >= min_count or (isolates_labels and len(last_fields) >= min_count)


def _starts_with_labels(lines: Sequence[str], delimiter: str | None, options: ReadOptions) -> bool:
    """Return whether the first words of `lines` recur as labels do."""
    if delimiter is not None and _is_delimited(lines, delimiter):
        return False
    counts = Counter(line.split(maxsplit=1)[0] for line in lines)
    if len(counts) < 2:
        return False
    if options.training_classes and (options.streaming or options.keep_unlabelled):
        return not options.training_text and set(counts) <= options.training_classes
    singleton_count = sum(count == 1 for count in counts.values())
    are_plausible = not any(map(_NON_LABEL.fullmatch, counts))
    return not options.streaming and are_plausible and 20 * singleton_count <= len(lines)
