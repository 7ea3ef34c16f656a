r"""Translate Python's regular expressions into patterns that need no Unicode data in Java.

Java 11 has Unicode 10, and no Java has properties such as ``\p{WB=ALetter}``. So Python evaluates
each character set of a pattern, and groups the code points that no set distinguishes. Java replaces
each non-ASCII code point with its group's symbol, and matches a pattern over those symbols.
"""

import re
import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import regex

from wekafs.weka.jvm import java_class
from wekafs.weka.jvm.bridge import to_java_array

type Pattern = re.Pattern[str] | regex.Pattern[str]

_ASCII_COUNT = 128
_FIRST_SYMBOL = 0xE000
_CHARACTER_SET = r"\[(?:\\.|[^]\\])+\]|\\[pP]\{[^}]*\}|\\[dswDSW]|\\u\w{4}|\\U\w{8}|[^\0-\x7f]|\."
_SYNTAX = re.compile(rf"(?P<set>{_CHARACTER_SET})|\(\?P<|\(\?P=(?P<reference>\w+)\)|\\.")
_JAVA_SYNTAX = frozendict({"(?P<": "(?<", r"\Z": r"\z"})
_WORD_BOUNDARY = r"(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))"
_UNBOUNDED_LOOKBEHIND = re.compile(r"(\(\?<[=!][^()]*)\*\)")


class SymbolPattern(NamedTuple):
    """The arguments of Java's CodePointPattern."""

    source: str
    range_starts: np.ndarray
    symbols: np.ndarray


def make_java_pattern(pattern: Pattern | str) -> Any:
    """Return the Java equivalent of `pattern`. A string is in the syntax of `regex`.

    Flags and nested sets are not supported, and a backreference must refer to ASCII text.
    """
    source, range_starts, symbols = _translate_pattern(
        regex.compile(pattern) if isinstance(pattern, str) else pattern
    )
    return java_class("weka.core.CodePointPattern")(
        source, to_java_array(range_starts, np.int32), to_java_array(symbols, np.int32)
    )


@cache
def get_all_characters() -> str:
    """Return the string of all code points, in order."""
    return np.arange(sys.maxunicode + 1, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")


@cache
def _translate_pattern(pattern: Pattern) -> SymbolPattern:
    engine = re if isinstance(pattern, re.Pattern) else regex
    source = _SYNTAX.sub(lambda m: _WORD_BOUNDARY if m[0] == r"\b" else m[0], pattern.pattern)
    sets = dict.fromkeys(match[0] for match in _SYNTAX.finditer(source) if match["set"])
    edges = [_find_range_edges(engine, character_set) for character_set in sets]
    starts = np.unique(np.concatenate([np.arange(_ASCII_COUNT + 1), *edges]))
    membership = np.zeros((len(starts), len(sets)), dtype=bool)
    for column, set_edges in enumerate(edges):
        membership[:, column] = set_edges.searchsorted(starts, "right") % 2
    _, groups = np.unique(membership[_ASCII_COUNT:], axis=0, return_inverse=True)
    symbols = np.r_[np.arange(_ASCII_COUNT), _FIRST_SYMBOL + groups]
    java_sets = {name: _format_set(symbols[membership[:, i]]) for i, name in enumerate(sets)}

    def translate_syntax(match: re.Match[str]) -> str:
        if match["reference"]:
            return rf"\k<{match['reference']}>"
        return java_sets.get(match[0]) or _JAVA_SYNTAX.get(match[0], match[0])

    # Java requires a lookbehind to have a maximum length. No token is longer than 255.
    source = _UNBOUNDED_LOOKBEHIND.sub(r"\1{0,255})", _SYNTAX.sub(translate_syntax, source))
    return SymbolPattern(source, starts[_ASCII_COUNT:], symbols[_ASCII_COUNT:])


@cache
def _find_range_edges(engine: Any, character_set: str) -> np.ndarray:
    """Return the start and the end of each range of code points in `character_set`."""
    matches = engine.finditer(f"{character_set}+", get_all_characters())
    return np.array([match.span() for match in matches], dtype=int).ravel()


def _format_set(symbols: np.ndarray) -> str:
    symbols = np.unique(symbols)
    runs = np.split(symbols, np.flatnonzero(np.diff(symbols) > 1) + 1)
    return "[{}]".format("".join(rf"\u{run[0]:04x}-\u{run[-1]:04x}" for run in runs))
