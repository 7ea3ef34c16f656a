"""Concurrent use of the JVM, and interpreter exit while fits are running."""

from textwrap import dedent

import pytest
from processes import PRELUDE, filter_stderr, run_script, start_python
from support import TIMEOUT_SECONDS

SLOW_FITS = """
import threading, time
import numpy as np
from wekafs.weka.jvm.exceptions import guard_java_calls
from wekafs.weka.jvm import java_class

random = np.random.default_rng(1)
noise, labels = random.random((5000, 12)), random.integers(0, 2, 5000)

def wait_for_java_threads(count, frame_name):
    while True:
        with guard_java_calls("Listing threads"):
            stacks = java_class("java.lang.Thread").getAllStackTraces().values()
            if sum(any(frame_name in str(frame) for frame in stack) for stack in stacks) >= count:
                return
        time.sleep(0.02)
"""


def test_all_jpype_calls_hold_the_lock(tmp_path):
    stdout, _ = run_script(
        tmp_path,
        """
        import pickle, traceback
        from wekafs.weka import from_instances, to_instances
        from wekafs.weka.jvm import jpype_lock
        from wekafs.weka.stock_model import save_weka_model

        def report_lock_state(frame, event, _):
            if event == "call" and frame.f_globals.get("__name__", "").startswith("jpype"):
                holds_lock = getattr(jpype_lock._thread_state, "holds_lock", False)
                print(holds_lock or frame.f_code.co_name)

        stock = wekafs.WekaClassifier()
        estimators = [wekafs.J48(), wekafs.Bagging(), wekafs.AdaBoostM1(), wekafs.SMO()]
        sys.setprofile(report_lock_state)
        for classifier in estimators:
            if hasattr(classifier, "to_java"):
                classifier.to_java()
            assert_fits(classifier)
            save_weka_model(classifier, X, y, ["oil", "said"], "weka.model")
        assert_fits(stock)
        pickle.loads(pickle.dumps(stock)).predict(X)
        from_instances(to_instances(X, y))
        for command in ("trees.J48 -Z", "functions.LinearRegression"):
            try:
                assert_fits(wekafs.WekaClassifier("weka.classifiers." + command))
            except wekafs.WekafsError as error:
                traceback.TracebackException.from_exception(error)
        sys.setprofile(None)
        """,
    )
    assert set(stdout.split()) == {"True"}


def test_fit_blocks_while_another_thread_builds_a_class(tmp_path):
    stdout, _ = run_script(
        tmp_path,
        """
        import threading

        assert_fits(wekafs.J48())
        other = threading.Thread(target=assert_fits, args=[wekafs.J48()])

        def pause_class_creation(frame, event, _):
            # JPype has published the class, but has not yet registered its conversions.
            if event == "call" and frame.f_code.co_name == "_jclassPost" and other.ident is None:
                other.start()
                other.join(0.5)
                print(other.is_alive())

        sys.setprofile(pause_class_creation)
        assert_fits(wekafs.SMO())
        sys.setprofile(None)
        other.join()
        """,
    )
    assert stdout.split() == ["True"]


@pytest.mark.parametrize(
    ("classifier", "frame_name"),
    [
        ("wekafs.Bagging(trees=99999)", "SparseTreeBuilder"),
        (
            "wekafs.WekaClassifier('weka.classifiers.trees.RandomForest -I 9999 -num-slots 2')",
            "RandomTree.buildClassifier",
        ),
    ],
    ids=["wekafs", "Weka thread pool"],
)
def test_exit_is_clean_while_daemon_threads_fit(tmp_path, classifier, frame_name):
    script = f"""
        def fit_forever():
            while True:
                assert_fits(wekafs.J48())

        for _ in range(2):
            threading.Thread(target={classifier}.fit, args=[noise, labels], daemon=True).start()
            threading.Thread(target=fit_forever, daemon=True).start()
        wait_for_java_threads(2, {frame_name!r})
        sys.exit(7)
        """
    with start_python(tmp_path, "-c", PRELUDE + SLOW_FITS + dedent(script)) as process:
        stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    messages = filter_stderr(stderr)
    assert (process.returncode, stdout, messages) == (7, "", [])


def test_cancellation_event_interrupts_fit(tmp_path):
    script = """
        from wekafs.weka.jvm.bridge import set_cancellation_event

        stop = threading.Event()
        def fit_until_cancelled():
            set_cancellation_event(stop)
            try:
                wekafs.Bagging(trees=99999).fit(noise, labels)
            except KeyboardInterrupt:
                print("stopped")

        threading.Thread(target=fit_until_cancelled).start()
        wait_for_java_threads(1, "SparseTreeBuilder")
        stop.set()
        """
    assert run_script(tmp_path, SLOW_FITS + dedent(script)) == ("stopped\n", [])
