"""Attribute warnings to the method that emits them, and make custom code reproducible.

Built-in methods have their own random generators and warn through `emit_warning`, so they run
concurrently with no lock. Custom code may use NumPy's global generator and `warnings.warn`, which
are process-wide, so only one thread of a process runs custom code at a time.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np

from wekafs.methods import Method
from wekafs.utils.warning_capture import record_warnings, redirect_external_warnings

# Reentrant, since custom code may start a nested run, whose custom code runs on the same thread.
_CUSTOM_CODE_LOCK = threading.RLock()


@contextmanager
def isolate_fit(method: Method) -> Iterator[list[str]]:
    """Wrap one fit of `method`. On exit, the yielded list has its distinct warning messages."""
    messages: list[str] = []
    isolation = _isolate_custom_code() if method.custom_estimators else nullcontext()
    with record_warnings() as recorded, isolation:
        yield messages
    messages += dict.fromkeys(map(str, recorded))


@contextmanager
def try_lock_custom_code() -> Iterator[bool]:
    """Reserve this process for the calling thread's custom code. Yield whether that succeeded.

    It never blocks: the thread that holds the lock may be waiting for the calling thread.
    """
    is_acquired = _CUSTOM_CODE_LOCK.acquire(blocking=False)
    try:
        yield is_acquired
    finally:
        if is_acquired:
            _CUSTOM_CODE_LOCK.release()


@contextmanager
def _isolate_custom_code() -> Iterator[None]:
    # The lock can be contended here only on a Dask worker with several threads.
    with _CUSTOM_CODE_LOCK, redirect_external_warnings():
        random_state = np.random.get_state()
        np.random.seed(1)
        try:
            yield
        finally:
            np.random.set_state(random_state)
