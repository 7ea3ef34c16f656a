"""Reader for Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wekafs.corpus import limits
from wekafs.corpus.options import ReadOptions
from wekafs.corpus.readers.archives import InputFile
from wekafs.corpus.readers.files import describe_unused_encoding, open_binary
from wekafs.corpus.readers.rows import RowSource, enumerate_rows, format_field
from wekafs.errors import WekafsError

_BATCH_SIZE = 1000


def read_parquet(file: InputFile, options: ReadOptions) -> RowSource:
    """Read `file` lazily, in batches of rows."""
    options.reject_options(f"{file.name}, which declares its columns", "sheet", "header", "quotes")
    with _open_parquet(file) as table:
        empty_table = table.schema_arrow.empty_table()
        depth = 0  # Structs are flattened until they have each column that is specified by path.
        while _has_nested_column(empty_table, options.expected_names):
            empty_table, depth = empty_table.flatten(), depth + 1
        header = empty_table.column_names
        row_groups = map(table.metadata.row_group, range(table.num_row_groups))
        limits.check_uncompressed_size(
            sum(group.total_byte_size for group in row_groups), file.name
        )

    def format_value(value: Any) -> str:
        text = format_field(_decode_binary(value))
        limits.check_document_size(len(text), f"A field of {file.name}")
        return text

    def generate_rows() -> Iterator[list[str]]:
        with _open_parquet(file) as table:
            for batch in table.iter_batches(_BATCH_SIZE):
                batch = type(empty_table).from_batches([batch])
                for _ in range(depth):
                    batch = batch.flatten()
                columns = (map(format_value, column.to_pylist()) for column in batch.columns)
                yield from map(list, zip(*columns, strict=True))

    notes = describe_unused_encoding(options.encoding, "Parquet")
    return RowSource(file.name, header, enumerate_rows(generate_rows()), notes)


def _has_nested_column(table: Any, paths: list[str]) -> bool:
    """Return whether one of `paths`, such as data.text, is inside a struct column of `table`."""
    structs = [field.name for field in table.schema if str(field.type).startswith("struct<")]
    return any(path.startswith(f"{name}.") for path in paths for name in structs)


def _decode_binary(value: Any) -> Any:
    """Decode the strings at any depth of `value`, which some writers store as untyped binary."""
    if isinstance(value, list | tuple):
        return list(map(_decode_binary, value))
    if isinstance(value, dict):
        return {key: _decode_binary(item) for key, item in value.items()}
    return value.decode(errors="replace") if isinstance(value, bytes) else value


@contextmanager
def _open_parquet(file: InputFile) -> Iterator[Any]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise WekafsError(
            f'Reading {file.name} needs pyarrow. Install it with: pip install "wekafs[parquet]"'
        ) from None
    with open_binary(file) as stream:
        try:
            yield parquet.ParquetFile(stream)
        except (ArrowException, OverflowError, UnicodeError) as error:
            raise WekafsError(
                f"Cannot read {file.name}: it is not a valid Parquet file."
            ) from error
