"""Surface forms of terms, for display. They are computed on demand, as there may be millions."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from wekafs.text.token_encoding import TokenEncoder
from wekafs.text.tokens import UNSPACED, strip_accents

# The example word of a character n-gram is cropped to this many characters.
_MAX_EXAMPLE_LENGTH = 24
_CHARACTER_NGRAM_FORM = re.compile(r"\S+ \((\S+)\)")


@dataclass(frozen=True, eq=False)
class TokensByStem:
    """The tokens of each stem ID and their frequencies, in CSR layout."""

    tokens: list[str]
    counts: np.ndarray
    indptr: np.ndarray

    @classmethod
    def from_encoder(cls, encoder: TokenEncoder, chunk_counts: np.ndarray) -> Self:
        counts, tokens = encoder.count_tokens(chunk_counts), list(encoder.token_index.ids)
        order = np.flatnonzero(counts)
        order = order[np.argsort(encoder.stem_by_token[order], kind="stable")]
        indptr = encoder.stem_by_token[order].searchsorted(np.arange(len(encoder.stem_index) + 1))
        return cls([tokens[token_id] for token_id in order.tolist()], counts[order], indptr)

    def __getitem__(self, stem_id: int) -> list[str]:
        """Return the stem's tokens by descending frequency, with ties in lexicographic order."""
        span = slice(*self.indptr[stem_id : stem_id + 2].tolist())
        ranked = sorted(zip((-self.counts[span]).tolist(), self.tokens[span], strict=True))
        return [token for _, token in ranked]

    @cached_property
    def most_frequent(self) -> list[str]:
        """The most frequent token of each stem, or "" for a stem without tokens."""
        keys = list(zip((-self.counts).tolist(), self.tokens, strict=True))
        spans = pairwise(self.indptr.tolist())
        return [min(keys[start:end])[1] if start < end else "" for start, end in spans]

    def count_stems(self) -> np.ndarray:
        return np.diff(np.append(0, np.cumsum(self.counts))[self.indptr])


@dataclass(frozen=True, eq=False)
class WordNgramFormatter:
    """Joins the tokens of a word n-gram with spaces, except where most occurrences have none.

    `nodes` has one entry per term, and the other arrays one per trie node.
    """

    tokens_by_stem: TokensByStem
    nodes: np.ndarray
    parents: np.ndarray
    stem_ids: np.ndarray
    is_adjacent: np.ndarray
    #: Lucene's tokenizer skips punctuation, so tokens marked as adjacent may have some in between.
    skips_punctuation: bool

    def format_term(self, index: int, term: str) -> str:
        text = ""
        for node in self._get_path(index):
            token = self.tokens_by_stem.most_frequent[self.stem_ids.item(node)]
            omit_space = self.is_adjacent.item(node) and (
                not self.skips_punctuation or (UNSPACED.match(text[-1:]) and UNSPACED.match(token))
            )
            text += token if omit_space or not text else f" {token}"
        return text

    def get_tokens(self, index: int) -> list[list[str]]:
        """Return the tokens of each stem in term number `index`."""
        return [self.tokens_by_stem[self.stem_ids[node]] for node in self._get_path(index)]

    def _get_path(self, index: int) -> list[int]:
        path = [self.nodes.item(index)]
        while (parent := self.parents.item(path[-1])) >= 0:
            path.append(parent)
        return path[::-1]


@dataclass(frozen=True, eq=False)
class CharacterNgramFormatter:
    """Formats a character n-gram with wildcards and its most frequent word: ``*ood (good)``."""

    tokens_by_stem: TokensByStem
    example_stem_ids: np.ndarray

    def format_term(self, index: int, term: str) -> str:
        ngram = term[1:-1]
        word = self.tokens_by_stem.most_frequent[self.example_stem_ids.item(index)]
        if len(word) > _MAX_EXAMPLE_LENGTH:
            offset = f" {word} ".find(ngram)
            if offset < 0:
                offset = f" {strip_accents(word)} ".find(ngram)
            margin = (_MAX_EXAMPLE_LENGTH - len(ngram)) // 2
            start = min(max(0, offset - margin), len(word) - _MAX_EXAMPLE_LENGTH)
            word = word[start : start + _MAX_EXAMPLE_LENGTH]
        return f"{'*' * (ngram[0] != ' ')}{ngram.strip()}{'*' * (ngram[-1] != ' ')} ({word})"


type TermFormatter = WordNgramFormatter | CharacterNgramFormatter


@dataclass(frozen=True, eq=False, repr=False)
class SurfaceForms(Mapping[str, str]):
    """Maps each term of a fitted vocabulary to its surface form."""

    vocabulary: dict[str, int]
    formatters: list[tuple[slice, TermFormatter]]

    def __getitem__(self, term: str) -> str:
        formatter, index = self.locate_term(term)
        return formatter.format_term(index, term)

    def __iter__(self) -> Iterator[str]:
        return iter(self.vocabulary)

    def __len__(self) -> int:
        return len(self.vocabulary)

    def __repr__(self) -> str:
        return repr(dict(self))

    def locate_term(self, term: str) -> tuple[TermFormatter, int]:
        """Return the formatter of `term`, and the index of `term` within its feature type."""
        column = self.vocabulary[term]
        for columns, formatter in self.formatters:
            if column < columns.stop:
                return formatter, column - columns.start
        raise KeyError(term)


def is_character_ngram(surface_form: str) -> bool:
    """Return whether `surface_form` is a character n-gram with a wildcard, not a whole word."""
    return "*" in surface_form and bool(_CHARACTER_NGRAM_FORM.fullmatch(surface_form))


def deduplicate_words(surface_forms: Iterable[str]) -> Iterator[str]:
    """Yield the first surface form of each word. A character n-gram counts as its example word.

    >>> forms = ["game", "*gam* (game)", "*chess (xchess)", "game (game)", "xchess"]
    >>> list(deduplicate_words(forms))
    ['game', '*chess (xchess)']
    """
    seen = set()
    for form in surface_forms:
        word = match[1] if (match := _CHARACTER_NGRAM_FORM.fullmatch(form)) else form
        if word not in seen:
            seen.add(word)
            yield form
