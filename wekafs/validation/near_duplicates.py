"""Near-duplicates are documents that share nearly all their words, such as retweets.

If one is in the training set and another in the test set, a classifier only has to memorize it. So
under the nested protocol they share a fold, both in the outer cross-validation and in a method's
inner one. Documents with identical counts are always duplicates.

Words that occur in more than half of all documents, such as those of a footer, are ignored, unless
they are that common only in the largest class. Two documents are then near-duplicates if both
conditions hold:

- Their Dice similarity is at least 0.8: the shared words are at least 80% of their mean number of
  distinct words.
- The overlap is unlikely by chance. It has at least 12 words, or the product of its words' relative
  document frequencies is below 1 / N², for N documents. So two short questions in the same common
  words are not near-duplicates.

Clusters are transitive: if A is similar to B and B to C, all three share a fold, even if they are
most of a class. A component of more than 32 documents has a *consensus*, the words that occur in
most of them, and two more rules apply:

- If under 80% have the same label, and most have five or more words beyond the consensus, it is a
  template, such as a form or a disclaimer. The documents are then compared on their other words,
  and a note reports them.
- Otherwise, the documents that are similar to the consensus form one cluster with their
  near-duplicates. The rest is a chain, which is split into clusters within two edges of a document.

MinHash with locality-sensitive hashing proposes candidate pairs in near-linear time, and each pair
is then verified on its words. The hash functions are fixed, so the same corpus and seed give the
same folds. About one in 250 pairs exactly at the threshold is missed, and far fewer above it.

References
----------
Broder (1997). "On the resemblance and containment of documents". Compression and Complexity of
Sequences, 21-29.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from wekafs.utils.sparse import get_row_indices
from wekafs.validation.targets import Targets

#: The minimum ratio of the shared words to the two documents' mean number of distinct words.
MIN_DICE_SIMILARITY = 0.8
# An overlap of this many words is accepted however common they are.
_SUFFICIENT_OVERLAP = 12
# A component up to this size is never split.
_MAX_UNSPLIT_SIZE = 32
_MIN_LABEL_PURITY = 0.8
# A retweet adds fewer words than this to its original: a user name, a link, a hashtag.
_MIN_UNSHARED_WORD_COUNT = 5
# A pair at the threshold agrees on two hashes in three, so on some band with probability 0.996.
_BAND_COUNT, _HASHES_PER_BAND = 16, 3
_MIN_HASH_AGREEMENT = 0.4
_BATCH_ELEMENT_COUNT = 1 << 22


def find_near_duplicate_pairs(counts: Any, label_set_ids: np.ndarray | None = None) -> np.ndarray:
    """Return near-duplicate row pairs, of shape (2, n_pairs), with the earlier row first.

    For many duplicates of one text, it returns enough pairs to connect them, not every pair.
    With `label_set_ids`, words that are common only in the largest class are not ignored.
    """
    return _find_similar_pairs(_drop_common_words(counts, label_set_ids))


def _drop_common_words(counts: Any, label_set_ids: np.ndarray | None = None) -> csr_array:
    """Return the boolean presence matrix, without the words that most documents contain."""
    presence = csr_array(counts, dtype=bool, copy=True)
    is_common = 2 * _count_documents(presence) > presence.shape[0]
    if label_set_ids is not None and is_common.any():
        # A text that was copied into most of the corpus is no footer if the other classes lack it.
        minority = presence[label_set_ids != np.bincount(label_set_ids).argmax()]
        is_common &= 2 * _count_documents(minority) >= minority.shape[0]
    presence.data &= ~is_common[presence.indices]
    presence.eliminate_zeros()
    return presence


def _count_documents(presence: csr_array) -> np.ndarray:
    return np.bincount(presence.indices, minlength=presence.shape[1])


def _find_similar_pairs(presence: csr_array) -> np.ndarray:
    document_count, document_frequencies = presence.shape[0], _count_documents(presence)
    lengths = np.diff(presence.indptr)
    first, second = _find_candidate_pairs(presence)
    idf = np.log(document_count / np.maximum(document_frequencies, 1))
    is_near_duplicate = np.zeros(len(first), dtype=bool)
    length_sums = lengths[first] + lengths[second]
    batch_ids = np.cumsum(length_sums) // _BATCH_ELEMENT_COUNT
    for start, end in pairwise([0, *np.flatnonzero(np.diff(batch_ids)) + 1, len(first)]):
        batch = slice(start, end)
        shared = presence[first[batch]].multiply(presence[second[batch]]).tocsr()
        overlap = np.diff(shared.indptr)
        is_similar = 2 * overlap >= MIN_DICE_SIMILARITY * length_sums[batch] - 1e-9
        is_improbable = shared @ idf >= 2 * np.log(document_count)
        is_near_duplicate[batch] = is_similar & (is_improbable | (overlap >= _SUFFICIENT_OVERLAP))
    return np.array([first[is_near_duplicate], second[is_near_duplicate]])


def _find_candidate_pairs(presence: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Pair each row with the first and the preceding row of its bucket, in each MinHash band."""
    rows = np.flatnonzero(np.diff(presence.indptr))
    if len(rows) < 2:
        return rows[:0], rows[:0]
    # RandomState's stream, unlike Generator's, is the same in every version of NumPy.
    rng, columns = np.random.RandomState(1), presence.indices.astype(np.intp)
    signatures = np.empty((_BAND_COUNT * _HASHES_PER_BAND, len(rows)), dtype=np.uint32)
    for min_hashes in signatures:
        term_hashes = rng.randint(0, 1 << 32, presence.shape[1], dtype=np.uint32)
        np.minimum.reduceat(term_hashes.take(columns), presence.indptr[rows], out=min_hashes)
    multipliers = rng.randint(0, 1 << 63, (_HASHES_PER_BAND, 1), dtype=np.uint64) | np.uint64(1)
    packed_pairs = []
    for band in np.split(signatures, _BAND_COUNT):
        keys = (band * multipliers).sum(axis=0)
        order = np.argsort(keys, kind="stable")
        starts_bucket = np.r_[True, keys[order][1:] != keys[order][:-1]]
        later = np.flatnonzero(~starts_bucket)
        bucket_starts = np.flatnonzero(starts_bucket)[np.cumsum(starts_bucket)[later] - 1]
        for earlier in (bucket_starts, later - 1):
            packed_pairs.append(order[earlier] << 32 | order[later])
    unique_pairs = np.unique(np.concatenate(packed_pairs))
    first, second = unique_pairs >> 32, unique_pairs & 0xFFFFFFFF
    agreement = sum(min_hashes[first] == min_hashes[second] for min_hashes in signatures)
    is_candidate = agreement >= _MIN_HASH_AGREEMENT * len(signatures)
    return rows[first[is_candidate]], rows[second[is_candidate]]


class DuplicateClusters(NamedTuple):
    """A cluster id per row: duplicates and near-duplicates have equal `ids`.

    `is_template` marks the rows that were compared without the words of a shared template.
    """

    ids: np.ndarray
    is_template: np.ndarray


def find_duplicate_clusters(
    counts: Any, targets: Targets, duplicate_ids: np.ndarray
) -> DuplicateClusters:
    """Cluster the rows of `counts`. `duplicate_ids` is the result of `find_exact_duplicates`."""
    labels = targets.label_set_ids
    presence = _drop_common_words(counts, labels)
    graph, ids = _find_components(presence, duplicate_ids)
    consensus = _find_consensus(presence, ids)
    unshared_words = presence > consensus
    is_template = _find_templates(ids, labels, np.diff(unshared_words.indptr))
    if is_template.any():
        presence = csr_array(presence > consensus.multiply(is_template[:, None]))
        graph, ids = _find_components(presence, duplicate_ids)
        consensus = _find_consensus(presence, ids)
    overlap = presence.multiply(consensus).sum(axis=1)
    length_sums = np.diff(presence.indptr) + np.diff(consensus.indptr)
    is_central = (overlap > 0) & (2 * overlap >= MIN_DICE_SIMILARITY * length_sums - 1e-9)
    must_split = _is_large(ids) & ~is_central & (graph @ is_central == 0)
    _split_into_stars(ids, np.flatnonzero(must_split & (np.diff(graph.indptr) > 0)), graph)
    return DuplicateClusters(ids[duplicate_ids], is_template)


def _find_components(
    presence: csr_array, duplicate_ids: np.ndarray
) -> tuple[csr_array, np.ndarray]:
    """Return the similarity graph of the distinct rows, and each row's connected component."""
    first, second = duplicate_ids[_find_similar_pairs(presence)]
    edges = np.r_[first, second], np.r_[second, first]
    graph = csr_array((np.ones(2 * len(first)), edges), (len(duplicate_ids),) * 2)
    return graph, connected_components(graph, directed=False)[1][duplicate_ids]


def _is_large(component_ids: np.ndarray) -> np.ndarray:
    return np.bincount(component_ids)[component_ids] > _MAX_UNSPLIT_SIZE


def _find_consensus(presence: csr_array, component_ids: np.ndarray) -> csr_array:
    """Return, for each row of a large component, the words that most of its rows contain."""
    rows, sizes = np.flatnonzero(_is_large(component_ids)), np.bincount(component_ids)
    shape = len(sizes), len(component_ids)
    membership = csr_array((np.ones(len(rows)), (component_ids[rows], rows)), shape)
    consensus = csr_array(membership @ presence)
    consensus.data = 2 * consensus.data > sizes[get_row_indices(consensus)]
    consensus.eliminate_zeros()
    return consensus[component_ids]


def _find_templates(
    component_ids: np.ndarray, labels: np.ndarray, unshared_counts: np.ndarray
) -> np.ndarray:
    """Return the mask of the rows in large components with mixed labels and varied content."""
    sizes = np.bincount(component_ids)
    label_counts = csr_array((np.ones(len(labels)), (component_ids, labels)))
    is_mixed = label_counts.max(axis=1).toarray().ravel() < _MIN_LABEL_PURITY * sizes
    is_varied = 2 * np.bincount(component_ids, unshared_counts >= _MIN_UNSHARED_WORD_COUNT) > sizes
    return _is_large(component_ids) & (is_mixed & is_varied)[component_ids]


def find_dominated_classes(cluster_ids: np.ndarray, targets: Targets) -> np.ndarray:
    """Return the mask of the classes of which one cluster contains over half, and over 4 rows."""
    rows, labels = targets.indicator.nonzero()
    shape = targets.class_count, cluster_ids.max() + 1
    counts = csr_array((np.ones(len(rows)), (labels, cluster_ids[rows])), shape)
    return 2 * counts.max(axis=1).toarray().ravel() > np.maximum(targets.count_classes(), 8)


def _split_into_stars(cluster_ids: np.ndarray, rows: np.ndarray, graph: csr_array) -> None:
    """Reassign the `cluster_ids` of `rows` in place by star clustering, which bounds the diameter.

    In order of decreasing degree, each unassigned row claims its unassigned neighbours.
    """
    cluster_ids[rows] = -1
    for row in rows[np.argsort(-np.diff(graph.indptr)[rows], kind="stable")].tolist():
        if cluster_ids[row] < 0:
            neighbours = graph.indices[graph.indptr[row] : graph.indptr[row + 1]]
            unassigned = neighbours[(cluster_ids[neighbours] < 0) & (neighbours != row)]
            # A row with only exact duplicates is its own sole neighbour, and starts a cluster.
            existing_id = -1 if len(unassigned) else cluster_ids[neighbours].max()
            cluster_id = len(cluster_ids) + row if existing_id < 0 else existing_id
            cluster_ids[row] = cluster_ids[unassigned] = cluster_id
