"""Output messages match the input: rows or documents, single-label or multi-label."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from command_support import make_command_runner
from report_support import make_synthetic_corpus, write_corpus_csv
from scipy.sparse import csr_array

from wekafs import Corpus, WekafsError, compare_methods, load_corpus
from wekafs.report.leaderboard import get_majority_baseline_warnings
from wekafs.report.page import render_page

SMALL_CORPUS = make_synthetic_corpus("abc", class_size=12)
FAST_OPTIONS = "--folds", "3", "--jobs", "1"
TEXT_NOUN_PATTERN = re.compile(r"\b(?:documents?|terms?|vocabulary)\b", re.IGNORECASE)


@pytest.fixture
def run_command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    write_corpus_csv(SMALL_CORPUS, Path("news.csv"))
    return make_command_runner(capsys)


def extract_text(page):
    return " ".join(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", page).split())


def test_commands_use_table_nouns_for_attribute_tables(run_command):
    header = "@relation r\n@attribute sky {sun,rain}\n@attribute heat real\n@attribute go {y,n}\n"
    rows = [f"{'sun' if n % 2 else 'rain'},{n},{'y' if n % 2 else 'n'}\n" for n in range(30)]
    Path("days.arff").write_text(f"{header}@data\n{''.join(rows)}")
    outputs = [
        run_command(
            "compare", "days.arff", "-m", "j48", "-m", "nb", "--details", "-o", "r", *FAST_OPTIONS
        ).out,
        run_command("select", "days.arff").out,
        run_command("curve", "days.arff", *FAST_OPTIONS).out,
        run_command("train", "days.arff", "-m", "j48", "--weka-model", "m", *FAST_OPTIONS).out,
        run_command("export", "days.arff", "-o", "out.arff").out,
        extract_text(Path("r/report.html").read_text()),
        Path("r/method.tex").read_text(),
    ]
    for text in outputs:
        assert not TEXT_NOUN_PATTERN.search(text), text
        assert "30 rows" in text or "number of attributes" in text


def test_warns_when_no_method_beats_majority_baseline(run_command):
    # No word recurs, so only the class prior can be learned.
    uninformative = Corpus(
        [f"word{n}" for n in range(30)], ["common"] * 27 + ["rare"] * 3, "uninformative"
    )
    out = run_command(
        "compare",
        str(write_corpus_csv(uninformative, Path("uninformative.csv"))),
        "-m",
        "mnb",
        "-o",
        "r",
        *FAST_OPTIONS,
    ).out
    assert "No method is more accurate than always" in out and "--metric macro_f" in out
    assert "No method is more accurate" in Path("r/report.html").read_text()
    assert not get_majority_baseline_warnings(compare_methods(SMALL_CORPUS, "mnb", folds=3))
    both = compare_methods([SMALL_CORPUS, uninformative], "mnb", folds=3, metric="macro_f")
    assert get_majority_baseline_warnings(both) == [
        "No method is more accurate on 'uninformative' than always predicting the majority class."
    ]


def test_multilabel_audit_names_only_the_changed_label(run_command):
    sample = load_corpus()
    documents = [row for row in zip(sample.texts, sample.labels, strict=True) if row[1] < "f"]
    rows = [("crude oil barrels OPEC petroleum bpd crude oil output refinery", "news")]
    rows += [(text, f"news;{label}") for text, label in documents]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv("tags.csv", index=False)
    out = run_command(
        "audit", "tags.csv", "--label-separator", ";", "-m", "linear", *FAST_OPTIONS
    ).out
    assert "Row 2: may need crude (" in out and "predicted as" not in out


def test_warning_from_every_fold_is_reported_once(run_command):
    out = run_command("compare", "news.csv", "-m", "top:k=900+linear", "-o", "r", *FAST_OPTIONS).out
    for text in out, Path("r/report.html").read_text():
        assert text.count("were requested") == text.count("Other folds were similar") == 1


def test_page_shows_auto_choice_with_fold_count():
    comparison = compare_methods(SMALL_CORPUS, "auto", folds=3)
    result = replace(comparison.results[0], choices={"It chose <words>.": 2, "It chose pieces.": 1})
    page = render_page(replace(comparison, results=[result]))
    assert "It chose &lt;words&gt;. (2 of 3 folds)" in page.split('id="classes-1"')[0]


def test_error_example_shows_spreadsheet_row(run_command):
    run_command("compare", "news.csv", "-m", "top:k=3+linear", "-o", "r", *FAST_OPTIONS)
    # The first document of class b is the 13th, which the header makes row 14.
    assert f"Row 14: {SMALL_CORPUS.texts[12]}" in extract_text(Path("r/report.html").read_text())


def test_truncated_term_list_suggests_size_option(run_command):
    assert "-m auto:k=30" in run_command("select", "-m", "top:k=600").out
    assert "-m auto:k=30" not in run_command("select", "-m", "top:k=6").out


def test_tree_on_table_keeps_threshold_precision(run_command):
    rows = "".join(f"{1985 + n % 6},{'new' if n % 6 > 2 else 'old'}\n" for n in range(36))
    header = "@relation r\n@attribute year real\n@attribute age {old,new}\n"
    Path("cars.arff").write_text(f"{header}@data\n{rows}")
    run_command("compare", "cars.arff", "-m", "j48", "-o", "r", *FAST_OPTIONS)
    assert "“year” &gt; 1987?" in Path("r/report.html").read_text()


def test_auto_choice_has_one_sentence_per_metric(run_command):
    output = run_command("select", "news.csv").out
    assert re.search(r"It kept \d+ .* of the best macro F1\)\. For accuracy, it then chose", output)


@pytest.mark.parametrize(
    ("method", "advice"),
    [
        ("linear:weighting=log-tfidf", "use the weighting 'counts'"),
        ("auto:k=1,weighting=counts", "use another method"),
    ],
)
def test_negative_weights_error_suggests_valid_fix(method, advice):
    matrix = csr_array([[-1.0, 0], [0, 2]] * 4)
    weighted = Corpus([], ["a", "b"] * 4, matrix=matrix, terms=["oil", "gas"])
    with pytest.raises(WekafsError, match=advice):
        compare_methods(weighted, method, folds=2, jobs=1)
