"""A figure that a notebook displays without pyplot."""

import warnings
from typing import Any

from matplotlib.figure import Figure

from wekafs.report.figures import render_figure, render_inline_svg


class InlineFigure(Figure):
    """Jupyter displays a plain `Figure` only after pyplot has initialized its backend."""

    def savefig(self, fname: Any, **options: Any) -> None:
        # Labels and legends lie outside the axes, and would otherwise be clipped.
        super().savefig(fname, **{"bbox_inches": "tight", **options})

    def _repr_svg_(self) -> str:
        return render_inline_svg(self)

    def _repr_png_(self) -> bytes:
        """Return the fallback for viewers without SVG. It lacks the glyphs of some scripts."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            return render_figure(self, "png")
