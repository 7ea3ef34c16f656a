"""Parse the raw strings of a feature column as numbers, dates, tags or terms."""

import json
import math
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Literal

import regex

from wekafs.corpus.times import parse_date
from wekafs.text.tokens import ALL_TOKENS, fold_text

type DecimalSeparator = Literal[".", ","]
type DateOrder = Literal["dmy", "mdy", "ymd"]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MAX_SCALAR_LENGTH = 100
_CURRENCY = r"(?:[A-Z]{0,3}\p{Sc}|(?<![^\s\d])(?:USD|EUR|GBP|JPY|CHF|CNY|INR|CAD|AUD))"
_AMOUNT = regex.compile(
    rf"(?P<sign>[-−+(]?)(?:{_CURRENCY}\s?(?P<inner_sign>[-−]?))?"
    rf"(?P<digits>[.,]?[0-9][0-9.,'’\s]*?)(?P<exponent>[eE][-+]?[0-9]+)?\s?(?:%|{_CURRENCY})?\)?"
)
# Groups of two digits are the Indian notation, as in 1,20,000.
_DIGITS_BY_SEPARATOR = frozendict(
    {
        separator: regex.compile(
            rf"(?P<integer>[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}'’\s][0-9]{{2,3}})*[{group}'’\s]"
            rf"[0-9]{{3}})(?:[{separator}](?P<fraction>[0-9]*))?"
        )
        for separator, group in (".,", ",.")
    }
)
# It spares dateutil the values that cannot be a complete date.
_DATE_CANDIDATE = regex.compile(r"\d[-./]\d{1,2}[-./]\d|\d.{0,4}\pL{3}.*\d|\pL{3}\W+\d+\D+\d")


def parse_number(value: str, decimal_separator: DecimalSeparator) -> float | None:
    """Parse a number, an amount or a percentage. Return None if `value` is none of them.

    >>> [parse_number(value, ".") for value in ("$1,200", "13.5%", "(7)", "13,5", "nan")]
    [1200.0, 13.5, -7.0, None, None]
    """
    amount = len(value) <= _MAX_SCALAR_LENGTH and _AMOUNT.fullmatch(value)
    digits = amount and _DIGITS_BY_SEPARATOR[decimal_separator].fullmatch(amount["digits"])
    if not amount or not digits or (amount["sign"] == "(") != value.endswith(")"):
        return None
    integer = "".join(filter(str.isdigit, digits["integer"]))
    number = float(f"0{integer}.{digits['fraction'] or 0}{amount['exponent'] or ''}")
    is_negative = amount["sign"] not in ("", "+") or amount["inner_sign"]
    return (0 - number if is_negative else number) if math.isfinite(number) else None


def parse_datetime(value: str, order: DateOrder) -> datetime | None:
    """Parse a date with an optional time, in UTC. Return None if `value` is not one."""
    if len(value) > _MAX_SCALAR_LENGTH or not _DATE_CANDIDATE.search(value):
        return None
    timestamp = parse_date(value, order)
    with suppress(OverflowError):
        return None if timestamp is None else EPOCH + timedelta(seconds=timestamp)
    return None


def is_list_literal(value: str) -> bool:
    return value.startswith("[") and value.endswith("]")


def split_tags(value: str, separator: str) -> list[str]:
    """Split a JSON list, a Python list or a delimited string.

    >>> split_tags("a; b;", ";"), split_tags('["a, b", 1]', ";"), split_tags("['a', 'b']", ";")
    (['a', 'b'], ['a, b', '1'], ['a', 'b'])
    """
    if not is_list_literal(value):
        tags = value.split(separator)
    else:
        try:
            tags = list(map(str, json.loads(value)))
        except ValueError, RecursionError:
            tags = [tag.strip(" '\"") for tag in value[1:-1].split(",")]
    return list(filter(None, map(str.strip, tags)))


def extract_terms(value: str) -> list[str]:
    """Return the tokens of `value`, then its pairs of adjacent tokens.

    >>> extract_terms("Love it!")
    ['love', 'it', '!', 'love it', 'it !']
    """
    tokens = [token for token in ALL_TOKENS.findall(fold_text(value)) if token.isprintable()]
    tokens = list(filter(str.strip, tokens))
    return tokens + list(map(" ".join, pairwise(tokens)))
