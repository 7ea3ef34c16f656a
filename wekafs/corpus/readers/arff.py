"""Reader for ARFF and XRFF files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from io import BytesIO
from itertools import chain

from wekafs.corpus.readers.archives import InputFile
from wekafs.corpus.readers.files import make_decoding_error, open_binary, remove_compression_suffix
from wekafs.corpus.readers.rows import Row, RowSource, format_field
from wekafs.errors import WekafsError
lazy from arff_io import ArffError, Reader


def convert_xrff(file: InputFile) -> InputFile:
    """Return the XRFF `file` as ARFF in UTF-8. Weka's loader parses it, so this starts Java."""
    # Imported by name, because wekafs.weka is a higher layer.
    convert = import_module("wekafs.weka.xrff").convert_xrff_to_arff
    with open_binary(file) as stream:
        content = convert(stream.read(), file.name)
    parts = (*file.parts[:-1], remove_compression_suffix(file.parts[-1]))
    return InputFile(parts, len(content), partial(BytesIO, content))


@contextmanager
def open_arff(file: InputFile, encoding: str) -> Iterator[Reader]:
    """Open `file`, and convert each `ArffError` to a `WekafsError`."""
    try:
        with open_binary(file) as stream, Reader(stream, encoding=encoding) as reader:
            yield reader
    except ArffError as error:
        if isinstance(error.__cause__, UnicodeError):
            raise make_decoding_error(file.name, encoding) from error
        location = f"{file.name}, line {error.line}" if error.line else file.name
        raise WekafsError(f"{location}: {error.reason}") from error


def read_arff_rows(file: InputFile, header: list[str], encoding: str) -> RowSource:
    """Read the instances as rows of strings, numbered from 1."""
    table = RowSource(file.name, header)

    def generate_rows() -> Iterator[Row]:
        with open_arff(file, encoding) as reader:
            instances = chain.from_iterable(
                zip(batch.rows, batch.weights.tolist(), strict=True) for batch in reader.batches()
            )
            for number, (values, weight) in enumerate(instances, 1):
                if weight != 1:
                    table.weights[number] = weight
                yield number, number, list(map(format_field, values))
            table.notes.extend(reader.notes)

    table.rows = generate_rows()
    return table
