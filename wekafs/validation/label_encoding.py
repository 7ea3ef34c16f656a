"""Validate the ``y`` that an estimator receives, and encode it as `Targets`."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse
lazy from sklearn.metrics import accuracy_score
lazy from sklearn.utils.multiclass import check_classification_targets
lazy from sklearn.utils.validation import column_or_1d

from wekafs.errors import WekafsError
from wekafs.validation.targets import MultilabelTargets, SingleLabelTargets, Targets


def encode_targets(
    y: Any,
    document_count: int | None = None,
    *,
    classes: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> Targets:
    """Encode `y`: a label per document, a list of labels per document, or a label indicator.

    If `document_count` is not None, `y` must have that many rows.
    `classes` may declare classes that a single-label `y` lacks; their order becomes `class_order`.
    `Targets` pass through, so that callers inside the package validate nothing twice.

    Examples
    --------
    >>> encode_targets(["b", "a"], 2).values.tolist()
    [1, 0]
    >>> encode_targets([[0, 1], [1, 1]], 2).to_list()
    [[1], [0, 1]]
    """
    if y is None:
        raise WekafsError("This estimator requires y to be passed, but the target y is None.")
    targets: Targets | None = y if isinstance(y, Targets) else encode_multilabel(y)
    if targets is None:
        targets = _encode_single_label(y, classes)
    elif classes is not None and targets.is_multilabel:
        raise WekafsError("A multi-label y takes no classes argument: its columns are the classes.")
    elif classes is not None:
        encoded = _encode_single_label(targets.y, classes)
        targets = replace(encoded, sample_weight=targets.sample_weight)
    if document_count is not None:
        check_sample_count(document_count, len(targets))
    if sample_weight is None:
        return targets
    return replace(targets, sample_weight=check_sample_weight(sample_weight, len(targets)))


def check_sample_count(document_count: int, label_count: int) -> None:
    if document_count != label_count:
        raise WekafsError(
            f"Inconsistent numbers of samples: {document_count} in X, {label_count} in y."
        )


def check_sample_weight(sample_weight: ArrayLike, document_count: int) -> np.ndarray:
    """Return `sample_weight` as floats, which must be finite, non-negative and not all zero."""
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (document_count,):
        raise WekafsError(
            f"sample_weight has shape {weights.shape}, but there are {document_count} documents."
        )
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise WekafsError("sample_weight must be finite, non-negative and not all zero.")
    return weights


def check_no_missing_labels(y: Any) -> None:
    """Reject a missing label, before NumPy converts it into a class named "nan"."""
    if isinstance(y, np.ndarray) and y.dtype.kind in "iub":
        return
    if isinstance(y, np.ndarray) and y.dtype.kind == "U":
        missing = np.flatnonzero(y == "").tolist()
    else:
        labels = np.asarray(y, dtype=object).ravel().tolist()
        # pandas.NA == pandas.NA is NA, which has no truth value.
        missing = [
            index
            for index, label in enumerate(labels)
            if label is None or str(label == label) != "True" or label == ""
        ]
    if missing:
        raise WekafsError(
            f"Document {missing[0] + 1} (y[{missing[0]}]) has no label. Remove the unlabelled rows "
            f"({len(missing):,} in all), as load_corpus(texts, labels) does."
        )


def compute_accuracy(y: Any, predicted: Any, sample_weight: Any = None) -> float:
    """Return scikit-learn's accuracy, also for lists of labels, which scikit-learn rejects.

    Examples
    --------
    >>> compute_accuracy([["a", "b"], ["a"]], [["b", "a"], []])
    0.5
    """
    if not isinstance(predicted, list):
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))
    check_sample_count(len(predicted), len(y))
    _check_label_lists(y)
    is_correct = [set(true) == set(labels) for true, labels in zip(y, predicted, strict=True)]
    return float(np.average(is_correct, weights=sample_weight))


def _encode_single_label(y: Any, classes: ArrayLike | None) -> SingleLabelTargets:
    check_no_missing_labels(y)
    # scikit-learn's validation costs more than a small fit, so plain arrays skip it.
    labels = y if isinstance(y, np.ndarray) and y.ndim == 1 else column_or_1d(y, warn=True)
    if labels.dtype.kind not in "iubU":
        check_classification_targets(labels)
    sorted_classes = np.unique(labels if classes is None else np.asarray(classes))
    values = sorted_classes.searchsorted(labels)
    if (sorted_classes.take(values, mode="clip") != labels).any():
        raise WekafsError("classes must contain every label in y.")
    declared = () if classes is None else tuple(dict.fromkeys(np.asarray(classes).tolist()))
    is_sorted = declared in ((), tuple(sorted_classes.tolist()))
    return SingleLabelTargets(values, sorted_classes, None if is_sorted else declared)


def encode_multilabel(y: Any) -> MultilabelTargets | None:
    """Encode lists of labels or a label indicator. Return None for any other `y`."""
    shape: Any = getattr(y, "shape", ())
    if len(shape) == 2 and (shape[1] > 1 or issparse(y)):
        return _encode_indicator(y if issparse(y) else np.asarray(y))
    has_scalars = len(shape) == 2 or getattr(getattr(y, "dtype", None), "kind", "O") != "O"
    if has_scalars or not hasattr(y, "__iter__") or isinstance(y, str):
        return None
    if not isinstance(next(iter(y), None), list | tuple | set | frozenset | np.ndarray):
        return None
    _check_label_lists(y)
    labels = [label for label_list in y for label in label_list]
    if len(lengths := set(map(len, y))) == 1 and min(lengths) > 1 and set(labels) <= {0, 1}:
        return _encode_indicator(np.array([list(row) for row in y]))
    are_names = all(isinstance(label, str) and label for label in labels)
    are_numbers = all(isinstance(label, Real) and label == label for label in labels)
    if not labels or not (are_names or are_numbers):
        raise WekafsError("The label lists must contain only names or only numbers.")
    return MultilabelTargets.from_labels(y)


def _check_label_lists(y: Any) -> None:
    for index, labels in enumerate(y):
        if isinstance(labels, str) or not hasattr(labels, "__iter__"):
            raise WekafsError(f"y[{index}] is {labels!r:.40}, but the others are lists of labels.")


def _encode_indicator(y: Any) -> MultilabelTargets:
    if not np.isin(y.tocsr().data if issparse(y) else y, (0, 1)).all():
        raise WekafsError("A label indicator has one column per label, and contains only 0 and 1.")
    indicator = csr_array(y if issparse(y) else y.astype(bool)) != 0
    indicator.sort_indices()
    classes = np.arange(y.shape[1])
    return MultilabelTargets(indicator, classes, container="sparse" if issparse(y) else "dense")
