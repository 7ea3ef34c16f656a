"""DataFrames, HTML and plots of results, in process and in a Jupyter kernel."""

import pickle
import sys
from dataclasses import replace
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient
from report_support import ADVERSARIAL_LABELS, make_synthetic_corpus
from scipy.sparse import csr_array
from selectolax.lexbor import LexborHTMLParser
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

import wekafs
from wekafs.report.figures import render_inline_svg

pytestmark = pytest.mark.filterwarnings("ignore::wekafs.errors.WekafsWarning")

NAME = "<img src=x> $a^$"
CORPUS = make_synthetic_corpus(ADVERSARIAL_LABELS, class_size=8, name=NAME)
RESULT_TYPES = ("corpus", "comparison", "result", "selection", "curve", "training", "rules")
TABLE = pd.DataFrame({"class": [1.0] * 8, "oil price": [0, 0, 0, 0, 3, 4, 5, 6]})
LABELS = ["grain"] * 4 + ["crude"] * 4


@pytest.fixture(scope="module")
def results():
    comparison = wekafs.compare_methods(CORPUS, {NAME: "linear", "b": "top:k=1+linear"}, folds=4)
    return {
        "corpus": CORPUS,
        "comparison": comparison,
        "result": comparison.results[0],
        "selection": wekafs.select_terms(CORPUS, "top:k=7"),
        "curve": wekafs.score_curve(CORPUS, "top", sizes=[2, 7], folds=2),
        "rules": wekafs.learn_rules(CORPUS, folds=2),
        "training": wekafs.train_model(CORPUS, "linear", folds=2),
    }


def extract_svg_texts(figure):
    return [node.text() for node in LexborHTMLParser(render_inline_svg(figure)).css("text")]


@pytest.mark.parametrize("result_type", RESULT_TYPES)
def test_html_and_plot_escape_user_text(results, result_type):
    page = LexborHTMLParser(results[result_type]._repr_html_())
    tags = {node.tag for node in page.body.traverse()}
    assert tags <= {"body", "div", "p", "table", "thead", "tbody", "tr", "th", "td"}
    assert NAME in page.text()
    assert any(NAME in text for text in extract_svg_texts(results[result_type].plot()))
    if result_type not in ("comparison", "curve"):
        assert all(label in page.text() for label in ADVERSARIAL_LABELS)


def test_frames_match_results(results):
    documents = results["corpus"].to_frame()
    assert documents.to_dict("list") == {"text": CORPUS.texts, "label": CORPUS.labels}
    result, classes = results["result"], results["result"].to_frame()
    assert classes["recall"].tolist() == (result.confusion.diagonal() / 8).tolist()
    assert classes["f"].mean() == pytest.approx(result.measures["macro_f"])
    assert classes.keys().equals(results["training"].to_frame().keys())
    assert set(results["selection"].to_frame()["spelling"]) == {f"mark{n}" for n in range(7)}
    curve = results["curve"]
    assert curve.to_frame()["score"].tolist() == list(map(curve.score, curve.points))
    assert "No difference was tested" in curve.comparison._repr_html_()


def test_plots_match_results(results):
    bars = results["corpus"].plot().axes[0].patches
    assert [bar.get_width() for bar in bars] == [8] * 7
    dots = [dot.lines[0].get_xdata()[0] for dot in results["comparison"].plot().axes[0].containers]
    assert dots == [result.measures["f"] for result in results["comparison"].results]
    _, recalls = results["rules"].plot().axes[0].containers
    assert list(recalls.datavalues) == [rule.recall for rule in results["rules"]]
    figure = pickle.loads(pickle.dumps(results["result"].plot()))
    assert sum(int(text.get_text()) for text in figure.axes[0].texts) == len(CORPUS)


def test_corpus_frame_preserves_sparsity_and_row_numbers():
    matrix = csr_array([[0, 2.0], [1, 0]])
    corpus = wekafs.Corpus([], ["a", "b"], matrix=matrix, terms=["oil", "gas"])
    table = corpus.to_frame()
    assert table.to_dict("list") == {"oil": [0, 1], "gas": [2, 0], "label": ["a", "b"]}
    assert table["oil"].sparse.density == 0.5
    assert "2 terms" in corpus._repr_html_()
    grouped = replace(
        make_synthetic_corpus("ab", class_size=1), groups=["x", "y"], rows=[2, 5]
    ).to_frame()
    assert grouped["group"].to_dict() == {2: "x", 5: "y"}


def test_training_without_cross_validation_shows_class_sizes():
    training = wekafs.train_model(make_synthetic_corpus("ab"), "linear", cv=False)
    assert training.to_frame().to_dict("list") == {"label": ["a", "b"], "documents": [6, 6]}
    assert "Not cross-validated" in training._repr_html_()
    assert "Documents" in extract_svg_texts(training.plot())


def test_plot_tree_shows_surface_forms(tmp_path):
    texts = ["companies merge", "companies grow", "wheat fell", "corn rose"]
    labels = ["$firms^$"] * 2 + ["grain"] * 2
    pipeline = wekafs.make_method("top:k=1+j48").fit(texts, labels)
    wekafs.save_model(pipeline, tmp_path / "model")
    for fitted in (pipeline, wekafs.load_model(tmp_path / "model")):
        assert {"has “companies”?", "$firms^$", "2 of 2 correct"} <= {
            *extract_svg_texts(wekafs.plot_tree(fitted))
        }
    sklearn_pipeline = make_pipeline(CountVectorizer(), wekafs.J48()).fit(texts, labels)
    assert "“companies” > 0?" in extract_svg_texts(wekafs.plot_tree(sklearn_pipeline))
    for invalid in (wekafs.J48(), wekafs.make_method("linear").fit(texts, labels)):
        with pytest.raises(wekafs.WekafsError, match="needs a fitted J48"):
            wekafs.plot_tree(invalid)


def test_j48_uses_dataframe_column_names():
    tree = wekafs.J48().fit(TABLE, LABELS)
    assert tree.rules() == "oil price <= 0: grain (4.0)\noil price > 0: crude (4.0)"
    assert "“oil price” > 0?" in extract_svg_texts(wekafs.plot_tree(tree))
    assert "“b” > 0?" in extract_svg_texts(wekafs.plot_tree(tree, ["a", "b"]))
    assert tree.fit(np.array(TABLE), LABELS).rules().startswith("x1 <= 0")
    with pytest.raises(wekafs.WekafsError, match="each of the 2 columns"):
        tree.rules(["oil"])


def test_fitted_weka_classifier_str_is_weka_description():
    stock = wekafs.WekaClassifier("weka.classifiers.trees.J48")
    assert str(stock) == repr(stock)
    description = str(pickle.loads(pickle.dumps(stock.fit(TABLE, LABELS))))
    assert description.startswith("J48 pruned tree")
    assert wekafs.J48().fit(TABLE, LABELS).rules() in description
    assert "x0 > 0: crude" in stock.describe(["x1", "x0"])


def test_notebook_runs_in_jupyter_kernel(tmp_path, monkeypatch):
    for variable in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    root = str(Path(wekafs.__file__).parents[1])
    expressions = [
        "(corpus := wekafs.load_corpus().take(range(0, 400, 4)))",
        "(comparison := wekafs.compare_methods(corpus, ['j48', 'linear'], folds=2))",
        "comparison.results[0]",
        "wekafs.select_terms(corpus, 'top:k=10')",
        "wekafs.score_curve(corpus, 'top', sizes=[5, 20], folds=2)",
        "wekafs.train_model(corpus, 'linear', folds=2)",
        "wekafs.learn_rules(corpus, folds=2)",
    ]
    cells = {f"import sys; sys.path.insert(0, {root!r}); import wekafs": None}
    for n, expression in enumerate(expressions):
        cells[f"r{n} = {expression}; r{n}"] = "text/html"
        cells[f"r{n}.to_frame()"] = "text/html"
        cells[f"r{n}.plot()"] = "image/png"
    tree = "wekafs.make_method('j48').fit(corpus.texts, corpus.labels)"
    cells[f"wekafs.plot_tree({tree})"] = "image/svg+xml"
    cells["assert 'matplotlib.pyplot' not in sys.modules"] = None
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    kernel = AsyncKernelManager(ip="127.0.0.1")
    kernel.kernel_spec.argv[0] = sys.executable
    NotebookClient(notebook, km=kernel, timeout=200).execute(cleanup_kc=True)
    for cell, mime_type in zip(notebook.cells, cells.values(), strict=True):
        # A figure that is registered with pyplot would be displayed twice.
        displayed = [output for output in cell.outputs if output.output_type != "stream"]
        assert [mime_type in output.data for output in displayed] == [True] * bool(mime_type), (
            cell.source
        )
