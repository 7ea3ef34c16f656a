"""What a method inherits from its corpus and its run: sample weights, weighting, text options."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import wekafs
from wekafs import Corpus
from wekafs.features.feature_cache import FeatureMatrixCache
from wekafs.methods import MethodDefaults, make_method, resolve_method

TEXTS = ["oil crude", "wheat grain", "oil crude"]


def make_conflicting_corpus(weights, labels=("a", "b", "b")):
    """The words "oil crude" have the first label in 9 rows, and the third label in 27.

    A further word makes each text distinct, so that every inner fold has all three kinds of row.
    """
    counts = 9, 9, 27
    indices = np.repeat(range(3), counts)
    return Corpus(
        [f"{TEXTS[index]} {100 + row}" for row, index in enumerate(indices)],
        [labels[index] for index in indices],
        weights=[weights[index] for index in indices],
    )


def compute_accuracy(corpus, method):
    test = Corpus(TEXTS[:2], [corpus.labels[0], corpus.labels[9]])
    (result,) = wekafs.compare_methods(corpus, [method], test=test, jobs=1).results
    return result.measures["exact_match" if corpus.is_multilabel else "accuracy"]


@pytest.mark.parametrize(
    "method",
    [
        "auto",
        "linear",
        "mnb",
        "sklearn.naive_bayes.BernoulliNB",
        make_pipeline(CountVectorizer(), MultinomialNB()),
        GridSearchCV(make_pipeline(CountVectorizer(), MultinomialNB()), {}, cv=2),
    ],
)
@pytest.mark.parametrize("labels", [("a", "b", "b"), (("a",), ("b",), ("b",))])
def test_weights_outvote_the_row_count(method, labels):
    assert compute_accuracy(make_conflicting_corpus([1, 1, 0.01], labels), method) == 1


def test_method_without_weights_skips_rows_of_weight_zero():
    corpus = make_conflicting_corpus([1, 1, 0])
    assert compute_accuracy(corpus, "knn") == 1
    assert compute_accuracy(replace(corpus, weights=None), "knn") == 0.5


@pytest.mark.parametrize("method", ["auto", "linear", "mnb", "top:k=2+linear"])
def test_rows_of_weight_zero_do_not_change_a_model(method):
    texts, labels = ["oil crude", "oil tanker", "wheat grain", "wheat"], ["a", "a", "b", "b"]
    weighted = Corpus([*texts, "aardvark oil"], [*labels, "b"], weights=[1, 1, 1, 1, 0])
    expected, model = (
        wekafs.train_model(corpus, method, cv=False).model
        for corpus in (Corpus(texts, labels), weighted)
    )
    new_texts = ["aardvark oil", "grain tanker"]
    assert model.predict_proba(new_texts) == pytest.approx(expected.predict_proba(new_texts))


def test_cache_distinguishes_arrays_with_equal_repr():
    words = np.array([f"w{index}" for index in range(2000)])
    changed = np.where(words == "w1000", "oil", words)
    cache = FeatureMatrixCache(["oil wheat"])
    terms = [cache.extract_features(stop_words=array).terms.tolist() for array in (words, changed)]
    assert terms == [["oil", "wheat"], ["wheat"]]
    assert cache.extract_features(stop_words=words.copy()) is cache.extract_features(
        stop_words=words
    )


@pytest.mark.parametrize(
    ("spec", "options", "expected"),
    [
        ("mnb:ngrams=1", {}, 1),
        ("mnb", {"ngrams": 1}, 1),
        ("mnb", {}, 2),
        ("auto:terms=words,ngrams=1", {}, 1),
    ],
)
def test_explicit_option_of_make_method_overrides_the_run(spec, options, expected):
    defaults = MethodDefaults(text_options={"ngrams": 2})
    assert resolve_method(make_method(spec, **options), defaults).text_options["ngrams"] == expected


@pytest.mark.parametrize(
    ("spec", "is_counts", "expected"),
    [
        ("linear", True, "log-tfidf"),
        ("top:k=5+linear", True, "log-tfidf"),
        ("linear:weighting=counts", True, "counts"),
        ("mnb", True, "counts"),
        ("smo", True, "counts"),
        ("top:k=5", True, "counts"),
        ("linear", False, "counts"),
    ],
)
def test_default_weighting_of_a_matrix(spec, is_counts, expected):
    defaults = MethodDefaults(
        is_weighted_matrix=True, is_count_matrix=is_counts, allow_selector_only=True
    )
    assert resolve_method(spec, defaults).weighting == expected
