"""Helpers that run the commands in the test's process."""

import csv

import pytest

from wekafs.cli import main

#: New documents, with cells that a spreadsheet or a terminal might interpret.
ROWS = [
    ["id", "text", "Label"],
    ["007", "Oil tankers\nand barrels of oil", "#N/A"],
    ["=1+1", "=wheat harvest", "\x1b[31m"],
    ["3", "Hello to you all", ""],
]


def write_table(path, rows, separator=","):
    with open(path, "w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


def make_command_runner(capsys):
    """Return a function that runs a command, checks its exit status, and returns its output."""

    def run_command(*arguments, status=0):
        with pytest.raises(SystemExit) as exit_info:
            main(list(arguments))
        output = capsys.readouterr()
        assert exit_info.value.code == status, output.err
        return output

    return run_command
