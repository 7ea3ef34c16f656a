"""Finished folds on disk, each keyed by a hash of everything that its outcome depends on."""

import json
from collections import defaultdict
from dataclasses import fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array, issparse

from wekafs.classifiers.trees import Tree
from wekafs.methods import FittedMethod
from wekafs.study.fingerprint import hash_method
from wekafs.study.task import Outcome
from wekafs.study.trial import Trial
from wekafs.utils.atomic_output import open_atomic_path
from wekafs.utils.memoization import hash_content

_CSR_PARTS = ("data", "indices", "indptr", "shape")


class CheckpointStore:
    """Stores outcomes in `directory` without pickling. If it is None, nothing is stored."""

    def __init__(self, directory: Path | None, trials: list[Trial]) -> None:
        self._directory = directory
        self._trial_hashes: dict[Trial, str] = {}
        # Hash before any fit, so that a file edited during the run does not match these folds.
        hash_by_id: dict[int, str] = {}
        for trial in trials if directory else ():
            method, data = trial.method, trial.full_training_set
            if id(method) not in hash_by_id:
                hash_by_id[id(method)] = hash_method(method)
            if id(data) not in hash_by_id:
                hash_by_id[id(data)] = hash_content(data)
            self._trial_hashes[trial] = hash_content(
                hash_by_id[id(method)],
                hash_by_id[id(data)],
                trial.goal,
                trial.is_paper_protocol,
                trial.selection and self._trial_hashes[trial.selection],
            )

    def _get_path(self, trial: Trial, fold_index: int) -> Path:
        key = hash_content(self._trial_hashes[trial], trial.folds[fold_index])
        return Path(self._directory or "", f"{key}.npz")

    def save_outcome(self, trial: Trial, fold_index: int, outcome: Outcome) -> None:
        """Store `outcome` atomically, without its fitted method."""
        if self._directory is None:
            return
        arrays: dict[str, Any] = {}
        metadata = {}
        for name, value in vars(outcome).items():
            if isinstance(value, np.ndarray):
                arrays[name] = value
            elif issparse(value):
                arrays |= {f"{name}.{part}": getattr(value, part) for part in _CSR_PARTS}
            elif isinstance(value, Tree):
                arrays |= {f"{name}.{f.name}": getattr(value, f.name) for f in fields(value)}
            elif not isinstance(value, FittedMethod):
                metadata[name] = value
        arrays["metadata"] = np.frombuffer(json.dumps(metadata).encode(), np.uint8)
        self._directory.mkdir(parents=True, exist_ok=True)
        with open_atomic_path(self._get_path(trial, fold_index)) as temporary_path:
            np.savez(temporary_path, allow_pickle=False, **arrays)

    def load_outcome(self, trial: Trial, fold_index: int) -> Outcome | None:
        """Return the stored outcome, or None if its file is missing or corrupt."""
        if self._directory is None:
            return None
        try:
            with self._get_path(trial, fold_index).open("rb") as file, np.load(file) as archive:
                arrays = dict(archive)
            values = json.loads(arrays.pop("metadata").tobytes())
            parts_by_name: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
            for key, array in arrays.items():
                name, _, part = key.partition(".")
                parts_by_name[name][part] = array if array.ndim else array.item()
            return Outcome(**values, **{k: _join_parts(v) for k, v in parts_by_name.items()})
        except OSError, ValueError, KeyError, EOFError, BadZipFile:
            return None


def _join_parts(parts: dict[str, Any]) -> Any:
    """Rebuild a dense array, a sparse array or a tree from its stored arrays."""
    if "indptr" in parts:
        *contents, shape = (parts[part] for part in _CSR_PARTS)
        return csr_array(tuple(contents), tuple(shape))
    return parts[""] if "" in parts else Tree(**parts)
