"""Fit the weighting of token features, and fold a linear model of them into a token table.

The projections share one norm: a token's squared norm is the sum over all its features. Log tf-idf
with that norm in place of the idf then yields unit rows, to multiply by the normalized projections.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from wekafs.errors import WekafsError
from wekafs.features.blocks import Matrix
from wekafs.features.token_counts import BOUNDARY
from wekafs.features.token_features import NGRAMS, TokenFeatureSet, TokenVocabulary
from wekafs.features.token_table import TokenTable
from wekafs.text.weights import Weights, convert_to_idf
from wekafs.utils.sparse import get_row_indices, replace_data

_WEIGHTING = "log-tfidf"


class _Scaling(NamedTuple):
    """The `columns` of a projection that training saw, and the factor on each."""

    columns: np.ndarray
    factors: np.ndarray


@dataclass(frozen=True, kw_only=True)
class TokenWeights(Weights):
    """The weighting of a `TokenFeatureSet`. The `idf` of a token is its norm.

    Attributes
    ----------
    vocabulary : TokenVocabulary
    is_known : bool ndarray of shape (n_tokens,)
        The tokens that have a row in the table. The others have only their character n-grams.
    scalings : dict
        The fitted columns of each projection.
    max_token_count : int
        The size limit of the table's tokens.
    feature_coef : dict of ndarray of shape (n_features, n_classes), optional
        The classifier's coefficients for each projection. `build_table` requires them.
    """

    vocabulary: TokenVocabulary
    is_known: np.ndarray
    scalings: dict[str, _Scaling]
    max_token_count: int
    feature_coef: dict[str, np.ndarray] | None = None

    @classmethod
    def from_training(
        cls, features: TokenFeatureSet, block_weights: Mapping[str, float], max_term_count: int
    ) -> Self:
        """Fit the idf and the norms on the training rows `features`.

        `block_weights` is each projection's part of the mean squared norm of a document. Only the
        `max_term_count` most frequent n-grams and pairs are kept, and half as many tokens.
        """
        vocabulary, document_count = features.vocabulary, len(features)
        token_count, max_token_count = len(vocabulary.tokens), max_term_count // 2
        frequencies, pair_frequencies = np.split(
            features.compute_document_frequencies(), [token_count]
        )
        if not frequencies.any():
            raise WekafsError("The vocabulary is empty: no training document has a term.")
        is_known = _mask_most_frequent(frequencies, max_token_count)
        counts = csr_array(features.blocks[0].matrix)
        squared_tf = np.bincount(counts.indices, (1 + np.log(counts.data)) ** 2, token_count)

        scalings, squared_norms = {}, np.zeros(token_count)
        for block in vocabulary.projections:
            columns, factors = np.arange(block.shape[1]), np.ones(block.shape[1])
            if issparse(block.matrix):
                totals = (frequencies * (is_known | (block.name == NGRAMS))) @ block.matrix
                columns = np.flatnonzero(_mask_most_frequent(totals, max_term_count))
                # The expected document frequency, if a feature's tokens occur independently.
                expected = -document_count * np.expm1(-totals[columns] / document_count)
                factors = convert_to_idf(expected, document_count, _WEIGHTING)
            all_squares = np.bincount(columns, factors**2, block.shape[1]).astype(np.float32)
            norms = _square_entries(block.matrix) @ all_squares
            norms *= is_known | vocabulary.is_pretrained | (block.name == NGRAMS)
            scale = block_weights[block.name] * document_count / ((squared_tf * norms).sum() or 1)
            scalings[block.name] = _Scaling(columns, np.float32(factors * np.sqrt(scale)))
            squared_norms += scale * norms

        has_known_tokens = np.r_[is_known, True][vocabulary.pairs].all(axis=1)
        pair_support = _mask_most_frequent(pair_frequencies * has_known_tokens, max_term_count)
        pair_idf = convert_to_idf(pair_frequencies, document_count, _WEIGHTING)
        return cls(
            _WEIGHTING,
            np.r_[np.sqrt(squared_norms), pair_idf],
            np.r_[squared_norms > 0, pair_support],
            (token_count,),
            vocabulary=vocabulary,
            is_known=is_known | vocabulary.is_pretrained,
            scalings=scalings,
            max_token_count=max_token_count,
        )

    def build_projections(self) -> dict[str, Matrix]:
        """Return the projections of the weighted token columns, in float32."""
        rows = np.flatnonzero(self.support[: len(self.is_known)])
        inverse_norms = np.float32(1 / self.idf[rows])
        return dict(self._scale_projections(self.vocabulary, rows, inverse_norms))

    def build_table(self, coef: np.ndarray) -> tuple[TokenTable, np.ndarray]:
        """Convert a classifier of the weighted columns into a table and its coefficients.

        `coef` has a row per class. Its columns after the pairs are passed through.
        """
        assert self.feature_coef is not None
        token_count, known = len(self.is_known), np.flatnonzero(self.is_known)
        vocabulary = self.vocabulary.add_pretrained_words(max(self.max_token_count - len(known), 0))
        rows = np.r_[known, token_count : len(vocabulary.tokens)]
        token_coef, token_norms = np.zeros((len(rows), len(coef)), np.float32), np.zeros(len(rows))
        for name, matrix in self._scale_projections(vocabulary, rows, np.ones(len(rows), "f4")):
            token_coef += matrix @ self.feature_coef[name]
            token_norms += _square_entries(matrix).sum(axis=1)

        ngrams, pair_support = self.scalings[NGRAMS], self.support[token_count:]
        pair_idf = np.float32(self.idf[token_count:][pair_support])
        start = np.count_nonzero(self.support[:token_count])
        pair_coef, other_coef = np.split(coef.T[start:], [len(pair_idf)])
        table_indices = np.r_[self.is_known.cumsum() - 1, BOUNDARY]
        table = TokenTable(
            [vocabulary.tokens[row] for row in rows.tolist()],
            [vocabulary.ngrams[column] for column in ngrams.columns.tolist()],
            table_indices[vocabulary.pairs[pair_support]],
            np.float32(np.r_[token_norms, ngrams.factors**2, pair_idf**2]),
            vocabulary.options.remove,
        )
        ngram_coef = self.feature_coef[NGRAMS] * ngrams.factors[:, None]
        return table, np.r_[token_coef, ngram_coef, pair_coef * pair_idf[:, None], other_coef].T

    def _scale_projections(
        self, vocabulary: TokenVocabulary, rows: np.ndarray, row_factors: np.ndarray
    ) -> Iterator[tuple[str, Matrix]]:
        """Yield the `rows` of each projection. Appended tokens count as known."""
        appended_count = len(vocabulary.tokens) - len(self.is_known)
        is_known = np.pad(self.is_known, (0, appended_count), constant_values=True)[rows]
        for block in vocabulary.projections:
            columns, factors = self.scalings[block.name]
            masked_factors = row_factors * (is_known | (block.name == NGRAMS))
            matrix = block.matrix[rows]
            if issparse(matrix):
                matrix = matrix[:, columns]
                matrix.data *= factors[matrix.indices] * masked_factors[get_row_indices(matrix)]
                matrix.eliminate_zeros()
            else:
                matrix *= factors
                matrix *= masked_factors[:, None]
            yield block.name, matrix


def _square_entries(matrix: Any) -> Matrix:
    return replace_data(matrix, matrix.data**2) if issparse(matrix) else matrix**2


def _mask_most_frequent(frequencies: np.ndarray, max_count: int) -> np.ndarray:
    """Mask up to `max_count` nonzero `frequencies`. The lower index wins a tie."""
    mask = frequencies > 0
    if np.count_nonzero(mask) > max_count:
        mask[np.argsort(-frequencies, kind="stable")[max_count:]] = False
    return mask
