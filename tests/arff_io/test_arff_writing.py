"""Writing ARFF, and converting to and from matrices and DataFrames."""

import gzip
import io
import os
import tracemalloc
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from arff_io import ArffError, Attribute, Dataset, dump, load


def dumps(data, **options):
    file = io.StringIO()
    dump(data, file, **options)
    return file.getvalue()


def round_trip(data, **options):
    return load(io.StringIO(dumps(data, **options)))


@pytest.fixture
def dataset():
    matrix = [[0, 0.1, 0], [0, 0, 0], [np.nan, 20, -np.inf]]
    return Dataset.from_sparse(
        matrix, ["oil", "it's", "class"], labels=["b c", "a", None], weights=[1, 2.5, 1]
    )


def test_sparse_and_dense_output_text(dataset):
    header = (
        "@relation data\n\n@attribute oil numeric\n@attribute 'it\\'s' numeric\n"
        "@attribute class numeric\n@attribute class_ {a,'b c'}\n\n@data\n"
    )
    assert dumps(dataset) == header + "{1 0.1,3 'b c'}\n{3 a},{2.5}\n{0 ?,1 20,2 -Infinity,3 ?}\n"
    dense = "0,0.1,0,'b c'\n0,0,0,a,{2.5}\n?,20,-Infinity,?\n"
    assert dumps(dataset, sparse=False) == header + dense


def test_line_breaks_in_comments_cannot_inject_declarations(dataset):
    dataset.comments = ["made\n@relation evil\r@data", "", "a\u2028b"]
    actual = round_trip(dataset)
    assert actual.comments == ["made", "@relation evil", "@data", "", "a", "b"]
    assert (actual.relation, actual.rows) == ("data", dataset.rows)


def test_gz_suffix_selects_reproducible_gzip(tmp_path, dataset):
    for name in ("a.arff.gz", "b.arff.gz"):
        dump(dataset, tmp_path / name)
    compressed = (tmp_path / "a.arff.gz").read_bytes()
    assert compressed == (tmp_path / "b.arff.gz").read_bytes()
    binary = io.BytesIO()
    dump(dataset, binary)
    assert gzip.decompress(compressed) == binary.getvalue() == dumps(dataset).encode()


def test_failed_dump_keeps_existing_file_and_removes_temporary_file(tmp_path):
    path = tmp_path / "old.arff"
    path.write_text("old")
    data = Dataset("r", [Attribute("s", "string")], [["fine"]] * 2000 + [["\ud800"]])
    with pytest.raises(ArffError, match=r"old\.arff: .*cannot be written as utf-8"):
        dump(data, path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX symlinks and permissions")
def test_dump_preserves_symlinks_and_permissions(tmp_path, dataset):
    target, link = tmp_path / "real.arff", tmp_path / "link.arff"
    target.touch(0o600)
    link.symlink_to(target)
    dump(dataset, link)
    assert (target.stat().st_mode & 0o777, load(target).rows) == (0o600, dataset.rows)


def test_dump_reports_invalid_path(tmp_path, dataset):
    with pytest.raises(ArffError, match="not a regular file"):
        dump(dataset, tmp_path)
    with pytest.raises(FileNotFoundError, match=r"nowhere\W+x\.arff"):
        dump(dataset, tmp_path / "nowhere" / "x.arff")


@pytest.mark.parametrize("as_sparse", [True, False])
def test_the_dense_matrix_is_never_built(tmp_path, as_sparse):
    rng = np.random.default_rng(0)
    matrix = sparse.coo_array((rng.random(9000), rng.integers(3000, size=(2, 9000))))
    tracemalloc.start()
    data = Dataset.from_sparse(matrix, labels=rng.integers(3, size=matrix.shape[0]))
    dump(data, tmp_path / "wide.arff", sparse=as_sparse)
    actual = load(tmp_path / "wide.arff").to_sparse(slice(-1))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (actual != matrix).nnz == 0
    assert peak < 3000 * 3000 * 8 / 4


@pytest.mark.parametrize(
    "container", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_array, np.array]
)
def test_from_sparse_accepts_every_container(container):
    dense = np.array([[0, 3], [2, 0]], np.int8)
    matrix = round_trip(Dataset.from_sparse(container(dense))).to_sparse()
    assert (matrix.toarray().tolist(), matrix.indices.dtype) == (dense.tolist(), np.int32)


def test_noncanonical_matrix_is_canonicalized_in_a_copy():
    matrix = sparse.csr_array(([1.0, 2.0, 0.0, 4.0], [2, 0, 1, 2], [0, 4]))
    assert dumps(Dataset.from_sparse(matrix)).endswith("{0 2,2 5}\n")
    assert (matrix.data.tolist(), matrix.indices.tolist()) == ([1, 2, 0, 4], [2, 0, 1, 2])


def test_labels_become_nominal_values_in_declared_order():
    matrix = np.zeros((3, 0))
    numbered = Dataset.from_sparse(matrix, labels=np.array([10, 2, 2]))
    assert numbered.attributes[0].values == ("2", "10")
    data = Dataset.from_sparse(matrix, labels=["a", np.nan, pd.NA], classes=["z", "a"])
    assert round_trip(data).column(-1) == ["a", None, None]
    np.testing.assert_array_equal(data.to_sparse().toarray(), [[1], [np.nan], [np.nan]])


def test_columns_are_selected_by_name_or_index():
    attributes = [Attribute("s", "string"), Attribute("n"), Attribute("d", "date")]
    data = Dataset("r", attributes, [["x", 7, datetime(1970, 1, 1, 0, 0, 2)]])
    assert data.to_sparse(["d", 1]).toarray().tolist() == [[2000, 7]]
    with pytest.raises(ArffError, match="'s' is a string attribute"):
        data.to_sparse()
    with pytest.raises(ArffError, match="no attribute 'S'"):
        data.column("S")


@pytest.mark.parametrize("as_sparse", [True, False])
def test_dataframe_round_trips(as_sparse):
    timestamps = pd.to_datetime(["2021-03-04 05:06:07.089", None, "1969-01-01 00:00:00.000"])
    frame = pd.DataFrame(
        {
            "number": [0.1, np.nan, 0],
            "text": ["?", None, ""],
            "label": pd.Categorical(["b", "a", None], ["b", "unused", "a"]),
            "naive": timestamps.as_unit("ms"),
            "zoned": timestamps.as_unit("ms").tz_localize("UTC"),
        }
    )
    actual = round_trip(Dataset.from_frame(frame), sparse=as_sparse).to_frame(sparse=False)
    pd.testing.assert_frame_equal(actual, frame)


def test_from_frame_converts_other_dtypes():
    frame = pd.DataFrame(
        {
            "count": pd.array([3, None], "Int64"),
            "flag": pd.array([True, None], "boolean"),
            "plain": [False, True],
            "boxed": pd.Series([1, 2.5], dtype=object),
            "code": pd.Categorical([7, 5]),
            "day": [datetime(2021, 3, 4).date(), None],
            "paris": pd.to_datetime(["2021-03-04 01:00", None]).tz_localize("Europe/Paris"),
        }
    )
    assert round_trip(Dataset.from_frame(frame)).rows == [
        [3, "True", "False", 1, "7", datetime(2021, 3, 4), datetime(2021, 3, 4, tzinfo=UTC)],
        [None, None, "True", 2.5, "5", None, None],
    ]


def test_sparse_dataset_round_trips_through_sparse_columns(dataset):
    frame = dataset.to_frame()
    assert frame["it's"].dtype == pd.SparseDtype(float, 0.0)
    restored = Dataset.from_frame(frame, weights=dataset.weights)
    assert dumps(restored) == dumps(dataset)


def make_single_value_dataset(attribute, value):
    return Dataset("r", [attribute], [[value]])


@pytest.mark.parametrize(
    ("construct", "reason"),
    [
        (lambda: Attribute("a", "real"), "not a type"),
        (lambda: Attribute("a", values=["x"]), "must be nominal"),
        (lambda: Attribute("a", "nominal", "xy"), "list of strings"),
        (lambda: Attribute("a", format="yyyy"), "must be date"),
        (lambda: Dataset("r", ["a"]), "Attribute objects"),
        (lambda: Dataset("r", [Attribute("a")], [[1], [1, 2]]), "Row 1: .*list of 1"),
        (lambda: make_single_value_dataset(Attribute("a"), "1"), "'a': '1' is not a numeric"),
        (lambda: make_single_value_dataset(Attribute("a"), 2**53 + 1), "lose digits"),
        (lambda: make_single_value_dataset(Attribute("a", "string"), 1), "1 is not a string"),
        (
            lambda: make_single_value_dataset(
                Attribute("a", "date"), datetime(2020, 1, 1, 0, 0, 0, 1000)
            ),
            "exactly",
        ),
        (
            lambda: make_single_value_dataset(
                Attribute("a", "date"), datetime(2020, 1, 1, tzinfo=UTC)
            ),
            "time zone",
        ),
        (lambda: Dataset.from_sparse([1, 2]), "2 dimensions"),
        (lambda: Dataset.from_sparse([[1j]]), "real numbers"),
        (lambda: Dataset.from_sparse([[1, 2]], ["a"]), "2 columns.*1 names"),
        (lambda: Dataset.from_sparse([[1, 2]], ["a", "a"]), "'a' is declared more"),
        (lambda: Dataset.from_sparse([[1]], labels=[]), "1 rows.*0 labels"),
        (lambda: Dataset.from_sparse([[1]], labels=["b"], classes=["a"]), "'b' is not one of"),
        (lambda: Dataset.from_sparse([[1]], classes=["a"]), "not given"),
        (lambda: Dataset.from_sparse([[1]], weights=[1, 2]), "shape"),
        (lambda: Dataset.from_sparse([[1]], weights=[np.nan]), "finite"),
        (lambda: Dataset.from_frame(pd.DataFrame({"id": [2**60 + 1]})), "'id': .*lose digits"),
        (lambda: Dataset.from_frame(pd.DataFrame({"a": ["x", 1]})), "1 is not a string"),
        (lambda: Dataset.from_frame(pd.DataFrame({"a": pd.to_datetime([1])})), "exactly"),
    ],
)
def test_unrepresentable_data_is_rejected(construct, reason):
    with pytest.raises(ArffError, match=reason):
        construct()


def test_nominal_matrix_columns_and_column_concatenation():
    urgent = Attribute("urgent", "nominal", ["no", "yes"])
    flags = Dataset.from_sparse([[1], [0], [np.nan]], [urgent])
    first = Dataset("", [Attribute("a", "string")], [["x"], [None], ["y"]])
    second = Dataset("", [Attribute("b", "string")], [[None], ["z"], [""]])
    rows = [["x", "yes", None], [None, "no", "z"], ["y", None, ""]]
    assert list(first.append_columns(flags).append_columns(second).rows) == rows
    assert flags.append_columns(first).rows[0] == ["yes", "x"]
    with pytest.raises(ArffError, match="2 is not the index"):
        Dataset.from_sparse([[2]], [urgent])
    with pytest.raises(ArffError, match="3 and 1 rows"):
        first.append_columns(Dataset.from_sparse([[2]]))
