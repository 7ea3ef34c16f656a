"""Expected attributes are those that Weka 3.9.7's command line prints."""

import re

import pytest
from weka_reference import evaluate_with_weka, get_declared_confusion, get_weka_example

import wekafs
from wekafs import WekafsError
from wekafs.evaluation.export import export_arff
from wekafs.methods.names import parse_method
from wekafs.weka.jvm import java_class

PACKAGE = "weka.attributeSelection."
FILTER = "weka.filters.supervised.attribute.AttributeSelection"
TOP_3 = f"{PACKAGE}Ranker -T -1.7976931348623157E308 -N 3"
EVALUATORS_AND_SEARCHES = [
    ("InfoGainAttributeEval", TOP_3),
    ("GainRatioAttributeEval -M", f"{PACKAGE}Ranker -T 0.05"),
    ("ReliefFAttributeEval -M -1 -D 1 -K 10", TOP_3),
    ("CfsSubsetEval -P 1 -E 1", f"{PACKAGE}BestFirst -D 1 -N 5"),
    (
        "CfsSubsetEval -L",
        f"{PACKAGE}GreedyStepwise -B -T -1.7976931348623157E308 -N -1 -num-slots 1",
    ),
    ("WrapperSubsetEval -B weka.classifiers.rules.OneR -F 2 -R 1", f"{PACKAGE}GreedyStepwise"),
]


def run_weka_selection(evaluator, search, path):
    name, *options = f"{PACKAGE}{evaluator}".split()
    arguments = ["-i", str(path), "-c", "last", "-s", search, *options]
    output = java_class(f"{PACKAGE}AttributeSelection").SelectAttributes(
        java_class(name)(), arguments
    )
    attribute_numbers = re.search(r"Selected attributes: ([\d,]+)", str(output))[1].split(",")
    terms = wekafs.load_corpus(path).terms
    return [terms[int(number) - 1] for number in attribute_numbers]


@pytest.mark.parametrize("name", ["labor", "glass", "breast-cancer"])
@pytest.mark.parametrize(("evaluator", "search"), EVALUATORS_AND_SEARCHES)
def test_selection_matches_weka_command_line(name, evaluator, search):
    expected = run_weka_selection(evaluator, search, get_weka_example(name))
    terms = wekafs.select_terms(get_weka_example(name), f"{PACKAGE}{evaluator} {search}").terms
    normalize = list if "Ranker" in search else sorted
    assert normalize(term.term for term in terms) == normalize(expected)


@pytest.mark.parametrize(
    "method_spec",
    [
        f'{PACKAGE}InfoGainAttributeEval -s "{TOP_3}"',
        f"{PACKAGE}InfoGainAttributeEval -s {TOP_3}",
        f'{FILTER} -E "{PACKAGE}InfoGainAttributeEval " -S "{TOP_3}"',
        f"{PACKAGE}InfoGainAttributeEval:k=3+nb",
        f"{PACKAGE}InfoGainAttributeEval:search={TOP_3}",
    ],
)
def test_all_evaluator_syntaxes_are_equivalent(method_spec):
    # Weka's book gives these gains for the weather data.
    terms = wekafs.select_terms(get_weka_example("weather.nominal"), method_spec).terms
    merits = [(term.term, round(term.merit, 3)) for term in terms]
    assert merits == [("outlook", 0.247), ("humidity", 0.152), ("windy", 0.048)]
    assert (terms[0].spelling, terms[0].label) == ("outlook = overcast", "yes")


def test_selection_on_texts_matches_weka_on_exported_arff(tmp_path):
    corpus, search = wekafs.load_corpus().take(range(0, 400, 5)), f"{PACKAGE}Ranker -N 15"
    export_arff(corpus, tmp_path / "a.arff")
    terms = wekafs.select_terms(corpus, f"{PACKAGE}InfoGainAttributeEval {search}").terms
    expected = run_weka_selection("InfoGainAttributeEval", search, tmp_path / "a.arff")
    assert [term.term for term in terms] == expected


def test_selector_is_fitted_per_training_fold():
    path, evaluator = get_weka_example("breast-cancer"), f"{PACKAGE}CfsSubsetEval"
    (result,) = wekafs.compare_methods(path, [f"{evaluator}+j48"]).results
    meta_classifier = (
        f"weka.classifiers.meta.AttributeSelectedClassifier -E {evaluator} -S {PACKAGE}BestFirst"
    )
    assert get_declared_confusion(result).tolist() == [
        list(row) for row in evaluate_with_weka(meta_classifier, path).confusionMatrix()
    ]
    assert min(result.chosen_terms.values()) < 1


def test_curve_of_tabular_data_ranks_by_information_gain():
    curve = wekafs.score_curve(get_weka_example("labor"), sizes=[1, 4], folds=2)
    assert [point.result.terms for point in curve.points] == [1, 4, 16]


def test_plus_in_quotes_or_exponent_is_not_separator():
    selector = f'{PACKAGE}ClassifierSubsetEval -H "a+b.arff" {PACKAGE}Ranker -T 1E+3'
    assert parse_method(f"{selector}+weka.classifiers.Foo -X a+b") == (
        selector,
        "weka.classifiers.Foo -X a+b",
    )


@pytest.mark.parametrize(
    ("method_spec", "message"),
    [
        (f"{PACKAGE}CfsSubsetEval", "only selects"),
        (f"{PACKAGE}InfoGain+j48", "no attribute evaluator"),
        (f"{PACKAGE}Ranker+j48", "not a Weka attribute evaluator"),
        (f"{PACKAGE}CfsSubsetEval -s {PACKAGE}Best+j48", "no search"),
        (f"{PACKAGE}CfsSubsetEval -Q+j48", "rejects the options -Q"),
        (f"{PACKAGE}CfsSubsetEval {PACKAGE}Ranker+j48", "scores whole subsets"),
        (f"{PACKAGE}CfsSubsetEval:k=3+j48", "takes no k"),
        (f"{PACKAGE}InfoGainAttributeEval {TOP_3}:k=2+j48", "either -N or k"),
        (f"{PACKAGE}PrincipalComponents+j48", "makes new attributes"),
        (f"{FILTER} -X 1+j48", "each in quotes"),
    ],
)
def test_invalid_specs_are_rejected_before_reading_corpus(method_spec, message):
    with pytest.raises(WekafsError, match=message):
        wekafs.compare_methods("no such file", [method_spec])
