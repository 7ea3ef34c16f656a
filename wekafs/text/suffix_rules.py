"""Summarize a Snowball stemmer as suffix rules, for a converted model, which has no stemmer."""

from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from operator import eq

from wekafs.text.analyzers import ANALYZERS
from wekafs.text.options import STEMMED_FEATURE_TYPES, TextOptions
from wekafs.text.token_encoding import ChunkEncoder


def uses_snowball(options: TextOptions) -> bool:
    """Return whether any feature type has a stemmer other than Porter's."""
    is_stemmed = not set(options.terms).isdisjoint(STEMMED_FEATURE_TYPES)
    return is_stemmed and options.stemmer == "auto" and options.language != "english"


def list_stems(options: TextOptions, vocabulary: list[str]) -> list[str]:
    """Return the distinct stems in the terms of `vocabulary`, sorted."""
    stems: set[str] = set()
    for feature_type, columns in options.get_columns_by_feature_type(vocabulary).items():
        opening, closing = options.get_delimiters(feature_type)
        for column in columns.tolist() if feature_type in STEMMED_FEATURE_TYPES else ():
            stems.update(vocabulary[column].removeprefix(opening).removesuffix(closing).split(" "))
    return sorted(stems)


def learn_suffix_rules(
    texts: Iterable[str], options: TextOptions, vocabulary: list[str]
) -> list[list[str]]:
    """Return the pairs [word ending, stem ending] by which the words of `texts` become stems.

    A rule that only one word uses is omitted, unless that word's stem is in `vocabulary`. The list
    is empty unless `uses_snowball`.
    """
    if not uses_snowball(options):
        return []
    _, lines = ChunkEncoder(options.remove).encode_texts(list(texts))
    known_stems = set(list_stems(options, vocabulary))
    votes: Counter[tuple[str, str]] = Counter()
    for feature_type in set(options.terms).intersection(STEMMED_FEATURE_TYPES):
        analyzer = ANALYZERS[feature_type](options, feature_type)
        tokens = list(set(analyzer.split_tokens(lines)))
        forms, stems = analyzer._fold_accents(tokens), analyzer.stem_tokens(tokens)
        for form, stem in set(zip(forms, stems, strict=True)):
            if stem:
                split = sum(takewhile(bool, map(eq, form, stem, strict=False)))
                votes[form[split:], stem[split:]] += 1 + (stem in known_stems)
    return sorted([*rule] for rule, count in votes.items() if count > 1)
