"""The base class of the classifiers: scikit-learn's interface around a `FittedClassifier`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from wekafs.classifiers.fitted import FittedClassifier
from wekafs.classifiers.fitting import fit_one_vs_rest
from wekafs.errors import WekafsError
from wekafs.text.input_validation import check_counts
from wekafs.validation.label_encoding import compute_accuracy, encode_targets
from wekafs.validation.targets import Targets


class Classifier(ClassifierMixin, BaseEstimator):
    """Base class of all the classifiers.

    Each is a scikit-learn classifier of a sparse or dense document-term matrix. It supports
    ``clone`` and ``pickle``, and passes scikit-learn's estimator checks. Only Weka's classifiers
    accept missing values. For raw texts, use `make_method`.

    In a method, each classifier has a default term weighting: "max-tfidf" for Weka's classifiers,
    "counts" for ``mnb`` and ``forest``, and "log-tfidf" for the others. `TermWeighter` has the
    formulas.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    model_ : FittedClassifier
        The fitted model.

    Notes
    -----
    **Multi-label targets.** The ``fit`` of every classifier and selector, and of `Auto`, also
    accepts a list of labels per document, or a binary label indicator matrix. `predict` then
    returns the same form. The labels are fitted one-vs-rest. `Linear` and `Auto` also tune the
    decision thresholds by inner cross-validation, because an SVM under-predicts rare labels.

    Examples
    --------
    >>> from wekafs import Linear
    >>> X, y = [[1, 0], [0, 1], [1, 1]] * 4, [["oil"], ["ship"], ["oil", "ship"]] * 4
    >>> Linear().fit(X, y).predict([[1, 1], [0, 1]])
    [['oil', 'ship'], ['ship']]
    """

    #: The default term weighting of a method that ends in this classifier.
    weighting = "log-tfidf"
    #: Whether `fit` accepts ``classes=``, which may list classes that ``y`` lacks.
    takes_classes = False
    #: Whether `model_` can be saved in a model file.
    storable = True

    classes_: np.ndarray
    model_: Any
    #: The training targets with no rows. They decode predictions into the form of ``y``.
    _targets: Targets

    def check_hyperparameters(self) -> None:
        """Validate the hyperparameters. It needs no data, so it can run before a corpus is read."""

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the highest score. The first in sorted order wins a tie.

        Multi-label predictions have the form that ``fit`` received: lists or an indicator matrix.
        """
        X = self._validate_prediction_input(X)
        labels = self._get_model(X).predict_with_scores(X).labels
        return self._targets.with_predictions(labels).decode_labels()

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the class probabilities, of shape (n_documents, n_classes).

        The columns follow `classes_`. Each row sums to 1, and the predicted class has the largest
        probability. For multi-label targets, each label has an independent probability instead.

        Weka's classifiers return Weka's class distribution. `Linear` and `Auto` return a softmax
        with a fixed temperature: with K classes, each unit of score multiplies a class's odds by
        2K. That ranks documents well, but it is often underconfident, especially with few training
        documents per class.

        None of these is calibrated. For calibrated probabilities, use the model of `train_model`.
        """
        X = self._validate_prediction_input(X)
        model = self._get_model(X)
        # A binary linear model has two columns of scores, even if it was fitted on one class.
        return model.compute_probabilities(model.compute_scores(X)[:, : len(self.classes_)])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy. For multi-label targets, that is the exact match ratio."""
        return compute_accuracy(y, self.predict(X), sample_weight)

    def _validate_and_fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        classes: ArrayLike | None = None,
    ) -> Self:
        self.check_hyperparameters()
        X = self._validate_training_input(X)
        targets = encode_targets(y, X.shape[0], classes=classes, sample_weight=sample_weight)
        return self._fit_targets(X, targets)

    def _fit_targets(self, X: csr_array, targets: Targets, **fit_params: Any) -> Self:
        """Fit on validated input. `fit_params` go to `_fit_model`, or to each label's ``fit``."""
        if targets.is_multilabel:
            self.model_ = fit_one_vs_rest(self, X, targets, fit_params=fit_params)
        else:
            self.model_ = self._fit_model(X, targets, **fit_params)
        self.classes_, self._targets = targets.classes, targets[np.arange(0)]
        return self

    def _fit_model(self, X: csr_array, targets: Targets) -> FittedClassifier:
        """Return the model for single-label `targets`."""
        raise NotImplementedError

    def _validate_training_input(self, X: Any) -> csr_array:
        return check_counts(self, X, reset=True)

    def _validate_prediction_input(self, X: Any) -> csr_array:
        """Validate the `X` of a prediction."""
        if not hasattr(self, "model_"):
            check_is_fitted(self, "model_")
        return check_counts(self, X, reset=False)

    def _get_model(self, X: csr_array) -> Any:
        """Return the model that predicts `X`."""
        return self.model_

    @classmethod
    def _predicts_with_model(cls) -> bool:
        """Return False if a subclass overrides a prediction method, so `model_` may disagree."""
        names = "predict", "predict_proba", "decision_function"
        return all(sum(name in vars(base) for base in cls.__mro__) <= 1 for name in names)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = True
        return tags


def get_column_names(estimator: Any, terms: Sequence[str] | None = None) -> list[str]:
    """Return `terms`, or else the fitted `estimator`'s ``feature_names_in_``, or x0, x1, ..."""
    check_is_fitted(estimator, "model_")
    if estimator._targets.is_multilabel:
        raise WekafsError(
            "A multi-label estimator has a classifier for each label. To inspect one, fit that "
            "label alone."
        )
    column_count = estimator.n_features_in_
    if terms is None:
        terms = getattr(estimator, "feature_names_in_", [f"x{n}" for n in range(column_count)])
    if isinstance(terms, str) or len(terms) != column_count:
        raise WekafsError(
            f"`terms` must be a list with a name for each of the {column_count} columns."
        )
    return list(map(str, terms))
