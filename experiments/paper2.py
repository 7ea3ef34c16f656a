"""Paper 2's Tables 1 to 16 and Figure 1, and its methods under the nested protocol.

Run ``python -m experiments.paper2``.
"""

import argparse
from functools import lru_cache
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

import wekafs
from experiments.steps import (
    PUBLISHED_DIRECTORY,
    RESULTS_DIRECTORY,
    WORK_DIRECTORY,
    Rows,
    compare_or_exit,
    publish_table,
    run_cached,
)
from wekafs.presets import PRESETS
from wekafs.report.cd_diagram import cd_diagram
from wekafs.report.figures import save_figure
from wekafs.text import WEIGHTINGS
from wekafs.validation.folds import make_weka_folds
from wekafs.validation.label_encoding import encode_targets

PRESET = PRESETS["paper2"]
METRICS = ("tfidf", "gini", "mi")
COLLECTIONS = ("mini20ng", "reuters21578", "nsf2001")
SUBSET_SUFFIXES = ("", "-75", "-50", "-25")
#: In the order of the rows of Tables 14 to 16.
CORPORA = [collection + share for collection in COLLECTIONS for share in SUBSET_SUFFIXES]
FIXED = {f"{m}-pl13-k{k}": (m, 13, k) for k in (2000, 4000) for m in METRICS}


@lru_cache(maxsize=1)
def load_counts(name: str) -> tuple[Any, Any]:
    corpus = wekafs.load_corpus(name)
    return corpus, wekafs.TermCounter(**PRESET.text_options).fit_transform(corpus.texts)


def measure_accuracy(name: str, method: str, **options: Any) -> dict[str, float]:
    parameters: dict[str, Any] = {"preset": "paper2", "protocol": "paper", "jobs": 1} | options
    (result,) = compare_or_exit(load_counts(name)[0], [method], **parameters).results
    return summarize_result(result)


def summarize_result(result: Any) -> dict[str, float]:
    return {"terms": result.terms, "accuracy": 100 * result.measures["accuracy"]}


def compare_weightings(name: str) -> Rows:
    for weighting in WEIGHTINGS:
        result = measure_accuracy(name, "two-stage:stages=pl,pl=13+smo", weighting=weighting)
        yield {"corpus": name, "weighting": weighting} | result


def tune_one_stage(name: str, metric: str | None) -> Rows:
    """Tune the first stage (no metric) or the second alone, on the reported folds."""
    corpus, counts = load_counts(name)
    selector = wekafs.TwoStageSelector(
        metric or "tfidf",
        stages="k" if metric else "pl",
        estimator=wekafs.SMO(),
        weighting=PRESET.weighting,
        cv=make_weka_folds(encode_targets(corpus.labels), PRESET.folds, seed=1),
        nested=False,
    ).fit(counts, corpus.labels)
    for row in selector.tuning_:
        yield {
            "corpus": name,
            "metric": metric,
            "pl": None if metric else row["value"],
            "k": row["value"] if metric else None,
            "terms": row["terms"],
            "accuracy": 100 * row["score"],
            "best": row["value"] == (selector.k_ if metric else selector.pl_),
        }


def score_both_stages(name: str, stages: pd.DataFrame) -> Rows:
    corpus, counts = load_counts(name)
    best = stages[stages.best]
    pl = int(best.pl.max())
    tuned = {f"{m}-tuned": (m, pl, int(best[best.metric == m].k.item())) for m in METRICS}
    by_terms: dict[bytes, dict[str, float]] = {}
    for method, (metric, pl, k) in (FIXED | tuned).items():
        terms = wekafs.TwoStageSelector(metric, pl, k).fit(counts, corpus.labels).support_.tobytes()
        if terms not in by_terms:
            by_terms[terms] = measure_accuracy(name, f"two-stage:metric={metric},pl={pl},k={k}+smo")
        yield {"corpus": name, "method": method, "pl": pl, "k": k} | by_terms[terms]


def run_nested_protocol(name: str) -> Rows:
    methods = {label: f"metric={m},pl={pl},k={k}" for label, (m, pl, k) in FIXED.items()}
    methods |= {f"{m}-tuned": f"metric={m}" for m in METRICS}
    methods["gini-alone-tuned"] = "metric=gini,stages=k"
    # In one comparison, the methods share each fit that they have in common.
    comparison = compare_or_exit(
        name,
        {label: f"two-stage:{parameters}+smo" for label, parameters in methods.items()},
        preset="paper2",
        jobs=1,
        checkpoints=WORK_DIRECTORY / "paper2-folds",
    )
    for result in comparison.results:
        yield {"corpus": name, "method": result.method} | summarize_result(result)


def run_paper_protocol(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    stages = pd.concat(
        run_cached(f"paper2-{name}-{m or 'pl'}", tune_one_stage, name, m) for m in (None, *METRICS)
    )
    return stages, run_cached(f"paper2-{name}-both", score_both_stages, name, stages)


def load_published_stages() -> pd.DataFrame:
    """Return Tables 1 to 12 with our names for the data sets."""
    table = pd.read_csv(PUBLISHED_DIRECTORY / "paper2-tables1-12.csv")
    table["corpus"] = table.dataset.map(dict(zip(table.dataset.unique(), CORPORA, strict=True)))
    return table.drop(columns="dataset").rename(columns={"accuracy": "published"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=-1, help="data sets at once")
    parallel = Parallel(parser.parse_args().jobs)
    published = load_published_stages()

    by_weighting = pd.concat(
        parallel(
            delayed(run_cached)(f"paper2-{c}-weightings", compare_weightings, c)
            for c in COLLECTIONS
        )
    )
    published_pl13 = published[published.pl == 13][["corpus", "published"]]
    publish_table("paper2-weightings", by_weighting.merge(published_pl13))

    stages, combined = map(
        pd.concat, zip(*parallel(map(delayed(run_paper_protocol), CORPORA)), strict=True)
    )
    publish_table("paper2-tables1-12", published.merge(stages))
    tuned = combined[combined.method.str.endswith("tuned")]
    publish_table("paper2-table13", tuned[["corpus", "method", "pl", "k", "terms"]])
    scores = combined.pivot_table("accuracy", "corpus", "method", sort=False)
    publish_table("paper2-tables14-16", scores.reset_index())
    ranking = wekafs.rank_methods(scores, list(scores.columns))
    save_figure(cd_diagram(ranking), RESULTS_DIRECTORY / "paper2-figure1.svg")

    nested_scores = pd.concat(
        parallel(delayed(run_cached)(f"paper2-{c}-nested", run_nested_protocol, c) for c in CORPORA)
    )
    publish_table(
        "paper2-nested",
        nested_scores.pivot_table("accuracy", "corpus", "method", sort=False).reset_index(),
    )


if __name__ == "__main__":
    main()
