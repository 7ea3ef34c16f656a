import numpy as np
import pytest
from scipy.sparse import csr_array

from wekafs.classifiers.fitting import ClassSubsetClassifier
from wekafs.classifiers.linear_model import LinearModel


def test_linear_model_of_all_classes_never_predicts_an_absent_one():
    inner = LinearModel(np.array([[2.0, -1]]), np.array([0.5]))
    model = ClassSubsetClassifier(inner, np.array([0, 2]), 3).to_linear_model()
    expected = [[-2.5, -1000, 2.5], [0.5, -1000, -0.5]]
    assert model.compute_scores(csr_array(np.eye(2))) == pytest.approx(np.array(expected))
