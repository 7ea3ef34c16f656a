"""Compile the jar that the package ships: python java/build.py (needs a JDK)."""

import hashlib
import os
import subprocess
import tempfile
import zipfile
from pathlib import Path

from wekafs.utils.atomic_output import open_atomic_path
from wekafs.weka.jvm import WEKAFS_JAR, find_weka_jars

SOURCES = sorted(Path(__file__).parent.rglob("*.java"), key=Path.as_posix)
#: The jar entry that stores the hash of the sources.
SOURCE_HASH_ENTRY = "META-INF/sources.sha256"


def hash_sources() -> str:
    text = "".join(source.read_text() for source in SOURCES)
    return hashlib.sha256(text.encode()).hexdigest()


def build_jar() -> None:
    classpath = os.pathsep.join(map(str, find_weka_jars()))
    with tempfile.TemporaryDirectory() as directory, open_atomic_path(WEKAFS_JAR) as temporary_path:
        javac = ["javac", "--release", "11", "-cp", classpath, "-d", directory]
        subprocess.run([*javac, *map(str, SOURCES)], check=True)
        with zipfile.ZipFile(temporary_path, "w") as jar:
            # A bare ZipInfo has a fixed date, so the build is reproducible.
            jar.writestr(zipfile.ZipInfo(SOURCE_HASH_ENTRY), hash_sources())
            for class_file in sorted(Path(directory).rglob("*.class")):
                entry = zipfile.ZipInfo(class_file.relative_to(directory).as_posix())
                jar.writestr(entry, class_file.read_bytes(), zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    build_jar()
