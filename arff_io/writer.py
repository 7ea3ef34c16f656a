"""Write a file, one block of rows at a time.

msgspec formats a list of floats with the shortest digits that round-trip, many times faster than
`repr`. Any other value is passed to it as NaN, and the resulting null is replaced by its token.
"""

from collections.abc import Iterator
from itertools import pairwise

import msgspec
import numpy as np
lazy from scipy.sparse import csr_array

from arff_io.dataset import Dataset, check_weights
from arff_io.errors import ArffError, abbreviate_repr
from arff_io.files import PathOrFile, get_file_name, open_output
from arff_io.header import Header, format_header
from arff_io.tokens import format_number

_BLOCK_ENTRY_COUNT = 2**15
_MAX_BLOCK_ROWS = 1024


def dump(dataset: Dataset, file: PathOrFile, *, sparse: bool | None = None) -> None:
    """Write a data set as UTF-8, with every number exact.

    Weka 3.9.7 and 3.6.14 read the same values from it. Data that would not round-trip raises
    `ArffError`: integers beyond 2⁵³, and dates that are finer than their format or a millisecond.

    Parameters
    ----------
    dataset : Dataset
        It must have no relational attribute.
    file : path or open file
        A path is written atomically, and is compressed if it ends in .gz. An open file, text or
        binary, is left open.
    sparse : bool, optional
        Whether rows omit zeros; `dataset.sparse` by default. Strings and a last nominal
        attribute are always written. Neither form builds the dense matrix.

    Examples
    --------
    >>> import sys
    >>> data = Dataset.from_sparse([[0, 0.1], [2, 0]], ["oil", "rain"], labels=["a", "b"])
    >>> dump(data, sys.stdout)
    @relation data
    <BLANKLINE>
    @attribute oil numeric
    @attribute rain numeric
    @attribute class {a,b}
    <BLANKLINE>
    @data
    {1 0.1,2 a}
    {0 2,2 b}
    """
    if not isinstance(dataset, Dataset):
        raise TypeError(
            f"dump takes a Dataset and then a file, not a {type(dataset).__name__} first. "
            "Make one with Dataset.from_frame or Dataset.from_sparse."
        )
    sparse = dataset.sparse if sparse is None else sparse
    header = format_header(Header(dataset.relation, dataset.attributes, dataset.comments))
    weights = check_weights(dataset.weights, len(dataset))
    try:
        with open_output(file) as write:
            write(header.encode())
            for rows in _iterate_blocks(dataset._codes, sparse):
                write(_format_block(dataset, rows, weights[rows], sparse))
    except UnicodeEncodeError as error:
        characters = abbreviate_repr(error.object[error.start : error.end])
        raise ArffError(
            f"{characters} cannot be written as {error.encoding}.", get_file_name(file)
        ) from None


def _iterate_blocks(codes: csr_array, sparse: bool) -> Iterator[slice]:
    """Yield row slices of about `_BLOCK_ENTRY_COUNT` stored entries."""
    row_count, column_count = codes.shape
    # In a dense row, 16 zeros count as one entry.
    row_overhead = 1 if sparse else 1 + column_count // 16
    cumulative_sizes = codes.indptr + np.arange(row_count + 1) * row_overhead
    start = 0
    while start < row_count:
        stop = int(np.searchsorted(cumulative_sizes, cumulative_sizes[start] + _BLOCK_ENTRY_COUNT))
        stop = min(stop, start + _MAX_BLOCK_ROWS, row_count)
        yield slice(start, stop)
        start = stop


def _format_block(dataset: Dataset, rows: slice, weights: np.ndarray, sparse: bool) -> bytes:
    codec, last_column = dataset._codec, dataset._codec.column_count - 1
    # Weka reads an omitted label as the first class, but people and other parsers overlook it.
    label_columns = np.array([last_column] if last_column in codec.nominal_codes else [], int)
    explicit_columns = label_columns if sparse else np.flatnonzero(~codec.is_numeric)
    flat_indices, codes = _collect_entries(dataset._codes[rows], explicit_columns)
    indices = flat_indices % codec.column_count

    token_entries = np.flatnonzero(~(codec.is_numeric.take(indices) & np.isfinite(codes)))
    tokens = _format_tokens(dataset, indices[token_entries], codes[token_entries])
    codes[token_entries] = np.nan

    row_starts = np.arange(len(weights) + 1) * codec.column_count
    if sparse:
        lines = _format_sparse_lines(indices, codes, np.searchsorted(flat_indices, row_starts))
    else:
        lines = _format_dense_lines(flat_indices, codes, row_starts)
    for row in np.flatnonzero(weights != 1).tolist():
        lines[row] += b",{%s}" % format_number(float(weights[row])).encode()
    segments = b"\n".join([*lines, b""]).split(b"null")
    parts = [b""] * (2 * len(tokens) + 1)
    parts[::2], parts[1::2] = segments, tokens
    return b"".join(parts)


def _format_tokens(dataset: Dataset, indices: np.ndarray, codes: np.ndarray) -> list[bytes]:
    """Return the token of each (column index, code) pair, formatting each distinct pair once."""
    keys = np.unique(codes, return_inverse=True)[1] * dataset._codec.column_count + indices
    _, first_indices, inverse = np.unique(keys, return_index=True, return_inverse=True)
    pairs = zip(indices[first_indices].tolist(), codes[first_indices].tolist(), strict=True)
    tokens = [dataset._codec.format_value(*pair, dataset._objects).encode() for pair in pairs]
    return np.array(tokens, object)[inverse].tolist()


def _collect_entries(
    block: csr_array, explicit_columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the flat indices and codes of the stored entries and of all in `explicit_columns`."""
    row_starts = np.arange(block.shape[0]) * block.shape[1]
    stored = np.repeat(row_starts, np.diff(block.indptr)) + block.indices
    required = np.add.outer(row_starts, explicit_columns).ravel()
    offsets = np.searchsorted(stored, required)
    is_absent = np.r_[stored, -1][offsets] != required
    offsets = offsets[is_absent]
    return np.insert(stored, offsets, required[is_absent]), np.insert(block.data, offsets, 0)


def _format_numbers(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the bytes of `numbers`, each followed by a comma, and the offsets between them."""
    text = msgspec.json.encode(numbers.tolist())[1:-1]
    text = (text + b",").replace(b".0,", b",") if text else b""
    characters = np.frombuffer(text, np.uint8).copy()
    return characters, np.append(0, np.flatnonzero(characters == ord(",")) + 1)


def _split_rows(characters: np.ndarray, bounds: np.ndarray) -> list[bytes]:
    """Split `characters` at the offsets `bounds`, dropping the trailing comma of each row."""
    text = characters.tobytes()
    return [text[start : max(start, stop - 1)] for start, stop in pairwise(bounds.tolist())]


def _format_sparse_lines(
    indices: np.ndarray, codes: np.ndarray, row_bounds: np.ndarray
) -> list[bytes]:
    characters, bounds = _format_numbers(np.column_stack([indices, codes]).ravel())
    characters[bounds[1::2] - 1] = ord(" ")
    return [b"{%s}" % row for row in _split_rows(characters, bounds[2 * row_bounds])]


def _format_dense_lines(
    flat_indices: np.ndarray, codes: np.ndarray, row_starts: np.ndarray
) -> list[bytes]:
    """Format only the entries at `flat_indices`, and insert them into a buffer of zeros."""
    characters, bounds = _format_numbers(codes)
    zeros = np.frombuffer(b"0," * (row_starts[-1] - len(flat_indices)), np.uint8)
    zeros_before = flat_indices - np.arange(len(flat_indices))
    merged = np.insert(zeros, np.repeat(2 * zeros_before, np.diff(bounds)), characters)
    entries_before = np.searchsorted(flat_indices, row_starts)
    return _split_rows(merged, bounds[entries_before] + 2 * (row_starts - entries_before))
