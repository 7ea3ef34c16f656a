"""The names that `import wekafs` exports, and their uniqueness."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path
from pkgutil import resolve_name

import pytest

import wekafs

ROOT = Path(__file__).parents[1]
#: Import paths that a released reference has shown, and that programs may use.
MODULE_PATHS = [
    "classifiers.base.Classifier",
    "display.Displayable",
    "evaluation.audit.Audit",
    "evaluation.audit.Entry",
    "evaluation.audit.Suspect",
    "evaluation.calibration.Threshold",
    "evaluation.curve.Curve",
    "evaluation.curve.Point",
    "evaluation.flaws.BlurredPair",
    "evaluation.grid.Grid",
    "evaluation.ranking.RankedPair",
    "evaluation.ranking.Ranking",
    "evaluation.rules.Rule",
    "evaluation.rules.RuleSet",
    "evaluation.score_table.ScoreTable",
    "evaluation.terms.Selection",
    "evaluation.terms.Term",
    "evaluation.training.Training",
    "evaluation.ttest.FoldPair",
    "evaluation.ttest.PairedTests",
    "model.model.Predictions",
    "report.predictions.Labelled",
    "selection.attributes.AttributeSelector",
    "selection.base.TermSelector",
    "study.results.Failure",
    "weka.base.WekaEstimator",
]


def test_every_public_name_resolves():
    code = (
        "import wekafs; wekafs.weka.start_jvm, wekafs.WekafsWarning; "
        "[getattr(wekafs, name) for name in wekafs.__all__]"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_class_names_are_unique():
    files = [*(ROOT / "wekafs").rglob("*.py"), *(ROOT / "arff_io").glob("*.py")]
    nodes = (node for file in files for node in ast.parse(file.read_bytes()).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("path", MODULE_PATHS)
def test_documented_module_path_is_the_exported_class(path):
    assert resolve_name(f"wekafs.{path}") is getattr(wekafs, path.rpartition(".")[2])
