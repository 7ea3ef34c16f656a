"""`embed` and `auto:embed=`, with the real all-MiniLM-L6-v2."""

import json
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from report_support import run_cli, write_corpus_csv
from sklearn.base import clone
from support import skip_or_fail

import wekafs
from wekafs import Corpus, WekafsError
from wekafs.features import embedding
from wekafs.features.embedding import DEFAULT_ENCODER

WORDS = {
    "animal": "dog cat horse cow sheep goat rabbit tiger lion wolf bear monkey zebra camel mouse",
    "food": "bread pizza pasta rice soup salad cake cheese noodles sandwich pie stew curry egg jam",
    "vehicle": "car bus truck train bicycle tram van taxi scooter boat ship plane lorry jeep ferry",
}
# No word is in two documents, so terms are uninformative.
CORPUS = Corpus(
    [word for words in WORDS.values() for word in words.split()],
    [label for label in WORDS for _ in range(15)],
)
UNSEEN_WORDS, EXPECTED_LABELS = ["elephant", "lasagne", "motorcycle"], list(WORDS)
COMBINED_METHOD = f"auto:embed={DEFAULT_ENCODER}"


@pytest.fixture(scope="module")
def encoder():
    if find_spec("sentence_transformers") is None:
        skip_or_fail("needs sentence-transformers, from the extra called embed")
    return embedding.Encoder.from_name(DEFAULT_ENCODER)


def test_embeddings_generalize_to_unseen_words_and_are_computed_once(encoder, monkeypatch):
    encoded, encode = [], embedding._encode_texts
    monkeypatch.setattr(
        embedding,
        "_encode_texts",
        lambda name, texts, *args: encoded.extend(texts) or encode(name, texts, *args),
    )
    terms, embedding_only, combined = wekafs.compare_methods(
        CORPUS, ["linear", "embed", COMBINED_METHOD], folds=3
    ).results
    assert terms.measures["accuracy"] < 0.5
    assert min(embedding_only.measures["accuracy"], combined.measures["accuracy"]) > 0.8
    assert sorted(text for text in encoded if text != embedding._PROBE) == sorted(CORPUS.texts)
    assert embedding_only.terms == 384 and "embeddings" in next(iter(embedding_only.choices))


@pytest.mark.parametrize("method", ["embed", COMBINED_METHOD])
def test_estimator_command_and_saved_model_agree(encoder, method, capsys, tmp_path):
    fitted = clone(wekafs.make_method(method)).fit(CORPUS.texts, CORPUS.labels)
    assert fitted.predict(UNSEEN_WORDS).tolist() == EXPECTED_LABELS
    wekafs.save_model(fitted, tmp_path / "saved")
    (tmp_path / "new.txt").write_text("\n".join(UNSEEN_WORDS))
    corpus = write_corpus_csv(CORPUS, tmp_path / "things.csv")
    assert (
        run_cli(capsys, "train", corpus, "-m", method, "--folds", 3, "-o", tmp_path / "trained")[0]
        == 0
    )
    for name in ("saved", "trained"):
        assert wekafs.load_model(tmp_path / name).encoder.name == DEFAULT_ENCODER
        out = run_cli(
            capsys,
            "predict",
            tmp_path / name,
            tmp_path / "new.txt",
            "--json",
            "--explain",
            "--abstain",
        )[1]
        assert [item["label"] for item in json.loads(out)["predictions"]] == EXPECTED_LABELS


def test_prompt_precedes_each_text_and_is_stored(encoder, tmp_path):
    estimator = wekafs.Embed(prompt="query: ").fit(CORPUS.texts, CORPUS.labels)
    wekafs.save_model(estimator, tmp_path / "m")
    actual = wekafs.load_model(tmp_path / "m").encoder.encode(["cat"]).matrix
    np.testing.assert_allclose(actual, encoder.encode(["query: cat"]).matrix, atol=1e-5)


def test_model_rejects_different_encoder_and_never_downloads(encoder, tmp_path, monkeypatch):
    model = wekafs.train_model(CORPUS, "embed", cv=False, out=tmp_path / "m").model
    embedding._load_local_model(DEFAULT_ENCODER).save(str(tmp_path / "moved"))
    assert (
        wekafs.load_model(tmp_path / "m", encoder=tmp_path / "moved").predict(UNSEEN_WORDS).tolist()
        == EXPECTED_LABELS
    )

    other = replace(encoder, probe=np.roll(encoder.probe, 1))
    wekafs.save_model(replace(model, encoder=other), tmp_path / "other")
    for options in ({}, {"encoder": tmp_path / "moved"}):
        with pytest.raises(WekafsError, match="produces different embeddings"):
            wekafs.load_model(tmp_path / "other", **options).predict(UNSEEN_WORDS)

    monkeypatch.setattr(embedding, "_download_if_missing", None)
    with pytest.raises(WekafsError, match="not on this machine"):
        replace(model, encoder=replace(encoder, name="nobody/nothing")).predict(UNSEEN_WORDS)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (f"{COMBINED_METHOD},k=5", {}, "takes no k"),
        ("embed:model=3", {}, "hub name or a directory"),
        ("embed:ngrams=2", {}, "reads no terms"),
        ("embed", {"ngrams": 2}, "would not be used"),
        ("top+embed", {}, "cannot be combined"),
        ("embed:model=absent", {}, r"pip install .*\[embed\]"),
    ],
)
def test_invalid_parameters_and_missing_extra_raise(method, options, message, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(WekafsError, match=message):
        wekafs.compare_methods(CORPUS, method, **options)
