"""One analyzer per feature type: tokenization, token filtering and stemming."""

from collections import defaultdict

from wekafs.text.options import TextOptions
from wekafs.text.stemming import stem_words
from wekafs.text.tokens import (
    ALL_LETTERS,
    ALL_TOKENS,
    CLUSTER,
    LETTER,
    MAX_WORD_LENGTH,
    NAME,
    SKIN_TONE,
    UNSPACED,
    WORD_OR_EMOJI,
    fold_text,
    is_word,
    remove_nonprinting,
    strip_accents,
    tokenize_lucene,
)


class LuceneAnalyzer:
    """The feature type "lucene": Lucene's tokens, stemmed."""

    def __init__(self, options: TextOptions, feature_type: str) -> None:
        self._options = options
        self._stop_words: set[str] = set()
        # An entry of several tokens, such as "e-mail", matches only that sequence of tokens.
        # The sequences are indexed by their first token.
        self._stop_sequences: dict[str, list[list[str]]] = defaultdict(list)
        for entry in options.stop_words[feature_type]:
            sequence = self._fold_accents(self._find_tokens(entry))
            if len(sequence) > 1:
                self._stop_sequences[sequence[0]].append(sequence)
            else:
                self._stop_words.update(sequence)

    def split_tokens(self, lines: str) -> list[str]:
        """Return the tokens of the normalized text `lines`. Each line break is a token too."""
        tokens = self._find_tokens(lines)
        if self._stop_sequences:
            forms = self._fold_accents(tokens)
            for start, form in enumerate(forms):
                for sequence in self._stop_sequences.get(form, ()):
                    end = start + len(sequence)
                    if forms[start:end] == sequence:
                        tokens[start:end] = " " * len(sequence)
        return tokens

    def stem_tokens(self, tokens: list[str]) -> list[str]:
        """Return the stem of each token, or "" for a token that is filtered out."""
        forms = self._fold_accents([token if self._is_valid(token) else "" for token in tokens])
        return self._apply_stemmer(["" if form in self._stop_words else form for form in forms])

    def _find_tokens(self, text: str) -> list[str]:
        return tokenize_lucene(text, self._options.letters_only)

    def _is_valid(self, token: str) -> bool:
        return is_word(token)

    def _apply_stemmer(self, forms: list[str]) -> list[str]:
        return stem_words(forms, self._options.language, self._options.stemmer)

    def _fold_accents(self, tokens: list[str]) -> list[str]:
        """Strip accents, unless the language is English, where Lucene keeps them."""
        if self._options.language == "english":
            return tokens
        return [strip_accents(token) for token in tokens]


class PhraseAnalyzer(LuceneAnalyzer):
    """The feature type "phrases": unstemmed words, and every symbol."""

    def _find_tokens(self, text: str) -> list[str]:
        pattern = ALL_LETTERS if self._options.letters_only else ALL_TOKENS
        return pattern.findall(self._clean_text(text))

    def _clean_text(self, text: str) -> str:
        return remove_nonprinting(fold_text(text) if self._options.compatibility_folding else text)

    def _is_valid(self, token: str) -> bool:
        if self._options.letters_only and not LETTER.match(token):
            return False
        return len(token) <= MAX_WORD_LENGTH and token[0] not in " \n\u200c\u200d"

    def _apply_stemmer(self, forms: list[str]) -> list[str]:
        return forms

    def _fold_accents(self, tokens: list[str]) -> list[str]:
        # A character cluster keeps its marks. Without them, two joined clusters could have the
        # same name as a single one.
        return [
            token if form != token and CLUSTER.fullmatch(token) else form
            for token, form in zip(tokens, super()._fold_accents(tokens), strict=True)
        ]


class WordAnalyzer(PhraseAnalyzer):
    """The feature type "words": Lucene's stems, plus emoji, names and character clusters."""

    def _is_valid(self, token: str) -> bool:
        if token.isascii() and token.isalpha():
            return len(token) <= MAX_WORD_LENGTH
        pattern = LETTER if self._options.letters_only else WORD_OR_EMOJI
        return is_word(token) and bool(pattern.match(token))

    def _apply_stemmer(self, forms: list[str]) -> list[str]:
        stems = stem_words(forms, self._options.language, self._options.stemmer)
        for index, form in enumerate(forms):
            if form.isalnum() or not form:
                continue
            if NAME.fullmatch(form) or CLUSTER.match(form):
                stems[index] = form
            elif not form.isascii():
                stems[index] = SKIN_TONE.sub("", stems[index])
        return stems


class CharacterNgramAnalyzer(PhraseAnalyzer):
    """The feature type "pieces": whitespace-delimited tokens, the source of character n-grams."""

    def split_tokens(self, lines: str) -> list[str]:
        if self._stop_words or self._stop_sequences or self._options.letters_only:
            tokens = super().split_tokens(lines)
            pairs = zip(tokens, super().stem_tokens(tokens), strict=True)
            lines = "".join(token if stem or token == "\n" else " " for token, stem in pairs)
        return self._clean_text(lines).replace("\n", " \n ").split(" ")

    def stem_tokens(self, tokens: list[str]) -> list[str]:
        # A very long token is encoded data, unless it is in a script without spaces.
        is_unspaced = UNSPACED.search
        return self._fold_accents(
            [
                token if len(token) <= MAX_WORD_LENGTH or is_unspaced(token) else ""
                for token in tokens
            ]
        )


ANALYZERS = frozendict(
    lucene=LuceneAnalyzer, words=WordAnalyzer, phrases=PhraseAnalyzer, pieces=CharacterNgramAnalyzer
)
