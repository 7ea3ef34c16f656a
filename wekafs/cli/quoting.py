"""Shell quoting for suggested commands, so that no argument is interpreted by the shell."""

import re
import shlex
import sys
from collections.abc import Sequence

_NEEDS_NO_QUOTES = re.compile(r"--?[a-z-]+|[\w./][\w./:+=-]*")
# Inside double quotes, cmd or PowerShell interprets these. PowerShell also accepts curly quotes.
_EXPANDED_IN_DOUBLE_QUOTES = re.compile(r'[$`%"“”„]')
_SINGLE_QUOTE = re.compile(r"['‘’‚‛]")


def join_command(arguments: Sequence[str]) -> str:
    return join_for_windows(arguments) if sys.platform == "win32" else shlex.join(arguments)


def join_for_windows(arguments: Sequence[str]) -> str:
    """Quote for cmd and PowerShell at once or, if no quoting suits both, for PowerShell.

    Examples
    --------
    >>> print(join_for_windows(["wekafs", "compare", "my mail.csv", "-m", "{nb,smo}"]))
    wekafs compare "my mail.csv" -m "{nb,smo}"

    A command for PowerShell alone begins with its call operator, a syntax error in cmd:

    >>> print(join_for_windows(["wekafs", "compare", "it's $5.csv"]))
    & wekafs compare 'it''s $5.csv'
    """
    suits_both = not any(map(_EXPANDED_IN_DOUBLE_QUOTES.search, arguments))
    quote = _quote_for_cmd_and_powershell if suits_both else _quote_for_powershell
    line = " ".join(
        argument if _NEEDS_NO_QUOTES.fullmatch(argument) else quote(argument)
        for argument in arguments
    )
    return line if suits_both else f"& {line}"


def _quote_for_cmd_and_powershell(argument: str) -> str:
    # A backslash would escape the closing quote.
    return '"' + re.sub(r"\\+\Z", r"\g<0>\g<0>", argument) + '"'


def _quote_for_powershell(argument: str) -> str:
    return "'" + _SINGLE_QUOTE.sub(r"\g<0>\g<0>", argument) + "'"
