"""Commands with inputs in mixed formats, and outputs that would overwrite an input."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest
from command_support import make_command_runner, write_table

from wekafs import compare_methods, load_corpus
from wekafs.errors import WekafsError
from wekafs.evaluation.export import export_arff

MODEL = str(Path(__file__).parents[1] / "fixtures" / "models-v1" / "linear.wekafs")
WORDS = {"Envíos": "paquete", "Facturación": "factura"}
ROWS = [
    (f"tengo un problema con {word} {number}", label)
    for number in ("uno", "dos", "tres")
    for label, word in WORDS.items()
]
COLUMNS = "--text Queja --label Equipo"
FAILING_SELECTOR = """
from sklearn.feature_selection import SelectKBest
class Selector(SelectKBest):
    def fit(self, X, y):
        return 1 / 0
"""


@pytest.fixture
def run_wekafs(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(tmp_path))
    monkeypatch.setenv("WEKAFS_DATA", str(tmp_path))
    workbook = openpyxl.Workbook()
    for title, rows in (("Enero", ROWS), ("Febrero", ROWS[:2])):
        sheet = workbook.create_sheet(title)
        for row in [("Queja", "Equipo"), *rows]:
            sheet.append(row)
    workbook.save("book.xlsx")
    write_table("same.csv", [("Queja", "Equipo"), *ROWS[:4]], ";")
    write_table("plain.csv", [("text", "label"), *ROWS[:4]])
    write_table("other.csv", [("Asunto", "Equipo"), *ROWS[:4]])
    write_table("bare.tsv", [row[::-1] for row in ROWS[:4]], "\t")
    with zipfile.ZipFile("directories.zip", "w") as archive:
        for number, (text, label) in enumerate(ROWS[:4]):
            archive.writestr(f"{label}/{number}.txt", text)
    Path("mine.py").write_text(FAILING_SELECTOR)
    return lambda command, status=0: make_command_runner(capsys)(*command.split(), status=status)


@pytest.mark.parametrize(
    ("test", "documents"),
    [
        *((name, 4) for name in ("same.csv", "plain.csv", "bare.tsv", "directories.zip")),
        ("book.xlsx --test-sheet Febrero", 2),
    ],
)
def test_test_set_may_have_another_format(run_wekafs, test, documents):
    inputs = f"book.xlsx --sheet Enero {COLUMNS} --test {test}"
    captured = run_wekafs(f"export {inputs} -o a.arff --test-out b.arff")
    assert f"b.arff: {documents} documents" in captured.out
    captured = run_wekafs(f"compare {inputs} -m linear --jobs 1 --json")
    assert json.loads(captured.out)["results"][0]["accuracy"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("plain.csv --test bare.tsv --sheet Enero", "--sheet does not apply to plain.csv"),
        ("plain.csv --test directories.zip --text Qeja", "plain.csv has no column 'Qeja'"),
        (f"same.csv --test other.csv {COLUMNS}", "other.csv has no column 'Queja'"),
        ("directories.zip plain.csv --group text", "--group does not apply to directories.zip"),
        ("plain.csv --test-sheet Enero", "needs --test"),
        ("book.xlsx --sheet Enero --test plain.csv --test-sheet 2", "not apply to plain.csv"),
        ("plain.csv --label label --group label", "both the label and the group"),
    ],
)
def test_options_that_apply_to_no_input_are_rejected(run_wekafs, arguments, message):
    assert message in run_wekafs(f"compare {arguments} -m linear", 1).err


def test_flags_resolve_ambiguity_and_dropped_rows_are_reported_once(run_wekafs):
    rows = [("Hola", "Otro"), *ROWS, ("sin clase alguna", "#N/A"), (ROWS[0][0], "ENVÍOS")]
    write_table("ambiguous.csv", rows)
    assert "--no-header" in run_wekafs("export ambiguous.csv -o a.arff", 1).err
    stderr = run_wekafs("export ambiguous.csv -o a.arff --no-header").err
    assert stderr.count("Skipped 1 row") == 1 and "--exact-labels" in stderr
    run_wekafs("export ambiguous.csv -o a.arff --no-header --exact-labels")
    assert "ENVÍOS" in Path("a.arff").read_text()
    test = f"export same.csv {COLUMNS} --test other.csv -o a.arff --test-out b.arff"
    assert "--test-text" in run_wekafs(test, 1).err
    run_wekafs(f"{test} --test-text Asunto")


def test_test_set_notes_are_prefixed(run_wekafs):
    captured = run_wekafs("export plain.csv --test bare.tsv -o a.arff --test-out b.arff")
    assert "Test set: Found no header" in captured.err


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("train sms", "smsspamcollection.zip"),
        ("train reuters100/3", "reuters21578.tar.gz"),
        ("train mini20ng-25", "mini_newsgroups.tar.gz"),
        ("train plain.csv -m mine.py:Selector+nb", "mine.py"),
        ("select ~/plain.csv", "plain.csv"),
        (f"predict {MODEL} ~/plain.csv", "plain.csv"),
    ],
)
def test_output_never_replaces_input_under_another_name(run_wekafs, command, output):
    Path(output).touch()
    before = Path(output).read_bytes()
    assert "is also an input" in run_wekafs(f"{command} -o {output}", 1).err
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize("command", ["export -o a.arff", "train --no-cv -o a.wekafs"])
def test_failing_selector_is_named(run_wekafs, command):
    captured = run_wekafs(f"{command} plain.csv -m mine.py:Selector+nb", 1)
    assert "mine.py:Selector+nb failed on plain: ZeroDivisionError" in captured.err


def test_closed_pipe_does_not_lose_predictions(run_wekafs, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    command = [sys.executable, "-m", "wekafs", "predict", MODEL, "plain.csv", "--json"]
    with open(write_descriptor, "w") as closed:
        subprocess.run([*command, "-o", "labels.csv"], stdout=closed, stderr=closed, check=True)
    assert len(Path("labels.csv").read_text().splitlines()) == 5


def test_python_usage_errors_name_cause():
    duplicates = load_corpus(["same words"] * 4, ["a", "b"] * 2)
    with pytest.raises(WekafsError, match="All 4 documents of corpus have the same terms"):
        compare_methods(duplicates, "linear", folds=2)
    with pytest.raises(WekafsError, match=r"label.* does not apply to texts"):
        compare_methods(duplicates, "linear", label="topic")
    with pytest.raises(WekafsError, match="Unknown option 'langauge'"):
        compare_methods(duplicates, "linear", langauge="spanish")


@pytest.mark.parametrize(
    ("exported", "weighting", "methods"),
    [
        (None, None, ["j48", "nb", "smo", "bagged-c45+nb", "boosted-c45+nb", "top:k=20+nb"]),
        ("counts", "log-tfidf", ["linear", "compact:k=10+linear", "two-stage:pl=2,k=9+smo"]),
    ],
)
def test_exported_file_scores_as_its_text(tmp_path, exported, weighting, methods):
    corpus = load_stories_with_signature()
    export_arff(corpus, tmp_path / "news.arff", weighting=exported)
    from_text, from_file = (
        compare_methods(source, methods, protocol="paper", weighting=weighting, folds=3, jobs=1)
        for source in (corpus, tmp_path / "news.arff")
    )
    assert len(from_file.results) == len(methods)
    for text_result, file_result in zip(from_text.results, from_file.results, strict=True):
        assert (text_result.predicted == file_result.predicted).all(), text_result.method


def test_selectors_accept_negative_weights_of_exported_file(tmp_path):
    export_arff(load_stories_with_signature(), tmp_path / "news.arff")
    corpus = load_corpus(tmp_path / "news.arff")
    assert corpus.matrix.min() < 0
    methods = ["compact:k=10+linear", "two-stage:pl=0,k=9+linear"]
    assert not compare_methods(corpus, methods, folds=2, jobs=1).failures


def load_stories_with_signature():
    """81 stories, the mean of Molano et al.'s sets. A term in all of them has a negative idf."""
    sample = load_corpus("sample").take([*range(0, 400, 5), 1])
    return load_corpus([f"{text} reuter" for text in sample.texts], sample.labels)
