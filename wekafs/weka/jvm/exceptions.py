"""Translate Java exceptions: invalid input into `WekafsError`, and bugs into `JavaError`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wekafs.errors import WekafsError
from wekafs.weka.jvm.addons import list_jar_classes
from wekafs.weka.jvm.class_loading import java_class
from wekafs.weka.jvm.jpype_lock import hold_jpype_lock
from wekafs.weka.jvm.runtime import WEKAFS_JAR

#: These are never used to report invalid input.
_BUG_EXCEPTIONS = (
    "Error",
    "ArithmeticException",
    "ArrayStoreException",
    "ClassCastException",
    "IndexOutOfBoundsException",
    "NegativeArraySizeException",
    "NullPointerException",
)


class JavaError(RuntimeError):
    """A bug in the Java code of wekafs or Weka. ``__cause__`` contains the Java stack trace."""


class JavaStackTrace(Exception):
    """Java's stack trace as text, which can be printed and pickled without a JVM."""


@contextmanager
def guard_java_calls(name: str) -> Iterator[None]:
    """Hold the JPype lock, and translate Java exceptions into one-line errors that cite `name`."""
    with hold_jpype_lock():
        throwable_class = java_class("java.lang.Throwable")
        out_of_memory_class = java_class("java.lang.OutOfMemoryError")
        try:
            try:
                yield
            except out_of_memory_class:
                megabytes = java_class("java.lang.Runtime").getRuntime().maxMemory() >> 20
                raise WekafsError(
                    f"{name} ran out of Java memory ({megabytes} MB). Increase it, for example to "
                    "8g, with `heap` or the environment variable WEKAFS_HEAP."
                ) from None
            except throwable_class as throwable:
                raise _translate_exception(name, throwable) from capture_stack_trace(throwable)
        except Exception as error:
            # Formatting the Java exception later would call JPype without the lock.
            if isinstance(error.__context__, throwable_class):
                error.__context__ = None
            raise


def capture_stack_trace(throwable: Any) -> JavaStackTrace:
    return JavaStackTrace(str(throwable.stacktrace()).rstrip())


def get_message_line(throwable: Any) -> str:
    return str(throwable.getMessage() or "").strip().partition("\n")[0].strip()


def _translate_exception(name: str, throwable: Any) -> Exception:
    class_name, message = str(throwable.getClass().getName()), get_message_line(throwable)
    if _is_bug(throwable):
        return JavaError(f"{name} failed with {class_name}" + (f": {message}" if message else "."))
    return WekafsError(f"{name}: {message or class_name}")


def _is_bug(throwable: Any) -> bool:
    if isinstance(throwable, tuple(java_class(f"java.lang.{name}") for name in _BUG_EXCEPTIONS)):
        return True
    # Python validates all input to the wekafs classes, so any exception from them is a bug.
    callers = (str(frame.getClassName()) for frame in throwable.getStackTrace())
    thrower = next((name for name in callers if name.startswith("weka.")), None)
    if thrower in list_jar_classes(WEKAFS_JAR):
        return True
    return throwable.getCause() is not None and _is_bug(throwable.getCause())
