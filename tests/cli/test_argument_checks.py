"""Common usage errors print advice and overwrite no file."""

import io
from pathlib import Path

import pandas as pd
import pytest
from command_support import make_command_runner
from report_support import make_synthetic_corpus, write_corpus_csv

from wekafs import train_model

SMALL = make_synthetic_corpus("abc", class_size=12)


@pytest.fixture
def run_wekafs(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpus_csv(SMALL, Path("news.csv"))
    return make_command_runner(capsys)


@pytest.mark.parametrize("option", ["-o", "--weka-model"])
def test_train_rejects_table_filename_as_output(run_wekafs, option):
    Path("new.csv").write_text("text\nmark1\n")
    assert "looks like a table" in run_wekafs("train", "news.csv", option, "new.csv", status=1).err
    assert Path("new.csv").read_text() == "text\nmark1\n"


@pytest.mark.parametrize("command", ["compare", "rank"])
def test_output_directory_rejects_file_extension(run_wekafs, command):
    assert (
        "must be a directory" in run_wekafs(command, "news.csv", "-o", "report.html", status=1).err
    )
    assert not Path("report.html").exists()


def test_rank_reads_compare_directory_and_replaces_no_file(run_wekafs):
    write_corpus_csv(make_synthetic_corpus("abc", class_size=12, seed=1), Path("more.csv"))
    methods = "-m", "linear", "-m", "mnb", "--folds", "2", "--jobs", "1"
    run_wekafs("compare", "news.csv", "more.csv", *methods, "-o", "v1.2")
    assert run_wekafs("rank", "v1.2").out == run_wekafs("rank", "v1.2/results.csv").out

    before = {path: path.read_bytes() for path in Path("v1.2").glob("*.*")}
    assert "ranking.svg" in run_wekafs("rank", "v1.2", "--metric", "terms", "-o", "v1.2").err
    assert Path("v1.2/cd-diagram.svg") in before and Path("v1.2/ranking.svg").is_file()
    assert {path: path.read_bytes() for path in before} == before


def test_method_name_as_corpus_is_rejected_unless_file_exists(run_wekafs):
    arguments = "compare", "news.csv", "-m", "linear", "mnb", "--folds", "2", "--jobs", "1"
    assert "as in -m mnb" in run_wekafs(*arguments, status=1).err
    write_corpus_csv(SMALL, Path("mnb"))
    assert "2 corpora" in run_wekafs(*arguments).out


@pytest.mark.parametrize("name", ["`test`", "it's `seed=2`", "both ' and \" `jobs`"])
def test_quoted_column_name_is_not_formatted_as_flag(run_wekafs, name):
    pd.DataFrame({name: SMALL.texts, "label": SMALL.labels}).to_csv("odd.csv", index=False)
    stderr = run_wekafs("select", "odd.csv", "--text", "body", status=1).err
    assert repr(name) in stderr and "--text" in stderr


def test_predict_rejects_term_matrix(run_wekafs):
    train_model(SMALL, "linear", out="m", cv=False)
    Path("terms.svm").write_text("1 1:2 3:1\n2 2:1\n")
    assert "term matrix" in run_wekafs("predict", "m", "terms.svm", status=1).err


def test_predict_explains_standard_input(run_wekafs, monkeypatch):
    train_model(SMALL, "linear", out="m", cv=False)
    assert "from standard input" in run_wekafs("predict", "m", "Is this mark1?", status=1).err
    assert "standard input" not in run_wekafs("predict", "m", "my news.csv", status=1).err
    keyboard = io.TextIOWrapper(io.BytesIO(b"mark1\n"))
    monkeypatch.setattr(keyboard, "isatty", lambda: True, raising=False)
    monkeypatch.setattr("sys.stdin", keyboard)
    output = run_wekafs("predict", "m")
    assert "Type a text on each line" in output.err and output.out.startswith("b\t")
    monkeypatch.setattr("sys.stdin", None)
    assert "Standard input is closed" in run_wekafs("predict", "m", status=1).err


@pytest.mark.parametrize("label", [[], ["--label", "a"]])
def test_keep_labels_rejects_indicator_columns(run_wekafs, label):
    indicators = {
        name: [int(document_label == name) for document_label in SMALL.labels] for name in "abc"
    }
    pd.DataFrame({"text": SMALL.texts, **indicators}).to_csv("marks.csv", index=False)
    run_wekafs("train", "marks.csv", "--label", "a..c", "-m", "linear", "--no-cv", "-o", "m")
    arguments = "predict", "m", "marks.csv", "--keep-labels", *label, "-o", "out.csv"
    assert "--keep-labels needs" in run_wekafs(*arguments, status=1).err
    assert not Path("out.csv").exists()
