"""Validated text options, and the delimiters that identify a term's feature type."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import compress
from operator import itemgetter
from typing import Any

import numpy as np

from wekafs.errors import WekafsError, check_choice
from wekafs.text.ngram_trie import get_code_points

FEATURE_TYPES = ("lucene", "words", "phrases", "pieces")
#: The feature types that use a stemmer and a stop list by default.
STEMMED_FEATURE_TYPES = ("lucene", "words")
MAX_NGRAMS = 10


def parse_feature_types(terms: Any) -> tuple[str, ...]:
    """Return the distinct feature types in `terms`, a list or a comma-separated string."""
    entries = list(terms) if isinstance(terms, list | tuple) else [terms]
    if not entries or not all(isinstance(entry, str) for entry in entries):
        raise WekafsError(
            f"`terms` must be one or more of {', '.join(FEATURE_TYPES)}, not {terms!r}."
        )
    names = [name.strip() for entry in entries for name in entry.split(",")]
    for name in names:
        check_choice("feature type", name, FEATURE_TYPES)
    return tuple(dict.fromkeys(names))


@dataclass(frozen=True)
class TextOptions:
    """The validated parameters of `TermCounter`, with the stop words of each feature type.

    The field names are keys of the model file. `compatibility_folding` selects `fold_text`. It is
    no parameter: it is False only for model files of versions 1 to 3.
    """

    terms: tuple[str, ...]
    language: str
    stop_words: Mapping[str, tuple[str, ...]] = field(hash=False)
    stemmer: str
    letters_only: bool
    remove: frozenset[str]
    ngrams: int
    compatibility_folding: bool = False

    def to_json_dict(self) -> dict[str, Any]:
        """Return the parameters as JSON types. ``stop_words`` is a dict if the lists differ."""
        stop_lists = {name: list(self.stop_words[name]) for name in self.terms}
        first_list = stop_lists[self.terms[0]]
        is_shared = all(words == first_list for words in stop_lists.values())
        parameters = {k: v for k, v in vars(self).items() if k != "compatibility_folding"}
        return parameters | {
            "terms": list(self.terms),
            "stop_words": first_list if is_shared else stop_lists,
            "remove": sorted(self.remove),
        }

    def get_max_word_count(self, feature_type: str) -> int:
        """Return the maximum number of words in a term of `feature_type`."""
        return {"phrases": max(2, self.ngrams), "pieces": 1}.get(feature_type, self.ngrams)

    def get_delimiters(self, feature_type: str) -> tuple[str, str]:
        """Return the characters that enclose a term of `feature_type`. No stem starts with one."""
        if feature_type == "lucene" and "words" in self.terms:
            return "<", ">"
        return {"phrases": ('"', '"'), "pieces": ("[", "]")}.get(feature_type, ("", ""))

    def get_columns_by_feature_type(self, terms: Collection[str]) -> dict[str, np.ndarray]:
        """Return the indices in `terms` of each feature type. Raise if a term belongs to none."""
        first, last = (get_code_points("".join(map(itemgetter(i), terms))) for i in (0, -1))
        has_content = np.fromiter(map(len, terms), dtype=np.intp) > 2
        masks = {}
        for name in self.terms:
            opening, closing = self.get_delimiters(name)
            if opening:
                masks[name] = (first == ord(opening)) & (last == ord(closing)) & has_content
            else:
                masks[name] = ~np.isin(first, get_code_points('"[<'))
        for invalid in compress(terms, (~np.any(list(masks.values()), axis=0)).tolist()):
            raise WekafsError(f"{invalid[:40]!r} is not a term of {' or '.join(self.terms)}.")
        return {name: np.flatnonzero(mask) for name, mask in masks.items()}
