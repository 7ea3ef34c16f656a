"""The base class of the Weka estimators."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.utils import Tags

from arff_io import Attribute
from wekafs.classifiers.base import Classifier
from wekafs.corpus.readers.memory import is_frame
from wekafs.errors import WekafsError
from wekafs.utils.warning_capture import emit_warning
from wekafs.validation.label_encoding import encode_targets
from wekafs.validation.targets import Targets
from wekafs.weka.attributes import (
    Attributes,
    check_attribute_matrix,
    check_nominal_codes,
    encode_nominal_values,
    get_declared_classes,
    make_numeric_attributes,
)
from wekafs.weka.class_order import get_declared_model, restore_sorted_order
from wekafs.weka.configuration import has_cost_matrix
from wekafs.weka.dataset import WekaDataset, check_instance_weights
from wekafs.weka.java_model import JavaModel
from wekafs.weka.jvm import bridge, java_class
from wekafs.weka.jvm.exceptions import guard_java_calls
from wekafs.weka.jvm.jpype_lock import hold_jpype_lock


class WekaEstimator(Classifier):
    """Base class of the Weka classifiers.

    In addition to the inputs of every `Classifier`, they accept sample weights, nominal attributes
    and missing values. Fitting starts Java. A model fitted on numeric data then predicts without
    Java, unless it is a `WekaClassifier`. With nominal attributes or missing values, stock Weka
    both fits and predicts, so prediction needs Java too.

    Attributes
    ----------
    attributes_ : tuple of arff_io.Attribute or None
        The column declarations passed to Weka. None for numeric data with no missing values.
    dense_ : bool
        Whether Weka received dense instances.
    """

    weighting = "max-tfidf"
    takes_classes = True
    takes_attributes = True
    attributes_: Attributes | None = None
    dense_ = False
    #: The model for rows with missing values, or a callable that fits it on first use.
    _missing_value_model: Any = None

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        classes: ArrayLike | None = None,
        attributes: Sequence[Attribute] | None = None,
        dense: bool = False,
    ) -> Self:
        """Fit on a matrix or a DataFrame.

        Parameters
        ----------
        X : matrix or DataFrame of shape (n_documents, n_terms)
            A matrix may be sparse or dense. A DataFrame's categorical and string columns are
            nominal attributes. NaN is a missing value. An estimator fitted on a numeric DataFrame
            retains the training data, to fit a second model if later input has missing values.
        y : array-like of shape (n_documents,)
            The labels.
        sample_weight : array-like of shape (n_documents,), optional
            The instance weights.
        classes : array-like, optional
            The classes as an ARFF header would declare them. Weka's results depend on their order,
            and on declared classes that do not occur in `y`.
        attributes : sequence of arff_io.Attribute, optional
            The column declarations of a matrix, such as one from `arff_io.Dataset.to_sparse`.
        dense : bool, default=False
            Pass dense instances to Weka, as a dense ARFF file would. A DataFrame with single-label
            `y` implies it.
        """
        matrix, self.attributes_ = check_attribute_matrix(self, X, attributes)
        classes = get_declared_classes(X, y, classes)
        if sample_weight is not None:
            sample_weight = check_instance_weights(sample_weight, matrix.shape[0])
        targets = encode_targets(y, matrix.shape[0], classes=classes, sample_weight=sample_weight)
        is_single_label_frame = is_frame(X) and not targets.is_multilabel
        self.dense_ = dense or is_single_label_frame
        # Defaults are omitted, because a subclass's `fit` is called per label and may lack them.
        params = {"attributes": self.attributes_, "dense": self.dense_}
        self._fit_targets(matrix, targets, **{name: v for name, v in params.items() if v})
        self._missing_value_model = None
        if is_single_label_frame and self.attributes_ is None:
            # All of a DataFrame's missing values may be in the held-out rows.
            self._missing_value_model = partial(
                clone(self)._fit_model, matrix, targets, make_numeric_attributes(self), self.dense_
            )
        return self

    def _fit_model(
        self,
        X: csr_array,
        targets: Targets,
        attributes: Attributes | None = None,
        dense: bool = False,
    ) -> Any:
        dataset = WekaDataset.from_fit_arguments(X, targets, attributes=attributes, dense=dense)
        model = self._fit_java_model(dataset) if attributes else self._fit_numeric(dataset)
        return restore_sorted_order(model, dataset.targets.classes)

    @abstractmethod
    def to_java(self) -> Any:
        """Return the unfitted Weka classifier with these hyperparameters."""

    @abstractmethod
    def _fit_numeric(self, dataset: WekaDataset) -> Any:
        """Validate the hyperparameters, and return a `FittedClassifier` for numeric data."""

    @hold_jpype_lock()
    def _fit_java_model(
        self, dataset: WekaDataset, model_class: type[JavaModel] = JavaModel
    ) -> JavaModel:
        classifier = self.to_java()
        name = classifier.getClass().getName()
        supports_weights = isinstance(classifier, java_class("weka.core.WeightedInstancesHandler"))
        if not supports_weights and np.ptp(dataset.sample_weight) > 0:
            raise WekafsError(f"{name} cannot use sample weights, but the weights are unequal.")
        if dataset.targets.class_count == 1:
            raise WekafsError(f"{name} needs two classes or more, but y has one class.")
        with guard_java_calls(name):
            if has_cost_matrix(classifier):
                emit_warning(
                    "The cost matrix's rows (actual) and columns (predicted) are in the class "
                    f"order {', '.join(dataset.class_names)}."
                )
            fitted = bridge.fit_java_classifier(classifier, dataset.to_instances())
            return model_class(fitted, dataset.class_names, dataset.attributes)

    def _validate_prediction_input(self, X: Any) -> csr_array:
        matrix = super()._validate_prediction_input(encode_nominal_values(X, self.attributes_))
        if self.attributes_ is not None:
            check_nominal_codes(matrix, self.attributes_)
        return matrix

    def _get_model(self, matrix: csr_array) -> Any:
        is_java_model = self.attributes_ or isinstance(get_declared_model(self)[0], JavaModel)
        if is_java_model or not np.isnan(matrix.data).any():
            return self.model_
        if self._missing_value_model is None:
            raise WekafsError(
                "X has missing values (NaN), but the model was fitted on a matrix without any. "
                "Fit it on a DataFrame, or with `attributes`."
            )
        if isinstance(self._missing_value_model, partial):
            self._missing_value_model = self._missing_value_model()
        return self._missing_value_model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
