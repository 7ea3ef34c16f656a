"""Load Java classes by name, starting the JVM on demand."""

from functools import cache
from typing import Any

lazy import jpype

from wekafs.weka.jvm.jpype_lock import hold_jpype_lock
from wekafs.weka.jvm.startup import is_jvm_ready, start_jvm


def java_class(name: str) -> Any:
    """Return the class with the fully qualified `name`. Hold the JPype lock while using it."""
    with hold_jpype_lock():
        if not is_jvm_ready():
            start_jvm()
        return _load_class(name)


@cache
def _load_class(name: str) -> Any:
    return jpype.JClass(name)
