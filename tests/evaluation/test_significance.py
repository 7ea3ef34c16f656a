"""The rank tests and the t-test against published values, their definitions, SciPy and Weka."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import require_case

from wekafs.errors import WekafsError
from wekafs.evaluation.ranking import POSTHOC_TESTS, rank_methods
from wekafs.evaluation.ttest import corrected_t_tests
lazy from wekafs.weka.jvm import java_class

PAPER_2 = Path(__file__).parents[2] / "experiments/published/paper2-tables14-16.csv"


def make_names(k):
    return [f"m{m}" for m in range(k)]


def index_by_pair(result, field="p"):
    return {frozenset((pair.a, pair.b)): getattr(pair, field) for pair in result.pairs}


@pytest.fixture
def garcia_herrera():
    """Table 2 of García and Herrera (2008), and the p-values of scmamp's vignette for it."""
    directory = require_case("stats/garcia-herrera-2008.csv").parent
    expected = pd.read_csv(directory / "garcia-herrera-2008-apv.csv")
    expected.index = [frozenset(pair) for pair in zip(expected.a, expected.b, strict=True)]
    return pd.read_csv(directory / "garcia-herrera-2008.csv", index_col=0), expected


def test_friedman_p_matches_paper_2():
    table = pd.read_csv(PAPER_2, index_col=0)
    ranking = rank_methods(table, list(table))
    assert ranking.friedman_p == pytest.approx(6.657e-7, rel=1e-4)
    # The paper: tuned tf-idf and Gini lead, and tuned mutual information is third.
    assert list(ranking.ranks)[:3] == ["tfidf-tuned", "gini-tuned", "mi-tuned"]


def test_omnibus_tests_match_scmamp(garcia_herrera):
    table, _ = garcia_herrera
    ranking = rank_methods(table, list(table))
    assert [ranking.ranks[m] for m in table] == pytest.approx(
        [2.1, 3.25, 2.2, 4.3333, 3.1167], abs=1e-4
    )
    assert (ranking.friedman_chi2, ranking.friedman_p) == pytest.approx(
        (39.647, 5.121e-8), rel=1e-3
    )
    assert ranking.iman_davenport_f == pytest.approx(14.309, rel=1e-3)
    assert ranking.iman_davenport_p == pytest.approx(1.593e-9, rel=1e-3)


@pytest.mark.parametrize("procedure", ["holm", "shaffer", "bergmann-hommel"])
def test_adjusted_p_matches_garcia_and_herrera(garcia_herrera, procedure):
    table, expected = garcia_herrera
    ranking = rank_methods(table, list(table), posthoc=procedure)
    column = f"friedman_{procedure.split('-')[0]}_recomputed"
    assert index_by_pair(ranking) == pytest.approx(expected[column].to_dict(), rel=1e-5)
    raw = expected.friedman_p_published.to_dict()
    assert index_by_pair(ranking, "raw_p") == pytest.approx(raw, rel=1e-5)


@pytest.mark.parametrize("k", [4, 12, 25])
def test_procedures_are_ordered_by_power(k):
    scores = np.random.default_rng(k).normal(size=(25, k)) + np.linspace(0, 3, k)
    bergmann, shaffer, holm = (
        np.array([pair.p for pair in rank_methods(scores, make_names(k), posthoc=name).pairs])
        for name in ("bergmann-hommel", "shaffer", "holm")
    )
    assert (bergmann <= shaffer).all() and (shaffer <= holm).all()
    assert bergmann.sum() < holm.sum()


def test_shaffer_replaces_bergmann_hommel_above_method_limit():
    scores = np.random.default_rng(0).normal(size=(30, 51)) + np.linspace(0, 3, 51)
    ranking = rank_methods(scores, make_names(51))
    assert ranking.posthoc == "shaffer"
    assert "limited to 50 methods and there are 51" in ranking.notes[0]
    assert ranking.pairs == rank_methods(scores, make_names(51), posthoc="shaffer").pairs
    assert rank_methods(scores[:, :50], make_names(50)).posthoc == "bergmann-hommel"


def test_nemenyi_critical_difference_matches_demsar():
    scores = np.random.default_rng(0).normal(size=(14, 4)) + np.arange(4)
    ranking = rank_methods(scores, make_names(4), posthoc="nemenyi")
    # Demšar (2006): q = 2.569 for four methods, so the CD over 14 data sets is 1.25.
    assert ranking.critical_difference == pytest.approx(2.569 * (20 / 84) ** 0.5, abs=1e-3)
    exceeds_critical = [ranking.ranks[p.b] - ranking.ranks[p.a] > 1.2535 for p in ranking.pairs]
    assert [pair.significant for pair in ranking.pairs] == exceeds_critical
    assert set(exceeds_critical) == {True, False}


@pytest.mark.parametrize(
    ("n", "tied"), [(6, True), (9, True), (25, False), (50, False), (400, True)]
)
def test_wilcoxon_matches_scipy(n, tied):
    rng = np.random.default_rng(n)
    scores = rng.integers(0, 9, (n, 3)) if tied else rng.normal(size=(n, 3))
    # Dividing by 10 adds rounding error to the differences, which must still tie.
    for pair in rank_methods(scores / 10, make_names(3), posthoc="wilcoxon-holm").pairs:
        expected = stats.wilcoxon(scores[:, int(pair.a[1])], scores[:, int(pair.b[1])]).pvalue
        assert pair.raw_p == pytest.approx(expected)


@pytest.mark.parametrize("procedure", POSTHOC_TESTS)
def test_ranking_is_invariant_to_order_direction_and_rounding_error(procedure):
    rng = np.random.default_rng(1)
    scores = (rng.integers(1, 4, (20, 6)) + np.array([0, 0, 1, 1, 2, 3])) / 10
    noisy = scores * (1 + rng.uniform(-1e-15, 1e-15, scores.shape))
    expected = rank_methods(scores, make_names(6), posthoc=procedure)
    reversed_ranking = rank_methods(
        1 - noisy[::-1, ::-1], make_names(6)[::-1], posthoc=procedure, higher_is_better=False
    )
    assert reversed_ranking.ranks == expected.ranks
    assert index_by_pair(reversed_ranking) == pytest.approx(index_by_pair(expected))
    assert index_by_pair(reversed_ranking, "ties") == index_by_pair(expected, "ties")


def test_small_differences_are_not_ties():
    ranking = rank_methods([[3e-12, 2e-12, 1], [0.90000002, 0.90000001, 1]], make_names(3))
    assert ranking.ranks == {"m2": 1, "m0": 2, "m1": 3}


def test_two_methods_use_exact_wilcoxon_test():
    # Four wins out of four have an exact two-sided p-value of 2/16.
    ranking = rank_methods([[0.1, 0.3]] * 4, ["worse", "better"])
    (pair,) = ranking.pairs
    assert (pair.a, pair.p, pair.wins, pair.significant) == ("better", 0.125, 4, False)
    assert pair.difference == pytest.approx(0.2)
    assert ranking.posthoc == "wilcoxon-holm"


def test_pair_significance_requires_significant_friedman_test():
    # Six methods tie on average, one always wins and one always loses.
    middle = np.array([[1, 2, 3, 4, 5, 6], [6, 5, 4, 3, 2, 1], [3, 3, 3, 3, 3, 3]])
    ranking = rank_methods(np.column_stack([[9] * 3, middle, [0] * 3]), make_names(8))
    assert ranking.friedman_p > 0.05 > min(pair.p for pair in ranking.pairs)
    assert not any(pair.significant for pair in ranking.pairs)
    assert "Friedman" in ranking.notes[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("procedure", POSTHOC_TESTS)
def test_degenerate_tables_serialize_to_strict_json(procedure):
    tied_ranking = rank_methods(np.zeros((3, 3)), make_names(3), posthoc=procedure)
    assert {
        tied_ranking.friedman_p,
        tied_ranking.iman_davenport_p,
        *index_by_pair(tied_ranking).values(),
    } == {1}
    unanimous = rank_methods([[3, 2, 1]] * 3, make_names(3), posthoc=procedure)
    assert unanimous.iman_davenport_f is None
    assert unanimous.iman_davenport_p == pytest.approx(1 / 36)  # two more draws from 3! orders
    large_sample = rank_methods([[3, 2, 1]] * 3000, make_names(3), posthoc=procedure)
    assert all(pair.significant for pair in large_sample.pairs)
    for ranking in (tied_ranking, unanimous, large_sample):
        assert json.loads(json.dumps(ranking.to_json(), allow_nan=False))["ranks"] == ranking.ranks


@pytest.mark.parametrize(
    ("scores", "methods", "options", "message"),
    [
        ([[1, 2]], ["a", "b"], {}, "at least 2 data sets"),
        ([[1], [2]], ["a"], {}, "at least 2 methods"),
        ([[1, 2]] * 2, ["a", "b", "c"], {}, r"shape is \(2, 2\)"),
        ([[1, 2]] * 2, ["a", "a"], {}, "2 methods are named 'a'"),
        ([[1, 2]] * 2, "ab", {}, "not one string"),
        ([[1, 2], [1, np.nan]], ["a", "b"], {}, "'b' in row 2 is nan"),
        ([[1, 2], [1, "x"]], ["a", "b"], {}, "table of numbers"),
        ([[1, 2]] * 2, ["a", "b"], {"alpha": 5}, "between 0 and 1"),
        ([[1, 2]] * 2, ["a", "b"], {"posthoc": "tukey"}, "Choose from: bergmann-hommel"),
        (np.ones((2, 201)), make_names(201), {}, "At most 200 methods .* 201"),
    ],
)
def test_invalid_input_raises_descriptive_error(scores, methods, options, message):
    with pytest.raises(WekafsError, match=message):
        rank_methods(scores, methods, **options)


@pytest.mark.parametrize(("n", "ratio"), [(2, 1), (5, 1 / 4), (10, 1 / 9), (100, 1 / 9)])
def test_t_test_matches_weka(n, ratio):
    scores = np.random.default_rng(n).normal(0.8, 0.03, (n, 3)) + np.array([0, 0.01, 0.06])
    # One column duplicates another, and one differs from it by a constant.
    scores = np.column_stack([scores, scores[:, 0], scores[:, 0] - 0.125])
    for pair in corrected_t_tests(scores, make_names(5), test_train_ratio=ratio).pairs:
        weka = java_class("weka.experiment.PairedStatsCorrected")(0.05, float(ratio))
        for x, y in scores[:, [int(pair.a[1]), int(pair.b[1])]].tolist():
            weka.add(x, y)
        weka.calculateDerived()
        assert pair.unadjusted_p == pytest.approx(weka.differencesProbability, rel=1e-8, abs=1e-15)
        assert pair.difference == pytest.approx(weka.differencesStats.mean)


def test_t_test_matches_hand_calculation():
    # Differences 0.10, 0.12, 0.08: mean 0.1, deviation 0.02. With 2 df, t is 4.3027 at 95%.
    scores = [[0.1, 0.2, 0.2], [0.08, 0.2, 0.2], [0.12, 0.2, 0.2]]
    tests = corrected_t_tests(scores, make_names(3), test_train_ratio=0.5, higher_is_better=False)
    pair, margin = tests.pairs[0], 4.3027 * 0.02 * (1 / 3 + 1 / 2) ** 0.5
    assert (pair.a, pair.b) == ("m0", "m1")
    assert pair.interval == pytest.approx((-0.1 - margin, -0.1 + margin), abs=1e-5)
    assert pair.p == pair.holm_p == pytest.approx(3 * pair.unadjusted_p)
    assert pair.unadjusted_p < 0.05 and not pair.significant
    assert json.loads(json.dumps(tests.to_json(), allow_nan=False))["pairs"][2]["p"] == 1


def test_per_method_p_equals_holm_p_with_worse_method_as_baseline():
    scores = np.random.default_rng(1).normal(np.linspace(0.7, 0.8, 6), 0.03, (10, 6))
    pairs = corrected_t_tests(scores, make_names(6), test_train_ratio=1 / 9).pairs
    for pair in pairs:
        against_baseline = corrected_t_tests(
            scores, make_names(6), test_train_ratio=1 / 9, baseline=pair.b
        )
        (same,) = [other for other in against_baseline.pairs if other.a == pair.a]
        assert pair.own_p == same.holm_p == same.own_p <= pair.holm_p
    assert any(pair.own_p <= 0.05 < pair.holm_p for pair in pairs)


def test_per_method_p_controls_type_i_error_rate():
    # Independent folds need no correction, so the exact t-test cannot mask an inflated error rate.
    tables = np.random.default_rng(1).normal(0.8, 0.03, (300, 10, 9))
    rejection_count = 0
    for scores in tables:
        tests = corrected_t_tests(scores, make_names(9), test_train_ratio=1e-9)
        rejection_count += len({pair.b for pair in tests.pairs if pair.own_p <= 0.05})
    assert 0 < rejection_count / (9 * len(tables)) < 0.05


def test_t_test_ignores_rounding_error_and_notes_constant_difference():
    tests = corrected_t_tests([[0.1 + 0.2, 0.3, 0.2]] * 5, make_names(3), test_train_ratio=0.25)
    assert [pair.p for pair in tests.pairs] == [1, 0, 0]
    assert "same in all 5 folds" in tests.notes[0]
    with pytest.raises(WekafsError, match="test_train_ratio must be above 0"):
        corrected_t_tests([[1, 2]] * 2, make_names(2), test_train_ratio=0)
