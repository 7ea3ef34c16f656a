"""External test dependencies: Debian's jars, programs and the real corpora."""

import os
import shutil
import time
from pathlib import Path

import pytest

#: Far longer than any wait takes; only a hang reaches it.
TIMEOUT_SECONDS = 180


def skip_or_fail(reason):
    """Skip on a user's machine; fail in CI, where every reference must be present."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def require_file(path, package):
    if not Path(path).exists():
        skip_or_fail(f"needs {path}, from Debian's package {package}")
    return Path(path)


def require_program(name, package):
    return shutil.which(name) or skip_or_fail(f"needs {name}, from Debian's package {package}")


def require_corpus(archive):
    return _require_in_directory("WEKAFS_DATA", archive)


def require_case(name):
    return _require_in_directory("WEKAFS_CASES", name)


def _require_in_directory(variable, name):
    path = Path(os.environ.get(variable, "")) / name
    if not path.is_file():
        skip_or_fail(f"needs {name} in the directory that {variable} names")
    return path


def wait_until(condition, process=None):
    """Poll `condition`. Fail on timeout, or if `process` exits first."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline and (process is None or process.poll() is None)
        time.sleep(0.05)
