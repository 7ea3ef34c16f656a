"""Validation of a test set against its training corpus, and alignment of its columns."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csc_array, csr_array

from arff_io import Attribute
from wekafs.corpus.attributes import get_attributes, is_table, is_term
from wekafs.corpus.documents import Corpus, flatten_labels
from wekafs.errors import WekafsError
from wekafs.utils.formatting import format_list
from wekafs.utils.sparse import to_sparse_interface


def align_test_set(test: Corpus, corpus: Corpus) -> Corpus:
    """Validate `test` against `corpus`, and reindex its matrix to the columns of `corpus`."""
    if not len(test):
        raise WekafsError(f"The test set {test.name} has no documents.")
    if test.is_multilabel != corpus.is_multilabel:
        single, multi = (test, corpus) if corpus.is_multilabel else (corpus, test)
        raise WekafsError(f"{multi.name} is multi-label, but {single.name} is single-label.")
    if (test_labels := {*flatten_labels(test.labels)}) and test_labels.isdisjoint(corpus.classes):
        raise WekafsError(
            f"The test set {test.name} has none of the labels of {corpus.name}, but "
            f"{format_list(sorted(test_labels))}. Check its label column."
        )
    attributes, test_attributes = get_attributes(corpus), get_attributes(test)
    if test_attributes == attributes:
        return test
    if not test_attributes or not attributes:
        raise WekafsError(
            f"{corpus.name} and the test set {test.name} must both be text, or both be matrices."
        )
    return _reindex_columns(test, corpus)


def _reindex_columns(test: Corpus, corpus: Corpus) -> Corpus:
    """Match the columns, and the values of nominal columns, by name."""
    attributes, test_attributes = get_attributes(corpus), get_attributes(test)
    unmatched = {attribute.name: index for index, attribute in enumerate(test_attributes)}
    missing = [attribute.name for attribute in attributes if attribute.name not in unmatched]
    if missing and is_table(corpus):
        raise WekafsError(f"The test set {test.name} lacks the attributes {format_list(missing)}.")
    if len(missing) == len(attributes):
        raise WekafsError(f"{corpus.name} and the test set {test.name} have no term in common.")
    X = csc_array(test.matrix)
    indptr, entries, unseen_values = X.indptr.tolist(), [], []
    for expected in attributes:
        index = unmatched.pop(expected.name, None)
        span = slice(0) if index is None else slice(indptr[index], indptr[index + 1])
        rows, values = X.indices[span], X.data[span]
        actual = expected if index is None else test_attributes[index]
        if actual.type != expected.type and not _is_compatible_term(actual, expected, values):
            raise WekafsError(
                f"{expected.name!r} is {expected.type} in {corpus.name}, but {actual.type} in the "
                f"test set {test.name}. Declare the same type in both."
            )
        if actual.type == expected.type and actual.values != expected.values:
            column = np.zeros(len(test))
            column[rows] = values
            column, unseen = _recode_nominal(column, actual, expected)
            rows, values = np.flatnonzero(column), column[column != 0]
            unseen_values += unseen
        entries.append((rows, values))
    columns = np.repeat(np.arange(len(attributes)), [len(rows) for rows, _ in entries])
    rows, values = map(np.concatenate, zip(*entries, strict=True))
    matrix = to_sparse_interface(csr_array((values, (rows, columns)), (len(test), len(attributes))))
    names_by_note = {
        "Values not seen in training count as missing": unseen_values,
        "Skipped the attributes not seen in training": list(unmatched),
        "These terms are not in the test set, and count as absent": missing,
    }
    notes = [f"{note}: {format_list(names)}." for note, names in names_by_note.items() if names]
    aligned = replace(test, matrix=matrix, terms=corpus.terms, attributes=corpus.attributes)
    return aligned.with_notes(*notes)


def _recode_nominal(
    column: np.ndarray, actual: Attribute, expected: Attribute
) -> tuple[np.ndarray, list[str]]:
    """Return `column` as indices into `expected.values`, and the values that became NaN."""
    code_by_value = {value: code for code, value in enumerate(expected.values)}
    mapping = np.array([*map(code_by_value.get, actual.values), None], dtype=float)
    codes = np.nan_to_num(column, nan=-1).astype(int)
    unseen_codes = np.unique(codes[np.isnan(mapping[codes]) & (codes >= 0)])
    return mapping[codes], [f"{expected.name}={actual.values[code]}" for code in unseen_codes]


def _is_compatible_term(actual: Attribute, expected: Attribute, values: np.ndarray) -> bool:
    """A term may be numeric in one file and {0,1} in the other, if its nonzero `values` fit."""
    are_terms = is_term(actual) and is_term(expected)
    return are_terms and (not expected.values or bool((values == 1).all()))
