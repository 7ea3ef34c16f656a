"""Loading of table files. Expected values are the data that each test writes."""

import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wekafs.corpus import Corpus, check_trainable, limits, load_corpus, read_table, stream_documents
from wekafs.errors import WekafsError

pytestmark = pytest.mark.filterwarnings("ignore::wekafs.errors.ReadingWarning")

TEXTS = [
    "Oil prices rose, traders said",
    'The "Brent" market was calm',
    "Maíz y café suben; el trigo baja",
    "Rain helps the harvest\nand prices drop",
]
LABELS = ["crude", "crude", "grain", "grain"]
ROWS = list(zip(TEXTS, LABELS, strict=True))


def format_csv(rows, separator=",", **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    return buffer.getvalue()


CLEAN = format_csv([("text", "label"), *ROWS])


@pytest.fixture
def load_content(tmp_path):
    def write_and_load(content, name="news.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_corpus(path, **options)

    return write_and_load


def make_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def serialize_workbook(book):
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


FILE_VARIANTS = {
    "clean.csv": CLEAN,
    "semicolons.csv": format_csv([("text", "label"), *ROWS], ";"),
    "tabs.tsv": format_csv([("text", "label"), *ROWS], "\t"),
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "empty rows.csv": format_csv([(), ("text", "label"), ("", ""), *ROWS, (), (" ", "")]),
    "title.csv": "News, March 1987\n\n" + CLEAN,
    "excel hint.csv": "sep=;\n" + format_csv([("text", "label"), *ROWS], ";"),
    "header case.csv": format_csv([(" TEXT ", "Label "), *ROWS]),
    "header repeated.csv": format_csv([("text", "label"), *ROWS[:2], ("text", "label"), *ROWS[2:]]),
    "other names.csv": format_csv([("Nota", "Rubro"), *ROWS]),
    "other names, title.csv": format_csv([("Prensa", ""), ("Nota", "Rubro"), *ROWS]),
    "no header.csv": format_csv(ROWS),
    "no header, label first.tsv": format_csv([row[::-1] for row in ROWS], "\t"),
    "no header, captions.csv": format_csv([("News",), *(row[::-1] for row in ROWS), ("Total", "")]),
    "index.csv": pd.DataFrame(ROWS).to_csv(),
    "spare columns.csv": format_csv([("v1", "v2", "", ""), *((*row, "", "") for row in ROWS)]),
    "compressed.CSV.gz": gzip.compress(CLEAN.encode()),
    "lines.jsonl": "\n\n".join(json.dumps({"text": t, "label": c}) for t, c in ROWS),
    "list.json": json.dumps([{"text": t, "label": c} for t, c in ROWS], indent=1),
    "book.xlsx": serialize_workbook(
        make_workbook(About=[["Made in 1987"]], News=[["News"], [], ("a", "b"), *ROWS])
    ),
}


@pytest.mark.parametrize("name", FILE_VARIANTS)
def test_file_variants_yield_same_documents(load_content, name):
    corpus = load_content(FILE_VARIANTS[name], name)
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    texts=st.lists(st.text('ab ,;|"\n\té', max_size=12), min_size=1, max_size=6),
    separator=st.sampled_from(",;|\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    order=st.sampled_from([1, -1]),
)
def test_csv_writer_round_trip(tmp_path_factory, texts, separator, quoting, order):
    # In a TSV file, a text with tabs can resemble rows; see the test of unbalanced quotes.
    texts = ["first", *(text.replace("\t", "") if separator == "\t" else text for text in texts)]
    rows = [("text", "label"), *((text, "x") for text in texts)]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(format_csv([row[::order] for row in rows], separator, quoting=quoting))
    assert [text.strip(" ") for text in load_corpus(path).texts] == [t.strip(" ") for t in texts]


def test_label_literals_are_preserved(load_content):
    labels = ["None", "007", "7", "1.1", "1.10", "2.0"]
    assert (
        load_content("text,label\n" + "".join(f"a b, {label} \n" for label in labels)).labels
        == labels
    )
    lines = '{"text": "a", "label": 1.10}\n{"text": "b", "label": 1}\n{"text": "c", "label": true}'
    assert load_content(lines, "news.jsonl").labels == ["1.10", "1", "true"]


def test_workbook_number_formats_are_preserved(load_content):
    book = make_workbook(Data=[("text", "label"), ("a", 7), ("b", 1), ("c", 0.25), ("=1+1", "NA")])
    for cell, number_format in {"B2": "000", "B3": "0.0", "B4": "0.0"}.items():
        book["Data"][cell].number_format = number_format
    corpus = load_content(serialize_workbook(book), "news.xlsx", exact_labels=True)
    assert corpus.labels == ["007", "1.0", "0.25", "NA"]
    assert corpus.texts[-1] == "=1+1"


def test_multiple_sheets_require_sheet_option(load_content):
    content = serialize_workbook(
        make_workbook(Old=[("text", "label"), *ROWS], New=[("text", "label"), *ROWS[1:]])
    )
    with pytest.raises(WekafsError, match=r"`sheet`.*'Old' \('text', 'label'\), 'New'"):
        load_content(content, "news.xlsx")
    assert load_content(content, "news.xlsx", sheet="new").texts == TEXTS[1:]
    assert load_content(content, "news.xlsx", sheet=1).texts == TEXTS


def test_notes_report_columns_and_skipped_rows(load_content):
    corpus = load_content("id,body,topic\n1,Oil rose,Crude\n2,Oil fell,crude\n3,Rain\n4,,crude\n")
    assert corpus.texts == ["Oil rose", "Oil fell", ""]
    assert corpus.notes == (
        "The text is column 'body' and the label is column 'topic'.",
        "Skipped 1 row with no label.",
        "Read the label 'Crude' as 'crude'. `exact_labels=True` keeps them distinct.",
    )


def test_unbalanced_quotes_in_tsv_are_literal(load_content):
    texts = ["Fine", '"Hello there', "Win now", 'Bye"', '"Hi" she said', "a\tb", '"Never closed']
    labels = ["ham", "ham", "spam", "ham", "spam", "ham", "ham"]
    corpus = load_content(
        "".join(map("{}\t{}\n".format, labels, texts, strict=True)), "SMSSpamCollection"
    )
    assert (corpus.texts, corpus.labels) == (texts, labels)


def test_unlabelled_first_row_is_not_header(load_content):
    corpus = load_content("\tHello to you all\nham\tSee you soon\nham\tCall me back\n", "sms.tsv")
    assert "Skipped 1 row with no label." in corpus.notes


def test_columns_by_name_and_number_with_groups(load_content):
    content = "Who,Head line,Story,Desk\nAl,Oil,It rose,a\n Al,Gas,It fell,b\n,X,Y,a\n,Z,W,b\n"
    corpus = load_content(content, text=["head_line", 3], label="4", group="who")
    assert corpus.texts[:2] == ["Oil\nIt rose", "Gas\nIt fell"]
    assert corpus.labels == list("abab")
    assert corpus.groups[0] == corpus.groups[1]
    assert len(set(corpus.groups)) == 3


def test_text_without_spaces_is_detected(load_content):
    rows = [(i, f"今天的石油价格上涨了很多{i}", "ab"[i % 2]) for i in range(6)]
    assert load_content(format_csv([("编号", "内容", "类别"), *rows])).texts == [
        row[1] for row in rows
    ]


def test_document_size_limit(load_content, monkeypatch):
    content = format_csv([("text", "label"), ("word, " * 50_000, "a"), ("short", "b")])
    assert len(load_content(content).texts[0]) == 300_000
    monkeypatch.setattr(limits, "MAX_DOCUMENT_SIZE", 200_000)
    with pytest.raises(WekafsError, match=r"Line 2 .* limit of 200,000"):
        load_content(content)


def test_gzip_size_limit(load_content, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNCOMPRESSED_SIZE", 1000)
    with pytest.raises(WekafsError, match="the limit is 1,000"):
        load_content(gzip.compress(CLEAN.encode() * 100), "news.csv.gz")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_encoding_is_not_detected(load_content, encoding):
    with pytest.raises(WekafsError, match=r"news\.csv is not utf-8 .*`encoding`"):
        load_content(CLEAN.encode(encoding))
    assert load_content(CLEAN.encode(encoding), encoding=encoding).texts == TEXTS


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("text,label\n", {}, "only a header"),
        ("text\nOil rose, they said\n", {}, "has no labels"),
        ("text,label\n,a\n,b\n", {}, "no text in column 'text'"),
        ("text,label\nOil rose,\n", {}, "no labelled documents"),
        ("label,text\na,Oil rose, they said\n", {}, "Line 2 .* 3 fields"),
        ('label,text\na,"Oil rose\nb,Rain fell\n', {}, "quote on line 2"),
        ("label,text\na,Oil rose\nand fell\nb,Rain\n", {}, "Line 3 .* continues"),
        ("q,r,label\nhow are you,very well thanks,a\n", {}, r"`text`.*'q' \('how are"),
        ("text,topic,sentiment\nOil rose,a,b\n", {}, "specify `label`"),
        ("text,Text,label\na,b,c\n", {}, "specify `text`"),
        (CLEAN, {"label": "kind"}, "no column 'kind'.*'text'.*'label'"),
        (CLEAN, {"text": "label", "label": "label"}, "both the text and the label"),
        (CLEAN, {"sheet": "One"}, "`sheet` does not apply"),
        (CLEAN, {"encoding": "klingon"}, "Unknown encoding"),
        (CLEAN, {"name": "news.xlsx"}, "corrupt"),
        (CLEAN, {"name": "news.xls"}, "Save it as"),
        (gzip.compress(CLEAN.encode())[:-20], {"name": "news.csv.gz"}, "corrupt"),
        ('{"text": "a"}\n{"text": \n', {"name": "news.jsonl"}, "Line 2 .* not valid JSON"),
    ],
)
def test_invalid_input_error_names_cause(load_content, content, options, message):
    with pytest.raises(WekafsError, match=message):
        load_content(content, **options)


def test_in_memory_lists_and_frames():
    frame = pd.DataFrame({"Text": [*TEXTS, "Unsorted"], "Label": pd.Categorical([*LABELS, None])})
    for corpus in (load_corpus(frame), load_corpus(frame["Text"], frame["Label"])):
        assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)
    assert load_corpus(Corpus(["a", "b"], [1, 2])).labels == ["1", "2"]
    with pytest.raises(WekafsError, match="4 documents but 3 labels"):
        load_corpus(TEXTS, LABELS[:3])
    with pytest.raises(WekafsError, match="needs labels"):
        load_corpus(TEXTS)
    with pytest.raises(WekafsError, match="Entry 1 of the texts is of type list"):
        load_corpus([["oil", "rose"]], ["crude"])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a"] * 9, "one class only"),
        (range(30), "look like ids"),
        ([*range(1001)] * 2, "1,001 classes; the limit is 1,000"),
    ],
)
def test_untrainable_labels_raise(labels, message):
    corpus = load_corpus(["text"] * len(labels), labels)
    with pytest.raises(WekafsError, match=message):
        check_trainable(corpus)


@pytest.mark.parametrize("header", ["set;J48;SMO", ";J48;SMO", "set;10;20"])
def test_read_table_parses_scores(tmp_path, header):
    path = tmp_path / "scores.csv"
    path.write_text(f"Accuracy, 10 folds\n{header};\niris;0,94;0,96;\n\nwine;0,91;0,98;\n")
    table = read_table(path)
    assert table.header[1:] == header.split(";")[1:]
    assert table.rows == [["iris", "0,94", "0,96"], ["wine", "0,91", "0,98"]]
    assert (table.lines, table.separator) == ([3, 5], ";")


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("Fecha", "0{}/03/2024 10:00"),
        ("Fecha", "2024-03-0{}T10:00:00Z"),
        ("Sent", "Mon Jan {} 10:00 UTC 2024"),
        ("email", "user{}@example.org"),
        ("Team", "billing"),
    ],
)
def test_identifier_column_is_not_selected_as_text(tmp_path, name, cell):
    rows = [("id", name, "Queja"), *((number, cell.format(number), "") for number in range(1, 9))]
    (tmp_path / "new.csv").write_text(format_csv(rows))
    with pytest.raises(WekafsError, match="specify `text`"):
        stream_documents(tmp_path / "new.csv")


def test_singleton_json_list_is_single_label(load_content):
    lines = [json.dumps({"text": "oil rose", "label": label}) for label in (["a"], "a", [], [7])]
    assert load_content("\n".join(lines), "news.jsonl").labels == ["a", "a", "7"]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ('{"text": "oil", "label": [["a"], ["b"]]}', "news.jsonl", "line 1 .* neither a name"),
        (
            pd.DataFrame(ROWS, columns=["text", "label"]).to_json(orient="index"),
            "news.json",
            'orient="records"',
        ),
        ('{"text": "oil rose", "label": "a"}\n' * 3, "news.txt", "Change its suffix to .jsonl"),
    ],
)
def test_unsupported_json_structure_raises(load_content, content, name, message):
    with pytest.raises(WekafsError, match=message):
        load_content(content, name)


def test_integer_labels_survive_missing_values():
    frame = pd.DataFrame({"text": TEXTS, "label": [1, None, 2, 10]})
    assert load_corpus(frame).labels == ["1", "2", "10"]
    assert load_corpus(frame.text, frame.label).labels == ["1", "2", "10"]
    assert load_corpus(TEXTS, [1, 1.0, 2.5, "1.0"]).labels == ["1", "1", "2.5", "1"]


def test_merged_label_cell_applies_to_each_row(tmp_path):
    book = openpyxl.Workbook()
    for row in [("text", "label", "Sent"), (None, None, "day"), *ROWS]:
        book.active.append(row)
    for cells in ("A1:A2", "B1:B2", "B3:B4", "B5:B6"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "news.xlsx")
    corpus = load_corpus(tmp_path / "news.xlsx")
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_invisible_characters_are_stripped(load_content):
    assert load_content(f"\ufeff{CLEAN}" * 2).labels == LABELS * 2
    assert load_corpus(TEXTS, ["crude\u200b", "crude", "\u200f grain", "grain"]).labels == LABELS


def test_unsupported_compression_error_names_cause(load_content):
    with pytest.raises(WekafsError, match="Decompress it first"):
        load_content(b"7z\xbc\xaf", "news.csv.7z")
