"""Raw texts as Weka ``Instances`` with one string attribute."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from wekafs.errors import WekafsError
from wekafs.validation.targets import Targets
from wekafs.weka.dataset import WekaDataset
from wekafs.weka.jvm import java_class
from wekafs.weka.jvm.bridge import to_java_string

#: The attribute names of a raw export. StringToWordVector fails if a word equals one of them.
RAW_TEXT_NAME, RAW_CLASS_NAME = "@@text@@", "@@class@@"


def check_texts(X: Any, classifier_name: str) -> list[str]:
    """Return `X`, an iterable of strings or a table with one column of strings, as a list."""
    if not issparse(X) and not isinstance(X, str) and isinstance(X, Iterable):
        values = np.asarray(X if hasattr(X, "__len__") else list(X), dtype=object)
        if values.shape[1:] in ((), (1,)) and all(isinstance(text, str) for text in values.flat):
            return list(map(str, values.flat))
    raise WekafsError(
        f"{classifier_name} reads raw text, so X must be a list of strings, or one column of them."
    )


def make_text_header(
    class_names: Sequence[str], text_name: str = RAW_TEXT_NAME, label_name: str = RAW_CLASS_NAME
) -> Any:
    """Return empty ``Instances`` with a string attribute and a nominal class attribute."""
    attribute_class, list_class = map(java_class, ("weka.core.Attribute", "java.util.ArrayList"))
    attributes = [
        attribute_class(text_name, True),
        attribute_class(label_name, list_class(list(class_names))),
    ]
    header = java_class("weka.core.Instances")("wekafs", list_class(attributes), 0)
    header.setClassIndex(1)
    return header


@dataclass(frozen=True)
class TextDataset(WekaDataset):
    """Texts with labels. The only column of `X` is the index in `texts`, as Weka stores it."""

    texts: Sequence[str] = ()

    @classmethod
    def from_texts(cls, texts: Sequence[str], targets: Targets) -> Self:
        return replace(cls.from_fit_arguments(_make_index_column(texts), targets), texts=texts)

    @classmethod
    def from_unlabelled_texts(cls, texts: Sequence[str], class_names: Sequence[str]) -> Self:
        return replace(cls.from_unlabelled(_make_index_column(texts), class_names), texts=texts)

    def to_instances(self) -> Any:
        instances = make_text_header(self.class_names)
        attribute, instance_class = instances.attribute(0), java_class("weka.core.DenseInstance")
        labels = np.where(self.targets.values < 0, np.nan, self.targets.values)
        rows = zip(self.X.toarray().ravel(), labels, self.sample_weight, strict=True)
        for index, label, weight in rows:
            text = to_java_string(self.texts[int(index)])
            values = np.array([attribute.addStringValue(text), label], dtype=float)
            instances.add(instance_class(float(weight), values))
        return instances


def _make_index_column(texts: Sequence[str]) -> csr_array:
    return csr_array(np.arange(len(texts), dtype=float)[:, None])
