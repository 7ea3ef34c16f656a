"""Runs can nest and overlap, and leave no process-wide state behind."""

import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import MultinomialNB
from study_support import SMALL, strip_timings, write_custom_code
from support import TIMEOUT_SECONDS
from threadpoolctl import threadpool_info, threadpool_limits

from wekafs import Corpus, compare_methods, train_model
from wekafs.study import runner
from wekafs.utils.parallel import limit_cpu_count, limit_native_threads, map_in_threads
from wekafs.utils.warning_capture import emit_warning, record_warnings
from wekafs.validation.folds import make_weka_folds
from wekafs.validation.label_encoding import encode_targets


def make_nested_method(jobs):
    """Return a raw-text method whose `fit` calls both `compare_methods` and `train_model`."""

    # A local class is pickled by value, so worker processes need not import this module.
    class Nested(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            corpus = Corpus(list(X), list(y))
            inner = compare_methods(corpus, ["mnb", MultinomialNB()], folds=2, jobs=jobs)
            assert not inner.failures
            self.model_ = train_model(corpus, "linear", folds=2, jobs=jobs).model
            self.classes_ = np.unique(y)
            warnings.warn("After the nested runs.", stacklevel=1)
            return self

        def predict(self, X):
            return self.model_.predict(list(X))

        def __sklearn_tags__(self):
            tags = super().__sklearn_tags__()
            tags.input_tags.string, tags.input_tags.two_d_array = True, False
            return tags

    return Nested()


@pytest.mark.parametrize(
    ("outer_jobs", "inner_jobs", "use_processes"),
    [(1, 1, False), (1, 2, False), (2, 1, False), (2, 2, False), (2, 2, True)],
)
def test_fit_can_start_nested_runs(monkeypatch, outer_jobs, inner_jobs, use_processes):
    expected = np.empty(len(SMALL), dtype=object)
    for train, test in make_weka_folds(encode_targets(SMALL.labels), 2, 1):
        model = train_model(SMALL.take(train), "linear", cv=False).model
        expected[test] = model.predict(SMALL.take(test).texts)
    if use_processes:
        monkeypatch.setattr(runner, "SECONDS_FOR_PROCESSES", -1)
    methods = {"nested": make_nested_method(inner_jobs), "plain": "mnb"}
    nested, plain = compare_methods(SMALL, methods, folds=2, jobs=outer_jobs).results
    assert nested.predicted_targets[0].to_list() == expected.tolist()
    assert (nested.notes, plain.notes) == (["After the nested runs. (2 folds)"], [])


def test_fit_can_wait_for_a_nested_run_on_another_thread():
    class Delegating(MultinomialNB):
        def fit(self, X, y):
            with ThreadPoolExecutor(1) as executor:
                inner = executor.submit(compare_methods, SMALL, MultinomialNB(), folds=2, jobs=1)
                assert not inner.result(TIMEOUT_SECONDS).failures
            return super().fit(X, y)

    assert not compare_methods(SMALL, Delegating(), test=SMALL, jobs=1).failures


@pytest.mark.parametrize("jobs", [1, 2])
def test_comparisons_in_two_threads_match_sequential_ones(tmp_path, jobs):
    randomized = f"{write_custom_code(tmp_path, delay=0.05)}:Randomized"
    # Only the selector that asks for more terms than there are warns.
    method_lists = [[randomized, "top:k=99999+mnb"], ["top:k=5+mnb", randomized]]
    barrier = threading.Barrier(2, timeout=TIMEOUT_SECONDS)

    def run_comparison(methods, progress=None):
        comparison = compare_methods(SMALL, methods, folds=3, jobs=jobs, progress=progress)
        return strip_timings(comparison.to_json())

    def run_overlapping(methods):
        return run_comparison(methods, lambda done, total: done or barrier.wait())

    expected = list(map(run_comparison, method_lists))
    has_notes = [[bool(row["notes"]) for row in results] for results, _ in expected]
    assert has_notes == [[True, True], [False, True]]
    np.random.seed(7)
    filters, show_warning = list(warnings.filters), warnings.showwarning
    with ThreadPoolExecutor(2) as executor:
        assert list(executor.map(run_overlapping, method_lists)) == expected
    assert (warnings.filters, warnings.showwarning) == (filters, show_warning)
    assert np.random.random() == np.random.RandomState(7).random()


def test_native_thread_limit_lasts_until_the_last_overlapping_run_exits():
    def get_blas_thread_counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first_run, second_run = ExitStack(), ExitStack()
    with threadpool_limits(2), ThreadPoolExecutor(1) as other_thread:
        before = get_blas_thread_counts()
        first_run.enter_context(limit_native_threads())
        other_thread.submit(second_run.enter_context, limit_native_threads()).result()
        first_run.close()
        assert other_thread.submit(get_blas_thread_counts).result() <= {1}
        other_thread.submit(second_run.close).result()
        assert get_blas_thread_counts() == before


def test_warnings_from_helper_threads_reach_the_callers_recorder():
    with record_warnings() as recorded, limit_cpu_count(2):
        map_in_threads(emit_warning, ["a", "b"])
    assert sorted(map(str, recorded)) == ["a", "b"]
