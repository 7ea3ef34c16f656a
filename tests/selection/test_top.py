"""TopSelector. Expected terms are calculated by hand."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline

from wekafs.errors import WekafsError, WekafsWarning
from wekafs.selection.scores import SCORES
from wekafs.selection.top import TopSelector

# Term 0 is in no document and 1 in all; 2 and 3 identify "big", 4 "mid" and 5 "rare".
COUNTS = np.array([[0, 1, 1, 2, 0, 0]] * 4 + [[0, 1, 0, 0, 1, 0]] * 3 + [[0, 1, 0, 0, 0, 1]])
LABELS = ["big"] * 4 + ["mid"] * 3 + ["rare"]


def select_columns(*arguments, counts=COUNTS, **options):
    return TopSelector(*arguments, **options).fit(counts, LABELS).get_support(True).tolist()


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, sparse.csc_array])
def test_global_ranking_selects_no_term_of_rare_class(container):
    assert select_columns("ig", 1, counts=container(COUNTS)) == [2]
    assert select_columns("ig", 3, counts=container(COUNTS)) == [2, 3, 4]


def test_round_robin_starts_with_largest_class():
    assert select_columns("ig", 2, turns=True) == [2, 4]
    assert select_columns("ig", 3, turns=True) == [2, 4, 5]
    # "big" selects term 1, so the other classes select their next-best terms.
    assert select_columns("df", 3, turns=True) == [1, 4, 5]


@pytest.mark.parametrize("turns", [False, True])
@pytest.mark.parametrize("score", SCORES)
def test_selections_are_nested_and_absent_term_ranks_last(score, turns):
    selections = [set(select_columns(score, k, turns=turns)) for k in range(1, 7)]
    assert [len(terms) for terms in selections] == [1, 2, 3, 4, 5, 6]
    assert all(selections[k] < selections[k + 1] for k in range(5))
    assert 0 not in selections[4]


def test_k_above_vocabulary_size_warns_and_keeps_all():
    with pytest.warns(WekafsWarning, match="k=100 terms were requested, but there are only 6"):
        assert len(select_columns()) == 6


def test_only_presence_scores_accept_negative_values():
    assert select_columns("chi2", 2, counts=-0.5 * COUNTS) == select_columns("chi2", 2)
    with pytest.raises(WekafsError, match=r"Negative values.*use another method"):
        select_columns("wcp", 2, counts=-COUNTS)


def test_score_is_parameter_not_method():
    selector = clone(TopSelector(k=1).set_params(score="df"))
    assert repr(selector) == "TopSelector(k=1, score='df')"
    pipeline = make_pipeline(selector, BernoulliNB())
    grid = {"topselector__score": ["df", "dfs"]}
    search = GridSearchCV(pipeline, grid, cv=[(np.arange(8), np.arange(8))]).fit(COUNTS, LABELS)
    assert search.best_params_["topselector__score"] == "dfs"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": "gain"}, "Unknown score.*ig, chi2"),
        ({"k": 0}, "k must be an integer"),
        ({"k": 0.5}, "k must be an integer"),
        ({"turns": "no"}, "true or false"),
    ],
)
def test_invalid_parameters_are_rejected(options, message):
    with pytest.raises(WekafsError, match=message):
        select_columns(**options)


def test_single_class_is_rejected():
    with pytest.raises(WekafsError, match="two classes"):
        TopSelector(k=1).fit(COUNTS, ["oil"] * 8)
