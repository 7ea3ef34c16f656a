"""Compare with the command line of Weka 3.6.14, the papers' release series, on exported files."""

import subprocess

import numpy as np
import pytest
from support import require_corpus, require_file, require_program
from weka_reference import (
    fit_estimator,
    fit_stock,
    load_sample_examples,
    make_random_examples,
    parse_confusion_matrix,
    predict_with_stock,
    select_rows,
)

import arff_io
import wekafs
from wekafs.evaluation.export import export_arff

WEKA_36 = {
    "j48": "weka.classifiers.trees.J48",
    "nb": "weka.classifiers.bayes.NaiveBayes",
    "smo": "weka.classifiers.functions.SMO",
}

# The command line rounds probabilities, and would need a JVM for each file.
PREDICTOR_SOURCE = """
import weka.core.Instances;

public class Predictor {
  public static void main(String[] files) throws Exception {
    for (String file : files) {
      Instances all = new Instances(new java.io.BufferedReader(new java.io.FileReader(file)));
      all.setClassIndex(all.numAttributes() - 1);
      Instances even = new Instances(all, 0);
      for (int row = 0; row < all.numInstances(); row += 2) even.add(all.instance(row));
      var bayes = new weka.classifiers.bayes.NaiveBayes();
      bayes.buildClassifier(even);
      for (int row = 0; row < all.numInstances(); row++) {
        double[] probabilities = bayes.distributionForInstance(all.instance(row));
        System.out.print(weka.core.Utils.maxIndex(probabilities));
        for (double probability : probabilities) System.out.print(" " + probability);
        System.out.println();
      }
      System.out.println();
    }
  }
}
"""


def run_java(*arguments):
    jar = require_file("/usr/share/java/weka.jar", "weka")
    program = require_program("java", "default-jdk")
    options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", "-cp", jar]
    process = subprocess.run([program, *options, *arguments], capture_output=True, text=True)
    assert process.returncode == 0 and process.stdout, process.stderr
    return process.stdout


def evaluate_in_weka(method, *options):
    """Run Weka's command line, and return the confusion matrix on the held-out data."""
    output = run_java(WEKA_36[method], "-o", "-v", *options)
    assert "UnClassified" not in output
    return parse_confusion_matrix(output)


def test_reference_jar_is_weka_3_6_14():
    assert run_java("weka.core.Version").split()[0] == "3.6.14"


def load_test_corpus(name):
    if name == "sample":
        return wekafs.load_corpus().take(range(0, 400, 9))
    require_corpus("reuters21578.tar.gz")
    return wekafs.load_corpus(name)


@pytest.mark.parametrize(
    ("name", "folds", "seed"), [("sample", 10, 1), ("reuters100/0", 10, 1), ("reuters100/7", 3, 5)]
)
def test_paper_protocol_matches_weka_confusion_matrix(tmp_path, name, folds, seed):
    corpus, file = load_test_corpus(name), tmp_path / "full.arff"
    export_arff(corpus, file)
    options = {"folds": folds, "seed": seed, "protocol": "paper", "jobs": 1}
    results = wekafs.compare_methods(corpus, list(WEKA_36), **options).results
    for method, result in zip(WEKA_36, results, strict=True):
        expected = evaluate_in_weka(method, "-t", file, "-x", str(folds), "-s", str(seed))
        assert expected.sum() == len(corpus)
        assert result.confusion.tolist() == expected.tolist(), method


def test_dense_export_with_selection_matches_paper_protocol(tmp_path):
    corpus, file = load_test_corpus("sample"), tmp_path / "reduced.arff"
    with pytest.warns(wekafs.errors.WekafsWarning, match="optimistic"):
        export_arff(corpus, file, "boosted-c45", dense=True)
    [actual] = wekafs.compare_methods(corpus, "boosted-c45+nb", protocol="paper", jobs=1).results
    assert actual.confusion.tolist() == evaluate_in_weka("nb", "-t", file).tolist()


def test_exported_folds_match_nested_protocol(tmp_path):
    corpus = load_test_corpus("sample")
    # A duplicate text, labels that need quoting, and a class that one training fold lacks.
    labels = [f"{label} 100% 'é'" for label in corpus.labels]
    texts = [*corpus.texts, corpus.texts[0], "class of its own"]
    corpus = wekafs.Corpus(texts, [*labels, labels[0], 'a "lone", {one}'])
    files = export_arff(corpus, tmp_path / "f.arff", "bagged-c45", folds=2, seed=3, ngrams=2)
    pairs = [("-t", a.path, "-T", b.path) for a, b in zip(files[::2], files[1::2], strict=True)]
    methods = [f"bagged-c45+{name}" for name in WEKA_36]
    actual = wekafs.compare_methods(corpus, methods, folds=2, seed=3, jobs=1, ngrams=2).results
    for name, result in zip(WEKA_36, actual, strict=True):
        expected = sum(evaluate_in_weka(name, *pair) for pair in pairs)
        assert result.confusion.tolist() == expected.tolist(), name


def test_numpy_and_java_naive_bayes_match_weka_3_6(tmp_path):
    # The sample's thousands of terms cause underflow. The other cases have weights, negative values
    # and classes with no rows.
    cases = [*map(make_random_examples, range(40)), load_sample_examples(5)]
    files = [tmp_path / f"{number}.arff" for number in range(len(cases))]
    training_sets = []
    for file, case in zip(files, cases, strict=True):
        table = arff_io.Dataset.from_sparse(
            case.matrix, labels=case.labels, classes=range(case.class_count), weights=case.weights
        )
        arff_io.dump(table, file)
        training_sets.append(select_rows(case, slice(None, None, 2)))
    (tmp_path / "Predictor.java").write_text(PREDICTOR_SOURCE)
    output = run_java(tmp_path / "Predictor.java", *files).strip().split("\n\n")
    for case, train, block in zip(cases, training_sets, output, strict=True):
        expected = np.array([line.split() for line in block.splitlines()], dtype=float)
        actual = fit_estimator(wekafs.NaiveBayes(), train)
        java_predictions = predict_with_stock(
            fit_stock("weka.classifiers.bayes.PaperNaiveBayes", train), case
        )
        for labels, probabilities in (
            (actual.predict(case.matrix), actual.predict_proba(case.matrix)),
            java_predictions,
        ):
            assert labels.tolist() == expected[:, 0].tolist()
            np.testing.assert_allclose(probabilities, expected[:, 1:], atol=1e-6)
