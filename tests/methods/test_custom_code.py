"""Classes by dotted name, custom score functions, and the list of methods in the help."""

import numpy as np
import pytest
from report_support import run_cli
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.svm import SVC

import wekafs
from wekafs import TopSelector, WekafsError, compare_methods, make_method
from wekafs.errors import MethodError
from wekafs.methods import resolve_method
from wekafs.methods.names import CLASSIFIERS, SELECTORS, STANDALONE_METHODS, list_custom_code_files
from wekafs.study import runner
from wekafs.study.experiment import list_input_paths
from wekafs.study.fingerprint import hash_method

SMALL = wekafs.load_corpus().take(range(0, 400, 5))
SCORE_FUNCTIONS = """
import numpy as np

def get_frequency(counts, labels):
    return counts.getnnz(axis=0)

def draw_random(counts, labels):
    return np.random.random(counts.shape[1])

def raise_error(counts, labels):
    return 1 / 0
"""


@pytest.fixture
def score_file(tmp_path):
    (tmp_path / "mine.py").write_text(SCORE_FUNCTIONS)
    return tmp_path / "mine.py"


def compute_confusions(methods, **options):
    comparison = compare_methods(SMALL, methods, folds=2, **options)
    assert comparison.failures == []
    return [result.confusion.tolist() for result in comparison.results]


def test_dotted_name_equals_estimator_instance():
    selector = "sklearn.feature_selection.SelectKBest:k=9,score_func=sklearn.feature_selection.chi2"
    spec = f"{selector}+sklearn.svm.SVC:kernel=poly,C=1e+2"
    assert list(map(type, resolve_method(spec).custom_estimators)) == [SelectKBest, SVC]
    by_name, by_instance = compute_confusions(
        [spec, (SelectKBest(chi2, k=9), SVC(kernel="poly", C=100))]
    )
    assert by_name == by_instance
    assert resolve_method("sklearn.svm.SVC:weighting=binary").weighting == "binary"


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("sklearn.svm.SVX", "Cannot import sklearn.svm.SVX: .*no attribute 'SVX'"),
        ("absent.Thing", "No module named 'absent'.*FILE.py:Name"),
        ("sklearn.svm", "not the class of a scikit-learn"),
        ("sklearn.svm.l1_min_c", "not the class of a scikit-learn"),
        ("sklearn.svm.SVC:kernal=rbf", "Cannot create .*kernal"),
        ("sklearn.svm.SVC+nb", "is not a scikit-learn selector"),
        ("mine.py", r"as in mine\.py:Name"),
        ("top:score=mine.py+nb", r"as in mine\.py:Name"),
        ("top:score=absent.py:f+nb", "no file absent.py"),
    ],
)
def test_invalid_custom_name_raises(method, message):
    with pytest.raises(WekafsError, match=message):
        make_method(method)


def test_score_from_file_equals_builtin_score(score_file):
    specs = [
        f"top:score={score_file}:get_frequency,k=9+mnb",
        f"top:k=9,score={score_file}:get_frequency+mnb",
    ]
    first, second, expected = compute_confusions([*specs, "top:score=df,k=9+mnb"])
    assert first == second == expected


def test_random_score_is_reproducible_alone_batched_and_in_processes(score_file, monkeypatch):
    suffixes = ["k=200+mnb", "k=300+cnb", "k=300+sklearn.tree.ExtraTreeClassifier"]
    methods = [f"top:score={score_file}:draw_random,{suffix}" for suffix in suffixes]
    separate = [compute_confusions([method])[0] for method in methods]
    assert compute_confusions(methods) == separate
    monkeypatch.setattr(runner, "SECONDS_FOR_PROCESSES", -1)
    assert compute_confusions(methods, jobs=2) == separate


def test_score_function_is_memoized_per_fold_and_function():
    calls = []

    def make_signed_score(sign):
        return lambda counts, labels: calls.append(sign) or sign * counts.getnnz(axis=0)

    methods = {
        f"{name} {k}": (TopSelector(score, k), "mnb")
        for name, score in (("common", make_signed_score(1)), ("rare", make_signed_score(-1)))
        for k in (5, 10)
    }
    confusions = compute_confusions(methods, jobs=1)
    assert sorted(calls) == [-1, -1, 1, 1] and confusions[0] != confusions[2]


def test_score_function_is_treated_as_custom_code(score_file):
    spec = f"top:score={score_file}:raise_error+nb"
    with pytest.raises(MethodError, match="ZeroDivisionError") as raised:
        wekafs.select_terms(SMALL, spec)
    assert "mine.py" in str(raised.value.__cause__)
    assert list_custom_code_files(spec) == [str(score_file)] and score_file in list_input_paths(
        [], [spec], {}
    )
    assert list_custom_code_files("Proposed: the best") == []
    before = hash_method(resolve_method(spec))
    assert hash_method(resolve_method(spec)) == before
    assert hash_method(resolve_method(spec.replace(":raise_error", ":get_frequency"))) != before
    score_file.write_text(SCORE_FUNCTIONS.replace("1 / 0", "2 / 0"))
    assert hash_method(resolve_method(spec)) != before


def test_score_function_output_is_validated():
    counts, labels = [[1, 0, 3], [1, 2, 0]], ["a", "b"]

    def select_columns(score, **params):
        return TopSelector(score, 1, **params).fit(counts, labels).get_support(True).tolist()

    assert select_columns(lambda X, y: X.sum(axis=0)) == select_columns(chi2) == [2]
    assert select_columns(lambda X, y: [np.nan, -5, -7]) == [1]
    for invalid in (None, [1, 2], list("abc"), np.ones((2, 3))):
        with pytest.raises(WekafsError, match="one number for each of the 3 terms"):
            select_columns(lambda X, y, invalid=invalid: invalid)
    with pytest.raises(WekafsError, match="turns needs a score for each class"):
        select_columns(chi2, turns=True)


@pytest.mark.parametrize("command", ["compare", "train", "select", "curve"])
def test_help_lists_every_method(command, capsys):
    status, out, _ = run_cli(capsys, command, "--help")
    lines = {line.split()[0]: line for line in out.splitlines() if line.strip()}
    assert status == 0 and {*CLASSIFIERS, *SELECTORS, *STANDALONE_METHODS} <= lines.keys()
    assert "Gaussian" in lines["nb"]
