"""Reader for Excel workbooks, which preserves the displayed form of each cell."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

lazy from openpyxl.reader.excel import ExcelReader
lazy from openpyxl.utils.cell import range_boundaries

from wekafs.corpus import limits
from wekafs.corpus.options import ReadOptions
from wekafs.corpus.readers.archives import InputFile
from wekafs.corpus.readers.files import describe_unused_encoding, open_binary
from wekafs.corpus.readers.hyperlinks import attach_hyperlinks
from wekafs.corpus.readers.rows import MergedCells, Row, RowSource, TypedField, add_note
from wekafs.corpus.values import normalize_name
from wekafs.errors import WekafsError
from wekafs.utils.formatting import format_list

FORMULA_NOTE = "Some formulas have no saved result, and were read as literal text."
_WARNING_MODULES = r"openpyxl\.(reader\.(excel|workbook)|styles\.stylesheet|worksheet\._reader)"
_MERGED_RANGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")
_ZERO_PADDED_FORMAT = re.compile(r"(0+)(?:\.(0+))?")


def read_workbook(file: InputFile, options: ReadOptions) -> RowSource:
    """Read the sheet `options.sheet`, or the only one that contains a table.

    The result's `merged_cells` is populated when the first row is read.
    """
    options.reject_options(f"the workbook {file.name}", "quotes")
    notes = describe_unused_encoding(options.encoding, "a workbook")
    merged_cells: MergedCells = {}

    def generate_rows() -> Iterator[Row]:
        with open_binary(file) as stream:
            with zipfile.ZipFile(stream) as archive:
                size = sum(info.file_size for info in archive.infolist())
            limits.check_uncompressed_size(size, file.name)
            try:
                reader = _open_workbook(stream, data_only=False)
                title = _select_sheet(reader.wb, options, file.name)
                if len(reader.wb.sheetnames) > 1:
                    notes.append(f"Read the sheet {title!r}.")
                sheets = reader.parser.find_sheets()
                path = next(link.target for sheet, link in sheets if sheet.name == title)
                for column, top, _, bottom in _read_merged_ranges(reader, path):
                    merged_cells.setdefault(top, {})[column - 1] = bottom
                rows = _read_sheet(reader.wb[title], file, notes)
                yield from attach_hyperlinks(rows, reader.archive, path)
            except WekafsError:
                raise
            except (AttributeError, LookupError, SyntaxError, TypeError, ValueError) as error:
                raise WekafsError(f"Cannot read {file.name} as a workbook: {error}.") from error

    rows = generate_rows()
    return RowSource(file.name, [], rows, notes, needs_header=True, merged_cells=merged_cells)


def fill_merged_cells(rows: Iterator[Row], merged_cells: MergedCells) -> Iterator[Row]:
    """Copy each merged range's value, which only its first row stores, to its other rows."""
    active_ranges: dict[int, tuple[int, str]] = {}
    for number, line, fields in rows:
        for index, bottom in merged_cells.get(number, {}).items():
            if index < len(fields):
                active_ranges[index] = bottom, fields[index]
        for index, (bottom, value) in active_ranges.items():
            if number <= bottom:
                fields[index] = value
        yield number, line, fields


def _format_cell(value: Any, number_format: str) -> str:
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value).replace(
            "\r\n", "\n"
        )
    if isinstance(value, bool):
        return TypedField(str(value).upper(), value)
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return TypedField(str(value).removesuffix(" 00:00:00"), value, number_format)
    if not isinstance(value, int | float):
        return ""
    text = repr(value).removesuffix(".0")
    if match := _ZERO_PADDED_FORMAT.fullmatch(number_format):
        # 007 and 1.0 are stored as 7 and 1 with a format. A format that rounds is not applied.
        formatted = f"{value:0{len(match[0])}.{len(match[2] or '')}f}"
        text = formatted if float(formatted) == value else text
    return TypedField(text, value, number_format)


def _open_workbook(stream: IO[bytes], *, data_only: bool) -> Any:
    """Return a reader whose sheets are streamed, so that memory does not depend on their extent."""
    # These modules warn of unused features. `warnings.catch_warnings` is not thread-safe.
    warnings.filterwarnings("ignore", category=UserWarning, module=_WARNING_MODULES)
    reader = ExcelReader(stream, read_only=True, data_only=data_only, keep_links=False)
    reader.read()
    for sheet in reader.wb.worksheets:
        sheet.reset_dimensions()  # Some programs record dimensions that truncate the sheet.
    return reader


def _read_merged_ranges(reader: Any, path: str) -> list[tuple[int, int, int, int]]:
    """Return the 1-based bounds of the merged ranges, which a streamed sheet does not provide."""
    references = _MERGED_RANGE.findall(reader.archive.read(path))
    return [range_boundaries(reference.decode()) for reference in references]


def _read_saved_results(file: InputFile, title: str) -> Iterator[tuple[int, Any]]:
    """Yield each row's number and cells, with saved results instead of formulas."""
    with open_binary(file) as stream:
        yield from enumerate(_open_workbook(stream, data_only=True).wb[title].iter_rows(), 1)


def _read_sheet(sheet: Any, file: InputFile, notes: list[str]) -> Iterator[Row]:
    """Yield the rows up to the last non-blank one.

    Libraries store any text that starts with "=" as a formula with no saved result.
    """
    result_rows = _read_saved_results(file, sheet.title)  # Lazy, since most sheets have no formula.
    last_number = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        fields, results = [], None
        for index, cell in enumerate(cells):
            if (value := cell.value) is None:
                fields.append("")
                continue
            if cell.data_type == "f":
                results = results or next(row for other, row in result_rows if other == number)
                if results[index].value is None and results[index].data_type == "n":
                    value = getattr(value, "text", value)
                    add_note(notes, FORMULA_NOTE)
                else:
                    value = results[index].value
            number_format = None if isinstance(value, str) else cell.number_format
            fields.append(_format_cell(value, number_format or "General"))
        while fields and not fields[-1].strip():
            fields.pop()
        if fields:
            yield from ((blank, blank, []) for blank in range(last_number + 1, number))
            yield number, number, fields
            last_number = number


def _read_preview(sheet: Any) -> list[list[str]]:
    """Return the non-blank cells of the non-blank rows among the first 200 of `sheet`."""
    rows = islice(sheet.iter_rows(values_only=True), 200)
    formatted = ([_format_cell(value, "") for value in row] for row in rows)
    return [cells for row in formatted if (cells := list(filter(str.strip, row)))]


def _select_sheet(workbook: Any, options: ReadOptions, name: str) -> str:
    titles = [sheet.title for sheet in workbook.worksheets]
    if (requested := options.sheet) is not None:
        for title in titles:
            if normalize_name(title) == normalize_name(str(requested)):
                return title
        if str(requested).isdecimal() and 1 <= int(requested) <= len(titles):
            return titles[int(requested) - 1]
        raise WekafsError(
            f"{name} has no sheet {requested!r}. Its sheets are {format_list(titles, 30)}."
        )
    titles = [title for title in titles if workbook[title].sheet_state == "visible"] or titles
    if len(titles) == 1:
        return titles[0]
    previews = {title: _read_preview(workbook[title]) for title in titles}
    expected_keys = set(map(normalize_name, options.expected_names))

    def has_multiple_columns(title: str) -> bool:
        return sum(len(row) > 1 for row in previews[title]) > 1

    def has_expected_columns(title: str) -> bool:
        return any(expected_keys <= set(map(normalize_name, row)) for row in previews[title])

    titles = [title for title in titles if previews[title]] or titles[:1]
    if not options.streaming:  # A corpus needs two columns, which a cover sheet lacks.
        titles = list(filter(has_multiple_columns, titles)) or titles
    titles = list(filter(has_expected_columns, titles)) or titles
    if len(titles) > 1:
        choices = [f"{title!r} ({format_list(previews[title][0], 4)})" for title in titles[:30]]
        raise WekafsError(
            f"{name} has multiple sheets: specify `sheet` with one of {', '.join(choices)}."
        )
    return titles[0]
