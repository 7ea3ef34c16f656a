"""The calibration of a trained model's confidence."""

from dataclasses import replace

import numpy as np
import pytest

from wekafs import Corpus, WekafsError, load_corpus, load_model, save_model, train_model
from wekafs.model.confidence import CoverageCorrection, fit_calibration_curve

SAMPLE = load_corpus()


def test_calibration_recovers_logistic_curve():
    random = np.random.default_rng(1)
    uncalibrated = random.uniform(0.5, 2, 20_000)
    points = fit_calibration_curve(
        uncalibrated, random.random(20_000) < 1 / (1 + np.exp(3 - 4 * uncalibrated))
    )
    assert points[:, 1] == pytest.approx(1 / (1 + np.exp(3 - 4 * points[:, 0])), abs=0.02)


def test_calibration_recovers_steep_curve_near_tie():
    random = np.random.default_rng(1)
    margins = random.exponential(0.5, 40_000)

    def compute_probability(margins):
        return 1 / (1 + np.exp(1.5 - 5 * np.sqrt(margins)))

    points = fit_calibration_curve(
        0.5 + margins, random.random(40_000) < compute_probability(margins)
    )
    assert points[:, 1] == pytest.approx(compute_probability(points[:, 0] - 0.5), abs=0.03)


def test_calibration_separates_values_near_one():
    random = np.random.default_rng(2)
    probabilities = random.uniform(0.5, 1, 20_000)
    uncalibrated = 1 - 10 ** (-24 * (probabilities - 0.5))
    points = fit_calibration_curve(uncalibrated, random.random(20_000) < probabilities)
    assert np.abs(np.interp(uncalibrated, *points.T) - probabilities).mean() < 0.03


@pytest.mark.parametrize("seed", range(20))
def test_curve_is_monotonic_and_between_0_and_1(seed):
    random = np.random.default_rng(seed)
    size = random.integers(1, 60)
    points = fit_calibration_curve(
        random.normal(size=size).round(seed % 3), random.random(size) < seed / 19
    )
    assert (np.diff(points[:, 0]) > 0).all() and (np.diff(points[:, 1]) >= 0).all()
    assert 0 < points[0, 1] <= points[-1, 1] <= 1


def test_low_coverage_lowers_confidence_to_chance_level():
    correction = CoverageCorrection(np.array([0.7, 0.1, 0.1, 0.1]), min_coverage=1.0)
    confidence, coverage = np.array([0.95, 0.95, 0.95, 0.2, 0.95]), np.array([1, 0.9, 0.8, 0.5, 0])
    # Half-way from 0.8 to 1, the confidence is half-way from a quarter to 0.95.
    expected = [0.95, 0.6, 0.25, 0.2, 0.7]
    assert correction.adjust_confidence(
        confidence, np.zeros(5, dtype=int), coverage
    ) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["auto", "linear"])
def test_foreign_and_empty_texts_get_chance_level_with_imbalanced_classes(method, tmp_path):
    labels = ["crude" if label == "crude" else "other" for label in SAMPLE.labels]
    train_model(replace(SAMPLE, labels=labels), method, folds=3, out=tmp_path / "m")
    texts = ["", "สวัสดีครับ", "Der Zug nach Berlin hat heute wegen Schnee leider Verspätung, net"]
    predictions = load_model(tmp_path / "m").classify(
        [*texts, "The company said its net profit rose."]
    )
    assert predictions.confidence[:3].max() <= 0.5 and predictions.confidence[3] > 0.9


def test_whitespace_and_removed_patterns_do_not_lower_coverage():
    model = train_model(SAMPLE, "linear", folds=2, remove=["urls"]).model
    text = "OPEC cut its output of crude oil"
    texts = [text, text.replace(" ", " \t\r\n" * 30), f"{text} https://example.org/{'x' * 500}"]
    plain, *others = model.classify(texts).confidence
    assert plain > 0.9 and others == [plain, plain]


def test_documents_without_terms_get_held_out_accuracy():
    rows = [("oil", "a")] * 60 + [("wheat", "b")] * 60 + [("", "b")] * 15 + [("", "a")] * 45
    texts = [f"{word} x{number}" for number, (word, _) in enumerate(rows)]
    training = train_model(Corpus(texts, [label for _, label in rows]), "top:k=2+linear")
    predictions = training.model.classify(["hello"])
    assert (predictions.labels[0], predictions.confidence[0]) == (
        "a",
        pytest.approx((45 + 1) / (60 + 2)),
    )
    by_threshold = {t.min_confidence: (t.documents, t.accuracy) for t in training.thresholds}
    assert (by_threshold[0.7], by_threshold[0.9]) == ((180, 165 / 180), (120, 1))


@pytest.mark.parametrize(
    "correction",
    [
        CoverageCorrection(np.full(8, 1.5), 1),
        CoverageCorrection(np.full(3, 0.5), 1),
        CoverageCorrection(np.full(8, 0.5), -1),
    ],
)
def test_invalid_coverage_correction_is_not_saved(correction, tmp_path):
    model = train_model(SAMPLE, "top:k=5+linear", cv=False).model
    with pytest.raises(WekafsError, match=r"no_terms|familiar"):
        save_model(replace(model, caution=correction), tmp_path / "m")
