"""Build the bundled sample from the `reuters` corpus of conda-forge's nltk_data.

    micromamba create -y -p env -c conda-forge nltk_data
    python experiments/build_sample.py env/lib/nltk_data/corpora/reuters \\
        wekafs/corpus/named/data/sample.tsv

The sample holds 400 single-topic stories. Each is stored as its words in alphabetical order, so
that the counts survive and the news text does not.
"""

import argparse
import html
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from wekafs.utils.atomic_output import write_text

# Unequal, as real classes are.
SIZES = {
    "earn": 80,
    "acq": 70,
    "crude": 55,
    "trade": 50,
    "money-fx": 45,
    "interest": 40,
    "ship": 30,
    "sugar": 30,
}
MIN_WORD_COUNT = 25  # Words; a shorter story is little more than a headline.
WORD = re.compile(r"[a-z0-9]+(?:(?:(?<=[a-z])[.'](?=[a-z])|(?<=\d)[.,](?=\d))[a-z0-9]+)*")


def sort_words(story: str) -> str:
    """Keep "u.s" and "1,250.5" whole, as the tokeniser does."""
    return " ".join(sorted(WORD.findall(html.unescape(story).lower())))


def build_sample(reuters: Path) -> str:
    """Return the sample as tab-separated text."""
    stories = defaultdict(set)
    for line in (reuters / "cats.txt").read_text(encoding="ascii").splitlines():
        file, *topics = line.split()
        if len(topics) == 1 and topics[0] in SIZES:
            words = sort_words((reuters / file).read_text(encoding="latin-1"))
            if len(words.split()) >= MIN_WORD_COUNT:
                stories[topics[0]].add(words)
    random = np.random.RandomState(1)
    lines = ["label\ttext"]
    for topic, size in SIZES.items():
        candidates = sorted(stories[topic])
        rows = random.choice(len(candidates), size, replace=False)
        lines += [f"{topic}\t{candidates[row]}" for row in rows]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Build the bundled sample.")
    parser.add_argument("reuters", type=Path, help="NLTK's reuters directory")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    write_text(arguments.output, build_sample(arguments.reuters))
