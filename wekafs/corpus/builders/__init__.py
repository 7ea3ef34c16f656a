"""Construction of a `Corpus`, with raw labels, from each type of opened input."""
