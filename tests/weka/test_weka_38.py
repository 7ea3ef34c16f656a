"""The wekafs jar and exports in Weka 3.8.6, where some methods are final that are not in 3.9.7.

WEKAFS_OLDER_WEKA names a directory with the jars of 3.8.6, or of 3.9.6, which has the same final
methods.
"""

import os
import subprocess
from pathlib import Path

import pytest
from support import skip_or_fail
from weka_reference import parse_confusion_matrix

import wekafs
from wekafs.cli import main
from wekafs.evaluation.export import export_arff
from wekafs.weka.jvm import WEKAFS_JAR, build_jvm_options, find_java_home, java_class
from wekafs.weka.jvm.addons import list_jar_classes

#: Read from the source of the release 3.8.6.
FINAL_IN_3_8_6 = {
    "weka.classifiers.trees.J48": "distributionForInstance",
    "weka.classifiers.trees.j48.ClassifierTree": "cleanup",
    "weka.classifiers.trees.j48.C45PruneableClassifierTree": "collapse",
}
FAST_J48 = "weka.classifiers.trees.FastJ48"
WEKA_COMMANDS = {
    "j48": [FAST_J48],
    "nb": ["weka.classifiers.bayes.PaperNaiveBayes"],
    "bagging": ["weka.classifiers.meta.Bagging", "-W", FAST_J48],
    "adaboost": ["weka.classifiers.meta.AdaBoostM1", "-W", FAST_J48],
}


def test_no_class_overrides_a_final_method():
    subclasses = [
        (cls, final)
        for cls in map(java_class, list_jar_classes(WEKAFS_JAR))
        for stock, final in FINAL_IN_3_8_6.items()
        if issubclass(cls, java_class(stock))
    ]
    assert subclasses
    for cls, final in subclasses:
        assert final not in [method.getName() for method in cls.class_.getDeclaredMethods()]


def run_older_weka(*arguments, with_wekafs_jar=True):
    directory = os.environ.get("WEKAFS_OLDER_WEKA") or skip_or_fail(
        "needs Weka 3.8.6 in WEKAFS_OLDER_WEKA"
    )
    jars = os.pathsep.join(
        map(str, [*Path(directory).glob("*.jar"), *[WEKAFS_JAR] * with_wekafs_jar])
    )
    command = [find_java_home() / "bin" / "java", *build_jvm_options(), "-cp", jars, *arguments]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0 and process.stdout and "Error" not in process.stderr, (
        process.stderr
    )
    return process.stdout


@pytest.fixture(scope="module")
def arff_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("older") / "sample.arff"
    export_arff(wekafs.load_corpus().take(range(0, 400, 9)), file)
    return file


def test_older_weka_discovers_wekafs_classifiers():
    assert run_older_weka("weka.core.Version").split()[0] in ("3.8.6", "3.9.6")
    packages = "weka.classifiers.trees,weka.classifiers.bayes"
    actual = run_older_weka("weka.core.ClassDiscovery", "weka.classifiers.Classifier", packages)
    assert {FAST_J48, *WEKA_COMMANDS["nb"]} <= set(actual.split())


@pytest.mark.parametrize("method", WEKA_COMMANDS)
def test_confusion_matrix_matches_in_older_weka(arff_file, method):
    [actual] = wekafs.compare_methods(arff_file, method, protocol="paper", folds=3, jobs=1).results
    name, *options = WEKA_COMMANDS[method]
    output = run_older_weka(name, "-t", arff_file, "-x", "3", "-o", "-v", *options)
    assert parse_confusion_matrix(output).tolist() == actual.confusion.tolist()


@pytest.mark.parametrize(
    ("method", "name"),
    [
        ("j48", "trees.J48"),
        ("smo", "functions.SMO"),
        ("bagging", "meta.Bagging"),
        ("adaboost", "meta.AdaBoostM1"),
        ("nb", "bayes.PaperNaiveBayes"),
    ],
)
def test_saved_models_load_in_older_weka(arff_file, tmp_path, method, name):
    model = tmp_path / "weka.model"
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["train", str(arff_file), "-m", method, "--weka-model", str(model), "--no-cv"])
    [actual] = wekafs.compare_methods(arff_file, method, test=arff_file, jobs=1).results
    output = run_older_weka(
        f"weka.classifiers.{name}",
        "-l",
        model,
        "-T",
        arff_file,
        "-o",
        with_wekafs_jar=method == "nb",
    )
    assert parse_confusion_matrix(output).tolist() == actual.confusion.tolist()
