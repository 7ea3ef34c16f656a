"""Significance tests on arrays of scores."""
