"""User-supplied Java code: installed Weka packages and jars, loaded only on request.

The request is stored in environment variables, so that worker processes inherit it.
"""

import os
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from wekafs.errors import WekafsError, check_boolean
from wekafs.utils.atomic_output import PathLike

type Jars = PathLike | Iterable[PathLike] | None


@dataclass(frozen=True)
class Addons:
    #: The user's WEKA_HOME, if its packages are to be loaded.
    home: Path | None = None
    jars: tuple[Path, ...] = ()

    @classmethod
    def from_options(cls, packages: bool | None = None, jars: Jars = None) -> Addons:
        """Validate `packages` and `jars`, which default to WEKAFS_PACKAGES and WEKAFS_JARS."""
        if packages is None:
            value = os.environ.get("WEKAFS_PACKAGES") or "0"
            if value not in ("0", "1"):
                raise WekafsError(f"WEKAFS_PACKAGES must be 1 or 0, not {value!r}.")
            packages = value == "1"
        if jars is None:
            jars = filter(None, os.environ.get("WEKAFS_JARS", "").split(os.pathsep))
        files = [jars] if isinstance(jars, str | os.PathLike) else jars
        home = _find_user_weka_home() if check_boolean("`packages`", packages) else None
        return cls(home, tuple(dict.fromkeys(map(_check_jar, files))))

    def save_to_environment(self) -> None:
        """Store this request in the environment, for this process and its children."""
        values = {
            "WEKAFS_PACKAGES": "1" * (self.home is not None),
            "WEKAFS_JARS": os.pathsep.join(map(str, self.jars)),
        }
        for name, value in values.items():
            if value or name in os.environ:
                os.environ[name] = value

    def get_jar_fingerprints(self) -> list[tuple[str, int, int]]:
        """Return each jar's path, size and mtime, so that a rebuild invalidates checkpoints."""
        return [(str(jar), jar.stat().st_size, jar.stat().st_mtime_ns) for jar in self._list_jars()]

    def contains_class(self, name: str) -> bool:
        """Return whether any jar contains the class `name`, without starting Java."""
        return any(
            name in _get_cached_classes(*fingerprint) for fingerprint in self.get_jar_fingerprints()
        )

    def list_classes(self) -> set[str]:
        """Return the fully qualified names of the classes in all jars."""
        fingerprints = self.get_jar_fingerprints()
        return {name for fingerprint in fingerprints for name in _get_cached_classes(*fingerprint)}

    def _list_jars(self) -> list[Path]:
        return [*self.jars, *sorted(self.home.glob("packages/**/*.jar") if self.home else ())]


NO_ADDONS = Addons()


def list_jar_classes(jar: PathLike) -> list[str]:
    """Return the fully qualified names of the classes in `jar`."""
    with zipfile.ZipFile(jar) as archive:
        class_files = [name for name in archive.namelist() if name.endswith(".class")]
    return [name.removesuffix(".class").replace("/", ".") for name in class_files]


@cache
def _get_cached_classes(jar: str, *file_version: int) -> frozenset[str]:
    # Weka skips a package's corrupt jar, and prints a warning.
    return frozenset(list_jar_classes(jar) if zipfile.is_zipfile(jar) else ())


def _find_user_weka_home() -> Path:
    home = Path(os.environ.get("WEKA_HOME") or Path.home() / "wekafiles").resolve()
    if not any(home.glob("packages/*/Description.props")):
        raise WekafsError(
            f"`packages` finds no Weka package in {home / 'packages'}. Install one with the "
            "package manager of your Weka, or set WEKA_HOME to its wekafiles directory."
        )
    return home


def _check_jar(file: PathLike) -> Path:
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise WekafsError(f"There is no file {file}.")
    if os.pathsep in str(path):
        raise WekafsError(f"Java cannot load {path}, because the path contains {os.pathsep!r}.")
    try:
        if list_jar_classes(path):
            return path
    except zipfile.BadZipFile:
        pass
    raise WekafsError(
        f"{file} is not a jar of Java classes. If it is a Weka package, install it with the "
        "package manager of your Weka, and use `packages=True`."
    )
