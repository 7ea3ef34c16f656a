"""The base class of all selectors: input validation and the mask of selected terms."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags, get_tags

from wekafs.errors import WekafsError
from wekafs.selection.mask import MaskMixin, convert_output
from wekafs.text.input_validation import check_counts, check_non_negative
from wekafs.utils.warning_capture import emit_warning
from wekafs.validation.folds import Fold, make_folds
from wekafs.validation.inner_validation import TuningRow
from wekafs.validation.label_encoding import encode_targets
from wekafs.validation.targets import MultilabelTargets, SingleLabelTargets, Targets

# The parameters that a method may set on its selector.
_INJECTED_PARAMETERS = {"estimator", "weighting", "scoring", "tree_weighting", "cv", "nested"}


def warn_if_too_many(k: int, term_count: int) -> None:
    if k > term_count:
        emit_warning(f"k={k} terms were requested, but there are only {term_count}. All are kept.")


class TermSelector(MaskMixin, BaseEstimator):
    """Base class of the selectors, which learn a mask of terms from counts and labels.

    Each is a scikit-learn selector, with ``get_support``, ``transform`` and
    ``get_feature_names_out``. Fit it on the counts of `TermCounter`, not on weights. In a method,
    whole documents are weighted, reduced to the selected terms, and passed to the classifier.

    To write a selector, subclass this and implement ``_select``, as in the example. Negative values
    raise `WekafsError` unless the subclass sets the tag ``input_tags.positive_only`` to False.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    support_ : ndarray of bool, shape (n_terms,)
        The mask of the selected terms.

    Notes
    -----
    A selector accepts multi-label targets in the same forms as a `Classifier`, and selects one set
    of terms for all labels. ``compact``, ``two-stage``, the two tree selectors and ``top`` with a
    named score treat the labels one-vs-rest. The others receive one copy of each document per
    label. So does a subclass, unless it sets ``takes_memberships`` to receive the label indicator.

    Examples
    --------
    >>> class Repeated(TermSelector):
    ...     def _select(self, counts, y):
    ...         return counts.getnnz(axis=0) > 1
    >>> Repeated().fit([[1, 2], [0, 1]], ["oil", "wheat"]).get_support()
    array([False,  True])
    """

    #: Whether `_select` accepts multi-label targets, as a sparse label indicator.
    takes_memberships = False

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Select terms from counts `X` of shape (n_documents, n_terms) and labels `y`.

        Documents with equal `groups` are never split across inner folds.
        """
        return self._fit(X, y, groups)

    def _fit(self, X: Any, y: Any, groups: Any, sample_weight: Any = None) -> Self:
        """Drop the rows of weight 0. `_select` finds the others' weights in `_sample_weight`."""
        name = type(self).__name__
        counts = check_counts(self, X, reset=True)
        if get_tags(self).input_tags.positive_only:
            # A selector sees the matrix before weighting, so another weighting would not help.
            check_non_negative(counts, name, "another method")
        if groups is not None and len(groups) != counts.shape[0]:
            raise WekafsError(f"There are {counts.shape[0]} documents but {len(groups)} groups.")
        targets = encode_targets(y, counts.shape[0], sample_weight=sample_weight)
        if targets.sample_weight is not None:
            rows = np.flatnonzero(targets.sample_weight)
            counts, targets = counts[rows], targets[rows]
            groups = None if groups is None else np.asarray(groups)[rows]
        if isinstance(targets, MultilabelTargets) and not self.takes_memberships:
            rows, targets = targets.to_single_label()
            counts, groups = counts[rows], None if groups is None else np.asarray(groups)[rows]
        if isinstance(targets, SingleLabelTargets):
            targets = targets.drop_absent_classes()
            if targets.class_count < 2:
                raise WekafsError(
                    f"{name} needs two classes or more, but the labels have one class."
                )
        self.classes_ = targets.classes
        self._groups, self._sample_weight = groups, targets.sample_weight
        self.support_ = self._select(convert_output(counts), convert_output(targets.values))
        del self._groups, self._sample_weight
        return self

    def _select(self, counts: Any, y: Any) -> np.ndarray:
        """Return the mask of the terms to select. Custom selectors override this.

        `counts` is canonical float64 CSR with no stored zeros, in scikit-learn's configured sparse
        class, and must not be modified. `y` has indices into `classes_`, or is a label indicator.
        """
        return self._compute_support(csr_array(counts), self._make_targets(y))

    def _compute_support(self, counts: csr_array, targets: Targets) -> np.ndarray:
        """`_select` on the package's internal types. The built-in selectors override this."""
        raise NotImplementedError(f"{type(self).__name__} must implement _select(counts, y).")

    def _make_targets(self, y: Any) -> Targets:
        if issparse(y):
            return MultilabelTargets(csr_array(y), self.classes_)
        return SingleLabelTargets(y, self.classes_)

    def _inner_folds(self, counts: Any, y: Any, cv: Any) -> list[Fold]:
        """Return tuning folds for `_select`, which keep duplicates and groups together."""
        folds = make_folds(counts, encode_targets(y), cv, groups=self._groups)
        if not folds:
            raise WekafsError("cv gave no folds. A generator can be used only once: pass a list.")
        return folds

    def choices(self) -> tuple[list[TuningRow], str]:
        """Return the tuning table, with a boolean ``chosen`` in each row, and a summary."""
        return [], ""

    def with_defaults(self, **defaults: Any) -> Self:
        """Return a clone in which each parameter that is None takes its value in `defaults`."""
        selector = clone(self)
        for name, value in defaults.items():
            if getattr(self, name, 0) is None:
                vars(selector)[name] = value
        return selector

    def with_outer_folds(self, folds: list[Fold]) -> Self:
        """Return the selector for the paper protocol, whose outer folds are `folds`."""
        return self

    def __sklearn_clone__(self) -> Self:
        # Injected parameters must survive cloning even if a subclass's __init__ omits them.
        selector = super().__sklearn_clone__()
        unlisted = (_INJECTED_PARAMETERS & vars(self).keys()) - self.get_params(deep=False).keys()
        vars(selector).update({name: getattr(self, name) for name in unlisted})
        return selector

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        tags.target_tags.required = True
        return tags
