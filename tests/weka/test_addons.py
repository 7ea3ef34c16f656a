"""Classes from the user's Weka packages and jars, which these tests compile."""

import json
import os
import subprocess
import zipfile

import pytest
from processes import needs_x11, run_script, start_display, start_python
from support import TIMEOUT_SECONDS, require_program, wait_until

import wekafs
from wekafs.errors import WekafsError
from wekafs.methods import resolve_method
from wekafs.study.fingerprint import hash_method
from wekafs.weka.jvm import find_weka_jars
from wekafs.weka.jvm.addons import Addons

LAST, NTH = "weka.classifiers.rules.LastClass", "weka.classifiers.rules.NthClass"
#: Always predicts one class. Loading it creates a marker directory that the tests check for.
CLASSIFIER = """
package {package};

public class {name} extends weka.classifiers.AbstractClassifier {{
  private int classes;
  static {{ new java.io.File("loaded-{name}").mkdir(); }}
  public void buildClassifier(weka.core.Instances data) {{ classes = data.numClasses(); }}
  public double classifyInstance(weka.core.Instance row) {{ return {prediction}; }}
}}
"""
PREDICTION_BY_CLASS = {
    LAST: "org.example.Helper.last(classes)",
    NTH: "1",
    "org.example.FirstClass": "0",
    "weka.classifiers.rules.ZeroR": "classes - 1",
}
#: Prefers the last attribute.
EVALUATOR = """
package {package};

public class {name} extends weka.attributeSelection.ASEvaluation
    implements weka.attributeSelection.AttributeEvaluator {{
  public void buildEvaluator(weka.core.Instances data) {{}}
  public double evaluateAttribute(int column) {{ return column; }}
}}
"""
OTHER_SOURCES = {
    "weka.attributeSelection.Later": EVALUATOR.format(
        package="weka.attributeSelection", name="Later"
    ),
    "org.example.Latest": EVALUATOR.format(package="org.example", name="Latest"),
    "weka.attributeSelection.CustomSearch": """
        package weka.attributeSelection;
        public class CustomSearch extends BestFirst {
          public int[] search(ASEvaluation eval, weka.core.Instances data) { return new int[] {1}; }
        }
        """,
    "org.example.Helper": """
        package org.example;
        public class Helper { public static int last(int count) { return count - 1; } }
        """,
    "weka.classifiers.rules.Subclass": """
        package weka.classifiers.rules;
        public class Subclass extends org.example.FirstClass {}
        """,
}
DESCRIPTION = "PackageName=tiny\nVersion=1.0.0\nDepends=weka (>=3.7.1)\n"


@pytest.fixture(scope="module")
def make_jar(tmp_path_factory):
    directory, sources = tmp_path_factory.mktemp("java"), dict(OTHER_SOURCES)
    for class_name, prediction in PREDICTION_BY_CLASS.items():
        package, _, name = class_name.rpartition(".")
        sources[class_name] = CLASSIFIER.format(package=package, name=name, prediction=prediction)
    files = [directory / f"{class_name.rpartition('.')[2]}.java" for class_name in sources]
    for file, source in zip(files, sources.values(), strict=True):
        file.write_text(source)
    javac = [require_program("javac", "default-jdk"), "--release", "11", "-d", directory]
    subprocess.run([*javac, "-cp", os.pathsep.join(map(str, find_weka_jars())), *files], check=True)

    def write_jar(path, *names):
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(path, "w") as jar:
            for entry in (name.replace(".", "/") + ".class" for name in names):
                jar.write(directory / entry, entry)

    return write_jar


@pytest.fixture
def home(tmp_path, make_jar):
    """A home directory with an installed package that has a library, a jar and a corpus."""
    package = tmp_path / "wekafiles/packages/tiny"
    make_jar(
        package / "tiny.jar",
        LAST,
        *(f"weka.attributeSelection.{n}" for n in ("Later", "CustomSearch")),
    )
    make_jar(package / "lib/helper.jar", "org.example.Helper")
    (package / "Description.props").write_text(DESCRIPTION)
    others = ("org.example.FirstClass", "org.example.Latest", "weka.classifiers.rules.ZeroR")
    make_jar(tmp_path / "my café.jar", NTH, *others)
    rows = [f"{label}word number{n},{label}" for n, label in enumerate("aaaaaabbbbcc")]
    (tmp_path / "texts.csv").write_text("\n".join(["text,label", *rows]))
    return tmp_path


def run_wekafs(directory, *arguments, **variables):
    """Run wekafs, with the process backend forced on."""
    script = "from wekafs.study import runner; runner.SECONDS_FOR_PROCESSES = -1\n"
    script += "from wekafs.cli import main; main()"
    with start_python(directory, "-c", script, *arguments, **variables) as process:
        stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    return process.returncode, stdout, stderr


def test_worker_processes_load_packages_and_jars(home):
    methods = [
        LAST,
        NTH,
        f"weka.classifiers.meta.Bagging -W {LAST}",
        "weka.classifiers.rules.ZeroR",
    ]
    addon_options = ["--packages", "--jar", "my café.jar"]
    arguments = ["texts.csv", "--folds", "2", "--jobs", "2", "--json"]
    code, stdout, stderr = run_wekafs(
        home, "compare", *arguments, *addon_options, *(f"-m{m}" for m in methods)
    )
    assert code == 0, stderr
    actual = json.loads(stdout)
    # The class frequencies of c, b, c and a. The jar's ZeroR does not shadow Weka's.
    accuracies = [result["accuracy"] for result in actual["results"]]
    assert accuracies == pytest.approx([2 / 12, 4 / 12, 2 / 12, 6 / 12])
    assert "--packages --jar" in actual["command"]


def test_the_serialization_filter_admits_the_classes_of_named_jars_and_packages(home):
    stdout, _ = run_script(
        home,
        f"""
        wekafs.weka.start_jvm(packages=True, jars="my café.jar")
        for name in ("org.example.FirstClass", "{LAST}"):
            wekafs.train_model("texts.csv", name, weka_model="addon.model", cv=False)
            wekafs.export_arff("texts.csv", "terms.arff", method=name)
            print(*set(wekafs.label_documents("addon.model", "terms.arff").labels))
        """,
    )
    assert stdout.split() == ["a", "c"]


def test_addon_selectors_and_classes_outside_weka_packages(home):
    header = "@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in "pqr")
    rows = "".join(f"{n},{n % 3},{n % 5},{'ab'[n > 7]}\n" for n in range(12))
    (home / "table.arff").write_text(f"{header}@attribute class {{a,b}}\n@data\n{rows}")
    stdout, _ = run_script(
        home,
        """
        for selector in (
            "weka.attributeSelection.Later:k=1",
            "org.example.Latest weka.attributeSelection.Ranker -N 2",
            "weka.attributeSelection.CfsSubsetEval -L weka.attributeSelection.CustomSearch",
        ):
            method = selector + "+org.example.FirstClass -output-debug-info"
            [result] = wekafs.compare_methods("table.arff", method, folds=2, jobs=1).results
            print(*sorted(result.chosen_terms), result.confusion.tolist())
        """,
        WEKAFS_PACKAGES="1",
        WEKAFS_JARS="my café.jar",
    )
    assert stdout.splitlines() == [f"{terms} [[8, 0], [4, 0]]" for terms in ("r", "q r", "q")]


@pytest.mark.parametrize(
    "method", ["org.example.Tree", "org.example.Tree -K 2", "weka.attributeSelection.Later+j48"]
)
def test_unknown_class_error_mentions_addon_options(method):
    with pytest.raises(WekafsError, match=r"`packages=True`.*`jars`"):
        wekafs.compare_methods("sample", method)


def test_addons_are_not_loaded_by_default(home):
    before = sorted(home.glob("wekafiles/**/*"))
    code, _, stderr = run_wekafs(home, "compare", "-m", LAST, WEKA_HOME=str(home / "wekafiles"))
    assert code == 1 and "--packages" in stderr and "--jar" in stderr
    assert sorted(home.glob("wekafiles/**/*")) == before and not list(home.glob("loaded-*"))


def test_package_in_weka_home_supports_pickle_and_joblib(home):
    (home / "wekafiles").rename(home / "mes données")
    run_script(
        home,
        f"""
        import pickle, wekafs.weka
        from sklearn.model_selection import cross_val_predict

        for _ in range(2):
            wekafs.weka.start_jvm(packages=True)
        last = wekafs.WekaClassifier({LAST!r})
        assert set(pickle.loads(pickle.dumps(last.fit(X, y))).predict(X)) == {{"b"}}
        assert set(cross_val_predict(last, X, y, cv=2, n_jobs=2)) == {{"b"}}
        start_late = lambda: wekafs.weka.start_jvm(jars="my caf\\xe9.jar")
        assert "Restart Python" in get_error_message(start_late)
        svm = wekafs.WekaClassifier("weka.classifiers.functions.LibSVM")
        assert "not among those in" in get_error_message(assert_fits, svm)
        """,
        WEKA_HOME=str(home / "mes données"),
    )


def test_incompatible_package_and_missing_superclass_errors(home, make_jar):
    description = home / "wekafiles/packages/tiny/Description.props"
    description.write_text(DESCRIPTION.replace("3.7.1", "4.0.0"))
    make_jar(home / "subclass.jar", "weka.classifiers.rules.Subclass")
    stdout, stderr = run_script(
        home,
        f"""
        for name in ({LAST!r}, "weka.classifiers.rules.Subclass"):
            print(get_error_message(assert_fits, wekafs.WekaClassifier(name)))
        """,
        WEKAFS_PACKAGES="1",
        WEKAFS_JARS="subclass.jar",
    )
    rejected, missing_superclass = stdout.splitlines()
    assert "package was not loaded" in rejected and "not compatible" in " ".join(stderr)
    assert "cannot be loaded" in missing_superclass and "FirstClass" in missing_superclass


def test_error_names_the_official_package():
    with pytest.raises(WekafsError, match=r"package alternatingDecisionTrees.*`packages=True`"):
        wekafs.WekaClassifier("weka.classifiers.trees.ADTree").fit([[0], [1]], ["a", "b"])


def test_invalid_addon_requests_raise(tmp_path, monkeypatch):
    monkeypatch.setenv("WEKA_HOME", str(tmp_path))
    with pytest.raises(WekafsError, match="finds no Weka package"):
        Addons.from_options(packages=True)
    with pytest.raises(WekafsError, match="There is no file"):
        Addons.from_options(jars=tmp_path / "mine.jar")
    (tmp_path / "mine.jar").write_text("not a zip file")
    with zipfile.ZipFile(tmp_path / "package.zip", "w") as package:
        package.writestr("Description.props", DESCRIPTION)
    for name in ("mine.jar", "package.zip"):
        with pytest.raises(WekafsError, match="not a jar of Java classes"):
            Addons.from_options(jars=[tmp_path / name])
    monkeypatch.setenv("WEKAFS_PACKAGES", "no")
    with pytest.raises(WekafsError, match="must be 1 or 0"):
        Addons.from_options()


def test_rebuilt_jar_invalidates_checkpoints(tmp_path, make_jar, monkeypatch):
    def hash_methods(*classes):
        make_jar(tmp_path / "mine.jar", *classes)
        return [hash_method(method) for method in methods]

    names = ("weka.classifiers.rules.OneR", "weka.attributeSelection.CfsSubsetEval+nb", "j48")
    methods = [resolve_method(name) for name in names]
    monkeypatch.setenv("WEKAFS_JARS", str(tmp_path / "mine.jar"))
    first, second = hash_methods(NTH), hash_methods(NTH, LAST)
    assert [a == b for a, b in zip(first, second, strict=True)] == [False, False, True]


@needs_x11
def test_explorer_loads_packages_and_jars(home):
    # On start-up the Explorer instantiates its default classifier, through Weka's class discovery.
    (home / "wekafiles/props").mkdir()
    first = "Classifier=weka.classifiers.meta.Vote -B LastClass -B NthClass\n"
    (home / "wekafiles/props/Explorer.props").write_text(first)
    arguments = ("-m", "wekafs", "gui", "--packages", "--jar", "my café.jar")
    with start_display() as name, start_python(home, *arguments, DISPLAY=name) as process:
        markers = [home / "loaded-LastClass", home / "loaded-NthClass"]
        wait_until(lambda: all(marker.exists() for marker in markers), process)
