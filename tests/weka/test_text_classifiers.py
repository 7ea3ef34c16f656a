"""Weka's classifiers of raw text, and cost matrices, against stock Weka."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from weka_reference import evaluate_with_weka, get_declared_confusion, read_instances

import wekafs
from wekafs.errors import WekafsError
from wekafs.weka import WekaClassifier
from wekafs.weka.jvm import java_class

BAYES = "weka.classifiers.bayes.NaiveBayesMultinomialText"
FUNCTIONS = "weka.classifiers.functions"
FILTERED = "weka.classifiers.meta.FilteredClassifier"
VECTORIZER = "weka.filters.unsupervised.attribute.StringToWordVector"
COSTS = 'weka.classifiers.meta.CostSensitiveClassifier -M -cost-matrix "[0 9; 1 0]"'


@pytest.fixture(scope="module")
def mail_path(tmp_path_factory):
    """Write 48 texts with overlapping vocabularies. The declared classes are not sorted."""
    rng, words = (
        np.random.default_rng(0),
        [f"word{letter}" for letter in "abcdefghijklmnopqrstuvwx"],
    )
    lines = ["@relation mail", "@attribute body string", "@attribute kind {spam,ham}", "@data"]
    for row in range(48):
        label, vocabulary = ("spam", words[:21]) if row % 3 == 0 else ("ham", words[3:])
        lines.append(f"'{' '.join(rng.choice(vocabulary, 6))} class Id{row}',{label}")
    path = tmp_path_factory.mktemp("mail") / "mail.arff"
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (
            f"{FUNCTIONS}.SMO -K {FUNCTIONS}.supportVector.StringKernel",
            True,
        ),
        (f'{FILTERED} -F "{VECTORIZER} -R 2 -M 100"', True),
        (f'{FILTERED} -F "weka.filters.MultiFilter -F {VECTORIZER}"', True),
        (f"{FILTERED} -F weka.filters.supervised.instance.Resample -W {BAYES}", True),
        (f"weka.classifiers.meta.Vote -B weka.classifiers.rules.ZeroR -B {BAYES}", True),
        # These accept string attributes, and do not read them.
        ("weka.classifiers.rules.ZeroR", False),
        ("weka.classifiers.meta.Stacking", False),
        (FILTERED, False),
        (f'{FILTERED} -F "weka.filters.unsupervised.attribute.Remove -R 1"', False),
    ],
)
def test_the_configuration_decides_the_input_type(command, expected):
    assert WekaClassifier(command).requires_texts() is expected


@pytest.mark.parametrize(
    "command",
    [
        BAYES,
        f"{FUNCTIONS}.SGDText -E 20 -M 1 -L 0.1",
        f'{FILTERED} -F "{VECTORIZER} -C -L" -W weka.classifiers.bayes.NaiveBayesMultinomial',
        f"weka.classifiers.meta.Bagging -I 3 -W {BAYES}",
        f"{COSTS} -W {BAYES}",
    ],
)
def test_cross_validation_gives_the_stock_confusion_matrix(command, mail_path):
    (result,) = wekafs.compare_methods(mail_path, [command], folds=3).results
    expected = np.array(evaluate_with_weka(command, mail_path, 3).confusionMatrix())
    assert expected.sum(axis=0).all()
    assert get_declared_confusion(result).tolist() == expected.tolist()


def test_a_cost_matrix_follows_the_declared_order_of_a_text_file_and_its_export(
    mail_path, tmp_path
):
    command, matrix_path = (
        f"{COSTS} -W weka.classifiers.bayes.NaiveBayesMultinomial",
        tmp_path / "m.arff",
    )
    wekafs.export_arff(mail_path, matrix_path, weighting="counts")
    assert read_instances(matrix_path).classAttribute().value(0) == "spam"
    expected = np.array(evaluate_with_weka(command, matrix_path, 3, matrix_path).confusionMatrix())
    (result,) = wekafs.compare_methods(
        mail_path, [command], test=mail_path, weighting="counts"
    ).results
    assert get_declared_confusion(result).tolist() == expected.tolist()
    assert any("in the class order spam, ham." in note for note in result.notes)


def test_the_estimator_takes_texts_and_survives_pickling():
    texts, labels = ["oil rose", "oil class", "wheat fell"], ["crude", "crude", "grain"]
    estimator = WekaClassifier(BAYES, "-M 1").fit(
        pd.DataFrame({"body": texts}), labels, classes=["grain", "crude"]
    )
    restored = pickle.loads(pickle.dumps(estimator))
    assert restored.predict(["wheat wheat \ud800", "oil"]).tolist() == ["grain", "crude"]
    assert restored.predict_proba(["oil"]).argmax() == 0
    assert "wheat" in str(restored)
    with pytest.raises(WekafsError, match="reads raw text"):
        restored.predict([[0.0, 1.0]])


def test_multilabel_texts_are_fitted_one_vs_rest():
    labels = [["crude"], ["grain"], ["crude", "grain"]] * 2
    estimator = WekaClassifier(BAYES).fit(["oil", "wheat", "oil wheat"] * 2, labels)
    assert estimator.predict(["oil " * 9]) == [["crude"]]


def test_a_selector_a_weighting_or_a_corpus_without_texts_is_rejected(tmp_path):
    path = tmp_path / "table.arff"
    path.write_text(
        "@relation t\n@attribute x numeric\n@attribute c {a,b}\n@data\n1,a\n2,a\n3,b\n4,b"
    )
    for method, message in [
        (f"top:k=5+{BAYES}", "no selector can precede it"),
        (f"{BAYES}:weighting=binary", "takes no weighting"),
        (BAYES, "the corpus has no texts"),
    ]:
        with pytest.raises(WekafsError, match=re.escape(message)):
            wekafs.compare_methods(path, [method], folds=2)


def test_the_saved_model_classifies_the_original_file_in_weka(mail_path, tmp_path):
    path, command = tmp_path / "mail.model", f"{FILTERED} -F {VECTORIZER}"
    training = wekafs.train_model(mail_path, command, weka_model=path, folds=2)
    assert training.to_json()["cross_validation"]["folds"] == 2
    classifier, header = java_class("weka.core.SerializationHelper").readAll(str(path))
    data, stock = read_instances(mail_path), WekaClassifier(command).to_java()
    stock.buildClassifier(data)
    assert header.equalHeaders(data)
    actual, expected = (
        [list(model.distributionForInstance(row)) for row in data] for model in (classifier, stock)
    )
    assert actual == expected
