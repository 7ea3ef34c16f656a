"""Python, DuckDB, PostgreSQL and Lucene match the same documents."""

import random
import re
from functools import partial
from unicodedata import category, normalize

import numpy as np
import pytest
from engines import query_duckdb, query_lucene, start_postgresql
from support import require_corpus

from wekafs import Corpus, learn_rules, load_corpus
from wekafs.rules import words
from wekafs.rules.condition import Condition, Literal
from wekafs.rules.matching import match_conditions
from wekafs.rules.words import normalize_words


@pytest.fixture(scope="module")
def query_postgresql():
    with start_postgresql() as run:
        yield run


@pytest.fixture(params=["duckdb", "postgresql", "lucene"])
def engine(request):
    """A function that evaluates conditions on texts by running their exported queries."""
    if request.param == "lucene":
        return lambda texts, conditions: query_lucene(texts, [c.to_lucene() for c in conditions])
    run = query_duckdb if request.param == "duckdb" else request.getfixturevalue("query_postgresql")
    return lambda texts, conditions: run(texts, [c.to_sql() for c in conditions])


def make_condition(*forms):
    return Condition(((Literal(forms),),))


def find_mismatches(engine, texts, conditions):
    expected = match_conditions(conditions, [text or "" for text in texts]).T
    actual = engine(texts, conditions)
    assert expected.shape == actual.shape
    assert expected.any()
    return [(conditions[c].to_text(), texts[t]) for c, t in np.argwhere(expected != actual)[:20]]


# Each form, with matching and nonmatching texts under Unicode's word segmentation rules.
FORM_CASES = [
    (" refund ", ["REFUND!", "a\nrefund\n", "re-refund", "'refund'", "❤️refund😀", "退refund款"],
     ["refunds", "refundé", "érefund", "refund's", "refund.it", "refund_", "refund2", "жrefund"]),
    (" café ", ["CAFÉ", "«café»"], ["cafe", "cafés", "cafe\u0301"]),
    (" cafe\u0301 ", ["CAFE\u0301"], ["café", "cafe"]),
    (" istanbul ", ["İSTANBUL", "Istanbul"], ["ıstanbul"]),
    (" οδοσ ", ["ΟΔΟΣ"], ["οδος"]),
    (" straße ", ["STRAẞE"], ["STRASSE"]),
    (" москва ", ["МОСКВА."], ["москвами"]),
    (" don't ", ["Don't"], ["don’t", "don t", "dont"]),
    (" a_b ", ["A_B"], ["axb", "a b", "a%b"]),
    (" 50 ", ["50%", "$50."], ["500", "1.50", "50,000"]),
    (" u.s ", ["U.S."], ["uxs", "u.s.a"]),
    (" re:oil ", ["Re:Oil"], ["re: oil"]),
    (" or ", ["this OR that"], ["ore"]),
    (' צה"ל ', ['צה"ל.'], ["צה ל"]),
    (" भाषा ", ["हिन्दी भाषा।"], ["भाषाएँ"]),
    (" سلام ", ["سلام، دنیا"], ["السلام"]),
    (" 환불 ", ["환불!"], ["환불을"]),
    (" 退 款 ", ["我要退款。", "退，款", "退_款"], ["退货款", "款退", "退a款", "退😀款", "退©款"]),
    (" oil ", ["oil\u00a0!", "oil™"], ["oil\u202f!"]),
    (" 😡 ", ["bad😡😡", "😡!"], ["😠", "😡\u200d🔥"]),
    (" 👍 ", ["👍 ok"], ["👍🏽"]),
    (" 🇩🇪 ", ["🇩🇪🇫🇷"], ["🇫🇩🇪🇸"]),
    (" カード ", ["そのカードは"], ["カードローン"]),
    ("อร่อย", ["อร่อยมาก", "ไม่อร่อยเลยok", "ก" * 250 + "อร่อย"], ["อร่ อย", "ก" * 252 + "อร่อย"]),
]  # fmt: skip


# The documented cases in which Lucene may differ: an underscore adjacent to katakana, and an
# invisible or isolated mark adjacent to punctuation inside a word.
LUCENE_EXCEPTIONS = re.compile(r"カ\W*_|_\W*カ|[\u00ad\ufe0f่][.,:;'’·\"]|[.,:;'’·\"][\u00ad\ufe0f่]")


def test_word_boundaries_and_case_folding(engine):
    texts = [text for _, matching, nonmatching in FORM_CASES for text in matching + nonmatching]
    conditions = [make_condition(form) for form, _, _ in FORM_CASES]
    assert find_mismatches(engine, texts, conditions) == []
    for condition, (_, matching, nonmatching) in zip(conditions, FORM_CASES, strict=True):
        expected = [True] * len(matching) + [False] * len(nonmatching)
        assert match_conditions([condition], matching + nonmatching).ravel().tolist() == expected, (
            matching
        )


def test_boolean_operators_and_empty_condition(engine):
    a, b, c = ((" oil ", " oils "), (" gas ",), (" corn ",))
    texts = ["oil", "oils gas", "gas", "corn gas", "", None]
    expected = {
        Condition(): "000000",
        Condition(((Literal(a, False),),)): "001111",
        Condition(((Literal(a, False), Literal(c, False)),)): "001011",
        Condition(((Literal(a), Literal(b)),)): "010000",
        Condition(((Literal(a), Literal(b, False)), (Literal(c),))): "100100",
        Condition(((Literal(b, False),), (Literal(c),))): "100111",
    }
    matches = engine(texts, list(expected))
    assert ["".join(map(str, row.astype(int))) for row in matches] == list(expected.values())


def test_engines_agree_on_random_texts(engine, request):
    rng = random.Random(0)
    alphabet = [*"aaAbéÉжЖİ11中文カกา่א__..,:;''’\"%\\-/ \n\t·،！😀\u00ad\u200b\ufe0f", "  "]
    texts = ["".join(rng.choices(alphabet, k=rng.randint(1, 8))) for _ in range(700)]
    if request.node.callspec.id == "lucene":
        texts = [text for text in texts if not LUCENE_EXCEPTIONS.search(text)]
    seen = sorted({word for text in texts for word in normalize_words(text).split()})
    short = [word for word in seen if len(word) < 4 and word.isprintable() and word[0] < "\u0e00"]
    forms = [f" {word} " for word in ["a", "1", "é", "ж", "中", "カ", *rng.sample(short, 20)]]
    assert (
        find_mismatches(
            engine,
            texts,
            [*map(make_condition, forms), make_condition(" 中 文 "), make_condition("กา")],
        )
        == []
    )


def test_word_boundaries_match_lucene_for_common_characters():
    blocks = [(1, 0x2B0), (0x386, 0x482), (0x5D0, 0x5EB), (0x61B, 0x66B), (0x900, 0x971),
              (0xE01, 0xE31), (0x1E00, 0x1F00), (0x2000, 0x203F), (0x20A0, 0x20BB),
              (0x2190, 0x2461), (0x2500, 0x27C0), (0x3000, 0x3021), (0x3041, 0x3097),
              (0x30A1, 0x3100), (0x4E00, 0x4E80), (0xAC00, 0xAC80), (0xFF01, 0xFF9E),
              (0x1F300, 0x1F650)]  # fmt: skip
    characters = [chr(point) for start, stop in blocks for point in range(start, stop)]
    # Combining marks are tested above, and unassigned code points are not characters.
    characters = [
        character for character in characters if category(character) not in ("Cn", "Mn", "Mc")
    ]
    texts = [
        template.format(character)
        for character in characters
        for template in ("{}oil", "oil{}", "oil{}x")
    ]
    assert (
        find_mismatches(lambda t, c: query_lucene(t, ["oil"]), texts, [make_condition(" oil ")])
        == []
    )


def test_word_start_character_classes_are_disjoint():
    all_characters = "".join(map(chr, range(0x30000)))
    classes = (
        words.LETTER,
        words.DIGIT,
        words.IDEOGRAPH,
        words.KATAKANA,
        words.UNSPACED,
        words.PICTOGRAPH,
    )
    matches = [
        character for ranges in classes for character in re.findall(f"[{ranges}]", all_characters)
    ]
    assert len(matches) == len(set(matches))


def test_sql_is_invariant_under_nfc_normalization():
    sql = make_condition(" kåω ", "อร่อย").to_sql()
    assert normalize("NFC", sql) == sql
    assert sql.isprintable()


def test_terms_are_escaped_in_sql_and_lucene(engine):
    payloads = ["x');DROP TABLE t;--", "y'or'a'='a", "z\\' OR 1=1 --", '*:* OR "w', "100%_", "$$;"]
    texts = [f"{payload} n{copy}" for payload in [*payloads, "plain"] for copy in range(4)]
    labels = [f"c{row // 4}" for row in range(len(texts))]
    rules = learn_rules(Corpus(texts, labels), folds=2, stop_words="none")
    assert "y'or'a" in rules["c1"].text
    assert find_mismatches(engine, texts, [rule.condition for rule in rules]) == []


def test_test_set_metrics_match_exported_queries(engine):
    sample = load_corpus()
    train, test = sample.take(range(0, 400, 2)), sample.take(range(1, 400, 2))
    rules = learn_rules(train, test=test)
    for rule, matches in zip(rules, engine(test.texts, [r.condition for r in rules]), strict=True):
        is_positive = np.array(test.labels) == rule.label
        assert rule.precision == pytest.approx(is_positive[matches].mean())
        assert rule.recall == pytest.approx(matches[is_positive].mean())


def test_rules_match_equivalent_spellings_and_emoji(engine):
    markers = {"a": "remboursé", "b": "can't", "c": "😡", "d": "❤"}
    train = Corpus(
        [f"{word} n{n}{label}" for label, word in markers.items() for n in range(4)],
        sorted([*markers] * 4),
    )
    rules = learn_rules(train, folds=2, stop_words="none")
    assert [rule.text for rule in rules] == list(markers.values())
    texts = ["Rembourse\u0301!", "I can’t", "so😡", "❤\ufe0f"]
    conditions = [rule.condition for rule in rules]
    assert (engine(texts, conditions) == np.eye(4)).all()
    assert (match_conditions(conditions, texts) == np.eye(4)).all()


def test_english_rules_match_with_lucene_stop_filter():
    texts = ["it is not in stock", "not in stock at all", "is in stock", "stock is here"] * 2
    rules = learn_rules(Corpus(texts, list("aabb") * 2), folds=2)
    run = partial(query_lucene, stop_words="stop")
    conditions = [rule.condition for rule in rules]
    assert find_mismatches(lambda t, c: run(t, [r.lucene for r in rules]), texts, conditions) == []


@pytest.mark.parametrize("name", ["thai", "emotion"])
def test_engines_agree_on_real_corpora(engine, name):
    corpus = load_corpus(require_corpus(f"short/{name}-train.csv.gz")).take(range(600))
    conditions = [rule.condition for rule in learn_rules(corpus, folds=2)]
    assert find_mismatches(engine, corpus.texts, conditions) == []
