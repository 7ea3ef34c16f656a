"""Remove e-mail addresses, URLs and dates from lowercase text in linear time.

Each pattern either has a bounded length or matches only from the start of a sequence of its
characters, so no substring is scanned twice.
"""

import re

_EMAIL = r"(?<![\w.%+'=-])(?:mailto:)?[\w.%+'=-]++@[\w-]++(?:\.[\w-]++)++"
_URL = r"\b(?:(?:https?|ftps?|file|gopher|telnet)://|www\d?\.)[^\s<>\"]++"

_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_ORDINAL = rf"{_DAY}(?:st|nd|rd|th)?"
_MONTH_NUMBER = r"(?:1[0-2]|0?[1-9])"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_YEAR = r"(?:1[5-9]|20)\d\d"
_SPACE = r"\s{1,8}"
_TIME = r"(?:t\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?z?)"
_DATE_FORMS = (
    rf"{_YEAR}(?P<iso>[-/.]){_MONTH_NUMBER}(?P=iso){_DAY}{_TIME}?",
    rf"{_DAY}(?P<sep>[-/]){_DAY}(?P=sep)(?:{_YEAR}|\d\d)",
    rf"{_DAY}\.{_DAY}\.{_YEAR}",
    rf"{_DAY}[-/]{_MONTH}[-/](?:{_YEAR}|\d\d)",
    rf"{_ORDINAL}{_SPACE}(?:of{_SPACE})?{_MONTH}(?:\.?,?{_SPACE}{_YEAR}|{_SPACE}\d\d(?!\w))?",
    rf"{_MONTH}\.?{_SPACE}{_ORDINAL}(?:(?:,|,?{_SPACE}){_YEAR})?",
    rf"{_MONTH}\.?,?{_SPACE}{_YEAR}",
)
# The lookarounds prevent a match on part of a longer number, as in "may 1,000".
_DATE = rf"\b(?=[\dadfjmnos])(?<!\d[.,])(?:{'|'.join(_DATE_FORMS)})(?!\w|[.,]\d)"

# A pattern runs only if the text contains one of its substrings, which most texts do not. URLs are
# removed first, since they may contain an @ or a date.
_PATTERNS = frozendict(
    urls=(("://", "www"), re.compile(_URL)),
    emails=(("@",), re.compile(_EMAIL)),
    dates=(tuple("0123456789"), re.compile(_DATE)),
)
REMOVABLE_PATTERNS = ("emails", "urls", "dates")


def remove_patterns(text: str, names: frozenset[str]) -> str:
    """Replace each match of the patterns in `names` with a space."""
    for name, (substrings, pattern) in _PATTERNS.items():
        if name in names and any(substring in text for substring in substrings):
            text = pattern.sub(" ", text)
    return text
