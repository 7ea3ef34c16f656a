"""The rules' tokenizer: one regular expression that Python, DuckDB and PostgreSQL all run.

It follows Lucene 8's standard tokenizer. The three regex engines have no common letter class or
lookaround, and a database's letter and case classification depends on its locale. So every
character class is explicit, with ranges that ignore rare symbols to keep the SQL short.

PostgreSQL takes the longest match, and the others take the first. They agree only if the character
classes that can start a word are disjoint.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache

LETTER = (
    "A-Za-zªµºÀ-ÖØ-öø-\u02c1\u02c6-\u02d1\u02e0-\u02e4\u0300-\u037d\u0386\u0388-\u03f5"
    "\u03f7-\u0559\u0561-\u0587\u0591-\u05bd\u05bf-\u05f3\u0610-\u061a\u0620-\u065f\u066e-\u06d3"
    "\u06d5-\u06ef\u06fa-\u0963\u0971-\u0df3\u0f40-\u0fbc\u10a0-\u135f\u13a0-\u166c\u1d00-\u1ffc"
    "\u2126-\u2139\u2160-\u2188\u24b6-\u24e9\u3005\u3105-\u318e\uac00-\ud7fb\ufb00-\ufdfb"
    "\ufe70-\ufefcＡ-Ｚａ-ｚ\U0001d400-\U0001d7ff"
)
DIGIT = "0-9\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u0e50-\u0e59０-９"
#: Chinese characters and hiragana, each of which is a word.
IDEOGRAPH = (
    "\u3007\u3041-\u3096\u309d-\u309f\u3400-\u4db5\u4e00-\u9fcc\uf900-\ufad9\U00020000-\U0002fa1d"
)
KATAKANA = "\u30a0-\u30fa\u30fc-\u30ff\uff66-\uff9f"
#: Thai, Lao, Burmese and Khmer, in which Lucene treats each run between spaces as one word.
UNSPACED = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u0edc-\u0edf\u1000-\u103f\u1780-\u17d3"
#: Emoji, and symbols such as ©. Each is a word, with its skin tone and joined sequence.
PICTOGRAPH = (
    "\u00a9\u00ae\u203c\u2049\u2122\u2194-\u2199\u21a9-\u21aa\u231a-\u231b\u2328\u2388\u23cf"
    "\u23e9-\u23f3\u23f8-\u23fa\u25aa-\u25ab\u25b6\u25c0\u25fb-\u25fe\u2600-\u2605\u2607-\u2612"
    "\u2614-\u2685\u2690-\u2705\u2708-\u2712\u2714\u2716\u271d\u2721\u2728\u2733-\u2734\u2744"
    "\u2747\u274c\u274e\u2753-\u2755\u2757\u2763-\u2767\u2795-\u2797\u27a1\u27b0\u27bf"
    "\u2934-\u2935\u2b05-\u2b07\u2b1b-\u2b1c\u2b50\u2b55\u3030\u303d\u3297\u3299"
    "\U0001f000-\U0001f0ff\U0001f170-\U0001f19a\U0001f201-\U0001f53d\U0001f546-\U0001f64f"
    "\U0001f680-\U0001f6ff\U0001f7e0-\U0001f7ff\U0001f90c-\U0001faff"
)

_HEBREW = "[\u05d0-\u05ea]"
_MID_LETTER = "[.':‘’·＇：．\u0387\u05f4\u2024\u2027]"
_MID_NUMBER = "[.',;‘’＇，；．\u060c\u066c\u2024]"
# Soft hyphens, joiners, directional marks, Thai tone marks and so on extend the preceding word.
_EXTEND = (
    "\u00ad\u061c\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u200c-\u200f\u202a-\u202e\u2060-\u206f"
    "\u20d0-\u20f0\ufe00-\ufe0f\u3099\u309a\ufeff"
)
# Underscores and the narrow no-break space join words.
_CONNECTOR = "_＿\u202f"
_EMOJI = f"[{PICTOGRAPH}][\ufe0f\U0001f3fb-\U0001f3ff]?"
_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"

WORD = (
    f"(?:(?:{_HEBREW}(?:'|\"{_HEBREW})|[{LETTER}](?:{_MID_LETTER}[{LETTER}])*"
    f"|[{DIGIT}](?:{_MID_NUMBER}[{DIGIT}])*|[{_CONNECTOR}])[{_EXTEND}]*)+"
    f"|(?:[{IDEOGRAPH}]|[{KATAKANA}]+|[{UNSPACED}]{{1,255}})[{_EXTEND}]*"
    f"|{_EMOJI}(?:\u200d{_EMOJI})*|{_FLAG}"
)
#: Like `WORD`, but without Lucene's split of runs at 255 characters. The difference affects only
#: character n-grams of such a run, and PostgreSQL evaluates this pattern much faster.
UNBOUNDED_WORD = WORD.replace("{1,255}", "+")
#: Collapsed to one space. A token that consists only of connectors is not a word.
SEPARATOR = f" [ {_CONNECTOR}]* "

# The first alternative changes no match. It is a fast path for ASCII words.
_WORD = re.compile(f"[A-Za-z]++(?![^ \n])|{WORD}")
_SEPARATOR = re.compile(SEPARATOR)
_SYMBOL = re.compile(f"(?<= )[{PICTOGRAPH}](?<=[^\U00010000-\U0001ffff])(?= )")


def normalize_words(text: str) -> str:
    """Return the lowercase words of `text`, each delimited by single spaces.

    >>> normalize_words("Don't re-send 1,000.50 € (退款)!")
    " don't re send 1,000.50 退 款 "
    """
    words = " ".join(["", *_WORD.findall(text), ""])
    has_connector = "_" in words or not words.isascii()
    return _to_lowercase(_SEPARATOR.sub(" ", words) if has_connector else words)


def _to_lowercase(text: str) -> str:
    """Lowercase per character, as Lucene does. `str.lower` has special rules for İ and Σ."""
    return text.replace("İ", "i").replace("Σ", "σ").lower()


def to_canonical_form(form: str) -> str:
    """Return the one spelling that represents all of ``list_spellings(form)``."""
    return unicodedata.normalize("NFC", form).replace("’", "'").replace("\ufe0f", "")


def list_spellings(form: str) -> list[str]:
    """Return `form` and the spellings that look the same, which no engine normalizes.

    These are composed and decomposed letters, straight and curly apostrophes, and a symbol with
    and without the emoji variation selector.

    >>> list_spellings(" can't ")
    [" can't ", ' can’t ']
    """
    if form.isascii() and "'" not in form:
        return [form]
    canonical = to_canonical_form(form)
    spellings = [form, canonical, unicodedata.normalize("NFD", canonical)]
    spellings += [spelling.replace("'", "’") for spelling in spellings]
    spellings.append(_SYMBOL.sub("\\g<0>\ufe0f", canonical))
    # Only a spelling that is still the same token can match in every engine.
    return [s for s in dict.fromkeys(spellings) if s == form or normalize_words(s) == s]


@cache
def get_uppercase_variants() -> dict[str, str]:
    """Map each lowercase letter to all the characters that are lowercased to it."""
    variants: dict[str, str] = defaultdict(str)
    for character in map(chr, range(0x10000)):
        if (lowercase := _to_lowercase(character)) != character:
            variants[lowercase] += character
    return dict(variants)
