"""Parsing of JSON Lines, a JSON array, or an object that wraps an array, into records."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from wekafs.corpus.options import ReadOptions
from wekafs.corpus.readers.annotations import Record
from wekafs.corpus.readers.archives import InputFile
from wekafs.corpus.readers.files import get_suffix, read_lines
from wekafs.corpus.readers.rows import add_note
from wekafs.corpus.values import normalize_name
from wekafs.errors import WekafsError
from wekafs.utils.formatting import format_count, format_list


class FloatLiteral(float):
    """A float that retains its source text, so that the label 1.10 differs from 1.1."""

    def __init__(self, literal: str) -> None:
        self.literal = literal


_DECODER = json.JSONDecoder(parse_float=FloatLiteral, parse_constant=lambda _: None, strict=False)
_WHITESPACE = re.compile(r"\s+")


def read_records(
    file: InputFile, options: ReadOptions, notes: list[str]
) -> Iterator[tuple[int, int, Record]]:
    """Yield each record with its row number and line number. An array's keys are "1", "2", ..."""
    values = _read_values(file, options.encoding)
    head = list(islice(values, 2))
    wrapped = None
    if len(head) == 1 and isinstance(head[0][1], dict) and get_suffix(file.name) == ".json":
        wrapped = _unwrap_records(head[0][1], file.name, options, notes)
    if wrapped is None:
        options.reject_options(f"{file.name}, which is one list of records", "sheet")
    else:
        head = [(head[0][0], wrapped)]
    is_array = len(head) == 1 and isinstance(head[0][1], list)
    for line, value in chain(head, values):
        has_objects = isinstance(value, list) and any(isinstance(item, dict) for item in value[:1])
        for number, record in enumerate(value if is_array or has_objects else [value], line):
            if isinstance(record, list):
                record = {str(key): item for key, item in enumerate(record, 1)}
            if not isinstance(record, dict):
                raise WekafsError(
                    f"Line {line:,} of {file.name} must contain objects "
                    'such as {"text": "...", "label": "..."}.'
                )
            yield number, line, record


def _read_values(file: InputFile, encoding: str) -> Iterator[tuple[int, Any]]:
    """Yield each top-level value with its line number. Only JSON Lines is read lazily."""
    lines, is_first = read_lines(file, encoding), True
    for number, line in enumerate(lines, 1):
        if not (text := line.strip()):
            continue
        if is_first:
            may_span_lines = get_suffix(file.name) == ".json" or text == "{" or text[0] == "["
            if may_span_lines and not _is_complete(text):
                text = "".join(chain([line], lines))
            is_first = False
        yield from _decode_values(text.rstrip(), number, file.name)


def _is_complete(text: str) -> bool:
    try:
        _DECODER.decode(text)
    except RecursionError, ValueError:
        return False
    return True


def _decode_values(text: str, first_line: int, name: str) -> Iterator[tuple[int, Any]]:
    """Yield the whitespace-separated values of `text`, which starts on `first_line`."""
    start, end, line = 0, 0, first_line
    while end < len(text):
        previous_start, start = (
            start,
            match.end() if (match := _WHITESPACE.match(text, end)) else end,
        )
        line += text.count("\n", previous_start, start)
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (RecursionError, ValueError) as error:
            reason = "a value is too large"
            if isinstance(error, json.JSONDecodeError):
                line, reason = first_line + error.lineno - 1, error.msg.removesuffix(" at")
            raise WekafsError(f"Line {line:,} of {name} is not valid JSON ({reason}).") from None
        yield line, value


def _find_record_lists(wrapper: Record) -> dict[str, list[Any]]:
    """Return the shallowest non-empty lists of objects or arrays in `wrapper`, by path."""
    level = wrapper
    while level:
        if lists := {
            path: value
            for path, value in level.items()
            if isinstance(value, list) and value and isinstance(value[0], dict | list)
        }:
            return lists
        level = {
            f"{path}.{key}": item
            for path, value in level.items()
            if isinstance(value, dict)
            for key, item in value.items()
        }
    return {}


def _unwrap_records(
    wrapper: Record, name: str, options: ReadOptions, notes: list[str]
) -> list[Any] | None:
    """Return the records in the file's only object, or None if it is itself a record."""
    if any(isinstance(wrapper.get(key), str) for key in ("text", *options.expected_names)):
        return None
    if {"data", "annotations"} <= wrapper.keys() and isinstance(wrapper["data"], dict):
        return None  # One Label Studio task.
    if not (lists := _find_record_lists(wrapper)):
        return _transpose_columns(wrapper, name)
    requested = normalize_name(str(options.sheet))
    paths = [path for path in lists if options.sheet is None or normalize_name(path) == requested]
    if len(paths) != 1:
        choices = [
            f"{format_list([path])} ({format_count(len(records), 'record')})"
            for path, records in list(lists.items())[:30]
        ]
        raise WekafsError(
            f"{name} has lists of records under keys: specify `sheet` with one of "
            f"{', '.join(choices)}."
        )
    add_note(notes, f"Read the list {paths[0]!r}.")
    records, columns = lists[paths[0]], wrapper.get("columns")
    if isinstance(columns, list) and all(isinstance(record, list) for record in records):
        # pandas's orient="split".
        return [dict(zip(map(str, columns), record, strict=False)) for record in records]
    return records


def _transpose_columns(wrapper: Record, name: str) -> list[Record] | None:
    """Return the records of an object of columns, or None if `wrapper` has a scalar value."""
    if not wrapper or not all(isinstance(value, dict | list) for value in wrapper.values()):
        return None
    columns = {
        key: value if isinstance(value, dict) else dict(enumerate(value))
        for key, value in wrapper.items()
    }
    index = next(iter(columns.values())).keys()
    # An object of records by id, or of texts by class, may have this shape too.
    if "text" in map(normalize_name, columns) and all(c.keys() == index for c in columns.values()):
        return [{key: column[row] for key, column in columns.items()} for row in index]
    raise WekafsError(
        f"{name} contains only nested objects or lists, under {format_list(list(wrapper))}. Write "
        'one object per document; in pandas, to_json(orient="records").'
    )
