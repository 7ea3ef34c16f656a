"""Feature extraction of one corpus under several text options, each computed once."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from wekafs.features.blocks import FeatureBlock
from wekafs.features.embedding import Encoder
from wekafs.features.feature_set import FeatureSet
from wekafs.features.token_features import TOKENS, extract_token_features
from wekafs.text.counter import TermCounter


@dataclass(frozen=True, repr=False)
class TermMatrix:
    """The features of a corpus under one set of text options.

    Attributes
    ----------
    features : FeatureSet
        One block of counts per feature type, then the embeddings if there is an `encoder`.
    terms : ndarray of str
        The name of each column.
    counter : TermCounter, TokenVocabulary or None
        None for a corpus that was provided as a matrix.
    encoder : Encoder or None
    """

    features: FeatureSet
    terms: np.ndarray
    counter: Any = None
    encoder: Encoder | None = None

    @cached_property
    def matrix(self) -> csr_array:
        """All blocks as one matrix."""
        return self.features.to_csr()

    def get_surface_form(self, term: str) -> str:
        """Return the most frequent surface form of `term`: "company" for the stem "compani"."""
        return term if self.counter is None else self.counter.spellings_.get(term, term)

    def get_text_options(self) -> dict[str, Any]:
        """Return the counter's options as JSON types, with an encoder's "embed" and "prompt"."""
        options = (
            {"embed": self.encoder.name, "prompt": self.encoder.prompt} if self.encoder else {}
        )
        return self.counter.plain_options() | {k: v for k, v in options.items() if v is not None}


class FeatureMatrixCache:
    """Counts `texts` once per set of text options, and encodes them once per encoder."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self._matrices: dict[Hashable, TermMatrix] = {}
        self._embeddings: dict[Any, tuple[Encoder, FeatureBlock]] = {}

    def extract_features(
        self, embed: Any = None, prompt: str | None = None, **options: Any
    ) -> TermMatrix:
        """Count terms by the `options` of `TermCounter`.

        `embed` names an encoder to add, and `prompt` is the prefix of its input.
        """
        counter = TermCounter(**options)
        key = _make_hashable((counter.get_params(), embed, prompt))
        if key not in self._matrices:
            if counter.terms == TOKENS:
                self._matrices[key] = self._count_tokens(counter, embed)
            elif embed is None:
                self._matrices[key] = self._count_terms(counter)
            else:
                self._matrices[key] = self._add_embeddings(
                    self.extract_features(**options), embed, prompt
                )
        return self._matrices[key]

    def _count_tokens(self, counter: TermCounter, vectors_name: Any) -> TermMatrix:
        options = counter.set_params(terms="words").validate_options()
        features = extract_token_features(self._texts, options, vectors_name)
        vocabulary = features.vocabulary
        return TermMatrix(features, vocabulary.get_feature_names_out(), vocabulary)

    def _count_terms(self, counter: TermCounter) -> TermMatrix:
        counts = csr_array(counter.fit_transform(self._texts))
        features = FeatureSet.from_matrix(counts, counter.kinds_)
        return TermMatrix(features, counter.get_feature_names_out(), counter)

    def _add_embeddings(self, counts: TermMatrix, name: Any, prompt: str | None) -> TermMatrix:
        if (name, prompt) not in self._embeddings:
            encoder = Encoder.from_name(name, prompt)
            self._embeddings[name, prompt] = encoder, encoder.encode(self._texts, progress=True)
        encoder, block = self._embeddings[name, prompt]
        terms = np.r_[counts.terms, encoder.get_feature_names()]
        features = counts.features.add_block(block)
        return replace(counts, features=features, terms=terms, encoder=encoder)


def _make_hashable(value: Any) -> Hashable:
    """Convert the collections in `value` to tuples, so that a key covers all their elements."""
    if isinstance(value, str) or not isinstance(value, Collection):
        return value
    return tuple(map(_make_hashable, value.items() if isinstance(value, Mapping) else value))
