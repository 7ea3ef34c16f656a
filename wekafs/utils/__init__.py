"""Parallelism, atomic output, memoization and sparse-array helpers."""
