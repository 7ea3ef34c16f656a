import gzip

import pytest

from wekafs import WekafsError, load_corpus
from wekafs.corpus import stream_documents

ROWS = "1,0,1,1\n0,1,0,0\n{0 1,1 1,3 1}\n"


def write_matrix(directory, relation="shop", name="shop.arff", rows=ROWS, attribute_type="{0,1}"):
    header = "".join(
        f"@attribute {attribute} {attribute_type}\n"
        for attribute in ["tech", "oil", "rain", "billing"]
    )
    content = f"@relation '{relation}'\n{header}@data\n{rows}".encode()
    (directory / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return directory / name


def write_mulan_xml(path, body):
    path.write_text(f'<labels xmlns="http://mulan.sourceforge.net/labels">{body}</labels>')


@pytest.mark.parametrize("attribute_type", ["{0,1}", "numeric"])
@pytest.mark.parametrize(
    ("relation", "labels", "terms"),
    [
        ("shop: -C 2", [("tech",), ("oil",), ("oil", "tech")], ["rain", "billing"]),
        ("shop: -C -2 -split 50", [("billing", "rain"), (), ("billing",)], ["tech", "oil"]),
        ("shop: -C 1", ["1", "0", "1"], ["oil", "rain", "billing"]),
    ],
)
def test_meka_relation_option_declares_labels(tmp_path, relation, labels, terms, attribute_type):
    corpus = load_corpus(write_matrix(tmp_path, relation, attribute_type=attribute_type))
    assert (corpus.labels, corpus.terms) == (labels, terms)


@pytest.mark.parametrize("relation", ["shop-weka.Filter-C2-R1", "shop-Wrapper -B SMO -- -C 2.0"])
def test_filter_options_in_relation_declare_no_labels(tmp_path, relation):
    assert load_corpus(write_matrix(tmp_path, relation)).terms == ["tech", "oil", "rain"]


@pytest.mark.parametrize("xml", ["shop.xml", "labels.XML"])
def test_mulan_xml_overrides_relation(tmp_path, xml):
    write_mulan_xml(
        tmp_path / xml,
        '<label name="tech"><!-- <label name="oil"/> --><label name="billing"/></label>',
    )
    (tmp_path / "other.xml").write_text("<not closed")
    corpus = load_corpus(write_matrix(tmp_path, "shop: -C 3", "shop-train.arff.gz"))
    assert corpus.labels == [("billing", "tech"), (), ("billing", "tech")]
    assert corpus.terms == ["oil", "rain"]
    assert corpus.matrix.toarray().tolist() == [[0, 1], [1, 0], [1, 0]]


def test_label_without_positive_rows_is_declared(tmp_path):
    assert load_corpus(write_matrix(tmp_path, "a: -C 2", rows="1,0,1,1\n")).classes == [
        "oil",
        "tech",
    ]


def test_reversed_binary_declaration_is_decoded(tmp_path):
    path = tmp_path / "a.arff"
    header = "@attribute a {1,0}\n@attribute b {0,1}\n@attribute oil numeric\n"
    path.write_text(f"@relation 'a: -C 2'\n{header}@data\n1,0,2\n0,1,3\n")
    assert load_corpus(path).labels == [("a",), ("b",)]


def test_other_labels_are_excluded_from_terms(tmp_path):
    corpus = load_corpus(write_matrix(tmp_path, "shop: -C 2"), label="oil")
    assert (corpus.labels, corpus.terms) == (["0", "1", "1"], ["rain", "billing"])


def test_label_attributes_do_not_count_as_terms(tmp_path):
    header = "".join(f"@attribute l{i:03} {{0,1}}\n" for i in range(120))
    rows = "{1 1,7 1,120 'Oil rose today'}\n{120 'Rain at last'}\n"
    path = tmp_path / "a.arff"
    path.write_text(f"@relation 'a: -C 120'\n{header}@attribute story string\n@data\n{rows}")
    corpus = load_corpus(path)
    assert (corpus.texts, corpus.labels) == (
        ["Oil rose today", "Rain at last"],
        [("l001", "l007"), ()],
    )
    assert (len(corpus.classes), corpus.text_columns) == (120, ("story",))
    assert [text for text, _ in stream_documents(path)] == corpus.texts


@pytest.mark.parametrize(
    ("arguments", "xml", "message"),
    [
        ({"relation": "a: -C 4"}, None, "there are only 4 attributes"),
        ({"relation": "a: -C 2", "rows": "1,0,1,1\n0,?,1,1\n"}, None, "Row 2 .* the label 'oil'"),
        ({"relation": "a: -C 2", "attribute_type": "{0,1,2}"}, None, "must be declared as {0,1}"),
        ({}, '<label name="tech"/><label name="ship"/>', "not attributes of shop.arff: 'ship'"),
        ({}, '<label name="tech">', "not valid XML"),
    ],
)
def test_invalid_label_declaration_raises(tmp_path, arguments, xml, message):
    if xml:
        write_mulan_xml(tmp_path / "shop.xml", xml)
    with pytest.raises(WekafsError, match=message):
        load_corpus(write_matrix(tmp_path, **arguments))


@pytest.mark.parametrize(
    ("header", "row", "label"),
    [
        (["sky {a,b,c}", "tide real", "play {no,yes}"], "a,1,yes", "play"),
        (["topic {a,b}", "oil {0,1}", "rain {0,1}"], "a,1,0", "topic"),
        (["topic {a,b}", "oil real", "rain {0,1}"], "{1 2}", "topic"),
        (["topic {a,b}", "oil real", "rain real"], "a,1,0", "topic"),
        (["maker {a,b}", "speed real", "class real"], "a,1,0", None),
    ],
)
def test_class_is_last_attribute_except_in_term_matrix(tmp_path, header, row, label):
    path = tmp_path / "a.arff"
    path.write_text("\n@attribute ".join(["@relation a", *header]) + f"\n@data\n{row}\n")
    if label is None:
        with pytest.raises(WekafsError, match="predicts classes, not numbers"):
            load_corpus(path)
    else:
        assert load_corpus(path).label_column == label


@pytest.mark.parametrize("repeat_count", [1, 4])
def test_multiword_nominal_values_are_texts_unless_repeated(tmp_path, repeat_count):
    values = ["'no account at this bank'", "'an account in the red'"]
    header = f"@attribute state {{{','.join(values)}}}\n@attribute class {{a,A}}\n"
    rows = f"{values[0]},a\n{values[1]},A\n" * repeat_count
    (tmp_path / "a.arff").write_text(f"@relation a\n{header}@data\n{rows}")
    corpus = load_corpus(tmp_path / "a.arff")
    assert (corpus.terms, len(corpus.classes)) == (
        (["state"], 2) if repeat_count > 1 else (None, 1)
    )
