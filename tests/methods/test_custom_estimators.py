"""Custom selectors, classifiers and pipelines are treated like the built-in ones."""

import numpy as np
import pandas
import pytest
from report_support import make_synthetic_corpus, run_cli, write_corpus_csv
from scipy.sparse import csr_array, csr_matrix
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import wekafs
from wekafs import (
    CompactSelector,
    Corpus,
    Linear,
    TopSelector,
    WekafsError,
    compare_methods,
    make_method,
)
from wekafs.errors import InternalError, MethodError
from wekafs.methods import MethodDefaults, resolve_method
from wekafs.selection import base

SMALL = wekafs.load_corpus().take(range(0, 400, 4))


def test_only_weka_classifiers_default_to_max_tfidf():
    methods = {
        "knn": KNeighborsClassifier(),
        "searched": GridSearchCV(wekafs.SMO(), {"C": [1]}),
        "smo": "smo",
        "explicit": "smo:weighting=binary,C=2",
        "weka": "weka.classifiers.lazy.IBk -K 3:weighting=binary",
    }
    actual = [resolve_method(method).weighting for method in methods.values()]
    assert actual == ["log-tfidf", "max-tfidf", "max-tfidf", "binary", "binary"]
    assert resolve_method("smo:weighting=binary", MethodDefaults("counts")).weighting == "binary"
    with_constant_term = Corpus([f"said {text}" for text in SMALL.texts], SMALL.labels)
    assert compare_methods(with_constant_term, MultinomialNB(), folds=2).failures == []


def test_each_set_of_text_options_is_counted_once(monkeypatch):
    counted_ngrams, count = [], wekafs.TermCounter.fit_transform
    monkeypatch.setattr(
        wekafs.TermCounter,
        "fit_transform",
        lambda c, t: counted_ngrams.append(c.ngrams) or count(c, t),
    )
    plain, pairs, _ = compare_methods(SMALL, ["nb", "nb:ngrams=2", "smo:ngrams=2"], folds=2).results
    assert counted_ngrams == [1, 2]
    (expected,) = compare_methods(SMALL, "nb", ngrams=2, folds=2).results
    assert pairs.terms == expected.terms > plain.terms
    assert (plain.to_json()["text"], pairs.to_json()["text"]["ngrams"]) == (None, 2)


def test_make_method_pipeline_inherits_text_options_and_unused_ones_raise():
    from_pipeline, from_name = compare_methods(
        SMALL, [make_method("linear"), "linear"], ngrams=2, folds=2
    ).results
    assert (from_pipeline.terms, from_pipeline.measures) == (from_name.terms, from_name.measures)
    raw = make_pipeline(TfidfVectorizer(), MultinomialNB())
    for method in (raw, make_method("linear", ngrams=3)):
        with pytest.raises(WekafsError, match="`ngrams` would not be used"):
            compare_methods(SMALL, method, ngrams=2)


class MarkerFeatures(TransformerMixin, BaseEstimator):
    def fit(self, texts, y=None):
        return self

    def transform(self, texts):
        return [[f"mark{n}" in text for n in range(3)] for text in texts]


@pytest.mark.parametrize(
    "steps",
    [
        [MarkerFeatures(), LogisticRegression()],
        [FunctionTransformer(MarkerFeatures().transform), LogisticRegression()],
        [FunctionTransformer(), TfidfVectorizer(), LogisticRegression()],
        # These take a matrix.
        [FunctionTransformer(lambda X: X.toarray()), LogisticRegression()],
        [TruncatedSVD(10), LogisticRegression()],
    ],
)
def test_pipeline_receives_input_type_of_its_first_step(steps):
    corpus = make_synthetic_corpus("abc", class_size=30, noisy_count=0)
    (result,) = compare_methods(corpus, make_pipeline(*steps), folds=3).results
    assert result.measures["accuracy"] > 0.9


class TolerantCompactSelector(CompactSelector):
    def __init__(self, tolerance=0.05):
        super().__init__(tolerance=tolerance)


class ExtendedTopSelector(TopSelector):
    def __init__(self, score="ig", k=100, mark=0):
        super().__init__(score, k)
        self.mark = mark


def test_selector_parameters_and_subclasses_are_preserved():
    defaults = MethodDefaults(metric="accuracy")
    explicit = resolve_method((CompactSelector(scoring="macro_f"), "nb"), defaults).selector
    assert explicit.scoring == "macro_f"
    subclass = clone(resolve_method((TolerantCompactSelector(), "nb"), defaults).selector)
    assert (type(subclass.estimator), subclass.weighting) == (wekafs.NaiveBayes, "max-tfidf")
    assert subclass.scoring == "accuracy"
    assert clone(ExtendedTopSelector("chi2", 5, mark=3)).get_params() == {
        "k": 5,
        "mark": 3,
        "score": "chi2",
    }


def test_classifier_subclass_predict_is_called():
    class ConstantLinear(Linear):
        def predict(self, X):
            return self.classes_[[0] * X.shape[0]]

    assert not compare_methods(SMALL, ConstantLinear(), folds=2).results[0].predicted.any()


def test_groups_reach_every_inner_cross_validation(monkeypatch):
    corpus = make_synthetic_corpus("ab", class_size=40)
    authors = np.arange(80) // 4
    texts = [f"{text} " + f"author{a} " * 3 for text, a in zip(corpus.texts, authors, strict=True)]
    corpus, leaks = Corpus(texts, corpus.labels, groups=list(map(str, authors))), []

    def record_leakage(X, folds):
        # A document's largest value is its author's name.
        names = np.asarray(X.argmax(axis=1)).ravel()
        leaks.extend(bool({*names[train]} & {*names[test]}) for train, test in folds)
        return folds

    class Search(GridSearchCV):
        def fit(self, X, y):
            record_leakage(X, self.cv)
            return super().fit(X, y)

    make_folds = base.make_folds
    monkeypatch.setattr(
        base, "make_folds", lambda X, *a, **k: record_leakage(X, make_folds(X, *a, **k))
    )
    methods = {"compact": "compact+nb", "two-stage": "two-stage:pl=0,k=[1,2]+nb"}
    for cv in (None, 3, GroupKFold(2)):
        methods[str(cv)] = Search(MultinomialNB(), {"alpha": [1]}, cv=cv)
    assert not compare_methods(corpus, methods, folds=2, weighting="counts").failures
    assert leaks == [False] * 2 * (5 + 5 + 5 + 3 + 2)


def test_custom_method_traceback_is_chained_and_shown_on_request(capsys, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from sklearn.naive_bayes import MultinomialNB\n"
        "class Mine(MultinomialNB):\n"
        "    def fit(self, X, y):\n"
        "        return 1 / 0\n"
    )
    method, location = f"{tmp_path}/mine.py:Mine", 'mine.py", line 4, in fit'
    with pytest.raises(MethodError, match="ZeroDivisionError") as raised:
        compare_methods(SMALL, method, folds=2)
    assert location in str(raised.value.__cause__)
    corpus = write_corpus_csv(make_synthetic_corpus("ab"), tmp_path / "c.csv")
    for extra_arguments in ([], ["-m", "linear"]):
        command = ["compare", corpus, "-m", method, *extra_arguments, "--folds", 2]
        code, _, err = run_cli(capsys, *command)
        assert (code, location in err, "--traceback" in err) == (1, False, True)
        assert location in run_cli(capsys, *command, "--traceback")[2]


def test_internal_error_is_not_reported_as_input_error(monkeypatch):
    monkeypatch.setattr(TopSelector, "_select", lambda *arguments: [][0])
    for method in ("top+nb", ("top", MultinomialNB())):
        with pytest.raises(InternalError, match="bug in wekafs"):
            compare_methods(SMALL, [method], folds=2)
    with pytest.raises(InternalError):
        wekafs.train_model(SMALL, "top+nb")


@pytest.mark.parametrize("missing_label", [None, float("nan"), pandas.NA, ""])
@pytest.mark.parametrize("method", ["linear", "nb", "top:k=1+linear"])
def test_missing_label_error_names_its_row(method, missing_label):
    for labels in (["a", "b", missing_label, "a"], pandas.Series(["a", "b", missing_label, "a"])):
        with pytest.raises(WekafsError, match=r"Document 3 \(y\[2\]\) has no label"):
            make_method(method).fit(["oil", "rye", "oat", "gas"], labels)


def test_none_is_a_string_for_stemmer_and_stop_words():
    options = resolve_method("linear:stemmer=none,stop_words=none").text_options
    assert options == {"stemmer": "none", "stop_words": "none"}


@pytest.mark.parametrize(
    ("interface", "expected"), [("spmatrix", csr_matrix), ("sparray", csr_array)]
)
def test_custom_estimators_receive_the_configured_sparse_class(interface, expected):
    received = set()

    class Selector(SelectKBest):
        def fit(self, X, y):
            received.add(type(X))
            return super().fit(X, y)

    class Classifier(MultinomialNB):
        def fit(self, X, y):
            received.add(type(X))
            return super().fit(X, y)

        def predict(self, X):
            received.add(type(X))
            return super().predict(X)

    method = Selector(chi2), Classifier()
    with config_context(sparse_interface=interface):
        make_method(method).fit(SMALL.texts, SMALL.labels).predict(SMALL.texts)
        assert not compare_methods(SMALL, [method], folds=2, jobs=1).failures
    assert received == {expected}
