"""Custom estimators and assertions that the tests of the runner share."""

from wekafs import load_corpus

SMALL = load_corpus().take(range(0, 400, 4))

_CUSTOM_CODE = """
import os, pathlib, time, warnings
import numpy as np
from joblib.parallel import get_active_backend
from sklearn.naive_bayes import MultinomialNB

def log_fit(value):
    with open(pathlib.Path(__file__).with_name("fits"), "a") as log:
        print(value, file=log)

class Slow(MultinomialNB):
    def fit(self, X, y):
        log_fit(os.getpid())
        time.sleep({delay})
        return super().fit(X, y)

class Randomized(MultinomialNB):
    def fit(self, X, y):
        first = np.random.randint(10**6)
        time.sleep({delay})
        warnings.warn(f"Drew {{first}} and {{np.random.randint(10**6)}}.")
        return super().fit(X, np.random.permutation(y))

class BackendLogger(MultinomialNB):
    def fit(self, X, y):
        log_fit(type(get_active_backend()[0]).__name__)
        return super().fit(X, y)

class Crashing(MultinomialNB):
    def fit(self, X, y):
        os._exit(1)
"""


def write_custom_code(directory, delay=0.0):
    """Write the custom estimators to a file, and return its path. `delay` is in seconds per fit."""
    path = directory / "custom.py"
    path.write_text(_CUSTOM_CODE.format(delay=delay))
    return path


def read_fit_log(directory):
    path = directory / "fits"
    return path.read_text().split() if path.exists() else []


def strip_timings(comparison_json):
    """Return the deterministic part of a comparison that has no failures."""
    assert not comparison_json["failures"]
    results = [row | {"seconds": 0, "selection_seconds": 0} for row in comparison_json["results"]]
    return results, comparison_json["significance"]
