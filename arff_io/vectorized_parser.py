"""The fast row parser, which processes many lines at once as an array of bytes.

It accepts the syntax that programs write. On any other syntax, and on every error, the caller falls
back to `parse_rows` for the same lines. The two parsers must never disagree.
"""

import re
from typing import Any

import msgspec
import numpy as np

from arff_io.codec import ColumnCodec, build_code_matrix
from arff_io.errors import ArffError
from arff_io.line_parser import RowBlock
from arff_io.tokens import QUOTED, VALUE_START, unquote_text

_SEPARATORS = bytes(range(33)) + b",{}"
_IS_TOKEN_BYTE = bytes(byte not in _SEPARATORS for byte in range(256))
# A comment, a quoted value not followed by an adjacent value, or a quote and the rest of its line.
_QUOTED_OR_COMMENT = re.compile(rf"""(?=['"%])(?:%.*|({QUOTED})(?!{VALUE_START})|['"].*)""")
_JSON_NUMBER_BYTES = b"0123456789+-.eE,"
# This many bytes fit in an int64, and this many digits in an int32.
_MAX_SHORT_LENGTH = 7


class _FallbackRequired(Exception):
    """The lines need the general parser."""


def parse_rows_vectorized(
    lines: list[str], codec: ColumnCodec, objects: list[Any]
) -> RowBlock | None:
    """Parse lines of the data section, or return None and leave `objects` unchanged."""
    if codec.empty_nominal_columns or any(
        codec.attributes[i].attributes for i in codec.object_columns
    ):
        return None
    initial_count = len(objects)
    try:
        return _parse_block(_TokenSpans("".join(lines)), codec, objects)
    except _FallbackRequired, ArffError:
        del objects[initial_count:]
        return None


def _require_or_fall_back(condition: Any) -> None:
    if not condition:
        raise _FallbackRequired


class _TokenSpans:
    """The byte offsets of the tokens of a text.

    A quoted value is replaced by a placeholder: an apostrophe and its index in `quoted`.
    """

    def __init__(self, text: str) -> None:
        self.quoted: list[str] = []
        if "'" in text or '"' in text or "%" in text:
            text = _QUOTED_OR_COMMENT.sub(self._replace_with_placeholder, text)
        # The padding puts a separator before the first token, and allows reads past the last.
        self.text = b" " + text.encode(errors="surrogatepass") + b" " * _MAX_SHORT_LENGTH
        self.bytes = np.frombuffer(self.text, np.uint8)
        is_token_byte = np.frombuffer(self.text.translate(_IS_TOKEN_BYTE), np.bool_)
        edges = np.flatnonzero(is_token_byte[1:] != is_token_byte[:-1]) + 1
        self.starts, self.ends = edges[::2].copy(), edges[1::2].copy()

    def _replace_with_placeholder(self, match: re.Match[str]) -> str:
        if match[0][0] == "%":
            return ""
        previous = match.string[match.start() - 1] if match.start() else " "
        _require_or_fall_back(match[1] and (previous <= " " or previous in ",{"))
        self.quoted.append(unquote_text(match[1]))
        return f"'{len(self.quoted) - 1}"

    def find_character(self, character: str) -> np.ndarray:
        """Return the offsets of `character`."""
        return np.flatnonzero(self.bytes == ord(character))

    def decode_texts(self, starts: np.ndarray, ends: np.ndarray) -> list[str | None]:
        """Return the text of each token, or None for a missing value."""
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        texts = (self.text[start:end].decode(errors="surrogatepass") for start, end in spans)
        return [
            None if text == "?" else self.quoted[int(text[1:])] if text[0] == "'" else text
            for text in texts
        ]

    def assign_ids(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Return IDs that only equal tokens share. A long token always has a unique ID."""
        lengths = ends - starts
        packed = np.zeros(len(starts), np.int64)
        for offset in range(min(lengths.max(initial=0), _MAX_SHORT_LENGTH)):
            packed = packed << 8 | self.bytes[offset:].take(starts) * (lengths > offset)
        keys = np.where(lengths > _MAX_SHORT_LENGTH, -starts, packed)
        return np.unique(keys, return_inverse=True)[1]

    def parse_integers(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Parse tokens as short unsigned integers. Return the values and a validity mask."""
        lengths = np.minimum(ends - starts, _MAX_SHORT_LENGTH + 1).astype(np.uint8)
        is_valid = lengths <= _MAX_SHORT_LENGTH
        numbers = np.zeros(len(starts), np.int32)
        for offset in range((lengths * is_valid).max(initial=0)):
            in_token = lengths > offset
            digits = (self.bytes[offset:].take(starts) - np.uint8(ord("0"))) * in_token
            is_valid &= digits <= 9
            numbers *= 1 + np.uint8(9) * in_token
            numbers += digits
        return numbers, is_valid

    def parse_floats(self, starts: np.ndarray, ends: np.ndarray) -> list[float] | None:
        """Parse tokens as JSON numbers, a subset of Java's syntax. Return None if any is not."""
        # Keep each token and the separator after it, which becomes a comma.
        edges = np.column_stack([starts, ends + 1]).ravel()
        keep_mask = np.repeat(np.tile([False, True], len(starts)), np.diff(edges, prepend=0))
        selected = self.bytes[: len(keep_mask)][keep_mask]
        selected[np.cumsum(ends + 1 - starts) - 1] = ord(",")
        json_items = selected[:-1].tobytes()
        if json_items.translate(None, _JSON_NUMBER_BYTES):
            return None
        try:
            return msgspec.json.decode(b"[" + json_items + b"]")
        except msgspec.DecodeError:
            return None


class _RowLayout:
    """Groups tokens into rows and row weights. The rows must be all sparse or all dense."""

    def __init__(self, tokens: _TokenSpans) -> None:
        line_ends, opens, closes = map(tokens.find_character, "\n{}")
        # Braces come in pairs, each on one line, and do not nest.
        lines = np.searchsorted(line_ends, opens)
        _require_or_fall_back(np.array_equal(lines, np.searchsorted(line_ends, closes)))
        _require_or_fall_back((opens < closes).all() and (closes[:-1] < opens[1:]).all())
        first_indices = np.searchsorted(tokens.starts, opens)
        enclosed_counts = np.searchsorted(tokens.starts, closes) - first_indices
        cumulative_counts = np.searchsorted(tokens.starts, line_ends)
        line_sizes = np.diff(cumulative_counts, prepend=0)

        # A pair around one token is a weight, and must end its line.
        is_weight = enclosed_counts == 1
        weighted_lines, weight_tokens = lines[is_weight], first_indices[is_weight]
        _require_or_fall_back((np.diff(lines, append=len(line_ends))[is_weight] > 0).all())
        _require_or_fall_back((cumulative_counts[weighted_lines] == weight_tokens + 1).all())
        line_sizes[weighted_lines] -= 1

        # Any other pair is a sparse row, and must enclose all other tokens of its line.
        self.sparse = not is_weight.all()
        rows = lines[~is_weight] if self.sparse else np.flatnonzero(line_sizes)
        if self.sparse:
            _require_or_fall_back(
                (np.diff(rows) > 0).all() and enclosed_counts[~is_weight].sum() == line_sizes.sum()
            )
        self.row_sizes = line_sizes[rows]

        self.starts, self.ends = tokens.starts, tokens.ends
        weights = np.ones(len(line_ends))
        if len(weighted_lines):
            parsed_weights = tokens.parse_floats(
                self.starts[weight_tokens], self.ends[weight_tokens]
            )
            _require_or_fall_back(parsed_weights and np.isin(weighted_lines, rows).all())
            weights[weighted_lines] = parsed_weights
            self.starts = np.delete(self.starts, weight_tokens)
            self.ends = np.delete(self.ends, weight_tokens)
        self.weights: list[float] = weights[rows].tolist()


def _parse_block(tokens: _TokenSpans, codec: ColumnCodec, objects: list[Any]) -> RowBlock:
    layout = _RowLayout(tokens)
    starts, ends, row_sizes = layout.starts, layout.ends, layout.row_sizes
    if layout.sparse:
        _require_or_fall_back(not (row_sizes % 2).any())
        row_sizes = row_sizes // 2
        indices, is_valid = tokens.parse_integers(starts[::2].copy(), ends[::2])
        _require_or_fall_back(is_valid.all())
        _check_indices(indices, row_sizes, codec)
        starts, ends = starts[1::2].copy(), ends[1::2].copy()
    else:
        _require_or_fall_back((row_sizes == codec.column_count).all())
        indices = np.tile(np.arange(codec.column_count, dtype=np.int32), len(row_sizes))

    numeric = codec.is_numeric.take(indices)
    integers, is_parsed = tokens.parse_integers(starts, ends)
    codes = integers.astype(np.float64)
    is_parsed &= numeric
    remaining = np.flatnonzero(numeric & ~is_parsed)
    remaining = remaining[tokens.bytes.take(starts[remaining]) != ord("?")]
    if len(remaining) and (floats := tokens.parse_floats(starts[remaining], ends[remaining])):
        codes[remaining] = np.fromiter(floats, np.float64, len(remaining))
        is_parsed[remaining] = True
    # Nominal values repeat, so each distinct token of a column is parsed once.
    remaining = np.flatnonzero(~is_parsed)
    token_ids = tokens.assign_ids(starts[remaining], ends[remaining])
    keys = token_ids * codec.column_count + indices[remaining]
    _, first_indices, inverse = np.unique(keys, return_index=True, return_inverse=True)
    distinct = remaining[first_indices]
    texts = tokens.decode_texts(starts[distinct], ends[distinct])
    parsed = [
        np.nan if text is None else codec.parse_value(column, text, objects)
        for column, text in zip(indices[distinct].tolist(), texts, strict=True)
    ]
    codes[remaining] = np.take(parsed, inverse)
    matrix = build_code_matrix(codes, indices, row_sizes, codec.column_count)
    return RowBlock(matrix, layout.weights, layout.sparse)


def _check_indices(indices: np.ndarray, row_sizes: np.ndarray, codec: ColumnCodec) -> None:
    """Require increasing, in-range indices that include every string column in each row."""
    is_increasing = np.diff(indices, prepend=-1) > 0
    is_increasing[(np.cumsum(row_sizes) - row_sizes)[row_sizes > 0]] = True
    _require_or_fall_back(is_increasing.all() and indices.max(initial=0) < codec.column_count)
    if codec.object_columns:
        object_count = np.isin(indices, codec.object_columns).sum()
        _require_or_fall_back(object_count == len(row_sizes) * len(codec.object_columns))
