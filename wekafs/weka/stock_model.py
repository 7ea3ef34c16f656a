"""Save a fitted estimator as a .model file for Weka's Explorer and command line."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack
lazy import jpype

from wekafs.classifiers.pairwise import OneVsOneLinearModel
from wekafs.corpus import Corpus
from wekafs.utils.atomic_output import PathLike, open_atomic_path
from wekafs.weka.base import WekaEstimator
from wekafs.weka.class_order import get_declared_model
from wekafs.weka.estimators import SMO, NaiveBayes, TreeEstimator
from wekafs.weka.instances import to_instances
from wekafs.weka.jvm import bridge, java_class
from wekafs.weka.jvm.exceptions import guard_java_calls
from wekafs.weka.text_dataset import make_text_header


def describe_model_requirements(estimator: WekaEstimator, path: PathLike) -> list[str]:
    """Return a note on how to open the file at `path`, if stock Weka cannot."""
    note = (
        "nb is Weka 3.6's NaiveBayes, which stock Weka 3.9 lacks. "
        f"Open {path} with `wekafs gui`, or with wekafs.jar on Weka's class path."
    )
    return [note] * isinstance(estimator, NaiveBayes)


def save_weka_model(
    estimator: Any,
    X: csr_array,
    y: np.ndarray,
    terms: Sequence[str],
    path: PathLike,
    label_name: str | None = None,
    sample_weight: np.ndarray | None = None,
) -> None:
    """Serialize the classifier and then the header of its training data, as the Explorer does.

    Parameters
    ----------
    estimator : WekaEstimator
        The fitted estimator. All but `NaiveBayes` are written with stock Weka's classes only.
    X, y
        Its training data.
    terms : sequence of str
        The column names.
    path : path
    label_name : str, default="class"
        The name of the class attribute.
    sample_weight : ndarray, optional
    """
    model, classes = get_declared_model(estimator)
    is_linear = isinstance(model, OneVsOneLinearModel)
    rows = _make_range_rows(model, classes) if is_linear else (X, y)
    columns = estimator.attributes_ or terms
    sample_weight = None if is_linear else sample_weight
    data = to_instances(*rows, columns, classes.tolist(), sample_weight, estimator.dense_).jobject
    with guard_java_calls("Saving the Weka model"), open_atomic_path(path) as temporary_path:
        if label_name is not None:
            data.renameAttribute(data.classIndex(), label_name)
        classifier = (
            _build_stock_smo(estimator, model, data)
            if is_linear
            else _refit_with_names(estimator, data)
        )
        temporary_path.write_bytes(
            bridge.serialize_objects(classifier, java_class("weka.core.Instances")(data, 0))
        )


def save_weka_text_model(estimator: Any, corpus: Corpus, path: PathLike) -> None:
    """Serialize a `WekaClassifier` that was fitted on the texts of `corpus`, and then a header.

    The header has the names of the corpus's ARFF file, or else those of a raw export.
    """
    model = get_declared_model(estimator)[0]
    names: tuple[str, ...] = ()
    if corpus.class_order and corpus.label_column and len(corpus.text_columns) == 1:
        names = corpus.text_columns[0], corpus.label_column
    with guard_java_calls("Saving the Weka model"), open_atomic_path(path) as temporary_path:
        header = make_text_header(model.class_names, *names)
        temporary_path.write_bytes(bridge.serialize_objects(model.java, header))


def _refit_with_names(estimator: Any, data: Any) -> Any:
    """Refit on named attributes, because a Weka model prints the names that it was fitted with."""
    classifier = bridge.fit_java_classifier(estimator.to_java(), data)
    if not isinstance(estimator, TreeEstimator):
        return classifier
    if isinstance(classifier, java_class("weka.classifiers.trees.J48")):
        return _to_stock_tree(classifier)
    classifier.setClassifier(_to_stock_tree(classifier.getClassifier()))
    element_class = java_class("weka.classifiers.AbstractClassifier")
    stock = [
        tree and _to_stock_tree(tree) for tree in bridge.get_field(classifier, "m_Classifiers")
    ]
    bridge.set_field(classifier, "m_Classifiers", element_class[:](stock))
    return classifier


def _to_stock_tree(fast_tree: Any) -> Any:
    """Copy the options and the nodes, which are stock objects, of a FastJ48 into a stock J48."""
    stock = java_class("weka.classifiers.trees.J48")()
    stock.setOptions(fast_tree.getOptions())
    bridge.set_field(stock, "m_root", bridge.get_field(fast_tree, "m_root"))
    return stock


def _make_range_rows(
    model: OneVsOneLinearModel, classes: np.ndarray
) -> tuple[csr_array, np.ndarray]:
    """Return a few rows that cover every class and every column's training range."""
    minimum, maximum = (
        csr_array(model.data_min[None]),
        csr_array((model.data_min + model.data_range)[None]),
    )
    return vstack([minimum] * len(classes) + [maximum], format="csr"), np.r_[classes, classes[:1]]


def _build_stock_smo(estimator: SMO, model: OneVsOneLinearModel, range_instances: Any) -> Any:
    """Fit stock SMO on `range_instances` to initialize its scaling, then overwrite its weights."""
    smo = estimator.to_java()
    # Disable the kernel cache, which would reserve megabytes for each pair of classes.
    cache_size = smo.getKernel().getCacheSize()
    smo.getKernel().setCacheSize(-1)
    machines = bridge.get_field(bridge.fit_java_classifier(smo, range_instances), "m_classifiers")
    smo.getKernel().setCacheSize(cache_size)
    coef = model.coef.sorted_indices()
    for pair, (first, second) in enumerate(combinations(range(len(machines)), 2)):
        machine, entries = machines[first][second], slice(*coef.indptr[pair : pair + 2])
        bridge.set_field(machine, "m_sparseWeights", jpype.JDouble[:](coef.data[entries]))
        columns = coef.indices[entries].astype(np.int32)
        bridge.set_field(machine, "m_sparseIndices", jpype.JInt[:](columns))
        bridge.set_field(machine, "m_b", jpype.JDouble(model.biases[pair]))
    return smo
