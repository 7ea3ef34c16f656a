"""Checks for common usage errors that would overwrite a file or give a misleading message."""

import os
from collections.abc import Iterable
from pathlib import Path

from wekafs.errors import WekafsError
from wekafs.registry import CLASSIFIER_ENTRIES, WHOLE_METHOD_ENTRIES
lazy from wekafs.corpus.readers.formats import TABLE_SUFFIXES

_REPORT_SUFFIXES = (".html", ".tex", ".pdf", ".png", ".svg")


def _has_table_suffix(path: Path) -> bool:
    return path.suffix.lower() in (*TABLE_SUFFIXES, ".arff")


def reject_file_as_directory(out: Path) -> None:
    if (_has_table_suffix(out) or out.suffix.lower() in _REPORT_SUFFIXES) and not os.path.isdir(
        out
    ):
        raise WekafsError(
            f"--out must be a directory, but {out} has the file extension {out.suffix!r}. "
            "Example: --out results."
        )


def reject_table_as_model(out: Path) -> None:
    """Reject a table's filename, probably that of the data to label. ".json" is ambiguous."""
    if _has_table_suffix(out) and out.suffix.lower() != ".json":
        raise WekafsError(
            f"train writes a model, and {out} looks like a table. Use a name such as "
            "-o news.wekafs, and then label the table with wekafs predict."
        )


def reject_method_as_corpus(corpora: Iterable[str]) -> None:
    for name in corpora:
        if name.lower() in CLASSIFIER_ENTRIES | WHOLE_METHOD_ENTRIES and not os.path.exists(name):
            raise WekafsError(f"{name} is a method. Each method needs its own -m, as in -m {name}.")


def reject_text_as_input(source: str) -> None:
    looks_like_path = Path(source).suffix[1:].isalnum() or "/" in source or os.sep in source
    if " " in source and not looks_like_path and not os.path.exists(source):
        raise WekafsError(
            f"There is no file or directory named {source!r}. To label texts from standard input, "
            "omit the filename."
        )
