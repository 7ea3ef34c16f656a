"""Files that other tools write: JSON exports, quoting, compression, emails and workbooks."""

import bz2
import csv
import io
import json
import lzma
import pickle
import random
from compression import zstd
from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from wekafs import ReadingWarning, WekafsError, load_corpus
from wekafs.corpus import stream_documents
from wekafs.corpus.readers import delimited
from wekafs.corpus.readers.mail import extract_email_text
from wekafs.corpus.readers.web_pages import extract_html_text
from wekafs.corpus.times import parse_date

TEXTS = ["oil prices rose again", "wheat exports fell today", "opec cut its output"]
LABELS = ["crude", "grain", "crude"]
PAIRS = list(zip(TEXTS, LABELS, strict=True))
RECORDS = [{"text": text, "label": label} for text, label in PAIRS]
CSV = "text,label\n" + "".join(f"{text},{label}\n" for text, label in PAIRS)


@pytest.fixture
def load_content(tmp_path):
    def write_and_load(content, name, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_corpus(path, **options)

    return write_and_load


def format_lines(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"version": 1, "data": RECORDS}, indent=1),
        json.dumps({"response": {"docs": RECORDS}}),
        json.dumps([{"data": {"text": text}, "tags": [{"label": label}]} for text, label in PAIRS]),
        json.dumps(PAIRS),
        json.dumps({"text": TEXTS, "label": LABELS}),
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
        *(pd.DataFrame(RECORDS).to_json(orient=name) for name in ("columns", "split", "table")),
    ],
)
def test_json_layouts_give_the_same_corpus(load_content, content):
    corpus = load_content(content, "a.json")
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_json_splits_are_selected_by_sheet(load_content):
    content = json.dumps({"train": RECORDS, "test": RECORDS[:2]})
    with pytest.raises(WekafsError, match=r"'train' \(3 records\), 'test' \(2 records\)"):
        load_content(content, "a.json")
    assert load_content(content, "a.json", sheet="test").texts == TEXTS[:2]


def test_nested_fields_are_addressed_by_path(load_content, tmp_path):
    records = [{"text": "x", "a": {"b": {"c": text}, "d": label}} for text, label in PAIRS]
    parquet.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    for corpus in (
        load_content(format_lines(records), "a.jsonl", text="a.b.c", label="a.d"),
        load_corpus(tmp_path / "a.parquet", text="a.b.c", label="a.d"),
    ):
        assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)
    assert stream_documents(tmp_path / "a.jsonl").columns == ["text", "a"]
    assert [text for text, _ in stream_documents(tmp_path / "a.jsonl", text="a.b.c")] == TEXTS


def make_annotation(*choices, **flags):
    return {"result": [{"from_name": "team", "value": {"choices": choices}}], **flags}


def test_label_studio_resolves_annotations(load_content):
    a, b = make_annotation("a"), make_annotation("b")
    annotation_lists = [
        [a, b, a],
        [a, a, make_annotation("b", ground_truth=True)],
        [a, b],
        [make_annotation("a", was_cancelled=True)],
        [],
    ]
    tasks = [
        {"data": {"text": f"oil {index}"}, "annotations": annotations, "predictions": [a]}
        for index, annotations in enumerate(annotation_lists)
    ]
    with pytest.warns(ReadingWarning, match="Skipped 3 rows"):
        corpus = load_content(json.dumps(tasks), "a.json")
    assert (corpus.texts, corpus.labels) == (["oil 0", "oil 1"], ["a", "b"])


def test_label_studio_choices_are_label_lists(load_content):
    values = ["a", {"choices": ["a", "b"]}, "b"]
    records = [{"text": text, "topic": value} for text, value in zip(TEXTS, values, strict=True)]
    table = pd.DataFrame({"text": TEXTS, "topic": ["a", json.dumps(values[1]), "b"]})
    expected = [("a",), ("a", "b"), ("b",)]
    assert load_content(json.dumps(records), "a.json").labels == expected
    assert load_content(table.to_csv(index=False), "a.csv").labels == expected


@pytest.mark.filterwarnings("ignore::wekafs.ReadingWarning")
@pytest.mark.parametrize(
    ("key", "values", "expected"),
    [
        ("label", ["a", "b", "a", "b"], ["a", "b"]),
        ("label", ["a"] * 4, ["a", "not a", "a"]),
        ("accept", [["a", "b"], ["a"], ["a"], []], [("a", "b"), ()]),
    ],
)
def test_prodigy_learns_only_accepted_labels(load_content, key, values, expected):
    pairs = zip(values, ["accept", "reject", "ignore", "accept"], strict=True)
    records = [{"text": "oil rose", key: value, "answer": answer} for value, answer in pairs]
    assert load_content(format_lines(records), "a.jsonl").labels == expected


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([{"a": 1.0, "b": 0.0}, {"a": False, "b": True}], ["a", "b"]),
        ([{"a": 1, "b": 1}, {"a": 0, "b": 0}], [("a", "b"), ()]),
        ([{"a": 1}, {"a": 0}], ["a", "not a"]),
    ],
)
def test_spacy_categories_are_labels(load_content, scores, expected):
    records = [{"text": "oil rose", "cats": categories} for categories in scores]
    assert load_content(format_lines(records), "a.jsonl").labels == expected


def test_json_with_a_key_per_record_exceeds_limit(load_content):
    records = [RECORDS[0] | {f"key{index}": 1} for index in range(1200)]
    with pytest.raises(WekafsError, match="1,202 distinct keys"):
        load_content(format_lines(records), "a.jsonl")


@pytest.mark.parametrize("seed", range(6))
def test_single_quoted_csv_round_trips(load_content, seed):
    rng, output = random.Random(seed), io.StringIO()
    words = ["oil", "it's", "rose;", "fell,", '"so"', "wheat", "C:\\new", "and\nthen"]
    texts = [" ".join(rng.choices(words, k=7)) for _ in range(12)]
    writer = csv.writer(output, delimiter=";,\t"[seed % 3], quotechar="'")
    writer.writerows([("label", "text"), *zip(LABELS * 4, texts, strict=True)])
    assert load_content(output.getvalue(), "a.csv").texts == texts


def test_weka_csv_escapes_are_decoded(load_content):
    # The escapes are those of weka.core.Utils.backQuoteChars.
    content = "text,class\n'it\\'s 5\\%,\\n\\\"up\\\"',a\n'C:\\\\new dir','b c'\noil,a\n"
    corpus = load_content(content, "a.csv")
    assert corpus.texts == ['it\'s 5%,\n"up"', "C:\\new dir", "oil"]
    assert corpus.labels == ["a", "b c", "a"]


def test_weka_csv_with_an_escape_in_every_text(load_content):
    assert (
        load_content("text,class\n" + "'yes, it\\'s so',a\n" * 3, "a.csv").texts[0]
        == "yes, it's so"
    )


def test_class_directories_of_tables_raise(tmp_path):
    for label in set(LABELS):
        (tmp_path / label).mkdir()
        (tmp_path / label / "part.csv").write_text(CSV)
    with pytest.raises(WekafsError, match="contains tables"):
        load_corpus(tmp_path)


def test_apostrophes_in_unquoted_text_are_literal(load_content):
    texts = ["'hello there'", "'tis the season", "the dogs' bowl", "oil rose"]
    content = "text\tlabel\n" + "".join(f"{text}\ta\n" for text in texts)
    assert load_content(content, "a.tsv").texts == texts


def test_unclosed_quotes_are_scanned_a_bounded_number_of_times(load_content, monkeypatch):
    scanned, make_reader = [], delimited.make_csv_reader

    def make_counting_reader(lines, *args, **kwargs):
        return make_reader((scanned.append(line) or line for line in lines), *args, **kwargs)

    monkeypatch.setattr(delimited, "make_csv_reader", make_counting_reader)
    assert len(load_content("label\ttext\n" + 'a\tscreen of 15"\t"x\n' * 300, "a.tsv")) == 300
    assert len(scanned) < 5 * 300


@pytest.mark.parametrize("label", ["spam", 4])
def test_header_may_be_named_after_a_class(load_content, label):
    rows = "win cash now\tyes\tapp\tspam\nsee you soon\tno\tweb\tham\n" * 5
    corpus = load_content(f"remark\thas_link\tsource\tspam\n{rows}", "a.tsv", text=1, label=label)
    assert (len(corpus), corpus.label_column) == (10, "spam")


@pytest.mark.parametrize(("suffix", "module"), [("bz2", bz2), ("XZ", lzma), ("zst", zstd)])
def test_compressed_file_is_read(load_content, suffix, module):
    content = module.compress(CSV.encode())
    corpus = load_content(content, f"news.csv.{suffix}")
    assert (corpus.name, corpus.texts) == ("news", TEXTS)
    with pytest.raises(WekafsError, match="corrupt"):
        load_content(content[:-9], f"news.csv.{suffix}")


@pytest.mark.parametrize(
    ("content", "name", "description"),
    [
        (pickle.dumps(RECORDS), "a.pkl", "a Python pickle"),
        (b"SQLite format 3\0", "a.db", "an SQLite database"),
        (lzma.compress(b"oil"), "a.csv", "xz data"),
        (random.Random(0).randbytes(2000), "a.bin", "binary data"),
        ('version: "3.1"\nnlu:\n- intent: greet\n', "a.yml", "Rasa's training data"),
        ('<?xml version="1.0"?>\n<a/>', "a.txt", "XML"),
        ("% News\n@RELATION r\n", "a.txt", "ARFF"),
    ],
)
def test_unsupported_format_is_named(load_content, content, name, description):
    with pytest.raises(WekafsError, match=f"seems to be {description}.* wekafs reads CSV"):
        load_content(content, name)


def test_orange_missing_values_and_weights(load_content):
    header = "text\ttopic\tw\nstring\td\tc\nmeta\tclass\tweight\n"
    with pytest.warns(ReadingWarning, match="Skipped 2 rows"):
        corpus = load_content(f"{header}x y\ta\t2\ny z\t~\t1\nz z\t.\t1\n.\tb\t\n", "a.tab")
    assert (corpus.texts, corpus.labels, corpus.weights) == (["x y", "."], ["a", "b"], [2, 1])


def test_parquet_binary_lists_are_decoded(tmp_path):
    table = pa.table({"text": TEXTS[:2], "label": [[b"a"], [b"a", b"b"]]})
    parquet.write_table(table, tmp_path / "a.parquet")
    assert load_corpus(tmp_path / "a.parquet").labels == [("a",), ("a", "b")]


def test_distant_blank_cell_adds_no_rows_or_columns(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [("text", "label"), *PAIRS]:
        workbook.active.append(row)
    workbook.active["ZZ100000"] = " "
    workbook.save(tmp_path / "a.xlsx")
    stream = stream_documents(tmp_path / "a.xlsx")
    assert (stream.columns, [text for text, _ in stream]) == (["text", "label"], TEXTS)


def make_multipart(subtype, *parts):
    body = "".join(f"--{subtype}\n{part}\n" for part in parts)
    return f"Content-Type: multipart/{subtype}; boundary={subtype}\n\n{body}--{subtype}--\n"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (make_multipart("mixed", "\nOil", "Content-Type: image/gif\n\nGIF", "\nrose"), "Oil\nrose"),
        (make_multipart("alternative", "\n ", "Content-Type: text/html\n\n<p>Oil"), "Oil"),
        (make_multipart("alternative", "Content-Type: text/html\n\n<p>x", "\nOil"), "Oil"),
        (make_multipart("mixed", "Content-Type: message/rfc822\n\nSubject: A\nTo: b\n\nB"), "A\nB"),
        ("28\nX-Folder: a\nSubject: Hi\n\nOil<plist/>", "Hi\nOil"),
        ("Content-Type: text/plain; charset=ISO-8859-1\n\n\x80 5", "€ 5"),
        (
            "Subject: =?gb2312?Q?=E9=46?=\nContent-Type: text/plain; charset=gb2312\n\n\xe9F",
            "镕\n镕",
        ),
        (
            "Content-Type: text/plain; format=flowed; delsp=yes\n\nre \nfund  \nme\n> a \n> b \nc",
            "refund me\n> ab\nc",
        ),
    ],
)
def test_email_is_read_as_clients_display_it(content, expected):
    assert extract_email_text(content.encode("latin-1"), "a.eml", "utf-8") == expected


def test_deeply_nested_html_is_read():
    assert extract_html_text("<div>" * 20_000 + "oil") == "oil"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-02-01 14:30 UTC+3", (2024, 2, 1, 11, 30)),
        ("2024-02-01 14:30 GMT-05:30", (2024, 2, 1, 20, 0)),
        ("Thu Feb 01 2024 14:30:00 GMT+0300 (Moscow Standard Time)", (2024, 2, 1, 11, 30)),
        ("1 Feb 2024 14:30 GMT", (2024, 2, 1, 14, 30)),
        ("1 Feb 70", (1970, 2, 1)),
        ("1 Feb 68", (2068, 2, 1)),
    ],
)
def test_time_zones_and_two_digit_years(text, expected):
    assert parse_date(text, "dmy") == datetime(*expected, tzinfo=UTC).timestamp()


def test_ambiguous_time_zone_is_invalid():
    assert parse_date("1 Feb 2024 14:30 CST", "dmy") is None
