"""`wekafs train`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command_support import ROWS, make_command_runner, write_table
from scipy.sparse import csr_array

import arff_io
from wekafs import J48, compare_methods, load_corpus, load_model, make_method, train_model
from wekafs.weka.jvm import WEKAFS_JAR, build_jvm_options, find_java_home, find_weka_jars
from wekafs.weka.stock_model import save_weka_model

SAMPLE = load_corpus("sample")


@pytest.fixture
def run_wekafs(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table("in.csv", ROWS)
    rows = zip(SAMPLE.texts[::2], SAMPLE.labels[::2], strict=True)
    write_table("news.csv", [("text", "label"), *rows])
    return make_command_runner(capsys)


@pytest.mark.parametrize("method", ["compact:k=30+linear", "top:k=50+smo", "top:k=50+nb"])
def test_train_matches_compare_scores_and_pipeline_labels(run_wekafs, method):
    options = ["-m", method, "--folds", "4", "--seed", "3", "--jobs", "1", "--json"]
    scores = json.loads(run_wekafs("train", "news.csv", "-o", "m", *options).out)[
        "cross_validation"
    ]
    compared = compare_methods("news.csv", method, folds=4, seed=3, jobs=1).results[0].to_json()
    assert [row["recall"] for row in scores["per_class"]] == compared["per_class"]["recall"]
    unseen, labels = SAMPLE.texts[1::2], SAMPLE.labels[1::2]
    pipeline = make_method(method).fit(SAMPLE.texts[::2], SAMPLE.labels[::2])
    predictions = load_model("m").classify(unseen)
    assert predictions.labels.tolist() == pipeline.predict(unseen).tolist()
    is_correct = predictions.labels == labels
    assert predictions.confidence.mean() == pytest.approx(is_correct.mean(), abs=0.1)
    # NaiveBayes gives nearly 1 to every label, so its confidence does not separate errors.
    assert (
        "nb" in method
        or predictions.confidence[is_correct].mean() > predictions.confidence[~is_correct].mean()
    )


def test_zero_recall_class_is_named_and_tiny_corpus_gets_fewer_folds(run_wekafs):
    rows = [(f"{word} {n}", word) for word in ("oil", "wheat") for n in range(3)]
    write_table("tiny.csv", [("text", "label"), *rows, ("gold bars", "[b]metal")])
    output = run_wekafs("train", "tiny.csv", "-o", "m", "-m", "linear").out
    assert "5-fold" in output and "zero recall: [b]metal." in output
    assert "7-fold" in run_wekafs("train", "tiny.csv", "-o", "m", "--preset", "paper1").out
    assert (
        "Lower --folds" in run_wekafs("train", "tiny.csv", "-o", "m", "--folds", "9", status=1).err
    )
    write_table("two.csv", [("text", "label"), ("oil rose", "crude"), ("wheat fell", "grain")])
    run_wekafs("train", "two.csv", "-o", "m")
    assert load_model("m").predict(["oil rose", "wheat fell"]).tolist() == ["crude", "grain"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "m", "-m", "weka.classifiers.lazy.IBk"], "Only the JVM"),
        (["--weka-model", "w"], "compact+smo"),
        (["-o", "no/m"], "no directory"),
        (["-o", "m", "--weka-model", "./m"], "same file"),
        (["-o", "m", "--no-cv", "--folds", "3"], "--no-cv"),
        (["-o", "mine.py", "--stop-words", "mine.py"], "also an input"),
        (["-o", "mine.py", "-m", "mine.py:Best+nb"], "also an input"),
        (["-o", "m", "-m", "mine.py:Mine"], "never saved"),
        ([], "-o"),
    ],
)
def test_invalid_options_are_rejected_before_reading_corpus(run_wekafs, arguments, message):
    Path("mine.py").write_text(
        "from sklearn.naive_bayes import MultinomialNB as Mine\n"
        "from sklearn.feature_selection import SelectKBest as Best"
    )
    assert message in run_wekafs("train", "absent.csv", *arguments, status=1).err


def test_term_matrix_can_be_saved_for_weka_only(run_wekafs):
    matrix = arff_io.Dataset.from_sparse(np.eye(2).repeat(3, axis=0), labels=list("aaabbb"))
    arff_io.dump(matrix, "terms.arff")
    assert "term matrix" in run_wekafs("train", "terms.arff", "-o", "m", status=1).err
    output = run_wekafs(
        "train", "terms.arff", "-m", "j48", "--weka-model", "w", "--no-cv", "--json"
    ).out
    assert json.loads(output)["weighting"] == "counts"
    assert Path("w").read_bytes().startswith(b"\xac\xed")  # Java's stream magic


@pytest.mark.parametrize(
    "classifier",
    [
        "j48:min_leaf=3",
        "bagging:trees=3",
        "adaboost:trees=3",
        "smo",
        "nb",
        "weka.classifiers.lazy.IBk",
    ],
)
def test_stock_weka_loads_weka_model_and_agrees(run_wekafs, classifier):
    method = f"top:k=40+{classifier}"
    write_table(
        "test.csv", [("text", "label"), *zip(SAMPLE.texts[1::2], SAMPLE.labels[1::2], strict=True)]
    )
    run_wekafs("train", "news.csv", "-m", method, "--weka-model", "w.model", "--no-cv")
    run_wekafs(
        "export",
        "news.csv",
        "-m",
        method,
        "-o",
        "a.arff",
        "--test",
        "test.csv",
        "--test-out",
        "b.arff",
    )
    jars = [*find_weka_jars(), *[WEKAFS_JAR] * (classifier == "nb")]
    java = [find_java_home() / "bin" / "java", *build_jvm_options(), "-XX:TieredStopAtLevel=1"]
    java += ["-cp", os.pathsep.join(map(str, jars))]
    # Weka checks the classifier's class against the name, and the file's header against -T.
    options = ["-l", "w.model", "-T", "b.arff", "-classifications"]
    options += ["weka.classifiers.evaluation.output.prediction.CSV"]
    name = {
        "j48": "trees.J48",
        "bagging": "meta.Bagging",
        "adaboost": "meta.AdaBoostM1",
        "smo": "functions.SMO",
        "nb": "bayes.PaperNaiveBayes",
    }.get(classifier.partition(":")[0], "lazy.IBk")
    java += ["weka.classifiers.Evaluation", f"weka.classifiers.{name}"]
    process = subprocess.run([*java, *options], capture_output=True, text=True)
    rows = [line.split(",") for line in process.stdout.splitlines() if line[:1].isdigit()]
    pipeline = make_method(method).fit(SAMPLE.texts[::2], SAMPLE.labels[::2])
    expected = pipeline.predict(SAMPLE.texts[1::2]).tolist()
    assert [row[2].partition(":")[2] for row in rows] == expected, process.stderr


def test_very_deep_tree_can_be_saved_for_weka(tmp_path):
    # Classes that alternate along one column make a chain, one test for each change of class.
    X, y = csr_array(np.arange(4000.0)[:, None]), np.arange(4000) // 2 % 2
    tree = J48(pruned=False, collapse=False, mdl_correction=False).fit(X, y)
    assert len(tree.model_.column) > 2000
    save_weka_model(tree, X, y, ["oil"], tmp_path / "é.model")
    stored = (tmp_path / "é.model").read_bytes()
    assert b"weka.classifiers.trees.J48" in stored and b"FastJ48" not in stored


def test_train_overwrites_only_model_files(run_wekafs):
    Path("notes.txt").write_text("mine")
    for flag in ("-o", "--weka-model"):
        assert "not a model" in run_wekafs("train", "-m", "j48", flag, "notes.txt", status=1).err
        for _ in range(2):
            run_wekafs("train", "news.csv", "-m", "j48", "--no-cv", flag, f"model{flag}")
    assert Path("notes.txt").read_text() == "mine"


def test_train_model_returns_calibrated_model_that_train_saves(run_wekafs):
    run_wekafs("train", "news.csv", "-m", "smo", "--folds", "3", "-o", "m")
    model = train_model("news.csv", "smo", folds=3).model
    assert model.about["calibrated"] and np.array_equal(model.curve, load_model("m").curve)


@pytest.mark.skipif(os.name != "posix", reason="closes a pipe")
def test_closed_pipe_does_not_lose_model(run_wekafs):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "wekafs", "train", "news.csv", "-m", "linear", "-o", "m"]
    subprocess.run(command, stdout=writer, stderr=writer)
    os.close(writer)
    assert load_model("m").about["documents"] == 200
