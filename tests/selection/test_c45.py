"""The tree selectors, compared with the trees that stock Weka prints."""

import re

import numpy as np
import pytest
from weka_reference import STOCK, fit_stock, load_sample_examples

import wekafs
from wekafs.errors import WekafsWarning

ENSEMBLE_BY_SELECTOR = {
    wekafs.BaggedC45Selector: wekafs.Bagging,
    wekafs.BoostedC45Selector: wekafs.AdaBoostM1,
}


@pytest.mark.parametrize("selector_class", ENSEMBLE_BY_SELECTOR)
def test_selected_terms_match_stock_weka_trees(selector_class):
    corpus = wekafs.load_corpus().take(range(0, 400, 8))
    counts = wekafs.TermCounter(terms="lucene").fit_transform(corpus.texts)
    command = STOCK[ENSEMBLE_BY_SELECTOR[selector_class]].replace(
        " -W", " -print -W" if "Bag" in selector_class.__name__ else " -W"
    )
    tree_text = str(fit_stock(command, load_sample_examples(8)))
    expected = sorted({int(column) for column in re.findall(r"x(\d+) <=", tree_text)})
    assert (
        selector_class().fit(counts, corpus.labels).get_support(indices=True).tolist() == expected
    )


@pytest.mark.parametrize("selector_class", ENSEMBLE_BY_SELECTOR)
def test_term_names_with_special_characters(selector_class):
    terms = ["crude oil", "noise", 'it\'s "so"', "a <= b", "class", "x0"]
    y = np.repeat(range(5), 12)
    counts = np.zeros((60, 6))
    for label, column in enumerate([0, 2, 3, 4]):
        counts[y == label, column] = 1
    counts[:, 1] = 1
    selected = selector_class().fit(counts, y).get_feature_names_out(terms)
    assert selected.tolist() == ["crude oil", 'it\'s "so"', "a <= b", "class"]


def test_hyperparameters_are_passed_to_trees():
    corpus = wekafs.load_corpus()
    counts = wekafs.TermCounter(terms="lucene").fit_transform(corpus.texts)
    selector = wekafs.BaggedC45Selector(trees=3, j48=wekafs.J48(min_leaf=30))
    trees = selector.fit(counts, corpus.labels).ensemble_.model_.trees
    assert len(trees) == 3
    assert min(tree.class_weights.sum(axis=1).min() for tree in trees) >= 30


def test_trees_without_splits_warn_and_fall_back_to_information_gain():
    with pytest.warns(WekafsWarning, match="The trees use no term"):
        model = wekafs.make_method("boosted-c45+nb").fit(["oil", "oil rose", "wheat"], list("aab"))
    assert model.predict(["oil", "wheat"]).tolist() == ["a", "b"]
