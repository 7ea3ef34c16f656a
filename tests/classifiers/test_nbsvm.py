import numpy as np
import pytest
from scipy.sparse import csr_array, hstack
from sklearn.svm import LinearSVC

from wekafs.classifiers import conjugate_gradient, nbsvm
from wekafs.classifiers.nbsvm import BlockPenalty, NbsvmProblem
from wekafs.features.blocks import FeatureBlock


def make_dataset(class_count):
    """Return sparse features, dense features and a label indicator."""
    rng = np.random.default_rng(0)
    y = rng.integers(class_count, size=120)
    values = rng.random((120, 40)) * (rng.random((120, 40)) < 0.2)
    values[np.arange(120), y] += rng.random(120)
    dense = rng.normal(size=(120, 5)).astype(np.float32)
    return csr_array(values, dtype=np.float32), dense, y[:, None] == np.arange(class_count)


def fit_nbsvm(blocks, indicator, sample_weight=None):
    problem = NbsvmProblem(blocks, indicator, sample_weight)
    return problem.fit(
        {block.name: BlockPenalty(1 / len(blocks), 1.5) for block in blocks}, 1.0, 40
    )


def test_terms_are_scaled_by_log_count_ratio():
    # Each class has four of the eight nonzeros. The first term's ratio is (2*3 + 4) / (0 + 4), the
    # second's is 1, and the third's is the inverse of the first's.
    X = np.array([[1, 1, 0], [1, 0, 0], [1, 0, 0], [0, 1, 1], [0, 0, 1], [0, 0, 1]], "f4")
    y = np.arange(6) < 3
    model = fit_nbsvm([FeatureBlock("terms", csr_array(X))], y[:, None])
    # The first and third term therefore have equal penalties, and the mean document norm is 1.
    svm = LinearSVC(dual=False, tol=1e-9, intercept_scaling=100).fit(X * [1, 0, 1], y)
    assert model.weights == pytest.approx(svm.coef_, abs=1e-4)


def test_scores_are_invariant_to_batch_size_and_dense_block_scale(monkeypatch):
    X, dense, indicator = make_dataset(9)

    def fit_and_score(scale):
        blocks = [FeatureBlock("terms", X), FeatureBlock("dense", scale * dense)]
        return fit_nbsvm(blocks, indicator).compute_scores(hstack([X, scale * dense], format="csr"))

    expected = fit_and_score(1)
    monkeypatch.setattr(nbsvm, "_BATCH_ELEMENT_COUNT", 1)
    monkeypatch.setattr(conjugate_gradient, "_BATCH_WIDTH_RANGE", (4, 4))
    assert fit_and_score(8) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("container", [csr_array, np.asarray])
def test_projected_blocks_match_materialized_products(container):
    X, _, indicator = make_dataset(3)
    # Each feature belongs to one input column, so the projected statistics are exact.
    rng = np.random.default_rng(1)
    projections = {
        name: container(np.float32(np.eye(40)[:, rng.integers(40, size=25)] * rng.random(25)))
        for name in ("first", "second")
    }
    actual = fit_nbsvm([FeatureBlock(name, X, p) for name, p in projections.items()], indicator)
    expected = fit_nbsvm([FeatureBlock(name, X @ p) for name, p in projections.items()], indicator)
    assert actual.weights == pytest.approx(expected.weights, abs=2e-3)


def test_sample_weight_is_equivalent_to_repeating_rows():
    X, dense, indicator = make_dataset(3)
    blocks = [FeatureBlock("terms", X), FeatureBlock("dense", dense)]
    sample_weight = np.arange(120) % 3
    rows = np.repeat(np.arange(120), sample_weight)
    expected = fit_nbsvm([block[rows] for block in blocks], indicator[rows])
    actual = fit_nbsvm(blocks, indicator, sample_weight)
    assert actual.weights == pytest.approx(expected.weights, abs=2e-3)
