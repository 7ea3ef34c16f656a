"""What an export keeps beside the terms: weights, class order, selection and feature columns."""

import gzip
import json
from dataclasses import replace

import pytest

import arff_io
import wekafs
from wekafs import Corpus, WekafsError, export_arff

pytestmark = pytest.mark.filterwarnings("ignore:Cross-validating a reduced file")

CORPUS = Corpus(
    ["oil oil", "wheat", "oil price", "wheat price"],
    ["spam", "ham", "spam", "ham"],
    class_order=("spam", "ham"),
    weights=[1, 0.5, 2, 0],
)
MULTILABEL = replace(
    CORPUS, labels=[("a", "b"), ("a",), (), ("b",)], class_order=(), declared=("b", "a")
)
FEATURES = {
    "price": ["$1,200", "", "3.5", "4"],
    "region": ["Napa", "napa", "Mosel", ""],
    "sent": ["1970-01-02", "1970-01-03", "", "1970-01-02"],
    "tags": ["[1]", "[1, 2]", "[]", "[2]"],
}


@pytest.mark.parametrize("raw", [False, True])
def test_weights_and_declared_order_are_kept(tmp_path, raw):
    export_arff(CORPUS, tmp_path / "a.arff", raw=raw)
    table = arff_io.load(tmp_path / "a.arff")
    assert table.weights.tolist() == CORPUS.weights
    assert (table.attributes[-1].values, table.column(-1)) == (("spam", "ham"), CORPUS.labels)
    export_arff(MULTILABEL, tmp_path / "b.arff", raw=raw)
    table = arff_io.load(tmp_path / "b.arff")
    assert table.weights.tolist() == CORPUS.weights
    assert (table.attributes[0].name, table.column(0)) == ("b", ["1", "0", "0", "1"])


def test_feature_columns_are_numeric_and_nominal(tmp_path):
    corpus = replace(CORPUS, features=FEATURES)
    test = Corpus(["oil"], ["spam"], features={name: ["Douro"] for name in FEATURES})
    export_arff(corpus, tmp_path / "a.arff", test=test, test_out=tmp_path / "b.arff")
    training, test_table = arff_io.load(tmp_path / "a.arff"), arff_io.load(tmp_path / "b.arff")
    assert training.attributes == test_table.attributes
    assert [attribute.name for attribute in training.attributes[:3]] == ["oil", "price_", "wheat"]
    assert training.column("price") == [1200, None, 3.5, 4]
    assert training.column("region") == ["Napa", "Napa", "Mosel", None]
    assert training.column("sent") == [86400, 172800, None, 86400]
    assert training.column("tags has 2") == [0, 1, 0, 1]
    assert test_table.column("region") == [None]
    export_arff(corpus, tmp_path / "a.arff", raw=True)
    assert arff_io.load(tmp_path / "a.arff").column("@@price@@") == [1200, None, 3.5, 4]


def test_libsvm_lines_follow_the_format(tmp_path):
    # LIBSVM's README: `label index:value ...`, with ascending indices from 1.
    corpus = replace(CORPUS, features={"region": ["Napa", "Napa", "Mosel", "Mosel"]})
    (file,) = export_arff(corpus, tmp_path / "a.libsvm.gz", weighting="counts")
    lines = gzip.decompress(file.path.read_bytes()).decode().splitlines()
    assert lines == ["0 1:2 5:1", "1 3:1 5:1", "0 1:1 2:1 4:1", "1 2:1 3:1 4:1"]
    metadata = json.loads(file.metadata.read_text())
    assert metadata["terms"] == ["oil", "price", "wheat", "region = Mosel", "region = Napa"]
    assert (metadata["classes"], metadata["weights"]) == (["spam", "ham"], CORPUS.weights)
    (file,) = export_arff(MULTILABEL, tmp_path / "b.svm", weighting="counts")
    assert file.path.read_text().splitlines() == ["0,1 1:2", "1 3:1", " 1:1 2:1", "0 2:1 3:1"]


def test_libsvm_rejects_raw_text_and_keeps_an_unrelated_file(tmp_path):
    with pytest.raises(WekafsError, match="takes no `raw`"):
        export_arff(CORPUS, tmp_path / "a.libsvm", raw=True)
    for _ in range(2):
        (file,) = export_arff(CORPUS, tmp_path / "a.libsvm")
    file.metadata.write_text("{}")
    with pytest.raises(WekafsError, match="is not from an export"):
        export_arff(CORPUS, tmp_path / "a.libsvm")
    assert file.metadata.read_text() == "{}"


@pytest.mark.parametrize("suffix", ["arff", "libsvm"])
def test_selected_terms_are_not_cross_validated(tmp_path, suffix):
    corpus = wekafs.load_corpus("sample").take(range(0, 200, 4))
    training, test = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
    export_arff(corpus, training, "top:k=20+mnb", test=corpus, test_out=test)
    assert wekafs.load_corpus(training).selection == "top:k=20+mnb"
    assert wekafs.load_corpus(test).selection is None
    with pytest.raises(WekafsError, match=r"selected by top:k=20\+mnb"):
        wekafs.compare_methods(training, "mnb", folds=2)
    with pytest.raises(WekafsError, match=r"selected by top:k=20\+mnb"):
        wekafs.audit_corpus(training, "mnb")
    assert wekafs.compare_methods(training, "mnb", test=test).results
    assert wekafs.compare_methods(training, "mnb", folds=2, protocol="paper").results
