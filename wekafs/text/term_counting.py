"""Count the terms of all feature types in one pass, with a learned or a fixed vocabulary."""

import threading
from collections.abc import Collection, Iterable
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from wekafs.text.batching import iterate_batches
from wekafs.text.feature_extractors import TermExtractor, make_extractor
from wekafs.text.options import TextOptions
from wekafs.text.sparse_builder import stack_blocks
from wekafs.text.surface_forms import SurfaceForms
from wekafs.text.token_encoding import ChunkEncoder, EncodedBatch

# `FixedVocabularyCounter` discards its cache above this many characters of distinct chunks (100 to
# 300 MB), so that a stream of any length is counted in bounded memory.
MAX_CACHED_CHARACTERS = 4_000_000


class _ExtractorUnion:
    """Runs several extractors on texts that are split into chunks only once."""

    def __init__(self, options: TextOptions, extractors: list[TermExtractor]) -> None:
        self.encoder = ChunkEncoder(options.remove)
        self.extractors = extractors

    def encode_texts(self, texts: list[str]) -> EncodedBatch:
        batch, new_chunks = self.encoder.encode_texts(texts)
        for extractor in self.extractors:
            extractor.encoder.add_chunks(new_chunks)
        return batch

    def count_terms(self, batch: EncodedBatch, column_count: int) -> csr_array:
        if not self.extractors:
            return csr_array((len(batch.lengths), column_count), dtype=np.int32)
        counts = [extractor.count_terms(batch, column_count) for extractor in self.extractors]
        return reduce(add, counts)


def count_all_terms(
    texts: Iterable[str], options: TextOptions
) -> tuple[csr_array, dict[str, slice], SurfaceForms]:
    """Learn a vocabulary. Return the counts, each feature type's columns and the surface forms."""
    extractors = {name: make_extractor(options, name) for name in options.terms}
    union = _ExtractorUnion(options, list(extractors.values()))
    # Until the columns are known, texts are stored as chunk IDs, which take little memory.
    batches = []
    for batch in map(union.encode_texts, iterate_batches(texts)):
        batches.append(batch)
        for extractor in union.extractors:
            extractor.partial_fit(batch)
    chunk_counts = np.zeros(len(union.encoder.chunk_index), dtype=np.int64)
    for batch in batches:
        np.add.at(chunk_counts, batch.chunk_ids, 1)

    vocabulary: dict[str, int] = {}
    columns_by_type, formatters = {}, []
    for feature_type, extractor in extractors.items():
        start = len(vocabulary)
        terms, formatter = extractor.build_vocabulary(chunk_counts, start)
        vocabulary.update(zip(terms, range(start, start + len(terms)), strict=True))
        columns_by_type[feature_type] = slice(start, len(vocabulary))
        formatters.append((columns_by_type[feature_type], formatter))
    blocks = (union.count_terms(batch, len(vocabulary)) for batch in batches)
    counts = stack_blocks(blocks, len(vocabulary))
    return counts, columns_by_type, SurfaceForms(vocabulary, formatters)


class FixedVocabularyCounter:
    """Counts the terms of `vocabulary`, which lists them in column order.

    Thread-safe. Tokenized chunks are cached between calls, and the cache is not pickled.
    """

    def __init__(self, options: TextOptions, vocabulary: Collection[str]) -> None:
        self.options = options
        self._vocabulary = vocabulary
        self._lock = threading.Lock()
        self._cached_union: _ExtractorUnion | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.options, self._vocabulary)

    def count_terms(self, texts: Iterable[str]) -> csr_array:
        """Return the document-term matrix of `texts`."""
        return stack_blocks(map(self._count_batch, iterate_batches(texts)), len(self._vocabulary))

    def _count_batch(self, texts: list[str]) -> csr_array:
        with self._lock:
            # Detached while in use, so that an interrupt cannot leave a partly updated cache.
            union, self._cached_union = self._cached_union, None
            union = union or _ExtractorUnion(
                self.options, [extractor.copy_without_cache() for extractor in self._extractors]
            )
            counts = union.count_terms(union.encode_texts(texts), len(self._vocabulary))
            if union.encoder.cached_character_count <= MAX_CACHED_CHARACTERS:
                self._cached_union = union
        return counts

    @cached_property
    def _extractors(self) -> list[TermExtractor]:
        terms = np.array(list(self._vocabulary), dtype=object)
        columns_by_type = self.options.get_columns_by_feature_type(self._vocabulary)
        return [
            make_extractor(self.options, name).load_vocabulary(terms[columns].tolist(), columns)
            for name, columns in columns_by_type.items()
            if len(columns)
        ]
