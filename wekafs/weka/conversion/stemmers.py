"""Stemmers as data: Porter's algorithm as substitutions, and any other as a table of suffixes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
lazy import jpype

from wekafs.text.options import TextOptions
from wekafs.text.stemming import stem_words
from wekafs.weka.conversion.normalization import (
    REWRITES_CLASS,
    chain_steps,
    make_substitution,
    to_java_strings,
)
from wekafs.weka.jvm import java_class
from wekafs.weka.jvm.bridge import to_java_array

# Y stands for a y that is a consonant. A tab marks a word that the current step has changed.
_VOWEL, _CONSONANT = "[aeiouy]", "[^aeiouy]"
_SYLLABLE = f"{_CONSONANT}*+{_VOWEL}++{_CONSONANT}"
_MEASURE_1, _MEASURE_2 = f"{_SYLLABLE}.*", f"{_SYLLABLE}{_SYLLABLE}.*"
_SHORT_STEM = f"{_CONSONANT}+{_VOWEL}[^aeiouywxY]"
_STEP_2_SUFFIXES = frozendict(
    ate="ational|(?<!iz)ation|ator",
    tion="(?<!a)tional",
    ence="enci",
    ance="anci",
    ize="izer|ization",
    ble="bli|biliti",
    al="alli|alism|aliti",
    ent="entli",
    e="eli",
    ous="ousli|ousness",
    ive="iveness|iviti",
    ful="fulness",
    log="logi",
)
_STEP_3_SUFFIXES = frozendict({"ic": "icate|iciti|ical", "al": "alize", "": "ative|ful|ness"})
_STEP_4_SUFFIXES = (
    "al|ance|ence|er|ic|able|ible|ant|ement|(?<!e)ment|(?<!m)ent|(?<=[st])ion|ou|ism|ate|iti|ous"
    "|ive|ize"
)


def make_porter_stemmer() -> Any:
    """Return the equivalent of `stem_porter`."""
    return chain_steps(*_make_porter_steps(), unless=r".{0,2}\Z")


@cache
def _make_porter_steps() -> list[Any]:
    def list_rules(suffixes: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        for replacement, alternatives in suffixes.items():
            # The lazy quantifier selects the longest suffix.
            yield rf"^({_MEASURE_1}?)(?:{alternatives})\Z", f"\\1{replacement}\t"
        yield r"\t", ""

    rules = [
        (f"(^|{_VOWEL})y", r"\1Y"),
        (r"(ss|i)es\Z", r"\1"),
        (r"(?<!s)s\Z", ""),
        (rf"^({_MEASURE_1})eed\Z", r"\1ee"),
        (rf"^(.*{_VOWEL}.*)(?:(?<!e)ed|ing)\Z", "\\1\t"),
        (r"(at|bl|iz)\t", r"\1e"),
        (r"([^aeiouylsz\x80-\U0010ffff])\1\t", r"\1"),
        (r"yY\t", "y"),
        (rf"^({_SHORT_STEM})\t", r"\1e"),
        (r"\t", ""),
        (rf"^(.*{_VOWEL}.*)[yY]\Z", r"\1i"),
        *list_rules(_STEP_2_SUFFIXES),
        *list_rules(_STEP_3_SUFFIXES),
        (rf"^({_MEASURE_2})(?:{_STEP_4_SUFFIXES})\Z", r"\1"),
        (rf"^(?!{_SHORT_STEM}e\Z)({_MEASURE_1})e\Z", r"\1"),
        (rf"^(?={_MEASURE_2})(.*l)l\Z", r"\1"),
        ("Y", "y"),
    ]
    return [make_substitution(pattern, replacement) for pattern, replacement in rules]


def make_suffix_table(
    stems: Sequence[str], suffix_rules: Iterable[Sequence[str]], options: TextOptions
) -> Any:
    """Return a stemmer that recognizes the words that `suffix_rules` generate from `stems`.

    A rule is a word ending, and the stem ending that replaces it. It is kept for a stem only if the
    real stemmer maps the generated word back to that stem.
    """
    rules = sorted({("", ""), *map(tuple, suffix_rules)})
    stem_suffixes = {stem_suffix for _, stem_suffix in rules}
    indices_by_suffix = defaultdict(list)
    for index, stem in enumerate(stems):
        for suffix in stem_suffixes.intersection(stem[start:] for start in range(len(stem) + 1)):
            indices_by_suffix[suffix].append(index)
    valid_indices = []
    for word_suffix, stem_suffix in rules:
        indices = indices_by_suffix[stem_suffix]
        words = [stems[index].removesuffix(stem_suffix) + word_suffix for index in indices]
        actual = stem_words(words, options.language, options.stemmer)
        valid = [index for index, stem in zip(indices, actual, strict=True) if stem == stems[index]]
        valid_indices.append(to_java_array(np.array(valid), np.int32))
    return java_class(f"{REWRITES_CLASS}$SuffixTable")(
        to_java_strings(stems),
        *map(to_java_strings, zip(*rules, strict=True)),
        jpype.JInt[:, :](valid_indices),
    )
