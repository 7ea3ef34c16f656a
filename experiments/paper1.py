"""Paper 1's Tables 1 to 3 under both protocols, and what it leaves to future work.

Run ``python -m experiments.paper1``.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

import wekafs
from experiments.steps import WORK_DIRECTORY, compare_or_exit, publish_table, run_cached
from wekafs.corpus import reuters_lookalikes
from wekafs.presets import PRESETS

METHODS = PRESETS["paper1"].methods
PROTOCOLS = ("paper", "nested")
TREES = (1, 3, 5, 10, 20, 40)
#: The number of trees is varied on every fifth look-alike.
TREES_STRIDE = 5


def score_methods(corpora: Any, methods: Any, protocol: str) -> list[dict[str, Any]]:
    comparison = compare_or_exit(
        corpora,
        methods,
        preset="paper1",
        protocol=protocol,
        checkpoints=WORK_DIRECTORY / "paper1-folds",
    )
    return [
        {
            "protocol": protocol,
            "classes": len(result.dataset.targets.classes),
            "vocabulary": len(result.counts.terms),
        }
        | result.to_record()
        for result in comparison.results
    ]


def score_both_protocols(name: str, corpora: Any, methods: Any) -> pd.DataFrame:
    return pd.concat(
        run_cached(f"paper1-{name}-{protocol}", score_methods, corpora, methods, protocol)
        for protocol in PROTOCOLS
    )


def score_other_draws(lookalikes: list[Any], scores: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Show how far the baselines' mean F1 depends on the draw, and on how even the classes are."""
    baselines = METHODS[:3]
    rows = scores[(scores.protocol == "paper") & scores.method.isin(baselines)]
    evenness = {
        corpus.name: compute_normalized_entropy(Counter(corpus.labels).values())
        for corpus in lookalikes
    }
    even = rows.corpus.map(evenness) >= np.median(list(evenness.values()))
    parts = {
        "seed 1": rows,
        "seed 1, more even half": rows[even],
        "seed 1, other half": rows[~even],
    }
    for seed in (2, 3, 4):
        drawn = reuters_lookalikes(seed)
        parts[f"seed {seed}"] = run_cached(
            f"paper1-seed{seed}", score_methods, drawn, baselines, "paper"
        )
    for name, part in parts.items():
        yield pd.DataFrame([{"draw": name, **part.groupby("method").f.mean()}])


def compute_normalized_entropy(sizes: Iterable[int]) -> float:
    """Return the class entropy as a fraction of its maximum."""
    fractions = np.array(list(sizes), dtype=float)
    fractions /= fractions.sum()
    return float(-fractions @ np.log(fractions) / np.log(len(fractions)))


def main() -> None:
    lookalikes = wekafs.load_corpora("reuters100")
    scores = score_both_protocols("reuters100", lookalikes, METHODS)
    shape = ["protocol", "corpus", "documents", "classes", "vocabulary"]
    table1 = scores.pivot_table(["precision", "recall", "f"], shape, "method", sort=False)
    table1.columns = [f"{method} {metric}" for metric, method in table1.columns]
    publish_table("paper1-table1", table1.reset_index(), digits=3)

    by_method = scores.groupby(["protocol", "method"], sort=False)
    table2 = by_method[["precision", "recall", "f"]].agg(["mean", "std", "min", "max"])
    table2.columns = [" ".join(column) for column in table2.columns]
    publish_table("paper1-table2", table2.reset_index())
    table3 = by_method[["tpr", "tnr", "fpr", "fnr", "roc_area", "terms", "reduction"]].mean()
    publish_table("paper1-table3", table3.reset_index())

    pairs = []
    for protocol, rows in scores.groupby("protocol", sort=False):
        f = rows.pivot_table("f", "corpus", "method", sort=False)
        ranking = wekafs.rank_methods(f, list(f.columns))
        pairs += [{"protocol": protocol} | vars(pair) for pair in ranking.pairs]
    publish_table("paper1-pairs", pd.DataFrame(pairs).drop(columns="raw_p"))

    publish_table("paper1-draws", pd.concat(score_other_draws(lookalikes, scores)))

    metrics = ["precision", "recall", "f", "roc_area", "terms"]
    spam = score_both_protocols("lingspam", "lingspam", METHODS)
    publish_table("paper1-lingspam", spam[["protocol", "method", *metrics]])

    sized = [f"{kind}-c45:trees={n}+nb" for kind in ("bagged", "boosted") for n in TREES]
    trees = score_both_protocols("trees", lookalikes[::TREES_STRIDE], sized)
    means = trees.groupby(["protocol", "method"], sort=False)[metrics].mean()
    publish_table("paper1-trees", means.reset_index())


if __name__ == "__main__":
    main()
