"""Launch Weka's Explorer as a separate Java process, with the wekafs classes available."""

import locale
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from wekafs.errors import WekafsError
from wekafs.utils.atomic_output import PathLike
from wekafs.weka.jvm.addons import Addons, Jars
from wekafs.weka.jvm.runtime import (
    build_class_path,
    build_jvm_options,
    find_java_home,
    make_missing_java_error,
)

_DISPLAY_HINT = (
    "Run it on a desktop or through ssh -X, or copy the ARFF file to a machine with Weka."
)


def get_arff_suffix(path: PathLike) -> str:
    """Return the suffix of `path`, which must be one that Weka recognizes as ARFF."""
    for suffix in (".arff", ".arff.gz"):
        if Path(path).name.endswith(suffix):
            return suffix
    raise WekafsError(f"{path} must end in .arff or .arff.gz, so that Weka recognizes the format.")


def open_explorer(
    file: PathLike | None = None,
    *,
    heap: str | None = None,
    packages: bool | None = None,
    jars: Jars = None,
) -> None:
    """Open Weka's Explorer, and wait until it is closed. It needs a display.

    Its chooser also lists FastJ48 and PaperNaiveBayes, which implement ``j48`` and ``nb``. It lists
    a class from `jars` if that class is in one of Weka's Java packages, such as
    ``weka.classifiers.trees``.

    Parameters
    ----------
    file : path, optional
        An ARFF file to load.
    heap, packages, jars
        As for `start_jvm`.
    """
    if file is not None:
        if not Path(file).is_file():
            raise WekafsError(f"There is no file {file}. `wekafs export` writes one.")
        get_arff_suffix(file)
    java = shutil.which("java", path=find_java_home() / "bin")
    if java is None:
        raise make_missing_java_error()
    addons = Addons.from_options(packages, jars)
    command = [java, *build_jvm_options(heap, addons), "weka.gui.explorer.Explorer"]
    environment = dict(os.environ)
    environment["CLASSPATH"] = os.pathsep.join(build_class_path(addons))
    if file is not None:
        # On Windows, Java arguments are limited to the system code page. Weka expands this
        # variable.
        environment["WEKAFS_FILE"] = os.path.abspath(file).removesuffix(get_arff_suffix(file))
        command.append("${WEKAFS_FILE}" + get_arff_suffix(file))
    if sys.platform not in ("win32", "darwin"):
        if not environment.get("DISPLAY"):
            raise WekafsError(
                f"The Explorer needs a display, but DISPLAY is not set. {_DISPLAY_HINT}"
            )
        if locale.setlocale(locale.LC_CTYPE) in ("C", "POSIX"):
            # Otherwise Java cannot open a file whose name is not ASCII.
            environment["LC_ALL"] = "C.UTF-8"
    # The Explorer reports errors in its window, so its output matters only if none opens.
    process = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    output = process.stdout.decode(errors="replace")
    if re.search("HeadlessException|connect to X11", output):
        display = environment.get("DISPLAY", "")
        raise WekafsError(f"The Explorer cannot open the display {display!r}. {_DISPLAY_HINT}")
    if process.returncode:
        causes = re.findall(r"(?:Error|Exception): (.+)", output)
        raise WekafsError(f"The Explorer stopped: {(causes or [f'code {process.returncode}'])[-1]}")
