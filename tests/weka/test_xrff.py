"""XRFF files, which Weka's loader reads."""

import gzip

import pytest

import wekafs
from wekafs.errors import WekafsError

TEMPLATE = """<?xml version="1.0" encoding="utf-8"?>{doctype}
<dataset name="mail" version="3.9.7"><header><attributes>
<attribute class="yes" name="kind" type="nominal">
<labels><label>spam</label><label>ham</label></labels></attribute>
<attribute name="x" type="{type}"/>
<attribute name="urgent" type="nominal">
<labels><label>a</label><label>b</label></labels></attribute>
</attributes></header><body><instances>
<instance weight="2"><value>spam</value><value>{value}</value><value>b</value></instance>
<instance><value>ham</value><value>{other_value}</value><value>a</value></instance>
</instances></body></dataset>"""


def test_a_table_keeps_its_class_order_weights_and_precision(tmp_path):
    path = tmp_path / "table.xrff.gz"
    content = TEMPLATE.format(doctype="", type="numeric", value=1.2345678912e-9, other_value=3)
    path.write_bytes(gzip.compress(content.encode()))
    corpus = wekafs.load_corpus(path)
    assert (corpus.label_column, corpus.class_order) == ("kind", ("spam", "ham"))
    assert corpus.matrix.toarray().tolist() == [[1.2345678912e-9, 1], [3, 0]]
    assert corpus.weights == [2, 1]


def test_texts_keep_their_characters(tmp_path):
    path, texts = tmp_path / "mail.xrff", ["it's 50% off,\nสวัสดี {now}", "see you at the café"]
    content = TEMPLATE.format(doctype="", type="string", value=texts[0], other_value=texts[1])
    path.write_text(content, encoding="utf-8")
    assert wekafs.load_corpus(path, text="x", label="kind").texts == texts


def test_an_external_entity_and_invalid_xml_are_rejected(tmp_path):
    path, entity_path = tmp_path / "mail.xrff", tmp_path / "entity.txt"
    entity_path.write_text("included text")
    doctype = f'<!DOCTYPE dataset [<!ENTITY other SYSTEM "{entity_path.as_uri()}">]>'
    external = TEMPLATE.format(doctype=doctype, type="string", value="&other;", other_value="b")
    for content in (external, "<dataset>", "<html/>"):
        path.write_text(content)
        with pytest.raises(WekafsError, match=r"Cannot read .*mail\.xrff as XRFF"):
            wekafs.load_corpus(path)
