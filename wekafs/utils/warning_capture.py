"""Emit and record the package's warnings per context, not per process.

`warnings.catch_warnings` replaces process-wide state unless Python runs with
``-X context_aware_warnings``, so concurrent folds would record each other's warnings.
"""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from wekafs.errors import WekafsWarning

_PACKAGE_PREFIX = f"{Path(__file__).parents[1]}{os.sep}"
_recorded: ContextVar[list[Warning] | None] = ContextVar("recorded_warnings", default=None)


def emit_warning(message: str | Warning, category: type[Warning] = WekafsWarning) -> None:
    """Pass a warning to the innermost `record_warnings` block, or else to `warnings.warn`.

    The warning's location is the first caller outside the package.
    """
    warning = message if isinstance(message, Warning) else category(message)
    if (recorded := _recorded.get()) is None:
        warnings.warn(warning, stacklevel=2, skip_file_prefixes=(_PACKAGE_PREFIX,))
    else:
        recorded.append(warning)


@contextmanager
def record_warnings() -> Iterator[list[Warning]]:
    """Collect the `emit_warning` calls of the current context. Reentrant and thread-safe.

    Examples
    --------
    >>> with record_warnings() as recorded:
    ...     emit_warning("The vocabulary is small.")
    >>> recorded
    [WekafsWarning('The vocabulary is small.')]
    """
    recorded: list[Warning] = []
    with _recorded.set(recorded):
        yield recorded


@contextmanager
def redirect_external_warnings() -> Iterator[None]:
    """Also pass this context's `warnings.warn` calls to the enclosing `record_warnings` block.

    This replaces the process-wide filters until the block exits, so only one thread may use it at
    a time. Warnings from other threads are still displayed.
    """
    show_warning = warnings.showwarning

    def route_warning(message: Any, *args: Any, **kwargs: Any) -> None:
        if (recorded := _recorded.get()) is None:
            show_warning(message, *args, **kwargs)
        else:
            recorded.append(message)

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = route_warning
        yield
