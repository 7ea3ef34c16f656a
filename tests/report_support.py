"""Shared helpers for tests of commands and reports."""

import csv
import random

import pytest

from wekafs.cli import main
from wekafs.corpus import Corpus

ADVERSARIAL_LABELS = [
    "<script>alert(1)</script>",
    "=1+1",
    "50%_a",
    '[bold]"><img src=x>',
    r"\input{x} $a^b$ #&~",
    "*a--b|`{{7*7}}",
    "Ärger łąka 中文 😀",
]


def run_cli(capsys, *arguments):
    """Run the CLI. Return its exit code, its stdout, and its stderr joined into one line."""
    with pytest.raises(SystemExit) as exit_info:
        main([str(argument) for argument in arguments])
    captured = capsys.readouterr()
    return exit_info.value.code, captured.out, " ".join(captured.err.split())


def make_synthetic_corpus(labels, class_size=6, seed=0, name="made-up", noisy_count=1):
    """Class n has the term markn; its first `noisy_count` documents have that of class n + 1."""
    rng = random.Random(seed)
    texts = [
        f"mark{(n + (index < noisy_count)) % len(labels)} "
        + " ".join(f"noise{rng.randrange(60)}" for _ in range(4))
        for n in range(len(labels))
        for index in range(class_size)
    ]
    return Corpus(texts, [label for label in labels for _ in range(class_size)], name)


def write_corpus_csv(corpus, path):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(
            [("text", "label"), *zip(corpus.texts, corpus.labels, strict=True)]
        )
    return path


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
