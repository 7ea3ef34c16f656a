"""`wekafs audit` on a spreadsheet with blank, unlabelled and multi-line rows."""

import csv
import json
from datetime import datetime
from functools import partial
from pathlib import Path

import openpyxl
import pytest
from command_support import make_command_runner, write_table

from wekafs import WekafsError, audit_corpus, load_corpus, write_audit

SAMPLE = load_corpus()
STORIES = [
    row
    for row in zip(SAMPLE.texts, SAMPLE.labels, strict=True)
    if row[1] in ("acq", "crude", "sugar")
]
MISLABELLED_TEXT = "=sugar quotas\nfor sugar bags in Brazil \x1b[31m"
ROWS = [
    ["id", "label", "text", "day"],
    ["1", "", "Not yet labelled", "2024-01-01"],
    ["2", "acq", "A bid\non two lines", "2024-01-02"],
    [],
    ["3", "crude", MISLABELLED_TEXT, "2024-03-04"],
    *([str(number), label, text, "2024-05-06"] for number, (text, label) in enumerate(STORIES, 4)),
    ["999", "acq", "Shares of Zenith were bought", ""],
    ["1000", "crude", "Shares of Zenith were bought.", ""],
]


@pytest.fixture
def run_wekafs(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table("in.csv", ROWS)
    return partial(make_command_runner(capsys), "audit", "-m", "linear")


def test_row_numbers_match_spreadsheet(run_wekafs):
    result = json.loads(run_wekafs("in.csv", "--json", "--top", "2", "-o", "out.csv").out)
    first = result["suspects"][0]
    assert (first["row"], first["label"], first["suggested"]) == (5, "crude", "sugar")
    assert first["columns"] == {"id": "3", "text": MISLABELLED_TEXT, "day": "2024-03-04"}
    assert [entry["row"] for entry in result["conflicts"][0]] == [len(ROWS) - 1, len(ROWS)]
    with open("out.csv", newline="", encoding="utf-8-sig") as file:
        header, first_row, _ = csv.reader(file)
    assert header == ["row", "label", "suggested", "chance", "words", "id", "text", "day"]
    assert first_row[:3] + first_row[5:] == [
        "5",
        "crude",
        "sugar",
        "3",
        f"'{MISLABELLED_TEXT}",
        "2024-03-04",
    ]


def test_workbook_has_every_finding_and_keeps_cell_types(run_wekafs):
    output = run_wekafs("in.csv", "-o", "out.xlsx").out
    assert "Row 5: crude, but predicted as sugar" in output and "\x1b" not in output
    workbook = openpyxl.load_workbook("out.xlsx")
    assert workbook.sheetnames == ["Suspects", "Conflicts", "Blurred classes", "Giveaways"]
    first_row = workbook["Suspects"][2]
    assert (first_row[5].value, first_row[6].data_type, first_row[7].value) == (
        3,
        "s",
        datetime(2024, 3, 4),
    )
    assert [row[3] for row in workbook["Conflicts"].values] == ["id", 999, 1000]
    assert ("sugar", "sugar") in [row[:2] for row in workbook["Giveaways"].values]


def test_directory_suspects_are_identified_by_filename(run_wekafs):
    for number, (text, label) in enumerate([*STORIES[::2], (MISLABELLED_TEXT, "crude")]):
        Path("mail", label).mkdir(parents=True, exist_ok=True)
        Path("mail", label, f"{number}.txt").write_text(text)
    (first,) = json.loads(run_wekafs("mail", "--json", "--top", "1").out)["suspects"]
    assert first["columns"]["file"] == f"crude/{number}.txt"


def test_output_never_overwrites_corpus(run_wekafs):
    before = Path("in.csv").read_bytes()
    run_wekafs("in.csv", "-o", "in.csv", status=1)
    assert "must end in .csv or .xlsx" in run_wekafs("in.csv", "-o", "out.txt", status=1).err
    with pytest.warns(UserWarning, match="no label"), pytest.raises(WekafsError):
        write_audit(audit_corpus("in.csv", "linear"), "in.csv")
    assert Path("in.csv").read_bytes() == before
