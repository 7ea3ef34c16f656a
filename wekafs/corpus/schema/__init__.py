"""Inference of a table's delimiter, header and column roles."""

from wekafs.corpus.schema.inference import Schema, infer_layout, infer_schema

__all__ = ["Schema", "infer_layout", "infer_schema"]
