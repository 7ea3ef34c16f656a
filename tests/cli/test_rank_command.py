"""``wekafs rank`` on score tables in various layouts and number formats."""

import json
import re
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

from wekafs.cli.app import program
from wekafs.evaluation.score_table import read_scores

PAPER_2 = Path(__file__).parents[2] / "experiments/published/paper2-tables14-16.csv"
CLEAN = "set,j48,smo\niris,94.5,96\nwine,90.5,98.25\nzoo,70,80.5\n"
SCORES = [[94.5, 96], [90.5, 98.25], [70, 80.5]]


def invoke_rank(*arguments):
    command = ["rank", *map(str, arguments)]
    return CliRunner().invoke(program, command, obj=program, catch_exceptions=False)


def run_rank(*arguments):
    result = invoke_rank(*arguments)
    assert result.exit_code == 0
    return result.stdout


def get_error_message(*arguments):
    result = invoke_rank(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    return result.stderr.splitlines()[-1]


def read_score_text(tmp_path, text):
    (tmp_path / "scores.csv").write_text(text)
    return read_scores(tmp_path / "scores.csv")


def test_paper_2_output_in_terminal_and_files(tmp_path):
    output = run_rank(PAPER_2, "--out", tmp_path / "new" / "out")
    assert "p = 6.657e-7" in output  # as printed in the paper
    assert max(map(len, output.splitlines())) <= 80
    written = {path.name: path.read_bytes() for path in (tmp_path / "new" / "out").iterdir()}
    assert json.loads(written.pop("ranking.json")) == json.loads(run_rank(PAPER_2, "--json"))
    assert {name: content[:4] for name, content in written.items()} == {
        "cd-diagram.svg": b"<?xm",
        "cd-diagram.pdf": b"%PDF",
        "cd-diagram.png": b"\x89PNG",
    }


def test_options_are_passed_to_significance_test():
    result = json.loads(
        run_rank(PAPER_2, "--json", "--lower-is-better", "--posthoc", "holm", "--alpha", 0.001)
    )
    assert (result["posthoc"], list(result["ranks"])[-1]) == ("holm", "tfidf-tuned")
    assert not any(pair["significant"] for pair in result["pairs"])


@pytest.mark.parametrize(("metric", "first"), [("f", "high"), ("fpr", "low")])
def test_error_rate_metrics_rank_lowest_first(tmp_path, metric, first):
    scores = ("high", 0.9), ("low", 0.1)
    rows = [
        f"{corpus},{method},counts,9,9,{score},{score}"
        for corpus in "xy"
        for method, score in scores
    ]
    header = "corpus,method,weighting,documents,tested,f,fpr"
    (tmp_path / "results.csv").write_text("\n".join([header, *rows]))
    assert json.loads(run_rank(tmp_path, "--metric", metric, "--json"))["ranks"][first] == 1


def test_sheet_and_encoding_options(tmp_path):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("F")
    for row in [["set", "año", "b"], ["x", 0.5, 0.25], ["y", 0.75, 0.5]]:
        sheet.append(row)
    workbook.save(tmp_path / "s.xlsx")
    (tmp_path / "s.csv").write_text("set,año,b\nx,0.5,0.25\ny,0.75,0.5", encoding="cp1252")
    from_workbook = run_rank(tmp_path / "s.xlsx", "--sheet", "F", "--json")
    assert from_workbook == run_rank(tmp_path / "s.csv", "--encoding", "cp1252", "--json")
    assert json.loads(from_workbook)["ranks"] == {"año": 1, "b": 2}


def test_overflowing_scores_give_one_line_error(tmp_path):
    table = "set,a,b,c\n" + "".join(f"{name},1e308,-1e308,3\n" for name in "xyz")
    (tmp_path / "s.csv").write_text(table)
    result = invoke_rank(tmp_path / "s.csv")
    assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert "'a' in row 1 is 1e+308" in result.stderr
    (tmp_path / "s.csv").write_text(table.replace("e308", "e150"))
    assert json.loads(run_rank(tmp_path / "s.csv", "--json"))["pairs"][1]["difference"] == 2e150
    run_rank(tmp_path / "s.csv", "--out", tmp_path / "out")


def test_input_is_never_overwritten(tmp_path):
    (tmp_path / "ranking.json").write_text(CLEAN)
    assert "also an input" in get_error_message(tmp_path / "ranking.json", "--out", tmp_path)
    assert (tmp_path / "ranking.json").read_text() == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        "set;j48;smo\niris;94,500;96,000\nwine;90,500;98,250\nzoo;70,000;80,500",
        "set,j48,smo\niris,94.5%,96 %\nwine,90.5%,98.25%\nzoo,70%,80.5 ± 2%",
        "set,j48,smo\niris,94.5±1.2,9.6e1\nwine, 90.5 ,98.25\nzoo,70,80.5 +/- 3",
        CLEAN + "Average,85,91.58\nAvg. rank,2,1\nwins/ties/loss,0/0/3,3/0/0\n",
        CLEAN + ",85,91.6\n",
        CLEAN + "Media,85,91.6\n",
        "Accuracy\n\n" + CLEAN + "\nSource: our runs\n",
        ",set,j48,smo\n0,iris,94.5,96\n1,wine,90.5,98.25\n2,zoo,70,80.5",
        "j48,smo,set\n94.5,96,iris\n90.5,98.25,wine\n70,80.5,zoo",
        "set,j48,Remarks,smo\niris,94.5,checked,96\nwine,90.5,,98.25\nzoo,70,,80.5",
        "run,j48,smo\n1,94.5,96\n2,90.5,98.25\n3,70,80.5\nMean,85,91.6",
        "set,j48,smo,Mean\niris,94.5,96,95.25\nwine,90.5,98.25,94.4\nzoo,70,80.5,75.25",
    ],
)
def test_layout_variants_give_same_scores(tmp_path, text):
    table = read_score_text(tmp_path, text)
    assert (table.methods, table.scores.tolist()) == (["j48", "smo"], SCORES)


def test_summary_rows_are_reported_and_similar_names_kept(tmp_path):
    assert read_score_text(tmp_path, CLEAN + "Mean,85,91.6").notes == [
        "Skipped line 5 ('Mean'), which is a summary."
    ]
    assert read_score_text(tmp_path, CLEAN + "mean-streets,85,91.6\nMedia,50,60").scores.shape == (
        5,
        2,
    )
    pooling = read_score_text(tmp_path, "set,max,min,mean\nx,0.5,0.4,0.7\ny,0.6,0.3,0.8")
    assert pooling.methods == ["max", "min", "mean"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("90.5", ""), r"no score on line 3 \('wine'\), column 'j48'"),
        (CLEAN.replace("98.25", "NaN"), r"no score on line 3 \('wine'\), column 'smo'"),
        (CLEAN.replace("98.25", "failed"), "'failed' on line 3"),
        (CLEAN.replace("96", "96%"), "percent sign, or none"),
        (CLEAN.replace("96", '"1,096"'), "decimals or thousands"),
        ("set;a;b\nx;1.096;990,5\ny;870,25;900", "decimals or thousands"),
        (CLEAN.replace("zoo", "iris"), "Lines 2 and 4 .* both named 'iris'"),
        (CLEAN.replace("wine", ""), "Line 3 .* no data set name"),
        (CLEAN.replace("j48", "smo"), "2 methods are named 'smo'"),
        (CLEAN.partition("\n")[2], "no header"),
        ("j48,smo,nb\n0.9,0.8,0.7\n0.6,0.5,0.4", "'j48', looks like scores"),
        ("j48,smo,nb\n90,80,70\n60,50,40", "'j48', looks like scores"),
        ("set,j48,smo\n", "first row must name the methods"),
        ("set,j48,smo\niris,0.9,0.8\n", "at least 2 data sets"),
    ],
)
def test_ambiguous_table_error_names_cause(tmp_path, text, message):
    (tmp_path / "scores.csv").write_text(text)
    assert re.search(message, get_error_message(tmp_path / "scores.csv"))
