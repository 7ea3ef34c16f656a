import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import wekafs
from wekafs.classifiers.fitted import rescale_probabilities
from wekafs.classifiers.linear_model import LinearModel

SAMPLE = wekafs.load_corpus()
TRAIN, TEST = SAMPLE.take(range(0, 400, 2)), SAMPLE.take(range(1, 400, 2))
TEXTS = [*TEST.texts, "", "zzz"]


def test_unit_score_multiplies_odds_by_twice_class_count():
    model = LinearModel(np.eye(3), np.zeros(3))
    actual = model.compute_probabilities(np.array([[1.0, 0, -1], [5000, 0, 0]]))
    assert actual == pytest.approx(np.array([[36 / 43, 6 / 43, 1 / 43], [1, 0, 0]]))


@pytest.mark.parametrize("method", ["linear", "top:k=50+linear", "auto:terms=words"])
def test_pipeline_probabilities_match_labels_and_rank_correct_first(method):
    pipeline = wekafs.make_method(method).fit(TRAIN.texts, TRAIN.labels)
    actual, labels = pipeline.predict_proba(TEXTS), pipeline.predict(TEXTS)
    assert actual.sum(axis=1) == pytest.approx(1)
    assert pipeline.classes_[actual.argmax(axis=1)].tolist() == labels.tolist()
    assert roc_auc_score(labels[:-2] == TEST.labels, actual[:-2].max(axis=1)) > 0.75


def test_single_class_has_probability_one():
    assert wekafs.Linear().fit([[1], [2]], ["a", "a"]).predict_proba([[3]]).tolist() == [[1]]


@pytest.mark.parametrize("method", ["linear", "top:k=30+nb", "top:k=30+smo", "top:k=30+j48"])
def test_loaded_model_label_probability_equals_confidence(method, tmp_path):
    wekafs.train_model(TRAIN, method, folds=3, jobs=1, out=tmp_path / "model")
    model = wekafs.load_model(tmp_path / "model")
    actual, predictions = model.predict_proba(iter(TEXTS)), model.classify(TEXTS)
    assert actual.sum(axis=1) == pytest.approx(1)
    assert model.classes[actual.argmax(axis=1)].tolist() == predictions.labels.tolist()
    assert actual.max(axis=1) == pytest.approx(np.maximum(predictions.confidence, 1 / 8))
    assert model.predict_proba([]).shape == (0, 8)


@pytest.mark.parametrize("class_count", [2, 3, 50])
def test_rescaled_label_remains_most_probable(class_count):
    rng = np.random.default_rng(class_count)
    probabilities = np.r_[rng.dirichlet(np.full(class_count, 0.1), 500), np.eye(class_count)]
    labels, confidence = (
        probabilities.argmax(axis=1),
        np.r_[0, 1, rng.random(len(probabilities) - 2)],
    )
    actual = rescale_probabilities(probabilities, labels, confidence)
    assert actual.min() >= 0
    assert actual.sum(axis=1) == pytest.approx(1, abs=1e-12)
    assert (actual.argmax(axis=1) == labels).all()
    assert actual.max(axis=1) == pytest.approx(np.maximum(confidence, 1 / class_count))
