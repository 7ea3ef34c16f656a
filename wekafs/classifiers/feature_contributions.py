"""Explain a prediction by the words with the largest feature contributions."""

from collections.abc import Callable
from itertools import islice, pairwise

import numpy as np
from scipy.sparse import csr_array

from wekafs.text.surface_forms import deduplicate_words

_MAX_EXPLANATION_WORDS = 5


def sum_by_document(contributions: csr_array, rows: np.ndarray, document_count: int) -> csr_array:
    """Sum the positive contributions to each document's labels. `rows` maps labels to documents."""
    shape = document_count, len(rows)
    aggregation = csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), shape)
    return aggregation @ contributions.maximum(0)


def get_top_words(
    contributions: csr_array, get_surface_form: Callable[[int], str]
) -> list[list[str]]:
    """Return the surface forms of each row's largest positive contributions, in descending order.

    A word may occur in several feature types and character n-grams; only its largest is listed.

    Examples
    --------
    >>> terms = ["oil", "wheat", "tanker"]
    >>> get_top_words(csr_array([[1, -2, 3], [0, -1, 0]]), terms.__getitem__)
    [['tanker', 'oil'], []]
    """
    entries = contributions.tocoo()
    # A term with equal coefficients in all classes contributes only rounding error.
    is_positive = entries.data > 1e-9
    rows, terms = entries.row[is_positive], entries.col[is_positive]
    terms = terms[np.lexsort((terms, -entries.data[is_positive], rows))].tolist()
    starts = rows.searchsorted(np.arange(contributions.shape[0] + 1)).tolist()
    forms_by_row = (map(get_surface_form, terms[start:end]) for start, end in pairwise(starts))
    return [
        list(islice(deduplicate_words(forms), _MAX_EXPLANATION_WORDS)) for forms in forms_by_row
    ]
