"""Property tests: tables round-trip, both row parsers agree, and Weka reads the same values."""

import io
import math
import random
import re
from datetime import UTC, datetime, timedelta

import jpype
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import require_file

from arff_io import ArffError, Attribute, Dataset, dump, load
from arff_io.codec import ColumnCodec
from arff_io.dataset import RowView
from arff_io.line_parser import parse_rows
from arff_io.vectorized_parser import parse_rows_vectorized
from wekafs.weka.jvm import java_class

DETERMINISTIC = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
TEXTS = (
    st.sampled_from(["", "?", "null", "1.0", "0", "@data", "{1}", r"\u00e9", "\x007", "\ufeff"])
    | st.text("ab1 ,%'\"\\{}?\n\r\t\x1e\x85\u2028é🌊", max_size=6)
    | st.text(max_size=4)
)
NUMBERS = st.just(0.0) | st.integers(-5, 10**8).map(float) | st.floats(allow_nan=False)
# Java's calendar is Julian before 1583.
TIMESTAMPS = st.datetimes(datetime(1583, 1, 1), datetime(9999, 1, 1))
DATES = {
    None: TIMESTAMPS.map(lambda timestamp: timestamp.replace(microsecond=0)),
    "EEE, d MMMM yyyy 'at' h:mm a": TIMESTAMPS.map(
        lambda timestamp: timestamp.replace(second=0, microsecond=0)
    ),
    "yyyyMMddHHmmssSSSZ": TIMESTAMPS.map(
        lambda timestamp: timestamp.replace(
            microsecond=timestamp.microsecond // 1000 * 1000, tzinfo=UTC
        )
    ),
}


@st.composite
def generate_tables(draw):
    """Generate the relation, attributes, rows and weights of a Dataset."""
    attributes, strategies = [], []
    for name in draw(st.lists(TEXTS, min_size=1, max_size=5, unique=True)):
        type_name = draw(st.sampled_from(["numeric", "nominal", "string", "date"]))
        values = draw(st.lists(TEXTS, max_size=3, unique=True)) if type_name == "nominal" else []
        pattern = draw(st.sampled_from(list(DATES))) if type_name == "date" else None
        attributes.append(Attribute(name, type_name, values, format=pattern))
        choices = {"numeric": NUMBERS, "string": TEXTS, "date": DATES[pattern]}
        strategies.append(choices.get(type_name, st.sampled_from([*values, None])) | st.none())
    rows = draw(st.lists(st.tuples(*strategies).map(list), max_size=5))
    weights = [draw(st.just(1.0) | st.floats(0, 1e9)) for _ in rows]
    return draw(TEXTS), attributes, rows, weights


def dump_table(table, sparse, comment=""):
    relation, attributes, rows, weights = table
    file = io.BytesIO()
    dump(
        Dataset(relation, attributes, rows, weights=weights, comments=comment), file, sparse=sparse
    )
    return file.getvalue()


@settings(DETERMINISTIC, max_examples=200)
@given(generate_tables(), st.booleans(), TEXTS)
def test_table_round_trips(table, sparse, comment):
    data = load(io.BytesIO(dump_table(table, sparse, comment)))
    assert (data.relation, list(data.attributes), list(data.rows), list(data.weights)) == table


@pytest.mark.parametrize("sparse", [True, False])
def test_every_float_bit_pattern_round_trips(sparse):
    matrix = np.frombuffer(np.random.default_rng(1).bytes(8 * 60_000)).reshape(-1, 20)
    file = io.StringIO()
    dump(Dataset.from_sparse(matrix), file, sparse=sparse)
    actual = load(io.StringIO(file.getvalue())).to_sparse().toarray()
    np.testing.assert_array_equal(actual, matrix)


def make_mutated_lines(rng):
    """Return two valid lines for `make_codec`, after up to two random edits."""
    valid_lines = rng.choice(
        [
            ["1.5,'a b',1,20\n", "?,c,1.0,-3e2,{2}\n", "0 \"\" '1' 12345678 % it's\n", "\n"],
            ["{0 1.5,1 'a b',2 1}\n", "{1 c,3 20} {0.5}\n", "{1 ?,2 1.0,3 ?}\n", "%\n"],
        ]
    )
    text = list("".join(rng.choices(valid_lines, k=2)))
    for _ in range(rng.randrange(3)):
        start = rng.randrange(len(text) - 1)
        replacements = [*"{}'\"%?,\n 0123.-+ed\\é", "", "{}", "{3}", "NaN", "null", "1e999"]
        text[start : start + rng.randrange(2)] = [rng.choice(replacements)]
    return "".join(text).splitlines(keepends=True)


def make_codec():
    label = Attribute("k", "nominal", ["1.0", "1"])
    return ColumnCodec((Attribute("m"), Attribute("s", "string"), label, Attribute("n")))


def test_vectorized_parser_matches_line_parser_or_falls_back():
    rng, codec, accepted_count = random.Random(1), make_codec(), 0
    for _ in range(3000):
        lines, fast_objects, general_objects = make_mutated_lines(rng), [], []
        if fast := parse_rows_vectorized(lines, codec, fast_objects):
            general = parse_rows(lines, codec, general_objects)
            assert RowView(codec, fast.codes, fast_objects) == RowView(
                codec, general.codes, general_objects
            )
            assert (fast.weights, fast.sparse) == (general.weights, general.sparse)
            accepted_count += 1
        else:
            assert not fast_objects
    assert 1000 < accepted_count < 2500


@pytest.fixture(scope="module", params=["3.9.7", "3.6.14"])
def weka(request):
    """Yield a function that parses ARFF text with each Weka version, in UTC and the US locale."""
    instances = java_class("weka.core.Instances")
    if request.param == "3.6.14":
        jar = java_class("java.io.File")(str(require_file("/usr/share/java/weka.jar", "weka")))
        platform = java_class("java.lang.ClassLoader").getPlatformClassLoader()
        loader = java_class("java.net.URLClassLoader")([jar.toURI().toURL()], platform)
        instances = jpype.JClass(loader.loadClass("weka.core.Instances"))
    zones, locales = java_class("java.util.TimeZone"), java_class("java.util.Locale")
    zone, locale = zones.getDefault(), locales.getDefault()
    zones.setDefault(zones.getTimeZone("UTC"))
    locales.setDefault(locales.US)
    yield lambda text: instances(java_class("java.io.StringReader")(text))
    zones.setDefault(zone)
    locales.setDefault(locale)


def get_weka_value(row, column, attribute):
    number = float(row.value(column))
    if math.isnan(number):
        return None
    if attribute.type == "date":
        zone = UTC if attribute.format.endswith(("Z", "X", "z")) else None
        return datetime(1970, 1, 1, tzinfo=zone) + timedelta(milliseconds=int(number))
    return number if attribute.type == "numeric" else str(row.stringValue(column))


def get_weka_rows(data, attributes):
    rows = map(data.instance, range(data.numInstances()))
    return [[get_weka_value(row, *column) for column in enumerate(attributes)] for row in rows]


@settings(DETERMINISTIC, max_examples=100)
@given(table=generate_tables(), sparse=st.booleans(), comment=TEXTS)
def test_weka_reads_same_values_from_dumped_file(weka, table, sparse, comment):
    relation, attributes, rows, weights = table
    data = weka(dump_table(table, sparse, comment).decode())
    assert (data.relationName(), data.numAttributes()) == (relation, len(attributes))
    for column, expected in enumerate(attributes):
        actual = data.attribute(column)
        assert actual.name() == expected.name
        assert ["numeric", "nominal", "string", "date"][actual.type()] == expected.type
        if expected.type == "nominal":
            assert tuple(map(actual.value, range(actual.numValues()))) == expected.values
    assert get_weka_rows(data, attributes) == rows
    assert [data.instance(row).weight() for row in range(len(rows))] == weights


@pytest.mark.parametrize(
    ("declaration", "values"),
    [
        ("real", "1. .5 +4 007 1e5 1E-400 1e999 2f 2.5D 0x1.8p1 -0x1p9999 -NaN +Infinity ' 3 '"),
        ("real", "9007199254740993 123456789012345678901234567890 2.4703282292062328e-324"),
        ("real", "inf nan 1_0 0x10 1e . - 1.5.2 ''"),
        ("string", r"'\101\60\400\8\q\a\b\f\v' a\nb '%' " + '"?"'),
        ("date yyyy-MM-dd", "2020-2-29 2021-02-29 2021-13-01 2021-01-00 21/01/01"),
        ("date dd/MM/yy", "01/02/03 01/02/99 01/02/2003"),
        ("date yyyy.D", "2020.366 2021.366 2021.0"),
        ("date 'd MMM yyyy'", "'4 mar 2021' '4  March 2021' '4 3 2021'"),
        ("date 'E yyyy-MM-dd'", "'Thu 2021-03-04' 'Fri 2021-03-04'"),
        ("date 'hh:mm a'", "'12:05 AM' '12:05 pm' '13:05 PM' '0:05 AM'"),
        ("date kk:mm:ss.S", "24:00:00.5 0:00:00.0 1:60:00.0 1:00:00.1000"),
        ("date HH:mmz", "5:06EST 5:06EDT 5:06CST 5:06MST 5:06PDT 5:06CET 5:06CEST 5:06EET 5:06XYZ"),
        ("date HHmmZ", "0506+0230 0506-0100 0506GMT+02:00 0506UTC"),
        ("date \"H''mm'h'XXX\"", '"5\'06h+02:30" "5\'06hZ"'),
    ],
)
def test_values_are_accepted_and_rejected_as_in_weka(weka, declaration, values):
    for value in re.findall(r"""'[^']*'|"[^"]*"|\S+""", values):
        text = f"@relation r\n@attribute a {declaration}\n@data\n{value}\n"
        try:
            expected = weka(text)
        except java_class("java.io.IOException"):
            with pytest.raises(ArffError):
                load(io.StringIO(text))
        else:
            actual = load(io.StringIO(text))
            assert actual.rows == get_weka_rows(expected, actual.attributes), value
