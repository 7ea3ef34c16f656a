"""The JVM's effects on the host process. A JVM starts only once, so each test uses a subprocess."""

import json
import os
import signal
import time
from textwrap import dedent

import pytest
from processes import run_script, start_python
from support import TIMEOUT_SECONDS, wait_until

from wekafs import WekaClassifier
from wekafs.errors import WekafsError
from wekafs.weka.jvm import find_java_home, format_heap_option

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def test_import_and_fit_have_no_process_side_effects(tmp_path):
    output = run_script(
        tmp_path,
        """
        import glob, locale, logging, signal
        from wekafs import J48, WekaClassifier, compare_methods
        from wekafs.weka.jvm import java_class
        assert "jpype" not in sys.modules

        received = []
        signal.signal(signal.SIGTERM, lambda *_: received.append("term"))
        before = locale.setlocale(locale.LC_ALL)
        assert_fits(J48())
        assert_fits(WekaClassifier("weka.classifiers.meta.ClassificationViaRegression"))
        assert (logging.root.handlers, logging.root.level) == ([], logging.WARNING)
        assert locale.setlocale(locale.LC_ALL) == before
        signal.raise_signal(signal.SIGTERM)
        assert received == ["term"]

        packages = java_class("weka.core.WekaPackageManager")
        assert packages.m_offline and "wekafiles" not in str(packages.WEKA_HOME)
        if sys.platform == "linux":
            descriptors = glob.glob("/proc/self/fd/*")
            open_files = set(map(os.path.realpath, descriptors))
            tables = [t for t in glob.glob("/proc/self/net/[tu][cd]p*") if "lite" not in t]
            inodes = [line.split()[9] for table in tables for line in open(table)]
            assert not {f"socket:[{n}]" for n in inodes} & set(map(os.path.basename, open_files))
        """,
        LC_ALL="C.UTF-8",
    )
    assert output == ("", [])
    assert {path.name for path in tmp_path.iterdir()} <= {".cache", "Library"}


WRAPPER_SCRIPT = """
    from weka.classifiers import Classifier
    from weka.filters import Filter
    from wekafs.weka import from_instances, to_instances

    for estimator in (wekafs.J48(), wekafs.Bagging(), wekafs.AdaBoostM1(), wekafs.SMO()):
        assert_fits(estimator)
    data = to_instances(X, y, ["oil", "said"])
    stock = Classifier("weka.classifiers.trees.J48")
    for wrapped in (stock, Classifier(jobject=wekafs.J48().to_java())):
        wrapped.build_classifier(data)
        assert [wrapped.classify_instance(row) for row in data] == [0, 0, 0, 1, 1, 1] * 2
    remove = Filter("weka.filters.unsupervised.attribute.Remove", options=["-R", "1"])
    remove.inputformat(data)
    restored = from_instances(remove.filter(data))
    assert (restored.X.toarray().ravel().tolist(), restored.y.tolist()) == ([1, 2, 3] * 4, y)
"""


def test_attach_to_jvm_started_by_wrapper(tmp_path):
    setup = """
    import weka.core.jvm as jvm
    jvm.start()
    """
    reloaded = """
    import importlib, wekafs.weka.jvm.startup
    importlib.reload(wekafs.weka.jvm.startup).start_jvm()
    assert_fits(wekafs.Bagging())

    tree = wekafs.J48().fit(X, y)
    jvm.stop()
    assert tree.predict([[5, 2]]) == ["b"]
    assert "Restart Python" in get_error_message(assert_fits, wekafs.J48())
    """
    run_script(tmp_path, setup + WRAPPER_SCRIPT + reloaded, JAVA_HOME=str(find_java_home()))


def test_wrapper_uses_jvm_started_by_wekafs(tmp_path):
    setup = """
    assert_fits(wekafs.J48())
    import weka.core.jvm as jvm
    jvm.start()
    """
    teardown = """
    Classifier("weka.classifiers.bayes.PaperNaiveBayes").build_classifier(data)
    jvm.stop()
    """
    run_script(tmp_path, setup + WRAPPER_SCRIPT + teardown)


def test_concurrent_first_fits_then_parallel_grid_search(tmp_path):
    run_script(
        tmp_path,
        """
        import threading
        from sklearn.model_selection import GridSearchCV

        fitted = []
        def fit_classifier(classifier):
            fitted.append(classifier.fit(X, y))
        estimators = (wekafs.J48(), wekafs.SMO(), wekafs.Bagging())
        threads = [threading.Thread(target=fit_classifier, args=[e]) for e in estimators]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        assert len(fitted) == 3

        grid = {"min_leaf": [50, 1]}
        search = GridSearchCV(wekafs.J48(), grid, cv=2, n_jobs=2, error_score="raise").fit(X, y)
        assert (search.best_params_, search.best_score_) == ({"min_leaf": 1}, 1)
        """,
    )


def test_repeated_start_and_heap_limit_errors(tmp_path):
    stdout, _ = run_script(
        tmp_path,
        """
        import numpy as np
        for _ in range(2):
            from wekafs.weka import start_jvm
            start_jvm(heap="48m")
            assert_fits(wekafs.J48())
        assert "Restart Python" in get_error_message(start_jvm, "1g")
        # First the data exceeds the heap, then the model does.
        print(get_error_message(wekafs.J48().fit, np.ones((4000, 2000)), [0, 1] * 2000))
        bagging = wekafs.WekaClassifier("weka.classifiers.meta.Bagging -I 99999999")
        print(get_error_message(assert_fits, bagging))
        assert_fits(wekafs.SMO())
        """,
        WEKAFS_HEAP="2g",
    )
    assert [("`heap`" in line, "WEKAFS_HEAP" in line) for line in stdout.splitlines()] == [
        (True, True)
    ] * 2


@pytest.mark.parametrize("size", ["lots", "4", "1m", "-1g", "99999g"])
def test_invalid_heap_size_raises(size):
    with pytest.raises(WekafsError, match="such as 512m or 4g"):
        format_heap_option(size)


def test_heap_size_defaults_to_environment_variable(monkeypatch):
    monkeypatch.setenv("WEKAFS_HEAP", "1.5 GB")
    assert (format_heap_option(), format_heap_option("64m")) == ("-Xmx1536m", "-Xmx64m")


@pytest.mark.parametrize(
    ("command", "expected_text"),
    [
        ("weka.classifiers.trees.J49", "J49"),
        ("weka.core.Utils", "weka.core.Utils"),
        ("weka.classifiers.trees.J48 -Z 3", "-Z"),
        ("weka.classifiers.lazy.IBk -K many", "many"),
        ("weka.classifiers.meta.Bagging -W weka.classifiers.trees.J49", "J49"),
    ],
)
def test_invalid_class_or_option_raises_one_line_error(command, expected_text):
    with pytest.raises(WekafsError, match=expected_text) as raised:
        WekaClassifier(command).fit([[0], [1]], ["a", "b"])
    assert "\n" not in str(raised.value)


@posix_only
def test_invalid_java_home_and_forked_child_raise(tmp_path):
    (tmp_path / "weka.py").write_text("raise SystemExit('the user has a script called weka.py')")
    run_script(
        tmp_path,
        """
        import gc
        os.environ["WEKAFS_JAVA_HOME"] = "nowhere"
        assert "WEKAFS_JAVA_HOME" in get_error_message(assert_fits, wekafs.J48())
        del os.environ["WEKAFS_JAVA_HOME"]

        tree = wekafs.J48().fit(X, y)
        stock = wekafs.WekaClassifier().fit(X, y)
        if os.fork() == 0:
            assert "fork" in get_error_message(assert_fits, wekafs.J48())
            assert "fork" in get_error_message(stock.predict, X)
            del stock
            allocation = b"x" * 200_000_000
            gc.collect()
            assert tree.predict([[5, 2]]) == ["b"]
            sys.exit(7)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
        assert_fits(wekafs.SMO())
        """,
    )


def test_non_ascii_terms_work_in_c_locale(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        dedent("""
        import json, wekafs
        from weka.core.converters import Loader
        from wekafs.evaluation.export import export_arff
        from wekafs.weka import from_instances

        texts, labels = ["café noir", "café crème", "石油 noir", "石油 crème"], list("ééüü")
        export_arff(wekafs.Corpus(texts, labels), "out.arff", weighting="counts", stemmer="none")
        wekafs.weka.start_jvm()
        loaded = Loader("weka.core.converters.ArffLoader").load_file("out.arff")
        X, y, terms, *_ = from_instances(loaded)
        print(json.dumps(wekafs.J48().fit(X, y).rules(terms)))
        """),
    )
    ascii_environment = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with start_python(tmp_path, script, **ascii_environment) as process:
        stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    # The tree splits on the first column that separates the classes.
    assert json.loads(stdout or "0") == "café <= 0: ü (2.0)\ncafé > 0: é (2.0)", stderr


@posix_only
def test_ctrl_c_stops_a_fit_and_the_next_one_succeeds(tmp_path):
    stdout, _ = run_script(
        tmp_path,
        """
        import signal, threading, time
        import numpy as np
        from wekafs.weka.jvm import java_class

        def is_task_running():
            threads = java_class("java.lang.Thread").getAllStackTraces().keySet()
            return any(thread.getName() == "wekafs" for thread in threads)

        def send_sigint():
            global interrupt_time
            while not is_task_running():
                time.sleep(0.02)
            time.sleep(0.4)
            interrupt_time = time.process_time()
            os.kill(os.getpid(), signal.SIGINT)

        # On random labels, each fit would take from many seconds to hours.
        random = np.random.default_rng(1)
        noise, labels = random.random((60_000, 12)), random.integers(0, 2, 60_000)
        stock = ["trees.J48", "functions.SMO", "trees.RandomForest -I 9999 -num-slots 2"]
        slow = [wekafs.J48(min_leaf=1, mdl_correction=False), wekafs.SMO(C=1e6)]
        slow += [wekafs.AdaBoostM1(trees=9999, j48=slow[0])]
        slow += [wekafs.WekaClassifier("weka.classifiers." + name) for name in stock]
        assert_fits(wekafs.J48())
        for classifier in slow:
            threading.Thread(target=send_sigint, daemon=True).start()
            try:
                classifier.fit(noise, labels)
            except KeyboardInterrupt:
                while is_task_running() and time.process_time() - interrupt_time < 5:
                    time.sleep(0.02)
                print(time.process_time() - interrupt_time)
            assert_fits(wekafs.J48())
        """,
    )
    # This is CPU time, which does not depend on the machine's load.
    assert [float(seconds) < 2 for seconds in stdout.split()] == [True] * 6, stdout


LONG_COMPARISON = """
from wekafs.study import runner
from wekafs.cli import main

runner.SECONDS_FOR_PROCESSES = {threshold}
main("compare --jobs 2 -m mine.py:Endless".split())
"""
ENDLESS = """
import os
import wekafs

class Endless(wekafs.NaiveBayes):
    def _fit_numeric(self, dataset):
        wekafs.weka.start_jvm()
        open(f"{os.getpid()}.fitting", "w").close()
        return wekafs.Bagging(trees=99999)._fit_numeric(dataset)
"""


@posix_only
@pytest.mark.parametrize("threshold", [-1, 1e99], ids=["processes", "threads"])
def test_sigint_interrupts_parallel_comparison(tmp_path, threshold):
    (tmp_path / "mine.py").write_text(ENDLESS)
    with start_python(tmp_path, "-c", LONG_COMPARISON.format(threshold=threshold)) as process:
        wait_until(lambda: any(tmp_path.glob("*.fitting")), process)
        time.sleep(0.5)
        # Signal the whole process group, as a terminal does.
        os.killpg(process.pid, signal.SIGINT)
        # The workers inherit the pipes, so this returns only after they have exited.
        _, stderr = process.communicate(timeout=20)
    assert process.returncode in (130, -signal.SIGINT), stderr
    assert "Traceback" not in stderr
