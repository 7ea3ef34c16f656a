"""`TermCounter` drops stop words. Its ``stop_words`` parameter takes these values.

"auto"
    For English, the list "lucene". For another language, the list that comes with wekafs. These
    languages have a stemmer but no list: Armenian, Basque, Esperanto, Estonian, Irish, Lithuanian,
    Nepali, Serbian, Sesotho, Tamil and Yiddish.
"lucene"
    Lucene's 33 English words.
"long"
    The Rainbow list, as in Weka 3.9.7. With ``letters_only``, it substitutes for MySQL's list.
"none"
    No stop words.
A file
    UTF-8 text, with words separated by line breaks, spaces, commas or semicolons. ``#`` or ``|``
    starts a comment.
A list
    The stop words themselves.
A dict
    One of the above per feature type, such as ``{"words": "long", "pieces": "none"}``.

Stop words are matched case-insensitively, before stemming. Only the feature type "lucene" drops the
negations in the built-in lists. A custom list is used unchanged, negations included, for every
feature type. An entry of several tokens, such as ``e-mail`` or ``我们``, matches only that sequence
of tokens, so ``mail`` alone is kept.
"""

import os
import re
import tomllib
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from wekafs.errors import WekafsError
from wekafs.text.options import STEMMED_FEATURE_TYPES
from wekafs.text.tokens import normalize_text, strip_accents, tokenize_lucene

STOP_LISTS = ("auto", "lucene", "long", "none")

type StopWords = str | os.PathLike[str] | Collection[str] | Mapping[str, Any]


def resolve_stop_lists(
    stop_words: StopWords, feature_types: tuple[str, ...], language: str, letters_only: bool
) -> dict[str, tuple[str, ...]]:
    """Return the stop list of each feature type. Only built-in lists are filtered."""
    if isinstance(stop_words, Mapping) and not set(feature_types) <= set(stop_words):
        raise WekafsError(
            f"As a dict, `stop_words` needs an entry for each of {', '.join(feature_types)}."
        )
    stop_lists = {}
    for feature_type in feature_types:
        source = stop_words[feature_type] if isinstance(stop_words, Mapping) else stop_words
        is_builtin = isinstance(source, str) and source in STOP_LISTS
        if is_builtin and source == "auto" and feature_type not in STEMMED_FEATURE_TYPES:
            source = "none"
        words = resolve_stop_words(source, language)
        if is_builtin:
            words = filter_single_tokens(words, letters_only)
        if is_builtin and feature_type != "lucene":
            list_language = language if source == "auto" else "english"
            negations = set(map(strip_accents, _get_word_list(list_language, "negations")))
            words = [word for word in words if strip_accents(word) not in negations]
        stop_lists[feature_type] = tuple(words)
    return stop_lists


def filter_single_tokens(words: list[str], letters_only: bool) -> list[str]:
    """Return the `words` that are one Lucene token. Lucene's stop filter never matches others."""
    return [word for word in words if tokenize_lucene(word, letters_only) == [word]]


def resolve_stop_words(source: StopWords, language: str) -> list[str]:
    """Return the sorted, normalized words of `source`: a list name, a path or a collection."""
    if isinstance(source, str) and source in STOP_LISTS:
        entries = _get_builtin_list(source, language)
    elif isinstance(source, str | os.PathLike):
        entries = _read_word_file(Path(source))
    elif isinstance(source, Collection) and all(isinstance(word, str) for word in source):
        entries = list(source)
    else:
        raise WekafsError(
            f"stop_words must be one of {', '.join(STOP_LISTS)}, a file or a list of words, "
            f"not {source!r}."
        )
    return sorted(set(normalize_text(" ".join(entries)).split()))


def _get_builtin_list(name: str, language: str) -> list[str]:
    if name == "none":
        return []
    key = "long" if name == "long" else "words"
    return _get_word_list(language if name == "auto" else "english", key)


def _get_word_list(language: str, key: str) -> list[str]:
    return _load_word_lists().get(language, {}).get(key, "").split()


@cache
def _load_word_lists() -> dict[str, dict[str, str]]:
    return tomllib.loads((Path(__file__).parent / "data/stop_words.toml").read_text("utf-8"))


def _read_word_file(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise WekafsError(
            f"Cannot read the stop words in {path}: {error.strerror}. "
            f"Pass a file, or one of: {', '.join(STOP_LISTS)}."
        ) from None
    except UnicodeDecodeError:
        raise WekafsError(f"The stop words in {path} are not UTF-8. Save them as UTF-8.") from None
    return re.split(r'[\s,;"]+', re.sub(r"[#|].*", "", text))
