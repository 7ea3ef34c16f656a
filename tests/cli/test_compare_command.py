"""`wekafs compare`: defaults, output directory, study files and errors."""

import csv
import json
import shlex
import subprocess
import sys

import pytest

from wekafs import compare_methods, load_corpus
from wekafs.cli import main
from wekafs.presets import get_preset


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    corpus = load_corpus().take(range(0, 400, 4))
    with open("news.csv", "w", newline="") as file:
        labels = [label.replace("earn", "=1+1") for label in corpus.labels]
        csv.writer(file).writerows([("text", "label"), *zip(corpus.texts, labels, strict=True)])

    def run_command(command):
        with pytest.raises(SystemExit) as exit_info:
            main(shlex.split(command))
        return exit_info.value.code, *capsys.readouterr()

    return run_command


def test_default_command_compares_default_methods_on_sample(tmp_path):
    command = [sys.executable, "-m", "wekafs.compare", "--json", "--folds", "3"]
    process = subprocess.run(command, capture_output=True, check=True, cwd=tmp_path)
    results = json.loads(process.stdout)["results"]
    assert tuple(result["method"] for result in results) == get_preset(None).methods
    for result in results:
        assert (result["corpus"], result["documents"]) == ("sample", 400)
        assert result["baseline"] + 0.3 < result["accuracy"] <= 1


def test_table_fits_80_columns_and_flags_optimistic_protocol(run):
    methods = "-m j48 -m two-stage:metric=gini,k=[5,10],pl=[1,2]+smo"
    status, out, _ = run(f"compare news.csv {methods} --folds 3 --protocol paper --details")
    assert status == 0
    # The last line is a command to paste, which is never wrapped.
    assert max(map(len, out.splitlines()[:-1])) <= 80
    for phrase in (
        "optimistic",
        "(majority class)",
        "Most often selected",
        "k=10",
        "max-tfidf",
        "t-test",
    ):
        assert phrase in out


def test_output_directory_has_results_and_repeat_command(run, tmp_path):
    command_line = (
        "compare news.csv -m top:k=20+nb -m smo --folds 3 --seed 5 --letters-only --remove urls"
    )
    _, out, _ = run(f"{command_line} --out first --json")
    first = json.loads((tmp_path / "first" / "results.json").read_text())
    assert first == json.loads(out)
    assert (first["options"]["seed"], first["versions"]["weka"]) == (5, "3.9.7")

    with open("first/predictions.csv", encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["method"] == "smo"]
    assert (
        sum(row["actual"] == row["predicted"] for row in rows) / 100
        == first["results"][1]["accuracy"]
    )
    assert {row["actual"] for row in rows if "1" in row["actual"]} == {"'=1+1"}

    again = first["command"].removeprefix("wekafs ").replace("--out first", "--json")
    repeated = json.loads(run(again)[1])
    assert repeated["options"] == first["options"]
    assert [result["confusion"] for result in repeated["results"]] == [
        result["confusion"] for result in first["results"]
    ]


def test_multiple_corpora_produce_ranks_and_diagram(run, tmp_path):
    status, out, _ = run(
        "compare news.csv sample -m nb -m linear -m j48 --folds 2 --out both --details"
    )
    assert status == 0
    assert all(phrase in out for phrase in ("Friedman", "Bergmann-Hommel", "share documents"))
    assert {path.suffix for path in tmp_path.glob("both/cd-diagram.*")} == {".svg", ".pdf", ".png"}


def test_preset_sets_all_but_protocol_and_options_override_it(run):
    options = json.loads(run("compare news.csv --preset paper2 -m nb --stop-words none --json")[1])[
        "options"
    ]
    assert (options["folds"], options["protocol"], options["metric"]) == (5, "nested", "accuracy")
    assert (options["text"]["letters_only"], options["text"]["stop_words"]) == (True, [])


@pytest.mark.parametrize(
    ("command_line", "seed", "repeats"), [("", 5, 2), ("--seed 1 --repeats 1", 1, 1)]
)
def test_option_overrides_study_file_even_at_default_value(
    run, tmp_path, command_line, seed, repeats
):
    study = 'corpora = "news.csv"\nmethods = "mnb"\nfolds = 2\nseed = 5\nrepeats = 2\n'
    (tmp_path / "study.toml").write_text(study)
    first = json.loads(run(f"compare study.toml {command_line} --json")[1])
    assert (first["options"]["seed"], first["options"]["repeats"]) == (seed, repeats)
    assert first["command"].endswith(f"--seed {seed}")
    again = json.loads(run(first["command"].removeprefix("wekafs ") + " --json")[1])
    assert again["options"] == first["options"]


@pytest.mark.parametrize("arguments", [{}, {"seed": 1}, {"repeats": 1}, {"protocol": "nested"}])
def test_python_argument_overrides_study_file(run, tmp_path, arguments):
    in_file = {"seed": 5, "repeats": 2, "protocol": "paper"}
    study = {"corpora": "news.csv", "methods": "mnb", "folds": 2} | in_file
    (tmp_path / "study.toml").write_text("\n".join(f"{k} = {v!r}" for k, v in study.items()))
    options = compare_methods("study.toml", jobs=1, **arguments).options
    assert {name: options[name] for name in in_file} == in_file | arguments


def test_failed_method_sets_exit_status(run):
    status, out, err = run("compare news.csv -m nb -m top:k=0+nb --folds 2 --json")
    assert status == 1
    assert [result["method"] for result in json.loads(out)["results"]] == ["nb"]
    assert "k must be an integer" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "absent.csv"),
        ("news.csv --out news.csv", "also an input"),
        ("news.csv --out news.csv/inner", "news.csv"),
        ("news.csv --test news.csv --protocol paper", "cannot be used with --test"),
        ("news.csv --heap lots", "not a usable heap size"),
        ("news.csv -m weka.classifiers.Nothing", "no classifier"),
    ],
)
def test_error_is_one_line(run, arguments, message):
    status, out, err = run(f"compare {arguments}")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_help_imports_no_heavy_library():
    code = (
        "import sys, wekafs.cli; "
        "print(sorted({'numpy', 'sklearn', 'pandas', 'jpype'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
