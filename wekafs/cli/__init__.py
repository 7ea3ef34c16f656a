"""The command line. Heavy libraries are imported lazily, when a command runs."""

from wekafs.cli.app import main

__all__ = ["main"]
