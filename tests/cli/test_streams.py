"""Redirected output under a non-UTF-8 locale, and quoting for Windows shells."""

import os
import subprocess
import sys

import pytest

from wekafs.cli.quoting import join_for_windows

#: On Linux this selects an ASCII locale. Windows uses its code page regardless.
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.parametrize(("encoding", "expected"), [("", "ฉัน"), ("ascii", r"\u0e09\u0e31\u0e19")])
def test_piped_output_is_utf8_unless_pythonioencoding_is_set(tmp_path, encoding, expected):
    table = "corpus,ฉัน,b\n" + "".join(f"c{row},0.9{row},0.8\n" for row in range(5))
    (tmp_path / "scores.csv").write_text(table)
    environment = os.environ | ASCII_LOCALE | {"PYTHONIOENCODING": encoding}
    command = [sys.executable, "-m", "wekafs", "rank", tmp_path / "scores.csv"]
    assert expected in subprocess.check_output(command, env=environment).decode("utf-8")


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("café.csv", "w café.csv"),
        ("top:k=5+nb", "w top:k=5+nb"),
        ("{top,mrmr}:k=5+nb", 'w "{top,mrmr}:k=5+nb"'),
        ("a,b", 'w "a,b"'),
        ("R&D (old); it's.csv", 'w "R&D (old); it\'s.csv"'),
        ("@list", 'w "@list"'),
        ("C:\\my texts\\", 'w "C:\\my texts\\\\"'),
        ("$(date).csv", "& w '$(date).csv'"),
        ("%PATH%’s", "& w '%PATH%’’s'"),
        ('Vote -B "J48 -U"', "& w 'Vote -B \"J48 -U\"'"),
    ],
)
def test_arguments_are_quoted_for_cmd_and_powershell(argument, expected):
    assert join_for_windows(["w", argument]) == expected
