"""``export`` of multi-label corpora and of unlabelled test sets."""

import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import arff_io
from wekafs import ReadingWarning, WekafsError, export_arff, load_corpus, make_method, train_model
from wekafs.weka.jvm import find_java_home, find_weka_jars, java_class

pytestmark = pytest.mark.filterwarnings("ignore:Cross-validating a reduced file")

SPECIAL_LABEL = 'R&D <"it\'s">'
MULTILABEL_CORPUS = load_corpus(
    ["oil price", "wheat oil", "rain", "wheat wheat_ crop"],
    [["oil"], ["oil", "wheat"], [], ["wheat", SPECIAL_LABEL]],
)
SINGLE_LABEL_CORPUS = load_corpus(
    ["oil price", "oil well", "wheat crop", "wheat"], ["crude"] * 2 + ["grain"] * 2
)
NEW_TEXTS = ["The oil is dear, they say", "A good crop of wheat this year"]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_header(path):
    return Path(path).read_text().partition("@data")[0]


@pytest.mark.parametrize("options", [{}, {"dense": True}, {"raw": True}])
def test_multilabel_export_follows_meka_and_mulan_formats(options):
    (file,) = export_arff(MULTILABEL_CORPUS, "a.arff.gz", **options)
    data = java_class("weka.core.converters.ConverterUtils$DataSource").read(
        str(file.path.resolve())
    )
    # MEKA takes the first n attributes for -C n, which must follow a colon.
    assert str(data.relationName()) == "corpus: -C 3"
    assert [str(data.attribute(i).name()) for i in range(3)] == [SPECIAL_LABEL, "oil", "wheat"]
    assert [str(data.instance(1).stringValue(i)) for i in range(3)] == ["0", "1", "1"]
    # Mulan's labels.xsd has this namespace.
    labels = ElementTree.parse(file.xml).findall("{http://mulan.sourceforge.net/labels}label")
    assert [label.get("name") for label in labels] == MULTILABEL_CORPUS.classes
    assert load_corpus("a.arff.gz").labels == MULTILABEL_CORPUS.labels
    os.remove("a.xml")
    assert load_corpus("a.arff.gz").labels == MULTILABEL_CORPUS.labels


def test_term_that_collides_with_label_is_renamed():
    (file,) = export_arff(MULTILABEL_CORPUS, "a.arff", weighting="counts", terms="words")
    reloaded = load_corpus("a.arff")
    assert reloaded.matrix[:, [reloaded.terms.index("oil_")]].toarray().ravel().tolist() == [
        1,
        1,
        0,
        0,
    ]
    assert file.terms == len(reloaded.terms) and not {*reloaded.terms} & {*reloaded.classes}


def test_only_exported_xml_is_replaced_or_removed():
    Path("mine.xml").write_text("<notes/>")
    with pytest.raises(WekafsError, match=r"mine\.xml, which exists"):
        export_arff(MULTILABEL_CORPUS, "mine.arff")
    export_arff(SINGLE_LABEL_CORPUS, "mine.arff")
    assert Path("mine.xml").read_text() == "<notes/>"
    for corpus in (MULTILABEL_CORPUS, MULTILABEL_CORPUS, SINGLE_LABEL_CORPUS):
        export_arff(corpus, "a.arff")
        assert load_corpus("a.arff").labels == corpus.labels


def test_xml_of_other_export_is_ignored():
    export_arff(MULTILABEL_CORPUS.take([0, 1]), "tagged.arff")
    export_arff(SINGLE_LABEL_CORPUS, "news.arff", weighting="binary")
    assert load_corpus("news.arff").labels == SINGLE_LABEL_CORPUS.labels


def test_multilabel_folds_cover_all_documents():
    files = export_arff(MULTILABEL_CORPUS, "a.arff", "top:k=2", folds=2)
    test_labels = [labels for file in files[1::2] for labels in load_corpus(file.path).labels]
    assert sorted(test_labels) == sorted(MULTILABEL_CORPUS.labels)


@pytest.mark.parametrize(
    ("name", "content", "labels"),
    [
        ("new.csv", 'text\n"{}"\n{}\n', [None, None]),
        ("new.csv", 'id,text,status\n1,"{}",open\n2,{},open\n', [None, None]),
        ("new.csv", 'text,label\n"{}",?\n{},\n', [None, None]),
        ("new.csv", 'text,topic\n"{}",\n{},Grain\n', [None, "grain"]),
        ("new.csv", 'text,label\n"{}",ship\n{},?\n', ["ship", None]),
        ("new.txt", "{}\n{}\n", [None, None]),
        ("new.txt", 'crude,"{}"\n?,{}\n', ["crude", None]),
        ("new.jsonl", '{{"text": "{}"}}\n{{"text": "{}", "label": null}}', [None, None]),
    ],
)
def test_missing_label_is_written_as_question_mark(name, content, labels):
    Path(name).write_text(content.format(*NEW_TEXTS))
    export_arff(SINGLE_LABEL_CORPUS, "a.arff", test=name, test_out="b.arff", raw=True)
    assert list(arff_io.load("b.arff").rows) == list(map(list, zip(NEW_TEXTS, labels, strict=True)))
    assert read_header("a.arff") == read_header("b.arff")


def test_unlabelled_test_set_accepts_list_directory_archive_and_matrix():
    Path("new").mkdir()
    for number, text in enumerate(NEW_TEXTS):
        Path(f"new/{number}.txt").write_text(text)
    pd.DataFrame({"text": SINGLE_LABEL_CORPUS.texts, "Team": SINGLE_LABEL_CORPUS.labels}).to_csv(
        "a.csv", index=False
    )
    for test in (
        NEW_TEXTS,
        "new",
        shutil.make_archive("new", "zip", ".", "new"),
        pd.DataFrame(NEW_TEXTS),
    ):
        files = export_arff("a.csv", "a.arff", test=test, test_out="b.arff", label="Team")
        data = arff_io.load("b.arff")
        assert (data.column("class"), data.column("wheat")[0]) == ([None, None], 0)
        assert "Test documents with no label, written as ?: 2." in files[0].notes
    arff_io.dump(arff_io.Dataset.from_sparse([[0.5]], ["wheat"]), "bare.arff")
    export_arff("a.arff", "c.arff", test="bare.arff", test_out="d.arff")
    data = arff_io.load("d.arff")
    assert (data.column("class"), data.column("wheat")) == ([None], [0.5])


def test_multilabel_test_set_with_missing_and_unseen_labels():
    test = pd.DataFrame({"text": ["oil", "rain", "tin"], "label": [None, [], ["oil", "tin"]]})
    export_arff(MULTILABEL_CORPUS, "a.arff", test=test, test_out="b.arff")
    assert read_header("a.arff") == read_header("b.arff")
    indicator = [row[:4] for row in arff_io.load("b.arff").rows]
    assert indicator == [[None] * 4, list("0000"), list("0101")]
    with pytest.warns(ReadingWarning, match="Skipped 1 row"):
        assert load_corpus("b.arff").labels == [(), ("oil", "tin")]


def test_stock_weka_predicts_exported_test_set_with_saved_model():
    sample, method = load_corpus(), "top:k=30+j48"
    train, new_texts = sample.take(range(0, 400, 4)), sample.texts[1::20]
    Path("new.txt").write_text("\n".join(new_texts))
    train_model(train, method, cv=False, weka_model="w.model")
    export_arff(train, "a.arff", method, test="new.txt", test_out="b.arff")
    command = [
        Path(find_java_home(), "bin", "java"),
        "-cp",
        os.pathsep.join(map(str, find_weka_jars())),
    ]
    command += ["weka.classifiers.trees.J48", "-l", "w.model", "-T", "b.arff", "-classifications"]
    command += ["weka.classifiers.evaluation.output.prediction.CSV"]
    process = subprocess.run(command, capture_output=True, text=True)
    rows = [line.split(",") for line in process.stdout.splitlines() if line[:1].isdigit()]
    expected = make_method(method).fit(train.texts, train.labels).predict(new_texts).tolist()
    assert [row[2].partition(":")[2] for row in rows] == expected, process.stderr
    assert {row[1] for row in rows} == {"1:?"}
