"""Size limits on input."""

from wekafs.errors import WekafsError

#: Characters in a field or a line of a table, or bytes in a text file.
MAX_DOCUMENT_SIZE = 50_000_000
#: Bytes in an archive, a workbook or a compressed file after decompression.
MAX_UNCOMPRESSED_SIZE = 2_000_000_000
MAX_CLASSES = 1_000
#: Distinct keys in a JSON file whose records have under a tenth of them on average.
MAX_SPARSE_KEYS = 1_100
#: Rows or columns of a LibSVM, MATLAB, Matrix Market or CLUTO matrix.
MAX_MATRIX_DIMENSION = 10_000_000


def check_document_size(size: int, location: str) -> None:
    if size > MAX_DOCUMENT_SIZE:
        raise WekafsError(
            f"{location} exceeds the limit of {MAX_DOCUMENT_SIZE:,} characters per document. "
            "Split it or remove it."
        )


def check_matrix_shape(shape: tuple[int, int], name: str) -> None:
    if max(shape) > MAX_MATRIX_DIMENSION:
        raise WekafsError(
            f"The matrix in {name} has {shape[0]:,} rows and {shape[1]:,} columns; the limit for "
            f"each is {MAX_MATRIX_DIMENSION:,}."
        )


def check_uncompressed_size(size: int, name: str) -> None:
    if size > MAX_UNCOMPRESSED_SIZE:
        raise WekafsError(
            f"{name} decompresses to at least {size:,} bytes; the limit is "
            f"{MAX_UNCOMPRESSED_SIZE:,}. Use a subset of it."
        )
