"""Every command on multi-label corpora, and labels that only a test set has."""

import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from report_support import read_rows
from sklearn.metrics import f1_score, hamming_loss
from tagged import TAGS, make_indicator, make_tickets

import wekafs
from wekafs import Corpus
from wekafs.errors import WekafsError
from wekafs.evaluation.prediction import label_documents
from wekafs.report.files import write_report
from wekafs.report.predictions import format_json_items, format_text_lines

CORPUS, TEST_SET = make_tickets(), make_tickets(150, seed=2, noise=0.5)


def test_reported_predictions_reproduce_the_reported_metrics(tmp_path):
    comparison = wekafs.compare_methods(CORPUS, ["linear", "top:k=8+mnb"], folds=3, repeats=2)
    write_report(comparison, tmp_path)
    stored = json.loads((tmp_path / "results.json").read_text())
    rows = [r for r in read_rows(tmp_path / "predictions.csv") if r["method"] == "top:k=8+mnb"]
    scores = []
    for repeat in "12":
        repeat_rows = [row for row in rows if row["repeat"] == repeat]
        indicators = [
            make_indicator([row[k].split("; ") for row in repeat_rows])
            for k in ("actual", "predicted")
        ]
        scores.append([f1_score(*indicators, average="micro"), hamming_loss(*indicators)])
    result = stored["results"][1]
    assert [result["micro_f"], result["hamming_loss"]] == pytest.approx(np.mean(scores, axis=0))
    assert (stored["metric"], result["confusion"]) == ("micro_f", None)
    page = (tmp_path / "report.html").read_text()
    assert "F1 for each label" in page and "Hamming loss" in page and 'class="matrix"' not in page
    assert "Exact match" in (tmp_path / "scores.tex").read_text()
    assert comparison.results[0].to_frame().label.tolist() == TAGS
    assert "Micro F1" in comparison._repr_html_() and comparison.results[0].plot().axes


def test_single_label_and_multilabel_corpora_share_one_comparison(tmp_path):
    single = Corpus(TEST_SET.texts, [label_set[0] for label_set in TEST_SET.labels], "first tags")
    comparison = wekafs.compare_methods([CORPUS, single], ["linear", "mnb"], folds=2)
    write_report(comparison, tmp_path)
    assert comparison.metric == "f"
    assert comparison.to_frame().hamming_loss.isna().tolist() == [False, False, True, True]


@pytest.mark.parametrize("method", ["auto", "linear", "compact+linear"])
def test_test_labels_do_not_affect_predictions(method):
    shuffled = replace(TEST_SET, labels=TEST_SET.labels[::-1])
    first, second = (
        wekafs.compare_methods(CORPUS, [method], test=test).results[0]
        for test in (TEST_SET, shuffled)
    )
    assert (first.predicted[0] != second.predicted[0]).nnz == 0
    assert first.measures["micro_f"] > 0.85 > second.measures["micro_f"]


def test_checkpointed_folds_give_equal_scores(tmp_path):
    first, second = (
        wekafs.compare_methods(CORPUS, ["linear"], folds=2, checkpoints=tmp_path).results[0]
        for _ in range(2)
    )
    assert (first.measures, first.seconds) == (second.measures, second.seconds)


@pytest.mark.parametrize("is_multilabel", [False, True])
@pytest.mark.parametrize("method", ["mnb", "nb", "auto"])
def test_label_only_in_test_set_is_an_error_and_affects_no_other(method, is_multilabel):
    def convert_labels(corpus):
        return (
            corpus
            if is_multilabel
            else replace(corpus, labels=[label_set[0] for label_set in corpus.labels])
        )

    base = convert_labels(TEST_SET)
    extra = Corpus(
        [*TEST_SET.texts, "refund"], [*base.labels, ("abuse",) if is_multilabel else "abuse"]
    )
    without_unseen, with_unseen = (
        wekafs.compare_methods(convert_labels(CORPUS), [method], test=t) for t in (base, extra)
    )
    accuracies = [c.results[0].measures["accuracy"] for c in (without_unseen, with_unseen)]
    assert accuracies[1] == pytest.approx(accuracies[0] * 150 / 151)
    assert with_unseen.results[0].by_class()[-1] == {
        "label": "abuse", "documents": 1, "precision": 0, "recall": 0, "f": 0,
    }  # fmt: skip
    assert any(
        "Only the test set has 'abuse'" in n
        for n in with_unseen.get_corpus_notes(with_unseen.datasets[0])
    )


def test_select_curve_and_rules_find_each_labels_terms():
    terms = wekafs.select_terms(CORPUS, "compact:k=14").terms
    assert {term.label for term in terms if term.spelling in ("smoke", "burning")} == {"safety"}
    curve = wekafs.score_curve(CORPUS, ["top"], sizes=[2, 14], folds=2)
    assert curve.score(curve.points[0]) < 0.75 < 0.9 < curve.score(curve.points[1])
    rules = wekafs.learn_rules(CORPUS, test=TEST_SET)
    actual = make_indicator(TEST_SET.labels)
    for column, rule in zip(actual.T, rules, strict=True):
        assert rule.f == pytest.approx(f1_score(column, rule.matches(TEST_SET.texts)))
    assert rules["billing"].f > 0.8


def test_audit_finds_a_missing_and_a_spurious_label(tmp_path):
    corpus = make_tickets(noise=0)
    labels = list(corpus.labels)
    missing_row, spurious_row = labels.index(("billing", "delivery")), labels.index(("delivery",))
    labels[missing_row], labels[spurious_row] = ("billing",), ("delivery", "login")
    audit = wekafs.audit_corpus(replace(corpus, labels=labels), "linear")
    suspects = {suspect.index: suspect for suspect in audit.suspects[:2]}
    assert {row: suspect.suggested for row, suspect in suspects.items()} == {
        missing_row: ["billing", "delivery"],
        spurious_row: ["delivery"],
    }
    assert len(audit.suspects) == 2 and suspects[spurious_row].chance > 0.9
    assert suspects[missing_row].words[0] in ("parcel", "courier", "tracking", "warehouse")
    wekafs.write_audit(audit, tmp_path / "audit.csv")
    assert "billing,billing; delivery" in (tmp_path / "audit.csv").read_text()
    assert json.dumps(audit.to_json()) and audit.plot().axes


@pytest.mark.parametrize("method", ["auto", "linear", "top:k=20+smo", "nb", "adaboost", "mnb"])
def test_saved_model_predicts_the_pipelines_labels(method, tmp_path):
    pipeline = wekafs.make_method(method).fit(CORPUS.texts, CORPUS.labels)
    wekafs.save_model(pipeline, tmp_path / "model")
    model, texts = wekafs.load_model(tmp_path / "model"), [*TEST_SET.texts, ""]
    predictions = model.classify(texts, explain=True)
    assert predictions.labels == pipeline.predict(texts)
    probabilities = model.predict_proba(texts)[make_indicator(predictions.labels) == 1]
    assert probabilities == pytest.approx(np.concatenate(predictions.confidence))
    assert model.predict([]) == []


def test_label_confidences_are_calibrated():
    def drop_labels(corpus):
        rng = np.random.default_rng(len(corpus))
        noisy_labels = [
            tuple(tag for tag in label_set if rng.random() < 0.75) for label_set in corpus.labels
        ]
        return replace(corpus, labels=noisy_labels)

    model = wekafs.train_model(drop_labels(make_tickets(600)), "linear").model
    test = drop_labels(make_tickets(900, seed=3))
    predictions = model.classify(test.texts)
    is_correct = [
        tag in label_set
        for predicted, label_set in zip(predictions.labels, test.labels, strict=True)
        for tag in predicted
    ]
    assert np.mean(is_correct) < 0.8
    assert np.concatenate(predictions.confidence).mean() == pytest.approx(
        np.mean(is_correct), abs=0.04
    )


def test_predict_outputs_confidence_per_label_and_keeps_existing_labels(tmp_path):
    table, out = tmp_path / "tickets.csv", tmp_path / "out.csv"
    rows = [
        f"{text},{'|'.join(label_set)}"
        for text, label_set in zip(CORPUS.texts, CORPUS.labels, strict=True)
    ]
    table.write_text("\n".join(["text,tags", *rows]))
    model = wekafs.train_model(table, "linear", label_separator="|").model
    new_rows = "refund invoice parcel courier wbl wcm wdn wfp wgq whr,\nsmoke,login|safety\nzzzz,\n"
    table.write_text(f"text,tags\n{new_rows}")
    batches = []
    label_documents(
        model, table, out, keep_labels=True, min_confidence=0.6, on_batch=batches.append
    )
    predicted, existing, abstained = json.loads(f"[{format_json_items(batches[0])}]")
    assert predicted["labels"] == ["billing", "delivery"] and min(predicted["confidence"]) > 0.9
    assert (existing["labels"], existing["kept"]) == (["login", "safety"], True)
    assert (abstained["labels"], abstained["suggested"]) == ([], ["billing"])
    assert format_text_lines(batches[0]).startswith("billing|delivery\t")
    assert [row["tags"] for row in read_rows(out)] == ["billing|delivery", "login|safety", ""]


def test_weka_model_rejects_multilabel_corpus(tmp_path):
    with pytest.raises(WekafsError, match="a Weka model predicts only one"):
        wekafs.train_model(CORPUS, "j48", weka_model=tmp_path / "j48.model")


def test_scoring_allocates_no_dense_document_label_matrix():
    rng, document_count, label_count = np.random.default_rng(1), 20_000, 1000
    tags = [
        tuple(sorted({f"t{n}" for n in label_set}))
        for label_set in rng.integers(0, label_count, (document_count, 2))
    ]
    corpus = Corpus([" ".join(f"x{tag}" for tag in label_set) for label_set in tags], tags)
    train = corpus.take(range(1500))
    tracemalloc.start()
    (result,) = wekafs.compare_methods(train, ["knn:k=1"], test=corpus, jobs=1).results
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.measures["micro_f"] > 0.3 and peak < document_count * label_count * 8 / 2
