"""Write an export in LibSVM's format, with its names in a separate JSON file."""

import gzip
import json
from pathlib import Path

import numpy as np
lazy from sklearn.datasets import dump_svmlight_file

from wekafs.evaluation.matrices import ExportSubset
from wekafs.utils.sparse import narrow_indices

SUFFIXES = tuple(f"{name}{end}" for name in (".libsvm", ".svm", ".svmlight") for end in ("", ".gz"))
#: The first bytes of a metadata file, which identify it as an export's.
METADATA_HEADER = b'{\n "generator": "wekafs",'
#: The label of an unlabelled test document. The format has no missing values.
MISSING_LABEL = -1


def get_metadata_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def write_libsvm(subset: ExportSubset, path: Path, temporary_path: Path) -> None:
    """Write the classifier's input, with class indices from 0 and feature indices from 1."""
    X, y, is_multilabel = subset.matrix, subset.labels, subset.dataset.targets.is_multilabel
    assert X is not None
    if subset.column_encoder is not None:
        X = subset.column_encoder.append_features(X, subset.feature_columns)
    if is_multilabel:
        y = narrow_indices(y.multiply(~subset.is_unlabelled[:, None]).tocsr().astype(np.int32))
        y.eliminate_zeros()
    else:
        y = np.where(subset.is_unlabelled, MISSING_LABEL, y)
    with (gzip.open if path.suffix == ".gz" else open)(temporary_path, "wb") as file:
        dump_svmlight_file(narrow_indices(X), y, file, zero_based=False, multilabel=is_multilabel)


def serialize_metadata(subset: ExportSubset, selection: str | None, comments: list[str]) -> bytes:
    """Return what the format cannot store. LIBSVM's own tools reject even a comment line."""
    targets, encoder = subset.dataset.targets[subset.rows], subset.column_encoder
    metadata = {
        "generator": "wekafs",
        "comments": comments,
        "selection": selection,
        "multilabel": targets.is_multilabel,
        "classes": subset.classes,
        "terms": subset.terms + (encoder.feature_names if encoder else []),
        "weights": None if targets.sample_weight is None else targets.sample_weight.tolist(),
    }
    return f"{json.dumps(metadata, indent=1)}\n".encode()
