"""Evaluate rule conditions on texts."""

import re
from collections.abc import Sequence

import numpy as np

from wekafs.rules.condition import Condition
from wekafs.rules.words import normalize_words

_ONE_WORD = re.compile(" [^ ]+ ")


def match_conditions(conditions: Sequence[Condition], texts: Sequence[str]) -> np.ndarray:
    """Return the boolean match matrix, of shape (n_texts, n_conditions).

    >>> from wekafs.rules.condition import Literal
    >>> oil_not_palm = Condition(((Literal((" oil ",)), Literal((" palm ",), False)),))
    >>> match_conditions([oil_not_palm], ["Oil rose.", "Palm oil", "Soil"]).ravel().tolist()
    [True, False, False]
    """
    rows_by_form = _find_matching_rows(
        {form for condition in conditions for form in condition.list_forms()}, texts
    )
    matched = np.zeros((len(conditions), len(texts)), dtype=bool)
    for condition_mask, condition in zip(matched, conditions, strict=True):
        for clause in condition.clauses:
            clause_mask = np.ones(len(texts), dtype=bool)
            for forms, must_match in clause:
                term_mask = np.zeros(len(texts), dtype=bool)
                term_mask[[row for form in forms for row in rows_by_form[form]]] = True
                clause_mask &= term_mask == must_match
            condition_mask |= clause_mask
    return matched.T


def _find_matching_rows(forms: set[str], texts: Sequence[str]) -> dict[str, list[int]]:
    """Return the rows that contain each form. Single words use a hash lookup, which is faster."""
    rows_by_form: dict[str, list[int]] = {form: [] for form in forms}
    rows_by_word = {form[1:-1]: rows_by_form[form] for form in forms if _ONE_WORD.fullmatch(form)}
    substring_forms = [
        (form, rows_by_form[form]) for form in forms if not _ONE_WORD.fullmatch(form)
    ]
    for row, text in enumerate(map(normalize_words, texts)):
        for word in rows_by_word.keys() & text.split(" "):
            rows_by_word[word].append(row)
        for form, rows in substring_forms:
            if form in text:
                rows.append(row)
    return rows_by_form
