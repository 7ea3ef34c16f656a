"""Read a file at once or in batches."""

import re
from collections.abc import Iterator
from typing import Any, Self

lazy from scipy.sparse import vstack

from arff_io.codec import ColumnCodec
from arff_io.dataset import Dataset
from arff_io.errors import ArffError
from arff_io.files import LineReader, PathOrFile
from arff_io.header import read_header
from arff_io.line_parser import RowBlock, parse_rows
from arff_io.vectorized_parser import parse_rows_vectorized

# Small enough that a block's work arrays stay in the CPU cache.
BLOCK_CHARACTERS = 2**18
_ROW_AFTER_DATA = re.compile(r"\s*@data(?=[\s,'\"{])", re.IGNORECASE)


def load(file: PathOrFile, *, encoding: str = "utf-8") -> Dataset:
    """Read a whole ARFF file.

    Parameters
    ----------
    file : path or open file
        A path that ends in .gz is decompressed. An open file, text or binary, is left open.
    encoding : str, default="utf-8"
        The text encoding. A byte order mark is skipped.

    Returns
    -------
    Dataset

    Raises
    ------
    ArffError
        If the file is not valid ARFF. The message names the file and the line.

    See Also
    --------
    Reader : Reads a file of any length in bounded memory.

    Examples
    --------
    >>> import io
    >>> text = "@relation sea\\n@attribute tide real\\n@attribute sky {calm,storm}\\n@data\\n"
    >>> load(io.StringIO(text + "1.5,storm\\n{0 ?}")).rows
    [[1.5, 'storm'], [None, 'calm']]
    """
    with Reader(file, encoding=encoding) as reader:
        return reader.read()


class Reader:
    """Read an ARFF file once, from start to end, in bounded memory.

    The constructor reads the header. Iterating yields each row as a list of Python values;
    `batches` keeps sparse rows sparse and includes their weights. Use it in a `with` block.

    Parameters
    ----------
    file, encoding
        As for `load`.

    Attributes
    ----------
    relation, attributes, comments
        As for `Dataset`.
    notes : list of str
        Warnings about irregular syntax in the rows read so far, which Weka accepts too.

    Examples
    --------
    >>> import io
    >>> file = io.StringIO("@relation mail\\n@attribute text string\\n@data\\n'Win now'\\nLunch?")
    >>> with Reader(file) as reader:
    ...     for row in reader:
    ...         print(row)
    ['Win now']
    ['Lunch?']
    """

    def __init__(self, file: PathOrFile, *, encoding: str = "utf-8") -> None:
        self._lines = LineReader(file, encoding)
        self._first_row: list[str] = []
        try:
            self.relation, self.attributes, self.comments = read_header(
                self._iterate_header_lines()
            )
        except BaseException as error:
            self.close()
            if isinstance(error, ArffError) and error.file is None:
                raise self._lines.make_error(error.reason) from None
            raise
        self.notes: list[str] = []
        self._codec = ColumnCodec(self.attributes)
        self._rows = (row for batch in self.batches() for row in batch.rows)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[list[Any]]:
        return self._rows

    def close(self) -> None:
        """Close the file, if `file` was a path."""
        self._lines.close()

    def batches(self) -> Iterator[Dataset]:
        """Yield the rows as data sets, each from about 250,000 characters of the file."""
        while True:
            objects: list[Any] = []
            if not (block := self._read_block(objects)):
                return
            if block.weights:
                yield self._build_dataset([block], objects)

    def read(self) -> Dataset:
        """Return the remaining rows as one data set."""
        objects: list[Any] = []
        blocks = list(iter(lambda: self._read_block(objects), None))
        return self._build_dataset(blocks or [parse_rows([], self._codec, objects)], objects)

    def _iterate_header_lines(self) -> Iterator[str]:
        """Yield lines, splitting off a first row on the @data line, which Weka allows."""
        for line in self._lines:
            if (keyword := _ROW_AFTER_DATA.match(line)) and line[keyword.end() :].strip():
                line, self._first_row = keyword[0], [line[keyword.end() :]]
            yield line

    def _read_block(self, objects: list[Any]) -> RowBlock | None:
        lines, self._first_row = self._first_row, []
        first_line, character_count = self._lines.line_number + 1 - len(lines), 0
        for line in self._lines:
            lines.append(line)
            character_count += len(line)
            if character_count >= BLOCK_CHARACTERS:
                break
        if not lines:
            return None
        try:
            arguments = lines, self._codec, objects
            block = parse_rows_vectorized(*arguments) or parse_rows(*arguments)
        except ArffError as error:
            raise self._lines.make_error(error.reason, first_line + (error.line or 0)) from None
        if block.unclosed_lines and not self.notes:
            self.notes.append(
                f"A quote on line {first_line + block.unclosed_lines[0]:,} is not closed. "
                "As in Weka, such a value ends with its line."
            )
        return block

    def _build_dataset(self, blocks: list[RowBlock], objects: list[Any]) -> Dataset:
        codes = vstack([block.codes for block in blocks], format="csr")
        weights = [weight for block in blocks for weight in block.weights]
        sparse = any(block.sparse for block in blocks)
        return Dataset._from_codes(
            self.relation, self._codec, codes, objects, weights, self.comments, sparse=sparse
        )
