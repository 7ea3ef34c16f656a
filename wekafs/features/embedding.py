"""Sentence embeddings as a dense feature block."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from wekafs.errors import WekafsError
from wekafs.features.blocks import FeatureBlock

#: The name of the block.
EMBEDDING = "embedding"
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Model files store the embedding of this sentence, so it must never change.
_PROBE = "An encoder is known by what it makes of this sentence."
_MIN_PROBE_COSINE = 0.999
_MIN_TEXTS_FOR_PROGRESS_BAR = 200
# Tokenizers are not thread-safe.
_encoding_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class Encoder:
    """A sentence-transformers model: its hub name or directory, and its embedding of `_PROBE`.

    `prompt` precedes every text, such as "query: " for E5. None means the encoder's own default.
    Only `from_name` downloads, so a name that comes from a model file never causes a download.
    """

    name: str
    probe: np.ndarray
    prompt: str | None = None

    @classmethod
    def from_name(cls, name: Any, prompt: str | None = None) -> Self:
        """Load the encoder that the user named, downloading it if necessary."""
        check_encoder_name(name)
        check_prompt(prompt)
        directory = Path(name).expanduser()
        name = str(directory.resolve()) if directory.is_dir() else os.fspath(name)
        _download_if_missing(name)
        return cls(name, _encode_texts(name, [_PROBE])[0], prompt)

    def relocate_to(self, name: Any) -> Encoder:
        """Return this encoder at another hub name or directory, which must embed identically."""
        other = Encoder.from_name(name, self.prompt)
        self._check_probe(other.name, other.probe)
        return other

    def encode(self, texts: Sequence[str], *, progress: bool = False) -> FeatureBlock:
        """Return one unit-length row per text. Duplicate texts are encoded once."""
        self._check_probe(self.name, _encode_probe(self.name))
        row_by_text = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        show_progress = progress and len(row_by_text) >= _MIN_TEXTS_FOR_PROGRESS_BAR
        embeddings = _encode_texts(self.name, list(row_by_text), self.prompt, show_progress)
        rows = [row_by_text[text] for text in texts]
        return FeatureBlock(EMBEDDING, embeddings.reshape(-1, len(self.probe))[rows])

    def get_feature_names(self) -> np.ndarray:
        names = [f"@@embedding {index + 1}@@" for index in range(len(self.probe))]
        return np.array(names, dtype=object)

    def _check_probe(self, name: str, probe: np.ndarray) -> None:
        if probe.shape != self.probe.shape or probe @ self.probe < _MIN_PROBE_COSINE:
            raise WekafsError(
                f"The model was trained with the encoder {self.name}, but the encoder at {name} "
                "produces different embeddings. Pass the original's directory as `encoder`."
            )


class _MissingEncoderError(WekafsError):
    pass


def check_encoder_name(name: Any) -> None:
    """Require a non-empty string or path, without loading anything."""
    if not isinstance(name, str | os.PathLike) or not os.fspath(name):
        raise WekafsError(
            f"An encoder is a hub name or a directory, such as {DEFAULT_ENCODER}, not {name!r}."
        )


def check_prompt(prompt: Any) -> None:
    if not isinstance(prompt, str | None):
        raise WekafsError(f'`prompt` must be a string, such as "query: ", not {prompt!r}.')


def _download_if_missing(name: str) -> None:
    try:
        _load_local_model(name)
    except _MissingEncoderError:
        try:
            _import_model_class()(name, device="cpu")
        except (OSError, ValueError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise WekafsError(
                f"Cannot load the encoder {name} as a directory or a hub name: {reason}"
            ) from error


def _import_model_class() -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise WekafsError(
            'Embeddings require the extra "embed". In the wekafs checkout, run: '
            'pip install ".[embed]"'
        ) from None
    return SentenceTransformer


@lru_cache(maxsize=2)
def _load_local_model(name: str) -> Any:
    model_class = _import_model_class()
    try:
        return model_class(name, local_files_only=True)
    except (OSError, ValueError) as error:
        raise _MissingEncoderError(
            f"The encoder {name} is not on this machine. Pass its directory as `encoder`, or its "
            "hub name to download it."
        ) from error


@lru_cache(maxsize=2)
def _encode_probe(name: str) -> np.ndarray:
    return _encode_texts(name, [_PROBE])[0]


def _encode_texts(
    name: str, texts: list[str], prompt: str | None = None, show_progress: bool = False
) -> np.ndarray:
    with _encoding_lock:
        embeddings = _load_local_model(name).encode(
            texts, prompt=prompt, normalize_embeddings=True, show_progress_bar=show_progress
        )
    return np.asarray(embeddings, dtype=np.float32)
