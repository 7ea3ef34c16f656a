"""``wekafs weka-package``: the Java classes as a package for your own Weka."""

from pathlib import Path

import click

import wekafs
from wekafs.cli.command import Command
from wekafs.cli.options import PATH
lazy from wekafs.report.terminal.console import make_stdout_console


@click.command("weka-package", cls=Command)
@click.option(
    "--out", "-o", type=PATH, required=True, metavar="FILE.zip", help="The file to write."
)
def weka_package(out: Path) -> None:
    """Write a package for Weka 3.8 or 3.9, which adds our classifiers and runs converted models."""
    wekafs.write_weka_package(out)
    make_stdout_console(soft_wrap=True).print(
        f"Wrote {out}. Install it with Tools > Package manager > File/URL, and restart Weka."
    )
