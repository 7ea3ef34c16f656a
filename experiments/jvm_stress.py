"""Count the fresh processes in which the JVM crashes Python, hangs it or prints at its exit.

The faults that this looks for are races, so run it while the machine is busy. Each process runs
in an empty directory, with the wekafs that PYTHONPATH or the environment gives it.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

EXIT_STATUS = 7
#: Far more than a process takes on a busy machine; only a hang reaches it.
TIMEOUT_SECONDS = 180

#: The script ends at a random moment: while Java starts, in the first fits, or in later ones.
EXIT_WHILE_FITTING = """
import random, sys, threading, time
import numpy as np
from wekafs import J48, SMO, Bagging, WekaClassifier

random.seed({seed})
numbers = np.random.default_rng({seed})
X, y = numbers.random((3000, 10)), numbers.integers(0, 2, 3000)
fitted = threading.Event()

def keep_fitting(classifier, rows):
    while True:
        classifier.fit(X[:rows], y[:rows]).predict(X[:5])
        fitted.set()

forest = WekaClassifier("weka.classifiers.trees.RandomForest -I 200 -num-slots 2")
slow = random.choice([Bagging(trees=9999), Bagging(trees=9999), SMO(C=1e6), forest])
for work in [(J48(), 30), (SMO(), 30), (WekaClassifier(), 30), (slow, 3000)]:
    threading.Thread(target=keep_fitting, args=work, daemon=True).start()
if random.random() < 0.7:
    fitted.wait()
time.sleep(random.random() / 2)
sys.exit({status})
"""


def run_case(case: str, arff: Path, seed: int) -> str | None:
    """Run one process, and return a description of its failure, or None."""
    if case == "compare":
        arguments = ["-m", "wekafs", "compare", str(arff), "-m", "j48", "-m", "nb", "--jobs", "2"]
    else:
        arguments = ["-c", EXIT_WHILE_FITTING.format(seed=seed, status=EXIT_STATUS)]
    with tempfile.TemporaryDirectory() as directory:
        try:
            process = subprocess.run(
                [sys.executable, *arguments],
                cwd=directory,
                capture_output=True,
                text=True,
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return "hung"
    last_line = process.stderr.strip().rpartition("\n")[2]
    if process.returncode != (0 if case == "compare" else EXIT_STATUS):
        return f"status {process.returncode}: {last_line}"
    if case == "compare":
        has_output = any(
            word in process.stdout + process.stderr for word in ("Traceback", "JVM", "failed")
        )
    else:
        has_output = bool(process.stdout or process.stderr)
    return f"printed: {last_line}" if has_output else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arff", type=Path, help="a small file to compare on, such as iris.arff")
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--cases", nargs="+", choices=["compare", "exit"])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    cases, seeds = options.cases or ["compare", "exit"], random.Random(options.seed)
    outcomes: Counter[tuple[str, str]] = Counter()
    for run in range(options.runs):
        case, seed = cases[run % len(cases)], seeds.randrange(2**32)
        outcome = run_case(case, options.arff.resolve(), seed) or "clean"
        outcomes[case, outcome] += 1
        print(f"{run + 1} {case} (seed {seed}): {outcome}", file=sys.stderr)
    for (case, outcome), count in sorted(outcomes.items()):
        print(f"{count:5} {case}: {outcome}")
    sys.exit(any(outcome != "clean" for _, outcome in outcomes))


if __name__ == "__main__":
    main()
