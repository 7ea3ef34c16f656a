"""The notebook interface of corpora and results.

`wekafs.report` renders them, and is a higher layer than any of them. This module is the only
upward dependency, so it imports by name and at call time.
"""

from importlib import import_module

lazy from matplotlib.figure import Figure
lazy from pandas import DataFrame


class Displayable:
    """Mixin that adds a DataFrame, a plot and an HTML representation for notebooks.

    Each subclass documents the rows of its DataFrame and the content of its plot.
    """

    def to_frame(self) -> DataFrame:
        """Return a DataFrame with a row per document, term, point or class."""
        return import_module("wekafs.report.notebook.frames").build_frame(self)

    def plot(self) -> Figure:
        """Return a matplotlib figure, without using pyplot. Its ``savefig`` writes a file."""
        return import_module("wekafs.report.notebook.charts").plot_result(self)

    def _repr_html_(self) -> str:
        return import_module("wekafs.report.notebook.markup").render_html(self)
