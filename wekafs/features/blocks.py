"""A named group of columns, which the solver multiplies without materializing it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import sparray

type Matrix = sparray | np.ndarray


@dataclass(frozen=True, eq=False)
class FeatureBlock:
    """The columns ``matrix``, or ``matrix @ projection``. ``block[rows]`` selects documents.

    Attributes
    ----------
    name : str
        The feature type, such as "words" or "embedding".
    matrix : sparse or dense array of shape (n_documents, n_inputs)
    projection : sparse or dense array of shape (n_inputs, n_features), optional
        Maps each input column, such as a token, to features. It is never multiplied out.

    Examples
    --------
    >>> block = FeatureBlock("vectors", np.array([[1.0, 2.0]]), np.array([[1.0], [10.0]]))
    >>> block.shape, block.multiply(np.array([[2.0]])).tolist()
    ((1, 1), [[42.0]])
    """

    name: str
    matrix: Matrix
    projection: Matrix | None = None

    @property
    def shape(self) -> tuple[int, int]:
        last_factor = self.matrix if self.projection is None else self.projection
        return self.matrix.shape[0], last_factor.shape[1]

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, matrix=self.matrix[rows])

    def multiply(self, coef: np.ndarray) -> np.ndarray:
        """Return ``block @ coef``, for `coef` of shape (n_features, n_classes)."""
        return self.matrix @ (coef if self.projection is None else self.projection @ coef)

    def multiply_transposed(self, dual_coef: np.ndarray) -> np.ndarray:
        """Return ``block.T @ dual_coef``, for `dual_coef` of shape (n_documents, n_classes)."""
        for factor in self._transposed_factors:
            dual_coef = factor @ dual_coef
        return dual_coef

    @cached_property
    def _transposed_factors(self) -> list[Matrix]:
        # Transposing a small sparse array costs about as much as multiplying by it.
        return [factor.T for factor in (self.matrix, self.projection) if factor is not None]
