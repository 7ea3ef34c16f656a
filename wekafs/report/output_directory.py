"""Replace a set of generated files in a directory without losing the user's files."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from wekafs.utils.atomic_output import open_atomic_path, write_text
from wekafs.utils.warning_capture import emit_warning

#: Lists the digests of the generated files. A file with any other content belongs to the user.
MANIFEST_NAME = ".wekafs-files.json"


def write_output_files(
    directory: Path, writers: Mapping[str, Callable[[Path], object]], managed_names: Iterable[str]
) -> None:
    """Run all `writers` before replacing any file, and delete the previous run's stale files.

    `managed_names` lists every file that any run can write. If one of these is not in the manifest,
    it is never lost: it is backed up before it is overwritten.
    """
    directory.mkdir(parents=True, exist_ok=True)
    old_digests, new_digests = _read_manifest(directory), []
    with ExitStack() as pending_renames:
        for name, write in writers.items():
            temporary_path = pending_renames.enter_context(open_atomic_path(directory / name))
            write(temporary_path)
            new_digests.append(_hash_file(temporary_path))
        # An interruption during the renames can leave files of both runs.
        known_digests = old_digests + new_digests
        write_text(directory / MANIFEST_NAME, json.dumps(known_digests))
        for path in filter(Path.is_file, map(directory.joinpath, managed_names)):
            if _hash_file(path) not in known_digests:
                _preserve_user_file(path, needs_backup=path.name in writers)
            elif path.name not in writers:
                path.unlink()
    write_text(directory / MANIFEST_NAME, json.dumps(new_digests))


def _preserve_user_file(path: Path, needs_backup: bool) -> None:
    outcome = "It is not part of this run, and was left unchanged."
    if needs_backup:
        candidates = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
        backup_path = next(candidate for candidate in candidates if not candidate.exists())
        with open_atomic_path(backup_path) as temporary_path:
            shutil.copy2(path, temporary_path)
        outcome = f"It is kept as {backup_path.name}."
    emit_warning(f"{path} was changed or not written by wekafs compare. {outcome}")


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_manifest(directory: Path) -> list[str]:
    """Return the recorded digests. Without a readable manifest, every file is the user's."""
    try:
        return list(json.loads((directory / MANIFEST_NAME).read_bytes()))
    except OSError, ValueError, TypeError:
        return []
