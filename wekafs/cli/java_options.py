"""The options of every command that can start Java."""

import os
from pathlib import Path

import click

lazy from wekafs.weka.jvm import format_heap_option
lazy from wekafs.weka.jvm.addons import Addons

JAVA_OPTION_NAMES = ("heap", "packages", "jars")
JAVA_OPTIONS = (
    click.option(
        "--heap",
        metavar="SIZE",
        help="The maximum heap of each JVM, such as 4g.  [default: half the memory]",
    ),
    click.option("--packages", is_flag=True, help="Load the packages of your Weka installation."),
    click.option(
        "--jar",
        "jars",
        type=click.Path(path_type=Path),
        multiple=True,
        metavar="FILE",
        help="Load Weka classes from this jar. Repeat it for more.",
    ),
)


def configure_java(heap: str | None, packages: bool | None, jars: list[Path] | None) -> None:
    """Store the options in the environment, which worker processes inherit."""
    if heap is not None:
        format_heap_option(heap)
        os.environ["WEKAFS_HEAP"] = heap
    if packages or jars:
        Addons.from_options(packages, jars).save_to_environment()
