"""Classifiers, selectors and thresholds with multi-label targets."""

import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array, csr_matrix, issparse
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics import f1_score, mutual_info_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain
from sklearn.svm import LinearSVC
from tagged import TAGS, WORDS, make_indicator, make_tickets

import wekafs
from wekafs.classifiers.thresholds import learn_thresholds
from wekafs.methods.names import CLASSIFIERS
from wekafs.validation.targets import MultilabelTargets

TRAIN, TEST = make_tickets(200), make_tickets(80, seed=2)
COUNTER = wekafs.TermCounter().fit(TRAIN.texts)
X, X_TEST, Y = (
    COUNTER.transform(TRAIN.texts),
    COUNTER.transform(TEST.texts),
    make_indicator(TRAIN.labels),
)


@pytest.mark.parametrize("name", sorted(CLASSIFIERS.keys() - {"linear"}))
def test_multilabel_prediction_equals_binary_predictions(name):
    classifier = CLASSIFIERS[name]()
    expected = [clone(classifier).fit(X, column).predict(X_TEST) for column in Y.T]
    assert (classifier.fit(X, Y).predict(X_TEST) == np.transpose(expected)).all()


def test_custom_classifier_matches_one_vs_rest_classifier():
    svm = LinearSVC(random_state=0)
    comparison = wekafs.compare_methods(TRAIN, [svm], test=TEST, weighting="counts")
    expected = OneVsRestClassifier(svm).fit(X, Y).predict(X_TEST)
    assert (comparison.results[0].predicted[0].toarray() == expected).all()


def test_classifier_chain_receives_label_indicator():
    chain = ClassifierChain(LinearSVC(random_state=0), order=[3, 2, 1, 0])
    comparison = wekafs.compare_methods(TRAIN, [chain], test=TEST, weighting="counts")
    assert (comparison.results[0].predicted[0].toarray() == chain.fit(X, Y).predict(X_TEST)).all()


def test_rules_rejects_multilabel_estimator():
    with pytest.raises(wekafs.WekafsError, match="a classifier for each label"):
        wekafs.J48().fit(X, Y).rules()


@pytest.mark.parametrize("method", ["auto", "linear", "top:k=14+j48"])
def test_predictions_use_container_of_training_labels(method):
    list_model = wekafs.make_method(method).fit(TRAIN.texts, TRAIN.labels)
    dense = wekafs.make_method(method).fit(TRAIN.texts, Y).predict(TEST.texts)
    sparse = wekafs.make_method(method).fit(TRAIN.texts, csr_matrix(Y)).predict(TEST.texts)
    assert list_model.classes_.tolist() == TAGS
    assert (
        make_indicator(pickle.loads(pickle.dumps(list_model)).predict(TEST.texts)) == dense
    ).all()
    assert issparse(sparse) and (sparse.toarray() == dense).all()
    assert f1_score(make_indicator(TEST.labels), dense, average="micro") > 0.85
    assert ((list_model.predict_proba(TEST.texts) > 0.5) == dense).all()
    refitted = list_model.fit(TRAIN.texts, [labels[0] for labels in TRAIN.labels])
    assert refitted.predict(["refund invoice"]).tolist() == ["billing"]


@pytest.mark.parametrize("method", ["auto", "linear", "nb"])
def test_constant_labels_are_predicted_as_constant(method):
    y = np.c_[Y, np.ones(len(Y)), np.zeros(len(Y))]
    predicted = wekafs.make_method(method).fit(TRAIN.texts, y).predict([*TEST.texts, ""])
    assert predicted[:, -2].all() and not predicted[:, -1].any()


@pytest.mark.parametrize("method", ["auto", "linear"])
def test_empty_prediction_requires_unlabelled_training_documents(method):
    model = wekafs.make_method(method).fit(TRAIN.texts, TRAIN.labels)
    assert model.predict(["", "zzzz"]) == [["billing"]] * 2  # the most frequent label
    assert all(model.predict(["wbl wcm wdn", "wkv"]))
    partly_labelled = make_tickets(200, untagged=True)
    assert wekafs.make_method(method).fit(partly_labelled.texts, partly_labelled.labels).predict(
        ["wbl wcm"]
    ) == [[]]


def test_thresholds_separate_positive_from_negative_margins():
    # Positive and negative margins: -0.45 and -0.95 for the rare label, 0.4 and -0.1 for the other.
    actual = np.c_[np.arange(200) < 100, np.arange(200) % 50 == 0]
    margins = np.where(actual, [0.4, -0.45], [-0.1, -0.95])
    class_sizes = actual.sum(axis=0)
    thresholds = learn_thresholds(
        csr_array(margins), MultilabelTargets(csr_array(actual), np.arange(2)), class_sizes
    )
    assert (
        (margins + thresholds.compute_offsets(class_sizes) > 0) == actual
    ).all() and not thresholds.at_least_one


def test_information_gain_sums_over_labels_with_term():
    term_presence = X.toarray() > 0
    bits = [
        sum(mutual_info_score(term, label) for label in Y.T if label[term].any()) / np.log(2)
        for term in term_presence.T
    ]
    assert wekafs.TopSelector("ig", 5).fit(X, Y).scores_ == pytest.approx(bits)


@pytest.mark.parametrize(
    "selector",
    [
        wekafs.TopSelector("ig", 14),
        wekafs.CompactSelector(14),
        wekafs.RfeSelector(14),
        wekafs.L1Selector(14),
        SelectKBest(chi2, k=14),
    ],
    ids=lambda selector: type(selector).__name__,
)
def test_selector_shares_k_terms_among_labels(selector):
    weighter = wekafs.TermWeighter("counts", selector=selector).fit(X, TRAIN.labels)
    label_keywords = COUNTER.transform([" ".join(words) for words in WORDS.values()])
    assert weighter.support_.sum() == 14
    assert (label_keywords @ weighter.support_ >= 2).all()


def test_tree_selector_takes_union_over_labels():
    expected = [wekafs.BoostedC45Selector(trees=3).fit(X, column).support_ for column in Y.T]
    assert (wekafs.BoostedC45Selector(trees=3).fit(X, Y).support_ == np.any(expected, axis=0)).all()
