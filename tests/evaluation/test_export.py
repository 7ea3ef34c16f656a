"""``wekafs export``, and conversion between matrices and Weka's Instances."""

import math
import os
import shutil
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from command_support import make_command_runner, write_table
from sklearn.feature_selection import SelectKBest, chi2
from weka_reference import make_evaluation, make_random_examples

import arff_io
import wekafs
from wekafs.errors import WekafsError
from wekafs.evaluation.export import export_arff
from wekafs.weka import from_instances, to_instances
from wekafs.weka.jvm import bridge, java_class

pytestmark = pytest.mark.filterwarnings("ignore:Cross-validating a reduced file")

SPECIAL_LABEL = 'it\'s 100%, "odd" {x}'
ROWS = [
    ("oil oil class", "crude", "a"),
    ("oil price\n% @data", "crude", "a"),
    ("wheat o'neil café", SPECIAL_LABEL, "b"),
    ("?", SPECIAL_LABEL, "c"),
    # The class "?", which Weka must not read as a missing value, needs --exact-labels.
    ("wheat price", "?", "d"),
]


def write_csv(name, rows):
    write_table(name, [("text", "label", "thread"), *rows])


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("news.csv", ROWS)
    write_csv("later.csv", [("oil unseen", "crude", "e")])


@pytest.fixture
def run_export(capsys):
    return lambda arguments, status=0: make_command_runner(capsys)(
        "export", *arguments.split(), status=status
    )


@pytest.fixture(scope="module")
def small_corpus():
    return wekafs.load_corpus().take(range(0, 400, 7))


def read_in_weka(path):
    data = java_class("weka.core.converters.ConverterUtils$DataSource").read(str(path.resolve()))
    data.setClassIndex(data.numAttributes() - 1)
    return data


def get_attribute_names(data):
    return [attribute.name for attribute in data.attributes]


@pytest.mark.parametrize("output_arguments", ["o.arff", "o.arff --dense", "o.arff.gz"])
def test_weka_reads_terms_labels_and_values_exactly(run_export, tmp_path, output_arguments):
    output = run_export(f"news.csv --exact-labels --ngrams 2 -o {output_arguments}")
    assert "5 documents" in output.out and "optimistic" not in output.err
    path = tmp_path / output_arguments.split()[0]
    data = read_in_weka(path)
    X, y, terms, *_ = from_instances(data)
    assert y.tolist() == [label for _, label, _ in ROWS]
    assert {"class", "oil class", "o'neil", "café"} <= set(terms)
    assert data.classAttribute().name() == "class_"
    # Paper 1's Equation 1: "class" is half as frequent as "oil", and in 1 of 5 documents.
    assert X[0, terms.index("class")] == pytest.approx(0.5 * math.log(5 / 2), rel=1e-15)
    expected = wekafs.make_method("nb", ngrams=2)[:-1].fit_transform([row[0] for row in ROWS])
    assert (expected != X).nnz == 0
    assert arff_io.load(path).sparse == ("--dense" not in output_arguments)


def test_test_set_header_is_fitted_on_training_set_only(run_export, tmp_path):
    run_export("news.csv --exact-labels -o alone.arff")
    run_export("news.csv --exact-labels -o train.arff --test later.csv --test-out test.arff")
    headers = [
        (tmp_path / f"{n}.arff").read_bytes().split(b"\n@data")[0] for n in ("train", "test")
    ]
    assert headers[0] == headers[1]
    alone, train, test = (arff_io.load(f"{name}.arff") for name in ("alone", "train", "test"))
    assert (train.attributes, train.rows) == (alone.attributes, alone.rows)
    # "oil" is in 2 of the 5 training documents.
    row = {
        name: value
        for name, value in zip(get_attribute_names(test), test.rows[0], strict=True)
        if value
    }
    assert row == {"oil": pytest.approx(math.log(5 / 3)), "class_": "crude"}


def test_raw_export_round_trips_and_works_with_weka_filter(run_export, tmp_path):
    run_export("news.csv --exact-labels --raw -o raw.arff --test later.csv --test-out test.arff")
    data = read_in_weka(tmp_path / "raw.arff")
    assert [(row.stringValue(0), row.stringValue(1)) for row in data] == [row[:2] for row in ROWS]
    assert data.equalHeaders(read_in_weka(tmp_path / "test.arff"))
    assert wekafs.load_corpus("raw.arff", exact_labels=True).texts == [row[0] for row in ROWS]
    word_filter = java_class("weka.filters.unsupervised.attribute.StringToWordVector")()
    word_filter.setInputFormat(data)
    # Here the class comes first.
    X, y, terms, *_ = from_instances(java_class("weka.filters.Filter").useFilter(data, word_filter))
    assert X[:, terms.index("class")].toarray().ravel().tolist() == [1, 0, 0, 0, 0]
    assert y.tolist() == [row[1] for row in ROWS]


def test_reduced_export_warns_and_records_provenance(run_export):
    warnings.simplefilter("always")
    assert "optimistic" in run_export("news.csv -m top:k=2 --stemmer none -o o.arff").err
    comments = " ".join(" ".join(arff_io.load("o.arff").comments).split())
    for expected in (wekafs.__version__, "news", "top:k=2", "max-tfidf", '"stemmer": "none"'):
        assert expected in comments
    assert "optimistic" not in run_export("news.csv -m top:k=2 -o o.arff --folds 2").err


@pytest.mark.parametrize(
    ("method", "options", "reference_method", "weighting"),
    [
        ("compact", {}, "compact+linear", "max-tfidf"),
        ("compact+nb", {}, "compact+nb", "max-tfidf"),
        ("top:k=9+linear", {}, "top:k=9+linear", "log-tfidf"),
        ("top:k=9", {"weighting": "binary"}, "top:k=9+nb", "binary"),
        ("linear", {}, "linear", "log-tfidf"),
        (SelectKBest(chi2, k=9), {}, (SelectKBest(chi2, k=9), "nb"), "max-tfidf"),
    ],
)
def test_exported_terms_and_weights_match_method(
    small_corpus, method, options, reference_method, weighting
):
    export_arff(small_corpus, "o.arff", method, **options)
    data = arff_io.load("o.arff")
    steps = wekafs.make_method(reference_method)[:-1].fit(small_corpus.texts, small_corpus.labels)
    assert get_attribute_names(data)[:-1] == steps.get_feature_names_out().tolist()
    selector = steps[-1].selector_ and FixedSelector(steps[-1].support_)
    weighter = wekafs.TermWeighter(weighting, selector=selector)
    expected = weighter.fit_transform(steps[0].transform(small_corpus.texts), small_corpus.labels)
    assert (data.to_sparse(slice(-1)) != expected).nnz == 0


class FixedSelector:
    def __init__(self, support):
        self.support = support

    def fit(self, X, y):
        return self

    def get_support(self):
        return self.support


@pytest.mark.parametrize(
    ("classifier", "weka_spec"),
    [("bagging", "meta.Bagging -W weka.classifiers.trees.J48"), ("smo", "functions.SMO")],
)
def test_exported_folds_reproduce_nested_result_in_weka(small_corpus, classifier, weka_spec):
    corpus = wekafs.Corpus([*small_corpus.texts, "gold"], [*small_corpus.labels, "alone"])
    files = export_arff(corpus, "f.arff", f"top:k=25+{classifier}", folds=3, seed=2)
    weka_confusion = 0
    for pair in zip(files[::2], files[1::2], strict=True):
        train, test = (read_in_weka(file.path) for file in pair)
        fitted = bridge.fit_java_classifier(
            wekafs.WekaClassifier(f"weka.classifiers.{weka_spec}").to_java(), train
        )
        scores = make_evaluation(train)
        scores.evaluateModel(fitted, test)
        weka_confusion += np.array([row[:] for row in scores.confusionMatrix()])
    [result] = wekafs.compare_methods(
        corpus, f"top:k=25+{classifier}", folds=3, seed=2, jobs=1
    ).results
    assert result.confusion.tolist() == weka_confusion.tolist()


def test_folds_respect_groups(run_export):
    run_export(
        "news.csv --exact-labels --raw --folds 4 --group thread --text text --label label -o f.arff"
    )
    test_labels = [arff_io.load(f"f-{fold}of4-test.arff").column(-1) for fold in range(1, 5)]
    assert sorted(test_labels) == [["?"], ["crude", "crude"], [SPECIAL_LABEL], [SPECIAL_LABEL]]


def test_term_matrix_export_preserves_weights_and_special_characters(run_export, tmp_path):
    terms = ["class", "a b", "50%", "x <= 'y'", "never"]
    X = [[-1.5, 0, 2, 0, 0], [0, 0.1, 0, 3, 0], [1, 0, 0, 0, 0]]
    arff_io.dump(arff_io.Dataset.from_sparse(X, terms, labels="aba"), "matrix.arff")
    run_export("matrix.arff -o o.arff")
    converted = from_instances(read_in_weka(tmp_path / "o.arff"))
    assert (converted.X.toarray().tolist(), converted.terms) == (X, terms)
    assert "no texts" in run_export("matrix.arff --raw -o raw.arff", 1).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o nowhere/o.arff", "there is no directory"),
        ("-o o.csv", "must end in .arff"),
        ("-o o.arff --test later.csv", "used together"),
        ("-o o.arff --test-out t.arff", "used together"),
        ("-o o.arff --test later.csv --test-out ./o.arff", "cannot both"),
        ("-o o.arff --test later.csv --test-out later.csv", "also an input"),
        ("-o o.arff --test later.csv --test-out t.arff --folds 2", "no --folds"),
        ("-o o.arff --folds 1", "2 or more"),
        ("-o o.arff --seed 2", "needs --folds"),
        ("-o o.arff --group thread", "needs --folds"),
        ("-o o.arff --metric f", "needs --method"),
        ("-o o.arff -m tip", "Unknown selector"),
        ("-o o.arff -m top+weka.classifiers.J49", "no classifier"),
        ("-o o.arff --weighting idf", "Unknown weighting"),
        ("-o o.arff --raw -m top", "texts unchanged"),
        ("-o o.arff --raw --ngrams 2", "texts unchanged"),
    ],
)
def test_invalid_options_are_rejected_before_loading_corpus(
    run_export, tmp_path, arguments, message
):
    assert message in run_export(f"no-such-corpus.csv {arguments}", 1).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["later.csv", "news.csv"]


def test_export_rejects_output_that_is_an_input(run_export, tmp_path):
    run_export("news.csv --raw -o f-2of2-test.arff")
    before = (tmp_path / "f-2of2-test.arff").read_bytes()
    # Windows lets only some users make symbolic links.
    link = Path.hardlink_to if os.name == "nt" else Path.symlink_to
    link(tmp_path / "link.arff", tmp_path / "f-2of2-test.arff")
    for out in ("f-2of2-test.arff", "link.arff", "f.arff --folds 2"):
        assert "also an input" in run_export(f"f-2of2-test.arff -o {out}", 1).err
    assert (tmp_path / "f-2of2-test.arff").read_bytes() == before


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_export_is_atomic_across_files(tmp_path, monkeypatch, error):
    (tmp_path / "train.arff").write_text("earlier")
    dump = arff_io.dump

    def dump_and_raise(table, *arguments, **options):
        dump(table, *arguments, **options)
        if len(table) == 1:
            raise error

    monkeypatch.setattr(arff_io, "dump", dump_and_raise)
    with pytest.raises((WekafsError, KeyboardInterrupt)):
        export_arff("news.csv", "train.arff", test="later.csv", test_out="test.arff")
    assert (tmp_path / "train.arff").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 3


def test_dense_export_rejects_insufficient_disk_space(run_export, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=20))
    assert "Omit --dense" in run_export("news.csv --dense -o o.arff", 1).err


@pytest.mark.parametrize("seed", range(12))
def test_random_matrix_round_trips_through_instances(seed):
    case = make_random_examples(seed)
    data = to_instances(
        case.matrix, case.labels, classes=range(case.class_count), weights=case.weights
    )
    # Read each row through Weka's own accessor.
    values = np.array([row.toDoubleArray()[:] for row in data.jobject])
    assert values.tolist() == np.c_[case.matrix.toarray(), case.labels].tolist()
    round_tripped = from_instances(to_instances(*from_instances(data)))
    assert (case.matrix != round_tripped.X).nnz == 0 and round_tripped.X.shape == case.matrix.shape
    assert round_tripped.y.tolist() == case.labels.astype(str).tolist()
    assert (round_tripped.weights.tolist(), len(round_tripped.classes)) == (
        case.weights.tolist(),
        case.class_count,
    )


def test_instances_conversion_handles_missing_values_and_rejects_text(run_export, tmp_path):
    data = to_instances([[np.nan, 1], [0, 2]], [None, "a"])
    data.no_class()
    X, y, *_ = from_instances(data)
    assert np.isnan(X[0, 0]) and y.tolist() == [None, "a"] and data.class_index == -1
    run_export("news.csv --raw -o raw.arff")
    with pytest.raises(WekafsError, match="StringToWordVector"):
        from_instances(read_in_weka(tmp_path / "raw.arff"))
    with pytest.raises(WekafsError, match="2 rows, but there are 1 labels"):
        to_instances([[1], [2]], ["a"])
