"""Typeset a table as LaTeX floats, each of which fits a one-column or two-column page."""

from dataclasses import dataclass
from itertools import pairwise

from wekafs.report.latex.escaping import (
    MAX_UNBROKEN_WIDTH,
    escape_breakable,
    escape_latex,
    estimate_line_count,
    estimate_width,
)
from wekafs.report.tables import CaptionedTable, Cell

# Lengths are in points. The page is the smallest among the standard classes and Springer's LNCS.
_COLUMN_WIDTH, _PAGE_WIDTH, _PAGE_HEIGHT = 225.0, 345.0, 520.0
_COLUMN_GAP, _LINE_HEIGHT, _BOLD_FACTOR = 6.0, 9.5, 1.13
_RULES_AND_HEADING_HEIGHT = 55.0
# A caption uses the document's font size, which may be 12 points.
_CAPTION_LINE_HEIGHT, _CAPTION_WIDTH = 14.5, 240.0
#: The width that is reserved for each name column when the numeric columns are split into groups.
_NAME_WIDTH = 110.0
_NUMBER_WIDTH, _MAX_HEADING_WIDTH = 26.0, 48.0
#: LaTeX fails with too many unprocessed floats.
_MAX_PENDING_FLOATS = 8


@dataclass(frozen=True)
class _Column:
    """A numeric column. If its heading is replaced by a number, `footnote` has the full text."""

    heading_lines: list[str]
    cells: list[Cell]
    footnote: str = ""

    @property
    def width(self) -> float:
        widths = (estimate_width(c.text) * (_BOLD_FACTOR if c.is_best else 1) for c in self.cells)
        return _COLUMN_GAP + max(*map(estimate_width, self.heading_lines), *widths, 0)


def typeset_table(table: CaptionedTable, label: str) -> str:
    """Return the floats of `table`. One that is too long or too wide continues in further ones."""
    name_count = table.name_column_count
    names = [[cell.text for cell in row[:name_count]] for row in table.rows]
    name_headers = table.headers[:name_count]
    name_columns = zip(name_headers, *names, strict=True)
    names_width = sum(max(map(estimate_width, column)) for column in name_columns)
    gaps_width = _COLUMN_GAP * (name_count - 1)
    tabulars = []
    for columns in _group_columns(table, names_width + gaps_width):
        fixed_width = gaps_width + sum(column.width for column in columns)
        wrap_names = names_width + fixed_width > _PAGE_WIDTH
        name_spec, name_width = "l", _PAGE_WIDTH
        if wrap_names:
            name_spec = rf"p{{\dimexpr(\linewidth-{fixed_width:.0f}pt)/{name_count}\relax}}"
            name_width = (_PAGE_WIDTH - fixed_width) / name_count
        footnote = "; ".join(column.footnote for column in columns if column.footnote)
        available_height = (
            _PAGE_HEIGHT
            - _RULES_AND_HEADING_HEIGHT
            - _CAPTION_LINE_HEIGHT * estimate_line_count(table.caption, _CAPTION_WIDTH)
            - _LINE_HEIGHT * estimate_line_count(footnote, _PAGE_WIDTH)
        )
        heights = [
            _LINE_HEIGHT * max(estimate_line_count(name, name_width) for name in row)
            for row in names
        ]
        header = _format_row(name_headers, wrap_names, list(map(_format_heading, columns)))
        body = [
            _format_row(row, wrap_names, [_format_cell(column.cells[index]) for column in columns])
            for index, row in enumerate(names)
        ]
        for rows in _partition_sizes(heights, available_height):
            tabular = [
                rf"\begin{{tabular}}{{@{{}}{name_spec * name_count}{'r' * len(columns)}@{{}}}}",
                *(r"\toprule", header, r"\midrule", *body[rows], r"\bottomrule"),
                r"\end{tabular}",
            ]
            if footnote:
                tabular.append(rf"\par\smallskip {escape_breakable(footnote)}.\par")
            tabulars.append(tabular)
    fits_column = len(tabulars) == 1 and names_width + fixed_width <= _COLUMN_WIDTH
    environment = "table" if fits_column else "table*"
    lines, caption = [], escape_breakable(table.caption)
    for number, tabular in enumerate(tabulars, 1):
        lines += [
            rf"\begin{{{environment}}}[!tp]",
            rf"\caption{{{caption}}}\label{{{label}{f'-{number}' * (number > 1)}}}",
            r"\smallskip\centering\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{3pt}",
            *tabular,
            rf"\end{{{environment}}}",
        ] + [r"\clearpage"] * (number % _MAX_PENDING_FLOATS == 0)
        caption = rf"Table~\ref{{{label}}}, continued."
    return "\n".join(lines)


def _group_columns(table: CaptionedTable, names_width: float) -> list[list[_Column]]:
    """Fit the numeric columns next to the names: unchanged, with short headings, or in groups."""
    name_count = table.name_column_count
    full_columns = [
        _Column([header], [row[index] for row in table.rows])
        for index, header in enumerate(table.headers[name_count:], name_count)
    ]
    if names_width + sum(column.width for column in full_columns) <= _PAGE_WIDTH:
        return [full_columns]
    columns, footnote_count = [], 0
    for column in full_columns:
        (header,) = column.heading_lines
        lines = [header] if estimate_width(header) <= _NUMBER_WIDTH else header.rsplit(" ", 1)
        if max(map(estimate_width, lines)) > _MAX_HEADING_WIDTH:
            footnote_count += 1
            marker = f"({footnote_count})"
            columns.append(_Column([marker], column.cells, f"{marker} {header}"))
        else:
            columns.append(_Column(lines, column.cells))
    widths = [column.width for column in columns]
    min_names_width = min(names_width, (MAX_UNBROKEN_WIDTH + _COLUMN_GAP) * name_count)
    if min_names_width + sum(widths) <= _PAGE_WIDTH:
        return [columns]
    available_width = _PAGE_WIDTH - min(names_width, _NAME_WIDTH * name_count)
    return [columns[group] for group in _partition_sizes(widths, available_width)]


def _partition_sizes(sizes: list[float], capacity: float) -> list[slice]:
    """Split items into the fewest contiguous groups within `capacity`, of similar total size."""

    def find_starts(limit: float) -> list[int]:
        starts, total = [0], 0.0
        for index, size in enumerate(sizes):
            if index and total + size > limit:
                starts.append(index)
                total = 0
            total += size
        return starts

    balanced_limit = sum(sizes) / len(find_starts(capacity)) + max(sizes)
    starts = find_starts(min(capacity, balanced_limit))
    return [slice(*bounds) for bounds in pairwise([*starts, len(sizes)])]


def _format_row(names: list[str], wrap_names: bool, numbers: list[str]) -> str:
    cells = [
        rf"\raggedright {escape_breakable(name)}" if wrap_names else escape_latex(name)
        for name in names
    ]
    return " & ".join([*cells, *numbers]) + r" \\"


def _format_heading(column: _Column) -> str:
    text = r"\\".join(map(escape_latex, column.heading_lines))
    if len(column.heading_lines) == 1:
        return text
    return rf"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{text}\end{{tabular}}"


def _format_cell(cell: Cell) -> str:
    text = escape_latex(cell.text)
    return rf"\textbf{{{text}}}" if cell.is_best else text
