"""The feature types. Expected terms follow from the documented rules, or are CountVectorizer's."""

import json
import pickle
import random

import numpy as np
import pytest
from counting import assert_sparse_equal
from sklearn.feature_extraction.text import CountVectorizer

from wekafs import compare_methods, load_model, make_method, save_model
from wekafs.cli import main
from wekafs.errors import WekafsError
from wekafs.presets import PRESETS
from wekafs.text import FEATURE_TYPES, TermCounter, term_counting, training_columns

FRAGMENTS = (
    "oil Oils the not No don't U.S. 1,000 e-mail mail C++ c# .NET AT&T café ( ) [ ] < > \" ! ? £ _ "
    "😍 👍🏽 👍 ❤️ 🇹🇭 中 文 字 の 。 々 カタ ฉัน ชอบ เ ก ้ ស្រ က္က \u200b \u200d \0 \u0301"
)
OPTIONS = [
    {},
    {"ngrams": 3},
    {"letters_only": True},
    {"language": "spanish", "remove": ["urls"]},
    {"stop_words": ["e-mail", "oil", "中文", "!"]},
    {"stop_words": "long"},
]


def make_random_texts(seed, size=50):
    rng = random.Random(seed)
    pool = FRAGMENTS.split() + [" "] * 30
    return ["".join(rng.choices(pool, k=rng.randrange(20))) for _ in range(size)]


def count_terms(text, terms, **options):
    counter = TermCounter(terms=terms, **options)
    return dict(zip(counter.fit([text]).vocabulary_, counter.transform([text]).data, strict=True))


def get_surface_forms(texts, terms, **options):
    return set(TermCounter(terms=terms, **options).fit(texts).spellings_.values())


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("wekafs.text.batching.BATCH_CHARACTER_COUNT", 300)
    monkeypatch.setattr(term_counting, "MAX_CACHED_CHARACTERS", 500)


@pytest.mark.parametrize("options", OPTIONS)
def test_combined_feature_types_match_separate_counters(options):
    texts, feature_types = make_random_texts(0), ["pieces", "words", "lucene", "phrases"]
    combined = TermCounter(terms=",".join(feature_types), **options)
    counts = combined.fit_transform(iter(texts))
    assert list(combined.kinds_) == feature_types and len(combined.vocabulary_) == counts.shape[1]
    assert_sparse_equal(combined.transform(texts), counts)
    assert_sparse_equal(pickle.loads(pickle.dumps(combined)).transform(texts), counts)
    assert (counts.sorted_indices().indices == counts.indices).all()
    for feature_type, span in combined.kinds_.items():
        single = TermCounter(
            terms=feature_type, **options | ({"ngrams": 1} if feature_type == "pieces" else {})
        )
        assert_sparse_equal(counts[:, span], single.fit_transform(texts))
        assert list(combined.spellings_.values())[span] == list(single.spellings_.values())


@pytest.mark.parametrize("options", OPTIONS)
def test_only_the_vocabulary_is_learned(options):
    texts = make_random_texts(1)
    counts = TermCounter(terms=FEATURE_TYPES, **options).fit_transform(texts)
    subset_counter = TermCounter(terms=FEATURE_TYPES, **options).fit(texts[:9])
    assert_sparse_equal(counts[:, training_columns(counts[:9])], subset_counter.transform(texts))


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("size", [1, 10, 500])
def test_from_terms_accepts_any_subset_in_any_order(options, size):
    texts = make_random_texts(2)
    fitted = TermCounter(terms=FEATURE_TYPES, **options)
    counts = fitted.fit_transform(texts)
    columns = np.random.default_rng(size).choice(counts.shape[1], size, replace=False)
    json_options = json.loads(json.dumps(fitted.plain_options()))
    rebuilt = TermCounter.from_terms(fitted.get_feature_names_out()[columns], **json_options)
    assert_sparse_equal(rebuilt.transform(texts), counts[:, columns])
    assert rebuilt.options_ == fitted.options_
    for feature_type, span in fitted.kinds_.items():
        expected = [column for column in columns if span.start <= column < span.stop]
        assert columns[rebuilt.kinds_[feature_type]].tolist() == expected


@pytest.mark.parametrize(
    ("feature_type", "vectorizer_options"),
    [
        ("phrases", {"token_pattern": r"\w+|[^\w\s]", "ngram_range": (1, 2)}),
        ("pieces", {"analyzer": "char_wb", "ngram_range": (1, 5)}),
    ],
)
def test_counts_match_count_vectorizer(feature_type, vectorizer_options):
    rng = random.Random(3)
    pool = ["a", "Not", "good!", "(very)", "the", "£5", "e-mail", "?!", "banana", "😍"]
    texts = [" ".join(rng.choices(pool, k=rng.randrange(8))) for _ in range(80)]
    counter, vectorizer = (
        TermCounter(terms=feature_type).fit(texts[:9]),
        CountVectorizer(**vectorizer_options).fit(texts[:9]),
    )
    vectorizer.vocabulary_.pop(" ", None)
    assert {term[1:-1] for term in counter.vocabulary_} == set(vectorizer.vocabulary_)
    vectorizer = CountVectorizer(
        vocabulary=[term[1:-1] for term in counter.vocabulary_], **vectorizer_options
    )
    assert_sparse_equal(counter.transform(texts), vectorizer.transform(texts))


@pytest.mark.parametrize("feature_types", [*FEATURE_TYPES, "words,phrases,pieces"])
def test_saved_model_matches_pipeline(feature_types, tmp_path):
    texts, labels = make_random_texts(4), ["a", "b"] * 25
    pipeline = make_method("top:k=40+linear", terms=feature_types).fit(texts, labels)
    save_model(pipeline, tmp_path / "m.wekafs")
    model = load_model(tmp_path / "m.wekafs")
    assert model.text_options == pipeline[0].options_
    assert list(model.predict(make_random_texts(5))) == list(pipeline.predict(make_random_texts(5)))


def test_words_match_lucene_on_plain_english():
    texts = ["The U.S. company's 1,000.50 dlrs; re:oil a_b __ 3.5pct B2B x.5 'quoted' a+b Señor ©"]
    assert count_terms(texts[0], "words") == count_terms(texts[0], "lucene")


def test_words_keep_negations_emoji_and_names():
    text = "No, it is not C++11, C#, C or .NET at AT&T and M&S! 😍😍 👍🏽👍 ❤️❤ 🇹🇭 👩‍💻"
    single_terms = ["no", "not", "c++", "11", "c#", "c", ".net", "at&t", "m&s", "🇹🇭", "👩‍💻"]
    assert count_terms(text, "words") == dict.fromkeys(single_terms, 1) | {"😍": 2, "👍": 2, "❤": 2}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("喜欢猫，狗", "喜 欢 猫 狗 喜欢 欢猫"),
        ("コーヒーが好き", "コーヒー が 好 き が好 好き"),
        ("ไม่ชอบ", "ไม่ ช อ บ ไม่ช ชอ อบ ไม่ชอ ชอบ"),
        ("ບໍ່ມັກ", "ບໍ່ ມັ ກ ບໍ່ມັ ມັກ ບໍ່ມັກ"),
        ("ស្រុក\u200bខ្មែរ", "ស្រុ ក ស្រុក ខ្មែ រ ខ្មែរ"),
        ("မြန်မာ", "မြ န် မာ မြန် န်မာ မြန်မာ"),
    ],
)
def test_unspaced_scripts_yield_cluster_ngrams(text, expected):
    assert (
        set(count_terms(text, "words"))
        == get_surface_forms([text], "words")
        == set(expected.split())
    )


@pytest.mark.parametrize("feature_type", FEATURE_TYPES[:3])
def test_chinese_surface_forms_have_no_spaces(feature_type):
    assert get_surface_forms(["中文字 oil"], feature_type, ngrams=2) >= {"中文", "文字", "字 oil"}


def test_combining_accent_in_thai_creates_no_duplicate_term():
    counter = TermCounter(terms="words", language="french")
    assert counter.fit_transform(["เ\u0301ก เก"]).shape[1] == len(counter.vocabulary_) == 4


def test_phrase_surface_form_uses_most_frequent_spacing():
    actual = get_surface_forms(["Good!", "good!", "good !", "is it ?"], "phrases")
    assert actual == {"good", "!", "good!", "is", "it", "?", "is it", "it ?"}


def test_character_ngram_surface_form_includes_most_frequent_word():
    long_word = "一二三四五六七八九十" * 3 + "喜欢" + "甲乙丙丁" * 9
    spellings = TermCounter(terms="pieces").fit(["food good good goods the", long_word]).spellings_
    assert [spellings[term] for term in ("[ood ]", "[ foo]", "[ds]", "[ the ]")] == [
        "*ood (good)",
        "foo* (food)",
        "*ds* (goods)",
        "the (the)",
    ]
    example = spellings["[喜欢]"].removeprefix("*喜欢* (").removesuffix(")")
    assert "喜欢" in example and example in long_word and len(example) == 24


def test_character_ngrams_are_capped_for_chinese_and_skip_overlong_tokens():
    assert max(len(term[1:-1]) for term in count_terms("我很喜欢这只猫", "pieces")) == 3
    assert count_terms("oil " + "QUJD" * 100, "pieces") == count_terms("oil", "pieces")


@pytest.mark.parametrize("feature_type", FEATURE_TYPES)
def test_custom_stop_words_apply_to_every_feature_type(feature_type):
    actual = count_terms(
        "E-mail not Oil 我们 mail 们", feature_type, stop_words=["e-mail", "not", "oil", "我们"]
    )
    assert actual == count_terms("mail 们", feature_type)


@pytest.mark.parametrize("feature_type", FEATURE_TYPES)
def test_letters_only_remove_and_language_apply_to_every_feature_type(feature_type):
    assert count_terms("oil2gas! 😍 C++", feature_type, letters_only=True) == count_terms(
        "oil gas c", feature_type
    )
    assert count_terms("oil jo@example.org gas", feature_type, remove="emails") == count_terms(
        "oil gas", feature_type
    )
    spanish = {"language": "spanish"}
    assert count_terms("canción", feature_type, **spanish) == count_terms(
        "cancion", feature_type, **spanish
    )


@pytest.mark.parametrize("feature_type", FEATURE_TYPES[1:])
@pytest.mark.parametrize(
    "unit", ["a", "a.", "+", "a&", "\u0301\u0316", "ก", "เ", "👩\u200d", "\ud83d"]
)
def test_long_repetition_is_tokenized_in_linear_time(feature_type, unit):
    # A quadratic-time pattern would take minutes on these.
    assert set(count_terms("oil", feature_type)) <= set(
        count_terms(f"x{unit * 50_000} oil", feature_type)
    )


def test_words_of_returns_tokens_by_frequency():
    counter = TermCounter(terms="words,pieces").fit(["prices priced prices pricing"])
    assert counter.words_of("price") == [["prices", "priced", "pricing"]]
    with pytest.raises(WekafsError, match="not a word n-gram"):
        counter.words_of("[pri]")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"terms": "words,letters"}, "Unknown feature type 'letters'.*pieces"),
        ({"terms": []}, "one or more of lucene"),
        ({"terms": 50}, "one or more of lucene"),
        ({"terms": "phrases,pieces", "stemmer": "porter"}, "never stemmed"),
        ({"terms": "pieces", "ngrams": 2}, "never span words"),
        ({"terms": "pieces", "stop_words": {"words": "long"}}, "an entry for each of pieces"),
        ({"letters_only": "no"}, "true or false, not 'no'"),
    ],
)
def test_fit_rejects_invalid_options(options, message):
    with pytest.raises(WekafsError, match=message):
        TermCounter(**options).fit(["oil"])


def test_from_terms_rejects_term_of_other_feature_type():
    with pytest.raises(WekafsError, match="'oil' is not a term of pieces"):
        TermCounter.from_terms(["[oil]", "oil"], terms="pieces")


def test_cli_accepts_feature_types_and_explains_with_phrases(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = (f'"oil{symbol} w{n}",{label}\n' for n in range(9) for symbol, label in (",a", "!b"))
    (tmp_path / "in.csv").write_text("text,label\n" + "".join(rows))
    for command in (
        "train in.csv --terms words,phrases -m linear --no-cv -o m.wekafs",
        "predict m.wekafs in.csv --explain",
    ):
        with pytest.raises(SystemExit, match=r"^0$"):
            main(command.split())
    assert load_model("m.wekafs").text_options.terms == ("words", "phrases")
    output = capsys.readouterr().out
    assert "“oil,”" in output and "oil!" in output


@pytest.mark.parametrize(
    ("preset", "feature_type"), [(None, "words"), *((p, "lucene") for p in PRESETS)]
)
def test_presets_use_lucene_feature_type(preset, feature_type):
    (result,) = compare_methods("sample", "linear", preset=preset, folds=2, jobs=1).results
    assert list(result.counts.counter.kinds_) == [feature_type]
