"""Encode texts as arrays of integer IDs.

No token spans whitespace, so a text is first split into whitespace-delimited chunks, which is fast.
Each distinct chunk is tokenized and stemmed once. An occurrence of a chunk then costs one
dictionary lookup, and the remaining work is vectorized.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count, islice, repeat
from typing import NamedTuple

import numpy as np

from wekafs.text.analyzers import ANALYZERS
from wekafs.text.ngram_trie import expand_ranges
from wekafs.text.options import TextOptions
from wekafs.text.patterns import remove_patterns
from wekafs.text.tokens import normalize_text

# Reserved stem IDs: of a token that is filtered out, and of an out-of-vocabulary token.
_DROPPED_ID, _UNKNOWN_ID = 0, 1
# The token ID of the line break that terminates each chunk.
_NEWLINE_ID = 0


class StringIndex:
    """Assigns consecutive IDs to strings in order of first occurrence, `reserved` ones first."""

    def __init__(self, *reserved: str) -> None:
        self.ids: dict[str, int] = defaultdict(count().__next__)
        self.encode_strings(reserved)

    def __len__(self) -> int:
        return len(self.ids)

    def encode_strings(self, strings: Iterable[str]) -> np.ndarray:
        """Return the ID of each string, adding those that are new."""
        return np.fromiter(map(self.ids.__getitem__, strings), dtype=np.int32)

    def get_strings_from(self, start_id: int) -> list[str]:
        """Return the strings whose ID is `start_id` or higher."""
        return list(islice(reversed(self.ids), len(self) - start_id))[::-1]


def make_stem_index() -> StringIndex:
    """Return an index of the two reserved stems, which no token can collide with."""
    return StringIndex("", "\t")


class EncodedBatch(NamedTuple):
    """The number of chunks in each text of a batch, and the concatenated IDs of those chunks."""

    lengths: np.ndarray
    chunk_ids: np.ndarray


class ChunkEncoder:
    """Splits texts at whitespace and maps the chunks to IDs."""

    def __init__(self, remove: frozenset[str]) -> None:
        self._remove = remove
        self.chunk_index = StringIndex()
        self.cached_character_count = 0

    def encode_texts(self, texts: list[str]) -> tuple[EncodedBatch, str]:
        """Return the encoded `texts`, and their new chunks as normalized text, one per line."""
        remove, first_new_id = self._remove, len(self.chunk_index)
        get_id = self.chunk_index.ids.__getitem__
        ids: list[int] = []
        lengths = np.zeros(len(texts), dtype=np.intp)
        for row, text in enumerate(texts):
            text = remove_patterns(normalize_text(text), remove) if remove else text.lower()
            chunks = text.split()
            ids += map(get_id, chunks)
            lengths[row] = len(chunks)
        lines = normalize_text("\n".join([*self.chunk_index.get_strings_from(first_new_id), ""]))
        self.cached_character_count += len(lines)
        return EncodedBatch(lengths, np.fromiter(ids, dtype=np.int32, count=len(ids))), lines


class TokenEncoder:
    """Caches the tokens and stems of each distinct chunk, for one feature type.

    Attributes
    ----------
    token_index, stem_index : StringIndex
        Every token and every stem seen. With `stem_vocabulary`, stem IDs come from that mapping
        and `stem_index` does not grow.
    stem_by_token : ndarray of shape (n_tokens,)
        The stem ID of each token ID.
    token_ids, stem_ids, is_adjacent : ndarray
        The retained tokens of all distinct chunks, concatenated. `is_adjacent` is true where no
        character separates a token from the previous retained one.
    """

    def __init__(
        self, options: TextOptions, feature_type: str, stem_vocabulary: Mapping[str, int] | None
    ) -> None:
        self._analyzer = ANALYZERS[feature_type](options, feature_type)
        self._stem_vocabulary = stem_vocabulary
        # Dropping an out-of-vocabulary token would make an n-gram of its two neighbours.
        has_ngrams = options.get_max_word_count(feature_type) > 1
        self._unknown_id = _UNKNOWN_ID if has_ngrams else _DROPPED_ID
        self.token_index, self.stem_index = StringIndex("\n"), make_stem_index()
        self.stem_by_token = np.array([_DROPPED_ID], dtype=np.int32)
        self.token_ids = self.stem_ids = np.zeros(0, dtype=np.int32)
        self.is_adjacent = np.zeros(0, dtype=bool)
        self._chunk_sizes = np.zeros(0, dtype=np.int32)
        self._chunk_ends = np.zeros(0, dtype=np.int64)

    def add_chunks(self, lines: str) -> None:
        """Tokenize, stem and cache the chunks in `lines`, one per line, in order of chunk ID."""
        if not lines:
            return
        token_ids = self.token_index.encode_strings(self._analyzer.split_tokens(lines))
        stems = self._analyzer.stem_tokens(
            self.token_index.get_strings_from(len(self.stem_by_token))
        )
        self.stem_by_token = np.append(self.stem_by_token, self._encode_stems(stems))
        keep_mask = self.stem_by_token[token_ids] != _DROPPED_ID
        ends = np.cumsum(keep_mask)[token_ids == _NEWLINE_ID]
        self._chunk_sizes = np.append(self._chunk_sizes, np.diff(ends, prepend=0).astype(np.int32))
        self._chunk_ends = np.append(self._chunk_ends, ends + len(self.token_ids))
        self.token_ids = np.append(self.token_ids, token_ids[keep_mask])
        self.stem_ids = np.append(self.stem_ids, self.stem_by_token[token_ids[keep_mask]])
        self.is_adjacent = np.append(self.is_adjacent, np.roll(keep_mask, 1)[keep_mask])

    def _encode_stems(self, stems: list[str]) -> np.ndarray:
        if self._stem_vocabulary is None:
            return self.stem_index.encode_strings(stems)
        ids = map(self._stem_vocabulary.get, stems, repeat(self._unknown_id))
        return np.fromiter(ids, dtype=np.int32)

    def locate_tokens(self, batch: EncodedBatch) -> tuple[np.ndarray, np.ndarray]:
        """Return the row in `batch` and the offset in `token_ids` of each token, in text order."""
        rows = np.repeat(np.arange(len(batch.lengths)), batch.lengths)
        sizes = self._chunk_sizes[batch.chunk_ids]
        nonempty = np.flatnonzero(sizes)
        sizes, ends = sizes[nonempty], self._chunk_ends[batch.chunk_ids[nonempty]]
        return np.repeat(rows[nonempty], sizes), expand_ranges(ends, sizes)

    def count_tokens(self, chunk_counts: np.ndarray) -> np.ndarray:
        """Return the frequency of each token ID, from the frequency of each chunk ID."""
        weights = np.repeat(chunk_counts, self._chunk_sizes)
        return np.bincount(self.token_ids, weights, len(self.token_index))
