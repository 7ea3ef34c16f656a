"""The interface of scikit-learn's ``SelectorMixin``, without its import cost.

Importing ``sklearn.feature_selection`` loads about 500 more modules, including ``scipy.stats`` and
``sklearn.metrics``. With scikit-learn 1.10 that takes 0.6 seconds.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, eye_array, issparse
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from wekafs.errors import WekafsError
from wekafs.utils.sparse import to_sparse_interface


def indices_to_mask(indices: ArrayLike, length: int) -> np.ndarray:
    """Return a boolean array of `length` elements that is True at `indices`."""
    return np.isin(np.arange(length), indices)


def convert_output(X: Any) -> Any:
    """Return a sparse `X` in scikit-learn's configured sparse class, and a dense `X` unchanged."""
    return to_sparse_interface(csr_array(X)) if issparse(X) else X


class MaskMixin(TransformerMixin):
    """A transformer that selects the columns of the fitted boolean mask `support_`."""

    support_: np.ndarray

    def get_support(self, indices: bool = False) -> np.ndarray:
        """Return the mask of the selected columns or, if `indices` is True, their indices."""
        check_is_fitted(self, "support_")
        return np.flatnonzero(self.support_) if indices else self.support_

    def transform(self, X: Any) -> Any:
        """Reduce `X` to the selected columns."""
        selected = self.get_support(indices=True)
        X = validate_data(self, X, dtype=None, accept_sparse="csr", reset=False)
        return convert_output(X[:, selected])

    def inverse_transform(self, X: Any) -> Any:
        """Restore the original width of `X`, with zeros in the columns that were not selected."""
        selected = self.get_support(indices=True)
        X = check_array(X, dtype=None, accept_sparse="csr")
        if X.shape[1] != len(selected):
            raise WekafsError(f"X has {X.shape[1]} columns, but {len(selected)} were selected.")
        identity = eye_array(len(self.support_), dtype=X.dtype, format="csr")
        return convert_output(X @ identity[selected])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the selected columns."""
        return OneToOneFeatureMixin.get_feature_names_out(self, input_features)[self.get_support()]
