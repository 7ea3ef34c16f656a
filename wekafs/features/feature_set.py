"""The feature blocks of some documents, addressed as one range of columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack, issparse

from wekafs.features.blocks import FeatureBlock
from wekafs.text.vocabulary import training_columns
from wekafs.text.weights import Weights

#: The name of a block of terms whose feature type is unknown or mixed.
UNTYPED_TERMS = ""


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """Blocks with the same rows. ``features[rows]`` selects documents.

    Columns are numbered across the blocks. The sparse blocks come first and contain terms, which a
    weighting applies to. The dense blocks, such as sentence embeddings, are never weighted.

    Examples
    --------
    >>> slices = {"words": slice(0, 1), "pieces": slice(1, 3)}
    >>> features = FeatureSet.from_matrix(csr_array([[1, 0, 2], [0, 0, 3]]), slices)
    >>> features.select_columns(features.find_occurring_columns()).column_slices
    {'words': slice(0, 1, None), 'pieces': slice(1, 2, None)}
    """

    blocks: tuple[FeatureBlock, ...]

    @classmethod
    def from_matrix(cls, matrix: csr_array, slices: Mapping[str, slice] | None = None) -> Self:
        """Split `matrix` into one block per entry of `slices`, which cover its columns in order."""
        if slices is None or len(slices) == 1:
            return cls((FeatureBlock(next(iter(slices or ()), UNTYPED_TERMS), matrix),))
        return cls(tuple(FeatureBlock(name, matrix[:, span]) for name, span in slices.items()))

    def __len__(self) -> int:
        return self.blocks[0].shape[0]

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(tuple(block[rows] for block in self.blocks))

    @property
    def column_count(self) -> int:
        return sum(block.shape[1] for block in self.blocks)

    @property
    def column_slices(self) -> dict[str, slice]:
        """The columns of each block, by its name."""
        edges = pairwise(accumulate((block.shape[1] for block in self.blocks), initial=0))
        return {block.name: slice(*edge) for block, edge in zip(self.blocks, edges, strict=True)}

    @property
    def term_blocks(self) -> tuple[FeatureBlock, ...]:
        return tuple(block for block in self.blocks if issparse(block.matrix))

    @property
    def dense_blocks(self) -> tuple[FeatureBlock, ...]:
        return self.blocks[len(self.term_blocks) :]

    def add_block(self, block: FeatureBlock) -> Self:
        """Return a feature set with `block` appended."""
        return type(self)((*self.blocks, block))

    def select_blocks(self, names: Iterable[str]) -> Self:
        block_by_name = {block.name: block for block in self.blocks}
        return type(self)(tuple(block_by_name[name] for name in names))

    def select_columns(self, columns: np.ndarray) -> Self:
        """Keep the ascending `columns`. A block that loses all its columns remains, empty."""
        blocks = []
        for block, span in self._pair_with_slices():
            start, stop = columns.searchsorted([span.start, span.stop])
            blocks.append(replace(block, matrix=block.matrix[:, columns[start:stop] - span.start]))
        return type(self)(tuple(blocks))

    def find_occurring_columns(self) -> np.ndarray:
        """Return the terms that occur in these documents, and every dense column."""
        return np.concatenate(
            [
                span.start + training_columns(block.matrix)
                if issparse(block.matrix)
                else np.arange(span.start, span.stop)
                for block, span in self._pair_with_slices()
            ]
        )

    def compute_document_frequencies(self) -> np.ndarray:
        """Return each column's number of documents. A dense column counts all of them."""
        return np.concatenate(
            [
                np.bincount(csr_array(block.matrix).indices, minlength=block.shape[1])
                if issparse(block.matrix)
                else np.full(block.shape[1], len(self))
                for block in self.blocks
            ]
        )

    def sum_columns(self, mask: np.ndarray) -> np.ndarray:
        """Return each document's sum of absolute values over the columns in `mask`."""
        return np.sum([abs(block.matrix) @ mask[s] for block, s in self._pair_with_slices()], 0)

    def apply_weights(self, weights: Weights) -> FeatureSet:
        """Return the columns in ``weights.support``: one block of weighted terms, then the dense.

        The terms are joined first, because a weighting may normalize across feature types.
        """
        counts = FeatureSet(self.term_blocks).to_csr()
        weighted = weights.truncate(counts.shape[1]).apply(counts)
        slices = self.column_slices
        dense_blocks = (
            replace(block, matrix=block.matrix[:, weights.support[slices[block.name]]])
            for block in self.dense_blocks
        )
        return FeatureSet((FeatureBlock(UNTYPED_TERMS, weighted), *dense_blocks))

    def to_csr(self) -> csr_array:
        """Join the blocks into the matrix that a classifier takes. One block is not copied."""
        matrices = [b.matrix if issparse(b.matrix) else csr_array(b.matrix) for b in self.blocks]
        return matrices[0] if len(matrices) == 1 else hstack(matrices, format="csr")

    def _pair_with_slices(self) -> Iterable[tuple[FeatureBlock, slice]]:
        return zip(self.blocks, self.column_slices.values(), strict=True)
