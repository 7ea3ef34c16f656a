"""The stability of feature selection across training samples."""

from collections.abc import Sequence

import numpy as np


def compute_nogueira_stability(selections: Sequence[np.ndarray], term_count: int) -> float | None:
    """Return the stability of `selections`, which are sets of indices out of `term_count` columns.

    This is Definition 4 of Nogueira, Sechidis and Brown, JMLR 18 (2018): 1 for identical sets, and
    0 in expectation for random ones. It is None for fewer than two sets, and if all sets are empty
    or all contain every column.

    Examples
    --------
    >>> compute_nogueira_stability([np.array([0, 1]), np.array([0, 1])], 4)
    1.0
    """
    set_count = len(selections)
    frequencies = np.bincount(np.concatenate(selections), minlength=term_count) / set_count
    mean_frequency = frequencies.mean()
    if set_count < 2 or not 0 < mean_frequency < 1:
        return None
    variances = set_count / (set_count - 1) * frequencies * (1 - frequencies)
    return float(1 - variances.mean() / (mean_frequency * (1 - mean_frequency)))
