"""Fitted decision trees and their ensembles as arrays, which predict without the JVM."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from wekafs.classifiers.fitted import ArrayClassifier, Decision, normalize_rows
from wekafs.utils.sparse import get_row_indices

#: Weka's tolerance in comparisons of floating-point numbers.
TOLERANCE = 1e-6
_BATCH_NONZERO_COUNT = 1 << 18


@dataclass(frozen=True)
class Tree(ArrayClassifier):
    """A J48 tree, with its nodes in preorder.

    The default child of node i, which a value of zero selects, is node i + 1. Values on the other
    side of the threshold select node ``branch[i]``.

    Attributes
    ----------
    column : ndarray of shape (n_nodes,)
        The column that each node splits on with ``<= threshold``; -1 for a leaf.
    threshold, branch : ndarray of shape (n_nodes,)
    class_weights : ndarray of shape (n_nodes, n_classes)
        The weighted count of training documents at each node.
    laplace : bool
        Whether the probabilities use Laplace smoothing.
    """

    column: np.ndarray
    threshold: np.ndarray
    branch: np.ndarray
    class_weights: np.ndarray
    laplace: bool = False

    @property
    def trees(self) -> tuple[Tree, ...]:
        return (self,)

    def get_children(self, node: int) -> tuple[int, int]:
        """Return the child for values up to the threshold, and the child for those above it."""
        pair = (node + 1, int(self.branch[node]))
        return pair if self.threshold[node] >= 0 else (pair[1], pair[0])

    def find_leaves(self, X: csr_array) -> np.ndarray:
        """Return the index of the leaf that each row reaches."""
        batch_size = max(1, _BATCH_NONZERO_COUNT * X.shape[0] // max(1, X.nnz))
        if X.shape[0] <= batch_size:
            return self._traverse_batch(X)
        starts = range(0, X.shape[0], batch_size)
        return np.concatenate([self._traverse_batch(X[i : i + batch_size]) for i in starts])

    def _traverse_batch(self, X: csr_array) -> np.ndarray:
        # Default children lead straight to the next leaf in preorder, so only the jumps to a
        # `branch` need to be followed. A jump's key is row * node_count + node.
        node_count = len(self.column)
        splits, leaves = np.flatnonzero(self.column >= 0), np.flatnonzero(self.column < 0)
        values = X[:, self.column[splits]]
        nodes = splits[values.indices]
        is_jump = (values.data > self.threshold[nodes]) == (self.threshold[nodes] >= 0)
        jump_keys = np.sort((get_row_indices(values) * node_count + nodes)[is_jump])
        jump_keys = np.r_[jump_keys, X.shape[0] * node_count]
        rows, current = np.arange(X.shape[0]), np.zeros(X.shape[0], dtype=np.int64)
        while len(rows):
            next_leaves = leaves[leaves.searchsorted(current[rows])]
            row_keys = rows * node_count
            next_jumps = jump_keys[jump_keys.searchsorted(row_keys + current[rows])] - row_keys
            current[rows] = next_leaves
            is_pending = next_jumps < next_leaves
            rows = rows[is_pending]
            current[rows] = self.branch[next_jumps[is_pending]]
        return current

    def get_node_labels(self) -> np.ndarray:
        """Return each node's majority class. Within `TOLERANCE`, the lower class index wins."""
        fractions = self.class_weights / self.class_weights.sum(axis=1, keepdims=True)
        return (fractions >= fractions.max(axis=1, keepdims=True) - TOLERANCE).argmax(axis=1)

    def compute_scores(self, X: csr_array) -> np.ndarray:
        return self.predict_with_scores(X).scores

    def predict_with_scores(self, X: csr_array) -> Decision:
        leaves = self.find_leaves(X)
        probabilities = normalize_rows(self.class_weights + self.laplace)
        return Decision(self.get_node_labels()[leaves], probabilities[leaves])

    def compute_feature_contributions(self, X: csr_array, labels: np.ndarray) -> csr_array:
        """Return how much each term's splits on a row's path raise the label's probability."""
        splits = np.flatnonzero(self.column >= 0)
        values = X[:, self.column[splits]]
        rows, nodes = get_row_indices(values), splits[values.indices]
        leaves = self.find_leaves(X)[rows]
        is_on_path = (nodes < leaves) & (leaves < self.subtree_ends[nodes])
        rows, nodes, leaves = rows[is_on_path], nodes[is_on_path], leaves[is_on_path]
        children = np.where(leaves < self.branch[nodes], nodes + 1, self.branch[nodes])
        probabilities = normalize_rows(self.class_weights)
        gains = probabilities[children, labels[rows]] - probabilities[nodes, labels[rows]]
        return csr_array((gains, (rows, self.column[nodes])), shape=X.shape)

    def to_tree(self, columns: np.ndarray) -> Tree:
        return replace(self, column=np.where(self.column < 0, -1, columns[self.column]))

    @cached_property
    def subtree_ends(self) -> np.ndarray:
        """For each node, the index of the first node after its subtree."""
        ends, branch = list(range(1, len(self.column) + 1)), self.branch.tolist()
        for node in np.flatnonzero(self.column >= 0)[::-1].tolist():
            ends[node] = ends[branch[node]]
        return np.array(ends)

    def format_rules(self, terms: Sequence[str], classes: Sequence[str]) -> Iterator[str]:
        """Yield the lines of the tree in Weka's text format."""
        labels = self.get_node_labels()
        stack = [(0, "", -1)]
        while stack:
            node, line, depth = stack.pop()
            if self.column[node] < 0:
                total = self.class_weights[node].sum()
                misclassified = total - self.class_weights[node, labels[node]]
                errors = f"/{round(misclassified, 2)}" if misclassified > TOLERANCE else ""
                yield f"{line}: {classes[labels[node]]} ({round(total, 2)}{errors})"
                continue
            if line:
                yield line
            term = "|   " * (depth + 1) + terms[self.column[node]]
            value = f"{self.threshold[node]:.6f}".rstrip("0").rstrip(".")
            left, right = self.get_children(node)
            stack += [
                (right, f"{term} > {value}", depth + 1),
                (left, f"{term} <= {value}", depth + 1),
            ]


@dataclass(frozen=True)
class BaggedTrees(ArrayClassifier):
    """Trees whose class probabilities are averaged."""

    trees: tuple[Tree, ...]

    def compute_scores(self, X: csr_array) -> np.ndarray:
        total = self.trees[0].compute_scores(X)
        for tree in self.trees[1:]:
            total += tree.compute_scores(X)
        return normalize_rows(total)

    def compute_feature_contributions(self, X: csr_array, labels: np.ndarray) -> csr_array:
        return sum(tree.compute_feature_contributions(X, labels) for tree in self.trees)


@dataclass(frozen=True)
class BoostedTrees(ArrayClassifier):
    """A hard vote of trees, weighted by `votes`. A single tree returns its probabilities."""

    trees: tuple[Tree, ...]
    votes: np.ndarray

    def compute_scores(self, X: csr_array) -> np.ndarray:
        if len(self.trees) == 1:
            return self.trees[0].compute_scores(X)
        total = np.zeros((X.shape[0], self.trees[0].class_weights.shape[1]))
        for tree, weight in zip(self.trees, self.votes, strict=True):
            total[np.arange(X.shape[0]), tree.predict_with_scores(X).labels] += weight
        return normalize_rows(np.exp(total - total.max(axis=1, keepdims=True)))

    def compute_feature_contributions(self, X: csr_array, labels: np.ndarray) -> csr_array:
        weights = self.votes if len(self.trees) > 1 else [1]
        pairs = zip(self.trees, weights, strict=True)
        return sum(weight * tree.compute_feature_contributions(X, labels) for tree, weight in pairs)
