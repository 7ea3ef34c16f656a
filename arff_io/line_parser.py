"""The general row parser: it accepts all of ARFF, line by line, and reports each error."""

import math
from typing import Any, NamedTuple

lazy from scipy.sparse import csr_array

from arff_io.codec import ColumnCodec, build_code_matrix
from arff_io.dataset import RowView
from arff_io.errors import ArffError, abbreviate_repr
from arff_io.tokens import (
    UNCLOSED_QUOTE_MESSAGE,
    Symbol,
    Token,
    get_token_text,
    split_weight,
    tokenize_line,
)

# NamedTuple evaluates its annotations, which would import SciPy. An alias is evaluated lazily.
type _CodeMatrix = csr_array


class RowBlock(NamedTuple):
    """Consecutive rows. `unclosed_lines` are the indices of the lines with an unclosed quote."""

    codes: _CodeMatrix
    weights: list[float]
    sparse: bool
    unclosed_lines: tuple[int, ...] = ()


def parse_rows(lines: list[str], codec: ColumnCodec, objects: list[Any]) -> RowBlock:
    """Parse lines of the data section. An error's `line` is an index into `lines`."""
    codes: list[float] = []
    indices: list[int] = []
    row_sizes, weights, sparse = [], [], False
    unclosed_lines = []
    for index, line in enumerate(lines):
        diagnostics: list[str] = []
        try:
            tokens, weight = split_weight(tokenize_line(line, diagnostics=diagnostics))
            if not tokens:
                continue
            if tokens[0] is Symbol.OPEN:
                entries, sparse = _parse_sparse_row(tokens, codec), True
            else:
                entries = _parse_dense_row(tokens, codec)
            codes += [
                _parse_token(codec, column, token, objects) for column, token in entries.items()
            ]
        except ArffError as error:
            raise ArffError(diagnostics[0] if diagnostics else error.reason, line=index) from None
        if UNCLOSED_QUOTE_MESSAGE in diagnostics:
            unclosed_lines.append(index)
        indices += entries
        row_sizes.append(len(entries))
        weights.append(weight)
    matrix = build_code_matrix(codes, indices, row_sizes, codec.column_count)
    return RowBlock(matrix, weights, sparse, tuple(unclosed_lines))


def _parse_dense_row(tokens: list[Token], codec: ColumnCodec) -> dict[int, Token]:
    if len(tokens) != codec.column_count:
        hint = (
            "Put a value with spaces or commas in quotes; the decimal separator is a point."
            if len(tokens) > codec.column_count
            else "Commas or spaces separate values; write ? for a missing one, and quote any %."
        )
        raise ArffError(
            f"The header declares {codec.column_count} attributes, but the row has {len(tokens)} "
            f"value{'s' * (len(tokens) != 1)}. {hint}"
        )
    return dict(enumerate(tokens))


def _parse_sparse_row(tokens: list[Token], codec: ColumnCodec) -> dict[int, Token]:
    if tokens[-1] is not Symbol.CLOSE:
        raise ArffError("A sparse row must end with }, on the same line.")
    if len(tokens) % 2:
        raise ArffError(
            "A sparse row is pairs of an index and a value, such as {0 1.5,3 'two words'}."
        )
    entries: dict[int, Token] = {}
    previous = -1
    for token, value in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        digits = get_token_text(token).removeprefix("+")
        if not (digits.isdecimal() and len(digits) < 20 and int(digits) < codec.column_count):
            raise ArffError(
                f"{abbreviate_repr(get_token_text(token))} is not an index "
                f"from 0 to {codec.column_count - 1}."
            )
        if int(digits) <= previous:
            raise ArffError(f"The indices must increase, but {digits} follows {previous}.")
        previous = int(digits)
        entries[previous] = value
    for column in codec.object_columns:
        if column not in entries:
            reason = "The row omits it, and Weka would use another row's value. Write '' or ?."
            raise codec.annotate_error(column, ArffError(reason))
    for column in codec.empty_nominal_columns:
        entries.setdefault(column, Symbol.MISSING)
    return dict(sorted(entries.items())) if codec.empty_nominal_columns else entries


def _parse_token(codec: ColumnCodec, column: int, token: Token, objects: list[Any]) -> float:
    if token is Symbol.MISSING:
        return math.nan
    try:
        code = codec.parse_value(column, get_token_text(token), objects)
        if children := codec.attributes[column].attributes:
            objects[-1] = _parse_relational(objects[-1], ColumnCodec(tuple(children)))
    except ArffError as error:
        raise codec.annotate_error(column, error) from None
    return code


def _parse_relational(text: str, codec: ColumnCodec) -> list[list[Any]]:
    """Parse a relational value, which is a nested data section."""
    objects: list[Any] = []
    block = parse_rows(text.replace("\r", "\n").split("\n"), codec, objects)
    return list(RowView(codec, block.codes, objects))
