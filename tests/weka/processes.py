"""Run Python in a subprocess, because a process can start only one JVM, and provide a display."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from textwrap import dedent

import pytest
from support import TIMEOUT_SECONDS, require_program

needs_x11 = pytest.mark.skipif(sys.platform != "linux", reason="only X11 can lack a display")

PRELUDE = """
import os, sys
import wekafs
X, y = [[0, 1], [0, 2], [0, 3], [3, 1], [4, 2], [5, 3]] * 2, list("aaabbb") * 2
def assert_fits(classifier):
    assert classifier.fit(X, y).predict([[0, 2], [5, 2]]).tolist() == ["a", "b"]
def get_error_message(call, *arguments):
    try:
        call(*arguments)
    except wekafs.WekafsError as error:
        return str(error)
    raise AssertionError("no WekafsError was raised")
"""


@contextmanager
def start_python(directory, *arguments, **variables):
    """Run Python with `directory` as its working and home directory, and kill it on exit."""
    unset = ("XDG_CACHE_HOME", "WEKA_HOME", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    environment = {k: v for k, v in os.environ.items() if k not in unset}
    # Java reads the home directory from the user account, not from HOME.
    environment |= {"HOME": str(directory), "JAVA_TOOL_OPTIONS": f'-Duser.home="{directory}"'}
    environment |= {"USERPROFILE": str(directory), **variables}
    with subprocess.Popen(
        [sys.executable, *arguments],
        cwd=directory,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()


def run_script(directory, script, **variables):
    """Return the script's standard output and its standard error lines. It must exit with 0."""
    with start_python(directory, "-c", PRELUDE + dedent(script), **variables) as process:
        stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 0, stderr
    return stdout, filter_stderr(stderr)


def filter_stderr(stderr):
    """Drop Java's notice of JAVA_TOOL_OPTIONS, and Wine's notice of an unimplemented call."""
    benign = ("JAVA_TOOL_OPTIONS", "process group affinity failed: Call not implemented")
    return [line for line in stderr.splitlines() if not any(message in line for message in benign)]


@contextmanager
def start_display():
    """Start a private Xvfb server, and yield its display name."""
    command = [require_program("Xvfb", "xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()
