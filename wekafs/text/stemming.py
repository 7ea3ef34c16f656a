"""Stemming with Snowball's compiled stemmers, with the Porter stemmer adjusted to match Lucene."""

import re

import Stemmer

from wekafs.text.tokens import strip_accents

LANGUAGES = tuple(name for name in Stemmer.algorithms() if not name.endswith("porter"))
STEMMERS = ("auto", "porter", "none")

# Accents are stripped before stemming, which makes terms accent-insensitive. They are restored on
# these suffixes, whose singular and plural would otherwise get different stems.
_ACCENTED_SUFFIXES = frozendict(
    french=frozendict(ee="ée", ees="ées", iere="ière", ieres="ières"),
    portuguese=frozendict(cao="ção", coes="ções"),
)

_VOWEL = re.compile(r"[aeiou]|.y")
_VOWEL_THEN_CONSONANT = re.compile(r"(?:[aeiou]|.y)[^aeiou]")
_RARE_DOUBLE = re.compile(r"(.*([^aeiouylszbdfgmnprt]|(?<=[^aeiouy])y))\2(?:ed|ing)s?")
_BLI_OR_LOGI = re.compile(r"(.*)(bl|log)(?:ies|[iy](?:ed|ing)?s?)")
_UNDOUBLING_SUFFIXES = ("ed", "eds", "ing", "ings")


def stem_words(words: list[str], language: str, stemmer: str) -> list[str]:
    """Stem lowercase `words`. Unless `language` is English, their accents must be stripped."""
    if stemmer == "none":
        return words
    if stemmer == "porter" or language == "english":
        return stem_porter(words)
    for suffix, accented in _ACCENTED_SUFFIXES.get(language, {}).items():
        words = [w.removesuffix(suffix) + accented if w.endswith(suffix) else w for w in words]
    stems = _make_snowball_stemmer(language).stemWords(words)
    return [strip_accents(stem or word) for stem, word in zip(stems, words, strict=True)]


def stem_porter(words: list[str]) -> list[str]:
    """Stem `words` as Martin Porter's reference implementation and Lucene do.

    Snowball follows the 1980 paper. The reference implementation differs in three ways: it skips
    words of one or two letters, undoubles any consonant but l, s and z, and shortens -bli and
    -logi.

    Examples
    --------
    >>> stem_porter(["companies", "us", "trekking", "possibly", "technology"])
    ['compani', 'us', 'trek', 'possibl', 'technolog']
    """
    snowball = _make_snowball_stemmer("porter")
    stems = snowball.stemWords(words)
    for index, (word, stem) in enumerate(zip(words, stems, strict=True)):
        if len(word) <= 2:
            stems[index] = word
        elif stem.endswith(("bli", "logi")):
            match = _BLI_OR_LOGI.fullmatch(word)
            if match and _VOWEL_THEN_CONSONANT.search(match[1]):
                suffix = "ble" if match[2] == "bl" else "log"
                stems[index] = snowball.stemWord(match[1] + suffix)
        elif word.endswith(_UNDOUBLING_SUFFIXES):
            match = _RARE_DOUBLE.fullmatch(word)
            if match and _VOWEL.search(match[1]):
                stems[index] = stem_porter([match[1]])[0]
    return stems


def _make_snowball_stemmer(algorithm: str) -> Stemmer.Stemmer:
    # A Stemmer is not thread-safe. Its cache size is 0, because each word is stemmed only once.
    return Stemmer.Stemmer(algorithm, 0)
