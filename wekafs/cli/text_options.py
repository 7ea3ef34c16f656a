"""Options for term extraction. Each sets the `TermCounter` parameter of the same name."""

import click

STEM_OPTIONS = (
    click.option(
        "--language",
        metavar="NAME",
        help="The language of the texts, which sets the stemmer and the stop words.  [default: "
        "english]",
    ),
    click.option(
        "--stop-words",
        metavar="LIST",
        help="The stop words: lucene (33 English words), long, none, or a file of words.  "
        "[default: auto, the language's list]",
    ),
    click.option(
        "--stemmer",
        metavar="NAME",
        help="The stemmer: porter, none, or auto for the language's.  [default: auto]",
    ),
)

TERM_OPTIONS = (
    *STEM_OPTIONS,
    click.option(
        "--terms",
        metavar="TYPE",
        help="The feature types, separated by commas: words (stems), phrases (unstemmed word 1- "
        "and 2-grams), pieces (character 1- to 5-grams) or lucene (Lucene's stems).  [default: "
        "words; auto chooses its own]",
    ),
    click.option(
        "--letters-only/--no-letters-only",
        help="Keep only letter sequences: no numbers, symbols or emoji.  [default: no]",
    ),
    click.option(
        "--remove",
        multiple=True,
        metavar="PATTERN",
        help="Remove emails, urls or dates from the texts. Repeat it, or use commas.  "
        "[default: none]",
    ),
    click.option(
        "--ngrams", type=int, metavar="N", help="The longest word n-gram, up to 10.  [default: 1]"
    ),
)


def parse_remove_option(raw_values: list[str]) -> list[str]:
    words = (word.strip() for value in raw_values for word in value.split(","))
    return [word for word in words if word != "none"]
