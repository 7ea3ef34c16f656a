"""The benchmark collections, and their downloads."""
