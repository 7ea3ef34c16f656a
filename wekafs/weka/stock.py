"""An estimator that wraps any Weka classifier in the JVM."""

import re
from collections.abc import Sequence
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from arff_io import Attribute
from wekafs.classifiers.base import get_column_names
from wekafs.errors import WekafsError
from wekafs.validation.label_encoding import encode_targets
from wekafs.validation.targets import Targets
from wekafs.weka.attributes import get_declared_classes
from wekafs.weka.base import WekaEstimator
from wekafs.weka.class_order import get_declared_model, restore_sorted_order
from wekafs.weka.configuration import is_text_classifier
from wekafs.weka.dataset import WekaDataset, check_instance_weights
from wekafs.weka.java_model import JavaModel, JavaTextModel
from wekafs.weka.jvm import java_class
from wekafs.weka.jvm.class_lookup import check_java_class
from wekafs.weka.jvm.exceptions import capture_stack_trace, get_message_line, guard_java_calls
from wekafs.weka.text_dataset import TextDataset, check_texts


def instantiate_weka_class(
    base: str, name: str, args: list[str], description: str, example: str
) -> Any:
    """Instantiate the class `name`, which must extend `base`, with the options `args`."""
    check_java_class(name, base, description, example)
    try:
        return java_class("weka.core.Utils").forName(java_class(base).class_, name, args)
    except java_class("java.lang.Exception") as throwable:
        raise WekafsError(
            f"{name} rejects the options {' '.join(args)}: {get_message_line(throwable)}"
        ) from capture_stack_trace(throwable)


class WekaClassifier(WekaEstimator):
    """Any classifier of Weka 3.9.7, with its options. It fits and predicts in the JVM.

    `wekafs.weka.start_jvm` adds the classifiers of your Weka packages and jars.

    A classifier that is configured for string attributes takes a list of raw texts instead of a
    matrix. Examples are NaiveBayesMultinomialText, a FilteredClassifier with StringToWordVector,
    and a meta-classifier around either.

    Parameters
    ----------
    classname : str, default="weka.classifiers.trees.J48"
        The fully qualified class name. Options may follow it, as the Explorer copies them.
    options : str or list of str, default=""
        The options, if they do not follow the name.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    model_ : JavaModel
        Its `java` is the fitted Weka object.
    reads_texts_ : bool
        Whether it was fitted on raw texts.

    Notes
    -----
    Prediction raises `WekafsError` if the classifier leaves a document unclassified. ``print``
    shows Weka's description of the fitted classifier.

    Examples
    --------
    >>> nearest = WekaClassifier("weka.classifiers.lazy.IBk -K 1")
    >>> nearest.fit([[0], [1], [7], [8]], list("aabb")).predict([[6]]).tolist()
    ['b']
    >>> bayes = WekaClassifier("weka.classifiers.bayes.NaiveBayesMultinomialText -M 1")
    >>> bayes.fit(["oil rose", "wheat fell"], ["crude", "grain"]).predict(["more wheat"]).tolist()
    ['grain']
    """

    reads_texts_ = False

    def __init__(
        self, classname: str = "weka.classifiers.trees.J48", options: str | list[str] = ""
    ) -> None:
        self.classname = classname
        self.options = options

    def check_hyperparameters(self) -> None:
        self.to_java()

    def to_java(self) -> Any:
        """Return the unfitted Weka classifier."""
        name, _, inline_options = str(self.classname).strip().partition(" ")
        with guard_java_calls(name):
            utils = java_class("weka.core.Utils")
            args = list(utils.splitOptions(inline_options))
            options = self.options
            args += utils.splitOptions(options) if isinstance(options, str) else map(str, options)
            base, example = "weka.classifiers.Classifier", "weka.classifiers.lazy.IBk"
            return instantiate_weka_class(base, name, args, "classifier", example)

    def requires_texts(self) -> bool:
        """Return whether the classifier is configured for string attributes. It starts Java."""
        with guard_java_calls(self._get_class_name()):
            return is_text_classifier(self.to_java())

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
        """Fit as `WekaEstimator.fit` does or, if `requires_texts`, on a list of texts."""
        self.reads_texts_ = self.requires_texts()
        if not self.reads_texts_:
            return super().fit(
                X, y, sample_weight, classes=classes, attributes=attributes, dense=dense
            )
        texts = check_texts(X, self._get_class_name())
        if attributes is not None:
            raise WekafsError(f"{self._get_class_name()} reads raw text, so omit `attributes`.")
        if sample_weight is not None:
            sample_weight = check_instance_weights(sample_weight, len(texts))
        classes = get_declared_classes(X, y, classes)
        targets = encode_targets(y, len(texts), classes=classes, sample_weight=sample_weight)
        return self._fit_targets(texts, targets)

    def _get_class_name(self) -> str:
        return str(self.classname).strip().partition(" ")[0]

    def _fit_model(self, X: Any, targets: Targets, *args: Any, **kwargs: Any) -> Any:
        if not self.reads_texts_:
            return super()._fit_model(X, targets, *args, **kwargs)
        dataset = TextDataset.from_texts(X, targets)
        model = self._fit_java_model(dataset, JavaTextModel)
        return restore_sorted_order(model, dataset.targets.classes)

    def _validate_prediction_input(self, X: Any) -> Any:
        if not self.reads_texts_:
            return super()._validate_prediction_input(X)
        check_is_fitted(self, "model_")
        return check_texts(X, self._get_class_name())

    def _get_model(self, matrix: Any) -> Any:
        return self.model_ if self.reads_texts_ else super()._get_model(matrix)

    def _fit_numeric(self, dataset: WekaDataset) -> JavaModel:
        return self._fit_java_model(dataset)

    def describe(self, terms: Sequence[str] | None = None) -> str:
        """Return Weka's description of the fitted classifier, which ``print`` shows too.

        `terms` names the columns. By default they are a DataFrame's, or x0, x1 and so on.
        """
        if self.reads_texts_ and terms is not None:
            raise WekafsError("This classifier read raw text, and names its terms. Omit `terms`.")
        if self.reads_texts_ and not self._targets.is_multilabel:
            return get_declared_model(self)[0].format_description()
        names = {f"x{column}": name for column, name in enumerate(get_column_names(self, terms))}
        names |= {label: label for label in map(str, self.classes_)}
        text = get_declared_model(self)[0].format_description()
        if terms is None and self.attributes_ is not None:
            return text
        return re.sub(r"\bx\d+\b", lambda match: names.get(match[0], match[0]), text)

    def __str__(self) -> str:
        has_single_model = hasattr(self, "model_") and not self._targets.is_multilabel
        return self.describe() if has_single_model else repr(self)
