"""Measure the rules against Weka's JRip on compact's 300 terms, on one split of each corpus.

Run ``python -m experiments.rules`` on one core (OMP_NUM_THREADS=1).
"""

import time

import pandas as pd

import wekafs
from experiments.steps import (
    SHORT_CORPORA,
    Rows,
    load_short_corpus,
    publish_table,
    run_cached,
    score_labels,
)
from wekafs.methods import TrainingSet
from wekafs.presets import MAX_RULE_TERMS
from wekafs.rules.method import RuleMethod
from wekafs.validation.label_encoding import encode_targets

CORPORA = ("thai", "emotion", "trec", "sst2", "reuters21578-25", "banking77")


def load_split(name: str) -> tuple[wekafs.Corpus, wekafs.Corpus]:
    """Return a short corpus's own split, or the first two thirds of Reuters and the rest."""
    if name in SHORT_CORPORA:
        return load_short_corpus(name, "train"), load_short_corpus(name, "test")
    corpus = wekafs.load_corpus(name)
    cut = len(corpus) * 2 // 3
    return corpus.take(range(cut)), corpus.take(range(cut, len(corpus)))


def run_jrip(name: str) -> Rows:
    """Only JRip's own work is timed: not counting, selecting or starting Java."""
    train, test = load_split(name)
    # To Lucene a whole run of Thai is one term, which would leave JRip nothing to learn from.
    terms = "words" if name == "thai" else "lucene"
    pipeline = wekafs.make_method("compact:k=300+weka.classifiers.rules.JRip", terms=terms)
    weights = pipeline[:-1].fit_transform(train.texts, train.labels)
    unseen = pipeline[:-1].transform(test.texts)
    pipeline[-1].to_java()
    start_time = time.process_time()
    predicted = pipeline[-1].fit(weights, train.labels).predict(unseen)
    seconds = time.process_time() - start_time
    rules = pipeline[-1].model_.java.getRuleset()
    yield {
        "jrip_macro_f": score_labels("macro_f", test.labels, predicted),
        "jrip_terms": sum(rule.size() for rule in rules),
        "jrip_seconds": seconds,
    }


def run_wekafs(name: str) -> Rows:
    """The time is that of one fold, from raw training texts to the test texts' matches."""
    train, test = load_split(name)
    rules = wekafs.learn_rules(train, test=test, jobs=1)
    stemming = wekafs.TermCounter(terms="lucene").validate_options()
    method = RuleMethod(
        name="rules", max_terms=MAX_RULE_TERMS, min_precision=None, stemming=stemming
    )
    training = TrainingSet(None, encode_targets(train.labels), texts=train.texts)
    start_time = time.process_time()
    classifier = method.fit(training).classifier
    assert classifier is not None
    classifier.compute_scores(test.texts)
    seconds = time.process_time() - start_time
    yield {
        "corpus": name,
        "classes": len(rules),
        "macro_f": rules.macro_f,
        "terms": sum(rule.terms for rule in rules),
        "seconds": seconds,
    }


def main() -> None:
    rows = [
        run_cached(f"rules-own-{name}", run_wekafs, name).join(
            run_cached(f"rules-jrip-{name}", run_jrip, name)
        )
        for name in CORPORA
    ]
    table = pd.concat(rows)
    table["times_as_fast"] = table.jrip_seconds / table.seconds
    publish_table("rules", table, 3)
    print(table.round(3).to_string(index=False))
    print(f"Mean macro F1 {table.macro_f.mean():.3f} against {table.jrip_macro_f.mean():.3f}")
    print(f"{table.jrip_seconds.sum() / table.seconds.sum():.0f} times as fast in all")


if __name__ == "__main__":
    main()
