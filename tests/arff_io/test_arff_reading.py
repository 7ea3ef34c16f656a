"""Reading ARFF: edge cases of the format, errors, file variants, and streaming."""

import gzip
import io
import json
import pickle
import subprocess
import sys
import tracemalloc
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support import require_case

import arff_io
from arff_io import ArffError, Attribute, Reader, load

HEADER = (
    "@relation sea\n@attribute tide real\n@attribute note string\n@attribute sky {calm,storm}\n"
)
VALID_TEXT = HEADER + "@data\n1.5,'naïve, too',storm\n?,low,calm\n"
ROWS = [[1.5, "naïve, too", "storm"], [None, "low", "calm"]]

# Weka loses or invents data in these cases. arff_io rejects them at this line number.
ERROR_LINE_BY_FILE = {
    "apostrophe_unquoted.arff": 5,
    "row_long.arff": 5,
    "row_long_unquoted_space.arff": 5,
    "sparse_omitted_string.arff": 5,
    "sparse_omitted_string_never_given.arff": 5,
}


def loads(text):
    return load(io.StringIO(text))


def to_recorded_json(value):
    if isinstance(value, list):
        return list(map(to_recorded_json, value))
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    if isinstance(value, Attribute):
        extras = {
            "values": list(value.values),
            "format": value.format,
            "attributes": to_recorded_json(list(value.attributes)),
            "weight": value.weight != 1 and value.weight,
        }
        return {"name": value.name, "type": value.type} | {k: v for k, v in extras.items() if v}
    return {float("inf"): "Infinity", float("-inf"): "-Infinity"}.get(value, value)


def test_load_matches_values_recorded_from_weka():
    directory = require_case("arff/expected.json").parent
    recorded = json.loads((directory / "expected.json").read_text())
    # Documented differences: arff_io reads the intended value, and Weka does not.
    recorded["bom_utf8.arff"] = recorded["plain_dense.arff"] | {
        "relation": "bom_utf8",
        "rows": [[1.0, "calm"]],
        "weights": [1.0],
    }
    recorded["escapes_unusual.arff"]["rows"][0][0] = "café"
    recorded["escapes_unusual.arff"]["rows"][4][0] = "separator \x1e"
    for name, expected in recorded.items():
        if "error" in expected or name in ERROR_LINE_BY_FILE:
            with pytest.raises(
                ArffError, match=rf"{name}, line {ERROR_LINE_BY_FILE.get(name, '[0-9]+')}:"
            ):
                load(directory / name)
            continue
        data = load(directory / name)
        assert expected == {
            "relation": data.relation,
            "attributes": to_recorded_json(list(data.attributes)),
            "rows": to_recorded_json(list(data.rows)),
            "weights": data.weights.tolist(),
        }


@pytest.mark.parametrize(
    "text",
    [
        VALID_TEXT,
        "\ufeff" + VALID_TEXT,
        VALID_TEXT.replace("\n", "\r\n"),
        VALID_TEXT.replace("\n", "\r"),
        VALID_TEXT.replace("\n", " ,,\t% it's a remark\n\n"),
        VALID_TEXT.rstrip() + "\x1a",
        # Syntax errors that lose no data in Weka 3.9.7.
        VALID_TEXT.replace("too',", "too'"),
        VALID_TEXT.replace("1.5,", "1.5"),
        VALID_TEXT.replace("@data\n", "@data "),
        VALID_TEXT.replace("storm}", "storm} weather"),
        VALID_TEXT.replace("@attribute", "  @ATTRIBUTE\t").replace("real", "Integer [1,10]"),
        HEADER + "@data\n{0 1.5,1 'naïve, too',2 storm}\n? low calm",
    ],
)
@pytest.mark.parametrize("name", ["sea.arff", "SEA.ARFF.GZ"])
def test_load_accepts_formatting_variants(tmp_path, text, name):
    content = text.encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if "GZ" in name else content)
    assert load(tmp_path / name).rows == ROWS


def test_open_files_are_read_and_left_open():
    for file in (io.BytesIO(VALID_TEXT.encode()), io.StringIO(VALID_TEXT.replace("\n", "\r\n"))):
        assert load(file).rows == ROWS
        assert not file.closed


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("1,low tide,calm", "has 4 values.*in quotes"),
        ("1,,calm", r"has 2 values.*\? for a missing"),
        ("1;low;calm", "has 1 value. Commas"),
        ("1,don't,won't", "stray quote at 'don'"),
        ("1,'it''s',calm", "stray quote"),
        ("1,'open,calm", "not closed"),
        ("1,a,Storm", r"'sky': 'Storm' is not one of the declared values \('calm', 'storm'\)"),
        ("1_0,a,calm", "'tide': '1_0' is not a number"),
        ("١,a,calm", "not a number"),
        ("true,a,calm", "not a number"),
        ("1,a,calm,{NaN}", "weight must be a finite"),
        ("1,{,calm", "brace"),
        ("{0 1}", "'note': The row omits it"),
        ("{1 a,1 b}", "must increase"),
        ("{1 a,3 b}", "not an index from 0 to 2"),
        ("{-1 2,1 a}", "not an index"),
        ("{1 two words}", "pairs"),
        ("{1 a", "must end with }"),
    ],
)
def test_invalid_row_error_has_line_number(tmp_path, row, reason):
    (tmp_path / "sea.arff").write_text(f"{VALID_TEXT}\n{row}\n1,a,calm\n")
    with pytest.raises(ArffError, match=f"sea.arff, line 9: .*{reason}"):
        load(tmp_path / "sea.arff")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "<stream>: The file is empty"),
        ("text,label\n", "line 1: This is not ARFF"),
        ("@relation my data\n", "line 1: .*spaces in quotes"),
        ("@relation r\n@data\n", "line 2: No attribute"),
        (HEADER, "line 4: The file ends before @data"),
        (HEADER + "1,a,calm\n", "line 5: Expected @attribute or @data"),
        (HEADER + "@attribute tide string\n@data\n", "line 5: .*'tide' is declared more"),
        (HEADER + "@attribute a {x,x}\n", "line 5: .*'x' is declared more"),
        (HEADER + "@attribute a {don't,won't} % two\n", "line 5: .*stray quote"),
        (HEADER + "@attribute a {x,\ny}\n", "line 5: .*same line"),
        (HEADER + "@attribute two words real\n", "line 5: 'words' is not a type"),
        (HEADER + "@attribute a date yyyy-MM-dd HH:mm\n", "line 5: .*format in double quotes"),
        (HEADER + "@attribute a date YYYY-ww\n", "line 5: 'YYYY' is not supported"),
        (HEADER + "@attribute a relational\n@attribute b real\n@data\n", "line 7: .*@end 'a'"),
        (HEADER + "@attribute a relational\n" * 2000, "nested more than 20"),
    ],
)
def test_invalid_header_error_has_line_number(text, message):
    with pytest.raises(ArffError, match=message):
        loads(text)


def test_error_in_later_block_has_line_number_and_is_picklable():
    with pytest.raises(ArffError) as exc_info:
        loads(VALID_TEXT + "1,low,calm\n" * 30_000 + "oops\n")
    assert pickle.loads(pickle.dumps(exc_info.value)).line == 30_008


def test_encoding_is_explicit_and_not_detected(tmp_path):
    path = tmp_path / "old.arff"
    path.write_text(HEADER + "@data\n" + "1,a,calm\n" * 3000 + "1,é,calm\n", encoding="cp1252")
    with pytest.raises(ArffError, match=r"old\.arff, line 3006: The text is not utf-8"):
        load(path)
    assert load(path, encoding="cp1252").rows[-1] == [1, "é", "calm"]
    with pytest.raises(ArffError, match="no text encoding called 'ansii'"):
        load(path, encoding="ansii")
    with pytest.raises(ArffError, match="already open as text"):
        load(io.StringIO(VALID_TEXT), encoding="cp1252")


@pytest.mark.parametrize("content", [VALID_TEXT.encode(), gzip.compress(VALID_TEXT.encode())[:-10]])
def test_load_rejects_corrupt_gzip(tmp_path, content):
    (tmp_path / "sea.arff.gz").write_bytes(content)
    with pytest.raises(ArffError, match="gzip data is invalid or truncated"):
        load(tmp_path / "sea.arff.gz")


def test_load_rejects_overlong_line(monkeypatch):
    monkeypatch.setattr(arff_io.files, "MAX_LINE_LENGTH", 100)
    with pytest.raises(ArffError, match="line 8: The line is longer than 100"):
        loads(VALID_TEXT + "x" * 101)


def test_unclosed_quote_ends_at_line_end():
    text = (
        "@relation r\n@attribute n real\n@attribute s string\n@data\n1,'a b'\n2,'c, d\\n %\r\n3,e"
    )
    with Reader(io.StringIO(text)) as reader:
        assert list(reader) == [[1, "a b"], [2, "c, d\n %"], [3, "e"]]
    assert "line 6 is not closed" in reader.notes[0]


def test_unicode_escapes_are_decoded():
    text = HEADER + "@data\n" + r"1,'caf\u00e9 \uD83C\uDF0A \\u00e9',calm"
    assert loads(text).column("note") == ["café 🌊 \\u00e9"]


def test_header_comments_are_preserved():
    assert loads("% one\n%\n%  two\n" + VALID_TEXT + "% three\n").comments == ["one", "", " two"]


def test_relational_values_are_lists_of_rows():
    data = loads(
        "@relation r\n@attribute bag relational\n@attribute n real\n@attribute s string\n"
        "@end bag\n@data\n" + r'''"1,'a b'\n?,c"''' + "\n?\n''"
    )
    assert data.column("bag") == [[[1, "a b"], [None, "c"]], None, []]
    assert data.to_frame()["bag"].tolist() == data.column("bag")
    with pytest.raises(ArffError, match="'bag' is relational"):
        arff_io.dump(data, io.StringIO())


def test_date_is_utc_only_if_format_has_time_zone():
    text = "@relation r\n@attribute a date\n@attribute b date 'yyyy-MM-dd HH:mmXXX'\n@data\n"
    [row] = loads(text + "2021-03-04T05:06:07,'2021-03-04 05:06+02:00'").rows
    assert row == [datetime(2021, 3, 4, 5, 6, 7), datetime(2021, 3, 4, 3, 6, tzinfo=UTC)]
    # Weka would silently drop the fraction.
    with pytest.raises(ArffError, match=r"line 5: .*not a date of the form"):
        loads(text + "2021-03-04T05:06:07.5,?")


def test_reader_yields_every_row_in_bounded_memory(tmp_path):
    path = tmp_path / "long.arff"
    note = "word " * 400
    path.write_text(HEADER + "@data\n" + "".join(f"{i},'{note}',calm\n" for i in range(8000)))
    loads(VALID_TEXT)  # Triggers the lazy imports before memory is traced.
    tracemalloc.start()
    with Reader(path) as reader:
        match_count = sum(row == [i, note, "calm"] for i, row in enumerate(reader))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert match_count == 8000
    assert peak < path.stat().st_size / 4


def test_batches_preserve_weights_and_order(monkeypatch):
    monkeypatch.setattr(arff_io.reader, "BLOCK_CHARACTERS", 30)
    text = HEADER + "@data\n" + "".join(f"{{0 {i},1 n{i}}},{{{i}}}\n" for i in range(9))
    batches = list(Reader(io.StringIO(text)).batches())
    assert len(batches) == 5
    assert [row for batch in batches for row in batch.rows] == loads(text).rows
    assert [weight for batch in batches for weight in batch.weights] == list(range(9))
    assert loads(text).column("note") == [f"n{i}" for i in range(9)]


def test_scipy_and_pandas_are_imported_lazily():
    script = f"""if True:
        import io, sys, arff_io
        print(*sorted({{"scipy", "pandas", "wekafs"}} & sys.modules.keys()), end="|")
        arff_io.dump(arff_io.load(io.StringIO({VALID_TEXT!a})), io.StringIO())
        print(*sorted({{"scipy", "pandas", "wekafs"}} & sys.modules.keys()), end="")
    """
    root = Path(arff_io.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root) == b"|scipy"
