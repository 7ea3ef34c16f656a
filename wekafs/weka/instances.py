"""Convert matrices to and from python-weka-wrapper3's `Instances`, one array at a time."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

import arff_io
from wekafs.errors import WekafsError
from wekafs.validation.targets import SingleLabelTargets
from wekafs.weka.dataset import MISSING_LABEL, WekaDataset, check_instance_weights
from wekafs.weka.jvm import java_class
from wekafs.weka.jvm.bridge import to_numpy
from wekafs.weka.jvm.exceptions import guard_java_calls
from wekafs.weka.jvm.jpype_lock import hold_jpype_lock


class LabelledMatrix(NamedTuple):
    """The result of `from_instances`, in the order of the parameters of `to_instances`."""

    X: csr_array
    y: np.ndarray
    terms: list[str]
    classes: list[str]
    weights: np.ndarray


def to_instances(
    X: Any,
    y: Any,
    terms: Sequence[str | arff_io.Attribute] | None = None,
    classes: Sequence[Any] | None = None,
    weights: ArrayLike | None = None,
    dense: bool = False,
) -> Any:
    """Convert a matrix into the ``Instances`` of python-weka-wrapper3.

    The label is the last attribute, and is set as the class. It is called "class", with
    underscores added if a term has that name.

    Parameters
    ----------
    X : sparse matrix or array-like of shape (documents, terms)
        NaN is a missing value.
    y : sequence of length documents
        The labels, which are converted to strings. None is a missing label.
    terms : sequence of str or of arff_io.Attribute, optional
        The columns' names or declarations. By default they are x0, x1 and so on.
    classes : sequence, optional
        The classes to declare; the sorted labels by default. Training and test need the same.
    weights : array-like of shape (documents,), optional
        The instance weights; 1 by default.
    dense : bool, default=False
        Create dense instances instead of sparse ones.

    Examples
    --------
    >>> data = to_instances([[0, 2], [1.5, 0]], ["grain", "crude"], ["oil", "class"])
    >>> data.attribute_names(), data.class_attribute.values
    (['oil', 'class', 'class_'], ['crude', 'grain'])
    """
    if y is None:
        raise WekafsError("y must have one label per row. Use None for a missing label.")
    try:
        # This names and validates the columns and classes exactly as an ARFF export does.
        table = arff_io.Dataset.from_sparse(X, terms, labels=y, classes=classes)
    except arff_io.ArffError as error:
        raise WekafsError(str(error)) from error
    targets = SingleLabelTargets(
        np.nan_to_num(table.to_sparse([-1]).toarray().ravel(), nan=MISSING_LABEL).astype(int),
        np.array(table.attributes[-1].values, dtype=object),
        sample_weight=check_instance_weights(weights, len(table)),
    )
    dataset = WekaDataset(
        csr_array(table.to_sparse(slice(-1))), targets, tuple(table.attributes[:-1]), dense
    )
    with guard_java_calls("to_instances"):
        java = dataset.to_instances()
        return import_module("weka.core.dataset").Instances(java)


@hold_jpype_lock()
def from_instances(instances: Any) -> LabelledMatrix:
    """Read the wrapper's `Instances`, or Java's, as a sparse matrix with its labels.

    The label is the class attribute, or the last one if none is set. The others must be numeric,
    or nominal with two values, which become 0 and 1.

    Parameters
    ----------
    instances : Instances
        Those of python-weka-wrapper3, or the Java object itself.

    Returns
    -------
    X, y, terms, classes, weights
        A named tuple, in the order in which `to_instances` takes them. A missing value is NaN, and
        a missing label is None.

    Examples
    --------
    >>> X, y, terms, *_ = from_instances(to_instances([[0, 2]], ["grain"], ["oil", "wheat"]))
    >>> X.toarray().tolist(), y.tolist(), terms
    ([[0.0, 2.0]], ['grain'], ['oil', 'wheat'])
    """
    java, instances_class = (
        getattr(instances, "jobject", instances),
        java_class("weka.core.Instances"),
    )
    if not isinstance(java, instances_class):
        raise WekafsError(f"instances must be Weka's Instances, not a {type(instances).__name__}.")
    with guard_java_calls("from_instances"):
        if java.classIndex() < 0:
            java = instances_class(java)
            java.setClassIndex(java.numAttributes() - 1)
        class_attribute = java.classAttribute()
        if not class_attribute.isNominal():
            raise WekafsError(f"The class attribute {class_attribute.name()!r} is not nominal.")
        columns = np.delete(np.arange(java.numAttributes()), java.classIndex())
        terms = [_get_term_name(java.attribute(column)) for column in columns.tolist()]
        classes = [
            str(class_attribute.value(index)) for index in range(class_attribute.numValues())
        ]
        csr = java_class("weka.core.CsrDataset").fromInstances(java)
        csr_arrays = tuple(map(to_numpy, (csr.values, csr.columns, csr.rowStarts)))
        X = csr_array(csr_arrays, shape=(java.size(), csr.columnCount))[:, columns]
        labels = to_numpy(csr.labels)
        y = np.array([*classes, None] if (labels < 0).any() else classes)[labels]
        return LabelledMatrix(X, y, terms, classes, to_numpy(csr.weights))


def _get_term_name(attribute: Any) -> str:
    name = str(attribute.name())
    if not (attribute.isNumeric() or (attribute.isNominal() and attribute.numValues() <= 2)):
        raise WekafsError(
            f"The attribute {name!r} is not numeric, so it cannot be a matrix column. "
            "Apply Weka's StringToWordVector or NominalToBinary first."
        )
    return name
