"""``wekafs gui``: Weka's Explorer, with no Java to install."""

from pathlib import Path

import click

from wekafs.cli.command import Command
from wekafs.cli.java_options import JAVA_OPTIONS
from wekafs.cli.options import PATH, add_options
lazy from wekafs.weka.explorer import open_explorer


@click.command(cls=Command)
@click.argument(
    "file",
    type=PATH,
    required=False,
    metavar="[FILE.arff]",
    help="The file to open, as from export.",
)
@add_options(*JAVA_OPTIONS)
def gui(file: Path | None = None) -> None:
    """Open Weka's Explorer, with FastJ48 and PaperNaiveBayes among its classifiers."""
    open_explorer(file)
