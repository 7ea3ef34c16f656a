"""Predicates that distinguish a term matrix from a table of general ARFF attributes."""

from collections.abc import Sequence

lazy import numpy as np

from wekafs.corpus.documents import Corpus
lazy from arff_io import Attribute

#: A matrix with more columns is a term matrix, unless it has non-term types or missing values.
MAX_TABLE_COLUMNS = 100
_BINARY_VALUES = {("0", "1"), ("false", "true"), ("f", "t"), ("no", "yes")}


def is_binary(values: Sequence[str]) -> bool:
    """Return whether the nominal `values` mean absent and present, in that order."""
    return len(values) == 2 and tuple(value.lower() for value in values) in _BINARY_VALUES


def is_term(attribute: Attribute) -> bool:
    """Return whether `attribute` can represent the frequency or presence of a term."""
    return attribute.type == "numeric" or is_binary(attribute.values)


def get_attributes(corpus: Corpus) -> tuple[Attribute, ...]:
    """Return the attributes of `corpus.matrix`, numeric unless declared. Texts have none."""
    if corpus.attributes is not None or not corpus.terms:
        return corpus.attributes or ()
    return tuple(map(Attribute, corpus.terms))


def describe_non_term_data(corpus: Corpus) -> str:
    """Describe the first attribute that term-based methods cannot use, or return ""."""
    if corpus.matrix is None:
        return ""
    for attribute in corpus.attributes or ():
        if not is_term(attribute):
            return f"the {attribute.type} attribute {attribute.name!r}"
    columns = corpus.matrix.indices[np.isnan(corpus.matrix.data)]
    return f"missing values of {get_attributes(corpus)[columns[0]].name!r}" if len(columns) else ""


def is_table(corpus: Corpus) -> bool:
    """Return whether `corpus.matrix` is narrow and dense, or has data other than terms."""
    if corpus.attributes is None or corpus.matrix is None:
        return False
    row_count, column_count = corpus.matrix.shape
    is_dense = 2 * corpus.matrix.nnz > row_count * column_count
    return (is_dense and column_count <= MAX_TABLE_COLUMNS) or bool(describe_non_term_data(corpus))


def has_term_counts(corpus: Corpus) -> bool:
    """Return whether `corpus.matrix` is a term matrix of non-negative integers, not all binary."""
    if corpus.matrix is None or is_table(corpus):
        return False
    values = corpus.matrix.data
    return bool((values > 1).any() and (values >= 0).all() and (values == np.rint(values)).all())
