"""The sparse log-space product against the sequential one, which tests/weka compares with Weka."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from weka_reference import fit_estimator, load_sample_examples, make_random_examples, select_rows

import wekafs
from wekafs.classifiers import bayes
from wekafs.classifiers.bayes import GaussianNaiveBayesModel
from wekafs.classifiers.fitted import normalize_rows


def assert_same_products(model, X):
    expected, actual = model.compute_sequential_product(X), model.compute_sparse_product(X)
    # ROC AUC ranks the smallest probabilities too, so their digits and zeros must match.
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=0)
    assert (
        normalize_rows(actual).argmax(axis=1).tolist()
        == normalize_rows(expected).argmax(axis=1).tolist()
    )
    return expected


def make_decaying_model(seed, terms=2500, classes=6):
    """Return a model whose classes decay at different rates that vary by term range, and X."""
    rng = np.random.default_rng(seed)
    widths = np.repeat(rng.choice([1, 1.5, 3, 30], (10, classes)), terms // 10, axis=0)
    deviation = np.where(rng.random((terms, classes)) < rng.random(), widths, 1) / 6
    mean = rng.integers(-2, 3, deviation.shape) * (deviation > 1)
    model = GaussianNaiveBayesModel(
        rng.dirichlet(np.ones(classes)), np.ones(terms), mean, deviation
    )
    densities = rng.choice([0, 0.001, 0.01, 0.1], (40, 1))
    X = rng.choice([1.0, 1, 1, -1, 2, 0.2], (40, terms)) * (rng.random((40, terms)) < densities)
    return model, csr_array(X)


@pytest.mark.parametrize("seed", range(30))
def test_products_match_for_classes_with_varying_decay(seed):
    assert_same_products(*make_decaying_model(seed))


def test_products_match_with_ties_weights_and_negative_values():
    for examples in map(make_random_examples, range(60)):
        model = fit_estimator(
            wekafs.NaiveBayes(), select_rows(examples, slice(None, None, 2))
        ).model_
        assert_same_products(model, examples.matrix)


def test_products_match_when_most_probable_class_underflows(monkeypatch):
    examples = load_sample_examples(1)
    X = examples.matrix
    model = fit_estimator(wekafs.NaiveBayes(), select_rows(examples, slice(0, None, 3))).model_
    expected = assert_same_products(model, X)
    all_terms = np.arange(X.shape[1])
    logs = [
        np.log(model.compute_likelihoods(all_terms, row)).sum(axis=0) for row in X[:100].toarray()
    ]
    assert (np.argmax(logs + np.log(model.priors), axis=1) != expected[:100].argmax(axis=1)).any()

    unbatched = model.compute_scores(X)
    monkeypatch.setattr(bayes, "_SPARSE_BATCH_ELEMENT_COUNT", 20_000)
    np.testing.assert_array_equal(
        model.compute_sparse_product(X[::-1])[::-1], model.compute_sparse_product(X)
    )
    np.testing.assert_array_equal(model.compute_scores(X), unbatched)


def test_subnormal_rounding_prevents_underflow_to_zero():
    # The second class falls to 1e-321, where rounding cancels each of 6,000 factors of 0.9973.
    # In exact arithmetic it would end below the smallest subnormal number, 5e-324.
    deviation = np.full((6321, 2), 1 / 6)
    deviation[:321, 1] = 3.979
    model = GaussianNaiveBayesModel(
        np.full(2, 0.5), np.ones(6321), np.zeros_like(deviation), deviation
    )
    assert 0 < assert_same_products(model, csr_array((1, 6321)))[0, 1] < 1e-320
