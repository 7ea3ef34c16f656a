"""The contract between TermSelector and a custom subclass."""

import numpy as np
import pytest
from scipy.sparse import csr_array, csr_matrix
from sklearn import config_context

from wekafs import TopSelector
from wekafs.selection.base import TermSelector
from wekafs.validation.label_encoding import encode_targets

COUNTS = csr_array([[1, 2, 0], [0, 1, 0], [3, 0, 0], [0, 0, 4]])
LABELS = ["oil", "corn", "oil", "corn"]
LABEL_LISTS = [["corn", "oil"], [], ["oil"], ["corn"]]


class RecordingSelector(TermSelector):
    def _select(self, counts, y):
        self.counts_, self.y_, self.folds_ = counts, y, self._inner_folds(counts, y, 2)
        return np.array([True, False, True])


@pytest.mark.parametrize("y", [LABELS, encode_targets(LABELS, classes=["corn", "gas", "oil"])])
def test_select_receives_indices_into_present_classes(y):
    selector = RecordingSelector().fit(COUNTS, y)
    assert (selector.classes_.tolist(), selector.y_.tolist()) == (["corn", "oil"], [1, 0, 1, 0])


def test_select_receives_one_copy_per_label_by_default():
    selector = RecordingSelector().fit(COUNTS, LABEL_LISTS, groups=["a", "b", "a", "b"])
    assert (selector.counts_ != COUNTS[[0, 0, 2, 3, 1]]).nnz == 0
    assert selector.y_.tolist() == [0, 1, 1, 0, 2]
    assert sorted(sorted(test) for _, test in selector.folds_) == [[0, 1, 2], [3, 4]]


@pytest.mark.parametrize(("interface", "cls"), [("spmatrix", csr_matrix), ("sparray", csr_array)])
def test_matrices_have_configured_sparse_class(interface, cls):
    selector = RecordingSelector()
    selector.takes_memberships = True
    with config_context(sparse_interface=interface):
        reduced = selector.fit_transform(COUNTS, LABEL_LISTS)
        restored = selector.inverse_transform(reduced)
    assert {type(X) for X in (selector.counts_, selector.y_, reduced, restored)} == {cls}
    assert selector.y_.toarray().tolist() == [[1, 1], [0, 0], [0, 1], [1, 0]]
    assert restored.toarray().tolist() == (COUNTS.toarray() * [1, 0, 1]).tolist()


@pytest.mark.parametrize("y", [LABELS, LABEL_LISTS])
def test_subclass_of_builtin_selector_can_delegate_to_select(y):
    class InvertedSelector(TopSelector):
        def _select(self, counts, y):
            return ~super()._select(counts, y)

    expected = ~TopSelector(k=1).fit(COUNTS, y).support_
    assert InvertedSelector(k=1).fit(COUNTS, y).support_.tolist() == expected.tolist()
