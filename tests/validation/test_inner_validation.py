"""The inner cross-validation, compared with scikit-learn's cross_val_predict."""

from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from wekafs.errors import WekafsError
from wekafs.validation.folds import make_weka_folds
from wekafs.validation.inner_validation import InnerFold, validate_candidates
from wekafs.validation.label_encoding import encode_targets

X = np.random.default_rng(0).normal(size=(60, 3))


def generate_folds(y, splits):
    targets = encode_targets(y)

    def predict(train, test, neighbour_count):
        predicted = KNeighborsClassifier(neighbour_count).fit(X[train], y[train]).predict(X[test])
        return csr_array(predicted) if targets.is_multilabel else predicted

    for train, test in splits:
        yield InnerFold(targets[train], targets[test], partial(predict, train, test))


@pytest.mark.parametrize("y", [X.argmax(axis=1), X > 0.3], ids=["single-label", "multi-label"])
def test_scores_are_those_of_pooled_predictions(y):
    splits = make_weka_folds(encode_targets(y), 4, 1)
    results = validate_candidates([1, 9], generate_folds(y, splits), "macro_f")
    for candidate, result in zip([1, 9], results, strict=True):
        predicted = cross_val_predict(KNeighborsClassifier(candidate), X, y, cv=splits)
        assert result.to_tuning_row("k", terms=3) == {
            "stage": "k",
            "value": candidate,
            "terms": 3,
            "score": pytest.approx(f1_score(y, predicted, average="macro")),
        }


def test_callable_scoring_receives_held_out_predictions_in_fold_order():
    y = X.argmax(axis=1)
    splits = make_weka_folds(encode_targets(y), 4, 1)
    folds, rows = list(generate_folds(y, splits)), np.concatenate([test for _, test in splits])
    (result,) = validate_candidates([3], folds, lambda held_out: held_out)
    expected = cross_val_predict(KNeighborsClassifier(3), X, y, cv=splits)
    assert result.score is result.held_out
    assert result.held_out.outputs.tolist() == expected[rows].tolist()
    assert result.held_out.actual.to_list() == y[rows].tolist()
    assert result.held_out.train_targets.to_list() == y[splits[0][0]].tolist()
    assert validate_candidates([3], folds)[0].score is None


def test_empty_folds_are_rejected():
    with pytest.raises(WekafsError, match="at least one fold"):
        validate_candidates([1], [], "accuracy")
