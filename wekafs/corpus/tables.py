"""Loading of a whole table of strings, without column roles."""

from dataclasses import dataclass
from pathlib import Path

from wekafs.corpus.options import ReadOptions
from wekafs.corpus.readers.files import get_input_file
from wekafs.corpus.readers.formats import read_file
from wekafs.corpus.readers.matrices import MatrixSource
from wekafs.corpus.readers.rows import disable_gc, pad_fields
from wekafs.corpus.schema import infer_layout
from wekafs.errors import WekafsError
from wekafs.utils.atomic_output import PathLike


@dataclass(frozen=True)
class Table:
    """A fully loaded table.

    Attributes
    ----------
    header : list of str
        The stripped column names. An unnamed column has its 1-based number as its name.
    rows : list of list of str
        The non-blank rows, each as long as `header`.
    lines : list of int
        The line of the file, or the row of the sheet, on which each row starts.
    separator : str or None
        The delimiter. None for a workbook, JSON or a single column.
    notes : tuple of str
        Messages for the user on how the file was read.
    """

    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    separator: str | None
    notes: tuple[str, ...]


@disable_gc()
def read_table(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    header: bool | None = None,
) -> Table:
    """Read a CSV, TSV, xlsx or JSON Lines file, inferring its delimiter and header.

    Blank rows, title rows above the header, and unnamed empty columns are dropped.

    Parameters
    ----------
    path : str or path
        The file, optionally compressed.
    sheet : str or int, optional
        A workbook's sheet, by name or 1-based number.
    encoding : str, default="utf-8"
    header : bool, optional
        Whether the first row contains the column names. Inferred by default.

    Returns
    -------
    Table

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "scores.csv")
    ...     _ = path.write_text("Accuracy\\n\\nset;J48;SMO\\niris;0,94;0,96\\nwine;0,91;0,98\\n")
    ...     table = read_table(path)
    >>> table.header, table.rows[0], table.lines, table.separator
    (['set', 'J48', 'SMO'], ['iris', '0,94', '0,96'], [4, 5], ';')
    """
    file = get_input_file(Path(path))
    options = ReadOptions(sheet=sheet, encoding=encoding, header=header)
    if isinstance(source := read_file(file, options), MatrixSource):
        raise WekafsError(f"{file.name} is a term matrix, not a table.")
    table = infer_layout(source, options)
    numbered_rows, width = list(table.rows), len(table.header)
    rows = [pad_fields(fields, width) for *_, fields in numbered_rows]
    columns = [
        index
        for index, name in enumerate(table.header)
        if name != str(index + 1) or any(fields[index].strip() for fields in rows)
    ]
    return Table(
        [table.header[index] for index in columns],
        rows if len(columns) == width else [[fields[i] for i in columns] for fields in rows],
        [line for _, line, _ in numbered_rows],
        table.delimiter,
        tuple(table.notes),
    )
