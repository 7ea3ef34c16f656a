"""``wekafs gui`` under Xvfb, and the Explorer results that the tutorial quotes."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from processes import needs_x11, start_display, start_python
from support import TIMEOUT_SECONDS, require_program, wait_until

import wekafs
from wekafs.errors import WekafsError
from wekafs.evaluation.export import export_arff
from wekafs.weka import open_explorer
from wekafs.weka.jvm import java_class


@needs_x11
def test_explorer_opens_file_without_creating_wekafiles(tmp_path):
    xdotool = require_program("xdotool", "xdotool")
    export_arff(wekafs.load_corpus().take(range(0, 400, 40)), tmp_path / "café 1.arff")
    arguments = ("-m", "wekafs", "gui", "café 1.arff", "--heap", "256m")
    with (
        start_display() as name,
        start_python(tmp_path, *arguments, DISPLAY=name, LC_ALL="C") as process,
    ):
        log = tmp_path / ".cache/wekafs/weka/weka.log"
        expected_entry = "Base relation is now sample"
        wait_until(lambda: log.exists() and expected_entry in log.read_text(), process)
        search = [xdotool, "search", "--onlyvisible", "--name", "Weka Explorer"]
        subprocess.run(search, env=os.environ | {"DISPLAY": name}, check=True)
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=TIMEOUT_SECONDS)[1]
    assert not (tmp_path / "wekafiles").exists()


@needs_x11
def test_explorer_rejects_unset_or_unreachable_display(monkeypatch, tmp_path):
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(WekafsError, match="needs a display"):
        open_explorer()
    # Unlike a display number, this socket path cannot refer to another user's server.
    monkeypatch.setenv("DISPLAY", str(tmp_path / "gone"))
    with pytest.raises(WekafsError, match="cannot open the display") as raised:
        open_explorer()
    assert "\n" not in str(raised.value)


def test_explorer_rejects_invalid_file_heap_or_java_home(tmp_path, monkeypatch):
    (tmp_path / "news.csv").touch()
    with pytest.raises(WekafsError, match="There is no file"):
        open_explorer(tmp_path / "news.arff")
    with pytest.raises(WekafsError, match=r"must end in \.arff"):
        open_explorer(tmp_path / "news.csv")
    with pytest.raises(WekafsError, match="heap size"):
        open_explorer(heap="lots")
    monkeypatch.setenv("WEKAFS_JAVA_HOME", str(tmp_path))
    with pytest.raises(WekafsError, match="WEKAFS_JAVA_HOME"):
        open_explorer()


@pytest.mark.parametrize("name", ["trees.FastJ48", "bayes.PaperNaiveBayes"])
def test_class_discovery_finds_wekafs_classifiers(name):
    name = f"weka.classifiers.{name}"
    discovery = java_class("weka.core.ClassDiscovery")
    assert name in list(discovery.find("weka.classifiers.Classifier", name.rpartition(".")[0]))


def test_tutorial_matches_computed_results():
    manual = (Path(__file__).parents[2] / "docs/tutorials/work-with-weka.md").read_text()
    rows = re.findall(r"^\| `(j48|nb)` \| [^|]+ \| (\d+) of 400 \| ([\d.]+) \|", manual, re.M)
    results = wekafs.compare_methods("sample", ["j48", "nb"], protocol="paper", jobs=1).results
    assert rows == [
        (result.method, str(result.confusion.trace()), f"{result.measures['f']:.3f}")
        for result in results
    ]
