"""Synthetic data for the selector tests."""

import numpy as np
from scipy import sparse


def make_synthetic_counts(sizes=(30, 30, 30), noise_term_count=40, seed=0):
    """Return counts and labels. Column c identifies class c; later columns are noise."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    noise_counts = np.random.default_rng(seed).poisson(0.3, (len(y), noise_term_count))
    return sparse.csr_array(np.c_[np.eye(len(sizes))[y], noise_counts]), y
