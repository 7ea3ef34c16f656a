import subprocess
import sys
from pathlib import Path

import pytest


def test_benchmark_tables_match_recorded_results():
    pytest.importorskip("psutil")
    code = "from experiments.benchmarks.records import *; assert render_page() == PAGE.read_text()"
    process = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[1])
    assert process.returncode == 0, "Run python -m experiments.benchmarks --page"
