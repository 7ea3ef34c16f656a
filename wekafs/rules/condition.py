"""A rule's condition, formatted as readable text, as a Lucene query or as SQL."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from wekafs.rules.words import (
    SEPARATOR,
    UNBOUNDED_WORD,
    WORD,
    get_uppercase_variants,
    to_canonical_form,
)

NO_RULE = "(no rule)"


class Literal(NamedTuple):
    """A term that must occur in a text or, if `must_match` is False, must not.

    The term occurs if any of `forms` is a substring of ``normalize_words(text)``. So a form is
    " refund " for a word, " 退 款 " for consecutive Chinese characters, and "อร่อย" for a character
    n-gram of Thai.
    """

    forms: tuple[str, ...]
    must_match: bool = True


type Clause = tuple[Literal, ...]


@dataclass(frozen=True)
class Condition:
    """A disjunction of `clauses`, each a conjunction of literals. If empty, it matches nothing."""

    clauses: tuple[Clause, ...] = ()

    def __len__(self) -> int:
        return sum(map(len, self.clauses))

    def list_forms(self) -> list[str]:
        return [form for clause in self.clauses for forms, _ in clause for form in forms]

    def format_clauses(self) -> list[str]:
        """Format each clause as readable text, with slashes between the forms of a term."""
        return self._format_clauses(_format_readable_term)

    def to_text(self) -> str:
        return " OR ".join(self.format_clauses()) or NO_RULE

    def to_lucene(self) -> str:
        """Return a Lucene query that is independent of the parser's default operator."""
        clauses = []
        for clause in self.clauses:
            terms = [_join_alternatives(map(_format_lucene_term, forms)) for forms, _ in clause]
            signed = [
                "-+"[must_match] + term for (_, must_match), term in zip(clause, terms, strict=True)
            ]
            # In Lucene, "-" only excludes documents that another term has matched.
            if not any(must_match for _, must_match in clause):
                signed.insert(0, "+*:*")
            clauses.append(terms[0] if len(signed) == 1 else f"({' '.join(signed)})")
        return " OR ".join(clauses) or "(+*:* -*:*)"

    def to_sql(self) -> str:
        """Return an SQL condition on the column `text`. It never evaluates to NULL."""
        if not self.clauses:
            return "FALSE"
        word = WORD if any(map(_is_char_ngram, self.list_forms())) else UNBOUNDED_WORD
        words = f"regexp_replace(coalesce(text, ''), {_quote_sql(f'({word})|[^ ]')}, '\\1 ', 'g')"
        words = f"regexp_replace(' ' || {words}, {_quote_sql(SEPARATOR)}, ' ', 'g')"
        letters = set("".join(self.list_forms()))
        pairs = sorted(
            (uppercase, lowercase)
            for lowercase in letters
            for uppercase in get_uppercase_variants().get(lowercase, "")
        )
        if pairs:
            uppercase, lowercase = (_quote_sql("".join(side)) for side in zip(*pairs, strict=True))
            words = f"translate({words}, {uppercase}, {lowercase})"
        clauses = self._format_clauses(
            lambda forms: _join_alternatives(
                f"strpos(words, {_quote_sql(form)}) > 0" for form in forms
            )
        )
        # Without OFFSET, PostgreSQL would tokenize the text again for each form.
        return f"(SELECT {' OR '.join(clauses)} FROM (SELECT {words} AS words OFFSET 0) AS cut)"

    def _format_clauses(self, format_term: Callable[[tuple[str, ...]], str]) -> list[str]:
        clauses = []
        for clause in self.clauses:
            joined = " AND ".join(
                "NOT " * (not must_match) + format_term(forms) for forms, must_match in clause
            )
            clauses.append(f"({joined})" if len(clause) > 1 < len(self.clauses) else joined)
        return clauses


def _format_readable_term(forms: tuple[str, ...]) -> str:
    return "/".join(dict.fromkeys(to_canonical_form(form).replace(" ", "") for form in forms))


def _join_alternatives(alternatives: Iterable[str]) -> str:
    items = list(alternatives)
    return items[0] if len(items) == 1 else f"({' OR '.join(items)})"


def _is_char_ngram(form: str) -> bool:
    return not form.startswith(" ")


def _format_lucene_term(form: str) -> str:
    if _is_char_ngram(form):
        # Unlike a leading wildcard, a regular expression needs no setting of the parser.
        return f"/.*{form}.*/"
    word = form.strip()
    return word if word.isalnum() else '"' + word.replace('"', '\\"') + '"'


def _quote_sql(text: str) -> str:
    """Return an SQL string. Characters that are unprintable or not NFC-stable use ``chr``."""
    parts = []
    for is_plain, run in groupby(
        text, lambda c: c.isprintable() and unicodedata.is_normalized("NFC", c)
    ):
        if is_plain:
            parts.append("'" + "".join(run).replace("'", "''") + "'")
        else:
            parts += [f"chr({ord(character)})" for character in run]
    return " || ".join(parts)
