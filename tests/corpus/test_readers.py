"""Readers for text classification formats. Expected values are the data that each test writes."""

import mailbox
import shutil
import sys
from email.message import EmailMessage

import openpyxl
import pandas as pd
import pytest

from wekafs import WekafsError, load_corpus
from wekafs.corpus import stream_documents

TEXTS = ["Oil rose, at last", "Rain helps the wheat", "Oil fell again", "Maíz is dear, they say"]
LABELS = ["crude", "grain", "crude", "grain"]


def format_lines(pattern):
    return "".join(pattern.format(*row) + "\n" for row in zip(TEXTS, LABELS, strict=True))


def write_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


FILES = {
    "three rows.tab": "Kind\tStory\tBy\nd\tstring\tstring\nclass\tmeta include=True\tmeta\n"
    + format_lines("{1}\t{0}\tOur own staff writer on {0}"),
    "listed values.tab": "Story\tKind\ns\tcrude grain\nm\tc\n"
    + format_lines("{0}\t{1}")
    + "Hm\t?\n",
    "title.tab": "News\n\nStory\tKind\ns\td\nm\tc\n" + format_lines("{0}\t{1}"),
    "no flags.tab": "Story\tKind\nstring\tdiscrete\n\t\n" + format_lines("{0}\t{1}"),
    "one row.tab": "mS#Story\tcD#Kind\n" + format_lines("{0}\t{1}"),
    "fasttext.train": format_lines("__label__{1} {0}"),
    "fasttext at the end.txt": format_lines("{0}\t__label__{1}"),
    "label first.txt": format_lines("{1} {0}"),
}


@pytest.mark.filterwarnings("ignore::wekafs.errors.ReadingWarning")
@pytest.mark.parametrize("name", FILES)
def test_formats_yield_same_documents(tmp_path, name):
    corpus = load_corpus(write_files(tmp_path, {name: FILES[name]}) / name)
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_short_class_names_are_not_orange_types(tmp_path):
    path = write_files(tmp_path, {"a.csv": "text,label\nlove it,s\nclass,c\nhate it,s\n"}) / "a.csv"
    assert load_corpus(path).labels == ["s", "c", "s"]


def test_sentence_openers_are_not_labels(tmp_path):
    with pytest.raises(WekafsError, match="has no labels"):
        load_corpus(write_files(tmp_path, {"a.txt": "What is oil\nHow is it made\n" * 9}) / "a.txt")


def test_parquet_loading_and_errors(tmp_path, monkeypatch):
    frame = pd.DataFrame({"text": TEXTS, "label": [0, 1, 0, 1], "tags": [["a", "b"]] * 4})
    frame.to_parquet(tmp_path / "a.parquet")
    corpus = load_corpus(tmp_path / "a.parquet")
    assert (corpus.texts, corpus.labels, corpus.text_columns) == (TEXTS, list("0101"), ("text",))
    assert load_corpus(tmp_path / "a.parquet", label="tags").labels == [("a", "b")] * 4
    with pytest.raises(WekafsError, match="not a valid Parquet file"):
        load_corpus(write_files(tmp_path, {"b.parquet": "text,label\n" * 9}) / "b.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(WekafsError, match=r"wekafs\[parquet\]"):
        load_corpus(tmp_path / "a.parquet")


def make_email(text, label, **options):
    message = EmailMessage()
    message["Subject"], message["X-Folder"], message["Message-ID"] = "Señal", label, "<1@x>"
    message.set_content(text, **options)
    message.add_attachment(b"%PDF-1.4", maintype="application", subtype="pdf", filename="a.pdf")
    return message


def test_email_text_is_subject_and_decoded_body(tmp_path):
    emails = {
        "crude/1.eml": make_email(TEXTS[0], "crude", cte="base64"),
        "crude/2.": make_email(f"<p>{TEXTS[2]}</p>", "crude", subtype="html"),
        "grain/3.EML": make_email(TEXTS[3], "grain", charset="latin-1", cte="quoted-printable"),
    }
    corpus = load_corpus(
        write_files(tmp_path, {name: bytes(email) for name, email in emails.items()})
    )
    assert corpus.texts == [f"Señal\n{TEXTS[i]}" for i in (0, 2, 3)]
    assert list(stream_documents(tmp_path / "crude/1.eml")) == [(corpus.texts[0], ["1.eml"])]


def test_each_mailbox_is_a_class(tmp_path):
    (tmp_path / "mail").mkdir()
    texts = [f"{text}\nFrom here on" for text in TEXTS]
    for text, label in zip(texts, LABELS, strict=True):
        mbox = mailbox.mbox(tmp_path / "mail" / f"{label}.mbox")
        mbox.add(make_email(text, label))
        mbox.close()
    for source in (
        tmp_path / "mail",
        shutil.make_archive(tmp_path / "m", "gztar", tmp_path, "mail"),
    ):
        corpus = load_corpus(source)
        assert corpus.texts == [f"Señal\n{texts[i]}" for i in (0, 2, 1, 3)]
        assert corpus.labels == sorted(LABELS)
    stream = stream_documents(tmp_path / "mail" / "crude.mbox")
    assert [cells for _, cells in stream] == [["crude.mbox#1"], ["crude.mbox#2"]]


def test_html_is_reduced_to_visible_text(tmp_path):
    page = "<html><title>Oil</title><script>var a</script><!-- b --><td>caf&eacute;<div>ro<i>s</i>e"
    corpus = load_corpus(
        write_files(tmp_path, {"a/1.html": page, "b/saved": page, "b/x.txt": "<p>"})
    )
    assert corpus.texts == ["Oil\ncafé\nrose"] * 2 + ["<p>"]


@pytest.mark.parametrize(
    ("name", "content"),
    [("1.pdf", "%PDF-1.4\n1 0 obj"), ("1.txt", r"{\rtf1 Oil}"), ("1", b"\x89PNG\r\n")],
)
def test_binary_document_raises(tmp_path, name, content):
    write_files(tmp_path, {"a/0.txt": "Oil", f"b/{name}": content})
    for read in (
        load_corpus,
        lambda *source, **options: list(stream_documents(*source, **options)),
    ):
        with pytest.raises(WekafsError, match=f"b/{name} is not a text file"):
            read(tmp_path, encoding="latin-1")


def test_workbook_escapes_and_errors(tmp_path):
    book = openpyxl.Workbook()
    rows = [("text", "label"), ("crude_x000B_oil", "a"), ("_x005F_x000B_", "b"), ("c", "#N/A")]
    for row in rows:
        book.active.append([None, *row])
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(match="Skipped 1 row"):
        assert load_corpus(tmp_path / "a.xlsx").texts == ["crude\voil", "_x000B_"]
    book.active["C4"] = "=VLOOKUP(B4,F:G,2)"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(WekafsError, match=r"row 4 .* formula with no saved result"):
        load_corpus(tmp_path / "a.xlsx")
