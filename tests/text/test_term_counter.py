"""TermCounter's options, vocabulary and errors. Expected terms follow from the documented rules."""

import json
import pickle
import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from counting import assert_sparse_equal
from scipy.sparse import csr_array, csr_matrix
from sklearn import config_context
from sklearn.feature_extraction.text import CountVectorizer

from wekafs.errors import WekafsError
from wekafs.text import LANGUAGES, REMOVABLE_PATTERNS, TermCounter, term_counting, training_columns


def extract_terms(text, **options):
    return list(TermCounter(**options).fit([text]).vocabulary_)


def extract_tokens(text, **options):
    return extract_terms(text, stemmer="none", stop_words="none", **options)


def make_random_texts(seed, size=60):
    rng = random.Random(seed)
    chunks = "oil Oils the of U.S. 1,000 wheat/corn (rates) rate -- Café café a@b.org May 5 _"
    pool = chunks.split() + [f"w{number}" for number in range(40)]
    return [" ".join(rng.choices(pool, k=rng.randrange(12))) for _ in range(size)]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("wekafs.text.batching.BATCH_CHARACTER_COUNT", 100)
    monkeypatch.setattr(term_counting, "MAX_CACHED_CHARACTERS", 150)


@pytest.mark.parametrize("ngrams", [1, 2, 3])
def test_counts_match_count_vectorizer_across_batches(ngrams, small_batches):
    rng = random.Random(ngrams)
    pool = ["aa", "Bb", "cc,", "dd-ee", "ff/aa", "the", "--", *(f"w{n}" for n in range(30))]
    texts = [" ".join(rng.choices(pool, k=rng.randrange(15))) for _ in range(120)]
    counter = TermCounter(stemmer="none", stop_words=["the"], ngrams=ngrams)
    vectorizer = CountVectorizer(stop_words=["the"], ngram_range=(1, ngrams))
    counts = counter.fit_transform(iter(texts[:30]))
    assert_sparse_equal(counts, vectorizer.fit_transform(texts[:30]))
    assert list(counter.get_feature_names_out()) == list(vectorizer.get_feature_names_out())
    new_counts = counter.transform(iter(texts))
    assert_sparse_equal(new_counts, vectorizer.transform(texts))
    assert counts.has_canonical_format and new_counts.has_canonical_format


@pytest.mark.parametrize(
    "options", [{}, {"ngrams": 2}, {"language": "spanish", "remove": REMOVABLE_PATTERNS}]
)
def test_training_columns_match_fit_on_training_rows(options):
    texts = make_random_texts(1)
    counts = TermCounter(**options).fit_transform(texts)
    columns = training_columns(counts[:8])
    assert len(columns) < counts.shape[1]
    assert_sparse_equal(counts[:, columns], TermCounter(**options).fit(texts[:8]).transform(texts))


@pytest.mark.parametrize("ngrams", [1, 3])
def test_from_terms_with_json_options_reproduces_columns(ngrams, tmp_path):
    stop_file = tmp_path / "stop_file.txt"
    stop_file.write_text("w1 the")
    texts = make_random_texts(2)
    fitted = TermCounter(stop_words=stop_file, remove=["emails"], ngrams=ngrams)
    counts = fitted.fit_transform(texts)
    stop_file.unlink()
    columns = np.random.default_rng(0).choice(counts.shape[1], 15, replace=False)
    options = json.loads(json.dumps(fitted.plain_options()))
    rebuilt = TermCounter.from_terms(fitted.get_feature_names_out()[columns], **options)
    assert_sparse_equal(rebuilt.transform(texts), counts[:, columns])


def test_texts_is_not_routing_metadata():
    assert not [name for name in dir(TermCounter) if name.endswith("_request") and name[0] != "_"]
    routing = TermCounter().get_metadata_routing()
    assert not routing.consumes("fit", ["texts"]) and not routing.consumes("transform", ["texts"])
    assert TermCounter().fit(texts=["oil"]).transform(["oil oil"]).toarray().tolist() == [[2]]


@pytest.mark.parametrize(
    ("interface", "expected_class"), [("spmatrix", csr_matrix), ("sparray", csr_array)]
)
def test_output_follows_sparse_interface(interface, expected_class):
    counter = TermCounter(terms="words,pieces")
    with config_context(sparse_interface=interface):
        for counts in (counter.fit_transform(["oil"]), counter.transform(["oil"])):
            assert (type(counts), counts.indices.dtype) == (expected_class, np.int32)


def test_transform_is_thread_safe_and_picklable(small_batches):
    texts = make_random_texts(3)
    counter = TermCounter()
    counts = counter.fit_transform(texts)
    before = pickle.dumps(counter)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(counter.transform, [texts] * 8):
            assert_sparse_equal(result, counts)
    assert pickle.dumps(counter) == before
    assert_sparse_equal(pickle.loads(before).transform(texts), counts)


def test_chunk_cache_is_bounded(small_batches):
    counter = TermCounter().fit(["oil"])
    assert counter.transform(f"oil word{number}" for number in range(500)).sum() == 500
    cache = counter._counter._cached_union
    assert cache is None or len(cache.encoder.chunk_index) < 50


@pytest.mark.parametrize("ngrams", [1, 2])
def test_transform_accepts_empty_documents_and_empty_input(ngrams):
    counter = TermCounter(ngrams=ngrams).fit(["", "oil"])
    assert counter.transform([]).shape == (0, 1)
    assert counter.transform(["", " \n", "gas", "oil"]).toarray().ravel().tolist() == [0, 0, 0, 1]


def test_surface_form_is_most_frequent_with_lexicographic_ties(small_batches):
    texts = ["companies rates"] * 20 + ["Company rate"] * 20 + ["company"]
    spellings = TermCounter(ngrams=2).fit(texts).spellings_
    assert spellings == {"compani": "company", "compani rate": "company rate", "rate": "rate"}


def test_letters_only_splits_at_non_letters():
    actual = extract_tokens("U.S. b2b 1,000 don't a_é", letters_only=True)
    assert actual == ["a", "b", "don", "s", "t", "u", "é"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("emails", "<Jo.O'Neil+x@mail.example.org>,"),
        ("emails", "mailto:jose\u0301@example.org"),
        ("urls", "(HTTPS://example.org/2020/01/02/a?b=c@d.org)"),
        ("urls", "www.example.org/page"),
        ("dates", "1987-03-26"),
        ("dates", "2020-01-02T10:30:00Z"),
        ("dates", "3/26/87,"),
        ("dates", "26.03.1987."),
        ("dates", "26-FEB-1987"),
        ("dates", "March 3rd,\n1987"),
        ("dates", "3rd of March 1987"),
        ("dates", "5 Apr 93"),
        ("dates", "Sept. 1987"),
    ],
)
def test_remove_drops_matches(name, text):
    text = f"before {text} after"
    assert (
        extract_tokens(text, remove=[name])
        == extract_tokens(text, remove=REMOVABLE_PATTERNS)
        == ["after", "before"]
    )
    assert len(extract_tokens(text)) > 2


@pytest.mark.parametrize(
    "text",
    ["it may 1,000", "1-1/2 pct", "v1.2.10", "in 1987", "12.5 march", "meet@home", "awww.no"],
)
def test_remove_keeps_near_matches(text):
    assert extract_tokens(text, remove=REMOVABLE_PATTERNS) == extract_tokens(text)


@pytest.mark.parametrize(
    "unit", ["a", "_", "a.", "a@", "1,", "1/", "may ", "www", "-", "\u0301\u0316", "a\u0301'", "ก"]
)
def test_long_repetition_is_tokenized_in_linear_time(unit):
    # A quadratic-time pattern would take minutes on these.
    text = f"oil x{unit * 100_000} gas @ 1 ://"
    assert {"oil", "gas"} <= set(extract_terms(text, language="danish", remove=REMOVABLE_PATTERNS))


@pytest.mark.parametrize("letters_only", [False, True])
@pytest.mark.parametrize("word", ["naïve", "việt", "हिन्दी", "தமிழ்", "한국어", "йод", "مُحَمَّد"])
def test_nfc_and_nfd_yield_one_token(word, letters_only):
    composed, decomposed = (unicodedata.normalize(form, word) for form in ("NFC", "NFD"))
    assert extract_tokens(f"{composed}, ({decomposed})", letters_only=letters_only) == [composed]


def test_typographic_variants_are_normalized():
    assert extract_tokens("don’t don't co\u00adop\u00a0\ufeffcoop İZ iz") == ["coop", "don't", "iz"]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("spanish", "canción cancion CANCIÓN canciones"),
        ("spanish", "información informacion informaciones"),
        ("spanish", "economía economia economías economias"),
        ("spanish", "niño nino niños"),
        ("french", "année annee années l'année"),
        ("french", "premier première premiere premières"),
        ("portuguese", "informação informacao informações informacoes"),
        ("german", "Häuser Hauser Haus"),
        ("greek", "άνθρωπος ΑΝΘΡΩΠΟΣ"),
        ("russian", "ёлка елка ёлки"),
        ("polish", "łódź lodz"),
    ],
)
def test_accents_and_inflections_share_a_stem(language, text):
    assert len(extract_terms(text, language=language)) == 1


def test_spanish_stop_words_are_accent_insensitive():
    counter = TermCounter(language="spanish").fit(["El trabajo también tambien está aqui"])
    assert sorted(counter.spellings_.values()) == ["aqui", "trabajo"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_fit_transform_supports_every_language(language):
    assert TermCounter(language=language).fit_transform(["zzyzx, -- zzyzx"]).data.tolist() == [2]


def test_stop_words_are_removed_before_stemming():
    assert extract_terms("Companies company was", stop_words=["COMPANIES"]) == ["compani", "wa"]
    assert extract_terms("willing will") == ["will"]
    assert extract_terms("however the oil", stop_words="long") == ["oil"]


def test_stop_file_accepts_bom_and_comments_but_requires_utf8(tmp_path):
    path = tmp_path / "stop_file.txt"
    path.write_bytes("\ufeffOil\r\n\r\n# gas\r\ncorn, cafe\u0301 | gas\r\n".encode())
    assert extract_terms("oil gas corn café", stop_words=str(path), stemmer="none") == ["gas"]
    path.write_bytes("café".encode("latin-1"))
    with pytest.raises(WekafsError, match=r"stop_file\.txt are not UTF-8"):
        extract_terms("oil", stop_words=path)


@pytest.mark.parametrize(
    ("options", "texts", "message"),
    [
        ({}, ["the", "", "..."], "vocabulary is empty: none of the 3"),
        ({}, [], "vocabulary is empty"),
        ({}, "oil", "list of texts, not one str"),
        ({}, ["oil", None], "Document 2 is not a string"),
        ({}, pd.DataFrame({"text": ["oil"]}), "not a table"),
        ({"language": "klingon"}, ["oil"], "Unknown language.*spanish"),
        ({"stemmer": "lovins"}, ["oil"], "Unknown stemmer"),
        ({"remove": ["names"]}, ["oil"], "emails, urls, dates"),
        ({"ngrams": (1, 2)}, ["oil"], "maximum length of a word n-gram"),
        ({"stop_words": "english"}, ["oil"], "Pass a file, or one of: auto"),
        ({"stop_words": None}, ["oil"], "stop_words must be"),
    ],
)
def test_fit_rejects_invalid_input(options, texts, message):
    with pytest.raises(WekafsError, match=message):
        TermCounter(**options).fit(texts)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("english", "no not"),
        ("spanish", "no nada ni sin"),
        ("french", "ne pas"),
        ("german", "nicht kein keine ohne"),
        ("portuguese", "não nem sem"),
        ("russian", "не нет без"),
        ("turkish", "değil hiç"),
        ("hindi", "नहीं"),
        ("polish", "nie żaden"),
    ],
)
def test_only_lucene_drops_negations(language, text):
    options = {"language": language, "stemmer": "none"}
    assert extract_terms(f"{text} zz", terms="lucene", **options) == ["zz"]
    assert len(extract_terms(f"{text} zz", terms="words", **options)) == len(text.split()) + 1


def test_every_builtin_stop_list_defines_negations():
    for language in LANGUAGES:
        stop_lists = (
            TermCounter(terms="lucene,words", language=language).fit(["zz"]).options_.stop_words
        )
        assert set(stop_lists["words"]) < set(stop_lists["lucene"]) or not stop_lists["lucene"]
    assert extract_terms("never however without", terms="words", stop_words="long") == [
        "never",
        "without",
    ]


def test_builtin_entry_that_is_not_one_token_is_ignored():
    # The Polish list has "o.o.", which is not a token, so Lucene's stop filter never matches it.
    assert extract_terms("o.o.", terms="lucene", language="polish", stemmer="none") == ["o.o"]
