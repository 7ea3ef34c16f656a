"""The critical difference diagram of a ranking."""

import math
from itertools import combinations, pairwise

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from scipy.optimize import isotonic_regression

from wekafs.evaluation.ranking import Ranking
from wekafs.report.figures import COLOURS, FONT_SIZE, PRINT_SIZE_LABEL, create_figure, wrap_label
from wekafs.report.formatting import format_percent

# Lengths are in inches, and y increases downwards from the rank axis. A stem is the vertical line
# from a method's rank to its label.
_STEM_GAP, _MIN_STEM_GAP = 0.11, 0.055
_STEM_TOP = 0.16
_BAR_GAP = 0.075
_LINE_HEIGHT = 0.125
_BAR_CLEARANCE = 0.25
_COLUMN_AXIS_LENGTH, _PAGE_AXIS_LENGTH = 1.55, 3.6
_MAX_LABEL_LENGTH = 24
# Up to this many methods fit a journal column, with all labels on one side. More need a page.
_MAX_METHODS_IN_COLUMN = 14


def cd_diagram(ranking: Ranking) -> Figure:
    """Draw the critical difference diagram of a ranking, at its print size.

    The axis shows mean ranks, with the best on the right. Two methods have a dot on the same bar
    if and only if they do not differ significantly. The lines of tied or close methods are spread
    apart below the axis. With "wilcoxon-holm", a bar can cross a method that it does not include,
    and that segment is thin and dotted.

    Parameters
    ----------
    ranking : Ranking
        The result of `rank_methods`.

    References
    ----------
    Demšar (2006). "Statistical comparisons of classifiers over multiple data sets". Journal of
    Machine Learning Research 7, 1-30.

    Examples
    --------
    >>> from wekafs.evaluation.ranking import rank_methods
    >>> from wekafs.report.figures import render_inline_svg
    >>> figure = cd_diagram(rank_methods([[0.9, 0.8, 0.7]] * 6, ["smo", "j48", "nb"]))
    >>> "smo (1.00)" in render_inline_svg(figure)
    True
    """
    k = len(ranking.ranks)
    fits_column = k <= _MAX_METHODS_IN_COLUMN
    width = _COLUMN_AXIS_LENGTH if fits_column else max(_PAGE_AXIS_LENGTH, _MIN_STEM_GAP * k)
    rank_x = width * (k - np.array(list(ranking.ranks.values()))) / (k - 1)
    # Isotonic regression finds the smallest displacement that keeps a gap between the stems.
    offsets = min(_STEM_GAP, width / k) * np.arange(k)
    fitted = isotonic_regression(rank_x + offsets, increasing=False).x
    stem_x = (fitted.clip(offsets[-1], width) - offsets).tolist()
    bar_rows = _assign_bar_rows(find_cliques(ranking), stem_x)
    labels_top = _STEM_TOP + _BAR_GAP * (len(bar_rows) + 1.5)

    labels = [
        wrap_label(f"{name} ({rank:.2f})", _MAX_LABEL_LENGTH).split("\n")
        for name, rank in ranking.ranks.items()
    ]
    right_count = k if fits_column else math.ceil(k / 2)
    label_y = _compute_label_positions(labels[:right_count], labels_top)
    if right_count < k:
        label_y += _compute_label_positions(labels[right_count:][::-1], labels_top)[::-1]
    bottom = max(
        y + _LINE_HEIGHT * len(lines) / 2 for y, lines in zip(label_y, labels, strict=True)
    )
    left, right, top = -0.08, width + 0.08, -0.62 if ranking.critical_difference else -0.38

    with create_figure(right - left, bottom + 0.3 - top, label=PRINT_SIZE_LABEL) as figure:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom + 0.3, top))
        axes.set_axis_off()
        _draw_axis(axes, width, k, ranking.critical_difference)
        for i, (x, y) in enumerate(zip(stem_x, label_y, strict=True)):
            edge, align, pad = (right, "left", 0.05) if i < right_count else (left, "right", -0.05)
            _draw_line(axes, [rank_x[i], x, x, edge], [0, _STEM_TOP, y, y])
            axes.text(edge + pad, y, "\n".join(labels[i]), ha=align, va="center", size=FONT_SIZE)
        for level, cliques in enumerate(bar_rows, 1):
            for clique in cliques:
                _draw_bar(axes, clique, stem_x, _STEM_TOP + _BAR_GAP * level)
        subject = "Methods with a dot on the same bar do not" if bar_rows else "All pairs"
        caption = (
            f"{subject} differ significantly\n({ranking.posthoc.title()}, "
            f"{format_percent(ranking.alpha)} level, {ranking.data_sets} data sets)"
        )
        axes.text(0, bottom + 0.06, caption, va="top", size=FONT_SIZE - 0.5)
    return figure


def find_cliques(ranking: Ranking) -> list[list[int]]:
    """Greedily cover the graph of non-significant pairs with cliques.

    A clique lists the indices of its methods in ``ranking.ranks``.
    """
    index_by_method = {method: index for index, method in enumerate(ranking.ranks)}
    k = len(index_by_method)
    adjacency = np.zeros((k, k), dtype=bool)
    for pair in ranking.pairs:
        adjacency[index_by_method[pair.a], index_by_method[pair.b]] = not pair.significant
    adjacency |= adjacency.T
    uncovered, cliques = adjacency.copy(), []
    for i, j in combinations(range(k), 2):
        if not uncovered[i, j]:
            continue
        clique, is_candidate = [i, j], adjacency[i] & adjacency[j]
        for index in (*range(i, k), *range(i - 1, -1, -1)):
            if is_candidate[index]:
                clique.append(index)
                is_candidate &= adjacency[index]
        uncovered[np.ix_(clique, clique)] = False
        cliques.append(sorted(clique))
    return sorted(cliques)


def _assign_bar_rows(cliques: list[list[int]], stem_x: list[float]) -> list[list[list[int]]]:
    """Put each clique's bar in the first row where it has `_BAR_CLEARANCE` from the last bar."""
    rows: list[list[list[int]]] = []
    for clique in cliques:
        start = stem_x[clique[0]] + _BAR_CLEARANCE
        if free_row := next((row for row in rows if stem_x[row[-1][-1]] > start), None):
            free_row.append(clique)
        else:
            rows.append([clique])
    return rows


def _compute_label_positions(labels: list[list[str]], top: float) -> list[float]:
    heights = np.array([_LINE_HEIGHT * len(lines) + 0.03 for lines in labels])
    return (top + np.cumsum(heights) - heights / 2 - heights.min() / 2).tolist()


def _draw_line(axes: Axes, x: list[float], y: list[float]) -> None:
    axes.plot(x, y, color="black", linewidth=0.6, clip_on=False)


def _draw_axis(axes: Axes, width: float, k: int, critical_difference: float | None) -> None:
    def draw_text(x: float, y: float, text: str) -> None:
        axes.text(x, y, text, ha="center", va="bottom", size=FONT_SIZE)

    inches_per_rank = width / (k - 1)
    _draw_line(axes, [0, width], [0, 0])
    step = 1 if k <= 10 else 5 if k <= 100 else 10
    for rank in range(1, k + 1):
        x = inches_per_rank * (k - rank)
        _draw_line(axes, [x, x], [0, -0.04])
        if rank == 1 or rank % step == 0:
            draw_text(x, -0.06, str(rank))
    draw_text(width / 2, -0.22, "Mean rank (1 is best)")
    if critical_difference:
        end = inches_per_rank * critical_difference
        _draw_line(axes, [0, 0, 0, end, end, end], [-0.39, -0.45, -0.42, -0.42, -0.45, -0.39])
        draw_text(end / 2, -0.47, f"CD = {critical_difference:.2f}")


def _draw_bar(axes: Axes, clique: list[int], stem_x: list[float], y: float) -> None:
    dot_x = [stem_x[index] for index in clique]
    # matplotlib breaks a line at NaN.
    solid_x = [x for i, j in pairwise(clique) if j == i + 1 for x in (stem_x[i], stem_x[j], np.nan)]
    colour = COLOURS[0]
    axes.plot(solid_x, [y] * len(solid_x), color=colour, linewidth=2, solid_capstyle="butt")
    axes.plot(dot_x, [y] * len(dot_x), "o:", color=colour, lw=0.8, markersize=3.2, label="bar")
