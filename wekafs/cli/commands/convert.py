"""``wekafs convert``: a saved model as a Weka model that takes raw text."""

from pathlib import Path
from typing import Any

import click

import wekafs
from wekafs.cli.command import Command
from wekafs.cli.input_options import (
    encoding_option,
    header_option,
    quotes_option,
    sheet_option,
    text_option,
)
from wekafs.cli.messages import print_notice
from wekafs.cli.options import PATH
lazy from arff_io.header import Header, format_header
lazy from wekafs.report.terminal.console import make_stdout_console
lazy from wekafs.utils.formatting import format_count
lazy from wekafs.utils.strings import escape_control_characters


@click.command(cls=Command)
@click.argument("model", type=PATH, help="A file that train wrote.")
@click.option(
    "--out", "-o", type=PATH, required=True, metavar="FILE.model", help="The file to write."
)
@click.option(
    "--test", metavar="CORPUS", help="Report how often the two models agree on these texts."
)
@text_option
@sheet_option
@encoding_option
@header_option
@quotes_option
def convert(model: Path, out: Path, **options: Any) -> None:
    """Write a saved model as a Weka model that takes raw text.

    Weka 3.8 or 3.9 runs it without Python, once the archive of weka-package is installed.
    """
    conversion = wekafs.convert_model(model, out, **options)
    for note in conversion.notes:
        print_notice(note)
    console = make_stdout_console(soft_wrap=True)
    console.print(f"Wrote {out}: {conversion.classifier}")
    console.print("Its input is an ARFF file with these attributes:")
    for line in format_header(Header("input", conversion.attributes, [])).splitlines():
        if line.startswith("@attribute"):
            console.print(escape_control_characters(line))
    if conversion.agreement is not None:
        console.print(
            f"Weka gives the same label to {round(conversion.agreement * conversion.documents):,} "
            f"of {format_count(conversion.documents, 'document')} ({conversion.agreement:.2%})."
        )
