"""`predict` keeps its input's rows, values and types, and its output reads back unchanged."""

import csv
import json
from pathlib import Path
from random import Random

import openpyxl
import pandas as pd
import polars as pl
import pytest
from command_support import make_command_runner

from wekafs import WekafsError, label_documents, load_corpus, load_model, train_model
from wekafs.corpus import read_table
from wekafs.utils.spreadsheets import write_csv, write_xlsx

pytestmark = pytest.mark.filterwarnings("ignore::wekafs.errors.ReadingWarning")

TEXTS = ["refund my invoice", "the app crashes", "invoice is wrong", "app login fails"]
LABELS = ["billing", "support"] * 2


def fit_model(labels=LABELS, texts=TEXTS, **options):
    table = pd.DataFrame({"text": texts, "label": labels})
    return train_model(table, "mnb", cv=False, **options).model


def read_csv(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model():
    return fit_model()


@pytest.mark.parametrize(
    ("name", "content", "first_row"),
    [
        ("in.txt", "\nmy invoice\n  \nthe app\n\n", 1),
        ("in.csv", "text\n\nmy invoice\n\nthe app\n\n", 2),
        ("in.csv", "\nid,text\n,\n1,my invoice\n\n2,the app\n , \n", 3),
    ],
)
def test_blank_rows_have_a_result_with_no_label(capsys, name, content, first_row):
    fit_model(out="model")
    Path(name).write_text(content)
    output = make_command_runner(capsys)("predict", "model", name, "--json", "-o", "out.csv")
    predictions = json.loads(output.out)["predictions"]
    assert [entry["row"] for entry in predictions] == list(range(first_row, first_row + 5))
    assert [entry["label"] for entry in predictions] == [None, "billing", None, "support", None]
    assert len(read_csv("out.csv")) == 6 and "Blank, left unlabelled: 3." in output.err


def test_workbook_keeps_blank_rows_and_hyperlinks(model):
    workbook = openpyxl.Workbook()
    for row in (["text", "ticket"], ["my invoice", 7], [], ["the app", "open"]):
        workbook.active.append(row)
    links = {"B2": "https://example.org/7?a=1&b=2", "A4": "mailto:ann@example.org"}
    for cell, target in links.items():
        workbook.active[cell].hyperlink = target
    workbook.save("in.xlsx")
    label_documents(model, "in.xlsx", "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    actual = {c.coordinate: c.hyperlink.target for row in sheet for c in row if c.hyperlink}
    assert actual == links and (sheet["B2"].value, sheet["C4"].value) == (7, "support")


def test_to_frame_keeps_the_pandas_index(model):
    frame = pd.DataFrame({"text": TEXTS, "expected": LABELS}).iloc[[3, 0, 1, 2]]
    for source in (frame, frame["text"]):
        assigned = frame.assign(label=label_documents(model, source).to_frame()["label"])
        assert assigned["label"].tolist() == frame["expected"].tolist()


@pytest.mark.parametrize(
    ("first", "second", "dtype"), [(False, True, "boolean"), (2, 10, "Int64"), (2.0, 10.0, float)]
)
def test_labels_keep_their_type_and_order(first, second, dtype):
    labels = [second, first] * 2
    train_model(load_corpus(TEXTS, labels), "mnb", folds=2, out="model")
    for model in (load_model("model"), fit_model(labels)):
        assert list(map(repr, model.classes.tolist())) == [repr(first), repr(second)]
        predicted = label_documents(model, [TEXTS[0], ""]).to_frame()["label"]
        assert predicted.dtype == dtype and predicted[0] == second
    Path("in.csv").write_text(f"text,label\nmy invoice,{str(first).upper()}\n")
    assert label_documents(model, "in.csv", keep_labels=True).labels == [first]


def test_polars_frame_is_read_like_pandas(model):
    columns = {"text": TEXTS, "label": [2**60 + 1, 1, None, 1], "price": [1.5, None, 2.5, 3.0]}
    corpus = load_corpus(pl.DataFrame(columns), features="price")
    assert (corpus.labels, corpus.label_type) == ([str(2**60 + 1), "1", "1"], "int")
    assert corpus.features == {"price": ["1.5", "", "3"]}
    assert label_documents(model, pl.DataFrame(columns)).labels == LABELS


def test_csv_fields_read_back_unchanged():
    random = Random(1)
    fields = ["".join(random.choices("'=+-@1a,", k=random.randint(1, 4))) for _ in range(500)]
    write_csv("out.csv", ["id", "=value"], enumerate(fields))
    table = read_table("out.csv", header=True)
    assert (table.header[1], [row[1] for row in table.rows]) == ("=value", fields)


def test_csv_escapes_formulas_but_not_numbers():
    numbers = ["-1,234.50", "-1e-05", "-.5", "+5%", "-$5", "-1 234,5", "+", "-"]
    formulas = ["=1+1", "-1+1", "@SUM(A1)", "+A1", "-1e1-cmd|x", " =1", "- app crashes"]
    write_csv("out.csv", numbers, [formulas])
    assert read_csv("out.csv") == [numbers, [f"'{formula}" for formula in formulas]]


def test_workbook_cell_limit_counts_utf16_units():
    write_xlsx("out.xlsx", ["text"], [["😀" * 16_383]])
    with pytest.raises(WekafsError, match="32,767"):
        write_xlsx("out.xlsx", ["text"], [["😀" * 16_384]])


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_predicted_labels_are_not_ground_truth(model, suffix):
    table = pd.DataFrame({"text": TEXTS, "label": ["support", "billing", "NULL", None]})
    label_documents(model, table, f"first.{suffix}", keep_labels=True)
    second_run = label_documents(model, f"first.{suffix}", f"second.{suffix}", keep_labels=True)
    assert second_run.kept == 2
    for name in ("first", "second"):
        corpus = load_corpus(f"{name}.{suffix}")
        assert corpus.labels == ["support", "billing"]
        assert any("Ignored 2 labels that wekafs predicted" in note for note in corpus.notes)


def test_checked_and_withheld_rows_are_ground_truth():
    Path("in.csv").write_text(
        "text,label,confidence,note\nmy invoice,a,0.8,kept\nthe app,b,0.4,unsure: a\nhello,a,0.9,\n"
    )
    assert load_corpus("in.csv").labels == ["a", "b"]


def test_predictions_in_a_new_column_do_not_affect_existing_labels(model):
    label_documents(model, pd.DataFrame({"text": TEXTS, "label": list("abab")}), "out.csv")
    assert load_corpus("out.csv").labels == list("abab")
    with pytest.raises(WekafsError, match=r"Every label in out\.csv is a prediction"):
        load_corpus("out.csv", label="predicted_label")


def test_annotator_confidence_column_is_not_taken_for_predictions():
    notes = ["checked twice", "", "", ""]
    table = pd.DataFrame({"text": TEXTS, "label": LABELS, "confidence": 0.9, "note": notes})
    assert load_corpus(table).labels == LABELS


@pytest.mark.parametrize(
    ("separator", "labels", "expected"),
    [("|", ["a", "b", "a|b", "[]"], "a|b"), (None, [["a"], ["b"], ["a", "b"], []], '["a", "b"]')],
)
def test_label_lists_are_written_as_training_reads_them(separator, labels, expected):
    texts = ["invoice", "parcel", "invoice parcel", "thanks"]
    table = pd.DataFrame({"text": texts * 3, "label": labels * 3})
    corpus = load_corpus(table, label_separator=separator)
    model = train_model(corpus, "logistic", cv=False).model
    new = pd.DataFrame({"text": ["invoice parcel", "thanks", "zzz"], "label": None})
    label_documents(model, new, "out.csv", keep_labels=True, abstain=True)
    assert model.label_separator == separator
    assert [row[1] for row in read_csv("out.csv")[1:]] == [expected, "[]", ""]


@pytest.mark.parametrize("placeholder", ["NULL", "nan", r"\N", "?", "N/A"])
def test_placeholder_is_a_missing_label(placeholder):
    labels = ["a", "b", placeholder, "a"]
    assert load_corpus(TEXTS, labels).labels == ["a", "b", "a"]
    assert load_corpus(TEXTS, labels, label_separator=";").labels == [("a",), ("b",), ("a",)]
    assert load_corpus(TEXTS, labels, exact_labels=True).labels == labels


def test_na_label_needs_an_option_unless_it_is_one_of_two_classes():
    labels = ["EU", "NA", "AS", "NA"]
    with pytest.raises(WekafsError, match=r'`missing_labels="NA"`.*`exact_labels=True`'):
        load_corpus(TEXTS, labels)
    assert load_corpus(TEXTS, labels, missing_labels="NA").classes == ["AS", "EU"]
    model = fit_model(["EU", "NA"] * 2)
    table = pd.DataFrame({"text": TEXTS[:1], "label": ["NA"]})
    assert label_documents(model, table, keep_labels=True).labels == ["NA"]


def test_feature_columns_are_passed_to_the_model():
    table = pd.DataFrame({"text": "an order", "plan": ["free", "paid"] * 4, "tier": [*"ab" * 4]})
    model = train_model(table, "linear", text="text", features="plan", cv=False).model
    Path("in.csv").write_text("Plan,text\npaid,an order\nfree,\n")
    assert label_documents(model, "in.csv").labels == ["b", "a"]
    assert label_documents(model, load_corpus(table, features=2)).labels == [*"ab" * 4]
    for source in (table[["text"]], ["an order"]):
        with pytest.raises(WekafsError, match="lacks 'plan'"):
            label_documents(model, source)


@pytest.mark.parametrize(
    ("column", "message"),
    [("text", "both the text and"), ("label", "both the label and"), ("age", "no column 'age'")],
)
def test_invalid_feature_column_raises(column, message):
    with pytest.raises(WekafsError, match=message):
        load_corpus(pd.DataFrame({"text": TEXTS, "label": LABELS}), features=column)
