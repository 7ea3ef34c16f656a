"""Notes, warnings and progress, which go to standard error."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import click
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

lazy from wekafs.report.terminal.console import make_stderr_console

# Messages quote users' text as repr does. Matching it keeps its backticks from becoming flags.
_QUOTED = r"""(?<![^\s(\[])(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)"""
_ARGUMENT = re.compile(rf"`(\w+)(?:=([^`]+))?`|{_QUOTED}")
_SHELL_METACHARACTERS = ";|\\ #&"


def format_as_flags(message: str, program: click.Group | None = None) -> str:
    """Replace the backticked Python arguments in a library `message` with flags of `program`.

    `program` defaults to the running one, which `main` stores as the context's ``obj``.

    >>> from wekafs.cli.app import program
    >>> format_as_flags('`protocol="paper"` takes no `test`, and `cv=False` no `folds`.', program)
    '--protocol paper takes no --test, and --no-cv no --folds.'
    >>> format_as_flags("Give `text` as one of '`test`', 'body'.", program)
    "Give --text as one of '`test`', 'body'."
    """
    commands = (program or click.get_current_context().obj).commands.values()
    parameters = (parameter for command in commands for parameter in command.params)
    option_by_name = {
        option.name: option for option in parameters if isinstance(option, click.Option)
    }

    def format_flag(match: re.Match[str]) -> str:
        option, value = option_by_name.get(match[1]), match[2]
        if option is None:
            return match[0]
        if value == "False" and option.secondary_opts:
            return option.secondary_opts[0]
        name = max(option.opts, key=len)
        if value in (None, "True"):
            return name
        unquoted = value.strip("\"'")
        # A shell would interpret an unquoted ;, | or #.
        return f"{name} {value if set(unquoted) & set(_SHELL_METACHARACTERS) else unquoted}"

    return _ARGUMENT.sub(format_flag, message)


def print_notice(message: str) -> None:
    """Print a note on standard error, which leaves standard output to the result."""
    make_stderr_console(soft_wrap=True).print(format_as_flags(message))


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


@contextmanager
def show_progress(title: str) -> Iterator[Callable[..., None]]:
    """Yield a progress callback that draws a bar, or logs every 10 s if stderr is no terminal."""
    console = make_stderr_console()
    columns = (title, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.description}")
    last_log_time = time.monotonic()

    def update_progress(completed: int, total: int, seconds_left: float | None = None) -> None:
        nonlocal last_log_time
        remaining = f"{timedelta(seconds=round(seconds_left))} left" if seconds_left else ""
        bar.update(task, completed=completed, total=total, description=remaining)
        if not console.is_terminal and time.monotonic() - last_log_time > 10:
            last_log_time = time.monotonic()
            console.print(f"{title} {completed}/{total} {remaining}".strip())

    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        yield update_progress
