"""results.json against the stored file of each format."""

import json
from pathlib import Path

import numpy as np
import pytest

import wekafs
from wekafs.evaluation.ttest import corrected_t_tests
from wekafs.report.files import build_results_json
from wekafs.study.experiment import Experiment
from wekafs.validation import near_duplicates

FIXTURES = Path(__file__).parents[1] / "fixtures"
#: Timings and display strings, which are compared by type.
VOLATILE_KEYS = {"seconds", "notes", "verdict", "error"}
#: The distance of a score from the optimum's, which classifiers/linear.py documents both for our
#: solver and for LIBLINEAR, which produced the fixture.
SCORE_TOLERANCE = 0.002


def assert_contains(actual, expected, volatile_keys, path=()):
    """Assert that `actual` has every key of `expected`, with an equal value."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value, volatile_keys, (*path, key))
    elif path[-1] in volatile_keys:
        assert type(actual) is type(expected), path
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_contains(*pair, volatile_keys, (*path, index))
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, abs=1e-9), path
    else:
        assert actual == expected, path


def compute_roc_auc_tolerance(method):
    """Bound the difference in ROC AUC between two solvers that both meet `SCORE_TOLERANCE`.

    Their scores differ by at most twice the tolerance, so they can order a positive and a negative
    differently only if those are within four times the tolerance. ROC AUC is a fraction of such
    pairs. Exact ties come from identical inputs to one model, and tie under any solver.
    """
    experiment = Experiment(None, method, {"terms": "lucene"}, folds=2)
    (trial,) = experiment.run(experiment.plan_trials(experiment.dataset))
    scores, targets = trial.stack_outcomes(lambda outcome: outcome.scores), trial.dataset.targets
    fractions = []
    for index, column in enumerate(scores.T):
        is_positive = targets.get_class_mask(index)
        distances = np.abs(np.subtract.outer(column[is_positive], column[~is_positive]))
        fractions.append(np.mean((distances > 0) & (distances <= 4 * SCORE_TOLERANCE)))
    return np.average(fractions, weights=targets.count_classes())


def test_format_1_keeps_every_key_and_value(monkeypatch):
    # The fixture's folds kept only exact duplicates together.
    monkeypatch.setattr(near_duplicates, "MIN_DICE_SIMILARITY", 2)
    expected = json.loads((FIXTURES / "results-v1/results.json").read_bytes())
    methods = expected["options"]["methods"]
    with pytest.warns(wekafs.WekafsWarning, match="top:k=0.nb failed"):
        comparison = wekafs.compare_methods(None, methods, folds=2, terms="lucene")
    actual = json.loads(json.dumps(build_results_json(comparison, expected["command"])))

    # Only this value depends on where the SVM solver stops. Its predicted labels are all equal.
    actual_auc, expected_auc = (data["results"][1].pop("roc_area") for data in (actual, expected))
    assert abs(actual_auc - expected_auc) <= compute_roc_auc_tolerance("top:k=10+linear") < 0.02
    # The fixture's test was of the fold scores, and its `p` was not adjusted. The same test of
    # those scores must reproduce it, and today's must be of the reported scores.
    results, tests = comparison.results, actual["significance"]
    fold_scores = np.transpose([result.fold_scores["f"] for result in results])
    fold_tests = corrected_t_tests(fold_scores, [r.method for r in results], test_train_ratio=1)
    for pair in expected["significance"]["pairs"]:
        pair["unadjusted_p"], pair["p"] = pair["p"], pair["holm_p"]
    actual["significance"] = json.loads(json.dumps(fold_tests.to_json()))
    assert tests.keys() == actual["significance"].keys()
    assert tests["means"] == pytest.approx({r.method: r.measures["f"] for r in results})
    assert_contains(actual, expected, VOLATILE_KEYS | expected["versions"].keys())
