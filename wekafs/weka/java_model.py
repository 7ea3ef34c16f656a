"""A fitted classifier that stays in the JVM."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from wekafs.classifiers.fitted import FittedClassifier
from wekafs.errors import WekafsError
from wekafs.weka.attributes import Attributes
from wekafs.weka.dataset import WekaDataset
from wekafs.weka.jvm import java_class
from wekafs.weka.jvm.bridge import TASK_THREAD_CLASS, run_task, serialize_objects, to_numpy
from wekafs.weka.jvm.exceptions import guard_java_calls
from wekafs.weka.text_dataset import TextDataset


class JavaModel(FittedClassifier):
    """Wraps `java`, a fitted Weka classifier. Pickling uses Java serialization."""

    def __init__(
        self, java: Any, class_names: Sequence[str], attributes: Attributes | None = None
    ) -> None:
        self.java = java
        self.class_names = class_names
        self.attributes = attributes

    def compute_scores(self, X: csr_array) -> np.ndarray:
        with guard_java_calls("WekaClassifier"):
            dataset = WekaDataset.from_unlabelled(X, self.class_names, self.attributes)
            return self.predict_instances(dataset.to_instances())

    def predict_instances(self, instances: Any) -> np.ndarray:
        """Return the class distribution of each of the Java `instances`."""
        with guard_java_calls("WekaClassifier"):
            name = self.java.getClass().getName()
        with guard_java_calls(name):
            task = java_class(TASK_THREAD_CLASS).predictTask(self.java, instances)
            probabilities = to_numpy(run_task(task)).reshape(-1, len(self.class_names))
        is_unclassified = np.isnan(probabilities).any(axis=1) | ~(probabilities > 0).any(axis=1)
        if is_unclassified.any():
            fraction = f"{is_unclassified.sum()} of {len(probabilities)}"
            message = f"{name} left {fraction} documents unclassified."
            if name.endswith((".NaiveBayes", ".NaiveBayesUpdateable")):
                message += (
                    " Its likelihood overflows with many terms: "
                    "use nb (wekafs.NaiveBayes), which follows Weka 3.6."
                )
            raise WekafsError(message)
        return probabilities

    def format_description(self) -> str:
        """Return the result of the Java classifier's ``toString``."""
        with guard_java_calls("Describing the classifier"):
            return str(run_task(java_class(TASK_THREAD_CLASS).describeTask(self.java)))

    def __getstate__(self) -> tuple[Any, ...]:
        with guard_java_calls("Pickling"):
            return serialize_objects(self.java), self.class_names, self.attributes

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        serialized, self.class_names, self.attributes = state
        with guard_java_calls("Unpickling"):
            self.java = run_task(java_class(TASK_THREAD_CLASS).deserializeTask(serialized))


class JavaTextModel(JavaModel):
    """A `JavaModel` whose input is a list of texts."""

    def compute_scores(self, X: Any) -> np.ndarray:
        with guard_java_calls("WekaClassifier"):
            dataset = TextDataset.from_unlabelled_texts(X, self.class_names)
            return self.predict_instances(dataset.to_instances())
