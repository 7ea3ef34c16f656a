"""Publish the tables and figures of the study in study.toml, from the report that it wrote.

Run ``wekafs compare experiments/study.toml --out experiments/work/study``, and then
``python -m experiments.study``.
"""

import argparse
import json
import shutil
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.steps import RESULTS_DIRECTORY, WORK_DIRECTORY, publish_table
from wekafs.methods.grids import Factors
from wekafs.report.figures import save_figure
from wekafs.report.figures.score_plots import plot_panels

PLOTTED = ("compact", "auto", "rfe", "mrmr", "IG", "two-stage tf-idf", "boosted-c45")


def parse_factors(method_spec: str, names: dict[str, str]) -> Factors:
    """Split as the grid does. ``auto`` is its own selector and classifier."""
    if method_spec.startswith("auto:k="):
        return Factors("auto", int(method_spec.removeprefix("auto:k=")), "auto")
    return Factors.from_spec(method_spec, names) or Factors("all terms", None, method_spec)


def tabulate_scores(study: dict[str, Any]) -> pd.DataFrame:
    """Return a row for each corpus and method, with the method's factors."""
    options = study["options"]
    method_spec = dict(zip(options["methods"], options["typed_methods"], strict=True))
    return pd.DataFrame(
        {"corpus": row["corpus"]}
        | parse_factors(method_spec[row["method"]], options["names"])._asdict()
        | {key: row[key] for key in ("terms", "accuracy", "macro_f", "stability")}
        for row in study["results"]
    )


def tabulate_selectors(grid: dict[str, Any]) -> pd.DataFrame:
    """Return the grid's selectors, each with its test against the first."""
    tests, first = grid["tests"]["selector"]["significance"], grid["levels"]["selector"][0]
    against = {pair["b"]: pair for pair in tests["pairs"] if pair["a"] == first}
    return pd.DataFrame(
        {key: row[key] for key in ("selector", "score", "stability")}
        | {"rank": tests["ranks"][row["selector"]]}
        | {key: against.get(row["selector"], {}).get(key) for key in ("p", "significant")}
        for row in grid["selectors"]
    )


def build_panels(table: pd.DataFrame) -> dict[str, dict[str, list[tuple[float, float]]]]:
    """Return each corpus's accuracies by terms, for the selectors with a linear SVM."""
    linear = table[table.classifier.isin(["linear", "auto"])]
    return {
        str(corpus): {
            name: sorted(
                corpus_rows[corpus_rows.selector == name][["terms", "accuracy"]].itertuples(
                    index=False
                )
            )
            for name in PLOTTED
        }
        for corpus, corpus_rows in linear.groupby("corpus", sort=False)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", nargs="?", type=Path, default=WORK_DIRECTORY / "study")
    report = parser.parse_args().report
    study = json.loads((report / "results.json").read_text())
    if study["failures"]:
        raise SystemExit(str(study["failures"]))
    table = tabulate_scores(study)
    publish_table("study-scores", table)
    publish_table("study-selectors", tabulate_selectors(study["grid"]))
    save_figure(
        plot_panels(build_panels(table), "accuracy", 4), RESULTS_DIRECTORY / "study-terms.svg"
    )
    shutil.copyfile(report / "cd-diagram.svg", RESULTS_DIRECTORY / "study-ranks.svg")


if __name__ == "__main__":
    main()
