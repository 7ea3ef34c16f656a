"""The features that a token table is fitted on: counts of tokens and pairs, and their projections.

A projection maps each token to features, so a document's features are the product
(documents x tokens) @ (tokens x features). Nothing here is learned: `TokenWeights` is.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from wekafs.features.blocks import FeatureBlock, Matrix
from wekafs.features.feature_set import FeatureSet
from wekafs.features.static_vectors import StaticVectors
from wekafs.features.token_counts import BOUNDARY, count_ngrams, count_tokens, encode_pairs
from wekafs.text.options import TextOptions
from wekafs.text.stemming import stem_words
from wekafs.text.token_encoding import StringIndex
from wekafs.text.tokens import UNSPACED, strip_accents

#: The names of the two blocks of counts. The first is also the value of the text option "terms".
TOKENS, PAIRS = "tokens", "pairs"
#: The names of the projections.
STEMS, NGRAMS, VECTORS = "stems", "ngrams", "vectors"


@dataclass(frozen=True, eq=False)
class TokenVocabulary:
    """The tokens and pairs of a corpus. In a `TermMatrix`, it takes the role of the counter.

    Attributes
    ----------
    tokens, pairs
        As in `TokenCounts`.
    ngrams : list of str
        The columns of the projection `NGRAMS`.
    projections : tuple of FeatureBlock
        Each has a row per token. Appending tokens does not renumber its columns.
    is_pretrained : bool ndarray of shape (n_tokens,)
        Whether the token is a whole word of `vectors`. Only those have a nonzero vector.
    options : TextOptions
        Only its language, stemmer and patterns to remove apply.
    vectors : StaticVectors or None
    """

    tokens: list[str]
    pairs: np.ndarray
    ngrams: list[str]
    projections: tuple[FeatureBlock, ...]
    is_pretrained: np.ndarray
    options: TextOptions
    vectors: StaticVectors | None

    #: Each term is its own surface form.
    spellings_: ClassVar[frozendict[str, str]] = frozendict()

    @classmethod
    def from_tokens(
        cls,
        tokens: list[str],
        pairs: np.ndarray,
        options: TextOptions,
        vectors: StaticVectors | None,
    ) -> Self:
        """Compute the projections of `tokens`."""
        ngrams, ngram_matrix = count_ngrams(tokens)
        projections = [
            FeatureBlock(STEMS, _count_stems(tokens, options)),
            FeatureBlock(NGRAMS, ngram_matrix.astype(np.float32)),
        ]
        words = {} if vectors is None else vectors.words
        is_pretrained = np.fromiter(map(words.__contains__, tokens), bool, len(tokens))
        if vectors is not None:
            # A table cannot embed any other token that it has not seen. Embedding those only in
            # training would make the training documents unlike new ones.
            whole_words = [token if token in words else "" for token in tokens]
            projections.append(FeatureBlock(VECTORS, vectors.embed_tokens(whole_words)))
        return cls(tokens, pairs, ngrams, tuple(projections), is_pretrained, options, vectors)

    def add_pretrained_words(self, max_count: int) -> Self:
        """Append up to `max_count` whole words of `vectors`, in the scripts of `tokens`."""
        if self.vectors is None:
            return self
        tokens, alphabet = set(self.tokens), set("".join(self.tokens))
        words = [
            word
            for word in self.vectors.words
            if word not in tokens and (word.isascii() or not alphabet.isdisjoint(word))
        ]
        # Words of known characters come first, since a multilingual model has too many for a file.
        words.sort(key=alphabet.issuperset, reverse=True)
        extended = self.tokens + words[:max_count]
        return self.from_tokens(extended, self.pairs, self.options, self.vectors)

    @cached_property
    def token_lengths(self) -> np.ndarray:
        return np.fromiter(map(len, self.tokens), np.int64)

    @cached_property
    def is_unspaced(self) -> np.ndarray:
        """The mask of the tokens that contain a script without spaces."""
        return np.array([not t.isascii() and bool(UNSPACED.search(t)) for t in self.tokens], bool)

    def transform(self, texts: Iterable[str]) -> csr_array:
        """Count `tokens` and `pairs` in `texts`. Those that the vocabulary lacks are ignored."""
        counts = count_tokens(texts, self.options.remove)
        index = StringIndex(*self.tokens)
        token_ids = np.r_[index.encode_strings(counts.tokens), BOUNDARY]
        pair_keys = encode_pairs(*token_ids[counts.pairs].T)
        matrices = (
            counts.token_counts @ _match_keys(token_ids[:-1], np.arange(len(self.tokens))),
            counts.pair_counts @ _match_keys(pair_keys, encode_pairs(*self.pairs.T)),
        )
        return hstack(matrices, format="csr").sorted_indices()

    def get_feature_names_out(self) -> np.ndarray:
        """Return the tokens, then the pairs. A pair with a boundary is named by its one token."""
        names = np.array([*self.tokens, ""], dtype=object)
        pairs = map(str.strip, names[self.pairs[:, 0]] + " " + names[self.pairs[:, 1]])
        return np.array([*self.tokens, *pairs], dtype=object)

    def plain_options(self) -> dict[str, Any]:
        """Return the text options as JSON types."""
        embed = {"embed": self.vectors.name} if self.vectors else {}
        return self.options.to_json_dict() | {"terms": [TOKENS], "stop_words": []} | embed


@dataclass(frozen=True, eq=False)
class TokenBlock(FeatureBlock):
    """Token counts, with the `vocabulary` that describes their columns."""

    vocabulary: TokenVocabulary = field(kw_only=True)


class TokenFeatureSet(FeatureSet):
    """A `TokenBlock` and a block of pair counts."""

    @property
    def vocabulary(self) -> TokenVocabulary:
        token_block: Any = self.blocks[0]
        return token_block.vocabulary

    def find_occurring_columns(self) -> np.ndarray:
        """Return all columns: a token that training lacks is scored by its character n-grams."""
        return np.arange(self.column_count)

    def select_columns(self, columns: np.ndarray) -> Self:
        assert len(columns) == self.column_count
        return self


def extract_token_features(
    texts: Sequence[str], options: TextOptions, embed: Any = None
) -> TokenFeatureSet:
    """Count the tokens and pairs of `texts`. `embed` names a static model."""
    vectors = None if embed is None else StaticVectors.from_name(embed)
    counts = count_tokens(texts, options.remove)
    vocabulary = TokenVocabulary.from_tokens(counts.tokens, counts.pairs, options, vectors)
    token_block = TokenBlock(TOKENS, counts.token_counts, vocabulary=vocabulary)
    return TokenFeatureSet((token_block, FeatureBlock(PAIRS, counts.pair_counts)))


def _match_keys(row_keys: np.ndarray, column_keys: np.ndarray) -> csr_array:
    """Return the indicator of the rows and the columns with equal keys."""
    _, rows, columns = np.intersect1d(row_keys, column_keys, return_indices=True)
    shape = len(row_keys), len(column_keys)
    return csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape)


def _count_stems(tokens: list[str], options: TextOptions) -> Matrix:
    forms = tokens if options.language == "english" else list(map(strip_accents, tokens))
    index = StringIndex()
    stem_ids = index.encode_strings(stem_words(forms, options.language, options.stemmer))
    indptr = np.arange(len(tokens) + 1, dtype=np.int32)
    return csr_array(
        (np.ones(len(tokens), np.float32), stem_ids, indptr), (len(tokens), len(index))
    )
