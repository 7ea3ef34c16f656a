"""Create and save figures: no pyplot, no math text, and atomic, reproducible files."""

import io
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from matplotlib.backends.backend_agg import FigureCanvasAgg
lazy from matplotlib.backends.backend_pdf import PdfPages
lazy from matplotlib.figure import Figure
lazy from matplotlib.style import context as style_context

from wekafs.errors import check_choice
from wekafs.utils.atomic_output import PathLike, open_atomic_path
from wekafs.utils.strings import to_single_line
lazy from wekafs.report.figures.inline_figure import InlineFigure

FORMATS = ("svg", "pdf", "png")

# Okabe and Ito's colour-blind-safe palette.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")

#: The widths of a journal's column and page, in inches.
COLUMN_WIDTH, PAGE_WIDTH = 3.2, 6.7
FONT_SIZE = 7.5
#: The label of a figure that is drawn at its print size, and is enlarged on screen.
PRINT_SIZE_LABEL = "for print"
_SCREEN_ZOOM = 1.5

_RC_PARAMS: dict[str, Any] = {
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler('color', {list(COLOURS)})",
    "legend.frameon": False,
    # Journals reject matplotlib's default Type 3 fonts.
    "pdf.fonttype": 42,
    # SVG text elements can be searched and edited, and the viewer finds fonts for any script.
    "svg.fonttype": "none",
    "svg.hashsalt": "wekafs",
}
_REPRODUCIBLE_METADATA: frozendict[str, dict[str, Any]] = frozendict(
    svg={"Date": None, "Creator": None, "Format": None, "Type": None},
    pdf={"CreationDate": None},
    png={},
)
_CROP_OPTIONS: frozendict[str, Any] = frozendict(bbox_inches="tight", pad_inches=0.03)
# rcParams are global, so only one thread at a time may override them.
_RC_LOCK = threading.RLock()


@contextmanager
def _apply_style() -> Iterator[None]:
    with _RC_LOCK, style_context(["default", _RC_PARAMS]):
        yield


@contextmanager
def create_figure(width: float, height: float, **options: Any) -> Iterator[Figure]:
    """Yield a new figure. Draw on it inside the block, where ``$`` is an ordinary character.

    The user's rcParams have no effect in the block and are restored after it. Pass user-supplied
    text through `to_single_line`. Pass a legend explicit handles and labels, since matplotlib
    otherwise skips the labels that start with ``_``.

    Parameters
    ----------
    width, height : float
        In inches.
    **options
        Passed to `matplotlib.figure.Figure`, such as ``layout="constrained"``.

    Examples
    --------
    >>> with create_figure(3, 2) as figure:
    ...     title = figure.subplots().set_title("from $5 to $9")
    >>> "from $5 to $9" in render_inline_svg(figure)
    True
    """
    with _apply_style():
        figure = InlineFigure(figsize=(width, height), **options)
        FigureCanvasAgg(figure)
        yield figure


def wrap_label(label: str, max_length: int) -> str:
    r"""Wrap `label` to `max_length` characters, at a space or a separator where possible.

    >>> wrap_label("two-stage:metric=gini,k=2000+smo", 24)
    'two-stage:metric=gini,\nk=2000+smo'
    """
    double_width_count = len(re.findall("[MW@\u2e80-\U0010ffff]", label))
    max_length = round(max_length / (1 + double_width_count / (len(label) or 1)))
    lines = [""]
    for part in re.findall(rf"[^ ,:+/]{{0,{max_length - 1}}}.", to_single_line(label)):
        if len((lines[-1] + part).rstrip()) > max_length:
            lines.append("")
        lines[-1] += part
    return "\n".join(line.strip() for line in lines)


def render_figure(figure: Figure, file_format: str) -> bytes:
    """Render `figure` deterministically in one of the `FORMATS`."""
    check_choice("figure format", file_format, FORMATS)
    buffer, metadata = io.BytesIO(), _REPRODUCIBLE_METADATA[file_format]
    with _apply_style(), warnings.catch_warnings():
        if file_format == "svg":  # The viewer supplies the glyphs.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        dpi = 200 * _get_zoom(figure)
        figure.savefig(buffer, format=file_format, dpi=dpi, metadata=metadata, **_CROP_OPTIONS)
    return buffer.getvalue()


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a figure atomically. The same figure always produces the same bytes.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        For example, the return value of a result's ``plot()``.
    path : str or path
        Its suffix is .svg, .pdf or .png. PDF and PNG use the font DejaVu Sans. For scripts that
        this font lacks, such as Chinese, use SVG.
    """
    content = render_figure(figure, Path(path).suffix.lower().removeprefix("."))
    with open_atomic_path(path) as temporary_path:
        temporary_path.write_bytes(content)


def save_pages(figures: Sequence[Figure], path: PathLike) -> None:
    """Write one PDF file with a page per figure."""
    with (
        _apply_style(),
        open_atomic_path(path) as temporary_path,
        PdfPages(temporary_path, metadata=_REPRODUCIBLE_METADATA["pdf"]) as pdf,
    ):
        for figure in figures:
            pdf.savefig(figure, **_CROP_OPTIONS)


def render_inline_svg(figure: Figure) -> str:
    """Render `figure` as an ``<svg>`` element for an HTML page, with its text escaped."""
    document = render_figure(figure, "svg").decode()
    return re.sub(
        r'(?<=")[\d.]+(?=pt")',  # the element's width and height
        lambda match: f"{float(match[0]) * _get_zoom(figure):g}",
        document[document.index("<svg") :],
        count=2,
    )


def _get_zoom(figure: Figure) -> float:
    return _SCREEN_ZOOM if figure.get_label() == PRINT_SIZE_LABEL else 1
