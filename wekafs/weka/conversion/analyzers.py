"""Java equivalents of the analyzers in `wekafs.text.analyzers`."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

lazy import jpype

from wekafs.text import tokens
from wekafs.text.analyzers import ANALYZERS
from wekafs.text.feature_extractors import _MAX_CHARACTER_NGRAM, _MAX_OTHER_CLUSTERS
from wekafs.text.options import STEMMED_FEATURE_TYPES, TextOptions
from wekafs.text.suffix_rules import list_stems, uses_snowball
from wekafs.weka.conversion.normalization import (
    chain_steps,
    index_strings,
    make_accent_stripper,
    make_nonprinting_remover,
    make_normalizer,
    make_pattern_remover,
    make_substitution,
    make_text_normalizer,
    to_java_strings,
)
from wekafs.weka.conversion.patterns import make_java_pattern
from wekafs.weka.conversion.stemmers import make_porter_stemmer, make_suffix_table
from wekafs.weka.jvm import java_class

_SHORT_TOKEN = rf"(?=.{{1,{tokens.MAX_WORD_LENGTH}}}\Z)"
_VALID_WORD = rf"{_SHORT_TOKEN}(?![_ ]*+\Z)"
_WHOLE_CLUSTER = rf"(?:{tokens.CLUSTER.pattern})\Z"


def make_analyzers(
    options: TextOptions, vocabulary: list[str], suffix_rules: Iterable[Sequence[str]]
) -> list[Any]:
    """Return an analyzer for each feature type that has terms in `vocabulary`."""
    if uses_snowball(options):
        stemmer = make_suffix_table(list_stems(options, vocabulary), suffix_rules, options)
    else:
        stemmer = chain_steps() if options.stemmer == "none" else make_porter_stemmer()
    return [
        _make_analyzer(options, feature_type, stemmer)
        for feature_type, columns in options.get_columns_by_feature_type(vocabulary).items()
        if len(columns)
    ]


def _make_analyzer(options: TextOptions, feature_type: str, stemmer: Any) -> Any:
    analyzer = _make_token_analyzer(options, feature_type, stemmer)
    if feature_type == "pieces":
        word_analyzer, analyzer = analyzer, _make_token_analyzer(options, feature_type, stemmer)
        if options.letters_only or options.stop_words[feature_type]:
            analyzer.prefilter = word_analyzer
        analyzer.tokenizer = make_java_pattern(r"[^ \n]+")
        analyzer.validToken = make_java_pattern(f"{_SHORT_TOKEN}|.*?{tokens.UNSPACED.pattern}")
        analyzer.stopWords, analyzer.stopSequences = index_strings([]), jpype.JString[:, :](0)
        analyzer.usesCharacters, analyzer.maxLength = True, _MAX_CHARACTER_NGRAM
    analyzer.opening, analyzer.closing = options.get_delimiters(feature_type)
    # As in `ChunkEncoder`, each whitespace-delimited chunk gets a line of its own.
    analyzer.normalizer = chain_steps(
        make_pattern_remover(options.remove, make_normalizer()),
        make_substitution(re.compile(r"\s+"), "\n"),
        make_normalizer(),
    )
    return analyzer


def _make_token_analyzer(options: TextOptions, feature_type: str, stemmer: Any) -> Any:
    analyzer = java_class("weka.core.TermAnalyzer")()
    is_lucene, letters_only = feature_type == "lucene", options.letters_only
    analyzer.maxLength = options.get_max_word_count(feature_type)
    analyzer.validToken = make_java_pattern(_get_valid_token_pattern(feature_type, letters_only))
    if is_lucene:
        tokenizer = tokens._LUCENE_LETTERS if letters_only else tokens._LUCENE_TOKENS
        analyzer.cleaner = chain_steps()
    else:
        tokenizer = tokens.ALL_LETTERS if letters_only else tokens.ALL_TOKENS
        folding = [make_text_normalizer()] if options.compatibility_folding else []
        analyzer.cleaner = chain_steps(*folding, make_nonprinting_remover())
        analyzer.cluster = make_java_pattern(tokens.CLUSTER)
        analyzer.maxLength = max(analyzer.maxLength, _MAX_OTHER_CLUSTERS)
    analyzer.tokenizer = make_java_pattern(tokenizer)
    stripping = [] if options.language == "english" else [make_accent_stripper()]
    analyzer.accentFolder = chain_steps(*stripping, unless=None if is_lucene else _WHOLE_CLUSTER)
    if feature_type == "words":
        # A suffix table knows only stems without skin tones, and Porter's rules see the skin tone.
        steps = [stemmer, make_substitution(tokens.SKIN_TONE)]
        stemmer = chain_steps(
            *(steps[::-1] if uses_snowball(options) else steps),
            unless=rf"{tokens.NAME.pattern}\Z|{tokens.CLUSTER.pattern}",
        )
    analyzer.stemmer = stemmer if feature_type in STEMMED_FEATURE_TYPES else chain_steps()
    python_analyzer = ANALYZERS[feature_type](options, feature_type)
    analyzer.stopWords = index_strings(sorted(python_analyzer._stop_words))
    sequences = chain.from_iterable(python_analyzer._stop_sequences.values())
    analyzer.stopSequences = jpype.JString[:, :](list(map(to_java_strings, sequences)))
    return analyzer


def _get_valid_token_pattern(feature_type: str, letters_only: bool) -> str:
    """Return a pattern that matches the start of each token that the analyzer accepts."""
    if feature_type == "lucene":
        return _VALID_WORD
    if feature_type == "words":
        start = tokens.LETTER if letters_only else tokens.WORD_OR_EMOJI
        return f"{_VALID_WORD}(?:{start.pattern})"
    return rf"{_SHORT_TOKEN}(?![ \u200c\u200d])(?:{tokens.LETTER.pattern if letters_only else ''})"
