"""Weka's example data sets. Expected values come from Weka 3.9.7's reader and Evaluation."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from weka_reference import (
    STOCK,
    evaluate_with_weka,
    get_declared_confusion,
    get_weka_example,
    make_evaluation,
    read_instances,
)

import arff_io
import wekafs
from wekafs import WekafsError, WekafsWarning
from wekafs.evaluation.export import export_arff
from wekafs.methods import CLASSIFIERS
from wekafs.weka.jvm import java_class

# RandomTree derives its seed from a row's string form, so the header and rows must match the file.
RANDOM_TREE = "weka.classifiers.trees.RandomTree"
COMMANDS = {
    name: STOCK[estimator_class]
    for name, estimator_class in CLASSIFIERS.items()
    if estimator_class in STOCK
}
COMMANDS[RANDOM_TREE] = RANDOM_TREE
SMALL = ["weather.nominal", "weather.numeric", "contact-lenses", "labor", "iris.2D"]
LARGER = ["breast-cancer", "vote", "glass", "iris", "credit-g", "diabetes", "ionosphere"]


def assert_matches_weka(path, methods, folds=10, **options):
    results = wekafs.compare_methods(path, methods, folds=folds, jobs=1, **options).results
    assert len(results) == len(methods)
    for result in results:
        expected = evaluate_with_weka(
            COMMANDS.get(result.method, result.method), path, folds or 0, options.get("test")
        )
        confusion = np.array(expected.confusionMatrix())
        assert get_declared_confusion(result) == pytest.approx(confusion), result.method
        assert result.measures["accuracy"] == pytest.approx(expected.pctCorrect() / 100)
    return results[-1], expected


@pytest.mark.parametrize("name", SMALL + LARGER)
def test_confusion_matrices_match_weka_on_its_examples(name):
    assert_matches_weka(
        get_weka_example(name), list(COMMANDS), 10 if name in SMALL else 2, protocol="paper"
    )


def test_default_protocol_uses_weka_folds_for_tables():
    result, _ = assert_matches_weka(get_weka_example("vote"), ["j48"])
    assert result.terms == 16


def write_random_table(path, seed, row_count=40):
    """Write nominal and numeric columns with missing values, weights and a class with no rows."""
    rng = np.random.default_rng(seed)
    classes = ["z", "never", "m", "a"]
    attributes = [
        arff_io.Attribute("sky", "nominal", ["sun", "it's wet", "fog"]),
        arff_io.Attribute("tide"),
        arff_io.Attribute("wind", "nominal", ["no", "yes"]),
        arff_io.Attribute("outcome", "nominal", classes),
    ]
    y = rng.choice([0, 2, 3], row_count)
    X = np.c_[
        (y + rng.integers(0, 2, row_count)) % 3, y + rng.normal(size=row_count).round(1), y > 2
    ]
    X[rng.random(X.shape) < 0.15] = np.nan
    labels, weights = np.array(classes)[y], rng.choice([0, 0.5, 1, 3.25], row_count)
    data = arff_io.Dataset.from_sparse(
        X, attributes[:-1], labels=labels, classes=classes, label_name="outcome", weights=weights
    )
    arff_io.dump(data, path, sparse=bool(seed % 2))
    return path


@pytest.mark.parametrize("seed", range(4))
def test_instance_weights_affect_training_and_metrics(tmp_path, seed):
    path = write_random_table(tmp_path / "a.arff", seed)
    result, expected = assert_matches_weka(path, [*list(COMMANDS)[1:], "j48"], 3)
    assert result.measures["roc_area"] == pytest.approx(
        np.average(
            [expected.areaUnderROC(c) for c in (0, 2, 3)],
            weights=np.array(expected.confusionMatrix()).sum(axis=1)[[0, 2, 3]],
        )
    )
    assert result.baseline == pytest.approx(
        evaluate_with_weka("weka.classifiers.rules.ZeroR", path, 3).pctCorrect() / 100
    )


def test_weighted_test_set_matches_weka_and_renders(tmp_path):
    train, test = (write_random_table(tmp_path / f"{seed}.arff", seed) for seed in (1, 2))
    assert_matches_weka(train, ["j48", "nb"], None, test=test)
    wekafs.write_report(
        wekafs.compare_methods(train, ["j48", "bagged-c45+nb"], test=test), tmp_path / "out"
    )
    assert "tide" in (tmp_path / "out/report.html").read_text()


def test_test_set_is_aligned_by_attribute_and_value_names(tmp_path):
    train = get_weka_example("weather.numeric")
    frame = arff_io.load(train).to_frame()
    frame["outlook"] = frame["outlook"].cat.reorder_categories(["rainy", "sunny", "overcast"])
    reordered = frame[["windy", "humidity", "outlook", "temperature", "play"]]
    arff_io.dump(arff_io.Dataset.from_frame(reordered), tmp_path / "test.arff")
    (result,) = wekafs.compare_methods(train, ["j48"], test=tmp_path / "test.arff").results
    assert result.measures["accuracy"] == 1
    arff_io.dump(arff_io.Dataset.from_frame(reordered.iloc[:, 1:]), tmp_path / "test.arff")
    with pytest.raises(WekafsError, match="lacks the attributes 'windy'"):
        wekafs.compare_methods(train, ["j48"], test=tmp_path / "test.arff")


def test_default_methods_accept_a_table():
    comparison = wekafs.compare_methods(get_weka_example("labor"), folds=2, baseline="adaboost")
    assert (len(comparison.results), comparison.failures) == (7, [])


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (
            "compare_methods",
            {"methods": ["j48", "linear"]},
            "linear needs terms.*nominal attribute",
        ),
        ("compare_methods", {"methods": ["top:k=2+j48"]}, "needs terms"),
        ("compare_methods", {"methods": ["auto"], "protocol": "paper"}, "auto needs terms"),
        ("compare_methods", {"weighting": "binary"}, "weighting binary needs terms"),
        ("select_terms", {"method": "compact"}, "needs terms"),
        ("audit_corpus", {}, "audit needs terms"),
        ("learn_rules", {}, "table of attributes"),
        ("train_model", {"method": "j48"}, "pass `weka_model` alone"),
    ],
)
def test_text_only_methods_reject_a_table(task, options, message):
    with pytest.raises(WekafsError, match=message):
        getattr(wekafs, task)(get_weka_example("weather.numeric"), **options)


@pytest.mark.parametrize("name", ["labor", "glass", "weather.nominal"])
@pytest.mark.parametrize(("selector", "trees"), [("bagged", "bagging"), ("boosted", "adaboost")])
def test_tree_selectors_match_split_attributes_in_weka(name, selector, trees):
    classifier = wekafs.WekaClassifier(COMMANDS[trees], ["-print"] * (trees == "bagging")).to_java()
    classifier.buildClassifier(read_instances(get_weka_example(name)))
    output = set(re.findall(r"^[| ]*(\S+) (?:=|<=|>) ", str(classifier), re.MULTILINE))
    selection = wekafs.select_terms(get_weka_example(name), f"{selector}-c45")
    assert ({term.term for term in selection.terms}, selection.notes) == (output, [])


@pytest.mark.parametrize("name", ["labor", "glass", None])
@pytest.mark.parametrize("method", ["j48", "smo", "adaboost"])
def test_saved_model_matches_stock_fit(tmp_path, name, method):
    path = get_weka_example(name) if name else write_random_table(tmp_path / "a.arff", 0)
    wekafs.train_model(path, method, weka_model=tmp_path / "a.model", cv=False)
    saved, header = java_class("weka.core.SerializationHelper").readAll(str(tmp_path / "a.model"))
    data = read_instances(path)
    assert header.equalHeadersMsg(data) is None
    actual = make_evaluation(data)
    actual.evaluateModel(saved, data)
    expected = evaluate_with_weka(COMMANDS[method], path, test=path)
    assert np.array_equal(actual.confusionMatrix(), expected.confusionMatrix())


def test_table_export_round_trips(tmp_path):
    path = write_random_table(tmp_path / "a.arff", 0)
    export_arff(path, tmp_path / "b.arff")
    original, written = arff_io.load(path), arff_io.load(tmp_path / "b.arff")
    assert (written.attributes, written.rows) == (original.attributes, original.rows)
    assert written.weights.tolist() == original.weights.tolist()


def test_exported_folds_reproduce_confusion_matrix(tmp_path):
    path, method = get_weka_example("labor"), "weka.attributeSelection.CfsSubsetEval+j48"
    files = [file.path for file in export_arff(path, tmp_path / "a.arff", method, folds=3)]
    pairs = zip(files[::2], files[1::2], strict=True)
    expected = sum(
        np.array(evaluate_with_weka(STOCK[wekafs.J48], a, test=b).confusionMatrix())
        for a, b in pairs
    )
    (result,) = wekafs.compare_methods(path, [method], folds=3).results
    assert get_declared_confusion(result).tolist() == expected.tolist()


def load_frame(name):
    frame = arff_io.load(get_weka_example(name)).to_frame()
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def predict_proba_in_weka(command, train, test):
    classifier = wekafs.WekaClassifier(command).to_java()
    classifier.buildClassifier(train)
    return np.array([classifier.distributionForInstance(row)[:] for row in test])


@pytest.mark.parametrize("estimator_class", STOCK)
@pytest.mark.parametrize("name", ["labor", "contact-lenses"])
def test_estimators_accept_categories_and_missing_values(estimator_class, name):
    X, y = load_frame(name)
    data = read_instances(get_weka_example(name))
    expected = predict_proba_in_weka(STOCK[estimator_class], data, data)
    fitted = pickle.loads(pickle.dumps(estimator_class().fit(X, y)))
    assert fitted.predict_proba(X) == pytest.approx(expected[:, y.cat.categories.argsort()])
    # Nominal values are matched by name, not by category index.
    assert (
        fitted.predict(X.astype(object)).tolist() == y.cat.categories[expected.argmax(1)].tolist()
    )


def test_missing_values_only_at_prediction():
    X, y = load_frame("iris")
    data, with_missing = (
        read_instances(get_weka_example("iris")),
        read_instances(get_weka_example("iris")),
    )
    for row in with_missing:
        row.setMissing(3)
    expected = predict_proba_in_weka(STOCK[wekafs.J48], data, with_missing)
    assert wekafs.J48().fit(X, y).predict_proba(X.assign(petalwidth=np.nan)) == pytest.approx(
        expected
    )
    with pytest.raises(WekafsError, match="fitted on a matrix without any"):
        wekafs.J48().fit(X.to_numpy(), y).predict([[1, 2, 3, np.nan]])


def test_pipeline_accepts_string_columns():
    X, y = load_frame("weather.nominal")
    steps = make_pipeline(wekafs.WekaSelector(), wekafs.J48()).fit(X.astype(str), y)
    assert steps[0].get_feature_names_out().tolist() == ["outlook", "humidity"]
    assert "outlook = overcast: yes (4.0)" in wekafs.J48().fit(X, y).rules()
    unseen = pd.DataFrame([["hail", "hot", "normal", "TRUE"]], columns=X.columns)
    assert steps.predict(unseen).tolist() == ["yes"]


def test_multilabel_table(tmp_path):
    rows = "".join(f"{int(s == 'a')},{int(s != 'c')},{s},?\n" for s in "abc" * 20)
    header = "@attribute p {0,1}\n@attribute q {0,1}\n@attribute s {a,b,c}\n@attribute t real\n"
    (tmp_path / "a.arff").write_text(f"@relation 'a: -C 2'\n{header}@data\n{rows}")
    methods = ["j48", "bagged-c45+nb", "weka.attributeSelection.CfsSubsetEval+j48"]
    results = wekafs.compare_methods(tmp_path / "a.arff", methods, folds=2).results
    assert [result.measures["micro_f"] for result in results] == [1, 1, 1]


def test_method_that_ignores_instance_weights_warns(tmp_path):
    data = arff_io.Dataset.from_sparse(
        np.eye(2)[[0, 1] * 3] * np.arange(1, 7)[:, None], labels=list("ab" * 3), weights=[2, 1] * 3
    )
    arff_io.dump(data, tmp_path / "a.arff")
    with pytest.warns(WekafsWarning, match="takes no sample weights"):
        wekafs.select_terms(tmp_path / "a.arff", "mrmr:k=1")


def test_date_and_binary_attributes_keep_their_types(tmp_path):
    header = "@relation a\n@attribute day date yyyy-MM-dd\n@attribute oil {0,1}\n@attribute c {y,x}"
    rows = "".join(f"\n2024-01-{n + 10},{n % 3 // 2},{'xy'[n > 6]}" for n in range(16))
    (tmp_path / "a.arff").write_text(f"{header}\n@data{rows}\n")
    assert_matches_weka(tmp_path / "a.arff", ["j48"], 3)
    export_arff(tmp_path / "a.arff", tmp_path / "b.arff")
    assert arff_io.load(tmp_path / "b.arff").rows == arff_io.load(tmp_path / "a.arff").rows
    day = wekafs.select_terms(tmp_path / "a.arff").terms[0]
    assert (day.spelling, day.label) == ("day > 2024-01-16T00:00:00", "y")


def test_sparse_binary_nominal_terms_work_with_all_methods(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 60)
    X = rng.random((60, 12)) < np.where(np.arange(12) % 2 == y[:, None], 0.3, 0.05)
    terms = [arff_io.Attribute(f"t{n}", "nominal", ["0", "1"]) for n in range(12)]
    arff_io.dump(arff_io.Dataset.from_sparse(X * 1, terms, labels=y), path := tmp_path / "a.arff")
    assert_matches_weka(path, ["j48", "nb", RANDOM_TREE], 3, protocol="paper")
    test = arff_io.Dataset.from_sparse(X[:, :0:-1] * 1, [t.name for t in terms[:0:-1]], labels=y)
    arff_io.dump(test, tmp_path / "b.arff")
    actual = wekafs.compare_methods(path, ["nb", "top:k=6+linear"], test=tmp_path / "b.arff")
    assert [result.measures["accuracy"] > 0.7 for result in actual.results] == [True, True]


def test_tied_leaf_is_plotted_with_its_predicted_class():
    fitted = wekafs.J48().fit([[1], [1], [1], [1]], list("abab"), classes=["b", "a"])
    drawn = fitted.model_.to_tree(np.arange(1))
    assert (
        fitted.predict([[1]]).tolist() == fitted.classes_[drawn.get_node_labels()].tolist() == ["b"]
    )
    assert drawn.class_weights.round(3).tolist() == [[2, 2]]
