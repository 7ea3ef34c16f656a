"""A process-wide lock around JPype, and a JVM shutdown that respects it. Java runs unlocked.

JPype publishes the Python wrapper of a Java class before it is fully built, so a second thread that
uses the class dereferences a null pointer. A thread that is inside JPype when Python exits hangs or
aborts the process. Therefore every JPype call is made inside `hold_jpype_lock`.
"""

import atexit
import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

from wekafs.errors import WekafsError

_lock = threading.RLock()
_returned_from_java = threading.Condition(_lock)
_thread_state = threading.local()
#: The threads that have released the lock and are waiting inside a Java call.
_threads_in_java: set[int] = set()
_is_exiting = False
_is_forked = False
_owns_shutdown = False


@contextmanager
def hold_jpype_lock() -> Iterator[None]:
    """Hold the lock. This is reentrant, and also works as a decorator."""
    if _is_forked:
        raise WekafsError(
            "This process was forked from one that runs a JVM, and a JVM does not survive a fork. "
            'Use joblib, or multiprocessing.get_context("spawn").'
        )
    if getattr(_thread_state, "holds_lock", False):
        yield
        return
    try:
        _acquire_lock()
        yield
    finally:
        _release_lock()


def release_lock_during(wait: Callable[[], bool]) -> bool:
    """Release the lock during `wait`, a short Java call that passes and returns no objects."""
    _threads_in_java.add(threading.get_ident())
    try:
        _release_lock()
        return wait()
    finally:
        _acquire_lock()


def _acquire_lock() -> None:
    _lock.acquire()
    _threads_in_java.discard(threading.get_ident())
    if _is_exiting and threading.current_thread() is not threading.main_thread():
        _returned_from_java.notify()
        _release_lock()
        # Only daemon threads remain, and SystemExit terminates one silently.
        raise SystemExit
    _thread_state.holds_lock = True


def _release_lock() -> None:
    _thread_state.holds_lock = False
    # KeyboardInterrupt may have been raised before this thread acquired the lock.
    with suppress(RuntimeError):
        _lock.release()


def take_over_shutdown() -> None:
    """Disable JPype's exit handler, which would stop the JVM while other threads are using it."""
    global _owns_shutdown
    config: Any = import_module("jpype.config")
    _owns_shutdown |= config.onexit
    config.onexit = False


@atexit.register
def _handle_exit() -> None:
    global _is_exiting
    if _is_forked:
        return
    _is_exiting = True
    with hold_jpype_lock():
        _returned_from_java.wait_for(lambda: _threads_in_java <= {threading.get_ident()})
        if _owns_shutdown and sys.modules["jpype"].isJVMStarted():
            _shut_down_jvm(sys.modules["jpype"])


def _shut_down_jvm(jpype: Any) -> None:
    # The class is missing if `start_jvm` rejected a running JVM without Weka.
    with suppress(TypeError):
        if jpype.JClass("weka.classifiers.TaskThread").wouldDelayExit():
            # Let the JVM terminate with the process. Until then, it must not call into Python.
            jpype.JClass("org.jpype.ref.JPypeReferenceQueue").getInstance().stop()
            return
    # JPype acquires the GIL to free this buffer, after blocking new calls and before halting the
    # JVM. So the halt cannot catch a thread that is freeing a Java object and would never release
    # the GIL.
    barrier = jpype.nio.convertToDirectBuffer(bytearray(1))
    jpype.shutdownJVM()
    del barrier


def _disable_after_fork() -> None:
    global _is_forked
    jpype = sys.modules.get("jpype")
    if _lock.acquire(blocking=False):
        _lock.release()
        _is_forked |= jpype is not None and jpype.isJVMStarted()
    else:
        _is_forked = True
    if _is_forked and jpype is not None:
        # During garbage collection and at exit, JPype would wait for Java threads that no longer
        # exist.
        import_module("jpype.config").onexit = False  # type: ignore[attr-defined]
        gc.callbacks[:] = [f for f in gc.callbacks if getattr(f, "__module__", "") != "_jpype"]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disable_after_fork)
