"""Where tasks run: in this process, in worker processes, or on a Dask cluster.

A backend serves one run and shares nothing with others, so runs can nest and overlap.
"""

import os
import shutil
import signal
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from functools import partial
from pathlib import Path
from pickle import PickleBuffer
from typing import Any
lazy from multiprocessing.pool import ThreadPool
lazy from tempfile import mkdtemp

import cloudpickle
import numpy as np
from joblib import parallel_config
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
from joblib.parallel import ParallelBackendBase
from sklearn import config_context, get_config

from wekafs.errors import WekafsError
from wekafs.study.task import Outcome, Problem, Task
from wekafs.utils.parallel import limit_cpu_count, limit_native_threads
from wekafs.utils.warning_capture import emit_warning
from wekafs.weka.jvm.bridge import set_cancellation_event

#: One entry per method of a task, and the task's duration in seconds.
type TaskResult = tuple[list[Outcome | Problem], float]

_MIN_MEMMAP_BYTES = 1 << 20


class WorkerError(Exception):
    """A task has no result: its worker died, or it could not be serialized."""


_WORKER_DIED = "Its process died, perhaps for lack of memory. Try fewer `jobs`."
_NOT_SERIALIZABLE = "It could not be sent to a worker, or back. {}"


class Backend(ABC):
    """Runs tasks on `worker_count` workers.

    The runner submits at most `max_pending_count` tasks at a time, which bounds the memory.
    """

    worker_count: int
    max_pending_count: int

    @abstractmethod
    def submit_task(self, task: Task, *, exclusive: bool) -> Future[Any]:
        """Start `task`. `exclusive` guarantees that no other task runs until it has finished."""

    @abstractmethod
    def get_result(self, future: Future[Any]) -> TaskResult:
        """Return the result of a finished `future`, or raise `WorkerError`."""

    @abstractmethod
    def close(self) -> None:
        """Cancel the unfinished tasks, and release the workers."""


class ThreadBackend(Backend):
    """Runs tasks in this process: an exclusive one on the calling thread, the rest in a pool."""

    def __init__(self, worker_count: int) -> None:
        self.worker_count = self.max_pending_count = worker_count
        self._cancellation = threading.Event()
        self._pool: ThreadPool | None = None

    def submit_task(self, task: Task, *, exclusive: bool) -> Future[TaskResult]:
        future: Future[TaskResult] = Future()
        if exclusive or self.worker_count == 1:
            future.set_result(_run_task(task, self.worker_count))
            return future
        # Unlike ThreadPoolExecutor's, these are daemon threads, so Ctrl-C does not wait for a fit.
        self._pool = self._pool or ThreadPool(
            self.worker_count, set_cancellation_event, [self._cancellation]
        )
        self._pool.apply_async(_resolve_future, (future, partial(_run_task, task)))
        return future

    def get_result(self, future: Future[TaskResult]) -> TaskResult:
        return future.result()

    def close(self) -> None:
        self._cancellation.set()
        if self._pool is not None:
            self._pool.terminate()


class _RemoteBackend(Backend):
    """Sends tasks as cloudpickle bytes, since workers cannot import the classes of custom code."""

    def submit_task(self, task: Task, *, exclusive: bool) -> Future[bytes]:
        try:
            return self._send_task(task)
        except Exception as error:
            future: Future[bytes] = Future()
            future.set_exception(error)
            return future

    def get_result(self, future: Future[bytes]) -> TaskResult:
        try:
            return cloudpickle.loads(future.result())
        except Exception as error:
            died = self._is_worker_death(error)
            raise WorkerError(_WORKER_DIED if died else _NOT_SERIALIZABLE.format(error)) from error

    @abstractmethod
    def _send_task(self, task: Task) -> Future[bytes]: ...

    @abstractmethod
    def _is_worker_death(self, error: Exception) -> bool: ...


class ProcessBackend(_RemoteBackend):
    """Runs tasks in new loky processes, which share large arrays through memory-mapped files."""

    def __init__(self, worker_count: int) -> None:
        self.worker_count, self.max_pending_count = worker_count, 2 * worker_count
        self._directory = Path(mkdtemp(prefix="wekafs-"))
        # The views keep their arrays alive, so no other array can take the same address.
        self._stored_buffers: dict[Path, np.ndarray] = {}
        self._executor = self._start_executor()

    def _start_executor(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(
            self.worker_count,
            initializer=_initialize_worker,
            initargs=(os.getpid(), self._directory),
            env=dict.fromkeys(ParallelBackendBase.MAX_NUM_THREADS_VARS, "1"),
        )

    def _send_task(self, task: Task) -> Future[bytes]:
        buffer_paths: list[Path] = []

        def store_buffer(buffer: PickleBuffer) -> bool:
            """Write a large buffer to a file, once per run. Return True to pickle it inline."""
            view = np.frombuffer(buffer.raw(), np.uint8)
            if view.nbytes < _MIN_MEMMAP_BYTES:
                return True
            path = self._directory / f"{view.ctypes.data:x}-{view.nbytes}"
            if path not in self._stored_buffers:
                view.tofile(path)
                self._stored_buffers[path] = view
            buffer_paths.append(path)
            return False

        payload = cloudpickle.dumps((task, get_config()), 5, buffer_callback=store_buffer)
        try:
            return self._executor.submit(_run_serialized_task, payload, buffer_paths)
        except BrokenProcessPool:
            # One dead worker breaks the whole executor.
            self._executor.shutdown(kill_workers=True)
            self._executor = self._start_executor()
            return self._executor.submit(_run_serialized_task, payload, buffer_paths)

    def _is_worker_death(self, error: Exception) -> bool:
        return isinstance(error, BrokenProcessPool)

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)
        shutil.rmtree(self._directory, ignore_errors=True)


class DaskBackend(_RemoteBackend):
    """Runs tasks on the Dask cluster whose scheduler is at `address`."""

    def __init__(self, address: str) -> None:
        try:
            import dask.config
            import distributed
        except ImportError:
            raise WekafsError(
                '`scheduler` needs Dask. In the wekafs checkout, run: pip install ".[cluster]"'
            ) from None
        self._address, self._set_config = address, dask.config.set
        self._death_error = distributed.KilledWorker
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise WekafsError(f"No Dask scheduler answers at {address}: {error}") from error
        if not self._client.nthreads():
            emit_warning(f"The scheduler at {address} has no workers. Waiting for some.")
            self._client.wait_for_workers(1)
        self.worker_count = max(1, sum(self._client.nthreads().values()))
        self.max_pending_count = 2 * max(2, self.worker_count)
        self._executor = self._client.get_executor(pure=False)

    def _send_task(self, task: Task) -> Future[bytes]:
        payload = cloudpickle.dumps((task, get_config()))
        # Each task carries its data, so losing a worker loses none. Dask would warn of the size.
        with self._set_config({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            return self._executor.submit(_run_serialized_task, payload, [])

    def get_result(self, future: Future[bytes]) -> TaskResult:
        try:
            return super().get_result(future)
        except WorkerError as error:
            if self._client.status == "running" and not isinstance(error.__cause__, CancelledError):
                raise
            message = f"The connection to the scheduler at {self._address} was lost."
            raise WekafsError(message) from error.__cause__

    def _is_worker_death(self, error: Exception) -> bool:
        return isinstance(error, self._death_error)

    def close(self) -> None:
        self._client.close()


def _run_task(task: Task, cpu_count: int = 1) -> TaskResult:
    start_time = time.perf_counter()
    with limit_cpu_count(cpu_count):
        return task.run(), time.perf_counter() - start_time


def _resolve_future[T](future: Future[T], function: Callable[[], T]) -> None:
    try:
        future.set_result(function())
    except BaseException as error:
        future.set_exception(error)


def _run_serialized_task(payload: bytes, buffer_paths: list[Path]) -> bytes:
    buffers = [np.memmap(path, mode="c") for path in buffer_paths]
    task, sklearn_config = cloudpickle.loads(payload, buffers=buffers)
    # With joblib's default backend, a forest would send its trees back to the cluster, and could
    # wait there forever.
    with limit_native_threads(), parallel_config("sequential"), config_context(**sklearn_config):
        return cloudpickle.dumps(_run_task(task))


def _initialize_worker(parent_pid: int, buffer_directory: Path) -> None:
    """Leave Ctrl-C to the parent process, and clean up and exit if the parent is killed."""

    def exit_with_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(1)
        shutil.rmtree(buffer_directory, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=exit_with_parent, daemon=True).start()
