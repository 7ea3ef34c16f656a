"""The placeholders that databases, R, pandas and Weka write for a missing label."""

from collections.abc import Collection

from wekafs.corpus.documents import Corpus, flatten_labels
from wekafs.corpus.options import ReadOptions
from wekafs.errors import WekafsError

_PLACEHOLDERS = frozenset({"NA", "<NA>", "N/A", "n/a", "NULL", "null", "NaN", "nan", r"\N", "?"})


def get_placeholders(options: ReadOptions, known_classes: Collection[str]) -> set[str]:
    """Return the fields that mean "unlabelled" in a file whose `known_classes` do not."""
    return {*_PLACEHOLDERS.difference(known_classes), *options.missing_label_values}


def find_missing_labels(corpus: Corpus, options: ReadOptions) -> set[str]:
    """Return the labels of `corpus` that are placeholders. Raise if "NA" may be a class."""
    entries = set(corpus.labels) - {""}
    labels, specified = set(flatten_labels(entries)), options.missing_label_values
    if options.exact_labels:
        is_unlabelled_test = options.keep_unlabelled and "?" not in options.training_classes
        return labels & {*specified, *"?" * is_unlabelled_test}
    # A value that a header declares, or that occurs in a list of several labels, is a class.
    listed = flatten_labels(entry for entry in entries if isinstance(entry, tuple) and entry[1:])
    known_classes = {*options.training_classes, *corpus.class_order, *corpus.declared, *listed}
    missing = labels & get_placeholders(options, known_classes)
    if "NA" not in missing or "NA" in specified or options.training_classes:
        return missing
    if len(labels - missing) < 2:
        return missing - {"NA"}
    raise WekafsError(
        f"The label 'NA' in {corpus.name} may be a class, or a missing label. Specify "
        '`missing_labels="NA"` to skip those rows, or `exact_labels=True` to keep it as a class.'
    )
