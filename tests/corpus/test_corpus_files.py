"""Directories, archives, ARFF and streams. Expected values are the data that each test writes."""

import gzip
import io
import os
import shutil
import sys
import tracemalloc
import zipfile

import pytest

from wekafs.corpus import limits, load_corpus, stream_documents
from wekafs.errors import WekafsError

pytestmark = pytest.mark.filterwarnings("ignore::wekafs.errors.ReadingWarning")

FILES = {"crude/1.txt": "Oil rose", "crude/2.txt": "Oil\nfell", "maíz/1.txt": "Sube el maíz"}


def write_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def make_archive(directory, archive_format, *, wrapped=True):
    root, base = (directory.parent, directory.name) if wrapped else (directory, ".")
    return shutil.make_archive(str(directory), archive_format, root, base)


@pytest.mark.parametrize("wrapped", [True, False])
@pytest.mark.parametrize("archive_format", ["zip", "tar", "gztar"])
def test_directory_and_archives_load_identically(tmp_path, archive_format, wrapped):
    hidden_files = [
        "crude/.DS_Store",
        "crude/Thumbs.db",
        ".git/x",
        "__MACOSX/crude/x",
        "crude/1.txt~",
    ]
    files = FILES | dict.fromkeys(hidden_files, b"\xff") | {"README": "About"}
    directory = write_files(tmp_path / "news", files | {"crude/2.txt": "\ufeffOil\r\nfell"})
    corpus = load_corpus(directory)
    assert (corpus.texts, corpus.labels) == ([*FILES.values()], ["crude", "crude", "maíz"])
    assert corpus.notes == ("Skipped 1 file outside the class directories: 'README'.",)
    archived = load_corpus(make_archive(directory, archive_format, wrapped=wrapped))
    assert (archived.texts, archived.labels, archived.name) == (corpus.texts, corpus.labels, "news")


def test_hard_link_in_tar_is_a_document(tmp_path):
    directory = write_files(tmp_path / "news", FILES)
    os.link(directory / "crude/1.txt", directory / "crude/3.txt")
    assert load_corpus(make_archive(directory, "tar")).texts.count("Oil rose") == 2


def test_directory_may_have_one_class(tmp_path):
    assert load_corpus(write_files(tmp_path, {"crude/1.txt": "Oil"})).labels == ["crude"]


@pytest.mark.parametrize("archive_format", ["zip", "gztar"])
def test_single_table_archive_is_read_as_table(tmp_path, archive_format):
    table = "text,label\n" + "Oil rose today,crude\n" * 3000
    archive = make_archive(
        write_files(tmp_path / "news", {"news.csv": table, "README.md": "About"}), archive_format
    )
    assert len(load_corpus(archive)) == len(list(stream_documents(archive))) == 3000


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({".hidden": ""}, {}, "no files"),
        ({"1.txt": "a", "2.txt": "b"}, {}, "no class directories"),
        ({"train/a/1.txt": "a", "test/a/1.txt": "b"}, {}, "parts of a split.*`test`"),
        ({"a/1.txt": b"caf\xe9"}, {}, r"a/1\.txt is not utf-8 .*`encoding`"),
        (FILES, {"group": "author"}, "`group` does not apply"),
    ],
)
def test_invalid_directory_raises(tmp_path, files, options, message):
    with pytest.raises(WekafsError, match=message):
        load_corpus(write_files(tmp_path, files), **options)


@pytest.mark.parametrize("archive_format", ["zip", "gztar"])
def test_truncated_or_oversized_archive_raises(tmp_path, monkeypatch, archive_format):
    archive = make_archive(write_files(tmp_path / "news", FILES), archive_format)
    monkeypatch.setattr(limits, "MAX_DOCUMENT_SIZE", 10)
    with pytest.raises(WekafsError, match=r"maíz/1\.txt exceeds the limit of 10"):
        load_corpus(archive)
    monkeypatch.setattr(limits, "MAX_UNCOMPRESSED_SIZE", 20)
    with pytest.raises(WekafsError, match="the limit is 20"):
        load_corpus(archive)
    os.truncate(archive, 100)
    with pytest.raises(WekafsError, match="corrupt"):
        load_corpus(archive)


TEXT_ARFF = """@relation mail
@attribute id numeric
@attribute words string
@attribute kind {ham,spam}
@data
1,'See you\\nat lunch',ham
2,'Win a prize now',spam
3,'Call me back',ham
4,'Who is this',?
"""
# As StringToWordVector writes it: the label is first, and omitted if it is the first class.
MATRIX_ARFF = """@relation terms
@attribute topic {crude,grain}
@attribute class numeric
@attribute oil {0,1}
@data
{2 1}
{0 grain,1 2.5}
{0 ?,1 9}
"""


def test_arff_with_texts(tmp_path):
    path = (
        write_files(tmp_path, {"mail.arff.gz": gzip.compress(TEXT_ARFF.encode())}) / "mail.arff.gz"
    )
    corpus = load_corpus(path)
    assert corpus.texts == ["See you\nat lunch", "Win a prize now", "Call me back"]
    assert (corpus.labels, corpus.matrix) == (["ham", "spam", "ham"], None)
    assert list(stream_documents(path))[-1] == ("Who is this", ["4", "Who is this", ""])


def test_arff_with_term_matrix(tmp_path):
    path = write_files(tmp_path, {"terms.arff": MATRIX_ARFF}) / "terms.arff"
    corpus = load_corpus(path)
    assert (corpus.texts, corpus.labels, corpus.terms) == ([], ["crude", "grain"], ["class", "oil"])
    assert corpus.matrix.toarray().tolist() == [[0, 1], [2.5, 0]]
    with pytest.raises(WekafsError, match="no text to classify"):
        stream_documents(path)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (b"{1 Infinity}", "Row 4 .* infinite value for 'class'"),
        (b"{0 ship}", r"terms\.arff, line 9"),
        (b"% caf\xe9", "`encoding`"),
    ],
)
def test_invalid_arff_raises(tmp_path, row, message):
    with pytest.raises(WekafsError, match=message):
        load_corpus(
            write_files(tmp_path, {"terms.arff": MATRIX_ARFF.encode() + row}) / "terms.arff"
        )


LINES = ["Hi", "Oil rose, they said", '"Rain, at last', "comment", "Wheat, too"]


@pytest.mark.parametrize(
    ("name", "content", "columns", "texts"),
    [
        ("new.txt", "\n".join(["", *LINES]), ["text"], ["", *LINES]),
        ("new.txt", "Yes, now\nNo, later\n", ["text"], ["Yes, now", "No, later"]),
        ("new.txt", "\tHi\n\tOil rose today\n", ["1", "2"], ["Hi", "Oil rose today"]),
        ("new.txt", "ham\tSee you\nham\tCall me\n", ["1", "2"], ["See you", "Call me"]),
        ("new.csv", 'Text\nYes, now\n"No,\nlater"\n', ["Text"], ["Yes, now", "No,\nlater"]),
        ("new.csv", "Hi\nemail\nOil rose\n", ["1"], ["Hi", "email", "Oil rose"]),
        ("new.csv", "id,text,label\n1,Oil\n2,\n,,\n", ["id", "text", "label"], ["Oil", "", ""]),
        ("new.csv", "7,Hi\n8,Oil rose again today\n", ["1", "2"], ["Hi", "Oil rose again today"]),
        ("new.jsonl", '{"text": "a"}\n{"id": 2, "text": "\\ud83d"}', ["text", "id"], ["a", "?"]),
    ],
)
def test_stream_keeps_every_row(tmp_path, name, content, columns, texts):
    stream = stream_documents(write_files(tmp_path, {name: content}) / name)
    documents = list(stream)
    assert stream.columns == columns
    assert [text for text, _ in documents] == texts
    assert all(len(fields) == len(columns) and text in fields for text, fields in documents)


def test_stream_reads_directory_files(tmp_path):
    stream = stream_documents(
        write_files(tmp_path, {"b.txt": "Two", "a.txt": "One", "c/d.txt": ""})
    )
    assert stream.columns == ["file"]
    assert list(stream) == [("One", ["a.txt"]), ("Two", ["b.txt"]), ("", ["c/d.txt"])]


def test_stdin_is_read_lazily(monkeypatch):
    content = io.BytesIO("text,label\r\n\ncafé\n".encode() * 10_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(content, encoding="ascii"))
    documents = iter(stream_documents("-"))
    assert [next(documents)[0] for _ in range(3)] == ["text,label", "", "café"]
    assert content.tell() < 20_000


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("big.csv", "id,text\n", '1,"{}"\n'),
        ("big.txt", "", "{}\n"),
        ("big.jsonl", "", '{{"text": "{}"}}\n'),
    ],
)
def test_stream_memory_is_bounded(tmp_path, name, head, row):
    path = write_files(tmp_path, {name: head + row.format("oil rose " * 50) * 25_000}) / name
    tracemalloc.start()
    try:
        assert sum(1 for _ in stream_documents(path)) == 25_000
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 2


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_zip_names_without_utf8_flag_are_decoded(tmp_path, encoding):
    """macOS stores UTF-8 with no flag; the zip specification's default is code page 437."""
    path, stored = tmp_path / "news.zip", "Envíos".encode(encoding)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{'X' * len(stored)}/1.txt", "paquete")
        archive.writestr("Pagos/1.txt", "factura")
    path.write_bytes(path.read_bytes().replace(b"X" * len(stored), stored))
    assert load_corpus(path).labels == ["Envíos", "Pagos"]


@pytest.mark.parametrize("block_size", [1, 7, 50])
def test_rows_are_independent_of_block_size(tmp_path, monkeypatch, block_size):
    monkeypatch.setattr("wekafs.corpus.readers.files._BLOCK_SIZE", block_size)
    rows = 'text,label\r\n"Oil rose,\r\n\r\nsaid ""Ñu""",crude\r\n\ufeffWheat fell,grain\rHay,grain'
    (tmp_path / "a.csv").write_bytes(rows.encode())
    corpus = load_corpus(tmp_path / "a.csv")
    assert corpus.texts == ['Oil rose,\n\nsaid "Ñu"', "Wheat fell", "Hay"]
    assert corpus.rows == [2, 3, 4]
