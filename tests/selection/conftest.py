import numpy as np
import pytest

from wekafs import load_corpus
from wekafs.text import TermCounter


@pytest.fixture(scope="module")
def sample():
    corpus = load_corpus("sample")
    return TermCounter().fit_transform(corpus.texts), np.array(corpus.labels)
