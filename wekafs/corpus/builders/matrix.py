"""Construction of a corpus from a term matrix in a format other than ARFF."""

from dataclasses import replace

lazy import numpy as np

from wekafs.corpus.attributes import MAX_TABLE_COLUMNS, has_term_counts
from wekafs.corpus.documents import Corpus
from wekafs.corpus.readers.matrices import MatrixSource
from wekafs.errors import WekafsError
from wekafs.utils.formatting import format_count
lazy from arff_io import Attribute
lazy from wekafs.utils.sparse import get_row_indices, to_sparse_interface


def build_from_matrix(source: MatrixSource, name: str) -> Corpus:
    """Validate `source`. As in ARFF, a NaN or a narrow, dense matrix makes it a table."""
    X, labels = source.X, list(source.labels)
    if 0 in X.shape:
        raise WekafsError(f"The matrix of {name} is empty.")
    terms = source.terms or [str(number) for number in range(1, X.shape[1] + 1)]
    if X.shape != (len(labels), len(terms)) or len(set(terms)) < len(terms):
        raise WekafsError(
            f"The matrix of {name} has {X.shape[0]:,} documents and {X.shape[1]:,} terms, but "
            f"there are {len(labels):,} labels and {len(set(terms)):,} distinct term names."
        )
    if len(infinite := np.flatnonzero(np.isinf(X.data))):
        raise WekafsError(
            f"Row {get_row_indices(X)[infinite[0]] + 1:,} of {name} has an infinite value for "
            f"the term {terms[X.indices[infinite[0]]]!r}."
        )
    X.eliminate_zeros()
    may_be_table = len(terms) <= MAX_TABLE_COLUMNS or np.isnan(X.data).any()
    is_multilabel = isinstance(labels[0], tuple)
    corpus = Corpus(
        [],
        labels,
        name,
        matrix=to_sparse_interface(X),
        terms=terms,
        notes=(f"Read a matrix of {format_count(len(terms), 'term')} from {source.format_name}.",),
        rows=list(range(1, len(labels) + 1)),
        exact_labels=bool(source.class_order),
        declared=tuple(source.class_order) if is_multilabel else (),
        attributes=tuple(map(Attribute, terms)) if may_be_table else None,
        class_order=() if is_multilabel else tuple(source.class_order),
        weights=source.weights,
        selection=source.selection,
    )
    return replace(corpus, is_counts=has_term_counts(corpus))
