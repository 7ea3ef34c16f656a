import numpy as np
import pytest
from model2vec import StaticModel

import wekafs
from wekafs import Auto, Corpus, WekafsError, compare_methods, load_model, make_method, save_model
from wekafs.features import static_vectors
from wekafs.features.static_vectors import StaticVectors, is_static_model
from wekafs.methods.auto import feature_selection

SAMPLE = wekafs.load_corpus("sample")
SENTIMENT_TEXTS = ["a great film", "a lovely film", "a terrible film", "a dreadful film"]
SENTIMENT_LABELS = ["up", "up", "down", "down"]


def make_random_corpus(seed, document_count=90):
    """Return texts of random words. Each class prefers words with another first letter."""
    random = np.random.default_rng(seed)

    def make_word(label):
        letters = random.choice(list("abcdeséñ"), random.integers(1, 5))
        return label * (random.random() < 0.4) + "".join(letters)

    labels = random.choice(list("abc"), document_count).tolist()
    texts = [" ".join(make_word(label) for _ in range(random.integers(1, 9))) for label in labels]
    return Corpus(texts, labels)


@pytest.mark.parametrize(("seed", "embed"), [(0, None), (1, None), (2, "english")])
def test_fold_scores_equal_those_of_the_table(seed, embed):
    # A fold scores unseen tokens through the corpus's projections, and the table by its n-grams.
    corpus = make_random_corpus(seed)
    experiment = wekafs.study.experiment.Experiment([corpus], [Auto(embed=embed)], {})
    (method,) = experiment.get_methods(experiment.dataset)
    dataset = experiment.dataset.get_training_set(method.text_options)
    fitted = method.fit(dataset[np.arange(60)])
    actual = fitted.classifier.compute_scores(fitted.transform(dataset.features[60:]))
    auto = Auto(embed=embed).fit(corpus.texts[:60], corpus.labels[:60])
    assert actual == pytest.approx(auto.decision_function(corpus.texts[60:]), abs=1e-3)


def test_fitted_attributes_reproduce_scores_of_known_tokens():
    corpus = make_random_corpus(0)
    auto = Auto().fit(corpus.texts, corpus.labels)
    texts = [" ".join(reversed(text.split())) for text in corpus.texts]
    X = auto.weights_.apply(auto.counter_.transform(texts))
    assert auto.model_.compute_scores(X) == pytest.approx(auto.decision_function(texts), abs=1e-4)
    assert auto.model_.weights.shape == (3, len(auto.get_feature_names_out()))


def test_vectors_score_unseen_words_without_an_encoder(tmp_path, monkeypatch):
    save_model(Auto(embed="english").fit(SENTIMENT_TEXTS, SENTIMENT_LABELS), tmp_path / "model")
    monkeypatch.setattr(static_vectors, "_load_model", None)
    predictions = load_model(tmp_path / "model").classify(["superb", "awful"], explain=True)
    assert predictions.labels.tolist() == ["up", "down"]
    assert predictions.words == [["superb"], ["awful"]]


def test_plain_auto_loads_no_vectors(monkeypatch):
    monkeypatch.setattr(static_vectors, "_fetch_files", None)
    assert Auto().fit(SENTIMENT_TEXTS, SENTIMENT_LABELS).score(["great"], ["up"]) == 1


def test_token_vector_is_the_sum_of_its_subword_embeddings():
    vectors, tokens = StaticVectors.from_name("english"), ["film", "unfilmable", "!"]
    subwords = StaticModel.from_pretrained(vectors.directory).encode_as_sequence(tokens)
    assert len(subwords[1]) > 1
    expected = np.array([embeddings.sum(axis=0) for embeddings in subwords])
    assert vectors.embed_tokens(tokens) == pytest.approx(expected, abs=1e-4)


def test_directory_of_a_static_model_is_folded_into_the_table(tmp_path):
    directory = StaticVectors.from_name("english").directory
    StaticModel.from_pretrained(directory, dimensionality=32).save_pretrained(tmp_path)
    assert is_static_model(tmp_path)
    model = Auto(embed=tmp_path).fit(SENTIMENT_TEXTS, SENTIMENT_LABELS).to_model()
    assert model.encoder is None and "superb" in model.terms
    (tmp_path / "damaged").mkdir()
    (tmp_path / "modules.json").copy_into(tmp_path / "damaged")
    with pytest.raises(WekafsError, match="Cannot load the static vectors"):
        Auto(embed=tmp_path / "damaged").fit(SENTIMENT_TEXTS, SENTIMENT_LABELS)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("auto:embed=english,terms=words", "without `terms`"),
        ("embed:model=english", "Write auto:embed=english"),
        ("auto:embed=english,k=5", "takes no k"),
        ("auto:prompt=query", "only to a sentence encoder"),
        ("auto:terms=tokens", "feature type"),
    ],
)
def test_invalid_combinations_raise(name, message):
    with pytest.raises(WekafsError, match=message):
        make_method(name)


def test_term_limit_bounds_the_table(monkeypatch):
    monkeypatch.setattr(feature_selection, "_MIN_TERM_LIMIT", 200)
    monkeypatch.setattr(feature_selection, "_MODEL_BYTES", 0)
    corpus = make_random_corpus(0, 300)
    auto = Auto(embed="english").fit(corpus.texts, corpus.labels)
    table = auto.to_model().featurizer
    assert len(table.ngrams) == 200 and len(table.pairs) <= 200
    assert len(table.tokens) < len(auto.counter_.tokens)
    assert auto.score(corpus.texts, corpus.labels) > 0.6


def test_shuffled_labels_score_at_chance_with_vectors_and_columns():
    random = np.random.default_rng(0)
    features = {"price": list(map(str, random.random(400))), "topic": SAMPLE.labels}
    labels = random.permutation(["a", "b"] * 200).tolist()
    corpus = Corpus([text[:100] for text in SAMPLE.texts], labels, features=features)
    (result,) = compare_methods(corpus, "auto:embed=english", folds=3).results
    # The standard error on 400 documents is 0.025.
    assert result.measures["accuracy"] == pytest.approx(0.5, abs=0.075)


@pytest.mark.parametrize(
    ("name", "is_multilabel"), [("auto", False), ("auto", True), ("auto:k=5", False)]
)
def test_feature_column_decides_when_the_text_is_noise(name, is_multilabel):
    prices = np.random.default_rng(0).choice([5, 10, 20, 60, 70, 90], 90)
    labels = np.where(prices > 40, "high", "low").tolist()
    labels = [[label] for label in labels] if is_multilabel else labels
    features = {"price": [f"${price}" for price in prices], "constant": ["x"] * 90}
    corpus = Corpus(make_random_corpus(0).texts, labels, features=features)
    model = wekafs.train_model(corpus, name, cv=False).model
    new_features = {"price": ["$7", "$80"], "constant": ["", "y"]}
    predictions = model.classify(["ab", "ab"], features=new_features, explain=True)
    assert np.ravel(predictions.labels).tolist() == ["low", "high"]
    assert predictions.words[1][0].startswith("price > ")
