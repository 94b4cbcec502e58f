"""A figure of the style's width, and its grid of panels."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from simlab.figures.style.styles import max_height
from simlab.figures.text.measure import font_size

_NARROWEST_PANEL = 18  # In font sizes, axis labels included.


def new_figure(
    rows: int = 1,
    columns: int = 1,
    *,
    aspect: float | None = None,
    projection: str | Sequence[str | None] | None = None,
    panels: int | None = None,
    lines: int = 0,
    share_x: bool = False,
    share_y: bool = False,
) -> tuple[Figure, list[Any]]:
    """A figure as wide as the style, and its panels. They are lettered when it is saved.

    Parameters
    ----------
    rows, columns : int
        The grid of panels. Where the style is too narrow for `columns`, they flow into more rows.
    aspect : float, optional
        A panel's height over its width.
    projection : str or sequence of str, optional
        A matplotlib projection such as "3d", for all panels or for each.
    panels : int, optional
        The number of panels, in place of `rows`. The last row may be short.
    lines : int
        Rows of text that each panel must be tall enough for, as in a bar chart of names.
    share_x, share_y : bool
        Whether all panels have the same limits on that axis.

    Returns
    -------
    figure : Figure
    panels : list of Axes
        In reading order.

    Examples
    --------
    >>> from simlab.figures.canvas import colour, legend, marker
    >>> figure, (left, right) = new_figure(1, 2)
    >>> _ = left.plot([1, 2, 3], color=colour(0), marker=marker(0), label="Control")
    >>> [entry.get_text() for entry in legend(figure).get_texts()]
    ['Control']
    """
    width, height = mpl.rcParams["figure.figsize"]
    em = font_size() / 72
    count = panels or rows * columns
    # Many panels go two abreast even in a narrow column, or they would not fit on a page.
    narrowest = _NARROWEST_PANEL if count <= 5 else 0.75 * _NARROWEST_PANEL
    fitting = max(1, min(columns, count, int(width / em / narrowest)))
    rows = math.ceil(count / fitting)
    columns = math.ceil(count / rows) if fitting < columns else fitting
    if aspect is None:
        aspect = height / width if columns == 1 else 0.85
    # Labels take the same room at any width, so a small panel needs more than its share.
    panel_height = max(aspect * width / columns, min(19, 7 + 20 * aspect) * em)
    panel_height = min(panel_height, max(max_height.get() / rows, 10 * em))
    if lines:
        page = max(max_height.get() / rows, panel_height)
        panel_height = min(max(panel_height, (1.45 * lines + 6) * em), page)

    figure = Figure(figsize=(width, rows * panel_height), layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    kinds = (
        [projection] * count if projection is None or isinstance(projection, str) else projection
    )
    axes: list[Any] = []
    for index, kind in enumerate(kinds):
        first = axes[0] if axes else None
        shared = {"sharex": first if share_x else None, "sharey": first if share_y else None}
        axes.append(figure.add_subplot(grid[index], projection=kind, **shared))
    return figure, axes
