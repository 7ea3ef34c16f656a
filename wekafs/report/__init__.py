"""Render results as text, files and figures. Nothing here fits a model or runs inference.

Each subpackage is one output format. The top-level modules build the tables and sentences that the
formats share, and write the output files.
"""
