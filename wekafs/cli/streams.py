"""Platform-independent behaviour for redirected standard output and error."""

import errno
import io
import os
import sys
from typing import Any


class _WindowsFile(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # This is how Windows reports a pipe that its reader has closed.
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
            raise


def configure_streams() -> None:
    """On Windows, make a redirected stream raise BrokenPipeError when its reader closes it."""
    for name in ("stdout", "stderr") if sys.platform == "win32" else ():
        stream = getattr(sys, name)
        # A stream that the caller replaced is left unchanged.
        if stream is not None and stream is getattr(sys, f"__{name}__") and not stream.isatty():
            stream.flush()
            file = io.BufferedWriter(_WindowsFile(stream.fileno(), "w", closefd=False))
            text = io.TextIOWrapper(file, stream.encoding, stream.errors, line_buffering=True)
            setattr(sys, name, text)
