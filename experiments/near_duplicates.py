"""How scores change when near-duplicates share a fold.

Run ``python -m experiments.near_duplicates``.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from experiments.steps import SHORT_CORPORA, Rows, load_short_corpus, publish_table, run_cached
from wekafs.study.experiment import Experiment
from wekafs.study.notes import count_anomalies
from wekafs.validation.folds import make_weka_folds

#: Each corpus, and a class of it whose documents follow a template.
TEMPLATED_CLASSES = {"banking77": "get_physical_card", "sms": "spam", "reuters21578": "earn"}


def compare_fold_groupings(name: str) -> Rows:
    experiment = Experiment(
        load_short_corpus(name, "train") if name in SHORT_CORPORA else name, "linear"
    )
    data = experiment.dataset
    (grouped_trial,) = experiment.plan_trials(data)
    ungrouped_trial = replace(
        grouped_trial, folds=make_weka_folds(data.targets, 10, 1, data.duplicates), outcomes={}
    )
    class_index, cluster_ids = (
        data.targets.classes.tolist().index(TEMPLATED_CLASSES[name]),
        data.duplicate_clusters.ids,
    )
    class_fractions = pd.crosstab(cluster_ids, data.targets.values).max() / np.bincount(
        data.targets.values
    )
    for trial, grouping in ((ungrouped_trial, "duplicates"), (grouped_trial, "near-copies")):
        (result,) = experiment.run_comparison([trial], "f").results
        yield {
            "corpus": name,
            "together": grouping,
            "near_copies": count_anomalies(data, None)["near_copies"],
            "largest_unit": np.bincount(cluster_ids).max(),
            "most_of_a_class": class_fractions[np.bincount(data.targets.values) >= 20].max(),
            "accuracy": result.measures["accuracy"],
            "macro_f": result.measures["macro_f"],
            "watched": TEMPLATED_CLASSES[name],
            "watched_f": result.tally.compute_class_metrics()["f"][class_index],
        }


if __name__ == "__main__":
    publish_table(
        "near-duplicates",
        pd.concat(
            run_cached(f"copies-{name}", compare_fold_groupings, name) for name in TEMPLATED_CLASSES
        ),
    )
