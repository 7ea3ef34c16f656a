"""Parsing of multiple labels in one field."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

from wekafs.corpus.documents import Labels
from wekafs.corpus.options import ReadOptions
from wekafs.corpus.readers.rows import NestedField
from wekafs.corpus.values import is_number
from wekafs.errors import WekafsError
from wekafs.utils.formatting import format_list

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# NumPy omits the commas between items, and since version 2 prints each item's type.
_ITEM = rf"(?:np\.\w+\()?({_QUOTED}|-?\d++(?:\.\d*+)?|None|null|nan|[Tt]rue|[Ff]alse)\)?"
_ITEMS = rf"\s*+(?:{_ITEM}(?:\s*+,\s*+|\s++|$))*+"
# The array syntax of Spark and PostgreSQL.
_UNQUOTED_LIST = re.compile(r"\[[^][]*\]|\{[^{}]*\}")
# A field of Label Studio's CSV export with multiple choices.
_CHOICES = re.compile(r'\{\s*"choices":\s*(\[.*\])\s*\}', re.DOTALL)
_BRACKETS = {"[]", "()", "{}"}
_NULL_LITERALS = {"None", "null", "nan"}
_FALSE_LITERALS = {"0", "0.", "0.0", "false", "False"}
_TRUE_LITERALS = {"1", "1.", "1.0", "true", "True"}


def _unquote_item(item: str) -> str:
    if item[0] not in "'\"":
        return "" if item in _NULL_LITERALS else item
    if "\\" in item:
        with suppress(ValueError, SyntaxError):
            text = json.loads(item) if item[0] == '"' else ast.literal_eval(item)
            return text.encode(errors="replace").decode()
    return item[1:-1]


def parse_list(field: str) -> tuple[str, ...] | None:
    """Return the items of a JSON, Python or NumPy list literal, or None if `field` is not one.

    >>> parse_list("['oil' 'gas']"), parse_list("[3, 7]"), parse_list("(0, 5]")
    (('oil', 'gas'), ('3', '7'), None)
    """
    text = field.strip()
    if match := _CHOICES.fullmatch(text):
        text = match[1]
    if text == "set()" or (type(field) is NestedField and not text):
        return ()
    if text[:1] + text[-1:] not in _BRACKETS or not re.fullmatch(_ITEMS, text[1:-1]):
        return None
    return tuple(map(_unquote_item, re.findall(_ITEM, text[1:-1])))


def split_labels(field: Labels, separator: str | None) -> Labels:
    """Return the labels in one `field` of a multi-label column, or "" if it is blank."""
    if isinstance(field, tuple):
        items = field
    elif (parsed := parse_list(field)) is not None:
        items = parsed
    elif not field.strip():
        return ""
    else:
        match = separator and _UNQUOTED_LIST.fullmatch(field.strip())
        items = (match[0][1:-1] if match else field,)
    return tuple(part for item in items for part in item.split(separator)) if separator else items


def parse_label_fields(fields: Sequence[Labels], options: ReadOptions) -> Sequence[Labels]:
    """Return a tuple per document if the column is multi-label, else a class per document.

    Labelling tools write a single class as ["spam"], so only a longer list implies multi-label.
    """
    distinct = [field for field in set(fields) if isinstance(field, str) and field.strip()]
    lists = {field: items for field in distinct if (items := parse_list(field)) is not None}
    if options.exact_labels or len(lists) < len(distinct):
        # Among plain class names, an unquoted [0, 5] may be an interval.
        lists = {
            field: items
            for field, items in lists.items()
            if type(field) is NestedField
            or (not options.exact_labels and re.search("['\"]", field))
        }
    multilabel = options.multilabel or options.label_separator or tuple in set(map(type, fields))
    if not multilabel and all(len(items) < 2 for items in lists.values()):
        return ["".join(lists.get(str(field), field)) for field in fields] if lists else fields
    separator = options.separator
    labels = {field: split_labels(field, separator) for field in set(fields)}
    # An empty list compares equal to an empty field, and differs only in type.
    return [
        labels[field] if field != "" else () if type(field) is NestedField else ""
        for field in fields
    ]


def decode_indicator_lists(labels: Sequence[Labels]) -> tuple[Sequence[Labels], tuple[str, ...]]:
    """Decode equal-length lists such as [0, 1, 0] as indicators of the labels "0", "1", ...

    Also return all label names. Any other `labels` are returned unchanged, with no names.
    """
    rows = set(labels) - {""}
    if len(widths := set(map(len, rows))) != 1 or max(widths) < 2:
        return labels, ()
    if non_binary := sorted(set().union(*rows) - _FALSE_LITERALS - _TRUE_LITERALS):
        rows_with_duplicates = sum(len(set(row)) < len(row) for row in rows)
        if all(map(is_number, non_binary)) and 2 * rows_with_duplicates > len(rows):
            raise WekafsError(
                "The labels look like rows of an indicator matrix, but contain "
                f"{format_list(non_binary, 3)}. Use only 0 and 1, or lists of label names."
            )
        return labels, ()
    names = tuple(map(str, range(max(widths))))
    decoded = {row: tuple(compress(names, map(_TRUE_LITERALS.__contains__, row))) for row in rows}
    return [decoded.get(row, "") for row in labels], names
