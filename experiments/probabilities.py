"""The calibration of `predict_proba`: ``python -m experiments.probabilities``.

None of these corpora was used to choose the softmax of `LinearModel`.
"""

import numpy as np
import pandas as pd

import wekafs
from experiments.confidence import compute_calibration_error
from experiments.steps import Rows, publish_table, run_cached

CORPORA = ("sms", "lingspam", "reuters21578", "mini20ng")
DOCUMENTS = 1000


def measure_calibration(name: str) -> Rows:
    corpus = wekafs.load_corpus(name)
    order = np.random.default_rng(1).permutation(len(corpus))
    train, test = corpus.take(order[:DOCUMENTS]), corpus.take(order[DOCUMENTS : 2 * DOCUMENTS])
    models = {m: wekafs.make_method(m).fit(train.texts, train.labels) for m in ("linear", "auto")}
    models["trained linear"] = wekafs.train_model(train, "linear", jobs=1).model
    for method, model in models.items():
        confidence = model.predict_proba(test.texts).max(axis=1)
        is_correct = model.predict(test.texts) == test.labels
        yield {
            "corpus": name,
            "method": method,
            "promised": confidence.mean(),
            "right": is_correct.mean(),
            "error": compute_calibration_error(
                pd.DataFrame({"confidence": confidence, "right": is_correct})
            ),
        }


if __name__ == "__main__":
    table = pd.concat(
        run_cached(f"probabilities-{name}", measure_calibration, name) for name in CORPORA
    )
    publish_table("probabilities", table, digits=3)
