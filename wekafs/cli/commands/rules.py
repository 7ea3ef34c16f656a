"""``wekafs rules``: a short rule of real words for each class."""

from typing import Any

import click

import wekafs
from wekafs.cli.command import Command
from wekafs.cli.input_options import FILE_OPTIONS
from wekafs.cli.messages import print_json, print_notice, show_progress
from wekafs.cli.options import (
    FOLD_OPTIONS,
    TEST_SET_OPTIONS,
    add_options,
    corpus_argument,
    jobs_option,
    json_option,
)
from wekafs.cli.text_options import STEM_OPTIONS
from wekafs.errors import check_choice
from wekafs.presets import MAX_RULE_TERMS
lazy from wekafs.report.terminal.console import make_stdout_console
lazy from wekafs.report.terminal.rules import format_queries, show_rules


@click.command(cls=Command)
@corpus_argument
@click.option(
    "--format",
    "output_format",
    metavar="NAME",
    help="text to read the rules, or lucene or sql to run them.  [default: text]",
)
@click.option(
    "--max-terms",
    type=int,
    metavar="N",
    help="The maximum number of terms per rule, up to 100. The forms of one stem count once.  "
    f"[default: {MAX_RULE_TERMS}]",
)
@click.option(
    "--min-precision",
    type=float,
    metavar="P",
    help="The precision that a rule must reach on its training documents, such as 0.9. A class "
    "gets no rule if none does.  [default: maximize F1]",
)
@jobs_option
@json_option
@add_options(*FOLD_OPTIONS, *TEST_SET_OPTIONS, *FILE_OPTIONS, *STEM_OPTIONS)
def rules(
    corpus: str | None = None, output_format: str = "text", as_json: bool = False, **options: Any
) -> None:
    """Learn a short rule for each class, to read or to run in SQL or Lucene.

    A rule is made of real words, such as (refund AND NOT item) OR chargeback. The SQL is a
    condition on a column named text, for DuckDB and PostgreSQL. --json gives all three formats.
    """
    check_choice("format", output_format, ("text", "lucene", "sql"))
    with show_progress("Learning rules") as progress:
        rule_set = wekafs.learn_rules(corpus, progress=progress, **options)
    if as_json:
        print_json(rule_set.to_json())
    elif output_format == "text":
        show_rules(make_stdout_console(), rule_set)
    else:
        # As bytes, since a console would wrap the lines and escape what its encoding lacks.
        click.echo(format_queries(rule_set, output_format).encode())
    for note in rule_set.notes:
        print_notice(note)
