"""Fit Weka 3.6's NaiveBayes on numeric attributes, with identical rounding and without a JVM."""

import numpy as np
from scipy.sparse import csr_array

from wekafs.classifiers.bayes import GaussianNaiveBayesModel, round_to_precision
from wekafs.weka.dataset import WekaDataset


def fit_gaussian_naive_bayes(dataset: WekaDataset) -> GaussianNaiveBayesModel:
    X, labels, class_count = dataset.X, dataset.targets.values, dataset.targets.class_count
    precision = _compute_precision(X)
    values = round_to_precision(X.data, precision[X.indices])
    row_lengths = np.diff(X.indptr)
    weights = np.repeat(dataset.sample_weight, row_lengths)
    flat_indices = X.indices.astype(np.int64) * class_count + np.repeat(labels, row_lengths)
    sums, square_sums = (
        np.bincount(flat_indices, summands, X.shape[1] * class_count).reshape(-1, class_count)
        for summands in (values * weights, values * values * weights)
    )
    class_weights = np.bincount(labels, dataset.sample_weight, class_count)
    divisors = np.where(class_weights > 0, class_weights, 1)
    mean = sums / divisors
    std = np.sqrt(np.abs(square_sums - mean * sums) / divisors)
    std = np.maximum(np.where(std > 1e-10, std, 0), precision[:, None] / 6)
    prior = (class_weights + 1) / (class_weights.sum() + class_count)
    return GaussianNaiveBayesModel(prior, precision, mean, std)


def _compute_precision(X: csr_array) -> np.ndarray:
    """Return each column's mean difference between adjacent distinct values; 0.01 if constant."""
    with_zero = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]) < X.shape[0])
    columns, values = np.r_[X.indices, with_zero], np.r_[X.data, np.zeros(len(with_zero))]
    # Two single-key sorts take a third of the time of lexsort.
    value_order, size = values.argsort(), len(values)
    columns, ranks = np.divmod(np.sort(columns[value_order] * size + np.arange(size)), size)
    deltas = np.diff(values[value_order[ranks]])
    is_distinct = (columns[1:] == columns[:-1]) & (deltas != 0)
    # Sum sequentially, as Weka does: the last bit decides how a half-way value is rounded.
    total = np.bincount(columns[1:][is_distinct], deltas[is_distinct], X.shape[1])
    count = np.bincount(columns[1:][is_distinct], minlength=X.shape[1])
    return np.divide(total, count, out=np.full(X.shape[1], 0.01), where=count > 0)
