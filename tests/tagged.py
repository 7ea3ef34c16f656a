"""A synthetic multi-label corpus of support tickets."""

import random

import numpy as np

from wekafs import Corpus

WORDS = {
    "billing": ["refund", "invoice", "charged", "payment"],
    "delivery": ["parcel", "courier", "tracking", "warehouse"],
    "login": ["password", "locked", "username", "captcha"],
    "safety": ["smoke", "burning"],
}
TAGS = sorted(WORDS)
_TAG_PROBABILITIES = {"billing": 0.5, "delivery": 0.4, "login": 0.25, "safety": 0.06}
_FILLER_WORDS = [f"w{a}{b}" for a in "bcdfghjk" for b in "lmnpqrtv"]


def make_tickets(size=240, seed=1, untagged=False, noise=0.15):
    """Each tag adds two of its words. `noise` is the probability of one word of a random tag."""
    rng, texts, labels = random.Random(seed), [], []
    while len(texts) < size:
        label_set = tuple(tag for tag in TAGS if rng.random() < _TAG_PROBABILITIES[tag])
        words = [word for tag in label_set for word in rng.sample(WORDS[tag], 2)]
        words += rng.sample(_FILLER_WORDS, 6)
        words += [rng.choice(WORDS[rng.choice(TAGS)])] * (rng.random() < noise)
        if label_set or untagged:
            texts.append(" ".join(rng.sample(words, len(words))))
            labels.append(label_set)
    return Corpus(texts, labels, "tickets")


def make_indicator(labels, tags=TAGS):
    return np.array([[tag in label_set for tag in tags] for label_set in labels], dtype=int)
