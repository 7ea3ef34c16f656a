"""``wekafs curve`` and `score_curve`."""

import html
import json
import os
import random
from dataclasses import replace

import numpy as np
import pytest
from report_support import make_synthetic_corpus, read_rows, run_cli, write_corpus_csv
from sklearn.feature_selection import SelectKBest, chi2

from wekafs import Corpus, compare_methods, load_corpus
from wekafs.evaluation.curve import score_curve
from wekafs.report.curve import summarize_curve, write_points
from wekafs.selection import compact
from wekafs.selection.elimination import rank_terms

CLEAN = make_synthetic_corpus("abcd", class_size=12, noisy_count=0)


@pytest.mark.parametrize("on_test_set", [False, True])
def test_each_point_equals_the_result_of_compare_methods(on_test_set):
    sample = load_corpus()
    corpus = sample.take(range(0, 400, 3))
    split_options = (
        {"test": sample.take(range(1, 400, 3))} if on_test_set else {"folds": 2, "repeats": 2}
    )
    methods = ["compact", "compact:class_weight=balanced+nb", "top:score=chi2", "top:K=7"]
    curve = score_curve(corpus, methods, sizes=[30, 4], **split_options)
    names = [point.result.method for point in curve.points]
    assert names == [
        *(f"compact:k={k}+linear" for k in (4, 30)),
        *(f"compact:class_weight=balanced,k={k}+nb" for k in (4, 30)),
        *(f"top:score=chi2,k={k}+linear" for k in (4, 30)),
        *("top:K=7+linear", "linear", "nb"),
    ]
    compared = compare_methods(corpus, names, **split_options).results
    for point, result in zip(curve.points, compared, strict=True):
        assert np.array_equal(point.result.predicted, result.predicted)
        assert point.result.chosen_terms == result.chosen_terms


RANKED_ROW_COUNTS = []


def rank_and_record(counts, *args):
    RANKED_ROW_COUNTS.append(counts.shape[0])
    return rank_terms(counts, *args)


def test_compact_ranks_once_per_fold(monkeypatch):
    monkeypatch.setattr(compact, "rank_terms", rank_and_record)
    RANKED_ROW_COUNTS.clear()
    score_curve(CLEAN, ["compact", "compact+nb"], sizes=[1, 2, 4, 8], folds=3, jobs=1)
    assert RANKED_ROW_COUNTS == [32, 32, 32]


def test_random_labels_score_at_chance():
    rng = random.Random(1)
    texts = [" ".join(f"w{rng.randrange(600)}" for _ in range(40)) for _ in range(120)]
    curve = score_curve(Corpus(texts, list("ab") * 60), ["compact"], sizes=[40], folds=4)
    # Chance is 0.5 with a standard error of 0.046. Terms chosen on all documents give about 0.9.
    assert curve.score(curve.points[0]) < 0.68


def test_smallest_point_respects_the_tolerance():
    # Three marker terms separate four classes; two leave a pair confused, for a macro F1 of 2/3.
    strict = score_curve(CLEAN, SelectKBest(chi2), sizes=[1, 2, 3, 4], folds=3)
    assert (strict.smallest.k, strict.score(strict.smallest)) == (3, 1)
    assert score_curve(CLEAN, "top", sizes=[1, 2, 3], folds=3, tolerance=0.4).smallest.k == 2
    too_few = score_curve(CLEAN, "top", sizes=[1], folds=3)
    assert summarize_curve(too_few).startswith(
        "No selection keeps Macro F1 within 0.01 of the best"
    )


def test_command_outputs_table_json_and_plot(capsys, tmp_path):
    # Windows allows no angle brackets in a file's name.
    name = "$5 & $9" if os.name == "nt" else "$5 & <b>$9"
    corpus = write_corpus_csv(CLEAN, tmp_path / f"{name}.csv")
    arguments = ("curve", corpus, "--folds", 3, "-m", "top", "-m", "boosted-c45")
    code, out, _ = run_cli(capsys, *arguments, "-o", tmp_path / "curve.svg")
    assert code == 0
    assert "The smallest vocabulary that keeps Macro F1 within 0.01" in " ".join(out.split())
    plot = (tmp_path / "curve.svg").read_text()
    assert all(text in plot for text in (html.escape(name), "top+linear", "linear, all terms"))
    output = json.loads(run_cli(capsys, *arguments, "--json", "--metric", "accuracy")[1])
    # The default sizes stay below the vocabulary size, which is at most 64.
    assert [point["k"] for point in output["points"]] == [2, 5, 10, 25, 50, None, None]
    assert all(point["score"] == point["accuracy"] for point in output["points"])
    assert output["smallest"]["method"] == "boosted-c45+linear"


def test_default_sizes_are_below_every_folds_vocabulary_size():
    # The corpus has 54 terms, and each half of it under 50.
    *sized_points, all_terms = score_curve(
        make_synthetic_corpus("abc", class_size=12), "top", folds=2
    ).points
    assert 25 < all_terms.result.terms < 50 < len(all_terms.result.counts.terms)
    assert [point.k for point in sized_points] == [2, 5, 10, 25]


def test_skipped_size_is_not_displayed_as_failed(capsys, tmp_path):
    corpus = write_corpus_csv(CLEAN, tmp_path / "c.csv")
    methods = "-m", "top", "-m", "top+linear:ngrams=2"
    code, out, _ = run_cli(capsys, "curve", corpus, *methods, "--folds", 3)
    row = next(line.split() for line in out.splitlines() if line.startswith("100 "))
    assert (code, row[1]) == (0, "-")
    assert "too few terms for that k" in out


def test_points_csv_aligns_corpora_with_different_metrics(tmp_path):
    multilabel = replace(CLEAN, name="tagged", labels=[(label, "z") for label in CLEAN.labels])
    curves = score_curve([CLEAN, multilabel], "top", sizes=[3], folds=2)
    write_points(tmp_path / "points.csv", curves)
    rows = [row for row in read_rows(tmp_path / "points.csv") if row["k"]]
    assert [(row["terms"], bool(row["hamming_loss"])) for row in rows] == [
        ("3.0", False),
        ("3.0", True),
    ]


def test_failing_selector_does_not_affect_the_others(capsys, tmp_path):
    corpus = write_corpus_csv(CLEAN, tmp_path / "c.csv")
    methods = ("-m", "compact:class_weight=odd", "-m", "top")
    code, out, err = run_cli(capsys, "curve", corpus, *methods, "--sizes", "2, 4", "--folds", 2)
    assert code == 1
    assert err.count("class_weight must be") == 1
    assert "top:k=4+linear" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "plot.gif"], "Choose from: .svg, .pdf, .png"),
        (["-o", "c.csv"], "is also an input"),
        (["--sizes", "ten"], "takes integers"),
        (["--sizes", "0"], "1 or more"),
        (["--sizes", ""], "no sizes"),
        (["--sizes", "5000"], "exceeds the"),
        (["--sizes", "5", "-m", "top:k=3"], "sizes cannot apply"),
        (["--tolerance", "1"], "0.01 is one point"),
        (["-m", "top", "-m", "top+linear"], "2 methods are called top+linear"),
        (["-m", "top:score=odd"], "Unknown score"),
    ],
)
def test_invalid_arguments_exit_with_an_error(capsys, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_corpus_csv(CLEAN, tmp_path / "c.csv")
    code, out, err = run_cli(capsys, "curve", "c.csv", "--folds", 2, *arguments)
    assert (code, out) == (1, "")
    assert message in err
