"""A Weka classifier that is configured for string attributes, and so receives the raw texts."""

from dataclasses import dataclass
from typing import Any

from wekafs.classifiers.fitting import fit_classifier
from wekafs.errors import WekafsError
from wekafs.methods.method import FittedMethod
from wekafs.methods.names import MethodStep, list_nested_estimators
from wekafs.methods.text_method import TextMethod
from wekafs.methods.training_set import TrainingSet
from wekafs.weka import WekaClassifier


@dataclass(frozen=True, kw_only=True)
class WekaTextMethod(TextMethod):
    """Its `pipeline` is a `WekaClassifier`, which also receives the declared class order."""

    def fit(self, training: TrainingSet) -> FittedMethod:
        class_order = training.targets.class_order
        fit_params = {} if class_order is None else {"classes": class_order}
        estimator, classifier = fit_classifier(
            self.pipeline, training.texts, training.targets, fit_params=fit_params
        )
        return FittedMethod(0, 0, None, classifier, estimator)

    def to_estimator(self) -> Any:
        return self.pipeline

    @property
    def uses_inner_folds(self) -> bool:
        return False

    def check_storable(self) -> None:
        raise WekafsError(
            f"Only Weka can store {self.name}. Pass `weka_model` alone: predict reads that file."
        )

    def check_weka_exportable(self) -> None:
        """Every fitted Weka classifier can be serialized."""


def resolve_weka_text_method(
    selector: MethodStep | None, classifier: MethodStep, name: str, is_matrix: bool
) -> TextMethod | None:
    """Return the method if `classifier` is, or wraps, a Weka classifier of texts, or else None."""
    estimator = classifier.estimator
    nested = list_nested_estimators(estimator)
    if not any(isinstance(item, WekaClassifier) and item.requires_texts() for item in nested):
        return None
    if selector is not None:
        raise WekafsError(
            f"{classifier.name} reads raw text, so no selector can precede it. To select terms, "
            "use an AttributeSelectedClassifier inside a FilteredClassifier."
        )
    if is_matrix:
        raise WekafsError(f"{name} reads raw text, but the corpus has no texts, only attributes.")
    if classifier.method_params:
        raise WekafsError(
            f"{name} reads raw text, so it takes no {', '.join(classifier.method_params)}."
        )
    method_class = WekaTextMethod if isinstance(estimator, WekaClassifier) else TextMethod
    return method_class(name=name, pipeline=estimator)
