import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import MultinomialNB

import wekafs
from wekafs import WekafsError, make_method
from wekafs.methods import MethodDefaults, resolve_method


def test_parameters_reach_selector_trees_and_classifier():
    method = resolve_method(" Boosted-C45:trees=3, min-leaf=4,confidence=0.1 + smo:c=1e+2")
    assert (method.selector.trees, method.classifier.C, method.weighting) == (3, 100, "max-tfidf")
    assert (method.selector.j48.min_leaf, method.selector.j48.confidence) == (4, 0.1)


def test_tuning_selector_inherits_classifier_weighting_and_metric():
    selector = resolve_method("two-stage:k=[5,10],pl=2+smo", MethodDefaults("binary", "f")).selector
    assert isinstance(selector.estimator, wekafs.SMO)
    assert (selector.k, selector.pl, selector.weighting, selector.scoring) == (
        [5, 10],
        2,
        "binary",
        "f",
    )
    assert (
        resolve_method("compact:scoring=recall+nb", MethodDefaults(metric="f")).selector.scoring
        == "recall"
    )


def test_weka_command_keeps_plus_sign_and_quotes():
    kernel = "weka.classifiers.functions.supportVector.RBFKernel -G 0.5"
    command = f'weka.classifiers.functions.SMO -C 1.0E+1 -K "{kernel}"'
    for spec in (command, f"top:k=5+{command}"):
        classifier = resolve_method(spec).classifier.to_java()
        assert (classifier.getC(), classifier.getKernel().getGamma()) == (10, 0.5)


def test_estimators_are_cloned_and_named():
    selector = wekafs.CompactSelector(scoring="f")
    method = resolve_method((selector, MultinomialNB()), MethodDefaults(metric="accuracy"))
    assert (method.name, method.selector.scoring) == ("CompactSelector+MultinomialNB", "f")
    assert selector.estimator is None


def test_file_provides_class_instance_or_factory(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "from sklearn.feature_selection import SelectKBest\n"
        "best = SelectKBest(k=1)\n"
        "def make(k): return SelectKBest(k=k)\n"
    )
    for name in ("SelectKBest", "best", "make"):
        assert resolve_method(f"{file}:{name}:k=7+nb").selector.k == 7
    with pytest.raises(WekafsError, match=r"Cannot create .*mine.py:Other"):
        make_method(f"{file}:Other+nb")


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("svm", "Unknown classifier 'svm'. Choose from: j48, nb"),
        ("boosted-c45", r"only selects terms.*boosted-c45\+linear"),
        ("nb+top", "top only selects terms"),
        ("best+nb", "Unknown selector 'best'"),
        ("top:n=5+nb", "top has no parameter 'n'. Its parameters: k, score, turns"),
        ("top:5+nb", "Cannot parse '5'"),
        ("top:k=5,k=6+nb", "each parameter once"),
        ("nb:k=1", "It has none"),
        ("absent.py:Thing", "no file absent.py"),
        (MultinomialNB, r"such as MultinomialNB\(\)"),
        (SelectKBest(), "SelectKBest is not a scikit-learn classifier"),
    ],
)
def test_invalid_specification_raises(method, message):
    with pytest.raises(WekafsError, match=message):
        make_method(method)
