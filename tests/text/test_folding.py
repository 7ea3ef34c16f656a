"""Typographic variants and the Turkish I give the terms of their plain forms."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wekafs import TermCounter
from wekafs.text.term_counting import FixedVocabularyCounter
from wekafs.text.tokens import fold_text

PLAIN = "refund file キャンセル ガス fırın için free"
VARIANT = "ｒｅｆｕｎｄ ﬁle ｷｬﾝｾﾙ ｶﾞｽ FIRIN İÇİN 𝐅𝐫𝐞𝐞"


@pytest.mark.parametrize("terms", ["words", "phrases", "pieces"])
def test_variants_have_the_counts_of_plain_forms(terms):
    counter = TermCounter(terms=terms)
    expected = counter.fit_transform([PLAIN]).toarray()
    assert (counter.transform([VARIANT]).toarray() == expected).all()


def test_lucene_terms_are_not_folded():
    assert list(TermCounter(terms="lucene").fit(["ｏｉｌ fırın"]).vocabulary_) == [
        "fırın",
        "ｏｉｌ",
    ]


def test_options_of_earlier_model_files_do_not_fold():
    options = replace(TermCounter().validate_options(), compatibility_folding=False)
    counts = FixedVocabularyCounter(options, ["oil", "ｏｉｌ"]).count_terms(["ｏｉｌ"])
    assert counts.toarray().tolist() == [[0, 1]]


def test_symbols_stay_separate_from_words():
    assert list(TermCounter().fit(["Acme™"]).vocabulary_) == ["acm"]


@settings(derandomize=True, max_examples=200)
@given(st.text("aAIıİiｉＩﬁｶﾞ𝐅é\u0301 "))
def test_folding_is_idempotent(text):
    assert fold_text(fold_text(text)) == fold_text(text)
