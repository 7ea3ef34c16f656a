"""Type inference for a column's values: numbers, booleans, identifiers, categories or prose."""

import re
from collections.abc import Iterable, Sequence
from random import Random
from statistics import fmean, multimode
from unicodedata import normalize

#: Common placeholders for a missing value, in lower case.
MISSING_WORDS = frozenset({"?", "na", "n/a", "nan", "null", "none"})
#: Placeholders for an empty field. In a boolean column, they mean false.
DASHES = frozenset("-–—")
# Thai, Lao, Japanese and Chinese have no spaces, so two characters count as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|(?<!\S)[^\W\d]\S*")
_IDENTIFIER = re.compile(r"(?=[!-~]*[\d@/])[!-~]+")
_NUMBER = re.compile(r"\W{0,2}\d[\d\WeETZ]{0,40}(?:[AP]M)?")
# In English, then in Spanish, German, French and other languages.
_TRUE = re.compile(
    r"\+?1([.,]0+)?(e\+0+)?|true|t|yes|y|x|[✓✔☑✅×]\ufe0f?|verdadero|s[ií]|wahr|ja|vrai|oui|vero|sim"
    r"|waar|verdadeiro"
)
_FALSE = re.compile(r"0([.,]0+)?(e\+0+)?|false|f|no|n|☐|falso|falsch|nein|faux|non|não|onwaar|nee")


def normalize_name(name: str) -> str:
    """Normalize the Unicode form, case, underscores and whitespace of `name`."""
    return " ".join(normalize("NFKC", name).casefold().replace("_", " ").split())


def draw_sample[T](items: Sequence[T], max_count: int = 200) -> Sequence[T]:
    """Return a deterministic random sample. A prefix would be biased in a table sorted by class."""
    return items if len(items) <= max_count else Random(0).sample(items, max_count)


def get_column_values(rows: Iterable[Sequence[str]], index: int) -> list[str]:
    """Return the stripped, non-blank fields of column `index`."""
    return [field for row in rows if index < len(row) and (field := row[index].strip())]


def get_mode(numbers: Iterable[int]) -> int:
    """Return the smallest mode of `numbers`, or 0 if there are none."""
    return min(multimode(numbers), default=0)


def count_words(value: str) -> int:
    """Count the words in the first 500 characters of `value`, also in scripts without spaces."""
    return len(_WORD.findall(value[:500]))


def is_number(value: str) -> bool:
    """Return whether `value` is a number, an amount or a numeric date."""
    return bool(_NUMBER.fullmatch(value))


def parse_boolean(field: str) -> bool | None:
    """Parse the common notations for true and false. Return None for any other `field`.

    >>> [parse_boolean(field) for field in ("TRUE", " x", "1.0", "no", "2", "")]
    [True, True, True, False, None, None]
    """
    key = normalize("NFKC", field).strip().lower()
    if _TRUE.fullmatch(key):
        return True
    return False if key in DASHES or _FALSE.fullmatch(key) else None


def is_identifier(value: str) -> bool:
    """Return whether `value` is a number, a date, an id, a URL or an email address."""
    has_many_digits = len(value) <= 40 and 6 * sum(map(str.isdigit, value)) > len(value)
    return has_many_digits or bool(_IDENTIFIER.fullmatch(value))


def are_identifiers(values: Sequence[str]) -> bool:
    return fmean(map(is_identifier, draw_sample(values))) > 0.8


def is_categorical(values: Sequence[str]) -> bool:
    return len(set(values)) <= 0.7 * len(values)


def is_prose(values: Sequence[str]) -> bool:
    """Return whether `values` average 6 words, or 2.5 words without being categorical."""
    sample, word_count = draw_sample(values), 0
    for value in sample:
        word_count += count_words(value)
        if word_count >= 6 * len(sample):
            return True
    return word_count >= 2.5 * len(sample) and not is_categorical(values)
