"""Starting the JVM preserves the main thread's stack size."""

import sys

import pytest
from processes import run_script

START_ON_MAIN_THREAD = "wekafs.weka.start_jvm()"
START_ON_WORKER_THREAD = "ThreadPoolExecutor().submit(wekafs.weka.start_jvm).result()"


@pytest.mark.parametrize(
    "start", [START_ON_MAIN_THREAD, START_ON_WORKER_THREAD], ids=["main thread", "worker thread"]
)
def test_multithreaded_blas_works_after_jvm_start(tmp_path, start):
    run_script(
        tmp_path,
        f"""
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np, wekafs.weka
        from threadpoolctl import threadpool_limits

        {start}
        assert_fits(wekafs.J48())
        matrix = np.random.default_rng(1).random((600, 600))
        # Even on a machine with one core.
        with threadpool_limits(2):
            assert np.allclose(np.linalg.inv(matrix) @ matrix, np.eye(600))
        """,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="Java limits the stack only on Linux")
def test_deep_recursion_respects_raised_stack_limit(tmp_path):
    run_script(
        tmp_path,
        """
        import contextlib, json, resource, wekafs.weka

        hard_limit = resource.getrlimit(resource.RLIMIT_STACK)[1]
        resource.setrlimit(resource.RLIMIT_STACK, (64 * 2**20, hard_limit))
        wekafs.weka.start_jvm()
        sys.setrecursionlimit(10**6)
        # This recurses in C beyond the default 8 MB. It may raise, but must not crash.
        with contextlib.suppress(RecursionError):
            json.loads("[" * 200_000 + "]" * 200_000)
        """,
    )
