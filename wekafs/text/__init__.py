"""Tokenization, term counting and term weighting."""

lazy from wekafs.text.counter import TermCounter
lazy from wekafs.text.options import FEATURE_TYPES
lazy from wekafs.text.patterns import REMOVABLE_PATTERNS
lazy from wekafs.text.stemming import LANGUAGES, STEMMERS
lazy from wekafs.text.stop_words import STOP_LISTS
lazy from wekafs.text.vocabulary import training_columns
lazy from wekafs.text.weighter import TermWeighter
lazy from wekafs.text.weights import WEIGHTINGS

__all__ = [
    "FEATURE_TYPES",
    "LANGUAGES",
    "REMOVABLE_PATTERNS",
    "STEMMERS",
    "STOP_LISTS",
    "WEIGHTINGS",
    "TermCounter",
    "TermWeighter",
    "training_columns",
]
