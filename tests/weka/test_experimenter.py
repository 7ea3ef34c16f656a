"""The results files of Weka's Experimenter, against its own result listeners and tester."""

import json

import numpy as np
import pytest
from command_support import make_command_runner
from weka_reference import read_instances

import wekafs
from wekafs.errors import WekafsError
from wekafs.evaluation.ttest import corrected_t_tests
from wekafs.weka import WekaClassifier
from wekafs.weka.jvm import java_class

SCHEMES = ("weka.classifiers.lazy.IBk -K 1", "weka.classifiers.lazy.IBk -K 5")
HEADER = (
    "Key_Dataset,Key_Run,Key_Scheme,Number_of_training_instances,Number_of_testing_instances,"
    "Percent_correct,Mean_absolute_error\n"
)


@pytest.fixture
def table_path(tmp_path):
    rng, path = np.random.default_rng(1), tmp_path / "table.arff"
    header = '@relation "small, noisy"\n@attribute x numeric\n@attribute c {a,b}\n@data\n'
    path.write_text(header + "".join(f"{rng.normal(i % 2)},{'ab'[i % 2]}\n" for i in range(41)))
    return path


def run_experiment(table_path, listener_name, output_path):
    """Run two repeats of a 3-fold cross-validation of each of `SCHEMES`."""
    listener = java_class(f"weka.experiment.{listener_name}")()
    listener.setOutputFile(java_class("java.io.File")(str(output_path)))
    producer = java_class("weka.experiment.CrossValidationResultProducer")()
    producer.setNumFolds(3)
    producer.setResultListener(listener)
    producer.setInstances(read_instances(table_path))
    producer.preProcess()
    for scheme in SCHEMES:
        producer.getSplitEvaluator().setClassifier(WekaClassifier(scheme).to_java())
        for run in (1, 2):
            producer.doRun(run)
    producer.postProcess()


def compute_stock_p_value(path):
    """Return the corrected tester's p-value of Percent_correct, with the Analyse tab's keys."""
    data, tester = read_instances(path), java_class("weka.experiment.PairedCorrectedTTester")()
    data.setClassIndex(-1)
    names = [data.attribute(index).name() for index in range(6)]
    assert names[:3] == ["Key_Dataset", "Key_Run", "Key_Fold"]
    assert names[3:] == ["Key_Scheme", "Key_Scheme_options", "Key_Scheme_version_ID"]
    tester.setInstances(data)
    tester.setOptions(["-D", "1", "-R", "2", "-F", "3", "-G", "4-6"])
    column = data.attribute("Percent_correct").index()
    return tester.calculateStatistics(data.get(0), 0, 1, column).differencesProbability


def test_rank_repeats_the_corrected_t_test_of_csv_and_arff_results(table_path, tmp_path, capsys):
    paths = {
        "CSVResultListener": tmp_path / "r.csv",
        "InstancesResultListener": tmp_path / "r.arff",
    }
    for listener_name, path in paths.items():
        run_experiment(table_path, listener_name, path)
    expected = compute_stock_p_value(paths["InstancesResultListener"])
    assert 0 < expected < 1
    run_command = make_command_runner(capsys)
    for path in paths.values():
        (pair,) = json.loads(run_command("rank", str(path), "--json").out)["pairs"]
        # Weka writes six decimals to ARFF.
        assert pair["unadjusted_p"] == pytest.approx(expected, abs=1e-6)
        assert sorted([pair["a"][:13], pair["b"][:13]]) == ["lazy.IBk -K 1", "lazy.IBk -K 5"]
    assert wekafs.read_scores(paths["CSVResultListener"]).data_sets == ["small, noisy"]


def test_the_stock_tester_reads_the_fold_scores_of_a_comparison(table_path, tmp_path):
    comparison = wekafs.compare_methods(table_path, SCHEMES, folds=3, repeats=2, metric="accuracy")
    wekafs.write_report(comparison, tmp_path / "report")
    scores = np.transpose([result.fold_scores["accuracy"] for result in comparison.results])
    tests = corrected_t_tests(scores, SCHEMES, test_train_ratio=1 / 2)
    expected = tests.pairs[0].unadjusted_p
    actual = compute_stock_p_value(tmp_path / "report" / "experimenter.arff")
    assert actual == pytest.approx(expected)


def test_several_data_sets_are_ranked_and_each_is_tested(tmp_path, capsys):
    path = tmp_path / "results.csv"
    rows = [
        f"{dataset},{run},{scheme},2,1,90,{error}"
        for dataset in ("iris", "wine")
        for scheme, errors in (("nb", (0.2, 0.2, 0.2)), ("smo", (0.1, 0.08, 0.12)))
        for run, error in enumerate(errors)
    ]
    path.write_text(HEADER + "\n".join(rows))
    arguments, run_command = (
        ("rank", str(path), "--metric", "Mean_absolute_error"),
        make_command_runner(capsys),
    )
    result = json.loads(run_command(*arguments, "--json").out)
    assert result["ranks"] == {"smo": 1, "nb": 2}
    # t = 0.1 / (0.02 * sqrt(1/3 + 1/2)) = 5.477, with 2 degrees of freedom.
    assert result["per_corpus"]["wine"]["pairs"][0]["p"] == pytest.approx(0.0318, abs=1e-4)
    assert run_command(*arguments).out.count("corrected resampled t-test") >= 2


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "contains no results"),
        ("iris,1,nb,2,1,?,0", "'nb' has no number for Percent_correct"),
        ("iris,1,nb,2,1,90,0\niris,2,smo,2,1,90,0", "every method's score in every fold"),
        ("iris,1,nb,2,1,90,0\niris,1,nb,2,1,80,0", "repeats a fold of 'nb'"),
        ("iris,1,nb,0,1,90,0", "no training or no test instances"),
    ],
)
def test_incomplete_results_are_rejected(rows, message, tmp_path):
    path = tmp_path / "results.csv"
    path.write_text(HEADER + rows)
    with pytest.raises(WekafsError, match=message):
        wekafs.read_scores(path)
