"""The calibration of the confidence, by decile, on the test sets.

Run ``python -m experiments.confidence``.
"""

from typing import Any

import numpy as np
import pandas as pd

import wekafs
from experiments.steps import SHORT_CORPORA, Rows, load_short_corpus, publish_table, run_cached

METHODS = {"all": "auto", "50": "auto:k=50"}


def predict_test_sets(name: str, method: str) -> Rows:
    """Label the test file, and 200 test texts of each other corpus, which are out of domain."""
    training = wekafs.train_model(load_short_corpus(name, "train"), method, jobs=1)
    assert training.model is not None
    (threshold,) = (t for t in training.thresholds if t.min_confidence == 0.9)
    estimates = {"promised_share": threshold.share, "promised_right": threshold.accuracy}
    for source in SHORT_CORPORA:
        test = load_short_corpus(source, "test")
        test = test if source == name else test.take(range(200))
        predictions = training.model.classify(test.texts)
        for confidence, is_correct in zip(
            predictions.confidence, predictions.labels == test.labels, strict=True
        ):
            yield {"own": source == name, "confidence": confidence, "right": is_correct} | estimates


def average_by_decile(rows: pd.DataFrame) -> pd.DataFrame:
    """Bin by confidence. Ties are shuffled, since a file may be sorted by label."""
    rows = rows.sample(frac=1, random_state=1).sort_values("confidence", kind="stable")
    decile = pd.Index(np.arange(len(rows)) * 10 // len(rows) + 1, name="decile")
    return rows[["confidence", "right"]].groupby(decile).mean()


def compute_calibration_error(rows: pd.DataFrame) -> float:
    table = average_by_decile(rows)
    return float((table.confidence - table.right).abs().mean())


def summarize_calibration(rows: pd.DataFrame) -> dict[str, Any]:
    """`by_chance` is the mean error of a perfectly calibrated model at this sample size."""
    in_domain, random = rows[rows.own], np.random.default_rng(1)
    draws = (
        in_domain.assign(right=random.random(len(in_domain)) < in_domain.confidence)
        for _ in range(200)
    )
    confident = in_domain[in_domain.confidence >= 0.9]
    return {
        "documents": len(in_domain),
        "mean_error": compute_calibration_error(in_domain),
        "by_chance": np.mean(list(map(compute_calibration_error, draws))),
        "promised_share": in_domain.promised_share.mean(),
        "share": len(confident) / len(in_domain),
        "promised_right": in_domain.promised_right.mean(),
        "right": confident.right.mean(),
        "strange_share": (rows[~rows.own].confidence >= 0.9).mean(),
    }


def main() -> None:
    summaries, tables = [], []
    for terms, method in METHODS.items():
        predictions = {
            name: run_cached(f"confidence-{name}-{terms}", predict_test_sets, name, method)
            for name in SHORT_CORPORA
        }
        for name, rows in (predictions | {"pooled": pd.concat(predictions.values())}).items():
            keys = {"method": method, "corpus": name}
            summaries.append(keys | summarize_calibration(rows))
            table = average_by_decile(rows[rows.own]).reset_index()
            tables += [keys | row for row in table.to_dict("records")]
    publish_table("confidence", pd.DataFrame(summaries), digits=3)
    publish_table("confidence-deciles", pd.DataFrame(tables), digits=3)


if __name__ == "__main__":
    main()
