"""Parse and format ARFF's tokens: words, quoted strings, escapes and numbers.

Weka tokenizes a line with Java's StreamTokenizer: commas and all characters up to U+0020 are
separators, each brace is a token, and % starts a comment.
"""

import math
import re
from enum import Enum

from arff_io.errors import ArffError, abbreviate_repr


class Symbol(Enum):
    """A token with syntactic meaning. The same character in quotes is a string."""

    OPEN = "{"
    CLOSE = "}"
    MISSING = "?"


type Token = str | Symbol

WORD_CHARACTER = r"""[^\x00-\x20,%'"{}]"""
QUOTED = r"""'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+\""""
VALUE_START = r"[^\x00-\x20,%{}]"

_TOKEN = re.compile(rf"""({WORD_CHARACTER}++|[{{}}])|({QUOTED})|(%)|(['"].*)""")
_VALUE_START = re.compile(VALUE_START)
_SYMBOLS = frozendict({symbol.value: symbol for symbol in Symbol})
_ESCAPE = re.compile(
    r"\\(?:([0-3][0-7]{2}|[0-7]{1,2})"
    r"|u((?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|(?i:(?!d[89a-f])[0-9a-f]{4}))|(.))"
)
_CONTROL_CHARACTERS = frozendict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_NEEDS_QUOTES = re.compile(r"""[\x00-\x20\s,%'"{}\\]""")
_NEEDS_ESCAPE = re.compile(r"[\x00-\x1f\\']")
# Octal, because Weka does not read \uXXXX.
_ESCAPES = frozendict({chr(code): f"\\{code:03o}" for code in range(32)}) | {
    "\\": r"\\",
    "'": r"\'",
    "\n": r"\n",
    "\r": r"\r",
    "\t": r"\t",
}
# The syntax of Java's Double.valueOf. Python's float() also accepts inf, 1_000 and Arabic digits.
_NUMBER = re.compile(
    r"([+-]?(?:NaN|Infinity))"
    r"|([+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?)[fFdD]?"
    r"|([+-]?0[xX](?:[\da-fA-F]++\.?[\da-fA-F]*+|\.[\da-fA-F]++)[pP][+-]?\d++)[fFdD]?",
    re.ASCII,
)
_QUOTE_ADVICE = r"Put the whole value in quotes, and write a quote inside it as \'."
UNCLOSED_QUOTE_MESSAGE = f"A quote is not closed on its line. {_QUOTE_ADVICE}"


def tokenize_line(
    line: str, *, allow_adjacent: bool = False, diagnostics: list[str] | None = None
) -> list[Token]:
    """Return the tokens of `line`.

    Weka splits a value where a quote is adjacent to a word, as in don't, so that raises
    `ArffError`. `allow_adjacent` permits it up to the first brace, for the keywords and names of a
    header. If `diagnostics` is a list, a single adjacency, which may be just a missing comma, is
    appended to it instead. So is an unclosed quote, which in Weka extends to the end of the line.
    """
    tokens: list[Token] = []
    previous_is_adjacent = False
    for match in _TOKEN.finditer(line):
        unquoted, quoted, comment, unclosed = match.groups()
        if comment:
            break
        if unclosed:
            unclosed = unclosed.rstrip("\r")
            if previous_is_adjacent:
                raise ArffError(_describe_stray_quote(tokens[-1]))
            # After a trailing backslash, Weka would continue on the next line.
            if not re.fullmatch(QUOTED, unclosed + unclosed[0]):
                raise ArffError(UNCLOSED_QUOTE_MESSAGE)
            if diagnostics is not None:
                diagnostics.append(UNCLOSED_QUOTE_MESSAGE)
            return [*tokens, unquote_text(unclosed + unclosed[0])]
        tokens.append(_SYMBOLS.get(unquoted, unquoted) if unquoted else unquote_text(quoted))
        if unquoted in ("{", "}"):
            allow_adjacent = previous_is_adjacent = False
        elif allow_adjacent or not _VALUE_START.match(line, match.end()):
            previous_is_adjacent = False
        elif diagnostics is None or previous_is_adjacent:
            raise ArffError(diagnostics[-1] if diagnostics else _describe_stray_quote(tokens[-1]))
        else:
            diagnostics.append(_describe_stray_quote(tokens[-1]))
            previous_is_adjacent = True
    return tokens


def _describe_stray_quote(token: Token) -> str:
    return f"There is a stray quote at {abbreviate_repr(token)}. {_QUOTE_ADVICE}"


def get_token_text(token: Token) -> str:
    """Return the text of `token`, in a context where ? is not a missing value."""
    if isinstance(token, str):
        return token
    if token is Symbol.MISSING:
        return token.value
    raise ArffError(f"A brace, {token.value}, is unexpected here. If it is text, put it in quotes.")


def unquote_text(quoted: str) -> str:
    """Strip the quotes of `quoted` and resolve its escape sequences."""
    return _ESCAPE.sub(_resolve_escape, quoted[1:-1]) if "\\" in quoted else quoted[1:-1]


def _resolve_escape(match: re.Match[str]) -> str:
    octal, utf16, character = match.groups()
    if octal:
        return chr(int(octal, 8))
    if utf16:
        return bytes.fromhex(utf16.replace(r"\u", "")).decode("utf-16-be")
    return _CONTROL_CHARACTERS.get(character, character)


def quote_text(text: str) -> str:
    """Return `text` as one token, quoted and escaped if necessary."""
    if text not in ("", "?") and not _NEEDS_QUOTES.search(text):
        return text
    return "'" + _NEEDS_ESCAPE.sub(lambda match: _ESCAPES[match[0]], text) + "'"


def parse_number(text: str) -> float:
    """Parse `text` as Java's Double.valueOf does."""
    match = _NUMBER.fullmatch(text.strip(" \t\r\n"))
    if not match:
        raise ArffError(
            f"{abbreviate_repr(text)} is not a number. ARFF writes 1.5, 2e-3 or Infinity, "
            "and a bare ? for a missing value."
        )
    try:
        return float.fromhex(match[3]) if match[3] else float(match[1] or match[2])
    except OverflowError:
        return -math.inf if match[0].startswith("-") else math.inf


def format_number(number: float) -> str:
    """Return the shortest representation of `number` that round-trips."""
    return repr(number).removesuffix(".0").replace("inf", "Infinity")


def split_weight(tokens: list[Token]) -> tuple[list[Token], float]:
    """Return `tokens` without a trailing {weight}, and that weight (1 by default)."""
    match tokens[-3:]:
        case [Symbol.OPEN, str(text), Symbol.CLOSE] if len(tokens) > 3:
            return tokens[:-3], check_weight(parse_number(text))
    return tokens, 1.0


def check_weight(weight: float) -> float:
    """Return `weight`. Raise `ArffError` if it is infinite or NaN."""
    if not math.isfinite(weight):
        raise ArffError(f"A weight must be a finite number, not {weight}.")
    return weight
