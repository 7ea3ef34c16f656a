"""Java equivalents of the functions in `wekafs.text.tokens`, with Python's Unicode tables."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
lazy import jpype

from wekafs.text import patterns, tokens
from wekafs.weka.conversion.patterns import Pattern, get_all_characters, make_java_pattern
from wekafs.weka.jvm import java_class
from wekafs.weka.jvm.bridge import to_java_array

REWRITES_CLASS = "weka.core.TextRewrites"
_FINAL_SIGMA = r"([^\P{Cased}\p{CI}]\p{CI}*+)Σ(?!\p{CI}*+\p{Cased})"
_ASCII_TEXT = r"[\x00-\x7f]*+\Z"


def to_java_strings(strings: Sequence[str]) -> Any:
    return jpype.JString[:](list(strings))


def index_strings(strings: Sequence[str]) -> Any:
    """Return a Java map from each of `strings` to its index."""
    return java_class(REWRITES_CLASS).indexStrings(to_java_strings(strings))


def chain_steps(*steps: Any, unless: Pattern | str | None = None) -> Any:
    """Return a step that applies `steps` in order, unless `unless` matches the text's start."""
    exemption = None if unless is None else make_java_pattern(unless)
    return java_class(f"{REWRITES_CLASS}$Chain")(list(steps), exemption)


def make_substitution(pattern: Pattern | str, replacement: str = "") -> Any:
    r"""Return a step like ``pattern.sub``. `replacement` is literal, after an optional ``\1``."""
    kept_group = 1 if replacement.startswith(r"\1") else -1
    return java_class(f"{REWRITES_CLASS}$Substitution")(
        make_java_pattern(pattern), kept_group, replacement.removeprefix(r"\1")
    )


@cache
def make_lowercaser() -> Any:
    """Return the equivalent of `str.lower`."""
    return chain_steps(make_substitution(_FINAL_SIGMA, r"\1ς"), _make_translation(str.lower))


@cache
def make_normalizer() -> Any:
    """Return the equivalent of `normalize_text`."""
    non_ascii_steps = chain_steps(
        make_substitution(tokens._FORMAT_CHARACTER),
        make_substitution("’", "'"),
        make_substitution("i\u0307", "i"),
        make_substitution(tokens._EXCESS_MARKS, r"\1"),
        _make_unicode_normalizer("NFC"),
        unless=_ASCII_TEXT,
    )
    return chain_steps(make_lowercaser(), non_ascii_steps)


@cache
def make_text_normalizer() -> Any:
    """Return the equivalent of `fold_text`."""

    def fold_character(character: str) -> str:
        is_variant = tokens._TYPOGRAPHIC_VARIANT.match(character)
        return (unicodedata.normalize("NFKC", character) if is_variant else character).replace(
            "ı", "i"
        )

    return chain_steps(_make_translation(fold_character), make_normalizer())


@cache
def make_accent_stripper() -> Any:
    """Return the equivalent of `strip_accents`."""
    return chain_steps(
        _make_unicode_normalizer("NFD"),
        make_substitution(tokens._ACCENTS),
        _make_unicode_normalizer("NFC"),
        _make_translation(lambda character: character.translate(tokens._BASE_LETTERS)),
        unless=_ASCII_TEXT,
    )


def make_nonprinting_remover() -> Any:
    """Return the equivalent of `remove_nonprinting`."""
    return chain_steps(
        make_substitution(tokens._VARIATION_SELECTOR), make_substitution(tokens._CONTROL, " ")
    )


def make_pattern_remover(names: frozenset[str], normalizer: Any) -> Any:
    """Return a step that applies `normalizer` and `remove_patterns`, unless `names` is empty."""
    steps = [
        chain_steps(
            make_substitution(pattern, " "),
            unless=f"(?![\\s\\S]*?(?:{'|'.join(map(re.escape, substrings))}))",
        )
        for name, (substrings, pattern) in patterns._PATTERNS.items()
        if name in names
    ]
    return chain_steps(normalizer, *steps) if steps else chain_steps()


@cache
def _list_assigned_characters() -> list[str]:
    return [c for c in get_all_characters() if unicodedata.category(c) not in ("Cn", "Co", "Cs")]


def _make_translation(function: Callable[[str], str]) -> Any:
    """Return a step that applies `function` to each character."""
    table = {ord(c): output for c in _list_assigned_characters() if (output := function(c)) != c}
    return java_class(f"{REWRITES_CLASS}$Translation")(
        to_java_array(np.array([*table]), np.int32), to_java_strings([*table.values()])
    )


@cache
def _make_decomposer() -> Any:
    return _make_translation(partial(unicodedata.normalize, "NFD"))


@cache
def _make_unicode_normalizer(form: str) -> Any:
    """Return the equivalent of `unicodedata.normalize`, for the `form` NFC or NFD."""
    characters = _list_assigned_characters()
    marks = {ord(c): unicodedata.combining(c) for c in characters if unicodedata.combining(c)}
    composites = dict(sorted(filter(None, map(_find_pair, characters)))) if form == "NFC" else {}
    composition = java_class(f"{REWRITES_CLASS}$Composition")(
        to_java_array(np.array([*marks]), np.int32),
        to_java_array(np.array([*marks.values()]), np.int32),
        to_java_array(np.array([*composites]), np.int64),
        to_java_array(np.array([*composites.values()]), np.int32),
    )
    return chain_steps(_make_decomposer(), composition)


def _find_pair(character: str) -> tuple[int, int] | None:
    """Return the key of the two code points that NFC composes to `character`, and its own."""
    decomposed = unicodedata.normalize("NFD", character)
    if len(decomposed) == 1 or not unicodedata.is_normalized("NFC", character):
        return None
    if "가" <= character <= "힣":
        first, second = ord(unicodedata.normalize("NFC", decomposed[:-1])), ord(decomposed[-1])
    else:
        first, second = (int(code, 16) for code in unicodedata.decomposition(character).split())
    return first << 21 | second, ord(character)
