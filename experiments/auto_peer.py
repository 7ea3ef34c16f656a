"""The scikit-learn pipeline that ``auto`` is measured against.

It imports nothing of wekafs, since the benchmarks time it in a process of its own.
"""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC


def make_ngram_svm() -> Pipeline:
    phrases = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), sublinear_tf=True)
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), min_df=2, sublinear_tf=True)
    return make_pipeline(make_union(phrases, pieces), LinearSVC(random_state=1))
