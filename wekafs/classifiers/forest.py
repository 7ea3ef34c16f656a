"""The ``forest`` classifier: scikit-learn's random forest."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
lazy from sklearn.ensemble import RandomForestClassifier

from wekafs.classifiers.base import Classifier
from wekafs.classifiers.fitted import FittedClassifier
from wekafs.errors import check_integer
from wekafs.utils.parallel import get_available_cpu_count
from wekafs.utils.sparse import narrow_indices
from wekafs.validation.targets import Targets


class Forest(Classifier):
    """``forest``: scikit-learn's ``RandomForestClassifier``, on counts.

    It can be compared with other methods, but it cannot be saved in a model file.

    Parameters
    ----------
    trees : int, default=100
        The number of trees.
    min_leaf : int, default=1
        The minimum number of distinct documents in a leaf.
    seed : int, default=1
        Seeds each tree's bootstrap sample, and the candidate terms of each split.

    References
    ----------
    Breiman (2001). "Random forests". Machine Learning 45, 5-32.

    Examples
    --------
    >>> counts, topics = [[1, 0], [2, 0], [0, 1], [0, 2]], ["grain", "grain", "oil", "oil"]
    >>> Forest().fit(counts, topics).predict([[0, 3]]).tolist()
    ['oil']
    """

    weighting = "counts"
    storable = False
    _preloaded_modules = ("sklearn.ensemble",)

    def __init__(self, *, trees: int = 100, min_leaf: int = 1, seed: int = 1) -> None:
        self.trees = trees
        self.min_leaf = min_leaf
        self.seed = seed

    def check_hyperparameters(self) -> None:
        check_integer("trees", self.trees, 1)
        check_integer("min_leaf", self.min_leaf, 1)
        check_integer("seed", self.seed, 0, 2**31 - 1)

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit on ``X`` of shape (n_documents, n_terms), labels ``y`` and optional weights."""
        return self._validate_and_fit(X, y, sample_weight)

    def _fit_model(self, X: csr_array, targets: Targets) -> ForestModel:
        forest = RandomForestClassifier(
            self.trees,
            min_samples_leaf=self.min_leaf,
            random_state=self.seed,
            n_jobs=get_available_cpu_count(),
        )
        forest.fit(narrow_indices(X), targets.values, sample_weight=targets.sample_weight)
        # Parallel prediction sums the trees in a nondeterministic order, which changes ties.
        return ForestModel(forest.set_params(n_jobs=1))


@dataclass(frozen=True)
class ForestModel(FittedClassifier):
    """A fitted ``RandomForestClassifier``, whose scores are its probabilities."""

    forest: Any

    def compute_scores(self, X: csr_array) -> np.ndarray:
        return self.forest.predict_proba(narrow_indices(X))
