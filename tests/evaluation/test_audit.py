"""`audit_corpus` finds injected label errors, from held-out scores alone."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from wekafs import Corpus, TermCounter, WekafsError, audit_corpus, load_corpus
from wekafs.stats.label_noise import estimate_label_noise

SAMPLE = load_corpus()
SUGAR_ROWS = [index for index, label in enumerate(SAMPLE.labels) if label == "sugar"]
INJECTED_LABELS = dict(zip(SUGAR_ROWS[::7], ["earn", "acq", "trade"], strict=False))
NOISY = replace(
    SAMPLE, labels=[INJECTED_LABELS.get(index, label) for index, label in enumerate(SAMPLE.labels)]
)


def extend_sample(*rows):
    texts, labels = zip(*rows, strict=True)
    return Corpus([*SAMPLE.texts, *texts], [*SAMPLE.labels, *labels])


class LabelsOnly(ClassifierMixin, BaseEstimator):
    """Predicts labels, and has no scores."""

    def fit(self, X, y):
        self.inner_ = KNeighborsClassifier(3, metric="cosine").fit(X, y)
        self.classes_ = self.inner_.classes_
        return self

    def predict(self, X):
        return self.inner_.predict(X)


@pytest.mark.parametrize("method", ["auto", "linear", "top:k=80+linear"])
def test_injected_label_errors_rank_first_with_their_terms(method):
    suspects = audit_corpus(NOISY, method, top=8).suspects
    suspect_by_index = {suspect.index: suspect for suspect in suspects}
    assert len(suspects) == 8 and set(INJECTED_LABELS) <= set(suspect_by_index)
    assert [suspect.chance for suspect in suspects] == sorted(
        (s.chance for s in suspects), reverse=True
    )
    for index, label in INJECTED_LABELS.items():
        suspect = suspect_by_index[index]
        assert (suspect.row, suspect.label, suspect.suggested) == (index + 1, label, "sugar")
        assert "sugar" in suspect.words


def test_memorizing_classifier_still_finds_label_errors():
    # One nearest neighbour agrees with the labels of its training rows and of their duplicates.
    duplicated = NOISY.take([*range(len(NOISY)), *INJECTED_LABELS])
    nearest_neighbour = make_pipeline(TfidfVectorizer(sublinear_tf=True), KNeighborsClassifier(1))
    suspects = audit_corpus(duplicated, nearest_neighbour, top=400).suspects
    assert {*INJECTED_LABELS, 400, 401, 402} <= {suspect.index for suspect in suspects}
    assert not any(suspect.words for suspect in suspects)


def test_method_without_scores_lists_misclassified_documents():
    audit = audit_corpus(NOISY, LabelsOnly(), top=400, folds=3)
    assert len(audit.suspects) == round(400 * (1 - audit.accuracy))
    assert all(0 < suspect.chance < 1 for suspect in audit.suspects)


@pytest.mark.parametrize("class_count", [2, 5])
def test_posteriors_match_bayes_rule_on_synthetic_noise(class_count):
    rng, size = np.random.default_rng(class_count), 20_000
    scores, fold_indices = rng.normal(size=(size, class_count)), np.arange(size) % 4
    proba = softmax(5 * scores + np.linspace(0, 2, class_count), axis=1)
    y = (proba.cumsum(axis=1) < rng.random((size, 1))).sum(axis=1)
    y = (y + (rng.random(size) < 0.1) * rng.integers(1, class_count, size)) % class_count
    label_proba = proba[np.arange(size), y]
    noise_joint = 0.1 * (1 - label_proba) / (class_count - 1)
    actual, _ = estimate_label_noise(scores * (1 + fold_indices[:, None] / 4), y, fold_indices)
    assert np.abs(actual - noise_joint / (noise_joint + 0.9 * label_proba)).mean() < 0.01


def test_isolated_error_outranks_frequent_confusion_with_equal_scores():
    rng, true_classes = np.random.default_rng(1), np.arange(2000) % 10
    scores = 2 * np.eye(10)[true_classes] + rng.normal(0, 0.3, (2000, 10))
    y = true_classes.copy()
    y[:400:10] = 1
    y[2], scores[2] = 7, np.roll(scores[0], 2)[[0, 1, 2, 7, 4, 5, 6, 3, 8, 9]]
    posteriors, _ = estimate_label_noise(scores, y, np.arange(2000) // 400)
    assert posteriors[2] > 2 * posteriors[0]


def test_misspelled_label_absent_from_training_is_a_suspect():
    audit = audit_corpus(
        extend_sample(("sugar quotas for sugar bags in Brazil", "suger")), "linear"
    )
    (suspect,) = (suspect for suspect in audit.suspects if suspect.label == "suger")
    assert (suspect.suggested, suspect.words[0]) == ("sugar", "sugar")
    json.dumps(audit.to_json(), allow_nan=False)


def test_conflicts_list_duplicates_but_not_texts_that_only_share_terms():
    corpus = extend_sample(
        (SAMPLE.texts[SUGAR_ROWS[0]] + " forwarded", "earn"),
        *[(":)", "earn"), (":(", "acq"), ("", "earn"), ("", "acq")],
        *[("There is a zebra in it", "earn"), ("Zebra", "acq")],
        *[("Refund!!", "earn"), ("refund", "acq"), ("REFUND", "acq")],
    )
    conflicts = audit_corpus(corpus, "linear", folds=2).conflicts
    assert [[entry.index for entry in cluster] for cluster in conflicts] == [
        [407, 408, 409],
        [SUGAR_ROWS[0], 400],
    ]


def test_only_a_randomly_split_class_is_confusable():
    labels = [
        "profit" if label == "earn" and index % 2 else label
        for index, label in enumerate(SAMPLE.labels)
    ]
    (pair,) = audit_corpus(replace(SAMPLE, labels=labels), "linear").blurred
    assert (pair.labels, pair.documents) == (["earn", "profit"], SAMPLE.labels.count("earn"))
    assert pair.roc_area == pytest.approx(0.5, abs=0.2)


def test_leakage_term_is_reported_but_a_ubiquitous_term_is_not():
    labels = ["rare" if index % 20 == 0 else "usual" for index in range(400)]
    texts = [f"ticket {text}" for text in SAMPLE.texts]
    assert audit_corpus(Corpus(texts, labels), "linear", folds=2).giveaways == []
    texts[::20] = [f"{text} tier2" for text in texts[::20]]
    (term,) = audit_corpus(Corpus(texts, labels), "linear", folds=2).giveaways
    assert (term.spelling, term.label, term.in_class, term.elsewhere) == ("tier2", "rare", 1, 0)


def test_frame_keeps_the_names_of_other_columns():
    table = pd.DataFrame({"row": range(1000, 1400), "text": NOISY.texts, "topic": NOISY.labels})
    frame = audit_corpus(table, "linear", top=5, folds=3).to_frame()
    assert list(frame) == ["audit_row", "label", "suggested", "chance", "words", "row", "text"]
    source_rows = table.iloc[frame.audit_row - 1]
    assert source_rows.text.tolist() == frame.text.tolist()
    assert source_rows.topic.tolist() == frame.label.tolist()


def test_notebook_escapes_suspects_and_plots_suggested_changes():
    audit = audit_corpus(extend_sample(("<b>sugar</b> sugar tonnes", "earn")), "linear", top=1)
    assert "&lt;b&gt;sugar" in audit._repr_html_()
    assert [name.get_text() for name in audit.plot().axes[0].get_yticklabels()] == ["earn to sugar"]


def test_term_matrix_is_audited_by_its_columns():
    counter = TermCounter()
    matrix, terms = counter.fit_transform(NOISY.texts), counter.get_feature_names_out().tolist()
    audit = audit_corpus(Corpus([], NOISY.labels, matrix=matrix, terms=terms), "linear", folds=3)
    assert any(
        "sugar" in suspect.words for suspect in audit.suspects if suspect.index in INJECTED_LABELS
    )
    assert list(audit.to_frame())[-1] == "words"


@pytest.mark.parametrize("seed", range(6))
def test_tiny_corpus_gives_serializable_findings(seed):
    rng = np.random.default_rng(seed)
    texts = [f"x{n} " + rng.choice(["oil", "wheat", ""]) for n in range(2 + seed)]
    audit = audit_corpus(Corpus(texts, ["a", "b", *rng.choice(["a", "c"], seed)]), top=3)
    assert all(
        suspect.label != suspect.suggested and 0 <= suspect.chance <= 1
        for suspect in audit.suspects
    )
    json.dumps(audit.to_json(), allow_nan=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"top": 0}, "`top`"), ({"time": "day"}, "earliest rows"), ({"folds": 0}, "folds")],
)
def test_invalid_options_raise(options, message):
    with pytest.raises(WekafsError, match=message):
        audit_corpus(SAMPLE, **options)


def test_corpus_with_times_raises():
    corpus = Corpus(["oil", "wheat"] * 3, ["crude", "grain"] * 3, times=[1, 2, 3, 4, 5, 6])
    with pytest.raises(WekafsError, match="never test the earliest rows"):
        audit_corpus(corpus, "linear")
