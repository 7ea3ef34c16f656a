"""The exceptions and warnings of wekafs, and argument validation.

A message or a note names a Python argument in backticks: `folds`, `protocol="paper"` or
`dense=True`. The command line shows these as its flags.
"""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any


class WekafsError(ValueError):
    """Invalid input or options. It is a ``ValueError``, whose message names the cause.

    The command line shows the message alone, with no traceback.
    """


class MethodError(WekafsError):
    """A custom method raised an exception, whose traceback is this error's cause."""


class InternalError(RuntimeError):
    """A bug in wekafs, with the traceback of the fold that raised it."""


class WekafsWarning(UserWarning):
    """The result is valid, but a condition may affect its interpretation."""


class ReadingWarning(WekafsWarning):
    """Some rows or files of an input were skipped. The corpus's notes also report it."""


def check_choice(name: str, value: object, choices: Iterable[str]) -> None:
    """Reject a `value` of the option `name` that is not among `choices`."""
    accepted = list(choices)
    if value not in accepted:
        raise WekafsError(f"Unknown {name} {value!r}. Choose from: {', '.join(accepted)}.")


def check_integer(name: str, value: Any, minimum: int, maximum: int | None = None) -> None:
    """Reject a `value` that is not an integer from `minimum` to `maximum`."""
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    if not is_integer or value < minimum or (maximum is not None and value > maximum):
        limits = (
            f"from {minimum} to {maximum}"
            if is_integer and value >= minimum
            else f"of {minimum} or more"
        )
        raise WekafsError(f"{name} must be an integer {limits}, not {value!r}.")


def check_range(name: str, value: Any, exclusive_minimum: float, maximum: float) -> None:
    """Reject a `value` outside the interval (`exclusive_minimum`, `maximum`]."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not exclusive_minimum < float(value) <= maximum
    ):
        raise WekafsError(
            f"{name} must be above {exclusive_minimum:g} and at most {maximum:g}, not {value!r}."
        )


def check_boolean(name: str, value: Any) -> bool:
    """Reject a `value` that is not a boolean: the string "no" would be truthy."""
    if value not in (True, False):
        raise WekafsError(f"{name} must be true or false, not {value!r}.")
    return bool(value)
